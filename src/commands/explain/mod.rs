//! `poddiag explain`: the operator's pipeline, run once on a live cluster or on files.

#[cfg(test)]
mod agreement;
mod coverage;
mod flags;
mod gaps;
mod mistakes;
mod ready_logs;
#[cfg(test)]
mod robustness;
mod scope;
mod ways;

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    sync::Arc,
};

pub use flags::Explain;
pub use mistakes::{Checked, review};
pub use scope::{Scope, is_of_the_release};
pub use ways::{Way, to as ways_to};

use super::{
    output::{Answer, Unready},
    snapshot::Snapshot,
    target::Selection,
};
use crate::{
    api::Certainty,
    cluster::{Cluster, policy::Annotations},
    diagnose::gather,
    error::Error,
    model::{Pod, Uid},
};

pub const PASTE_BYTES: usize = 2 << 20;

pub async fn explain(snapshot: &mut Snapshot, selection: &Selection) -> Result<Answer, Error> {
    let scope = Scope::of(selection, snapshot).await?;
    explain_scope(snapshot, scope).await
}

/// For a log, describe text or objects that were pasted.
pub async fn explain_text(text: &str, home: &str) -> Result<(Answer, Snapshot), Error> {
    if text.len() > PASTE_BYTES {
        return Err(Error::Usage(too_large_a_paste()));
    }
    let mut snapshot = super::snapshot::read_text(text, home)?;
    Ok((explain(&mut snapshot, &Selection::default()).await?, snapshot))
}

pub fn too_large_a_paste() -> String {
    format!("the text is larger than {} MiB. Paste its end, or give the file to poddiag explain -f", PASTE_BYTES >> 20)
}

pub async fn explain_scope(snapshot: &mut Snapshot, asked: Scope) -> Result<Answer, Error> {
    let (selection, now) = (asked.asked(), snapshot.now);
    let Scope { pods, owners, named, .. } = &asked;
    snapshot.pipeline.examine(pods, owners, now);
    snapshot.finish().await;
    examine_dependencies(snapshot, pods.iter().map(|pod| pod.id).collect()).await;

    let diagnoses = snapshot.diagnoses(|diagnosis| asked.has_diagnosis(diagnosis));
    let mistakes = mistakes::beside(&diagnoses, snapshot, &asked).await;
    if pods.is_empty() && diagnoses.is_empty() {
        if named.is_empty() {
            coverage::check_target(snapshot, selection)?;
        }
        // That a Service selects no pod shows only in files that hold some.
        let has_pods = snapshot.cluster().pods().next().is_some();
        let has_an_answer = mistakes.iter().any(|it| has_pods || it.mistake.object.kind != "Service");
        if !snapshot.supplier.is_complete() && !has_an_answer {
            return Err(coverage::no_saved_pod(selection));
        }
    }
    let coverage = coverage::of(snapshot, pods, owners);
    let cluster = &snapshot.pipeline.cluster;
    let mut notes = std::mem::take(&mut snapshot.notes.0);
    notes.extend(policy_faults(cluster, pods));
    let unready = Unready::among(pods, cluster, now);
    let scope = selection.describe(cluster, pods);
    let of_diagnoses = diagnoses.iter().filter(|it| it.is_active()).flat_map(|it| &it.status.mistakes);
    let proven =
        mistakes.iter().map(|it| &it.mistake).chain(of_diagnoses).filter(|it| it.certainty == Certainty::Proven);
    let ways = ways::to(&asked, cluster, &proven.map(|it| it.object.key()).collect());
    let unread = std::mem::take(&mut snapshot.pipeline.unread);
    let mut answer =
        Answer { diagnoses, mistakes, ways, unready, now, scope, coverage, notes, unread, ..Answer::default() };
    if !snapshot.supplier.is_complete() {
        gaps::mark(&mut answer, pods, snapshot.is_timeless);
    }
    Ok(answer)
}

/// Examines the pods behind each Service that a failure names, whether or not they were asked about.
async fn examine_dependencies(snapshot: &mut Snapshot, mut examined: HashSet<Uid>) {
    loop {
        let cluster = snapshot.cluster();
        let named =
            snapshot.pipeline.recorder.diagnoses().filter_map(|diagnosis| diagnosis.unreachable_service(cluster));
        let services: BTreeMap<_, _> = named.map(|service| (service.key(), service)).collect();
        let behind_them = services.values().flat_map(|service| cluster.pods_behind(service));
        let pods: Vec<_> = behind_them.filter(|pod| examined.insert(pod.id)).cloned().collect();
        if pods.is_empty() {
            return;
        }
        snapshot.pipeline.examine(&pods, &[], snapshot.now);
        snapshot.finish().await;
    }
}

fn policy_faults(cluster: &Cluster, pods: &[Arc<Pod>]) -> BTreeSet<String> {
    let of_pods = pods.iter().filter_map(|pod| {
        let faults = Annotations::parse(&pod.template.notes).faults.message()?;
        Some(format!("ignored an annotation of {}: {faults}", gather::workload_of_pod(cluster, pod).name))
    });
    let of_policies = cluster.policies().filter_map(|policy| {
        let faults = policy.faults(&cluster.home).message()?;
        Some(format!("ignored part of {policy}: {faults}"))
    });
    of_pods.chain(of_policies).collect()
}
