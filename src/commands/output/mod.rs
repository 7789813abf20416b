//! What `explain` and `wait` print.

mod curve;
mod layout;
mod markdown;
pub mod order;
mod sections;
mod table;
mod terminal;
mod unready;

pub use layout::{Layout, join};
pub use markdown::Markdown;
pub use sections::{Section, Sections};
pub use table::Table;
pub use terminal::Terminal;
pub use unready::Unready;

use crate::{api::PodFailureDiagnosis, model::Time, text};

#[derive(Default)]
pub struct Report {
    /// The most important first.
    pub diagnoses: Vec<PodFailureDiagnosis>,
    pub observations: Vec<Observation>,
    pub unready: Unready,
    pub now: Time,
    /// What was looked at, in words.
    pub scope: String,
    pub coverage: Coverage,
    pub notes: Vec<String>,
    /// Whether to tell even of what a report on many workloads only counts.
    pub lists_all: bool,
}

/// Whether the pods that were read can show that all is well.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Coverage {
    #[default]
    Full,
    Partial,
    Empty,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
pub enum Format {
    Text,
    Markdown,
    Json,
    Yaml,
}

/// Trouble that fails no pod, and so has no cause and is never stored.
pub struct Observation {
    pub subject: String,
    pub what: Vec<String>,
    pub remedy: Option<String>,
}

/// In a file even a name can hold control codes, and a stored diagnosis may have been written by anyone.
pub fn sanitized(diagnosis: PodFailureDiagnosis) -> PodFailureDiagnosis {
    fn clean(value: &mut serde_json::Value) {
        match value {
            serde_json::Value::String(text) => *text = text::sanitize(text),
            serde_json::Value::Array(items) => items.iter_mut().for_each(clean),
            serde_json::Value::Object(fields) => fields.values_mut().for_each(clean),
            _ => {}
        }
    }
    let mut value = serde_json::json!(diagnosis);
    clean(&mut value);
    let mut diagnosis: PodFailureDiagnosis = serde_json::from_value(value).unwrap_or_default();
    (diagnosis.status.ledger, diagnosis.status.notified, diagnosis.metadata.annotations) = Default::default();
    diagnosis
}
