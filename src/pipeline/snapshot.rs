//! The way in for objects that were read once, where only some of them are asked about.

use std::sync::Arc;

use super::{Input, Pipeline, Settings};
use crate::{
    cluster::{Cluster, Object},
    diagnose::notice::{Patience, Subject},
    model::{ObjectKey, Pod, Time},
    record::{self, Recorder, Written},
};

impl Pipeline {
    pub fn for_snapshot(cluster: Cluster) -> Self {
        let settings =
            Settings { input: Input::Snapshot, patience: Patience::None, reads_logs: true, investigates: true };
        Self::new(settings, cluster, Recorder::new(record::Settings::WITHOUT_LIMITS))
    }

    /// Adds an object to the picture, without examining it.
    pub fn load(&mut self, object: Object, now: Time) {
        match object {
            Object::Diagnosis(diagnosis) => self.recorder.load(diagnosis),
            object => drop(self.cluster.apply(object, now)),
        }
    }

    /// Does for these pods and owners what a watch does for all that it lists.
    pub fn examine(&mut self, pods: &[Arc<Pod>], owners: &[ObjectKey], now: Time) {
        // In the order in which a watch would have shown them fail.
        let mut pods: Vec<_> = pods.iter().collect();
        pods.sort_by_key(|pod| pod.runs().map(|run| run.finished.unwrap_or(now)).max());
        for pod in &pods {
            self.open_past_runs(pod, now);
            self.look_at(Subject::Pod(pod.id), now);
        }
        for &key in owners {
            self.look_at(Subject::Owner(key), now);
        }
        self.search_for_child_kills_in(&pods, now);
    }

    /// Merges the findings into diagnoses, as if every write had landed at once.
    pub fn settle(&mut self, now: Time) {
        for settled in self.recorder.settle(&self.cluster, now) {
            let Some(after) = self.recorder.diagnosis(settled.key) else { continue };
            let before = settled.before.map(|before| before.unpack().into());
            self.on_written(&Written { before, after: after.unpack().into(), counted: Vec::new() });
        }
    }
}
