//! A program that looks for its server in its own pod.

use super::prelude::*;
use crate::{diagnose::logs::Endpoint, model::Container};

pub const CHECK: Check = Check::Symptom(find);

/// These say where the program itself listens.
const TO_LISTEN_ON: [&str; 5] = ["HOST", "HOSTNAME", "SERVER_HOST", "SERVER_ADDRESS", "HTTP_HOST"];

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let Symptom::Unreachable(Some(endpoint), _) = symptom else { return None };
    let (Endpoint { host, port }, own) = (Some(endpoint).filter(|it| it.is_loopback())?, subject.name());
    if subject.failed.pod.is_some_and(|pod| pod.template.host_network) {
        let finding = format!("The pod has hostNetwork, so {host} is its node.");
        let remedy = format!("Find out why nothing answers at {endpoint} on node {}.", subject.failed.node());
        return Some(Mistake::new(Field::of("hostNetwork"), finding, remedy));
    }
    let others = subject.failed.neighbours();
    let declaring = others.iter().find(|other| port.is_some_and(|port| other.ports.contains(&port)));
    let mistake = if let Some(Container { name: sidecar, .. }) = declaring {
        Mistake::new(
            Field::of("containers").item(sidecar),
            format!("That port is declared by {sidecar}, in the same pod, which was not listening then."),
            format!(
                "If {sidecar} is only slower to start, make it a native sidecar with a startupProbe: list it in initContainers \
                 before {own}, with restartPolicy: Always."
            ),
        )
    } else if let Some(port) = port.filter(|port| subject.failed.container.is_some_and(|it| it.ports.contains(port))) {
        Mistake::new(
            subject.field(),
            format!("Port {port} is declared by {own} itself, so one of its own processes should listen there."),
            format!("Find why that process did not start, or have {own} wait for it:\n{}", subject.failed.logs()),
        )
    } else if let Some(mistake) = others.is_empty().then(|| lost_its_sidecar(subject, host)).flatten() {
        mistake
    } else if others.is_empty() {
        port.and_then(|port| for_a_service(subject, port)).unwrap_or_else(|| alone_in_its_pod(subject, endpoint))
    } else {
        among_sidecars(subject, &others, (*port)?)?
    };
    Some(mistake.given(format!("{own} cannot reach {endpoint}.")))
}

/// A proxy to a database outside the cluster listens on loopback.
fn lost_its_sidecar(subject: &Subject, host: &str) -> Option<Mistake> {
    let rollout = subject.since_it_ran_well()?;
    let before = rollout.spec_before;
    let native = before.init_containers.iter().filter(|it| it.restart_policy.as_deref() == Some("Always"));
    let sidecar =
        &before.containers.iter().chain(native).find(|it| rollout.spec_now.container(&it.name).is_none())?.name;
    Some(Mistake::new(
        Field::of("containers").item(sidecar),
        format!("{rollout} removed the container {sidecar}, and nothing else runs in this pod."),
        format!("If {sidecar} was what listened on {host}, put it back, as in revision {}.", rollout.from.number),
    ))
}

/// No object shows whether the container starts that server itself.
fn alone_in_its_pod(subject: &Subject, Endpoint { host, port }: &Endpoint) -> Mistake {
    let own = subject.name();
    let setting = port.and_then(|port| the_setting_for(subject, port)).map(|(setting, _)| setting);
    let address = setting.map_or("that address".into(), |setting| format!("the host in {setting}"));
    let remedy = format!(
        "{host} is the pod itself, where nothing runs beside {own}. If the server runs elsewhere, set {address} to the name \
         of its Service. If {own} starts the server itself, its log shows why that is not up:\n{}",
        subject.failed.logs()
    );
    Mistake::new(setting.map_or(subject.field().into(), |setting| setting.place(subject)), "", remedy)
}

fn for_a_service(subject: &Subject, port: u16) -> Option<Mistake> {
    let service = only_service_with(subject, port)?;
    let finding = format!("Nothing else runs in this pod. Service {service} has port {port}.");
    let Some((setting, host)) = the_setting_for(subject, port) else {
        return Some(Mistake::new(
            subject.field(),
            finding,
            format!("Point {} at {service} instead of its own pod.", subject.name()),
        ));
    };
    let remedy = format!("Change the host in {setting} to {service}.");
    // The pod may as well lack the proxy that leads to its real server.
    if !subject.is_its_own_service(service) {
        let mistake = Mistake::new(setting.place(subject), finding, remedy);
        return Some(mistake.only_if("that is its server, and not another program's or stage's"));
    }
    Some(setting.changing(subject, finding, remedy, host, service))
}

/// A sidecar need not declare its port, so nothing shows that it is closed for good.
fn among_sidecars(subject: &Subject, sidecars: &[&Container], port: u16) -> Option<Mistake> {
    let declaring = sidecars.iter().filter(|sidecar| !sidecar.ports.is_empty());
    let declared = declaring
        .map(|it| format!("{} declares {}", it.name, names::list(&it.ports)))
        .reduce(|a, b| format!("{a}, {b}"))?;
    let server = only_service_with(subject, port)
        .map_or("the server's Service".into(), |it| format!("Service {it}, which has port {port}"));
    Some(Mistake::new(
        subject.field(),
        format!("No container of the pod declares port {port}: {declared}."),
        format!(
            "If {} is meant to reach a sidecar, give it that one's port. If not, point it at {server}.",
            subject.name()
        ),
    ))
}

fn only_service_with<'a>(subject: &Subject<'a>, port: u16) -> Option<&'a str> {
    let (world, pod) = (subject.world, subject.failed.pod?);
    let is_its_own =
        |name: &str| world.cluster.services.get(world.namespace, name).is_some_and(|it| it.selects(&pod.labels));
    let services =
        world.all::<ServiceObject>(Kind::Service)?.into_iter().filter(|it| it.spec.port(Some(port)).is_some());
    let mut others = services.filter_map(|service| service.metadata.name.as_deref()).filter(|name| !is_its_own(name));
    others.next().filter(|_| others.next().is_none())
}

/// The one variable that names the pod itself as the server on this port, and how it spells that.
fn the_setting_for<'s, 'a>(subject: &'s Subject<'a>, port: u16) -> Option<(&'s Setting<'a>, &'a str)> {
    let mut found = subject.settings().iter().filter_map(|setting| {
        let (name, (host @ ("localhost" | "127.0.0.1"), _)) = setting.variable().zip(setting.server())? else {
            return None;
        };
        let is_to_listen_on = TO_LISTEN_ON.contains(&name) || name.contains("BIND") || name.contains("LISTEN");
        (!is_to_listen_on && setting.may_lead_to(port, subject)).then_some((setting, host))
    });
    found.next().filter(|_| found.next().is_none())
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let log = "Error: connect ECONNREFUSED 127.0.0.1:5432\n    at TCPConnectWrap.afterConnect (node:net:1555:16)";
    let beside = |service, variables: &[(&str, &str)]| setting(variables).beside(server(service, 5432));
    let given = |variables: &[(&str, &str)]| beside("web-db", variables);
    let (database, cache) = (("DB_HOST", "localhost"), ("REDIS_URL", "redis://localhost:6379"));
    let proxy = |port| with(json!({"name": "proxy"}), declaring("a", port));
    vec![
        given(&[database])
            .after(setting(&[database]).pod(json!({"initContainers": [{"name": "wait"}]})))
            .logs(log)
            .fixed_by(&[]),
        given(&[("APP_URL", "http://localhost")]).logs(log).never_says("APP_URL"),
        given(&[("MAIL_HOST", "localhost")]).logs(log).never_says("MAIL_HOST"),
        given(&[database])
            .after(setting(&[database]).sidecar(proxy(5432)))
            .logs(log)
            .says("removed the container proxy"),
        given(&[database, cache]).logs(log).says("in DB_HOST").fixed_by(&["+   value: web-db"]),
        given(&[database]).pod(json!({"initContainers": [{"name": "prepare"}]})).logs(log).fixed_by(&[]),
        beside("billing-db", &[database]).logs(log).says("to billing-db, but only if"),
        beside("web-prod", &[database]).logs(log).says("to web-prod, but only if"),
        given(&[database])
            .pod(json!({"hostNetwork": true}))
            .logs(log)
            .says("127.0.0.1:5432 on node n1")
            .never_says("web-db"),
        given(&[cache]).logs(log).says("Point app at web-db"),
        given(&[("HOST", "127.0.0.1")]).logs(log).says("Point app at web-db"),
        given(&[database]).sidecar(proxy(5432)).logs(log).says("declared by proxy"),
        setting(&[]).sidecar(proxy(5433)).logs(log).says("proxy declares 5433"),
        given(&[database]).app(declaring("db", 5432)).logs(log).says("one of its own processes").never_says("web-db"),
        setting(&[database]).logs(log).says("set the host in DB_HOST").says("If app starts the server itself"),
        given(&[database]).beside(server("replica", 5432)).logs(log),
    ]
}
