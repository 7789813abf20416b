//! Keeps the receivers' unended incidents in a ConfigMap of the operator's own.
//!
//! A mark is deleted with its diagnosis. Without this, the next leader could not know that an ending is owed.

use std::{
    borrow::Cow,
    io::{self, BufReader, BufWriter},
};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use futures::FutureExt;
use serde::{Deserialize, Serialize};
use tokio::task::JoinSet;

use super::subject::IncidentSummary;
use crate::{
    error::ApiError,
    k8s::OwnConfigMap,
    model::{Seconds, Time},
};

const KEY: &str = "unended.json.gz";
/// The least time between two requests.
const BATCH_PERIOD: Seconds = 3;
const PAUSE_AFTER_A_FAULT: Seconds = 15;

/// One incident that one receiver takes for open.
#[derive(Serialize, Deserialize)]
pub struct ArchivedIncident<'a> {
    pub incident: String,
    pub receiver: String,
    pub subject: Cow<'a, IncidentSummary>,
}

pub struct Archive {
    config_map: OwnConfigMap,
    /// The version that the ConfigMap holds. `None` until it has been read, before which nothing may replace it.
    saved: Option<u64>,
    /// One at most.
    request: JoinSet<Result<ArchiveReply, ApiError>>,
    not_before: Time,
    is_failing: bool,
    /// Why the last request failed, until that is reported.
    pub fault: Option<ApiError>,
}

enum ArchiveReply {
    Read(Option<Vec<u8>>),
    Saved(u64),
}

impl Archive {
    pub fn new(config_map: OwnConfigMap) -> Self {
        Self { config_map, saved: None, request: JoinSet::new(), not_before: 0, is_failing: false, fault: None }
    }

    /// Another leader may write it before our next term.
    pub fn reset(&mut self) {
        *self = Self::new(self.config_map.clone());
    }

    /// Takes the answer to the request, if it is in. Returns what the last leader left, once that has been read.
    pub fn take_answer(&mut self, now: Time) -> Option<Vec<u8>> {
        let answer = self.request.join_next().now_or_never()??.ok()?;
        self.is_failing = answer.is_err();
        match answer {
            Ok(ArchiveReply::Read(content)) => {
                self.saved = Some(0);
                return content;
            }
            Ok(ArchiveReply::Saved(version)) => self.saved = Some(version),
            Err(fault) => (self.fault, self.not_before) = (Some(fault), now + PAUSE_AFTER_A_FAULT),
        }
        None
    }

    /// Reads the ConfigMap first, and from then on brings it up to this version.
    pub fn start_request(&mut self, version: u64, content: impl FnOnce() -> Vec<u8>, now: Time) {
        if !self.request.is_empty() || now < self.not_before || self.saved == Some(version) {
            return;
        }
        let config_map = self.config_map.clone();
        if self.saved.is_none() {
            self.request.spawn(async move { config_map.read(KEY).await.map(ArchiveReply::Read) });
        } else {
            let content = content();
            self.request
                .spawn(async move { config_map.write(KEY, content).await.map(|()| ArchiveReply::Saved(version)) });
            self.not_before = now + BATCH_PERIOD;
        }
    }

    /// Whether waiting would get this version saved.
    pub fn is_behind(&self, version: u64) -> bool {
        self.saved != Some(version) && !self.is_failing
    }
}

/// A ConfigMap holds 1 MiB. Side by side, the records of one incident compress to little more than one.
pub fn encode(mut records: Vec<ArchivedIncident>) -> Vec<u8> {
    records.sort_by(|one, other| one.incident.cmp(&other.incident));
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    serde_json::to_writer(BufWriter::new(&mut gzip), &records).expect("names are JSON");
    gzip.finish().expect("it writes to memory")
}

pub fn decode(content: &[u8]) -> io::Result<Vec<ArchivedIncident<'static>>> {
    Ok(serde_json::from_reader(BufReader::new(GzDecoder::new(content)))?)
}
