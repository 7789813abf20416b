//! What an investigator may look at: the failure, the cache, and the objects that it asks for.

use serde_json::Value;

use super::{Fix, Objects, Resource, fix::Proposal, json};
use crate::{
    cause::Cause,
    cluster::{Cluster, NewestRevision},
    diagnose::classify::Failed,
    model::{Owner, Time},
};

pub struct Scene<'a> {
    pub cause: &'a Cause,
    pub failed: Failed<'a>,
    /// The end of the container's log, or nothing.
    pub log: &'a str,
    /// When the first failure of this episode happened, as far as is known.
    pub failing_since: Time,
    pub now: Time,
    pub cluster: &'a Cluster,
    pub objects: Objects<'a>,
}

impl<'a> Scene<'a> {
    /// The failing container's name.
    pub(super) fn name(&self) -> &str {
        self.failed.name()
    }

    /// The spec as it ran, with what admission added. Where the pod is gone or never was, its template.
    pub(super) fn pod_spec(&self) -> Option<&'a Value> {
        let of_the_pod = self.failed.pod.and_then(|pod| self.objects.get(Resource::Pod, &pod.name));
        match of_the_pod {
            Some(pod) => Some(&pod["spec"]),
            None => self.editable().and_then(|(_, workload, pointer)| workload.pointer(pointer)),
        }
    }

    pub(super) fn container(&self) -> Option<&'a Value> {
        json::container(self.pod_spec()?, &self.failed.container?.name)
    }

    pub(super) fn config_map(&self, name: &str) -> Option<&'a Value> {
        self.objects.get(Resource::ConfigMap, name)
    }

    /// What the runtime, the kubelet or the program itself said of the failure in the pod's status.
    pub(super) fn message(&self) -> &'a str {
        let waiting = || Some(&*self.failed.pod?.status(self.name())?.waiting()?.message);
        self.failed.run.map(|run| &*run.message).or_else(waiting).unwrap_or_default()
    }

    pub(super) fn owner(&self) -> Option<&'a Owner> {
        self.cluster.owner(self.failed.workload.object.key(self.failed.namespace()))
    }

    /// Whether the pod was made from the workload's template as it is now. If not, the template may be right already.
    pub(super) fn is_of_the_newest_revision(&self) -> bool {
        let Some(owner) = self.owner() else { return false };
        let Some(pod) = self.failed.pod else { return true };
        let newest = NewestRevision::of(owner, self.cluster);
        match &*owner.this.kind {
            "CronJob" => true,
            // A saved Deployment may lack the status that counts its updated pods.
            "Deployment" => owner.rollout.is_observed && self.controller().is_some_and(|set| newest.is_made_by(set)),
            _ => newest.has(pod),
        }
    }

    /// What controls the failing pod itself, such as a ReplicaSet or Job.
    pub(super) fn controller(&self) -> Option<&'a Owner> {
        let pod = self.failed.pod?;
        self.cluster.owner(pod.template.controller.as_ref()?.key(pod.namespace()))
    }

    /// The workload, and where its pods' spec is in it.
    fn editable(&self) -> Option<(Resource, &'a Value, &'static str)> {
        let reference = &self.failed.workload.object;
        let resource = reference.kind.parse().ok()?;
        let pointer = match resource {
            Resource::Deployment | Resource::StatefulSet | Resource::DaemonSet => "/spec/template/spec",
            Resource::CronJob => "/spec/jobTemplate/spec/template/spec",
            _ => return None,
        };
        // Other projects have kinds of the same names.
        if *reference.api_version != resource.api().api_version || !self.is_of_the_newest_revision() {
            return None;
        }
        Some((resource, self.objects.get(resource, &reference.name)?, pointer))
    }

    /// The container as the workload's template has it, without what admission adds.
    pub(super) fn template_container(&self) -> Option<&'a Value> {
        let (_, workload, pointer) = self.editable()?;
        json::container(workload.pointer(pointer)?, self.name())
    }

    /// A fix to the workload's template. `change` must give up if the template lacks what the pod had.
    pub(super) fn fix_pod(&self, proposal: Proposal, change: impl FnOnce(&mut Value) -> Option<()>) -> Option<Fix> {
        let (resource, workload, pointer) = self.editable()?;
        proposal.replacing(resource, workload, pointer, change)
    }

    pub(super) fn fix_container(
        &self,
        proposal: Proposal,
        change: impl FnOnce(&mut Value) -> Option<()>,
    ) -> Option<Fix> {
        self.fix_pod(proposal, |spec| change(json::container_mut(spec, self.name())?))
    }
}
