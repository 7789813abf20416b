//! Tells a receiver of incidents: a root with its victims, or all that cannot reach the same server.
//!
//! A diagnosis waits a moment, so that its root, its victims and its escalation can go into one message. After that it
//! is a member of an open `Incident`. Nothing is queued while the receiver is busy, so what an outage of the receiver
//! holds up is told as it stands by then.

mod incident;
mod pace;
mod topic;

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use self::{incident::Incident, pace::RateLimit, topic::IncidentTopic};
use super::{
    channel::Notifier,
    formats,
    mark::{Mark, MarkState},
    news::{Audience, News, opening_of},
    outbox::{Notice, NoticePart},
};
use crate::{
    announce::Transition,
    model::{DiagnosisKey, Digest, Name, Seconds, Time},
    record::{Stored, Written},
};

/// How long a diagnosis waits for its escalation and its first victims.
const HOLD: Seconds = 15;
/// The same where a root may still show, or better evidence.
const LONGER_HOLD: Seconds = 40;
/// How often members are looked for, since a deletion is no write of ours.
const SWEEP_EVERY: Seconds = 30;

#[derive(Default)]
pub struct Incidents {
    /// Diagnoses that have been written since the last look.
    changed: HashSet<DiagnosisKey>,
    /// Since when each untold diagnosis has waited.
    waiting: HashMap<DiagnosisKey, Time>,
    open: HashMap<Digest, Incident>,
    member_of: HashMap<DiagnosisKey, Digest>,
    /// The open incidents that may have news.
    stirred: HashSet<Digest>,
    has_caught_up: bool,
    pace: RateLimit,
    swept: Time,
}

/// An incident and what is to be said of it. It is kept as told only once it is queued.
struct Due {
    incident: Incident,
    transition: Transition,
}

impl Notifier for Incidents {
    fn on_written(&mut self, written: &Written, _: &mut Audience) {
        self.changed.insert(written.after.key());
    }

    fn catch_up(&mut self, audience: &mut Audience, _: bool) {
        let recorder = audience.view.recorder;
        if !std::mem::replace(&mut self.has_caught_up, true) {
            self.restore_marked(|_| true, audience);
        }
        self.swept = 0;
        self.changed.extend(recorder.diagnoses().filter(|it| it.is_active).map(|it| it.key));
    }

    fn tick(&mut self, audience: &mut Audience) {
        for key in std::mem::take(&mut self.changed) {
            self.look_at(key, audience);
        }
        let undelivered = audience.outbox.take_undelivered(audience.now);
        for id in undelivered.keys() {
            self.open.entry(*id).and_modify(|incident| incident.must_repeat = true);
        }
        if audience.now - self.swept >= SWEEP_EVERY || !undelivered.is_empty() {
            self.swept = audience.now;
            self.restore_unended(audience);
            self.stirred.extend(self.open.keys());
        }
        if audience.outbox.len() == 0 {
            let mut due = self.openings(audience);
            due.extend(self.follow_ups(audience));
            self.tell(due, audience);
        }
    }
}

impl Incidents {
    /// Puts diagnoses back into the incidents that their marks name.
    fn restore_marked(&mut self, is_wanted: impl Fn(Digest) -> bool, audience: &Audience) {
        for diagnosis in audience.view.recorder.diagnoses() {
            let stored = Mark::stored(diagnosis, audience.receiver);
            if let Some(mark) = stored.filter(|mark| mark.standing != MarkState::Ended && is_wanted(mark.incident)) {
                self.restore(diagnosis, mark, audience);
            }
        }
    }

    /// Brings back what only the receiver still takes for open: its diagnoses are gone, or its ending did not arrive.
    fn restore_unended(&mut self, audience: &Audience) {
        let missing: Vec<_> = audience.outbox.unended.owed().filter(|(id, ..)| !self.open.contains_key(id)).collect();
        if missing.is_empty() {
            return;
        }
        let ids: HashSet<_> = missing.iter().map(|(id, ..)| *id).collect();
        self.restore_marked(|id| ids.contains(&id), audience);
        for (id, lead, subject) in missing {
            // Its lead may be there without a mark: it was made anew, or the last leader was killed too soon.
            if let Some(lead) = audience.view.recorder.diagnosis(lead) {
                let standing = if lead.caused_by.is_some() { MarkState::Folded } else { MarkState::Open };
                self.restore(lead, Mark { incident: id, standing, severity: subject.severity }, audience);
            }
            self.open.entry(id).or_insert_with(|| Incident::orphaned(id, subject));
        }
    }

    fn restore(&mut self, diagnosis: &Arc<Stored>, mark: Mark, audience: &Audience) {
        if self.member_of.contains_key(&diagnosis.key) {
            return;
        }
        let incident = self.open.entry(mark.incident).or_insert_with(|| Incident::restored(mark, diagnosis, audience));
        incident.restore_member(diagnosis, mark);
        self.member_of.insert(diagnosis.key, mark.incident);
        self.waiting.remove(&diagnosis.key);
    }

    fn look_at(&mut self, key: DiagnosisKey, audience: &Audience) {
        let Some(diagnosis) = audience.view.recorder.diagnosis(key) else { return };
        if let Some(incident) = self.member_of.get(&key).and_then(|id| self.open.get_mut(id)) {
            self.stirred.insert(incident.id);
            if !incident.releases(diagnosis, audience.view) {
                return;
            }
            self.member_of.remove(&key);
        }
        if diagnosis.is_active && audience.wants(diagnosis) {
            self.waiting.entry(key).or_insert(audience.now);
        }
    }

    /// Has the waiting diagnoses join the incidents that are open, and returns the new ones whose wait is over.
    fn openings(&mut self, audience: &mut Audience) -> Vec<Due> {
        let mut due = Vec::new();
        let topics = self.waiting_by_topic(audience);
        if topics.is_empty() {
            return due;
        }
        let taking_in = self.open.values().filter_map(|incident| Some((incident.takes_in(audience)?, incident.id)));
        let open_topics: BTreeMap<_, _> = taking_in.collect();
        for (topic, diagnoses) in topics {
            let of_the_root = if let IncidentTopic::Root(root) = &topic { self.member_of.get(root) } else { None };
            if let Some(&id) = of_the_root.or(open_topics.get(&topic)) {
                self.join(id, &diagnoses, audience);
                continue;
            }
            let lead = incident::lead_of(diagnoses.iter().copied()).expect("a topic has a diagnosis");
            let may_change = lead.is_provisional || matches!(topic, IncidentTopic::Server(_));
            // A root has its own wait, however long its victims have had theirs.
            let is_root = |diagnosis: &&&Arc<Stored>| topic == IncidentTopic::Root(diagnosis.key);
            let awaited = diagnoses.iter().find(is_root).map_or(&diagnoses[..], std::slice::from_ref);
            let since = awaited.iter().map(|diagnosis| self.waiting[&diagnosis.key]).min().unwrap_or(0);
            if audience.now - since >= if may_change { LONGER_HOLD } else { HOLD } {
                let incident = Incident::new(topic, lead, &diagnoses, audience);
                due.push(Due { incident, transition: opening_of(lead) });
            }
        }
        due
    }

    /// Those that have ended meanwhile, or whose root has, stop waiting.
    fn waiting_by_topic<'a>(&mut self, audience: &Audience<'a>) -> BTreeMap<IncidentTopic, Vec<&'a Arc<Stored>>> {
        let (view, mut topics) = (audience.view, BTreeMap::<_, Vec<_>>::new());
        self.waiting.retain(|key, _| {
            let diagnosis = view.recorder.diagnosis(*key).filter(|diagnosis| diagnosis.is_active);
            let Some((diagnosis, root)) = diagnosis.and_then(|it| Some((it, topic::root_of(it, view)?))) else {
                return false;
            };
            let is_told = self.member_of.contains_key(&root.key);
            let topic = if is_told { IncidentTopic::Root(root.key) } else { IncidentTopic::of(root, view) };
            topics.entry(topic).or_default().push(diagnosis);
            true
        });
        topics
    }

    fn join(&mut self, id: Digest, diagnoses: &[&Arc<Stored>], audience: &mut Audience) {
        let Some(incident) = self.open.get_mut(&id) else { return };
        incident.add(diagnoses, audience.now);
        let marks: Vec<_> = diagnoses.iter().filter_map(|diagnosis| incident.mark_of(diagnosis.key)).collect();
        for (key, _) in &marks {
            self.waiting.remove(key);
            self.member_of.insert(*key, id);
        }
        self.stirred.insert(id);
        audience.outbox.push(Notice::new(&lane(), None, vec![NoticePart { incident: id, news: None, marks }]));
    }

    /// The open incidents that have ended, or grown worse.
    fn follow_ups(&mut self, audience: &Audience) -> Vec<Due> {
        let mut due = Vec::new();
        self.stirred.retain(|id| {
            let Some(incident) = self.open.get(id) else { return false };
            let Some(transition) = incident.next_transition(audience) else { return incident.may_spread(audience) };
            due.push(Due { incident: incident.clone(), transition });
            true
        });
        due
    }

    /// Each gets a message while the rate allows, the worst first. The others wait for the digest.
    fn tell(&mut self, due: Vec<Due>, audience: &mut Audience) {
        let (view, now, limit) = (audience.view, audience.now, audience.receiver.messages_per_minute);
        let due: HashMap<_, _> = due.into_iter().map(|due| (due.incident.id, due)).collect();
        let mut all: Vec<News> = due.values().map(|due| due.incident.news(due.transition, view)).collect();
        pace::order(&mut all);
        let mut over_the_rate = Vec::new();
        for news in all {
            let (incident, filter) = (&due[&news.incident].incident, &audience.receiver.filter);
            let has_ended = news.transition == Transition::Resolved;
            let is_silent = has_ended && audience.outbox.has_lost(news.incident) || !filter.is_on(news.transition);
            if has_ended && incident.was_left_out(filter) {
                let marks = self.keep_as_told(incident, &news, now);
                audience.outbox.push(Notice::new(&lane(), None, vec![news.part(marks)]));
            } else if is_silent || self.pace.allows_a_message(&news, limit, now) {
                let marks = self.keep_as_told(incident, &news, now);
                audience.tell(&lane(), &news, marks);
            } else {
                over_the_rate.push(news);
            }
        }
        if !self.pace.is_digest_due(&over_the_rate, now) {
            return;
        }
        let body = match &over_the_rate[..] {
            [only] => formats::body(only, &audience.envelope()),
            several => formats::digest(several, &audience.envelope()),
        };
        let parts = over_the_rate
            .iter()
            .map(|news| news.part(self.keep_as_told(&due[&news.incident].incident, news, now)))
            .collect();
        audience.outbox.push(Notice::new(&lane(), Some(body), parts));
    }

    /// Returns the marks of the incident's members.
    fn keep_as_told(&mut self, incident: &Incident, news: &News, now: Time) -> Vec<(DiagnosisKey, Mark)> {
        let mut incident = incident.clone();
        let marks = incident.on_told(news, now);
        for (key, mark) in &marks {
            self.waiting.remove(key);
            match mark.standing {
                MarkState::Ended => self.member_of.remove(key),
                MarkState::Open | MarkState::Folded => self.member_of.insert(*key, incident.id),
            };
        }
        match news.transition {
            Transition::Resolved => self.open.remove(&incident.id),
            _ => self.open.insert(incident.id, incident),
        };
        marks
    }
}

/// An incident may span namespaces, so all share one lane.
fn lane() -> Name {
    Name::default()
}
