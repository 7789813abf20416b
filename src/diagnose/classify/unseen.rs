//! A container that is known to be in trouble, although nothing says how its runs have ended.

use super::{
    Evidence, EvidenceSource, Facts, Failed, OccurrenceUnit, Verdict, Words, error_remedy,
    failed::quote,
    logs::{self, LoggedError, Process},
    probe_answer::{FailedProbe, ProbeKind},
};
use crate::{
    cause::{Cause, Confidence},
    model::{Container, ContainerStatus, Name, RESTARTED, UnknownFields},
};

/// How the statuses of a container begin that has run, or was ended with its pod. It is empty where there is only a log.
const AFTER_A_RUN: [&str; 11] = [
    "CrashLoopBackOff",
    "Error",
    "Evicted",
    "OOMKilled",
    "Running",
    RESTARTED,
    "ExitCode",
    "Signal",
    "OutOf",
    "ContainerStatusUnknown",
    "DeadlineExceeded",
];

#[derive(Clone, Debug)]
pub enum Unseen {
    OutOfMemory,
    Evicted,
    Probe {
        probe: FailedProbe,
        has_killed: bool,
    },
    Hook,
    Logged(LoggedError),
    /// An error in its log that no rule knows.
    Quoted(String),
    /// With its status.
    Untold(Name),
}

pub(super) fn trouble(evidence: &Evidence, container: &Container, status: &ContainerStatus) -> Option<Verdict> {
    let waiting = status.waiting().filter(|_| evidence.pod.lacks(UnknownFields::RUNS))?;
    let is_after_a_run =
        |reason: &&Name| reason.is_empty() || AFTER_A_RUN.iter().any(|start| reason.starts_with(start));
    let reason = Some(&waiting.reason).filter(is_after_a_run)?;
    let by_its_status = || match &**reason {
        "OOMKilled" => Some(verdict(Cause::OOMKilled, Confidence::High, Unseen::OutOfMemory)),
        "Evicted" => Some(verdict(Cause::Evicted, Confidence::High, Unseen::Evicted)),
        _ => None,
    };
    let untold =
        || (*reason != "Running").then(|| verdict(Cause::Unknown, Confidence::Low, Unseen::Untold(reason.clone())));
    let by_a_probe = || (*reason == "Running").then(|| failing_probe(evidence, container))?;
    let found = by_its_status()
        .or_else(|| killed(evidence, container))
        .or_else(|| by_its_log(evidence, container))
        .or_else(by_a_probe)
        .or_else(untold)?;
    let shown = (!evidence.pod.lacks(UnknownFields::STATUS) && !matches!(&**reason, "Running" | RESTARTED))
        .then_some(&**reason);
    Some(found.of(container).citing_all(EvidenceSource::Status, shown).scoped(OccurrenceUnit::Ongoing))
}

fn verdict(cause: Cause, confidence: Confidence, facts: Unseen) -> Verdict {
    Verdict::new(cause, confidence, Facts::Unseen(facts))
}

/// Nothing shows that the kill was that of the last run.
fn killed(evidence: &Evidence, container: &Container) -> Option<Verdict> {
    if let Some(event) = evidence.reports_on(container, "FailedPostStartHook").next() {
        return Some(verdict(Cause::HookFailed, Confidence::Medium, Unseen::Hook).citing_events([event]));
    }
    let killers = [(ProbeKind::Liveness, Cause::LivenessProbeFailed), (ProbeKind::Startup, Cause::StartupProbeFailed)];
    killers.into_iter().find_map(|(kind, cause)| {
        let killing = evidence
            .reports_on(container, "Killing")
            .find(|it| it.message.contains(&format!("failed {kind} probe")))?;
        let failure = evidence.reports_on(container, "Unhealthy").find(|it| it.message.starts_with(kind.heading()));
        let facts = Unseen::Probe { probe: FailedProbe::new(kind, container, failure), has_killed: true };
        Some(verdict(cause, Confidence::Medium, facts).citing_events(failure).citing_events([killing]))
    })
}

fn failing_probe(evidence: &Evidence, container: &Container) -> Option<Verdict> {
    let failure = evidence.reports_on(container, "Unhealthy").next()?;
    let causes = [
        (ProbeKind::Liveness, Cause::LivenessProbeFailed),
        (ProbeKind::Startup, Cause::StartupProbeFailed),
        (ProbeKind::Readiness, Cause::RunningNotReady),
    ];
    let (kind, cause) = causes.into_iter().find(|(kind, _)| failure.message.starts_with(kind.heading()))?;
    let facts = Unseen::Probe { probe: FailedProbe::new(kind, container, Some(failure)), has_killed: false };
    // A probe often fails for a moment during a start.
    Some(verdict(cause, Confidence::Low, facts).citing_events([failure]))
}

fn by_its_log(evidence: &Evidence, container: &Container) -> Option<Verdict> {
    let log = evidence.log.text()?;
    if let Some(error) = logs::fatal_error_of(container, log) {
        let confidence = error.confidence.min(evidence.trust_in(EvidenceSource::Log));
        let found = verdict(error.cause.clone(), confidence, Unseen::Logged(error.clone()));
        return Some(found.citing_error(EvidenceSource::Log, &error));
    }
    let line = logs::last_error_line(log)?;
    Some(
        verdict(Cause::ApplicationError, Confidence::Low, Unseen::Quoted(line.clone()))
            .citing(EvidenceSource::Log, line),
    )
}

impl Unseen {
    pub(super) fn words(&self, failed: &Failed) -> Words {
        let (name, describe) = (failed.name(), failed.describe());
        let log = if failed.container.is_some_and(|it| it.name.is_empty()) {
            "The log".into()
        } else {
            format!("The log of {name}")
        };
        match self {
            Self::OutOfMemory => Words::new(
                format!("{name} was OOM-killed."),
                format!("Its memory limit is too small, it leaks, or its node ran out. This shows the limit and how long it ran:
{describe}"),
            ),
            Self::Probe { probe, has_killed } => Words::new(
                match has_killed {
                    true => format!("{name} has been killed because {}.", probe.describe()),
                    false => format!("{name} runs, but {}.", probe.describe()),
                },
                format!(
                    "The probe asks the wrong port or path, or the program is slow or stuck. Compare the probe with where its log says that it listens:
{describe}
{}",
                    failed.logs_of_its_container()
                ),
            ),
            Self::Evicted => Words::new("The pod was evicted from its node.", format!("Its message says what ran short:\n{describe}")),
            Self::Hook => Words::new(
                format!("{name} has been killed because its postStart hook failed."),
                "Run the hook by hand in the image to see its error.",
            ),
            Self::Logged(error) => Words::new(
                format!("{log} shows an error: {}.", error.summary()),
                error_remedy::without_a_command(error, Process::Exited).unwrap_or_else(|| "Start from that error. It is the program's own.".into()),
            ),
            Self::Quoted(line) => Words::new(
                format!("{log} shows an error that no rule knows: {}.", quote(line)),
                "Start from that error, and from the lines before it.",
            ),
            Self::Untold(status) => Words::new(
                match &**status {
                    RESTARTED => format!("{name} has been restarted of late, and nothing in the input says why."),
                    _ => format!("{name} has failed ({status}), and nothing in the input says why."),
                },
                format!("These show how it ended, and what it said:
{describe}
{} --previous", failed.logs_of_its_container()),
            ),
        }
    }
}
