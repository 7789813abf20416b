//! The failing revision, beside an earlier one.

use std::fmt;

use serde::Deserialize;

use super::Subject;
use crate::{
    diagnose::context::{History, Revision},
    model::{
        REVISION,
        spec::{ContainerSpec, PodSpec, PodTemplate},
    },
};

/// The way from an earlier revision to the failing one. It is shown as the subject of a sentence.
pub struct RolloutStep<'a> {
    pub from: &'a Revision,
    pub to: &'a Revision,
    pub spec_before: &'a PodSpec,
    pub spec_now: &'a PodSpec,
    is_one_step: bool,
}

impl<'a> RolloutStep<'a> {
    /// The container before and after.
    pub fn container(&self, name: &str) -> Option<(&'a ContainerSpec, &'a ContainerSpec)> {
        self.spec_before.container(name).zip(self.spec_now.container(name))
    }
}

impl fmt::Display for RolloutStep<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.is_one_step {
            write!(formatter, "The rollout of revision {}", self.to.number)
        } else {
            write!(formatter, "A rollout since revision {}", self.from.number)
        }
    }
}

impl Subject<'_> {
    /// From the revision before, which may have failed as well.
    pub fn last_rollout(&self) -> Option<RolloutStep<'_>> {
        self.rollout_from(self.revisions().len().checked_sub(2)?)
    }

    /// From the last revision that ran well. No fix takes a value from any other.
    pub fn since_it_ran_well(&self) -> Option<RolloutStep<'_>> {
        self.last_rollout()?;
        let steps: Vec<_> = self.revisions().iter().map(|(it, _)| (&*it.name, it.created)).collect();
        self.rollout_from(History::of(self.owner?, self.world.cluster, self.world.now).last_that_ran_well(&steps)?)
    }

    fn rollout_from(&self, index: usize) -> Option<RolloutStep<'_>> {
        let [(from, spec_before), between @ .., (to, spec_now)] = &self.revisions()[index..] else { return None };
        Some(RolloutStep { from, to, spec_before, spec_now, is_one_step: between.is_empty() })
    }

    /// Oldest first. Empty unless it has several, and the failing one is the newest.
    fn revisions(&self) -> &[(Revision, PodSpec)] {
        let with_its_spec = |revision: Revision| {
            let template = PodTemplate::deserialize(&revision.template).ok()?;
            Some((revision, template.spec))
        };
        let read = || {
            let owner = self.owner.filter(|it| it.this.rolls_out() && it.note(REVISION) != Some("1"))?;
            let revisions = self.is_of_the_newest_revision().then(|| self.world.revisions(owner))??;
            revisions.into_iter().map(with_its_spec).collect::<Option<Vec<_>>>()
        };
        self.revisions.get_or_init(|| read().unwrap_or_default())
    }
}
