//! Judges a fatal error that no signature knows by its vocabulary and its surroundings.

mod names;
mod rules;
#[cfg(test)]
mod tests;
mod vocabulary;
mod words;

use super::entry::{Content, LogEntry};
use super::{generic, structured};
use super::{
    pattern::Groups,
    rule::Match,
    standing::{self, Standing},
};
pub use names::is_an_error_code;
use vocabulary::Word;
use words::WordSet;

/// Further out, frames belong to the framework that started the program.
const INNERMOST_TRACE_LINES: usize = 4;
const STATEMENTS: usize = 12;
/// In a longer text, any two words meet by chance.
const STATEMENT_BYTES: usize = 600;
/// A migration prints a line for each statement that it runs.
const MIGRATION_WITHIN: usize = 12;

/// `before` are the entries above it, which may say what the program was doing.
pub fn meaning(entry: &LogEntry, content: &Content, before: &[LogEntry]) -> Option<Match> {
    let statements = content.statements.iter().take(STATEMENTS);
    let each: Vec<WordSet> = statements.map(|statement| words_of(&statement.text)).collect();
    let all = each.iter().fold(WordSet::default(), |all, words| all.and(*words));
    let around = surroundings(entry, content, before).with(Word::Bug, all.has(Word::Bug));
    let alone = each.iter().enumerate().find_map(|(at, words)| Some((at, rules::meaning(words.and(around))?)));
    let (statement, rule) = alone.or_else(|| Some((0, rules::meaning(all.and(around))?)))?;
    Some(Match {
        rule,
        statement,
        groups: Groups::default(),
        key: String::new(),
        standing: Standing::Said,
        is_general: true,
    })
}

/// Whether a line that no logger marked as an error says that something is amiss.
pub fn finds_fault(content: &Content) -> bool {
    use Word::*;
    let faults = [Wrong, Absent, Demanded, Damaged, Garbled, Silent, Rejected, Forbidden, Exhausted, Taken];
    let words = content.statements.last().map(|statement| words_of(&statement.text)).unwrap_or_default();
    words.has_any(&faults)
        && !words.has_any(&[Underway, Finished])
        && !content.statements.iter().all(|s| s.text.contains('='))
}

/// Whether an unexplained crash speaks of things outside the program, which leaves its cause in doubt.
pub fn looks_outward(text: &str) -> bool {
    use Word::*;
    let topics =
        [SettingTerm, Value, SettingName, Store, Damaged, Garbled, Peer, Connecting, Silent, Library, Disk, Listening];
    let words = words_of(text);
    words.has_any(&topics) && !words.has_any(&[Bug, Business])
}

/// `NullPointerException: cannot invoke Config.get()` is about code, not about configuration.
pub fn is_bug(text: &str) -> bool {
    words_of(text).has(Word::Bug)
}

pub fn is_business(text: &str) -> bool {
    WordSet::in_any_part_of(text).has(Word::Business)
}

pub fn names_a_server(text: &str) -> bool {
    words_of(text).has(Word::Peer)
}

fn words_of(text: &str) -> WordSet {
    let text = &text[..text.floor_char_boundary(STATEMENT_BYTES)];
    WordSet::of(text)
        .with(Word::Bug, standing::bug_in(text).is_some())
        .with(Word::Business, generic::is_denied_by_its_own_rules(text))
}

fn surroundings(entry: &LogEntry, content: &Content, before: &[LogEntry]) -> WordSet {
    let mut frames: Vec<&str> = content.trace.lines().collect();
    if entry.is_python {
        frames.reverse();
    }
    let origin = structured::origin(entry.head());
    let places = frames.into_iter().take(INNERMOST_TRACE_LINES).chain([origin.as_str()]);
    let place = places.fold(WordSet::default(), |all, text| {
        all.and(WordSet::in_any_part_of(&text[..text.floor_char_boundary(STATEMENT_BYTES)]))
    });
    let mut steps = before.iter().rev().take(MIGRATION_WITHIN).map(|entry| words_of(entry.head())).peekable();
    let is_underway = |step: &WordSet, topic| step.has(topic) && step.has(Word::Underway) && !step.has(Word::Finished);
    let was_configuring = steps.peek().is_some_and(|step| is_underway(step, Word::Config));
    let was_migrating =
        steps.find(|step| step.has(Word::Migration)).is_some_and(|step| is_underway(&step, Word::Migration));
    WordSet::default()
        .with(Word::Traced, entry.has_trace && entry.level.is_none())
        .with(Word::WhileConfiguring, was_configuring || place.has(Word::Config))
        .with(Word::WhileMigrating, was_migrating || place.has(Word::Migration))
        .with(Word::InStore, place.has(Word::Store))
}
