//! A Service that is set up rightly, and whose server is stopped, failing or outside the cluster.

use super::prelude::*;

pub const CHECK: Check = Check::Destination(find);

fn find(destination: &Destination) -> Option<Mistake> {
    let (world, service) = (destination.world, destination.service()?);
    if world.cluster.pods_behind(service).next().is_none() {
        return scaled_to_zero(destination, service).or_else(|| outside(destination, service));
    }
    let client = destination.call.as_ref()?.client;
    let server = client.server_behind(service).filter(|server| !server.has_a_ready_pod())?;
    let place = Place::in_object(server.workload.object.clone(), Field::of("status"));
    let mistake = Mistake::new(place, format!("Service {} had no ready pod.", service.name), server.start_there());
    Some(if server.was_down_at(client.failed_at()) { mistake.leading_to(server.endpoint()) } else { mistake })
}

/// Somebody may have stopped it on purpose, so there is no fix.
fn scaled_to_zero(destination: &Destination, service: &Service) -> Option<Mistake> {
    let workloads: Vec<_> = destination.world.cluster.workloads_behind(service).collect();
    let Owner { this, namespace, .. } =
        workloads.iter().min_by_key(|it| &it.this).filter(|_| workloads.iter().all(|it| it.is_scaled_to_zero()))?;
    let field = Field::of("spec.replicas");
    let remedy = format!("If it is meant to run:\n{}", Edit::set(field.clone(), 1).to_paste(namespace, this));
    let finding = format!("Service {} leads to {this}, which is scaled to 0.", service.name);
    Some(Mistake::new(Place::in_object(this.clone(), field), finding, remedy))
}

fn outside(destination: &Destination, service: &Service) -> Option<Mistake> {
    let name = &service.name;
    destination.call.as_ref().filter(|call| call.is_in_the_error && service.is_external)?;
    let target = &destination.world.service(name)?.spec.external_name;
    Some(Mistake::new(
        Destination::place_in(service, Field::of("spec.externalName")),
        format!("Service {name} is only another name for {target}."),
        format!("Check that {target} exists and answers, or correct the externalName of Service {name}."),
    ))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let [service, pod, workload] = server("db", 5432);
    let outside =
        object("v1", "Service", "db", json!({"spec": {"type": "ExternalName", "externalName": "db.example"}}));
    vec![
        setting(&[])
            .beside([service.clone(), unready(pod), workload.clone()])
            .logs(DB_REFUSED)
            .says("explain deployment/db"),
        setting(&[]).beside([service, spec(workload, json!({"replicas": 0}))]).logs(DB_REFUSED).says("scaled to 0"),
        setting(&[]).beside([outside]).logs(&no_such_host("db")).says("another name for db.example"),
        client_of_db(json!({})).logs(DB_REFUSED).never_says("no ready pod"),
    ]
}
