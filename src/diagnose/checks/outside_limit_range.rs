//! A request or a limit that a LimitRange refuses.

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

/// "maximum memory usage per Container is 1Gi, but limit is 2Gi", or the same of a minimum and a request.
fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let Symptom::OverQuota(reason) = symptom else { return None };
    let (before, after) = reason.split_once(" usage per Container is ")?;
    let ((which, resource), (bound, rest)) =
        before.trim_start_matches('[').split_once(' ').zip(after.split_once(", but "))?;
    let (part, is_a_maximum) = match which {
        "maximum" if rest.starts_with("limit is") => ("limits", true),
        "minimum" if rest.starts_with("request is") => ("requests", false),
        _ => return None,
    };
    let (spec, allowed) = (subject.spec()?, units::number(bound)?);
    let is_beyond = |amount: Option<&str>| {
        amount.and_then(units::number).is_some_and(|it| if is_a_maximum { it > allowed } else { it < allowed })
    };
    let offends = |it: &&ContainerSpec| is_beyond(if is_a_maximum { it.limit(resource) } else { it.request(resource) });
    let offenders: Vec<_> = spec.all_containers().filter(offends).collect();
    let (container, listed) = (offenders.first()?, names::list(offenders.iter().map(|it| &it.name)));
    let (field, change) = (
        spec.field_of(container).at("resources").at(part).key(resource),
        format!("Set {part}.{resource} of {listed} to {bound}"),
    );
    let mistake = Mistake::new(
        field.clone(),
        format!("That is in the {part} of {listed}."),
        format!("{change}, or have the LimitRange widened."),
    );

    // A lower limit may get the program killed later, under load. The message lists each breach, and one that is left
    // would still have the pod refused.
    let would_heal = !is_a_maximum
        && offenders.len() == 1
        && reason.matches(" per ").count() == 1
        && !is_beyond(container.limit(resource));
    let mistake = mistake.given(format!("A LimitRange sets a {which} of {bound} for {resource}.")).proven();
    Some(mistake.with_fix(Estimate, would_heal.then(|| Edit::set(field, bound))).fix_described_as(change + "."))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let above = "maximum memory usage per Container is 1Gi, but limit is 2Gi";
    let below = "minimum cpu usage per Container is 50m, but request is 5m";
    let resources = json!({"resources": {"limits": {"memory": "2Gi"}, "requests": {"cpu": "5m"}}});
    let web = app(resources.clone());
    vec![
        web.is_refused(above).says("Set limits.memory of app to 1Gi, or"),
        web.is_refused(below).has_fix("Estimate", "Deployment/web", &["+   cpu: 50m"]),
        web.is_refused(&format!("[{below}, {above}]")).says("requests of app"),
        web.sidecar(with(json!({"name": "proxy"}), resources)).is_refused(below).says("of app and proxy"),
    ]
}
