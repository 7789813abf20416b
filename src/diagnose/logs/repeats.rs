//! The errors that a living process logs again and again.

use std::collections::HashMap;

use super::{
    entry::LogEntry,
    level,
    reading::{EntryKind, Reading},
    shortening,
};

const AT_LEAST: usize = 3;
const MOST_SHOWN: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct RepeatedError {
    /// The last of its kind.
    pub line: String,
    pub count: usize,
}

/// The most frequent first.
pub fn among(entries: &[LogEntry]) -> Vec<RepeatedError> {
    let mut by_shape: HashMap<String, RepeatedError> = HashMap::new();
    for reading in entries.iter().map(Reading::of).filter(is_an_error) {
        let Some(statement) = reading.content.telling_statement() else { continue };
        let line = shortening::quote(level::without_prefixes(&statement.text));
        let repeated = by_shape.entry(shape(&line)).or_insert(RepeatedError { line: String::new(), count: 0 });
        *repeated = RepeatedError { line, count: repeated.count + 1 };
    }
    let mut repeated: Vec<_> = by_shape.into_values().filter(|error| error.count >= AT_LEAST).collect();
    repeated.sort_by(|a, b| b.count.cmp(&a.count).then_with(|| a.line.cmp(&b.line)));
    repeated.truncate(MOST_SHOWN);
    repeated
}

/// A warning counts only if it reports a known kind of failure, such as a server that it keeps retrying.
fn is_an_error(reading: &Reading) -> bool {
    match reading.kind {
        EntryKind::Fatal | EntryKind::Error => true,
        EntryKind::Survived => reading.meaning.is_some() || reading.entry.level >= Some(level::Level::Error),
        EntryKind::Recovery | EntryKind::WindingDown | EntryKind::Ordinary => false,
    }
}

/// The line without the times, ids and counters that differ between repeats.
fn shape(line: &str) -> String {
    let words = line.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.contains(|c: char| c.is_ascii_digit())).collect()
}
