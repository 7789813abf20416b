//! Parses YAML a document at a time, with a limit on what its aliases may repeat.

use serde::de::DeserializeSeed;

use super::items::{Document, ItemVisitor};
use crate::text;

/// Aliases may repeat this many values for each byte of their document, which is far more than people write.
const REPEATS_PER_BYTE: usize = 100;
/// And this many in all, plus about as many as the document spells out.
const REPEATS: usize = 1_000_000;
const BYTES_PER_VALUE: usize = 10;

pub fn read(text: &str, visit: &mut ItemVisitor) -> Result<(), String> {
    let mut start = 0;
    for document in documents(text) {
        parse(document, visit).map_err(|why| match start {
            0 => why,
            _ => format!("in the document that starts at line {}: {why}", text[..start].lines().count() + 1),
        })?;
        start += document.len();
    }
    Ok(())
}

/// Which fields each manager owns is up to half of a bundle's text, and takes as long to parse as all that is of use.
pub fn without_owned_fields(text: &str) -> String {
    let mut within = None;
    let is_kept = |line: &&str| {
        let (key, indentation) = (line.trim_ascii(), line.len() - line.trim_ascii_start().len());
        within = within.filter(|own| indentation > *own).or((key == "fieldsV1:").then_some(indentation));
        within.is_none()
    };
    text.split_inclusive('\n').filter(is_kept).collect()
}

/// Splits at each `---`, and also where one is missing, as between objects that were appended with `>>`.
fn documents(text: &str) -> Vec<&str> {
    let (mut documents, mut start, mut position) = (Vec::new(), 0, 0);
    let (mut first_key, mut has_begun) = (None, false);
    for end in memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).map(|at| at + 1).chain([text.len()]) {
        let line = &text[position..end];
        let key = ["apiVersion:", "kind:"].into_iter().find(|key| line.starts_with(key));
        let is_a_marker = line.starts_with("---") && line.split_whitespace().next() == Some("---");
        if has_begun && (is_a_marker || key.is_some() && key == first_key) {
            documents.push(&text[start..position]);
            (start, first_key) = (position, None);
        }
        first_key = first_key.or(key);
        has_begun = has_begun || !line.trim().is_empty() && !line.trim_start().starts_with(['#', '%']);
        position = end;
    }
    documents.extend(has_begun.then_some(&text[start..]));
    documents
}

fn parse(document: &str, visit: &mut ItemVisitor) -> Result<(), String> {
    let repeats = (REPEATS_PER_BYTE * document.len()).min(REPEATS + document.len() / BYTES_PER_VALUE);
    // The input's size is bounded already, so only what aliases repeat, and the depth, need a limit.
    let budget = serde_saphyr::budget! {
        max_events: usize::MAX,
        max_nodes: usize::MAX,
        max_aliases: usize::MAX,
        max_anchors: usize::MAX,
        max_merge_keys: usize::MAX,
        enforce_alias_anchor_ratio: false,
        max_total_scalar_bytes: 2 * document.len() + repeats * BYTES_PER_VALUE,
    };
    let mut options = serde_saphyr::options! { budget: budget, strict_booleans: true, with_snippet: false };
    options.alias_limits.max_total_replayed_events = repeats;
    let parsed = serde_saphyr::with_deserializer_from_str_with_options(document, options, |deserializer| {
        Document(visit).deserialize(deserializer)
    });
    parsed.map_err(|error| {
        // That advice is for programmers.
        text::one_line(&error.to_string().replace(", set DuplicateKeyPolicy in Options if acceptable", ""), 200)
    })
}
