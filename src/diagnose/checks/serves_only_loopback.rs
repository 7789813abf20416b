//! A Service whose pods are ready, and listen only for their own pod.

use super::prelude::*;

pub const CHECK: Check = Check::Destination(find);

fn find(destination: &Destination) -> Option<Mistake> {
    let (world, (service, object)) = (destination.world, destination.forwarding_service()?);
    let (pod, addresses) = world.cluster.pods_behind(service).find_map(|pod| Some((pod, world.listens_on(pod)?)))?;
    let target = object.spec.port(destination.port)?.target();
    let only_port = || world.cluster.services.target_ports(service).pop().filter(|_| service.ports.len() == 1);
    let port = target.number().or_else(only_port)?;
    let on_that_port: Vec<_> = addresses.iter().filter(|it| it.port == Some(port)).collect();
    let address = on_that_port.first().filter(|_| on_that_port.iter().all(|it| it.is_loopback()))?;

    let workload = crate::diagnose::gather::workload_of_pod(world.cluster, pod).object;
    let spec = world.get_in::<Controller>(world.namespace, &workload).found()?.spec.pod_spec()?;
    let container = spec.containers.first().filter(|_| !spec.host_network)?;
    // The kubelet comes to the pod's IP too, and gets through.
    let probes = [&container.readiness_probe, &container.liveness_probe, &container.startup_probe];
    if probes.into_iter().flatten().any(|probe| container.port_of(probe) == Some(port)) {
        return None;
    }
    // Some programs that are told to listen everywhere print only the first of their addresses.
    let is_told_otherwise = container.texts().any(|text| text.contains("0.0.0.0"));
    let is_its_address = |value: &str| value == address.host || value == address.to_string();
    let variable = container.env.iter().find(|it| is_its_address(it.text()) && !is_of_a_server(&it.name));
    let field = Field::of("spec.template.spec").join(&spec.field_of(container));
    let (field, remedy) = match variable {
        Some(it) => (field.at("env").item(&it.name), format!("If {} is where it listens, put 0.0.0.0 there.", it.name)),
        None => (field, format!("Have {} listen on 0.0.0.0:{port}.", container.name)),
    };
    let finding = format!(
        "Service {} leads to port {port} of {workload}, whose log says that it listens on {address}. Only its own pod can reach that.",
        service.name
    );
    // Many programs print localhost for a person to click on, wherever they listen.
    Some(
        Mistake::new(Place::in_object(workload, field), finding, remedy)
            .proven_if(address.host != "localhost" && !is_told_otherwise || variable.is_some()),
    )
}

/// DB_HOST names a server that it calls, and HOST or BIND_HOST its own address.
fn is_of_a_server(variable: &str) -> bool {
    let is_its_own = |word: &String| {
        ["bind", "listen", "server", "http", "app", "host", "hostname", "addr", "address", "ip"].contains(&&**word)
    };
    !names::words(variable).iter().all(is_its_own)
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let [service, ..] = server("web", 8000);
    let logging = |fields: Value, log: &str| app(fields).beside([service.clone()]).is_healthy().logging(log);
    let banner = "Listening on http://127.0.0.1:8000";
    vec![
        serving()
            .app(json!({"env": env(&[("HOST", "0.0.0.0")])}))
            .is_healthy()
            .logging("Server listening at http://127.0.0.1:8080")
            .never_says("Only its own pod"),
        logging(json!({"env": env(&[("DB_HOST", "127.0.0.1"), ("BIND", "127.0.0.1")])}), banner)
            .says("If BIND is where"),
        logging(json!({}), banner).says("listen on 0.0.0.0:8000"),
        logging(json!({}), "Listening on http://localhost:8000").never_says("0.0.0.0"),
        logging(json!({}), &format!("{banner}\nRunning on http://10.0.0.9:8000")).never_says("0.0.0.0"),
        logging(json!({"readinessProbe": http_get("/", 8000)}), banner).never_says("0.0.0.0"),
    ]
}
