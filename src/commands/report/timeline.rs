//! What happened to one workload, in order, for a post-mortem.

use jiff::Timestamp;
use serde::Serialize;

use super::{
    episode::{PastEpisode, Period},
    page::hours,
    tally::ReportInput,
};
use crate::{
    api::{self, PodFailureDiagnosis},
    model::{Seconds, Time},
    text,
};

/// How far the metrics may be from the times that a diagnosis stores.
const SLACK: Seconds = 300;

#[derive(Serialize)]
pub struct Moment {
    pub at: Option<Timestamp>,
    pub what: String,
}

pub fn of(input: &ReportInput, period: Period) -> Vec<Moment> {
    let mut moments = Vec::new();
    for episode in input.past.episodes.iter().filter(|episode| period.meets(episode.began, episode.ended)) {
        let diagnosis = input.diagnoses.iter().find(|diagnosis| episode.is_of(diagnosis));
        moments.extend(of_episode(episode, diagnosis));
    }
    let runs = input.diagnoses.iter().flat_map(last_runs);
    moments.extend(runs.filter(|(at, _)| *at >= period.from));
    moments.retain(|(at, _)| *at <= period.to);
    moments.sort_by_key(|(at, _)| *at);
    moments.into_iter().map(|(at, what)| Moment { at: api::stamp(at), what }).collect()
}

/// A diagnosis describes only its current episode, and keeps the times and endings of the others.
fn of_episode(episode: &PastEpisode, diagnosis: Option<&PodFailureDiagnosis>) -> Vec<(Time, String)> {
    let is_the_same = |stored: &api::Episode| {
        let until = stored.ended.map_or(Time::MAX, |ended| ended.as_second());
        episode.began < until.max(stored.began.as_second() + 1)
            && stored.began.as_second() < episode.ended.unwrap_or(Time::MAX - SLACK) + SLACK
    };
    let earlier =
        diagnosis.and_then(|it| it.status.earlier_episodes.iter().rfind(|stored| is_the_same(stored)).cloned());
    let current =
        diagnosis.and_then(PodFailureDiagnosis::current_episode).filter(|it| earlier.is_none() && is_the_same(it));
    let status = diagnosis.filter(|_| current.is_some()).map(|diagnosis| &diagnosis.status);

    let PastEpisode { cause, severity, .. } = episode;
    let place =
        if episode.container.is_empty() { String::new() } else { format!(" in container {}", episode.container) };
    let victim = if episode.is_a_victim { ", as the victim of another failure" } else { "" };
    let summary = status.map(|status| format!(" {}", status.summary)).unwrap_or_default();
    let mut moments = vec![(episode.began, format!("{cause}{place} began ({severity}{victim}).{summary}"))];
    if let Some(change) = status.and_then(|status| status.change.as_ref()) {
        let differences = text::one_line(&change.differences.join("; "), 400);
        moments
            .push((episode.began, format!("That followed the rollout of revision {}: {differences}", change.revision)));
    }
    if let Some(ended) = episode.failed_until() {
        let reason = earlier.or(current).map(|stored| stored.reason).filter(|reason| !reason.is_empty());
        let reason = if episode.ended.is_none() { Some("recovering".into()) } else { reason };
        let reason = reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
        moments.push((ended, format!("{cause}{place} ended after {}{reason}.", hours(ended - episode.began))));
    }
    moments
}

fn last_runs(diagnosis: &PodFailureDiagnosis) -> impl Iterator<Item = (Time, String)> {
    diagnosis.status.recent.iter().rev().filter_map(|run| {
        let (finished, code) = run.finished_at.zip(run.exit_code)?;
        Some((finished.as_second(), format!("Pod {} exited {code} ({}).", run.pod, diagnosis.spec.cause)))
    })
}
