//! Finds names that are nearly the one asked for, without a look at each.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::OnceLock,
};

#[derive(Default)]
pub struct NameIndex {
    sorted: Vec<String>,
    /// Pairs of a hash from `shortenings` and a place in `sorted`.
    by_shortening: OnceLock<Vec<(u64, usize)>>,
}

impl<T: Into<String>> FromIterator<T> for NameIndex {
    fn from_iter<I: IntoIterator<Item = T>>(names: I) -> Self {
        let mut sorted: Vec<_> = names.into_iter().map(Into::into).collect();
        sorted.sort_unstable();
        sorted.dedup();
        Self { sorted, by_shortening: OnceLock::new() }
    }
}

impl NameIndex {
    pub fn contains(&self, name: &str) -> bool {
        self.starting_with(name).next() == Some(name)
    }

    pub fn starting_with<'a>(&'a self, start: &str) -> impl Iterator<Item = &'a str> {
        let first = self.sorted.partition_point(|name| **name < *start);
        self.sorted[first..].iter().map(String::as_str).take_while(move |name| name.starts_with(start))
    }

    /// The name `word` itself, and those that go on after it with a hyphen.
    pub fn with_the_first_word<'a>(&'a self, word: &str) -> Vec<&'a str> {
        let itself = self.starting_with(word).next().filter(|name| *name == word);
        itself.into_iter().chain(self.starting_with(&format!("{word}-"))).collect()
    }

    /// At least all that differ from this name in case, separators and one slip of the keyboard.
    pub fn near(&self, name: &str) -> Vec<&str> {
        let index = self.by_shortening.get_or_init(|| {
            let names = self.sorted.iter().enumerate();
            let mut pairs: Vec<_> = names.flat_map(|(at, name)| shortenings(name).map(move |it| (it, at))).collect();
            pairs.sort_unstable();
            pairs
        });
        let with_hash = |hash| {
            let first = index.partition_point(|(own, _)| *own < hash);
            index[first..].iter().take_while(move |(own, _)| *own == hash).map(|(_, at)| *at)
        };
        let mut found: Vec<_> = shortenings(name).flat_map(with_hash).collect();
        found.sort_unstable();
        found.dedup();
        found.into_iter().map(|at| &*self.sorted[at]).collect()
    }
}

/// The name, and the name without each one letter. Two names that are one slip apart have one of these in common.
fn shortenings(name: &str) -> impl Iterator<Item = u64> + use<> {
    let letters: Vec<_> = name.to_lowercase().bytes().filter(u8::is_ascii_alphanumeric).collect();
    (0..=letters.len()).map(move |left_out| {
        let rest = [&letters[..left_out], letters.get(left_out + 1..).unwrap_or_default()].concat();
        BuildHasherDefault::<DefaultHasher>::default().hash_one(rest)
    })
}
