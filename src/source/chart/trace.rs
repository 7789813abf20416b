//! Finds the values that land in a rendered field.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Chart, template, values::Values};
use crate::source::{
    Edits, FileLine, Rendered, Spot,
    marker::{self, Marker},
    tree::{self, KeyPath, TreeChange},
};

/// Values with markers in them, to lay on top of the real ones.
#[derive(Default)]
pub struct Markers {
    all: BTreeMap<KeyPath, (Marker, TreeChange)>,
}

/// A value that lands in a field.
#[derive(Clone)]
pub struct Landing {
    pub value: KeyPath,
    /// As far as it shows in the field, which for an empty tag is what the chart puts in its place.
    pub text: String,
    pub field: KeyPath,
    marker: Marker,
}

impl Markers {
    /// A place that has a marker already keeps it.
    pub fn add(&mut self, place: &[String], change: impl FnOnce(Marker) -> TreeChange) -> Option<Marker> {
        let marker = Some(self.all.len()).filter(|&number| number < marker::MOST).map(Marker::new)?;
        Some(self.all.entry(place.to_vec()).or_insert_with(|| (marker, change(marker))).0)
    }

    /// Marks each value that may land in a scalar of this spot.
    pub fn add_for(&mut self, spot: &Spot, rendered: &[Rendered], values: &Values) -> Vec<Landing> {
        let (leaves, mut candidates) = (tree::nodes(&values.merged, &[]), Vec::new());
        for (field, shown) in spot.scalars(rendered) {
            for (path, value) in &leaves {
                let Some(text) = may_land(path, value, &field, &shown) else { continue };
                let marked = |marker: Marker| match marker::occurrences(&text, &shown).next() {
                    Some(range) if text != shown => marker.within(&text, range).into(),
                    _ => marker.on_a_value(value),
                };
                let marker = self.add(path, |marker| TreeChange::set(path.clone(), marked(marker)));
                candidates.extend(marker.map(|marker| Landing {
                    value: path.clone(),
                    text,
                    field: field.clone(),
                    marker,
                }));
            }
        }
        candidates
    }

    /// A chart may refuse a marker, as it does a wrong value. Then only the environment's values get one.
    pub fn render(&self, chart: &Chart, values: &Values) -> Option<Vec<Rendered>> {
        let with = |changes: &[&TreeChange]| {
            let (mut marked, mut on_top) = (values.merged.clone(), Value::Null);
            let made: Vec<_> = changes.iter().filter(|change| change.apply(&mut marked).is_some()).collect();
            for whole in made.iter().map(|change| tree::up_to_a_list(&marked, &change.path)) {
                TreeChange::set(whole.to_vec(), tree::get(&marked, whole)?.clone()).apply(&mut on_top);
            }
            (!made.is_empty()).then(|| chart.render_with(&Edits::default(), Some(&on_top)).ok())?
        };
        let all: Vec<_> = self.all.values().map(|(_, change)| change).collect();
        let own: Vec<_> = all.iter().copied().filter(|change| values.is_of_the_environment(&change.path)).collect();
        with(&all).or_else(|| (own.len() < all.len()).then(|| with(&own))?)
    }
}

/// The value's text, if that is the scalar, a part of it, or a text that holds it.
fn may_land(path: &[String], value: &Value, field: &[String], shown: &str) -> Option<String> {
    if path.last()? == "tag" && field.last()? == "image" && (value.is_null() || *value == "") {
        return Some(shown.rsplit_once(':')?.1.to_owned());
    }
    let text = tree::text_of(value)?;
    let is_in = |outer: &str, inner: &str| marker::occurrences(outer, inner).next().is_some();
    // Helm writes a large number as 1.048576e+07.
    let is_the_number =
        |number: f64| shown.split(['=', ' ', ':', '\n', '"', '\'']).any(|word| word.parse() == Ok(number));
    let lands = match value {
        Value::Bool(_) => text == shown && path.last() == field.last(),
        Value::Number(number) => is_in(shown, &text) || number.as_f64().is_some_and(is_the_number),
        _ => is_in(shown, &text) || shown.len() > 2 && text.contains([' ', '\n']) && is_in(&text, shown),
    };
    lands.then_some(text)
}

/// Those of the candidates whose marker has come out in its field.
pub fn landed(candidates: Vec<Landing>, before: &Value, after: &Value) -> Vec<Landing> {
    let has_landed = |it: &Landing| it.marker.has_landed(tree::get(before, &it.field), tree::get(after, &it.field));
    candidates.into_iter().filter(has_landed).collect()
}

/// The list item that holds this spot. Its name may be a key among the values, which no marker can follow.
pub fn item_of(spot: &Spot) -> Option<Spot> {
    let is_an_item = spot.path.len() > 1 && spot.path[spot.path.len() - 2].parse::<usize>().is_ok();
    is_an_item.then(|| Spot::at(spot.object, &spot.path[..spot.path.len() - 1]))
}

/// The value whose key is this text.
pub fn key_named(landings: &[Landing], text: &str) -> Option<KeyPath> {
    landings.iter().find_map(|it| Some(it.value[..=it.value.iter().rposition(|key| key == text)?].to_vec()))
}

impl Chart {
    pub(in crate::source) fn lines(&self, rendered: &[Rendered], spots: &[Spot]) -> Vec<Option<FileLine>> {
        let Ok(values) = Values::of(self, &Edits::default()) else { return Vec::new() };
        let mut markers = Markers::default();
        let mut candidates_of = |spot: &Spot| markers.add_for(spot, rendered, &values);
        let candidates: Vec<_> =
            spots.iter().map(|spot| (candidates_of(spot), item_of(spot).map(|it| candidates_of(&it)))).collect();
        let marked = markers.render(self, &values).unwrap_or_default();

        let line_of = |(spot, (own, of_its_item)): (&Spot, (Vec<Landing>, Option<Vec<Landing>>))| {
            let object = &rendered[spot.object].object;
            let confirmed = |candidates: Vec<Landing>| match Rendered::counterpart(rendered, spot.object, &marked) {
                Some(marked) => landed(candidates, object, &marked.object),
                None => candidates.into_iter().filter(|it| is_plainly_its_source(it, object, &values)).collect(),
            };
            let by_its_key = || {
                let shown = tree::text_of(tree::get(object, &spot.path)?)?;
                values.line_of(&key_named(&confirmed(of_its_item?), &shown)?, 0)
            };
            // An object of a kind that is not served is mended where it is switched on.
            let by_its_switch = || {
                let switches =
                    (spot.path == ["apiVersion"]).then(|| template::switches(self, &rendered[spot.object]))??;
                let is_on = |path: &&KeyPath| tree::get(&values.merged, path) == Some(&Value::Bool(true));
                values.line_of(switches.iter().filter(is_on).find(|path| values.is_of_the_environment(path))?, 0)
            };
            let in_the_values = best_line(confirmed(own), object, &values).or_else(by_its_key).or_else(by_its_switch);
            in_the_values.or_else(|| template::line_of(self, &rendered[spot.object], &spot.path))
        };
        spots.iter().zip(candidates).map(line_of).collect()
    }
}

/// For a chart that takes no marker: the environment has the very text.
fn is_plainly_its_source(candidate: &Landing, object: &Value, values: &Values) -> bool {
    let shown = tree::get(object, &candidate.field).and_then(tree::text_of);
    values.is_of_the_environment(&candidate.value) && shown.is_some_and(|shown| shown == candidate.text)
}

/// The environment's comes first. Of the parts of one text it is the last, such as an image's tag.
fn best_line(landings: Vec<Landing>, object: &Value, values: &Values) -> Option<FileLine> {
    let with_its_line = |it: Landing| {
        let shown = tree::text_of(tree::get(object, &it.field)?)?;
        let within = marker::occurrences(&it.text, &shown).next().filter(|_| it.text.contains('\n'));
        let line = values.line_of(&it.value, within.map_or(0, |range| marker::line_at(&it.text, range.start)))?;
        Some((line, shown.len() - shown.rfind(&it.text).unwrap_or(shown.len()), it.field))
    };
    let all: Vec<_> = landings.into_iter().filter_map(with_its_line).collect();
    let is_one_field = all.iter().all(|(.., field)| *field == all[0].2);
    let order = |(line, from_the_end, _): &(FileLine, usize, KeyPath)| {
        (!line.is_of_the_environment, if is_one_field { *from_the_end } else { 0 }, line.number)
    };
    all.into_iter().min_by_key(order).map(|(line, ..)| line)
}
