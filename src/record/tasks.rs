//! A diagnosis of many runs of one task says how many failed, and keeps each different error.

use super::{Finding, Recorder, ledger::Ledger};
use crate::{
    api::{self, DETAIL_BYTES, ERROR_ITEMS, Status, TaskError},
    cluster::Cluster,
    diagnose::classify::OccurrenceUnit,
    model::{ContainerKey, Reference},
    text,
};

impl Recorder {
    /// Whether it is in the diagnosis that an earlier version made for this one run, before runs were grouped.
    pub(super) fn was_counted_alone(&self, finding: &Finding) -> bool {
        let Finding { workload, verdict, .. } = finding;
        if workload.object.name == workload.name.name || verdict.scope == OccurrenceUnit::Ongoing {
            return false;
        }
        let Reference { kind, name, .. } = &workload.object;
        let alone = ContainerKey::of(&workload.namespace, kind, name, verdict.container.as_deref().unwrap_or_default());
        let (object, failure) = finding.counted_as();
        self.entries.of_container(alone).any(|entry| entry.has_counted(object, failure))
    }
}

/// Counts a new failure, which the ledger and the recent ones do not hold yet.
pub fn count(status: &mut Status, ledger: &Ledger, finding: &Finding, cluster: &Cluster) {
    let workload = &finding.workload;
    if !workload.grouped && workload.name.kind != "CronJob" {
        return;
    }
    if !has_failed_before(status, ledger, finding, cluster) {
        status.failed_tasks = status.failed_tasks.saturating_add(1);
    }
    if let Some(message) = finding.verdict.logged_error() {
        add_error(&mut status.errors, text::one_line(&message, DETAIL_BYTES), finding);
    }
}

/// Whether an earlier failure was of the same pod, Job or Workflow.
fn has_failed_before(status: &Status, ledger: &Ledger, finding: &Finding, cluster: &Cluster) -> bool {
    let namespace = &finding.workload.namespace;
    let task = finding.job.as_ref().unwrap_or(&finding.workload.object);
    let pods = cluster.pods_of(task.key(namespace)).chain(&finding.pod).map(|pod| pod.id);
    let mut its_own = pods.chain([task.id(namespace)]);
    // A hook Job may have the same name each time, but then its pods are gone by the next.
    let is_a_recent_job = *task.name != *finding.workload.name.name
        && status.recent.iter().any(|recent| recent.job.as_deref() == Some(&*task.name));
    is_a_recent_job || its_own.any(|object| ledger.knows(object))
}

/// The one seen last comes first, and the one seen longest ago makes way.
fn add_error(errors: &mut Vec<TaskError>, message: String, finding: &Finding) {
    let known = errors.iter().position(|error| lasting_words(&error.message).eq(lasting_words(&message)));
    let mut error = known.map(|index| errors.remove(index)).unwrap_or_default();
    error.count = error.count.saturating_add(1);
    if api::stamp(finding.at) >= error.last_seen {
        let pod = finding.pod.as_ref().map(|pod| pod.name.to_string()).unwrap_or_default();
        error = TaskError { message, pod, last_seen: api::stamp(finding.at), ..error };
    }
    let newer = errors.iter().take_while(|other| other.last_seen > error.last_seen).count();
    errors.insert(newer, error);
    errors.truncate(ERROR_ITEMS);
}

/// Without ids, addresses and times, which differ each time. A short number, such as a status code, stays.
fn lasting_words(message: &str) -> impl Iterator<Item = &str> {
    let words = message.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    words.filter(|word| word.chars().filter(char::is_ascii_digit).count() < 4)
}
