//! The failing revision, beside an earlier one.

use std::fmt;

use serde_json::Value;

use super::{
    Resource, Scene, Selection,
    json::{self, Json},
};
use crate::{
    diagnose::context::History,
    model::{REVISION, Time},
};

/// A ReplicaSet or ControllerRevision.
#[derive(Clone, Copy)]
pub(super) struct Revision<'a> {
    name: &'a str,
    pub number: i64,
    pub created: Option<Time>,
    pub pod_spec: &'a Value,
}

/// The way from an earlier revision to the failing one. It is shown as the subject of a sentence.
pub(super) struct Rollout<'a> {
    pub from: Revision<'a>,
    pub to: Revision<'a>,
    is_one_step: bool,
}

impl<'a> Rollout<'a> {
    /// The container before and after.
    pub fn container(&self, name: &str) -> Option<(&'a Value, &'a Value)> {
        json::container(self.from.pod_spec, name).zip(json::container(self.to.pod_spec, name))
    }
}

impl fmt::Display for Rollout<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.is_one_step {
            write!(formatter, "The rollout of revision {}", self.to.number)
        } else {
            write!(formatter, "A rollout since revision {}", self.from.number)
        }
    }
}

impl<'a> Scene<'a> {
    /// From the revision before, which may have failed as well.
    pub(super) fn last_rollout(&self) -> Option<Rollout<'a>> {
        let [.., from, to] = self.revisions()?[..] else { return None };
        Some(Rollout { from, to, is_one_step: true })
    }

    /// From the last revision that ran well. No fix takes a value from any other.
    pub(super) fn since_it_ran_well(&self) -> Option<Rollout<'a>> {
        let revisions = self.revisions()?;
        let steps: Vec<_> = revisions.iter().map(|it| (it.name, it.created.unwrap_or_default())).collect();
        let index = History::of(self.owner()?, self.cluster, self.now).last_that_ran_well(&steps)?;
        Some(Rollout { from: revisions[index], to: *revisions.last()?, is_one_step: index + 2 == revisions.len() })
    }

    /// The workload's revisions, oldest first, if it has several and the failing one is the newest.
    fn revisions(&self) -> Option<Vec<Revision<'a>>> {
        let owner = self.owner()?;
        if owner.note(REVISION) == Some("1") || !self.is_of_the_newest_revision() {
            return None;
        }
        let resource = match &*owner.this.kind {
            "Deployment" => Resource::ReplicaSet,
            "StatefulSet" | "DaemonSet" => Resource::ControllerRevision,
            _ => return None,
        };
        let labels = owner.selector.to_map().into_iter().collect();
        let objects = self.objects.list(resource, Selection::Labelled(labels))?.iter();
        let own =
            objects.filter(|it| it["metadata"]["ownerReferences"][0]["uid"].as_str() == owner.this.uid.as_deref());
        let mut revisions: Vec<_> = own.filter_map(revision).collect();
        revisions.sort_by_key(|revision| revision.number);
        Some(revisions)
    }
}

fn revision(object: &Value) -> Option<Revision<'_>> {
    let metadata = &object["metadata"];
    Some(Revision {
        name: object.name(),
        number: object["revision"].as_i64().or_else(|| metadata["annotations"][REVISION].text().parse().ok())?,
        created: metadata["creationTimestamp"].time(),
        pod_spec: object.pointer("/spec/template/spec").or(object.pointer("/data/spec/template/spec"))?,
    })
}
