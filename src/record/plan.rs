//! Chooses the request that brings the API server up to date with an entry.

use super::{
    RESYNC_PERIOD, Stored, WriteAction,
    desired::{Context, Desired},
    entry::Entry,
    ledger::FailureId,
    write,
};
use crate::model::Time;

pub(super) struct WritePlan {
    pub action: WriteAction,
    /// The indices of the pending findings that the request counts, in order.
    pub counted: Vec<usize>,
}

impl WritePlan {
    fn counting_nothing(action: WriteAction) -> Self {
        Self { action, counted: Vec::new() }
    }
}

impl Entry {
    /// `None` if the server is up to date.
    pub fn plan(&mut self, context: &Context) -> Option<WritePlan> {
        if self.needs_fetch {
            return Some(WritePlan::counting_nothing(WriteAction::Fetch));
        }
        if let Some(stored) = &self.stored {
            let stays_resolved = !stored.is_active && self.pending.is_empty();
            if self.is_evicted || stays_resolved && context.now >= self.expiry(stored, context) {
                let version = stored.resource_version.as_deref().map(Into::into);
                return Some(WritePlan::counting_nothing(WriteAction::Delete { version }));
            }
            if stays_resolved && self.notified.is_empty() {
                return None;
            }
        }
        let stored = self.unpacked();
        let Desired { diagnosis, counted } = self.desired(stored.clone(), context)?;
        let action = match &stored {
            None => WriteAction::Create(diagnosis.into()),
            Some(stored) if *stored == diagnosis => return None,
            Some(stored) => WriteAction::Patch(write::patch(stored, &diagnosis)),
        };
        Some(WritePlan { action, counted })
    }

    /// When time alone could next change an entry that is up to date.
    pub fn next_look(&self, context: &Context) -> Time {
        let deadlines = match self.stored.as_deref() {
            Some(stored) if stored.is_active => self.deadlines(stored, context).to_vec(),
            Some(resolved) => vec![Some(self.expiry(resolved, context))],
            None => Vec::new(),
        };
        let ahead = deadlines.into_iter().flatten().filter(|deadline| *deadline > context.now);
        ahead.fold(context.now + RESYNC_PERIOD, Time::min)
    }

    /// From when nothing that it counted could be counted anew once it is gone.
    fn expiry(&self, resolved: &Stored, context: &Context) -> Time {
        let mut last = resolved.state_changed.max(resolved.last_seen);
        // A node whose clock is ahead stamps ends that stay within the retention for longer.
        for (pod, failure) in self.ledger.failures() {
            if let FailureId::Run { finished, .. } = failure
                && context.cluster.pod(pod).is_some()
            {
                last = last.max(finished);
            }
        }
        last.saturating_add(context.settings.retention).saturating_add(1)
    }
}
