//! Settings that no fix may turn back, since they may guard something or choose whose data is used.

use super::names;

const POSITIONS: [&str; 15] = [
    "", "0", "1", "true", "false", "yes", "no", "on", "off", "none", "enable", "enabled", "disable", "disabled",
    "trust",
];
/// How the words in the name of a protection begin.
const OF_A_PROTECTION: [&str; 12] =
    ["allow", "auth", "disable", "dry", "enable", "encrypt", "insecure", "secur", "skip", "ssl", "tls", "verify"];
/// How the words begin in the name of a setting that says where data is, or as whom it is reached.
const OF_A_PLACE: [&str; 16] = [
    "addr", "bucket", "database", "dir", "dsn", "endpoint", "host", "key", "name", "pass", "path", "server", "token",
    "uri", "url", "user",
];

pub fn is_a_switch(value: &str) -> bool {
    POSITIONS.contains(&value.to_lowercase().as_str())
}

/// Whether it is a size, a time, a level or the like.
pub fn is_a_plain_value(name: &str, value: &str) -> bool {
    let has_a_word =
        |starts: &[&str]| names::words(name).iter().any(|word| starts.iter().any(|it| word.starts_with(it)));
    let is_a_place = has_a_word(&OF_A_PLACE) || value.contains(['/', ':', '@']) || names::has_a_stage(value);
    !is_a_switch(value) && !has_a_word(&OF_A_PROTECTION) && !is_a_place
}

/// Stricter, for a value that a fix puts back: an amount that identifies nothing, or how to log.
pub fn is_safe_to_restore(name: &str, value: &str) -> bool {
    const OF_AN_IDENTITY: [&str; 9] =
        ["account", "db", "id", "index", "partition", "project", "shard", "tenant", "version"];
    let has_a_word = |words: &[&str]| names::words(name).iter().any(|word| words.contains(&&**word));
    let unit = value.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let is_an_amount = unit.len() < value.len() && unit.len() <= 4 && !has_a_word(&OF_AN_IDENTITY);
    is_a_plain_value(name, value) && (is_an_amount || has_a_word(&["log", "logging", "loglevel"]))
}
