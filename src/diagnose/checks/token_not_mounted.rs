//! A program that looks for its account's token, which the pod leaves out. That is a protection, so there is no fix.

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

const ACCOUNT_FILES: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let (path, None) = subject.troubled_path(symptom, PathTrouble::Missing)? else { return None };
    let spec = subject.spec().filter(|_| path.starts_with(ACCOUNT_FILES))?;
    let account = Kind::ServiceAccount.named(spec.account());
    let who_has = match spec.automount_service_account_token {
        Some(true) => return None,
        Some(false) => "The pod has".into(),
        None => match subject.world.json(&account) {
            Some(json) if json["automountServiceAccountToken"] == false => format!("{account} has"),
            Some(_) => return None,
            None => format!("{account} may have"),
        },
    };
    Some(Mistake::new(
        Field::of("automountServiceAccountToken"),
        format!("{who_has} automountServiceAccountToken: false."),
        format!("If {} is meant to call the Kubernetes API, set that to true on the pod.", subject.name()),
    ))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let log = "FATAL open /var/run/secrets/kubernetes.io/serviceaccount/token: no such file or directory";
    let with_a_token =
        |is_mounted: bool| app(json!({})).pod(json!({"automountServiceAccountToken": is_mounted})).logs(log);
    let beside = |fields| app(json!({})).beside([object("v1", "ServiceAccount", "default", fields)]).logs(log);
    vec![
        with_a_token(false).says("The pod has automount"),
        with_a_token(true).never_says("has automount"),
        beside(json!({"automountServiceAccountToken": false})).says("ServiceAccount/default has automount"),
        beside(json!({})).never_says("ServiceAccount/default"),
        app(json!({})).logs(log).says("may have automount"),
    ]
}
