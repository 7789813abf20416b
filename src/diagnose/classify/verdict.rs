//! What the rules conclude. It holds facts and quotations. `words` makes sentences of them, last of all.

use super::{
    alive::Stuck,
    child_kill::ChildKill,
    declared::Declared,
    exit_code::BareExit,
    failed::{Failed, UNNAMED_CONTAINER, Words},
    hook::HookFailure,
    image_pull::PullFailure,
    last_words::LastWords,
    logs::{Endpoint, LoggedError},
    memory::OomKill,
    never_ran::NeverRan,
    node::NodeFailure,
    owner::OwnerFailure,
    probe::ProbeKill,
    probe_remedy::ProbeTrouble,
    readiness::NotReady,
    scheduling::Unscheduled,
    set_up::SetUpFailure,
    shutdown::Shutdown,
    start_error::StartError,
    stopped::PodStop,
    terminating::StuckDeletion,
    unseen::Unseen,
};
use crate::{
    cause::{Cause, Confidence},
    model::{Container, Event, Name, Time},
};

#[derive(Clone, Debug)]
pub struct Verdict {
    pub cause: Cause,
    pub confidence: Confidence,
    /// Absent for a cause of the whole pod.
    pub container: Option<Name>,
    pub scope: OccurrenceUnit,
    pub facts: Facts,
    pub evidence: Vec<(EvidenceSource, String)>,
    /// Whether the platform has proved it, so that no log or late Event could change it.
    pub proven: bool,
}

/// What counts as one occurrence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OccurrenceUnit {
    Run,
    /// A state that lasts until it is put right.
    Ongoing,
    /// Something that befell the whole pod at this time, however many containers it ended.
    Pod(Time),
    /// Something that befell a Job, however many pods it ended.
    Job,
}

/// The particulars of a failure. Each file of rules has a type for its own, and puts that into words.
#[derive(Clone, Debug)]
pub enum Facts {
    Owner(OwnerFailure),
    Unscheduled(Unscheduled),
    SetUp(SetUpFailure),
    Pull(PullFailure),
    NeverRan(NeverRan),
    Start(StartError),
    PodStop(PodStop),
    Node(NodeFailure),
    Oom(OomKill),
    ChildKill(ChildKill),
    Probe(ProbeKill),
    Hook(HookFailure),
    Shutdown(Shutdown),
    Deletion(StuckDeletion),
    Declared(Declared),
    LastWords(LastWords),
    Exit(BareExit),
    NotReady(NotReady),
    Stuck(Stuck),
    Unseen(Unseen),
}

/// Where a piece of evidence comes from. The names are stored, as `status.evidence[].source`.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum EvidenceSource {
    Access,
    Condition,
    ControlPlane,
    Declared,
    Event,
    History,
    Log,
    Owner,
    Probe,
    Prometheus,
    Rule,
    Runtime,
    Scheduler,
    Status,
    TerminationMessage,
    Timing,
}

impl Verdict {
    pub fn new(cause: Cause, confidence: Confidence, facts: Facts) -> Self {
        Self {
            cause,
            confidence,
            container: None,
            scope: OccurrenceUnit::Run,
            facts,
            evidence: Vec::new(),
            proven: false,
        }
    }

    /// A verdict that the platform's own word settles.
    pub fn proven(cause: Cause, facts: Facts) -> Self {
        Self { proven: true, ..Self::new(cause, Confidence::High, facts) }
    }

    pub fn of(self, container: &Container) -> Self {
        Self { container: Some(container.name.clone()), ..self }
    }

    pub fn scoped(self, scope: OccurrenceUnit) -> Self {
        Self { scope, ..self }
    }

    pub fn at_most(self, confidence: Confidence) -> Self {
        Self { confidence: self.confidence.min(confidence), ..self }
    }

    pub fn citing(mut self, source: EvidenceSource, detail: impl Into<String>) -> Self {
        self.evidence.push((source, detail.into()));
        self
    }

    pub fn citing_all(self, source: EvidenceSource, details: impl IntoIterator<Item = impl Into<String>>) -> Self {
        details.into_iter().fold(self, |verdict, detail| verdict.citing(source, detail))
    }

    pub fn citing_events<'a>(self, events: impl IntoIterator<Item = &'a Event>) -> Self {
        self.citing_all(
            EvidenceSource::Event,
            events.into_iter().map(|event| format!("{}: {}", event.reason, event.message)),
        )
    }

    /// Cites the error's lines, and the rule that read them.
    pub fn citing_error(self, source: EvidenceSource, error: &LoggedError) -> Self {
        self.citing_all(source, &error.lines).citing(EvidenceSource::Rule, error.rule.id)
    }

    /// The logged error that ended the process, or that holds it up.
    pub fn error(&self) -> Option<&LoggedError> {
        match &self.facts {
            Facts::LastWords(LastWords::Logged(error)) | Facts::Unseen(Unseen::Logged(error)) => Some(error),
            Facts::Declared(Declared::ExitCode { agreeing_error: error, .. })
            | Facts::NotReady(NotReady::Probe { held_up_by: error, .. })
            | Facts::Stuck(Stuck::Init { held_up_by: error, .. }) => error.as_ref(),
            _ => None,
        }
    }

    /// The server that the process could not reach.
    pub fn dependency(&self) -> Option<&Endpoint> {
        self.error()?.dependency()
    }

    pub fn probe_trouble(&self, failed: &Failed) -> Option<ProbeTrouble<'_>> {
        match &self.facts {
            Facts::Probe(kill) => Some(kill.trouble(failed)),
            Facts::NotReady(not_ready) => Some(not_ready.trouble()?.0),
            _ => None,
        }
    }

    /// The error that the program died with, if it logged one.
    pub fn logged_error(&self) -> Option<String> {
        match &self.facts {
            Facts::LastWords(LastWords::Logged(error)) => Some(error.lines.join(" ")),
            Facts::Exit(exit) => exit.error().map(Into::into),
            _ => None,
        }
    }

    /// The file that this error names.
    pub fn logged_path(&self) -> Option<&str> {
        let Facts::LastWords(LastWords::Logged(error)) = &self.facts else { return None };
        error.facts.path.as_deref()
    }

    /// Whether it only carries over the cause of an earlier run, because its own log was lost.
    pub fn is_inherited(&self) -> bool {
        matches!(self.facts, Facts::LastWords(LastWords::LikeTheRunBefore { .. }))
    }

    /// Whether it rests on the exit code alone, because the run's log or the Events about its kill may be lost.
    pub fn is_provisional(&self) -> bool {
        let Facts::Exit(exit) = &self.facts else { return false };
        exit.is_silent() || self.cause.properties().is_a_guess_without_events
    }

    pub fn words(&self, failed: &Failed) -> Words {
        let mut words = self.words_of_its_facts(failed);
        if words.summary.starts_with(UNNAMED_CONTAINER) {
            words.summary[..1].make_ascii_uppercase();
        }
        let Some(volume) = failed.usage.and_then(|usage| usage.full_volume.as_ref()) else { return words };
        let remedy = match self.cause {
            Cause::DiskFull => volume.remedy(),
            _ if volume.has_no_room_left() => format!("{} If it then still fails: {}", volume.remedy(), words.remedy),
            // The last percent of a large volume can last for weeks, so the failure's own remedy stands.
            _ => words.remedy,
        };
        Words::new(format!("{} {}", words.summary, volume.finding()), remedy)
    }

    fn words_of_its_facts(&self, failed: &Failed) -> Words {
        match &self.facts {
            Facts::Owner(facts) => facts.words(failed),
            Facts::Unscheduled(facts) => facts.words(failed),
            Facts::SetUp(facts) => facts.words(failed),
            Facts::Pull(facts) => facts.words(failed),
            Facts::NeverRan(facts) => facts.words(failed),
            Facts::Start(facts) => facts.words(failed),
            Facts::PodStop(facts) => facts.words(failed),
            Facts::Node(facts) => facts.words(failed),
            Facts::Oom(facts) => facts.words(failed),
            Facts::ChildKill(facts) => facts.words(failed),
            Facts::Probe(facts) => facts.words(failed),
            Facts::Hook(facts) => facts.words(failed),
            Facts::Shutdown(facts) => facts.words(failed),
            Facts::Deletion(facts) => facts.words(failed),
            Facts::Declared(facts) => facts.words(&self.cause, failed),
            Facts::LastWords(facts) => facts.words(&self.cause, failed),
            Facts::Exit(facts) => facts.words(&self.cause, failed),
            Facts::NotReady(facts) => facts.words(failed),
            Facts::Stuck(facts) => facts.words(failed),
            Facts::Unseen(facts) => facts.words(failed),
        }
    }
}
