//! A chart and its subcharts, each with the place of its values.

use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

use flate2::read::GzDecoder;
use serde_json::Value;
use tempfile::TempDir;

use super::CHART_FILE;
use crate::source::{
    read_text, tool,
    tree::{self, KeyPath},
    yaml,
};

/// Helm's own limit for an unpacked chart.
const UNPACKED_BYTES: u64 = 100 << 20;
/// A link may lead in a circle.
const DEEPEST: usize = 8;

#[derive(Default)]
pub struct ChartParts {
    /// A chart comes before its subcharts.
    pub all: Vec<ChartPart>,
    unpacked: Vec<TempDir>,
}

#[derive(Clone, Default)]
pub struct ChartPart {
    pub name: String,
    /// How Helm begins the names of its templates, such as `shop/charts/backend`.
    prefix: PathBuf,
    pub at: KeyPath,
    pub folder: PathBuf,
    /// The archive that it was unpacked from. Such a part cannot be edited.
    pub archive: Option<PathBuf>,
}

impl ChartParts {
    /// What cannot be read is left out, since Helm itself says what is wrong with it.
    pub fn of(folder: &Path) -> Self {
        let name = description(folder)["name"].as_str().unwrap_or("release").to_owned();
        let mut parts = Self::default();
        parts.add(ChartPart { prefix: PathBuf::from(&name), name, folder: folder.to_owned(), ..ChartPart::default() });
        parts
    }

    fn add(&mut self, part: ChartPart) {
        self.all.push(part.clone());
        let dependencies = description(&part.folder)["dependencies"].as_array().cloned().unwrap_or_default();
        let entries = fs::read_dir(part.folder.join("charts")).into_iter().flatten().flatten();
        for path in entries.map(|entry| entry.path()).filter(|_| part.at.len() < DEEPEST) {
            let Some(folder) = (if path.is_dir() { Some(path.clone()) } else { self.unpack(&path) }) else { continue };
            let Value::String(name) = description(&folder)["name"].take() else { continue };
            let own = dependencies.iter().filter(|it| it["name"] == name);
            let mut aliases: Vec<_> = own.map(|it| it["alias"].as_str().unwrap_or(&name).to_owned()).collect();
            aliases.extend(aliases.is_empty().then(|| name.clone()));
            for alias in aliases {
                self.add(ChartPart {
                    prefix: part.prefix.join("charts").join(&alias),
                    at: tree::joined(&part.at, std::slice::from_ref(&alias)),
                    name: alias,
                    folder: folder.clone(),
                    archive: part.archive.clone().or((folder != path).then(|| path.clone())),
                });
            }
        }
    }

    fn unpack(&mut self, archive: &Path) -> Option<PathBuf> {
        let scratch = tool::scratch().ok()?;
        crate::source::confinement::admit(archive).ok()?;
        let mut entries = tar::Archive::new(GzDecoder::new(File::open(archive).ok()?).take(UNPACKED_BYTES));
        for mut entry in entries.entries().ok()?.flatten().filter(|entry| entry.header().entry_type().is_file()) {
            entry.unpack_in(scratch.path()).ok()?;
        }
        let folder = fs::read_dir(scratch.path()).ok()?.next()?.ok()?.path();
        self.unpacked.push(scratch);
        Some(folder)
    }

    pub fn top(&self) -> &ChartPart {
        &self.all[0]
    }

    /// The part that has the template of this name, and its file.
    pub fn template(&self, name: &Path) -> Option<(&ChartPart, PathBuf)> {
        let inside = |part: &ChartPart| {
            Some(name.strip_prefix(&part.prefix).ok()?.to_owned()).filter(|it| it.starts_with("templates"))
        };
        self.all.iter().find_map(|part| Some((part, part.folder.join(inside(part)?))))
    }

    /// Whether a schema refers to another file or to an address.
    pub fn has_a_remote_schema(&self) -> bool {
        let schemas = self.all.iter().filter_map(|part| read_text(&part.folder.join("values.schema.json")).ok());
        schemas.filter_map(|text| serde_json::from_str(&text).ok()).any(|schema| refers_elsewhere(&schema))
    }
}

fn refers_elsewhere(schema: &Value) -> bool {
    /// Helm has these built in.
    const DIALECTS: [&str; 6] = ["", "draft-04/", "draft-06/", "draft-07/", "draft/2019-09/", "draft/2020-12/"];
    let is_a_dialect = |address: &str| {
        let place = address.trim_end_matches('#').split_once("://").map(|(_, place)| place);
        DIALECTS.iter().any(|dialect| place == Some(&format!("json-schema.org/{dialect}schema")))
    };
    tree::scalars(schema, &[]).into_iter().any(|(path, text)| match path.last().map(String::as_str) {
        Some("$ref" | "$dynamicRef" | "$recursiveRef") => !text.starts_with('#'),
        Some("$schema") => !is_a_dialect(&text),
        _ => false,
    })
}

fn description(folder: &Path) -> Value {
    let documents = read_text(&folder.join(CHART_FILE)).ok().and_then(|text| yaml::documents(&text).ok());
    documents.and_then(|mut all| all.pop()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_schema_that_leads_to_any_other_file_or_address_is_known() {
        let own =
            json!({"$schema": "http://json-schema.org/draft-07/schema#", "items": {"$ref": "#/definitions/port"}});
        assert!(!super::refers_elsewhere(&own));
        for (key, address) in [
            ("$ref", "file:///etc/a.json"),
            ("$ref", "a.json"),
            ("$dynamicRef", "https://a.example"),
            ("$schema", "https://a.example"),
        ] {
            assert!(super::refers_elsewhere(&json!({"allOf": [{key: address}]})), "{address}");
        }
    }
}
