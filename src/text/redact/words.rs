//! Tells what a single word looks like: language, a fact such as a path or a version, or something generated.

use super::MASK;

/// Whether the word is in a list whose entries are separated by single spaces.
pub fn listed(list: &str, word: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|entry| entry.eq_ignore_ascii_case(word.as_bytes()))
}

/// The runs of letters in a name in any style: `db`, `Api` and `KEY` in `dbApi_KEY2`.
pub fn parts(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
        let ends_part = |pair: &[u8]| {
            !pair[1].is_ascii_alphabetic() || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
        };
        let length = rest.as_bytes().windows(2).position(ends_part).map_or(rest.len(), |at| at + 1);
        let (part, after) = rest.split_at(length);
        rest = after;
        (!part.is_empty()).then_some(part)
    })
}

/// A word of a language, or an identifier made of such words: `can't`, `invalid_grant`, `java.io.IOException`.
pub fn is_language(word: &str) -> bool {
    let letters = word.chars().filter(char::is_ascii_alphabetic).count();
    word.starts_with(|c: char| c.is_ascii_alphabetic())
        && word.chars().all(|c| c.is_ascii_alphabetic() || "._-/'".contains(c))
        && parts(word).all(|part| part.len() <= 16)
        // Random letters change case far more often than words do.
        && (word.len() <= 5 || letters >= 3 * parts(word).count())
}

/// Long and in both cases, with digits or without sense: a secret wherever it stands near a secret's name.
pub fn is_generated(word: &str) -> bool {
    let is_mixed = word.contains(char::is_uppercase) && word.contains(char::is_lowercase);
    let is_long_hex = word.len() >= 32 && word.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    let is_one_token = word.chars().all(|c| c.is_ascii_alphanumeric() || "+/_-!#$%*@.".contains(c) || c == '=');
    let is_field = word.trim_end_matches('=').contains('=');
    let is_random = !is_language(word) && !is_class(word);
    is_long_hex || (word.len() >= 12 && is_mixed && is_one_token && is_random && !is_field && !is_path(word))
}

/// Letters with digits or signs, as people make up passwords: `hunter22`, `p@ssword`.
pub fn is_made_up(word: &str) -> bool {
    let has_more_than_letters = word.contains(|c: char| c.is_ascii_digit() || "!#$%*@".contains(c));
    let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "!#$%*@_".contains(c));
    word.len() >= 7 && word.contains(char::is_alphabetic) && has_more_than_letters && is_plain && !is_class(word)
}

pub fn is_class(word: &str) -> bool {
    word.ends_with("Exception") || word.ends_with("Error")
}

/// Base64 can begin with a slash too, so only the usual roots count.
pub fn is_path(word: &str) -> bool {
    let roots = "app certs config data etc home keys mnt opt root run secret secrets srv tmp usr var vault";
    let root = word.strip_prefix('/').and_then(|path| path.split('/').next());
    word.starts_with("./") || word.starts_with("../") || root.is_some_and(|root| listed(roots, root))
}

/// An image's tag or a plugin's version: `latest`, `v2`, `1.4.2-alpine`, `1055.v1346ba467ba1`.
pub fn is_version(word: &str) -> bool {
    let is_small_number = |part: &str| part.len() <= 4 && is_number(part);
    let is_commit = |part: &str| {
        part.strip_prefix('v')
            .is_some_and(|hash| hash.len() <= 18 && hash.chars().all(|c| c.is_ascii_hexdigit() || c == '_'))
    };
    let is_label = |part: &str| part.len() <= 10 && part.chars().all(|c| c.is_ascii_alphanumeric());
    let mut pieces = word.strip_prefix('v').unwrap_or(word).split(['.', '-', '+']);
    let is_numbered = pieces.next().is_some_and(is_small_number) && pieces.all(|it| is_label(it) || is_commit(it));
    (is_numbered && word.len() <= 40) || listed("latest stable main master dev edge alpine", word)
}

pub fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

/// An error's code, such as `ORA-01017`.
pub fn is_error_code(word: &str) -> bool {
    let digits = word.trim_start_matches(|c: char| c.is_ascii_uppercase());
    (2..=8).contains(&(word.len() - digits.len())) && digits.len() <= 8 && is_number(digits.trim_start_matches('-'))
}

/// A call or a look-up, as in a line of source that a traceback quotes.
pub fn is_code(value: &str) -> bool {
    value.split_once(['(', '[']).is_some_and(|(name, _)| is_language(name)) && value.trim_end().ends_with([')', ']'])
}

pub fn opens_with_placeholder(value: &str) -> bool {
    const STARTS: &[&str] = &[
        MASK,
        "os.environ",
        "os.getenv",
        "process.env",
        "ENV[",
        "ENV.fetch",
        "$(cat",
        "{{",
        "<nil>",
        "<set",
        "<empty>",
        "<none>",
        "<hidden>",
        "<redacted>",
        "[REDACTED",
        "[FILTERED",
        "[hidden",
    ];
    STARTS.iter().any(|start| value.starts_with(start))
}

/// Says where a secret comes from, which a reader needs in order to fix it, or that it is hidden already.
pub fn is_placeholder(value: &str) -> bool {
    let is_variable = |name: &str| {
        let is_bracketed = name.starts_with(['{', '(']);
        let is_allowed =
            |c: char| c.is_ascii_uppercase() || c == '_' || (is_bracketed && (c.is_alphanumeric() || c == '.'));
        name.trim_matches(['{', '}', '(', ')']).chars().all(is_allowed)
    };
    let is_of_a_usage_line = value.strip_prefix('<').and_then(|it| it.strip_suffix('>')).is_some_and(is_variable);
    opens_with_placeholder(value)
        || is_of_a_usage_line
        || value.strip_prefix('$').is_some_and(is_variable)
        || value.chars().all(|c| c == '*')
}
