//! One incident, as a receiver knows it.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::topic::{self, IncidentTopic};
use crate::{
    announce::{
        Transition, View,
        webhooks::{
            mark::{Mark, MarkState, episode_of},
            news::{Audience, News, is_down, opening_of},
            receiver::Filter,
            subject::IncidentSummary,
        },
    },
    api::Severity,
    model::{DiagnosisKey, Digest, Seconds, Time},
    record::Stored,
};

/// After this long without a new member, a workload that cannot reach the same server has an incident of its own.
const SERVER_TAKES_IN_FOR: Seconds = 600;
/// An incident that has spread is told again once it has stopped spreading for this long.
const SPREAD_SETTLES: Seconds = 60;
/// How long it then takes until it may be told for that again.
const SPREAD_AGAIN_AFTER: Seconds = 900;
/// It has spread if it has this many more workloads than were told, and twice as many.
const SPREAD_WORKLOADS: usize = 3;

#[derive(Clone)]
pub struct Incident {
    pub id: Digest,
    topic: IncidentTopic,
    members: HashMap<DiagnosisKey, IncidentMember>,
    /// False for a receiver that gets only the victims.
    has_its_root: bool,
    /// Its lead as it was when it opened.
    first_lead: Arc<Stored>,
    told_severity: Severity,
    told_workloads: usize,
    /// Whether its last notice did not arrive, and is due again.
    pub must_repeat: bool,
    last_joined: Time,
    last_spread: Time,
}

#[derive(Clone, Copy)]
struct IncidentMember {
    standing: MarkState,
    /// The one in which it joined.
    episode: i64,
}

impl Incident {
    pub fn new(topic: IncidentTopic, lead: &Arc<Stored>, diagnoses: &[&Arc<Stored>], audience: &Audience) -> Self {
        // A new leader that repeats the opening must arrive at the same id. The root is part of it, because a victim
        // that outlasts its root opens a second incident in the same episode.
        let root = topic::root_of(lead, audience.view).unwrap_or(lead);
        let id = Digest::of(&[&episode_of(lead).to_string(), &episode_of(root).to_string()]);
        let mut incident = Self::without_members(id, topic, lead);
        incident.add(diagnoses, audience.now);
        incident
    }

    pub fn restored(mark: Mark, member: &Arc<Stored>, audience: &Audience) -> Self {
        let root = topic::root_of(member, audience.view).unwrap_or(member);
        Self {
            last_joined: audience.now,
            ..Self::without_members(mark.incident, IncidentTopic::of(root, audience.view), member)
        }
    }

    /// One whose diagnoses have all been deleted.
    pub fn orphaned(id: Digest, subject: &IncidentSummary) -> Self {
        let without_members = Self::without_members(id, IncidentTopic::Server(id), &subject.stand_in());
        Self { told_severity: subject.severity, ..without_members }
    }

    fn without_members(id: Digest, topic: IncidentTopic, lead: &Arc<Stored>) -> Self {
        Self {
            id,
            topic,
            members: HashMap::new(),
            has_its_root: false,
            first_lead: lead.clone(),
            told_severity: Severity::Info,
            told_workloads: 0,
            must_repeat: false,
            last_joined: 0,
            last_spread: 0,
        }
    }

    pub fn restore_member(&mut self, diagnosis: &Stored, mark: Mark) {
        self.members.insert(diagnosis.key, IncidentMember { standing: mark.standing, episode: diagnosis.episode });
        self.has_its_root |= mark.standing == MarkState::Open;
        self.told_severity = self.told_severity.max(mark.severity);
        self.told_workloads = self.members.len();
    }

    /// The topic of the diagnoses that may still join it. Once all who missed a server are well, the next is news.
    pub fn takes_in(&self, audience: &Audience) -> Option<IncidentTopic> {
        let is_still_missed = || {
            audience.now - self.last_joined < SERVER_TAKES_IN_FOR
                && self.stored_members(audience.view).any(|member| member.is_failing())
        };
        (matches!(self.topic, IncidentTopic::Root(_)) || is_still_missed()).then_some(self.topic)
    }

    pub fn add(&mut self, diagnoses: &[&Arc<Stored>], now: Time) {
        for diagnosis in diagnoses {
            let standing = if diagnosis.caused_by.is_some() { MarkState::Folded } else { MarkState::Open };
            self.has_its_root |= standing == MarkState::Open;
            self.members.insert(diagnosis.key, IncidentMember { standing, episode: diagnosis.episode });
        }
        self.last_joined = now;
    }

    /// Lets go of a member whose failure nobody has been told of: it has reopened, or fails on without its root.
    pub fn releases(&mut self, diagnosis: &Stored, view: &View) -> bool {
        let key = diagnosis.key;
        let Some(member) = self.members.get(&key).copied().filter(|_| diagnosis.is_active) else { return false };
        let has_reopened = diagnosis.episode > member.episode;
        let stands_alone = member.standing == MarkState::Folded && diagnosis.caused_by.is_none();
        if !has_reopened && !stands_alone {
            return false;
        }
        // The ending of what is left would be taken for this one's, unless that is a root or is still failing.
        let may_go =
            if stands_alone { self.has_its_root } else { self.active_members(view).any(|other| other.key != key) };
        if may_go {
            self.members.remove(&key);
        } else {
            self.topic = if stands_alone { IncidentTopic::of(diagnosis, view) } else { self.topic };
            self.members.insert(key, IncidentMember { episode: diagnosis.episode, ..member });
        }
        may_go
    }

    /// Whether the receiver takes openings, and has had no word of this incident because it began as a reopening.
    pub fn was_left_out(&self, filter: &Filter) -> bool {
        filter.is_on(Transition::Opened)
            && !filter.is_on(opening_of(&self.first_lead))
            && !filter.is_on(Transition::Escalated)
    }

    pub fn mark_of(&self, member: DiagnosisKey) -> Option<(DiagnosisKey, Mark)> {
        Some((
            member,
            Mark { incident: self.id, standing: self.members.get(&member)?.standing, severity: self.told_severity },
        ))
    }

    fn stored_members<'a>(&self, view: &View<'a>) -> impl Iterator<Item = &'a Arc<Stored>> {
        self.members.keys().filter_map(|key| view.recorder.diagnosis(*key))
    }

    fn active_members<'a>(&self, view: &View<'a>) -> impl Iterator<Item = &'a Arc<Stored>> {
        self.stored_members(view).filter(|member| member.is_active)
    }

    pub fn next_transition(&self, audience: &Audience) -> Option<Transition> {
        let &Audience { view, now, .. } = audience;
        let Some(severity) = self.active_members(view).map(|member| member.severity).max() else {
            return Some(Transition::Resolved);
        };
        let has_settled = now - self.last_joined >= SPREAD_SETTLES && now - self.last_spread >= SPREAD_AGAIN_AFTER;
        let is_worse = severity > self.told_severity || has_settled && self.may_spread(audience);
        let transition =
            if audience.outbox.has_lost(self.id) { opening_of(&self.first_lead) } else { Transition::Escalated };
        (is_worse || self.must_repeat).then_some(transition)
    }

    /// Whether it has enough new workloads to be told again, once they have stopped coming.
    pub fn may_spread(&self, audience: &Audience) -> bool {
        let enough = (2 * self.told_workloads).max(self.told_workloads + SPREAD_WORKLOADS);
        self.members.len() >= enough && one_for_each_workload(self.active_members(audience.view)).len() >= enough
    }

    pub fn news<'a>(&self, transition: Transition, view: &View<'a>) -> News<'a> {
        let has_ended = transition == Transition::Resolved;
        let members: Vec<_> = self.stored_members(view).filter(|member| has_ended || member.is_active).collect();
        let lead = lead_of(members.iter().copied());
        let root = lead.and_then(|lead| topic::root_of(lead, view).filter(|root| root.key != lead.key));
        let lead =
            lead.cloned().unwrap_or_else(|| IncidentSummary::of(&self.first_lead, self.told_severity).stand_in());
        let severity = members.iter().map(|member| member.severity).fold(self.told_severity, Severity::max);
        let mut others = one_for_each_workload(members.into_iter());
        others.retain(|other| other.workload_key() != lead.workload_key());
        let has_spread = transition == Transition::Escalated && severity == self.told_severity && !self.must_repeat;
        News { incident: self.id, transition, has_spread, is_down: is_down(&lead, view), severity, lead, others, root }
    }

    /// Returns the marks of all its members.
    pub fn on_told(&mut self, news: &News, now: Time) -> Vec<(DiagnosisKey, Mark)> {
        (self.told_severity, self.told_workloads) = (news.severity, news.others.len() + 1);
        self.must_repeat = false;
        if news.has_spread {
            self.last_spread = now;
        }
        if news.transition == Transition::Resolved {
            self.members.values_mut().for_each(|member| member.standing = MarkState::Ended);
        }
        self.members.keys().filter_map(|member| self.mark_of(*member)).collect()
    }
}

/// A root before its victims. Of those that have ended, one that has not healed, so that no message says too much.
pub fn lead_of<'a>(members: impl Iterator<Item = &'a Arc<Stored>>) -> Option<&'a Arc<Stored>> {
    members.min_by_key(|it| (it.caused_by.is_some(), Reverse(it.victims), it.has_healed, worst_first(it)))
}

fn worst_first(diagnosis: &Stored) -> impl Ord + use<'_> {
    let Stored { severity, services_down, occurrences, name, .. } = diagnosis;
    (Reverse((severity, services_down, occurrences)), diagnosis.namespace(), name)
}

fn one_for_each_workload<'a>(members: impl Iterator<Item = &'a Arc<Stored>>) -> Vec<&'a Stored> {
    let mut members: Vec<_> = members.map(Arc::as_ref).collect();
    members.sort_by_key(|member| worst_first(member));
    let mut seen = HashSet::new();
    members.retain(|member| seen.insert(member.workload_key()));
    members
}
