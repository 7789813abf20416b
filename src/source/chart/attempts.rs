//! The edits to a chart's values that could bring about a change in what it renders.

use std::{collections::BTreeSet, sync::LazyLock};

use regex::Regex;
use serde_json::Value;

use super::{
    Chart, template,
    trace::{self, Landing, Markers},
    values::Values,
};
use crate::source::{
    Attempt, Edits, Rendered, Spot, files,
    marker::{self, Marker},
    tree::{self, KeyPath, TreeAction, TreeChange},
};

/// Each takes a render.
const MOST_ATTEMPTS: usize = 3;
/// Keys that every workload has, and that no value is named after.
const TOO_GENERAL: [&str; 5] = ["spec", "template", "metadata", "jobTemplate", "name"];

/// A change to a value that is named like a field above the one to change. `marker` shows whether it leads there.
struct ByName {
    change: TreeChange,
    /// The same, but it sets all that the field has. Some charts drop their default once a value has any key.
    whole: Option<TreeChange>,
    marker: Marker,
}

impl Chart {
    pub(in crate::source) fn attempts(
        &self,
        rendered: &[Rendered],
        object: usize,
        changes: &[TreeChange],
    ) -> Vec<Vec<Attempt>> {
        let in_the_values = self.in_the_values(rendered, object, changes).unwrap_or_default();
        vec![in_the_values, template::attempts(self, &rendered[object], changes)]
    }

    fn in_the_values(&self, rendered: &[Rendered], position: usize, changes: &[TreeChange]) -> Option<Vec<Attempt>> {
        let (values, object) = (Values::of(self, &Edits::default()).ok()?, &rendered[position].object);
        let (names, mut markers) = (self.names_in_use(&rendered[position], &values)?, Markers::default());
        let mut of_one = |change: &TreeChange| {
            let around = [&change.path[..], change.parent()].map(|path| Spot::at(position, path));
            let by_text: Vec<_> = around.iter().flat_map(|spot| markers.add_for(spot, rendered, &values)).collect();
            (by_text, by_name(change, object, &names, &values, &mut markers))
        };
        let candidates: Vec<_> = changes.iter().map(&mut of_one).collect();
        let marked = markers.render(self, &values)?;
        let marked = &Rendered::counterpart(rendered, position, &marked)?.object;

        let choices_for = |(change, (by_text, by_name)): (&TreeChange, (Vec<Landing>, Vec<ByName>))| {
            let mut choices = following(change, &trace::landed(by_text, object, marked), object, &values);
            let place = if matches!(change.action, TreeAction::Insert(_)) { change.parent() } else { &change.path };
            let leads_there = |it: &ByName| it.marker.has_landed(tree::get(object, place), tree::get(marked, place));
            choices
                .extend(by_name.into_iter().filter(leads_there).flat_map(|it| [Some(it.change), it.whole]).flatten());
            choices
        };
        let choices: Vec<_> = changes.iter().zip(candidates).map(choices_for).collect();
        let mut attempts: Vec<Attempt> = Vec::new();
        for round in 0..choices.iter().map(Vec::len).max()? {
            let chosen: Option<Vec<_>> = choices.iter().map(|all| all.get(round).or(all.last()).cloned()).collect();
            let edits = values.edits_for(&chosen?).filter(|edits| attempts.iter().all(|it| it.edits != *edits));
            attempts.extend(edits.map(|edits| Attempt { edits, remark: None }));
        }
        attempts.truncate(MOST_ATTEMPTS);
        Some(attempts)
    }

    /// The values that this object's template or a helper beside it may read, whether or not anybody sets them.
    fn names_in_use(&self, object: &Rendered, values: &Values) -> Option<BTreeSet<KeyPath>> {
        static VALUE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\.Values\.([\w.]*\w)").expect("the pattern is valid"));
        let (part, file) = self.parts().template(&object.file)?;
        let is_a_helper =
            |file: &std::path::PathBuf| file.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"_"));
        let helpers = files::below(&part.folder.join("templates")).into_iter().filter(is_a_helper);
        let text: String = helpers.chain([file]).filter_map(|file| files::read_text(&file).ok()).collect();

        let mentioned = VALUE.captures_iter(&text).map(|found| tree::joined(&part.at, &tree::path(&found[1])));
        let own = tree::nodes(tree::get(&values.merged, &part.at).unwrap_or(&Value::Null), &part.at);
        let is_read = |path: &KeyPath| path.last().is_some_and(|key| text.contains(&format!(".{key}")));
        let set = own.into_iter().map(|(path, _)| path).filter(is_read);
        Some(mentioned.chain(set).filter(|path| tree::up_to_a_list(&values.merged, path).len() == path.len()).collect())
    }
}

/// The changes to the values that land at or beside the field.
fn following(change: &TreeChange, landings: &[Landing], object: &Value, values: &Values) -> Vec<TreeChange> {
    let mut choices = Vec::new();
    let old = tree::get(object, &change.path).and_then(tree::text_of);
    if let (TreeAction::Set(new), Some(old)) = (&change.action, &old) {
        let at_it = landings.iter().filter(|it| it.field == change.path);
        choices
            .extend(at_it.filter_map(|it| Some(TreeChange::set(it.value.clone(), substitute(it, old, new, values)?))));
        let renamed = trace::key_named(landings, old).zip(new.as_str());
        choices.extend(renamed.map(|(path, new)| TreeChange { path, action: TreeAction::RenameKey(new.into()) }));
    }
    // The chart copies a part of the values, so the same change can be made to that.
    let copied_from = |part: &[String]| {
        landings.iter().find_map(|it| Some(it.value.strip_suffix(it.field.strip_prefix(part)?)?.to_vec()))
    };
    let (parent, key) = (change.parent(), &change.path[change.parent().len()..]);
    let copied = match &change.action {
        TreeAction::Insert(_) => landings.iter().find_map(|it| {
            let item = copied_from(it.field.get(..=parent.len())?)?;
            let list = &item[..item.len().checked_sub(1)?];
            tree::get(&values.merged, list)?.is_array().then(|| tree::joined(list, key))
        }),
        TreeAction::Set(_) if !choices.is_empty() => None,
        _ => copied_from(&change.path).or_else(|| Some(tree::joined(&copied_from(parent)?, key))),
    };
    choices.extend(copied.map(|path| change.at(path)));
    choices
}

/// What the value must be, for the field to become `new`.
fn substitute(landing: &Landing, old: &str, new: &Value, values: &Values) -> Option<Value> {
    let (new_text, was) = (tree::text_of(new)?, tree::get(&values.merged, &landing.value)?);
    let text = match marker::occurrences(&landing.text, old).next() {
        Some(range) => marker::with(&landing.text, range, &new_text),
        None => marker::replacement(old, &landing.text, &new_text)?.to_owned(),
    };
    let as_a_number = text.parse::<u64>().ok().filter(|number| was.is_number() && number.to_string() == text);
    Some(if text == new_text && !was.is_string() { new.clone() } else { as_a_number.map_or(text.into(), Value::from) })
}

fn by_name(
    change: &TreeChange,
    object: &Value,
    names: &BTreeSet<KeyPath>,
    values: &Values,
    markers: &mut Markers,
) -> Vec<ByName> {
    let (keys, new) = match &change.action {
        TreeAction::Set(new) => (&change.path[..], new),
        TreeAction::Insert(new) => (change.parent(), new),
        _ => return Vec::new(),
    };
    let mut after = object.clone();
    change.apply(&mut after);
    let first = keys.iter().rposition(|key| key.parse::<usize>().is_ok()).map_or(0, |item| item + 1);
    let mut found = Vec::new();
    for depth in (first..keys.len()).rev().filter(|&depth| !TOO_GENERAL.contains(&&*keys[depth])) {
        for name in names.iter().filter(|name| name.last().is_some_and(|last| is_named_after(last, &keys[depth]))) {
            let Some(own) = in_the_value(change, depth, name, values) else { continue };
            let marked = |marker: Marker| own.with_value(|value| marked(value, marker));
            let is_inner = depth + 1 < keys.len() && !new.is_object();
            let whole = tree::get(&after, &keys[..=depth])
                .filter(|_| is_inner)
                .map(|it| TreeChange::set(name.clone(), it.clone()));
            found.extend(markers.add(&own.path, marked).map(|marker| ByName { change: own.clone(), whole, marker }));
        }
    }
    found
}

/// As extraVolumes and podSecurityContext are.
fn is_named_after(value: &str, field: &str) -> bool {
    let (value, field) = (value.to_lowercase(), field.to_lowercase());
    value.ends_with(&field) || field == "env" && (value.ends_with("envs") || value.ends_with("envvars"))
}

/// The change, with this value in the place of the key at `depth`. `None` if the value has another shape.
fn in_the_value(change: &TreeChange, depth: usize, name: &[String], values: &Values) -> Option<TreeChange> {
    let own = change.at(tree::joined(name, &change.path[depth + 1..]));
    match (&change.action, tree::get(&values.merged, own.parent()).unwrap_or(&Value::Null)) {
        // Many charts take variables as a map.
        (TreeAction::Insert(item), Value::Object(_)) => Some(TreeChange::set(
            tree::joined(own.parent(), &[item["name"].as_str()?.into()]),
            item.get("value")?.clone(),
        )),
        (TreeAction::Insert(_), Value::Array(_) | Value::Null) => Some(own),
        (TreeAction::Set(new), Value::Object(_) | Value::Null) => {
            let was = tree::get(&values.merged, &own.path).unwrap_or(&Value::Null);
            (was.is_null() || (was.is_object(), was.is_array()) == (new.is_object(), new.is_array())).then_some(own)
        }
        _ => None,
    }
}

/// With the marker on its name, or else on its first scalar.
fn marked(value: &Value, marker: Marker) -> Value {
    let scalars = tree::scalars(value, &[]);
    let place = scalars.iter().find(|(path, _)| *path == ["name"]).or(scalars.first());
    let Some((path, _)) = place.filter(|(path, _)| !path.is_empty()) else { return marker.on_a_value(value) };
    let mut marked = value.clone();
    TreeChange::set(path.clone(), marker.on_a_value(tree::get(value, path).unwrap_or(value))).apply(&mut marked);
    marked
}
