//! A Service that forwards UDP to a port that speaks TCP, or the other way round.

use super::prelude::*;

pub const CHECK: Check = Check::Destination(find);

fn find(destination: &Destination) -> Option<Mistake> {
    let (world, (service, object)) = (destination.world, destination.forwarding_service()?);
    let entry = object.spec.port(destination.port)?;
    // The workload is at hand, where its pod would cost a request for each Service.
    let workload = world.cluster.workloads_behind(service).min_by_key(|it| &it.this)?;
    let may_differ = entry.protocol() != "TCP" || world.json_that_mentions(&workload.this, "\"UDP\"").is_some();
    let spec =
        may_differ.then(|| world.get_in::<Controller>(world.namespace, &workload.this).found())??.spec.pod_spec()?;
    let number = spec.all_containers().find_map(|it| it.number_of(&entry.target()))?;
    let declared = spec.all_containers().flat_map(|it| &it.ports).filter(|it| it.container_port == number);
    let protocols: Vec<_> = declared.map(|it| it.protocol.as_deref().unwrap_or("TCP")).collect();
    let spoken = *protocols.first().filter(|_| !protocols.contains(&entry.protocol()))?;

    // A server such as a DNS has an entry for each protocol, in one Service or in two.
    let siblings = world
        .cluster
        .services
        .selecting(world.namespace, &workload.pod_labels)
        .filter_map(|it| world.service(&it.name));
    let is_named_for_tcp =
        ["http", "grpc"].iter().any(|it| entry.name.starts_with(it)) && !entry.name.contains("http3");
    let has_a_twin =
        siblings.flat_map(|it| &it.spec.ports).any(|it| it.target() == entry.target() && it.protocol() == spoken);
    // HTTP/3 is such a twin.
    if has_a_twin {
        return None;
    }

    let (name, field) = (&service.name, entry.field().at("protocol"));
    let mistake = Mistake::new(
        Destination::place_in(service, field.clone()),
        format!(
            "Service {name} forwards port {} as {}, but its pods declare {number} as {spoken}.",
            entry.port,
            entry.protocol()
        ),
        format!("Set the protocol of that port of Service {name} to {spoken}."),
    );
    let is_probed_by = |kinds: &[&str]| {
        let probes =
            spec.all_containers().flat_map(|it| [&it.readiness_probe, &it.liveness_probe].map(|probe| (it, probe)));
        let mut on_that_port =
            probes.filter_map(|(it, probe)| probe.as_ref().filter(|probe| it.port_of(probe) == Some(number)));
        on_that_port.any(|probe| probe.handler().is_some_and(|(kind, _)| kinds.contains(&kind)))
    };
    // TCP is also what a port gets that names no protocol, and a DNS answers a tcpSocket probe too.
    let is_of_tcp = is_named_for_tcp || is_probed_by(&["httpGet", "grpc"]);
    Some(match spoken {
        "TCP" if is_of_tcp => mistake.proven().with_fix(Exact, Edit::set(field, spoken)),
        "TCP" => mistake.only_if(&format!("its pods do not listen for {} there", entry.protocol())),
        _ if is_probed_by(&["httpGet", "grpc", "tcpSocket"]) => return None,
        _ => mistake.proven(),
    })
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let forwarding = |ports: Value, fields: Value| {
        let service = object("v1", "Service", "web", json!({"spec": {"selector": {"app": "web"}, "ports": ports}}));
        app(declaring("main", 8125)).app(fields).beside([service]).is_healthy()
    };
    let (udp, probed) = (json!({"port": 8125, "protocol": "UDP"}), json!({"readinessProbe": http_get("/", 8125)}));
    let for_quic = object(
        "v1",
        "Service",
        "quic",
        json!({"spec": {"selector": {"app": "web"}, "ports": [with(udp.clone(), json!({"name": "https"}))]}}),
    );
    let [for_tcp, ..] = server("web", 8125);
    vec![
        app(declaring("main", 8125)).beside([for_quic, for_tcp]).is_healthy().never_says("UDP"),
        forwarding(json!([with(udp.clone(), json!({"name": "http3"}))]), json!({})).never_says("UDP"),
        forwarding(json!([udp]), probed.clone()).says("as UDP").has_fix("Exact", "Service/web", &["+   protocol: TCP"]),
        forwarding(json!([udp]), json!({"readinessProbe": {"tcpSocket": {"port": 8125}}})).never_says("UDP"),
        forwarding(json!([{"port": 8125}]), with(probed.clone(), json!({"ports": {"protocol": "UDP"}})))
            .never_says("UDP"),
        forwarding(json!([udp]), json!({})).never_says("UDP"),
        forwarding(json!([udp, {"port": 8125}]), probed).never_says("UDP"),
        forwarding(json!([{"port": 8125}]), json!({"ports": {"protocol": "UDP"}})).says("declare 8125 as UDP"),
    ]
}
