//! What the user waits for, and which workloads that is at the moment.

use std::path::Path;

use kube::core::{Selector, SelectorExt};
use serde_json::Value;

use crate::{
    api::ObjectName,
    cluster::{Cluster, Kind, Source, custom},
    commands::{snapshot, target::Target},
    error::Error,
    model::{Name, ObjectKey, Owner, Reference},
};

const WORKLOADS: [Kind; 4] = [Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet, Kind::Job];
/// Watched if we may. Without them a cause is only less certain.
const HELPFUL: [Kind; 5] = [Kind::Event, Kind::Policy, Kind::Service, Kind::EndpointSlice, Kind::CronJob];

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
    /// An object of any other kind in a manifest.
    Custom {
        namespace: Name,
        object: Reference,
        /// False where its spec does not show that. It is then followed only if pods turn out to belong to it.
        has_pods: bool,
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
            None if target.is_a_release() => Ok(Self::Release { namespace, name }),
            None => Err(Error::Usage(format!(
                "cannot wait for {target}: name a deployment, statefulset, daemonset, job or Helm release"
            ))),
        }
    }

    /// What may have pods in a manifest, and a note for each that cannot be followed. `ways` gets its Services and routes.
    pub fn of_manifests(
        input: &Path,
        namespace: &str,
        ways: &mut Vec<ObjectName>,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Self>, Error> {
        let mut wanted = Vec::new();
        snapshot::for_each_manifest(input, &mut |kind, object: Value| {
            if let Some(kind) = snapshot::built_in_kind(kind, &object).filter(|kind| kind.leads_requests()) {
                let own = field(&object, "/metadata/namespace").filter(|own| !own.is_empty()).unwrap_or(namespace);
                ways.extend(field(&object, "/metadata/name").map(|name| ObjectName::of(&kind.named(name), own)));
            }
            let Some(found) = Self::of_object(kind, &object, namespace) else { return Ok(()) };
            let is_a_hook = field(&object, "/metadata/annotations/helm.sh~1hook").is_some();
            match (field(&object, "/metadata/name"), found.must_have_pods()) {
                (None, true) => {
                    return Err(format!(
                        "a {kind} in it has no name. For one with a generateName, select it with -l instead"
                    ));
                }
                (_, true) if is_a_hook => {
                    notes.push(format!("left out {found}, a Helm hook; release/NAME follows those"))
                }
                (Some(_), _) => wanted.push(found),
                (None, false) => {}
            }
            Ok(())
        })?;
        Ok(wanted)
    }

    fn of_object(kind: &str, object: &Value, namespace: &str) -> Option<Self> {
        let name = field(object, "/metadata/name").unwrap_or_default();
        let namespace = field(object, "/metadata/namespace").filter(|own| !own.is_empty()).unwrap_or(namespace).into();
        let version = field(object, "/apiVersion").unwrap_or("v1");
        if let Some(kind) = snapshot::built_in_kind(kind, object).filter(|kind| WORKLOADS.contains(kind)) {
            return Some(Self::Workload { kind, namespace, name: name.into() });
        }
        let has_pods = kind == "Pod" || custom::has_replicas(object);
        let is_custom = version.split_once('/').is_some_and(|(group, _)| group.contains('.'));
        let object = Reference::new(version, kind, name);
        (has_pods || is_custom).then_some(Self::Custom { namespace, object, has_pods })
    }

    pub fn must_have_pods(&self) -> bool {
        !matches!(self, Self::Custom { has_pods: false, .. })
    }

    /// The kinds without which it cannot be judged.
    pub fn needed_kinds(&self) -> Vec<Kind> {
        let workloads = match self {
            Self::Workload { kind, .. } => vec![*kind],
            Self::Custom { .. } => Vec::new(),
            Self::Release { .. } | Self::Labelled { .. } => WORKLOADS.to_vec(),
        };
        let has_replica_sets = workloads.contains(&Kind::Deployment)
            || matches!(self, Self::Custom { object, has_pods: true, .. } if object.kind != "Pod");
        workloads.into_iter().chain([Kind::Pod]).chain(has_replica_sets.then_some(Kind::ReplicaSet)).collect()
    }

    pub fn sources(&self) -> Vec<Source> {
        let mut kinds = self.needed_kinds();
        kinds.extend(HELPFUL.into_iter().filter(|kind| *kind != Kind::CronJob || matches!(self, Self::Release { .. })));
        if matches!(self, Self::Custom { .. }) {
            kinds.extend([Kind::Deployment, Kind::ReplicaSet, Kind::StatefulSet, Kind::DaemonSet]);
        }
        kinds.into_iter().map(|kind| Source::new(kind, self.namespace().cloned())).collect()
    }

    fn namespace(&self) -> Option<&Name> {
        match self {
            Self::Workload { namespace, .. } | Self::Release { namespace, .. } | Self::Custom { namespace, .. } => {
                Some(namespace)
            }
            Self::Labelled { namespace, .. } => namespace.as_ref(),
        }
    }

    /// The key of the one object that it names.
    pub fn key(&self) -> Option<ObjectKey> {
        match self {
            Self::Workload { kind, namespace, name } => Some(ObjectKey::of(namespace, &kind.to_string(), name)),
            Self::Custom { namespace, object, .. } => Some(object.key(namespace)),
            Self::Release { .. } | Self::Labelled { .. } => None,
        }
    }

    /// A release's hooks are left out.
    pub fn has(&self, owner: &Owner) -> bool {
        match self {
            Self::Workload { .. } | Self::Custom { .. } => self.key() == Some(owner.key()),
            Self::Release { namespace, name } => is_in_release(owner, namespace, name) && !owner.is_hook(),
            Self::Labelled { namespace, selector } => {
                namespace.as_ref().is_none_or(|own| *own == owner.namespace) && has_labels(owner, selector)
            }
        }
    }

    /// The built-in workloads to follow.
    pub fn members<'a>(&self, cluster: &'a Cluster) -> Vec<&'a Owner> {
        // A CronJob's runs are no part of a rollout.
        let can_be_chosen = |owner: &&Owner| {
            workload_kind(&owner.this.kind).is_some() && (owner.this.kind != "Job" || owner.controller.is_none())
        };
        let mut members: Vec<_> = match self {
            Self::Workload { .. } => self.key().and_then(|key| cluster.owner_or_deleted(key)).into_iter().collect(),
            Self::Custom { .. } => Vec::new(),
            _ => cluster.owners_or_deleted().filter(can_be_chosen).filter(|owner| self.has(owner)).collect(),
        };
        members.retain(|owner| can_be_judged(owner, cluster));
        members
    }

    pub fn not_found(&self) -> Error {
        let part = if matches!(self, Self::Release { .. }) { "workload or hook of " } else { "" };
        let place = self.namespace().map(|namespace| format!(" in namespace {namespace}")).unwrap_or_default();
        Error::NotFound(format!("{part}{self}{place}"))
    }
}

impl std::fmt::Display for Wanted {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Workload { kind, name, .. } => write!(formatter, "{kind}/{name}"),
            Self::Custom { object, .. } => write!(formatter, "{object}"),
            Self::Release { name, .. } => write!(formatter, "release/{name}"),
            Self::Labelled { selector, .. } => write!(formatter, "workloads matching {selector}"),
        }
    }
}

fn field<'a>(object: &'a Value, pointer: &str) -> Option<&'a str> {
    object.pointer(pointer)?.as_str().map(str::trim)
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
