//! Pods that run, but are kept from serving by a probe or a readiness gate.

use super::{
    Evidence, EvidenceSource, Facts, Failed, OccurrenceUnit, Verdict, Words,
    alive::GENEROUS_START,
    failed::quote,
    late_start,
    logs::{self, LoggedError},
    probe_answer::{FailedProbe, ProbeKind},
    probe_remedy::{ProbeTrouble, Record, logged_meanwhile, obstacle},
};
use crate::{
    cause::{Cause, Confidence},
    model::{Container, ContainerStatus, Event, ReadinessGate, Role, Seconds, Time},
    text,
};

/// How long a container that was ready may be unready, in all, before that is a failure.
const UNREADY: Seconds = 30;
/// Some servers listen a moment before their routes exist, so even a 404 must last this long.
const MISFIT_LASTS: Seconds = 30;

#[derive(Clone, Debug)]
pub enum NotReady {
    Probe {
        probe: Box<FailedProbe>,
        history: ReadinessHistory,
        held_up_by: Option<LoggedError>,
        /// The last error in its log.
        logged: Option<logs::Complaint>,
    },
    /// The probe asks for something that no wait will bring.
    Misfit {
        probe: FailedProbe,
        running: Seconds,
        logged: Option<logs::Complaint>,
    },
    Gate {
        gate: ReadinessGate,
        waited: Seconds,
    },
}

/// How a container has fared, and for how long.
#[derive(Clone, Copy, Debug)]
pub enum ReadinessHistory {
    LostReadiness(Seconds),
    Flapping(Seconds),
    NeverReady(Seconds),
}

impl ReadinessHistory {
    pub fn was_never_ready(self) -> bool {
        matches!(self, Self::NeverReady(_))
    }
}

/// The probe that keeps a running container from being ready.
pub(super) struct Blocker<'a> {
    pub probe: FailedProbe,
    /// Its newest failure in this run.
    pub report: Option<&'a Event>,
}

impl<'a> Blocker<'a> {
    pub fn of(evidence: &Evidence<'a>, container: &Container, status: &ContainerStatus) -> Option<Self> {
        let started = status.running_since()?;
        let is_starting = status.is_starting && container.startup.is_some();
        let kind = if is_starting { ProbeKind::Startup } else { ProbeKind::Readiness };
        let mut failures = evidence.reports_on(container, "Unhealthy");
        let report = failures.find(|event| event.message.starts_with(kind.heading()) && event.last >= started);
        let probe = FailedProbe::new(kind, container, report);
        (probe.spec.is_some() || report.is_some()).then_some(Self { probe, report })
    }

    /// Whether its failures count towards a kill. The kubelet discards an attempt that it could not make.
    fn will_kill(&self) -> bool {
        self.probe.kind == ProbeKind::Startup
            && self.report.is_none_or(|report| !report.message.contains("probe errored"))
    }
}

/// `seen_unready` is how long the container was seen to be unready of late, after it had been ready.
pub(super) fn not_ready(
    evidence: &Evidence,
    container: &Container,
    status: &ContainerStatus,
    seen_unready: Seconds,
) -> Option<Verdict> {
    if container.role == Role::Init || evidence.node_is_down() {
        return None;
    }
    let blocker = Blocker::of(evidence, container, status)?;
    let running = evidence.now - status.running_since()?;
    let lost_readiness = lost_readiness(evidence);
    let was_never_ready = !status.ready && lost_readiness.is_none() && seen_unready == 0;
    if was_never_ready && let Some(verdict) = asks_the_wrong_thing(evidence, &blocker, running) {
        return Some(verdict.of(container).scoped(OccurrenceUnit::Ongoing));
    }
    if blocker.will_kill() {
        return None;
    }

    let unready = lost_readiness.filter(|_| !status.ready).map_or(0, |changed| evidence.now - changed);
    let allowed: Seconds = [&container.startup, &container.readiness].into_iter().flatten().map(|it| it.allows()).sum();
    let has_had_its_time = running >= GENEROUS_START + allowed;
    let history = if unready >= UNREADY {
        ReadinessHistory::LostReadiness(unready)
    } else if seen_unready >= UNREADY {
        ReadinessHistory::Flapping(seen_unready)
    } else if was_never_ready && (has_had_its_time || late_start::is_hopeless(evidence, &blocker, status)) {
        ReadinessHistory::NeverReady(running)
    } else {
        return None;
    };
    let obstacle = obstacle(evidence.log.text(), container, &blocker.probe);
    let held_up_by = obstacle.as_ref().map(|(_, error)| error.clone());
    let logged = evidence.log.text().and_then(|log| logged_meanwhile(&blocker.probe, log));
    let facts = Facts::NotReady(NotReady::Probe { probe: blocker.probe.into(), history, held_up_by, logged });
    let restarts = text::count(status.restarts, "restart");
    let rests_on_the_log = history.was_never_ready() && !has_had_its_time;
    let confidence = if rests_on_the_log { Confidence::Medium } else { Confidence::High };
    let mut verdict = Verdict::new(Cause::RunningNotReady, confidence, facts)
        .citing_events(blocker.report)
        .citing(EvidenceSource::Status, format!("{} is running, after {restarts}.", container.name));
    if let Some((source, error)) = &obstacle {
        verdict = verdict.citing_error(*source, error);
    }
    Some(verdict.of(container).scoped(OccurrenceUnit::Ongoing))
}

/// When the pod stopped being ready, if that was while all its containers ran.
fn lost_readiness(evidence: &Evidence) -> Option<Time> {
    let pod = evidence.pod;
    // The pod's condition speaks for one container only if every other is ready or has been up as long.
    let start_of = |status: &ContainerStatus| status.running_since().or(status.ready.then_some(0)).unwrap_or(Time::MAX);
    let newest_start = pod.statuses.iter().map(start_of).max()?;
    pod.ready_changed.filter(|&changed| !pod.ready && changed > newest_start.saturating_add(1))
}

/// A probe that no wait will make pass is reported without the time that a slow start gets.
fn asks_the_wrong_thing(evidence: &Evidence, blocker: &Blocker, running: Seconds) -> Option<Verdict> {
    let spec = blocker.probe.spec.as_ref()?;
    let report = blocker.report.filter(|_| blocker.probe.misfit.is_some())?;
    // A kill that is about to come tells the same story, with proof.
    let is_killed_soon = blocker.will_kill() && spec.allows() - spec.initial_delay <= 2 * MISFIT_LASTS - spec.period;
    if (evidence.now - report.first).min(running) < MISFIT_LASTS || is_killed_soon {
        return None;
    }
    let logged = evidence.log.text().and_then(|log| logged_meanwhile(&blocker.probe, log));
    let facts = Facts::NotReady(NotReady::Misfit { probe: blocker.probe.clone(), running, logged });
    let verdict = if blocker.will_kill() {
        // Its team has allowed for a long start, in which a server may well lack its routes.
        Verdict::new(Cause::StartupProbeFailed, Confidence::Medium, facts)
    } else {
        Verdict::new(Cause::RunningNotReady, Confidence::High, facts)
    };
    Some(verdict.citing_events([report]))
}

/// A load balancer may take minutes to open its gate for a new pod.
pub(super) fn closed_gate(evidence: &Evidence) -> Option<Verdict> {
    let pod = evidence.pod;
    let gate = pod.closed_gates().first().filter(|_| !pod.ready && !evidence.node_is_down())?;
    let starts = pod.statuses.iter().filter_map(ContainerStatus::running_since);
    let since = starts.chain(pod.ready_changed).chain(gate.condition.as_ref().and_then(|it| it.since)).max()?;
    let waited = evidence.now - since;
    if waited < GENEROUS_START {
        return None;
    }
    let verdict =
        Verdict::proven(Cause::RunningNotReady, Facts::NotReady(NotReady::Gate { gate: gate.clone(), waited }));
    Some(
        verdict
            .citing(EvidenceSource::Condition, format!("{} is not True.", gate.name))
            .scoped(OccurrenceUnit::Ongoing),
    )
}

impl NotReady {
    pub(super) fn trouble(&self) -> Option<(ProbeTrouble<'_>, ReadinessHistory)> {
        let (probe, history, held_up_by, logged) = match self {
            Self::Probe { probe, history, held_up_by, logged } => (&**probe, *history, held_up_by.as_ref(), logged),
            Self::Misfit { probe, running, logged } => (probe, ReadinessHistory::NeverReady(*running), None, logged),
            _ => return None,
        };
        let record = if history.was_never_ready() { Record::NeverPassed } else { Record::HadPassed };
        Some((ProbeTrouble { probe, record, held_up_by, logged: logged.as_ref() }, history))
    }

    pub(super) fn words(&self, failed: &Failed) -> Words {
        match self {
            Self::Probe { .. } | Self::Misfit { .. } => {
                let (trouble, history) = self.trouble().expect("these two are of a probe");
                trouble.words(&state(failed, history, trouble.probe), failed)
            }
            Self::Gate { gate, waited } => Words::new(
                format!("The pod's containers are ready, but for {} {}.", text::duration(*waited), describe_gate(gate)),
                gate_remedy(gate),
            ),
        }
    }
}

fn state(failed: &Failed, history: ReadinessHistory, probe: &FailedProbe) -> String {
    let history = match history {
        ReadinessHistory::LostReadiness(time) => format!("has been unready for {}", text::duration(time)),
        ReadinessHistory::Flapping(time) => {
            format!("keeps turning unready, for {} of the last few minutes", text::duration(time))
        }
        ReadinessHistory::NeverReady(_)
            if failed.pod.is_some_and(|it| it.ready_changed.is_none() && !it.template.unknown.is_empty()) =>
        {
            "is not ready".into()
        }
        ReadinessHistory::NeverReady(time) => format!("has not become ready in {}", text::duration(time)),
    };
    format!("{} is running but {history}; {}.", failed.name(), probe.describe())
}

pub(super) fn describe_gate(gate: &ReadinessGate) -> String {
    let Some(condition) = &gate.condition else {
        return format!("nothing has set its readiness gate {}", gate.name);
    };
    let said: Vec<_> = [&*condition.reason, &condition.message].into_iter().filter(|it| !it.is_empty()).collect();
    let why = if said.is_empty() { String::new() } else { format!(" ({})", quote(&said.join(": "))) };
    format!("its readiness gate {} has been closed{why}", gate.name)
}

fn gate_remedy(gate: &ReadinessGate) -> String {
    let name = &gate.name;
    if gate.condition.is_none() {
        format!("Get the controller that sets {name} running, or remove that gate from the pod's readinessGates.")
    } else if name.starts_with("target-health.") || name.contains("load-balancer") {
        "The load balancer does not find the pod healthy. Check the path and port of its health check, and that the \
         firewall lets it reach the pod."
            .into()
    } else {
        format!("The controller that sets {name} holds the pod back: its log says what it waits for.")
    }
}
