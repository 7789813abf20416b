//! The kernel killed a process for lack of memory, in a container that lives on. The pod's status shows nothing of it.

use super::{EvidenceSource, Facts, Failed, OccurrenceUnit, Verdict, Words, failed::quote, logs, memory_use};
use crate::{
    cause::{Cause, Confidence},
    diagnose::usage::pressure::Pressure,
    model::Container,
    text,
};

#[derive(Clone, Debug)]
pub struct ChildKill {
    limit: Option<u64>,
    is_at_its_limit: bool,
    was_counted: bool,
    /// The line in which the main process tells of it.
    logged: Option<String>,
}

/// `log` is what the container has logged in the time that `pressure` is about.
pub fn child_kill(container: &Container, pressure: Pressure, log: &str) -> Option<Verdict> {
    let logged = logs::killed_child(log);
    // Page cache takes a healthy container to its limit, and a SIGKILL has other senders. Only both together tell.
    let peak = pressure.peak.zip(container.memory_limit).filter(|(peak, limit)| *peak >= limit / 10 * 9);
    let confidence = match (pressure.has_counted_a_kill, peak, &logged) {
        (true, ..) => Confidence::High,
        (false, Some(_), Some(_)) => Confidence::Medium,
        _ => return None,
    };
    let facts = ChildKill {
        limit: container.memory_limit,
        is_at_its_limit: peak.is_some(),
        was_counted: pressure.has_counted_a_kill,
        logged: logged.clone(),
    };
    let count = match confidence {
        Confidence::High => "container_oom_events_total rose.",
        _ => "container_oom_events_total shows no kill, as on many nodes. Who sent the SIGKILL cannot be seen.",
    };
    let peak = peak.map(|(peak, _)| format!("Its memory peaked at {}.", text::quantity(peak)));
    let verdict = Verdict::new(Cause::OOMKilled, confidence, Facts::ChildKill(facts))
        .of(container)
        .scoped(OccurrenceUnit::Ongoing);
    Some(
        verdict
            .citing_all(EvidenceSource::Log, logged)
            .citing_all(EvidenceSource::Prometheus, peak)
            .citing(EvidenceSource::Prometheus, count),
    )
}

impl ChildKill {
    pub fn limit_reached(&self) -> Option<u64> {
        self.limit.filter(|_| self.is_at_its_limit)
    }

    pub(super) fn words(&self, failed: &Failed) -> Words {
        let name = failed.name();
        let place = self.limit_reached().map(|limit| format!(" at its memory limit of {}", text::quantity(limit)));
        let said =
            self.logged.as_ref().map(|line| format!(" It logged: {}.", quote(line).trim_end_matches(['!', '?'])));
        let curve = failed.memory_use().map(|memory| format!(" {}", memory_use::finding(memory, failed)));
        let [place, said, curve] = [place, said, curve].map(Option::unwrap_or_default);
        let was = if self.was_counted { "was" } else { "was most likely" };
        let summary = format!(
            "A worker or other child process of {name} {was} OOM-killed{place}. The container lives on, so it shows \
             no restart.{curve}{said}"
        );
        let by_the_curve = failed.memory_use().and_then(|memory| memory_use::remedy(memory, failed));
        Words::new(summary, by_the_curve.unwrap_or_else(|| self.remedy(failed)))
    }

    fn remedy(&self, failed: &Failed) -> String {
        if self.limit.is_none() {
            return format!(
                "It has no limit of its own, so the pod's or node {}'s memory ran out. Set a memory request that covers all its processes.",
                failed.node()
            );
        }
        format!(
            "All its processes share one limit. Run fewer workers, or raise the limit to what they need together. Its \
             log may name the work that was lost:\n{}",
            failed.logs()
        )
    }
}
