//! The node cannot set up the pod's volumes or sandbox. Only Events tell of that: the status shows no error.

use super::{
    Evidence, EvidenceSource, Facts, Failed, MemoryLimit, OccurrenceUnit, Verdict, Words,
    evidence::SLACK,
    failed::{quote_at_length, rule_for},
    logs::{self, Stage},
    never_ran, node, start_error,
};
use crate::{
    cause::Cause,
    model::{ContainerState, ContainerStatus, Event, Name, Role, Template},
    text,
};

/// The runtime needs a few mebibytes to start a sandbox, so a limit above this is not what stopped it.
const AMPLE_FOR_A_SANDBOX: u64 = 64 << 20;

#[derive(Clone, Debug)]
pub enum SetUpFailure {
    Sandbox {
        error: Name,
    },
    SandboxOutOfMemory {
        /// What all its containers may use together.
        limit: Option<u64>,
    },
    Volume {
        error: Name,
    },
    /// The kubelet is giving each file of a large volume to the pod's fsGroup.
    ChangingOwnership {
        progress: Name,
    },
}

pub(super) fn not_set_up(evidence: &Evidence) -> Option<Verdict> {
    let is_in_force = |event: &Event| is_of_sandbox(event) || is_of_volume(event) && !has_healed(evidence, event);
    let errors: Vec<&Event> = evidence.events.iter().copied().filter(|event| is_in_force(event)).collect();
    let newest = *errors.last()?;
    let has_moved_on = evidence.reports("Pulling").any(|pulling| pulling.last >= newest.last);
    if has_moved_on || !evidence.pod.statuses.iter().all(|status| is_held_up(evidence, status, newest)) {
        return None;
    }
    if is_of_sandbox(newest) {
        let event = most_telling(Stage::Sandbox, &errors, is_of_sandbox).unwrap_or(newest);
        return Some(sandbox(evidence, event).scoped(OccurrenceUnit::Ongoing));
    }
    let specific = most_telling(Stage::Mount, &errors, |event| is_of_volume(event) && !is_only_a_time_out(event));
    let event = specific.or(changing_ownership(evidence)).unwrap_or(newest);
    Some(volume(event).scoped(OccurrenceUnit::Ongoing))
}

/// The newest error of a kind. If that is a bare time-out or retry, one that alternates with it says more.
fn most_telling<'a>(stage: Stage, errors: &[&'a Event], is_of_the_kind: fn(&Event) -> bool) -> Option<&'a Event> {
    let is_bare = |event: &Event| logs::known_event(stage, &event.message).is_some_and(|it| it.is_only_an_outcome());
    let mut newest_first = errors.iter().rev().copied().filter(|event| is_of_the_kind(event));
    let newest = newest_first.next()?;
    if !is_bare(newest) {
        return Some(newest);
    }
    newest_first.find(|other| other.last >= newest.first && !is_bare(other)).or(Some(newest))
}

/// The kubelet's word that it is giving each file of a large volume to the pod's fsGroup.
pub(super) fn changing_ownership<'a>(evidence: &Evidence<'a>) -> Option<&'a Event> {
    evidence.reports("VolumePermissionChangeInProgress").next()
}

fn is_of_volume(event: &Event) -> bool {
    matches!(&*event.reason, "FailedMount" | "FailedAttachVolume" | "FailedMapVolume")
}

fn is_of_sandbox(event: &Event) -> bool {
    matches!(
        &*event.reason,
        "FailedCreatePodSandBox" | "NetworkNotReady" | "FailedCreatePodContainer" | "FailedPrepareDynamicResources"
    )
}

/// The kubelet's periodic "timed out" only repeats that some volume is missing.
fn is_only_a_time_out(event: &Event) -> bool {
    event.message.starts_with("Unable to ")
}

/// Whether the volume of this error has been attached since.
fn has_healed(evidence: &Evidence, error: &Event) -> bool {
    let volume_of = |event: &Event| text::between(&event.message, "for volume \"", "\"").map(str::to_owned);
    evidence.reports("SuccessfulAttachVolume").any(|attached| {
        let is_about_it = is_only_a_time_out(error) || volume_of(error) == volume_of(attached);
        // In one second, only an attach error is sure to have come first: a mount follows the attachment at once.
        let is_later =
            attached.last > error.last || attached.last == error.last && error.reason == "FailedAttachVolume";
        is_about_it && is_later
    })
}

/// Whether this error can be what keeps the container from running, for the first time or again.
fn is_held_up(evidence: &Evidence, status: &ContainerStatus, error: &Event) -> bool {
    match &status.state {
        ContainerState::Running { .. } => return false,
        ContainerState::Waiting(waiting) => match &*waiting.reason {
            "ContainerCreating" | "PodInitializing" | "" => return true,
            "CrashLoopBackOff" => {}
            // Any other reason means that it has got past the set-up.
            _ => return false,
        },
        ContainerState::Terminated(_) => {}
    }
    let Some(ended) = status.runs().next_back() else { return false };
    if ended.finished.is_some_and(|finished| finished > error.last + SLACK) {
        return false;
    }
    // A volume that is mounted stays so when a refresh of it fails. Only a reboot takes it away.
    let rebooted_since = |boot: &Event| boot.reason == "Rebooted" && Some(boot.last) > ended.started;
    let was_cut_off = evidence.pod.runs().any(|run| node::is_untracked(run));
    is_of_sandbox(error) || was_cut_off || evidence.node_events.iter().any(rebooted_since)
}

fn sandbox(evidence: &Evidence, event: &Event) -> Verdict {
    let facts = if start_error::ran_out_of_memory(&event.message) {
        SetUpFailure::SandboxOutOfMemory { limit: memory_limit_of(&evidence.pod.template) }
    } else {
        SetUpFailure::Sandbox { error: event.message.clone() }
    };
    let verdict = Verdict::proven(Cause::SandboxFailed, Facts::SetUp(facts)).citing_events([event]);
    verdict.citing_all(EvidenceSource::Rule, rule_for(Stage::Sandbox, &event.message))
}

/// The limit of the pod's cgroup, in which the sandbox runs. One container without a limit lifts it.
fn memory_limit_of(pod: &Template) -> Option<u64> {
    let (mut side_by_side, mut largest_init) = (0_u64, 0);
    for container in &pod.containers {
        match (container.role, container.memory_limit) {
            (Role::Main | Role::Sidecar, Some(limit)) => side_by_side = side_by_side.saturating_add(limit),
            (Role::Init, Some(limit)) => largest_init = largest_init.max(limit),
            _ => return pod.memory_limit,
        }
    }
    pod.memory_limit.or(Some(side_by_side.max(largest_init)))
}

fn volume(event: &Event) -> Verdict {
    if let Some(verdict) = never_ran::missing_reference(&event.message) {
        return verdict.citing_events([event]);
    }
    let facts = match &*event.reason {
        "VolumePermissionChangeInProgress" => SetUpFailure::ChangingOwnership { progress: event.message.clone() },
        _ => SetUpFailure::Volume { error: event.message.clone() },
    };
    let verdict = Verdict::proven(Cause::VolumeMountFailed, Facts::SetUp(facts)).citing_events([event]);
    verdict.citing_all(EvidenceSource::Rule, rule_for(Stage::Mount, &event.message))
}

impl SetUpFailure {
    pub(super) fn words(&self, failed: &Failed) -> Words {
        let (node, pods) = (failed.node(), failed.pods_on_its_node());
        let waits_for_a_volume = |message| format!("The pod waits for a volume: {}.", quote_at_length(message));
        match self {
            Self::Sandbox { error } => {
                let reason = error.split_once("desc = ").map_or(&**error, |(_, reason)| reason);
                Words::new(
                    format!("Node {node} cannot set up the pod's sandbox: {}.", quote_at_length(reason)),
                    failed.known_remedy(Stage::Sandbox, error).unwrap_or_else(|| {
                        format!(
                            "If other new pods on {node} are stuck too, the node is at fault, and its container \
                             runtime's log says more. If not, look at this pod's runtimeClassName, sysctls and \
                             limits.\n{pods}"
                        )
                    }),
                )
            }
            Self::SandboxOutOfMemory { limit } => out_of_memory(*limit, failed),
            Self::Volume { error } => Words::new(
                waits_for_a_volume(error),
                failed.known_remedy(Stage::Mount, error).unwrap_or_else(|| {
                    format!(
                        "The fault may be in the volume's settings, in the storage behind it or in the node. The \
                         storage driver's log on {node} tells which; find its pod with:\n{pods}"
                    )
                }),
            ),
            Self::ChangingOwnership { progress } => Words::new(
                waits_for_a_volume(progress),
                "The kubelet changes the owner of every file at each mount. Set \
                 securityContext.fsGroupChangePolicy: OnRootMismatch on the pod.",
            ),
        }
    }
}

fn out_of_memory(limit: Option<u64>, failed: &Failed) -> Words {
    let node = failed.node();
    let with = limit.map_or(MemoryLimit::None, MemoryLimit::Pod);
    let remedy = if limit.is_some_and(|limit| limit < AMPLE_FOR_A_SANDBOX) {
        "Raise resources.limits.memory of the pod's containers: together they leave too little even to start the \
         pod. Check the unit too: 512m is half a byte, 512Mi is what is usually meant."
            .into()
    } else {
        format!(
            "No memory limit of the pod is low enough to explain that. Either {node} itself is out of memory, or its \
             runtime took another kill for this one:\nkubectl describe node {node}"
        )
    };
    Words::new(format!("The pod's sandbox was OOM-killed as it started on {node}, with {with}."), remedy)
}
