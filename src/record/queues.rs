//! Whose write goes next. Each namespace takes its turn, and one that refuses writes is asked only now and then.

use std::collections::HashMap;

use super::entry::Entry;
use crate::model::{DiagnosisKey, FairQueue, Name, Seconds, Shares, Time};

/// The places for requests under way, which the namespaces share. One alone gets fewer than may be sent at once.
const AT_ONCE: usize = 10;
/// How often a namespace that refuses writes is given one of them again.
const RETRY_EVERY: Seconds = 2;

#[derive(Default)]
pub(super) struct WriteQueues {
    queued: FairQueue<DiagnosisKey>,
    in_flight: Shares,
    /// The namespaces that refuse writes, and when each may next be asked again.
    refusing: HashMap<Name, Time>,
}

/// For each refusing namespace, the refused write that has waited longest.
#[derive(Default)]
pub(super) struct Retries(HashMap<Name, (Time, DiagnosisKey)>);

impl Retries {
    pub fn offer(&mut self, key: DiagnosisKey, entry: &Entry) {
        let offered = (entry.not_before, key);
        self.0.entry(entry.namespace.clone()).and_modify(|oldest| *oldest = offered.min(*oldest)).or_insert(offered);
    }
}

impl WriteQueues {
    pub fn is_empty(&self) -> bool {
        self.queued.is_empty()
    }

    /// What opens goes before what changes. A likely victim does not, or a storm of them would hold up their root.
    pub fn push(&mut self, key: DiagnosisKey, entry: &Entry) {
        let opens = !entry.is_active() && entry.pending.last().is_some_and(|finding| finding.dependency.is_none());
        if opens {
            self.queued.push_urgent(&entry.namespace, key);
        } else {
            self.queued.push(&entry.namespace, key);
        }
    }

    pub fn pop(&mut self) -> Option<DiagnosisKey> {
        self.queued.pop_among(|namespace| {
            let places = if self.refusing.contains_key(namespace) { 1 } else { AT_ONCE };
            self.in_flight.has_room(namespace, places)
        })
    }

    pub fn on_started(&mut self, namespace: &Name) {
        self.in_flight.take(namespace, 1);
    }

    pub fn on_ended(&mut self, namespace: &Name) {
        self.in_flight.give_back(namespace, 1);
    }

    pub fn on_refused(&mut self, namespace: &Name, now: Time) {
        self.refusing.insert(namespace.clone(), now + RETRY_EVERY);
    }

    /// A write that had been refused has gone through, so the others may follow.
    pub fn on_retry_accepted(&mut self, namespace: &Name) {
        self.refusing.remove(namespace);
    }

    pub fn is_refusing(&self, namespace: &Name) -> bool {
        self.refusing.contains_key(namespace)
    }

    /// The retries that may go now. A namespace that has refused nothing for a minute is forgotten.
    pub fn choose(&mut self, retries: Retries, now: Time) -> Vec<DiagnosisKey> {
        let mut chosen = Vec::new();
        for (namespace, (_, key)) in retries.0 {
            if let Some(next) = self.refusing.get_mut(&namespace).filter(|next| now >= **next)
                && self.in_flight.of(&namespace) == 0
            {
                *next = now + RETRY_EVERY;
                chosen.push(key);
            }
        }
        self.refusing.retain(|_, next| now - *next < 60);
        chosen
    }
}
