//! A variable that the program says is not set.

mod elsewhere;
mod env;

use serde_json::{Value, json};

use self::env::{LoadedKey, add_to, as_a_variable, from_key, is_empty, loaded_keys};
use super::{
    Mistake, Scene,
    fix::Proposal,
    json::{self, Json},
    names::{self, Closest},
    references,
};

pub(super) fn unset(scene: &Scene, name: &str) -> Option<Mistake> {
    if name.contains(['.', '-']) {
        return unset_setting(scene, name);
    }
    let container = scene.container()?;
    let loaded = loaded_keys(scene, container);
    if let Some(entry) = container["env"].named(name) {
        return set_to_nothing(scene, entry);
    }
    if let Some(key) = loaded.iter().find(|key| key.variable == name) {
        return is_empty(key.config_map, key.key).then(|| empty_key(name, key.config_map.name(), key.key));
    }
    nearly_set(scene, container, &loaded, name).or_else(|| set_nowhere(scene, container, name))
}

/// Spring, Quarkus and pydantic read db.host or db_host from DB_HOST, but may as well expect it in a file.
pub(super) fn unset_setting(scene: &Scene, setting: &str) -> Option<Mistake> {
    let name = as_a_variable(setting);
    let container = scene.container()?;
    let loaded = loaded_keys(scene, container);
    let is_set = container["env"].named(&name).is_some() || loaded.iter().any(|key| key.variable == name);
    if is_set { None } else { nearly_set(scene, container, &loaded, &name) }
}

fn nearly_set(scene: &Scene, container: &Value, loaded: &[LoadedKey], name: &str) -> Option<Mistake> {
    misspelt(scene, container, loaded, name)
        .or_else(|| elsewhere::removed_by_the_rollout(scene, name))
        .or_else(|| elsewhere::hidden_by_a_prefix(scene, loaded, name))
        .or_else(|| elsewhere::in_a_misspelt_source(scene, container, name))
        .or_else(|| elsewhere::set_for_another_container(scene, name))
        .or_else(|| elsewhere::in_a_config_map_not_loaded(scene, name))
        .or_else(|| elsewhere::in_a_secret_that_was_removed(scene))
}

fn empty_key(name: &str, config_map: &str, key: &str) -> Mistake {
    Mistake::new(
        format!("{name} comes from key {key} of ConfigMap {config_map}, which is empty."),
        format!("Give key {key} of ConfigMap {config_map} a value."),
    )
}

fn set_to_nothing(scene: &Scene, entry: &Value) -> Option<Mistake> {
    let (name, source) = (entry.name(), &entry["valueFrom"]);
    if source.is_null() {
        let remedy = format!("Give {name} a value in the env of {}.", scene.name());
        return entry["value"]
            .text()
            .is_empty()
            .then(|| Mistake::new(format!("The pod sets {name}, but to nothing."), remedy));
    }
    if let Some(secret) = source.get("secretKeyRef") {
        let place = format!("key {} of Secret {}", secret["key"].text(), secret.name());
        return Some(Mistake::new(format!("The pod takes {name} from {place}."), format!("Give {place} a value.")));
    }
    let reference = source.get("configMapKeyRef")?;
    let key = reference["key"].text();
    if scene.config_map(reference.name()).is_some_and(|config_map| is_empty(config_map, key)) {
        return Some(empty_key(name, reference.name(), key));
    }
    // Only an optional reference lets the container start without its key.
    let missing = references::of_a_key(scene, reference.name(), key)?;
    let finding = format!("{name} is optional, and its key {key} does not exist. {}", missing.finding);
    Some(Mistake { finding, ..missing })
}

fn misspelt(scene: &Scene, container: &Value, loaded: &[LoadedKey], name: &str) -> Option<Mistake> {
    let own = container["env"].items().iter().map(Json::name);
    let mut all: Vec<_> = own.chain(loaded.iter().map(|key| &*key.variable)).collect();
    // One that stood beside the missing variable in the last revision is another variable.
    let before = scene.last_rollout().and_then(|rollout| json::container(rollout.from.pod_spec, scene.name()));
    if let Some(before) = before.filter(|before| before["env"].named(name).is_some()) {
        all.retain(|other| before["env"].named(other).is_none() && container["env"].named(other).is_some());
    }
    match names::misspellings(name, all.clone()).or_else(|| names::synonyms(name, all)) {
        Closest::None => None,
        Closest::Several(near) => Some(Mistake::new(
            format!("The pod sets {}.", names::list(near)),
            format!("Rename the one that is meant to {name}."),
        )),
        Closest::One(near) => {
            let mistake = match container["env"].named(near) {
                Some(entry) => rename(scene, container, entry, name),
                None => {
                    let key = loaded.iter().find(|key| key.variable == near)?;
                    let finding = format!("The pod gets {near} from ConfigMap {}.", key.config_map.name());
                    from_key(scene, name, key, finding)?
                }
            };
            let is_a_synonym = !names::is_a_slip(near, name);
            Some(mistake.unless_another(is_a_synonym || names::is_surely_a_slip(near, name), near))
        }
    }
}

fn rename(scene: &Scene, container: &Value, entry: &Value, name: &str) -> Mistake {
    let near = entry.name();
    if entry["valueFrom"].is_null() && entry["value"].text().is_empty() {
        let remedy = format!("Rename the variable {near} to {name}, and give it a value.");
        return Mistake::new(format!("The pod sets {near}, and to nothing."), remedy);
    }
    let finding = format!("The pod sets {near}.");
    // A name that the spec uses elsewhere, or that is spelt right, may be needed as well.
    let spec = container.to_string();
    let is_used = ["$(", "${", "$"].iter().any(|opening| spec.contains(&format!("{opening}{near}")));
    if is_used || !names::is_a_slip(near, name) {
        let remedy = format!("Set {name} to the same as {near}.");
        let mut copy = entry.clone();
        copy["name"] = json!(name);
        let fix = add_to(scene, Proposal::exact(&remedy), &[&copy]);
        return Mistake::new(finding, remedy).with_fix(fix);
    }
    let remedy = format!("Rename the variable {near} to {name}.");
    let proposal =
        Proposal::exact(&remedy).under("env:").removes(format!("- name: {near}")).adds(format!("- name: {name}"));
    let fix = scene.fix_container(proposal, |container| {
        container.get_mut("env")?.named_mut(near)?["name"] = json!(name);
        Some(())
    });
    Mistake::new(finding, remedy).with_fix(fix)
}

fn set_nowhere(scene: &Scene, container: &Value, name: &str) -> Option<Mistake> {
    // The name may be that of a setting in a file, of which the pod's variables say nothing.
    if name != name.to_uppercase() {
        return None;
    }
    let sources = |field: &'static str| container["envFrom"].items().iter().filter_map(move |source| source.get(field));
    let secrets = sources("secretRef").map(|secret| format!("Secret {}", secret.name()));
    let loaded: Vec<_> = secrets.chain(sources("configMapRef").map(|it| format!("ConfigMap {}", it.name()))).collect();
    let own = scene.name();
    Some(if loaded.is_empty() {
        Mistake::new(format!("The pod does not set it for {own}."), format!("Add {name} to the env of {own}."))
    } else {
        let loaded = names::list(loaded);
        Mistake::new(
            format!("It is not in the env of {own}, which also loads {loaded}."),
            format!("Add {name} to the env of {own}, or to what it loads: {loaded}."),
        )
    })
}
