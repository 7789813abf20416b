//! What a report asks Prometheus.
//!
//! A scrape that does not honour labels keeps its target's `namespace`, and renames ours to `exported_namespace`. The
//! same can happen to any label, so each is asked for under both names.

use super::episode::{Period, ReportScope};
use crate::{
    diagnose::usage::{Matchers, PromQuery, Span},
    model::{Seconds, Series},
};

/// For both periods together. For a week that is a point each minute.
const POINTS: i64 = 20_160;
/// Prometheus refuses more than 11,000, and fewer keep an answer small.
const POINTS_PER_QUERY: i64 = 2880;
/// Prometheus itself takes a series for ended after this long without a sample.
pub const LONGEST_SCRAPE_INTERVAL: Seconds = 300;
const ACTIVE: &str = "poddiag_diagnoses_active";

pub struct Queries<'a> {
    /// What every series of this cluster matches.
    everywhere: &'a Matchers,
    /// A series of the scope matches one of these.
    selectors: Vec<Matchers>,
    period: Period,
    pub step: Seconds,
}

impl<'a> Queries<'a> {
    pub fn new(everywhere: &'a Matchers, scope: &ReportScope) -> Self {
        let selectors = narrowed(vec![everywhere.clone()], "namespace", &scope.namespaces);
        let workload = Vec::from_iter(scope.target.iter().map(|target| target.name.clone()));
        let selectors = narrowed(selectors, "workload", &workload);
        Self { everywhere, selectors, period: scope.period, step: step_for(scope.period) }
    }

    /// When each problem was active, and when there was a leader. A leader's `container` can only be its target's.
    pub fn activity(&self) -> impl Iterator<Item = PromQuery> {
        let problems = self.highest(ACTIVE, &["container", "cause", "severity", "victim"], self.step);
        let leader = self.everywhere.over("poddiag_leader", self.step);
        self.over_both_periods(format!("{problems} > 0 or max by (container) (max_over_time({leader})) > 0"))
    }

    /// When each problem's failures stopped. The series lasts as long as its diagnosis, but only its start is needed.
    pub fn recoveries(&self) -> impl Iterator<Item = PromQuery> {
        let labels = ["container", "cause"];
        let recovered = self.highest("poddiag_recovery_timestamp_seconds", &labels, self.step);
        let was_just_active = self.highest(ACTIVE, &labels, 2 * self.step.max(LONGEST_SCRAPE_INTERVAL));
        self.over_both_periods(format!("{recovered} and {was_just_active}"))
    }

    /// The whole steps, and then the rest of the period.
    pub fn teams(&self) -> [PromQuery; 2] {
        let step = (self.period.length() / 7).max(1);
        let expression = self.highest("poddiag_workload_team", &["team"], step);
        let (start, end) = (self.period.before().from / step * step, self.period.to / step * step);
        [Span::Range { start, end, step }, Span::At(self.period.to)]
            .map(|span| PromQuery { expression: expression.clone(), span })
    }

    /// The metric's highest value in the last so many seconds, for each workload and these labels.
    fn highest(&self, metric: &str, labels: &[&str], seconds: Seconds) -> String {
        let labels = ["namespace", "workload_type", "workload"].iter().chain(labels);
        let labels: Vec<_> = labels.map(|label| format!("{label}, {}", exported(label))).collect();
        let series: Vec<_> = self
            .selectors
            .iter()
            .map(|selector| format!("max_over_time({})", selector.over(metric, seconds)))
            .collect();
        format!("max by ({}) ({})", labels.join(", "), series.join(" or "))
    }

    /// The steps fall on round times, so that a cache in front of the server need not move them.
    fn over_both_periods(&self, expression: String) -> impl Iterator<Item = PromQuery> {
        let Self { period, step, .. } = *self;
        let (first, last) = (period.before().from / step * step, (period.to + step - 1) / step * step);
        (first..=last).step_by((POINTS_PER_QUERY * step) as usize).map(move |start| {
            let end = last.min(start + (POINTS_PER_QUERY - 1) * step);
            PromQuery { expression: expression.clone(), span: Span::Range { start, end, step } }
        })
    }
}

/// The value that poddiag gave this label.
pub fn own_label<'a>(series: &'a Series, label: &str) -> &'a str {
    renamed_label(series, label).unwrap_or(series.label(label))
}

/// The same, only if the scrape has renamed it.
pub fn renamed_label<'a>(series: &'a Series, label: &str) -> Option<&'a str> {
    series.labels.get(&exported(label)).map(String::as_str)
}

fn exported(label: &str) -> String {
    format!("exported_{label}")
}

/// Without values, any will do.
fn narrowed(selectors: Vec<Matchers>, label: &str, values: &[String]) -> Vec<Matchers> {
    if values.is_empty() {
        return selectors;
    }
    let (renamed, values) = (exported(label), || values.iter().map(String::as_str));
    let under_either_name = |selector: &Matchers| {
        [selector.is(&renamed, "").is_any_of(label, values()), selector.is_any_of(&renamed, values())]
    };
    selectors.iter().flat_map(under_either_name).collect()
}

fn step_for(period: Period) -> Seconds {
    let least = (2 * period.length() + POINTS - 1) / POINTS;
    [5, 15, 30].into_iter().find(|step| *step >= least).unwrap_or((least + 59) / 60 * 60)
}
