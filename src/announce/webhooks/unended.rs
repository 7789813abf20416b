//! The incidents that one receiver takes for open. Each is owed an ending, whatever becomes of its diagnoses.

use std::collections::{BTreeMap, HashSet};

use super::subject::IncidentSummary;
use crate::model::{DiagnosisKey, Digest, Seconds, Time};

/// A receiver that has refused an ending for this long will never take it.
const ENDING_TRIED_FOR: Seconds = 86_400;

#[derive(Default)]
pub struct Unended {
    by_incident: BTreeMap<Digest, Box<UnendedEntry>>,
    /// Those whose ending is on its way, perhaps behind its opening.
    ending: HashSet<Digest>,
    /// Those whose ending has failed, and is owed again after a pause.
    refused: HashSet<Digest>,
    /// Rises with each change that the archive must follow.
    version: u64,
}

struct UnendedEntry {
    key: DiagnosisKey,
    subject: IncidentSummary,
    first_refused: Option<Time>,
}

impl Unended {
    /// An incident keeps the subject that it opened with.
    pub fn add(&mut self, incident: Digest, subject: IncidentSummary) {
        let severity = subject.severity;
        let new = || UnendedEntry { key: subject.key(), subject, first_refused: None }.into();
        let known = &mut self.by_incident.entry(incident).or_insert_with(new).subject;
        known.severity = known.severity.max(severity);
        self.refused.remove(&incident);
        self.version += 1;
    }

    pub fn remove(&mut self, incident: Digest) {
        self.ending.remove(&incident);
        self.refused.remove(&incident);
        self.version += u64::from(self.by_incident.remove(&incident).is_some());
    }

    pub fn has(&self, incident: Digest) -> bool {
        self.by_incident.contains_key(&incident)
    }

    pub fn on_ending_queued(&mut self, incident: Digest) {
        self.ending.insert(incident);
    }

    pub fn on_ending_refused(&mut self, incident: Digest, now: Time) {
        self.ending.remove(&incident);
        let Some(entry) = self.by_incident.get_mut(&incident) else { return };
        self.refused.insert(incident);
        if now - *entry.first_refused.get_or_insert(now) >= ENDING_TRIED_FOR {
            self.remove(incident);
        }
    }

    pub fn owe_refused_endings_again(&mut self) {
        self.refused.clear();
    }

    /// Those whose ending may be queued, if they are over.
    pub fn owed(&self) -> impl Iterator<Item = (Digest, DiagnosisKey, &IncidentSummary)> {
        let owed = self.by_incident.iter().filter(|(id, _)| !self.ending.contains(id) && !self.refused.contains(id));
        owed.map(|(incident, entry)| (*incident, entry.key, &entry.subject))
    }

    /// The incidents of this diagnosis whose ending is not on its way.
    pub fn of_diagnosis(&self, key: DiagnosisKey) -> impl Iterator<Item = (Digest, &IncidentSummary)> {
        let own = self.by_incident.iter().filter(move |(id, entry)| entry.key == key && !self.ending.contains(id));
        own.map(|(incident, entry)| (*incident, &entry.subject))
    }

    pub fn all(&self) -> impl Iterator<Item = (Digest, &IncidentSummary)> {
        self.by_incident.iter().map(|(incident, entry)| (*incident, &entry.subject))
    }

    pub fn version(&self) -> u64 {
        self.version
    }
}
