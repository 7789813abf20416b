//! Objects as `kubectl get -o json` would save them. tests/context builds with these too.

use serde_json::{Value, json};

/// This many seconds into the story.
pub fn at(seconds: i64) -> String {
    jiff::Timestamp::from_second(1_750_000_000 + seconds).unwrap().to_string()
}

/// Merges fields into an object. An object merged into a list goes to its first item.
pub fn with(mut object: Value, fields: Value) -> Value {
    match (&mut object, fields) {
        (Value::Array(items), fields @ Value::Object(_)) => items[0] = with(items[0].take(), fields),
        (Value::Object(own), Value::Object(fields)) => {
            for (key, value) in fields {
                let merged = with(own.remove(&key).unwrap_or_default(), value);
                own.extend((!merged.is_null()).then_some((key, merged)));
            }
        }
        (_, other) => return other,
    }
    object
}

pub fn object(api_version: &str, kind: &str, name: &str, fields: Value) -> Value {
    let metadata =
        json!({"name": name, "namespace": "shop", "uid": format!("{kind}-{name}"), "creationTimestamp": at(0)});
    with(json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}), fields)
}

pub fn owned_by(api_version: &str, kind: &str, name: &str) -> Value {
    let uid = format!("{kind}-{name}");
    let owner = json!({"apiVersion": api_version, "kind": kind, "name": name, "uid": uid, "controller": true});
    json!({"metadata": {"ownerReferences": [owner]}})
}

/// The pod that most tests start from.
pub fn web() -> Value {
    pod("web", "x")
}

/// A ready pod of Deployment `app`, in revision `aaaaa`.
pub fn pod(app: &str, suffix: &str) -> Value {
    let fields = json!({
        "metadata": {"labels": {"app": app, "pod-template-hash": "aaaaa"}},
        "spec": {"nodeName": "n1", "restartPolicy": "Always", "containers": [{"name": "app", "image": "shop:1"}]},
        "status": {
            "phase": "Running",
            "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": at(1)}],
            "containerStatuses": [
                {"name": "app", "ready": true, "restartCount": 0, "state": {"running": {"startedAt": at(1)}}},
            ],
        },
    });
    with(
        object("v1", "Pod", &format!("{app}-aaaaa-{suffix}"), fields),
        owned_by("apps/v1", "ReplicaSet", &format!("{app}-aaaaa")),
    )
}

pub fn run(code: i32, reason: &str, started: i64, finished: i64) -> Value {
    let id = format!("containerd://{started}");
    json!({"exitCode": code, "reason": reason, "startedAt": at(started), "finishedAt": at(finished), "containerID": id})
}

/// The pod, waiting out a back-off after this run.
pub fn crashed(pod: Value, run: Value, back_off: &str) -> Value {
    let message = format!("back-off {back_off} restarting failed container=app");
    let state = json!({"running": null, "waiting": {"reason": "CrashLoopBackOff", "message": message}});
    let status = json!({"ready": false, "restartCount": 1, "state": state, "lastState": {"terminated": run}});
    with(pod, json!({"status": {"conditions": {"status": "False"}, "containerStatuses": status}}))
}

/// The pod, whose container has just ended this run.
pub fn ended(pod: Value, run: Value) -> Value {
    container_status(unready(pod), json!({"state": {"running": null, "waiting": null, "terminated": run}}))
}

/// The pod, whose container has ended these two runs.
pub fn ended_twice(pod: Value, first: Value, second: Value) -> Value {
    ended(crashed(pod, first, "10s"), second)
}

/// The pod, whose deletion was asked for at this time.
pub fn deleted(pod: Value, time: i64, grace: i64) -> Value {
    with(pod, json!({"metadata": {"deletionTimestamp": at(time + grace), "deletionGracePeriodSeconds": grace}}))
}

/// A running pod of Job `report`.
pub fn job_pod() -> Value {
    with(spec(pod("report", "x"), json!({"restartPolicy": "Never"})), owned_by("batch/v1", "Job", "report"))
}

/// Job `report`, which gave up at this time.
pub fn failed_job(reason: &str, time: i64) -> Value {
    let failed = json!({"type": "Failed", "status": "True", "reason": reason, "lastTransitionTime": at(time)});
    object("batch/v1", "Job", "report", json!({"status": {"conditions": [failed]}}))
}

/// A pod that crashed because `host` refused it.
pub fn client(app: &str, host: &str) -> Value {
    let message = format!("FATAL cannot connect to {host}:5432: connection refused");
    crashed(pod(app, "x"), with(run(1, "Error", 100, 102), json!({"message": message})), "10s")
}

/// The pod, whose container has never run and waits for this reason.
pub fn waiting(pod: Value, reason: &str, message: &str) -> Value {
    let state = json!({"running": null, "waiting": {"reason": reason, "message": message}});
    let status = json!({"ready": false, "state": state});
    with(pod, json!({"status": {"phase": "Pending", "conditions": {"status": "False"}, "containerStatuses": status}}))
}

/// The pod, running but never ready.
pub fn unready(pod: Value) -> Value {
    with(pod, json!({"status": {"conditions": {"status": "False"}, "containerStatuses": {"ready": false}}}))
}

/// Saved files have no clock but their newest time, which this moves on.
pub fn seen_at(pod: Value, seconds: i64) -> Value {
    with(pod, json!({"status": {"conditions": {"lastProbeTime": at(seconds)}}}))
}

pub fn spec(object: Value, fields: Value) -> Value {
    with(object, json!({"spec": fields}))
}

pub fn pod_status(pod: Value, fields: Value) -> Value {
    with(pod, json!({"status": fields}))
}

pub fn container_status(pod: Value, fields: Value) -> Value {
    pod_status(pod, json!({"containerStatuses": fields}))
}

pub fn container(pod: Value, fields: Value) -> Value {
    with(pod, json!({"spec": {"containers": fields}}))
}

/// A Service for the pods of `app`, and its EndpointSlice of one endpoint.
pub fn service(app: &str, is_ready: bool) -> Vec<Value> {
    let slice = json!({
        "metadata": {"labels": {"kubernetes.io/service-name": app}},
        "addressType": "IPv4",
        "endpoints": [{"addresses": ["10.0.0.9"], "conditions": {"ready": is_ready}}],
    });
    vec![
        object("v1", "Service", app, json!({"spec": {"selector": {"app": app}}})),
        object("discovery.k8s.io/v1", "EndpointSlice", app, slice),
    ]
}

pub fn node(conditions: Value) -> Value {
    object("v1", "Node", "n1", json!({"metadata": {"namespace": null}, "status": {"conditions": conditions}}))
}

pub fn event(about: &Value, reason: &str, message: &str, time: i64) -> Value {
    let meta = &about["metadata"];
    let involved =
        json!({"kind": about["kind"], "name": meta["name"], "namespace": meta["namespace"], "uid": meta["uid"]});
    let fields = json!({
        "involvedObject": with(json!({}), involved), "type": "Warning", "reason": reason, "message": message,
        "firstTimestamp": at(time), "lastTimestamp": at(time), "count": 1,
    });
    object("v1", "Event", &format!("{reason}-{time}"), fields)
}

/// An Event that stands for its repeats from `first` to `last`.
pub fn repeated(about: &Value, reason: &str, message: &str, first: i64, last: i64) -> Value {
    with(event(about, reason, message, last), json!({"firstTimestamp": at(first), "count": 5}))
}
