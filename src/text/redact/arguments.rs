//! Finds secrets among a program's arguments, whether a shell traced them or a language printed them as a list.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::{
    explanations::{self, bare},
    programs::{PROGRAMS, SecretPosition},
    values, words,
};

/// How many arguments are read after a program's name. The bound keeps a line full of names linear.
pub const MAX_ARGUMENTS: usize = 48;

static NAMES: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let names = PROGRAMS.iter().flat_map(|program| program.names.split(' '));
    AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(names).expect("the literals are few")
});

pub fn find(text: &str, secrets: &mut Vec<Range<usize>>) {
    for name in NAMES.find_iter(text) {
        let after_name = text[name.end()..].trim_start_matches(['\\', '"', '\'']);
        let ends_a_word = text[..name.start()].ends_with(|c: char| c.is_alphanumeric() || c == '-' || c == '_');
        if ends_a_word || !after_name.starts_with([' ', ',', '\n']) {
            continue;
        }
        let all = arguments(text, text.len() - after_name.len());
        for program in PROGRAMS.iter().filter(|program| words::listed(program.names, &text[name.range()])) {
            let Some(arguments) = after_subcommand(text, &all, program.subcommand) else { continue };
            let found = program.places.iter().flat_map(|&place| secrets_at(place, text, arguments));
            secrets.extend(found.filter(|secret| !words::is_placeholder(text[secret.clone()].trim_end_matches(':'))));
        }
    }
}

fn arguments(text: &str, from: usize) -> Vec<Range<usize>> {
    let after = |previous: &Range<usize>| {
        let rest = &text[previous.end..];
        let after_quote = rest.trim_start_matches('\\').strip_prefix(['"', '\'', '`']).unwrap_or(rest);
        next(text, text.len() - after_quote.len())
    };
    std::iter::successors(next(text, from), after).take(MAX_ARGUMENTS).collect()
}

/// The next argument of the same command, without its quotes.
pub fn next(text: &str, from: usize) -> Option<Range<usize>> {
    let mut rest = text[from..].trim_start_matches([' ', '\t']);
    // A command goes on in the next line after a backslash or a comma, or as a YAML list.
    if let Some(line) = rest.strip_prefix("\\\n").or_else(|| rest.strip_prefix(",\n")) {
        rest = line.trim_start_matches([' ', '\t']);
    } else if let Some(line) = rest.strip_prefix('\n') {
        rest = line.trim_start_matches(' ').strip_prefix("- ")?;
    } else if let Some(item) = rest.strip_prefix(',') {
        // Without a space or a quote, "a,b,c" is one word.
        if !item.starts_with(' ') && values::quoted(item).is_none() {
            return None;
        }
        rest = item.trim_start_matches(' ');
    }
    if rest.starts_with(['|', ';', '&', ']', ')', '}']) {
        return None;
    }
    let start = text.len() - rest.len();
    if let Some(inside) = values::quoted(rest) {
        return Some(start + inside.start..start + inside.end);
    }
    // The quotes may open inside the argument: `-p'two words'`, `--user="a:b"`.
    let head = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"-=:".contains(c)).unwrap_or(rest.len());
    let opens_quotes = rest[..head].ends_with(['=', ':']) || (head == 2 && rest.starts_with('-'));
    let quoted_tail = values::quoted(&rest[head..]).filter(|_| opens_quotes);
    let length = quoted_tail.map_or_else(|| values::bare_length(rest), |inside| head + inside.end);
    (length > 0).then_some(start..start + length)
}

fn after_subcommand<'a>(text: &str, all: &'a [Range<usize>], subcommand: Option<&str>) -> Option<&'a [Range<usize>]> {
    let Some(subcommand) = subcommand else { return Some(all) };
    let at = all.iter().position(|argument| &text[argument.clone()] == subcommand)?;
    Some(&all[at + 1..])
}

fn secrets_at(place: SecretPosition, text: &str, arguments: &[Range<usize>]) -> Vec<Range<usize>> {
    let word = |argument: &Range<usize>| &text[argument.clone()];
    let after = |separator: char, argument: Range<usize>| {
        let at = word(&argument).find(separator)?;
        Some(unquoted(text, argument.start + at + 1..argument.end))
    };
    match place {
        SecretPosition::After(flag) => {
            let is_value = |value: &Range<usize>| !word(value).starts_with('-') && !is_prose(word(value));
            values_of(flag, text, arguments).filter(is_value).collect()
        }
        SecretPosition::Attached(prefix) => {
            let with_prefix = arguments.iter().filter(|argument| word(argument).starts_with(prefix));
            with_prefix.map(|argument| unquoted(text, argument.start + prefix.len()..argument.end)).collect()
        }
        SecretPosition::UserAnd(flag, separator) => {
            values_of(flag, text, arguments).filter_map(|login| after(separator, login)).collect()
        }
        SecretPosition::Login => {
            let logins = arguments.iter().filter(|argument| word(argument).starts_with(char::is_alphabetic));
            let password = logins.filter_map(|login| after('/', login.clone())).take(1);
            password.map(|it| it.start..word(&it).rfind('@').map_or(it.end, |at| it.start + at)).collect()
        }
        SecretPosition::Operand(number) => {
            let operands = arguments.iter().filter(|argument| !word(argument).starts_with('-'));
            // "vault login failed with status 2" is a sentence, and `username=a` is a field.
            let command = operands.take_while(|operand| !is_prose(word(operand)));
            let is_field = |operand: &&Range<usize>| word(operand).trim_end_matches('=').contains('=');
            command.skip(number - 1).take(1).filter(|it| number > 1 || !is_field(it)).cloned().collect()
        }
    }
}

fn is_prose(word: &str) -> bool {
    explanations::is_complaint(bare(word)) || words::listed("to for with succeeded successful", bare(word))
}

/// What is given to a flag: `-u x`, `-ux`, `-sfu x`, `--user x` and `--user=x`.
fn values_of(flag: &str, text: &str, arguments: &[Range<usize>]) -> impl Iterator<Item = Range<usize>> {
    let letter = flag.strip_prefix('-').filter(|letter| letter.len() == 1);
    arguments.iter().enumerate().filter_map(move |(index, argument)| {
        let word = &text[argument.clone()];
        let is_cluster =
            word.len() <= 6 && word.strip_prefix('-').is_some_and(|it| it.chars().all(char::is_alphabetic));
        if word == flag || (is_cluster && letter.is_some_and(|letter| word.ends_with(letter))) {
            return arguments.get(index + 1).cloned();
        }
        let rest = word.strip_prefix(flag)?;
        let value = rest.strip_prefix('=').or(letter.map(|_| rest))?;
        Some(unquoted(text, argument.end - value.len()..argument.end))
    })
}

/// The end of an argument, without a quote that opens it.
fn unquoted(text: &str, tail: Range<usize>) -> Range<usize> {
    tail.end - text[tail.clone()].trim_start_matches(['\\', '"', '\'']).len()..tail.end
}
