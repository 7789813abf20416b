//! An Ingress or route that leads to a Service that does not exist.

use super::prelude::*;

pub const CHECK: Check = Check::Resource(find);

fn find(resource: &Resource) -> Option<Vec<Mistake>> {
    let mistakes = resource.as_a_route()?.backends.iter().filter_map(|backend| of_backend(resource, backend));
    Some(mistakes.map(Mistake::failing_quietly).collect())
}

fn of_backend(resource: &Resource, backend: &RouteBackend) -> Option<Mistake> {
    let (world, RouteBackend { namespace, service: name, port, .. }) = (resource.world, backend);
    let Lookup::Absent = world.get_in::<ServiceObject>(namespace, &Kind::Service.named(name)) else { return None };
    let (field, cluster) = (backend.field().at("name"), world.cluster);
    let missing = format!("{} leads to Service {name}, which does not exist in namespace {namespace}.", resource.this);
    let mistake = |finding: String, remedy: String| {
        Mistake::new(resource.place(field.clone()), finding, remedy).proven_if(world.proves_absence())
    };
    if namespace != world.namespace {
        return Some(mistake(missing, format!("Create Service {name} there, or correct the backend.")));
    }
    if let Some(near) = way::meant_by(cluster, backend) {
        let is_sure = names::is_surely_a_slip(name, &near.name)
            && port.as_ref().is_none_or(|port| near.has_port(port))
            && belongs_with(resource, &near.name) == Some(true);
        let near_name = &near.name;
        let mistake = mistake(
            format!("{missing} There is a Service {near_name}."),
            format!("Change that backend to {near_name}."),
        );
        let mistake =
            mistake.with_fix(Exact, Edit::set(field.clone(), &**near_name)).unless_another(is_sure, near_name);
        let its_name = Destination::place_in(near, Field::of("metadata.name"));
        return Some(mistake.at_odds_with(its_name).concerning([near.key()]));
    }
    let workload = cluster.owner(Kind::Deployment.named(name).key(namespace));
    let of_the_workload = workload.into_iter().flat_map(|it| cluster.services.selecting(namespace, &it.pod_labels));
    let mut others = names::variants(name, world.neighbours().service_names().starting_with(name));
    others.extend(of_the_workload.map(|it| &*it.name));
    others.sort_unstable();
    others.dedup();
    let more = match world.used_up_quota("services") {
        _ if !others.is_empty() => format!(" It may mean {}.", names::list(others)),
        Some((quota, hard)) => format!(" Quota {quota} has no room for it: all of its {hard} services are used."),
        None => String::new(),
    };
    let remedy = format!("Create Service {name}, or change that backend to the Service that is meant.");
    Some(mistake(missing + &more, remedy).concerning(workload.map(Owner::key)))
}

/// Whether no label puts the Service in another stage or tenant than the route.
fn belongs_with(route: &Resource, service: &str) -> Option<bool> {
    let metadata = serde_json::from_value(route.world.json(route.this)?["metadata"].take()).ok()?;
    Some(belong_together(&labels_of(&metadata), &labels_of_service(route.world, service)?))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let through = |route: Value| serving().beside(server("checkout", 80)).beside([route]).is_healthy();
    let to = |service: &str| through(ingress(service, 80)).asking_for("Ingress/shop");
    let from_an_annotation =
        json!({"spec": {"rules": {"http": {"paths": {"backend": {"service": {"port": {"name": "use-annotation"}}}}}}}});
    let staged = |object| with(object, json!({"metadata": {"labels": {"env": "staging"}}}));
    let to_staging = |route| {
        let [service, pod, workload] = server("orders", 80);
        serving().beside([staged(service), pod, workload, route]).is_healthy().asking_for("Ingress/shop")
    };
    let redirect =
        json!({"metadata": {"annotations": {"nginx.ingress.kubernetes.io/permanent-redirect": "https://a.example"}}});
    vec![
        through(with(ingress("none", 80), redirect)).asking_for("Ingress/shop").never_says("exist"),
        to_staging(ingress("odrers", 80)).says("only if orders is meant"),
        to_staging(staged(ingress("odrers", 80))).has_fix("Exact", "Ingress/shop", &["+   name: orders"]),
        to("chekcout").has_fix("Exact", "Ingress/shop", &["+   name: checkout"]),
        to("stock").says("Service stock, which does not exist"),
        to("web").never_says("exist"),
        through(with(ingress("redirect", 80), from_an_annotation)).asking_for("Ingress/shop").never_says("exist"),
        through(http_route(json!({"name": "stock"}))).asking_for("HTTPRoute/shop").says("Service stock"),
        through(http_route(json!({"name": "stock", "weight": 0}))).asking_for("HTTPRoute/shop").never_says("stock"),
    ]
}
