//! A postStart hook failed, and the kubelet killed its container. Or it never returns.

use super::{
    Ending, Evidence, EvidenceSource, Facts, Failed, OccurrenceUnit, Ruling, Verdict, Words, alive::GENEROUS_START,
    evidence::SLACK, failed::quote, kill, logs,
};
use crate::{
    cause::{Cause, Confidence},
    model::{Container, ContainerStatus, Seconds},
    text,
};

#[derive(Clone, Debug)]
pub enum HookFailure {
    Killed,
    /// The status has the hook's error, and no run as yet.
    Reported {
        message: String,
    },
    Hangs(Seconds),
}

/// The kubelet shows a container as being created until its hook returns, and gives a hook no time limit.
pub(super) fn hangs(evidence: &Evidence, container: &Container, status: &ContainerStatus) -> Option<Verdict> {
    status.waiting().filter(|waiting| waiting.reason == "ContainerCreating" && container.post_start.is_some())?;
    let waited = evidence.now - evidence.events.last().map_or(0, |event| event.last).max(evidence.pod.ready_changed?);
    let verdict = || Verdict::new(Cause::HookFailed, Confidence::Low, Facts::Hook(HookFailure::Hangs(waited)));
    (waited >= GENEROUS_START && !evidence.node_is_down())
        .then(|| verdict().of(container).scoped(OccurrenceUnit::Ongoing))
}

pub(super) fn announced_kill(evidence: &Evidence, ending: &Ending) -> Option<Ruling> {
    let container = ending.container;
    let killings = evidence.reports_on(container, "Killing").filter(|event| event.message.contains("PostStartHook"));
    let mut events = evidence.reports_on(container, "FailedPostStartHook").chain(killings);
    let grace = evidence.pod.template.grace;
    let (event, confidence) = events.find_map(|event| Some((event, kill::fits(event, ending, grace, 0)?)))?;
    // A hook also fails when the process dies under it, and then the process is the story.
    if !ending.looks_stopped() && evidence.log.text().and_then(logs::fatal_error).is_some() {
        return None;
    }
    let verdict = Verdict { proven: ending.looks_stopped(), ..killed(evidence, ending, confidence) };
    Some(verdict.citing_events([event]).into())
}

/// The kubelet's allowance of Events runs out in a long loop, so a missing Event proves nothing.
pub(super) fn unannounced_kill(evidence: &Evidence, ending: &Ending) -> Option<Ruling> {
    let has_a_hook = ending.container.post_start.is_some();
    if !has_a_hook
        || !kill::may_be_unannounced(evidence, ending)
        || !kill::repeats(evidence, ending, &Cause::HookFailed, 2 * SLACK)
    {
        return None;
    }
    Some(killed(evidence, ending, Confidence::Medium).citing(EvidenceSource::History, kill::REPEATS).into())
}

fn killed(evidence: &Evidence, ending: &Ending, confidence: Confidence) -> Verdict {
    let waiting = evidence.pod.status(&ending.container.name).and_then(|status| status.waiting());
    let error = waiting.filter(|waiting| waiting.reason == "PostStartHookError").map(|waiting| &waiting.message);
    let verdict = Verdict::new(Cause::HookFailed, confidence, Facts::Hook(HookFailure::Killed));
    verdict.of(ending.container).citing_all(EvidenceSource::Status, error)
}

impl HookFailure {
    pub(super) fn words(&self, failed: &Failed) -> Words {
        let name = failed.name();
        match self {
            Self::Killed => {
                let hook = failed.container.and_then(|container| container.post_start.as_ref());
                let hook = hook.map(|action| format!(" ({action})")).unwrap_or_default();
                Words::new(
                    format!("{name} was killed{} because its postStart hook{hook} failed.", failed.after()),
                    "Run the hook by hand in the image to see its error. It starts at the same moment as the \
                     program, so it must wait for whatever it needs.",
                )
            }
            Self::Hangs(waited) => Words::new(
                format!(
                    "{name} has shown ContainerCreating for {}, most likely because its postStart hook has not returned.",
                    text::duration(*waited)
                ),
                format!(
                    "If the pod's Events end with Started, the hook hangs: have it wait for nothing that needs this pod to \
                     be running or ready. If they end with Pulling, the image is still on its way.\nkubectl describe pod -n {} {}",
                    failed.namespace(),
                    failed.pod_name()
                ),
            ),
            Self::Reported { message } => Words::new(
                format!("The postStart hook of {name} failed: {}.", quote(message)),
                "Run the hook by hand in the image to see its error.",
            ),
        }
    }
}
