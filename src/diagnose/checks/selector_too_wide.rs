//! A Service that also selects the pods of another program, such as a worker, which answer no request.

use super::prelude::*;
use crate::{
    diagnose::gather,
    model::{Container, program_of},
};

pub const CHECK: Check = Check::Destination(find);

fn find(destination: &Destination) -> Option<Mistake> {
    let (cluster, service) =
        (destination.world.cluster, destination.service_with_a_selector().filter(|it| !it.addresses.is_empty())?);
    let ready = || cluster.pods_behind(service).filter(|pod| pod.ready);
    let stray = ready().find(|pod| pod.template.containers.iter().all(|it| it.ports.is_empty()))?;
    ready().find(|pod| pod.template.containers.iter().any(|it| !it.ports.is_empty()))?;
    // A named targetPort leaves out the pods that lack it.
    let port = destination.forwarding_service()?.1.spec.port(destination.port)?.target().number()?;
    let (server, serving) =
        ready().find_map(|pod| Some((pod, pod.template.containers.iter().find(|it| it.ports.contains(&port))?)))?;

    let is_the_same_program =
        |it: &Container| it.command == serving.command && program_of(&it.image) == program_of(&serving.image);
    let may_listen = |it: &Container| is_the_same_program(it) || it.readiness.is_some();
    let [server, other] = [server, stray].map(|pod| gather::workload_of_pod(cluster, pod));
    if server.key() == other.key() || stray.template.containers.iter().any(|it| may_listen(it)) {
        return None;
    }
    let spec = &destination.world.get::<PodTemplate>(Kind::Pod, &stray.name).found()?.spec;
    let is_probed_there = |it| ProbeInSpec::all_of(spec, it).any(|probe| probe.port() == Some(port));
    if spec.all_containers().any(|it| it.is_told_to_open(port) || is_probed_there(it)) {
        return None;
    }
    let (name, concerns) = (&service.name, [server.key(), other.key()]);
    let [server, other] = [server.name, other.name];
    let mistake = Mistake::new(
        Destination::place_in(service, Field::of("spec.selector")),
        format!(
            "Service {name} selects the pods of {other} as well as those of {server}. They run another program and declare no port \
             {port}, so a share of its requests goes nowhere."
        ),
        format!(
            "Unless they do listen there, add a label to the selector of Service {name} that only the pods of {server} have."
        ),
    );
    Some(mistake.proven().concerning(concerns))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let beside = |fields: Value| {
        let [service, ..] = server_with("web", 8080, json!({"clusterIP": "10.96.0.8"}));
        let other = container(with(pod("worker", "x"), json!({"metadata": {"labels": {"app": "web"}}})), fields);
        app(declaring("http", 8080)).beside([service, other]).is_healthy()
    };
    vec![
        beside(json!({"command": ["work"], "env": env(&[("API", "http://web:8080")])})).says("as well"),
        beside(json!({"command": ["work"], "env": env(&[("PORT", "8080")])})).never_says("as well"),
        beside(json!({"command": ["work"], "livenessProbe": http_get("/", 8080)})).never_says("as well"),
        beside(json!({"command": ["work"]})).says("selects the pods of Deployment/worker as well"),
        beside(json!({"command": ["serve", "--port=8080"]})).never_says("as well"),
        beside(json!({"image": "shop:2"})).never_says("as well"),
    ]
}
