//! The workload that is being checked, and the look-ups that several checks share.

mod belonging;
mod callees;
mod destination;
mod mounts;
pub mod names;
mod probes;
mod references;
mod resource;
mod rollouts;
mod servers;
mod settings;
mod sharing;
pub mod switches;
pub mod variables;

use std::cell::OnceCell;

pub use belonging::{belong_together, labels_of, labels_of_service, sets_apart};
pub use destination::{Call, Destination};
pub use mounts::{MountedVolume, is_a_shared_directory, speaks_of_data};
pub use probes::ProbeInSpec;
pub use references::one_of;
pub use resource::Resource;
pub use rollouts::RolloutStep;
use serde_json::Value;
pub use servers::{Server, explain_command};
pub use settings::Setting;
pub use sharing::{calls, may_be_called};
pub use variables::Lacking;

use super::{
    classify::Failed,
    context::Revision,
    edit::Edit,
    placement::Placement,
    symptoms::Symptoms,
    world::{Lookup, Planned, World},
};
use crate::{
    cause::Cause,
    cluster::{Kind, NewestRevision, custom, policy::PodPolicy},
    model::{
        Field, Owner, Role, Time, UnknownFields,
        spec::{ContainerSpec, Controller, PodSpec, PodTemplate},
    },
};

/// A controller with a pod template, a Job, or a bare pod.
pub struct Subject<'a> {
    pub world: &'a World<'a>,
    /// Without a failure, this has only the workload, and perhaps a pod and its container.
    pub failed: Failed<'a>,
    pub symptoms: &'a Symptoms,
    /// The failure's cause, and when the first failure of this episode happened.
    pub failure: Option<(&'a Cause, Time)>,
    pub owner: Option<&'a Owner>,
    spec: OnceCell<Option<&'a PodSpec>>,
    settings: OnceCell<Vec<Setting<'a>>>,
    revisions: OnceCell<Vec<(Revision, PodSpec)>>,
    placement: OnceCell<Option<Placement<'a>>>,
}

impl<'a> Subject<'a> {
    pub fn new(
        world: &'a World<'a>,
        failed: Failed<'a>,
        symptoms: &'a Symptoms,
        failure: Option<(&'a Cause, Time)>,
    ) -> Self {
        let owner = world.cluster.owner(failed.workload.object.key(world.namespace));
        let (spec, settings, revisions, placement) = Default::default();
        Self { world, failed, symptoms, failure, owner, spec, settings, revisions, placement }
    }

    /// What is known of it, if it is about to be deployed.
    pub fn planned(&self) -> Option<&'a Planned> {
        self.world.planned(&self.failed.workload.object)
    }

    /// The failing container's name.
    pub fn name(&self) -> &str {
        self.failed.name()
    }

    /// The failing container's place in the pod's spec.
    pub fn field(&self) -> Field {
        let is_init = self.failed.container.is_some_and(|container| container.role != Role::Main);
        Field::of(if is_init { "initContainers" } else { "containers" }).item(self.name())
    }

    /// The spec as it ran, with what admission added. Where the pod is gone or never was, its template.
    pub fn spec(&self) -> Option<&'a PodSpec> {
        *self.spec.get_or_init(|| {
            let Some(pod) = self.failed.pod else { return self.template() };
            match self.world.get::<PodTemplate>(Kind::Pod, &pod.name) {
                Lookup::Found(pod) => Some(&pod.spec),
                // The template costs a request of its own, so it is asked for only if the pod cannot be had.
                Lookup::Unknown if self.world.awaits(Kind::Pod, &pod.name) => None,
                _ => self.template(),
            }
        })
    }

    pub fn unknown_fields(&self) -> Option<&'a UnknownFields> {
        self.failed.pod.map(|pod| &pod.template.unknown).or_else(|| Some(&self.spec()?.unknown_fields))
    }

    /// The failing container.
    pub fn container(&self) -> Option<&'a ContainerSpec> {
        self.spec()?.container(&self.failed.container?.name)
    }

    /// The spec as the workload has it. `None` if the pod is of an older one, since this may be right already.
    pub fn template(&self) -> Option<&'a PodSpec> {
        let (workload, namespace) = (&self.failed.workload.object, self.world.namespace);
        if workload.kind == "Pod" {
            return Some(&self.world.get_in::<PodTemplate>(namespace, workload).found()?.spec);
        }
        self.is_of_the_newest_revision()
            .then(|| self.world.get_in::<Controller>(namespace, workload).found()?.spec.pod_spec())?
    }

    /// Where the workload has its pods' spec.
    pub fn pod_spec_field(&self) -> Field {
        self.failed.workload.object.pod_spec_field()
    }

    /// The whole workload, if this edit of its pod's spec holds for it too.
    pub fn workload_to_edit(&self, edit: &Edit) -> Option<Value> {
        let object = &self.failed.workload.object;
        let mut workload = self.template().and_then(|_| self.world.json(object))?;
        if object.kind == "Pod" {
            remove_the_token_volume(&mut workload["spec"]);
            return Some(workload);
        }
        let pod = self.failed.pod.and_then(|pod| self.world.json(&pod.reference()));
        let template = self.pod_spec_field().find(&workload)?;
        pod.is_none_or(|pod| edit.holds_for(&pod["spec"], template)).then_some(workload)
    }

    /// Whether the pod was made from the workload's template as it is now.
    pub fn is_of_the_newest_revision(&self) -> bool {
        let Some(pod) = self.failed.pod else { return true };
        let (cluster, object) = (self.world.cluster, &self.failed.workload.object);
        let Some(owner) = self.owner else {
            let custom = Kind::of(object).is_none().then(|| self.world.json(object)).flatten();
            return custom.is_some_and(|object| NewestRevision::of(&custom::owner(&object), cluster).has(pod));
        };
        let newest = NewestRevision::of(owner, cluster);
        match &*owner.this.kind {
            "CronJob" => true,
            // A saved Deployment may lack the status that counts its updated pods.
            "Deployment" => owner.rollout.is_observed && self.controller().is_some_and(|set| newest.is_made_by(set)),
            _ => newest.has(pod),
        }
    }

    pub fn is_known_to_be_outdated(&self) -> bool {
        self.owner.is_some() && !self.is_of_the_newest_revision()
    }

    /// What controls the failing pod itself, such as a ReplicaSet or Job.
    pub fn controller(&self) -> Option<&'a Owner> {
        let pod = self.failed.pod?;
        self.world.cluster.owner(pod.template.controller.as_ref()?.key(pod.namespace()))
    }

    /// The failing container's, where the spec sets them.
    pub fn user_and_group(&self) -> (Option<i64>, Option<i64>) {
        let Some((spec, container)) = self.spec().zip(self.container()) else { return (None, None) };
        let (own, of_the_pod) = (&container.security_context, &spec.security_context);
        (own.run_as_user.or(of_the_pod.run_as_user), own.run_as_group.or(of_the_pod.run_as_group))
    }

    pub fn user_in_words(&self) -> String {
        let without_one = if self.failed.lacks("securityContext") { "its own user" } else { "the image's user" };
        self.user_and_group().0.map_or(without_one.into(), |user| format!("user {user}"))
    }

    /// What keeps its pod off each node, unless a node has taken one of its pods.
    pub fn placement(&self) -> Option<&Placement<'a>> {
        self.placement.get_or_init(|| Placement::of(self)).as_ref()
    }

    pub fn policy(&self) -> PodPolicy<'a> {
        self.world.cluster.policy_of_either(self.world.namespace, self.failed.pod, self.owner)
    }

    /// The line that makes this edit, to follow a remedy.
    pub fn to_paste(&self, edit: &Edit) -> String {
        edit.to_paste(self.world.namespace, &self.failed.workload.object)
    }
}

/// The API server gives every pod a volume for its token, which its manifest does not have.
fn remove_the_token_volume(part: &mut Value) {
    match part {
        Value::Array(items) => {
            items.retain(|item| !item["name"].as_str().is_some_and(|name| name.starts_with("kube-api-access-")));
            items.iter_mut().for_each(remove_the_token_volume);
        }
        Value::Object(fields) => fields.values_mut().for_each(remove_the_token_volume),
        _ => {}
    }
}
