//! Failures that show only on a pod's owner.

use super::{
    EvidenceSource, Facts, Failed, JobEnd, Scope, Verdict, Words,
    failed::{advice, of_duration, quote},
};
use crate::{
    cause::Cause,
    model::{Event, Owner, Seconds},
};

#[derive(Clone, Debug)]
pub enum OwnerFailure {
    PodsRefused { reason: String },
    JobDeadline(Option<Seconds>),
}

const REFUSAL_ADVICE: [(&[&str], &str); 8] = [
    (&["must specify"], "Set the requests and limits that the quota demands, or add a LimitRange with defaults."),
    (&["quota"], "Raise the quota or lower the pod's requests. A rolling update needs room for its surge pods too."),
    (
        &["podsecurity", "security context constraint"],
        "Set the securityContext fields that the message names, or relax the namespace's policy.",
    ),
    (&["failed calling webhook"], "Repair the admission webhook's backend, or remove its configuration if it is gone."),
    (&["webhook", "admissionpolicy"], "Change the pod template to satisfy the policy that denied it."),
    (&["serviceaccount", "service account"], "Create the service account, or correct serviceAccountName."),
    (&["no priorityclass"], "Create that PriorityClass, or set priorityClassName to one that exists."),
    (&["per container", "per pod"], "Bring the pod's requests and limits within the namespace's LimitRange."),
];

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
    let why =
        message.split_once("is forbidden: ").map_or(message.trim_start_matches("Error creating: "), |(_, why)| why);
    let verdict =
        Verdict::proven(Cause::PodCreationRefused, Facts::Owner(OwnerFailure::PodsRefused { reason: why.into() }));
    Some(verdict.citing(EvidenceSource::Owner, format!("{}: {message}", owner.this)).scoped(Scope::Ongoing))
}

pub(super) fn job_deadline(job: &JobEnd) -> Verdict {
    Verdict::proven(Cause::DeadlineExceeded, Facts::Owner(OwnerFailure::JobDeadline(job.deadline)))
        .citing(EvidenceSource::Owner, format!("{}: {}", job.condition.reason, job.condition.message))
        .scoped(Scope::Job)
}

impl OwnerFailure {
    pub(super) fn words(&self, failed: &Failed) -> Words {
        let workload = &failed.workload.name;
        match self {
            Self::PodsRefused { reason } => Words::new(
                format!("The API server refuses to create the pods of {workload}: {}.", quote(reason)),
                advice(reason, &REFUSAL_ADVICE)
                    .unwrap_or("Change that in the pod template. The pods are created as soon as it is accepted."),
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
