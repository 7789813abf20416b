//! Containers that run but get nowhere.

use super::{
    Evidence, EvidenceSource, Facts, Failed, OccurrenceUnit, Verdict, Words, error_remedy,
    failed::{quote, quote_after_colon},
    logs::{self, LastLines, LoggedError, Process},
};
use crate::{
    cause::{Cause, Confidence},
    model::{Container, ContainerState, ContainerStatus, Name, Role, Seconds, Time},
    text,
};

/// How long a helper may outlive the work of its Job.
const WIND_DOWN: Seconds = 30;
/// How long a start may take, beyond what its probes allow for.
pub(super) const GENEROUS_START: Seconds = 300;
/// Parts of the names of containers that never end by themselves.
const HELPERS: &str = "sidecar proxy envoy istio linkerd mesh agent exporter collector fluent shipper tunnel dapr";

#[derive(Clone, Debug)]
pub enum Stuck {
    Init { running: Seconds, held_up_by: Option<LoggedError>, said: Option<LastLines> },
    HoldsJobOpen { worker: Name },
}

pub(super) fn stuck_init(evidence: &Evidence, container: &Container, status: &ContainerStatus) -> Option<Verdict> {
    let running = evidence.now - status.running_since()?;
    if container.role != Role::Init || running < GENEROUS_START {
        return None;
    }
    let held_up_by = evidence.log.text().and_then(|log| logs::ongoing_trouble_of(container, log));
    let said = evidence.log.text().map(logs::last_lines);
    let facts = Facts::Stuck(Stuck::Init { running, held_up_by: held_up_by.clone(), said });
    let mut verdict = Verdict::new(Cause::InitContainerStuck, Confidence::Medium, facts).citing(
        EvidenceSource::Status,
        format!("{} is still running, so no later container can start.", container.name),
    );
    if let Some(error) = &held_up_by {
        verdict = verdict.citing_error(EvidenceSource::Log, error);
    }
    Some(verdict.of(container).scoped(OccurrenceUnit::Ongoing))
}

/// Containers of a Job may take different times, so the one that is left must look like a helper that never ends.
pub(super) fn holds_job_open(evidence: &Evidence, container: &Container, status: &ContainerStatus) -> Option<Verdict> {
    let is_in_a_job = evidence.pod.template.controller.as_ref().is_some_and(|controller| controller.kind == "Job");
    if !is_in_a_job || container.role != Role::Main || status.running_since().is_none() || !is_helper(container) {
        return None;
    }
    let (done, worker) = last_worker_to_complete(evidence)?;
    if evidence.now - done < WIND_DOWN {
        return None;
    }
    let facts = Facts::Stuck(Stuck::HoldsJobOpen { worker: worker.clone() });
    let verdict = Verdict::new(Cause::StuckTerminating, Confidence::Medium, facts)
        .citing(EvidenceSource::Status, format!("{worker} exited 0 {} ago.", text::duration(evidence.now - done)));
    Some(verdict.of(container).scoped(OccurrenceUnit::Ongoing))
}

/// A port is no sign: many a worker serves metrics.
fn is_helper(container: &Container) -> bool {
    HELPERS.split(' ').any(|word| container.name.contains(word)) || container.readiness.is_some()
}

/// `None` unless all have completed.
fn last_worker_to_complete<'a>(evidence: &Evidence<'a>) -> Option<(Time, &'a Name)> {
    let mut last = None;
    for (worker, status) in evidence.pod.containers().filter(|(it, _)| it.role == Role::Main && !is_helper(it)) {
        match &status.state {
            ContainerState::Terminated(run) if run.exit_code == 0 => {
                last = last.max(Some((run.finished?, &worker.name)))
            }
            _ => return None,
        }
    }
    last
}

impl Stuck {
    pub(super) fn words(&self, failed: &Failed) -> Words {
        let name = failed.name();
        match self {
            Self::Init { running, held_up_by, said } => {
                let state =
                    format!("Init container {name} has run for {} without finishing.", text::duration(*running));
                if let Some(error) = held_up_by {
                    return held_up(&state, error, failed);
                }
                let summary = match said {
                    Some(LastLines::Error { error, .. }) => format!("{state} Its last logged error: {}.", quote(error)),
                    Some(LastLines::Ordinary { last, .. }) => format!("{state} Its log ends: {}.", quote(last)),
                    _ => state,
                };
                let remedy = format!(
                    "Find what should provide what it waits for: a server, or a Job such as a migration. A post-install \
                     hook does not run while helm --wait is waiting for this pod.\n{}",
                    failed.logs()
                );
                Words::new(summary, remedy)
            }
            Self::HoldsJobOpen { worker } => Words::new(
                format!("The Job cannot finish: {worker} has completed, but {name} is still running."),
                format!(
                    "Make {name} a native sidecar (move it to initContainers, with restartPolicy: Always), so that \
                     the kubelet stops it when the work is done."
                ),
            ),
        }
    }
}

/// For a living process that says what it keeps failing at.
pub(super) fn held_up(state: &str, error: &LoggedError, failed: &Failed) -> Words {
    let remedy = error_remedy::remedy(error, Process::Running, failed);
    // Without an address, only the line itself tells which server is meant.
    let is_nameless = error.cause == Cause::DependencyUnavailable
        && error.dependency().is_none()
        && error.facts.detail.is_none()
        && !error.rule.wording.quotes_error;
    let line = quote_after_colon(error.facts.error.as_deref().filter(|_| is_nameless));
    Words::new(format!("{state} By its own account, {}{line}.", error.summary()), remedy)
}
