//! From the host that a process could not reach to the Service behind it.

use std::net::IpAddr;

use super::Origin;
use crate::{
    api::{Dependency, PodFailureDiagnosis},
    cluster::{Cluster, Kind},
    model::{Pod, Service},
};

enum Lookup<'a> {
    Found(&'a Service),
    Missing { namespace: String, name: String },
}

fn look_up<'a>(dependency: &Dependency, origin: &Origin, cluster: &'a Cluster) -> Option<Lookup<'a>> {
    let port = dependency.port.and_then(|port| port.try_into().ok());
    look_up_host(&dependency.host, port, &origin.namespace, origin.pod(cluster), cluster)
}

/// Resolves a host as this pod, in the namespace `own`, would.
fn look_up_host<'a>(
    host: &str,
    port: Option<u16>,
    own: &str,
    pod: Option<&Pod>,
    cluster: &'a Cluster,
) -> Option<Lookup<'a>> {
    let aliases = pod.map_or(&[][..], |pod| &pod.template.host_aliases);
    let host = host.trim_matches(['[', ']', '.']).to_lowercase();
    let at = |address: &str| cluster.services.at(address.parse().ok()?, port, own);
    let named = |host: &str| {
        spellings(host, own).into_iter().find_map(|(namespace, name)| cluster.services.get(&namespace, &name))
    };
    if host.parse::<IpAddr>().is_ok() {
        let by_alias = || aliases.iter().filter(|(address, _)| *address == &*host).find_map(|(_, name)| named(name));
        return at(&host).or_else(by_alias).map(Lookup::Found);
    }
    if let Some((address, _)) = aliases.iter().find(|(_, name)| *name == &*host) {
        return named(&host).or_else(|| at(address)).map(Lookup::Found);
    }
    named(&host).map(Lookup::Found).or_else(|| {
        // db.example could be anybody's domain; only these forms are sure to mean a Service.
        let is_of_the_cluster =
            host.split('.').any(|label| label == "svc") || !host.contains('.') && host != "localhost";
        let (namespace, name) = spellings(&host, own).into_iter().next().filter(|_| is_of_the_cluster)?;
        let knows_services =
            cluster.has_listed(Kind::Service, &namespace) || cluster.services.in_namespace(&namespace).next().is_some();
        knows_services.then_some(Lookup::Missing { namespace, name })
    })
}

/// The namespaces and Service names that a host name can stand for, the likeliest first.
pub fn spellings(host: &str, own: &str) -> Vec<(String, String)> {
    let labels: Vec<_> = host.split('.').collect();
    let pair = |namespace: &str, name: &str| (namespace.to_owned(), name.to_owned());
    match (labels.iter().position(|label| *label == "svc").map(|end| &labels[..end]), &labels[..]) {
        (Some([.., name, namespace]), _) | (None, [_, name, namespace]) => vec![pair(namespace, name)],
        (None, [name]) => vec![pair(own, name)],
        // db.shop, or the pod db-0 of the headless Service db.
        (None, [first, second]) => vec![pair(second, first), pair(own, second)],
        _ => Vec::new(),
    }
}

/// The Service that the diagnosis's dependency is.
pub fn behind<'a>(diagnosis: &PodFailureDiagnosis, cluster: &'a Cluster) -> Option<&'a Service> {
    service_behind(diagnosis.status.dependency.as_ref()?, &Origin::of(diagnosis), cluster)
}

pub fn service_behind<'a>(dependency: &Dependency, origin: &Origin, cluster: &'a Cluster) -> Option<&'a Service> {
    if let Lookup::Found(service) = look_up(dependency, origin, cluster)? { Some(service) } else { None }
}

/// The Service that this pod reaches at this host and port.
pub fn service_at<'a>(host: &str, port: Option<u16>, pod: &Pod, cluster: &'a Cluster) -> Option<&'a Service> {
    let Lookup::Found(service) = look_up_host(host, port, pod.namespace(), Some(pod), cluster)? else { return None };
    Some(service)
}

pub fn describe(diagnosis: &PodFailureDiagnosis, cluster: &Cluster) -> Option<String> {
    let dependency = diagnosis.status.dependency.as_ref()?;
    Some(match look_up(dependency, &Origin::of(diagnosis), cluster)? {
        // Files may hold only some of a namespace's Services.
        Lookup::Missing { namespace, name } if !cluster.has_listed(Kind::Service, &namespace) => {
            format!("No Service {name} is among those read from namespace {namespace}.")
        }
        Lookup::Missing { namespace, name } => format!("There is no Service {name} in namespace {namespace}."),
        Lookup::Found(service) => {
            let state = match cluster.services.endpoints(service) {
                _ if service.is_external => "names a host outside the cluster".into(),
                Some((ready, total)) if total > 0 => format!("has {ready} of {total} endpoints ready"),
                Some(_) => "has no endpoints: no running pod matches its selector".into(),
                None if cluster.has_listed(Kind::EndpointSlice, &service.namespace) => "has no endpoints".into(),
                None => "exists".to_owned(),
            };
            format!("{} is Service {}/{}, which {state}.", dependency.host, service.namespace, service.name)
        }
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn host_names_are_read_as_cluster_dns_does() {
        let first = |host| {
            super::spellings(host, "own").into_iter().next().map(|(namespace, name)| format!("{namespace}/{name}"))
        };
        let hosts = ["db", "db.shop", "db.shop.svc", "db-0.db.shop.svc.cluster.local", "a.b.example.com"];
        assert_eq!(hosts.map(first).map(Option::unwrap_or_default), ["own/db", "shop/db", "shop/db", "shop/db", ""]);
    }
}
