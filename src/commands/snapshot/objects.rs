//! Saved objects, kept as text until an investigation asks for one.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};

use crate::diagnose::investigate::{self, Query, Resource, Selection};

/// By kind and namespace.
#[derive(Default)]
pub struct SavedObjects(HashMap<Resource, BTreeMap<String, ByName>>);

type ByName = BTreeMap<String, SavedObject>;

struct SavedObject {
    labels: Value,
    json: String,
}

impl SavedObjects {
    /// Keeps the object if it is of a kind that can be asked for. It replaces an earlier copy, since files can overlap.
    pub fn add(&mut self, kind: &str, object: &Value) {
        let Ok(resource) = kind.parse::<Resource>() else { return };
        if object["apiVersion"]
            .as_str()
            .is_some_and(|version| !version.eq_ignore_ascii_case(&resource.api().api_version))
        {
            return;
        }
        let mut object = investigate::slim(resource, object.clone());
        let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) else { return };
        let namespace = metadata.entry("namespace").or_insert(json!("default")).as_str().unwrap_or_default().to_owned();
        let name = metadata.get("name").and_then(Value::as_str).unwrap_or_default().to_owned();
        let labels = metadata.get("labels").cloned().unwrap_or_default();
        let by_name = self.0.entry(resource).or_default().entry(namespace).or_default();
        by_name.insert(name, SavedObject { labels, json: object.to_string() });
    }

    /// `None` where nothing of that kind was saved, since that says nothing of what exists.
    pub fn answer(&self, query: &Query) -> Option<Vec<Value>> {
        let Query::List { resource, namespace, selection } = query else { return None };
        let by_namespace = self.0.get(resource)?;
        let namespaces = match namespace {
            Some(namespace) => vec![by_namespace.get(&**namespace)?],
            None => by_namespace.values().collect(),
        };
        Some(namespaces.into_iter().flat_map(|by_name| select(by_name, selection)).collect())
    }
}

fn select(by_name: &ByName, selection: &Selection) -> Vec<Value> {
    let read = |object: &SavedObject| serde_json::from_str(&object.json).ok();
    match selection {
        Selection::All => by_name.values().filter_map(read).collect(),
        Selection::Names => by_name.keys().map(|name| json!(name)).collect(),
        Selection::Named(name) => by_name.get(name).and_then(read).into_iter().collect(),
        Selection::Labelled(labels) => {
            let has_them = |object: &&SavedObject| labels.iter().all(|(key, value)| object.labels[key] == **value);
            by_name.values().filter(has_them).filter_map(read).collect()
        }
    }
}
