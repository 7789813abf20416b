//! Reads YAML as kubectl and Helm do, and tells on which line each value stands.

mod edit;

use std::{collections::HashMap, fmt};

pub use edit::edited;
use serde::de::{Deserialize, DeserializeOwned, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, Spanned};

use super::tree::{self, KeyPath};
use crate::text;

/// Go writes a float below this without an exponent, so that the API server takes a whole one for an integer.
const LARGEST_INTEGER: f64 = 9e15;

fn parse<T: DeserializeOwned>(text: &str) -> Result<Vec<T>, String> {
    // The text's size is bounded already, and the limit on what aliases may repeat stays.
    let budget = serde_saphyr::budget! {
        max_events: usize::MAX,
        max_nodes: usize::MAX,
        max_documents: usize::MAX,
        enforce_alias_anchor_ratio: false,
        max_total_scalar_bytes: (64 << 20) + 2 * text.len(),
    };
    let options = serde_saphyr::options! {
        budget: budget,
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        legacy_octal_numbers: true,
        strict_indentation: false,
        with_snippet: false,
    };
    let parsed = serde_saphyr::from_multiple_with_options(text, options);
    parsed.map_err(|error| format!("it is not valid YAML: {}", text::one_line(&error.to_string(), 200)))
}

/// Without those that are empty.
pub fn documents(text: &str) -> Result<Vec<Value>, String> {
    let mut documents = parse(text)?;
    documents.iter_mut().for_each(make_whole);
    Ok(documents)
}

fn make_whole(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_whole),
        Value::Object(fields) => fields.values_mut().for_each(make_whole),
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|it| it.fract() == 0.0 && it.abs() < LARGEST_INTEGER) {
                *value = (whole as i64).into();
            }
        }
        _ => {}
    }
}

/// The line of each key and list item of one document. For what an alias stands for, that is at its anchor.
#[derive(Default)]
pub struct Lines(HashMap<KeyPath, usize>);

impl Lines {
    /// One for each of `documents`.
    pub fn of(text: &str) -> Vec<Self> {
        let of_document = |root: Spanned<NodeWithLines>| {
            let mut lines = Self::default();
            lines.add(KeyPath::new(), root.defined.line(), root.value);
            lines
        };
        parse(text).unwrap_or_default().into_iter().map(of_document).collect()
    }

    fn add(&mut self, path: KeyPath, line: u64, NodeWithLines(children): NodeWithLines) {
        children.into_iter().for_each(|(key, line, child)| self.add(tree::joined(&path, &[key]), line, child));
        self.0.insert(path, line as usize);
    }

    /// That of the deepest part of the path that is written.
    pub fn nearest(&self, path: &[String]) -> Option<usize> {
        (0..=path.len()).rev().find_map(|end| self.0.get(&path[..end]).copied())
    }
}

/// Each child with its key or position, and its line.
#[derive(Default)]
struct NodeWithLines(Vec<(String, u64, NodeWithLines)>);

impl<'de> Deserialize<'de> for NodeWithLines {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

macro_rules! scalars {
    ($($visit:ident($($type:ty)?),)*) => {$(
        fn $visit<E>(self $(, _: $type)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for NodeWithLines {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any value")
    }

    scalars! { visit_unit(), visit_none(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str), }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<Spanned<Self>>()? {
            self.0.push((self.0.len().to_string(), item.defined.line(), item.value));
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = fields.next_entry::<Spanned<String>, Spanned<Self>>()? {
            // An anchor stands above its alias, and any other value at or below its key.
            let line = key.defined.line().min(Some(value.defined.line()).filter(|it| *it > 0).unwrap_or(u64::MAX));
            self.0.push((key.value, line, value.value));
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn scalars_have_the_types_that_kubectl_gives_them() {
        let read = documents("---\n# none\n---\na: yes\nb: 0644\nc: 1.048576e+07\nd: 1.5\nd: 2.5\ny: '1'\n").unwrap();
        assert_eq!(read, [json!({"a": true, "b": 420, "c": 10_485_760, "d": 2.5, "y": "1"})]);
    }

    #[test]
    fn a_value_behind_an_alias_stands_at_its_anchor() {
        let text = "---\n---\nbase: &base\n  port: &port 80\nweb:\n  <<: *base\n  list:\n    - a\n    - port: *port\n";
        let [lines] = &Lines::of(text)[..] else { panic!("an empty document counts") };
        let line = |path| lines.nearest(&tree::path(path)).unwrap();
        assert_eq!(["web", "web.port", "web.list.1", "web.list.1.port", "web.list.7"].map(line), [5, 4, 9, 4, 7]);
    }
}
