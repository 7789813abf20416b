//! An object that is checked by itself.

use std::any::Any;

use kube::core::ObjectMeta;
use serde::{Deserialize, de::DeserializeOwned};

use crate::{
    cluster::Kind,
    diagnose::{
        review::Place,
        world::{Planned, World},
    },
    model::{Field, Owner, Pod, Reference, Route, Seconds, spec::StatusCondition},
    text,
};

pub struct Resource<'a> {
    pub world: &'a World<'a>,
    pub this: &'a Reference,
    /// `None` for a kind of another project.
    pub kind: Option<Kind>,
}

impl<'a> Resource<'a> {
    pub fn new(world: &'a World<'a>, this: &'a Reference) -> Self {
        Self { world, this, kind: Kind::of(this) }
    }

    /// The whole object, if it is of this kind.
    pub fn as_a<T: DeserializeOwned + Any + Send + Sync>(&self, kind: Kind) -> Option<&'a T> {
        (self.kind == Some(kind)).then(|| self.world.get(kind, &self.this.name).found())?
    }

    pub fn as_a_route(&self) -> Option<&'a Route> {
        self.kind.filter(|kind| kind.is_a_route())?;
        self.world.cluster.routes.get(&self.this.key(self.world.namespace))
    }

    pub fn as_an_owner(&self) -> Option<&'a Owner> {
        self.kind.filter(|kind| kind.is_owner())?;
        self.world.cluster.owner(self.this.key(self.world.namespace))
    }

    /// None, unless it is a claim.
    pub fn pods_that_mount_it(&self) -> Vec<&'a Pod> {
        let is_a_claim = self.kind == Some(Kind::PersistentVolumeClaim);
        if is_a_claim { self.world.cluster.pods_that_mount(self.world.namespace, &self.this.name) } else { Vec::new() }
    }

    /// What is known of it, if it is about to be deployed.
    pub fn planned(&self) -> Option<&'a Planned> {
        self.world.planned(self.this)
    }

    pub fn place(&self, field: Field) -> Place {
        Place::in_object(self.this.clone(), field)
    }

    /// Zero where that is unknown.
    pub fn age(&self, metadata: &ObjectMeta) -> Seconds {
        metadata.creation_timestamp.as_ref().map_or(0, |time| self.world.now - time.0.as_second())
    }

    /// Its newest Warning, as a sentence.
    pub fn warning(&self) -> Option<String> {
        let event = self.world.warning_about(self.this)?;
        Some(format!("Its last Warning is {}: {}.", event.reason, event.message.trim_end_matches('.')))
    }

    /// Those of its status that are about its present spec. A route has them for each of its parents.
    pub fn conditions(&self) -> Vec<StatusCondition> {
        let object = self.world.json_that_mentions(self.this, "\"conditions\"").unwrap_or_default();
        let parts = object["status"]["parents"].as_array().into_iter().flatten().chain([&object["status"]]);
        let all = parts.filter_map(|part| part["conditions"].as_array()).flatten();
        let generation = object["metadata"]["generation"].as_i64();
        let is_current =
            |it: &StatusCondition| it.observed_generation.zip(generation).is_none_or(|(seen, now)| seen >= now);
        all.filter_map(|it| StatusCondition::deserialize(it).ok()).filter(is_current).collect()
    }

    /// The flag that makes a command look in its namespace, if it has one.
    pub fn namespace_flag(&self) -> String {
        if self.world.namespace.is_empty() {
            String::new()
        } else {
            format!(" -n {}", text::shell_word(self.world.namespace))
        }
    }

    /// As kubectl takes it.
    pub fn for_kubectl(&self) -> String {
        text::shell_word(&format!("{}/{}", self.this.kind.to_lowercase(), self.this.name)) + &self.namespace_flag()
    }
}
