//! One stretch of time in which a diagnosis was active.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{PodFailureDiagnosis, Severity};

pub const EPISODE_ITEMS: usize = 20;

/// From a diagnosis's opening to its resolution.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Episode {
    /// When it began.
    pub began: Timestamp,
    /// When its failures stopped, if it then stayed open for a while.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recovered: Option<Timestamp>,
    /// When it was resolved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended: Option<Timestamp>,
    /// The worst that it got.
    pub severity: Severity,
    /// Why it was resolved, such as Recovered.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = 128))]
    pub reason: String,
    /// True if another diagnosis was behind it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub victim: bool,
}

impl PodFailureDiagnosis {
    /// The episode that the status describes. `None` if it has never been opened.
    pub fn current_episode(&self) -> Option<Episode> {
        let status = &self.status;
        let opened = status.opened_at.or(status.first_seen)?;
        // A failure from before the operator's start is opened, and perhaps resolved, long after it happened.
        let happened = if status.episode > 1 { status.last_seen } else { status.first_seen };
        let resolution = self.resolution().filter(|_| !self.is_active());
        let resolved = resolution.and_then(|condition| condition.last_transition_time);
        let was_over_already = resolved.is_none_or(|resolved| resolved <= opened);
        Some(Episode {
            began: happened.map_or(opened, |happened| happened.min(opened)),
            recovered: status.recovering_since,
            ended: if was_over_already { status.last_seen.filter(|_| !self.is_active()) } else { resolved },
            severity: status.severity,
            reason: resolution.map(|condition| condition.reason.clone()).unwrap_or_default(),
            victim: status.caused_by.is_some(),
        })
    }
}
