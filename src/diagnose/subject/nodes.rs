//! Which nodes a pod could use.

use super::Subject;
use crate::{
    diagnose::symptoms::Symptom,
    model::{Name, Node, spec::PodSpec},
};

impl<'a> Subject<'a> {
    /// The spec and all nodes, unless a node has taken one of its pods. An autoscaler may have nodes that are not there yet.
    pub fn without_a_node(&self) -> Option<(&'a PodSpec, Vec<&'a Node>)> {
        let cluster = self.world.cluster;
        let is_unplaced = match self.failed.pod {
            Some(_) => self.no_node_fits(),
            None => self.failure.is_none() && cluster.pods_of(self.failed.workload.key()).all(|pod| pod.node.is_none()),
        };
        let nodes: Vec<_> = is_unplaced.then(|| cluster.nodes().collect())?;
        (!nodes.is_empty()).then_some((self.spec()?, nodes))
    }

    pub fn no_node_fits(&self) -> bool {
        self.symptoms.has(&Symptom::NoNodeFits)
    }
}

pub fn selects(spec: &PodSpec, node: &Node) -> bool {
    spec.node_selector.iter().all(|(key, value)| node.labels.get(key) == Some(value))
}

/// A taint of the node that the pod does not tolerate.
pub fn obstacle<'a>(spec: &PodSpec, node: &'a Node) -> Option<&'a (Name, Name)> {
    let tolerates = |key: &str, value: &str| {
        spec.tolerations.iter().any(|it| match &*it.operator {
            "Exists" => it.key.is_empty() || it.key == key,
            _ => it.key == key && it.value == value,
        })
    };
    node.taints.iter().find(|(key, value)| !tolerates(key, value))
}
