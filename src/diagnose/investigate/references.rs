//! A ConfigMap, key, Secret or account that the pod names, and that does not exist.

use serde_json::{Value, json};

use super::{
    Fix, Mistake, Resource, Scene,
    fix::Proposal,
    json::{self, Json},
    names::{self, Closest},
    revisions::Rollout,
    sharing,
};
use crate::diagnose::classify::Missing;

/// The fields of a pod's spec that refer to one kind of object, each with its own field for the name.
type Places = &'static [(&'static str, &'static str)];

const CONFIG_MAPS: Places = &[("configMapRef", "name"), ("configMapKeyRef", "name"), ("configMap", "name")];
const SECRETS: Places =
    &[("secretRef", "name"), ("secretKeyRef", "name"), ("secret", "secretName"), ("secret", "name")];

pub(super) fn missing(scene: &Scene, missing: &Missing) -> Option<Mistake> {
    match missing {
        Missing::Object { kind: "ConfigMap", name } => match of_a_config_map(scene, name, None) {
            Some(sure) if sure.fix.is_some() => Some(sure),
            unsure => renamed_by_the_rollout(scene, "ConfigMap", CONFIG_MAPS, name).or(unsure),
        },
        Missing::Object { name, .. } => renamed_by_the_rollout(scene, "Secret", SECRETS, name),
        Missing::Key { key, object } => of_a_key(scene, object.strip_prefix("ConfigMap ")?.rsplit('/').next()?, key),
        Missing::VolumeItem(item) => {
            let key = item.strip_prefix("config key: ")?.trim();
            let mut sources = references(scene.pod_spec()?, CONFIG_MAPS);
            sources.retain(|(_, reference)| keys_taken(reference).contains(&key));
            sources.into_iter().find_map(|(config_map, _)| of_a_key(scene, config_map, key))
        }
    }
}

/// `variable` is one that the program expects of it.
pub(super) fn of_a_config_map(scene: &Scene, name: &str, variable: Option<&str>) -> Option<Mistake> {
    let all = scene.objects.names(Resource::ConfigMap).filter(|all| !all.contains(&name))?;
    // Every namespace has ConfigMaps that end in "config", so a prefix counts only if it is the workload's own.
    let own = all.iter().copied().filter(|other| scene.has_its_prefix(other));
    let closest = names::misspellings(name, all.clone()).or_else(|| names::prefixed(name, own));
    let Closest::One(near) = closest else { return one_of("ConfigMap", name, closest, all) };

    let mut needed = Vec::from_iter(variable);
    let mut takes_the_near_one = false;
    for (named, reference) in references(scene.pod_spec()?, CONFIG_MAPS) {
        takes_the_near_one |= named == near;
        if named == name {
            needed.extend(keys_taken(reference));
        }
    }
    // A pod that takes both as a whole means two ConfigMaps.
    if takes_the_near_one && needed.is_empty() {
        return None;
    }
    let has = json::data_keys(scene.config_map(near)?);
    if !needed.iter().all(|key| has.contains(key)) {
        return None;
    }
    let finding = format!("There is a ConfigMap {near}.");
    if !scene.is_surely_meant(name, near, scene.config_map(near)) {
        return Some(create_or_refer("ConfigMap", name, near));
    }
    Some(rename(scene, "ConfigMap", CONFIG_MAPS, name, near, finding))
}

pub(super) fn of_a_key(scene: &Scene, config_map: &str, key: &str) -> Option<Mistake> {
    let keys = json::data_keys(scene.config_map(config_map)?);
    if keys.contains(&key) {
        return None;
    }
    let near = match names::misspellings(key, keys.clone()) {
        Closest::One(near) => near,
        Closest::Several(near) => {
            let finding = format!("ConfigMap {config_map} has the keys {}.", names::list(near));
            return Some(Mistake::new(finding, "Refer to the one that is meant."));
        }
        Closest::None => {
            let has = if keys.is_empty() { "no keys".into() } else { format!("only {}", names::list(keys)) };
            let remedy = format!("Add the key {key} to ConfigMap {config_map}.");
            return Some(Mistake::new(format!("ConfigMap {config_map} has {has}."), remedy));
        }
    };
    let remedy = format!("Refer to the key {near} instead of {key}.");
    let proposal = Proposal::exact(&remedy).under(format!("ConfigMap {config_map}:")).changes("key", key, near);
    let fix = scene.fix_pod(proposal, |spec| {
        edit_references(spec, CONFIG_MAPS, config_map, &mut |reference, _| rename_key(reference, key, near));
        Some(())
    });
    let mistake = Mistake::new(format!("ConfigMap {config_map} has a key {near}."), remedy).with_fix(fix);
    Some(mistake.unless_another(names::is_surely_a_slip(key, near), near))
}

fn keys_taken(reference: &Value) -> Vec<&str> {
    reference["items"].items().iter().chain([reference]).filter_map(|it| it["key"].as_str()).collect()
}

fn rename_key(reference: &mut Value, from: &str, to: &str) {
    if reference["key"] == from {
        reference["key"] = json!(to);
    }
    for item in reference.get_mut("items").and_then(Value::as_array_mut).into_iter().flatten() {
        rename_key(item, from, to);
    }
}

/// The revision before named another object in the same place.
fn renamed_by_the_rollout(scene: &Scene, kind: &str, places: Places, name: &str) -> Option<Mistake> {
    let Rollout { from: previous, to: current, .. } = scene.since_it_ran_well()?;
    let names_in = |spec| references(spec, places).into_iter().map(|(name, _)| name).collect::<Vec<_>>();
    let (before, now) = (names_in(previous.pod_spec), names_in(current.pod_spec));
    let mut changed = before.iter().zip(&now).filter(|(before, now)| before != now);
    let (&old, _) = changed.next().filter(|(_, new)| **new == name && before.len() == now.len())?;
    if changed.any(|pair| pair != (&old, &name)) {
        return None;
    }
    let finding = format!("Revision {} used {kind} {old}.", previous.number);
    // A new name may be meant, and its object only be late.
    if !names::is_surely_a_slip(old, name) {
        return Some(Mistake::new(finding, format!("Create {kind} {name}, or go back to {old}.")));
    }
    Some(rename(scene, kind, places, name, old, finding))
}

pub(super) fn missing_account(scene: &Scene, name: &str) -> Option<Mistake> {
    let all = scene.objects.names(Resource::ServiceAccount)?;
    // Another release's account has that release's rights.
    let own = all.iter().copied().filter(|other| scene.has_its_prefix(other));
    let closest = names::misspellings(name, all.clone()).or_else(|| names::prefixed(name, own));
    let Closest::One(near) = closest else { return one_of("ServiceAccount", name, closest, all) };
    let is_sure = scene.is_surely_meant(name, near, scene.objects.get(Resource::ServiceAccount, near));
    if !is_sure || sharing::of_object(scene, Resource::ServiceAccount, near).is_some() {
        return Some(create_or_refer("ServiceAccount", name, near));
    }
    let remedy = format!("Set serviceAccountName to {near}.");
    let proposal = Proposal::widening_access(&remedy).under("spec:").changes("serviceAccountName", name, near);
    let fix = scene.fix_pod(proposal, |spec| {
        let spec = spec.as_object_mut().filter(|spec| spec.get("serviceAccountName").is_some_and(|it| it == name))?;
        spec.insert("serviceAccountName".into(), json!(near));
        // The API server keeps a copy under this older name.
        spec.remove("serviceAccount");
        Some(())
    });
    Some(Mistake::new(format!("There is a ServiceAccount {near}."), remedy).with_fix(fix))
}

/// Names the candidates, where none is close enough for a fix or several are.
pub(super) fn one_of(kind: &str, name: &str, closest: Closest, all: Vec<&str>) -> Option<Mistake> {
    let candidates = if let Closest::Several(near) = closest { near } else { names::variants(name, all) };
    match candidates[..] {
        [] => None,
        [only] => Some(create_or_refer(kind, name, only)),
        _ => Some(Mistake::new(
            format!("There are {kind}s {}.", names::list(candidates)),
            format!("Create {kind} {name}, or refer to the one that is meant."),
        )),
    }
}

fn create_or_refer(kind: &str, name: &str, near: &str) -> Mistake {
    Mistake::new(
        format!("There is a {kind} {near}."),
        format!("Create {kind} {name}, or refer to {near} if that is meant, and is not another stage's or workload's."),
    )
}

fn rename(scene: &Scene, kind: &str, places: Places, from: &str, to: &str, finding: String) -> Mistake {
    let remedy = format!("Refer to {kind} {to} instead of {from}.");
    let fix =
        renaming(scene, Proposal::exact(&remedy).under(format!("{kind}:")).changes("name", from, to), places, from, to);
    Mistake::new(finding, remedy).with_fix(fix)
}

fn renaming(scene: &Scene, proposal: Proposal, places: Places, from: &str, to: &str) -> Option<Fix> {
    scene.fix_pod(proposal, |spec| {
        edit_references(spec, places, from, &mut |reference, field| reference[field] = json!(to));
        Some(())
    })
}

/// Each reference anywhere in the value, with the name that it gives.
fn references(value: &Value, places: Places) -> Vec<(&str, &Value)> {
    let own = places.iter().filter_map(|(place, field)| Some((value.get(place)?.get(field)?.as_str()?, &value[place])));
    let children = value.items().iter().chain(value.as_object().into_iter().flat_map(|map| map.values()));
    own.chain(children.flat_map(|child| references(child, places))).collect()
}

/// Calls `edit` with each reference to this name, and the field that holds the name.
fn edit_references(value: &mut Value, places: Places, name: &str, edit: &mut impl FnMut(&mut Value, &str)) {
    for (place, field) in places {
        if let Some(reference) = value.get_mut(place).filter(|reference| reference[field] == name) {
            edit(reference, field);
        }
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| edit_references(item, places, name, edit)),
        Value::Object(map) => map.values_mut().for_each(|child| edit_references(child, places, name, edit)),
        _ => {}
    }
}

/// The ConfigMaps that one container reads, through variables or mounts.
pub(super) fn config_maps_of<'a>(pod_spec: &'a Value, container: &'a Value) -> Vec<&'a str> {
    let mounts = container["volumeMounts"].items().iter();
    let volumes = mounts.filter_map(|mount| pod_spec["volumes"].named(mount.name()));
    let all = volumes.chain([container]).flat_map(|part| references(part, CONFIG_MAPS));
    // The first is the cluster's own, and is mounted in every pod.
    let mut names: Vec<_> = all.map(|(name, _)| name).filter(|name| *name != "kube-root-ca.crt").collect();
    names.sort_unstable();
    names.dedup();
    names
}
