//! A server that the program could not reach: who names it, and whether there is such a Service.

use super::{
    Mistake, Resource, Scene, expansion,
    json::Json,
    loopback, mesh,
    names::{self, Closest},
    network_policies, service,
    settings::Setting,
};
use crate::{
    cluster::Kind,
    diagnose::{context, logs::Endpoint},
    model::Service,
};

/// How an attempt to reach a server failed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Silence {
    TimedOut,
    /// No name server answered.
    NoDns,
    Other,
}

impl Silence {
    pub(super) fn of(error: &str) -> Self {
        let error = error.to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| error.contains(word));
        let timed_out = says(&["timed out", "timeout", "etimedout", "deadline exceeded"]);
        if says(&["temporary failure in name resolution", "eai_again"]) || timed_out && says(&["lookup "]) {
            Self::NoDns
        } else if timed_out && !says(&["refused"]) {
            Self::TimedOut
        } else {
            Self::Other
        }
    }
}

pub(super) fn unreachable(scene: &Scene, endpoint: Option<&Endpoint>, silence: Silence) -> Option<Mistake> {
    let settings = Setting::all(scene).unwrap_or_default();
    let Some(endpoint) = endpoint else {
        return expansion::in_an_address(scene)
            .or_else(|| the_only_faulty_server(scene, &settings))
            .or_else(|| blocked_unseen(scene, &settings, silence))
            .or_else(|| mesh::not_ready_yet(scene));
    };
    if endpoint.is_loopback() {
        return loopback::refused(scene, &settings, endpoint.port?);
    }
    let is_unknown = service_of(scene, endpoint).is_none();
    let missing = if is_unknown { no_such_service(scene, &settings, endpoint) } else { None };
    // A dropped packet never reaches the Service, so a policy comes before the Service's own faults.
    missing
        .or_else(|| blocked(scene, endpoint, silence))
        .or_else(|| service::fault(scene, service_of(scene, endpoint)?, endpoint.port, &settings))
        .or_else(|| service::leads_to(scene, service_of(scene, endpoint)?))
        .or_else(|| mesh::not_ready_yet(scene))
        .or_else(|| named_by(&settings, &endpoint.host))
}

fn blocked(scene: &Scene, endpoint: &Endpoint, silence: Silence) -> Option<Mistake> {
    match silence {
        Silence::TimedOut => network_policies::in_the_way(scene, service_of(scene, endpoint)?, endpoint.port),
        Silence::NoDns => network_policies::in_the_way_of_dns(scene),
        Silence::Other => None,
    }
}

fn blocked_unseen(scene: &Scene, settings: &[Setting], silence: Silence) -> Option<Mistake> {
    if silence == Silence::NoDns {
        return network_policies::in_the_way_of_dns(scene);
    }
    servers_in(settings).iter().find_map(|server| blocked(scene, server, silence))
}

fn servers_in(settings: &[Setting]) -> Vec<Endpoint> {
    let mut servers = Vec::new();
    for setting in settings {
        let Some((host, _)) = setting.server() else { continue };
        let server = Endpoint { host: host.into(), port: setting.port(settings) };
        if !server.is_loopback() && host != "0.0.0.0" && !servers.contains(&server) {
            servers.push(server);
        }
    }
    servers
}

/// Where the error names no server, the settings may name just one that cannot work.
fn the_only_faulty_server(scene: &Scene, settings: &[Setting]) -> Option<Mistake> {
    let (faulty, others): (Vec<_>, Vec<_>) =
        servers_in(settings).into_iter().partition(|server| investigate(scene, settings, server).is_some());
    let [server] = &faulty[..] else { return None };
    let mistake = match service_of(scene, server) {
        Some(service) => service::fault(scene, service, server.port, settings)?,
        None => misspelt_unseen(scene, settings, server),
    };
    // The error may as well be about a server outside, of which nothing is known.
    let are_all_known = others.iter().all(|other| service_of(scene, other).is_some());
    Some(if are_all_known { mistake } else { Mistake::note(mistake.finding) })
}

/// The host is a variable's value, which no diagnosis may hold, so only the variable is named.
fn misspelt_unseen(scene: &Scene, settings: &[Setting], endpoint: &Endpoint) -> Mistake {
    let own = scene.failed.namespace();
    let sources = sources(settings, &endpoint.host);
    let finding = format!("The host in {sources} is no Service of namespace {own}.");
    let name = meant_service(&endpoint.host, own).filter(|(_, namespace)| *namespace == own).map(|(name, _)| name);
    match name.map(|name| closest_service(scene, name)) {
        Some(Closest::One(near)) if service::has_port(scene, near, endpoint.port) => {
            change_to_near(scene, settings, &endpoint.host, near, &finding)
        }
        _ => Mistake::new(finding, format!("Set the host in {sources} to the name of a Service that exists.")),
    }
}

fn sources(settings: &[Setting], host: &str) -> String {
    let naming = Setting::naming(settings, host);
    if naming.is_empty() { "its settings".into() } else { names::list(naming) }
}

fn change_host(scene: &Scene, settings: &[Setting], from: &str, to: &str, finding: String) -> Mistake {
    let mistake = Mistake::new(finding, format!("Change the host in {} to {to}.", sources(settings, from)));
    match Setting::naming(settings, from)[..] {
        [setting] => setting.change(scene, mistake, from, to),
        _ => mistake,
    }
}

/// A Service of nearly the host's name may be another stage's or release's server.
fn change_to_near(scene: &Scene, settings: &[Setting], host: &str, near: &str, missing: &str) -> Mistake {
    let (name, finding) = (host.split('.').next().unwrap_or(host), format!("{missing} There is a Service {near}."));
    // The name is no slip if a workload here, or a Service elsewhere, has it.
    let mut workloads = scene.cluster.owners().filter(|owner| owner.namespace == scene.failed.namespace());
    let is_in_use = workloads.any(|workload| workload.this.name == name)
        || scene.objects.get_everywhere(Resource::Service, name).is_some_and(|found| !found.is_empty());
    let service = scene.objects.get(Resource::Service, near);
    if !is_in_use && service.is_some() && scene.is_surely_meant(name, near, service) {
        return change_host(scene, settings, host, near, finding);
    }
    let remedy = format!(
        "Create the Service that {} names. Change the host to {near} only if that is the server that is meant, and \
         not another stage's or release's.",
        sources(settings, host)
    );
    Mistake::new(finding, remedy)
}

fn investigate(scene: &Scene, settings: &[Setting], endpoint: &Endpoint) -> Option<Mistake> {
    match service_of(scene, endpoint) {
        Some(service) => service::fault(scene, service, endpoint.port, settings),
        None => no_such_service(scene, settings, endpoint),
    }
}

fn service_of<'a>(scene: &Scene<'a>, endpoint: &Endpoint) -> Option<&'a Service> {
    let (services, namespace) = (&scene.cluster.services, scene.failed.namespace());
    if let Ok(address) = endpoint.host.parse() {
        return services.at(address, endpoint.port, namespace);
    }
    let mut spellings = context::spellings(&endpoint.host.to_lowercase(), namespace).into_iter();
    spellings.find_map(|(namespace, name)| services.get(&namespace, &name))
}

/// The name and namespace. Only a bare name, or one with this namespace or the cluster's domain, must mean a Service.
fn meant_service<'a>(host: &'a str, own: &'a str) -> Option<(&'a str, &'a str)> {
    match host.split('.').collect::<Vec<_>>()[..] {
        [name] | [name, "svc"] | [name, "svc", "cluster", "local"] => Some((name, own)),
        [name, namespace] if namespace == own => Some((name, own)),
        [name, namespace, "svc", ..] | [name, namespace, "cluster", "local"] => Some((name, namespace)),
        _ => None,
    }
}

fn no_such_service(scene: &Scene, settings: &[Setting], endpoint: &Endpoint) -> Option<Mistake> {
    let (host, own) = (&endpoint.host, scene.failed.namespace());
    let (name, namespace) = meant_service(host, own)?;
    let knows_its_own =
        scene.cluster.has_listed(Kind::Service, own) || scene.cluster.services.in_namespace(own).next().is_some();
    let is_an_alias =
        scene.failed.pod.is_some_and(|pod| pod.template.host_aliases.iter().any(|(_, it)| *it == &**host));
    if !knows_its_own || is_an_alias || name.contains(':') {
        return None;
    }
    let source = sources(settings, host);
    let change_to = |to: &str, finding: String| change_host(scene, settings, host, to, finding);
    if scene.cluster.services.get(namespace, name).is_some() {
        let finding = format!("The name comes from {source}, and leaves a part out of that of Service {name}.");
        return Some(change_to(&format!("{name}.{namespace}.svc"), finding));
    }
    let missing = format!("The name comes from {source}, and there is no Service {name} in namespace {namespace}");
    // A failed lookup names no port.
    let port = endpoint.port.or_else(|| Setting::naming(settings, host).first()?.port(settings));

    let everywhere = scene.objects.get_everywhere(Resource::Service, name).unwrap_or_default();
    let namespaces: Vec<_> = everywhere.iter().map(|service| service["metadata"]["namespace"].text()).collect();
    if namespaces.contains(&namespace) {
        return None;
    }
    if namespaces.contains(&own) && service::has_port(scene, name, port) {
        let mistake = change_to(name, format!("{missing}. There is one in its own namespace, {own}."));
        return Some(mistake.only_if(&format!("it is not meant to use a server in {namespace}")));
    }
    if namespace == own {
        match closest_service(scene, name) {
            Closest::One(near) if service::has_port(scene, near, port) => {
                return Some(change_to_near(scene, settings, host, near, &format!("{missing}.")));
            }
            Closest::Several(near) => {
                let finding = format!("{missing}. There are Services {}.", names::list(near));
                return Some(Mistake::new(finding, format!("Change the host in {source} to the one that is meant.")));
            }
            _ => {}
        }
        let variants = names::variants(name, services_of_others(scene));
        if !variants.is_empty() {
            let finding = format!("{missing}, only {}.", names::list(variants));
            return Some(Mistake::new(finding, format!("Change the host in {source} to the Service that is meant.")));
        }
    }
    // A Service of that name elsewhere may be another team's or stage's, so no fix points at it.
    match namespaces[..] {
        [] if scene.cluster.has_listed(Kind::Service, namespace) => Some(Mistake::new(
            format!("{missing}."),
            format!("Create Service {name} in namespace {namespace}, or change the host in {source}."),
        )),
        [] => None,
        [other] => Some(Mistake::new(
            format!("{missing}. There is one in namespace {other}."),
            format!("If that is the one, change the host in {source} to {name}.{other}."),
        )),
        _ => Some(Mistake::new(
            format!("{missing}. There is one in each of {}.", names::list(namespaces)),
            format!("Change the host in {source} to {name}.NAMESPACE, with the one that is meant."),
        )),
    }
}

/// A workload does not wait for its own Service.
fn services_of_others<'a>(scene: &Scene<'a>) -> Vec<&'a str> {
    let services = scene.cluster.services.in_namespace(scene.failed.namespace());
    let others = services.filter(|service| scene.failed.pod.is_none_or(|pod| !service.selects(&pod.labels)));
    others.map(|service| &*service.name).collect()
}

fn closest_service<'a>(scene: &Scene<'a>, name: &str) -> Closest<'a> {
    let all = services_of_others(scene);
    // A prefix counts only if it is the workload's own, as that of its Helm release is.
    let of_its_release = all.iter().copied().filter(|other| scene.has_its_prefix(other));
    names::misspellings(name, all.clone()).or_else(|| names::prefixed(name, of_its_release))
}

fn named_by(settings: &[Setting], host: &str) -> Option<Mistake> {
    let naming = Setting::naming(settings, host);
    (!naming.is_empty()).then(|| Mistake::note(format!("The host comes from {}.", names::list(naming))))
}
