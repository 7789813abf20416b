//! Finds what the kubelet put in place of a `$(VAR)`, where an error or a shell's trace quotes the command.
//!
//! The value is in a Secret, which poddiag never reads. So it is known only by the rest of the command.

use std::{ops::Range, sync::LazyLock};

use regex::bytes::Regex;

use super::{
    arguments::MAX_ARGUMENTS,
    echoes::KnownWords,
    explanations::{self, bare},
    rejections, shapes, values, words,
};

/// The work allowed for one text, since anyone can write both a command and a log. A step is one place to look at.
const STEPS: usize = 8192;
const BYTES_PER_STEP: usize = 1024;

/// What stands between two arguments, whether they are traced, quoted or printed as a list.
const BETWEEN: [char; 7] = [' ', '\t', ',', '"', '\'', '`', '\\'];
const QUOTES: [char; 4] = ['"', '\'', '`', '\\'];

/// The program that runc or crun could not start, which is the first item of `command`. A message may be cut short.
static PROGRAM: LazyLock<Regex> = LazyLock::new(|| {
    let why = "(?:executable file|no such file|not a directory|is a directory|permission denied|file name too long)";
    let of_runc = format!(r#"exec: \\*"(.*?)(?:\\*": (?:stat (.*?)(?:: {why}|$)|{why})|$)"#);
    shapes::compile(&format!("(?s){of_runc}|(?:executable file|the path) `(.*?)(?:` (?:not found|is not|exists)|$)"))
});

/// The references to Secrets in one command.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expansions {
    all: Vec<Expansion>,
    known: KnownWords,
}

impl Expansions {
    /// `None` for a command without any.
    pub fn new(command: &str, all: Vec<Expansion>) -> Option<Self> {
        (!all.is_empty()).then(|| Self { all, known: KnownWords::of(command) })
    }

    /// Where the text shows their values. If that is too costly to find out, it could be anywhere.
    pub fn places_in(&self, text: &str) -> Vec<Range<usize>> {
        let all = &self.all;
        let mut steps = all.iter().map(|it| 1 + text.len() / BYTES_PER_STEP + text.matches(it.opening().0).count());
        if steps.try_fold(STEPS, usize::checked_sub).is_none() {
            return std::iter::once(0..text.len()).collect();
        }
        let (programs, mut places) = (programs(text).collect::<Vec<_>>(), self.known.others_in(text));
        for expansion in all {
            places.extend(programs.iter().filter_map(|program| expansion.in_the_program(text, program.clone())));
            places.extend(expansion.among_arguments(text));
        }
        let flags: Vec<_> = all.iter().filter_map(|expansion| expansion.flag()).collect();
        let rejected = rejections::all(text).filter(|(name, _)| flags.contains(&name.trim_start_matches('-')));
        places.extend(rejected.map(|(_, value)| value));
        places
    }
}

/// The surroundings of one reference in a command.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expansion {
    /// Absent at the very start of the command.
    before: Option<Neighbour>,
    after: Option<Neighbour>,
    /// More than one where references follow each other.
    arguments: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Neighbour {
    text: Box<str>,
    /// Whether it is part of the same word, as `--key=` is.
    is_joined: bool,
}

impl Neighbour {
    /// Where it may follow the value that the text opens with.
    fn places_in(&self, text: &str) -> impl Iterator<Item = usize> {
        let places = text.match_indices(&*self.text).map(|(at, _)| at);
        places.filter(|&at| at > 0 && (self.is_joined || text[..at].ends_with(BETWEEN)))
    }
}

impl Expansion {
    /// From the references and the command on each side of them, as far as any other reference.
    pub fn new(before: &str, references: &str, after: &str) -> Self {
        let (words_before, words_after) = (before.trim_end_matches(is_between), after.trim_start_matches(is_between));
        let neighbour = |word: Option<&str>, gap: &str| {
            let is_joined = !gap.contains(char::is_whitespace);
            word.filter(|word| !word.is_empty()).map(|word| Neighbour { text: word.into(), is_joined })
        };
        Self {
            before: neighbour(words_before.rsplit(is_between).next(), &before[words_before.len()..]),
            after: neighbour(words_after.split(is_between).next(), &after[..after.len() - words_after.len()]),
            arguments: references.split_whitespace().take(MAX_ARGUMENTS).count(),
        }
    }

    /// `key`, if it is the value of `--key`.
    fn flag(&self) -> Option<&str> {
        Some(self.before.as_ref()?.text.strip_prefix('-')?.trim_matches(['-', '=']))
    }

    /// Here the command's ends are known, so the value may be of any length and hold anything.
    fn in_the_program(&self, text: &str, program: Range<usize>) -> Option<Range<usize>> {
        let mut value = &text[program.clone()];
        if let Some(before) = &self.before {
            value = value.split_once(&*before.text)?.1.trim_start_matches(' ');
        }
        let start = program.end - value.len();
        let end = self.after.as_ref().and_then(|after| after.places_in(value).last());
        let value = value[..end.unwrap_or(value.len())].trim_end_matches(' ');
        (!words::is_placeholder(value)).then_some(start..start + value.len())
    }

    /// The word before its value, and whether the two are joined.
    fn opening(&self) -> (&str, bool) {
        // An entrypoint's `exec "$@"` fails with "exec: x: not found".
        self.before.as_ref().map_or(("exec:", false), |before| (&before.text, before.is_joined))
    }

    fn among_arguments(&self, text: &str) -> Vec<Range<usize>> {
        let (opening, is_joined) = self.opening();
        let mut places: Vec<Range<usize>> = Vec::new();
        for (at, _) in text.match_indices(opening) {
            let rest = &text[at + opening.len()..];
            let value = if is_joined { rest.trim_start_matches(QUOTES) } else { rest.trim_start_matches(BETWEEN) };
            let is_in_a_word = text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '-')
                || !is_joined && value.len() == rest.len();
            if is_in_a_word || places.last().is_some_and(|last| at < last.end) {
                continue;
            }
            let start = text.len() - value.len();
            places.extend(self.length_of(value).map(|length| start..start + length));
        }
        places
    }

    /// A value may hold spaces, so it runs up to the word that follows it in the command, if that is near.
    fn length_of(&self, value: &str) -> Option<usize> {
        let near = values::glance_ahead(value);
        let first_word = bare(&near[..values::bare_length(near)]);
        if words::is_placeholder(first_word) {
            return None;
        }
        if let Some(end) = self.after.as_ref().and_then(|after| after.places_in(near).next()) {
            return Some(near[..end].trim_end_matches(BETWEEN).len());
        }
        let with_another_word = |length: usize, _| {
            let rest = value[length..].trim_start_matches(BETWEEN);
            value.len() - rest.len() + values::bare_length(rest)
        };
        let length = || value[..(0..self.arguments).fold(0, with_another_word)].trim_end_matches([':', '`']).len();
        // "--key is required" quotes no command.
        (!explanations::is_common(first_word)).then(length)
    }
}

fn programs(text: &str) -> impl Iterator<Item = Range<usize>> {
    let groups = PROGRAM.captures_iter(text.as_bytes());
    let quotes = groups.flat_map(|groups| groups.iter().skip(1).flatten().map(|it| it.range()).collect::<Vec<_>>());
    quotes.map(|quote| super::whole_characters(text, quote))
}

fn is_between(c: char) -> bool {
    c == '\n' || BETWEEN.contains(&c)
}
