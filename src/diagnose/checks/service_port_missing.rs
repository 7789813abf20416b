//! A client that calls a Service on a port that the Service does not have.

use super::prelude::*;
use crate::diagnose::world;

pub const CHECK: Check = Check::Destination(find);

fn find(destination: &Destination) -> Option<Mistake> {
    let (client, port) = (destination.call.as_ref()?.client, destination.port?);
    let (service, object) = destination.forwarding_service().filter(|(_, it)| it.spec.port(Some(port)).is_none())?;
    let (name, own, ports) = (&service.name, client.name(), &object.spec.ports);
    let finding = format!("Service {name} has no port {port}, only {}.", names::list(ports.iter().map(|it| it.port)));
    let leads_to_it = |host: &str| {
        let host = world::resolve(host, Some(port), client.world.namespace, client.failed.pod, client.world.cluster);
        host.service().is_some_and(|it| it.key() == service.key())
    };
    let place = client.settings().iter().filter(|it| it.port(client) == Some(port)).find_map(|setting| {
        match setting.server().filter(|(host, _)| leads_to_it(host))? {
            (host, Some(_)) => Some((setting, format!("{host}:"))),
            (_, None) => Some((setting.twin_for_the_port(client)?, String::new())),
        }
    });
    // A client often takes the pod's port for the Service's. Any other port may speak another protocol, or lack TLS.
    let Some(right) = ports.iter().find(|it| it.target() == Port::Number(port)).map(|it| it.port) else {
        let (place, change) = match place {
            Some((setting, _)) => (setting.place(client), format!("Change the port in {setting} to")),
            None => (Destination::place_in(service, Field::of("spec.ports")), format!("Point {own} at")),
        };
        let remedy = format!(
            "{change} one that Service {name} has, if that serves the same protocol and TLS. Or add port {port} to the Service."
        );
        return Some(Mistake::new(place, finding, remedy).proven());
    };
    let Some((setting, host)) = place else {
        return Some(Mistake::new(client.field(), finding, format!("Point {own} at port {right}.")).proven());
    };
    let remedy = format!("Change the port in {setting} to {right}.");
    Some(setting.changing(client, finding, remedy, &format!("{host}{port}"), &format!("{host}{right}")).proven())
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let served = |fields| client_of_db(fields).logs(DB_REFUSED);
    let with_a_namesake = setting(&[("AUDIT_URL", "pg://db.other:5432"), ("DB_URL", "pg://db:5432")]);
    vec![
        with_a_namesake
            .beside(server_with("db", 5432, json!({"ports": {"port": 80}})))
            .logs(DB_REFUSED)
            .never_says("AUDIT_URL")
            .fixed_by(&[]),
        served(json!({"ports": {"port": 80}})).says("no port 5432").says("in DB_PORT").fixed_by(&["+   value: 80"]),
        served(json!({"ports": {"port": 389, "targetPort": 389}})).says("in DB_PORT").says("the same protocol and TLS"),
        served(json!({"clusterIP": "None", "ports": {"port": 80}})).never_says("no port"),
    ]
}
