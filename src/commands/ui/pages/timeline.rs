//! Runs and changes on one line of time, the newest first.

use std::cmp::Reverse;

use jiff::Timestamp;
use maud::{Markup, html};

use super::{parts, problem};
use crate::{
    api::{ObjectName, PodFailureDiagnosis},
    commands::{changes::ObjectChange, output::sentence},
    sections::{self},
};

const MOST_CHANGES: usize = 8;

/// The last edits in a namespace, newest first.
#[derive(Clone, Copy)]
pub enum RecentChanges<'a> {
    Read(&'a [ObjectChange]),
    /// Some could not be read.
    Partly(&'a [ObjectChange]),
}

struct TimelineRow<'a> {
    at: Timestamp,
    /// A class: run, change or end.
    kind: &'static str,
    words: String,
    details: &'a [String],
}

pub fn card(
    diagnosis: Option<&PodFailureDiagnosis>,
    edits: RecentChanges,
    is_related: impl Fn(&ObjectName) -> bool,
) -> Markup {
    let (RecentChanges::Read(changes) | RecentChanges::Partly(changes)) = edits;
    let is_whole = matches!(edits, RecentChanges::Read(_));
    let changes: Vec<_> =
        changes.iter().filter(|it| is_related(&it.object)).take(MOST_CHANGES).map(of_change).collect();
    let mut entries = diagnosis.map(|it| of_diagnosis(it, changes.is_empty())).unwrap_or_default();
    entries.extend(changes);
    entries.sort_by_key(|entry| Reverse(entry.at));
    let body = html! {
        ol.timeline {
            @for entry in &entries {
                li.(entry.kind) {
                    (parts::ago(entry.at))
                    p { (sentence(&entry.words)) }
                    @for detail in entry.details { p.quiet { (detail) } }
                }
            }
        }
        @if !is_whole { p.quiet.small { "Not all edits could be read. The command poddiag changes lists them, or says why not." } }
    };
    if entries.is_empty() && is_whole { Markup::default() } else { problem::card("Timeline", body) }
}

fn of_change(change: &ObjectChange) -> TimelineRow<'_> {
    let by = change.by.as_ref().map(|program| format!(", by {program}")).unwrap_or_default();
    let words = format!("{}: {}{by}", change.object.reference(), change.summary.trim_end_matches('.'));
    TimelineRow { at: change.time, kind: "change", words, details: &change.differences }
}

/// A diagnosis knows only that its rollout came before its failures, so that is told only where no change is known.
fn of_diagnosis(diagnosis: &PodFailureDiagnosis, with_its_rollout: bool) -> Vec<TimelineRow<'_>> {
    let (status, mut entries) = (&diagnosis.status, Vec::new());
    let mut add = |at: Option<Timestamp>, kind, words: String| {
        entries.extend(at.map(|at| TimelineRow { at, kind, words, details: &[] }))
    };
    let current = diagnosis.current_episode();
    add(current.as_ref().and_then(|it| it.recovered.or(it.ended)), "end", "the failures stopped".into());
    for run in &status.recent {
        add(
            run.finished_at.filter(|_| run.exit_code.is_some()),
            "run",
            sections::run_in_words(run).unwrap_or_default(),
        );
    }
    let began = current.map(|it| it.began);
    let is_a_listed_run = status.recent.iter().any(|run| run.exit_code.is_some() && run.finished_at == began);
    add(began.filter(|_| !is_a_listed_run), "run", "it began to fail".into());
    for episode in &status.earlier_episodes {
        add(episode.recovered.or(episode.ended), "end", "the failures stopped".into());
        add(Some(episode.began), "run", "it failed before".into());
    }
    if let Some((change, at)) = status.change.as_ref().zip(began).filter(|_| with_its_rollout) {
        let words = format!("before that, revision {} was rolled out", change.revision);
        entries.push(TimelineRow { at, kind: "change", words, details: &change.differences });
    }
    entries
}
