//! Who else uses an object that a fix would change.
//!
//! Each function gives the words that follow the object's name, such as "is also used by Deployment/web". It gives
//! `None` only if nobody else is known to use it, and nothing that could tell was out of sight.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;

use super::{
    Resource, Scene,
    json::{self, Json},
    names,
};
use crate::{
    cluster::{Kind, template::PodSpec},
    diagnose::gather,
    model::{Owner, Pod},
};

const WORKLOADS: [Kind; 4] = [Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet, Kind::CronJob];
/// Each costs a request.
const PODS_READ: usize = 15;

/// A workload that has no pod just now, such as a nightly CronJob, uses its objects too.
pub(super) fn of_object(scene: &Scene, resource: Resource, name: &str) -> Option<String> {
    let (cluster, namespace, key) = (scene.cluster, scene.failed.namespace(), format!("{resource}/{name}"));
    // An old ReplicaSet or a finished Job starts no more pods.
    let is_in_use = |owner: &&Owner| match &*owner.this.kind {
        "ReplicaSet" => owner.rollout.wanted > 0,
        "Job" => owner.succeeded.is_none() && owner.failed.is_none(),
        _ => true,
    };
    let owners = cluster.owners().filter(|owner| owner.namespace == namespace).filter(is_in_use);
    let users = owners.filter(|owner| owner.references.get(&key).is_some());
    let users = users.map(|owner| gather::workload_of_owner(cluster, owner).name.to_string());

    // For a bare pod, or one of another project's controller, there is only the pod to read.
    let has_no_template =
        |pod: &Pod| pod.template.controller.as_ref().is_none_or(|it| cluster.owner(it.key(namespace)).is_none());
    let uses_it = |spec: &Value| PodSpec::deserialize(spec).is_ok_and(|spec| spec.references().get(&key).is_some());
    let mut found = among_pods(scene, has_no_template, uses_it);
    found.users.extend(users.filter(|user| *user != scene.failed.workload.name.to_string()));
    // Of saved files, only what they hold is judged.
    found.is_partial |=
        cluster.has_listed(Kind::Pod, namespace) && !WORKLOADS.iter().all(|&it| cluster.has_listed(it, namespace));
    found.words()
}

/// Only a client that works shows that the Service does.
pub(super) fn of_service(scene: &Scene, name: &str) -> Option<String> {
    let service = scene.cluster.services.get(scene.failed.namespace(), name)?;
    among_pods(scene, |pod| pod.is_working(scene.now) && !service.selects(&pod.labels), |spec| calls(spec, name))
        .words()
}

/// Whether replicas of the failing workload itself work with the object as it is.
pub(super) fn with_its_own_pods(scene: &Scene) -> Option<String> {
    let mut pods = scene.cluster.pods_of(scene.failed.workload.key());
    pods.find(|pod| pod.is_working(scene.now)).map(|pod| format!("works as it is for pod {}", pod.name))
}

#[derive(Default)]
struct Found {
    users: BTreeSet<String>,
    is_partial: bool,
}

impl Found {
    fn words(self) -> Option<String> {
        if self.users.is_empty() {
            self.is_partial.then(|| "may also be used by workloads that were not read".into())
        } else {
            Some(format!("is also used by {}", names::list(self.users)))
        }
    }
}

/// Reads one of the chosen pods for each other workload of the namespace.
fn among_pods(scene: &Scene, is_chosen: impl Fn(&Pod) -> bool, uses_it: impl Fn(&Value) -> bool) -> Found {
    let pods = scene.cluster.pods().filter(|pod| *pod.namespace() == scene.failed.namespace() && !pod.is_finished());
    let mut examples = BTreeMap::new();
    for pod in pods.filter(|pod| is_chosen(pod)) {
        let example = examples.entry(gather::workload_of_pod(scene.cluster, pod).name.to_string()).or_insert(&pod.name);
        // Each round of an investigation must ask for the same one.
        *example = (*example).min(&pod.name);
    }
    examples.remove(&scene.failed.workload.name.to_string());

    let mut found = Found { is_partial: examples.len() > PODS_READ, ..Found::default() };
    for (workload, pod) in examples.into_iter().take(PODS_READ) {
        match scene.objects.get(Resource::Pod, pod) {
            Some(pod) => found.users.extend(uses_it(&pod["spec"]).then_some(workload)),
            None => found.is_partial = true,
        }
    }
    found
}

/// Whether a variable or argument of the pod names this Service as a host.
fn calls(pod_spec: &Value, service: &str) -> bool {
    let names_it = |text: &str| {
        let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"-._".contains(c));
        words.any(|word| word.split('.').next() == Some(service))
    };
    json::containers(pod_spec).any(|container| {
        let values = container["env"].items().iter().map(|entry| &entry["value"]);
        values.chain(container["command"].items()).chain(container["args"].items()).map(Json::text).any(names_it)
    })
}
