//! A variable that the program says is not set, and of which the pod has no trace.

use super::prelude::*;

pub const CHECK: Check = Check::Variable(find);

fn find(subject: &Subject, lacking: &Lacking) -> Option<Mistake> {
    if lacking.mention == Mention::Named {
        return None;
    }
    let (name, own, sources) = (lacking.name, subject.name(), &lacking.container.env_from);
    // A Secret's keys are never read, so whether it held the variable is not known.
    if let Some(rollout) = subject.since_it_ran_well()
        && let Some((before, _)) = rollout.container(own)
        && let Some(secret) = before.env_from.iter().find(|it| it.secret_ref.is_some() && !sources.contains(it))
    {
        let remedy =
            format!("If the variable is a key of that Secret, put it back, as in revision {}.", rollout.from.number);
        return Some(lacking.mistake(
            subject.field().at("envFrom"),
            format!("{rollout} removed {secret} from envFrom."),
            remedy,
        ));
    }
    // The name may be that of a setting in a file, of which the pod's variables say nothing.
    if lacking.mention == Mention::Setting || name != name.to_uppercase() {
        return None;
    }
    let loaded = names::list(sources);
    Some(if sources.is_empty() {
        lacking.omission(format!("The pod does not set it for {own}."), format!("Add {name} to the env of {own}."))
    } else {
        lacking.omission(
            format!("It is not in the env of {own}, which also loads {loaded}."),
            format!("Add {name} to the env of {own}, or to what it loads: {loaded}."),
        )
    })
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let from_a_secret = app(json!({"envFrom": [{"secretRef": {"name": "db"}}]}));
    vec![
        setting(&[("DATABASE_URL_OLD", "a"), ("READ_DATABASE_URL", "a")]).logs(UNSET).says("does not set it for app"),
        from_a_secret.logs(UNSET).says("also loads Secret db"),
        setting(&[]).after(from_a_secret).logs(UNSET).says("removed Secret db"),
    ]
}
