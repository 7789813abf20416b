//! The manifests, kustomize overlays and Helm charts that objects are made from.
//!
//! The real `helm` and `kubectl kustomize` do the rendering, always on copies. To find what lands in a field, a marker
//! is put into each candidate and the source is rendered again. An edit is proven in the same way.

mod chart;
mod confinement;
mod difference;
mod files;
mod find;
mod gitops;
mod manifests;
mod marker;
mod mend;
mod overlay;
mod tool;
mod tree;
mod yaml;

use std::{
    fmt,
    path::{Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_STANDARD};
pub use chart::{Chart, Release};
pub use confinement::{confine_to, working_folder};
pub use files::{
    Edits, FILE_BYTES, decode_text, decoder, is_yaml, read_text, real_path, shown_path, too_large,
    top_of_the_repository,
};
pub use find::{Found, Search, Sources};
pub use manifests::Manifests;
pub use mend::{Mended, mend};
pub use overlay::Overlay;
use serde_json::Value;
pub use tool::in_parallel;

use self::tree::{KeyPath, TreeChange};
use crate::{
    api::SourceLine,
    error::Error,
    model::{Field, Reference},
};

/// A shorter one is an ordinary word or number too.
const SHORTEST_SECRET: usize = 6;

pub enum ObjectSource {
    Manifests(Manifests),
    Overlay(Overlay),
    Chart(Box<Chart>),
}

#[derive(Clone, Default)]
pub struct Rendered {
    pub object: Value,
    /// The manifest, the generator's kustomization, or the template as Helm names it.
    file: PathBuf,
    /// Which document of a manifest it is, and where in that, if it is an item of a List.
    document: usize,
    inside: KeyPath,
    /// Whether kustomize may have put a hash after its name.
    is_generated: bool,
}

/// A field of one of the rendered objects.
pub struct Spot {
    /// Its place among them.
    object: usize,
    /// As far as the object has it.
    path: KeyPath,
    is_whole: bool,
}

pub struct FileLine {
    file: PathBuf,
    number: usize,
    /// Whether it is in the values or the overlay, and not in a chart or base that others may share.
    pub is_of_the_environment: bool,
}

/// An edit that may or may not render as it is meant to.
struct Attempt {
    edits: Edits,
    /// What the reader should know of the place that it chose.
    remark: Option<String>,
}

impl ObjectSource {
    pub fn render(&self, edits: &Edits) -> Result<Vec<Rendered>, Error> {
        match self {
            Self::Manifests(manifests) => manifests.render(edits),
            Self::Overlay(overlay) => overlay.render(edits),
            Self::Chart(chart) => chart.render(edits),
        }
    }

    /// Where each spot is written. All of them together take at most two more renders.
    pub fn lines(&self, rendered: &[Rendered], spots: &[Spot]) -> Vec<Option<FileLine>> {
        match self {
            _ if spots.is_empty() => Vec::new(),
            Self::Manifests(manifests) => manifests.lines(rendered, spots),
            Self::Overlay(overlay) => overlay.lines(rendered, spots),
            Self::Chart(chart) => chart.lines(rendered, spots),
        }
    }

    fn reads(&self, file: &Path) -> bool {
        match self {
            Self::Manifests(manifests) => manifests.file == file,
            Self::Overlay(overlay) => overlay.files.iter().any(|own| own == file),
            Self::Chart(chart) => chart.reads(file),
        }
    }

    /// The edits that could make these changes to one object. A later group is only for when no earlier one has any effect.
    fn attempts(&self, rendered: &[Rendered], object: usize, changes: &[TreeChange]) -> Vec<Vec<Attempt>> {
        match self {
            Self::Manifests(manifests) => vec![Vec::from_iter(manifests.attempt(&rendered[object], changes))],
            Self::Overlay(overlay) => vec![overlay.attempts(rendered, object, changes)],
            Self::Chart(chart) => chart.attempts(rendered, object, changes),
        }
    }

    /// The edit that adds these objects beside one that it makes already.
    fn adding(&self, beside: &Rendered, objects: &[Value]) -> Option<Attempt> {
        let documents: Option<Vec<_>> = objects.iter().map(|it| crate::text::yaml(it).ok()).collect();
        let (documents, name) = (documents?.join("---\n"), Reference::of(objects.first()?).name.replace(':', "-"));
        match self {
            Self::Manifests(manifests) => manifests.adding(&documents),
            Self::Overlay(overlay) => overlay.adding(&name, documents),
            Self::Chart(chart) => chart.adding(beside, &name, documents),
        }
    }
}

impl fmt::Display for ObjectSource {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Manifests(manifests) => write!(formatter, "{}", files::name_of(&manifests.file)),
            Self::Overlay(overlay) => write!(formatter, "the kustomization {}", shown_path(&overlay.folder)),
            Self::Chart(chart) => chart.fmt(formatter),
        }
    }
}

impl Rendered {
    pub fn reference(&self) -> Reference {
        Reference::of(&self.object)
    }

    /// `None` where that is left to whoever deploys it.
    pub fn namespace(&self) -> Option<&str> {
        self.object["metadata"]["namespace"].as_str().filter(|namespace| !namespace.is_empty())
    }

    /// What it holds if it is a Secret, both encoded and plain.
    pub fn secrets(&self) -> Vec<String> {
        let values = |key: &str| self.object[key].as_object().into_iter().flatten().filter_map(|(_, it)| it.as_str());
        let decoded = values("data").filter_map(|it| String::from_utf8(BASE64_STANDARD.decode(it).ok()?).ok());
        let all = values("data").chain(values("stringData")).map(String::from).chain(decoded);
        all.filter(|it| self.object["kind"] == "Secret" && it.len() >= SHORTEST_SECRET).collect()
    }

    /// The one of another rendering that comes from the same place, whatever its name has become.
    fn counterpart<'a>(all: &[Self], position: usize, others: &'a [Self]) -> Option<&'a Self> {
        let own = &all[position];
        let is_alike = |it: &&Self| it.file == own.file && it.object["kind"] == own.object["kind"];
        others.iter().filter(is_alike).nth(all[..position].iter().filter(is_alike).count())
    }
}

impl Spot {
    /// `field` is that of a mistake.
    pub fn of(rendered: &[Rendered], object: usize, field: &str) -> Self {
        let field = Field::read(field, &rendered[object].object);
        let path = field.path_in(&rendered[object].object);
        Self { object, is_whole: path.len() == field.0.len(), path }
    }

    fn at(object: usize, path: &[String]) -> Self {
        Self { object, path: path.to_vec(), is_whole: true }
    }

    /// The scalars at or below it, which can be followed to their source. A large part has no one source.
    fn scalars(&self, rendered: &[Rendered]) -> Vec<(KeyPath, String)> {
        let part = tree::get(&rendered[self.object].object, &self.path).unwrap_or(&Value::Null);
        let scalars = tree::scalars(part, &self.path);
        if scalars.len() > if self.is_whole { 40 } else { 6 } { Vec::new() } else { scalars }
    }
}

impl From<FileLine> for SourceLine {
    fn from(line: FileLine) -> Self {
        Self { file: crate::text::sanitize(&shown_path(&line.file)), line: line.number }
    }
}
