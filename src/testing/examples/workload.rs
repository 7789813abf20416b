//! Deployment web in the ways that it can fail, and the objects around it.

use std::panic::Location;

use super::*;

const REVISION: &str = "deployment.kubernetes.io/revision";

/// Deployment web, with one container, app.
#[derive(Clone)]
pub struct Web {
    spec: Value,
    labels: Value,
    previous: Option<Value>,
    others: Vec<Value>,
    rolled_out_at: i64,
}

/// With these fields on its container.
pub fn app(fields: Value) -> Web {
    Web {
        spec: container(web(), fields)["spec"].clone(),
        labels: json!({}),
        previous: None,
        others: Vec::new(),
        rolled_out_at: 0,
    }
}

/// The pod, which neither of two nodes takes.
pub fn unschedulable(pod: Value, why: &str) -> Value {
    let message = format!("0/2 nodes are available: {why}.");
    let condition = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message});
    let status = json!({"phase": "Pending", "conditions": [condition], "containerStatuses": null});
    pod_status(spec(pod, json!({"nodeName": null})), status)
}

impl Web {
    pub fn pod(self, fields: Value) -> Self {
        Self { spec: with(self.spec, fields), ..self }
    }

    pub fn app(self, fields: Value) -> Self {
        self.pod(json!({"containers": fields}))
    }

    pub fn sidecar(mut self, container: Value) -> Self {
        self.spec["containers"].as_array_mut().unwrap().push(container);
        self
    }

    /// With these labels on its pod.
    pub fn labelled(self, labels: Value) -> Self {
        Self { labels, ..self }
    }

    /// As revision 2, which followed this one.
    pub fn after(self, previous: Web) -> Self {
        Self { previous: Some(previous.spec), ..self }
    }

    pub fn rolled_out_at(self, time: i64) -> Self {
        Self { rolled_out_at: time, ..self }
    }

    pub fn beside(mut self, objects: impl IntoIterator<Item = Value>) -> Self {
        self.others.extend(objects);
        self
    }

    #[track_caller]
    pub fn logs(&self, log: &str) -> Example {
        self.exits(1, log)
    }

    #[track_caller]
    pub fn exits(&self, code: i32, log: &str) -> Example {
        self.with_pod(|pod| vec![crashed(pod, run(code, "Error", 100, 102), "10s")]).logging(log)
    }

    #[track_caller]
    pub fn cannot_start(&self, error: &str) -> Example {
        let message = format!("runc create failed: unable to start container process: {error}: unknown");
        self.with_pod(|pod| {
            vec![crashed(pod, with(run(128, "StartError", 100, 100), json!({"message": message})), "10s")]
        })
    }

    #[track_caller]
    pub fn waits(&self, reason: &str, message: &str) -> Example {
        self.with_pod(|pod| vec![waiting(pod, reason, message)])
    }

    #[track_caller]
    pub fn is_unschedulable(&self, why: &str) -> Example {
        self.with_pod(|pod| vec![unschedulable(pod, why)])
    }

    #[track_caller]
    pub fn is_refused(&self, reason: &str) -> Example {
        let message = format!("pods \"web-x\" is forbidden: {reason}");
        let condition =
            json!({"type": "ReplicaFailure", "status": "True", "reason": "FailedCreate", "message": message});
        let mut objects = self.owners();
        objects[1]["status"] = json!({"conditions": [condition]});
        Example::new([objects, self.others.clone()].concat(), Location::caller())
    }

    #[track_caller]
    pub fn is_healthy(&self) -> Example {
        self.with_pod(|pod| vec![pod])
    }

    #[track_caller]
    pub fn runs_out_of_memory(&self) -> Example {
        self.with_pod(|pod| vec![crashed(pod, run(137, "OOMKilled", 100, 102), "10s")])
    }

    /// By its liveness probe, which got this answer.
    #[track_caller]
    pub fn is_killed(&self, answer: &str) -> Example {
        self.with_pod(|pod| {
            let failure = repeated(&pod, "Unhealthy", &format!("Liveness probe failed: {answer}"), 105, 130);
            let kill = event(&pod, "Killing", "Container app failed liveness probe, will be restarted", 130);
            vec![crashed(pod, run(143, "Error", 100, 130), "10s"), failure, kill]
        })
    }

    #[track_caller]
    pub fn is_never_ready(&self, answer: &str) -> Example {
        self.with_pod(|pod| {
            vec![
                unready(pod.clone()),
                repeated(&pod, "Unhealthy", &format!("Readiness probe failed: {answer}"), 2, 200),
            ]
        })
    }

    /// `fail` makes the failing pod, and its Events, of a ready one.
    #[track_caller]
    pub fn with_pod(&self, fail: impl FnOnce(Value) -> Vec<Value>) -> Example {
        let mut pod = with(web(), json!({"metadata": {"labels": self.labels}}));
        pod["spec"] = self.spec.clone();
        for sidecar in &self.spec["containers"].as_array().unwrap()[1..] {
            let status = json!({"name": sidecar["name"], "ready": true, "state": {"running": {"startedAt": at(99)}}});
            pod["status"]["containerStatuses"].as_array_mut().unwrap().push(status);
        }
        Example::new([fail(pod), self.owners(), self.others.clone()].concat(), Location::caller())
    }

    /// The Deployment, then its ReplicaSets, the newest first.
    fn owners(&self) -> Vec<Value> {
        let numbered =
            |number: &str| json!({"metadata": {"annotations": {REVISION: number}, "labels": {"app": "web"}}});
        let replica_set = |name: &str, number: &str, pod_spec: &Value| {
            let set =
                spec(object("apps/v1", "ReplicaSet", name, numbered(number)), json!({"template": {"spec": pod_spec}}));
            let set = with(set, json!({"metadata": {"creationTimestamp": at(self.rolled_out_at)}}));
            with(set, owned_by("apps/v1", "Deployment", "web"))
        };
        let newest = if self.previous.is_some() { "2" } else { "1" };
        let labelled = json!({"spec": {"template": {"metadata": {"labels": self.labels}}}});
        let mut owners = vec![
            with(with(deployment("web", &self.spec), numbered(newest)), labelled),
            replica_set("web-aaaaa", newest, &self.spec),
        ];
        owners.extend(self.previous.as_ref().map(|previous| replica_set("web-bbbbb", "1", previous)));
        owners
    }
}
