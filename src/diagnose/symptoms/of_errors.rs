//! The symptoms in the error that a program logged.

use super::{ConnectFailure, Mention, PathTrouble, Symptom, Symptoms};
use crate::{
    cause::{Cause, signal},
    diagnose::{
        classify::{Facts, Failed, Verdict},
        logs::{self, ErrorTopic, Fact, LoggedError},
    },
    text,
};

/// An error that lists more names than this is a dump of its settings.
const MOST_NAMES: usize = 8;
/// A shorter word in capitals, without an underscore, is more likely a level or a protocol.
const SHORTEST_BARE_NAME: usize = 6;

/// The meanings that an error can have beyond what its signature takes from it.
#[derive(Clone, Copy, PartialEq)]
enum Says {
    Unset,
    Malformed,
    TimedOut,
    Refused,
    NoDns,
    NoSuchHost,
    Lookup,
    ChangesAttributes,
    Path(PathTrouble),
}

/// For paths, these are the C library's words, which most runtimes pass on, and those of Java and .NET.
#[rustfmt::skip]
const PHRASES: [(Says, &[&str]); 13] = [
    (Says::Unset, &["not set", "unset", "not defined", "undefined", "not configured", "not provided", "not specified",
                    "missing", "required", "empty", "please set", "must be set", "must specify"]),
    (Says::Malformed, &["invalid syntax", "invalid value", "invalid literal", "invalid duration", "invalid number",
                        "unknown unit", "not a valid", "not a number", "malformed", "formatexception", "cannot parse",
                        "failed to parse", "must be a number", "must be an integer", "invalid port", "invalid integer"]),
    (Says::TimedOut, &["timed out", "timeout", "etimedout", "deadline exceeded"]),
    (Says::Refused, &["refused"]),
    (Says::NoDns, &["temporary failure in name resolution", "eai_again"]),
    (Says::NoSuchHost, &["no such host", "enotfound", "service not known", "unknownhost", "not resolve", "bad address",
                         "translate host name", "host not found"]),
    (Says::Lookup, &["lookup "]),
    (Says::ChangesAttributes, &["chmod", "chown", "chgrp"]),
    (Says::Path(PathTrouble::ReadOnly), &["read-only file", "erofs"]),
    (Says::Path(PathTrouble::IsADirectory), &["is a directory", "eisdir"]),
    (Says::Path(PathTrouble::Denied), &["permission denied", "eacces", "accessdeniedexception", "is denied"]),
    (Says::Path(PathTrouble::Full), &["no space left", "enospc"]),
    (Says::Path(PathTrouble::Missing), &["no such file", "nosuchfile", "enoent", "not found", "not find", "does not exist"]),
];

impl Symptoms {
    pub(super) fn add_of_an_error(&mut self, verdict: &Verdict, failed: &Failed, log: &str) {
        let (error, line) = error_of(verdict, failed, log);
        self.add_of(error, line);
    }

    pub(super) fn add_of(&mut self, error: Option<LoggedError>, line: Option<String>) {
        self.error = error.as_ref().map(|error| error.lines.join("\n")).or(line).unwrap_or_default();
        let lower = self.error.to_lowercase();
        let said = PHRASES.iter().filter(|(_, phrases)| phrases.iter().any(|phrase| lower.contains(phrase)));
        let said: Vec<_> = said.map(|(meaning, _)| *meaning).collect();
        self.calls_a_value_malformed = said.contains(&Says::Malformed);

        let references = references_in(&self.error);
        let link = text::between(&self.error, "tcp://", ":").and_then(|address| address.parse().ok());
        let mut found: Vec<_> = references.iter().map(|&reference| Symptom::Unexpanded(reference.into())).collect();
        let particular = error.as_ref().and_then(|error| of_its_cause(error, &said));
        found.extend(link.filter(|_| particular.is_none()).map(Symptom::ServiceLink));
        let particular = particular.or_else(|| of_a_path(error.as_ref(), &self.error, &said));

        let mut names = names_in(&self.error);
        // A reference that was not expanded is the mistake, and not the variable that it names.
        let is_in_a_reference = |name: &str| references.contains(&&*format!("$({name})"));
        // A symbol that a library lacks is spelt like a variable.
        let is_explained = particular.is_some() || error.as_ref().is_some_and(|it| it.cause == Cause::MissingLibrary);
        let is_unset = names.len() == 1 && names[0].contains('_') && !is_explained && said.contains(&Says::Unset);
        let unset = error.as_ref().and_then(of_a_variable).or(is_unset.then(|| (names[0].into(), Mention::Unset)));
        names.retain(|name| unset.as_ref().is_none_or(|(unset, _)| unset != name));
        let variables = unset.into_iter().chain(names.into_iter().map(|name| (name.into(), Mention::Named)));
        found.extend(particular);
        found
            .extend(variables.filter(|(name, _)| !is_in_a_reference(name)).map(|(it, how)| Symptom::Variable(it, how)));
        self.all.extend(found);
    }
}

/// The error that a rule understands, or else the last line that tells of one.
fn error_of(verdict: &Verdict, failed: &Failed, log: &str) -> (Option<LoggedError>, Option<String>) {
    match &verdict.facts {
        Facts::Declared(_) => {
            let texts = [failed.run.map_or("", |run| &run.message), log];
            let fatal_error = |text| logs::fatal_error_of(failed.container?, text);
            (texts.into_iter().find_map(fatal_error), texts.into_iter().find_map(logs::last_error_line))
        }
        // A script that finds nothing to do says why without any word of an error.
        Facts::Exit(exit) if failed.exit_code() == 0 => (None, exit.last_words().map(Into::into)),
        // What a program logged before a signal ended it need not be why.
        Facts::Exit(exit) if signal(failed.exit_code()).is_none() => (None, exit.error().map(Into::into)),
        _ => (verdict.error().cloned(), None),
    }
}

fn of_its_cause(error: &LoggedError, said: &[Says]) -> Option<Symptom> {
    let facts = &error.facts;
    let says = |meaning| said.contains(&meaning);
    Some(match (&error.cause, error.topic()) {
        (Cause::DependencyUnavailable, topic) => {
            let attempt = match () {
                _ if topic == Some(ErrorTopic::SilentNameServer) => ConnectFailure::NoDns,
                _ if says(Says::NoDns) || says(Says::TimedOut) && says(Says::Lookup) => ConnectFailure::NoDns,
                _ if says(Says::NoSuchHost) => ConnectFailure::NoSuchHost,
                _ if says(Says::TimedOut) && !says(Says::Refused) => ConnectFailure::TimedOut,
                _ => ConnectFailure::Other,
            };
            Symptom::Unreachable(facts.endpoint.clone(), attempt)
        }
        (_, Some(ErrorTopic::NoAwsCredentials)) => Symptom::NoAwsCredentials,
        (Cause::AuthenticationFailed, _) => Symptom::PasswordRefused,
        // Only the signatures for a socket's file look for a path, and no other container holds that as it would a port.
        (Cause::PortInUse, _) if error.rule.facts.contains(&Fact::Path) => return None,
        (Cause::PortInUse, _) => Symptom::PortTaken(facts.port),
        (_, Some(ErrorTopic::JvmHeap)) => Symptom::HeapFull("-Xmx"),
        (_, Some(ErrorTopic::NodeHeap)) => Symptom::HeapFull("--max-old-space-size"),
        (_, Some(ErrorTopic::Allocation)) => Symptom::AllocationFailed,
        _ if facts.right.is_some() => Symptom::RightRefused { user: facts.user.clone()?, right: facts.right.clone()? },
        _ if error.says_a_mode_is_too_open() => Symptom::ModeTooOpen(facts.path.clone().unwrap_or_default()),
        (cause, _) => of_a_command(cause, facts.command.as_deref()?)?,
    })
}

pub(super) fn of_a_command(cause: &Cause, command: &str) -> Option<Symptom> {
    match cause {
        // The kernel reports a script whose interpreter is missing as missing itself.
        Cause::CommandNotFound | Cause::MissingLibrary => Some(Symptom::CommandMissing(command.into())),
        Cause::CommandNotExecutable => Some(Symptom::CommandNotExecutable(command.into())),
        _ => None,
    }
}

fn of_a_path(error: Option<&LoggedError>, text: &str, said: &[Says]) -> Option<Symptom> {
    // Python tries several directories, and does not say what was wrong with them.
    if text.contains("No usable temporary directory") {
        return Some(Symptom::Path("/tmp".into(), PathTrouble::ReadOnly));
    }
    let (named, topic) = (error.and_then(|it| it.facts.path.clone()), error.and_then(LoggedError::topic));
    // The loader names the program that it has found, and then what that lacks.
    if topic == Some(ErrorTopic::Loader) {
        return None;
    }
    let by_its_words = said.iter().find_map(|it| if let Says::Path(trouble) = it { Some(*trouble) } else { None });
    let trouble = match (by_its_words, topic) {
        (Some(PathTrouble::ReadOnly), _) if said.contains(&Says::ChangesAttributes) => PathTrouble::ReadOnlyAttributes,
        (Some(trouble), _) => trouble,
        (None, Some(ErrorTopic::FileAccess)) => PathTrouble::Denied,
        (None, Some(ErrorTopic::Settings)) => return named.map(Symptom::BadFile),
        _ if error?.cause == Cause::DiskFull => PathTrouble::Full,
        _ if error?.cause == Cause::PermissionDenied => {
            return named.map(|path| Symptom::Path(path, PathTrouble::Unusable));
        }
        _ => return None,
    };
    match named.or_else(|| text.lines().find_map(logs::path_in)) {
        Some(path) => Some(Symptom::Path(path, trouble)),
        None if trouble == PathTrouble::Full => Some(Symptom::Path(String::new(), trouble)),
        None => (topic == Some(ErrorTopic::FileAccess)).then_some(Symptom::AccessDenied),
    }
}

/// Spring, Quarkus and pydantic read db.host or db_host from DB_HOST.
fn of_a_variable(error: &LoggedError) -> Option<(String, Mention)> {
    let field = error.facts.setting.as_ref().filter(|it| it.chars().all(|c| c.is_alphanumeric() || c == '_'));
    match &error.facts.variable {
        Some(name) if !name.contains(['.', '-']) => Some((name.clone(), Mention::Unset)),
        name => Some((name.as_ref().or(field)?.to_uppercase().replace(['.', '-'], "_"), Mention::Setting)),
    }
}

/// The words that are spelt like variables, whatever the language around them.
fn names_in(error: &str) -> Vec<&str> {
    let is_a_name = |word: &str| {
        let is_long = word.len() >= SHORTEST_BARE_NAME && word.chars().all(|c| c.is_ascii_uppercase());
        let has_parts = word.contains('_') && word.starts_with(char::is_uppercase) && word == word.to_uppercase();
        is_long || has_parts && !word.starts_with("ERR_")
    };
    let mut names = Vec::new();
    for word in error.lines().map(logs::message_in).flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && c != '_'))
    {
        if is_a_name(word) && !names.contains(&word) {
            names.push(word);
        }
    }
    names.truncate(MOST_NAMES);
    names
}

/// Each `$(NAME)`, `${NAME}` and `$NAME`.
pub fn references_in(text: &str) -> Vec<&str> {
    let mut references = Vec::new();
    for (at, _) in text.match_indices('$') {
        let rest = &text[at + 1..];
        let bracket = usize::from(rest.starts_with(['(', '{']));
        let length = rest[bracket..].bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
        let is_whole = match bracket {
            // Java names its inner classes Outer$Inner.
            0 => !rest[..length].contains(|c: char| c.is_ascii_lowercase()) && rest.starts_with(char::is_alphabetic),
            _ => rest[1 + length..].starts_with([')', '}']),
        };
        if length > 0 && is_whole {
            references.push(&text[at..at + 1 + length + 2 * bracket]);
        }
    }
    references
}
