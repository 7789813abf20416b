//! The objects that an investigation may ask for, and what it has been told so far.

use std::{cell::RefCell, collections::HashMap};

use kube::core::{ApiResource, GroupVersionKind};
use serde_json::Value;

use super::json::Json;
use crate::model::Name;

/// The most that one investigation asks. Past it, an object counts as unknown.
const QUERIES: usize = 24;
const VALUE_BYTES: usize = 16 << 10;

/// Never a Secret.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, strum::Display, strum::EnumString,
)]
#[strum(ascii_case_insensitive)]
pub enum Resource {
    Pod,
    Deployment,
    StatefulSet,
    DaemonSet,
    CronJob,
    ReplicaSet,
    ControllerRevision,
    Service,
    ConfigMap,
    ServiceAccount,
    PersistentVolumeClaim,
    StorageClass,
    Role,
    RoleBinding,
    NetworkPolicy,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    /// Without a namespace, it asks in all.
    List { resource: Resource, namespace: Option<Name>, selection: Selection },
    /// Its answer is one boolean.
    Access(AccessReview),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Selection {
    All,
    /// The name of each, as a string.
    Names,
    Named(String),
    Labelled(Vec<(String, String)>),
}

/// Whether a service account has a right in its own namespace.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AccessReview {
    pub namespace: Name,
    pub account: String,
    pub verb: String,
    pub group: String,
    pub resource: String,
}

/// `None` for a query that could not be answered, as for lack of a right.
pub type Answers = HashMap<Query, Option<Vec<Value>>>;

/// Every reader gives `None` for what is unknown, whether for now or for good.
pub struct Objects<'a> {
    namespace: &'a Name,
    answers: &'a Answers,
    unanswered: RefCell<Vec<Query>>,
}

impl Resource {
    pub fn api(self) -> ApiResource {
        let group = match self {
            Self::Pod | Self::Service | Self::ConfigMap | Self::ServiceAccount | Self::PersistentVolumeClaim => "",
            Self::Deployment | Self::StatefulSet | Self::DaemonSet | Self::ReplicaSet | Self::ControllerRevision => {
                "apps"
            }
            Self::CronJob => "batch",
            Self::NetworkPolicy => "networking.k8s.io",
            Self::StorageClass => "storage.k8s.io",
            Self::Role | Self::RoleBinding => "rbac.authorization.k8s.io",
        };
        ApiResource::from_gvk(&GroupVersionKind::gvk(group, "v1", &self.to_string()))
    }
}

/// What it asks for, in words.
impl std::fmt::Display for Query {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::List { resource, .. } => formatter.write_str(&resource.api().plural),
            Self::Access(_) => formatter.write_str("the rights of service accounts"),
        }
    }
}

impl<'a> Objects<'a> {
    pub fn new(namespace: &'a Name, answers: &'a Answers) -> Self {
        Self { namespace, answers, unanswered: RefCell::default() }
    }

    /// What must be fetched before the investigator's result can be trusted.
    pub fn into_unanswered(self) -> Vec<Query> {
        self.unanswered.into_inner()
    }

    pub(super) fn ask(&self, query: Query) -> Option<&'a [Value]> {
        if let Some(answer) = self.answers.get(&query) {
            return answer.as_deref();
        }
        let mut unanswered = self.unanswered.borrow_mut();
        if !unanswered.contains(&query) && self.answers.len() + unanswered.len() < QUERIES {
            unanswered.push(query);
        }
        None
    }

    /// In the failing workload's namespace.
    pub(super) fn list(&self, resource: Resource, selection: Selection) -> Option<&'a [Value]> {
        let namespace = (resource != Resource::StorageClass).then(|| self.namespace.clone());
        self.ask(Query::List { resource, namespace, selection })
    }

    pub(super) fn get(&self, resource: Resource, name: &str) -> Option<&'a Value> {
        self.get_in(self.namespace, resource, name)
    }

    pub(super) fn get_in(&self, namespace: &Name, resource: Resource, name: &str) -> Option<&'a Value> {
        let selection = named(name)?;
        self.ask(Query::List { resource, namespace: Some(namespace.clone()), selection })?.first()
    }

    pub(super) fn get_everywhere(&self, resource: Resource, name: &str) -> Option<&'a [Value]> {
        self.ask(Query::List { resource, namespace: None, selection: named(name)? })
    }

    pub(super) fn names(&self, resource: Resource) -> Option<Vec<&'a str>> {
        Some(self.list(resource, Selection::Names)?.iter().map(Json::text).collect())
    }
}

/// Drops what no investigator reads, since an object can be large. A long value of a ConfigMap becomes null.
pub fn slim(resource: Resource, mut object: Value) -> Value {
    let mut remove = |parent: &str, field: &str| {
        object.pointer_mut(parent).and_then(Value::as_object_mut).and_then(|parent| parent.remove(field));
    };
    remove("/metadata/annotations", "kubectl.kubernetes.io/last-applied-configuration");
    remove("/status", "containerStatuses");
    if resource != Resource::ConfigMap {
        let entries = object.pointer_mut("/metadata/managedFields").and_then(Value::as_array_mut);
        entries
            .into_iter()
            .flatten()
            .filter_map(Value::as_object_mut)
            .for_each(|entry| entry.retain(|key, _| key == "manager"));
        return object;
    }
    for field in ["data", "binaryData"] {
        let Some(entries) = object.get_mut(field).and_then(Value::as_object_mut) else { continue };
        for value in entries.values_mut().filter(|value| value.text().len() > VALUE_BYTES) {
            *value = Value::Null;
        }
    }
    object
}

/// A name may come from a log, and must not become part of a selector's syntax.
fn named(name: &str) -> Option<Selection> {
    let is_a_name =
        (1..=253).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "-.:".contains(c));
    is_a_name.then(|| Selection::Named(name.into()))
}
