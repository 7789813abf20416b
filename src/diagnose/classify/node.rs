//! The pod's node was lost, removed or rebooted.

use super::{Ending, Evidence, EvidenceSource, Facts, Failed, OccurrenceUnit, Ruling, Verdict, Words};
use crate::{
    cause::{Cause, Confidence},
    model::{Event, NodeHealth, Run, Seconds},
};

/// Within this time of going silent, a machine that was switched off on purpose has had its Node and pods deleted.
const REMOVAL_TAKES: Seconds = 300;

#[derive(Clone, Copy, Debug)]
pub enum NodeFailure {
    ShutDown,
    Rebooted,
    /// It was taken out of the cluster while it was well.
    Removed,
    /// It has stopped reporting.
    Lost {
        is_deleted: bool,
    },
    /// Its runtime did not see a run end, and nothing says why.
    LostTrack,
}

/// Whether the pod only served a node that is leaving the cluster, so that nothing is lost with it.
pub(super) fn leaves_with_its_node(evidence: &Evidence) -> bool {
    let is_orphaned = evidence.pod.disruption().is_some_and(|disruption| disruption.reason == "DeletionByPodGC");
    let is_leaving = evidence.node.is_some_and(|node| {
        let was_drained_and_switched_off = (node.is_being_removed || node.is_cordoned) && evidence.node_is_down();
        node.deleted.is_some() || was_drained_and_switched_off
    });
    evidence.pod.belongs_to_its_node() && (is_orphaned || is_leaving)
}

pub(super) fn was_down(evidence: &Evidence) -> bool {
    match evidence.node {
        Some(node) if node.deleted.is_some() => node.health != NodeHealth::Ready,
        // A node that has turned ready again may have lost the pod all the same.
        _ => evidence.node_is_down() || !evidence.pod.ready && evidence.reports("NodeNotReady").next().is_some(),
    }
}

/// Why the node of this pod is no more, or `None` if that costs nothing.
pub(super) fn gone(evidence: &Evidence) -> Option<Verdict> {
    if leaves_with_its_node(evidence) {
        return None;
    }
    let was_announced = evidence.node.is_some_and(|node| node.is_being_removed);
    Some(if was_down(evidence) && !was_announced { lost(evidence) } else { ended_by(NodeFailure::Removed) })
}

/// A pod that still exists on a node which no longer reports.
pub(super) fn stranded(evidence: &Evidence) -> Option<Verdict> {
    let pod = evidence.pod;
    let report = evidence.reports("NodeNotReady").next();
    // The node controller clears the pod's Ready condition and cannot touch its containers' flags.
    let is_frozen = !pod.ready && pod.statuses.iter().any(|status| status.ready && status.running_since().is_some());
    let is_stranded = match evidence.node {
        Some(node) => node.health == NodeHealth::Silent || node.health == NodeHealth::NotReady && is_frozen,
        None => report.is_some_and(|report| seems_stranded(evidence, report, is_frozen)),
    };
    if !is_stranded || pod.is_finished() {
        return None;
    }
    Some(gone(evidence)?.citing_events(report).scoped(OccurrenceUnit::Ongoing))
}

/// Judges by the pod alone, where the node cannot be seen.
fn seems_stranded(evidence: &Evidence, report: &Event, is_frozen: bool) -> bool {
    let pod = evidence.pod;
    let ran_since = pod.statuses.iter().any(|status| status.running_since() > Some(report.last));
    let mut of_the_kubelet = evidence.reports("Killing").chain(evidence.reports("Unhealthy"));
    let kubelet_spoke_since = ran_since || of_the_kubelet.any(|event| event.last > report.last);
    let was_given_up =
        evidence.reports("TaintManagerEviction").next().is_some_and(|event| event.message.starts_with("Marking"));
    let may_be_a_scale_down = pod.belongs_to_its_node() && evidence.now - report.last < REMOVAL_TAKES;
    (is_frozen || was_given_up) && !kubelet_spoke_since && !may_be_a_scale_down
}

/// The node ended the pod, in the ordinary running of a cluster.
pub(super) fn ended_by(failure: NodeFailure) -> Verdict {
    Verdict::proven(Cause::NodeShutdown, Facts::Node(failure))
}

pub(super) fn lost(evidence: &Evidence) -> Verdict {
    let is_deleted = evidence.node.is_some_and(|node| node.deleted.is_some());
    let condition = evidence.node.filter(|_| evidence.node_is_down()).map(|node| &node.ready);
    Verdict::proven(Cause::NodeLost, Facts::Node(NodeFailure::Lost { is_deleted }))
        .citing_all(EvidenceSource::Condition, condition.map(|ready| format!("{}: {}", ready.reason, ready.message)))
}

/// Whether the runtime says that it did not see this run end. CRI-O says so only with an exit code that cannot be.
pub(super) fn is_untracked(run: &Run) -> bool {
    run.is_invented() || run.reason == "Unknown" || run.reason == "Error" && run.exit_code == -1
}

/// The reboot that ended this run.
pub(super) fn reboot_during<'a>(evidence: &Evidence<'a>, run: &Run) -> Option<&'a Event> {
    // The end is stamped when the runtime comes back, shortly before the kubelet reports the boot.
    let end = run.finished.unwrap_or(evidence.now);
    let mut reboots = evidence.node_events.iter().filter(|event| event.reason == "Rebooted");
    if is_untracked(run) {
        return reboots.rfind(|boot| boot.overlaps(end - 120, end + 300));
    }
    // CRI-O gives 255 for a lost exit file. A program can choose that too, so the run must date from before the boot.
    let started = run.started.filter(|_| run.reason == "Error" && run.exit_code == 255)?;
    reboots.rfind(|boot| started < boot.first - 15 && (boot.first - 120..=boot.first + 15).contains(&end))
}

/// Runs whose end the runtime did not see.
pub(super) fn lost_by_the_runtime(evidence: &Evidence, ending: &Ending) -> Option<Ruling> {
    let run = ending.run;
    if run.reason == "RestartingAllContainers" || run.is_invented() && evidence.pod.deletion().is_some() {
        return Some(Ruling::NoFailure);
    }
    if let Some(boot) = reboot_during(evidence, run) {
        let confidence = if is_untracked(run) { Confidence::High } else { Confidence::Medium };
        let verdict = ended_by(NodeFailure::Rebooted).at_most(confidence).citing_events([boot]);
        return Some(verdict.scoped(OccurrenceUnit::Pod(run.finished.unwrap_or(evidence.now))).into());
    }
    if !is_untracked(run) {
        return None;
    }
    if run.is_invented() && evidence.pod.is_finished() && evidence.pod.template.containers.len() > 1 {
        // At a pod's teardown every container that was not running gets one; another container holds the cause.
        return Some(Ruling::NoFailure);
    }
    Some(Verdict::new(Cause::Unknown, Confidence::Low, Facts::Node(NodeFailure::LostTrack)).of(ending.container).into())
}

impl NodeFailure {
    pub(super) fn words(self, failed: &Failed) -> Words {
        let node = failed.node();
        let stopped_because_it = |did: &str| {
            Words::new(
                format!("The pod was stopped because node {node} {did}."),
                format!(
                    "The workload is not at fault. If it was not planned or a spot reclaim, read the system log of \
                     {node}."
                ),
            )
        };
        match self {
            Self::ShutDown => stopped_because_it("shut down"),
            Self::Rebooted => stopped_because_it("rebooted"),
            Self::Removed => Words::new(
                format!("Node {node} was taken out of the cluster while the pod was still on it."),
                "The workload is not at fault. Drain a node before it is removed, so that its pods can stop cleanly.",
            ),
            Self::Lost { is_deleted } => Words::new(
                format!(
                    "Node {node} stopped reporting as ready, so the pod no longer serves and its state is unknown."
                ),
                if is_deleted {
                    format!(
                        "Node {node} has since been deleted, which frees its pods. Look in your cloud's or \
                         hypervisor's log for why the machine stopped."
                    )
                } else {
                    format!(
                        "Check the machine and kubelet of {node}. If it is gone for good, kubectl delete node \
                         {node} frees its pods and volumes."
                    )
                },
            ),
            Self::LostTrack => Words::new(
                format!(
                    "The runtime on {node} lost track of {}, as after a reboot; exit code {} is a placeholder.",
                    failed.name(),
                    failed.exit_code()
                ),
                format!(
                    "Nothing recorded how it ended. Look for a reboot or a runtime crash with kubectl describe \
                     node {node} and in the node's system log."
                ),
            ),
        }
    }
}
