//! Which pods were made from a workload's template as it is now.

use super::Cluster;
use crate::model::{Owner, Pod, REVISION, REVISION_HASH};

pub struct NewestRevision<'a> {
    workload: &'a Owner,
    /// What makes these pods, where the workload does not do so itself.
    pub replica_set: Option<&'a Owner>,
    /// What a StatefulSet or DaemonSet labels these pods with.
    hash: Option<&'a str>,
}

impl<'a> NewestRevision<'a> {
    pub fn of(workload: &'a Owner, cluster: &'a Cluster) -> Self {
        let hash = match &*workload.this.kind {
            "DaemonSet" => hash_of_daemon_set(workload, cluster),
            _ => workload.rollout.revision.as_deref(),
        };
        Self { workload, replica_set: newest_replica_set(workload, cluster), hash }
    }

    pub fn has(&self, pod: &Pod) -> bool {
        let Self { workload, replica_set, hash } = *self;
        let Some(controller) = &pod.template.controller else { return pod.id == workload.id() };
        let is_its_controller =
            |owner: &Owner| controller.kind == owner.this.kind && controller.name == owner.this.name;
        let own_hash = pod.labels.get(REVISION_HASH);
        // Until the controller has seen the newest spec, its status is about the revision before.
        workload.rollout.is_observed
            && match &*workload.this.kind {
                _ if !workload.this.is_a_known_workload() => {
                    // Some label their pods with only the end of the revision's name.
                    let is_older = hash.zip(own_hash).is_some_and(|(hash, own)| !hash.ends_with(own));
                    replica_set.is_some_and(is_its_controller) || is_its_controller(workload) && !is_older
                }
                "Deployment" => workload.rollout.updated > 0 && replica_set.is_some_and(is_its_controller),
                _ if controller.uid != workload.this.uid => false,
                "DaemonSet" if has_the_generation(pod, workload) => true,
                "StatefulSet" | "DaemonSet" => hash.is_some() && own_hash == hash,
                _ => true,
            }
    }

    pub fn is_made_by(&self, replica_set: &Owner) -> bool {
        self.replica_set.is_some_and(|newest| newest.this == replica_set.this)
    }
}

fn newest_replica_set<'a>(workload: &Owner, cluster: &'a Cluster) -> Option<&'a Owner> {
    let is_its_own = |set: &&Owner| {
        set.this.kind == "ReplicaSet" && set.controller.as_ref().is_some_and(|owner| owner.uid == workload.this.uid)
    };
    let mut own = cluster.owners_controlled_by(workload.key()).filter(is_its_own);
    if workload.this.is_a_known_workload() {
        return own.find(|set| set.note(REVISION) == workload.note(REVISION));
    }
    let number = |set: &Owner| set.note("rollout.argoproj.io/revision")?.parse::<u64>().ok();
    own.max_by_key(|set| (number(set), set.rollout.wanted > 0, set.created))
}

/// A rollback raises a DaemonSet's generation and keeps the pods that have that template already. Only their hash
/// shows it, and the DaemonSet's status does not name the hash.
fn hash_of_daemon_set<'a>(daemon_set: &Owner, cluster: &'a Cluster) -> Option<&'a str> {
    let pods = || cluster.pods_of(daemon_set.key()).filter(|pod| pod.deletion().is_none());
    let are_all_updated = daemon_set.rollout.updated >= daemon_set.rollout.wanted;
    // The status counts the oldest pod of each node.
    let oldest = || pods().min_by_key(|pod| pod.created).filter(|_| are_all_updated);
    pods().find(|pod| has_the_generation(pod, daemon_set)).or_else(oldest)?.labels.get(REVISION_HASH)
}

fn has_the_generation(pod: &Pod, daemon_set: &Owner) -> bool {
    pod.labels.get("pod-template-generation").is_some_and(|own| daemon_set.rollout.revision.as_deref() == Some(own))
}
