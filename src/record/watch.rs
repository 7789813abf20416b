//! Keeps the entries in step with the watch of diagnoses.

use std::cmp::Ordering;

use super::{Recorder, SETTLE, entry::Entry};
use crate::{
    api::PodFailureDiagnosis,
    cluster::{Kind, Source},
    model::{Listing, Time},
};

impl Recorder {
    /// Takes a diagnosis that was added or modified.
    pub fn observe(&mut self, diagnosis: Box<PodFailureDiagnosis>, now: Time) {
        let key = diagnosis.key();
        let entry = self.entry_for(&diagnosis);
        let held = entry.stored.as_ref().and_then(|stored| stored.resource_version.as_deref());
        // Our own writes come back on the watch.
        if held.is_some() && held == diagnosis.metadata.resource_version.as_deref() {
            return;
        }
        entry.due = entry.due.min(now + SETTLE);
        entry.store_without_log(*diagnosis);
        self.on_stored(key);
    }

    /// Takes a diagnosis whole, for a command that shows it.
    pub fn load(&mut self, diagnosis: Box<PodFailureDiagnosis>) {
        let key = diagnosis.key();
        self.entry_for(&diagnosis).store(*diagnosis);
        self.on_stored(key);
    }

    fn entry_for(&mut self, diagnosis: &PodFailureDiagnosis) -> &mut Entry {
        let (namespace, name) = (diagnosis.namespace().into(), diagnosis.name().into());
        self.entries.get_or_add(namespace, name, diagnosis.container_key(), diagnosis.cause())
    }

    /// Takes a deletion, unless it is that of an earlier object of the same name.
    pub fn forget(&mut self, deleted: &PodFailureDiagnosis) {
        let Some(entry) = self.entries.get_mut(deleted.key()) else { return };
        if entry.stored.as_ref().is_some_and(|held| held.uid.as_deref() == deleted.metadata.uid.as_deref()) {
            entry.clear_stored();
            self.on_stored(deleted.key());
        }
    }

    /// Takes the end of a list. What it lacks may have been deleted unseen.
    pub fn keep_only(&mut self, source: &Source, listed: &Listing) {
        if source.kind != Kind::Diagnosis {
            return;
        }
        for (key, entry) in self.entries.iter_mut() {
            if entry.stored.is_some() && source.covers(&entry.namespace) && !listed.has(key) {
                // One that we created while the list was under way is missing from it too, so ask.
                (entry.needs_fetch, entry.due) = (true, 0);
            }
        }
    }

    /// Whether this version from the watch is newer than any that we have written or are writing.
    pub fn is_outside_edit(&self, diagnosis: &PodFailureDiagnosis) -> bool {
        let Some(entry) = self.entries.get(diagnosis.key()) else { return false };
        let may_be_our_own = entry.is_in_flight() || entry.errors > 0;
        !may_be_our_own && entry.compare_with_stored(diagnosis) == Some(Ordering::Greater)
    }
}
