//! Webhooks. Each receiver has a `Channel` of its own, so a dead one holds up nothing else.
//!
//! `diagnoses` or `incidents` decides what is `News` to a receiver, `formats` puts that into a body, and `outbox` keeps
//! the bodies in order until `post` has handed them over. What has arrived is then stored in the diagnosis as a `Mark`.
//! What has not is `undelivered`, and is told again. An incident is `unended` until its ending has arrived, and the
//! `archive` keeps those for the next leader.

mod archive;
mod channel;
mod config;
mod diagnoses;
mod formats;
mod incidents;
mod mark;
mod news;
mod outbox;
mod post;
mod receiver;
mod subject;
#[cfg(test)]
mod tests;
mod undelivered;
mod unended;

use std::{future::poll_fn, path::Path, sync::Arc, task::Poll};

use self::{archive::Archive, channel::Channel, config::ConfigFile, post::Clients, receiver::Receiver};
use super::{QueueReport, Sink, View};
use crate::{
    error::{ApiError, Error},
    k8s::OwnConfigMap,
    model::{DiagnosisKey, Name, Time},
    record::Written,
    text,
};

/// Log directives that silence the libraries which would print a receiver's address at debug level.
pub const QUIET_LIBRARIES: &str = "reqwest=off,hyper_util=off,rustls=off,rustls_platform_verifier=off";

#[derive(Default)]
pub struct Webhooks {
    file: Option<ConfigFile>,
    cluster_name: Option<Name>,
    channels: Vec<Channel>,
    clients: Arc<Clients>,
    archive: Option<Archive>,
    is_leading: bool,
    ticked: Time,
}

impl Sink for Webhooks {
    fn on_written(&mut self, written: &Written, view: &View, now: Time) {
        if view.is_leader {
            self.channels.iter_mut().for_each(|channel| channel.on_written(written, view, now));
        }
    }

    fn on_take_over(&mut self, view: &View, now: Time) {
        self.is_leading = true;
        self.reset();
        for channel in &mut self.channels {
            channel.recall(&[], view);
            channel.catch_up(view, now, true);
        }
    }

    fn tick(&mut self, view: &View, now: Time) {
        if self.is_leading && !view.is_leader {
            // The new leader sends whatever is not stored as told.
            self.reset();
            self.is_leading = false;
        }
        if std::mem::replace(&mut self.ticked, now) == now {
            return;
        }
        if let Some(receivers) = self.file.as_mut().and_then(|file| file.reload(now)) {
            self.set_receivers(receivers);
            if view.is_leader {
                self.channels.iter_mut().for_each(|channel| channel.catch_up(view, now, false));
            }
        }
        if view.is_leader {
            self.keep_archive(view, now);
            self.channels.iter_mut().for_each(|channel| channel.tick(view, now));
        }
    }

    fn take_queue_report(&mut self) -> Option<QueueReport> {
        let dropped = self.channels.iter_mut().map(|channel| channel.outbox.take_dropped()).sum();
        Some(QueueReport { name: "webhooks", depth: self.queued(), dropped })
    }

    fn is_idle(&self) -> bool {
        self.queued() == 0 && !self.archive.as_ref().is_some_and(|archive| archive.is_behind(version(&self.channels)))
    }
}

impl Webhooks {
    pub fn start(path: &Path, cluster_name: Option<&str>) -> Result<Self, Error> {
        let (file, receivers) = ConfigFile::open(path)?;
        let mut webhooks = Self::default();
        webhooks.file = Some(file);
        let cluster_name = cluster_name.map(|name| text::one_line(&text::sanitize(name), 100));
        webhooks.cluster_name = cluster_name.as_deref().filter(|name| !name.is_empty()).map(Into::into);
        webhooks.set_receivers(receivers);
        Ok(webhooks)
    }

    /// Without a file of receivers, nothing is ever read from it or written to it.
    pub fn archive_in(&mut self, config_map: OwnConfigMap) {
        self.archive = self.file.is_some().then(|| Archive::new(config_map));
    }

    /// Why the archive could not be read or written, if that has happened since the last call.
    pub fn take_archive_fault(&mut self) -> Option<ApiError> {
        self.archive.as_mut()?.fault.take()
    }

    /// Forgets all that is not stored.
    fn reset(&mut self) {
        self.channels.iter_mut().for_each(Channel::reset);
        self.archive.iter_mut().for_each(Archive::reset);
    }

    fn keep_archive(&mut self, view: &View, now: Time) {
        if let Some(content) = self.archive.as_mut().and_then(|archive| archive.take_answer(now)) {
            self.recall(&content, view, now);
        }
        if let Some(archive) = &mut self.archive {
            archive.start_request(version(&self.channels), || archived(&self.channels), now);
        }
    }

    fn recall(&mut self, content: &[u8], view: &View, now: Time) {
        let records = archive::decode(content).unwrap_or_else(|error| {
            tracing::warn!("cannot read which incidents were left open, so deleted ones get no ending: {error}");
            Vec::new()
        });
        for channel in &mut self.channels {
            channel.recall(&records, view);
            channel.catch_up(view, now, false);
        }
    }

    /// One that keeps its name and format keeps its queue.
    fn set_receivers(&mut self, receivers: Vec<Receiver>) {
        let mut former = std::mem::take(&mut self.channels);
        for receiver in receivers {
            let channel = match former.iter().position(|channel| channel.can_serve(&receiver)) {
                Some(index) => former.swap_remove(index).with_receiver(receiver),
                None => Channel::new(receiver, self.cluster_name.clone()),
            };
            self.channels.push(channel);
        }
    }

    /// Starts on the next notice of each receiver that is free, and returns the lines to store for those that have arrived.
    pub fn start_requests(&mut self) -> Vec<(DiagnosisKey, String)> {
        self.channels.iter_mut().flat_map(|channel| channel.start_request(&self.clients)).collect()
    }

    /// Waits until some notice has arrived, or has been given up on.
    pub async fn next(&mut self) {
        poll_fn(|context| {
            let has_ended = self.channels.iter_mut().any(|channel| channel.poll_request(context).is_ready());
            if has_ended { Poll::Ready(()) } else { Poll::Pending }
        })
        .await
    }

    /// How many notices wait or are being sent.
    fn queued(&self) -> usize {
        self.channels.iter().map(|channel| channel.outbox.len()).sum()
    }
}

fn version(channels: &[Channel]) -> u64 {
    channels.iter().map(|channel| channel.outbox.unended.version()).sum()
}

fn archived(channels: &[Channel]) -> Vec<u8> {
    archive::encode(channels.iter().flat_map(Channel::records).collect())
}

impl Drop for Webhooks {
    fn drop(&mut self) {
        if self.queued() > 0 {
            tracing::warn!(notices = self.queued(), "stopping with webhook notices unsent; the next leader sends them");
        }
    }
}
