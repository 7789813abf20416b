//! Which workload a pod belongs to.

use super::tasks;
use crate::{
    cluster::Cluster,
    model::{Labels, Name, Owner, Pod, Reference, Workload},
};

pub fn job_of(pod: &Pod) -> Option<&Reference> {
    pod.template
        .controller
        .as_ref()
        .filter(|controller| controller.kind == "Job" && controller.api_version == "batch/v1")
}

pub fn workload_of_pod(cluster: &Cluster, pod: &Pod) -> Workload {
    let namespace = pod.namespace();
    // The owner of a static pod is its node.
    let Some(controller) = pod.template.controller.as_ref().filter(|controller| controller.kind != "Node") else {
        return named(namespace, pod.reference(), tasks::of_bare_pod(pod).as_deref());
    };
    if let Some(owner) = cluster.owner_or_deleted(controller.key(namespace)) {
        return workload_of_owner(cluster, owner);
    }
    if let Some(name) = tasks::of_run(pod, controller) {
        return Workload { namespace: namespace.clone(), name, object: controller.clone(), grouped: true };
    }
    match guess_owner(pod, controller) {
        Some(owner) => single(cluster, namespace, owner),
        None if job_of(pod).is_some() => {
            named(namespace, controller.clone(), task_of_job(&pod.labels, controller).as_deref())
        }
        None => single(cluster, namespace, controller.clone()),
    }
}

pub fn workload_of_owner(cluster: &Cluster, owner: &Owner) -> Workload {
    let (namespace, this) = (&owner.namespace, owner.this.clone());
    match (&*this.kind, &owner.controller) {
        ("ReplicaSet" | "Job", Some(controller)) => single(cluster, namespace, (**controller).clone()),
        ("Job", None) if owner.generate_name.is_some() => named(namespace, this, owner.generate_name.as_deref()),
        ("Job", None) if owner.is_hook() => named(namespace, this, Some(tasks::without_revision(&owner.this.name))),
        ("Job", None) => named(namespace, this, task_of_job(&owner.pod_labels, &owner.this).as_deref()),
        _ => named(namespace, this, None),
    }
}

fn task_of_job(pod_labels: &Labels, job: &Reference) -> Option<String> {
    tasks::by_labels(pod_labels).or_else(|| tasks::stem(&job.name).map(Into::into))
}

fn single(cluster: &Cluster, namespace: &Name, mut object: Reference) -> Workload {
    object.uid = object.uid.take().or_else(|| cluster.owner(object.key(namespace))?.this.uid.clone());
    named(namespace, object, None)
}

fn named(namespace: &Name, object: Reference, group: Option<&str>) -> Workload {
    let group = group.map(|group| group.trim_end_matches(['-', '.'])).filter(|group| !group.is_empty());
    let name = Reference { name: group.map_or_else(|| object.name.clone(), Into::into), uid: None, ..object.clone() };
    Workload { namespace: namespace.clone(), name, object, grouped: group.is_some() }
}

/// Where the ReplicaSet or Job is not at hand, its generated name still gives its owner away.
fn guess_owner(pod: &Pod, controller: &Reference) -> Option<Reference> {
    let (stem, suffix) = controller.name.rsplit_once('-')?;
    let is_hash = |label| pod.labels.get(label).is_some_and(|hash| hash == suffix);
    match &*controller.kind {
        "ReplicaSet" if is_hash("pod-template-hash") => Some(Reference::new("apps/v1", "Deployment", stem)),
        "ReplicaSet" if is_hash("rollouts-pod-template-hash") => {
            Some(Reference::new("argoproj.io/v1alpha1", "Rollout", stem))
        }
        "Job" if tasks::is_named_by_its_schedule(&controller.name, pod.created) => {
            Some(Reference::new("batch/v1", "CronJob", stem))
        }
        _ => None,
    }
}
