//! The answer of `changes`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{QUOTED, as_many_as_fit, first_few};
use crate::{
    commands::changes::{self, ObjectChange},
    model::Seconds,
    text,
};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChangeList {
    notice: &'static str,
    summary: String,
    /// The newest first.
    changes: Vec<BriefChange>,
    /// What Kubernetes does not keep, and what could not be read.
    unknown: Vec<String>,
    /// What this result leaves out, and how to get it.
    #[serde(skip_serializing_if = "Option::is_none")]
    left_out: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct BriefChange {
    time: jiff::Timestamp,
    /// TYPE/NAME.
    object: String,
    /// The program that made it.
    #[serde(skip_serializing_if = "Option::is_none")]
    by: Option<String>,
    what: String,
    /// For a rollout, how it differs from the revision before.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    differences: Vec<String>,
}

impl ChangeList {
    pub fn of(all: Vec<ObjectChange>, unread: Vec<String>, namespace: &str, since: Seconds, skip: usize) -> Self {
        let summary = format!(
            "{} in namespace {namespace} in the last {}.",
            text::count(all.len() as u64, "change"),
            text::duration(since)
        );
        let brief = |ObjectChange { time, object, by, summary, differences }| BriefChange {
            time,
            object: object.as_target(),
            by,
            what: summary,
            differences,
        };
        let (changes, rest) = as_many_as_fit(all.into_iter().map(brief).collect(), skip);
        let left_out = (!rest.is_empty())
            .then(|| format!("{} older. For those, call this again with skip={}.", rest.len(), skip + changes.len()));
        let unknown = [first_few(unread.into_iter()), vec![changes::LIMITS.into()]].concat();
        Self { notice: QUOTED, summary, changes, unknown, left_out }
    }
}
