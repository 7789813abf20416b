//! Tells a receiver of each diagnosis by itself, as soon as it is written.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::{
    channel::Notifier,
    mark::{Mark, MarkState, episode_of},
    news::{Audience, News, is_down, opening_of},
    outbox::RETRIES_FOR,
};
use crate::{
    announce::{Transition, View},
    model::{DiagnosisKey, Digest, Seconds, Time},
    record::{Stored, Written},
};

/// How often diagnoses are looked for, since a deletion is no write of ours.
const SWEEP_EVERY: Seconds = 30;

#[derive(Default)]
pub struct EachDiagnosis {
    /// What has been queued, until the diagnosis stores it as told.
    told: HashMap<DiagnosisKey, Mark>,
    /// Those to look at once their namespace has room in the outbox.
    behind: HashSet<DiagnosisKey>,
    swept: Time,
}

impl Notifier for EachDiagnosis {
    fn on_written(&mut self, written: &Written, audience: &mut Audience) {
        let Some(diagnosis) = audience.view.recorder.diagnosis(written.after.key()) else { return };
        if !audience.outbox.has_room(diagnosis.namespace()) {
            self.behind.insert(diagnosis.key);
            return;
        }
        let has_escalated =
            Transition::between(written.before.as_deref(), &written.after) == Some(Transition::Escalated);
        self.tell(diagnosis, has_escalated, audience);
    }

    fn catch_up(&mut self, audience: &mut Audience, after_a_gap: bool) {
        let is_recent = |it: &Stored| after_a_gap && audience.now - it.state_changed < RETRIES_FOR.as_secs() as Seconds;
        let diagnoses = audience.view.recorder.diagnoses();
        self.behind.extend(diagnoses.filter(|it| it.is_active || is_recent(it)).map(|it| it.key));
        self.swept = 0;
    }

    fn tick(&mut self, audience: &mut Audience) {
        self.take_back_undelivered(audience);
        for key in std::mem::take(&mut self.behind) {
            let Some(diagnosis) = audience.view.recorder.diagnosis(key) else { continue };
            if !audience.outbox.has_room(diagnosis.namespace()) {
                self.behind.insert(key);
                continue;
            }
            // It may have come and gone while nothing could be sent.
            if !diagnosis.is_active && self.mark(diagnosis, audience).is_none() && audience.wants(diagnosis) {
                self.queue(diagnosis, opening_of(diagnosis), audience);
            }
            self.tell(diagnosis, false, audience);
        }
        if audience.now - self.swept >= SWEEP_EVERY {
            self.swept = audience.now;
            self.end_what_is_over(audience);
            self.forget_what_is_stored(audience);
        }
    }
}

impl EachDiagnosis {
    /// What has been told of its current episode.
    fn mark(&self, diagnosis: &Stored, audience: &Audience) -> Option<Mark> {
        let newest = self.told.get(&diagnosis.key).copied().or_else(|| Mark::stored(diagnosis, audience.receiver));
        newest.filter(|mark| mark.incident == episode_of(diagnosis))
    }

    fn tell(&mut self, diagnosis: &Arc<Stored>, has_escalated: bool, audience: &mut Audience) {
        let opening = opening_of(diagnosis);
        let transition = match self.mark(diagnosis, audience) {
            None if !diagnosis.is_active || !audience.wants(diagnosis) => return,
            // To a receiver that wants only worse things, the episode begins here.
            None if has_escalated && !audience.receiver.filter.is_on(opening) => Transition::Escalated,
            None => opening,
            Some(mark) if mark.standing == MarkState::Ended => return,
            Some(_) if !diagnosis.is_active => Transition::Resolved,
            Some(mark) if diagnosis.severity <= mark.severity => return,
            Some(mark) if audience.outbox.has_lost(mark.incident) => opening,
            Some(_) => Transition::Escalated,
        };
        self.queue(diagnosis, transition, audience);
    }

    fn queue(&mut self, diagnosis: &Arc<Stored>, transition: Transition, audience: &mut Audience) {
        let (key, incident, severity) = (diagnosis.key, episode_of(diagnosis), diagnosis.severity);
        // After this notice, the ending of a former episode or object would be taken for this one's.
        let former = audience.outbox.unended.of_diagnosis(key).filter(|(id, _)| *id != incident);
        for (id, stand_in) in former.map(|(id, subject)| (id, subject.stand_in())).collect::<Vec<_>>() {
            end_without_diagnosis(id, &stand_in, audience);
        }
        let standing = if transition == Transition::Resolved { MarkState::Ended } else { MarkState::Open };
        let mark = Mark { incident, standing, severity };
        self.told.insert(key, mark);
        audience.tell(diagnosis.namespace(), &news(incident, diagnosis, transition, audience.view), vec![(key, mark)]);
    }

    /// What did not arrive counts as untold again.
    fn take_back_undelivered(&mut self, audience: &mut Audience) {
        for (incident, key) in audience.outbox.take_undelivered(audience.now) {
            audience.outbox.forget(incident);
            if self.told.get(&key).is_some_and(|mark| mark.incident == incident) {
                self.told.remove(&key);
                self.behind.insert(key);
            }
        }
    }

    /// Ends what the receiver takes for open, although it has been deleted or was resolved long ago.
    fn end_what_is_over(&mut self, audience: &mut Audience) {
        let recorder = audience.view.recorder;
        let mut over = Vec::new();
        for (incident, key, subject) in audience.outbox.unended.owed() {
            match recorder.diagnosis(key).filter(|diagnosis| episode_of(diagnosis) == incident) {
                Some(diagnosis) if diagnosis.is_active => {}
                Some(resolved) => over.push((incident, resolved.clone(), true)),
                None => over.push((incident, subject.stand_in(), false)),
            }
        }
        for (incident, diagnosis, is_stored) in over {
            if !audience.outbox.has_room(diagnosis.namespace()) {
                continue;
            }
            if is_stored {
                self.queue(&diagnosis, Transition::Resolved, audience);
            } else {
                end_without_diagnosis(incident, &diagnosis, audience);
            }
        }
    }

    fn forget_what_is_stored(&mut self, audience: &mut Audience) {
        self.told.retain(|key, mark| match audience.view.recorder.diagnosis(*key) {
            Some(diagnosis) => Mark::stored(diagnosis, audience.receiver) != Some(*mark),
            None => {
                audience.outbox.forget(mark.incident);
                false
            }
        });
    }
}

/// It leaves no mark, since any diagnosis of that name is about something else.
fn end_without_diagnosis(incident: Digest, stand_in: &Arc<Stored>, audience: &mut Audience) {
    audience.tell(stand_in.namespace(), &news(incident, stand_in, Transition::Resolved, audience.view), Vec::new());
}

fn news<'a>(incident: Digest, diagnosis: &Arc<Stored>, transition: Transition, view: &View<'a>) -> News<'a> {
    News {
        incident,
        transition,
        has_spread: false,
        is_down: is_down(diagnosis, view),
        severity: diagnosis.severity,
        lead: diagnosis.clone(),
        others: Vec::new(),
        root: diagnosis.caused_by.and_then(|key| view.recorder.diagnosis(key)).map(Arc::as_ref),
    }
}
