//! Limits the messages to a chat. Past the rate, the rest are held for one digest.

use std::{
    cmp::Reverse,
    collections::{HashMap, VecDeque},
};

use crate::{
    announce::{Transition, webhooks::news::News},
    model::{Seconds, Time},
};

const MINUTE: Seconds = 60;
/// How long the first that is over the rate waits for others to share its digest.
const DIGEST_AFTER: Seconds = 45;

#[derive(Default)]
pub struct Pace {
    /// When the messages of the last minute were sent.
    sent: VecDeque<Time>,
    held_since: Option<Time>,
}

impl Pace {
    /// A yes counts as a message. Nothing overtakes those that are held.
    pub fn allows_a_message(&mut self, per_minute: Option<usize>, now: Time) -> bool {
        let Some(per_minute) = per_minute else { return true };
        self.sent.retain(|sent| now - sent < MINUTE);
        let is_allowed = self.held_since.is_none() && self.sent.len() < per_minute;
        if is_allowed {
            self.sent.push_back(now);
        }
        is_allowed
    }

    /// Takes how many are over the rate, and says whether their digest is due.
    pub fn is_digest_due(&mut self, count: usize, now: Time) -> bool {
        let since = self.held_since.unwrap_or(now);
        let is_due = count > 0 && now - since >= DIGEST_AFTER;
        self.held_since = (count > 0 && !is_due).then_some(since);
        is_due
    }
}

/// The worst first and endings last. Namespaces take turns, so that a flood in one does not bury another.
pub fn order(all: &mut Vec<News>) {
    let weight = |news: &News| Reverse((news.transition != Transition::Resolved, news.severity));
    all.sort_by_cached_key(|news| (weight(news), Reverse(news.others.len()), news.lead.name.clone()));
    let mut turns = HashMap::new();
    let mut ranked = Vec::new();
    for news in all.drain(..) {
        let turn = turns.entry(news.lead.namespace().clone()).and_modify(|turn| *turn += 1).or_insert(0);
        ranked.push((*turn, news));
    }
    ranked.sort_by_key(|(turn, news)| (weight(news), *turn));
    all.extend(ranked.into_iter().map(|(_, news)| news));
}
