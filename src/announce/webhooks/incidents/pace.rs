//! Limits the messages to a chat. Past the rate, the rest are held for one digest.
//!
//! News that something is Critical counts only against its like, so no number of warnings and endings can delay it.

use std::{
    cmp::Reverse,
    collections::{HashMap, VecDeque},
};

use crate::{
    announce::{Transition, webhooks::news::News},
    api::Severity,
    model::{Seconds, Time},
};

const MINUTE: Seconds = 60;
/// How long the first that is over the rate waits for others to share its digest.
const DIGEST_AFTER: Seconds = 45;

#[derive(Default)]
pub struct RateLimit {
    /// When the messages of the last minute were sent, and whether each was urgent.
    sent: VecDeque<(Time, bool)>,
    held_since: Option<Time>,
    holds_urgent_news: bool,
}

impl RateLimit {
    /// A yes counts as a message. Nothing overtakes news that is held and is as urgent.
    pub fn allows_a_message(&mut self, news: &News, per_minute: Option<usize>, now: Time) -> bool {
        let Some(per_minute) = per_minute else { return true };
        self.sent.retain(|(sent, _)| now - sent < MINUTE);
        let is_urgent = is_urgent(news);
        let is_allowed = if is_urgent {
            !self.holds_urgent_news && self.sent.iter().filter(|(_, was_urgent)| *was_urgent).count() < per_minute
        } else {
            self.held_since.is_none() && self.sent.len() < per_minute
        };
        if is_allowed {
            self.sent.push_back((now, is_urgent));
        }
        is_allowed
    }

    /// Takes all that is over the rate, and says whether its digest is due.
    pub fn is_digest_due(&mut self, held: &[News], now: Time) -> bool {
        let since = self.held_since.unwrap_or(now);
        let is_due = !held.is_empty() && now - since >= DIGEST_AFTER;
        self.held_since = (!held.is_empty() && !is_due).then_some(since);
        self.holds_urgent_news = !is_due && held.iter().any(is_urgent);
        is_due
    }
}

/// Whether it is the first word that something is Critical.
fn is_urgent(news: &News) -> bool {
    news.severity == Severity::Critical && news.transition != Transition::Resolved && !news.has_spread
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
