//! Keeps the number of diagnoses within bounds, so that a cluster on fire does not also fill its etcd.

use std::collections::HashMap;

use super::{OLD_NEWS, Recorder, entry::Entry};
use crate::{
    api::Severity,
    cluster::Cluster,
    model::{DiagnosisKey, Name, Pod, Time},
};

/// A cap that was reached.
#[derive(Clone)]
pub struct CapHit {
    /// The namespace that lost a diagnosis by it.
    pub namespace: Name,
    pub scope: CapScope,
    pub limit: usize,
    pub effect: CapEffect,
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum CapScope {
    Namespace,
    Cluster,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CapEffect {
    /// A resolved or routine diagnosis made way.
    DeletedOld,
    DeletedOpen,
    DroppedNew,
}

/// How much a diagnosis would be missed, the least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Worth {
    Resolved,
    Routine,
    /// A task whose failure is no longer news.
    OldTask,
    Task,
    /// It cannot reach something else.
    Victim,
    Failure,
    /// Others cannot reach it.
    Root,
}

impl Recorder {
    /// Whether the diagnosis with this key may be created, perhaps in place of one that is worth less.
    pub(super) fn admit(&mut self, key: DiagnosisKey, cluster: &Cluster, now: Time) -> bool {
        for scope in [CapScope::Namespace, CapScope::Cluster] {
            // The new diagnosis has an entry too, so with no more entries than the limit there is no need to count.
            if self.entries.len() <= self.limit(scope) {
                continue;
            }
            let Some(hit) = self.make_room(key, scope, cluster, now) else { continue };
            let is_refused = hit.effect == CapEffect::DroppedNew;
            self.cap_hits.push(hit);
            if is_refused {
                return false;
            }
        }
        true
    }

    /// `None` if there was room.
    fn make_room(&mut self, key: DiagnosisKey, scope: CapScope, cluster: &Cluster, now: Time) -> Option<CapHit> {
        let new = self.entries.get(key)?;
        let (namespace, limit) = (new.namespace.clone(), self.limit(scope));
        let worth = self.worth_of_a_new_one(new, cluster, now);
        // Counting takes a pass over all diagnoses, so a refusal stands until the next tick, for all that are no better.
        if let Some((_, refusal)) = self.refusals.get(&namespace).filter(|(refused, _)| worth <= *refused) {
            return Some(refusal.clone());
        }
        if self.under_cap(scope, &namespace).count() < limit {
            return None;
        }
        let evicted = self.least_missed(scope, &namespace, worth, now);
        let Some((entry, its_worth)) = evicted.and_then(|(key, worth)| Some((self.entries.get_mut(key)?, worth)))
        else {
            let refusal = CapHit { namespace: namespace.clone(), scope, limit, effect: CapEffect::DroppedNew };
            self.refusals.insert(namespace, (worth, refusal.clone()));
            return Some(refusal);
        };
        (entry.is_evicted, entry.due) = (true, 0);
        let effect = if its_worth <= Worth::Routine { CapEffect::DeletedOld } else { CapEffect::DeletedOpen };
        Some(CapHit { namespace: entry.namespace.clone(), scope, limit, effect })
    }

    fn limit(&self, scope: CapScope) -> usize {
        match scope {
            CapScope::Namespace => self.settings.max_per_namespace,
            CapScope::Cluster => self.settings.max_in_cluster,
        }
    }

    /// The diagnoses that take up room under this cap.
    fn under_cap(&self, scope: CapScope, namespace: &Name) -> impl Iterator<Item = (DiagnosisKey, &Entry)> {
        self.entries.iter().filter(move |(_, entry)| {
            let is_in_scope = scope == CapScope::Cluster || entry.namespace == *namespace;
            is_in_scope && !entry.is_evicted && (entry.stored.is_some() || entry.is_in_flight())
        })
    }

    /// The diagnosis that should make way for a new one of this worth. An open one of another namespace does so only
    /// if that namespace has the most, so that a few cannot keep the cluster's cap to themselves.
    fn least_missed(&self, scope: CapScope, namespace: &Name, new: Worth, now: Time) -> Option<(DiagnosisKey, Worth)> {
        // History must not push out anything: what was pushed out would come back from old statuses at each start.
        if new == Worth::Resolved {
            return None;
        }
        let fullest = self.fuller_namespace(scope, namespace).filter(|_| new > Worth::Routine);
        let candidates = self.under_cap(scope, namespace).filter_map(|(key, entry)| {
            let stored = entry.stored.as_ref().filter(|_| entry.pending.is_empty())?;
            let worth = worth_of_a_stored_one(entry, now)?;
            let gives_way = worth <= Worth::Routine
                || entry.namespace == *namespace && worth < new
                || Some(&entry.namespace) == fullest.as_ref() && worth < Worth::Root;
            gives_way.then_some((worth, stored.last_seen, key))
        });
        candidates.min().map(|(worth, _, key)| (key, worth))
    }

    /// The namespace with the most diagnoses, if it would not have fewer than this one after giving up one.
    fn fuller_namespace(&self, scope: CapScope, namespace: &Name) -> Option<Name> {
        let mut counts: HashMap<&Name, usize> = HashMap::new();
        for (_, entry) in self.under_cap(scope, namespace) {
            *counts.entry(&entry.namespace).or_default() += 1;
        }
        let own = counts.get(namespace).copied().unwrap_or(0);
        let (fullest, count) = counts.into_iter().max_by_key(|(name, count)| (*count, *name))?;
        (count > own + 1).then(|| fullest.clone())
    }

    fn worth_of_a_new_one(&self, entry: &Entry, cluster: &Cluster, now: Time) -> Worth {
        let Some(finding) = entry.pending.iter().rfind(|finding| now - finding.at < OLD_NEWS) else {
            return Worth::Resolved;
        };
        if finding.severity.map_or(finding.verdict.cause.is_routine(), |declared| declared == Severity::Info) {
            Worth::Routine
        } else if entry.is_a_task {
            Worth::Task
        } else if finding.pod.as_ref().is_some_and(|pod| self.is_needed_by_others(pod, cluster)) {
            Worth::Root
        } else if finding.dependency.is_some() {
            Worth::Victim
        } else {
            Worth::Failure
        }
    }

    /// Whether other pods fail because they cannot reach a Service of this one.
    pub fn is_needed_by_others(&self, pod: &Pod, cluster: &Cluster) -> bool {
        let mut services = cluster.services.selecting(pod.namespace(), &pod.labels);
        services.any(|service| self.entries.is_a_dependency(service.key()))
    }
}

fn worth_of_a_stored_one(entry: &Entry, now: Time) -> Option<Worth> {
    let stored = entry.stored.as_ref()?;
    Some(if !entry.is_active() {
        Worth::Resolved
    } else if stored.severity == Severity::Info {
        Worth::Routine
    } else if entry.is_a_task {
        if now - stored.last_seen < OLD_NEWS { Worth::Task } else { Worth::OldTask }
    } else if stored.victims > 0 {
        Worth::Root
    } else if stored.dependency.is_some() {
        Worth::Victim
    } else {
        Worth::Failure
    })
}
