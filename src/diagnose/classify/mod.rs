//! Classify: evidence in, verdict out. Nothing here knows a client, a clock or a Kubernetes type.
//!
//! Each file of rules has three parts: the type of its facts, the rules that find them, and the words made from them.

mod alive;
mod child_kill;
mod crash_loop;
mod declared;
mod error_remedy;
mod eviction;
mod evidence;
mod exit_code;
mod failed;
mod hook;
mod image_pull;
mod kill;
mod last_words;
mod late_start;
mod memory;
mod memory_use;
mod never_ran;
mod node;
mod owner;
mod probe;
mod probe_answer;
mod probe_remedy;
mod readiness;
mod scheduling;
mod set_up;
mod shutdown;
mod start_error;
mod stopped;
mod terminating;
mod unseen;
mod verdict;
mod waiting;

pub use child_kill::child_kill;
pub use crash_loop::crash_loop;
pub use evidence::{Ending, Evidence, JobEnd, Log, Previous};
pub use failed::{Failed, Words};
pub use late_start::late_starters;
pub use memory::{MemoryLimit, OomKill};
pub use never_ran::{Missing, NeverRan};
pub use owner::{OwnerFailure, owner, without_a_failing_pod};
pub use probe_answer::{Misfit, ProbeKind, ProbeResult};
pub use probe_remedy::AMPLE_START;
pub use readiness::NotReady;
pub use scheduling::{Unscheduled, help_is_coming, insufficient};
pub use verdict::{EvidenceSource, Facts, OccurrenceUnit, Verdict};
pub use waiting::waits_for;

use super::logs;
use crate::model::{ContainerStatus, Seconds};

/// What one rule makes of a run.
enum Ruling {
    Failure(Box<Verdict>),
    NoFailure,
}

impl From<Verdict> for Ruling {
    fn from(verdict: Verdict) -> Self {
        Self::Failure(Box::new(verdict))
    }
}

type RunRule = fn(&Evidence, &Ending) -> Option<Ruling>;

/// What the platform did outranks what the process said, which outranks its exit code.
const RULES: &[RunRule] = &[
    start_error::failed_start,
    stopped::ended_with_its_pod,
    memory::oom_kill,
    node::lost_by_the_runtime,
    probe::announced_kill,
    hook::announced_kill,
    shutdown::restart_on_request,
    stopped::dead_sandbox,
    shutdown::asked_to_stop,
    hook::unannounced_kill,
    probe::unannounced_kill,
    memory::unflagged_node_kill,
    exit_code::success,
    declared::by_pattern,
    declared::by_exit_code,
    last_words::last_words,
    memory::unflagged_repeat,
    last_words::like_the_run_before,
];

/// Why this run ended, or `None` if that was no failure.
pub fn run(evidence: &Evidence, ending: &Ending) -> Option<Verdict> {
    let verdict = match RULES.iter().find_map(|rule| rule(evidence, ending)) {
        Some(Ruling::NoFailure) => return None,
        Some(Ruling::Failure(verdict)) => *verdict,
        None => exit_code::by_code(evidence, ending),
    };
    Some(verdict.citing(EvidenceSource::Status, describe(evidence, ending)))
}

/// "app exited 1 after 5s (reason Error, run 3)"
fn describe(evidence: &Evidence, ending: &Ending) -> String {
    let Ending { container, run, .. } = *ending;
    let failed = Failed {
        workload: evidence.workload,
        pod: Some(evidence.pod),
        container: Some(container),
        run: Some(run),
        usage: None,
    };
    let reason = if run.reason.is_empty() { "none" } else { &run.reason };
    format!("{} (reason {reason}, run {})", failed.exited(), u64::from(run.number) + 1)
}

/// What keeps this pod from starting, serving or leaving.
/// `unready` is how long a container was seen to be unready of late.
pub fn pod(evidence: &Evidence, unready: impl Fn(&ContainerStatus) -> Seconds) -> Vec<Verdict> {
    if node::leaves_with_its_node(evidence) {
        return Vec::new();
    }
    if let Some(stop) = stopped::pod_stop(evidence) {
        return vec![stop.verdict];
    }
    if evidence.pod.deletion().is_some() {
        return terminating::stuck(evidence).into_iter().collect();
    }
    if evidence.pod.is_finished() {
        return Vec::new();
    }
    let of_containers = evidence.pod.containers().filter_map(|(container, status)| {
        unseen::trouble(evidence, container, status)
            .or_else(|| never_ran::waiting(evidence, container, status))
            .or_else(|| hook::hangs(evidence, container, status))
            .or_else(|| alive::stuck_init(evidence, container, status))
            .or_else(|| alive::holds_job_open(evidence, container, status))
            .or_else(|| readiness::not_ready(evidence, container, status, unready(status)))
    });
    scheduling::unschedulable(evidence)
        .or_else(|| set_up::not_set_up(evidence))
        .or_else(|| readiness::closed_gate(evidence))
        .into_iter()
        .chain(of_containers)
        .collect()
}
