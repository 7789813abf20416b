//! Ended runs that wait a moment for their log or a late Event. `patience` says for how long.

use std::{collections::HashMap, sync::Arc, time::Instant};

use super::LogKey;
use crate::{
    diagnose::{
        classify::{Log, Verdict},
        notice::EndedRun,
    },
    model::{DiagnosisKey, Name, ObjectKey, Pod, Shares, Time, Uid, Workload},
};

pub(super) struct WaitingRun {
    pub pod: Arc<Pod>,
    pub workload: Workload,
    pub ended: EndedRun,
    /// Whether the container's spec was seen to change while it ran, in a way that restarts it.
    pub was_edited: bool,
    /// When it ended, by our clock.
    pub at: Time,
    pub waits_since: Time,
    /// When it came in on a watch, if it did.
    pub noticed: Option<Instant>,
    /// The pod, its controller and its node. They and their Events are the run's evidence.
    pub related: Vec<ObjectKey>,
    pub log_key: LogKey,
    pub log_requested: Option<Time>,
    pub log: Log,
    pub has_tried_a_shorter_log: bool,
    pub state: RunState,
}

pub(super) enum RunState {
    /// It is new, or its evidence has changed.
    Unclassified,
    /// It is no failure, unless a late Event says otherwise.
    Harmless,
    /// It is a failure, and waits for its log, for late Events or for the runs before it.
    Failed(Box<Verdict>),
    /// Its cause was proven and is with the recorder. It waits only to add its log.
    Recorded { verdict: Box<Verdict>, diagnosis: DiagnosisKey },
}

impl WaitingRun {
    pub fn related_to(pod: &Pod) -> Vec<ObjectKey> {
        let controller = pod.template.controller.as_ref().map(|controller| controller.key(pod.namespace()));
        let node = pod.node.as_deref().map(ObjectKey::of_node);
        [Some(pod.key()), controller, node].into_iter().flatten().collect()
    }

    pub fn is_recorded(&self) -> bool {
        matches!(self.state, RunState::Recorded { .. })
    }

    /// Has it classified again at the next look.
    pub fn reconsider(&mut self) {
        if !self.is_recorded() {
            self.state = RunState::Unclassified;
        }
    }

    pub fn set_log(&mut self, log: Log) {
        self.log = log;
        self.reconsider();
    }
}

#[derive(Default)]
pub(super) struct WaitingRuns {
    /// Each pod's in the order of their numbers.
    by_pod: HashMap<Uid, Vec<WaitingRun>>,
    shares: Shares,
    /// For each diagnosis, the one recorded run that still waits for its log: only the newest failure's is stored.
    pub adding_log: HashMap<DiagnosisKey, LogKey>,
}

impl WaitingRuns {
    pub fn len(&self) -> usize {
        self.shares.total()
    }

    pub fn has_room(&self, namespace: &Name, places: usize) -> bool {
        self.shares.has_room(namespace, places)
    }

    pub fn pods(&self) -> Vec<Uid> {
        self.by_pod.keys().copied().collect()
    }

    /// The pod as last seen, even if it has been deleted since.
    pub fn pod(&self, id: Uid) -> Option<&Arc<Pod>> {
        Some(&self.by_pod.get(&id)?.first()?.pod)
    }

    fn of_pod(&self, id: Uid) -> &[WaitingRun] {
        self.by_pod.get(&id).map_or(&[], Vec::as_slice)
    }

    pub fn has(&self, pod: Uid, ended: &EndedRun) -> bool {
        self.of_pod(pod).iter().any(|run| run.ended.container == ended.container && run.ended.run.is_same(&ended.run))
    }

    pub fn run_mut(&mut self, key: &LogKey) -> Option<&mut WaitingRun> {
        self.by_pod.get_mut(&key.pod)?.iter_mut().find(|run| run.log_key == *key)
    }

    pub fn awaits_log(&self, key: &LogKey) -> bool {
        self.of_pod(key.pod).iter().filter(|run| run.log_key == *key).any(|run| match &run.state {
            RunState::Recorded { diagnosis, .. } => self.adding_log.get(diagnosis) == Some(key),
            _ => true,
        })
    }

    pub fn add(&mut self, run: WaitingRun) {
        self.shares.take(run.pod.namespace(), 1);
        let runs = self.by_pod.entry(run.pod.id).or_default();
        // A run is large, and a pod seldom has more than one waiting.
        runs.reserve_exact(1);
        runs.push(run);
        // An older run can come from the backlog after a newer one came from the watch.
        runs.sort_by_key(|run| run.ended.run.number);
    }

    /// Takes out a pod's runs, to be worked on and given to `put_back`.
    pub fn take(&mut self, pod: Uid) -> Vec<WaitingRun> {
        let runs = self.by_pod.remove(&pod).unwrap_or_default();
        if let Some(run) = runs.first() {
            self.shares.give_back(run.pod.namespace(), runs.len());
        }
        runs
    }

    pub fn put_back(&mut self, pod: Uid, runs: Vec<WaitingRun>) {
        if let Some(run) = runs.first() {
            self.shares.take(run.pod.namespace(), runs.len());
            self.by_pod.insert(pod, runs);
        }
    }

    /// A pod's reason for stopping can come an update after its containers' exit codes.
    pub fn update_pod(&mut self, pod: &Arc<Pod>) {
        for run in self.by_pod.get_mut(&pod.id).into_iter().flatten() {
            if run.pod.template != pod.template {
                run.related = WaitingRun::related_to(pod);
            }
            run.pod = pod.clone();
            run.reconsider();
        }
    }

    /// For when this object has changed, or has a new Event.
    pub fn reconsider(&mut self, object: ObjectKey) {
        let runs = self.by_pod.values_mut().flatten();
        runs.filter(|run| run.related.contains(&object)).for_each(WaitingRun::reconsider);
    }

    pub fn reconsider_all(&mut self) {
        self.by_pod.values_mut().flatten().for_each(WaitingRun::reconsider);
    }
}
