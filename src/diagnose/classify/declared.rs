//! Causes that the workload's own team has declared.

use super::{
    Ending, Evidence, EvidenceSource, Facts, Failed, Ruling, Verdict, Words, error_remedy,
    failed::{quote, quote_after_colon},
    logs::{self, LoggedError, Process},
};
use crate::cause::{Cause, Confidence};

#[derive(Clone, Debug)]
pub enum Declared {
    Pattern {
        line: String,
        declared_by: String,
    },
    ExitCode {
        last_error: Option<String>,
        /// The logged error, if it points to the declared cause too.
        agreeing_error: Option<LoggedError>,
    },
}

pub(super) fn by_pattern(evidence: &Evidence, ending: &Ending) -> Option<Ruling> {
    let mut texts = evidence.last_words(ending).into_iter();
    let (source, (cause, declared_by, line)) =
        texts.find_map(|(source, text)| Some((source, evidence.policy.pattern(text)?)))?;
    let declaration = format!("{declared_by} says that this line means {cause}.");
    let facts = Facts::Declared(Declared::Pattern { line: line.into(), declared_by });
    let verdict = Verdict::new(cause, evidence.trust_in(source), facts);
    Some(verdict.of(ending.container).citing(source, line).citing(EvidenceSource::Declared, declaration).into())
}

pub(super) fn by_exit_code(evidence: &Evidence, ending: &Ending) -> Option<Ruling> {
    let code = ending.run.exit_code;
    let (cause, declared_by) = evidence.policy.exit_code(code)?;
    let said = evidence.last_words(ending).into_iter().find_map(|(source, text)| {
        let error = logs::fatal_error_of(ending.container, text);
        let line = error.as_ref().and_then(|error| error.lines.first().cloned());
        Some((source, line.or_else(|| logs::last_error_line(text))?, error))
    });
    let facts = Declared::ExitCode {
        last_error: said.as_ref().map(|(_, line, _)| line.clone()),
        agreeing_error: said.as_ref().and_then(|(.., error)| error.clone()).filter(|error| error.cause == cause),
    };
    let declaration = format!("By {declared_by}, exit code {code} means {cause}.");
    let mut verdict = Verdict::new(cause, Confidence::High, Facts::Declared(facts));
    if let Some((source, line, _)) = said {
        verdict = verdict.citing(source, line);
    }
    Some(verdict.of(ending.container).citing(EvidenceSource::Declared, declaration).into())
}

impl Declared {
    pub(super) fn words(&self, cause: &Cause, failed: &Failed) -> Words {
        let exited = failed.exited();
        match self {
            Self::Pattern { line, declared_by } => Words::new(
                format!("{exited}: {}.", quote(line)),
                format!("{declared_by} gives no remedy for {cause}. {}", failed.read_the_log()),
            ),
            Self::ExitCode { last_error, agreeing_error } => Words::new(
                format!("{exited}, which for it means {cause}{}.", quote_after_colon(last_error.as_deref())),
                match agreeing_error {
                    Some(error) => error_remedy::remedy(error, Process::Exited, failed),
                    None => failed.read_the_log(),
                },
            ),
        }
    }
}
