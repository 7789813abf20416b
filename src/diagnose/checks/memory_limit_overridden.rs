//! A pod whose memory limit is not its template's. Any size that is worked out from the pod's would be wrong.

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let Symptom::OutOfMemory = symptom else { return None };
    let (own, field) = (subject.failed.container?.memory_limit?, subject.field().at("resources.limits.memory"));
    let limit_in = |owner: &Owner| units::bytes(owner.memory_limits.get(subject.name())?);
    let written = limit_in(subject.owner?).filter(|written| *written != own)?;
    let (shown, given) = (text::quantity(written), text::quantity(own));

    let is_of_this_template = match subject.controller().filter(|it| matches!(&*it.this.kind, "ReplicaSet" | "Job")) {
        Some(copy) => limit_in(copy) == Some(written),
        None => subject.is_of_the_newest_revision(),
    };
    if !is_of_this_template {
        let finding = format!("The pod is from an older template, and the present one has a limit of {shown}.");
        return (written > own)
            .then(|| Mistake::new(field, finding, format!("See how a pod with {shown} fares first.")));
    }
    Some(Mistake::new(
        field,
        format!("Its template has a limit of {shown}, so something else gave the pod {given}."),
        format!(
            "Find what changes its pods, which overrides any limit in the template: a VerticalPodAutoscaler, an admission \
             webhook or policy, or a resize.\nkubectl get mutatingwebhookconfigurations; kubectl get vpa -n {}",
            subject.world.namespace
        ),
    ))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let lowered = json!({"resources": {"limits": {"memory": "16Mi"}}});
    let mutated = |pod| vec![crashed(container(pod, lowered.clone()), run(137, "OOMKilled", 100, 102), "10s")];
    vec![
        limited_to("512Mi").with_pod(mutated).says("template has a limit of 512Mi").never_says("32Mi"),
        app(json!({})).with_pod(mutated).says("--limits=memory=32Mi"),
    ]
}
