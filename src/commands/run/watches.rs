//! Which watches have delivered, and which are broken.

use std::collections::HashSet;

use crate::{
    cluster::{Kind, Source, Update},
    error::ApiError,
};

pub struct Watches {
    /// The sources whose first list is not in yet.
    unlisted: HashSet<Source>,
    broken: HashSet<Source>,
    /// Those of the broken ones that have been answered with a 404 since they broke.
    not_found: HashSet<Source>,
}

impl Watches {
    pub fn new(sources: Vec<Source>) -> Self {
        Self { unlisted: sources.into_iter().collect(), broken: HashSet::new(), not_found: HashSet::new() }
    }

    pub fn on_update(&mut self, update: &Update) {
        match update {
            Update::Listed(source, _) => {
                self.unlisted.remove(source);
            }
            Update::Failed { source, error } => self.on_failure(source, error),
            Update::Recovered(source) => {
                self.broken.remove(source);
                self.not_found.remove(source);
            }
            Update::Applied { .. } | Update::Deleted(_) | Update::Undecodable { .. } => {}
        }
    }

    fn on_failure(&mut self, source: &Source, error: &ApiError) {
        self.broken.insert(source.clone());
        if error.is_not_found() {
            self.not_found.insert(source.clone());
        }
    }

    pub fn are_all_listed(&self) -> bool {
        self.unlisted.is_empty()
    }

    pub fn broken(&self, kind: Kind) -> Vec<Source> {
        self.broken.iter().filter(|source| source.kind == kind).cloned().collect()
    }

    pub fn lost_its_crd(&self, source: &Source) -> bool {
        self.not_found.contains(source)
    }
}
