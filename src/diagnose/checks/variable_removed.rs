//! A variable that the last good revision had.

use super::prelude::*;

pub const CHECK: Check = Check::Variable(find);

const STILL_HOLDS: &str = "its old value still holds: the rollout also added other settings";

fn find(subject: &Subject, lacking: &Lacking) -> Option<Mistake> {
    let rollout = subject.since_it_ran_well()?;
    let (before, now) = rollout.container(subject.name())?;
    let new_sources: Vec<_> = now.env_from.iter().filter(|source| !before.env_from.contains(source)).collect();
    let Some(old) = before.variable(lacking.name) else {
        return with_its_config_map(subject, lacking, &rollout, before, &new_sources);
    };
    let entries = lacking.with_its_siblings(before);
    let removed = names::list(entries.iter().map(|entry| &entry.name));
    let remedy = format!("Put {removed} back, as in revision {}.", rollout.from.number);
    let mistake = lacking.omission(format!("{rollout} removed {removed}."), remedy);

    Some(if has_moved_on(&rollout, before, now, old) || !new_sources.is_empty() {
        mistake.only_if(STILL_HOLDS)
    } else if is_a_switch(old) {
        mistake.only_if("it was not taken out on purpose: it is a switch")
    } else {
        mistake.with_fix(Exact, lacking.adding(entries))
    })
}

fn is_a_switch(entry: &EnvVar) -> bool {
    entry.value.as_deref().is_some_and(switches::is_a_switch)
}

/// The old value may lead to the server, or be the login, that the rollout moved away from.
fn has_moved_on(rollout: &RolloutStep, before: &ContainerSpec, now: &ContainerSpec, removed: &EnvVar) -> bool {
    let is_plain = |entry: &EnvVar| switches::is_a_plain_value(&entry.name, entry.text());
    let mut added = now.env.iter().filter(|entry| before.variable(&entry.name).is_none());
    let has_a_new_mount = now.volume_mounts.iter().any(|it| before.volume_mounts.iter().all(|old| old.name != it.name));
    let has_a_new_account = rollout.spec_before.account() != rollout.spec_now.account();
    !is_plain(removed) && (added.any(|it| !is_plain(it) && !is_a_switch(it)) || has_a_new_mount || has_a_new_account)
}

fn with_its_config_map(
    subject: &Subject,
    lacking: &Lacking,
    rollout: &RolloutStep,
    before: &ContainerSpec,
    new_sources: &[&EnvFrom],
) -> Option<Mistake> {
    let (name, field) = (lacking.name, subject.field().at("envFrom"));
    let key = subject.loaded_keys(before).into_iter().find(|key| key.variable == name)?;
    let (old, successors) = (key.config_map.name(), names::list(new_sources));
    // A generator gives each version of a ConfigMap a name of its own, and the old one holds outdated values.
    if !new_sources.is_empty() {
        let finding = format!("{rollout} replaced ConfigMap {old}, which has it, with {successors}.");
        return Some(lacking.mistake(
            field,
            finding,
            format!("Add {name} to {successors}, or to the generator that makes it."),
        ));
    }
    let edit = Edit::prepend(field.clone(), &before.env_from[key.source]);
    let remedy = format!("Put ConfigMap {old} in envFrom back, as in revision {}.", rollout.from.number);
    let finding = format!("{rollout} removed ConfigMap {old} in envFrom.");
    let mistake = lacking.mistake(field, &finding, remedy);
    // An error may name a switch only as a way round a protection.
    if key.config_map.value(key.key).is_some_and(switches::is_a_switch) {
        return Some(mistake.only_if(&format!("{name} was not taken out on purpose: it is a switch")));
    }
    let removed = EnvVar { name: name.into(), value: key.config_map.value(key.key).map(Into::into), value_from: None };
    if has_moved_on(rollout, before, rollout.container(subject.name())?.1, &removed) {
        return Some(mistake.only_if(STILL_HOLDS));
    }
    Some(lacking.without_its_switches(key.config_map, key.key, finding).unwrap_or(mistake.with_fix(Exact, edit)))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let (right, near) = (("DATABASE_URL", "a"), ("DATABASE_URLS", "b"));
    let changed = |before: &[(&str, &str)], now: &[(&str, &str)]| setting(now).after(setting(before)).logs(UNSET);
    let put_back = |example: Example| {
        example.says("2 removed DATABASE_URL").fixed_by(&["+ - {name: DATABASE_URL, value: <hidden>}"])
    };
    let unloaded = |key| setting(&[]).beside([config_map("common", &[key])]).after(loading("common"));
    let generated = [config_map("web-2d29", &[right, ("QUEUE", "0")]), config_map("web-5h5f", &[("QUEUE", "1")])];
    let switch = ("ALLOW_EMPTY_PASSWORD", "yes");
    let from_common =
        |now: Web, keys: &[(&str, &str)]| now.beside([config_map("common", keys)]).after(loading("common")).logs(UNSET);
    vec![
        from_common(setting(&[("PG_DSN", "b")]), &[right]).says("only if its old value still holds"),
        from_common(setting(&[]), &[right, ("AUTH_DISABLED", "true")]).never_says("configMapRef").fixed_by(&[]),
        setting(&[])
            .pod(json!({"serviceAccountName": "iam"}))
            .after(setting(&[right]))
            .logs(UNSET)
            .says("only if its old value"),
        put_back(changed(&[right], &[])),
        put_back(changed(&[right, ("DATABASE_USER", "a"), ("DEBUG", "1")], &[]))
            .says("DATABASE_USER")
            .never_says("DEBUG"),
        put_back(changed(&[right, near], &[near])),
        put_back(changed(&[right], &[("WORKERS", "4")])),
        put_back(changed(&[right, ("DATABASE_SKIP_VERIFY", "true")], &[])).never_says("SKIP_VERIFY"),
        changed(&[right], &[("PG_DSN", "b")]).says("only if its old value still holds"),
        unloaded(right).logs(UNSET).says("removed ConfigMap common").fixed_by(&["+ - {configMapRef: {name: common}}"]),
        unloaded(switch).logs("FATAL no password; ALLOW_EMPTY_PASSWORD would skip this").says("it is a switch"),
        setting(&[]).after(setting(&[switch])).logs("FATAL: ALLOW_EMPTY_PASSWORD is not set").says("it is a switch"),
        loading("web-5h5f").after(loading("web-2d29")).beside(generated).logs(UNSET).says("to ConfigMap web-5h5f"),
    ]
}
