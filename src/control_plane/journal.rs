//! Picks from the reports the changes of health that are worth writing, and keeps them until they can be written.

use std::collections::{HashMap, VecDeque};

use super::{Health, HealthReport, judge};
use crate::{
    api::{self, ComponentHealth},
    model::{Seconds, Time},
};

/// A leader that lost its Lease in an outage exits, starts again and waits the old Lease out.
const RECOVERY: Seconds = 30;
/// How long a passing Unknown must last to be worth writing.
const OBSCURED_FOR: Seconds = 60;
const BACKLOG: usize = 64;

/// What has been seen, and what of it is still to be written.
#[derive(Default)]
pub struct Journal {
    current: HashMap<&'static str, ComponentHealth>,
    pub backlog: VecDeque<HealthChange>,
    obscured_since: HashMap<&'static str, Time>,
    last_outage: Option<Time>,
}

pub struct HealthChange {
    pub name: &'static str,
    pub status: ComponentHealth,
    /// Whether it gets an Event. Decided before the first attempt, since a write that timed out may have gone through.
    pub is_news: Option<bool>,
}

impl Journal {
    /// Soon after an outage it also takes the blame off the report's stale leaders.
    pub fn note(&mut self, report: &mut HealthReport, now: Time) {
        if report.is_outage() {
            self.last_outage = Some(now);
            self.obscured_since.clear();
        } else if self.last_outage.is_some_and(|outage| now - outage < RECOVERY) {
            judge::excuse_leaders(report);
        }
        for (name, status) in report.components() {
            self.note_component(name, status, now);
        }
    }

    fn note_component(&mut self, name: &'static str, status: &ComponentHealth, now: Time) {
        if status.reason == judge::OBSCURED {
            let obscured_since = *self.obscured_since.entry(name).or_insert(now);
            if now - obscured_since < OBSCURED_FOR {
                return;
            }
        } else {
            self.obscured_since.remove(name);
        }
        let before = self.current.get(name);
        if before.is_some_and(|before| says_the_same(before, status)) {
            return;
        }
        if status.health == Health::Unhealthy {
            // While etcd is down, the log is the only place where this can be said.
            tracing::warn!(component = name, "{}", status.message);
        }
        let since = before.filter(|before| before.health == status.health).and_then(|before| before.since);
        let status = ComponentHealth { since: since.or(api::stamp(now)), ..status.clone() };
        self.current.insert(name, status.clone());
        if self.backlog.len() == BACKLOG {
            self.backlog.pop_front();
        }
        self.backlog.push_back(HealthChange { name, status, is_news: None });
    }

    /// Queues the present health of every component, changed or not.
    pub fn queue_current(&mut self) {
        for (name, status) in &self.current {
            self.backlog.push_back(HealthChange { name, status: status.clone(), is_news: None });
        }
    }
}

pub fn says_the_same(a: &ComponentHealth, b: &ComponentHealth) -> bool {
    a.health == b.health && a.reason == b.reason
}
