//! `poddiag wait`: follows rollouts and Jobs, with the operator's pipeline and none of its writes.

mod controllers;
mod flags;
mod gate;
mod hook_pods;
mod hooks;
mod judge;
mod outcome;
mod own_mistakes;
mod progress;
mod stall;
mod traces;
mod undone;
mod uptime;
mod wanted;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

pub use flags::Wait;
use gate::{Awaited, AwaitedState, Gate};
use hooks::Hooks;
use judge::Strictness;
use kube::Client;
use outcome::WaitOutcome;
use wanted::Wanted;

use super::{
    output::{Answer, Unready, sanitized},
    snapshot::{Snapshot, Supplier},
    start_watches,
};
use crate::{
    cluster::{Cluster, Kind, Object, Source, Update},
    diagnose::notice::Patience,
    error::Error,
    k8s::{self, Fetcher, PoolLimits, RequestPool},
    model::{Pod, Seconds, Time, Uid, now},
    pipeline::{self, Input, Pipeline},
    record::{self, Recorder},
};

const TICK: Duration = Duration::from_millis(200);
/// How long a controller may take to make the pods or ReplicaSets by which a release is found.
const FIRST_PODS: Seconds = 3;

struct WaitOptions {
    wanted: Vec<Wanted>,
    home: String,
    tolerance: Option<Seconds>,
    min_uptime: Seconds,
    timeout: Option<Seconds>,
}

async fn wait(client: Client, options: &WaitOptions, hooks: Vec<Hooks>) -> Result<WaitOutcome, Error> {
    let mut follower = Follower::new(options, hooks, now());
    let mut updates = start_watches(&client, &follower.unlisted);
    let mut fetcher = Fetcher::new(client.clone(), None);
    let mut reads = RequestPool::new(PoolLimits { per_second: 40, at_once: 8, with_stuck_ones: 16 });
    let mut ticks = tokio::time::interval(TICK);
    loop {
        tokio::select! {
            Some(update) = updates.recv() => follower.on_update(update, now())?,
            response = fetcher.next() => follower.pipeline.on_responses([response], now()),
            (key, answer) = reads.next() => follower.gate.controllers.on_read(key, answer, now()),
            _ = ticks.tick() => {
                if follower.tick(now())? {
                    return Ok(follower.decided(client, now()).await);
                }
                if follower.is_out_of_time(now()) {
                    return Ok(follower.timed_out(now()));
                }
            }
        }
        fetcher.start_requests(&mut follower.pipeline, now());
        while reads.has_room(now())
            && let Some((namespace, object)) = follower.gate.take_due(now())
        {
            let client = client.clone();
            reads.start(async move { (object.key(&namespace), k8s::read_object(&client, &namespace, &object).await) });
        }
    }
}

/// What is known of the rollouts and Jobs so far.
struct Follower<'a> {
    options: &'a WaitOptions,
    began: Time,
    pipeline: Pipeline,
    gate: Gate,
    /// The sources whose first list is not in yet.
    unlisted: HashSet<Source>,
    /// Pods of other workloads stay out of the pipeline, so that their logs are not read. With whether each came live.
    other_pods: HashMap<Uid, (Arc<Pod>, bool)>,
}

impl<'a> Follower<'a> {
    fn new(options: &'a WaitOptions, hooks: Vec<Hooks>, now: Time) -> Self {
        let patience = if options.tolerance.is_some() { Patience::None } else { Patience::Short };
        // Only the failure that ends the wait is investigated, for the report.
        let settings = pipeline::Settings { input: Input::Watch, patience, reads_logs: true, investigates: false };
        let recorder = Recorder::new(record::RecorderSettings::WITHOUT_LIMITS);
        let mut sources: HashSet<_> = options.wanted.iter().flat_map(Wanted::sources).collect();
        sources.extend(Source::missing_node_events(&sources));
        let strictness = Strictness { tolerance: options.tolerance.unwrap_or(0), min_uptime: options.min_uptime };
        Self {
            options,
            began: now,
            pipeline: Pipeline::new(settings, Cluster::new(&options.home), recorder),
            gate: Gate::new(options.wanted.clone(), hooks, strictness, now),
            unlisted: sources,
            other_pods: HashMap::new(),
        }
    }

    fn on_update(&mut self, update: Update, now: Time) -> Result<(), Error> {
        if let Update::Applied { object: Object::Pod(pod), .. } | Update::Deleted(Object::Pod(pod)) = &update {
            self.gate.on_pod(pod);
        }
        match update {
            Update::Failed { source, error } if matches!(error.code, Some(401 | 403 | 404)) => {
                if self.options.wanted.iter().any(|wanted| wanted.needed_kinds().contains(&source.kind)) {
                    return Err(Error::api(&format!("watch {source}"), error));
                }
                self.unlisted.remove(&source);
            }
            Update::Applied { object: Object::Pod(pod), live } if !self.gate.may_own(&pod) => {
                self.other_pods.insert(pod.id, (pod, live));
            }
            Update::Deleted(Object::Pod(pod)) if !self.gate.may_own(&pod) => drop(self.other_pods.remove(&pod.id)),
            update => {
                if let Update::Listed(source, listed) = &update {
                    self.unlisted.remove(source);
                    let is_gone =
                        |pod: &Pod| source.kind == Kind::Pod && source.covers(pod.namespace()) && !listed.has(pod.id);
                    self.other_pods.retain(|_, (pod, _)| !is_gone(pod));
                }
                self.pipeline.apply(update, now);
            }
        }
        Ok(())
    }

    /// Says whether the wait is over.
    fn tick(&mut self, now: Time) -> Result<bool, Error> {
        if !self.unlisted.is_empty() {
            return Ok(false);
        }
        let has_new_members = match self.gate.find_members(&self.pipeline.cluster) {
            Err(_) if now - self.began < FIRST_PODS => return Ok(false),
            found => found?,
        };
        if has_new_members {
            for (_, (pod, live)) in self.other_pods.extract_if(|_, (pod, _)| self.gate.may_own(pod)) {
                self.pipeline.apply(Update::Applied { object: Object::Pod(pod), live }, now);
            }
        }
        self.pipeline.set_active(true, now);
        self.pipeline.tick(now);
        // None of them bears on whether the rollout works.
        self.pipeline.take_remarks();
        for finding in self.pipeline.recorder.take_pending() {
            self.gate.hear(finding, now);
        }
        Ok(self.gate.judge(&self.pipeline.cluster, self.pipeline.unfinished() > 0, now))
    }

    fn is_out_of_time(&self, now: Time) -> bool {
        self.options.timeout.is_some_and(|timeout| now - self.began >= timeout)
    }

    fn outcome(&self, now: Time) -> WaitOutcome {
        let mut members: Vec<_> = self.gate.members().cloned().collect();
        members.sort_by_key(|member| (!member.has_failed(), member.is_done()));
        let wanted: Vec<_> = self.options.wanted.iter().filter(|wanted| wanted.must_have_pods()).cloned().collect();
        let notes = self.gate.notes(&self.pipeline.cluster);
        let answer = Answer { now, scope: outcome::subject(&wanted), notes, ..Answer::default() };
        WaitOutcome { wanted, members, gave_up_after: None, answer, undone: Vec::new() }
    }

    fn unready(&self, is_of_interest: impl Fn(&Awaited) -> bool, now: Time) -> Unready {
        let (cluster, members) = (&self.pipeline.cluster, self.gate.members().filter(|member| is_of_interest(member)));
        let pods = members.flat_map(|member| cluster.pods_of(member.key).chain(cluster.pod_by_key(member.key)));
        Unready::among(pods, cluster, now)
    }

    fn timed_out(&self, now: Time) -> WaitOutcome {
        let mut outcome = self.outcome(now);
        outcome.answer.unready = self.unready(|member| !member.is_done(), now);
        WaitOutcome { gave_up_after: self.options.timeout, ..outcome }
    }

    /// Looks for an upgrade that was undone, and for the mistake behind each failure.
    async fn decided(self, client: Client, now: Time) -> WaitOutcome {
        let mut outcome = self.outcome(now);
        outcome.answer.unready = self.unready(|member| matches!(member.state, AwaitedState::Stalled { .. }), now);
        for hooks in &self.gate.hooks {
            let undone = undone::read(&client, hooks, &self.pipeline.cluster, now, &mut outcome.answer.notes).await;
            outcome.undone.extend(undone);
        }
        let mut findings: Vec<_> = outcome.members.iter().flat_map(Awaited::findings).cloned().collect();
        findings.sort_by_key(|finding| finding.at);
        let mut snapshot = Snapshot::new(self.pipeline.cluster, Supplier::Cluster(client), now);
        for finding in findings {
            snapshot.pipeline.record(finding, now);
        }
        snapshot.finish().await;
        outcome.answer.notes.append(&mut snapshot.notes.0);
        let stored = sanitized(outcome.members.iter().flat_map(Awaited::stored_diagnoses).cloned());
        outcome.answer.diagnoses = stored.into_iter().chain(snapshot.diagnoses(|_| true)).collect();
        outcome.answer.diagnoses.sort_by_key(|diagnosis| !diagnosis.is_failing());
        outcome
    }
}
