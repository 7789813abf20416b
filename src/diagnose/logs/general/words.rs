//! Sorts the words of an error into kinds, whatever their order, case or inflection.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use regex::Regex;

use super::names;
use super::vocabulary::{STEMS, Word, Word::*};

static MATCHER: LazyLock<(AhoCorasick, Vec<Word>)> = LazyLock::new(|| {
    let stems = STEMS.iter().flat_map(|&(word, stems)| stems.split_ascii_whitespace().map(move |stem| (stem, word)));
    let (stems, words): (Vec<String>, Vec<Word>) =
        stems.map(|(stem, word)| (format!(" {}", stem.replace(['_', '.'], " ")), word)).unzip();
    let mut builder = AhoCorasick::builder();
    (builder.kind(Some(aho_corasick::AhoCorasickKind::ContiguousNFA)).build(stems).expect("the stems are few"), words)
});

/// Type names whose parts would be taken for words about settings.
const IDIOMS: [&str; 4] = ["IllegalArgument", "ArgumentError", "ArgumentException", "Option::"];

/// In "ProxyConfigReconciler" or "snapshot controller", the topic only says which part of the program speaks.
const COMPONENTS: [&str; 7] = ["controller", "reconciler", "informer", "watcher", "observer", "syncer", "operator"];
const TOPICS: [Word; 7] = [Config, SettingTerm, Value, Store, Migration, Certificate, Credential];

/// The kernel's words for EINVAL, as runtimes pass them on. A program that means its own argument goes on to name it.
static EINVAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(?:EINVAL|\b22)\W{1,3}invalid argument|(?:: |- |\()invalid argument\s*(?:$|[()@.,;])")
        .expect("the pattern is valid")
});

#[derive(Clone, Copy, Default)]
pub struct WordSet(u64);

impl WordSet {
    /// Of names, only so much counts as says what kind of thing they are.
    pub fn of(text: &str) -> Self {
        let text = &*EINVAL.replace_all(text, " ");
        let words = Self::of_clauses(text);
        // A long chain of wrappers names a module at one end and something missing at the other.
        let lacks = |words: Self| words.has(Library) && words.has_any(&[Absent, Unloadable]);
        let is_close = || {
            let clauses: Vec<_> = text.split(": ").map(Self::of_clauses).collect();
            clauses.len() < 3 || clauses.windows(2).any(|pair| lacks(pair[0].and(pair[1])))
        };
        words.with(LibraryLacking, lacks(words) && is_close())
    }

    fn of_clauses(text: &str) -> Self {
        let parts = names::take_apart(text);
        let of_files = Self::in_any_part_of(&parts.files).only(&[Config, Value, Store, StoreFile, Migration, Library]);
        let of_identifiers = Self::in_any_part_of(&parts.identifiers).only(&[Value]);
        let words = Self::in_any_part_of(&parts.prose).and(of_files).and(of_identifiers);
        let tokens = || text.split(' ');
        words
            .with(SettingName, names_a_setting(text))
            .with(Migration, tokens().any(is_numbered_script))
            .with(Absolute, parts.files.split(' ').any(|file| file.starts_with('/')))
            .with(Key, tokens().any(is_key))
            .with(SettingTerm, tokens().any(|token| token.starts_with(['"', '\'', '`']) && is_key(token)))
            .with(
                Library,
                tokens().any(|token| token.len() > 4 && token.starts_with("lib") && !token.contains(['/', ':'])),
            )
    }

    /// Also inside names, as in the frame `loadConfigFile`.
    pub fn in_any_part_of(text: &str) -> Self {
        let (matcher, word_of) = &*MATCHER;
        let plain = IDIOMS.iter().fold(text.to_owned(), |text, idiom| text.replace(idiom, " "));
        let spaced = spaced(&plain);
        matcher.find_overlapping_iter(&spaced).fold(Self::default(), |all, hit| {
            let (word, next) = (word_of[hit.pattern()], spaced[hit.end() - 1..].split(' ').nth(1));
            let names_a_component = TOPICS.contains(&word) && next.is_some_and(|next| COMPONENTS.contains(&next));
            all.with(word, !names_a_component)
        })
    }

    fn only(self, kinds: &[Word]) -> Self {
        kinds.iter().fold(Self::default(), |kept, &word| kept.with(word, self.has(word)))
    }

    pub fn with(self, word: Word, is_so: bool) -> Self {
        Self(self.0 | u64::from(is_so) << word as u8)
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn has(self, word: Word) -> bool {
        self.0 & 1 << word as u8 != 0
    }

    pub fn has_any(self, words: &[Word]) -> bool {
        words.iter().any(|&word| self.has(word))
    }
}

/// Lower-case words between single spaces: `loadYAMLFile` becomes ` load yaml file `.
fn spaced(text: &str) -> String {
    let bytes = text.as_bytes();
    let mut spaced = String::from(" ");
    for (at, byte) in bytes.iter().enumerate() {
        let opens_word = at > 0
            && byte.is_ascii_uppercase()
            && (bytes[at - 1].is_ascii_lowercase() || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase));
        if (opens_word || !byte.is_ascii_alphanumeric()) && !spaced.ends_with(' ') {
            spaced.push(' ');
        }
        if byte.is_ascii_alphanumeric() {
            spaced.push(byte.to_ascii_lowercase().into());
        }
    }
    spaced + " "
}

/// `max_senders` or `pool.size`, but not a file such as `users.csv`.
fn is_key(token: &str) -> bool {
    let name = token.trim_matches(['"', '\'', '`', ':', ',', '.']);
    let is_compound = name.rsplit_once('.').map_or(name.contains('_'), |(_, last)| last.len() > 3 && last != "json");
    is_compound && name.bytes().all(|byte| byte.is_ascii_lowercase() || b"_.".contains(&byte))
}

/// `V12__coupons.sql` or `db/0012_coupons.up.sql:3:`
fn is_numbered_script(token: &str) -> bool {
    let name = token.split_once(".sql").and_then(|(path, _)| path.rsplit(['/', ':', '"', '\'']).next());
    name.is_some_and(|name| name.trim_start_matches('V').starts_with(|c: char| c.is_ascii_digit()))
}

fn names_a_setting(text: &str) -> bool {
    let mut tokens = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
    tokens.any(|token| {
        let is_flag = token.strip_prefix("--").is_some_and(|name| name.starts_with(|c: char| c.is_ascii_lowercase()));
        is_flag && token != "--help" || names::is_a_variable(token)
    })
}
