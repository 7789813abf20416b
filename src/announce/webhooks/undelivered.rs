//! The incidents whose last notice did not arrive. After a pause they are told again, as they stand by then.

use std::collections::HashMap;

use crate::model::{DiagnosisKey, Digest, Seconds, Time};

const FIRST_PAUSE: Seconds = 15;
const LONGEST_PAUSE: Seconds = 120;

#[derive(Default)]
pub struct Undelivered {
    /// Each with the diagnosis that stands for it.
    incidents: HashMap<Digest, DiagnosisKey>,
    pause: Seconds,
    /// When the pause ends, or the last one has.
    due: Time,
}

impl Undelivered {
    /// The pause doubles for as long as one round of failures follows another.
    pub fn add(&mut self, incident: Digest, lead: DiagnosisKey, now: Time) {
        if self.incidents.is_empty() {
            let is_a_new_fault = now - self.due > LONGEST_PAUSE;
            self.pause = if is_a_new_fault { FIRST_PAUSE } else { (2 * self.pause).clamp(FIRST_PAUSE, LONGEST_PAUSE) };
            self.due = now + self.pause;
        }
        self.incidents.insert(incident, lead);
    }

    pub fn remove(&mut self, incident: Digest) {
        self.incidents.remove(&incident);
    }

    /// Empty during a pause.
    pub fn take_due(&mut self, now: Time) -> HashMap<Digest, DiagnosisKey> {
        if now >= self.due { std::mem::take(&mut self.incidents) } else { HashMap::new() }
    }
}
