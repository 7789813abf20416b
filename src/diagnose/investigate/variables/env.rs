//! Which variables a container gets, and the fixes that give it more.

use serde_json::{Value, json};

use crate::diagnose::investigate::{Fix, Mistake, Scene, fix::Proposal, json::Json};

const PARTS: [&str; 9] = ["_HOST", "_PORT", "_NAME", "_USER", "_USERNAME", "_PASS", "_PASSWORD", "_DATABASE", "_URL"];

/// A key that `envFrom` turns into a variable.
pub(super) struct LoadedKey<'a> {
    pub config_map: &'a Value,
    pub key: &'a str,
    pub variable: String,
}

pub(super) fn loaded_keys<'a>(scene: &Scene<'a>, container: &Value) -> Vec<LoadedKey<'a>> {
    let mut loaded = Vec::new();
    for source in container["envFrom"].items() {
        let Some(config_map) = scene.config_map(source["configMapRef"].name()) else { continue };
        let variable = |key| format!("{}{key}", source["prefix"].text());
        loaded.extend(config_map["data"].keys().into_iter().map(|key| LoadedKey {
            config_map,
            key,
            variable: variable(key),
        }));
    }
    loaded
}

pub(super) fn is_empty(config_map: &Value, key: &str) -> bool {
    config_map["data"][key].as_str().is_some_and(|value| value.trim().is_empty())
}

pub(super) fn as_a_variable(setting: &str) -> String {
    setting.to_uppercase().replace(['.', '-'], "_")
}

pub(super) fn are_siblings(a: &str, b: &str) -> bool {
    a.split('_').next() == b.split('_').next()
}

/// The variable, and the other parts of the same address or login in `from` that the container lacks too.
pub(super) fn with_its_siblings<'a>(name: &str, from: &'a Value, container: &Value) -> Vec<&'a Value> {
    // What a ConfigMap or Secret gives the container would be overridden.
    let may_be_loaded = container["envFrom"].items().iter().any(|source| !from["envFrom"].items().contains(source));
    let is_lacking = |other: &str| {
        let is_a_part = PARTS.iter().any(|part| other.ends_with(part));
        are_siblings(other, name) && is_a_part && !may_be_loaded && container["env"].named(other).is_none()
    };
    from["env"].items().iter().filter(|entry| entry.name() == name || is_lacking(entry.name())).collect()
}

pub(super) fn entry_for(name: &str, config_map: &str, key: &str) -> Value {
    json!({"name": name, "valueFrom": {"configMapKeyRef": {"name": config_map, "key": key}}})
}

/// Appends to the container's `env`.
pub(super) fn add_to(scene: &Scene, mut proposal: Proposal, entries: &[&Value]) -> Option<Fix> {
    proposal = proposal.under("env:");
    for entry in entries {
        proposal = proposal.adds(format!("- name: {}", entry.name()));
        if let Some(source) = entry["valueFrom"].get("configMapKeyRef") {
            let (config_map, key) = (source.name(), source["key"].text());
            proposal = proposal.adds(format!("  valueFrom: {{configMapKeyRef: {{name: {config_map}, key: {key}}}}}"));
        }
    }
    scene.fix_container(proposal, |container| {
        // A CronJob's template may have been mended since its last run.
        if entries.iter().any(|entry| container["env"].named(entry.name()).is_some()) {
            return None;
        }
        entries.iter().for_each(|&entry| container.append("env", entry.clone()));
        Some(())
    })
}

/// Adds to the container's `envFrom`. In the first place, a source overrides nothing.
pub(super) fn load_first(scene: &Scene, summary: &str, source: &Value) -> Option<Fix> {
    let line = format!("- configMapRef: {{name: {}}}", source["configMapRef"].name());
    scene.fix_container(Proposal::exact(summary).under("envFrom:").adds(line), |container| {
        let sources = container.as_object_mut()?.entry("envFrom").or_insert(json!([])).as_array_mut()?;
        (!sources.contains(source)).then(|| sources.insert(0, source.clone()))
    })
}

/// Other workloads may read the ConfigMap as it is, so the fix changes only this one.
pub(super) fn from_key(scene: &Scene, name: &str, loaded: &LoadedKey, finding: String) -> Option<Mistake> {
    let (config_map, key) = (loaded.config_map.name(), loaded.key);
    let mut entries = vec![entry_for(name, config_map, key)];
    // Where db-host should be DB_HOST, db-port should be DB_PORT.
    if as_a_variable(key) == name {
        let own = &scene.container()?["env"];
        for other in loaded.config_map["data"].keys() {
            let variable = as_a_variable(other);
            if other != key && other != variable && are_siblings(&variable, name) && own.named(&variable).is_none() {
                entries.push(entry_for(&variable, config_map, other));
            }
        }
    }
    let likewise = if entries.len() > 1 { ", and its like from theirs" } else { "" };
    let remedy = format!("Set {name} from key {key} of ConfigMap {config_map}{likewise}.");
    let fix = add_to(scene, Proposal::exact(&remedy), &Vec::from_iter(&entries));
    Some(Mistake::new(finding, remedy).with_fix(fix.filter(|_| !is_empty(loaded.config_map, key))))
}

/// A program stops at the first variable that it misses, and its others are likely to be in the same ConfigMap.
pub(super) fn from_whole_config_map(scene: &Scene, key: &LoadedKey, finding: String) -> Mistake {
    let config_map = key.config_map.name();
    let remedy = format!("Load ConfigMap {config_map} as it is, with envFrom.");
    let fix = load_first(scene, &remedy, &json!({"configMapRef": {"name": config_map}}));
    Mistake::new(finding, remedy).with_fix(fix.filter(|_| !is_empty(key.config_map, key.key)))
}
