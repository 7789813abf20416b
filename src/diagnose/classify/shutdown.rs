//! Runs that ended after a request to stop.

use super::{
    Ending, Evidence, EvidenceSource, Facts, Failed, Log, Ruling, Verdict, Words, evidence::SLACK,
    failed::quote_after_colon, kill, logs,
};
use crate::{
    cause::{Cause, Confidence},
    model::{Action, ContainerState, RestartPolicy, Role, Seconds, Time},
    text,
};

/// The kubelet leaves a process this long whatever the grace period.
const MINIMUM_GRACE: Seconds = 2;

#[derive(Clone, Debug)]
pub enum Shutdown {
    DiedOfTheSignal,
    Failed {
        error: Option<String>,
    },
    /// It was killed when its grace ran out.
    Killed {
        grace: Seconds,
        delay: Delay,
    },
}

/// Why a run outlasted its grace.
#[derive(Clone, Debug)]
pub enum Delay {
    StillDraining,
    HookFailed(Action),
    SlowHook(Action),
    /// The deletion gave it less than this, which its spec asks for.
    GraceCutFrom(Seconds),
    /// With the program that is PID 1, where that is known.
    IgnoredSignal(Option<String>),
}

struct StopRequest {
    /// Unknown if the kubelet's final delete has overwritten it, or the node's clock is off.
    at: Option<Time>,
    grace: Seconds,
}

pub(super) fn restart_on_request(evidence: &Evidence, ending: &Ending) -> Option<Ruling> {
    let name = &ending.container.name;
    let announced = evidence.reports("Killing").any(|event| {
        ["definition changed", "resize requires restart"]
            .iter()
            .any(|why| event.message.contains(&format!(" {name} {why}")))
            && kill::fits(event, ending, evidence.pod.template.grace, 0).is_some()
            && (ending.looks_stopped() || ending.span().is_some_and(|(started, _)| event.last > started))
    });
    (announced || ending.edited && ending.looks_stopped()).then_some(Ruling::NoFailure)
}

fn request(evidence: &Evidence, ending: &Ending) -> Option<StopRequest> {
    let pod = evidence.pod;
    let (started, finished) = ending.span()?;
    if !ending.is_last(pod) {
        return None;
    }
    // The Event is on the same clock as the run, and tells when the kubelet really acted.
    let stopping = evidence
        .reports_on(ending.container, "Killing")
        .find(|event| event.message.starts_with("Stopping container") && (started..=finished).contains(&event.last));
    let given = ending.deletion.filter(|deletion| deletion.grace > 0);
    let grace = given.map_or(pod.template.grace, |deletion| deletion.grace);
    // In a pod that lives on, the stop was the kubelet's own doing and no request.
    if let Some(event) = stopping.filter(|_| ending.deletion.is_some() || pod.is_finished()) {
        return Some(StopRequest { at: Some(event.last), grace });
    }
    let deletion = ending.deletion?;
    let is_teardown = given.is_none() && pod.runs_forever(ending.container) && ending.looks_stopped();
    if finished >= deletion.requested() && finished <= deletion.deadline + 60 && given.is_some() {
        Some(StopRequest { at: Some(deletion.requested()), grace })
    } else if ending.outlived_deletion
        || finished >= deletion.requested()
        || is_teardown && finished >= deletion.deadline - 15
    {
        Some(StopRequest { at: None, grace })
    } else {
        None
    }
}

pub(super) fn asked_to_stop(evidence: &Evidence, ending: &Ending) -> Option<Ruling> {
    if is_sidecar_at_the_end(evidence, ending) {
        return Some(Ruling::NoFailure);
    }
    let request = request(evidence, ending)?;
    let code = ending.run.exit_code;
    let took = request.at.zip(ending.run.finished).map(|(asked, finished)| finished - asked);
    if code == 0 {
        return Some(Ruling::NoFailure);
    }
    // A container that keeps crashing can happen to do so just as it is told to stop.
    let is_crashing_anyway = ending.previous.as_ref().is_some_and(|previous| {
        let lived_alike =
            previous.lived.zip(ending.run.lived()).is_some_and(|(before, now)| (before - now).abs() <= 2 * SLACK);
        previous.exit_code == code && lived_alike
    });
    if !ending.looks_stopped() && is_crashing_anyway {
        return None;
    }
    // A Job that has given up stops its remaining pods. However they take that, it is no second problem.
    if evidence.job_end.is_some() {
        return (ending.looks_stopped() || ending.run.number > 0).then_some(Ruling::NoFailure);
    }
    let verdict = match code {
        137 if is_starved_sidecar(evidence, ending) => return Some(Ruling::NoFailure),
        137 if took.is_none_or(|took| took >= request.grace.max(MINIMUM_GRACE) - 1) => {
            at_the_deadline(evidence, ending, &request)
        }
        130 | 143 => {
            Verdict::new(Cause::UnhandledSIGTERM, Confidence::High, Facts::Shutdown(Shutdown::DiedOfTheSignal))
        }
        _ => failed_on_the_way_out(evidence, ending),
    };
    let took = took.map(|took| format!(" {} later", text::duration(took))).unwrap_or_default();
    let detail = format!("It was asked to stop, with {} of grace, and ended{took}.", text::duration(request.grace));
    let confidence = if request.at.is_some() { Confidence::High } else { Confidence::Medium };
    Some(verdict.of(ending.container).at_most(confidence).citing(EvidenceSource::Timing, detail).into())
}

fn after_stop(log: &Log) -> &str {
    if let Log::Read { text, after_stop } = log { text.get(*after_stop..).unwrap_or(text) } else { "" }
}

fn failed_on_the_way_out(evidence: &Evidence, ending: &Ending) -> Verdict {
    let log = after_stop(evidence.log);
    let understood = logs::fatal_error_of(ending.container, log).and_then(|error| error.lines.into_iter().next());
    let error = understood.or_else(|| logs::last_error_line(log));
    let confidence = if ending.run.exit_code == 137 { Confidence::Medium } else { Confidence::High };
    let facts = Facts::Shutdown(Shutdown::Failed { error: error.clone() });
    Verdict::new(Cause::ShutdownFailed, confidence, facts).citing_all(EvidenceSource::Log, error)
}

fn at_the_deadline(evidence: &Evidence, ending: &Ending, request: &StopRequest) -> Verdict {
    let (container, template) = (ending.container, &evidence.pod.template);
    let killed = |cause, confidence, delay| {
        Verdict::new(cause, confidence, Facts::Shutdown(Shutdown::Killed { grace: request.grace, delay }))
    };
    if let Some(line) = logs::shutdown_line(after_stop(evidence.log)) {
        return killed(Cause::SlowShutdown, Confidence::High, Delay::StillDraining).citing(EvidenceSource::Log, line);
    }
    if let Some(hook) = container.pre_stop.as_deref() {
        let finished = ending.run.finished.unwrap_or_default();
        let failed = evidence.reports_on(container, "FailedPreStopHook").find(|event| event.last < finished - SLACK);
        if failed.is_some() {
            return killed(Cause::ShutdownFailed, Confidence::Medium, Delay::HookFailed(hook.clone()))
                .citing_events(failed);
        }
        if sleep_of(hook).is_none_or(|sleep| 2 * sleep >= request.grace) {
            return killed(Cause::SlowShutdown, Confidence::Medium, Delay::SlowHook(hook.clone()));
        }
    }
    if request.grace < template.grace {
        return killed(Cause::SlowShutdown, Confidence::Medium, Delay::GraceCutFrom(template.grace));
    }
    let is_a_blind_guess = evidence.log.text().is_none() && container.program.is_none();
    let confidence = if is_a_blind_guess { Confidence::Low } else { Confidence::Medium };
    let first_process = container.program.clone().filter(|_| !template.shares_processes);
    killed(Cause::IgnoredSIGTERM, confidence, Delay::IgnoredSignal(first_process))
}

/// How long a hook takes, if all that it does is sleep.
fn sleep_of(hook: &Action) -> Option<Seconds> {
    match hook {
        Action::Sleep(seconds) => Some(*seconds),
        Action::Exec { line: command, .. } => {
            command.rsplit_once("sleep ")?.1.trim_end_matches('s').parse::<u32>().ok().map(Into::into)
        }
        _ => None,
    }
}

/// When the containers other than sidecars ended, if they all have.
fn work_ended(evidence: &Evidence) -> Option<Time> {
    let workers = evidence.pod.containers().filter(|(container, _)| container.role != Role::Sidecar);
    let mut last = None;
    for (_, status) in workers {
        match &status.state {
            ContainerState::Terminated(run) => last = last.max(run.finished),
            ContainerState::Waiting(_) if evidence.pod.is_finished() => {}
            _ => return None,
        }
    }
    last
}

fn is_sidecar_at_the_end(evidence: &Evidence, ending: &Ending) -> bool {
    let pod = evidence.pod;
    let is_batch = pod.template.restart_policy != RestartPolicy::Always;
    let after_the_work = work_ended(evidence).is_some_and(|ended| ending.run.finished.is_none_or(|end| end >= ended));
    ending.container.role == Role::Sidecar && is_batch && ending.is_last(pod) && after_the_work
}

/// Sidecars are stopped last, out of what is left of the same grace period.
fn is_starved_sidecar(evidence: &Evidence, ending: &Ending) -> bool {
    let had = work_ended(evidence).zip(ending.run.finished).map(|(ended, killed)| killed - ended);
    ending.container.role == Role::Sidecar && had.is_none_or(|had| had <= MINIMUM_GRACE + SLACK)
}

impl Shutdown {
    pub(super) fn words(&self, failed: &Failed) -> Words {
        let (name, code) = (failed.name(), failed.exit_code());
        match self {
            Self::DiedOfTheSignal => Words::new(
                format!(
                    "{name} died of the stop signal ({code}) instead of exiting by itself, so work in flight may \
                     have been cut off."
                ),
                format!(
                    "Have {name} catch SIGTERM, finish its work and exit 0. If it is a JVM, this may be \
                     harmless: that exits 143 even after a clean shutdown."
                ),
            ),
            Self::Failed { error } => Words::new(
                format!("{name} exited {code} while shutting down on request{}.", quote_after_colon(error.as_deref())),
                format!(
                    "This is no outage. Fix the shutdown path of {name} so that it finishes its clean-up and exits 0."
                ),
            ),
            Self::Killed { grace, delay } => delay.words(*grace, failed),
        }
    }
}

impl Delay {
    fn words(&self, seconds: Seconds, failed: &Failed) -> Words {
        let (name, grace) = (failed.name(), text::duration(seconds));
        let ran_out = format!("{name} was killed (137) when its {grace} of grace ran out");
        let ignored = format!("{name} was still running {grace} after SIGTERM and was killed (137).");
        let raise = format!("Raise terminationGracePeriodSeconds above {seconds}");
        match self {
            Self::StillDraining => Words::new(
                format!("{ran_out}: it had begun to shut down but had not finished."),
                format!("{raise}, or make {name} drain faster."),
            ),
            Self::HookFailed(hook) => Words::new(
                format!(
                    "The preStop hook of {name} ({hook}) failed, and it was killed (137) after its {grace} of grace."
                ),
                "Run the hook by hand in the image to see its error.",
            ),
            Self::SlowHook(hook) => Words::new(
                format!("{ran_out}: its preStop hook ({hook}) runs in that time."),
                format!("{raise}: the hook's time comes out of it, and SIGTERM is sent only afterwards."),
            ),
            Self::GraceCutFrom(full) => Words::new(
                format!("{ran_out}: the deletion cut that from {}.", text::duration(*full)),
                "Delete or drain without --grace-period, so that it has its full time.",
            ),
            Self::IgnoredSignal(Some(shell)) if shell.ends_with(" -c") => Words::new(
                format!("{ignored} PID 1 is \"{shell}\", which passes no signals on."),
                "Start the program with exec, so that it becomes PID 1 and gets SIGTERM.",
            ),
            Self::IgnoredSignal(Some(program)) => Words::new(
                format!("{ignored} PID 1 is \"{program}\", and PID 1 ignores any signal that it has no handler for."),
                format!(
                    "Have {program} handle SIGTERM, or run it under an init such as tini. If it is a script, end it \
                     with exec."
                ),
            ),
            Self::IgnoredSignal(None) => Words::new(
                ignored,
                format!(
                    "Have the entrypoint of {} handle SIGTERM; if it is a script, end it with exec. If it drains \
                     silently, raise the grace period.",
                    failed.image()
                ),
            ),
        }
    }
}
