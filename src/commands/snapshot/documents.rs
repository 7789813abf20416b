//! Finds the Kubernetes objects in a text, whichever way kubectl printed them.

use serde::de::DeserializeSeed;
use serde_json::{Value, value::RawValue};

use super::{
    items::{Document, ItemVisitor, OnObject},
    yaml,
};
use crate::{cluster::Kind, model::Time};

pub const WHAT_TO_RUN: &str = "Save the objects with `kubectl get pods,events,deployments,replicasets,jobs -o yaml`";

/// Calls `found` with each object and its kind.
pub fn for_each(text: &str, found: &mut OnObject) -> Result<(), String> {
    for_each_of(None, text, found)
}

/// `kind` is that of the items of an array or List that name none, as in an old support bundle.
pub fn for_each_of(kind: Option<Kind>, text: &str, found: &mut OnObject) -> Result<(), String> {
    let text = unfenced(text);
    let mut visit = ItemVisitor::new(found, kind.map_or("", Into::into));
    let as_json = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>().collect::<Result<Vec<_>, _>>();
    let json_error = match as_json {
        Ok(documents) if documents.is_empty() => return Err(format!("it is empty. {WHAT_TO_RUN}")),
        Ok(documents) => {
            let read = documents.into_iter().try_for_each(|document| Document(&mut visit).deserialize(document));
            return read.map_err(|error| visit.refusal.unwrap_or_else(|| format!("it is not valid JSON: {error}")));
        }
        Err(error) => error,
    };
    let yaml_error = match yaml::read(text, &mut visit) {
        Ok(()) if visit.has_met_kubernetes => return Ok(()),
        Ok(()) => return Err(not_objects()),
        Err(error) => error,
    };
    let is_json = text.trim_start().starts_with(['{', '[']) || text.contains("\"kind\":") && !text.contains("kind:");
    Err(match visit.refusal {
        Some(refusal) if visit.has_met_kubernetes => refusal,
        None if is_json => format!("it is not valid JSON: {json_error}"),
        None if text.contains("kind:") => format!("it is not valid YAML: {yaml_error}"),
        _ => not_objects(),
    })
}

/// The inside of a Markdown code block, as copied from a ticket or a chat.
fn unfenced(text: &str) -> &str {
    let inside = || text.trim().strip_prefix("```")?.split_once('\n')?.1.strip_suffix("```");
    inside().unwrap_or(text)
}

fn not_objects() -> String {
    format!("it holds no Kubernetes objects. {WHAT_TO_RUN}")
}

/// The newest time in the object. A deletion's deadline lies ahead, so it does not count.
pub fn newest_time(value: &Value) -> Option<Time> {
    match value {
        Value::Array(items) => items.iter().filter_map(newest_time).max(),
        Value::Object(fields) => (fields.iter())
            .filter_map(|(key, value)| match (key.as_str(), value) {
                ("deletionTimestamp" | "annotations" | "labels" | "spec", _) => None,
                (key, Value::String(text))
                    if ["Time", "Timestamp", "At", "Seen"].iter().any(|end| key.ends_with(end)) =>
                {
                    Some(text.parse::<jiff::Timestamp>().ok()?.as_second())
                }
                _ => newest_time(value),
            })
            .max(),
        _ => None,
    }
}
