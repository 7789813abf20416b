//! Finds an argument that a program quotes alone, for a command that was given a value from a Secret.
//!
//! All the rest of the command is known. So an argument that is not among its words is that value, or a part of it.

use std::{collections::BTreeSet, ops::Range, sync::LazyLock};

use regex::bytes::Regex;

use super::{command_line::looks_generated, shapes, whole_characters, words};

/// Where any program quotes an argument that it has no use for, and where a shell names what it could not run.
/// A shell runs the rest of a password that holds a space, `;` or `&`.
static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    let what = "(?:unknown|unexpected|unrecognized|invalid|extra) (?:command|subcommand|argument|operand|choice)s?";
    let of_a_program = format!(r#"(?i:{what}):? (?:\\*["'`]([^\n"'`\\]+)|([^\s"'`\\]+)$)"#);
    let shell = r"^(?:/\S*/)?(?:ba|a|da|z)?sh: (?:exec: |(?:line )?[0-9]+: )*";
    let of_a_shell = format!(r"{shell}([^\n]+?): (?:(?:command )?not found|No such file)");
    shapes::compile(&format!("(?m){of_a_program}|{of_a_shell}"))
});
static QUOTED: LazyLock<Regex> = LazyLock::new(|| shapes::compile(r#"(?:^| )["'`]([^"'`]+)["'`]"#));

/// The words of a command, as its spec has it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KnownWords(BTreeSet<Box<str>>);

impl KnownWords {
    pub fn of(command: &str) -> Self {
        Self(words_of(command).map(Into::into).collect())
    }

    /// What may be an argument and is none of these.
    pub fn others_in(&self, text: &str) -> Vec<Range<usize>> {
        let mut places: Vec<_> = groups(&COMPLAINT, text).chain(generated_words(text)).collect();
        let mut at = 0;
        for line in text.split_inclusive('\n') {
            // "sleep: invalid number 'x'"
            if line.split_once(": ").is_some_and(|(program, _)| !program.contains(' ') && self.has_all_of(program)) {
                places.extend(groups(&QUOTED, line).map(|quoted| at + quoted.start..at + quoted.end));
            }
            at += line.len();
        }
        places.retain(|place| !self.is_a_fact(&text[place.clone()]));
        places
    }

    fn is_a_fact(&self, quoted: &str) -> bool {
        let names_a_variable = quoted.contains('_') && quoted.chars().all(|c| c.is_ascii_uppercase() || c == '_');
        self.has_all_of(quoted) || words::is_path(quoted) || names_a_variable
    }

    fn has_all_of(&self, text: &str) -> bool {
        words_of(text).all(|word| self.0.contains(word))
    }
}

fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The last group of each match.
fn groups(regex: &Regex, text: &str) -> impl Iterator<Item = Range<usize>> {
    let last_groups = regex.captures_iter(text.as_bytes()).filter_map(|groups| groups.iter().flatten().last());
    last_groups.map(|group| whole_characters(text, group.range()))
}

/// Most secrets were generated, and those go wherever they stand.
fn generated_words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_between = |c: char| !c.is_ascii_alphanumeric() && !"+_-!#%*".contains(c);
    let mut end = 0;
    text.split_inclusive(is_between).filter_map(move |piece| {
        let (start, word) = (end, piece.trim_end_matches(is_between));
        end += piece.len();
        looks_generated(word).then_some(start..start + word.len())
    })
}
