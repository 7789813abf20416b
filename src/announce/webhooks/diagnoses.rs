//! Tells a receiver of each diagnosis by itself, as soon as it is written.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::{
    channel::Teller,
    mark::{Mark, Standing, episode_of},
    news::{Audience, News, is_down, opening_of},
    outbox::RETRIES_FOR,
};
use crate::{
    announce::Transition,
    model::{DiagnosisKey, Seconds, Time},
    record::{Stored, Written},
};

const SWEEP_EVERY: Seconds = 60;

#[derive(Default)]
pub struct EachDiagnosis {
    /// What has been queued, until the diagnosis stores it as told.
    told: HashMap<DiagnosisKey, Mark>,
    /// Those to look at once their namespace has room in the outbox.
    behind: HashSet<DiagnosisKey>,
    swept: Time,
}

impl Teller for EachDiagnosis {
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
    }

    fn tick(&mut self, audience: &mut Audience) {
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
            Some(mark) if mark.standing == Standing::Ended => return,
            Some(_) if !diagnosis.is_active => Transition::Resolved,
            Some(mark) if diagnosis.severity <= mark.severity => return,
            Some(mark) if audience.outbox.has_lost(mark.incident) => opening,
            Some(_) => Transition::Escalated,
        };
        self.queue(diagnosis, transition, audience);
    }

    fn queue(&mut self, diagnosis: &Arc<Stored>, transition: Transition, audience: &mut Audience) {
        let (key, incident, severity) = (diagnosis.key, episode_of(diagnosis), diagnosis.severity);
        let standing = if transition == Transition::Resolved { Standing::Ended } else { Standing::Open };
        let mark = Mark { incident, standing, severity };
        self.told.insert(key, mark);
        let root = diagnosis.caused_by.and_then(|key| audience.view.recorder.diagnosis(key));
        let news = News {
            incident,
            transition,
            has_spread: false,
            is_down: is_down(diagnosis, audience.view),
            severity,
            lead: diagnosis.clone(),
            others: Vec::new(),
            root: root.map(Arc::as_ref),
        };
        audience.tell(diagnosis.namespace(), &news, vec![(key, mark)]);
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
