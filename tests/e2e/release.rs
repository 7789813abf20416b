//! The files that `.ci/release` makes, from the binary under test.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

use crate::lab::{Cluster, Namespace, Operator, Run, eventually, repo, text};

const BINARY: &str = env!("CARGO_BIN_EXE_poddiag");
const VERSION: &str = env!("CARGO_PKG_VERSION");
const URL: &str = "https://downloads.example.com/poddiag";
const REPOSITORY: &str = "registry.example.com:5000/tools/poddiag";

/// Of two equal options the later wins, so a test can replace one.
fn release(out: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(repo(".ci/release"));
    command.args(["--url", &format!("{URL}/"), "--image", REPOSITORY, "--binary", BINARY]).arg(out).args(args);
    command
}

fn built(args: &[&str]) -> TempDir {
    let out = tempfile::tempdir().unwrap();
    release(out.path(), args).run();
    out
}

fn names_in(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|f| f.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn krew_manifest(out: &Path) -> Value {
    serde_saphyr::from_str(&fs::read_to_string(out.join("poddiag.yaml")).unwrap()).unwrap()
}

fn sha256(file: &Path) -> String {
    hex::encode(ring::digest::digest(&ring::digest::SHA256, &fs::read(file).unwrap()))
}

/// The Linux that this machine is not.
const OTHER_LINUX: &str = if cfg!(target_arch = "aarch64") { "linux-amd64" } else { "linux-arm64" };

/// The first 20 bytes of a program for the platform, which is all that the release reads of one that it cannot run.
fn header_of(platform: &str) -> Vec<u8> {
    let header = match platform {
        "linux-amd64" => "7f454c4602010100000000000000000003003e00",
        "linux-arm64" => "7f454c460201010000000000000000000300b700",
        "darwin-amd64" => "cffaedfe07000001030000000200000010000000",
        "darwin-arm64" => "cffaedfe0c000001000000000200000010000000",
        _ => panic!("no header for {platform}"),
    };
    hex::decode(header).unwrap()
}

#[test]
fn the_archive_is_a_kubectl_plugin_and_the_chart_names_the_image() {
    let out = built(&["--image", &format!("{REPOSITORY}:1.10")]);
    let out = out.path();
    let manifest = krew_manifest(out);
    assert_eq!(text(&manifest, "/metadata/name"), "poddiag");
    assert_eq!(text(&manifest, "/spec/version"), format!("v{VERSION}"));
    let platform = &manifest["spec"]["platforms"][0];
    let archive = text(platform, "/uri").strip_prefix(&format!("{URL}/")).unwrap();
    let arch = text(platform, "/selector/matchLabels/arch");
    assert_eq!(archive, format!("poddiag-{VERSION}-linux-{arch}.tar.gz"));
    assert_eq!(text(platform, "/sha256"), sha256(&out.join(archive)));

    let chart = format!("poddiag-{VERSION}.tgz");
    assert_eq!(
        names_in(out),
        ["CHANGELOG.md", "SHA256SUMS", "install-before-1.31.yaml", "install.yaml", archive, &chart, "poddiag.yaml"]
    );
    let checked = Command::new("sha256sum").args(["--check", "--strict", "SHA256SUMS"]).current_dir(out).run();
    assert_eq!(checked.lines().count(), 6, "{checked}");

    // What krew does: unpack, and link `bin` into a folder on the PATH.
    let (store, bin) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    Command::new("tar").arg("-xf").arg(out.join(archive)).current_dir(&store).run();
    assert_eq!(names_in(store.path()), ["LICENSE", "poddiag"]);
    std::os::unix::fs::symlink(store.path().join(text(platform, "/bin")), bin.path().join("kubectl-poddiag")).unwrap();
    let path = format!("{}:{}", bin.path().display(), env::var("PATH").unwrap());
    let help = Command::new("kubectl").env("PATH", path).args(["poddiag", "explain", "--help"]).run();
    assert!(help.contains("Usage: kubectl poddiag explain"), "{help}");

    let rendered = Command::new("helm").args(["template", "poddiag"]).arg(out.join(chart)).run();
    assert!(rendered.contains(&format!("image: \"{REPOSITORY}:1.10\"")), "{rendered}");
    assert!(rendered.contains("name: poddiagnoses.poddiag.dev"), "the chart should hold the CRDs");
}

#[test]
fn each_platform_gets_its_own_archive_in_one_krew_manifest() {
    let (binaries, out) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let out = out.path();
    let foreign = ["darwin-amd64", "darwin-arm64", OTHER_LINUX];
    let mut command = release(out, &[]);
    for name in foreign {
        let binary = binaries.path().join(name);
        fs::write(&binary, header_of(name)).unwrap();
        command.arg("--platform").arg(format!("{name}={}", binary.display()));
    }
    command.run();

    let checked = Command::new("sha256sum").args(["--check", "--strict", "SHA256SUMS"]).current_dir(out).run();
    let mut names = Vec::new();
    for platform in krew_manifest(out)["spec"]["platforms"].as_array().unwrap() {
        let labels = &platform["selector"]["matchLabels"];
        let name = format!("{}-{}", text(labels, "/os"), text(labels, "/arch"));
        let archive = format!("poddiag-{VERSION}-{name}.tar.gz");
        assert_eq!(text(platform, "/uri"), format!("{URL}/{archive}"));
        assert_eq!(text(platform, "/sha256"), sha256(&out.join(&archive)));
        assert!(checked.contains(&format!("{archive}: OK")), "{checked}");

        let store = tempfile::tempdir().unwrap();
        Command::new("tar").arg("-xf").arg(out.join(&archive)).current_dir(&store).run();
        let given = if foreign.contains(&name.as_str()) { binaries.path().join(&name) } else { BINARY.into() };
        assert_eq!(sha256(&store.path().join("poddiag")), sha256(&given), "{archive} holds another binary");
        names.push(name);
    }
    assert_eq!(names, ["darwin-amd64", "darwin-arm64", "linux-amd64", "linux-arm64"]);
}

#[test]
fn a_platform_that_cannot_be_built_here_is_refused_with_the_way_out() {
    let out = tempfile::tempdir().unwrap();
    for platform in [OTHER_LINUX, "darwin-arm64"] {
        let mut command = release(out.path(), &["--platform", platform]);
        // Even a machine that has these toolchains now lacks a part of each.
        command.env_remove("SDKROOT");
        command.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "no-such-linker");
        command.env("CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER", "no-such-linker");
        let outcome = command.outcome();
        assert_eq!(outcome.code, Some(1), "{outcome:?}");
        assert!(outcome.stderr.contains(&format!("building {platform} needs")), "{outcome:?}");
        assert!(outcome.stderr.contains(&format!("pass --platform {platform}=PATH")), "{outcome:?}");
        assert!(names_in(out.path()).is_empty());
    }
}

#[test]
fn install_yaml_gives_an_empty_cluster_all_that_the_operator_needs() {
    let out = built(&[]);
    let cluster = Cluster::private();
    install_and_run(&cluster, &out.path().join("install.yaml"));
    cluster.kubectl(&["get", "poddiagnoses", "--field-selector=spec.cause=OOMKilled"]).run();
}

#[test]
fn older_clusters_have_an_install_file_of_their_own() {
    let out = built(&[]);
    install_and_run(&Cluster::private_at("1.29"), &out.path().join("install-before-1.31.yaml"));
}

fn install_and_run(cluster: &Cluster, file: &Path) {
    for _ in ["install", "upgrade"] {
        let applied = cluster.kubectl(&["apply", "-f"]).arg(file).outcome();
        assert!(applied.code == Some(0) && applied.stderr.is_empty(), "{applied:?}");
    }
    cluster.kubectl(&["wait", "--for=condition=Established", "--timeout=2m", "crd", "--all"]).run();

    let home = Namespace { name: "poddiag".into(), cluster: cluster.clone() };
    // No controller makes pods here, so the test does, to see that the Namespace's Pod Security level admits it.
    let mut pod = home.list("deployments").remove(0)["spec"]["template"].take();
    (pod["apiVersion"], pod["kind"], pod["metadata"]["name"]) = ("v1".into(), "Pod".into(), "poddiag".into());
    home.kubectl(&["create", "--dry-run=server", "-f-"]).input(&pod.to_string()).run();
    assert_eq!(text(&pod, "/spec/containers/0/image"), format!("{REPOSITORY}:{VERSION}"));
    assert_eq!(pod["metadata"]["labels"].get("app.kubernetes.io/managed-by"), None);

    // This cluster has no node, so the operator runs outside it, as the pod's account.
    let kubeconfig = home.kubeconfig_of(text(&pod, "/spec/serviceAccountName"));
    let operator = Operator::run(kubeconfig.path(), &[]);
    eventually("the control plane to be diagnosed", || home.list("controlplanediagnoses").len() == 4);
    assert!(!operator.log().to_lowercase().contains("forbidden"));
}

#[test]
fn bad_arguments_are_named_and_nothing_is_written() {
    let out = tempfile::tempdir().unwrap();
    for (args, complaint) in [
        (&["--url", "downloads.example.com"][..], "--url needs"),
        (&["--image", "two words"], "--image needs"),
        (&["--binary"], "--binary needs a value"),
        (&["--binary", "no-such-file"], "no-such-file is not a program"),
        (&["--binary", "/bin/true"], "the chart is for poddiag"),
        (&["--platform", "windows-amd64"], "unknown platform windows-amd64"),
        (&["--platform", "darwin-arm64="], "needs a path"),
        (&["--platform", "darwin-arm64=/bin/true"], "not for darwin-arm64"),
        (&["--platform", &format!("{OTHER_LINUX}=/bin/true")], &format!("not for {OTHER_LINUX}")),
        (&["--sign"], "unknown option --sign"),
    ] {
        let outcome = release(out.path(), args).outcome();
        assert!(outcome.code != Some(0) && outcome.stderr.contains(complaint), "{args:?}: {outcome:?}");
        assert!(names_in(out.path()).is_empty());
    }
    fs::write(out.path().join("install.yaml"), "mine").unwrap();
    assert!(release(out.path(), &[]).outcome().stderr.contains("is not an empty folder"));
    assert_eq!(fs::read_to_string(out.path().join("install.yaml")).unwrap(), "mine");
}

#[test]
fn a_version_that_the_changelog_lacks_is_refused() {
    let copy = tempfile::tempdir().unwrap();
    let needed = [".ci/release", "tests/lab/env", "charts/poddiag/Chart.yaml"];
    Command::new("cp").arg("--parents").args(needed).arg(copy.path()).current_dir(repo("")).run();
    fs::write(copy.path().join("CHANGELOG.md"), "# Changelog\n\n## 0.0.1\n").unwrap();
    let out = copy.path().join("out");
    let outcome = Command::new(copy.path().join(".ci/release")).args(release(&out, &[]).get_args()).outcome();
    assert!(outcome.code == Some(1) && outcome.stderr.contains(&format!("'## {VERSION}'")), "{outcome:?}");
    assert!(!out.exists());
}
