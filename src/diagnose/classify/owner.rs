//! Failures that show only on a pod's owner.

use super::{
    EvidenceSource, Facts, Failed, JobEnd, OccurrenceUnit, Verdict, Words,
    failed::{of_duration, quote_at_length, rule_for},
    logs::Stage,
};
use crate::{
    cause::Cause,
    diagnose::missed_runs::MissedRuns,
    model::{Event, Owner, Reference, Seconds},
};

#[derive(Clone, Debug)]
pub enum OwnerFailure {
    PodsRefused {
        reason: String,
    },
    JobDeadline(Option<Seconds>),
    /// With the Service or route that does not reach its ready pods.
    NotReachedBy(Reference),
    /// With their number, in words.
    RunsMissed(String),
}

/// What is wrong with this owner. `events` are those about it, oldest first.
pub fn owner(owner: &Owner, events: &[&Event]) -> Option<Verdict> {
    if let Some(failed) = owner.failed.as_deref() {
        let job = JobEnd { condition: failed.clone(), deadline: owner.active_deadline.map(Into::into) };
        return (failed.reason == "DeadlineExceeded").then(|| job_deadline(&job));
    }
    let last_attempt =
        events.iter().rfind(|event| event.reason == "FailedCreate" || event.reason == "SuccessfulCreate");
    let by_event = last_attempt.filter(|event| event.reason == "FailedCreate" && owner.missing > 0);
    let by_condition = owner.replica_failure.as_ref().filter(|condition| condition.reason == "FailedCreate");
    let message = by_condition.map(|condition| &*condition.message).or(by_event.map(|event| &*event.message))?;
    if owner.deleting || message.contains("is being terminated") {
        return None;
    }
    // A webhook's own message can hold these words too, and its name must not be cut off with them.
    let forbidden = message.split_once("is forbidden: ").filter(|(subject, _)| !subject.contains("webhook \""));
    let why = forbidden.map_or(message.trim_start_matches("Error creating: "), |(_, why)| why);
    let verdict =
        Verdict::proven(Cause::PodCreationRefused, Facts::Owner(OwnerFailure::PodsRefused { reason: why.into() }));
    let verdict = verdict.citing(EvidenceSource::Owner, format!("{}: {message}", owner.this));
    Some(verdict.citing_all(EvidenceSource::Rule, rule_for(Stage::Create, why)).scoped(OccurrenceUnit::Ongoing))
}

/// What is wrong with a workload although none of its pods fails. `broken_way` is what does not reach them.
pub fn without_a_failing_pod(broken_way: Option<&Reference>, missed: Option<MissedRuns>) -> Option<Verdict> {
    let verdict = match (broken_way, missed) {
        (Some(object), _) => {
            Verdict::proven(Cause::Unreachable, Facts::Owner(OwnerFailure::NotReachedBy(object.clone())))
                .citing(EvidenceSource::Owner, format!("{object} leads to none of its ready pods."))
        }
        (None, missed) => {
            let runs = missed?.in_words();
            Verdict::proven(Cause::ScheduleBlocked, Facts::Owner(OwnerFailure::RunsMissed(runs.clone())))
                .citing(EvidenceSource::Owner, format!("Its schedule has had {runs} since it last started one."))
        }
    };
    Some(verdict.scoped(OccurrenceUnit::Ongoing))
}

pub(super) fn job_deadline(job: &JobEnd) -> Verdict {
    Verdict::proven(Cause::DeadlineExceeded, Facts::Owner(OwnerFailure::JobDeadline(job.deadline)))
        .citing(EvidenceSource::Owner, format!("{}: {}", job.condition.reason, job.condition.message))
        .scoped(OccurrenceUnit::Job)
}

impl OwnerFailure {
    pub(super) fn words(&self, failed: &Failed) -> Words {
        let workload = &failed.workload.name;
        match self {
            Self::PodsRefused { reason } if reason.is_empty() => Words::new(
                format!("The API server refuses to create the pods of {workload}."),
                format!(
                    "The Events say why:\nkubectl get events -n {} --field-selector reason=FailedCreate",
                    failed.namespace()
                ),
            ),
            Self::PodsRefused { reason } => Words::new(
                format!("The API server refuses to create the pods of {workload}: {}.", quote_at_length(reason)),
                failed.known_remedy(Stage::Create, reason).unwrap_or_else(|| {
                    "If the message names a field of the pod, change that in the template. If not, the fault is in \
                     the API server or in an admission webhook or policy, which this lists:\nkubectl get \
                     mutatingwebhookconfigurations,validatingwebhookconfigurations,validatingadmissionpolicies"
                        .into()
                }),
            ),
            Self::NotReachedBy(object) => Words::new(
                format!("{workload} has ready pods, which {object} does not reach."),
                format!(
                    "This shows where the way breaks:\npoddiag explain {} -n {}",
                    object.to_string().to_lowercase(),
                    failed.namespace()
                ),
            ),
            Self::RunsMissed(runs) => Words::new(
                format!("{workload} has missed {runs}."),
                format!(
                    "This shows what holds them up:\npoddiag explain {} -n {}",
                    workload.to_string().to_lowercase(),
                    failed.namespace()
                ),
            ),
            Self::JobDeadline(deadline) => Words::new(
                format!(
                    "The Job did not finish within its activeDeadlineSeconds{}, so its pods were stopped.",
                    of_duration(*deadline)
                ),
                format!(
                    "Raise activeDeadlineSeconds on {workload}, or find what made it slow. The time includes \
                     scheduling, pulls and retries."
                ),
            ),
        }
    }
}
