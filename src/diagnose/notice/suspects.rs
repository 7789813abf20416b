//! Pods and owners that may be stuck, and for how long they have been. A healthy pod takes no room here.

use std::collections::HashMap;

use crate::{
    cause::Cause,
    diagnose::classify::{OccurrenceUnit, Verdict},
    model::{Container, ContainerStatus, Name, ObjectKey, Pod, Role, Seconds, Time, Uid},
};

/// How far back spells of unreadiness are added up.
const FLAP_WINDOW: Seconds = 300;
/// How long an episode is remembered once it no longer shows, so that a flicker does not start a new one.
const MEMORY: Seconds = 60;
/// How often a suspect is looked at when nothing has changed.
const RECHECK: Seconds = 3;
/// The same, at most, once only a change could make it say something new.
const RECHECK_AT_REST: Seconds = 30;
/// How long an autoscaler may take to bring a node.
const SCALE_UP: Seconds = 600;

/// How long passing trouble may take to heal.
#[derive(Clone, Copy, Debug)]
pub enum Patience {
    ByCause,
    /// For somebody who is waiting for the answer.
    Short,
    None,
}

/// What can be stuck.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum SuspectId {
    Pod(Uid),
    Owner(ObjectKey),
}

#[derive(Default)]
pub struct Suspects {
    all: HashMap<SuspectId, Box<Suspect>>,
}

#[derive(Default)]
struct Suspect {
    due: Time,
    /// Since when looks at it have found nothing new. `None` until the next look.
    calm_since: Option<Time>,
    /// Since when trouble that is there at the first look may have lasted.
    backdate: Option<Time>,
    episodes: Vec<SuspectedSince>,
    /// Spells in which a container that had been ready was not, while it ran.
    spells: Vec<Spell>,
    /// Containers, and the number of the run, whose spec changed in a way that restarts them.
    edits: Vec<(Name, u32)>,
}

struct SuspectedSince {
    container: Option<Name>,
    cause: Cause,
    since: Time,
    last: Time,
    reported: Option<Time>,
}

struct Spell {
    container: Name,
    from: Time,
    to: Option<Time>,
}

impl Suspects {
    pub fn on_pod(&mut self, old: Option<&Pod>, new: &Pod, now: Time) {
        let edits = old.filter(|old| old.template != new.template).map(|old| edits(old, new)).unwrap_or_default();
        if is_well(new) && edits.is_empty() && !self.all.contains_key(&SuspectId::Pod(new.id)) {
            return;
        }
        let backdate = old.is_none().then_some(new.created.min(now));
        let suspect =
            self.all.entry(SuspectId::Pod(new.id)).or_insert_with(|| Suspect { backdate, ..Default::default() }.into());
        suspect.stir();
        suspect.edits.extend(edits);
        for status in &new.statuses {
            let before = old.and_then(|old| old.status(&status.name));
            let same_run = before
                .filter(|before| before.running_since().is_some() && before.running_since() == status.running_since());
            if same_run.is_none() {
                suspect.spells.retain(|spell| spell.container != status.name);
            } else if same_run.is_some_and(|before| before.ready) && !status.ready {
                suspect.spells.push(Spell { container: status.name.clone(), from: now, to: None });
            } else if status.ready {
                let open =
                    suspect.spells.iter_mut().filter(|spell| spell.container == status.name && spell.to.is_none());
                open.for_each(|spell| spell.to = Some(now));
            }
        }
    }

    /// Has a pod that is not well looked at again.
    pub fn recheck(&mut self, pod: &Pod, now: Time) {
        self.on_pod(Some(pod), pod, now);
    }

    /// Has a pod or owner looked at as soon as possible.
    pub fn add(&mut self, subject: SuspectId) {
        self.all.entry(subject).or_default().stir();
    }

    pub fn remove(&mut self, subject: SuspectId) {
        self.all.remove(&subject);
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    /// Up to `limit` of those whose turn it is, the longest waiting first.
    pub fn due(&self, now: Time, limit: usize) -> Vec<SuspectId> {
        let mut due: Vec<_> =
            self.all.iter().filter(|(_, s)| s.due <= now).map(|(&subject, s)| (s.due, subject)).collect();
        due.sort_unstable();
        due.into_iter().take(limit).map(|(_, subject)| subject).collect()
    }

    pub fn was_edited(&self, pod: Uid, container: &Name, run: u32) -> bool {
        self.all.get(&SuspectId::Pod(pod)).is_some_and(|suspect| suspect.edits.contains(&(container.clone(), run)))
    }

    /// How long a container that is unready now has been so of late.
    pub fn unready(&self, pod: Uid, status: &ContainerStatus, now: Time) -> Seconds {
        let spells = self
            .all
            .get(&SuspectId::Pod(pod))
            .filter(|_| !status.ready)
            .into_iter()
            .flat_map(|suspect| &suspect.spells);
        let own = spells.filter(|spell| spell.container == status.name);
        own.map(|spell| (spell.to.unwrap_or(now) - spell.from.max(now - FLAP_WINDOW)).max(0)).sum()
    }

    /// Notes a verdict on a suspect, and says whether to report it: once it has lasted, then ever more rarely.
    pub fn should_report(&mut self, subject: SuspectId, verdict: &Verdict, wait: Seconds, now: Time) -> bool {
        let suspect = self.all.entry(subject).or_default();
        let is_it = |episode: &SuspectedSince| episode.container == verdict.container && episode.cause == verdict.cause;
        let index = suspect.episodes.iter().position(is_it).unwrap_or_else(|| {
            let (container, cause) = (verdict.container.clone(), verdict.cause.clone());
            suspect.episodes.push(SuspectedSince {
                container,
                cause,
                since: suspect.backdate.unwrap_or(now),
                last: now,
                reported: None,
            });
            suspect.episodes.len() - 1
        });
        let episode = &mut suspect.episodes[index];
        episode.last = now;
        let is_time = match episode.reported {
            None => now - episode.since >= wait,
            Some(reported) => {
                verdict.scope == OccurrenceUnit::Ongoing
                    && now - reported >= (reported - episode.since).clamp(120, 1800)
            }
        };
        if is_time {
            episode.reported = Some(now);
        }
        is_time
    }

    /// Has a reported episode reported again at the next look, as when its diagnosis has been resolved meanwhile.
    pub fn report_again(&mut self, subject: SuspectId, cause: &Cause) {
        let Some(suspect) = self.all.get_mut(&subject) else { return };
        suspect.calm_since = None;
        suspect
            .episodes
            .iter_mut()
            .filter(|episode| episode.cause == *cause)
            .for_each(|episode| episode.reported = None);
    }

    /// How much later than usual the next look at it may come.
    pub fn rest(&self, subject: SuspectId, now: Time) -> Seconds {
        self.all.get(&subject).map_or(0, |suspect| suspect.rest(now))
    }

    /// Ends a look that was not taken, because another replica leads or the cache is not yet full.
    pub fn put_off(&mut self, subject: SuspectId, pod: Option<&Pod>, now: Time) {
        let backdate = self.all.get(&subject).and_then(|suspect| suspect.backdate);
        self.looked_at(subject, pod, now);
        self.all.entry(subject).and_modify(|suspect| suspect.backdate = backdate);
    }

    /// Ends a look. A suspect that cannot change by itself any more is let go.
    pub fn looked_at(&mut self, subject: SuspectId, pod: Option<&Pod>, now: Time) {
        let Some(suspect) = self.all.get_mut(&subject) else { return };
        suspect.backdate = None;
        let is_leaving = pod.and_then(Pod::deletion).is_some_and(|deletion| now < deletion.deadline + 15);
        suspect
            .episodes
            .retain(|episode| episode.last == now || episode.reported.is_some() && now - episode.last < MEMORY);
        suspect.spells.retain(|spell| spell.to.is_none_or(|to| now - to < FLAP_WINDOW));
        suspect
            .edits
            .retain(|(name, run)| pod.and_then(|pod| pod.status(name)).is_some_and(|status| status.restarts <= *run));
        let may_rest = suspect.is_settled(pod);
        suspect.calm_since = suspect.calm_since.or(Some(now)).filter(|_| may_rest);
        suspect.due = now + if is_leaving { 1 } else { RECHECK + suspect.rest(now) };
        let is_over = pod.is_some_and(|pod| pod.is_finished() && pod.deletion().is_none());
        let is_clear = suspect.episodes.is_empty() && suspect.spells.is_empty() && suspect.edits.is_empty();
        if is_over || is_clear && pod.is_none_or(is_well) {
            self.all.remove(&subject);
        }
    }
}

impl Suspect {
    fn stir(&mut self) {
        (self.due, self.calm_since) = (0, None);
    }

    /// Whether time alone cannot change what it shows: all of that is reported, or it only waits to be restarted.
    fn is_settled(&self, pod: Option<&Pod>) -> bool {
        let is_between_runs =
            |status: &ContainerStatus| status.running_since().is_none() && status.runs().next().is_some();
        let only_restarts = |pod: &Pod| {
            pod.problems.is_none()
                && pod.statuses.iter().any(is_between_runs)
                && pod.statuses.iter().all(|status| status.ready || is_between_runs(status))
        };
        if self.episodes.is_empty() {
            return pod.is_some_and(only_restarts);
        }
        self.episodes.iter().all(|episode| episode.reported.is_some())
    }

    /// It grows with the calm, so that a look is never late by more than a fifth of that.
    fn rest(&self, now: Time) -> Seconds {
        self.calm_since.map_or(0, |since| ((now - since) / 5).clamp(0, RECHECK_AT_REST - RECHECK))
    }
}

impl Patience {
    /// `help_is_coming` is for a pod that an autoscaler or a preemption is making room for.
    pub fn with(self, cause: &Cause, help_is_coming: bool) -> Seconds {
        let heals_in = cause.properties().heals_in;
        match self {
            Self::None => 0,
            _ if help_is_coming && *cause == Cause::Unschedulable => SCALE_UP,
            Self::ByCause => heals_in.for_the_operator,
            Self::Short => heals_in.for_wait,
        }
    }
}

fn is_well(pod: &Pod) -> bool {
    pod.ready
        && pod.problems.is_none()
        && pod.containers().all(|(container, status)| status.ready || container.role == Role::Init)
}

fn edits(old: &Pod, new: &Pod) -> Vec<(Name, u32)> {
    let restarts = |before: &Container, after: &Container| {
        let resized = (before.memory_limit, before.memory_request) != (after.memory_limit, after.memory_request);
        before.image != after.image || resized && after.restarts_on_resize
    };
    let edited = old.containers().filter(|(before, status)| {
        status.running_since().is_some() && new.container(&before.name).is_some_and(|after| restarts(before, after))
    });
    edited.map(|(container, status)| (container.name.clone(), status.restarts)).collect()
}
