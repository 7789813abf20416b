//! A rollout that will not finish by itself, although none of its newest pods need have failed.

use super::progress::{RolloutProgress, are_all_well};
use crate::model::{Owner, Pod, Seconds};

/// A controller's status lags a moment behind a change.
const STATUS_LAG: Seconds = 5;
/// A pod that crashes may be ready for a moment, and its StatefulSet then replaces it.
const CHANCE_OF_REPLACEMENT: Seconds = 60;

#[derive(Clone)]
pub struct Stall {
    pub why: String,
    pub advice: String,
    /// How long it must last before it counts.
    pub counts_after: Seconds,
}

impl Stall {
    pub fn of(progress: &RolloutProgress, has_failed: impl Fn(&Pod) -> bool) -> Option<Self> {
        let workload = progress.workload;
        if workload.rollout.is_done || !workload.rollout.is_observed {
            return None;
        }
        paused(workload).or_else(|| past_its_deadline(workload)).or_else(|| behind_an_old_pod(progress, has_failed))
    }
}

fn paused(Owner { this, namespace, rollout, .. }: &Owner) -> Option<Stall> {
    (rollout.paused && rollout.updated < rollout.wanted).then(|| Stall {
        why: format!("it is paused, with {} of {} pods updated", rollout.updated, rollout.wanted),
        advice: if this.is_a_known_workload() {
            format!("To go on: kubectl rollout resume deployment/{} -n {namespace}", this.name)
        } else {
            "To go on, set its spec.paused to false.".into()
        },
        counts_after: STATUS_LAG,
    })
}

fn past_its_deadline(workload: &Owner) -> Option<Stall> {
    workload.rollout.deadline_exceeded.then(|| Stall {
        why: "it has made no progress within its progressDeadlineSeconds (ProgressDeadlineExceeded)".into(),
        advice: "See to what its pods wait for. If they are only slow to start, raise progressDeadlineSeconds.".into(),
        counts_after: STATUS_LAG,
    })
}

/// A StatefulSet updates no pod while one is down, even if the newest spec is the cure.
fn behind_an_old_pod(progress: &RolloutProgress, has_failed: impl Fn(&Pod) -> bool) -> Option<Stall> {
    let is_at_rest = || are_all_well(&progress.staying_pods()) && progress.all_pods().all(|it| it.deletion().is_none());
    if progress.workload.this.kind != "StatefulSet" || !is_at_rest() {
        return None;
    }
    let pod = progress.old_pods().into_iter().find(|pod| !pod.ready && has_failed(pod))?;
    Some(Stall {
        why: format!("its pod {} fails with an earlier spec, and it replaces no pod while one is down", pod.name),
        advice: format!("To give that pod the newest spec: kubectl delete pod {} -n {}", pod.name, pod.namespace()),
        counts_after: CHANCE_OF_REPLACEMENT,
    })
}
