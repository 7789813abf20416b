//! The memory limit that a container's curve calls for.

use serde_json::json;

use super::{Mistake, Scene, fix::Proposal, json::Json, rollout};
use crate::{cluster::units, diagnose::usage::Pattern, model::Owner, text};

pub(super) fn ran_out(scene: &Scene) -> Option<Mistake> {
    if let Some(mistake) = not_the_templates_limit(scene) {
        return Some(mistake);
    }
    let by_the_rollout = || rollout::memory_limit(scene);
    let Some(memory) = scene.failed.memory_use() else { return by_the_rollout() };
    match memory.pattern {
        Pattern::Unknown(_) => by_the_rollout(),
        // No limit cures a leak, not even the one from before.
        Pattern::Leak { .. } => None,
        // The limit from before is the only one that is known to have held its spikes.
        Pattern::Spike { .. } => by_the_rollout().filter(|mistake| mistake.fix.is_some()),
        Pattern::TooSmall { .. } if memory.shows_the_whole_need() => measured_limit(scene),
        // Some runtimes fill whatever they get, so a limit that was just raised in vain is not raised again.
        Pattern::TooSmall { .. } => by_the_rollout().or_else(|| measured_limit(scene)),
    }
}

/// Any size that is worked out from the pod's limit would be wrong for a template that has another.
fn not_the_templates_limit(scene: &Scene) -> Option<Mistake> {
    let (pod, own) = (scene.failed.pod?, scene.failed.container?.memory_limit?);
    let limit_in = |owner: &Owner| units::bytes(owner.memory_limits.get(scene.name())?);
    let written = limit_in(scene.owner()?).filter(|written| *written != own)?;
    let (shown, given) = (text::quantity(written), text::quantity(own));

    let is_of_this_template = match scene.controller().filter(|it| matches!(&*it.this.kind, "ReplicaSet" | "Job")) {
        Some(copy) => limit_in(copy) == Some(written),
        None => scene.is_of_the_newest_revision(),
    };
    if !is_of_this_template {
        let finding = format!("The pod is from an older template, and the present one has a limit of {shown}.");
        return (written > own).then(|| Mistake::new(finding, format!("See how a pod with {shown} fares first.")));
    }
    Some(Mistake::new(
        format!("Its template has a limit of {shown}, so something else gave the pod {given}."),
        format!(
            "Find what changes its pods, which overrides any limit in the template: a VerticalPodAutoscaler, an \
             admission webhook or policy, or a resize.\nkubectl get mutatingwebhookconfigurations; kubectl get vpa -n {}",
            pod.namespace()
        ),
    ))
}

/// The verdict has said it all, so this only adds the fix.
fn measured_limit(scene: &Scene) -> Option<Mistake> {
    let size = text::quantity(scene.failed.fitting_limit()?);
    let resources = &scene.container()?["resources"];
    let (old, request) = (resources["limits"]["memory"].as_str()?, resources["requests"]["memory"].text());
    let summary = format!("Raise the memory limit of {} to {size}.", scene.name());
    let proposal = Proposal::estimate(summary).under("limits:").changes("memory", old, &size);
    // A request that equals the limit is meant to, since it decides the pod's class of service.
    let raises_the_request =
        scene.template_container().is_some_and(|it| it.pointer("/resources/requests/memory").is_some())
            && units::bytes(request) == units::bytes(old);
    let proposal =
        if raises_the_request { proposal.under("requests:").changes("memory", request, &size) } else { proposal };
    let fix = scene.fix_container(proposal, |container| {
        *container.pointer_mut("/resources/limits/memory")? = json!(size);
        if raises_the_request {
            *container.pointer_mut("/resources/requests/memory")? = json!(size);
        }
        Some(())
    });
    Some(Mistake::default().with_fix(fix))
}
