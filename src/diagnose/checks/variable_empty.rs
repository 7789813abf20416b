//! A variable that is there, and has no value.

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let Symptom::Variable(name, mention @ (Mention::Unset | Mention::Named)) = symptom else { return None };
    let container = subject.container()?;
    let Some(entry) = container.variable(name) else {
        let loaded = subject.loaded_keys(container).into_iter().rfind(|key| key.variable == *name)?;
        return blank_key(name, loaded.config_map, loaded.key);
    };
    let field = subject.field().at("env").item(name);
    let Some(source) = &entry.value_from else {
        let remedy = format!("Give {name} a value in the env of {}.", container.name);
        return entry
            .text()
            .is_empty()
            .then(|| Mistake::new(field, format!("The pod sets {name}, but to nothing."), remedy));
    };
    // A Secret is never read, so only the program's own word shows that it is empty.
    if let Some(secret) = entry.secret().filter(|_| *mention == Mention::Unset) {
        return Some(Mistake::new(
            field,
            format!("The pod takes {name} from {secret}."),
            format!("Give {secret} a value."),
        ));
    }
    let reference = source.config_map_key_ref.as_ref()?;
    blank_key(name, subject.world.config_map(&reference.name)?, reference.key.as_ref()?)
}

fn blank_key(name: &str, config_map: &ConfigMap, key: &str) -> Option<Mistake> {
    let place = Place::in_object(Kind::ConfigMap.named(config_map.name()), Field::of("data").key(key));
    let source = format!("key {key} of ConfigMap {}", config_map.name());
    let finding = format!("{name} comes from {source}, which is empty.");
    config_map.is_blank(key).then(|| Mistake::new(place, finding, format!("Give {source} a value.")))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    vec![
        setting(&[("DATABASE_URL", "")]).logs(UNSET).says("sets DATABASE_URL, but to nothing"),
        loading("settings")
            .beside([config_map("settings", &[("DATABASE_URL", "")])])
            .logs(UNSET)
            .says("which is empty"),
        setting(&[("DATABASE_URL", ""), ("DATABASE_URL", "a")]).logs(UNSET).never_says("nothing"),
    ]
}
