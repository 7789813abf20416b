//! What the user waits for, and which workloads that is at the moment.

use std::path::Path;

use kube::core::{Selector, SelectorExt};
use serde_json::Value;

use crate::{
    cluster::{Cluster, Kind, Source},
    commands::{snapshot, target::Target},
    error::Error,
    model::{Name, ObjectKey, Owner},
};

const WORKLOADS: [Kind; 4] = [Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet, Kind::Job];
/// Watched if we may. Without them a cause is only less certain.
pub const HELPFUL: [Kind; 5] = [Kind::Event, Kind::Policy, Kind::Service, Kind::EndpointSlice, Kind::CronJob];

#[derive(Clone, Debug, PartialEq)]
pub enum Wanted {
    Workload {
        kind: Kind,
        namespace: Name,
        name: String,
    },
    Release {
        namespace: Name,
        name: String,
    },
    /// Without a namespace, in all.
    Labelled {
        namespace: Option<Name>,
        selector: Selector,
    },
}

impl Wanted {
    pub fn of_target(target: &Target, namespace: &str) -> Result<Self, Error> {
        let (namespace, name) = (namespace.into(), target.name.clone());
        match workload_kind(&target.kind) {
            Some(kind) => Ok(Self::Workload { kind, namespace, name }),
            None if matches!(&*target.kind, "release" | "releases") => Ok(Self::Release { namespace, name }),
            None => Err(Error::Usage(format!(
                "cannot wait for {target}: name a deployment, statefulset, daemonset, job or Helm release"
            ))),
        }
    }

    /// The workloads in a manifest, and a note for each that cannot be followed.
    pub fn of_manifests(input: &Path, namespace: &str, notes: &mut Vec<String>) -> Result<Vec<Self>, Error> {
        let mut wanted = Vec::new();
        snapshot::for_each_manifest(input, &mut |kind, object: Value| {
            let field = |pointer| object.pointer(pointer).and_then(Value::as_str).map(str::trim);
            let group = field("/apiVersion").and_then(|version| version.split_once('/')).map(|(group, _)| group);
            let is_built_in =
                |kind: &Kind| group.is_none_or(|group| group.eq_ignore_ascii_case(&kind.resource().group));
            let Some(kind) = workload_kind(kind).filter(is_built_in) else { return Ok(()) };
            let name = field("/metadata/name").ok_or_else(|| {
                format!("a {kind} in it has no name. For one with a generateName, select it with -l instead")
            })?;
            if field("/metadata/annotations/helm.sh~1hook").is_some() {
                notes.push(format!("left out {kind}/{name}, a Helm hook; release/NAME follows those"));
                return Ok(());
            }
            let namespace = field("/metadata/namespace").filter(|own| !own.is_empty()).unwrap_or(namespace);
            wanted.push(Self::Workload { kind, namespace: namespace.into(), name: name.into() });
            Ok(())
        })?;
        Ok(wanted)
    }

    pub fn sources(&self) -> Vec<Source> {
        let (namespace, kinds) = match self {
            Self::Workload { kind, namespace, .. } => (Some(namespace), vec![*kind]),
            Self::Release { namespace, .. } => (Some(namespace), WORKLOADS.to_vec()),
            Self::Labelled { namespace, .. } => (namespace.as_ref(), WORKLOADS.to_vec()),
        };
        let replica_sets = kinds.contains(&Kind::Deployment).then_some(Kind::ReplicaSet);
        let helpful = HELPFUL.into_iter().filter(|kind| *kind != Kind::CronJob || matches!(self, Self::Release { .. }));
        let kinds = kinds.into_iter().chain([Kind::Pod]).chain(replica_sets).chain(helpful);
        kinds.map(|kind| Source::new(kind, namespace.cloned())).collect()
    }

    /// The key of the one workload that it names.
    pub fn key(&self) -> Option<ObjectKey> {
        let Self::Workload { kind, namespace, name } = self else { return None };
        Some(ObjectKey::of(namespace, &kind.to_string(), name))
    }

    /// The workloads to follow, apart from a release's hooks.
    pub fn members<'a>(&self, cluster: &'a Cluster) -> Vec<&'a Owner> {
        // A CronJob's runs are no part of a rollout.
        let can_be_chosen = |owner: &&Owner| {
            workload_kind(&owner.this.kind).is_some() && (owner.this.kind != "Job" || owner.controller.is_none())
        };
        let choice = cluster.owners_or_deleted().filter(can_be_chosen);
        let mut members: Vec<_> = match self {
            Self::Workload { .. } => self.key().and_then(|key| cluster.owner_or_deleted(key)).into_iter().collect(),
            Self::Release { namespace, name } => {
                choice.filter(|owner| is_in_release(owner, namespace, name) && !owner.is_hook()).collect()
            }
            Self::Labelled { namespace, selector } => {
                let is_there = |owner: &&Owner| namespace.as_ref().is_none_or(|own| *own == owner.namespace);
                choice.filter(is_there).filter(|owner| has_labels(owner, selector)).collect()
            }
        };
        members.retain(|owner| can_be_judged(owner, cluster));
        members
    }

    pub fn not_found(&self) -> Error {
        Error::NotFound(match self {
            Self::Workload { namespace, .. } => format!("{self} in namespace {namespace}"),
            Self::Release { namespace, .. } => format!("workload or hook of {self} in namespace {namespace}"),
            Self::Labelled { namespace: Some(namespace), .. } => format!("{self} in namespace {namespace}"),
            Self::Labelled { namespace: None, .. } => self.to_string(),
        })
    }
}

impl std::fmt::Display for Wanted {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Workload { kind, name, .. } => write!(formatter, "{kind}/{name}"),
            Self::Release { name, .. } => write!(formatter, "release/{name}"),
            Self::Labelled { selector, .. } => write!(formatter, "workloads matching {selector}"),
        }
    }
}

fn workload_kind(kind: &str) -> Option<Kind> {
    kind.parse().ok().filter(|kind| WORKLOADS.contains(kind))
}

pub fn is_in_release(owner: &Owner, namespace: &str, release: &str) -> bool {
    owner.namespace == namespace && owner.helm_release() == Some(release)
}

/// A Job or Pod that was deleted when it ended has had its say.
pub fn can_be_judged(owner: &Owner, cluster: &Cluster) -> bool {
    let exists = cluster.owner(owner.key()).is_some() || cluster.pod(owner.id()).is_some();
    exists || owner.succeeded.is_some() || owner.failed.is_some()
}

/// Its pods' labels count too, as they do for `explain -l`.
fn has_labels(owner: &Owner, selector: &Selector) -> bool {
    let mut labels = owner.pod_labels.to_map();
    labels.extend(owner.labels.to_map());
    selector.matches(&labels)
}
