//! The shape of `kubectl describe`: keys with values, and whatever is indented below each.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use super::{events, regex};

const TAB: usize = 8;
/// The kubelet keeps no more lines of a termination message from the log.
const MESSAGE_LINES: usize = 120;

/// The lines below one key.
#[derive(Clone, Copy, Default)]
pub struct Outline<'a>(pub &'a [String]);

#[derive(Clone, Copy, Default)]
pub struct OutlineEntry<'a> {
    /// Without its indentation.
    pub line: &'a str,
    pub key: &'a str,
    pub value: &'a str,
    pub below: Outline<'a>,
}

pub fn indentation(line: &str) -> usize {
    let blanks = line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t'));
    blanks.fold(0, |column, byte| if byte == b'\t' { (column / TAB + 1) * TAB } else { column + 1 })
}

pub fn without_margin(line: &str, margin: usize) -> String {
    " ".repeat(indentation(line).saturating_sub(margin)) + line.trim_start()
}

/// How many lines the description has that begins with the first.
pub fn length(lines: &[&str], is_a_prompt: impl Fn(&str) -> bool) -> usize {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| {
        regex(r"^(?:[A-Z][a-zA-Z -]{0,50}:(?:\s|$)|Resource\s+Used|-{4}|[a-z][\w./-]*\s+[\d.]+\w*\s+[\d.]+\w*$)")
    });
    let margin =
        lines.iter().take(2).filter(|line| !line.trim_start().starts_with("Name:")).map(|it| indentation(it)).min();
    let (margin, mut at, mut is_in_data) = (margin.unwrap_or(0), 1, false);
    while let Some(line) = lines.get(at) {
        let (text, is_at_the_margin) = (line.trim_start(), indentation(line) <= margin);
        if is_at_the_margin && (text.starts_with("Name:") || is_a_prompt(line)) {
            break;
        }
        if is_at_the_margin && text.starts_with("Events:") {
            let headings =
                lines[at + 1..].iter().take_while(|it| it.is_empty() || events::is_a_heading(it.trim_start())).count();
            let (rows, _) = events::rows(&lines[at + 1 + headings..], false);
            return at + 1 + headings + rows;
        }
        // The data of a Secret or ConfigMap may look like anything, and must not be taken for a log.
        is_in_data |= text == "Data" && lines.get(at + 1).is_some_and(|next| next.trim() == "====");
        if is_at_the_margin && !is_in_data && !text.is_empty() && !FIELD.is_match(text) && !text.contains("...") {
            break;
        }
        at += 1 + lines_of_a_message(&lines[at..]);
    }
    at
}

/// The further lines of a termination message are printed as they are, with no indentation.
fn lines_of_a_message(lines: &[impl AsRef<str>]) -> usize {
    let is_key = |line: &str, key: &str| line.starts_with([' ', '\t']) && line.trim_start().starts_with(key);
    let rest = lines[1..].iter().map(AsRef::as_ref).take(if is_key(lines[0].as_ref(), "Message:") {
        MESSAGE_LINES
    } else {
        0
    });
    let mut before_the_next_state =
        rest.take_while(|line| !is_key(line, "Last State:") && !is_key(line, "Restart Count:"));
    before_the_next_state.position(|line| is_key(line, "Exit Code:")).unwrap_or(0)
}

impl<'a> Outline<'a> {
    pub fn entries(self) -> impl Iterator<Item = OutlineEntry<'a>> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            rest = &rest[rest.iter().position(|line| !line.is_empty())?..];
            let (own, mut length) = (indentation(&rest[0]), 1 + lines_of_a_message(rest));
            let is_the_last = rest[0].starts_with("Events:");
            while rest.get(length).is_some_and(|line| is_the_last || line.is_empty() || indentation(line) > own) {
                length += 1 + lines_of_a_message(&rest[length..]);
            }
            let (line, below) = (rest[0].trim_start(), Outline(&rest[1..length]));
            rest = &rest[length..];
            let (key, value) = line.split_once(':').unwrap_or((line, ""));
            Some(OutlineEntry { line, key, value: value.trim(), below })
        })
    }

    pub fn get(self, key: &str) -> Option<OutlineEntry<'a>> {
        self.entries().find(|entry| entry.key == key)
    }

    pub fn has(self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// Empty if it has no such key.
    pub fn below(self, key: &str) -> Self {
        self.get(key).unwrap_or_default().below
    }

    /// `None` also for `<none>` and its like.
    pub fn text(self, key: &str) -> Option<&'a str> {
        self.get(key)?.text()
    }

    /// The whole numbers in its value, as in "2 desired | 1 total".
    pub fn numbers(self, key: &str) -> Vec<u32> {
        self.text(key)
            .unwrap_or_default()
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(|it| it.parse().ok())
            .collect()
    }

    pub fn number(self, key: &str) -> Option<u32> {
        self.numbers(key).first().copied()
    }

    /// A value that goes on below its key, with one item on each line.
    pub fn list(self, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let entry = self.get(key).unwrap_or_default();
        entry.text().into_iter().chain(entry.below.lines())
    }

    pub fn lines(self) -> impl Iterator<Item = &'a str> {
        self.0.iter().map(|line| line.trim_start()).filter(|line| !line.is_empty())
    }

    /// Its keys and values, as resources have them.
    pub fn as_a_map(self) -> Map<String, Value> {
        self.entries().map(|entry| (entry.key.into(), entry.value.into())).collect()
    }
}

impl<'a> OutlineEntry<'a> {
    pub fn text(self) -> Option<&'a str> {
        Some(self.value).filter(|value| !["", "<none>", "<unset>", "<nil>", "<unknown>"].contains(value))
    }

    /// Its value with the lines that continue it.
    pub fn whole_text(self) -> String {
        let rest = textwrap::dedent(&self.below.0.join("\n"));
        format!("{}\n{rest}", self.value).trim_end().into()
    }
}
