//! A Service that a failing client names, and that exists but leads nowhere.

use serde_json::Value;

use super::{Mistake, Resource, Scene, ServiceCheck, json::Json, names, settings::Setting, sharing};
use crate::{
    diagnose::gather,
    model::{Pod, Seconds, Service},
};

/// Timestamps are cut to the second.
const SAME_MOMENT: Seconds = 1;

/// What keeps this Service from answering on this port. Only one in the failing workload's namespace is looked into.
pub(super) fn fault(scene: &Scene, service: &Service, port: Option<u16>, settings: &[Setting]) -> Option<Mistake> {
    if service.namespace != scene.failed.namespace() || service.is_external || service.selector.is_empty() {
        return None;
    }
    let object = scene.objects.get(Resource::Service, &service.name)?;
    let check = ServiceCheck { service, cluster: scene.cluster, objects: &scene.objects };
    if !check.selects_a_pod() {
        return check.selects_nothing(Some(scene.failed.workload.key()));
    }
    // A headless Service's name leads straight to the pods, on any port.
    if object["spec"]["clusterIP"] == "None" {
        return None;
    }
    let ports = object["spec"]["ports"].items();
    match (port, ports) {
        (Some(port), _) => match ports.iter().find(|entry| entry["port"] == port) {
            Some(entry) => wrong_target_port(scene, &check, entry),
            None => no_such_port(scene, service, ports, port, settings),
        },
        (None, [only]) => wrong_target_port(scene, &check, only),
        (None, _) => None,
    }
}

/// A Service that is set up rightly, and whose server is down or outside the cluster.
pub(super) fn leads_to(scene: &Scene, service: &Service) -> Option<Mistake> {
    let (name, namespace) = (&service.name, &service.namespace);
    if *namespace != scene.failed.namespace() {
        return None;
    }
    if service.is_external {
        let target = scene.objects.get(Resource::Service, name)?["spec"]["externalName"].as_str()?;
        return Some(Mistake::new(
            format!("Service {name} is only another name for {target}."),
            format!("Check that {target} exists and answers, or correct the externalName of Service {name}."),
        ));
    }
    let is_behind_it = |pod: &Pod| pod.namespace() == namespace && service.selects(&pod.labels) && !pod.is_finished();
    let pods: Vec<_> = scene.cluster.pods().filter(|pod| is_behind_it(pod)).collect();
    let server = gather::workload_of_pod(scene.cluster, pods.first()?);
    if pods.iter().any(|pod| pod.ready) || server.key() == scene.failed.workload.key() {
        return None;
    }
    let target = format!("{}/{}", server.name.kind.to_lowercase(), server.name.name);
    Some(Mistake::new(
        format!("Service {name} had no ready pod."),
        format!("Start with {}, which is behind it:\npoddiag explain {target} -n {namespace}", server.name),
    ))
}

/// Whether the Service has this port, or that cannot be told.
pub(super) fn has_port(scene: &Scene, name: &str, port: Option<u16>) -> bool {
    let Some((service, port)) = scene.objects.get(Resource::Service, name).zip(port) else { return true };
    service["spec"]["ports"].items().iter().any(|it| it["port"] == port)
}

fn no_such_port(scene: &Scene, service: &Service, ports: &[Value], port: u16, settings: &[Setting]) -> Option<Mistake> {
    let name = &service.name;
    let finding =
        format!("Service {name} has no port {port}, only {}.", names::list(ports.iter().map(|it| &it["port"])));
    // A client often takes the pod's port for the Service's. Any other port may speak another protocol, or lack TLS.
    let Some(right) = ports.iter().find(|it| it["targetPort"] == port).map(|it| &it["port"]) else {
        let remedy = format!(
            "Add port {port} to Service {name}, or point {} at one that it has, if that serves the same protocol and TLS.",
            scene.name()
        );
        return Some(Mistake::new(finding, remedy));
    };
    let place = settings.iter().find_map(|setting| {
        let (host, own) = setting.server().filter(|(host, _)| host.split('.').next() == Some(name))?;
        match own {
            _ if setting.port(settings) != Some(port) => None,
            Some(_) => Some((setting, format!("{host}:"))),
            None => Some((setting.twin_for_the_port(settings)?, String::new())),
        }
    });
    let Some((setting, host)) = place else {
        return Some(Mistake::new(finding, format!("Point {} at port {right}.", scene.name())));
    };
    let mistake = Mistake::new(finding, format!("Change the port in {setting} to {right}."));
    let (from, to) = (format!("{host}{port}"), format!("{host}{right}"));
    Some(setting.change(scene, mistake, &from, &to))
}

/// A port may be served without being declared. Only a refusal shows that it is closed, and only if the pods were
/// ready by then and nobody else gets through.
fn wrong_target_port(scene: &Scene, check: &ServiceCheck, entry: &Value) -> Option<Mistake> {
    let mistake = check.wrong_target_port(entry)?;
    if entry["targetPort"].is_string() {
        return Some(mistake);
    }
    let name = &*check.service.name;
    let failed = scene.failed.run.and_then(|run| run.started.zip(run.finished));
    if let Some(((started, finished), ready)) = failed.zip(check.listening_since())
        && started < ready
        && finished <= ready + SAME_MOMENT
    {
        let finding = format!("The pods of Service {name} had not been up for long, if at all, when this happened.");
        return Some(Mistake::new(finding, "They are ready now, so see whether its next try succeeds."));
    }
    let shared = sharing::of_service(scene, name);
    match shared.or_else(|| sharing::with_its_own_pods(scene)) {
        Some(shared) => Some(mistake.only_if(&format!("no client gets through: the Service {shared}"))),
        None => Some(mistake),
    }
}
