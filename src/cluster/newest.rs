//! Which pods were made from a workload's template as it is now.

use super::Cluster;
use crate::model::{Owner, Pod};

const REVISION: &str = "deployment.kubernetes.io/revision";
const HASH: &str = "controller-revision-hash";

pub struct NewestRevision<'a> {
    workload: &'a Owner,
    cluster: &'a Cluster,
    /// What a StatefulSet or DaemonSet labels these pods with.
    hash: Option<&'a str>,
}

impl<'a> NewestRevision<'a> {
    pub fn of(workload: &'a Owner, cluster: &'a Cluster) -> Self {
        let hash = match &*workload.this.kind {
            "DaemonSet" => hash_of_daemon_set(workload, cluster),
            _ => workload.rollout.revision.as_deref(),
        };
        Self { workload, cluster, hash }
    }

    pub fn has(&self, pod: &Pod) -> bool {
        let Self { workload, cluster, hash } = *self;
        let Some(controller) = &pod.template.controller else { return false };
        // Until the controller has seen the newest spec, its status is about the revision before.
        workload.rollout.is_observed
            && match &*workload.this.kind {
                "Deployment" => {
                    let replica_set = cluster.owner(controller.key(pod.namespace()));
                    workload.rollout.updated > 0 && replica_set.is_some_and(|set| self.is_made_by(set))
                }
                _ if controller.uid != workload.this.uid => false,
                "DaemonSet" if has_the_generation(pod, workload) => true,
                "StatefulSet" | "DaemonSet" => hash.is_some() && pod.labels.get(HASH) == hash,
                _ => true,
            }
    }

    /// Whether this is a Deployment's newest ReplicaSet.
    pub fn is_made_by(&self, replica_set: &Owner) -> bool {
        replica_set.controller.as_ref().is_some_and(|owner| owner.uid == self.workload.this.uid)
            && replica_set.note(REVISION) == self.workload.note(REVISION)
    }
}

/// A rollback raises a DaemonSet's generation and keeps the pods that have that template already. Only their hash
/// shows it, and the DaemonSet's status does not name the hash.
fn hash_of_daemon_set<'a>(daemon_set: &Owner, cluster: &'a Cluster) -> Option<&'a str> {
    let pods = || cluster.pods_of(daemon_set.key()).filter(|pod| pod.deletion().is_none());
    let are_all_updated = daemon_set.rollout.updated >= daemon_set.rollout.wanted;
    // The status counts the oldest pod of each node.
    let oldest = || pods().min_by_key(|pod| pod.created).filter(|_| are_all_updated);
    pods().find(|pod| has_the_generation(pod, daemon_set)).or_else(oldest)?.labels.get(HASH)
}

fn has_the_generation(pod: &Pod, daemon_set: &Owner) -> bool {
    pod.labels.get("pod-template-generation").is_some_and(|own| daemon_set.rollout.revision.as_deref() == Some(own))
}
