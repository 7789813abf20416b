//! What the process said before it died.

use super::{
    Ending, Evidence, EvidenceSource, Facts, Failed, Ruling, Verdict, Words, error_remedy,
    logs::{self, LoggedError, Process},
};
use crate::cause::{Cause, Confidence, signal};

#[derive(Clone, Debug)]
pub enum LastWords {
    Logged(LoggedError),
    /// Its log was lost. The remedy is the one that is stored for the earlier run.
    LikeTheRunBefore {
        remedy: String,
    },
}

pub(super) fn last_words(evidence: &Evidence, ending: &Ending) -> Option<Ruling> {
    let texts = evidence.last_words(ending).into_iter();
    let errors = texts.filter_map(|(source, text)| Some((source, logs::fatal_error_of(ending.container, text)?)));
    // With FallbackToLogsOnError the message is a cut copy of the log, so the log wins where it knows more.
    let (source, error) = errors.max_by_key(|(source, error)| {
        (error.cause != Cause::ApplicationPanic, error.confidence, *source == EvidenceSource::TerminationMessage)
    })?;
    let confidence = credible(&error, ending.run.exit_code)?.min(evidence.trust_in(source));
    let verdict = Verdict::new(error.cause.clone(), confidence, Facts::LastWords(LastWords::Logged(error.clone())));
    Some(verdict.of(ending.container).citing_error(source, &error).into())
}

/// How far the error can be believed, given that some exit codes are not chosen by a program that has just failed.
fn credible(error: &LoggedError, exit_code: i32) -> Option<Confidence> {
    let is_a_signal = signal(exit_code).is_some();
    let only_if_sure = (error.confidence == Confidence::High).then_some(Confidence::Medium);
    match exit_code {
        // A JVM can be told to kill itself when its heap is full.
        137 | 143 if error.cause == Cause::HeapExhausted => Some(error.confidence.min(Confidence::Medium)),
        137 => None,
        // Many a launcher exits 0 after the server that it started has failed.
        0 if error.names_a_step_or_root() => Some(error.confidence.min(Confidence::Medium)),
        0 | 143 => only_if_sure,
        // .NET aborts after an uncaught exception, which as PID 1 ends in a segmentation fault.
        134 | 139 if error.is_uncaught && error.confidence > Confidence::Low => Some(error.confidence),
        _ if is_a_signal && error.confidence == Confidence::Low => None,
        _ if is_a_signal && !error.cause.properties().ends_in_a_signal => only_if_sure,
        // A shell words a failed exec like any other denial.
        126 if error.cause == Cause::PermissionDenied => None,
        78 | 126 | 127 if error.confidence == Confidence::Low => None,
        _ => Some(error.confidence),
    }
}

/// The kubelet keeps one dead run per container, so in a fast loop a log can be gone before it is read.
pub(super) fn like_the_run_before(evidence: &Evidence, ending: &Ending) -> Option<Ruling> {
    let previous = ending.previous.as_ref().filter(|_| evidence.log.is_missing())?;
    if !previous.is_like(ending.run.exit_code, ending.run.lived()) || !previous.cause.is_from_last_words() {
        return None;
    }
    let facts = Facts::LastWords(LastWords::LikeTheRunBefore { remedy: previous.remedy.clone() });
    let verdict = Verdict::new(previous.cause.clone(), Confidence::Medium, facts);
    Some(verdict.of(ending.container).citing(EvidenceSource::History, "This run's log could not be read.").into())
}

impl LastWords {
    pub(super) fn words(&self, cause: &Cause, failed: &Failed) -> Words {
        let exited = failed.exited();
        match self {
            Self::Logged(error) => Words::new(
                format!("{exited}: {}.", error.summary()),
                error_remedy::remedy(error, Process::Exited, failed),
            ),
            Self::LikeTheRunBefore { remedy } => {
                Words::new(format!("{exited}, like an earlier run, which failed with {cause}."), remedy)
            }
        }
    }
}
