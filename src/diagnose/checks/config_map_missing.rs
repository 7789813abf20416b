//! A ConfigMap that the pod names, and that does not exist.

use super::prelude::*;

pub const CHECK: Check = Check::Spec(find);

fn find(subject: &Subject) -> Option<Vec<Mistake>> {
    let mut uses = subject.spec()?.uses();
    uses.retain(|it| it.kind == "ConfigMap");
    let check = |first: &Use| {
        let (name, own) =
            (&*first.source.name, Vec::from_iter(uses.iter().filter(|it| it.source.name == first.source.name)));
        let with_near = |near| with_near(subject, &uses, first, near);
        if own.iter().all(|it| it.source.is_optional()) {
            return optional(subject, first, with_near);
        }
        let lookup = subject.world.get::<ConfigMap>(Kind::ConfigMap, name);
        let by_its_name = subject.missing_object((Kind::ConfigMap, name), lookup, &first.field, with_near)?;
        let by_the_rollout = subject.renamed_by_the_rollout("ConfigMap", name).filter(|_| !by_its_name.has_a_fix());
        Some(by_the_rollout.map_or(by_its_name.clone(), |it| it.in_place_of(by_its_name)).keeping_it_from_starting())
    };
    Some(uses.iter().filter_map(check).collect())
}

fn with_near(subject: &Subject, uses: &[Use], missing: &Use, near: &str) -> Option<Mistake> {
    let name = &*missing.source.name;
    let needed: Vec<_> = uses.iter().filter(|it| it.source.name == name).flat_map(|it| it.source.keys()).collect();
    // A pod that takes both as a whole means two ConfigMaps.
    if needed.is_empty() && uses.iter().any(|it| it.source.name == near) {
        return None;
    }
    let config_map = subject.world.config_map(near).filter(|it| needed.iter().all(|key| it.keys().contains(key)))?;
    if !subject.is_surely_meant(name, near, &labels_of(&config_map.metadata)) {
        return one_of(&missing.field, Kind::ConfigMap, name, &[near]);
    }
    subject.referring_to("ConfigMap", name, near, format!("There is a ConfigMap {near}."))
}

/// The kubelet passes over an optional ConfigMap that does not exist. That is a mistake only beside a near one.
fn optional<'a>(
    subject: &Subject<'a>,
    missing: &Use,
    with_near: impl Fn(&'a str) -> Option<Mistake>,
) -> Option<Mistake> {
    let name = &*missing.source.name;
    let Lookup::Absent = subject.world.get::<ConfigMap>(Kind::ConfigMap, name) else { return None };
    let Closest::One(near) = subject.closest(name, subject.world.names(Kind::ConfigMap)?, |_| true) else {
        return None;
    };
    let variables = missing.variable.map_or(subject.world.config_map(near)?.keys(), |variable| vec![variable]);
    let mistake = with_near(near)?.preceded_by(&format!("It loads ConfigMap {name}, which does not exist."));
    let mistake = mistake.predicting(variables.into_iter().map(|it| Symptom::Variable(it.into(), Mention::Unset)));
    // An optional ConfigMap is often absent on purpose, so only a sure slip is blamed for a crash that names nothing.
    let is_a_slip = names::is_surely_a_slip(name, near);
    Some(mistake.predicting(is_a_slip.then_some(Symptom::Crashed { is_vague: true })))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let beside = |names: &[&str], key| {
        let variable = json!({"name": "LEVEL", "valueFrom": {"configMapKeyRef": {"name": "config", "key": "level"}}});
        let web = app(json!({"env": [variable]})).beside(names.iter().map(|name| config_map(name, &[(key, "a")])));
        web.waits(CONFIG_ERROR, "configmap \"config\" not found")
    };
    let both = json!({"envFrom": [{"configMapRef": {"name": "flags"}}, {"configMapRef": {"name": "flag"}}]});
    let optional = app(json!({"envFrom": [{"configMapRef": {"name": "setings", "optional": true}}]}));
    let optional = optional.beside([config_map("settings", &[("DATABASE_URL", "a")])]);
    let renamed = |others: &[&str]| {
        let web = loading("flags").after(loading("flgas")).beside(others.iter().map(|name| config_map(name, &[])));
        web.waits(CONFIG_ERROR, "configmap \"flags\" not found")
    };
    vec![
        renamed(&["flgas"]).fixed_by(&["+   name: flgas"]),
        renamed(&["other"]).never_says("flgas"),
        beside(&["confg"], "level").says("There is a ConfigMap confg.").fixed_by(&["+   name: confg"]),
        beside(&["web-config"], "level").fixed_by(&["+   name: web-config"]),
        beside(&["billing-config"], "level").never_says("billing"),
        beside(&["web-staging-config"], "level").says("if that is meant"),
        beside(&["nconfig"], "level").says("if that is meant"),
        beside(&["confg"], "other"),
        beside(&["confg", "configs"], "level").says("confg and configs"),
        beside(&["config-eu", "config-us"], "level").says("config-eu and config-us"),
        beside(&["config-7h2k9"], "level").says("refer to config-7h2k9 if that is meant"),
        app(both).beside([config_map("flags", &[])]).waits(CONFIG_ERROR, "configmap \"flag\" not found"),
        optional.logs(UNSET).says("setings, which does not exist").fixed_by(&["+   name: settings"]),
        optional.logs(DB_REFUSED).never_says("setings"),
    ]
}
