//! Answers the pipeline's questions about runs that have been counted before.

use super::{Finding, Recorder, entry::Entry, ledger::FailureId, merge};
use crate::{
    api::{self, Occurrence, PodFailureDiagnosis},
    cause::Cause,
    diagnose::{classify::Previous, notice::EndedRun},
    model::{ContainerKey, Pod, Uid, Workload},
};

impl Recorder {
    /// Whether this run is in any ledger of its workload and container.
    pub fn has_counted(&self, workload: &Workload, pod: &Pod, ended: &EndedRun) -> bool {
        let mut entries = self.entries.of_container(workload.container_key(Some(&ended.container)));
        entries.any(|entry| entry.has_counted(pod.id, FailureId::of_run(&ended.run)))
    }

    /// The number of the pod's last counted run, and the entry that has counted it.
    pub(super) fn last_counted_run(&self, container: ContainerKey, pod: Uid) -> Option<(u32, &Entry)> {
        let runs = self.entries.of_container(container).filter_map(|entry| Some((entry.last_run_number(pod)?, entry)));
        runs.max_by_key(|(number, _)| *number)
    }

    /// How the last counted run of this container ended.
    pub fn previous(&self, workload: &Workload, pod: &Pod, container: &str) -> Option<Previous> {
        let (_, entry) = self.last_counted_run(workload.container_key(Some(container)), pod.id)?;
        if let Some(previous) = entry.pending_of(pod.id).next_back().and_then(Finding::as_previous) {
            return Some(previous);
        }
        let stored = &entry.unpacked()?;
        let of_this_pod = stored.status.recent.iter().find(|run| *run.pod_uid == *pod.uid);
        previous_from_stored(stored, of_this_pod.or(stored.status.latest.as_ref())?)
    }

    /// How the container's runs end, in any replica, for each open diagnosis that rests on more than an exit code.
    pub fn known_loops(&self, workload: &Workload, container: &str) -> Vec<Previous> {
        let newest = |entry: &Entry| match entry.pending.last() {
            Some(finding) => finding.as_previous(),
            None => {
                let stored =
                    entry.stored.as_ref().filter(|stored| stored.is_active && !stored.is_provisional)?.unpack();
                previous_from_stored(&stored, stored.status.latest.as_ref()?)
            }
        };
        self.entries.of_container(workload.container_key(Some(container))).filter_map(newest).collect()
    }

    /// The end of the log in the diagnosis that has counted the pod's last run.
    pub fn stored_log(&self, workload: &Workload, pod: &Pod, container: &str) -> Option<String> {
        let (_, entry) = self.last_counted_run(workload.container_key(Some(container)), pod.id)?;
        Some(entry.unpacked()?.status.log_tail).filter(|log| !log.is_empty())
    }

    /// Whether a stored diagnosis tells of this very failure, without what Prometheus may show of it.
    /// One that is surer than the finding rests on evidence that has since gone, and must stay as it is.
    pub fn lacks_usage_for(&self, finding: &Finding) -> bool {
        self.entries.stored(self.key_of(finding)).is_some_and(|stored| {
            let status = &stored.unpack().status;
            status.memory.is_none()
                && status.confidence <= finding.verdict.confidence
                && merge::is_about_the_latest(status, finding)
        })
    }

    /// Whether the container has a diagnosis of this cause that is active, or about to be.
    pub fn has_open(&self, workload: &Workload, container: &str, cause: &Cause) -> bool {
        let mut entries = self.entries.of_container(workload.container_key(Some(container)));
        entries.any(|entry| entry.cause == *cause && entry.is_open())
    }
}

impl Finding {
    /// What it says about its container's other runs.
    pub fn as_previous(&self) -> Option<Previous> {
        let run = &self.ended.as_ref()?.run;
        Some(Previous {
            cause: self.verdict.cause.clone(),
            exit_code: run.exit_code,
            lived: run.lived(),
            remedy: self.words.remedy.clone(),
        })
    }
}

pub(super) fn previous_from_stored(stored: &PodFailureDiagnosis, run: &Occurrence) -> Option<Previous> {
    let lived = run.started_at.map(|started| api::unstamp(run.finished_at) - started.as_second());
    Some(Previous { cause: stored.cause(), exit_code: run.exit_code?, lived, remedy: stored.status.remedy.clone() })
}
