//! What the pipeline asks of the command that drives it, and what it does with each answer.
//!
//! A new kind of evidence is a new `Request` and `Response`. The compiler then points at the two places that answer:
//! `k8s::fetch` for a cluster, and `Saved::answer` for files. Both leave series to `Prometheus::answer`.

use super::{Pipeline, Remark};
use crate::{
    api::PodFailureDiagnosis,
    diagnose::{
        classify::Log,
        context::{ChangeQuery, Revision},
        gather::{self, LogRequest},
        notice::SuspectId,
        usage::{self, Inquiry, Measure},
        world::{Query, Reply},
    },
    model::{ContainerId, DiagnosisKey, Digest, Name, Pod, Run, Time, Uid, Workload},
    record::Written,
};

pub enum Request {
    Log(LogKey, LogRequest),
    /// The history of a workload, to tell what its last rollout changed.
    Revisions(DiagnosisKey, Box<ChangeQuery>),
    /// What the investigation of this diagnosis needs to know.
    Objects(DiagnosisKey, Asker, Query),
    /// For Prometheus.
    Series(Purpose, Vec<(Measure, usage::PromQuery)>),
}

/// Decides a request's place in the queue.
#[derive(Clone)]
pub struct Asker {
    pub namespace: Name,
    pub urgency: Urgency,
}

pub enum Purpose {
    LookBack(DiagnosisKey, Box<Inquiry>),
    ChildKills,
}

pub enum Response {
    Log(LogKey, Log),
    Revisions(DiagnosisKey, Box<ChangeQuery>, Result<Vec<Revision>, String>),
    Objects(DiagnosisKey, Query, Option<Reply>),
    Series(Purpose, Result<usage::Answers, String>),
}

/// Names the log of one run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LogKey {
    pub pod: Uid,
    pub container: Name,
    /// `None` for the one that is running.
    pub run: Option<RunKey>,
    /// The same for all runs of a workload's container that have the same image and exit code.
    pub likeness: Digest,
    pub used_for: LogUse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LogUse {
    ItsOwnFailure,
    /// Its last minutes, in the search for a killed child.
    ChildKills,
    /// Its last minutes, for the failures of those who call it.
    Callers,
}

/// Tells an ended run from its container's others, and sorts the older first. A runtime can lose count of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RunKey {
    finished: Option<Time>,
    number: u32,
    id: Option<ContainerId>,
}

impl RunKey {
    pub fn of(run: &Run) -> Self {
        Self { finished: run.finished, number: run.number, id: run.id }
    }
}

/// Who has to answer a request.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Responder {
    Kubelet { node: Option<Name> },
    Api,
    Prometheus,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Urgency {
    /// What it asks for is about to be deleted.
    Perishable,
    /// A cause waits for it.
    Decisive,
    /// It adds to a cause that is known.
    Enriching,
}

impl LogKey {
    pub fn new(workload: &Workload, pod: &Pod, container: &Name, run: Option<&Run>) -> Self {
        let image = pod.container(container).map_or("", |container| &container.image);
        let exit_code = run.map(|run| run.exit_code.to_string()).unwrap_or_default();
        let likeness = Digest::of(&[&workload.container_key(Some(container)).to_string(), image, &exit_code]);
        Self {
            pod: pod.id,
            container: container.clone(),
            run: run.map(RunKey::of),
            likeness,
            used_for: LogUse::ItsOwnFailure,
        }
    }
}

impl Request {
    /// Empty for a request that is about all.
    pub fn namespace(&self) -> Name {
        match self {
            Self::Log(_, log) => log.namespace.clone(),
            Self::Revisions(_, query) => query.namespace().clone(),
            Self::Objects(_, asker, _) => asker.namespace.clone(),
            Self::Series(Purpose::LookBack(_, inquiry), _) => inquiry.namespace().clone(),
            Self::Series(Purpose::ChildKills, _) => Name::default(),
        }
    }

    pub fn server(&self) -> Responder {
        match self {
            Self::Log(_, log) => Responder::Kubelet { node: log.node.clone() },
            Self::Revisions(..) | Self::Objects(..) => Responder::Api,
            Self::Series(..) => Responder::Prometheus,
        }
    }

    pub fn urgency(&self) -> Urgency {
        match self {
            Self::Log(_, log) if log.is_perishable => Urgency::Perishable,
            Self::Log(_, log) if !log.only_enriches => Urgency::Decisive,
            Self::Objects(_, asker, _) => asker.urgency,
            Self::Log(..) | Self::Revisions(..) | Self::Series(..) => Urgency::Enriching,
        }
    }

    /// The answer when the request is not carried out.
    pub fn refused(self, why: &str) -> Response {
        match self {
            Self::Log(key, _) => Response::Log(key, Log::Unavailable(why.into())),
            Self::Revisions(key, query) => Response::Revisions(key, query, Err(why.into())),
            Self::Objects(key, _, query) => Response::Objects(key, query, None),
            Self::Series(purpose, _) => Response::Series(purpose, Err(why.into())),
        }
    }
}

impl Pipeline {
    /// What should be fetched now. Each request wants its answer given to `on_responses`.
    pub fn take_requests(&mut self) -> Vec<Request> {
        self.start_look_backs();
        std::mem::take(&mut self.requests)
    }

    /// Whether a request that has been queued for a while is still of use.
    pub fn still_wants(&self, request: &Request) -> bool {
        match request {
            Request::Log(key, _) if key.used_for != LogUse::ItsOwnFailure => true,
            Request::Log(key, _) => self.live_logs.has(key) || self.waiting.awaits_log(key),
            Request::Revisions(..) | Request::Objects(..) | Request::Series(..) => true,
        }
    }

    /// Takes in all answers before it concludes anything, so that each can draw on the others.
    pub fn on_responses(&mut self, responses: impl IntoIterator<Item = Response>, now: Time) {
        let mut new_logs = Vec::new();
        for response in responses {
            match response {
                Response::Log(key, log) if key.used_for == LogUse::ChildKills => self.on_recent_log(&key, log, now),
                Response::Log(key, log) if key.used_for == LogUse::Callers => self.on_server_log(key, log, now),
                Response::Log(key, log) => {
                    self.on_log(&key, log, now);
                    new_logs.push(key);
                }
                Response::Revisions(key, query, Ok(revisions)) => self.on_revisions(key, &query, &revisions),
                Response::Revisions(_, _, Err(why)) => self.remarks.push(Remark::NoRevisions(why)),
                Response::Objects(key, query, reply) => self.on_reply(key, query, reply, now),
                Response::Series(purpose, answers) => self.on_series(purpose, answers, now),
            }
        }
        for key in new_logs {
            match key.run {
                Some(_) => self.advance_runs_of(key.pod, now),
                None => self.look_at(SuspectId::Pod(key.pod), now),
            }
        }
    }

    fn on_series(&mut self, purpose: Purpose, answers: Result<usage::Answers, String>, now: Time) {
        let answers = answers.and_then(usage::check_presence);
        self.remarks.push(Remark::Prometheus(answers.as_ref().map(drop).map_err(Clone::clone)));
        match purpose {
            Purpose::LookBack(key, inquiry) => self.on_look_back(key, &inquiry, answers.ok(), now),
            Purpose::ChildKills => self.on_pressure(&answers.unwrap_or_default(), now),
        }
    }

    fn on_log(&mut self, key: &LogKey, log: Log, now: Time) {
        let Some(pod) = self.waiting.pod(key.pod).or(self.cluster.pod(key.pod)).cloned() else { return };
        let masking = gather::Masking::of(&self.cluster, &pod, &key.container);
        if let Some(run) = self.waiting.run_mut(key) {
            masking.message_as_in(&mut run.ended, &log);
        }
        let log = masking.log(log);
        // What a container says while it shuts down tells nothing of those that run on.
        if key.run.is_some() || pod.deletion().is_none() {
            self.shared_logs.offer(key, &log, now);
        }
        if key.run.is_none() {
            return self.live_logs.on_log(key, log, now);
        }
        let Some(run) = self.waiting.run_mut(key) else { return };
        // A deleted pod's log goes with it, but may have been read just before.
        let is_lost = run.ended.deletion.is_some() && log.text().is_none();
        let read_before = self.live_logs.text_of(key.pod, &key.container).filter(|_| is_lost);
        run.set_log(read_before.cloned().unwrap_or(log));
    }

    pub fn on_written(&mut self, written: &Written) {
        self.ask_what_changed(written.before.as_deref(), &written.after);
    }

    /// Asks what the last rollout changed, once for each diagnosis that opens.
    pub(super) fn ask_what_changed(&mut self, before: Option<&PodFailureDiagnosis>, after: &PodFailureDiagnosis) {
        let is_due = match before.filter(|before| before.is_active()) {
            None => after.is_active(),
            // A rollout can be undone and another one fail the same way before the diagnosis is resolved.
            Some(before) => after.is_active() && after.status.change.is_some() && last_pod(before) != last_pod(after),
        };
        let (key, investigated) = (after.key(), self.investigations.take_revisions(after.key()));
        let is_cleared = self.review_of(key).is_some_and(|review| review.clears_the_rollout);
        let may_be_to_blame = is_due && after.status.caused_by.is_none() && !is_cleared;
        let Some(query) = may_be_to_blame.then(|| ChangeQuery::new(after, &self.cluster)).flatten() else { return };
        match investigated.or_else(|| self.objects.as_ref()?.revisions(query.workload(), &self.cluster)) {
            Some(revisions) => self.on_revisions(key, &query, &revisions),
            None => self.requests.push(Request::Revisions(key, query.into())),
        }
    }

    fn on_revisions(&mut self, key: DiagnosisKey, query: &ChangeQuery, revisions: &[Revision]) {
        if let Some(change) = query.answer(revisions) {
            self.recorder.set_change(key, change, &self.cluster);
        }
    }
}

fn last_pod(diagnosis: &PodFailureDiagnosis) -> Option<&str> {
    Some(&diagnosis.status.latest.as_ref()?.pod_uid)
}
