//! Who else uses an object that a fix would change.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Resource, Scene, Selection, json::Json, names};
use crate::{cluster::Kind, diagnose::gather};

/// A workload that has no pod just now, such as a nightly CronJob, uses an object too.
const TEMPLATES: [(Kind, Resource, &str); 4] = [
    (Kind::Deployment, Resource::Deployment, "/spec/template/spec"),
    (Kind::StatefulSet, Resource::StatefulSet, "/spec/template/spec"),
    (Kind::DaemonSet, Resource::DaemonSet, "/spec/template/spec"),
    (Kind::CronJob, Resource::CronJob, "/spec/jobTemplate/spec/template/spec"),
];

/// The words that follow the object's name, such as "is also used by Deployment/web". `None` only if it is known
/// that no other workload has a pod spec that `uses` it.
pub(super) fn with_others(scene: &Scene, uses: impl Fn(&Value) -> bool) -> Option<String> {
    let (mut users, mut is_unknown) = (BTreeSet::new(), false);
    for (workload, pod_spec) in neighbours(scene) {
        is_unknown |= pod_spec.is_none();
        users.extend(pod_spec.is_some_and(&uses).then_some(workload));
    }
    if users.is_empty() {
        is_unknown.then(|| "may also be used by a workload that could not be read".into())
    } else {
        Some(format!("is also used by {}", names::list(users)))
    }
}

/// Each other workload of the namespace, with the spec of its pods if that can be read.
fn neighbours<'a>(scene: &Scene<'a>) -> Vec<(String, Option<&'a Value>)> {
    let (cluster, namespace, own) = (scene.cluster, scene.failed.namespace(), scene.failed.workload);
    let is_live = cluster.has_listed(Kind::Pod, namespace);
    let (mut neighbours, mut seen) = (Vec::new(), BTreeSet::from([own.name.to_string()]));
    for (kind, resource, pointer) in TEMPLATES {
        let of_the_kind = cluster.owners().filter(|it| it.namespace == namespace && *it.this.kind == kind.to_string());
        let others: Vec<_> = of_the_kind.filter(|it| seen.insert(it.this.to_string())).collect();
        if is_live && !cluster.has_listed(kind, namespace) {
            neighbours.push((kind.to_string(), None));
        }
        for other in others {
            let all = scene.objects.list(resource, Selection::All).unwrap_or_default();
            let object = all.iter().find(|object| other.this.name == object.name());
            neighbours.push((other.this.to_string(), object.and_then(|object| object.pointer(pointer))));
        }
    }
    // For a Job, a bare pod or another project's controller, one pod stands in for the template.
    for pod in cluster.pods().filter(|pod| *pod.namespace() == namespace && !pod.is_finished()) {
        let workload = gather::workload_of_pod(cluster, pod).name.to_string();
        if seen.insert(workload.clone()) {
            neighbours.push((workload, scene.objects.get(Resource::Pod, &pod.name).map(|pod| &pod["spec"])));
        }
    }
    neighbours
}

pub(super) fn of_account(scene: &Scene, account: &str) -> Option<String> {
    with_others(scene, |pod_spec| pod_spec["serviceAccountName"].as_str().unwrap_or("default") == account)
}

pub(super) fn of_claim(scene: &Scene, claim: &str) -> Option<String> {
    let is_it = |volume: &Value| volume["persistentVolumeClaim"]["claimName"] == claim;
    with_others(scene, |pod_spec| pod_spec["volumes"].items().iter().any(is_it))
}

/// Whether replicas of the failing workload itself work with the object as it is.
pub(super) fn with_its_own_pods(scene: &Scene) -> Option<String> {
    let mut ready = scene.cluster.pods_of(scene.failed.workload.key()).filter(|pod| pod.is_serving());
    ready.find(|pod| pod.runs().all(|run| run.exit_code == 0)).map(|pod| format!("works as it is for pod {}", pod.name))
}
