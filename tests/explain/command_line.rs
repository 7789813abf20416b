//! The text output, the choice of pods, and the ways of calling the program.

use std::process::Command;

use crate::{Folder, Run, assert_holds, case, objects, poddiag};

#[test]
fn the_text_gives_cause_evidence_log_fix_and_timeline_without_colour() {
    let answer = poddiag(&["explain", "-f"]).arg(case("lab/no-database")).run();
    let parts = ["DependencyUnavailable", "Pod/no-database", "Evidence", "Connection refused", "Fix", "Timeline"];
    assert_holds(&answer, &parts);
    assert!(!answer.contains('\x1b'));
}

#[test]
fn only_the_target_is_explained_and_a_missing_one_is_an_error() {
    let folder =
        Folder::new().with("a.json", objects("lab/healthy").to_string()).with("b.json", objects("lab/oom").to_string());
    assert_holds(folder.explain(&["-f.", "deploy/healthy"]).success(), &["No failures found", "1 pod", "1 ready"]);
    assert_holds(folder.explain(&["-f", "a.json", "-f", "b.json", "deployment", "oom"]).success(), &["OOMKilled"]);
    assert_holds(folder.explain(&["-f.", "deploy/typo"]).refusal(), &["found no Deployment/typo"]);
}

#[test]
fn the_kubectl_plugin_gives_the_same_answer_under_its_own_name() {
    let plugin = || Command::new(env!("CARGO_BIN_EXE_kubectl-poddiag"));
    let explain = |mut program: Command| program.args(["explain", "-f"]).arg(case("lab/oom")).run();
    assert_eq!(explain(plugin()), explain(poddiag(&[])));
    assert_holds(&plugin().args(["explain", "--help"]).run(), &["kubectl poddiag explain", "256 MiB"]);
}

#[test]
fn completions_know_the_commands_and_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_holds(&poddiag(&["completions", shell]).run(), &["explain", "causes", "filename"]);
    }
}

#[test]
fn a_printed_command_goes_to_the_cluster_that_was_named() {
    let folder = crate::case("mistakes/typo-other-words");
    let file = folder.join("objects.json");
    for format in ["-otext", "-omarkdown"] {
        let args = ["-f", file.to_str().unwrap(), "--logs", folder.to_str().unwrap(), "--context", "prod", format];
        crate::assert_holds(crate::Folder::new().explain(&args).success(), &["poddiag --context prod fix deployment/"]);
    }
}
