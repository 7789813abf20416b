//! The platform stopped, refused or lost the whole pod.

use super::{
    Ending, Evidence, EvidenceSource, Facts, Failed, OccurrenceUnit, Ruling, Verdict, Words,
    eviction::EvictedFor,
    evidence::SLACK,
    failed::{of_duration, quote, rule_for},
    logs::Stage,
    node::{self, NodeFailure},
    owner,
};
use crate::{
    cause::{Cause, Confidence},
    model::{Event, Role, Seconds, Time},
};

#[derive(Clone, Debug)]
pub enum PodStop {
    /// The kubelet would not admit it.
    Refused {
        reason: String,
        message: String,
    },
    Evicted {
        shortage: EvictedFor,
        message: String,
    },
    EvictedByTaint,
    /// A drain used up its Job's last try.
    DrainFailedItsJob,
    Preempted,
    Deadline(Option<Seconds>),
    SandboxDied,
}

pub(super) struct Stop {
    pub verdict: Verdict,
    /// When the stopping began, where that is known.
    at: Option<Time>,
}

pub(super) fn ended_with_its_pod(evidence: &Evidence, ending: &Ending) -> Option<Ruling> {
    let stop = pod_stop(evidence).filter(|stop| stop.verdict.scope != OccurrenceUnit::Ongoing)?;
    // A kubelet's condition is stamped only once the containers are down, hence the pod's grace.
    let ended_before = |at| ending.run.finished.is_some_and(|finished| finished < at - SLACK);
    let began = stop.at.map(|at| if evidence.pod.deletion().is_some() { at } else { at - evidence.pod.template.grace });
    let is_finished_init = ending.container.role == Role::Init && ending.run.exit_code == 0;
    let is_its_own = !ending.is_last(evidence.pod) || began.is_some_and(ended_before) || is_finished_init;
    (!is_its_own).then(|| stop.verdict.into())
}

pub(super) fn pod_stop(evidence: &Evidence) -> Option<Stop> {
    let pod = evidence.pod;
    let once = OccurrenceUnit::Pod(pod.created);
    let at = pod.disruption().and_then(|disruption| disruption.since);
    let by_status = pod.stopped().and_then(|stopped| {
        let verdict = by_reason(evidence, &stopped.reason, &stopped.message)?;
        let at = at.or_else(|| evidence.events.iter().find(|event| event.reason == stopped.reason).map(|e| e.first));
        Some(Stop {
            verdict: verdict.citing(EvidenceSource::Status, format!("{}: {}", stopped.reason, stopped.message)),
            at,
        })
    });
    let by_condition = || {
        let disruption = pod.disruption()?;
        let verdict = by_disruption(evidence, &disruption.reason, &disruption.message)?;
        let detail = format!("DisruptionTarget, {}: {}", disruption.reason, disruption.message);
        Some(Stop {
            verdict: verdict.citing(EvidenceSource::Condition, detail).citing_events(evidence.reports("Preempted")),
            at,
        })
    };
    let by_event = || {
        let event = evidence.events.iter().rfind(|event| is_a_stop(event))?;
        let verdict = by_reason(evidence, &event.reason, &event.message)?;
        Some(Stop { verdict: verdict.citing_events([*event]), at: Some(event.first) })
    };
    let stop = by_status.or_else(by_condition).or_else(by_event);
    let stop = stop.map(|stop| Stop { verdict: stop.verdict.scoped(once), ..stop });
    let on_a_lost_node = || node::stranded(evidence).map(|verdict| Stop { verdict, at: None });
    stop.or_else(|| by_job_deadline(evidence)).or_else(on_a_lost_node)
}

/// Autoscalers also say "Evicted", of an ordinary drain; only the kubelet speaks of resources.
fn is_a_stop(event: &Event) -> bool {
    match &*event.reason {
        "Evicted" => ["low on resource", "exceed", "had condition"].iter().any(|words| event.message.contains(words)),
        reason => matches!(reason, "Preempted" | "Preempting" | "DeadlineExceeded"),
    }
}

fn by_reason(evidence: &Evidence, reason: &str, message: &str) -> Option<Verdict> {
    let pod = evidence.pod;
    let was_refused = message.starts_with("Pod was rejected") || message.contains("The node had condition");
    let never_ran = pod.is_finished() && pod.runs().all(|run| run.is_invented());
    Some(match reason {
        "Terminated" | "Shutdown" | "NodeShutdown" => node::ended_by(NodeFailure::ShutDown),
        "Evicted" if !was_refused => evicted(evidence, message),
        "Preempting" | "Preempted" => stopped(Cause::Preempted, PodStop::Preempted),
        "NodeLost" => node::lost(evidence),
        "DeadlineExceeded" => stopped(Cause::DeadlineExceeded, PodStop::Deadline(pod.template.active_deadline)),
        _ if was_refused || never_ran => {
            let rule = rule_for(Stage::Admit, message);
            let message = message.trim_start_matches("Pod was rejected: ").into();
            stopped(Cause::AdmissionRejected, PodStop::Refused { reason: reason.into(), message })
                .citing_all(EvidenceSource::Rule, rule)
        }
        _ => return None,
    })
}

fn by_disruption(evidence: &Evidence, reason: &str, message: &str) -> Option<Verdict> {
    let preempted = || stopped(Cause::Preempted, PodStop::Preempted);
    Some(match reason {
        "PreemptionByScheduler" | "PreemptionByKubeScheduler" => preempted(),
        "TerminationByKubelet" if message.contains("shutdown") => node::ended_by(NodeFailure::ShutDown),
        "TerminationByKubelet" if message.to_lowercase().contains("preempted") => preempted(),
        "TerminationByKubelet" => evicted(evidence, message),
        "DeletionByPodGC" => node::gone(evidence)?,
        "DeletionByTaintManager" if node::was_down(evidence) => node::gone(evidence)?,
        "DeletionByTaintManager" | "DeletionByDeviceTaintManager" => {
            stopped(Cause::Evicted, PodStop::EvictedByTaint).at_most(Confidence::Medium)
        }
        // A drain is an ordinary deletion, unless it fails a Job.
        "EvictionByEvictionAPI" if drain_failed_the_job(evidence) => {
            stopped(Cause::Evicted, PodStop::DrainFailedItsJob)
        }
        _ => return None,
    })
}

fn drain_failed_the_job(evidence: &Evidence) -> bool {
    let Some(failed) = evidence.job_end.as_ref().and_then(|job| job.condition.since) else { return false };
    let Some(drained) = evidence.pod.disruption().and_then(|disruption| disruption.since) else { return false };
    let mut crashes = evidence.pod.runs().filter(|run| run.exit_code != 0);
    failed >= drained - SLACK && !crashes.any(|run| run.finished.is_some_and(|finished| finished < drained))
}

fn by_job_deadline(evidence: &Evidence) -> Option<Stop> {
    let job = evidence.job_end.as_ref().filter(|job| job.condition.reason == "DeadlineExceeded")?;
    let deletion = evidence.pod.deletion()?;
    let at = job.condition.since.map(|since| since.min(deletion.requested()));
    Some(Stop { verdict: owner::job_deadline(job), at })
}

fn evicted(evidence: &Evidence, message: &str) -> Verdict {
    let containers = evidence.pod.template.containers.iter().filter(|it| it.role != Role::Init).count();
    stopped(Cause::Evicted, PodStop::Evicted { shortage: EvictedFor::of(message, containers), message: message.into() })
}

fn stopped(cause: Cause, facts: PodStop) -> Verdict {
    Verdict::proven(cause, Facts::PodStop(facts))
}

pub(super) fn dead_sandbox(evidence: &Evidence, ending: &Ending) -> Option<Ruling> {
    let (started, finished) = ending.span()?;
    let from = (finished - evidence.pod.template.grace - SLACK).max(started + 1);
    // The change may be reported only at the next sync, well after the containers were stopped for it.
    let was_stopped = (evidence.reports_on(ending.container, "Killing"))
        .any(|event| event.message.starts_with("Stopping container") && event.overlaps(from, finished));
    // So it is if the runtime itself went down, which kills them without an Event.
    let until = finished + if was_stopped || ending.run.exit_code == 137 { 60 } else { SLACK };
    let event = evidence.reports("SandboxChanged").find(|event| event.overlaps(from, until))?;
    let was_finished = ending.run.exit_code == 0 && !evidence.pod.runs_forever(ending.container);
    let ended_by_itself = !ending.looks_stopped() && ending.run.exit_code != 255 && !was_stopped;
    if ended_by_itself || was_finished || ending.deletion.is_some() {
        return None;
    }
    let verdict = stopped(Cause::SandboxFailed, PodStop::SandboxDied).at_most(Confidence::Medium);
    Some(verdict.citing_events([event]).scoped(OccurrenceUnit::Pod(finished)).into())
}

impl PodStop {
    pub(super) fn words(&self, failed: &Failed) -> Words {
        let (node, workload) = (failed.node(), &failed.workload.name);
        match self {
            Self::Refused { reason, message } => Words::new(
                format!("Node {node} refused the pod ({reason}): {}.", quote(message)),
                failed.known_remedy(Stage::Admit, message).unwrap_or_else(|| {
                    format!(
                        "A refused pod is never tried again. If its replacement runs, delete this one. If that is \
                         refused too, compare what the message names with the node:\nkubectl describe node {node}"
                    )
                }),
            ),
            Self::Evicted { shortage, message } => Words::new(
                format!("The kubelet evicted the pod from {node}: {}.", quote(message)),
                shortage.remedy(node),
            ),
            Self::EvictedByTaint => Words::new(
                format!("The pod was evicted from {node} by a NoExecute taint that it does not tolerate."),
                format!("See who tainted the node (kubectl describe node {node}), or add a toleration."),
            ),
            Self::DrainFailedItsJob => Words::new(
                format!("The pod was drained from {node}, and its Job counted that as its last allowed failure."),
                "Add a podFailurePolicy rule that ignores the DisruptionTarget condition, or raise backoffLimit.",
            ),
            Self::Preempted => Words::new(
                format!("The pod was stopped to make room on {node} for one of higher priority."),
                format!("If {workload} must not yield, give it a higher priorityClassName or add capacity."),
            ),
            Self::Deadline(deadline) => Words::new(
                format!("The pod was stopped at its activeDeadlineSeconds{}.", of_duration(*deadline)),
                format!("Raise activeDeadlineSeconds on {workload}, or find what made it slow or hang."),
            ),
            Self::SandboxDied => Words::new(
                format!("The pod's sandbox died on {node}, so the kubelet stopped {} to rebuild it.", failed.name()),
                format!(
                    "See whether the container runtime on {node} was restarted then, as happens when a node runs out \
                     of memory or disk I/O. If it keeps happening, check the network plugin there, and that the runtime and kubelet use the same cgroup driver."
                ),
            ),
        }
    }
}
