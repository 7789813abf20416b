//! A diagnosis outlives its pod and workload, resolves, reopens and expires.

use crate::lab::{
    CRASH_ON_DEMAND, Cluster, Diagnosis, Namespace, Puppets, Run, SETTLE, Workload, assert_holds, consistently,
    eventually, poddiag,
};

const CAUSE: &str = "ApplicationError";

#[test]
fn outlives_a_workload_deleted_in_the_background() {
    outlives_pod_and_workload("--cascade=background");
}

#[test]
fn outlives_a_workload_deleted_in_the_foreground() {
    outlives_pod_and_workload("--cascade=foreground");
}

#[test]
fn resolves_and_is_reopened_by_a_recurrence() {
    let ns = Cluster::shared().namespace("reopen");
    let _operator = ns.operator(&["--resolve-after=10s"]);
    ns.apply(&Workload::deployment("shop", CRASH_ON_DEMAND));
    ns.crash("shop");

    let resolved = await_state(&ns, "Resolved");
    assert_eq!(resolved.condition("Resolved").map(|(status, _)| status), Some("True"));
    assert_eq!(ns.await_events("Deployment", "DiagnosisResolved", 1)[0]["type"], "Normal");

    // The back-off before the restart may outlast --resolve-after, so look before it ends.
    ns.signal_crash("shop");
    let reopened = await_state(&ns, "Active");
    assert_eq!(reopened.uid(), resolved.uid());
    assert_eq!(reopened.occurrences(), 2);
    assert_eq!(reopened.condition("Resolved").map(|(status, _)| status), Some("False"));
    assert_eq!(ns.await_events("Deployment", CAUSE, 2).len(), 2, "each episode is announced once");
}

#[test]
fn expires_and_does_not_come_back_from_the_old_status() {
    let ns = Cluster::shared().namespace("expire");
    let mut operator = ns.operator(&["--resolve-after=3s", "--retention=20s"]);
    ns.apply(&Workload::deployment("shop", CRASH_ON_DEMAND));
    ns.crash("shop");

    await_state(&ns, "Resolved");
    eventually("the diagnosis to expire", || ns.diagnoses().is_empty());

    operator.kill();
    operator.restart();
    consistently(SETTLE, || assert_eq!(ns.diagnoses(), []));
}

fn outlives_pod_and_workload(cascade: &str) {
    let ns = Cluster::shared().namespace("outlive");
    let _operator = ns.operator(&[]);
    ns.apply(&Workload::deployment("shop", CRASH_ON_DEMAND));
    ns.crash("shop");
    let original = await_state(&ns, "Active");
    assert_eq!(owners(&original), ["Deployment", "Namespace"]);

    ns.kubectl(&["delete", "deployment/shop", cascade, "--timeout=2m"]).run();
    eventually("the pod to be gone", || ns.list("pods").is_empty());
    ns.await_diagnosis_where("shop", CAUSE, "to lose its workload as an owner", |d| owners(d) == ["Namespace"]);
    await_state(&ns, "Resolved");

    consistently(SETTLE, || {
        let kept = ns.diagnosis("shop", CAUSE).expect("the diagnosis should be kept");
        assert_eq!(kept.uid(), original.uid());
        assert_eq!(kept.occurrences(), 1);
        assert_eq!(kept.condition("Resolved"), Some(("True", "WorkloadGone")));
        assert_eq!(owners(&kept), ["Namespace"], "the removed owner must not be put back");
    });
}

#[track_caller]
fn await_state(ns: &Namespace, state: &str) -> Diagnosis {
    ns.await_diagnosis_where("shop", CAUSE, &format!("to be {state}"), |d| d.state() == state)
}

fn owners(diagnosis: &Diagnosis) -> Vec<&str> {
    let references = diagnosis["metadata"]["ownerReferences"].as_array().into_iter().flatten();
    let mut kinds: Vec<_> = references.filter_map(|owner| owner["kind"].as_str()).collect();
    kinds.sort_unstable();
    kinds
}

#[test]
fn a_workload_whose_pods_are_ready_again_reads_as_recovering_and_comes_last() {
    let ns = Cluster::shared().namespace("recovering");
    let _operator = ns.operator(&[]);
    let (mut db, mut web) = (Puppets::new(&ns, "db", 1), Puppets::new(&ns, "web", 1));
    web.die_at(0);
    web.await_counted();
    db.crash();
    ns.await_diagnosis_where("db", "OOMKilled", "to recover", |it| it["status"]["recoveringSince"].is_string());

    let explain = |args: &[&str]| {
        poddiag()
            .env("KUBECONFIG", ns.cluster.kubeconfig())
            .args(["explain", "-n", &ns.name])
            .args(args)
            .outcome()
            .stdout
    };
    let answer: serde_json::Value = explain(&["-ojson"]).parse().unwrap();
    let is_recovering = |item: usize| answer["items"][item]["status"]["recoveringSince"].is_string();
    assert!(!is_recovering(0) && is_recovering(1), "{answer}");
    assert_holds(&explain(&["pod/db"]), &["Recovering, High confidence", "0 active, 1 recovering, 0 resolved"]);
}
