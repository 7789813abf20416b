//! A program that looks for its server in its own pod.

use serde_json::Value;

use super::{Mistake, Resource, Scene, Selection, json::Json, names, settings::Setting};
use crate::model::{Container, Pod, Role};

/// These say where the program itself listens.
const TO_LISTEN_ON: [&str; 5] = ["HOST", "HOSTNAME", "SERVER_HOST", "SERVER_ADDRESS", "HTTP_HOST"];

pub(super) fn refused(scene: &Scene, settings: &[Setting], port: u16) -> Option<Mistake> {
    let (pod, own) = (scene.failed.pod?, scene.name());
    let containers = pod.template.containers.iter().map(|container| &**container);
    let others: Vec<_> = containers.filter(|it| it.name != own && it.role != Role::Init).collect();
    if let Some(sidecar) = others.iter().find(|other| other.ports.contains(&port)) {
        let finding =
            format!("That port is declared by {}, in the same pod, which was not listening then.", sidecar.name);
        let remedy = format!(
            "If {} is only slower to start, make it a native sidecar with a startupProbe: list it in \
             initContainers before {own}, with restartPolicy: Always.",
            sidecar.name
        );
        return Some(Mistake::new(finding, remedy));
    }
    // Neither a sidecar nor anything on the node need declare its port, so nothing shows that it is closed for good.
    if scene.pod_spec()?["hostNetwork"] == true {
        return None;
    }
    if !others.is_empty() {
        return ports_of_the_sidecars(scene, &others, port);
    }
    let service = only_service_with(scene, pod, port)?;
    let finding = format!("Nothing else runs in this pod. Service {service} has port {port}.");
    let Some((setting, host)) = the_setting_for(settings, port) else {
        return Some(Mistake::new(finding, format!("Point {own} at {service} instead of its own pod.")));
    };
    let mistake = Mistake::new(finding, format!("Change the host in {setting} to {service}."));
    // The pod may as well lack the proxy that leads to its real server.
    if !scene.objects.get(Resource::Service, service).is_some_and(|object| scene.is_its_own_service(object)) {
        return Some(mistake.only_if("that is its server, and not another program's or stage's"));
    }
    Some(setting.change(scene, mistake, host, service))
}

fn ports_of_the_sidecars(scene: &Scene, sidecars: &[&Container], port: u16) -> Option<Mistake> {
    let declaring = sidecars.iter().filter(|sidecar| !sidecar.ports.is_empty());
    let declared: Vec<_> = declaring.map(|it| format!("{} declares {}", it.name, names::list(&it.ports))).collect();
    let server = match only_service_with(scene, scene.failed.pod?, port) {
        Some(service) => format!("Service {service}, which has port {port}"),
        None => "the server's Service".into(),
    };
    (!declared.is_empty()).then(|| {
        Mistake::new(
            format!("No container of the pod declares port {port}: {}.", declared.join(", ")),
            format!(
                "If {} is meant to reach a sidecar, give it that one's port. If not, point it at {server}.",
                scene.name()
            ),
        )
    })
}

fn only_service_with<'a>(scene: &Scene<'a>, pod: &Pod, port: u16) -> Option<&'a str> {
    let has_the_port = |service: &&Value| service["spec"]["ports"].items().iter().any(|it| it["port"] == port);
    let is_its_own =
        |name: &str| scene.cluster.services.get(pod.namespace(), name).is_some_and(|it| it.selects(&pod.labels));
    let services = scene.objects.list(Resource::Service, Selection::All)?.iter();
    let serving: Vec<_> = services.filter(has_the_port).map(Json::name).filter(|name| !is_its_own(name)).collect();
    if let [only] = serving[..] { Some(only) } else { None }
}

/// The one variable that names the pod itself as the server on this port, and how it spells that.
fn the_setting_for<'a>(settings: &'a [Setting<'a>], port: u16) -> Option<(&'a Setting<'a>, &'a str)> {
    let mut found = Vec::new();
    for setting in settings {
        let (Some(name), Some((host @ ("localhost" | "127.0.0.1"), _))) = (setting.variable(), setting.server()) else {
            continue;
        };
        let is_to_listen_on = TO_LISTEN_ON.contains(&name) || name.contains("BIND") || name.contains("LISTEN");
        if !is_to_listen_on && setting.port(settings).is_none_or(|own| own == port) {
            found.push((setting, host));
        }
    }
    if let [only] = found[..] { Some(only) } else { None }
}
