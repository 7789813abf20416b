//! What the operator adds to a cluster is bounded.

use std::time::Duration;

use serde_json::json;

use crate::lab::{Cluster, Namespace, Operator, Proxy, Puppets, Run, consistently, eventually};

#[test]
fn the_namespace_cap_drops_resolved_diagnoses_first_and_is_visible() {
    fill_past("--max-per-namespace");
}

#[test]
fn the_cluster_cap_drops_resolved_diagnoses_first_and_is_visible() {
    fill_past("--max-diagnoses");
}

fn fill_past(flag: &str) {
    let ns = Cluster::shared().namespace("caps");
    let [mut oldest, mut old, mut a, mut b, mut c, mut refused] =
        ["oldest", "old", "a", "b", "c", "refused"].map(|name| Puppets::new(&ns, name, 1));
    oldest.crash_at(-7200);
    old.crash_at(-3600);
    a.crash();
    let operator = ns.operator(&[flag, "3"]);
    await_workloads(&ns, ["a", "old", "oldest"]);

    b.crash();
    await_workloads(&ns, ["a", "b", "old"]);
    c.crash();
    await_workloads(&ns, ["a", "b", "c"]);
    refused.crash();
    let event = ns.await_events("Namespace", "DiagnosisCapReached", 1).remove(0);
    assert!(event["message"].as_str().unwrap().contains(flag), "{event:?}");
    operator.await_log(&format!("cap of 3 diagnoses ({flag}), so new ones are dropped"));
    assert_eq!(operator.total("dropped_total", &["old_diagnoses_at_cap"]), 2);
    assert!(operator.total("dropped_total", &["new_diagnoses_at_cap"]) > 0);

    // Those that exist go on counting.
    a.crash();
    a.await_counted();
    await_workloads(&ns, ["a", "b", "c"]);
}

#[track_caller]
fn await_workloads(ns: &Namespace, expected: [&str; 3]) {
    eventually(&format!("diagnoses of {expected:?}"), || {
        let mut workloads: Vec<_> = ns.diagnoses().iter().map(|d| d.workload().to_owned()).collect();
        workloads.sort();
        workloads == expected
    });
}

#[test]
fn hundreds_of_pods_and_jobs_with_generated_names_make_one_object_each() {
    let ns = Cluster::shared().namespace("generated");
    let _operator = ns.operator(&[]);
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "app", "image": "lab/busybox:1"}]});
    let job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"generateName": "report-"},
        "spec": {"managedBy": "poddiag.dev/test", "template": {"spec": pod}}});
    let jobs = json!({"apiVersion": "v1", "kind": "List", "items": vec![job; 50]});
    ns.kubectl(&["create", "-f-", "--validate=false"]).input(&jobs.to_string()).run();
    let owners = ns.list("jobs").into_iter().map(|job| {
        let (name, uid) = (&job["metadata"]["name"], &job["metadata"]["uid"]);
        json!({"ownerReferences": [{"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": uid, "controller": true}]})
    });
    let mut reports = Puppets::with_metadata(&ns, "report", owners.collect());
    let mut runners = Puppets::new(&ns, "runner", 300);

    reports.crash();
    runners.crash();
    assert_eq!(reports.await_counted()["spec"]["workload"]["kind"], "Job");
    let writes = runners.await_counted()["metadata"]["generation"].as_u64().unwrap();
    assert!(writes <= 100, "{writes} writes for 300 crashes");
    assert_eq!(ns.diagnoses().len(), 2);
    assert!((2..=22).contains(&ns.events().len()), "{} Events", ns.events().len());
}

#[test]
fn an_idle_operator_writes_nothing_but_the_lease() {
    let ns = Cluster::shared().namespace("idle");
    let [mut resolved, mut recovering, mut down] = ["resolved", "recovering", "down"].map(|n| Puppets::new(&ns, n, 2));
    resolved.crash_at(-3600);
    recovering.crash();
    down.die_at(0);
    let proxy = Proxy::to(&ns.cluster.kubeconfig());
    let _operator =
        Operator::run(proxy.kubeconfig(), &["-n", &ns.name, "--leader-elect", "--lease-namespace", &ns.name]);
    resolved.await_counted();
    recovering.await_announced_once();
    down.await_announced_once();
    ns.await_diagnosis_where("recovering", "OOMKilled", "to say so", |it| it["status"]["recoveringSince"].is_string());

    let renewals =
        || proxy.requests().iter().filter(|line| line.starts_with("PUT") && line.contains("/leases/")).count();
    // Lets the last batch land.
    let settled = renewals() + 3;
    eventually("three renewals", || renewals() >= settled);
    let writes = proxy.writes();
    assert!(writes.iter().any(|line| line.contains("/poddiagnoses")), "the proxy misses writes: {writes:?}");
    // Longer than the operator's slowest round, the sweep.
    consistently(Duration::from_secs(32), || assert_eq!(proxy.writes(), writes));
    assert!(renewals() > settled);
}
