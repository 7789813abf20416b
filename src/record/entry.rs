//! What the recorder holds for one diagnosis: what is stored, and what waits to be written.

use std::{cmp::Ordering, sync::Arc};

use super::{
    Finding, Stored,
    entries::Links,
    ledger::{FailureId, Ledger},
    write_state::{Unanswered, WriteState},
};
use crate::{
    api::{Change, PodFailureDiagnosis},
    cause::Cause,
    diagnose::context::PodMarks,
    model::{ContainerKey, Name, ObjectKey, Time, Uid},
};

/// Stands for a stored log. Only the API server holds those, and a patch names only what differs.
const LOG_LEFT_OUT: &str = "…";

pub(super) struct Entry {
    pub namespace: Name,
    pub name: String,
    pub container: ContainerKey,
    pub cause: Cause,

    /// The newest version known to be on the API server.
    pub stored: Option<Arc<Stored>>,
    /// The ledger of `stored`, parsed.
    pub ledger: Ledger,
    /// The findings that wait for a write, in the order in which they came.
    pub pending: Vec<Finding>,
    /// The lines for `status.notified` that wait for a write.
    pub notified: Vec<String>,
    /// What the rollout changed, until that is stored.
    pub change: Option<Box<Change>>,
    /// When a pod was last known to be down for this cause. Kept out of the object, which would otherwise never rest.
    pub last_failing: Time,
    /// Whether one was down at the last look, and so has been until the change that prompts the next.
    pub was_down: bool,
    /// Since when all its pods had been ready without a failure, at the last look.
    pub well_since: Option<Time>,
    /// Since when nothing in the cluster has confirmed its `causedBy`.
    pub cause_unconfirmed_since: Option<Time>,
    /// Known once it is stored.
    pub workload: Option<ObjectKey>,
    /// The Service that its pods cannot reach.
    pub dependency: Option<ObjectKey>,
    /// The Services in front of its pods that its stored impact cannot list.
    pub services_without_slices: Box<[ObjectKey]>,
    /// Whether its pods are meant to end.
    pub is_a_task: bool,
    /// Of the pod that failed last, which may be gone before its diagnosis is written or told.
    pub last_pod: Option<PodMarks>,
    pub links: Links,

    pub state: WriteState,
    /// When to reconcile it next.
    pub due: Time,
    /// When it may be written again, so that repeats are batched and errors backed off from.
    pub not_before: Time,
    /// How many requests have failed in a row.
    pub errors: u32,
    /// Whether the server may have another version than `stored`.
    pub needs_fetch: bool,
    /// Whether it is to be deleted to make room for another.
    pub is_evicted: bool,
    pub unanswered: Option<Unanswered>,
}

impl Entry {
    pub fn new(namespace: Name, name: String, container: ContainerKey, cause: Cause) -> Self {
        Self {
            namespace,
            name,
            container,
            cause,
            stored: None,
            ledger: Ledger::default(),
            pending: Vec::new(),
            notified: Vec::new(),
            change: None,
            last_failing: 0,
            was_down: false,
            well_since: None,
            cause_unconfirmed_since: None,
            workload: None,
            dependency: None,
            services_without_slices: Box::default(),
            is_a_task: false,
            last_pod: None,
            links: Links::default(),
            state: WriteState::Idle,
            due: 0,
            not_before: 0,
            errors: 0,
            needs_fetch: false,
            is_evicted: false,
            unanswered: None,
        }
    }

    /// Takes a version, unless a later one is held.
    pub fn store(&mut self, mut diagnosis: PodFailureDiagnosis) {
        if self.compare_with_stored(&diagnosis) == Some(Ordering::Less) {
            return;
        }
        diagnosis.metadata.managed_fields = None;
        self.ledger = Ledger::of(&diagnosis.status);
        self.workload = Some(diagnosis.workload_key());
        self.stored = Some(Stored::new(&diagnosis).into());
    }

    /// Only a command that shows a diagnosis has a use for its log.
    pub fn store_without_log(&mut self, mut diagnosis: PodFailureDiagnosis) {
        if !diagnosis.status.log_tail.is_empty() {
            diagnosis.status.log_tail = LOG_LEFT_OUT.into();
        }
        self.store(diagnosis);
    }

    /// Whether this version was written before or after the stored one. `None` unless both are of one object.
    pub fn compare_with_stored(&self, version: &PodFailureDiagnosis) -> Option<Ordering> {
        let stored = self.stored.as_ref().filter(|stored| stored.uid.as_deref() == version.metadata.uid.as_deref())?;
        Some(version.metadata.generation.cmp(&stored.generation))
    }

    pub fn unpacked(&self) -> Option<PodFailureDiagnosis> {
        self.stored.as_deref().map(Stored::unpack)
    }

    /// For when the diagnosis is gone from the server. The pending findings stay, and will create it anew.
    pub fn clear_stored(&mut self) {
        self.stored = None;
        self.ledger = Ledger::default();
        self.notified.clear();
        self.is_evicted = false;
    }

    /// Returns how many findings were dropped.
    pub fn drop_pending(&mut self) -> usize {
        std::mem::take(&mut self.pending).len()
    }

    pub fn is_active(&self) -> bool {
        self.stored.as_ref().is_some_and(|stored| stored.is_active)
    }

    /// Whether it is active, or about to be.
    pub fn is_open(&self) -> bool {
        self.is_active() || !self.pending.is_empty()
    }

    /// Whether the failure is in the ledger or about to be.
    pub fn has_counted(&self, object: Uid, failure: FailureId) -> bool {
        self.ledger.has_counted(object, failure) || self.pending_failures(object).any(|own| own.covers(failure))
    }

    /// The number of this pod's last run that is in the ledger or about to be.
    pub fn last_run_number(&self, pod: Uid) -> Option<u32> {
        let failures = self.pending_failures(pod).chain(self.ledger.last_run(pod));
        failures.filter_map(FailureId::run_number).max()
    }

    /// The pending findings that are counted under this pod or owner.
    pub fn pending_of(&self, object: Uid) -> impl DoubleEndedIterator<Item = &Finding> {
        self.pending.iter().filter(move |finding| {
            let is_of_another_pod = finding.pod.as_ref().is_some_and(|pod| pod.id != object);
            !is_of_another_pod && finding.counted_as().0 == object
        })
    }

    fn pending_failures(&self, object: Uid) -> impl Iterator<Item = FailureId> {
        self.pending_of(object).map(|finding| finding.counted_as().1)
    }
}
