//! `poddiag wait`, with no operator running.

mod custom;
mod stalls;
mod undone;

use serde_json::{Value, json};

use crate::lab::{Cluster, Namespace, Outcome, Run, SERVE, Workload, assert_holds, file_with, poddiag};

/// Most pods here have no readiness probe, and fail at once or never.
pub fn wait(ns: &Namespace, args: &[&str]) -> Outcome {
    wait_by_default(ns, &[args, &["--min-uptime", "4s"]].concat())
}

fn wait_by_default(ns: &Namespace, args: &[&str]) -> Outcome {
    let mut command = poddiag();
    command.arg("--kubeconfig").arg(ns.cluster.kubeconfig()).args(["-n", &ns.name, "wait"]).args(args);
    if !args.contains(&"--timeout") {
        command.args(["--timeout", "3m"]);
    }
    command.outcome()
}

#[track_caller]
pub fn assert_ends(outcome: &Outcome, code: i32, words: &[&str]) {
    assert_eq!(outcome.code, Some(code), "{outcome:?}");
    assert_holds(&outcome.stdout, words);
}

/// The same pods under another kind of workload.
fn as_kind(kind: &str, name: &str, script: &str) -> Value {
    Workload::deployment(name, script).kind(kind).manifest()
}

/// Its pods turn ready only if the script gets to its end.
fn probed(kind: &str, name: &str, script: &str) -> Value {
    let mut manifest = as_kind(kind, name, &format!("{script}; touch /state/up; {SERVE}"));
    manifest["spec"]["template"]["spec"]["containers"][0]["readinessProbe"] =
        json!({"exec": {"command": ["cat", "/state/up"]}, "periodSeconds": 1, "timeoutSeconds": 10});
    manifest
}

#[test]
fn a_pod_without_a_readiness_probe_must_last() {
    let ns = Cluster::shared().namespace("wait-late");
    ns.apply(&Workload::deployment("api", "sleep 12; exit 1"));
    assert_ends(&wait_by_default(&ns, &["deployment/api"]), 1, &["Deployment/api has failed", "ApplicationError"]);

    ns.apply(&Workload::deployment("web", SERVE));
    assert_ends(&wait_by_default(&ns, &["deployment/web"]), 0, &["is rolled out"]);
    let strict = wait_by_default(&ns, &["deployment/web", "--min-uptime", "1h", "--timeout", "10s"]);
    assert_ends(&strict, 3, &["has no readiness probe, so it must run for 3600s"]);
}

#[test]
fn it_follows_a_good_rollout_a_bad_one_and_its_fix() {
    let ns = Cluster::shared().namespace("wait");
    ns.apply(&Workload::deployment("web", SERVE));
    assert_ends(&wait(&ns, &["deployment/web"]), 0, &["Deployment/web is rolled out"]);

    // With no readiness probe, Kubernetes counts this pod as available for the second that it lives.
    ns.apply(&Workload::deployment("web", "sleep 1; : ${DATABASE_URL:?must be set}"));
    assert_ends(&wait(&ns, &["deploy/web"]), 1, &["ConfigError", "DATABASE_URL", "rollout undo deployment/web"]);

    ns.apply(&Workload::deployment("web", &format!("echo fixed; {SERVE}")));
    assert_ends(&wait(&ns, &["deployment/web"]), 0, &[]);
}

#[test]
fn it_follows_stateful_sets_and_daemon_sets() {
    let ns = Cluster::shared().namespace("wait-kinds");
    for (kind, name) in [("StatefulSet", "store"), ("DaemonSet", "agent")] {
        ns.apply(&as_kind(kind, name, SERVE));
        assert_ends(&wait(&ns, &[&format!("{kind}/{name}")]), 0, &["is rolled out"]);
        ns.apply(&as_kind(kind, name, "exit 78"));
        assert_ends(&wait(&ns, &[&format!("{kind}/{name}")]), 1, &["MigrationFailed"]);
    }
}

#[test]
fn it_says_why_a_job_failed() {
    let ns = Cluster::shared().namespace("wait-job");
    ns.apply(&Workload::job("good", "true"));
    ns.apply(&Workload::job("bad", "wget -O- http://127.0.0.1:5432/"));
    assert_ends(&wait(&ns, &["job/good"]), 0, &["has completed"]);
    let outcome = wait(&ns, &["job/bad", "-o", "json"]);
    assert_ends(&outcome, 1, &[]);
    assert_eq!(
        serde_json::from_str::<Value>(&outcome.stdout).unwrap()["items"][0]["spec"]["cause"],
        "DependencyUnavailable"
    );
}

#[test]
fn a_refused_pod_creation_is_a_failure() {
    let ns = Cluster::shared().namespace("wait-refused");
    let mut manifest = as_kind("Deployment", "web", SERVE);
    manifest["spec"]["template"]["spec"]["serviceAccountName"] = "absent".into();
    ns.apply(&manifest);
    assert_ends(&wait(&ns, &["deployment/web"]), 1, &["PodCreationRefused", "absent"]);
}

#[test]
fn trouble_that_heals_within_the_tolerance_does_not_count() {
    let ns = Cluster::shared().namespace("wait-tolerance");
    let crashes_once =
        format!("[ -e /state/ran ] || {{ touch /state/ran; sleep 2; exit 1; }}; touch /state/up; {SERVE}");
    let probe = json!({"exec": {"command": ["cat", "/state/up"]}, "periodSeconds": 1});
    ns.apply(&Workload::deployment("heals", &crashes_once).container("readinessProbe", probe.clone()));
    assert_ends(&wait(&ns, &["deployment/heals", "--tolerance", "60s"]), 0, &[]);

    ns.apply(&Workload::deployment("stays", "exit 1").container("readinessProbe", probe));
    assert_ends(&wait(&ns, &["deployment/stays", "--tolerance", "5s"]), 1, &["ApplicationError"]);
}

#[test]
fn a_timeout_and_a_missing_workload_are_told_from_a_failure() {
    let ns = Cluster::shared().namespace("wait-timeout");
    ns.apply(&Workload::job("endless", SERVE));
    assert_ends(&wait(&ns, &["job/endless", "--timeout", "3s"]), 3, &["Gave up"]);
    assert!(wait(&ns, &["job/absent"]).stderr.contains("found no Job/absent"));
}

#[test]
fn several_targets_a_selector_and_a_manifest_all_gate_on_every_workload() {
    let ns = Cluster::shared().namespace("wait-many");
    let manifests = [Workload::deployment("web", SERVE), Workload::job("seed", "true")];
    let [web, seed] = manifests.map(|workload| serde_saphyr::to_string(&workload.manifest()).unwrap());
    let text = format!("# The shop\n{web}---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: x}}\n---\n{seed}");
    let file = file_with(format!("\u{feff}{}", text.replace('\n', "\r\n")));
    ns.apply(&text);
    let path = file.path().to_str().unwrap();
    for args in [&["deploy/web", "job/seed"][..], &["-l", "app in (web,seed)"], &["-f", path]] {
        assert_ends(&wait(&ns, args), 0, &["Deployment/web", "rolled out", "Job/seed", "completed"]);
    }

    ns.apply(&Workload::job("endless", SERVE));
    assert_ends(
        &wait(&ns, &["-f", path, "job/endless", "--timeout", "8s"]),
        3,
        &["Job/endless", "it has not completed"],
    );
    ns.apply(&Workload::deployment("orders", "exit 78"));
    assert_ends(&wait(&ns, &["-l", "app"]), 1, &["Deployment/orders has failed", "MigrationFailed"]);
    assert!(wait(&ns, &["-l", "app=absent"]).stderr.contains("found no workloads matching app=absent"));
}
