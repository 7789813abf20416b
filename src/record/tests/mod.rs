//! Pods go into the pipeline, and the tests look at what reaches the API server.

mod caps;
mod idle;
mod merging;
mod names;
mod owners;
mod released;
mod resolving;
mod tasks;
mod tenants;
mod victims;
mod writes;

use serde_json::{Value, json};

use super::RecorderSettings;
use crate::{
    api::{PodFailureDiagnosis, Status, stamp},
    cluster::{Kind, Source},
    diagnose::{classify::Log, notice::Patience},
    model::Time,
    pipeline::{Request, Response},
    testing::Operator,
};

const START: Time = 100_000;
const LIMITS: RecorderSettings = RecorderSettings {
    resolve_after: 60,
    retention: 3600,
    max_per_namespace: 100,
    max_in_cluster: 100,
    max_pending: super::MAX_PENDING,
};
const NO_REQUESTS: [&str; 0] = [];

fn operator() -> Operator {
    operator_with(LIMITS)
}

fn operator_with(limits: RecorderSettings) -> Operator {
    operator_reading("", limits)
}

/// An operator that has listed pods and their owners, knows the StatefulSet web, and finds this in every log.
fn operator_reading(log: &'static str, limits: RecorderSettings) -> Operator {
    let answer = move |request| match request {
        Request::Log(key, _) => Some(Response::Log(key, Log::Read { text: log.into(), after_stop: 0 })),
        Request::Revisions(..) => None,
        Request::Objects(..) | Request::Series(..) => Some(request.refused("not part of this test")),
    };
    let operator =
        Operator::start(START, Patience::None, move |requests, _| requests.into_iter().filter_map(answer).collect());
    let mut operator = operator.with_limits(limits);
    for kind in [Kind::Pod, Kind::StatefulSet, Kind::Job] {
        operator.pipeline.cluster.set_listed(Source::new(kind, None), true);
    }
    operator.see(&stateful_set("web"));
    operator
}

/// An operator that has stored one crash of web-0, and could write again at once.
fn operator_with_a_diagnosis() -> Operator {
    let mut operator = operator();
    crash(&mut operator, "web-0", 0);
    operator.wait(5);
    assert_eq!(requests(&mut operator), ["POST"]);
    operator
}

/// This run of the pod is OOM-killed now. That cause is proven, so it reaches the recorder at once.
fn crash(operator: &mut Operator, pod: &str, run: u32) {
    operator.see(&restarted_pod(pod, run, operator.now));
}

/// The requests since the last call.
fn requests(operator: &mut Operator) -> Vec<&'static str> {
    std::mem::take(&mut operator.server.requests)
}

#[track_caller]
fn diagnosis(operator: &Operator) -> PodFailureDiagnosis {
    let [only] = operator.diagnoses().try_into().expect("there should be one diagnosis");
    only
}

#[track_caller]
fn status(operator: &Operator) -> Status {
    diagnosis(operator).status
}

/// How many failures each announced write has counted.
fn announced(operator: &Operator) -> Vec<usize> {
    operator.announced.iter().map(|written| written.counted.len()).collect()
}

fn namespace(name: &str) -> Value {
    json!({"kind": "Namespace", "metadata": {"name": name, "uid": name}})
}

fn stateful_set(name: &str) -> Value {
    json!({
        "kind": "StatefulSet", "metadata": {"name": name, "namespace": "shop", "uid": name},
        "spec": {"replicas": 1}, "status": {"replicas": 1},
    })
}

fn job(name: &str, condition: &str, since: Time) -> Value {
    let reason = if condition == "Failed" { "BackoffLimitExceeded" } else { "" };
    json!({
        "kind": "Job", "metadata": {"name": name, "namespace": "shop", "uid": name},
        "status": {"conditions": [
            {"type": condition, "status": "True", "reason": reason, "lastTransitionTime": stamp(since)},
        ]},
    })
}

/// A pod of a StatefulSet, such as web-0 of web, with this status of its one container.
fn pod(name: &str, mut container: Value) -> Value {
    let (owner, _) = name.rsplit_once('-').unwrap();
    let ready = if container["ready"] == true { "True" } else { "False" };
    container["name"] = json!("app");
    json!({
        "kind": "Pod",
        "metadata": {
            "name": name, "namespace": "shop", "uid": name, "creationTimestamp": stamp(START - 3000),
            "ownerReferences": [
                {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": owner, "uid": owner, "controller": true},
            ],
        },
        "spec": {"nodeName": "node-1", "restartPolicy": "Always", "containers": [{"name": "app", "image": "web:1"}]},
        "status": {
            "phase": "Running", "conditions": [{"type": "Ready", "status": ready}], "containerStatuses": [container],
        },
    })
}

fn oom_kill(pod: &str, run: u32, finished: Time) -> Value {
    json!({"terminated": {
        "exitCode": 137, "reason": "OOMKilled", "containerID": format!("{pod}-{run}"),
        "startedAt": stamp(finished - 1), "finishedAt": stamp(finished),
    }})
}

fn running(since: Time) -> Value {
    json!({"running": {"startedAt": stamp(since)}})
}

fn healthy_pod(name: &str) -> Value {
    pod(name, json!({"ready": true, "state": running(START)}))
}

/// It serves again after this run was OOM-killed.
fn restarted_pod(name: &str, run: u32, finished: Time) -> Value {
    let last = oom_kill(name, run, finished);
    pod(name, json!({"ready": true, "restartCount": run + 1, "lastState": last, "state": running(finished)}))
}

/// Its first run was OOM-killed, and it has not been restarted.
fn down_pod(name: &str, finished: Time) -> Value {
    pod(name, json!({"state": oom_kill(name, 0, finished)}))
}

/// It is in an ongoing state: its image cannot be pulled.
fn stuck_pod(name: &str) -> Value {
    let mut pod = pod(name, json!({"state": {"waiting": {"reason": "ErrImagePull", "message": "web:1: not found"}}}));
    pod["status"]["phase"] = json!("Pending");
    pod
}

/// It has stopped for a routine cause.
fn preempted_pod(name: &str, finished: Time) -> Value {
    let mut pod = down_pod(name, finished);
    pod["status"]["containerStatuses"][0]["state"]["terminated"]["reason"] = json!("Error");
    pod["status"]["phase"] = json!("Failed");
    pod["status"]["reason"] = json!("Preempting");
    pod
}

fn in_namespace(namespace: &str, mut object: Value) -> Value {
    let metadata = &mut object["metadata"];
    metadata["uid"] = json!(format!("{namespace}/{}", metadata["uid"].as_str().unwrap()));
    metadata["namespace"] = json!(namespace);
    object
}

fn workloads(operator: &Operator) -> Vec<String> {
    operator.diagnoses().into_iter().map(|diagnosis| diagnosis.spec.workload.name).collect()
}

const REFUSED: &str = "dial tcp db:5432: connect: connection refused\n";

/// The StatefulSet db and its Service, whose one endpoint is down.
fn add_database(operator: &mut Operator) {
    operator.see(&stateful_set("db"));
    operator.see(&json!({
        "kind": "Service", "metadata": {"name": "db", "namespace": "shop"}, "spec": {"selector": {"app": "db"}},
    }));
    operator.see(&endpoints_of_db(false));
}

fn of_db(mut pod: Value) -> Value {
    pod["metadata"]["labels"] = json!({"app": "db"});
    pod
}

fn endpoints_of_db(ready: bool) -> Value {
    json!({
        "kind": "EndpointSlice",
        "metadata": {"name": "db", "namespace": "shop", "labels": {"kubernetes.io/service-name": "db"}},
        "addressType": "IPv4", "endpoints": [{"addresses": ["10.0.0.1"], "conditions": {"ready": ready}}],
    })
}

/// Its first run has exited 1, for whatever its log says, and it has not been restarted.
fn erring_pod(name: &str, finished: Time) -> Value {
    let mut pod = down_pod(name, finished);
    let ending = &mut pod["status"]["containerStatuses"][0]["state"]["terminated"];
    (ending["reason"], ending["exitCode"]) = (json!("Error"), json!(1));
    pod
}

/// So many StatefulSets, each with a pod that has just exited 1.
fn add_erring_workloads(operator: &mut Operator, count: usize) {
    for number in 0..count {
        operator.see(&stateful_set(&format!("w{number}")));
        operator.see(&erring_pod(&format!("w{number}-0"), operator.now));
    }
}

/// A pod with no owner that has failed for good.
fn failed_task(name: &str, finished: Time) -> Value {
    let mut pod = erring_pod("task-0", finished);
    pod["metadata"] = json!({"name": name, "namespace": "shop", "uid": name});
    pod["spec"]["restartPolicy"] = json!("Never");
    pod["status"]["phase"] = json!("Failed");
    pod
}
