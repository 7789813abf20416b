//! Finds the secret that a parser quotes when it rejects a setting, at some distance from the setting's name.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::Regex;

use super::{
    names::{self, SecretKind},
    shapes, words,
};

/// Literals of which one must occur, and a pattern with the groups `name` and `value`. In JSON, quotes have backslashes.
const REJECTIONS: &[(&[&str], &str)] = &[
    // Go's flag and pflag, and clap: `invalid value "x" for flag -token`.
    (
        &["\" for ", "' for ", "` for "],
        r#"(?i)(?:value|argument) \\*["'`](?<value>[^\s"'`][^\n"'`]*?)\\*["'`] for (?:[a-z]+ ){0,2}\\*["'`]?(?:-\w, )?(?<name>[\w.-]+)"#,
    ),
    // Kafka.
    (&["for configuration"], r"value (?<value>\S+) for configuration (?<name>[\w.-]+)"),
    // argparse and click: `argument --token: invalid int value: 'x'`.
    (
        &["argument -", "value for '"],
        r#"(?:argument (?:-\w/)?|value for '(?:-\w' / ')?)(?<name>--[\w-]+)'?: (?:invalid (?:\w+ )?\w+: )?'(?<value>[^\n']+)'"#,
    ),
    // pydantic, which has the field's name on a line of its own.
    (
        &["input_value="],
        r#"(?:^|\n|\\n)(?<name>[\w.]+)(?:\n|\\n)  [^\n\[]*\[type=\w+, input_value=b?\\*["']?(?<value>[^\n{]+?)\\*["']?, input_type"#,
    ),
    (&["'loc'"], r"'(?<name>\w+)',?[)\]], 'msg': [^\n{}]*?'input': '(?<value>[^\n']+)'"),
    (&["\"loc\""], r#""(?<name>\w+)"\], ?"msg":[^\n{}]*?"input": ?"(?<value>[^\n"]+)""#),
    // envconfig.
    (&[": converting '"], r"assigning (?<name>\w+) to \w+: converting '(?<value>[^\n']+)'"),
    // Spring's validation.
    (&["rejected value ["], r"field '(?<name>[\w.]+)': rejected value \[(?<value>[^\n\]]+)\]"),
];

static COMPILED: [OnceLock<Regex>; REJECTIONS.len()] = [const { OnceLock::new() }; REJECTIONS.len()];

pub fn find(text: &str, secrets: &mut Vec<Range<usize>>) {
    secrets.extend(all(text).filter(|(name, value)| is_secret(name, &text[value.clone()])).map(|(_, value)| value));
}

/// The name of each setting that is rejected, and the place of its value.
pub fn all(text: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    let likely = REJECTIONS.iter().zip(&COMPILED).filter(|((words, _), _)| words.iter().any(|it| text.contains(it)));
    let regexes = likely.map(|((_, pattern), compiled)| compiled.get_or_init(|| shapes::compile(pattern)));
    regexes.flat_map(|regex| regex.captures_iter(text.as_bytes())).filter_map(|groups| {
        let place_of = |group| Some(super::whole_characters(text, groups.name(group)?.range()));
        Some((&text[place_of("name")?], place_of("value")?))
    })
}

fn is_secret(name: &str, value: &str) -> bool {
    let is_a_fact = words::is_placeholder(value) || words::is_path(value) || words::listed("none null", value);
    match names::kind_of(name) {
        Some(SecretKind::Password | SecretKind::Token) => !is_a_fact,
        Some(SecretKind::Topic | SecretKind::Vague) => words::is_generated(value),
        None => false,
    }
}
