//! A failure streak is an unbroken time in which a workload fails, whatever its restarts, containers and causes.

use std::collections::BTreeSet;

use super::episode::{PastEpisode, WorkloadId};
use crate::{api::Severity, model::Time};

pub struct Streak<'a> {
    pub workload: &'a WorkloadId,
    pub causes: BTreeSet<&'a str>,
    pub severity: Severity,
    pub began: Time,
    /// When its failures stopped.
    pub ended: Option<Time>,
    /// When its last diagnosis was resolved. A failure before that is part of it.
    resolved: Option<Time>,
}

/// In the order of their workloads, and then of time.
pub fn join<'a>(episodes: impl Iterator<Item = &'a PastEpisode>) -> Vec<Streak<'a>> {
    let mut episodes: Vec<_> = episodes.collect();
    episodes.sort_by_key(|episode| (&episode.workload, episode.began));
    let mut streaks = Vec::<Streak>::new();
    for episode in episodes {
        let &PastEpisode { ref workload, ref cause, severity, began, ended: resolved, .. } = episode;
        let ended = episode.failed_until();
        match streaks.last_mut() {
            Some(last) if last.workload == workload && last.resolved.is_none_or(|end| end >= began) => {
                last.causes.insert(cause);
                last.severity = last.severity.max(severity);
                last.ended = later(last.ended, ended);
                last.resolved = later(last.resolved, resolved);
            }
            _ => {
                let causes = BTreeSet::from([cause.as_str()]);
                streaks.push(Streak { workload, causes, severity, began, ended, resolved });
            }
        }
    }
    streaks
}

/// An end that has not come is later than any.
fn later(one: Option<Time>, other: Option<Time>) -> Option<Time> {
    Some(one?.max(other?))
}
