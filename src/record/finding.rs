//! A classified failure, on its way into a diagnosis.

use std::{sync::Arc, time::Instant};

use super::ledger::FailureId;
use crate::{
    api::{self, DETAIL_BYTES, LOG_TAIL_BYTES, Occurrence, Severity},
    cluster::{Cluster, policy::PodPolicy},
    diagnose::{
        classify::{self, Failed, Log, OccurrenceUnit, Verdict, Words},
        context, gather,
        logs::Endpoint,
        notice::EndedRun,
        review::Review,
        symptoms::Symptoms,
        usage::Usage,
    },
    model::{ContainerKey, Name, Owner, Pod, Reference, Time, Uid, Workload},
    text,
};

#[derive(Clone, Debug)]
pub struct Finding {
    pub workload: Workload,
    pub pod: Option<Arc<Pod>>,
    pub ended: Option<EndedRun>,
    pub job: Option<Reference>,
    pub verdict: Verdict,
    /// The verdict's, with what a policy replaces or masks.
    pub words: Words,
    /// The verdict's, or else the one that the checks found. It is masked in the same way.
    pub dependency: Option<Endpoint>,
    pub symptoms: Arc<Symptoms>,
    /// What the checks have found.
    pub review: Option<Arc<Review>>,
    /// What Prometheus shows of this failure, or of one like it just before.
    pub usage: Option<Arc<Usage>>,
    pub log_tail: String,
    /// Until when its write waits for an investigation.
    pub held_until: Time,
    /// What a policy or annotation says of its cause.
    pub severity: Option<Severity>,
    pub runbook: Option<String>,
    /// When it happened.
    pub at: Time,
    /// When it came in on a watch, if it did.
    pub noticed: Option<Instant>,
}

impl Finding {
    pub fn new(
        workload: Workload,
        pod: Option<Arc<Pod>>,
        ended: Option<EndedRun>,
        verdict: Verdict,
        log: &Log,
    ) -> Self {
        let last_change = pod.as_ref().map(|pod| {
            let ends = pod.statuses.iter().flat_map(|status| status.runs()).filter_map(|run| run.finished);
            ends.chain(pod.disruption().and_then(|d| d.since)).chain(pod.ready_changed).fold(pod.created, Time::max)
        });
        let failed = failed(&workload, pod.as_deref(), ended.as_ref(), &verdict);
        let log_tail = if let Log::Read { text, .. } = log { text::tail(text, LOG_TAIL_BYTES) } else { "" };
        Self {
            at: ended.as_ref().and_then(|ended| ended.run.finished).or(last_change).unwrap_or_default(),
            job: pod.as_deref().and_then(gather::job_of).cloned(),
            log_tail: log_tail.into(),
            words: verdict.words(&failed),
            symptoms: Symptoms::of(&verdict, &failed, log).into(),
            dependency: verdict.dependency().cloned(),
            workload,
            pod,
            ended,
            verdict,
            review: None,
            usage: None,
            held_until: 0,
            severity: None,
            runbook: None,
            noticed: None,
        }
    }

    /// What a pod shows now, as opposed to the end of a run.
    pub fn of_state(workload: Workload, pod: &Arc<Pod>, verdict: Verdict, log: &Log, now: Time) -> Self {
        Self::new(workload, Some(pod.clone()), None, verdict, log).dated(now)
    }

    /// What is wrong with an owner itself, if anything.
    pub fn of_owner(cluster: &Cluster, owner: &Owner) -> Option<Self> {
        let workload = gather::workload_of_owner(cluster, owner);
        let verdict = classify::owner(owner, &gather::events_about(cluster, owner.key(), owner.id(), owner.created))?;
        let pod =
            cluster.pods_of(owner.key()).filter(|_| verdict.scope == OccurrenceUnit::Job).max_by_key(|pod| pod.created);
        Some(Self {
            job: (owner.this.kind == "Job").then(|| owner.this.clone()),
            at: owner.failed.as_ref().and_then(|failed| failed.since).unwrap_or(owner.created),
            ..Self::new(workload, pod.cloned(), None, verdict, &Log::NotRead)
        })
    }

    /// A state that lasts is happening now, and nothing has happened in the future.
    pub fn dated(self, now: Time) -> Self {
        let is_present = self.verdict.scope == OccurrenceUnit::Ongoing || self.at == 0;
        Self { at: if is_present { now } else { self.at.min(now) }, ..self }
    }

    pub fn policy<'a>(&self, cluster: &'a Cluster) -> PodPolicy<'a> {
        let namespace = &self.workload.namespace;
        let owner = || cluster.owner_or_deleted(self.job.as_ref().unwrap_or(&self.workload.object).key(namespace));
        cluster.policy_of_either(namespace, self.pod.as_deref(), self.pod.is_none().then(owner).flatten())
    }

    pub fn failed(&self) -> Failed<'_> {
        let failed = failed(&self.workload, self.pod.as_deref(), self.ended.as_ref(), &self.verdict);
        Failed { usage: self.usage.as_deref(), ..failed }
    }

    /// The name of its pod's ReplicaSet or ControllerRevision.
    pub fn revision(&self) -> Option<String> {
        self.pod.as_deref().and_then(context::revision_of)
    }

    /// Words it anew. A policy must be applied afterwards.
    pub fn add_usage(&mut self, usage: Arc<Usage>) {
        self.usage = Some(usage);
        self.words = self.verdict.words(&self.failed());
    }

    /// Orders findings by how well they stand for the present.
    pub fn recency(&self) -> (Time, Option<Time>) {
        (self.at, self.pod.as_ref().map(|pod| pod.created))
    }

    /// When the failures began, if this is the first to be known. Unseen runs may have failed since the pod was made.
    pub fn failing_since(&self) -> Time {
        let follows_unseen_runs =
            self.noticed.is_none() && self.ended.as_ref().is_some_and(|ended| ended.run.number > 0);
        self.pod.as_ref().filter(|_| follows_unseen_runs).map_or(self.at, |pod| pod.created)
    }

    /// Words it anew, with the mistakes that explain it. A policy must be applied afterwards.
    pub fn add_review(&mut self, review: Arc<Review>) {
        self.words = review.added_to(self.verdict.words(&self.failed()));
        self.dependency = self.verdict.dependency().or(review.server.as_ref()).cloned();
        self.review = Some(review);
    }

    /// Applies what the team has said about its cause, other than to keep quiet. Doing so twice does no harm.
    pub fn apply_policy(&mut self, cluster: &Cluster) {
        let policy = self.policy(cluster);
        for (_, detail) in &mut self.verdict.evidence {
            policy.redact(detail);
        }
        if let Some(dependency) = &mut self.dependency {
            policy.redact(&mut dependency.host);
        }
        self.severity = policy.severity(&self.verdict.cause);
        self.runbook = policy.runbook(&self.verdict.cause);
        policy.redact(&mut self.words.summary);
        policy.redact(&mut self.words.remedy);
        if let Some(remedy) = policy.remedy(&self.verdict.cause) {
            self.words.remedy = remedy;
        }
    }

    /// The diagnoses of one container share their ledgers.
    pub fn container_key(&self) -> ContainerKey {
        self.workload.container_key(self.verdict.container.as_deref())
    }

    /// What the ledger counts it under, and as what.
    pub fn counted_as(&self) -> (Uid, FailureId) {
        match (self.verdict.scope, &self.pod, &self.ended) {
            (OccurrenceUnit::Run, Some(pod), Some(ended)) => (pod.id, FailureId::of_run(&ended.run)),
            (OccurrenceUnit::Pod(at), Some(pod), _) => (pod.id, FailureId::Episode(at)),
            (OccurrenceUnit::Ongoing, Some(pod), _) => (pod.id, FailureId::Episode(pod.created)),
            _ => {
                (self.job.as_ref().unwrap_or(&self.workload.object).id(&self.workload.namespace), FailureId::Episode(0))
            }
        }
    }

    pub fn occurrence(&self) -> Occurrence {
        let (pod, run) = (self.pod.as_deref(), self.ended.as_ref().map(|ended| &ended.run));
        let name = self.ended.as_ref().map(|ended| &ended.container).or(self.verdict.container.as_ref());
        let real = run.filter(|run| !run.is_invented());
        let status = pod.zip(name).and_then(|(pod, name)| pod.status(name));
        Occurrence {
            pod: pod.map(|pod| pod.name.to_string()).unwrap_or_default(),
            pod_uid: pod.map(|pod| pod.uid.to_string()).unwrap_or_default(),
            job: self.job.as_ref().map(|job| job.name.to_string()),
            node: pod.and_then(|pod| pod.node.as_ref()).map(Name::to_string),
            image: pod
                .zip(name)
                .and_then(|(pod, name)| pod.container(name))
                .map(|c| text::clip(&c.image, DETAIL_BYTES)),
            exit_code: real.map(|run| run.exit_code),
            signal: real.and_then(|run| crate::cause::signal(run.exit_code)).map(Into::into),
            reason: run.map(|run| run.reason.to_string()),
            started_at: run
                .and_then(|run| run.started)
                .or(status.filter(|_| run.is_none()).and_then(|s| s.running_since()))
                .and_then(api::stamp),
            finished_at: run.and_then(|run| run.finished).and_then(api::stamp),
            restart_count: run.map(|run| run.number).or(status.map(|status| status.restarts)).map(Into::into),
            ..Default::default()
        }
    }
}

fn failed<'a>(
    workload: &'a Workload,
    pod: Option<&'a Pod>,
    ended: Option<&'a EndedRun>,
    verdict: &Verdict,
) -> Failed<'a> {
    let name = verdict.container.as_ref().or(ended.map(|ended| &ended.container));
    let container = pod.zip(name).and_then(|(pod, name)| pod.container(name));
    Failed { workload, pod, container, run: ended.map(|ended| &*ended.run), usage: None }
}
