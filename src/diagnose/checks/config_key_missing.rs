//! A key that the pod takes from a ConfigMap, and that the ConfigMap does not have.

use super::prelude::*;

pub const CHECK: Check = Check::Spec(find);

fn find(subject: &Subject) -> Option<Vec<Mistake>> {
    let (uses, mut found) = (subject.spec()?.uses(), Vec::new());
    for taking in uses.iter().filter(|it| it.kind == "ConfigMap" && it.source.keys().next().is_some()) {
        let Some(config_map) = subject.world.config_map(&taking.source.name) else { continue };
        if subject.world.plan().is_some() && is_filled_later(config_map) {
            continue;
        }
        for key in taking.source.keys().filter(|key| !config_map.keys().contains(key)) {
            let mistake = missing_key(&uses, config_map, key)?;
            let symptom = Symptom::AbsentKey { config_map: Some(config_map.name().into()), key: key.into() };
            found.extend(match taking.variable {
                _ if !taking.source.is_optional() => {
                    let premise =
                        format!("It needs key {key} of ConfigMap {}, which does not exist.", config_map.name());
                    Some(mistake.given(premise).proven().predicting([symptom]).keeping_it_from_starting())
                }
                // An optional key is often absent on purpose, so it counts only if the program misses it.
                variable => variable.map(|name| (name, Symptom::Variable(name.into(), Mention::Unset))).and_then(
                    |(name, unset)| {
                        let mistake =
                            mistake.preceded_by(&format!("{name} is optional, and its key {key} does not exist."));
                        subject.symptoms.has(&unset).then(|| mistake.predicting([unset]))
                    },
                ),
            });
        }
    }
    Some(found)
}

/// OpenShift and others inject their certificates into a ConfigMap that is deployed empty, with a mark that asks for them.
fn is_filled_later(config_map: &ConfigMap) -> bool {
    let mut marks = config_map.metadata.labels.iter().chain(&config_map.metadata.annotations).flatten();
    marks.any(|(key, _)| key.contains("/inject-"))
}

fn missing_key(uses: &[Use], config_map: &ConfigMap, key: &str) -> Option<Mistake> {
    let (name, keys) = (config_map.name(), config_map.keys());
    let of_the_config_map = uses.iter().filter(|it| it.kind == "ConfigMap" && it.source.name == name);
    let fields: Vec<_> = of_the_config_map.filter_map(|it| field_of_key(it, key)).collect();
    let field = fields.first()?.clone();
    Some(match names::misspellings(key, keys.clone()) {
        Closest::One(near) => {
            let edit = Edit::from_iter(fields.into_iter().map(|field| Edit::set(field, near)));
            let remedy = format!("Refer to the key {near} instead of {key}.");
            let mistake = Mistake::new(field, format!("ConfigMap {name} has a key {near}."), remedy);
            let its_key = Place::in_object(Kind::ConfigMap.named(name), Field::of("data").key(near));
            mistake.at_odds_with(its_key).with_fix(Exact, edit).unless_another(names::is_surely_a_slip(key, near), near)
        }
        Closest::Several(near) => Mistake::new(
            field,
            format!("ConfigMap {name} has the keys {}.", names::list(near)),
            "Refer to the one that is meant.",
        ),
        Closest::None => {
            let has = if keys.is_empty() { "no keys".into() } else { format!("only {}", names::list(keys)) };
            Mistake::new(
                field,
                format!("ConfigMap {name} has {has}."),
                format!("Add the key {key} to ConfigMap {name}."),
            )
        }
    })
}

fn field_of_key(taking: &Use, key: &str) -> Option<Field> {
    let source = taking.field.parent();
    let holder = if taking.source.key.is_some() { source } else { source.at("items").item_by("key", key) };
    taking.source.keys().any(|taken| taken == key).then(|| holder.at("key"))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let from = |name: &str, key: &str| json!({"name": name, "valueFrom": {"configMapKeyRef": {"name": "settings", "key": key}}});
    let taking = |env: Value, keys: &[(&str, &str)]| app(json!({"env": env})).beside([config_map("settings", keys)]);
    let message = "couldn't find key log-level in ConfigMap shop/settings";
    let among = |keys: &[(&str, &str)]| taking(json!([from("LEVEL", "log-level")]), keys).waits(CONFIG_ERROR, message);
    let two =
        taking(json!([from("LEVEL", "log-level"), from("ZONE", "regoin")]), &[("log_level", "a"), ("region", "a")]);
    let injected = with(
        config_map("settings", &[]),
        json!({"metadata": {"labels": {"config.openshift.io/inject-trusted-cabundle": "true"}}}),
    );
    vec![
        app(json!({"env": [from("CA", "ca-bundle.crt")]})).beside([injected]).is_planned().never_says("ca-bundle"),
        taking(json!([from("CA", "ca-bundle.crt")]), &[]).is_planned().says("has no keys"),
        among(&[("log_level", "s3cr3t")]).never_says("s3cr3t").fixed_by(&["-   key: log-level", "+   key: log_level"]),
        among(&[("log_level", "a"), ("LOG_LEVEL", "a")]).says("LOG_LEVEL and log_level"),
        among(&[("region", "a")]).says("has only region"),
        two.waits(CONFIG_ERROR, message).fixed_by(&["+   key: log_level", "+   key: region"]),
        // A pod that runs has read its keys already, and the next one will not start.
        two.logs(UNSET).says("Also wrong: It needs key regoin"),
        two.is_healthy().says("No failure. It needs key log-level").fixed_by(&["+   key: log_level"]),
    ]
}
