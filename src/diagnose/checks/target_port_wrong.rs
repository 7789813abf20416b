//! A Service that forwards to a port that its pods do not have.

use std::collections::BTreeSet;

use super::prelude::*;
use crate::diagnose::{gather, logs};

pub const CHECK: Check = Check::Destination(find);

/// A pod without a readiness probe is ready before its program listens.
const USUAL_START: Seconds = 10;
/// Timestamps are cut to the second.
const SAME_MOMENT: Seconds = 1;

fn find(destination: &Destination) -> Option<Mistake> {
    let (world, (service, object)) = (destination.world, destination.forwarding_service()?);
    // A client that dials a pod's own address does not pass through the Service.
    let dialled = destination.call.as_ref().and_then(|call| call.host.parse().ok());
    let entry =
        object.spec.port(destination.port).filter(|_| dialled.is_none_or(|it| service.addresses.contains(&it)))?;
    let pod = world.cluster.pods_behind(service).find(|pod| pod.ready)?;
    // What the cache can tell, so that a sound Service costs no request.
    let is_sound = match entry.target() {
        Port::Number(port) => pod.template.containers.iter().any(|container| container.ports.contains(&port)),
        Port::Name(_) => {
            world.plan().is_none() && world.cluster.services.target_ports(service).len() >= object.spec.ports.len()
        }
    };
    let spec = &(!is_sound).then(|| world.get::<PodTemplate>(Kind::Pod, &pod.name).found())??.spec;
    // Without the names of the pod's ports, only the Service can show that it has found none.
    if spec.unknown_fields.has(UnknownFields::PORT_NAMES)
        && entry.target().number().is_none()
        && !entry.has_no_endpoints
    {
        return None;
    }
    let mut mistake = compare(service, object, entry, spec)?;
    if let Some(container) = spec.containers.iter().find(|it| !it.ports.is_empty()) {
        let workload = gather::workload_of_pod(world.cluster, pod).object;
        let ports = workload.pod_spec_field().join(&spec.field_of(container)).at("ports");
        mistake = mistake.at_odds_with(Place::in_object(workload, ports));
    }
    let Port::Number(port) = entry.target() else { return Some(mistake.proven().failing_quietly()) };

    if let Some(open) = listens_elsewhere(destination, pod, spec, port) {
        // A caller that does not complain may be getting through.
        let mistake = mistake.followed_by(&format!("Their log says that they listen on {open}.")).proven();
        return Some(mistake.fixed_only_if(destination.call.is_some() || !may_be_called(world, &service.name)));
    }

    // A port may be served without being declared. Only a refusal shows that it is closed, and only if the pods were
    // ready by then and nobody else gets through.
    let Some(Call { client, .. }) = destination.call else {
        let is_the_only_way = mistake.has_a_fix()
            && object.spec.ports.len() == 1
            && !spec.all_containers().any(|it| it.mentions_port(port));
        let mistake = if is_the_only_way { mistake.worth_a_warning() } else { mistake };
        return Some(mistake.only_if(&format!("its pods do not listen on {port} undeclared")));
    };
    if failed_before_they_listened(client, service) {
        let finding =
            format!("The pods of Service {} had not been up for long, if at all, when this happened.", service.name);
        return Some(Mistake::new(
            client.field(),
            finding,
            "They are ready now, so see whether its next try succeeds.",
        ));
    }
    Some(match client.shares_service(service).or_else(|| client.shares_with_its_own_pods()) {
        Some(shared) => mistake.only_if(&format!("no client gets through: the Service {shared}")),
        None => mistake,
    })
}

/// The ports that its log names, if they are the declared ones, and nothing in the log or the spec hints at this one.
fn listens_elsewhere(destination: &Destination, pod: &Pod, spec: &PodSpec, port: u16) -> Option<String> {
    // A program that listens on loopback stands behind a proxy, which may well have this port.
    let addresses = destination.world.listens_on(pod).filter(|all| !all.iter().any(|it| it.is_loopback()))?;
    let open: BTreeSet<_> = addresses.iter().filter_map(|it| it.port).collect();
    // With a second port, the Service may lead to a second server that says nothing.
    let has_one_port = destination.service()?.ports.len() == 1;
    (has_one_port && open == served(spec) && !spec.all_containers().any(|it| it.mentions_port(port)))
        .then(|| names::list(open))
}

fn compare(service: &Service, object: &ServiceObject, entry: &ServicePort, spec: &PodSpec) -> Option<Mistake> {
    let resolve = |entry: &ServicePort| spec.all_containers().find_map(|it| it.number_of(&entry.target()));
    let (name, target, served) = (&service.name, entry.target(), served(spec));
    let declared = || spec.all_containers().flat_map(|container| &container.ports);
    // Many servers declare only a port for metrics or debugging.
    let is_at_the_side =
        |port: &u16| declared().any(|it| it.container_port == *port && logs::is_of_a_side_server(&it.name));
    let mut main: Vec<_> = served.iter().copied().filter(|port| !is_at_the_side(port)).collect();
    if target.number().is_some() && main.is_empty() || resolve(entry).is_some_and(|port| served.contains(&port)) {
        return None;
    }
    let has = target
        .number()
        .map_or("have no port of that name".into(), |_| format!("declare only {}", names::list(&served)));
    let finding = format!("Service {name} forwards port {} to targetPort {target}, but its pods {has}.", entry.port);
    let field = entry.field().at("targetPort");
    let place = Destination::place_in(service, field.clone());

    // A port that another entry leads to is for something else.
    let is_taken = |port: u16| object.spec.ports.iter().any(|other| resolve(other) == Some(port));
    // A name may stand for a server that is turned off, and the pod's other port is not for that one's callers.
    let may_stand_in = |port: u16| {
        let Port::Name(wanted) = &target else { return true };
        let is_secure = names::words(wanted).iter().any(|word| ["https", "ssl", "tls"].contains(&&**word));
        let is_named_as_the_entry = declared().any(|it| it.container_port == port && it.name == entry.name);
        !is_secure && !logs::is_of_a_side_server(wanted) && (object.spec.ports.len() == 1 || is_named_as_the_entry)
    };
    main.retain(|port| !is_taken(*port) && may_stand_in(*port));
    let is_misspelt =
        |it: &&ContainerPort| !is_taken(it.container_port) && names::is_surely_a_slip(&it.name, &target.to_string());
    let right = match (declared().find(is_misspelt), &main[..]) {
        (Some(port), _) => port.container_port,
        (None, [only]) => *only,
        _ => {
            return Some(Mistake::new(
                place,
                finding,
                format!("Set that targetPort of Service {name} to the port on which its pods listen."),
            ));
        }
    };
    Some(
        Mistake::new(place, finding, format!("Set that targetPort of Service {name} to {right}."))
            .with_fix(Exact, Edit::set(field, right)),
    )
}

/// The ports that the containers of a ready pod declare, or pass their readiness probes on.
fn served(spec: &PodSpec) -> BTreeSet<u16> {
    let probed = spec.all_containers().filter_map(|container| container.port_of(container.readiness_probe.as_ref()?));
    spec.all_containers().flat_map(ContainerSpec::declared_ports).chain(probed).collect()
}

fn failed_before_they_listened(client: &Subject, service: &Service) -> bool {
    let listens_since = |pod: &Pod| {
        let is_probed = pod.template.containers.iter().any(|container| container.readiness.is_some());
        Some(pod.ready_changed.filter(|_| pod.ready)? + if is_probed { 0 } else { USUAL_START })
    };
    let since = client.world.cluster.pods_behind(service).filter_map(|pod| listens_since(pod)).min();
    let run = client.failed.run.and_then(|run| run.started.zip(run.finished));
    run.zip(since).is_some_and(|((started, finished), since)| started < since && finished <= since + SAME_MOMENT)
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let astray = |change: &dyn Fn(Value) -> Value| {
        let fields = json!({"clusterIP": "10.96.3.4", "ports": {"port": 5432, "targetPort": 8080}});
        let [service, pod, workload] = server_with("db", 9090, fields);
        setting(&[]).beside([service, change(pod), workload])
    };
    let for_metrics = |pod| container(pod, json!({"ports": {"name": "metrics"}}));
    let ready_since_then = |pod| pod_status(pod, json!({"conditions": {"lastTransitionTime": at(150)}}));
    let (web, cart) = (astray(&|pod| pod), container(pod("cart", "x"), json!({"env": env(&[("DB", "db:5432")])})));
    let by_address =
        "Error: connect ECONNREFUSED 10.96.3.4:5432\n    at TCPConnectWrap.afterConnect (node:net:1555:16)";
    let by_its_config_map = |key| {
        let cart = container(pod("cart", "x"), json!({"envFrom": [{"configMapRef": {"name": "cart"}}]}));
        [cart, config_map("cart", &[(key, "db")])]
    };
    let uncalled = |log: &str| web.is_healthy().whose_server_logs(log);
    let by_name = |declared: &str, wanted: &str| {
        let [service, ..] = server_with("web", 443, json!({"ports": {"targetPort": wanted}}));
        app(declaring(declared, 8080)).beside([service]).is_healthy().says("no port of that name")
    };
    vec![
        by_name("http", "https"),
        by_name("web", "https"),
        by_name("cluster", "metrics"),
        by_name("web", "http").has_fix("Exact", "Service/web", &["+   targetPort: 8080"]),
        uncalled("Listening at: http://127.0.0.1:9090").never_says("targetPort"),
        uncalled("Listening on :9090").says("listen on 9090").has_fix("Exact", "Service/db", &["+   targetPort: 9090"]),
        uncalled("Listening on :9090\nadmin server listening on :8080").never_says("targetPort"),
        setting(&[("DB_HOST", "db")])
            .beside(server_with("db", 9090, json!({"ports": {"targetPort": 8080}})))
            .is_healthy()
            .whose_server_logs("Listening on :9090")
            .says("listen on 9090"),
        uncalled("ready").never_says("targetPort"),
        uncalled("ready").asking_for("Service/db").says("but only if its pods do not listen on 8080 undeclared"),
        web.logs(DB_REFUSED).has_fix("Exact", "Service/db", &["+   targetPort: 9090"]),
        web.logs(by_address).has_fix("Exact", "Service/db", &[]),
        astray(&for_metrics).logs(DB_REFUSED).never_says("9090"),
        astray(&ready_since_then).logs(DB_REFUSED).says("They are ready now").never_says("9090"),
        web.clone().beside([unready(cart.clone())]).logs(DB_REFUSED).has_fix("Exact", "Service/db", &[]),
        web.clone().beside(by_its_config_map("DB_HOST")).logs(DB_REFUSED).says("also used by Deployment/cart"),
        web.clone().beside(by_its_config_map("DRIVER")).logs(DB_REFUSED).has_fix("Exact", "Service/db", &[]),
        web.beside([cart]).logs(DB_REFUSED).says("also used by Deployment/cart"),
    ]
}
