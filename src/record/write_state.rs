//! When each diagnosis is written, and what follows from each answer. Every change of `WriteState` is in this file.

use std::sync::Arc;

use super::{
    Outcome, RESYNC_PERIOD, Recorder, SETTLE, Stored, Write, WriteAction, Written, entry::Entry, ledger::Ledger,
    plan::WritePlan, queues::Retries,
};
use crate::{
    api::PodFailureDiagnosis,
    cluster::Cluster,
    diagnose::classify::OccurrenceUnit,
    error::ApiError,
    model::{DiagnosisKey, Seconds, Time},
};

/// The least time between two writes of one diagnosis, unless the second reopens it.
const BATCH_PERIOD: Seconds = 3;
/// The back-off starts at 2 s and doubles up to this.
const MAX_BACK_OFF: Seconds = 16;
/// The back-off after an error that no retry would cure.
const FINAL_ERROR_BACK_OFF: Seconds = 30;

/// | From       | To         | In                 | When                                                  |
/// |------------|------------|--------------------|-------------------------------------------------------|
/// | `Idle`     | `Queued`   | `queue_if_opening` | A finding opens or reopens the diagnosis              |
/// | `Idle`     | `Queued`   | `tick`             | It is due, and not held, batching or backing off      |
/// | `Queued`   | `InFlight` | `next_write`       | It needs a request                                    |
/// | `Queued`   | `Idle`     | `next_write`       | It is up to date, capped or its namespace terminating |
/// | `InFlight` | `Idle`     | `finish`           | The request has ended, in whatever way                |
pub(super) enum WriteState {
    Idle,
    /// Its key is in the recorder's queues.
    Queued,
    InFlight(InFlight),
}

pub(super) struct InFlight {
    /// How many of the pending findings are in the request. Any further ones came after it was sent.
    sent: usize,
    /// The same for the lines of `notified`.
    notified: usize,
    /// The indices of those that it counts, in order.
    counted: Vec<usize>,
    before: Option<Arc<Stored>>,
}

/// A write that may have landed although it failed.
pub(super) struct Unanswered {
    before: Option<Arc<Stored>>,
}

/// Which diagnoses may be written now.
#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    Normal,
    /// Those with something new, without batching: the operator is stopping.
    Hurried,
    /// Those with findings: the picture of the cluster is stale, so nothing may be resolved by it.
    StaleCache,
    /// None: another replica leads.
    Standby,
}

impl Recorder {
    /// A diagnosis that opens is news, so it waits neither for a tick nor for a batch.
    pub(super) fn queue_if_opening(&mut self, key: DiagnosisKey) {
        let Some(entry) = self.entries.get_mut(key) else { return };
        if entry.is_idle() && !entry.is_active() && !entry.pending.is_empty() && entry.errors == 0 {
            entry.state = WriteState::Queued;
            self.queues.push(key, entry);
        }
    }

    /// Queues the diagnoses that are due, and forgets the entries that hold nothing.
    pub fn tick(&mut self, now: Time, pace: Pace) {
        self.refusals.clear();
        let changes = std::mem::take(&mut self.changes);
        let (mut due, mut retries) = (Vec::new(), Retries::default());
        for (key, entry) in self.entries.iter_mut() {
            if pace == Pace::Standby && !entry.is_in_flight() {
                let let_go = entry.stand_by();
                self.pending.give_back(&entry.namespace, let_go);
            }
            if !changes.is_empty() && changes.bear_on(key, entry) {
                entry.due = entry.due.min(now + SETTLE);
            }
            let is_stale = pace == Pace::Normal && self.broken_pod_watches.iter().any(|it| it.covers(&entry.namespace));
            if !entry.should_be_queued(if is_stale { Pace::StaleCache } else { pace }, now) {
                continue;
            }
            if entry.errors > 0 && self.queues.is_refusing(&entry.namespace) {
                retries.offer(key, entry);
            } else {
                due.push(key);
            }
        }
        due.extend(self.queues.choose(retries, now));
        for key in due {
            let Some(entry) = self.entries.get_mut(key) else { continue };
            entry.state = WriteState::Queued;
            self.queues.push(key, entry);
        }
        // An entry stays while it backs off, or the next finding would be tried at once.
        self.entries.remove_if(|entry| entry.is_idle() && entry.is_empty() && now >= entry.not_before);
    }

    pub fn has_queued(&self) -> bool {
        !self.queues.is_empty()
    }

    /// The next request to send. Its outcome must be given to `finish`.
    pub fn next_write(&mut self, cluster: &Cluster, now: Time) -> Option<(DiagnosisKey, Write)> {
        while let Some(key) = self.queues.pop() {
            if let Some(write) = self.reconcile(key, cluster, now) {
                return Some((key, write));
            }
        }
        None
    }

    /// Takes a queued entry to `InFlight` if it has a request to send, and else back to `Idle`.
    fn reconcile(&mut self, key: DiagnosisKey, cluster: &Cluster, now: Time) -> Option<Write> {
        self.yield_name_if_taken(key, now);
        let plan = self.with_context(key, cluster, now, Entry::plan)?;
        let namespace = self.entries.get(key)?.namespace.clone();
        // Nothing can be created in a namespace that is being deleted, and all that is in it is about to go.
        let is_terminating = cluster.namespace(&namespace).is_some_and(|namespace| namespace.terminating);
        if !is_terminating && let Some(plan) = plan {
            let needs_room = matches!(plan.action, WriteAction::Create(_));
            if !needs_room || self.admit(key, cluster, now) {
                self.queues.on_started(&namespace);
                return Some(self.entries.get_mut(key)?.start(plan));
            }
        }
        let next_look = self.with_context(key, cluster, now, |entry, context| entry.next_look(context))?;
        let unwritten = self.entries.get_mut(key)?.skip(next_look);
        self.entries.reindex(key);
        self.pending.give_back(&namespace, unwritten);
        if is_terminating {
            self.dropped_in_terminating_namespace += unwritten as u64;
        }
        None
    }

    /// Takes the outcome of a request, and returns the write to announce if one has landed.
    pub fn finish(&mut self, key: DiagnosisKey, outcome: Outcome, now: Time) -> Option<Written> {
        let entry = self.entries.get_mut(key)?;
        let WriteState::InFlight(request) = std::mem::replace(&mut entry.state, WriteState::Idle) else { return None };
        let namespace = entry.namespace.clone();
        self.queues.on_ended(&namespace);
        entry.due = now;
        let written = match outcome {
            Outcome::Written(after) => {
                self.pending.give_back(&namespace, request.sent);
                if entry.errors > 0 {
                    self.queues.on_retry_accepted(&namespace);
                }
                Some(entry.on_written(request, after, now))
            }
            Outcome::Fetched(current) => entry.on_fetched(current),
            Outcome::Absent => {
                entry.needs_fetch = false;
                entry.clear_stored();
                None
            }
            Outcome::Conflict => {
                entry.needs_fetch = true;
                return None;
            }
            Outcome::Failed(error) => {
                if error.is_final() {
                    let lost = entry.drop_pending();
                    self.pending.give_back(&namespace, lost);
                    self.dropped += lost as u64;
                } else if error.is_of_the_namespace() {
                    self.queues.on_refused(&namespace, now);
                }
                entry.on_failed(request, &error, now);
                return None;
            }
        };
        self.on_stored(key);
        written
    }

    /// Gives ongoing states time to be noticed again before anything is resolved for silence.
    pub fn take_over(&mut self, now: Time) {
        for (_, entry) in self.entries.iter_mut() {
            entry.due = now + 2 * SETTLE;
            if entry.stored.as_ref().is_some_and(|stored| stored.is_active && stored.cause.is_ongoing()) {
                entry.restart_quiet_period(now);
            }
        }
    }
}

impl Entry {
    pub fn is_in_flight(&self) -> bool {
        matches!(self.state, WriteState::InFlight(_))
    }

    fn is_idle(&self) -> bool {
        matches!(self.state, WriteState::Idle)
    }

    fn is_empty(&self) -> bool {
        self.stored.is_none() && self.pending.is_empty()
    }

    fn should_be_queued(&self, pace: Pace, now: Time) -> bool {
        if !self.is_idle() || self.is_empty() {
            return false;
        }
        let held_until = self.pending.last().map_or(0, |finding| finding.held_until);
        let is_due = now >= self.due.max(self.not_before).max(held_until);
        let has_findings = !self.pending.is_empty();
        match pace {
            Pace::Normal => is_due,
            Pace::Hurried => (has_findings || !self.notified.is_empty()) && (is_due || self.errors == 0),
            Pace::StaleCache => has_findings && is_due,
            Pace::Standby => false,
        }
    }

    /// Lets go of what the leader has counted or will notice itself, which would be stale by our next term.
    /// Returns how many findings that was.
    fn stand_by(&mut self) -> usize {
        let before = self.pending.len();
        self.pending.retain(|finding| {
            let (object, failure) = finding.counted_as();
            finding.verdict.scope != OccurrenceUnit::Ongoing && !self.ledger.has_counted(object, failure)
        });
        self.unanswered = None;
        self.notified.clear();
        self.is_evicted = false;
        before - self.pending.len()
    }

    fn start(&mut self, plan: WritePlan) -> Write {
        let WritePlan { action, counted } = plan;
        let (sent, notified) = match action {
            WriteAction::Create(_) | WriteAction::Patch(_) => (self.pending.len(), self.notified.len()),
            WriteAction::Delete { .. } | WriteAction::Fetch => (0, 0),
        };
        self.state = WriteState::InFlight(InFlight { sent, notified, counted, before: self.stored.clone() });
        Write { namespace: self.namespace.to_string(), name: self.name.clone(), action }
    }

    /// Goes back to `Idle` without a request, and returns how many findings are left unwritten.
    fn skip(&mut self, next_look: Time) -> usize {
        self.state = WriteState::Idle;
        self.due = next_look;
        self.notified = Vec::new();
        self.errors = 0;
        self.unanswered = None;
        self.drop_pending()
    }

    fn on_written(&mut self, request: InFlight, after: Box<PodFailureDiagnosis>, now: Time) -> Written {
        let mut counted = Vec::new();
        for (index, finding) in self.pending.drain(..request.sent).enumerate() {
            if request.counted.binary_search(&index).is_ok() {
                counted.push(finding);
            }
        }
        self.pending.shrink_to_fit();
        self.notified = self.notified.split_off(request.notified.min(self.notified.len()));
        self.errors = 0;
        self.not_before = now + BATCH_PERIOD;
        self.unanswered = None;
        // The server has dropped what we added, as under the CRD of an older version. It would do so again.
        let changed_nothing = request
            .before
            .as_ref()
            .is_some_and(|before| before.resource_version.as_deref() == after.metadata.resource_version.as_deref());
        if changed_nothing && self.pending.is_empty() && self.notified.is_empty() {
            self.due = now + RESYNC_PERIOD;
        }
        self.store_without_log((*after).clone());
        Written { before: request.before.map(|before| before.unpack().into()), after, counted }
    }

    fn on_fetched(&mut self, current: Box<PodFailureDiagnosis>) -> Option<Written> {
        self.needs_fetch = false;
        // The answer stands even if it is older than our copy, as after etcd was restored from a backup.
        self.stored = None;
        self.store_without_log(*current);
        self.take_unanswered_if_landed()
    }

    fn on_failed(&mut self, request: InFlight, error: &ApiError, now: Time) {
        if error.is_inconclusive() && !request.counted.is_empty() {
            self.needs_fetch = true;
            self.unanswered.get_or_insert(Unanswered { before: request.before });
        }
        self.errors += 1;
        let doubled = Seconds::saturating_pow(2, self.errors);
        let back_off = if error.is_final() { FINAL_ERROR_BACK_OFF } else { doubled.min(MAX_BACK_OFF) };
        self.not_before = now + back_off;
    }

    /// The unanswered write, if the stored version shows that it landed. Nobody else would announce it.
    fn take_unanswered_if_landed(&mut self) -> Option<Written> {
        let before = self.unanswered.as_ref()?.before.as_deref().map(Stored::unpack);
        let mut old_ledger = before.as_ref().map(|before| Ledger::of(&before.status)).unwrap_or_default();
        let was_reopened = before.as_ref().is_some_and(|before| !before.is_active()) && self.is_active();
        let mut counted = Vec::new();
        for finding in &self.pending {
            let (object, failure) = finding.counted_as();
            // An ongoing state that returns to the same pod is in both ledgers, so only the reopening shows it.
            let has_returned = was_reopened && counted.is_empty() && finding.verdict.scope == OccurrenceUnit::Ongoing;
            let is_new = has_returned || !old_ledger.has_counted(object, failure);
            if is_new && self.ledger.has_counted(object, failure) {
                old_ledger.insert(object, failure, finding.at);
                counted.push(finding.clone());
            }
        }
        if counted.is_empty() {
            return None;
        }
        let after = self.unpacked()?.into();
        self.unanswered = None;
        Some(Written { before: before.map(Box::new), after, counted })
    }
}
