//! One file of plain manifests, or standard input.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{
    Attempt, Edits, FileLine, Rendered, Spot, files, read_text,
    tree::{self, KeyPath, TreeChange},
    yaml::{self, Lines},
};
use crate::error::Error;

pub struct Manifests {
    pub(super) file: PathBuf,
    pub(super) text: String,
}

impl Manifests {
    pub fn read(file: &Path) -> Result<Self, Error> {
        Ok(Self { file: file.to_owned(), text: read_text(file)? })
    }

    /// For a file that is only found in a folder. Other tools' JSON and templates are none, even if they do not parse.
    pub(super) fn may_be_one(&self) -> bool {
        match self.file.extension().is_some_and(|it| it.eq_ignore_ascii_case("json")) {
            true => self.text.contains("\"apiVersion\""),
            false => !self.text.contains("{{") || yaml::documents(&self.text).is_ok(),
        }
    }

    pub(super) fn render(&self, edits: &Edits) -> Result<Vec<Rendered>, Error> {
        let text = edits.0.get(&self.file).unwrap_or(&self.text);
        objects_in(text, &self.file).map_err(|why| files::unreadable(&self.file, why))
    }

    pub(super) fn lines(&self, rendered: &[Rendered], spots: &[Spot]) -> Vec<Option<FileLine>> {
        let lines = Lines::of(&self.text);
        let line_of = |spot: &Spot| {
            let Rendered { document, inside, .. } = &rendered[spot.object];
            let number = lines.get(*document)?.nearest(&tree::joined(inside, &spot.path))?;
            Some(FileLine { file: self.file.clone(), number, is_of_the_environment: true })
        };
        spots.iter().map(line_of).collect()
    }

    pub(super) fn attempt(&self, object: &Rendered, changes: &[TreeChange]) -> Option<Attempt> {
        Some(Attempt {
            edits: Edits::of(&self.file, changed(&self.text, object, &object.object, changes)?),
            remark: None,
        })
    }

    pub(super) fn adding(&self, documents: &str) -> Option<Attempt> {
        let line_end = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let gap = if self.text.ends_with('\n') { "" } else { line_end };
        let new = format!("{}{gap}{}", self.text, format!("---\n{documents}").replace('\n', line_end));
        // JSON has no second document.
        serde_json::from_str::<Value>(&self.text)
            .is_err()
            .then(|| Attempt { edits: Edits::of(&self.file, new), remark: None })
    }
}

/// What is no Kubernetes object is passed over.
pub(super) fn objects_in(text: &str, file: &Path) -> Result<Vec<Rendered>, String> {
    let mut found = Vec::new();
    for (document, mut value) in yaml::documents(text)?.into_iter().enumerate() {
        let is_a_list = value["kind"].as_str().is_some_and(|kind| kind.ends_with("List")) && value["items"].is_array();
        let objects = match is_a_list.then(|| value["items"].take()) {
            Some(Value::Array(items)) => {
                items.into_iter().enumerate().map(|(at, item)| (tree::path(&format!("items.{at}")), item)).collect()
            }
            _ => vec![(KeyPath::new(), value)],
        };
        for (inside, object) in objects.into_iter().filter(|(_, object)| object["kind"].is_string()) {
            found.push(Rendered { object, file: file.to_owned(), document, inside, is_generated: false });
        }
    }
    Ok(found)
}

/// The text that holds `written`, with changes that were worked out for `rendered`, which was made from it.
pub(super) fn changed(text: &str, written: &Rendered, rendered: &Value, changes: &[TreeChange]) -> Option<String> {
    let (mut text, mut own, mut rendered) = (text.to_owned(), written.object.clone(), rendered.clone());
    for change in changes {
        let translated = change.at(tree::translated(&change.path, &rendered, &own));
        text = yaml::edited(&text, written.document, &change.at(tree::joined(&written.inside, &translated.path)))?;
        translated.apply(&mut own)?;
        change.apply(&mut rendered)?;
    }
    Some(text)
}
