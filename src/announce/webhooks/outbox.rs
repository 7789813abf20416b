//! One receiver's notices. They leave one at a time, so those of one lane keep their order.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use tokio::time::Instant;

use super::{mark::Mark, subject::IncidentSummary, undelivered::Undelivered, unended::Unended};
use crate::{
    announce::Transition,
    model::{DiagnosisKey, Digest, FairQueue, Name, Shares, Time},
};

/// The places for notices, which the lanes share.
pub const QUEUED_NOTICES: usize = 1000;
pub const RETRIES_FOR: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub struct Outbox {
    queue: FairQueue<Notice>,
    shares: Shares,
    /// How many in the queue have no body.
    only_marks: usize,
    under_way: Option<Notice>,
    /// The incidents whose opening has not arrived. Nothing that follows on it is sent.
    lost: HashSet<Digest>,
    undelivered: Undelivered,
    pub unended: Unended,
    arrived: Vec<(DiagnosisKey, Mark)>,
    dropped: u64,
}

pub struct Notice {
    lane: Name,
    /// Absent where there are only marks to store, once all before them have arrived.
    body: Option<String>,
    /// A digest has several.
    parts: Vec<NoticePart>,
    expires: Instant,
}

/// What a notice means for one incident.
pub struct NoticePart {
    pub incident: Digest,
    /// Absent when diagnoses join it without a word.
    pub news: Option<(Transition, IncidentSummary)>,
    pub marks: Vec<(DiagnosisKey, Mark)>,
}

impl Notice {
    pub fn new(lane: &Name, body: Option<String>, parts: Vec<NoticePart>) -> Self {
        Self { lane: lane.clone(), body, parts, expires: Instant::now() + RETRIES_FOR }
    }
}

impl NoticePart {
    fn opens(&self) -> bool {
        matches!(self.news, Some((Transition::Opened | Transition::Reopened, _)))
    }

    fn ends(&self) -> bool {
        matches!(self.news, Some((Transition::Resolved, _)))
    }
}

impl Outbox {
    /// How many notices the receiver has yet to get.
    pub fn len(&self) -> usize {
        self.queue.len() - self.only_marks + usize::from(self.under_way.is_some())
    }

    pub fn has_room(&self, lane: &Name) -> bool {
        self.shares.has_room(lane, QUEUED_NOTICES)
    }

    pub fn has_lost(&self, incident: Digest) -> bool {
        self.lost.contains(&incident)
    }

    /// For an incident that will have no ending, or will be opened anew.
    pub fn forget(&mut self, incident: Digest) {
        self.lost.remove(&incident);
    }

    pub fn push(&mut self, notice: Notice) {
        notice.parts.iter().filter(|part| part.ends()).for_each(|part| self.unended.on_ending_queued(part.incident));
        self.shares.take(&notice.lane, 1);
        self.only_marks += usize::from(notice.body.is_none());
        self.queue.push(&notice.lane.clone(), notice);
    }

    /// The next body to send, and until when to try. `on_arrived` or `on_failed` must follow.
    pub fn start_next(&mut self) -> Option<(String, Instant)> {
        while self.under_way.is_none() {
            let mut notice = self.queue.pop_among(|_| true)?;
            self.shares.give_back(&notice.lane, 1);
            self.only_marks -= usize::from(notice.body.is_none());
            notice.parts.retain(|part| !self.follows_a_lost_opening(part));
            let (body, expires) = (notice.body.take().filter(|_| !notice.parts.is_empty()), notice.expires);
            self.under_way = Some(notice);
            match body {
                Some(body) => return Some((body, expires)),
                None => self.on_arrived(),
            }
        }
        None
    }

    fn follows_a_lost_opening(&mut self, part: &NoticePart) -> bool {
        if part.ends() && self.lost.remove(&part.incident) {
            self.undelivered.remove(part.incident);
            self.unended.remove(part.incident);
            return true;
        }
        !part.opens() && self.has_lost(part.incident)
    }

    pub fn on_arrived(&mut self) {
        for NoticePart { incident, news, marks } in self.take_under_way() {
            self.arrived.extend(marks);
            let Some((transition, subject)) = news else { continue };
            self.lost.remove(&incident);
            self.undelivered.remove(incident);
            match transition {
                Transition::Resolved => self.unended.remove(incident),
                _ => self.unended.add(incident, subject),
            }
        }
    }

    pub fn on_failed(&mut self, now: Time) {
        self.dropped += 1;
        for part in self.take_under_way() {
            if part.ends() {
                self.unended.on_ending_refused(part.incident, now);
                if !self.unended.has(part.incident) {
                    continue;
                }
            } else if part.opens() && !self.unended.has(part.incident) {
                self.lost.insert(part.incident);
            }
            if let Some((_, subject)) = &part.news {
                self.undelivered.add(part.incident, subject.key(), now);
            }
        }
    }

    fn take_under_way(&mut self) -> Vec<NoticePart> {
        self.under_way.take().map(|notice| notice.parts).unwrap_or_default()
    }

    /// The incidents to tell again now, each with the diagnosis that stands for it.
    pub fn take_undelivered(&mut self, now: Time) -> HashMap<Digest, DiagnosisKey> {
        let due = self.undelivered.take_due(now);
        if !due.is_empty() {
            self.unended.owe_refused_endings_again();
        }
        due
    }

    pub fn take_arrived(&mut self) -> Vec<(DiagnosisKey, Mark)> {
        std::mem::take(&mut self.arrived)
    }

    /// How many notices were given up on since the last call.
    pub fn take_dropped(&mut self) -> u64 {
        std::mem::take(&mut self.dropped)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_that_wait_behind_a_notice_are_not_counted_as_notices() {
        let mut outbox = Outbox::default();
        for body in [Some("opened".into()), None] {
            let part = NoticePart { incident: Digest::of(&["web"]), news: None, marks: Vec::new() };
            outbox.push(Notice::new(&"shop".into(), body, vec![part]));
        }
        assert!(outbox.start_next().is_some());
        assert_eq!(outbox.len(), 1);
        outbox.on_arrived();
        assert_eq!((outbox.start_next(), outbox.len()), (None, 0));
    }
}
