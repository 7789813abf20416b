//! Which pods belong to a workload's newest revision.

use crate::{
    cluster::Cluster,
    model::{Owner, Pod},
    record::Finding,
};

const REVISION: &str = "deployment.kubernetes.io/revision";

pub fn is_newest(workload: &Owner, pod: &Pod, cluster: &Cluster) -> bool {
    let Some(controller) = &pod.template.controller else { return false };
    let has_revision =
        |label| pod.labels.get(label).is_some_and(|own| workload.rollout.revision.as_deref() == Some(own));
    // Until the controller has seen the newest spec, its status is about the revision before.
    workload.rollout.is_observed
        && pod.deletion().is_none()
        && match &*workload.this.kind {
            "Deployment" => {
                let replica_set = cluster.owner(controller.key(pod.namespace()));
                workload.rollout.updated > 0 && replica_set.is_some_and(|set| is_newest_set(workload, set))
            }
            _ if controller.uid != workload.this.uid => false,
            "StatefulSet" => has_revision("controller-revision-hash"),
            "DaemonSet" => has_revision("pod-template-generation"),
            _ => true,
        }
}

fn is_newest_set(deployment: &Owner, set: &Owner) -> bool {
    set.controller.as_ref().is_some_and(|owner| owner.uid == deployment.this.uid)
        && set.note(REVISION) == deployment.note(REVISION)
}

pub fn concerns_newest(workload: &Owner, finding: &Finding, cluster: &Cluster) -> bool {
    let is_its_job = finding.job.as_ref().is_some_and(|job| job.uid == workload.this.uid);
    let is_the_pod_itself = finding.pod.as_ref().is_some_and(|pod| pod.id == workload.id());
    match &finding.pod {
        _ if is_its_job || is_the_pod_itself => true,
        Some(pod) => is_newest(workload, cluster.pod(pod.id).unwrap_or(pod), cluster),
        None if finding.workload.key() != workload.key() || !workload.rollout.is_observed => false,
        // A Deployment also repeats the refusals of its old ReplicaSets.
        None if workload.this.kind == "Deployment" => {
            cluster.owners().any(|set| is_newest_set(workload, set) && set.replica_failure.is_some())
        }
        None => true,
    }
}

pub fn describe(workload: &Owner) -> String {
    let rollout = &workload.rollout;
    match &*workload.this.kind {
        "Job" | "Pod" => "it has not completed".into(),
        _ if !rollout.is_observed => "its controller has not seen the newest spec".into(),
        _ => format!("{} of {} pods are updated and {} available", rollout.updated, rollout.wanted, rollout.available),
    }
}
