//! Decides when a rollout or Job has succeeded, or has failed for real.

#[cfg(test)]
mod tests;

use std::collections::HashMap;

use super::{
    progress::{RolloutProgress, are_all_well, is_well},
    stall::Stall,
    uptime,
};
use crate::{
    cause::Cause,
    cluster::Cluster,
    diagnose::classify::OccurrenceUnit,
    model::{Pod, Seconds, Time, Uid},
    record::Finding,
};

/// How long a rollout must stay done.
const SETTLE: Seconds = 4;
/// A container that has run this long is not about to crash from its start, so a shorter wait will do.
const LONG_RUNNING: Seconds = 60;
const SETTLE_LONG_RUNNING: Seconds = 1;
/// How long an outcome waits for failures that are still being examined.
const EXAMINING_WAIT: Seconds = 10;
/// How long a failure waits for further findings, or for a first one while nothing is being examined.
const FINDINGS_WAIT: Seconds = 2;
/// An ongoing state is reported again every few seconds for as long as it lasts.
const HEARTBEAT: Seconds = 5;

pub enum Decision {
    Done,
    Failed(Vec<Finding>),
    /// With all that has failed in its pods, of any revision.
    Stalled(Stall, Vec<Finding>),
}

#[derive(Clone, Copy)]
pub struct Strictness {
    /// How long trouble may take to heal.
    pub tolerance: Seconds,
    /// How long a container without a readiness probe must have run.
    pub min_uptime: Seconds,
}

pub struct Judge {
    strictness: Strictness,
    began: Time,
    /// By pod and cause.
    failures: HashMap<(Option<Uid>, Cause), Failure>,
    done_since: Option<Time>,
    failed_since: Option<Time>,
    stalled_since: Option<Time>,
    /// Why a rollout that is done is not trusted yet.
    pub doubt: Option<String>,
}

struct Failure {
    first_heard: Time,
    last_heard: Time,
    finding: Finding,
}

impl Judge {
    pub fn new(strictness: Strictness, began: Time) -> Self {
        let (failures, done_since, failed_since, stalled_since, doubt) = Default::default();
        Self { strictness, began, failures, done_since, failed_since, stalled_since, doubt }
    }

    pub fn hear(&mut self, finding: Finding, now: Time) {
        let key = (finding.pod.as_ref().map(|pod| pod.id), finding.verdict.cause.clone());
        let first_heard = self.failures.get(&key).map_or(now, |known| known.first_heard);
        self.failures.insert(key, Failure { first_heard, last_heard: now, finding });
    }

    /// `None` while it is too early to say.
    pub fn decide(&mut self, progress: &RolloutProgress, is_examining: bool, now: Time) -> Option<Decision> {
        if progress.workload.succeeded.is_some() {
            return Some(Decision::Done);
        }
        self.failures.retain(|_, failure| !failure.has_passed(now));
        let pods = progress.staying_pods();
        let failures = self.failures_of(progress);
        if progress.workload.failed.is_some() || self.is_any_real(&failures, &pods, progress.cluster, now) {
            let findings = failures.iter().map(|failure| failure.finding.clone()).collect();
            return self.fail_once_explained(findings, is_examining, now);
        }
        self.failed_since = None;
        if progress.is_done() && are_all_well(&pods) {
            self.stalled_since = None;
            return self.succeed_once_settled(&pods, is_examining, now);
        }
        (self.done_since, self.doubt) = (None, None);
        self.stall_once_it_lasts(progress, now)
    }

    /// Those of the pods that stay. A routine one counts only once the workload has given up.
    fn failures_of(&self, progress: &RolloutProgress) -> Vec<&Failure> {
        let has_given_up = progress.workload.failed.is_some();
        self.failures
            .values()
            .filter(|failure| has_given_up || !failure.finding.verdict.cause.is_routine())
            .filter(|failure| progress.is_concerned_by(&failure.finding))
            .collect()
    }

    /// Whether something has failed past the tolerance, or is still down when that ends.
    fn is_any_real(&self, failures: &[&Failure], pods: &[&Pod], cluster: &Cluster, now: Time) -> bool {
        // Each try of a Job has a new pod, so the tolerance runs from the first failure of any.
        let Some(first) = failures.iter().map(|failure| failure.first_heard).min() else { return false };
        let tolerance = self.strictness.tolerance;
        let has_tolerance_ended = now - first >= tolerance;
        let is_up = pods.iter().any(|pod| !pod.is_finished()) && are_all_well(pods);
        failures.iter().any(|Failure { finding, .. }| {
            let is_new = finding.at >= self.began;
            let is_past_tolerance = tolerance == 0 || finding.at - first >= tolerance;
            (is_new && is_past_tolerance) || (has_tolerance_ended && is_still_down(finding, is_up, cluster))
        })
    }

    fn fail_once_explained(&mut self, findings: Vec<Finding>, is_examining: bool, now: Time) -> Option<Decision> {
        let failed_since = *self.failed_since.get_or_insert(now);
        let wait = match (findings.is_empty(), is_examining) {
            (false, false) => return Some(Decision::Failed(findings)),
            (true, true) => EXAMINING_WAIT,
            _ => FINDINGS_WAIT,
        };
        (now - failed_since >= wait).then_some(Decision::Failed(findings))
    }

    fn succeed_once_settled(&mut self, pods: &[&Pod], is_examining: bool, now: Time) -> Option<Decision> {
        let done_since = *self.done_since.get_or_insert(now);
        let mut starts = pods.iter().flat_map(|pod| &pod.statuses).filter_map(|status| status.running_since());
        let wait = if is_examining {
            EXAMINING_WAIT
        } else if starts.all(|started| now - started > LONG_RUNNING) {
            SETTLE_LONG_RUNNING
        } else {
            SETTLE
        };
        self.doubt = uptime::shortfall(pods, self.strictness.min_uptime, done_since, now);
        (now - done_since >= wait && self.doubt.is_none()).then_some(Decision::Done)
    }

    fn stall_once_it_lasts(&mut self, progress: &RolloutProgress, now: Time) -> Option<Decision> {
        let findings = self.failures.values().map(|failure| &failure.finding);
        let findings: Vec<_> = findings.filter(|finding| is_still_down(finding, false, progress.cluster)).collect();
        let has_failed = |pod: &Pod| findings.iter().flat_map(|finding| &finding.pod).any(|it| it.id == pod.id);
        let Some(stall) = Stall::of(progress, has_failed) else {
            self.stalled_since = None;
            return None;
        };
        let has_lasted = now - *self.stalled_since.get_or_insert(now);
        (has_lasted >= stall.counts_after.max(self.strictness.tolerance))
            .then(|| Decision::Stalled(stall, findings.into_iter().cloned().collect()))
    }
}

impl Failure {
    /// Whether it was a state that is no longer reported.
    fn has_passed(&self, now: Time) -> bool {
        self.finding.verdict.scope == OccurrenceUnit::Ongoing && now - self.last_heard > HEARTBEAT
    }
}

fn is_still_down(finding: &Finding, is_workload_up: bool, cluster: &Cluster) -> bool {
    if finding.verdict.scope == OccurrenceUnit::Ongoing {
        return true;
    }
    // A Job's failed pod stays as it is, so only a later try can show that it has recovered.
    if finding.job.is_some() {
        return !is_workload_up;
    }
    let pod = finding.pod.as_ref().and_then(|pod| cluster.pod(pod.id));
    pod.is_some_and(|pod| !is_well(pod))
}
