//! The causes that poddiag can name, and how sure it can be of one.

pub mod catalogue;
mod exit_code;
mod properties;
mod table;

pub use exit_code::{convention, of_exit_code, signal};
use properties::Lifetime;
pub use properties::{Alarm, Tier};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;
pub use table::Cause;

impl Cause {
    /// The cause of this name, in any letter case.
    pub fn named(name: &str) -> Self {
        name.parse().unwrap_or_else(|_| Self::Custom(name.to_owned()))
    }

    /// Whether it is read from what the process said.
    pub fn is_from_last_words(&self) -> bool {
        self.properties().tier == Tier::LastWords
    }

    /// Whether it can be a state that lasts, as opposed to the end of a run.
    pub fn is_ongoing(&self) -> bool {
        self.properties().lifetime != Lifetime::Ended
    }

    /// Whether the container is still running, so that its current log may tell more.
    pub fn is_of_a_living_process(&self) -> bool {
        self.properties().lifetime == Lifetime::Running
    }

    /// Whether it happens in the ordinary running of a cluster, and so calls for no alarm.
    pub fn is_routine(&self) -> bool {
        self.properties().alarm != Alarm::Failure
    }
}

/// How well the evidence supports the cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Display, Serialize, Deserialize, JsonSchema)]
pub enum Confidence {
    #[default]
    Low,
    Medium,
    High,
}
