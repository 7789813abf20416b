//! What a failure shows. It is taken once, from the verdict and the whole log, and no check reads those again.

mod of_calls;
mod of_errors;
mod of_probes;
mod of_ready_containers;
mod of_the_platform;

use std::{net::IpAddr, path::Path};

pub use of_calls::{CallFailure, FailedCall};
pub use of_errors::references_in;
pub use of_the_platform::Objections;

use super::{
    classify::{Facts, Failed, Log, OomKill, ProbeKind, Verdict},
    logs::{Endpoint, OngoingErrors, Right},
};
use crate::{
    cause::Cause,
    model::{Reference, STEADY},
};

#[derive(Clone, Debug, PartialEq)]
pub enum Symptom {
    /// The error names something that could be a variable.
    Variable(String, Mention),
    /// The error quotes something like `$(NAME)`.
    Unexpanded(String),
    /// The error quotes an address in the form that Kubernetes injects for a Service.
    ServiceLink(IpAddr),
    /// The path is empty where a disk is full and the error names no file.
    Path(String, PathTrouble),
    /// It was denied access to a file, and did not say which.
    AccessDenied,
    ModeTooOpen(String),
    /// It objects to what this file says.
    BadFile(String),
    CommandMissing(String),
    CommandNotExecutable(String),
    /// Many errors do not say which server they are about.
    Unreachable(Option<Endpoint>, ConnectFailure),
    /// Its last error is of a call that broke off or was answered with an error, and may name the server.
    CallFailed(Option<Endpoint>),
    /// The API server could not call the admission webhook behind this Service.
    WebhookFailed(Endpoint),
    PortTaken(Option<u16>),
    RightRefused {
        user: String,
        right: Right,
    },
    PasswordRefused,
    NoAwsCredentials,
    /// With the flag that sets this runtime's heap.
    HeapFull(&'static str),
    AllocationFailed,
    OutOfMemory,
    ChildKilled,
    Probe(ProbeKind, ProbeAnswer),
    /// The kind and the name of an object that Kubernetes says does not exist.
    Absent(&'static str, String),
    /// The kubelet names the ConfigMap only for a variable's key.
    AbsentKey {
        config_map: Option<String>,
        key: String,
    },
    /// The kubelet names only the first reference that keeps a container from starting.
    BadReference,
    /// With the image's user, where the kubelet names one.
    MayBeRoot(Option<String>),
    /// The runtime could not mount a directory on one of these paths.
    MountRefused(Vec<String>),
    /// The pod's sandbox, volumes or container could not be made.
    NotSetUp,
    ImageNotFound,
    /// The registry turned the node away, or could not be reached.
    PullRefused,
    NoNodeFits,
    UnboundClaim,
    /// With the API server's reason, which holds the figures.
    OverQuota(String),
    /// The program gave up or crashed. It is vague if it shows nothing else that could be looked up.
    Crashed {
        is_vague: bool,
    },
    /// Its failures began at some time, as they would after an edit.
    Began,
    /// The run ended within its first minute. Any mistake can cause that.
    DiesAtStart,
    /// A container that is ready has an error that goes on. Any mistake can cause that.
    FailsAtItsWork,
    /// No pod has failed, and the cache shows that this object has a mistake.
    MistakeIn(Reference),
}

/// What an error says of a name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mention {
    Unset,
    /// A setting that is missing, and that may as well be expected in a file.
    Setting,
    Named,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PathTrouble {
    Missing,
    IsADirectory,
    ReadOnly,
    /// It tried to change the mode or owner of a file that is there.
    ReadOnlyAttributes,
    Denied,
    /// The program says in its own words that it may not use the path, and not what the system answered.
    Unusable,
    Full,
}

/// How an attempt to reach a server failed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ConnectFailure {
    TimedOut,
    /// No name server answered.
    NoDns,
    /// A name server said that there is no such host.
    NoSuchHost,
    Other,
}

/// What a failing probe got. The first five are of one that has never passed in this run.
#[derive(Clone, Debug, PartialEq)]
pub enum ProbeAnswer {
    Refused,
    NotFound,
    NoSuchPortName,
    Speaks {
        scheme: &'static str,
    },
    SpeaksGrpc,
    TimedOut,
    /// Its attempt to connect got no answer.
    Dropped,
    Other,
}

impl Symptom {
    /// Whether a mistake that predicts this explains what was shown.
    pub fn covers(&self, shown: &Self) -> bool {
        match (self, shown) {
            (Self::Variable(name, _), Self::Variable(shown, _)) => name == shown,
            // A parser of URLs prints a host in lower case.
            (Self::Unexpanded(reference), Self::Unexpanded(shown)) => reference.eq_ignore_ascii_case(shown),
            (Self::Unreachable(None, _), Self::Unreachable(None, _)) => true,
            (Self::Path(path, trouble), Self::Path(shown, how)) => trouble == how && Path::new(shown).starts_with(path),
            (Self::Path(path, PathTrouble::IsADirectory), Self::MountRefused(paths)) => {
                paths.iter().any(|shown| shown.ends_with(path))
            }
            (Self::AbsentKey { key, .. }, Self::AbsentKey { config_map: None, key: shown }) => key == shown,
            _ => self == shown,
        }
    }
}

/// The symptoms of one failure, and the details that differ from run to run.
#[derive(Debug, Default)]
pub struct Symptoms {
    /// The most telling first.
    pub all: Vec<Symptom>,
    error: String,
    pub calls_a_value_malformed: bool,
    /// The details of `Unreachable` or `CallFailed`.
    pub failed_call: Option<FailedCall>,
    /// Where a program whose probe was refused says that it listens.
    pub listens_on: Vec<Endpoint>,
    /// Those of them that serve more than metrics and the like.
    pub main_addresses: Vec<Endpoint>,
    /// The most seconds in which its log shows a probe that timed out to be answered.
    pub slowest_answer: Option<f64>,
    /// Whether more time to start could be all that it needs.
    pub may_be_starting: bool,
    pub oom_kill: Option<OomKill>,
    pub objections: Objections,
    /// The details of `FailsAtItsWork`.
    pub ongoing: Option<Box<OngoingErrors>>,
}

impl Symptoms {
    pub fn of(verdict: &Verdict, failed: &Failed, log: &Log) -> Self {
        use Cause::*;
        let mut symptoms = Self::default();
        // A borrowed log shows the error that has ended each run, but not what else happened in this one.
        let (any_log, log) = (log.text().unwrap_or_default(), if let Log::Read { text, .. } = log { text } else { "" });
        symptoms.add_of_the_platform(verdict, failed);
        symptoms.add_of_a_probe(verdict, failed, log);
        symptoms.add_of_an_error(verdict, failed, any_log);

        let is_declared = matches!(verdict.facts, Facts::Declared(_));
        let has_crashed = is_declared || matches!(verdict.cause, ConfigError | ApplicationError | ApplicationPanic);
        if has_crashed && !verdict.is_inherited() {
            let is_vague = symptoms.all.iter().all(|it| matches!(it, Symptom::Variable(_, Mention::Named)));
            symptoms.all.push(Symptom::Crashed { is_vague });
        }
        let may_be_a_setting = matches!(verdict.cause, DependencyUnavailable | MissingConfigReference | PortInUse);
        if !symptoms.all.is_empty() && (has_crashed || may_be_a_setting) {
            symptoms.all.push(Symptom::Began);
        }
        symptoms.add_of_a_call(verdict, failed, log);
        let was_stopped = failed.pod.is_some_and(|pod| pod.deletion().is_some());
        if failed.lived().is_some_and(|lived| lived < STEADY) && !was_stopped && !verdict.is_inherited() {
            symptoms.all.push(Symptom::DiesAtStart);
        }
        symptoms
    }

    /// Whether the checks would make the same of both.
    pub fn are_like(&self, other: &Self) -> bool {
        let kill = |it: &Self| it.oom_kill.as_ref().map(|kill| (kill.limit, kill.request, kill.is_of_the_node()));
        (&self.all, &self.listens_on, self.may_be_starting, kill(self), &self.objections)
            == (&other.all, &other.listens_on, other.may_be_starting, kill(other), &other.objections)
    }

    pub fn has(&self, predicted: &Symptom) -> bool {
        self.all.iter().any(|shown| predicted.covers(shown))
    }

    /// Whether the error has this as a whole word.
    pub fn mentions(&self, word: &str) -> bool {
        let (text, goes_on) = (&self.error, |c: char| c.is_ascii_alphanumeric() || c == '_');
        let is_whole = |at: usize| !text[..at].ends_with(goes_on) && !text[at + word.len()..].starts_with(goes_on);
        !word.is_empty() && text.match_indices(word).any(|(at, _)| is_whole(at))
    }
}
