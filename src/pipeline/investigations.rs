//! Looks for the mistake behind a diagnosis, once for each episode, however many pods and runs it counts.

use std::collections::HashMap;

use super::{Asker, Pipeline, Request, Urgency};
use crate::{
    diagnose::{
        context,
        investigate::{self, Answers, Fix, Mistake, Objects, Query, Question, Scene},
        usage::Pattern,
    },
    model::{DiagnosisKey, FairQueue, Name, Seconds, Shares, Time},
    record::Finding,
};

/// How long a write waits for its investigation, so that the first Event and notice already name the mistake.
const HOLD: Seconds = 5;
/// Each holds a few whole objects while it runs.
const AT_ONCE: usize = 32;
/// Each holds a finding and its log. Past this, a diagnosis is investigated at its next failure.
const QUEUED: usize = 400;
/// A log that names something else each time must not turn into a stream of requests.
const ASK_AGAIN_AFTER: Seconds = 30;
/// The objects may have changed since, so a failure after this long has them read again.
const STALE_AFTER: Seconds = 600;

#[derive(Default)]
pub(super) struct Investigations {
    all: HashMap<DiagnosisKey, Investigation>,
    /// Those that wait for a place.
    queue: FairQueue<(Name, DiagnosisKey)>,
    queued: Shares,
    under_way: Shares,
}

struct Investigation {
    topic: Topic,
    began: Time,
    state: State,
}

/// Findings with the same topic have the same mistake behind them.
#[derive(PartialEq)]
struct Topic {
    question: Question,
    revision: Option<String>,
    memory: Option<Pattern>,
}

enum State {
    Open(Box<Open>),
    Done { mistake: Option<Box<Mistake>>, made_requests: bool },
}

struct Open {
    /// What is investigated, as it was before any policy. It stays while the topic does, or each replica would be read.
    finding: Finding,
    /// The newest of the same topic since then.
    later: Option<Finding>,
    failing_since: Time,
    answers: Answers,
    step: Step,
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    AwaitingLog,
    Queued,
    /// With the number of answers that are still to come.
    Asking(usize),
}

impl Topic {
    fn of(finding: &Finding) -> Option<Self> {
        let revision = finding.pod.as_deref().and_then(context::revision_of);
        let memory = finding.failed().memory_use().map(|memory| memory.pattern.clone());
        Some(Self { question: Question::of(&finding.verdict)?, revision, memory })
    }
}

impl Investigations {
    pub fn open(&self) -> usize {
        self.under_way.total() + self.queue.len()
    }

    fn enqueue(&mut self, namespace: &Name, key: DiagnosisKey) {
        self.queued.take(namespace, 1);
        self.queue.push(namespace, (namespace.clone(), key));
    }

    /// The next one whose namespace has a place, which it now takes.
    fn dequeue(&mut self) -> Option<DiagnosisKey> {
        let (namespace, key) = self.queue.pop_among(|namespace| self.under_way.has_room(namespace, AT_ONCE))?;
        self.queued.give_back(&namespace, 1);
        self.under_way.take(&namespace, 1);
        Some(key)
    }

    pub fn awaits_log(&self, key: DiagnosisKey) -> bool {
        let state = self.all.get(&key).map(|investigation| &investigation.state);
        matches!(state, Some(State::Open(open)) if open.step == Step::AwaitingLog)
    }

    fn mistake(&self, key: DiagnosisKey) -> Option<&Mistake> {
        match &self.all.get(&key)?.state {
            State::Done { mistake, .. } => mistake.as_deref(),
            State::Open(_) => None,
        }
    }

    pub fn clears_the_rollout(&self, key: DiagnosisKey) -> bool {
        self.mistake(key).is_some_and(|mistake| mistake.clears_the_rollout)
    }
}

impl Pipeline {
    /// Hands a finding to the recorder, with the mistake behind it, or held back while that is looked for.
    pub fn record(&mut self, mut finding: Finding, now: Time) {
        if finding.policy(&self.cluster).mutes(&finding.verdict.cause) {
            return;
        }
        let key = self.recorder.key_of(&finding);
        self.look_back(key, &mut finding, now);
        if self.settings.investigates {
            // Thousands of victims would each have their objects listed, from an API server that is busy enough.
            if !self.is_watching() || !self.recorder.is_one_of_many_victims(&finding, &self.cluster) {
                self.open_investigation(key, &finding, now);
            }
            self.add_what_is_known(key, &mut finding);
        }
        self.recorder.accept(finding.under_policy(&self.cluster), now);
        self.start_investigations(now);
    }

    /// The fix for this diagnosis. Only a snapshot keeps what it takes to apply one.
    pub fn fix_for(&self, key: DiagnosisKey) -> Option<&Fix> {
        self.investigations.mistake(key)?.fix.as_ref()
    }

    fn open_investigation(&mut self, key: DiagnosisKey, finding: &Finding, now: Time) {
        let Some(topic) = Topic::of(finding) else { return };
        let step = if finding.awaits_log && topic.question.reads_the_log() { Step::AwaitingLog } else { Step::Queued };
        let is_a_new_episode = !self.recorder.is_open(key);
        let (namespace, is_watching) = (&finding.workload.namespace, self.is_watching());
        if let Some(known) = self.investigations.all.get_mut(&key) {
            // A new memory curve comes at most once a minute, and only with the newest failure.
            let (age, has_a_new_curve) =
                (now - known.began, topic.memory.is_some() && topic.memory != known.topic.memory);
            match &mut known.state {
                State::Open(open) => {
                    let is_newer =
                        has_a_new_curve || finding.recency() >= open.later.as_ref().unwrap_or(&open.finding).recency();
                    if is_newer && matches!(open.step, Step::Asking(_)) && known.topic == topic {
                        open.later = Some(finding.clone());
                    } else if is_newer && (step == Step::Queued || open.step == Step::AwaitingLog) {
                        known.topic = topic;
                        (open.finding, open.later) = (finding.clone(), None);
                    }
                    if open.step == Step::AwaitingLog && step == Step::Queued {
                        open.step = Step::Queued;
                        self.investigations.enqueue(namespace, key);
                    }
                    return;
                }
                State::Done { .. } if known.topic == topic && age < STALE_AFTER && !is_a_new_episode => return,
                State::Done { made_requests: true, .. } if age < ASK_AGAIN_AFTER && is_watching && !has_a_new_curve => {
                    return;
                }
                State::Done { .. } => {}
            }
        }

        let failing_since = self.recorder.failing_since(key).unwrap_or_else(|| finding.failing_since());
        let open = Open { finding: finding.clone(), later: None, failing_since, answers: Answers::new(), step };
        let state = match self.try_to_conclude(&topic.question, &open, now) {
            Ok(mistake) if step == Step::Queued => State::Done { mistake, made_requests: false },
            _ if is_watching && !self.investigations.queued.has_room(namespace, QUEUED) => return,
            _ => State::Open(open.into()),
        };
        if matches!(state, State::Open(_)) && step == Step::Queued {
            self.investigations.enqueue(namespace, key);
        }
        self.investigations.all.insert(key, Investigation { topic, began: now, state });
    }

    fn add_what_is_known(&self, key: DiagnosisKey, finding: &mut Finding) {
        let Some(investigation) = self.investigations.all.get(&key) else { return };
        let is_on_topic = finding.verdict.is_inherited() || Topic::of(finding).as_ref() == Some(&investigation.topic);
        match &investigation.state {
            State::Open(_) => finding.held_until = investigation.began + HOLD,
            State::Done { mistake: Some(mistake), .. } if is_on_topic => finding.add_mistake(mistake),
            State::Done { .. } => {}
        }
    }

    /// The mistake, or else what must be fetched first.
    fn try_to_conclude(&self, question: &Question, open: &Open, now: Time) -> Result<Option<Box<Mistake>>, Vec<Query>> {
        let finding = &open.finding;
        let scene = Scene {
            cause: &finding.verdict.cause,
            failed: finding.failed(),
            log: &finding.log_tail,
            failing_since: open.failing_since,
            now,
            cluster: &self.cluster,
            objects: Objects::new(&finding.workload.namespace, &open.answers),
        };
        let mut mistake = investigate::investigate(question, &scene);
        let unanswered = scene.objects.into_unanswered();
        if !unanswered.is_empty() {
            return Err(unanswered);
        }
        // The operator changes nothing, so it has no use for the values that an edit may hold.
        if let Some(fix) = mistake.as_mut().and_then(|mistake| mistake.fix.as_mut()).filter(|_| self.is_watching()) {
            fix.edit = None;
        }
        Ok(mistake.map(Box::new))
    }

    fn start_investigations(&mut self, now: Time) {
        while let Some(key) = self.investigations.dequeue() {
            self.take_a_step(key, now);
        }
    }

    pub(super) fn on_answer(
        &mut self,
        key: DiagnosisKey,
        query: Query,
        answer: Option<Vec<serde_json::Value>>,
        now: Time,
    ) {
        let Some(Investigation { state: State::Open(open), .. }) = self.investigations.all.get_mut(&key) else {
            return;
        };
        let Step::Asking(to_come) = &mut open.step else { return };
        open.answers.insert(query, answer);
        *to_come -= 1;
        if *to_come == 0 {
            self.take_a_step(key, now);
            self.start_investigations(now);
        }
    }

    /// Asks for what the investigator now needs, or ends the investigation.
    fn take_a_step(&mut self, key: DiagnosisKey, now: Time) {
        let Some(Investigation { topic, began, state: State::Open(mut open) }) = self.investigations.all.remove(&key)
        else {
            unreachable!("only an open investigation is queued or under way");
        };
        let state = match self.try_to_conclude(&topic.question, &open, now) {
            Err(queries) => {
                open.step = Step::Asking(queries.len());
                // Victims come in storms, and must not hold up a failure that has nothing to do with them.
                let urgency = if open.finding.dependency.is_some() { Urgency::Enriching } else { Urgency::Decisive };
                let asker = Asker { namespace: open.finding.workload.namespace.clone(), urgency };
                self.requests.extend(queries.into_iter().map(|query| Request::Objects(key, asker.clone(), query)));
                State::Open(open)
            }
            Ok(mistake) => {
                self.investigations.under_way.give_back(&open.finding.workload.namespace, 1);
                self.release(key, &topic, mistake.as_deref(), open.later.unwrap_or(open.finding), now);
                State::Done { mistake, made_requests: true }
            }
        };
        self.investigations.all.insert(key, Investigation { topic, began, state });
    }

    /// Adds the mistake to the findings that were held, or to the diagnosis if they have been written meanwhile.
    fn release(&mut self, key: DiagnosisKey, topic: &Topic, mistake: Option<&Mistake>, mut newest: Finding, now: Time) {
        let cluster = &self.cluster;
        let held = self.recorder.release(key, |finding| {
            if let Some(mistake) = mistake.filter(|_| Topic::of(finding).as_ref() == Some(topic)) {
                finding.add_mistake(mistake);
                finding.put_words_under_policy(cluster);
            }
        });
        if let Some(mistake) = mistake.filter(|_| !held && self.is_active && self.recorder.is_open(key)) {
            newest.add_mistake(mistake);
            self.recorder.accept(newest.under_policy(cluster), now);
        }
    }

    /// Forgets what was found for diagnoses that are over.
    pub(super) fn sweep_investigations(&mut self) {
        self.investigations.all.retain(|key, investigation| {
            let is_counted = matches!(&investigation.state, State::Open(open) if open.step != Step::AwaitingLog);
            is_counted || self.recorder.is_open(*key)
        });
    }
}
