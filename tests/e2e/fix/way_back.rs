//! A change that did not help goes, with its pods, whatever becomes of the command.

use std::process::{Child, Command};

use serde_json::json;

use super::{READY, VARIABLE, await_fix, beyond_repair, get, spawn_applying, start_applying};
use crate::lab::{Cluster, Namespace, Proxy, Run, SERVE, Workload, eventually, poddiag, text};

fn has_the_fix(pod: &serde_json::Value) -> bool {
    text(pod, "/spec/containers/0/env/0/name") == "QUEUE_NAME"
}

fn await_a_pod_with_the_fix(ns: &Namespace) {
    eventually("a pod to have the fix", || ns.list("pods").iter().any(has_the_fix));
}

fn assert_as_before(ns: &Namespace, target: &str) {
    assert_eq!(text(&get(ns, target), VARIABLE), "QUEUE_NAEM");
    eventually("only pods without the fix", || {
        let pods = ns.list("pods");
        !pods.is_empty() && !pods.iter().any(has_the_fix)
    });
}

fn signal(child: &Child, name: &str) {
    Command::new("kill").args([name, &child.id().to_string()]).run();
}

/// Its exit code and what it said.
fn finish(child: Child) -> (Option<i32>, String) {
    let output = child.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

/// Runs the last command that `--apply` printed as the way back, against the test's cluster.
fn take_the_way_back(ns: &Namespace, said: &str) {
    let line = said.lines().rfind(|line| line.contains("--undo")).expect("the way back");
    poddiag().env("KUBECONFIG", ns.cluster.kubeconfig()).args(line.split_whitespace().skip(1)).run();
}

fn is_undone_with_its_pods(workload: Workload, target: &str) {
    let ns = Cluster::shared().namespace("fix-undo");
    ns.apply(&workload);
    let spec = get(&ns, target)["spec"].clone();
    let applying = start_applying(&ns, target, &["--timeout=20s"]);
    await_a_pod_with_the_fix(&ns);
    let (code, said) = finish(applying);
    assert!(code == Some(1) && said.contains("the change was undone"), "{code:?} {said}");
    assert_eq!(get(&ns, target)["spec"], spec);
    assert_as_before(&ns, target);
    assert!(ns.list("replicasets").len() <= 1);
}

#[test]
fn a_deployment_is_as_before() {
    is_undone_with_its_pods(beyond_repair(), "deployment/api");
}

#[test]
fn a_stateful_set_is_as_before() {
    is_undone_with_its_pods(beyond_repair().kind("StatefulSet"), "statefulset/api");
}

#[test]
fn a_daemon_set_that_updates_on_delete_is_as_before() {
    is_undone_with_its_pods(
        beyond_repair().kind("DaemonSet").spec("updateStrategy", json!({"type": "OnDelete"})),
        "daemonset/api",
    );
}

#[test]
fn a_fix_is_undone_on_ctrl_c_and_when_the_terminal_is_gone() {
    let ns = Cluster::shared().namespace("fix-interrupt");
    ns.apply(&beyond_repair());
    let applying = start_applying(&ns, "deployment/api", &[]);
    signal(&applying, "-INT");
    let (code, said) = finish(applying);
    assert!(code == Some(1) && said.contains("interrupted"), "{code:?} {said}");
    assert_as_before(&ns, "deployment/api");

    let mut applying = start_applying(&ns, "deployment/api", &[]);
    drop(applying.stderr.take());
    signal(&applying, "-HUP");
    assert_eq!(applying.wait().unwrap().code(), Some(1));
    assert_as_before(&ns, "deployment/api");
}

#[test]
fn the_way_back_works_after_the_command_was_killed() {
    let ns = Cluster::shared().namespace("fix-killed");
    ns.apply(&beyond_repair());
    let applying = start_applying(&ns, "deployment/api", &[]);
    await_a_pod_with_the_fix(&ns);
    signal(&applying, "-KILL");
    let (_, said) = finish(applying);
    assert!(!said.contains(super::VALUE), "{said}");
    take_the_way_back(&ns, &said);
    assert_as_before(&ns, "deployment/api");
}

#[test]
fn the_way_back_is_given_when_the_connection_is_lost() {
    let ns = Cluster::shared().namespace("fix-cut-off");
    ns.apply(&beyond_repair());
    await_fix(&ns, "deployment/api");
    let proxy = Proxy::to(&ns.cluster.kubeconfig());
    let mut command = super::fix(&ns, &["deployment/api", "--apply", "--timeout=20s"]);
    let applying = spawn_applying(&ns, "deployment/api", command.env("KUBECONFIG", proxy.kubeconfig()));
    drop(proxy);
    let (code, said) = finish(applying);
    assert!(code == Some(1) && said.contains("It may still be in place"), "{code:?} {said}");
    take_the_way_back(&ns, &said);
    assert_as_before(&ns, "deployment/api");
}

#[test]
fn what_somebody_else_has_edited_meanwhile_is_not_overwritten() {
    let ns = Cluster::shared().namespace("fix-edited");
    ns.apply(&beyond_repair());
    let applying = start_applying(&ns, "deployment/api", &[]);
    ns.kubectl(&["set", "env", "deployment/api", "REGION=eu"]).run();
    let theirs = get(&ns, "deployment/api")["spec"].clone();
    signal(&applying, "-INT");
    let (code, said) = finish(applying);
    assert!(code == Some(1) && said.contains("somebody else has edited it"), "{code:?} {said}");
    assert_eq!(get(&ns, "deployment/api")["spec"], theirs);
}

#[test]
fn no_pod_keeps_the_values_of_a_config_map_that_was_put_back() {
    let ns = Cluster::shared().namespace("fix-values");
    ns.kubectl(&["create", "configmap", "api", "--from-literal=DB_HOST=postgress"]).run();
    ns.kubectl(&["create", "service", "clusterip", "postgres", "--tcp=5432"]).run();
    let dial = r#"[ $DB_HOST = postgres ] || { echo "FATAL: dial tcp: lookup $DB_HOST: no such host"; exit 1; }"#;
    let workload =
        Workload::deployment("api", &format!("{dial}; {SERVE}")).container("readinessProbe", READY.parse().unwrap());
    let workload = workload.container("volumeMounts", json!([])).pod_field("volumes", json!([]));
    ns.apply(&workload.container("envFrom", json!([{"configMapRef": {"name": "api"}}])));
    await_fix(&ns, "deployment/api");

    let outcome = super::fix(&ns, &["deployment/api", "--apply", "--timeout=20s"]).outcome();
    assert!(outcome.code == Some(1) && outcome.stderr.contains("deleted 1 new pod"), "{outcome:?}");
    assert_eq!(get(&ns, "configmap/api")["data"]["DB_HOST"], "postgress");
    await_fix(&ns, "deployment/api");
}
