//! Cuts a paste into its parts, at shell prompts, Markdown fences, and wherever its form changes.

use std::{borrow::Cow, sync::LazyLock};

use regex::Regex;
use serde_json::Value;

use super::{
    command::PastedCommand,
    describe,
    events::{self, EventRow},
    outline::{self, indentation},
    regex,
    rows::PodRow,
};
use crate::text;

/// Nobody pastes more, so a larger file of objects is not searched for prompts.
const LARGEST_PASTE: usize = 4 << 20;

static HEADING: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?:NAMESPACE|NAME|LAST SEEN)(?:\s+[A-Z][A-Z()/-]*){2,}$"));

pub enum PastedPart {
    /// Without the indentation of the whole.
    Described(Vec<String>),
    Events(Vec<EventRow>),
    Pods(Vec<PodRow>),
    /// JSON or YAML.
    Objects(String),
    Other(String),
}

/// Whether it is JSON or YAML of Kubernetes from its start, however broken it may be later.
pub fn holds_only_objects(text: &str) -> bool {
    static KEY: LazyLock<Regex> = LazyLock::new(|| regex(r#"^(?:- +)?["']?[a-z][\w-]*["']?\s*:"#));
    static OF_AN_OBJECT: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"(?mR)^[ \t-]{0,8}["']?(?:apiVersion|kind)["']?\s*:"#));
    // kubectl prints its warnings first.
    let is_content = |line: &&str| !line.is_empty() && !line.starts_with(['#', '%']) && !line.starts_with("Warning: ");
    let mut lines = text.split(['\n', '\r']).map(|line| line.trim().trim_start_matches("---").trim_start());
    let Some(first) = lines.find(is_content) else { return false };
    let has_a_prompt = || {
        text.len() < LARGEST_PASTE
            && text.lines().any(|it| !it.starts_with(['#', ' ']) && PastedCommand::is_of_kubectl(it))
    };
    let begins_like_objects = match first.strip_prefix('[').unwrap_or(first).trim_start().chars().next() {
        None | Some('{') if is_a_logged_record(first) => false,
        None | Some('{') => ["metadata", "\"items\"", "\"kind\"", "kind:"].iter().any(|word| text.contains(word)),
        _ => KEY.is_match(first) && OF_AN_OBJECT.is_match(text),
    };
    begins_like_objects && !has_a_prompt()
}

fn is_a_logged_record(line: &str) -> bool {
    let record = (line.len() < 64 << 10).then(|| serde_json::from_str::<Value>(line).ok()).flatten();
    let has = |key: &str| record.as_ref().is_some_and(|it| it.get(key).is_some());
    let is_an_object =
        has("apiVersion") || has("items") || has("kind") && has("metadata") || has("type") && has("object");
    record.as_ref().is_some_and(Value::is_object) && !is_an_object
}

pub fn parts(text: &str) -> Vec<(PastedCommand, PastedPart)> {
    let text = if text.contains('\n') { Cow::from(text) } else { text.replace('\r', "\n").into() };
    let mut text = text::without_control_codes(&text).replace('\u{a0}', " ");
    if text.lines().all(|line| line.trim().is_empty() || line.trim_start().starts_with('>')) {
        text = text.lines().flat_map(|line| [line.trim_start().get(1..).unwrap_or_default(), "\n"]).collect();
    }
    let is_a_fence = |line: &str| line.trim_start().starts_with("```") && line.matches("```").count() == 1;
    let lines: Vec<_> = text.lines().map(str::trim_end).collect();
    // A log may quote a code block of its own, so a fence counts only in a text that is as short as a message.
    let is_markdown = lines.iter().take(30).any(|line| is_a_fence(line));
    let (mut all, mut command) = (Vec::new(), PastedCommand::default());
    for (number, block) in lines.split(|line| is_markdown && is_a_fence(line)).enumerate() {
        let mut parts = in_block(block, &mut command);
        let is_prose = is_markdown && number % 2 == 0 && !block.iter().any(|line| PastedCommand::is_of_kubectl(line));
        parts.retain(|(_, part)| !is_prose || !matches!(part, PastedPart::Other(_)));
        if !parts.is_empty() {
            command = PastedCommand::default();
        }
        all.extend(parts);
    }
    all
}

fn in_block(mut lines: &[&str], command: &mut PastedCommand) -> Vec<(PastedCommand, PastedPart)> {
    let (mut parts, mut loose) = (Vec::new(), Vec::new());
    // What follows a description or a table is no longer the output of their command.
    let mut of_loose_lines = command.clone();
    while let Some(line) = lines.first() {
        let is_after_a_part = of_loose_lines.verb.is_empty()
            && loose.len() < 3
            && loose.iter().all(|line: &&str| line.is_empty())
            && !parts.is_empty();
        let next_command = PastedCommand::after((!is_after_a_part).then_some(&of_loose_lines), line);
        let formed = next_command.is_none().then(|| formed_part(lines)).flatten();
        if next_command.is_none() && formed.is_none() {
            loose.push(*line);
            lines = &lines[1..];
            continue;
        }
        parts.extend(loose_part(&std::mem::take(&mut loose)).map(|part| (of_loose_lines.clone(), part)));
        let (length, part) = formed.unwrap_or((1, None));
        parts.extend(part.map(|part| (command.clone(), part)));
        of_loose_lines = next_command.clone().unwrap_or_default();
        *command = next_command.unwrap_or(std::mem::take(command));
        lines = &lines[length..];
    }
    parts.extend(loose_part(&loose).map(|part| (of_loose_lines, part)));
    parts
}

fn loose_part(lines: &[&str]) -> Option<PastedPart> {
    let text = textwrap::dedent(&lines.join("\n")).trim_matches('\n').to_owned();
    (!text.is_empty())
        .then(|| if holds_only_objects(&text) { PastedPart::Objects(text) } else { PastedPart::Other(text) })
}

/// The part that begins with the first line, with its number of lines. A table of another kind is no part.
fn formed_part(lines: &[&str]) -> Option<(usize, Option<PastedPart>)> {
    let first = lines[0].trim_start();
    if describe::begins(lines) {
        let length = outline::length(lines, |line| PastedCommand::at(line).is_some());
        // The first line of a paste often loses its indentation.
        let margin = lines
            .get(1)
            .filter(|_| length > 1 && first.starts_with("Name:"))
            .map_or(indentation(lines[0]), |it| indentation(it));
        let own = lines[..length].iter().map(|line| outline::without_margin(line, margin));
        return Some((length, Some(PastedPart::Described(own.collect()))));
    }
    let heading = HEADING.is_match(first).then_some(first).or(events::is_a_heading(first).then_some(""));
    let (skipped, is_wide) = (usize::from(heading.is_some()), heading.is_some_and(|it| it.contains("SUBOBJECT")));
    let (length, rows) = events::rows(&lines[skipped..], is_wide);
    if length > 0 {
        return Some((skipped + length, Some(PastedPart::Events(rows))));
    }
    let rows: Vec<_> = lines[skipped..].iter().map_while(|line| PodRow::read(line.trim_start())).collect();
    if !rows.is_empty() {
        return Some((skipped + rows.len(), Some(PastedPart::Pods(rows))));
    }
    let is_a_row = |line: &&&str| !line.is_empty() && PastedCommand::at(line).is_none();
    heading.map(|it| (if it.is_empty() { 1 } else { lines.iter().take_while(is_a_row).count().max(1) }, None))
}
