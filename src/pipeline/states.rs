//! Looks at a pod or owner that may be stuck, and reports what has lasted.

use std::sync::Arc;

use super::{LogKey, Pipeline, Request};
use crate::{
    cause::Cause,
    diagnose::{
        classify::{self, Facts, Log, OccurrenceUnit, Verdict},
        gather::{self, LogRequest},
        notice::SuspectId,
    },
    model::{ContainerStatus, ObjectKey, Pod, Seconds, Time, Workload},
    record::Finding,
};

/// How old a running container's log may be when it is judged.
const LOG_AGE: Seconds = 15;
/// The same for a container that is about to be killed.
const LOG_AGE_BEFORE_A_KILL: Seconds = 2;

impl Pipeline {
    pub(super) fn look_at(&mut self, subject: SuspectId, now: Time) {
        let pod = match subject {
            SuspectId::Pod(id) => self.cluster.pod(id).cloned(),
            SuspectId::Owner(_) => None,
        };
        if let Some(pod) = &pod {
            self.read_before_the_kill(pod, now);
        }
        if !self.is_active {
            return self.suspects.put_off(subject, pod.as_deref(), now);
        }
        if let Some(pod) = &pod {
            self.examine_pod_state(pod, now);
        } else if let SuspectId::Owner(key) = subject {
            self.examine_owner(key, now);
        }
        self.suspects.looked_at(subject, pod.as_deref(), now);
    }

    /// A deleted pod's log goes with it, and only the log tells a slow shutdown from an ignored signal.
    fn read_before_the_kill(&mut self, pod: &Pod, now: Time) {
        let Some(deletion) = pod.deletion() else { return };
        let is_about_to_die = now > deletion.requested() && (-3..15).contains(&(now - deletion.deadline));
        if !is_about_to_die || !self.settings.reads_logs || !self.is_watching() {
            return;
        }
        let workload = gather::workload_of_pod(&self.cluster, pod);
        for status in pod.statuses.iter().filter(|status| status.running_since().is_some()) {
            self.request_live_log(&workload, pod, status, LOG_AGE_BEFORE_A_KILL, now);
        }
    }

    pub(super) fn examine_pod_state(&mut self, pod: &Arc<Pod>, now: Time) {
        let subject = SuspectId::Pod(pod.id);
        let workload = gather::workload_of_pod(&self.cluster, pod);
        let verdicts = self.classify_state(pod, &workload, &Log::NotRead, now);
        if verdicts.is_empty() {
            return self.examine_late_starters(pod, &workload, now);
        }
        for verdict in verdicts {
            let healing_time = self.healing_time(pod, &workload, &verdict, now);
            let finding = Finding::of_state(workload.clone(), pod, verdict, &Log::NotRead, now);
            if !self.is_due(subject, &finding, healing_time, now) {
                continue;
            }
            let cause = finding.verdict.cause.clone();
            match self.with_live_log(pod, finding, now) {
                Some(finding) => self.record(finding, now),
                None => self.suspects.report_again(subject, &cause),
            }
        }
    }

    /// Their state alone is no failure yet, but their log may show that it will be one.
    fn examine_late_starters(&mut self, pod: &Arc<Pod>, workload: &Workload, now: Time) {
        let late = classify::late_starters(&gather::evidence(&self.cluster, pod, workload, &Log::NotRead, now));
        let late: Vec<_> = late.into_iter().cloned().collect();
        for status in late {
            if !self.settings.reads_logs || self.cluster.policy_of(pod).mutes(&Cause::RunningNotReady) {
                return;
            }
            let key = LogKey::new(workload, pod, &status.name, None);
            if !self.is_watching() || self.live_logs.is_due_for_a_sample(&key, now) {
                self.request_live_log(workload, pod, &status, LOG_AGE, now);
            }
            let Some(log) = self.live_logs.text_of(pod.id, &status.name).cloned() else { continue };
            let mut verdicts = self.classify_state(pod, workload, &log, now).into_iter();
            let Some(verdict) = verdicts.find(|verdict| verdict.container.as_ref() == Some(&status.name)) else {
                continue;
            };
            let finding = Finding::of_state(workload.clone(), pod, verdict, &log, now);
            if self.is_due(SuspectId::Pod(pod.id), &finding, 0, now) {
                self.record(finding, now);
            }
        }
    }

    fn examine_owner(&mut self, key: ObjectKey, now: Time) {
        let Some(owner) = self.cluster.owner(key) else { return };
        let Some(finding) = Finding::of_owner(&self.cluster, owner).or_else(|| self.quiet_failure_of(owner, now))
        else {
            return;
        };
        let finding = finding.dated(now);
        let healing_time = self.settings.patience.with(&finding.verdict.cause, false);
        if self.is_due(SuspectId::Owner(key), &finding, healing_time, now) {
            self.record(finding, now);
        }
    }

    fn classify_state(&self, pod: &Pod, workload: &Workload, log: &Log, now: Time) -> Vec<Verdict> {
        let evidence = gather::evidence(&self.cluster, pod, workload, log, now);
        classify::pod(&evidence, |status| self.suspects.unready(pod.id, status, now))
    }

    /// How long the pod may show this verdict before it is reported.
    fn healing_time(&self, pod: &Pod, workload: &Workload, verdict: &Verdict, now: Time) -> Seconds {
        let evidence = gather::evidence(&self.cluster, pod, workload, &Log::NotRead, now);
        let healing_time = self.settings.patience.with(&verdict.cause, classify::help_is_coming(&evidence));
        // A pod has been waiting for a node since it was made, whenever the reason came to light.
        let is_unscheduled = pod.node.is_none() && pod.deletion().is_none();
        if is_unscheduled && now - pod.created >= healing_time { 0 } else { healing_time }
    }

    /// Notes that the subject shows this finding, and says whether to record it now.
    fn is_due(&mut self, subject: SuspectId, finding: &Finding, healing_time: Seconds, now: Time) -> bool {
        let verdict = &finding.verdict;
        if finding.policy(&self.cluster).mutes(&verdict.cause) {
            return false;
        }
        let until = now + self.suspects.rest(subject, now);
        if verdict.scope == OccurrenceUnit::Ongoing && !self.recorder.still_failing(finding, until) {
            self.suspects.report_again(subject, &verdict.cause);
        }
        self.suspects.should_report(subject, verdict, healing_time, now)
            && !self.recorder.is_past_retention(finding.at, now)
            && self.recorder.has_use_for(finding)
    }

    /// The finding with what its running container says, or `None` while that log is being read.
    fn with_live_log(&mut self, pod: &Arc<Pod>, finding: Finding, now: Time) -> Option<Finding> {
        let has_no_run = matches!(finding.verdict.facts, Facts::Unseen(_));
        let tells_more = self.settings.reads_logs && (has_no_run || finding.verdict.cause.is_of_a_living_process());
        let status = finding.verdict.container.as_ref().and_then(|name| pod.status(name));
        let Some(status) = status.filter(|_| tells_more) else { return Some(finding) };

        let Finding { workload, verdict, .. } = finding;
        let key = self.request_live_log(&workload, pod, status, LOG_AGE, now);
        let mut log = self.live_logs.get(&key, now)?;
        if log.text().is_none()
            && let Some(borrowed) = self.shared_logs.lend(&key)
        {
            log = gather::Masking::of(&self.cluster, pod, &key.container).log(borrowed);
        }
        let mut with_log = self.classify_state(pod, &workload, &log, now).into_iter();
        let verdict = with_log.find(|again| again.container == verdict.container).unwrap_or(verdict);
        Some(Finding { at: now, ..Finding::new(workload, Some(pod.clone()), None, verdict, &log) })
    }

    fn request_live_log(
        &mut self,
        workload: &Workload,
        pod: &Pod,
        status: &ContainerStatus,
        max_age: Seconds,
        now: Time,
    ) -> LogKey {
        let key = LogKey::new(workload, pod, &status.name, None);
        if self.live_logs.should_request(&key, max_age, now) {
            self.requests.push(Request::Log(key.clone(), LogRequest::new(pod, status, None)));
        }
        key
    }
}
