//! The PodFailureDiagnosis resource.

use jiff::Timestamp;
use kube::{
    CustomResource,
    core::{ObjectMeta, TypeMeta},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use super::{CausedBy, Change, Dependency, EPISODE_ITEMS, Episode, Impact, Memory, StatusCondition};
use crate::{
    cause::{Cause, Confidence},
    model::{ContainerKey, DiagnosisKey, ObjectKey, Reference},
};

pub const SUMMARY_BYTES: usize = 700;
pub const REMEDY_BYTES: usize = 1024;
pub const DETAIL_BYTES: usize = 512;
pub const LOG_TAIL_BYTES: usize = 4096;
pub const EVIDENCE_ITEMS: usize = 12;
pub const IMPACT_ITEMS: usize = 10;
pub const CHANGE_ITEMS: usize = 12;
pub const RECENT_ITEMS: usize = 5;
pub const ERROR_ITEMS: usize = 10;
pub const NOTIFIED_ITEMS: usize = 100;
pub const LEDGER_ITEMS: usize = 2000;

/// Stands in for the derived type, whose `status` would be optional.
#[derive(kube::Resource, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[resource(inherit = DiagnosisSchema)]
pub struct PodFailureDiagnosis {
    #[serde(flatten)]
    pub types: TypeMeta,
    pub metadata: ObjectMeta,
    pub spec: Identity,
    #[serde(default)]
    pub status: Status,
}

/// What the diagnosis is about. It cannot be changed.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "poddiag.dev",
    version = "v1alpha1",
    kind = "PodFailureDiagnosis",
    plural = "poddiagnoses",
    shortname = "pfd",
    category = "poddiag",
    namespaced,
    root = "DiagnosisSchema",
    status = "Status",
    doc = "Why the pods of one workload fail: one object for each workload, container and cause.",
    selectable = ".spec.cause",
    selectable = ".spec.container",
    selectable = ".spec.workload.kind",
    selectable = ".spec.workload.name",
    selectable = ".status.state",
    selectable = ".status.severity",
    selectable = ".status.confidence",
    printcolumn(name = "Workload", type_ = "string", json_path = ".status.workload"),
    printcolumn(name = "Cause", type_ = "string", json_path = ".spec.cause"),
    printcolumn(name = "Exit", type_ = "integer", json_path = ".status.latest.exitCode"),
    printcolumn(name = "Count", type_ = "integer", json_path = ".status.occurrences"),
    printcolumn(name = "State", type_ = "string", json_path = ".status.state"),
    printcolumn(name = "Last Seen", type_ = "date", json_path = ".status.lastSeen"),
    printcolumn(name = "Severity", type_ = "string", json_path = ".status.severity", priority = 1),
    printcolumn(name = "Confidence", type_ = "string", json_path = ".status.confidence", priority = 1),
    printcolumn(name = "Team", type_ = "string", json_path = ".status.team", priority = 1),
    printcolumn(name = "Victims", type_ = "integer", json_path = ".status.victims", priority = 1),
    printcolumn(name = "Caused By", type_ = "string", json_path = ".status.causedBy.name", priority = 1),
    printcolumn(name = "Summary", type_ = "string", json_path = ".status.summary", priority = 1)
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{"rule": "self == oldSelf", "message": "the spec of a diagnosis cannot be changed"}]))]
pub struct Identity {
    /// The top owner of the failing pods.
    pub workload: WorkloadName,
    /// The container that fails. Absent for a cause of the whole pod.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63))]
    pub container: Option<String>,
    /// Why it fails, such as OOMKilled. The list is open: policies and later versions add to it.
    #[schemars(length(max = 63))]
    pub cause: String,
}

/// A workload in the namespace of the diagnosis.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkloadName {
    /// Its API version, such as apps/v1.
    #[schemars(length(max = 317))]
    pub api_version: String,
    /// Its kind, such as Deployment.
    #[schemars(length(max = 63))]
    pub kind: String,
    /// Its name.
    #[schemars(length(max = 253))]
    pub name: String,
    /// True if the name stands for objects that come and go, such as hook Jobs or Pods with a generateName.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub grouped: bool,
}

/// What is known of the failure.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// Active, or Resolved once no pod fails any more. A recurrence reopens it.
    #[serde(default)]
    pub state: State,
    /// Critical if nothing is left serving or a Job failed for good, Info if routine, else Warning. It only rises while Active.
    #[serde(default)]
    pub severity: Severity,
    /// The severity that a policy gives this cause, in place of the one that poddiag would choose.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declared_severity: Option<Severity>,
    /// High only if the platform or a decisive log line proves the cause.
    #[serde(default)]
    pub confidence: Confidence,
    /// The workload as Kind/name, for display.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = 317))]
    pub workload: String,
    /// The team that owns it, from the label that the operator's --team-label names.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63))]
    pub team: Option<String>,
    /// The Helm release that the workload is part or a hook of.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63))]
    pub helm_release: Option<String>,
    /// What happened.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = SUMMARY_BYTES))]
    pub summary: String,
    /// What to change.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = REMEDY_BYTES))]
    pub remedy: String,
    /// The one change that should heal it, if one follows from the facts. `poddiag fix` applies it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<Box<super::Fix>>,
    /// The wrong lines in the workload and the objects around it. Those that explain the failure come first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = super::MISTAKE_ITEMS))]
    pub mistakes: Vec<super::MistakeRecord>,
    /// For an OOM kill, how the memory ran out. It needs the operator's --prometheus.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<Box<Memory>>,
    /// Where to read more.
    #[serde(rename = "runbookURL")]
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 2048))]
    pub runbook_url: Option<String>,
    /// What the verdict rests on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = EVIDENCE_ITEMS))]
    pub evidence: Vec<EvidenceItem>,
    /// The end of the latest run's log, with secrets masked.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = LOG_TAIL_BYTES))]
    pub log_tail: String,
    /// How many failures had this cause, each counted once.
    #[serde(default)]
    pub occurrences: i64,
    /// How many other runs ended without the API showing how. They are given no cause.
    #[serde(default)]
    pub unseen: i64,
    /// For a CronJob or a grouped workload, how many of its Jobs, pods or Workflows have failed.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub failed_tasks: i64,
    /// The different errors that those logged, the one seen last first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = ERROR_ITEMS))]
    pub errors: Vec<TaskError>,
    /// How many runs this episode has counted, while all of them lack their log or Events. A better diagnosis may take them over.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub provisional_runs: i64,
    /// True if more pods failed than the ledger holds, so that some failures may be left out of the count.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub approximate: bool,
    /// When the first failure happened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_seen: Option<Timestamp>,
    /// When it was last seen to fail.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_seen: Option<Timestamp>,
    /// When the failures stopped. While it is Active, all pods have been ready for 30 s or more, and it waits to be resolved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recovering_since: Option<Timestamp>,
    /// How many times the diagnosis has been opened.
    #[serde(default)]
    pub episode: i64,
    /// When the current episode was opened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opened_at: Option<Timestamp>,
    /// The last episodes before the current one, newest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = EPISODE_ITEMS))]
    pub earlier_episodes: Vec<Episode>,
    /// The newest failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest: Option<Occurrence>,
    /// The last few failures, newest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = RECENT_ITEMS))]
    pub recent: Vec<Occurrence>,
    /// The Services in front of the failing pods, the worst hit first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = IMPACT_ITEMS))]
    pub impact: Vec<Impact>,
    /// What the rollout changed, if the failures began with one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Box<Change>>,
    /// The server that it could not reach, or that its failure leads to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dependency: Option<Dependency>,
    /// The diagnosis behind this one, which makes this one a victim.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caused_by: Option<CausedBy>,
    /// How many active diagnoses name this one in their causedBy.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub victims: i64,
    /// Resolved, for kubectl wait, and its mirror Ready, for tools that read only that.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 8), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<StatusCondition>,
    /// The operator's record of what its webhook receivers have been told. Not for other programs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = NOTIFIED_ITEMS), inner(length(max = 80)))]
    pub notified: Vec<String>,
    /// The operator's record of which failures are counted. Not for other programs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = LEDGER_ITEMS), inner(length(max = 80)))]
    pub ledger: Vec<String>,
    /// Failures up to this time count as counted, because their ledger entries were dropped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ledger_floor: Option<Timestamp>,
}

/// One fact behind the verdict.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EvidenceItem {
    /// Where it comes from, such as Status, Event or Log.
    #[schemars(length(max = 32))]
    pub source: String,
    /// What it says.
    #[schemars(length(max = DETAIL_BYTES))]
    pub detail: String,
}

/// An error that some runs of a task logged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskError {
    /// As it was last logged.
    #[schemars(length(max = DETAIL_BYTES))]
    pub message: String,
    /// How many runs logged it, ids and times aside.
    pub count: i64,
    /// The pod that logged it last.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = 253))]
    pub pod: String,
    /// When that run ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_seen: Option<Timestamp>,
}

/// One failure.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Occurrence {
    /// The name of the pod.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = 253))]
    pub pod: String,
    /// The UID of the pod.
    #[serde(rename = "podUID")]
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = 64))]
    pub pod_uid: String,
    /// The Job that owned the pod.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253))]
    pub job: Option<String>,
    /// The node that it ran on.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253))]
    pub node: Option<String>,
    /// The container's image.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = DETAIL_BYTES))]
    pub image: Option<String>,
    /// The container's exit code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    /// The signal that the exit code stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 16))]
    pub signal: Option<String>,
    /// The runtime's word for the ending, such as Error.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 128))]
    pub reason: Option<String>,
    /// When the run started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<Timestamp>,
    /// When the run ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finished_at: Option<Timestamp>,
    /// How many times the container had been restarted before this run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restart_count: Option<i64>,
    /// How long the kubelet waits before the next run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub back_off_seconds: Option<i64>,
    /// When the next run is due.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_restart: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Display, Serialize, Deserialize, JsonSchema)]
pub enum State {
    #[default]
    Active,
    Resolved,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumString,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[strum(ascii_case_insensitive)]
pub enum Severity {
    Info,
    #[default]
    Warning,
    Critical,
}

impl PodFailureDiagnosis {
    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    pub fn namespace(&self) -> &str {
        self.metadata.namespace.as_deref().unwrap_or_default()
    }

    pub fn key(&self) -> DiagnosisKey {
        DiagnosisKey::of(self.namespace(), self.name())
    }

    pub fn container_key(&self) -> ContainerKey {
        let Identity { workload, container, .. } = &self.spec;
        ContainerKey::of(self.namespace(), &workload.kind, &workload.name, container.as_deref().unwrap_or_default())
    }

    pub fn cause(&self) -> Cause {
        Cause::named(&self.spec.cause)
    }

    pub fn workload(&self) -> Reference {
        let workload = &self.spec.workload;
        Reference::new(&workload.api_version, &workload.kind, &workload.name)
    }

    pub fn workload_key(&self) -> ObjectKey {
        ObjectKey::of(self.namespace(), &self.spec.workload.kind, &self.spec.workload.name)
    }

    pub fn is_active(&self) -> bool {
        self.status.state == State::Active
    }

    /// Whether its pods are ready again, and it stays active only to see that this lasts.
    pub fn is_recovering(&self) -> bool {
        self.is_active() && self.status.recovering_since.is_some()
    }

    pub fn is_failing(&self) -> bool {
        self.is_active() && !self.is_recovering()
    }

    /// "Deployment shop/web"
    pub fn workload_in_namespace(&self) -> String {
        format!("{} {}/{}", self.spec.workload.kind, self.namespace(), self.spec.workload.name)
    }

    /// Without the log, the history and the bookkeeping.
    pub fn abridged(&self) -> Self {
        let ObjectMeta { name, namespace, uid, labels, .. } = self.metadata.clone();
        let mut status = self.status.clone();
        (status.log_tail, status.recent, status.ledger, status.ledger_floor, status.notified) = Default::default();
        status.earlier_episodes = Vec::new();
        let metadata = ObjectMeta { name, namespace, uid, labels, ..Default::default() };
        Self { types: self.types.clone(), metadata, spec: self.spec.clone(), status }
    }

    pub fn is_provisional(&self) -> bool {
        self.status.provisional_runs > 0
    }

    /// Whether it ended because the failures did, and not because it was muted, superseded or deleted.
    pub fn has_healed(&self) -> bool {
        self.resolution().is_some_and(|condition| matches!(&*condition.reason, "Recovered" | "Completed"))
    }

    /// Why it was resolved without a recovery or a success, as when it is muted or its Job is deleted.
    pub fn closed_unhealed(&self) -> Option<&str> {
        let is_unhealed = !self.is_active() && !self.has_healed();
        self.resolution().filter(|_| is_unhealed).map(|condition| &*condition.message)
    }

    /// The Resolved condition.
    pub fn resolution(&self) -> Option<&StatusCondition> {
        self.status.conditions.iter().find(|condition| condition.kind == "Resolved")
    }
}

fn is_zero(count: &i64) -> bool {
    *count == 0
}
