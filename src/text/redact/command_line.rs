//! Masks a command line that is at hand as a list, as a pod's spec has it.
//!
//! A list shows where each argument ends. It is also short and holds no prose, so a guess that would ruin a log is
//! affordable here, and the program need not be known.

use std::ops::Range;

use super::{
    names::{self, SecretKind},
    repeats, replaced, secrets_in, without_control_codes, words,
};

/// The one-letter flags with which programs most often take a password.
const PASSWORD_FLAGS: [&str; 4] = ["-p", "-P", "-a", "-w"];
/// With a number in them, these look like a password that somebody made up.
const NUMBERED_PROGRAMS: &str = "python pypy sqlite apache sha base mysql postgres php-fpm";

/// The arguments on one line. `lead` is not shown: it ends in what runs them, and its secrets are masked in them too.
pub fn sanitize_command(lead: &str, arguments: &[String]) -> String {
    let mut line = without_control_codes(lead);
    let shown_from = line.len() + 1;
    let (mut guesses, mut previous) = (Vec::new(), String::new());
    for argument in arguments.iter().map(|argument| without_control_codes(argument)) {
        line.push(' ');
        let start = line.len();
        line.push_str(&argument);
        match value_of_a_secret_flag(&previous, &argument) {
            Some(value) => guesses.push(line.len() - value.len()..line.len()),
            None => guesses.extend(made_up_words(&argument).map(|word| start + word.start..start + word.end)),
        }
        previous = argument;
    }
    let Some(shown) = line.get(shown_from..) else { return String::new() };
    let secrets = secrets_in(&line, guesses);
    let own = secrets.iter().filter(|secret| secret.end > shown_from);
    let own = own.map(|secret| secret.start.saturating_sub(shown_from)..secret.end - shown_from);
    replaced(shown, own.chain(repeats::find(&line, &secrets, shown)).collect())
}

/// All of `x y` in `--password=x y`, or after `--password` or `-p`.
fn value_of_a_secret_flag<'a>(previous: &str, argument: &'a str) -> Option<&'a str> {
    let (flag, value) = match argument.split_once('=') {
        Some((flag, value)) if flag.starts_with('-') => (flag, value),
        _ if argument.starts_with('-') => return None,
        _ => (previous, argument),
    };
    let is_a_flag = flag.starts_with('-') && !flag.contains([' ', '=']);
    let names_a_secret = is_a_flag && matches!(names::kind_of(flag), Some(SecretKind::Password | SecretKind::Token));
    // The same letters stand for a port, an address, a path or a number of workers.
    let is_an_address = value.starts_with('/') || value.split([':', '.']).next_back().is_some_and(is_a_port);
    let is_a_fact = words::is_placeholder(value) || words::is_path(value) || words::listed("true false", value);
    (!is_a_fact && (names_a_secret || PASSWORD_FLAGS.contains(&flag) && !is_an_address)).then_some(value)
}

fn is_a_port(word: &str) -> bool {
    word.parse::<u16>().is_ok()
}

/// An argument may be a whole script, so each of its words is judged.
fn made_up_words(argument: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    argument.split_inclusive([' ', '\t', '\n', ';', '"', '\'']).filter_map(move |piece| {
        let word = piece.trim_end_matches([' ', '\t', '\n', ';', '"', '\'']);
        let word_end = end + word.len();
        end += piece.len();
        made_up_end(word).map(|secret| word_end - secret.len()..word_end)
    })
}

/// `Tr0ub4dor` alone, or in `-pTr0ub4dor` or `app:Tr0ub4dor`.
fn made_up_end(word: &str) -> Option<&str> {
    // A name says what its value is, so only what was plainly generated goes.
    if let Some(at) = word.trim_end_matches('=').find('=') {
        return Some(&word[at + 1..]).filter(|value| looks_generated(value));
    }
    let attached = PASSWORD_FLAGS.iter().find_map(|flag| word.strip_prefix(flag));
    let value = attached.or(word.split_once(':').map(|(_, password)| password)).unwrap_or(word);
    let program = value.split(|c: char| c.is_ascii_digit()).next().unwrap_or(value);
    let is_a_quantity = value.trim_start_matches(|c: char| c.is_ascii_digit()).len() <= 3;
    let is_a_fact = value.starts_with(['-', '$']) || is_a_quantity || words::listed(NUMBERED_PROGRAMS, program);
    (!is_a_fact && (words::is_made_up(value) || looks_generated(value))).then_some(value)
}

/// A path and a class's name can be long and in both cases too.
pub fn looks_generated(word: &str) -> bool {
    words::is_generated(word) && !word.contains(['.', '/', '$']) && !word.starts_with('-')
}
