//! A chart's values as Helm merges them, where each is written, and where a change to one belongs.

use std::{
    cell::OnceCell,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::Chart;
use crate::{
    error::Error,
    source::{
        Edits, FileLine, files,
        tree::{self, KeyPath, TreeAction, TreeChange},
        yaml::{self, Lines},
    },
};

/// Where some values are written: a whole file, or a part of an Application or HelmRelease.
#[derive(Clone, Default)]
pub struct ValuesPlace {
    pub file: PathBuf,
    pub document: usize,
    pub inside: KeyPath,
    /// Where they belong among all values.
    pub at: KeyPath,
    /// Whether they are YAML within a string.
    pub is_text: bool,
}

impl ValuesPlace {
    pub fn whole(file: &Path) -> Self {
        Self { file: file.to_owned(), ..Self::default() }
    }

    /// What stands at its place, which is a string if it `is_text`.
    fn written(&self, text: &str) -> Result<Value, String> {
        let documents = yaml::documents(text)?;
        Ok(documents.get(self.document).and_then(|it| tree::get(it, &self.inside)).cloned().unwrap_or_default())
    }

    fn read(&self, edits: &Edits) -> Result<Value, Error> {
        let values = match self.written(&edits.read(&self.file)?) {
            Ok(Value::String(text)) if self.is_text => {
                yaml::documents(&text).map(|mut it| it.pop().unwrap_or_default())
            }
            written => written,
        };
        match values.map(|values| tree::nested(&self.at, values)) {
            Ok(values) if !values.is_object() && !values.is_null() => Err("it holds no map of values".into()),
            values => values,
        }
        .map_err(|why| files::unreadable(&self.file, why))
    }

    /// A whole file goes to Helm as it is written.
    pub fn text_for_helm(&self, edits: &Edits) -> Result<String, Error> {
        let values = self.read(edits)?;
        if self.inside.is_empty() { edits.read(&self.file) } else { Ok(values.to_string()) }
    }

    fn change(&self, edits: &mut Edits, change: &TreeChange) -> Option<()> {
        let own = change.at(change.path.strip_prefix(&self.at[..])?.to_vec());
        edits.change(&self.file, |text| {
            let outer = match self.is_text {
                true => {
                    TreeChange::set(self.inside.clone(), yaml::edited(self.written(text).ok()?.as_str()?, 0, &own)?)
                }
                false => own.at(tree::joined(&self.inside, &own.path)),
            };
            yaml::edited(text, self.document, &outer)
        })
    }
}

pub struct Values {
    pub merged: Value,
    /// A later one wins.
    layers: Vec<Layer>,
    /// The position of the top chart's values.yaml. Those after it are the environment's.
    top: usize,
}

struct Layer {
    place: ValuesPlace,
    values: Value,
    archive: Option<PathBuf>,
    /// Of the file, and of the text within it.
    lines: OnceCell<(Lines, Option<Lines>)>,
}

impl Values {
    pub fn of(chart: &Chart, edits: &Edits) -> Result<Self, Error> {
        let mut layers = Vec::new();
        for part in chart.parts().all.iter().rev() {
            let place = ValuesPlace { at: part.at.clone(), ..ValuesPlace::whole(&part.folder.join("values.yaml")) };
            let values = place.read(edits).unwrap_or_default();
            layers.push(Layer { place, values, archive: part.archive.clone(), lines: OnceCell::new() });
        }
        let top = layers.len() - 1;
        for place in &chart.environment {
            layers.push(Layer {
                place: place.clone(),
                values: place.read(edits)?,
                archive: None,
                lines: OnceCell::new(),
            });
        }
        let mut merged = Value::Object(Default::default());
        layers.iter().for_each(|layer| merge(&mut merged, &layer.values));
        Ok(Self { merged, layers, top })
    }

    /// The position of the layer that decides this value.
    fn deciding(&self, path: &[String]) -> Option<usize> {
        let whole = tree::up_to_a_list(&self.merged, path);
        self.layers.iter().rposition(|layer| tree::get(&layer.values, whole).is_some())
    }

    pub fn is_of_the_environment(&self, path: &[String]) -> bool {
        self.deciding(path).is_some_and(|layer| layer > self.top)
    }

    /// `lines_into_it` is for a place within a value of several lines.
    pub fn line_of(&self, path: &[String], lines_into_it: usize) -> Option<FileLine> {
        let position = self.deciding(path)?;
        let Layer { place, archive, lines, .. } = &self.layers[position];
        if let Some(archive) = archive {
            return Some(FileLine { file: archive.clone(), number: 1, is_of_the_environment: false });
        }
        let (outer, inner) = lines.get_or_init(|| {
            let text = files::read_text(&place.file).unwrap_or_default();
            let inner = place.is_text.then(|| Lines::of(place.written(&text).ok()?.as_str()?).pop()).flatten();
            (Lines::of(&text).into_iter().nth(place.document).unwrap_or_default(), inner)
        });
        let own = path.strip_prefix(&place.at[..])?;
        let number = match inner {
            Some(inner) => outer.nearest(&place.inside)? + inner.nearest(own)?,
            None => outer.nearest(&tree::joined(&place.inside, own))?,
        };
        Some(FileLine {
            file: place.file.clone(),
            number: number + lines_into_it,
            is_of_the_environment: position > self.top,
        })
    }

    /// Each goes where the environment has that value. If it has not, it goes into the environment's last values, or
    /// without an environment into the top chart's own.
    pub fn edits_for(&self, changes: &[TreeChange]) -> Option<Edits> {
        let (mut edits, mut merged) = (Edits::default(), self.merged.clone());
        let last = self.layers.iter().rposition(|layer| layer.place.at.is_empty())?;
        for change in changes {
            let whole = tree::up_to_a_list(&merged, &change.path).to_vec();
            change.apply(&mut merged)?;
            let own = self.deciding(&change.path).filter(|&layer| layer > self.top || layer == last);
            let (place, has_it) = (&self.layers[own.unwrap_or(last)].place, own.is_some());
            let is_also_below =
                || self.layers[..own.unwrap_or(last)].iter().any(|it| tree::get(&it.values, &whole).is_some());
            match &change.action {
                _ if whole.len() < change.path.len() && !has_it => {
                    place.change(&mut edits, &TreeChange::set(whole.clone(), tree::get(&merged, &whole)?.clone()))
                }
                // Only null takes away a key that an earlier layer has.
                TreeAction::Remove if whole.len() == change.path.len() && is_also_below() => {
                    place.change(&mut edits, &TreeChange::set(whole.clone(), Value::Null))
                }
                _ => place.change(&mut edits, change),
            }?;
        }
        Some(edits)
    }
}

fn merge(lower: &mut Value, upper: &Value) {
    match (lower, upper) {
        (Value::Object(own), Value::Object(fields)) => {
            fields.iter().for_each(|(key, value)| merge(own.entry(key).or_insert(Value::Null), value))
        }
        (Value::Object(_), Value::Null) => {}
        (lower, _) => *lower = upper.clone(),
    }
}
