//! The reconciler. It merges findings into diagnoses, and decides when to write, resolve and expire them.
//!
//! The `Recorder` holds an `Entry` for each diagnosis: what the API server has stored, and the findings that wait to be
//! written. Findings come in through `intake`, and stored diagnoses through `watch`. `write_state` decides when an
//! entry is written, `plan` with which request, and `desired` with what content. The caller sends the requests.

mod caps;
mod changes;
mod desired;
mod entries;
mod entry;
mod finding;
mod health;
mod history;
mod intake;
mod ledger;
mod merge;
mod metadata;
mod names;
mod notified;
mod plan;
mod queues;
mod resolution;
mod roots;
mod snapshot;
mod stored;
mod surroundings;
mod tasks;
#[cfg(test)]
mod tests;
mod twins;
mod watch;
mod write;
mod write_state;

use std::{collections::HashMap, sync::Arc};

use caps::Worth;
pub use caps::{CapEffect, CapHit, CapScope};
use changes::Changes;
use entries::Entries;
pub use finding::Finding;
pub use intake::MAX_PENDING;
pub use ledger::counted_pods;
use queues::WriteQueues;
pub use roots::MAX_LINKS;
pub use stored::Stored;
pub use write::{Outcome, Write, WriteAction, Written};
pub use write_state::Pace;

use crate::{
    api::{self, PodFailureDiagnosis},
    cluster::{Cluster, Source},
    diagnose::context::Ownership,
    model::{DiagnosisKey, Name, Seconds, Shares, Time},
};

/// A failure older than this when first recorded is history, not news.
pub const OLD_NEWS: Seconds = 600;
/// How long after a change a diagnosis is compared with the cluster. The updates of one change come apart.
const SETTLE: Seconds = 2;
/// How often it is compared although nothing is known to have changed.
const RESYNC_PERIOD: Seconds = 120;

#[derive(Clone, Copy, Debug)]
pub struct RecorderSettings {
    pub resolve_after: Seconds,
    pub retention: Seconds,
    pub max_per_namespace: usize,
    pub max_in_cluster: usize,
    /// How many findings may wait for a write.
    pub max_pending: usize,
}

impl RecorderSettings {
    /// For commands that store nothing.
    pub const WITHOUT_LIMITS: Self = Self {
        resolve_after: 600,
        retention: Seconds::MAX,
        max_per_namespace: usize::MAX,
        max_in_cluster: usize::MAX,
        max_pending: usize::MAX,
    };
}

pub struct Recorder {
    settings: RecorderSettings,
    entries: Entries,
    changes: Changes,
    /// Rises with each change in the stored diagnoses.
    version: u64,
    queues: WriteQueues,
    /// How many findings wait in the entries.
    pending: Shares,
    /// Findings given up on, since this was last taken.
    pub dropped: u64,
    /// Findings left out because their namespace is being deleted, since this was last taken.
    pub dropped_in_terminating_namespace: u64,
    pub cap_hits: Vec<CapHit>,
    /// In the namespaces that these cover, the pace is `StaleCache`.
    pub broken_pod_watches: Vec<Source>,
    /// The namespaces in which a cap has refused a diagnosis since the last tick, and what that one was worth.
    refusals: HashMap<Name, (Worth, CapHit)>,
}

impl Recorder {
    pub fn new(settings: RecorderSettings) -> Self {
        Self {
            settings,
            entries: Entries::default(),
            changes: Changes::default(),
            version: 0,
            queues: WriteQueues::default(),
            pending: Shares::default(),
            dropped: 0,
            dropped_in_terminating_namespace: 0,
            cap_hits: Vec::new(),
            broken_pod_watches: Vec::new(),
            refusals: HashMap::new(),
        }
    }

    pub fn diagnoses(&self) -> impl Iterator<Item = &Arc<Stored>> {
        self.entries.all_stored()
    }

    pub fn diagnosis(&self, key: DiagnosisKey) -> Option<&Arc<Stored>> {
        self.entries.stored(key)
    }

    pub fn ownership<'a>(&self, diagnosis: &Stored, cluster: &'a Cluster) -> Ownership<'a> {
        let last_pod = self.entries.get(diagnosis.key).and_then(|entry| entry.last_pod.as_ref());
        Ownership::of(&diagnosis.origin, last_pod, cluster)
    }

    pub fn version(&self) -> u64 {
        self.version
    }

    /// How many findings wait for a write.
    pub fn pending(&self) -> usize {
        self.pending.total()
    }

    pub fn is_past_retention(&self, at: Time, now: Time) -> bool {
        now - at > self.settings.retention
    }
}

/// Whether the current episode holds a failure that was recent when it was recorded.
pub fn is_news(diagnosis: &PodFailureDiagnosis) -> bool {
    api::unstamp(diagnosis.status.opened_at) - api::unstamp(diagnosis.status.last_seen) < OLD_NEWS
}
