//! An Ingress or route whose Service has no pods, and is to get none.

use super::prelude::*;
use crate::model::Reference;

pub const CHECK: Check = Check::Resource(find);

fn find(resource: &Resource) -> Option<Vec<Mistake>> {
    // Before a deploy, its pods may be ones that an operator is still to make.
    let route = resource.as_a_route().filter(|_| resource.world.plan().is_none())?;
    let own = route.backends.iter().filter(|backend| backend.namespace == route.namespace);
    Some(own.filter_map(|backend| of_backend(resource, backend)).collect())
}

fn of_backend(resource: &Resource, backend: &RouteBackend) -> Option<Mistake> {
    let (cluster, namespace) = (resource.world.cluster, &backend.namespace);
    let service =
        cluster.services.get(namespace, &backend.service).filter(|it| !it.selector.is_empty() && !it.is_external)?;
    let workloads: Vec<_> = cluster.workloads_behind(service).collect();
    // A selector that is nearly right is the Service's own mistake.
    if cluster.pods_behind(service).next().is_some()
        || !workloads.iter().all(|it| it.is_scaled_to_zero())
        || !way::near_fits(cluster, service).is_empty()
    {
        return None;
    }
    let (name, leads) = (&service.name, format!("{} leads to Service {}", resource.this, service.name));
    let mistake = match workloads.iter().min_by_key(|it| &it.this) {
        Some(Owner { this, .. }) => {
            let field = Field::of("spec.replicas");
            let remedy = format!("If it is meant to run:\n{}", Edit::set(field.clone(), 1).to_paste(namespace, this));
            Mistake::new(
                Place::in_object(this.clone(), field),
                format!("{leads}, and that to {this}, which is scaled to 0."),
                remedy,
            )
            .proven_if(!may_be_scaled_on_demand(resource, this))
        }
        None => Mistake::new(
            Destination::place_in(service, Field::of("spec.selector")),
            format!("{leads}, which selects {}. No pod has that.", service.selector.to_selector()),
            format!("Deploy the workload behind Service {name}, or set its selector to that workload's labels."),
        )
        .proven_if(cluster.has_listed(Kind::Pod, namespace)),
    };
    // A tool that shifts traffic keeps an idle route, which it owns or marks as a canary's.
    let may_be_idle =
        ["canary", "ownerReferences"].iter().any(|word| resource.world.json_at_hand(resource.this, word).is_some());
    Some(if may_be_idle { mistake.proven_if(false) } else { mistake }.concerning([service.key()]))
}

fn may_be_scaled_on_demand(resource: &Resource, workload: &Reference) -> bool {
    let Some(autoscalers) = resource.world.all::<Autoscaler>(Kind::HorizontalPodAutoscaler) else {
        return resource.world.proves_absence();
    };
    autoscalers
        .iter()
        .map(|it| it.target())
        .any(|target| (&target.kind, &target.name) == (&workload.kind, &workload.name))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let [service, pod, workload] = server("stock", 80);
    let to = |objects: &[Value]| {
        serving().beside(objects.to_vec()).beside([ingress("stock", 80)]).is_healthy().asking_for("Ingress/shop")
    };
    let stopped = [service.clone(), spec(workload.clone(), json!({"replicas": 0})), ingress("stock", 80)];
    vec![
        serving().beside(stopped.clone()).is_healthy().says("scaled to 0"),
        serving().beside(stopped).beside([autoscaler("stock")]).is_healthy().never_says("scaled to 0"),
        to(&[service.clone(), spec(workload.clone(), json!({"replicas": 0}))])
            .says("Deployment/stock, which is scaled to 0"),
        to(std::slice::from_ref(&service)).says("selects app=stock. No pod has that"),
        to(&[service.clone(), workload.clone()]).never_says("stock"),
        to(&[service, pod, workload]).never_says("stock"),
    ]
}
