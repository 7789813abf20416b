//! Whose a diagnosis is: the labels of its workload and namespace, and what follows from them.

use std::collections::BTreeMap;

use super::Origin;
use crate::{
    cluster::{Cluster, policy::PodPolicy},
    model::{Labels, Name, Owner, Pod},
};

/// The labels and annotations of a workload's pods.
#[derive(Clone, Default)]
pub struct PodMarks {
    labels: Labels,
    notes: Labels,
}

impl PodMarks {
    pub fn of(pod: &Pod) -> Self {
        Self { labels: pod.labels.clone(), notes: pod.template.notes.clone() }
    }
}

pub struct Ownership<'a> {
    cluster: &'a Cluster,
    namespace: Name,
    owner: Option<&'a Owner>,
    /// Absent once the workload and its pods are gone and forgotten.
    pods: Option<PodMarks>,
}

impl<'a> Ownership<'a> {
    /// `remembered` stands in for a pod that the cluster no longer has.
    pub fn of(origin: &Origin, remembered: Option<&PodMarks>, cluster: &'a Cluster) -> Self {
        let owner = origin.owner(cluster);
        let of_the_template =
            || owner.map(|owner| PodMarks { labels: owner.pod_labels.clone(), notes: owner.notes.clone() });
        let pods = origin.pod(cluster).map(PodMarks::of).or_else(|| remembered.cloned()).or_else(of_the_template);
        Self { cluster, namespace: origin.namespace.clone(), owner, pods }
    }

    pub fn is_known(&self) -> bool {
        self.pods.is_some()
    }

    /// Those of its pods, and over them its own.
    pub fn workload_labels(&self) -> BTreeMap<String, String> {
        let mut labels = self.pods.as_ref().map(|pods| pods.labels.to_map()).unwrap_or_default();
        labels.extend(self.owner.iter().flat_map(|owner| owner.labels.to_map()));
        labels
    }

    pub fn namespace_labels(&self) -> Labels {
        self.cluster.namespace(&self.namespace).map(|namespace| namespace.labels.clone()).unwrap_or_default()
    }

    /// The team label of the workload, or else of its pods, or else of its namespace.
    pub fn team(&self) -> Option<String> {
        let of_the_namespace = self.namespace_labels();
        let nearest_first = [
            self.owner.map(|owner| &owner.labels),
            self.pods.as_ref().map(|pods| &pods.labels),
            Some(&of_the_namespace),
        ];
        let mut values = nearest_first.into_iter().flatten().filter_map(|labels| labels.get(&self.cluster.team_label));
        values.find(|team| !team.is_empty()).map(Into::into)
    }

    pub fn helm_release(&self) -> Option<&'a str> {
        self.owner?.helm_release()
    }

    pub fn policy(&self) -> PodPolicy<'a> {
        let PodMarks { labels, notes } = self.pods.clone().unwrap_or_default();
        self.cluster.policy_for(&self.namespace, &labels, &notes)
    }
}
