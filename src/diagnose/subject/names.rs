//! Whether one name is likely to have been meant for another.

/// The words by which one stage, or one side of a pair, is told from another.
const STAGES: [&str; 26] = [
    "prod",
    "production",
    "prd",
    "nprod",
    "nonprod",
    "preprod",
    "live",
    "stage",
    "staging",
    "stg",
    "dev",
    "development",
    "test",
    "testing",
    "qa",
    "uat",
    "sandbox",
    "demo",
    "canary",
    "blue",
    "green",
    "primary",
    "replica",
    "backup",
    "old",
    "new",
];

/// `HTTPS_PORT` is no plural of `HTTP_PORT`.
const SECURED_BY_AN_S: [&str; 10] = ["amqp", "ftp", "grpc", "http", "imap", "ldap", "mqtt", "redis", "smtp", "ws"];

const LONG_WORD: usize = 7;
/// Shorter words that every cluster has.
const COMMON_WORDS: [&str; 30] = [
    "admin", "cache", "client", "config", "data", "host", "http", "kafka", "level", "linux", "login", "mongo", "mysql",
    "name", "path", "port", "proxy", "queue", "redis", "runner", "script", "search", "secret", "server", "start",
    "token", "url", "user", "worker", "yaml",
];

/// What a wanted name comes close to, among those that exist.
pub enum Closest<'a> {
    None,
    One(&'a str),
    /// No fix may choose between them.
    Several(Vec<&'a str>),
}

impl<'a> Closest<'a> {
    fn of(mut names: Vec<&'a str>) -> Self {
        names.sort_unstable();
        names.dedup();
        match names[..] {
            [] => Self::None,
            [only] => Self::One(only),
            _ => Self::Several(names),
        }
    }

    pub fn or_else(self, other: impl FnOnce() -> Self) -> Self {
        if matches!(self, Self::None) { other() } else { self }
    }
}

/// The names that differ from `wanted` by a slip of the keyboard, or in case and separators.
pub fn misspellings<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Closest<'a> {
    Closest::of(names.into_iter().filter(|name| is_a_slip(wanted, name)).collect())
}

/// The names that differ from `wanted` by a prefix, as a Helm release gives its objects.
pub fn prefixed<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Closest<'a> {
    let extends = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|prefix| prefix.ends_with(['-', '_']));
    Closest::of(names.into_iter().filter(|name| extends(name, wanted) || extends(wanted, name)).collect())
}

/// The names that add a word to `wanted`, such as a region, version or role. None of them is a sure match.
pub fn variants<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let adds_a_word = |name: &&str| name.strip_prefix(wanted).is_some_and(|rest| rest.starts_with(['-', '_', '.']));
    let mut variants: Vec<_> = names.into_iter().filter(adds_a_word).collect();
    variants.sort_unstable();
    variants
}

/// The names that differ from `wanted` by a usual word for the same thing, as DB_PASS from DATABASE_PASSWORD.
pub fn synonyms<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Closest<'a> {
    let meaning = |name: &str| {
        let usual = |word: &str| match word {
            "db" => "database".to_owned(),
            "uri" => "url".to_owned(),
            "pass" | "passwd" | "pwd" => "password".to_owned(),
            "username" => "user".to_owned(),
            "hostname" => "host".to_owned(),
            "addr" => "address".to_owned(),
            other => other.to_owned(),
        };
        words(name).iter().map(|word| usual(word)).collect::<Vec<_>>()
    };
    Closest::of(names.into_iter().filter(|name| *name != wanted && meaning(name) == meaning(wanted)).collect())
}

pub fn is_a_slip(a: &str, b: &str) -> bool {
    if a == b {
        return false;
    }
    let (a, b) = (words(a), words(b));
    if a.concat() == b.concat() {
        return true;
    }
    let mut differing = a.iter().zip(&b).filter(|(a, b)| a != b);
    a.len() == b.len() && differing.next().is_some_and(|(a, b)| is_a_misspelt_word(a, b)) && differing.next().is_none()
}

/// A slip that makes no other name: `postgress` for `postgres`, but not `db-nprod` for `db-prod`.
pub fn is_surely_a_slip(a: &str, b: &str) -> bool {
    let (a_words, b_words) = (words(a), words(b));
    let mut differing = a_words.iter().zip(&b_words).filter(|(a, b)| a != b);
    is_a_slip(a, b)
        && numbers(a).eq(numbers(b))
        && (a_words.concat() == b_words.concat() || differing.all(|(a, b)| is_no_other_word(a, b)))
}

/// `shard-1-2` is not `shard-12`.
fn numbers(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty())
}

/// Takes words that are one slip apart. Names are told apart by a letter at either end, or by another letter.
fn is_no_other_word(a: &str, b: &str) -> bool {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    let is_swapped = a.len() == b.len() && sorted_letters(a) == sorted_letters(b);
    let is_doubled = a.len() != b.len() && without_repeats(a) == without_repeats(b);
    let is_a_plural = long.strip_suffix('s') == Some(short) && !SECURED_BY_AN_S.contains(&short);
    let lacks_an_inner_letter = a.len() != b.len() && !long.starts_with(short) && !long.ends_with(short);
    // Short names of people and places are often one letter apart, as Marin and Martin or Ana and Anna are.
    let is_no_name = long.len() >= LONG_WORD || [a, b].iter().any(|word| COMMON_WORDS.contains(word));
    // So are models and sizes, as m5large and m5xlarge are.
    let is_a_word = is_no_name && !long.contains(|c: char| c.is_ascii_digit());
    let is_a_slip = is_swapped || is_a_plural || (is_doubled || lacks_an_inner_letter) && is_a_word;
    is_a_slip && !is_a_stage(a) && !is_a_stage(b)
}

fn sorted_letters(word: &str) -> Vec<char> {
    let mut letters: Vec<_> = word.chars().collect();
    letters.sort_unstable();
    letters
}

fn without_repeats(word: &str) -> Vec<char> {
    let mut letters: Vec<_> = word.chars().collect();
    letters.dedup();
    letters
}

pub fn is_a_stage(word: &str) -> bool {
    STAGES.contains(&word)
}

pub fn has_a_stage(name: &str) -> bool {
    words(name).iter().any(|word| is_a_stage(word))
}

pub fn words(name: &str) -> Vec<String> {
    name.split(['-', '_', '.', '/']).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// Short words that differ in one letter are mostly other words: API and APP, or eu and us. So are numbered ones.
fn is_a_misspelt_word(a: &str, b: &str) -> bool {
    let digits = |word: &str| word.chars().filter(char::is_ascii_digit).collect::<String>();
    let letters = |word: &str| {
        let mut letters = sorted_letters(word);
        letters.dedup();
        letters
    };
    let length = a.len().max(b.len());
    // A swapped or doubled letter brings no new one, and rarely makes another word.
    let shortest = match (letters(a) == letters(b), a.len() == b.len()) {
        (true, _) => 3,
        (false, false) => 4,
        (false, true) => 6,
    };
    digits(a) == digits(b) && length >= shortest && strsim::damerau_levenshtein(a, b) == 1
}

/// "a", "a and b", or "a, b, c and 4 more".
pub fn list(names: impl IntoIterator<Item = impl ToString>) -> String {
    const SHOWN: usize = 5;
    let mut names: Vec<_> = names.into_iter().map(|name| name.to_string()).collect();
    if names.len() > SHOWN {
        let more = names.drain(SHOWN - 1..).len();
        names.push(format!("{more} more"));
    }
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_size_or_protocol_is_no_sure_slip() {
        assert!(!is_surely_a_slip("pool-m5xlarge", "pool-m5large") && !is_surely_a_slip("HTTP_PORT", "HTTPS_PORT"));
    }

    #[test]
    fn slips_are_told_from_other_names() {
        let slips = [
            ("DATABASE_URL", "DATABASE_ULR"),
            ("log-level", "log_level"),
            ("DB_HOST", "dbhost"),
            ("postgres", "postgress"),
            ("linux", "linx"),
            ("config.yaml", "config.yml"),
            ("fast-ssd", "fast-sdd"),
        ];
        for (a, b) in slips {
            assert!(is_a_slip(a, b) && is_a_slip(b, a), "{a} {b}");
        }
        let others = [
            ("API_URL", "APP_URL"),
            ("DB_HOST", "DB_PORT"),
            ("redis-1", "redis-2"),
            ("shard1", "shard"),
            ("eu-west", "us-west"),
            ("cart", "card"),
            ("DB_URL", "DB_URL_OLD"),
            ("same", "same"),
        ];
        for (a, b) in others {
            assert!(!is_a_slip(a, b) && !is_a_slip(b, a), "{a} {b}");
        }
    }

    #[test]
    fn a_slip_is_sure_only_if_it_makes_no_other_name() {
        let sure = ["URL ULR", "log-level log_level", "postgres postgress", "linux linx", "a.yaml a.yml", "flag flags"];
        let unsure = [
            "db-prod db-nprod",
            "db-prod db-prdo",
            "tenanta tenantb",
            "orders ordersb",
            "shard-1-2 shard-12",
            "marin martin",
        ];
        for (pairs, is_sure) in [(sure, true), (unsure, false)] {
            for (a, b) in pairs.map(|pair| pair.split_once(' ').unwrap()) {
                assert!(is_a_slip(a, b), "{a} {b}");
                assert_eq!([is_surely_a_slip(a, b), is_surely_a_slip(b, a)], [is_sure; 2], "{a} {b}");
            }
        }
    }
}
