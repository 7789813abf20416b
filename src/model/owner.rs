//! The controllers that own pods.

use internment::ArcIntern;

use super::{Condition, ContainerKey, Labels, Name, ObjectKey, Pod, Schedule, Time, Uid};

/// The annotation that numbers the revisions of a Deployment and its ReplicaSets.
pub const REVISION: &str = "deployment.kubernetes.io/revision";

/// The label that names the revision of a StatefulSet's or DaemonSet's pod.
pub const REVISION_HASH: &str = "controller-revision-hash";

/// Names an object in a namespace that is known from elsewhere.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reference {
    pub api_version: Name,
    pub kind: Name,
    pub name: Name,
    /// Absent where the name is a guess or stands for a group.
    pub uid: Option<Name>,
}

impl Reference {
    pub fn new(api_version: &str, kind: &str, name: &str) -> Self {
        Self { api_version: api_version.into(), kind: kind.into(), name: name.into(), uid: None }
    }

    pub fn of(object: &serde_json::Value) -> Self {
        let text = |pointer| object.pointer(pointer).and_then(|it| it.as_str()).unwrap_or_default();
        Self::new(text("/apiVersion"), text("/kind"), text("/metadata/name"))
    }

    pub fn key(&self, namespace: &str) -> ObjectKey {
        ObjectKey::of(namespace, &self.kind, &self.name)
    }

    /// Whether poddiag knows how this kind rolls out or completes. Other projects have kinds of the same names.
    pub fn is_a_known_workload(&self) -> bool {
        matches!(
            (&*self.api_version, &*self.kind),
            ("apps/v1", "Deployment" | "StatefulSet" | "DaemonSet") | ("batch/v1", "Job" | "CronJob")
        )
    }

    /// Whether it keeps a number of pods running, and replaces them when its template changes.
    pub fn rolls_out(&self) -> bool {
        matches!(&*self.kind, "Deployment" | "StatefulSet" | "DaemonSet")
    }

    /// Where it has its pods' spec, if it is a workload.
    pub fn pod_spec_field(&self) -> super::Field {
        super::Field::of(match &*self.kind {
            "Pod" => "spec",
            "CronJob" => "spec.jobTemplate.spec.template.spec",
            _ => "spec.template.spec",
        })
    }

    pub fn id(&self, namespace: &str) -> Uid {
        self.uid.as_deref().map_or_else(|| Uid::in_place_of(self.key(namespace)), Uid::of)
    }
}

impl std::fmt::Display for Reference {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}/{}", self.kind, self.name)
    }
}

/// A Deployment, ReplicaSet, StatefulSet, DaemonSet, Job or CronJob. `wait` reads other controllers into it too.
#[derive(Clone, Debug, PartialEq)]
pub struct Owner {
    pub namespace: Name,
    pub this: Reference,
    pub controller: Option<ArcIntern<Reference>>,
    pub generate_name: Option<Name>,
    /// The labels and annotations that poddiag reads or copies.
    pub notes: Labels,
    /// Its own. Empty for a ReplicaSet or Job that something else controls.
    pub labels: Labels,
    pub pod_labels: Labels,
    /// By container, as its template writes them.
    pub memory_limits: Labels,
    /// The ConfigMaps, claims and account of its template, each as a key `Kind/name`.
    pub references: Labels,
    /// The `matchLabels` of its selector.
    pub selector: Labels,
    pub created: Time,
    pub deleting: bool,
    pub active_deadline: Option<u32>,
    /// How many pods it should have and does not.
    pub missing: u32,
    /// Why the API server refuses its pods.
    pub replica_failure: Option<Box<Condition>>,
    /// Why a Job has failed for good, or is about to.
    pub failed: Option<Box<Condition>>,
    pub rollout: Rollout,
    pub suspended: bool,
    /// When a Job completed, or a CronJob last did.
    pub succeeded: Option<Time>,
    pub schedule: Option<Box<Schedule>>,
}

/// How far a Deployment, StatefulSet or DaemonSet has got with its newest spec.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rollout {
    pub is_observed: bool,
    /// Whether every pod is available, and its controller has none left to replace.
    pub is_done: bool,
    /// When all of a Deployment's newest pods were first available. Later failures do not change it.
    pub completed: Option<Time>,
    pub wanted: u32,
    pub updated: u32,
    pub available: u32,
    /// What a StatefulSet or DaemonSet labels its newest pods with.
    pub revision: Option<Name>,
    /// Whether a pod gets the newest spec only when someone deletes it.
    pub on_delete: bool,
    /// Whether a Deployment holds its newest spec back until it is resumed.
    pub paused: bool,
    /// A StatefulSet's pods with a lower ordinal keep their revision.
    pub partition: u32,
    /// Whether a Deployment stops all its pods before it starts new ones.
    pub recreate: bool,
    /// Whether a Deployment has made no progress for its `progressDeadlineSeconds`.
    pub deadline_exceeded: bool,
}

impl Owner {
    /// A DaemonSet that wants no pod only lacks a node that fits.
    pub fn is_scaled_to_zero(&self) -> bool {
        self.rollout.wanted == 0 && self.this.kind != "DaemonSet"
    }

    pub fn key(&self) -> ObjectKey {
        self.this.key(&self.namespace)
    }

    pub fn id(&self) -> Uid {
        self.this.id(&self.namespace)
    }

    pub fn is_troubled(&self) -> bool {
        self.missing > 0 || self.failed.is_some() || self.replica_failure.is_some()
    }

    /// Whether it is a Job that has yet to end.
    pub fn is_a_running_job(&self) -> bool {
        self.this.kind == "Job" && self.succeeded.is_none() && self.failed.is_none()
    }

    /// A Job's own word for why it has given up.
    pub fn failure(&self) -> Option<String> {
        let failed = self.failed.as_ref().filter(|failed| !failed.reason.is_empty())?;
        Some(format!("{}: {}", failed.reason, failed.message).trim_end_matches([':', ' ']).into())
    }

    /// Changes whenever the template of a Deployment, StatefulSet or DaemonSet does.
    pub fn template_version(&self) -> Option<&str> {
        self.note(REVISION).or(self.rollout.revision.as_deref())
    }

    /// Whether a StatefulSet's partition keeps this pod on its revision.
    pub fn holds_back(&self, pod: &Pod) -> bool {
        self.rollout.partition > 0 && pod.ordinal().is_some_and(|ordinal| ordinal < self.rollout.partition)
    }

    pub fn is_hook(&self) -> bool {
        self.note("helm.sh/hook").or(self.note("argocd.argoproj.io/hook")).is_some()
    }

    /// Helm marks what it installs, but not its hooks or what `helm template` prints. Charts label those by convention.
    pub fn helm_release(&self) -> Option<&str> {
        let by_label = || {
            let labels = [&self.labels, &self.pod_labels].into_iter();
            labels.flat_map(|labels| [labels.get("app.kubernetes.io/instance"), labels.get("release")]).flatten().next()
        };
        let managers = ["app.kubernetes.io/managed-by", "heritage"].map(|key| self.labels.get(key));
        let is_from_a_chart = self.note("helm.sh/hook").is_some() || managers.contains(&Some("Helm"));
        self.note("meta.helm.sh/release-name").or_else(|| by_label().filter(|_| is_from_a_chart))
    }

    pub fn note(&self, key: &str) -> Option<&str> {
        self.notes.get(key)
    }
}

/// What a diagnosis is about: the top of a pod's chain of owners.
#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    pub namespace: Name,
    /// Its name may stand for many generated objects.
    pub name: Reference,
    /// The object that the failure belongs to.
    pub object: Reference,
    /// Whether objects come and go under this name, as hook Jobs and generated Pods do.
    pub grouped: bool,
}

impl Workload {
    pub fn key(&self) -> ObjectKey {
        self.name.key(&self.namespace)
    }

    pub fn container_key(&self, container: Option<&str>) -> ContainerKey {
        ContainerKey::of(&self.namespace, &self.name.kind, &self.name.name, container.unwrap_or_default())
    }
}
