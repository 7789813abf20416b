//! An upgrade of a Helm release that failed and was undone.
//!
//! Helm keeps its history in Secrets. What shows without them is a workload that is back on an older template, or is
//! gone again, and the Events of the pods that it had meanwhile.

mod warnings;

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Event;
use kube::{Client, api::ListParams};
use warnings::{Trouble, is_about};

use super::{
    hooks::{Hooks, SAME_UPGRADE},
    traces::{self, first_time_of},
    wanted::is_in_release,
};
use crate::{
    api::PodFailureDiagnosis,
    cluster::Cluster,
    diagnose::context::{Abandoned, Revision},
    k8s,
    model::{Labels, Owner, Reference, Time},
    text,
};

const DIFFERENCES_SHOWN: usize = 5;

/// What is left of a release's past.
struct ReleasePast<'a> {
    hooks: &'a Hooks,
    cluster: &'a Cluster,
    workloads: Vec<(&'a Owner, Vec<Revision>)>,
    events: Vec<Event>,
    stored: Vec<PodFailureDiagnosis>,
}

/// A revision of a workload that the release had for a while.
struct UndoneRevision {
    workload: Reference,
    began: Time,
    /// The ReplicaSets or the workload that made its pods.
    makers: Vec<Reference>,
    /// Absent where the whole workload came and went.
    revision: Option<Abandoned>,
}

/// What became of one workload in an upgrade that failed and was undone.
pub struct UndoneUpgrade {
    pub subject: String,
    pub what: Vec<String>,
    pub remedy: String,
}

/// What cannot be read makes a note, since the upgrade could hide there.
pub async fn read(
    client: &Client,
    hooks: &Hooks,
    cluster: &Cluster,
    now: Time,
    notes: &mut Vec<String>,
) -> Vec<UndoneUpgrade> {
    let Hooks { namespace, release, .. } = hooks;
    let is_its_own = |it: &&Owner| it.this.rolls_out() && is_in_release(it, namespace, release);
    let workloads: Vec<_> = cluster.owners().filter(is_its_own).collect();
    let (revisions, events, stored) = tokio::join!(
        futures::future::join_all(workloads.iter().map(|workload| k8s::list_revisions(client, workload))),
        traces::list(client, namespace, ListParams::default()),
        traces::diagnoses(client, namespace),
    );
    let unread = revisions.iter().find_map(|answer| answer.as_ref().err().map(ToString::to_string));
    let unread = unread.or(events.as_ref().err().map(|error| format!("cannot list events: {error}")));
    notes.extend(unread.map(|why| format!("an upgrade that was undone can be missed: {why}")));
    let workloads = workloads.into_iter().zip(revisions.into_iter().map(Result::unwrap_or_default)).collect();
    ReleasePast { hooks, cluster, workloads, events: events.unwrap_or_default(), stored }.failed_attempts(now)
}

impl ReleasePast<'_> {
    fn failed_attempts(&self, now: Time) -> Vec<UndoneUpgrade> {
        let revisions = self.workloads.iter().flat_map(|(_, revisions)| revisions);
        let last_upgrade = revisions.map(|revision| revision.created).max().unwrap_or(0);
        // A workload that an upgrade has dropped is older than that upgrade.
        let added = self.removed_workloads().into_iter().filter(|it| it.began + SAME_UPGRADE >= last_upgrade);
        let mut attempts: Vec<_> = self.abandoned_revisions().chain(added).collect();
        attempts.sort_by_key(|attempt| attempt.workload.to_string());
        let tell = |attempt: &UndoneRevision| {
            let trouble = Trouble::of(&attempt.makers, attempt.began, &self.events)?;
            (trouble.at + SAME_UPGRADE >= last_upgrade).then(|| self.describe(attempt, &trouble, now))
        };
        attempts.iter().filter_map(tell).collect()
    }

    fn abandoned_revisions(&self) -> impl Iterator<Item = UndoneRevision> {
        self.workloads.iter().filter_map(|(workload, revisions)| {
            let (workload, revision) = (workload.this.clone(), Abandoned::by(workload, revisions)?);
            let maker = if workload.kind == "Deployment" { replica_set(&revision.name) } else { workload.clone() };
            Some(UndoneRevision { workload, began: revision.created, makers: vec![maker], revision: Some(revision) })
        })
    }

    /// Events carry no labels, so only its name or a stored diagnosis ties such a workload to the release.
    fn removed_workloads(&self) -> Vec<UndoneRevision> {
        let mut attempts = BTreeMap::new();
        for event in &self.events {
            let (kind, name) = (&event.involved_object.kind, &event.involved_object.name);
            let Some((kind, name)) = kind.as_deref().zip(name.as_deref()) else { continue };
            let (workload, at) = (Reference::new("apps/v1", kind, name), first_time_of(event));
            if workload.rolls_out() && self.cluster.owner(workload.key(&self.hooks.namespace)).is_none() {
                let began = attempts.entry(workload).or_insert(at);
                *began = at.min(*began);
            }
        }
        attempts.retain(|workload, _| {
            let release = self.stored_of(workload).find_map(|diagnosis| diagnosis.status.helm_release.as_ref());
            match release {
                Some(release) => *release == self.hooks.release,
                None => self.hooks.is_named_after_it(&workload.name, self.cluster),
            }
        });
        let attempt =
            |(workload, began)| UndoneRevision { makers: self.makers_of(&workload), workload, began, revision: None };
        attempts.into_iter().map(attempt).collect()
    }

    /// A Deployment's Events name its ReplicaSets.
    fn makers_of(&self, workload: &Reference) -> Vec<Reference> {
        let messages = self.events.iter().filter(|event| is_about(event, workload)).flat_map(|event| &event.message);
        let replica_sets = messages.filter_map(|message| text::between(message, "replica set ", " ")).map(replica_set);
        replica_sets.chain([workload.clone()]).collect()
    }

    fn stored_of(&self, workload: &Reference) -> impl Iterator<Item = &PodFailureDiagnosis> {
        let key = workload.key(&self.hooks.namespace);
        self.stored.iter().filter(move |diagnosis| diagnosis.workload_key() == key)
    }

    fn describe(&self, attempt: &UndoneRevision, trouble: &Trouble, now: Time) -> UndoneUpgrade {
        let (workload, ago) = (&attempt.workload, text::duration(now - trouble.at));
        let mut what = vec![match &attempt.revision {
            Some(it) => format!("Its revision {} failed {ago} ago, and it is back on an earlier spec.", it.number),
            None => format!("It was new, failed {ago} ago, and has been deleted again."),
        }];
        let is_of_it = |it: &&PodFailureDiagnosis| {
            !it.cause().is_routine() && crate::api::unstamp(it.status.last_seen) >= attempt.began
        };
        let diagnosis = self.stored_of(workload).filter(is_of_it).max_by_key(|it| it.status.last_seen);
        what.extend(diagnosis.map(|it| format!("{}: {}", it.spec.cause, it.status.summary)));
        what.extend(trouble.messages.iter().map(|message| format!("{}: {message}", trouble.subject)));
        let differences = attempt.revision.iter().flat_map(|revision| &revision.differences).take(DIFFERENCES_SHOWN);
        what.extend(differences.map(|difference| format!("Changed in that revision: {difference}")));
        self.redact(workload, &mut what);
        let remedy = diagnosis.map_or_else(|| without_a_diagnosis(trouble), |it| it.status.remedy.clone());
        let subject = format!("{workload}, namespace {}", self.hooks.namespace);
        UndoneUpgrade { subject, what, remedy }
    }

    fn redact(&self, workload: &Reference, lines: &mut [String]) {
        let (namespace, none) = (&self.hooks.namespace, Labels::default());
        let owner = self.cluster.owner(workload.key(namespace));
        let (labels, notes) = owner.map_or((&none, &none), |owner| (&owner.pod_labels, &owner.notes));
        let policy = self.cluster.policy_for(namespace, labels, notes);
        for line in lines {
            policy.redact(line);
            *line = text::one_line(&text::sanitize(line), 700);
        }
    }
}

fn without_a_diagnosis(trouble: &Trouble) -> String {
    let logs = " Its log was deleted with the pod. To see the cause, upgrade again without --atomic or \
                --rollback-on-failure, or install poddiag's operator, which keeps the cause.";
    let logs = if trouble.is_a_crash { logs } else { "" };
    format!("Correct that in the chart or its values before the next upgrade.{logs}")
}

fn replica_set(name: &str) -> Reference {
    Reference::new("apps/v1", "ReplicaSet", name)
}
