//! A log as kubectl, a runtime or a terminal leaves it, and whose log it is.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
    sync::LazyLock,
};

use regex::Regex;

use super::{command::PastedCommand, regex};
use crate::{
    cause::Confidence,
    cluster::Kind,
    diagnose::{gather::LogEnd, logs},
    model::UNKNOWN_NAME,
    text,
};

/// The kubelet always writes nine digits, and few programs do.
static STAMP: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]{8}\.[0-9]{9}(?:Z|[+-][0-9:]{5})(?: |$)"));
static OF_THE_CRI: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^[0-9]{4}-[0-9T:.Z+-]{15,32} std(?:out|err) [FP](?: |$)"));
/// What kubectl prints in the place of a log.
const NO_LOG: [&str; 3] = ["Error from server", "unable to retrieve container logs", "No resources found"];

/// Each name is empty where it is not known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LogPlace {
    pub namespace: String,
    pub pod: String,
    pub container: String,
    pub run: WhichRun,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum WhichRun {
    /// The one that ended last, if any has.
    #[default]
    Failed,
    Current,
    Previous,
}

pub struct PastedLog {
    pub place: LogPlace,
    /// The workload or label that it was asked for by, in place of a pod.
    workload: Option<String>,
    pub text: String,
    /// `None` if it has no error, and `Some(None)` for one that no rule knows.
    pub error: Option<Option<Confidence>>,
}

#[derive(serde::Deserialize)]
struct OfDocker {
    log: String,
}

pub fn has_timestamps(log: &str) -> bool {
    log.lines().next().is_some_and(|line| STAMP.is_match(line) && !OF_THE_CRI.is_match(line))
}

/// Its end, as the program wrote it.
pub fn plain(log: &str) -> String {
    let mut end = LogEnd::default();
    log.lines().for_each(|line| push(&mut end, without_prefix(line).1));
    end.into_text()
}

/// What `kubectl logs --prefix` puts first, and the rest.
fn without_prefix(line: &str) -> (Option<(&str, &str)>, &str) {
    let split = || {
        let (names, rest) = line.strip_prefix("[pod/")?.split_once(']')?;
        Some((Some(names.split_once('/')?), rest.strip_prefix(' ').unwrap_or(rest)))
    };
    split().unwrap_or((None, line))
}

fn push(end: &mut LogEnd, line: &str) {
    let of_docker = line.starts_with("{\"log\":").then(|| serde_json::from_str::<OfDocker>(line).ok()).flatten();
    // A runtime cuts a long line into pieces, and marks the last.
    let (text, is_whole): (Cow<str>, _) = match (of_docker, OF_THE_CRI.find(line)) {
        (Some(record), _) => (record.log.into(), false),
        (_, Some(heading)) => (line[heading.end()..].into(), heading.as_str().trim_end().ends_with('F')),
        _ => (line[STAMP.find(line).map_or(0, |stamp| stamp.end())..].into(), true),
    };
    end.push(text.as_bytes());
    end.push(if is_whole { b"\n" } else { b"" });
}

/// One for each container that wrote to it. Prose is no log, unless a command says so.
pub(super) fn pasted(text: &str, command: &PastedCommand) -> Vec<PastedLog> {
    let (mut place, workload) = place_asked_for(command);
    let mut ends: BTreeMap<LogPlace, LogEnd> = BTreeMap::new();
    for line in text.lines() {
        if let Some(name) = text::between(line, "Defaulted container \"", "\" out of") {
            place.container = name.into();
            continue;
        }
        if let Some((_, pod)) = line.split_once(" pods, using pod/").filter(|_| ends.is_empty()) {
            place.pod = pod.into();
            continue;
        }
        let (names, line) = without_prefix(line);
        if let Some((pod, container)) =
            names.filter(|(pod, container)| (*pod, *container) != (&place.pod, &place.container))
        {
            (place.pod, place.container) = (pod.into(), container.into());
        }
        match ends.get_mut(&place) {
            Some(end) => push(end, line),
            None if NO_LOG.iter().any(|words| line.starts_with(words)) && command.verb == "logs" => break,
            None => push(ends.entry(place.clone()).or_default(), line),
        }
    }
    let logs = ends.into_iter().map(|(place, end)| {
        let text = text::without_control_codes(&end.into_text());
        let error = logs::fatal_error(&text).map(|it| Some(it.confidence));
        let workload = workload.clone().filter(|_| place.pod.is_empty());
        PastedLog { workload, error: error.or_else(|| logs::last_error_line(&text).map(|_| None)), place, text }
    });
    let has_a_log_line =
        |text: &str| text.lines().any(|line| line.starts_with(|c: char| c.is_ascii_digit() || "[{".contains(c)));
    logs.filter(|it| it.error.is_some() || command.verb == "logs" || has_a_log_line(&it.text)).collect()
}

/// With the workload or label, if it names no pod.
fn place_asked_for(command: &PastedCommand) -> (LogPlace, Option<String>) {
    if command.verb != "logs" {
        return Default::default();
    }
    let words: Vec<_> = command.words.iter().map(String::as_str).collect();
    let label = command.selector.split(',').next().and_then(|it| it.rsplit_once('=')).map(|(_, value)| value);
    let (pod, container, workload) = match words[..] {
        ["pod" | "pods" | "po", pod] | [pod] => (pod, None, None),
        ["pod" | "pods" | "po", pod, container] => (pod, Some(container), None),
        [kind, name, ..] if Kind::called(kind).is_some() => ("", words.get(2).copied(), Some(name)),
        [pod, container] => (pod, Some(container), None),
        _ => ("", None, label),
    };
    // The container may have been restarted between two commands of a paste, so "previous" is only the one that failed.
    let run = if command.is_of_the_previous_run { WhichRun::Failed } else { WhichRun::Current };
    let (pod, container) =
        (if pod.starts_with(['$', '<']) { "" } else { pod }, container.unwrap_or(&command.container));
    let place = LogPlace { namespace: command.namespace.clone(), pod: pod.into(), container: container.into(), run };
    (place, workload.map(|name| name.trim_matches(['"', '\'']).into()))
}

/// Of several for one place, the one with the clearest error, and else the last. `pods` are all that the input names.
pub(super) fn chosen(all: Vec<PastedLog>, pods: &BTreeSet<&str>) -> Vec<PastedLog> {
    let mut best: BTreeMap<LogPlace, PastedLog> = BTreeMap::new();
    for mut log in all {
        // kubectl says which pod it takes only if there are several.
        if let Some(workload) = &log.workload {
            let start = format!("{workload}-");
            let own = pods.range(&*start..).take(2).filter(|pod| pod.starts_with(&start));
            let own: Vec<_> = own.chain(pods.get(&**workload)).collect();
            log.place.pod =
                if let [only] = own[..] { only.to_string() } else { format!("{UNKNOWN_NAME}-OF-{workload}") };
        }
        if best.get(&log.place).is_none_or(|known| known.error <= log.error) {
            best.insert(log.place.clone(), log);
        }
    }
    best.into_values().collect()
}
