//! How long a failed run waits for more evidence before its verdict is recorded.

use super::{
    Pipeline,
    waiting::{RunState, WaitingRun},
};
use crate::{
    diagnose::{
        classify::{Log, Verdict},
        notice::{EndedRun, Patience},
    },
    model::{Container, Seconds, Time},
};

/// On a busy node the kubelet's Events come up to 4 s after the status.
pub(super) const EVENT_WAIT: Seconds = 5;
/// In a storm, a read of a log must first wait for its turn.
const LOG_WAIT: Seconds = 30;
/// How long a provisional verdict waits for its container's next runs. A busy node restarts it late.
const NEXT_RUN_WAIT: Seconds = 90;
/// How far a busy node's statuses lag, so that a container which shows as running may have ended.
const STATUS_LAG: Seconds = 30;

impl Pipeline {
    /// Whether something may still come that could change this verdict.
    pub(super) fn awaits_evidence(&self, run: &WaitingRun, verdict: &Verdict, later: &[WaitingRun], now: Time) -> bool {
        if is_being_read(run, now) {
            return true;
        }
        if !self.is_watching() {
            return false;
        }
        if event_wait(run, verdict).is_some_and(|wait| now - run.waits_since <= wait) {
            return true;
        }
        let may_borrow_a_log = run.log.lines().is_none() && verdict.is_provisional();
        may_borrow_a_log && next_like(run, later).take(2).any(|next| is_being_read(next, now))
            || self.awaits_the_next_run(run, verdict, later, now)
    }

    /// A provisional verdict that opens a diagnosis would be a wrong twin if the loop's next runs told more.
    fn awaits_the_next_run(&self, run: &WaitingRun, verdict: &Verdict, later: &[WaitingRun], now: Time) -> bool {
        let is_known = self.recorder.has_open(&run.workload, &run.ended.container, &verdict.cause);
        if !verdict.is_provisional() || is_known || self.verdict_of_its_loop(run, later, now).is_some() {
            return false;
        }
        let has_failed = |next: &&WaitingRun| matches!(next.state, RunState::Failed(_));
        let are_more_wanted = next_like(run, later).filter(has_failed).count() < self.runs_to_await(run, verdict);
        let has_a_log = next_like(run, later).any(|next| next.log.lines().is_some()) && run.log.is_missing();
        are_more_wanted && !has_a_log && may_fail_again_soon(run, now)
    }

    /// How many more runs may show what this one lacks.
    fn runs_to_await(&self, run: &WaitingRun, verdict: &Verdict) -> usize {
        let is_in_a_hurry = !matches!(self.settings.patience, Patience::ByCause);
        match &run.log {
            // In a fast loop the kubelet removes a run's log before it can be read.
            Log::Gone => usize::MAX,
            _ if is_in_a_hurry => 0,
            Log::Unavailable(_) => 2,
            _ if may_be_a_probe_kill(run, verdict) => 2,
            Log::Read { .. } if run.log.is_missing() => 1,
            _ => 0,
        }
    }
}

fn is_being_read(run: &WaitingRun, now: Time) -> bool {
    run.log == Log::NotRead && run.log_requested.is_some_and(|requested| now - requested <= LOG_WAIT)
}

/// Whether the container is in a crash loop that is fast enough to wait for.
fn may_fail_again_soon(run: &WaitingRun, now: Time) -> bool {
    let lived = run.ended.run.lived().unwrap_or(0);
    let running_since = run.pod.status(&run.ended.container).and_then(|status| status.running_since());
    let has_recovered = running_since.is_some_and(|since| now - since > lived + STATUS_LAG);
    let will_restart = run.pod.deletion().is_none() && !run.pod.is_finished();
    will_restart && !has_recovered && lived < NEXT_RUN_WAIT && now - run.at <= NEXT_RUN_WAIT
}

fn has_checks(run: &WaitingRun) -> bool {
    run.pod.container(&run.ended.container).is_some_and(Container::can_be_killed_by_a_check)
}

/// The likeliest story is then a probe whose Events are held up on an overloaded node.
fn may_be_a_probe_kill(run: &WaitingRun, verdict: &Verdict) -> bool {
    has_checks(run) && verdict.cause.properties().is_a_guess_without_events
}

/// How long to wait for an Event that could change the verdict, if any could.
fn event_wait(run: &WaitingRun, verdict: &Verdict) -> Option<Seconds> {
    if may_be_a_probe_kill(run, verdict) {
        return Some(4 * EVENT_WAIT);
    }
    let is_a_guess = verdict.cause.properties().is_a_guess_without_events;
    let looks_stopped = matches!(run.ended.run.exit_code, 0 | 137 | 143);
    let may_have_failed_a_check = has_checks(run) && run.ended.run.lived() != Some(0);
    (looks_stopped || may_have_failed_a_check || is_a_guess || run.pod.problems.is_some()).then_some(EVENT_WAIT)
}

/// The container's later runs with the same exit code.
pub(super) fn next_like<'a>(run: &'a WaitingRun, later: &'a [WaitingRun]) -> impl Iterator<Item = &'a WaitingRun> {
    let EndedRun { container, run, .. } = &run.ended;
    later.iter().filter(|next| next.ended.container == *container && next.ended.run.exit_code == run.exit_code)
}
