//! Finds and edits a field in a chart's template, for when no value leads there.

use std::{path::PathBuf, sync::LazyLock};

use regex::{Captures, Regex};
use serde_json::Value;

use super::Chart;
use crate::source::{
    Attempt, Edits, FileLine, Rendered, manifests, marker, read_text,
    tree::{self, KeyPath, TreeAction, TreeChange},
};

const REMARK: &str = "No value of the chart leads there, so this edits its template.";
const STAND_IN: &str = "poddiagAction";
static ACTION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?s)\{\{.*?\}\}").expect("the pattern is valid"));

pub fn line_of(chart: &Chart, object: &Rendered, path: &[String]) -> Option<FileLine> {
    let (part, file) = chart.parts().template(&object.file)?;
    let (file, number) = match &part.archive {
        Some(archive) => (archive.clone(), 1),
        None => (file.clone(), 1 + follow(&Vec::from_iter(read_text(&file).ok()?.lines()), &object.object, path)),
    };
    Some(FileLine { file, number, is_of_the_environment: false })
}

pub fn values_in(template: &str) -> Vec<KeyPath> {
    static VALUE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\.Values\.([\w.]+)").expect("the pattern is valid"));
    VALUE.captures_iter(template).map(|found| found[1].split('.').map(String::from).collect()).collect()
}

/// The values in the conditions above the object's `kind`, the nearest first.
pub fn switches(chart: &Chart, object: &Rendered) -> Option<Vec<KeyPath>> {
    let (part, file) = chart.parts().template(&object.file)?;
    let text = read_text(&file).ok()?;
    let lines = Vec::from_iter(text.lines());
    let above = lines.get(..follow(&lines, &object.object, &[]))?.iter().rev();
    let conditions = above.filter(|line| line.trim_start_matches([' ', '{', '-']).starts_with("if "));
    Some(conditions.flat_map(|line| values_in(line)).map(|path| tree::joined(&part.at, &path)).collect())
}

/// A template is no YAML until it is rendered, so this goes down its lines, from each key of the path to the next.
fn follow(lines: &[&str], object: &Value, path: &[String]) -> usize {
    let has_key = |line: &str, key: &str| {
        let mut before =
            marker::occurrences(line, key).filter(|it| line[it.end..].starts_with(':')).map(|it| &line[..it.start]);
        before.any(|before| before.trim_matches([' ', '-']).is_empty() || before.trim_end().ends_with(['{', ',']))
    };
    let next = |from: usize, key: &str, value: Option<String>| {
        let has_it = |line: &&str| value.as_ref().is_none_or(|value| marker::occurrences(line, value).next().is_some());
        Some(from + lines.get(from..)?.iter().position(|line| has_key(line, key) && has_it(line))?)
    };
    let mut at = next(0, "kind", tree::text_of(&object["kind"])).unwrap_or(0);
    for (depth, key) in path.iter().enumerate() {
        let value = tree::get(object, &path[..=depth]).unwrap_or(&Value::Null);
        let is_a_repeat = path[..depth].contains(key);
        let found = match key.parse::<usize>() {
            Ok(_) => tree::text_of(&value["name"]).and_then(|name| next(at, "name", Some(name))),
            Err(_) => next(at, key, tree::text_of(value)).or_else(|| next(at + usize::from(is_a_repeat), key, None)),
        };
        at = found.unwrap_or(at);
    }
    at
}

pub fn attempts(chart: &Chart, object: &Rendered, changes: &[TreeChange]) -> Vec<Attempt> {
    let editable = chart.parts().template(&object.file).filter(|(part, _)| part.archive.is_none());
    let Some((file, text)) = editable.and_then(|(_, file)| Some((file.clone(), read_text(&file).ok()?))) else {
        return Vec::new();
    };
    let mut texts = Vec::from_iter(on_their_lines(&text, &object.object, changes));
    texts.extend(as_yaml(&text, object, changes).filter(|new| !texts.contains(new)));
    // A value's place in the template stays, or the value would silently stop working.
    texts.retain(|new| ACTION.find_iter(new).count() == ACTION.find_iter(&text).count());
    texts.into_iter().map(|new| Attempt { edits: Edits::of(&file, new), remark: Some(REMARK.into()) }).collect()
}

/// For changes that each put another word in the place of one.
fn on_their_lines(text: &str, object: &Value, changes: &[TreeChange]) -> Option<String> {
    let mut lines: Vec<String> = text.split_inclusive('\n').map(Into::into).collect();
    for change in changes {
        let TreeAction::Set(new) = &change.action else { return None };
        let (old, new) = (tree::text_of(tree::get(object, &change.path)?)?, tree::text_of(new)?);
        let (old_words, new_words) = marker::differing_words(&old, &new);
        let first = follow(&Vec::from_iter(text.lines()), object, &change.path);
        let own = lines.iter_mut().skip(first).take(old.lines().count() + usize::from(old.contains('\n')));
        let (range, line) = own.into_iter().find_map(|it| Some((marker::occurrences(it, old_words).last()?, it)))?;
        *line = marker::with(line, range, new_words);
    }
    Some(lines.concat())
}

/// With a word in the place of each action, and a comment for a line of nothing else, most templates are YAML.
fn as_yaml(text: &str, object: &Rendered, changes: &[TreeChange]) -> Option<String> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!(r"(?:#{STAND_IN})?{STAND_IN}(\d+)x")).expect("the pattern is valid"));
    let mut actions = Vec::new();
    let masked = ACTION.replace_all(text, |found: &Captures| {
        let start = found.get(0).map_or(0, |it| it.start());
        let begins_its_line = text[..start].rsplit('\n').next().is_some_and(|before| before.trim().is_empty());
        actions.push(found[0].to_owned());
        format!(
            "{}{STAND_IN}{}x",
            if begins_its_line { format!("#{STAND_IN}") } else { String::new() },
            actions.len() - 1
        )
    });
    let written = manifests::objects_in(&masked, &object.file).ok()?;
    let own = written.iter().find(|it| it.object["kind"] == object.object["kind"])?;
    let new = manifests::changed(&masked, own, &object.object, changes)?;
    let action =
        |found: &Captures| found[1].parse().ok().and_then(|at: usize| actions.get(at).cloned()).unwrap_or_default();
    Some(WORD.replace_all(&new, action).into_owned())
}

impl Chart {
    pub(in crate::source) fn adding(&self, beside: &Rendered, name: &str, documents: String) -> Option<Attempt> {
        let own = self.parts().template(&beside.file).filter(|(part, _)| part.archive.is_none());
        let part = own.map_or(self.parts().top(), |(part, _)| part);
        let file: PathBuf = part.folder.join(format!("templates/{name}.yaml"));
        let namespace = format!("namespace: {}\n", self.release.namespace);
        let edits = Edits::of(&file, documents.replace(&namespace, "namespace: {{ .Release.Namespace }}\n"));
        (!file.exists())
            .then(|| Attempt { edits, remark: Some("No value makes these objects, so this adds a template.".into()) })
    }
}
