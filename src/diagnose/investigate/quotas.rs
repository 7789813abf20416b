//! Pods that a ResourceQuota or LimitRange refuses. The API server's message has all the figures.

use serde_json::{Value, json};

use super::{
    Mistake, Scene,
    fix::Proposal,
    json::{self, Json},
    names,
};
use crate::{cluster::units, model::Owner, text};

pub(super) fn refused(scene: &Scene, reason: &str) -> Option<Mistake> {
    exceeded_quota(scene, reason).or_else(|| out_of_range(scene, reason))
}

/// "exceeded quota: compute, requested: limits.memory=2Gi, used: limits.memory=3Gi, limited: limits.memory=4Gi"
///
/// A quota is somebody's decision, and what the pod can do without is not known, so there is no fix.
fn exceeded_quota(scene: &Scene, reason: &str) -> Option<Mistake> {
    let quota = text::between(reason, "exceeded quota: ", ",")?;
    let figures = |heading: &str| {
        let list = reason.split_once(heading)?.1.split(", ").next()?;
        Some(list.split(',').filter_map(|figure| figure.split_once('=')).collect::<Vec<_>>())
    };
    let (used, limited) = (figures("used: ")?, figures("limited: ")?);
    let (mut shortages, mut needs) = (Vec::new(), Vec::new());
    for (resource, asked) in figures("requested: ")? {
        let amount = |figures: &[(&str, &str)]| units::number(figures.iter().find(|(it, _)| *it == resource)?.1);
        let (used, limit) = (amount(&used)?, amount(&limited)?);
        shortages.push(format!("{} of {resource} left where a pod takes {asked}", shown(resource, limit - used)));
        needs.push(format!("{resource} to {}", shown(resource, used + units::number(asked)?)));
    }
    let mut remedy =
        format!("For one more pod, raise {} in quota {quota}, or have it ask for less.", names::list(needs));
    let has_all_it_wants = |owner: &&Owner| owner.rollout.available >= owner.rollout.wanted;
    if scene.owner().filter(has_all_it_wants).is_some_and(|owner| owner.this.kind == "Deployment") {
        remedy += " Its old pods hold their share until new ones are ready, unless maxSurge is 0.";
    }
    Some(Mistake::new(format!("The quota has {}.", names::list(shortages)), remedy))
}

fn shown(resource: &str, amount: f64) -> String {
    let is_a_size = resource.ends_with("memory") || resource.ends_with("storage");
    let thousandths = (amount * 1000.0).round() as i64;
    match thousandths {
        ..=0 => "0".into(),
        _ if is_a_size => text::quantity(amount as u64),
        _ if thousandths % 1000 == 0 => (thousandths / 1000).to_string(),
        _ => format!("{thousandths}m"),
    }
}

/// "maximum memory usage per Container is 1Gi, but limit is 2Gi", or the same of a minimum and a request.
fn out_of_range(scene: &Scene, reason: &str) -> Option<Mistake> {
    let (before, after) = reason.split_once(" usage per Container is ")?;
    let (which, resource) = before.trim_start_matches('[').split_once(' ')?;
    let (bound, rest) = after.split_once(", but ")?;
    let part = match which {
        "maximum" if rest.starts_with("limit is") => "limits",
        "minimum" if rest.starts_with("request is") => "requests",
        _ => return None,
    };
    let allowed = units::number(bound)?;
    let is_beyond = |amount: &Value| {
        units::number(amount.text()).is_some_and(|own| if part == "limits" { own > allowed } else { own < allowed })
    };
    let containers = json::containers(scene.pod_spec()?);
    let offenders: Vec<_> = containers.filter(|it| is_beyond(&it["resources"][part][resource])).collect();
    let container = offenders.first()?;
    let listed = names::list(offenders.iter().map(|container| container.name()));
    let finding = format!("That is in the {part} of {listed}.");
    let remedy = format!("Set {part}.{resource} of {listed} to {bound}, or have the LimitRange widened.");

    // A lower limit may get the program killed later, under load. The message lists each breach, and one that is left
    // would still have the pod refused.
    let resources = &container["resources"];
    if part == "limits" || reason.matches(" per ").count() > 1 || is_beyond(&resources["limits"][resource]) {
        return Some(Mistake::new(finding, remedy));
    }
    let proposal = Proposal::estimate(format!("Set {part}.{resource} of {listed} to {bound}."))
        .under(format!("{part}:"))
        .changes(resource, resources[part][resource].text(), bound);
    let fix = scene.fix_pod(proposal, |spec| {
        json::container_mut(spec, container.name())?["resources"][part][resource] = json!(bound);
        Some(())
    });
    Some(Mistake::new(finding, remedy).with_fix(fix))
}
