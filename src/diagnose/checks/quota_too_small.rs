//! A quota with no room for the pods of a deploy, or for the extra one that its rollout starts first.

use k8s_openapi::api::core::v1::ResourceQuota;
use serde::Deserialize;
use serde_json::Value;

use super::prelude::*;
use crate::{cluster::comparison, model::Reference};

pub const CHECK: Check = Check::Spec(find);

/// Sums of fractions are not exact.
const ROUNDING: f64 = 1e-6;

/// What one workload takes of one resource.
#[derive(Default)]
struct QuotaShare {
    pods_before: f64,
    each_before: f64,
    pods: f64,
    each: f64,
}

fn find(subject: &Subject) -> Option<Vec<Mistake>> {
    let planned = subject.planned().filter(|_| subject.failed.workload.object.rolls_out())?;
    let quotas = subject.world.proves_absence().then(|| subject.world.all::<ResourceQuota>(Kind::ResourceQuota))??;
    let of_one = |quota: &ResourceQuota| {
        // Which pods a scope covers is not worked out.
        let spec = quota.spec.as_ref().filter(|it| it.scopes.is_none() && it.scope_selector.is_none())?;
        let (name, used) = (quota.metadata.name.as_deref()?, quota.status.as_ref()?.used.as_ref()?);
        spec.hard.as_ref()?.iter().find_map(|(resource, hard)| {
            shortage(subject, planned, name, resource, units::number(&hard.0)? - units::number(&used.get(resource)?.0)?)
        })
    };
    Some(quotas.into_iter().filter_map(of_one).collect())
}

fn shortage(subject: &Subject, planned: &Planned, quota: &str, resource: &str, left: f64) -> Option<Mistake> {
    let (plan, namespace, this) = (subject.world.plan()?, subject.world.namespace, &subject.failed.workload.object);
    let own = QuotaShare::of(planned, resource)?;
    let others = plan.objects.values().filter(|it| it.namespace == *namespace && !std::ptr::eq(*it, planned));
    let removed = plan
        .removed
        .iter()
        .filter(|(own, _)| own == namespace)
        .filter_map(|(_, live)| QuotaShare::before(live, resource));
    let growths: Vec<_> =
        others.filter_map(|it| QuotaShare::of(it, resource)).chain(removed).map(|it| it.growth()).collect();
    let amount = |amount| quota_amount(resource, amount);

    let needed = own.growth() + growths.iter().sum::<f64>();
    if own.growth() > ROUNDING && needed > left + ROUNDING {
        let finding = format!(
            "This change takes {} more of {resource}, and quota {quota} has {} left. Some pods of {this} would be refused.",
            amount(needed),
            amount(left)
        );
        let remedy = format!(
            "Ask for less or run fewer replicas, or have {resource} in quota {quota} raised by {}.",
            amount(needed - left)
        );
        let is_of_its_size =
            own.each > own.each_before && !resource.ends_with("pods") && (own.pods_before > 0.0 || own.each > left);
        let field = largest(subject, resource).filter(|_| is_of_its_size).unwrap_or(Field::of("spec.replicas"));
        return Some(Mistake::new(Place::in_object(this.clone(), field), finding, remedy).proven());
    }
    let freed =
        (own.pods_before - own.pods).max(0.0) * own.each_before - growths.iter().map(|it| it.min(0.0)).sum::<f64>();
    let finding = format!(
        "The rollout of {this} starts a new pod before it stops an old one. That takes {} of {resource}, and quota {quota} has {} left, so it would never begin.",
        amount(own.each),
        amount(left)
    );
    let remedy = format!(
        "Have {resource} in quota {quota} raised by {}. Or set maxUnavailable: 1, if one pod fewer can serve meanwhile.",
        amount(own.each - left)
    );
    let place = Place::in_object(this.clone(), Field::of("spec.strategy"));
    (own.each > (left + freed).max(0.0) + ROUNDING && must_surge(planned, own.pods))
        .then(|| Mistake::new(place, finding, remedy).proven())
}

/// Whether it rolls out, and may stop no pod until a new one is ready.
fn must_surge(Planned { written, live, .. }: &Planned, replicas: f64) -> bool {
    let Some(live) = live.as_ref().filter(|_| written["kind"] == "Deployment" && replicas > 0.0) else { return false };
    let (strategy, unavailable) =
        (&written["spec"]["strategy"], &written["spec"]["strategy"]["rollingUpdate"]["maxUnavailable"]);
    let percent = unavailable.as_str().and_then(|it| it.strip_suffix('%')?.parse().ok()).unwrap_or(25.0);
    let may_stop_one = strategy["type"] == "Recreate"
        || [json!(0), json!("0%")].contains(&strategy["rollingUpdate"]["maxSurge"])
        || unavailable.as_f64().unwrap_or(percent * replicas / 100.0) >= 1.0;
    let are_all_available = live["status"]["availableReplicas"].as_f64() >= Some(replicas);
    !may_stop_one
        && are_all_available
        && !comparison::from_the_cluster(&written["spec"]["template"], &live["spec"]["template"]).is_empty()
}

/// The request or limit of the container that takes most.
fn largest(subject: &Subject, resource: &str) -> Option<Field> {
    let (spec, (part, name)) = (subject.spec()?, resource.split_once('.').unwrap_or(("requests", resource)));
    let container = spec.all_containers().max_by(|a, b| taken(a, resource).total_cmp(&taken(b, resource)))?;
    Some(subject.pod_spec_field().join(&spec.field_of(container)).at("resources").at(part).key(name))
}

fn taken(container: &ContainerSpec, resource: &str) -> f64 {
    match resource.strip_prefix("limits.") {
        Some(name) => container.limit(name).and_then(units::number).unwrap_or(0.0),
        None => container.requested(resource.trim_start_matches("requests.")),
    }
}

fn taken_by_a_pod(spec: &PodSpec, resource: &str) -> f64 {
    if resource.ends_with("pods") { 1.0 } else { spec.total(|container| taken(container, resource)) }
}

fn of_its_template(workload: &Value, resource: &str) -> Option<f64> {
    let spec = Reference::of(workload)
        .rolls_out()
        .then(|| PodSpec::deserialize(&workload["spec"]["template"]["spec"]).ok())??;
    Some(taken_by_a_pod(&spec, resource))
}

impl QuotaShare {
    fn before(live: &Value, resource: &str) -> Option<Self> {
        let pods = live["status"]["replicas"].as_f64().or(live["status"]["currentNumberScheduled"].as_f64());
        Some(Self {
            pods_before: pods.unwrap_or(0.0),
            each_before: of_its_template(live, resource)?,
            ..Self::default()
        })
    }

    fn of(planned: &Planned, resource: &str) -> Option<Self> {
        let written = of_its_template(&planned.written, resource)?;
        // What admission adds, such as a sidecar or a default, the old pods have as well.
        let added = planned.pod.as_ref().map_or(0.0, |pod| taken_by_a_pod(pod, resource) - written);
        let before = planned.live.as_ref().and_then(|live| Self::before(live, resource));
        let pods =
            planned.written["spec"]["replicas"].as_f64().or(before.as_ref().map(|it| it.pods_before)).unwrap_or(1.0);
        let before = before.unwrap_or_default();
        Some(Self { pods, each: written + added, each_before: before.each_before + added, ..before })
    }

    fn growth(&self) -> f64 {
        self.pods * self.each - self.pods_before * self.each_before
    }
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let (amounts, limited) =
        (|amount| json!({"limits.memory": amount}), |memory| json!({"resources": {"limits": {"memory": memory}}}));
    let changing = |memory, hard| {
        let quota = object(
            "v1",
            "ResourceQuota",
            "team",
            json!({"spec": {"hard": amounts(hard)}, "status": {"used": amounts("1Gi")}}),
        );
        let live = deployment("web", &container(web(), limited("1Gi"))["spec"]);
        let running = with(live, json!({"status": {"replicas": 1, "availableReplicas": 1}}));
        app(limited(memory)).beside([quota]).is_planned().replacing(running)
    };
    vec![
        changing("3Gi", "2Gi")
            .says("takes 2Gi more of limits.memory")
            .points_at("spec.template.spec.containers[app].resources.limits.memory"),
        changing("1536Mi", "2Gi").says("it would never begin").points_at("spec.strategy"),
        changing("1536Mi", "3Gi").never_says("quota"),
        changing("1Gi", "1Gi").never_says("quota"),
    ]
}
