//! A variable that only another container of the pod gets.

use super::prelude::{variables::from_key, *};
use crate::model::program_of;

pub const CHECK: Check = Check::Variable(find);

fn find(subject: &Subject, lacking: &Lacking) -> Option<Mistake> {
    let (name, own) = (lacking.name, subject.name());
    let loaded_key = |container| subject.loaded_keys(container).into_iter().find(|key| key.variable == name);
    let definition = |container| {
        let own = ContainerSpec::variable(container, name).cloned();
        own.or_else(|| loaded_key(container).map(|key| from_key(name, key.config_map, key.key)))
    };
    let others: Vec<_> = subject.spec()?.all_containers().filter_map(|it| Some((it, definition(it)?))).collect();
    let (first, entry) = others.first()?;
    let finding = format!("The pod sets it only for {}.", names::list(others.iter().map(|(other, _)| &other.name)));
    let mistake =
        lacking.omission(&finding, format!("Set {name} for {own} too: containers do not share their variables."));
    // An error may name a variable only as another way, such as one that turns a protection off.
    if lacking.mention == Mention::Named {
        return Some(Mistake::clue(format!("The pod sets {name} only for {}.", first.name)));
    }
    // Two containers cannot listen on one port, and a reference may be to what only the other has.
    let is_only_theirs =
        |entry: &EnvVar| entry.name == "PORT" || entry.name.contains("LISTEN") || entry.text().contains("$(");
    if is_only_theirs(entry) || others.iter().any(|(_, other)| other != entry) {
        return Some(mistake);
    }
    // An exporter or a backup tool has a login of its own under the same name.
    if program_of(&first.image) != program_of(&lacking.container.image) {
        return Some(
            mistake
                .advising_also(&format!("{} runs another image, so its value may not be the right one.", first.name)),
        );
    }
    if let Some(key) = loaded_key(first).filter(|key| key.key == name && first.variable(name).is_none()) {
        return lacking
            .without_its_switches(key.config_map, key.key, finding.clone())
            .or_else(|| Some(lacking.loading(key.config_map, finding)));
    }
    let mut entries = lacking.with_its_siblings(first);
    entries.retain(|sibling| sibling.name != name && !is_only_theirs(sibling));
    entries.insert(0, entry);
    let summary = format!("Copy {} from {} to {own}.", names::list(entries.iter().map(|it| &it.name)), first.name);
    let kind = if entries.iter().any(|entry| entry.secret().is_some()) { WidensAccess } else { Exact };
    Some(mistake.with_fix(kind, lacking.adding(entries)).fix_described_as(summary))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let beside_a_proxy =
        |name| setting(&[]).sidecar(json!({"name": "proxy", "image": "shop:1", "env": env(&[(name, "80")])}));
    let exporter = json!({"name": "exporter", "image": "exporter:1", "env": env(&[("DATABASE_URL", "a")])});
    vec![
        setting(&[]).sidecar(exporter).logs(UNSET).says("exporter runs another image"),
        beside_a_proxy("DATABASE_URL")
            .logs(UNSET)
            .says("only for proxy")
            .fixed_by(&["+ - {name: DATABASE_URL, value: <hidden>}"]),
        beside_a_proxy("PORT").logs("FATAL: environment variable PORT is not set").says("only for proxy"),
    ]
}
