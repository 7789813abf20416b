//! Takes in findings, and what else the pipeline learns, to wait for the next write.

use super::{Finding, Recorder, entry::Entry};
use crate::{
    api::{Change, DETAIL_BYTES},
    cluster::Cluster,
    diagnose::{classify::OccurrenceUnit, world},
    model::{DiagnosisKey, Name, Time, Uid},
    text,
};

/// The operator's places for findings that wait for a write, which the namespaces share.
pub const MAX_PENDING: usize = 20_000;
/// The same for failures that can be read again later.
const CROWDED: usize = 4000;
/// Only the newest failure's log is stored, so a long batch need not hold the others'.
const LOGS_KEPT: usize = 8;
/// From this many victims on, nobody doubts that their root is to blame.
const MANY_VICTIMS: usize = 20;

impl Recorder {
    pub fn accept(&mut self, mut finding: Finding, now: Time) {
        if self.was_counted_alone(&finding) {
            return;
        }
        let namespace = finding.workload.namespace.clone();
        if !self.pending.has_room(&namespace, self.settings.max_pending) {
            self.dropped += 1;
            return;
        }
        self.count_missed_runs(&mut finding);
        let (name, is_held) = (self.name_of(&finding), finding.held_until > now);
        let key = DiagnosisKey::of(&namespace, &name);
        self.pending.take(&namespace, 1);
        let entry = self.entries.get_or_add(namespace, name, finding.container_key(), finding.verdict.cause.clone());
        entry.add_pending(finding, now);
        if !is_held {
            self.queue_if_opening(key);
        }
    }

    /// Where the watch could not tell how many runs went unseen before this one, the ledgers can.
    fn count_missed_runs(&self, finding: &mut Finding) {
        let container = finding.container_key();
        let (Some(pod), Some(ended)) = (&finding.pod, &mut finding.ended) else { return };
        if ended.missed.is_none() {
            let expected = self.last_counted_run(container, pod.id).map_or(0, |(number, _)| number.saturating_add(1));
            ended.missed = Some(ended.run.number.saturating_sub(expected));
        }
    }

    /// Whether failures that can be read again later should wait, to leave room for those that cannot.
    pub fn is_crowded(&self, namespace: &Name) -> bool {
        !self.pending.has_room(namespace, CROWDED)
    }

    /// Whether it cannot reach a Service whose pods are already known to have taken many others down.
    pub fn is_one_of_many_victims(&self, finding: &Finding, cluster: &Cluster) -> bool {
        let (Some(endpoint), Some(pod)) = (&finding.dependency, &finding.pod) else { return false };
        let Some(service) =
            world::resolve(&endpoint.host, endpoint.port, pod.namespace(), Some(pod), cluster).service()
        else {
            return false;
        };
        let mut roots = self.entries.behind(service.key()).filter(|root| root.is_failing());
        roots.any(|root| self.entries.victims_of(root.key).nth(MANY_VICTIMS - 1).is_some())
    }

    /// Whether an episode's finding would be counted, or would bring the newest failure's description up to date.
    pub fn has_use_for(&self, finding: &Finding) -> bool {
        let Some(entry) = self.entries.get(self.key_of(finding)) else { return true };
        let (object, failure) = finding.counted_as();
        if !entry.has_counted(object, failure) {
            return true;
        }
        let Some(stored) = &entry.stored else { return false };
        let is_of_the_latest_pod = || stored.origin.latest_pod == Some(Uid::of(&finding.occurrence().pod_uid));
        finding.verdict.scope == OccurrenceUnit::Ongoing && (!stored.is_active || is_of_the_latest_pod())
    }

    /// Notes that an ongoing state is taken to hold until then, and says whether a diagnosis is open for it.
    pub fn still_failing(&mut self, finding: &Finding, until: Time) -> bool {
        let Some(entry) = self.entries.get_mut(self.key_of(finding)) else { return false };
        let is_open = entry.is_open();
        if is_open {
            entry.last_failing = entry.last_failing.max(until);
        }
        is_open
    }

    /// Whether the diagnosis is active, or about to be.
    pub fn is_open(&self, key: DiagnosisKey) -> bool {
        self.entries.get(key).is_some_and(Entry::is_open)
    }

    /// When the failures of the stored diagnosis's open episode began.
    pub fn failing_since(&self, key: DiagnosisKey) -> Option<Time> {
        let status = self.entries.stored(key).filter(|stored| stored.is_active)?.unpack().status;
        Some(if status.episode > 1 { status.opened_at } else { status.first_seen }?.as_second())
    }

    /// Lets the findings that waited for an investigation be written, once `amend` has had each.
    /// Returns whether any was still waiting.
    pub fn release(&mut self, key: DiagnosisKey, mut amend: impl FnMut(&mut Finding)) -> bool {
        let Some(entry) = self.entries.get_mut(key) else { return false };
        for finding in &mut entry.pending {
            finding.held_until = 0;
            amend(finding);
        }
        // Those in a request that is under way have gone out as they were.
        let was_waiting = !entry.pending.is_empty() && !entry.is_in_flight();
        self.queue_if_opening(key);
        was_waiting
    }

    /// Takes what the last rollout changed.
    pub fn set_change(&mut self, key: DiagnosisKey, mut change: Change, cluster: &Cluster) {
        let Some(entry) = self.entries.get_mut(key) else { return };
        if let Some(workload) = entry.stored.as_ref().and_then(|stored| cluster.owner(stored.workload_key())) {
            let policy = cluster.policy_for(&entry.namespace, &workload.pod_labels, &workload.notes);
            for line in &mut change.differences {
                policy.redact(line);
                *line = text::clip(line, DETAIL_BYTES);
            }
        }
        entry.change = Some(change.into());
        entry.due = 0;
    }

    /// Hands over the findings instead of writing them, and forgets all else. For `wait`.
    pub fn take_pending(&mut self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (_, entry) in self.entries.iter_mut() {
            findings.append(&mut entry.pending);
        }
        *self = Self::new(self.settings);
        findings
    }
}

impl Entry {
    fn add_pending(&mut self, finding: Finding, now: Time) {
        if finding.verdict.scope == OccurrenceUnit::Ongoing {
            self.last_failing = self.last_failing.max(now);
        }
        // A finding is large, and most diagnoses have only one waiting.
        if self.pending.is_empty() {
            self.pending.reserve_exact(1);
        }
        self.pending.push(finding);
        let with_logs: Vec<_> = self.pending.iter_mut().filter(|finding| !finding.log_tail.is_empty()).collect();
        if with_logs.len() > LOGS_KEPT
            && let Some(oldest) = with_logs.into_iter().min_by_key(|finding| finding.at)
        {
            oldest.log_tail = String::new();
        }
        self.due = now;
    }
}
