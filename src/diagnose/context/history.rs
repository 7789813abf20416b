//! Which of a workload's earlier revisions ran well.

use std::collections::BTreeSet;

use super::revision_of;
use crate::{
    cluster::Cluster,
    model::{Event, ObjectKey, Owner, Seconds, Time},
    text,
};

/// A revision that stood for longer was in use, so whatever broke it would break those before it too.
pub const TRIED_FOR: Seconds = 6 * 3600;
/// The kubelet repeats the Events of a failing pod at least this often.
const REPEATED_WITHIN: Seconds = 600;

/// What the workload's pods, and the Events of those that are gone, say of its revisions.
pub struct History {
    /// The revisions that have a working pod.
    serving: BTreeSet<String>,
    /// Those that are known to have failed.
    pub(super) failed: BTreeSet<String>,
    /// The first and last time of each Event that says that one of its pods failed.
    failures: Vec<(Time, Time)>,
}

impl History {
    pub fn of(workload: &Owner, cluster: &Cluster, now: Time) -> Self {
        let staying = cluster.pods_of(workload.key()).filter(|pod| pod.deletion().is_none());
        let (mut serving, mut failed) = (BTreeSet::new(), BTreeSet::new());
        for pod in staying {
            let revisions = if pod.is_working(now) { &mut serving } else { &mut failed };
            revisions.extend(revision_of(pod));
        }
        Self { serving, failed, failures: failures(workload, cluster) }
    }

    /// Takes each revision's name and creation, oldest first, and gives the place of the one to go back to.
    pub fn last_that_ran_well(&self, revisions: &[(&str, Time)]) -> Option<usize> {
        let (_, earlier) = revisions.split_last()?;
        if let Some(serving) = earlier.iter().rposition(|(name, _)| self.serving.contains(*name)) {
            return Some(serving);
        }
        for (index, &(name, created)) in earlier.iter().enumerate().rev() {
            let replaced = revisions[index + 1].1;
            // Somebody has already gone back from it, to an older template.
            let was_abandoned = replaced < created;
            let failed_to_the_end = |&(first, last): &(Time, Time)| {
                (created..replaced).contains(&first) && last >= replaced - REPEATED_WITHIN
            };
            let has_failed = self.failed.contains(name) || self.failures.iter().any(failed_to_the_end);
            if was_abandoned || has_failed && replaced - created > TRIED_FOR {
                return None;
            }
            if !has_failed {
                return Some(index);
            }
        }
        None
    }
}

/// A pod that is gone is known only from its controller's Event of creating it.
fn failures(workload: &Owner, cluster: &Cluster) -> Vec<(Time, Time)> {
    let controllers = cluster.owners_controlled_by(workload.key()).map(Owner::key).chain([workload.key()]);
    let creations = controllers.flat_map(|key| cluster.events(key)).filter(|event| event.reason == "SuccessfulCreate");
    let pods = creations.filter_map(created_pod).map(|name| ObjectKey::of(&workload.namespace, "Pod", name));
    let events = pods.flat_map(|key| cluster.events(key));
    events.filter(|event| event.reason == "BackOff" || event.reason == "Failed").map(|it| (it.first, it.last)).collect()
}

fn created_pod(event: &Event) -> Option<&str> {
    event.message.strip_prefix("Created pod: ").or_else(|| text::between(&event.message, "reate Pod ", " in "))
}
