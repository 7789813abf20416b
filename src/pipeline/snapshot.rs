//! The way in for objects that were read once, where only some of them are asked about.

use std::sync::Arc;

use super::{Input, Pipeline, Settings};
use crate::{
    cluster::{Cluster, Object},
    diagnose::notice::{Patience, SuspectId},
    model::{ObjectKey, Pod, Time},
    record::{self, Recorder},
};

impl Pipeline {
    pub fn for_snapshot(cluster: Cluster) -> Self {
        let settings =
            Settings { input: Input::Snapshot, patience: Patience::None, reads_logs: true, investigates: true };
        Self::new(settings, cluster, Recorder::new(record::RecorderSettings::WITHOUT_LIMITS))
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
            self.look_at(SuspectId::Pod(pod.id), now);
        }
        for &key in owners {
            self.look_at(SuspectId::Owner(key), now);
        }
        self.search_for_child_kills_in(&pods, now);
    }

    /// Merges the findings into diagnoses, as if every write had landed at once. Says whether any has changed.
    pub fn settle(&mut self, now: Time) -> bool {
        let settled = self.recorder.settle(&self.cluster, now);
        let has_changed = !settled.is_empty();
        for settled in settled {
            let Some(after) = self.recorder.diagnosis(settled.key) else { continue };
            self.ask_what_changed(settled.before.map(|before| before.unpack()).as_ref(), &after.unpack());
        }
        has_changed
    }
}
