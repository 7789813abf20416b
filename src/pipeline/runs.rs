//! Takes each ended run from its first sight to a finding.

use std::{sync::Arc, time::Instant};

use super::{
    LINGER, LogKey, Pipeline, Remark, Request,
    patience::{EVENT_WAIT, next_like},
    waiting::{RunState, WaitingRun},
};
use crate::{
    api::LOG_TAIL_BYTES,
    cause::Confidence,
    diagnose::{
        classify::{self, Log, Previous, Verdict},
        gather::{self, LogRequest},
        notice::{self, EndedRun},
    },
    model::{DiagnosisKey, Name, Pod, Seconds, Time, Uid},
    record::Finding,
};

/// An end stamped further than this from its arrival comes from a clock that is off.
const CLOCK_TOLERANCE: Seconds = 120;
/// The API server keeps Events for an hour.
const EVENTS_EXPIRE: Seconds = 3300;
/// From this many waiting runs on, their logs add up.
const STORM: usize = 32;

/// How a run came to light.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arrival {
    /// A watch showed it end.
    Live,
    /// It may have ended long ago.
    Late,
}

#[derive(PartialEq)]
enum RunProgress {
    Waiting,
    Done,
}

impl RunProgress {
    fn done_if(is_done: bool) -> Self {
        if is_done { Self::Done } else { Self::Waiting }
    }
}

impl Pipeline {
    pub(super) fn open_past_runs(&mut self, pod: &Arc<Pod>, now: Time) {
        self.open_runs(pod, notice::ended_runs(None, pod), Arrival::Late, now);
    }

    pub(super) fn open_runs(&mut self, pod: &Arc<Pod>, runs: Vec<EndedRun>, arrival: Arrival, now: Time) {
        if !self.cluster.policy_of(pod).mutes_all() {
            for ended in runs {
                self.open_run(pod, ended, arrival, now);
            }
        }
        self.advance_runs_of(pod.id, now);
    }

    fn open_run(&mut self, pod: &Arc<Pod>, ended: EndedRun, arrival: Arrival, now: Time) {
        let at = self.time_of_the_end(pod, &ended, arrival, now);
        if self.waiting.has(pod.id, &ended) || self.recorder.is_past_retention(at, now) {
            return;
        }
        let workload = gather::workload_of_pod(&self.cluster, pod);
        let ended = if self.settings.reads_logs { ended } else { gather::without_log_lines(pod, ended) };
        self.waiting.add(WaitingRun {
            pod: pod.clone(),
            was_edited: self.suspects.was_edited(pod.id, &ended.container, ended.run.number),
            at,
            // Whatever Events a run from long ago will ever have are here already.
            waits_since: if now - at > LINGER { now - EVENT_WAIT - 1 } else { now },
            noticed: (arrival == Arrival::Live).then(Instant::now),
            related: WaitingRun::related_to(pod),
            log_key: LogKey::new(&workload, pod, &ended.container, Some(&ended.run)),
            log_requested: None,
            log: Log::NotRead,
            has_tried_a_shorter_log: false,
            state: RunState::Unclassified,
            ended: gather::Masking::of(&self.cluster, pod, &ended.container).run(ended),
            workload,
        });
    }

    /// When the run ended, by our clock.
    fn time_of_the_end(&mut self, pod: &Arc<Pod>, ended: &EndedRun, arrival: Arrival, now: Time) -> Time {
        let stamped = ended.run.finished.or(pod.ready_changed).unwrap_or(pod.created);
        let is_skewed = arrival == Arrival::Live && (now - stamped).abs() > CLOCK_TOLERANCE;
        if is_skewed && ended.run.finished.is_some() {
            self.remarks.push(Remark::SkewedClock { pod: pod.clone(), ahead: stamped - now });
        }
        // A trimmed file may hold no time at all.
        if is_skewed || stamped == 0 { now } else { stamped.min(now) }
    }

    /// Takes a pod's runs as far as they can go. The ledger needs each container's in their order.
    pub(super) fn advance_runs_of(&mut self, pod: Uid, now: Time) {
        let mut runs = self.waiting.take(pod);
        let mut held_up: Vec<Name> = Vec::new();
        let mut index = 0;
        while let Some((run, later)) = runs[index..].split_first_mut() {
            let was_recorded = run.is_recorded();
            let is_its_turn = !held_up.contains(&run.ended.container);
            let progress = self.advance(run, later, is_its_turn, now);

            let is_decided = progress == RunProgress::Done || run.is_recorded();
            if !is_decided {
                held_up.push(run.ended.container.clone());
            } else if !was_recorded {
                // How a run ended is evidence for the next.
                later.iter_mut().for_each(WaitingRun::reconsider);
            }
            match progress {
                RunProgress::Done => drop(runs.remove(index)),
                RunProgress::Waiting => index += 1,
            }
        }
        self.waiting.put_back(pod, runs);
    }

    fn advance(&mut self, run: &mut WaitingRun, later: &[WaitingRun], is_its_turn: bool, now: Time) -> RunProgress {
        if let RunState::Recorded { verdict, diagnosis } = &run.state {
            return self.add_log(run, verdict, *diagnosis, now);
        }
        if self.recorder.has_counted(&run.workload, &run.pod, &run.ended) {
            self.look_back_at_a_stored_run(run, now);
            return RunProgress::Done;
        }
        if !self.is_active {
            return self.stand_by(run, now);
        }
        self.classify_if_changed(run, now);
        self.request_log(run, now);
        // It may have turned out that there is no log to ask for.
        self.classify_if_changed(run, now);
        match &run.state {
            RunState::Failed(_) if !is_its_turn => RunProgress::Waiting,
            RunState::Failed(verdict) if verdict.proven && self.is_watching() => {
                let verdict = verdict.clone();
                self.record_proven(run, verdict, now)
            }
            RunState::Failed(verdict) if self.awaits_evidence(run, verdict, later, now) => {
                self.shorten_log_in_a_storm(run, now);
                RunProgress::Waiting
            }
            RunState::Failed(_) => self.conclude(run, later, now),
            RunState::Harmless => RunProgress::done_if(!self.is_watching() || now - run.waits_since > EVENT_WAIT),
            RunState::Unclassified | RunState::Recorded { .. } => RunProgress::Waiting,
        }
    }

    /// Hundreds of runs may wait for Events with 64 KiB of log each. Where its end tells the same, that is enough.
    fn shorten_log_in_a_storm(&self, run: &mut WaitingRun, now: Time) {
        let RunState::Failed(verdict) = &run.state else { return };
        let is_worth_a_try = self.waiting.len() >= STORM && !run.has_tried_a_shorter_log;
        let Some(end) = is_worth_a_try.then(|| run.log.shortened_to(LOG_TAIL_BYTES)).flatten() else { return };
        let symptoms = finding(run, verdict).symptoms;
        let whole = std::mem::replace(&mut run.log, end);
        let previous = self.recorder.previous(&run.workload, &run.pod, &run.ended.container);
        let from_the_end = self.classify(run, previous, now);
        let tells_the_same = |again: Verdict| {
            (&again.cause, &again.evidence) == (&verdict.cause, &verdict.evidence)
                && finding(run, &again).symptoms.are_like(&symptoms)
        };
        if !from_the_end.is_some_and(tells_the_same) {
            run.log = whole;
        }
        run.has_tried_a_shorter_log = true;
    }

    /// The operator that has stored it may have no Prometheus, where a command has one.
    fn look_back_at_a_stored_run(&mut self, run: &mut WaitingRun, now: Time) {
        if self.is_watching() || self.history.is_none() {
            return;
        }
        if let Some(text) = self.recorder.stored_log(&run.workload, &run.pod, &run.ended.container) {
            run.set_log(Log::Read { text, after_stop: 0 });
        }
        let Some(verdict) = self.classify(run, None, now) else { return };
        let mut finding = finding(run, &verdict);
        if self.recorder.lacks_usage_for(&finding) {
            self.look_back(self.recorder.key_of(&finding), &mut finding, now);
        }
    }

    /// A standby concludes nothing, and reads only the logs that will not be there when it takes over.
    fn stand_by(&mut self, run: &mut WaitingRun, now: Time) -> RunProgress {
        if run.pod.deletion().is_some() {
            self.classify_if_changed(run, now);
            self.request_log(run, now);
        }
        let wait = if matches!(run.state, RunState::Harmless) { EVENT_WAIT } else { LINGER };
        RunProgress::done_if(now - run.waits_since > wait)
    }

    fn classify_if_changed(&self, run: &mut WaitingRun, now: Time) {
        if !matches!(run.state, RunState::Unclassified) {
            return;
        }
        // A standby may take over when the pod's owners are gone, so it keeps the workload that it first saw.
        if self.is_active {
            run.workload = gather::workload_of_pod(&self.cluster, &run.pod);
        }
        let previous = self.recorder.previous(&run.workload, &run.pod, &run.ended.container);
        run.state =
            self.classify(run, previous, now).map_or(RunState::Harmless, |verdict| RunState::Failed(verdict.into()));
    }

    fn classify(&self, run: &WaitingRun, previous: Option<Previous>, now: Time) -> Option<Verdict> {
        let evidence = gather::evidence(&self.cluster, &run.pod, &run.workload, &run.log, now);
        classify::run(&evidence, &gather::ending(&run.pod, &run.ended, run.was_edited, previous)?)
    }

    /// For a run whose own evidence is lost: the cause that its next run has, or that its crash loop is known for.
    pub(super) fn verdict_of_its_loop(&self, run: &WaitingRun, later: &[WaitingRun], now: Time) -> Option<Verdict> {
        let of_later_runs = next_like(run, later).filter_map(|next| {
            let (RunState::Failed(verdict) | RunState::Recorded { verdict, .. }) = &next.state else { return None };
            finding(next, verdict).as_previous()
        });
        let neighbours = of_later_runs.chain(self.recorder.known_loops(&run.workload, &run.ended.container));
        let alike = neighbours.filter(|other| other.is_like(run.ended.run.exit_code, run.ended.run.lived()));
        alike.filter_map(|other| self.classify(run, Some(other), now)).find(|verdict| !verdict.is_provisional())
    }

    /// Asks for the log of a run that has failed, once.
    fn request_log(&mut self, run: &mut WaitingRun, now: Time) {
        let RunState::Failed(verdict) = &run.state else { return };
        if run.log_requested.is_some() {
            return;
        }
        run.log_requested = Some(now);
        match run.pod.status(&run.ended.container) {
            _ if !self.settings.reads_logs => run.set_log(Log::Withheld("reading logs is switched off".into())),
            Some(status) if !run.ended.run.never_started() => {
                let mut request = LogRequest::new(&run.pod, status, Some(&run.ended.run));
                request.only_enriches = verdict.proven;
                self.requests.push(Request::Log(run.log_key.clone(), request));
            }
            _ => run.set_log(Log::Unavailable("the container left none".into())),
        }
    }

    /// No log could change a proven cause, so it is recorded at once, and its log added later.
    fn record_proven(&mut self, run: &mut WaitingRun, verdict: Box<Verdict>, now: Time) -> RunProgress {
        let finding = finding(run, &verdict);
        let diagnosis = self.recorder.key_of(&finding);
        self.record(finding, now);
        if run.log != Log::NotRead {
            return RunProgress::Done;
        }
        self.waiting.adding_log.insert(diagnosis, run.log_key.clone());
        run.state = RunState::Recorded { verdict, diagnosis };
        RunProgress::Waiting
    }

    fn add_log(&mut self, run: &WaitingRun, verdict: &Verdict, diagnosis: DiagnosisKey, now: Time) -> RunProgress {
        let is_the_newest = self.waiting.adding_log.get(&diagnosis) == Some(&run.log_key);
        if !is_the_newest {
            return RunProgress::Done;
        }
        if run.log == Log::NotRead && now - run.waits_since <= LINGER {
            return RunProgress::Waiting;
        }
        let finding = finding(run, verdict);
        if !finding.log_tail.is_empty() {
            self.record(finding, now);
        }
        self.waiting.adding_log.remove(&diagnosis);
        RunProgress::Done
    }

    /// Records the run with the evidence that there is.
    fn conclude(&mut self, run: &mut WaitingRun, later: &[WaitingRun], now: Time) -> RunProgress {
        if run.log.lines().is_none() {
            let stand_in = self.stand_in_log(run, later);
            run.set_log(stand_in);
            self.classify_if_changed(run, now);
        }
        let RunState::Failed(verdict) = &run.state else { return RunProgress::Done };
        let of_its_loop = verdict.is_provisional().then(|| self.verdict_of_its_loop(run, later, now)).flatten();
        let verdict = of_its_loop.as_ref().unwrap_or(verdict);
        let has_lost_its_events = now - run.at > EVENTS_EXPIRE;
        if !has_lost_its_events || !verdict.cause.properties().is_a_guess_without_events {
            self.record(finding(run, verdict), now);
        } else if has_run_since(run) {
            self.remarks.push(Remark::TooOld { pod: run.pod.clone(), container: run.ended.container.clone() });
        } else {
            // The container is still down, and silence would pass for health.
            self.record(finding(run, &verdict.clone().at_most(Confidence::Low)), now);
        }
        RunProgress::Done
    }

    /// For a run without a log: that of its container's next run, or else of any like run, or else why it has none.
    fn stand_in_log(&self, run: &WaitingRun, later: &[WaitingRun]) -> Log {
        let of_the_next =
            next_like(run, later).find_map(|next| next.log.lines()).map(|text| Log::Borrowed(text.into()));
        // An empty log may well be true, so only the container's own next run can speak against it.
        let of_any = || self.shared_logs.lend(&run.log_key).filter(|_| run.log.text().is_none());
        match of_the_next.or_else(of_any) {
            Some(log) => gather::Masking::of(&self.cluster, &run.pod, &run.ended.container).log(log),
            None if run.log == Log::NotRead => Log::Unavailable("it could not be read in time".into()),
            None => run.log.clone(),
        }
    }
}

fn has_run_since(run: &WaitingRun) -> bool {
    run.pod.status(&run.ended.container).is_some_and(|status| status.has_run_after(&run.ended.run))
}

fn finding(run: &WaitingRun, verdict: &Verdict) -> Finding {
    let (pod, ended) = (Some(run.pod.clone()), Some(run.ended.clone()));
    let finding = Finding::new(run.workload.clone(), pod, ended, verdict.clone(), &run.log);
    Finding { at: run.at, noticed: run.noticed, ..finding }
}
