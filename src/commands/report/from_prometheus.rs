//! Rebuilds the episodes from the operator's own metrics.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    episode::{DataSource, Past, PastEpisode, Period, ReportScope, WorkloadId},
    queries::{LONGEST_SCRAPE_INTERVAL, Queries, own_label, renamed_label},
};
use crate::{
    api::Severity,
    model::{Sample, Seconds, Series, Time},
    prometheus::Prometheus,
    text,
};

/// A diagnosis that is active before and after an outage of the operator this short has been so throughout.
const LONGEST_OUTAGE: Seconds = 3600;

/// The points at which each problem was active, and at which the operator had a leader.
#[derive(Default)]
pub struct Points {
    problems: BTreeMap<ProblemId, Vec<Point>>,
    /// A sample's value is when the problem's failures stopped.
    recoveries: BTreeMap<ProblemId, Vec<Sample>>,
    leader: Vec<Time>,
    /// The operator's own containers, where the scrape puts them on its series.
    target_containers: BTreeSet<String>,
}

/// A workload, a container and a cause.
type ProblemId = (WorkloadId, String, String);

struct Point {
    at: Time,
    severity: Severity,
    is_a_victim: bool,
}

pub async fn read(prometheus: &Prometheus, scope: &ReportScope) -> Result<Past, String> {
    let queries = Queries::new(&prometheus.settings().matchers, scope);
    let mut points = Points::default();
    for query in queries.activity() {
        points.add(prometheus.query(&query).await?);
    }
    if !points.has_any_after(scope.period.from) {
        let address = &prometheus.settings().address;
        return Err(format!(
            "Prometheus at {address} has no metrics of poddiag for that time. Check that it scrapes the operator"
        ));
    }
    for query in queries.recoveries() {
        points.add_recoveries(prometheus.query(&query).await?);
    }
    let mut teams = Vec::new();
    for query in queries.teams() {
        teams.extend(prometheus.query(&query).await?);
    }
    let mut past = points.into_past(&teams, scope.period, queries.step);
    past.episodes.retain(|episode| scope.has(&episode.workload));
    Ok(past)
}

fn workload_of(series: &Series) -> WorkloadId {
    let [namespace, kind, name] = ["namespace", "workload_type", "workload"].map(|it| own_label(series, it).into());
    WorkloadId { namespace, kind, name }
}

impl Points {
    pub fn add(&mut self, answer: Vec<Series>) {
        let (leaders, problems): (Vec<_>, Vec<_>) = answer.iter().partition(|series| series.label("cause").is_empty());
        for series in leaders {
            self.leader.extend(series.samples.iter().map(|sample| sample.at));
            self.target_containers.insert(series.label("container").into());
        }
        self.leader.sort();
        for series in problems {
            let severity = own_label(series, "severity").parse().unwrap_or_default();
            let is_a_victim = own_label(series, "victim") == "true";
            let points = series.samples.iter().map(|sample| Point { at: sample.at, severity, is_a_victim });
            self.problems.entry(self.problem_of(series)).or_default().extend(points);
        }
    }

    pub fn add_recoveries(&mut self, answer: Vec<Series>) {
        for series in answer {
            self.recoveries.entry(self.problem_of(&series)).or_default().extend(series.samples);
        }
    }

    /// A cause of the whole pod has no container, so a scrape that renames labels leaves its target's in that place.
    fn problem_of(&self, series: &Series) -> ProblemId {
        let is_the_targets = renamed_label(series, "namespace").is_some()
            && renamed_label(series, "container").is_none()
            && self.target_containers.contains(series.label("container"));
        let container = if is_the_targets { "" } else { own_label(series, "container") };
        (workload_of(series), container.into(), own_label(series, "cause").into())
    }

    fn has_any_after(&self, time: Time) -> bool {
        let of_problems = self.problems.values().flatten().map(|point| point.at);
        of_problems.chain(self.leader.iter().copied()).any(|at| at > time)
    }

    pub fn into_past(mut self, teams: &[Series], period: Period, step: Seconds) -> Past {
        self.problems.values_mut().for_each(|points| points.sort_by_key(|point| point.at));
        let interval = self.scrape_interval().clamp(step, step.max(LONGEST_SCRAPE_INTERVAL));
        // A workload that has changed hands is its last team's.
        let mut teams: Vec<_> = teams.iter().collect();
        teams.sort_by_key(|series| series.samples.last().map(|sample| sample.at));
        let teams: BTreeMap<_, _> =
            teams.into_iter().map(|series| (workload_of(series), own_label(series, "team"))).collect();

        let mut episodes = Vec::new();
        for (problem, points) in &self.problems {
            let (workload, container, cause) = problem;
            for stretch in points.chunk_by(|one, next| self.is_unbroken(one.at, next.at, step, interval)) {
                let (began, last) = (stretch[0].at.min(period.to - 1), stretch[stretch.len() - 1].at);
                let ended = last + interval;
                episodes.push(PastEpisode {
                    workload: workload.clone(),
                    team: teams.get(workload).map(|team| (*team).into()),
                    container: container.clone(),
                    cause: cause.clone(),
                    severity: stretch.iter().map(|point| point.severity).max().unwrap_or_default(),
                    // A victim shows as a failure of its own until its root is known.
                    is_a_victim: 2 * stretch.iter().filter(|point| point.is_a_victim).count() >= stretch.len(),
                    began,
                    recovered: self.recovery(problem, last, interval).map(|at| at.clamp(began, ended)),
                    ended: (ended + interval < period.to).then_some(ended),
                });
            }
        }
        let seen_from = episodes.iter().map(|episode| episode.began).chain(self.leader.first().copied()).min();
        Past {
            source: DataSource::Prometheus,
            episodes,
            seen_from,
            on_record_from: seen_from.unwrap_or(period.from).min(period.to - 1),
            caveats: self.blindness(period, interval).into_iter().collect(),
            notes: Vec::new(),
        }
    }

    /// When the failures stopped, for a problem that was last active at this point. A task's shows only afterwards.
    fn recovery(&self, problem: &ProblemId, last: Time, interval: Seconds) -> Option<Time> {
        let at_its_end =
            self.recoveries.get(problem)?.iter().filter(|it| (last..=last + 2 * interval).contains(&it.at));
        at_its_end.max_by_key(|sample| sample.at).map(|sample| sample.value as Time)
    }

    /// The usual time between two points of a series.
    fn scrape_interval(&self) -> Seconds {
        let of_problems =
            self.problems.values().flat_map(|points| points.windows(2).map(|pair| pair[1].at - pair[0].at));
        let mut gaps: Vec<_> = of_problems.chain(self.leader.windows(2).map(|pair| pair[1] - pair[0])).collect();
        gaps.retain(|gap| *gap > 0);
        gaps.sort();
        gaps.get(gaps.len() / 2).copied().unwrap_or(0)
    }

    /// Whether a gap between two points is only that of a restart, a change of leader or a missed scrape.
    fn is_unbroken(&self, one: Time, next: Time, step: Seconds, interval: Seconds) -> bool {
        let leader_before = |time: Time| self.leader.partition_point(|at| *at < time);
        let was_unwatched = !self.leader.is_empty() && leader_before(next) <= leader_before(one + 1);
        next - one <= (5 * step).min(LONGEST_SCRAPE_INTERVAL).max(interval * 3 / 2)
            || was_unwatched && next - one <= LONGEST_OUTAGE
    }

    fn blindness(&self, period: Period, interval: Seconds) -> Option<String> {
        let next_times = self.leader.iter().skip(1).chain([&period.to]);
        let gaps = self.leader.iter().zip(next_times).map(|(one, next)| period.share(one + interval, Some(*next)));
        let blind: Seconds = gaps.filter(|gap| *gap > LONGEST_SCRAPE_INTERVAL).sum();
        (blind > 0).then(|| {
            format!(
                "Nothing is on record for {} of this period, in which the operator was not scraped.",
                text::duration(blind)
            )
        })
    }
}
