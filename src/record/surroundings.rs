//! Adds what lies around a failure, which changes without any pod failing anew.

use super::ledger::Ledger;
use crate::{
    api::{self, DETAIL_BYTES, EVIDENCE_ITEMS, EvidenceItem, PodFailureDiagnosis, Status},
    cluster::Cluster,
    diagnose::{
        classify,
        context::{self, Ownership},
    },
    model::{Seconds, Uid},
    text,
};

/// From this back-off on, it is worth saying how to skip it.
const LONG_BACK_OFF: Seconds = 60;
const NAME_BYTES: usize = 63;

/// What was found while the workload was there stays when it is gone.
pub fn add_owners(status: &mut Status, ownership: &Ownership) {
    let name = |name: &str| text::clip(name, NAME_BYTES);
    if ownership.is_known() {
        status.team = ownership.team().as_deref().map(name);
    }
    if let Some(release) = ownership.helm_release() {
        status.helm_release = Some(name(release));
    }
}

pub fn update(diagnosis: &mut PodFailureDiagnosis, ledger: &Ledger, cluster: &Cluster) {
    add_crash_loop(diagnosis, cluster);
    if let Some(impact) = context::impact(diagnosis, cluster) {
        diagnosis.status.impact = impact;
    }
    if context::failed_after_going_back(diagnosis, cluster) {
        diagnosis.status.change = None;
    }
    let workload = diagnosis.workload_key();
    if let Some(change) = &mut diagnosis.status.change {
        change.previous_state = context::previous_state(change, workload, cluster);
        cluster.owner(workload).inspect(|workload| context::withdraw_if_outdated(change, workload));
    }
    if let Some(remedy) = context::pod_left_behind(diagnosis, cluster) {
        (diagnosis.status.remedy, diagnosis.status.fix, diagnosis.status.mistakes) = (remedy, None, Vec::new());
    }
    // A node's trouble is still part of the story once it has passed.
    if let Some(trouble) = context::node_trouble(diagnosis, cluster) {
        set_evidence(&mut diagnosis.status, "Node", Some(trouble));
    }
    let spread = context::only_one_node(diagnosis, ledger.objects(), cluster);
    let dependency = context::describe_dependency(diagnosis, cluster);
    set_evidence(&mut diagnosis.status, "Replicas", spread);
    set_evidence(&mut diagnosis.status, "Service", dependency);
}

/// Adds the back-off, which the kubelet shows only some time after the crash.
fn add_crash_loop(diagnosis: &mut PodFailureDiagnosis, cluster: &Cluster) {
    let Some(latest) = &mut diagnosis.status.latest else { return };
    let Some(finished) = latest.finished_at else { return };
    let Some(pod) = cluster.pod(Uid::of(&latest.pod_uid)) else { return };
    let Some(status) = diagnosis.spec.container.as_ref().and_then(|name| pod.status(name)) else { return };
    let Some(run) = status.runs().find(|run| run.finished.and_then(api::stamp) == Some(finished)) else { return };
    let Some(crash_loop) = classify::crash_loop(status, run) else { return };

    latest.back_off_seconds = Some(crash_loop.back_off);
    latest.next_restart = api::stamp(crash_loop.next_restart);
    let mut note = crash_loop.note;
    let is_replaceable = pod.template.controller.is_some() && latest.job.is_none();
    if is_replaceable && crash_loop.back_off >= LONG_BACK_OFF {
        note.push_str(" Deleting the pod skips the wait.");
    }
    set_evidence(&mut diagnosis.status, "CrashLoop", Some(note));
}

/// Sets or removes the one piece of evidence from this source.
fn set_evidence(status: &mut Status, source: &str, detail: Option<String>) {
    let index = status.evidence.iter().position(|evidence| evidence.source == source);
    let detail = detail.map(|detail| text::one_line(&detail, DETAIL_BYTES));
    match (index, detail) {
        (Some(index), Some(detail)) => status.evidence[index].detail = detail,
        (Some(index), None) => drop(status.evidence.remove(index)),
        (None, Some(detail)) if status.evidence.len() < EVIDENCE_ITEMS => {
            status.evidence.push(EvidenceItem { source: source.into(), detail })
        }
        (None, _) => {}
    }
}
