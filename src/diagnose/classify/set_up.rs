//! The node cannot set up the pod's volumes or sandbox. Only Events tell of that: the status shows no error.

use super::{
    Evidence, Facts, Failed, Scope, Verdict, Words,
    evidence::SLACK,
    failed::{advice, quote},
    never_ran, node,
    start_error::NodeFault,
};
use crate::{
    cause::Cause,
    model::{ContainerState, ContainerStatus, Event, Name},
    text,
};

const VOLUME_ADVICE: [(&[&str], &str); 4] = [
    (
        &["multi-attach"],
        "Another node still holds the volume: stop the pod that uses it there, or use the Recreate strategy.",
    ),
    (&["hostpath type check"], "Create the path on the node, or correct the hostPath's path or type."),
    (&["registered csi drivers"], "Get the CSI driver's node plugin running on this node."),
    (
        &["mount.nfs", "nfs"],
        "Check that the node can reach the NFS server, may mount the export and has an NFS client.",
    ),
];

const SANDBOX_ADVICE: [(&[&str], &str); 3] = [
    (
        &["no runtime for", "runtimehandler", "runtime handler"],
        "If the pod's runtimeClassName is right, add its handler to the container runtime",
    ),
    (&["no ip addresses", "assign an ip", "allocate"], "Free or add pod IP addresses"),
    (&["network", "cni"], "Check the network plugin's pod and configuration"),
];

#[derive(Clone, Debug)]
pub enum SetUpFailure {
    Sandbox {
        reason: String,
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
        return Some(sandbox(newest).citing_events([newest]).scoped(Scope::Ongoing));
    }
    let specific = errors.iter().rfind(|event| is_of_volume(event) && !is_only_a_time_out(event));
    let event = specific.copied().or(changing_ownership(evidence)).unwrap_or(newest);
    Some(volume(event).citing_events([event]).scoped(Scope::Ongoing))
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

fn sandbox(error: &Event) -> Verdict {
    let reason = error.message.rsplit("desc = ").next().unwrap_or(&error.message);
    Verdict::proven(Cause::SandboxFailed, Facts::SetUp(SetUpFailure::Sandbox { reason: quote(reason) }))
}

fn volume(event: &Event) -> Verdict {
    if let Some(verdict) = never_ran::missing_reference(&event.message) {
        return verdict;
    }
    let facts = match &*event.reason {
        "VolumePermissionChangeInProgress" => SetUpFailure::ChangingOwnership { progress: event.message.clone() },
        _ => SetUpFailure::Volume { error: event.message.clone() },
    };
    Verdict::proven(Cause::VolumeMountFailed, Facts::SetUp(facts))
}

impl SetUpFailure {
    pub(super) fn words(&self, failed: &Failed) -> Words {
        let node = failed.node();
        let waits_for_a_volume = |message| format!("The pod waits for a volume: {}.", quote(message));
        match self {
            Self::Sandbox { reason } => Words::new(
                format!("Node {node} cannot set up the pod's sandbox: {reason}."),
                match (advice(reason, &SANDBOX_ADVICE), NodeFault::of(reason)) {
                    (Some(advice), _) => format!("{advice} on {node}."),
                    (None, Some(fault)) => fault.remedy(node),
                    (None, None) => format!("Read the container runtime's log on {node}."),
                },
            ),
            Self::Volume { error } => Words::new(
                waits_for_a_volume(error),
                match (NodeFault::of(error), advice(error, &VOLUME_ADVICE)) {
                    (Some(fault @ NodeFault::KubeletCutOff), _) => fault.remedy(node),
                    (_, Some(advice)) => advice.to_owned(),
                    (_, None) => format!("Check the volume's claim, and the storage driver's log on {node}."),
                },
            ),
            Self::ChangingOwnership { progress } => Words::new(
                waits_for_a_volume(progress),
                "The kubelet changes the owner of every file at each mount. Set \
                 securityContext.fsGroupChangePolicy: OnRootMismatch on the pod.",
            ),
        }
    }
}
