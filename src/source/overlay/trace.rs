//! Finds the line of a base, a patch or a kustomization that a rendered field comes from.

use std::{collections::BTreeMap, ops::Range, path::PathBuf};

use super::Overlay;
use crate::source::{
    Edits, FileLine, Rendered, Spot, difference, manifests,
    marker::{self, Marker},
    read_text,
    tree::{self, KeyPath},
    yaml::Lines,
};

/// A text in a patch, a kustomization or a generator's file that may land in a field.
#[derive(Clone)]
pub struct OverlayText {
    pub file: PathBuf,
    pub range: Range<usize>,
    pub text: String,
    line: usize,
    field: KeyPath,
}

impl Overlay {
    pub(in crate::source) fn lines(&self, rendered: &[Rendered], spots: &[Spot]) -> Vec<Option<FileLine>> {
        let line =
            |file: &PathBuf, number| FileLine { file: file.clone(), number, is_of_the_environment: self.owns(file) };
        let line_of = |(spot, mentions): (&Spot, Vec<OverlayText>)| {
            let object = &rendered[spot.object];
            let patched = mentions.iter().min_by_key(|it| (!self.owns(&it.file), it.line));
            patched
                .map(|it| line(&it.file, it.line))
                .or_else(|| Some(line(&object.file, in_its_origin(object, &spot.path)?)))
        };
        spots.iter().zip(self.landed(rendered, spots, &[])).map(line_of).collect()
    }

    /// For each spot, the mentions that land in it. `words` are looked for too, as parts of a longer text.
    pub(super) fn landed(&self, rendered: &[Rendered], spots: &[Spot], words: &[&str]) -> Vec<Vec<OverlayText>> {
        let is_a_manifest = |file: &PathBuf| rendered.iter().any(|it| it.file == *file && !it.is_generated);
        let others = self.files.iter().filter(|file| !is_a_manifest(file));
        let texts: BTreeMap<_, _> = others.filter_map(|file| Some((file, read_text(file).ok()?))).collect();
        let candidates: Vec<_> = spots.iter().map(|spot| mentions(spot, rendered, words, &texts)).collect();

        // From the end, so that a marker moves no place that is still to come.
        let mut places: Vec<_> =
            candidates.iter().flatten().map(|it| (&it.file, it.range.start, it.range.end)).collect();
        places.sort_unstable_by(|a, b| b.cmp(a));
        places.dedup_by(|earlier, kept| earlier.0 == kept.0 && earlier.2 > kept.1);
        places.truncate(marker::MOST);
        let mut edits = Edits::default();
        for (number, &(file, start, end)) in places.iter().enumerate() {
            edits.change(file, |text| Some(Marker::new(number).within(text, start..end)));
        }
        let marked = (!places.is_empty()).then(|| self.render(&edits).ok()).flatten().unwrap_or_default();

        let has_landed = |spot: &Spot, it: &OverlayText| {
            let number = places.iter().position(|place| *place == (&it.file, it.range.start, it.range.end))?;
            let after = &Rendered::counterpart(rendered, spot.object, &marked)?.object;
            let before = tree::get(&rendered[spot.object].object, &it.field);
            Marker::new(number).has_landed(before, tree::get(after, &it.field)).then(|| it.clone())
        };
        spots
            .iter()
            .zip(&candidates)
            .map(|(spot, all)| all.iter().filter_map(|it| has_landed(spot, it)).collect())
            .collect()
    }
}

fn mentions(
    spot: &Spot,
    rendered: &[Rendered],
    words: &[&str],
    texts: &BTreeMap<&PathBuf, String>,
) -> Vec<OverlayText> {
    let mut found = Vec::new();
    for (field, shown) in spot.scalars(rendered) {
        // An image's tag is set apart from its name.
        let tag = shown.rsplit_once(':').filter(|_| field.ends_with(&["image".into()])).map(|(_, tag)| tag);
        let parts = words.iter().copied().filter(|word| shown.contains(word));
        for word in [difference::without_a_hash(&shown)].into_iter().chain(tag).chain(parts) {
            for (&file, text) in texts {
                let ranges = marker::occurrences(text, word).filter(|range| is_a_value(text, range));
                found.extend(ranges.map(|range| {
                    let line = marker::line_at(text, range.start);
                    OverlayText { file: file.clone(), range, text: word.into(), line, field: field.clone() }
                }));
            }
        }
    }
    found
}

/// A marker in a key, a file's name or a patch's path would only stop the render.
fn is_a_value(text: &str, range: &Range<usize>) -> bool {
    let (before, after) = (text[..range.start].rsplit('\n').next().unwrap_or_default(), &text[range.end..]);
    let is_a_key = after.starts_with(": ") || after.starts_with(":\n") || after.starts_with(":\r");
    let is_in_a_name =
        after.starts_with(['-', '.']) && !after[1..].starts_with(char::is_whitespace) || before.ends_with(['-', '.']);
    !is_a_key
        && !is_in_a_name
        && !before.contains("path: /spec")
        && !before.contains("apiVersion:")
        && !before.trim_start().starts_with('#')
}

/// The object as its manifest has it, with that file's text.
pub fn as_written(object: &Rendered) -> Option<(Rendered, String)> {
    let (text, name) = (read_text(&object.file).ok()?, object.reference().name);
    let all = manifests::objects_in(&text, &object.file).ok()?;
    // A prefix or suffix may have been put around its name.
    let own =
        all.into_iter().filter(|it| it.object["kind"] == object.object["kind"] && name.contains(&*it.reference().name));
    Some((own.max_by_key(|it| it.reference().name.len())?, text))
}

fn in_its_origin(object: &Rendered, path: &[String]) -> Option<usize> {
    let Some((written, text)) = as_written(object) else { return line_of_its_generator(object) };
    let path = tree::joined(&written.inside, &tree::translated(path, &object.object, &written.object));
    Lines::of(&text).get(written.document)?.nearest(&path)
}

fn line_of_its_generator(object: &Rendered) -> Option<usize> {
    let (text, name) = (read_text(&object.file).ok()?, object.reference().name);
    let names_it =
        |line: &str| line.split_once("name:").is_some_and(|(_, own)| name.contains(own.trim().trim_matches('"')));
    Some(1 + text.lines().position(names_it).unwrap_or(0))
}
