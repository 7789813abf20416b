//! A regular expression that is compiled on first use. It is ASCII and blind to case, which keeps it small.

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

pub struct LazyRegex {
    source: &'static str,
    compiled: OnceLock<Regex>,
}

/// The named groups of one match.
#[derive(Default)]
pub struct Groups {
    /// A group that took no part has no text.
    by_name: Vec<(&'static str, Option<String>)>,
    /// The length of the whole match.
    pub length: usize,
}

impl LazyRegex {
    pub const fn new(source: &'static str) -> Self {
        Self { source, compiled: OnceLock::new() }
    }

    fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            let mut builder = RegexBuilder::new(self.source);
            builder.unicode(false).case_insensitive(true).dfa_size_limit(32 << 10);
            builder.build().expect("the tests compile every pattern")
        })
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.regex().is_match(text.as_bytes())
    }

    /// For each match, the groups that took part in it.
    pub fn matches<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Vec<String>> + 'a {
        let matches = self.regex().captures_iter(text.as_bytes());
        matches.map(|groups| groups.iter().skip(1).flatten().map(text_of).collect())
    }

    pub fn replace_all(&self, text: &str, replacement: &str) -> String {
        String::from_utf8_lossy(&self.regex().replace_all(text.as_bytes(), replacement.as_bytes())).into()
    }

    pub fn first_group(&self, text: &str) -> Option<String> {
        self.matches(text).next()?.into_iter().next()
    }

    /// Where the group of this name starts in the first match.
    pub fn start_of(&self, name: &str, text: &str) -> Option<usize> {
        Some(self.regex().captures(text.as_bytes())?.name(name)?.start())
    }

    pub fn named_groups(&'static self, text: &str) -> Option<Groups> {
        let found = self.regex().captures(text.as_bytes())?;
        let by_name = self.group_names().map(|name| (name, found.name(name).map(text_of))).collect();
        Some(Groups { by_name, length: found[0].len() })
    }

    pub fn group_names(&self) -> impl Iterator<Item = &str> {
        self.regex().capture_names().flatten()
    }
}

impl Groups {
    /// For a pattern that is all literal text.
    pub fn of_literal(literal: &str) -> Self {
        Self { by_name: Vec::new(), length: literal.len() }
    }

    pub fn has(&self, name: &str) -> bool {
        self.by_name.iter().any(|(own, _)| *own == name)
    }

    pub fn get(&self, name: &str) -> Option<String> {
        self.by_name.iter().find(|(own, _)| *own == name)?.1.clone()
    }

    pub fn took_any(&self) -> bool {
        self.by_name.iter().any(|(_, text)| text.is_some())
    }
}

fn text_of(group: regex::bytes::Match) -> String {
    String::from_utf8_lossy(group.as_bytes()).into()
}
