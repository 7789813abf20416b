//! A variable that the pod has under nearly the name that the program asks for.

use super::prelude::{variables::*, *};

pub const CHECK: Check = Check::Variable(find);

fn find(subject: &Subject, lacking: &Lacking) -> Option<Mistake> {
    let Lacking { name, container, ref loaded, .. } = *lacking;
    let mut all: Vec<_> =
        container.env.iter().map(|it| &*it.name).chain(loaded.iter().map(|it| &*it.variable)).collect();
    // One that the error names too, or that stood beside the missing one in the last revision, is another variable.
    all.retain(|other| !subject.symptoms.has(&Symptom::Variable((*other).into(), Mention::Named)));
    let rollout = subject.last_rollout();
    let before = rollout.and_then(|rollout| rollout.spec_before.container(&container.name));
    if let Some(before) = before.filter(|before| before.variable(name).is_some()) {
        all.retain(|other| before.variable(other).is_none() && container.variable(other).is_some());
    }
    let near = match names::misspellings(name, all.clone()).or_else(|| names::synonyms(name, all)) {
        Closest::None => return None,
        Closest::One(near) => near,
        Closest::Several(near) => {
            let remedy = format!("Rename the one that is meant to {name}.");
            return Some(lacking.omission(format!("The pod sets {}.", names::list(near)), remedy));
        }
    };
    let mistake = match container.variable(near) {
        Some(entry) => in_env(lacking, entry),
        None => in_a_config_map(lacking, loaded.iter().find(|key| key.variable == near)?),
    };
    let is_a_synonym = !names::is_a_slip(near, name);
    Some(mistake.unless_another(is_a_synonym || names::is_surely_a_slip(near, name), near))
}

fn in_env(lacking: &Lacking, entry: &EnvVar) -> Mistake {
    let (name, near, field) = (lacking.name, &entry.name, lacking.env.item(&entry.name));
    if entry.value_from.is_none() && entry.text().is_empty() {
        let remedy = format!("Rename the variable {near} to {name}, and give it a value.");
        return lacking.mistake(field, format!("The pod sets {near}, and to nothing."), remedy);
    }
    // A name that the spec uses elsewhere, or that is spelt right, may be needed as well.
    let spec = json!(lacking.container).to_string();
    let is_used = ["$(", "${", "$"].iter().any(|opening| spec.contains(&format!("{opening}{near}")));
    let (remedy, edit) = if is_used || !names::is_a_slip(near, name) {
        (format!("Set {name} to the same as {near}."), lacking.adding([&EnvVar { name: name.into(), ..entry.clone() }]))
    } else {
        (format!("Rename the variable {near} to {name}."), Edit::set(field.at("name"), name))
    };
    lacking.mistake(field, format!("The pod sets {near}."), remedy).with_fix(Exact, edit)
}

/// Other workloads may read the ConfigMap as it is, so the fix changes only this one.
fn in_a_config_map(lacking: &Lacking, LoadedKey { config_map, key, variable, .. }: &LoadedKey) -> Mistake {
    let (name, source) = (lacking.name, config_map.name());
    let as_a_variable = |key: &str| key.to_uppercase().replace(['.', '-'], "_");
    let mut entries = vec![from_key(name, config_map, key)];
    // Where db-host should be DB_HOST, db-port should be DB_PORT.
    for other in config_map.keys().into_iter().filter(|other| as_a_variable(key) == name && other != key) {
        let sibling = as_a_variable(other);
        let is_set =
            lacking.container.variable(&sibling).is_some() || lacking.loaded.iter().any(|it| it.variable == sibling);
        if other != sibling && are_siblings(&sibling, name) && !is_set {
            entries.push(from_key(&sibling, config_map, other));
        }
    }
    let likewise = if entries.len() > 1 { ", and its like from theirs" } else { "" };
    let remedy = format!("Set {name} from key {key} of ConfigMap {source}{likewise}.");
    let mistake = lacking.omission(format!("The pod gets {variable} from ConfigMap {source}."), remedy);
    mistake.with_fix(Exact, (!config_map.is_blank(key)).then(|| lacking.adding(&entries)))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let in_any_words = [
        UNSET,
        &traceback("    url = os.environ[\"DATABASE_URL\"]\nKeyError: 'DATABASE_URL'"),
        &traceback(
            "pydantic_core._pydantic_core.ValidationError: 1 validation error for Settings\ndatabase_url\n  \
             Field required [type=missing, input_value={}, input_type=dict]",
        ),
        "/app/config.rb:3:in `fetch': key not found: \"DATABASE_URL\" (KeyError)",
        "2025/06/15 12:00:00 required key DATABASE_URL missing value",
        "env: required environment variable \"DATABASE_URL\" is not set",
        "panic: DATABASE_URL is empty\n\ngoroutine 1 [running]:\nmain.main()\n\t/src/main.go:12 +0x1d",
        "Error: DATABASE_URL is not defined\n    at Object.<anonymous> (/app/index.js:3:9)\n\nNode.js v20.11.0",
        "Error: Config validation error: \"DATABASE_URL\" is required\n    at forRoot (/app/config.js:7:9)",
        "java.lang.IllegalArgumentException: Could not resolve placeholder 'database.url' in value \"${database.url}\"",
        "Unhandled exception. System.InvalidOperationException: DATABASE_URL is not configured\n   at Program.Main()",
        "/entry.sh: line 4: DATABASE_URL: unbound variable",
        "/entry.sh: 4: DATABASE_URL: parameter not set",
        "Please set DATABASE_URL",
        "FATAL Umgebungsvariable DATABASE_URL fehlt",
    ];
    let (web, renamed) = (setting(&[("DATABASE_ULR", "s3cr3t")]), ["-   name: DATABASE_ULR", "+   name: DATABASE_URL"]);
    let from_keys = |keys: &[(&str, &str)]| loading("settings").beside([config_map("settings", keys)]).logs(UNSET);
    let two =
        setting(&[("DATABASE_ULR", "a"), ("REDIS_ULR", "b")]).logs("FATAL missing settings: DATABASE_URL, REDIS_URL");
    let mut all = Vec::from(
        in_any_words.map(|log| web.logs(log).says("sets DATABASE_ULR.").never_says("s3cr3t").fixed_by(&renamed)),
    );
    let beside_a_secret = setting(&[("DB_URL", "a")]).app(json!({"envFrom": [{"secretRef": {"name": "db"}}]}));
    all.extend([
        setting(&[("LDAP_URL", "a")]).logs("FATAL: LDAPS_URL is not set").says("only if LDAP_URL is meant"),
        beside_a_secret.logs("FATAL cannot use DATABASE_URL").says("only if Secret db has no DATABASE_URL"),
        beside_a_secret.logs(UNSET).fixed_by(&[]),
        two.fixed_by(&["+   name: DATABASE_URL", "+   name: REDIS_URL"]),
        web.after(setting(&[("DATABASE_URL", "a")])).logs(UNSET).fixed_by(&renamed),
        setting(&[("DATABASE_ULR", "a"), ("DATABSE_URL", "b")]).logs(UNSET).says("DATABASE_ULR and DATABSE_URL"),
        setting(&[("APP_URL", "a")]).logs("FATAL: API_URL is not set").never_says("APP_URL"),
        setting(&[("NPROD_URL", "a")]).logs("FATAL: PROD_URL is not set").says("only if NPROD_URL is meant"),
        setting(&[("DATABASE_ULR", "")]).logs(UNSET).says("and give it a value"),
        setting(&[("PORT", "80")])
            .logs(&traceback("    port = settings[\"port\"]\nKeyError: 'port'"))
            .never_says("Rename"),
        setting(&[("DB_HOST", "a")]).logs("ERROR Could not resolve placeholder 'db.host'").never_says("Rename"),
        setting(&[("DB_URI", "a")])
            .logs(UNSET)
            .says("as DB_URI")
            .fixed_by(&["+ - {name: DATABASE_URL, value: <hidden>}"]),
        from_keys(&[("database_url", "a")]).says("gets database_url").fixed_by(&[]),
        from_keys(&[("database_url", "")]).says("gets database_url"),
        from_keys(&[("database-url", "a"), ("database-user", "a"), ("theme", "a")])
            .says("its like")
            .never_says("THEME")
            .fixed_by(&[]),
        from_keys(&[("database-url", "a"), ("database-user", "a"), ("DATABASE_USER", "b")])
            .never_says("USER")
            .fixed_by(&[]),
    ]);
    all
}
