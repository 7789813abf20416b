//! A key that has the right name until `envFrom` puts a prefix before it.

use super::prelude::*;

pub const CHECK: Check = Check::Variable(find);

fn find(subject: &Subject, lacking: &Lacking) -> Option<Mistake> {
    let key = lacking.loaded.iter().find(|key| key.key == lacking.name)?;
    let (config_map, prefix) = (key.config_map.name(), key.variable.strip_suffix(lacking.name)?);
    let finding = format!("ConfigMap {config_map} has it, but the prefix in envFrom makes it {}.", key.variable);
    if key.config_map.keys().iter().all(|key| key.starts_with(prefix)) {
        let field = subject.field().at("envFrom").index(key.source).at("prefix");
        let remedy =
            format!("Remove the prefix {prefix} from envFrom: the keys of ConfigMap {config_map} have it already.");
        return Some(lacking.mistake(field.clone(), finding, remedy).with_fix(Exact, Edit::remove(field)));
    }
    // A prefix is how a second database's settings are told from the first's.
    let mistake = lacking.loading(key.config_map, finding);
    let is_sure = subject.is_its_own_config_map(key.config_map) && lacking.mention != Mention::Named;
    Some(if is_sure { mistake } else { mistake.only_if("the prefix is not there to set a second server apart") })
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let prefixed = |prefix: &str| {
        loading("settings")
            .app(json!({"envFrom": {"prefix": prefix}}))
            .beside([config_map("settings", &[("DATABASE_URL", "a")])])
    };
    vec![
        prefixed("A_").logs(UNSET).says("only if the prefix"),
        prefixed("DATABASE_").logs(UNSET).fixed_by(&["-   prefix: DATABASE_"]),
    ]
}
