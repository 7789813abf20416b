//! A Secret that does not exist, where the last good revision named another. Not even the names of Secrets are read.

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let Symptom::Absent("Secret", name) = symptom else { return None };
    let mistake = subject.renamed_by_the_rollout("Secret", name)?;
    Some(mistake.given(format!("It needs Secret {name}, which does not exist.")).proven())
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let taking = |name: &str| app(json!({"envFrom": [{"secretRef": {"name": name}}]}));
    let changed = |old, new| taking(new).after(taking(old)).waits(CONFIG_ERROR, &format!("secret \"{new}\" not found"));
    vec![
        changed("db-login", "db-logn").fixed_by(&["+   name: db-login"]),
        changed("db-prod", "db-nprod").says("Create Secret db-nprod"),
        changed("legacy", "db-logn").says("or go back to legacy"),
    ]
}
