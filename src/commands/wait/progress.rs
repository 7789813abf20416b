//! Which pods belong to a workload's newest revision.

use crate::{
    cluster::{Cluster, NewestRevision},
    model::{Owner, Pod},
    record::Finding,
};

pub fn is_newest(workload: &Owner, pod: &Pod, cluster: &Cluster) -> bool {
    pod.deletion().is_none() && NewestRevision::of(workload, cluster).has(pod)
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
            let newest = NewestRevision::of(workload, cluster);
            cluster.owners().any(|set| newest.is_made_by(set) && set.replica_failure.is_some())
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
