//! A deleted pod that does not go away.

use super::{Evidence, EvidenceSource, Facts, Failed, OccurrenceUnit, Verdict, Words, failed::quote, logs::Stage};
use crate::{
    cause::{Cause, Confidence},
    model::{Name, Seconds},
};

/// How long after its deadline a pod may take to vanish.
const OVERDUE: Seconds = 30;
/// The Job controller removes this within moments.
const JOB_FINALIZER: &str = "batch.kubernetes.io/job-tracking";

#[derive(Clone, Debug)]
pub enum StuckDeletion {
    Finalizers(Vec<Name>),
    NotStopped { kubelets_error: Option<Name> },
}

pub(super) fn stuck(evidence: &Evidence) -> Option<Verdict> {
    let pod = evidence.pod;
    let deletion = pod.deletion()?;
    let finalizers = &pod.problems.as_ref()?.finalizers;
    let kill_error = evidence.reports("FailedKillPod").next();

    let is_held = !finalizers.is_empty() && (pod.is_finished() || pod.node.is_none());
    let waits_only_for_finalizers = is_held && deletion.grace == 0 && finalizers.iter().any(|it| *it != JOB_FINALIZER);
    let is_overdue = evidence.now > deletion.deadline + OVERDUE;
    let cannot_be_killed = kill_error.is_some_and(|error| error.count >= 2);
    if !is_overdue && !waits_only_for_finalizers && !cannot_be_killed {
        return None;
    }
    let facts = if is_held {
        StuckDeletion::Finalizers(finalizers.clone())
    } else {
        StuckDeletion::NotStopped { kubelets_error: kill_error.map(|error| error.message.clone()) }
    };
    let confidence = if is_held || kill_error.is_some() { Confidence::High } else { Confidence::Medium };
    let verdict = Verdict::proven(Cause::StuckTerminating, Facts::Deletion(facts))
        .citing_events(kill_error)
        .citing(EvidenceSource::Status, "The pod has a deletionTimestamp and still exists.");
    Some(verdict.at_most(confidence).scoped(OccurrenceUnit::Ongoing))
}

impl StuckDeletion {
    pub(super) fn words(&self, failed: &Failed) -> Words {
        let node = failed.node();
        match self {
            Self::Finalizers(finalizers) => {
                let names = finalizers.iter().map(|name| &**name).collect::<Vec<_>>().join(", ");
                let patch = r#"'{"metadata":{"finalizers":null}}'"#;
                Words::new(
                    format!("The pod has stopped, but finalizer {names} keeps it from being deleted."),
                    format!(
                        "Repair the controller behind {names}. If it is gone for good: kubectl patch pod -n {} {} \
                         --type=merge -p {patch}",
                        failed.namespace(),
                        failed.pod_name()
                    ),
                )
            }
            Self::NotStopped { kubelets_error } => {
                let why = match kubelets_error {
                    Some(error) => quote(error),
                    None => format!("{node} has not confirmed that it stopped"),
                };
                let known = kubelets_error.as_ref().and_then(|error| failed.known_remedy(Stage::Stop, error));
                Words::new(
                    format!("The pod is still terminating past its deadline: {why}."),
                    known.unwrap_or_else(|| {
                        if kubelets_error.is_some() {
                            return format!("The fault is on {node}, not in the pod. Start from that error in the log of the container runtime there.");
                        }
                        format!(
                            "Check the kubelet and runtime on {node} for a process in uninterruptible I/O, a stuck \
                             unmount or a network plugin error."
                        )
                    }),
                )
            }
        }
    }
}
