//! The answer of `explain`, `wait` and `fix`, and the forms in which it is printed.

mod cluster_flags;
mod layout;
pub mod manual;
mod markdown;
pub mod order;
pub mod table;
mod terminal;
mod unready;

pub use cluster_flags::with_flags;
pub use layout::{Layout, join};
pub use markdown::Markdown;
pub use table::Table;
pub use terminal::Terminal;
pub use unready::Unready;

use std::collections::{BTreeSet, HashSet};

use serde_json::{Value, json};

use super::{explain::Way, provenance::Provenance};
use crate::{
    api::{MistakeRecord, PodFailureDiagnosis},
    diagnose::{edit::Patch, subject::names},
    model::{ObjectKey, Time},
    text,
};

const MOST_KNOWN_TEXTS: usize = 4096;

#[derive(Default)]
pub struct Answer {
    /// The most important first.
    pub diagnoses: Vec<PodFailureDiagnosis>,
    pub mistakes: Vec<Standalone>,
    /// The ways that requests take to the target.
    pub ways: Vec<Way>,
    pub provenance: Vec<Provenance>,
    pub unready: Unready,
    pub now: Time,
    /// Whether the input has no time, so that `now` means nothing.
    pub is_timeless: bool,
    /// What the input has left out, and how to get it.
    pub lacks: Option<String>,
    /// What was looked at, in words.
    pub scope: String,
    pub coverage: Coverage,
    pub notes: Vec<String>,
    /// The kinds of object that a check asked for and did not get.
    pub unread: BTreeSet<String>,
    /// Whether to tell even of what an answer on many workloads only counts.
    pub lists_all: bool,
}

/// A mistake that belongs to no diagnosis.
pub struct Standalone {
    pub mistake: MistakeRecord,
    pub patch: Option<Patch>,
    /// Whether the log of a ready container bears it out.
    pub has_a_symptom: bool,
    /// For the mistake of an object that was checked by itself, all objects for which it matters.
    pub concerns: Option<Vec<ObjectKey>>,
}

impl Answer {
    /// For JSON and YAML.
    pub fn as_list(&self) -> Value {
        let mistakes: Vec<_> = self.mistakes.iter().map(|it| &it.mistake).collect();
        json!({
            "apiVersion": "v1", "kind": "List", "items": self.diagnoses,
            "mistakes": mistakes, "notReady": self.unready.as_list(), "unknown": self.unknown(),
            "sources": self.provenance,
        })
    }

    /// All that could not be seen.
    pub fn unknown(&self) -> Vec<String> {
        self.notes.iter().map(|note| text::sanitize(note)).chain(self.unchecked()).collect()
    }

    /// What an input leaves out includes the kinds that it does not have.
    fn unchecked(&self) -> Option<String> {
        if let Some(lacks) = &self.lacks {
            return Some(text::sanitize(lacks));
        }
        let kinds = text::sanitize(&names::list(&self.unread));
        (!self.unread.is_empty()).then(|| format!("Not read, so a mistake there can be missed: {kinds}."))
    }
}

/// Whether the pods that were read can show that all is well. Of several parts, the greatest holds for the whole.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    Empty,
    #[default]
    Full,
    Partial,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
pub enum Format {
    Text,
    Markdown,
    Json,
    Yaml,
}

/// An error or note, as the terminal has it after "poddiag:".
pub fn sentence(words: &str) -> String {
    let words = text::sanitize(words);
    let mut letters = words.trim_end_matches('.').chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

/// In a file even a name can hold control codes, and a stored diagnosis may have been written by anyone.
pub fn sanitized(diagnoses: impl IntoIterator<Item = PodFailureDiagnosis>) -> Vec<PodFailureDiagnosis> {
    // Most texts come up again, within a diagnosis and between them.
    let mut known_to_be_clean = HashSet::new();
    let of_one = |diagnosis: PodFailureDiagnosis| {
        let mut value = json!(diagnosis);
        let mut diagnosis = match clean(&mut value, &mut known_to_be_clean) {
            true => diagnosis,
            false => serde_json::from_value(value).unwrap_or_default(),
        };
        (diagnosis.status.ledger, diagnosis.status.notified, diagnosis.metadata.annotations) = Default::default();
        diagnosis
    };
    diagnoses.into_iter().map(of_one).collect()
}

/// Says whether all of it was clean already.
fn clean(value: &mut Value, known: &mut HashSet<String>) -> bool {
    match value {
        Value::String(text) if !known.contains(text) => {
            let safe = text::sanitize(text);
            let raw = std::mem::replace(text, safe);
            if known.len() >= MOST_KNOWN_TEXTS {
                known.clear();
            }
            raw == *text && known.insert(raw)
        }
        Value::Array(items) => items.iter_mut().map(|item| clean(item, known)).filter(|it| !it).count() == 0,
        Value::Object(fields) => fields.values_mut().map(|field| clean(field, known)).filter(|it| !it).count() == 0,
        _ => true,
    }
}
