//! A variable that is there under its right name, but does not reach the container.

use serde_json::Value;

use super::env::{LoadedKey, add_to, entry_for, from_whole_config_map, load_first, loaded_keys, with_its_siblings};
use crate::diagnose::investigate::{
    Mistake, Resource, Scene,
    fix::Proposal,
    json::{self, Json},
    names, references,
    revisions::Rollout,
    switches,
};

/// How many ConfigMaps that the pod does not load are searched for the variable.
const STRAY_CONFIG_MAPS: usize = 3;

pub(super) fn removed_by_the_rollout(scene: &Scene, name: &str) -> Option<Mistake> {
    let rollout = scene.since_it_ran_well()?;
    let (before, now) = rollout.container(scene.name())?;
    let Some(old) = before["env"].named(name) else { return removed_with_its_config_map(scene, &rollout, name) };
    let entries = with_its_siblings(name, before, scene.container()?);
    let removed = names::list(entries.iter().map(|entry| entry.name()));
    let remedy = format!("Put {removed} back, as in revision {}.", rollout.from.number);
    let fix = add_to(scene, Proposal::exact(&remedy), &entries);
    let mistake = Mistake::new(format!("{rollout} removed {removed}."), remedy);

    // The old value may lead to the server that the rollout moved away from.
    let mut added = now["env"].items().iter().filter(|entry| before["env"].named(entry.name()).is_none());
    if added.any(|entry| may_replace(entry, old)) || !new_sources(before, now).is_empty() {
        return Some(mistake.only_if("its old value still holds: the rollout also added other settings"));
    }
    if old["value"].as_str().is_some_and(switches::is_a_switch) {
        return Some(mistake.only_if("it was not taken out on purpose: it is a switch"));
    }
    Some(mistake.with_fix(fix))
}

fn may_replace(added: &Value, removed: &Value) -> bool {
    let is_plain = |entry: &Value| switches::is_a_plain_value(entry.name(), entry["value"].text());
    !is_plain(added) && !is_plain(removed) && !added["value"].as_str().is_some_and(switches::is_a_switch)
}

fn new_sources<'a>(before: &Value, now: &'a Value) -> Vec<&'a Value> {
    now["envFrom"].items().iter().filter(|source| !before["envFrom"].items().contains(source)).collect()
}

fn removed_with_its_config_map(scene: &Scene, rollout: &Rollout, name: &str) -> Option<Mistake> {
    let (before, now) = rollout.container(scene.name())?;
    let old = loaded_keys(scene, before).into_iter().find(|key| key.variable == name)?.config_map.name();
    let source = before["envFrom"].items().iter().find(|source| source["configMapRef"].name() == old)?;
    let describe = |source: &Value| match source.get("secretRef") {
        Some(secret) => format!("Secret {}", secret.name()),
        None => format!("ConfigMap {}", source["configMapRef"].name()),
    };
    let successors = names::list(new_sources(before, now).into_iter().map(describe));
    // A generator gives each version of a ConfigMap a name of its own, and the old one holds outdated values.
    if !successors.is_empty() {
        return Some(Mistake::new(
            format!("{rollout} replaced ConfigMap {old}, which has it, with {successors}."),
            format!("Add {name} to {successors}, or to the generator that makes it."),
        ));
    }
    let remedy = format!("Put ConfigMap {old} in envFrom back, as in revision {}.", rollout.from.number);
    let fix = load_first(scene, &remedy, source);
    Some(Mistake::new(format!("{rollout} removed ConfigMap {old} in envFrom."), remedy).with_fix(fix))
}

/// A Secret's keys are never read, so whether it held the variable is not known.
pub(super) fn in_a_secret_that_was_removed(scene: &Scene) -> Option<Mistake> {
    let rollout = scene.since_it_ran_well()?;
    let before = rollout.container(scene.name())?.0["envFrom"].items().iter();
    let now = scene.container()?["envFrom"].items();
    let secret = before.filter(|source| !now.contains(source)).find_map(|source| source.get("secretRef"))?.name();
    Some(Mistake::new(
        format!("{rollout} removed Secret {secret} from envFrom."),
        format!("If the variable is a key of that Secret, put it back, as in revision {}.", rollout.from.number),
    ))
}

pub(super) fn hidden_by_a_prefix(scene: &Scene, loaded: &[LoadedKey], name: &str) -> Option<Mistake> {
    let key = loaded.iter().find(|key| key.key == name)?;
    let config_map = key.config_map.name();
    let finding = format!("ConfigMap {config_map} has it, but the prefix in envFrom makes it {}.", key.variable);
    let prefix = key.variable.strip_suffix(name)?;
    if !key.config_map["data"].keys().iter().all(|key| key.starts_with(prefix)) {
        // A prefix is how a second database's settings are told from the first's.
        let (mistake, is_sure) =
            (from_whole_config_map(scene, key, finding), scene.is_its_own_config_map(key.config_map));
        return Some(if is_sure {
            mistake
        } else {
            mistake.only_if("the prefix is not there to set a second server apart")
        });
    }
    let remedy =
        format!("Remove the prefix {prefix} from envFrom: the keys of ConfigMap {config_map} have it already.");
    let fix = scene.fix_container(
        Proposal::exact(&remedy).under("envFrom:").removes(format!("  prefix: {prefix}")),
        |container| {
            let mut sources = container.get_mut("envFrom")?.as_array_mut()?.iter_mut();
            let source =
                sources.find(|source| source["configMapRef"].name() == config_map && source["prefix"] == prefix)?;
            source.as_object_mut()?.remove("prefix").map(drop)
        },
    );
    Some(Mistake::new(finding, remedy).with_fix(fix))
}

/// The kubelet passes over an optional ConfigMap that does not exist.
pub(super) fn in_a_misspelt_source(scene: &Scene, container: &Value, name: &str) -> Option<Mistake> {
    let sources = container["envFrom"].items().iter().map(|source| &source["configMapRef"]);
    sources.filter(|source| source["optional"] == true).find_map(|source| {
        let missing = references::of_a_config_map(scene, source.name(), Some(name))?;
        let finding = format!("It loads ConfigMap {}, which does not exist. {}", source.name(), missing.finding);
        Some(Mistake { finding, ..missing })
    })
}

pub(super) fn set_for_another_container(scene: &Scene, name: &str) -> Option<Mistake> {
    let loaded_key = |container| loaded_keys(scene, container).into_iter().find(|key| key.variable == name);
    let definition = |container| match Value::get(container, "env").and_then(|env| env.named(name)) {
        Some(entry) => Some(entry.clone()),
        None => loaded_key(container).map(|key| entry_for(name, key.config_map.name(), key.key)),
    };
    let others: Vec<_> = json::containers(scene.pod_spec()?).filter_map(|it| Some((it, definition(it)?))).collect();
    let (first, entry) = others.first()?;
    let finding = format!("The pod sets it only for {}.", names::list(others.iter().map(|(other, _)| other.name())));
    let remedy = format!("Set {name} for {} too: containers do not share their variables.", scene.name());
    // Two containers cannot listen on one port, and a reference may be to what only the other has.
    let is_only_theirs = |entry: &Value| {
        entry.name() == "PORT" || entry.name().contains("LISTEN") || entry["value"].text().contains("$(")
    };
    if is_only_theirs(entry) || others.iter().any(|(_, other)| other != entry) {
        return Some(Mistake::new(finding, remedy));
    }
    if let Some(key) = loaded_key(first).filter(|key| key.key == name && first["env"].named(name).is_none()) {
        return Some(from_whole_config_map(scene, &key, finding));
    }
    let mut entries = with_its_siblings(name, first, scene.container()?);
    entries.retain(|sibling| sibling.name() != name && !is_only_theirs(sibling));
    entries.insert(0, entry);
    let copied = names::list(entries.iter().map(|entry| entry.name()));
    let summary = format!("Copy {copied} from {} to {}.", first.name(), scene.name());
    let has_a_secret = entries.iter().any(|entry| entry["valueFrom"].get("secretKeyRef").is_some());
    let proposal = if has_a_secret { Proposal::widening_access(summary) } else { Proposal::exact(summary) };
    Some(Mistake::new(finding, remedy).with_fix(add_to(scene, proposal, &entries)))
}

/// Only ConfigMaps that are named after the workload are read. Another's key of the same name proves nothing.
pub(super) fn in_a_config_map_not_loaded(scene: &Scene, name: &str) -> Option<Mistake> {
    let own = scene.objects.names(Resource::ConfigMap)?.into_iter().filter(|it| is_named_after_it(scene, it));
    let config_maps = own.take(STRAY_CONFIG_MAPS).filter_map(|it| scene.config_map(it));
    let having: Vec<_> = config_maps.filter(|config_map| config_map["data"].get(name).is_some()).collect();
    let listed = names::list(having.iter().map(|config_map| config_map.name()));
    match having[..] {
        [] => None,
        [config_map] => {
            let finding = format!("ConfigMap {listed} has it, but {} does not load it.", scene.name());
            let key = LoadedKey { config_map, key: name, variable: name.into() };
            let is_sure = scene.is_its_own_config_map(config_map);
            Some(from_whole_config_map(scene, &key, finding).unless_another(is_sure, &listed))
        }
        _ => Some(Mistake::new(
            format!("ConfigMaps {listed} have it, but {} loads it from none.", scene.name()),
            format!("Set {name} from the one that is meant, with configMapKeyRef or envFrom."),
        )),
    }
}

/// api-gateway-config is named after api only if there is no workload api-gateway.
fn is_named_after_it(scene: &Scene, config_map: &str) -> bool {
    let own = &*scene.failed.workload.name.name;
    let is_named_after = |workload: &str| format!("{config_map}-").starts_with(&format!("{workload}-"));
    let mut neighbours = scene.cluster.owners().filter(|owner| owner.namespace == scene.failed.namespace());
    is_named_after(own) && !neighbours.any(|it| it.this.name.len() > own.len() && is_named_after(&it.this.name))
}
