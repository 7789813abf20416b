//! What one receiver has been told of one diagnosis, as `status.notified` stores it.

use super::receiver::Receiver;
use crate::{api::Severity, model::Digest, record::Stored};

/// Stored as `RECEIVER INCIDENT STANDING SEVERITY`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mark {
    /// The episode of the diagnosis that opened the incident, which may be this one.
    pub incident: Digest,
    pub standing: MarkState,
    /// Of the incident, as last told.
    pub severity: Severity,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum MarkState {
    Open,
    /// It was told as the victim of another.
    Folded,
    Ended,
}

impl Mark {
    pub fn stored(diagnosis: &Stored, receiver: &Receiver) -> Option<Self> {
        let line = diagnosis.notified.iter().find_map(|line| line.strip_prefix(&receiver.id))?;
        let [incident, standing, severity] = line.split_whitespace().collect::<Vec<_>>()[..] else { return None };
        Some(Self {
            incident: incident.parse().ok()?,
            standing: standing.parse().ok()?,
            severity: severity.parse().ok()?,
        })
    }

    pub fn line(&self, receiver: &Receiver) -> String {
        format!("{} {} {} {}", receiver.id, self.incident, self.standing, self.severity)
    }
}

/// Tells this episode from the others of the diagnosis, and from those of a later one of the same name.
pub fn episode_of(diagnosis: &Stored) -> Digest {
    Digest::of(&[diagnosis.uid.as_deref().unwrap_or_default(), &diagnosis.episode.to_string()])
}
