//! A variable that is in a ConfigMap of the workload's own, which the container does not load.

use super::prelude::*;

pub const CHECK: Check = Check::Variable(find);

/// How many ConfigMaps are searched for the variable.
const MOST_READ: usize = 3;

/// Only ConfigMaps that are named after the workload are read. Another's key of the same name proves nothing.
fn find(subject: &Subject, lacking: &Lacking) -> Option<Mistake> {
    if lacking.mention == Mention::Named {
        return None;
    }
    let (name, workload) = (lacking.name, &*subject.failed.workload.name.name);
    let named_after_it = subject.world.names(Kind::ConfigMap)?.with_the_first_word(workload).into_iter();
    let own = named_after_it.filter(|config_map| !is_of_a_neighbour(subject, config_map, workload)).take(MOST_READ);
    let having: Vec<_> =
        own.filter_map(|it| subject.world.config_map(it)).filter(|it| it.data.contains_key(name)).collect();
    let listed = names::list(having.iter().map(|config_map| config_map.name()));
    match having[..] {
        [] => None,
        [config_map] => {
            let finding = format!("ConfigMap {listed} has it, but {} does not load it.", subject.name());
            // Its switches may be for the workload that loads it already.
            let only_the_key = lacking.without_its_switches(config_map, name, finding.clone());
            let only_the_key = only_the_key.filter(|_| subject.shares(Kind::ConfigMap, &listed).is_some());
            let mistake = only_the_key.unwrap_or_else(|| lacking.loading(config_map, finding));
            Some(mistake.unless_another(subject.is_its_own_config_map(config_map), &listed))
        }
        _ => Some(lacking.omission(
            format!("ConfigMaps {listed} have it, but {} loads it from none.", subject.name()),
            format!("Set {name} from the one that is meant, with configMapKeyRef or envFrom."),
        )),
    }
}

/// api-gateway-config is named after api only if there is no workload api-gateway.
fn is_of_a_neighbour(subject: &Subject, config_map: &str, workload: &str) -> bool {
    let ends = config_map.match_indices('-').map(|(at, _)| at).chain([config_map.len()]);
    ends.filter(|end| *end > workload.len())
        .any(|end| subject.world.neighbours().owner_names().contains(&config_map[..end]))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let stray = |name| setting(&[]).beside([config_map(name, &[("DATABASE_URL", "a")])]);
    let migrator = deployment(
        "migrate",
        &json!({"containers": [{"name": "app", "envFrom": [{"configMapRef": {"name": "web-config"}}]}]}),
    );
    let with_a_switch = config_map("web-config", &[("DATABASE_URL", "a"), ("DROP_SCHEMA", "true")]);
    vec![
        app(json!({})).beside([migrator, with_a_switch]).logs(UNSET).says("would also set DROP_SCHEMA").fixed_by(&[]),
        stray("web-config").logs(UNSET).says("does not load it").fixed_by(&["+ - {configMapRef: {name: web-config}}"]),
        stray("web-staging").logs(UNSET).says("only if web-staging is meant"),
        stray("web-2d2928k878").logs(UNSET).says("only if"),
        stray("billing").logs(UNSET).never_says("billing"),
        stray("web-admin-config").beside(server("web-admin", 80)).logs(UNSET).never_says("web-admin"),
    ]
}
