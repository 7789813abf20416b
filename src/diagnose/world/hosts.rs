//! Resolves a host as a pod would.

use std::net::IpAddr;

use crate::{
    cluster::{Cluster, Kind},
    model::{Pod, Service},
};

pub enum Host<'a> {
    Service(&'a Service),
    /// It can only mean this Service, but leaves a part of the name out, as `db.svc` does.
    Incomplete(&'a Service),
    /// It can only mean a Service, and none of that name is in the cache.
    NoService {
        namespace: String,
        name: String,
    },
    /// It may be anything outside the cluster, or the pod itself.
    Other,
}

impl<'a> Host<'a> {
    pub fn service(&self) -> Option<&'a Service> {
        if let Self::Service(service) = self { Some(service) } else { None }
    }

    /// Whether it stands for this Service, which need not exist.
    pub fn means(&self, namespace: &str, name: &str) -> bool {
        match self {
            Self::Service(it) | Self::Incomplete(it) => (&*it.namespace, &*it.name) == (namespace, name),
            Self::NoService { namespace: its_namespace, name: its_name } => {
                (&**its_namespace, &**its_name) == (namespace, name)
            }
            Self::Other => false,
        }
    }
}

/// `own` is the pod's namespace.
pub fn resolve<'a>(host: &str, port: Option<u16>, own: &str, pod: Option<&Pod>, cluster: &'a Cluster) -> Host<'a> {
    let aliases = pod.map_or(&[][..], |pod| &pod.template.host_aliases);
    let host = host.trim_matches(['[', ']', '.']).to_lowercase();
    let at = |address: &str| cluster.services.at(address.parse().ok()?, port, own);
    let named = |host: &str| {
        spellings(host, own).into_iter().find_map(|(namespace, name)| cluster.services.get(namespace, name))
    };
    if host.parse::<IpAddr>().is_ok() {
        let by_alias = || aliases.iter().filter(|(address, _)| *address == &*host).find_map(|(_, name)| named(name));
        return at(&host).or_else(by_alias).map_or(Host::Other, Host::Service);
    }
    if let Some((address, _)) = aliases.iter().find(|(_, name)| *name == &*host) {
        return named(&host).or_else(|| at(address)).map_or(Host::Other, Host::Service);
    }
    if let Some(service) = named(&host) {
        return Host::Service(service);
    }
    let knows_its_own = cluster.has_listed(Kind::Service, own) || cluster.services.in_namespace(own).next().is_some();
    let Some((namespace, name)) = only_meaning(&host, own).filter(|_| knows_its_own) else { return Host::Other };
    match cluster.services.get(namespace, name) {
        Some(service) => Host::Incomplete(service),
        None => Host::NoService { namespace: namespace.into(), name: name.into() },
    }
}

/// The namespaces and Service names that a host name can stand for, the likeliest first.
fn spellings<'a>(host: &'a str, own: &'a str) -> Vec<(&'a str, &'a str)> {
    let labels: Vec<_> = host.split('.').collect();
    match (labels.iter().position(|label| *label == "svc").map(|end| &labels[..end]), &labels[..]) {
        (Some(&[.., name, namespace]), _) | (None, &[_, name, namespace]) => vec![(namespace, name)],
        (None, &[name]) => vec![(own, name)],
        // db.shop, or the pod db-0 of the headless Service db.
        (None, &[first, second]) => vec![(second, first), (own, second)],
        _ => Vec::new(),
    }
}

/// db.example could be anybody's domain. Only these forms are sure to mean a Service.
fn only_meaning<'a>(host: &'a str, own: &'a str) -> Option<(&'a str, &'a str)> {
    match host.split('.').collect::<Vec<_>>()[..] {
        [name] if name == "localhost" || name.contains(':') => None,
        [name] | [name, "svc"] | [name, "svc", "cluster", "local"] => Some((own, name)),
        [name, namespace] if namespace == own => Some((own, name)),
        [name, namespace, "svc", ..] | [_, name, namespace, "svc", ..] | [name, namespace, "cluster", "local"] => {
            Some((namespace, name))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn host_names_are_read_as_cluster_dns_does() {
        let first = |host| super::spellings(host, "own").first().map(|(namespace, name)| format!("{namespace}/{name}"));
        let hosts = ["db", "db.shop", "db.shop.svc", "db-0.db.shop.svc.cluster.local", "a.b.example.com"];
        assert_eq!(hosts.map(first).map(Option::unwrap_or_default), ["own/db", "shop/db", "shop/db", "shop/db", ""]);
    }
}
