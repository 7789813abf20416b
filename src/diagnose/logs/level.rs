//! Reads the header that a logger puts before a message: time, level and source.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::{pattern::LazyRegex, programs::LEVEL_RULES};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Info,
    Warning,
    Error,
    Fatal,
}

/// How far into a line a level may stand.
const HEADER_BYTES: usize = 96;

/// One `[[level]]` of a program whose lines the general rules would misread.
pub struct LevelRule {
    /// Its group `message` starts where the header ends.
    pub pattern: &'static str,
    /// Every match of the pattern holds one of these, in this very case.
    pub literals: &'static [&'static str],
    pub level: Level,
    #[cfg(test)]
    pub matches: &'static [&'static str],
    #[cfg(test)]
    pub misses: &'static [&'static str],
}

pub fn named(word: &str) -> Option<Level> {
    let mut buffer = [0; 11];
    let lower = buffer.get_mut(..word.len())?;
    lower.copy_from_slice(word.as_bytes());
    lower.make_ascii_lowercase();
    Some(match &*lower {
        b"trace" | b"debug" | b"dbg" | b"dbug" | b"info" | b"inf" | b"information" | b"notice" | b"note" => Level::Info,
        b"warn" | b"warning" | b"wrn" => Level::Warning,
        b"error" | b"err" | b"erro" | b"eror" | b"severe" => Level::Error,
        b"fatal" | b"fata" | b"ftl" | b"crit" | b"critical" | b"alert" | b"emerg" | b"panic" => Level::Fatal,
        _ => return None,
    })
}

/// The level of a line of plain text or logfmt, and the text after it.
pub fn split(line: &str) -> Option<(Level, &str)> {
    klog(line).or_else(|| tornado(line)).or_else(|| by_its_program(line)).or_else(|| {
        let (level, rest) = level_word(line)?;
        let message = rest.trim_start_matches([']', ':', ' ', '\t', '"', '|', '-', '!']);
        // A message may open with a flag.
        let header = &rest[..rest.len() - message.len()];
        let flag = header.rsplit_once(' ').map(|(_, dashes)| dashes).filter(|it| ["-", "--"].contains(it));
        Some((level, &rest[header.len() - flag.map_or(0, str::len)..]))
    })
}

fn by_its_program(line: &str) -> Option<(Level, &str)> {
    static PATTERNS: LazyLock<Vec<LazyRegex>> =
        LazyLock::new(|| LEVEL_RULES.iter().map(|rule| LazyRegex::new(rule.pattern)).collect());
    static LITERALS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        AhoCorasick::new(LEVEL_RULES.iter().flat_map(|rule| rule.literals)).expect("the literals are few")
    });
    // Every line comes here, and nearly all hold no literal.
    LITERALS.find(line)?;
    let rules = LEVEL_RULES.iter().zip(PATTERNS.iter());
    let mut close = rules.filter(|(rule, _)| rule.literals.iter().any(|literal| line.contains(literal)));
    close.find_map(|(rule, pattern)| Some((rule.level, line.get(pattern.start_of("message", line)?..)?)))
}

fn level_word(line: &str) -> Option<(Level, &str)> {
    let mut at = 0;
    // A level comes before the message, so the search ends at the first words of prose.
    let mut prose_words = 0;
    for word in line.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_') {
        let (start, end) = (at, at + word.len());
        at = end + 1;
        if start > HEADER_BYTES || prose_words > 2 {
            break;
        }
        if !word.first().is_some_and(u8::is_ascii_alphabetic) {
            continue;
        }
        let (before, word, after) = (&line[..start], &line[start..end], &line[end..]);
        // LOG is no level, but what follows it is the message.
        if word == "LOG" {
            break;
        }
        if let Some(level) = named(word) {
            let field = before.trim_end_matches('"');
            let is_field = ["level=", "lvl=", "severity="].iter().any(|key| field.ends_with(key));
            let is_bracketed = before.ends_with(['[', ':']) && after.trim_start_matches(' ').starts_with(']');
            let is_capitals = !word.contains(char::is_lowercase) && !before.ends_with(['=', '/', '"', '\'']);
            let stands_alone = after.starts_with([':', '\t']) || (after.starts_with(' ') && level < Level::Error);
            let opens_message = stands_alone && (prose_words == 0 || level == Level::Warning && after.starts_with(':'));
            if is_field || is_bracketed || is_capitals || (opens_message && !before.ends_with('.')) {
                return Some((level, after));
            }
        }
        let is_prose = (before.is_empty() || before.ends_with(' ')) && after.starts_with([' ', ':']);
        prose_words += usize::from(is_prose && word.contains(char::is_lowercase));
    }
    None
}

/// `E0321 19:54:49.354184       1 file.go:320] message`, or with the year as glog has it.
fn klog(line: &str) -> Option<(Level, &str)> {
    let length = if line.as_bytes().get(5) == Some(&b' ') { 6 } else { 10 };
    let [letter, date @ .., b' '] = line.as_bytes().get(..length)? else { return None };
    let level = of_letter(*letter).filter(|_| date.iter().all(u8::is_ascii_digit))?;
    Some((level, line.split_once("] ").map_or(line, |(_, message)| message)))
}

/// `[E 2025-03-04 10:12:01.212 Hub app:15] message`
fn tornado(line: &str) -> Option<(Level, &str)> {
    let [b'[', letter, b' ', b'0'..=b'9', ..] = line.as_bytes() else { return None };
    Some((of_letter(*letter)?, line.split_once(']')?.1.trim_start()))
}

fn of_letter(letter: u8) -> Option<Level> {
    match letter {
        b'I' => Some(Level::Info),
        b'W' => Some(Level::Warning),
        b'E' => Some(Level::Error),
        b'F' | b'C' => Some(Level::Fatal),
        _ => None,
    }
}

/// The time of day in a line's header, to the second.
pub fn clock(line: &str) -> Option<&[u8]> {
    line.as_bytes().windows(8).take(40).find(|window| {
        window[2] == b':' && window[5] == b':' && [0, 1, 3, 4, 6, 7].iter().all(|&at| window[at].is_ascii_digit())
    })
}

pub fn is_dated(line: &str) -> bool {
    line.starts_with(|c: char| c.is_ascii_digit() || c == '[') && clock(line).is_some()
}

/// The message without the times, process numbers and bracketed tags that stand before it.
pub fn without_prefixes(mut message: &str) -> &str {
    while let Some((word, rest)) = message.split_once(' ') {
        let is_tag = word.starts_with('[') && word.ends_with(']') || word.starts_with('(') && word.ends_with(')');
        let is_time = word.contains(['/', ':', '#', '-']) && word.chars().all(|c| "0123456789/:#-+.,TZ".contains(c));
        if !is_tag && !is_time && word != ":" {
            break;
        }
        message = rest.trim_start();
    }
    message
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_level_rule_takes_its_matches_and_leaves_its_misses() {
        for rule in LEVEL_RULES {
            assert!(!rule.matches.is_empty() && !rule.misses.is_empty(), "{} lacks an example", rule.pattern);
            for line in rule.matches {
                assert_eq!(by_its_program(line).map(|(level, _)| level), Some(rule.level), "{line}");
            }
            for line in rule.misses {
                assert!(!LazyRegex::new(rule.pattern).is_match(line), "{line}");
            }
        }
    }
}
