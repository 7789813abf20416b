//! The DiagnosisPolicy resource.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::StatusCondition;

/// What the selected pods' failures mean.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "poddiag.dev",
    version = "v1alpha1",
    kind = "DiagnosisPolicy",
    shortname = "dpol",
    category = "poddiag",
    namespaced,
    status = "PolicyStatus",
    doc = "Teaches poddiag what the failures of some pods mean, and which to keep quiet about.",
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"),
    printcolumn(name = "Status", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].message"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
pub struct PolicySpec {
    /// The pods that it applies to, by their labels. Absent or empty means all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<LabelSelector>,
    /// The namespaces that it applies to instead of its own, or "*" for all. Only for a policy in the operator's namespace.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 500), inner(length(max = 63)))]
    pub namespaces: Vec<String>,
    /// What exit codes mean.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 255))]
    pub exit_codes: Vec<ExitCodeRule>,
    /// What lines in a failed run's log or termination message mean. The first rule that matches wins.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 50))]
    pub log_patterns: Vec<LogRule>,
    /// How to treat causes, built in or your own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100))]
    pub causes: Vec<CauseRule>,
    /// The runbook for any cause that has none of its own.
    #[serde(rename = "runbookURL", skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 2048))]
    pub runbook_url: Option<String>,
    /// Regular expressions for more text to mask.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 50), inner(length(max = 512)))]
    pub redact: Vec<String>,
    /// The ids of checks that are not run for these pods. `poddiag checks` lists them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 200), inner(length(max = 63)))]
    pub muted_checks: Vec<String>,
    /// Report nothing about these pods.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub mute: bool,
    /// When the muting ends, such as 2027-01-31T09:00:00Z. If no cause is muted by name, it mutes all until then.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64))]
    pub mute_until: Option<String>,
    /// Why it is muted. The diagnoses and notices that the muting ends say so.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 256))]
    pub mute_reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ExitCodeRule {
    /// The exit code, from 1 to 255.
    pub code: i32,
    /// A built-in cause, or a CamelCase name of your own.
    #[schemars(length(max = 63))]
    pub cause: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LogRule {
    /// A regular expression, tried on each line.
    #[schemars(length(max = 512))]
    pub pattern: String,
    /// A built-in cause, or a CamelCase name of your own.
    #[schemars(length(max = 63))]
    pub cause: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CauseRule {
    /// The cause.
    #[schemars(length(max = 63))]
    pub name: String,
    /// Critical, Warning or Info, in place of what poddiag would choose.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 16))]
    pub severity: Option<String>,
    /// What to do, in place of poddiag's advice.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 1024))]
    pub remedy: Option<String>,
    /// Where to read more.
    #[serde(rename = "runbookURL", skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 2048))]
    pub runbook_url: Option<String>,
    /// Do not report this cause.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub mute: bool,
}

/// Whether the policy is in force.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("default" = {"observedGeneration": -1}))]
pub struct PolicyStatus {
    /// The generation that the conditions are about; -1 until the operator has read the policy.
    #[serde(default)]
    pub observed_generation: i64,
    /// Ready, and Stalled while the policy has a fault.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 8), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<StatusCondition>,
}
