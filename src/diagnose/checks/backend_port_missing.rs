//! An Ingress or route that leads to a port that its Service does not have.

use super::prelude::*;

pub const CHECK: Check = Check::Resource(find);

fn find(resource: &Resource) -> Option<Vec<Mistake>> {
    let mistakes = resource.as_a_route()?.backends.iter().filter_map(|backend| of_backend(resource, backend));
    Some(mistakes.map(Mistake::failing_quietly).collect())
}

fn of_backend(resource: &Resource, backend: &RouteBackend) -> Option<Mistake> {
    let (service, port) = (way::server_without_the_port(resource.world.cluster, backend)?, backend.port.as_ref()?);
    let (name, this) = (&service.name, resource.this);
    let offered = service
        .ports
        .iter()
        .map(|(port, name)| if name.is_empty() { port.to_string() } else { format!("{port} ({name})") });
    let finding = format!("{this} leads to port {port} of Service {name}, which has only {}.", names::list(offered));
    let field = match (resource.kind, port) {
        (Some(Kind::Ingress), Port::Number(_)) => backend.field().at("port.number"),
        (Some(Kind::Ingress), Port::Name(_)) => backend.field().at("port.name"),
        _ => backend.field().at("port"),
    };
    let mistake = |remedy: String| {
        let mistake = Mistake::new(resource.place(field.clone()), &finding, remedy).concerning([service.key()]);
        mistake.at_odds_with(Destination::place_in(service, Field::of("spec.ports")))
    };

    // People often take the pod's port for the Service's.
    let entries =
        &resource.world.get_in::<ServiceObject>(&backend.namespace, &Kind::Service.named(name)).found()?.spec.ports;
    let Some(meant) = entries.iter().find(|entry| entry.target() == *port) else {
        return Some(mistake(format!("Set that backend's port to the one of Service {name} that is meant.")).proven());
    };
    let mistake = mistake(format!("Set that backend's port to {}, which leads to {port}.", meant.port));
    let fix = port.number().map(|_| Edit::set(field.clone(), meant.port));
    match takes_a_target_port(resource) {
        Some(true) => None,
        Some(false) => Some(mistake.proven().with_fix(Exact, fix)),
        None => Some(mistake.only_if("its controller is not ingress-nginx, which takes either")),
    }
}

/// `None` if its controller is not known.
fn takes_a_target_port(resource: &Resource) -> Option<bool> {
    let Some(ingress) = resource.as_a::<IngressObject>(Kind::Ingress) else {
        return (resource.kind != Some(Kind::Ingress)).then_some(false);
    };
    let name = ingress.spec.ingress_class_name.as_deref().or(ingress.class_by_annotation());
    let classes = resource.world.all::<IngressClass>(Kind::IngressClass)?;
    let class = classes.into_iter().find(|class| name.map_or(class.is_the_default(), |name| class.name() == name))?;
    // Each installation of ingress-nginx may have a name of its own. That of nginx.org is another program.
    Some(class.spec.controller.contains("nginx") && !class.spec.controller.starts_with("nginx.org/"))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let through = |port, controller: &str| {
        serving().beside([ingress("web", port), ingress_class("public", controller)]).is_healthy()
    };
    vec![
        through(8080, "webapprouting.kubernetes.azure.com/nginx").never_says("port"),
        through(8080, "example.com/edge").says("has only 80").has_fix("Exact", "Ingress/shop", &["+   number: 80"]),
        through(8080, "k8s.io/ingress-nginx").never_says("port"),
        through(443, "k8s.io/ingress-nginx").says("that is meant"),
        through(80, "example.com/edge").never_says("port"),
        serving().beside([http_route(json!({"port": 8080}))]).is_healthy().has_fix(
            "Exact",
            "HTTPRoute/shop",
            &["+   port: 80"],
        ),
    ]
}
