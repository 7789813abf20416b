//! Which changes in a diagnosis are worth telling.

use crate::{api::PodFailureDiagnosis, record::is_news};

/// A change in a diagnosis that is worth telling.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Transition {
    Opened,
    Reopened,
    Escalated,
    Resolved,
}

impl Transition {
    pub fn between(before: Option<&PodFailureDiagnosis>, after: &PodFailureDiagnosis) -> Option<Self> {
        let was_open = before.filter(|before| before.is_active() && is_news(before));
        match was_open {
            Some(_) if !after.is_active() => Some(Self::Resolved),
            Some(before) => (after.status.severity > before.status.severity).then_some(Self::Escalated),
            None if !after.is_active() || !is_news(after) => None,
            None if after.status.episode > 1 => Some(Self::Reopened),
            None => Some(Self::Opened),
        }
    }
}
