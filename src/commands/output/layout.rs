//! The order of a report's parts, which is the same for a terminal and in Markdown.

use std::collections::HashSet;

use super::{
    Coverage, Observation, Report, Unready, order,
    sections::Sections,
    table::{self, Row, Table},
};
use crate::{
    api::{self, PodFailureDiagnosis},
    model::Time,
    text,
};

/// From this many workloads on, a report opens with a table.
const MANY_WORKLOADS: usize = 3;

/// How the parts look. Each part that is not empty ends with a newline.
pub trait Layout {
    /// How many diagnoses are told in full, unless all are asked for.
    const MOST_IN_FULL: usize;

    fn headline(&self, text: &str) -> String;
    /// Over a table.
    fn heading(&self, text: &str) -> String;
    fn paragraph(&self, text: &str) -> String;
    fn footnote(&self, text: &str) -> String;
    fn table(&self, table: &Table) -> String;
    fn diagnosis(&self, diagnosis: &PodFailureDiagnosis, sections: &Sections, now: Time) -> String;
    fn observation(&self, observation: &Observation) -> String;
    fn unready(&self, unready: &Unready) -> String;
}

/// The parts that are not empty, with a blank line between them.
pub fn join(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

impl Report {
    pub fn render<L: Layout>(&self, layout: &L) -> String {
        let (table, listed) = self.overview();
        let in_full = if self.lists_all { listed.len() } else { listed.len().min(L::MOST_IN_FULL) };
        let all = order::by_key(&self.diagnoses);
        let tell = |diagnosis: &&PodFailureDiagnosis| {
            let sections = Sections::of_diagnosis(diagnosis, &order::chain(diagnosis, &all), self.now);
            layout.diagnosis(diagnosis, &sections, self.now)
        };
        let mut parts = vec![layout.table(&table)];
        parts.extend(listed[..in_full].iter().map(tell));
        parts.extend(self.observations.iter().map(|observation| layout.observation(observation)));
        parts.push(layout.unready(&self.unready));
        parts.push(match self.diagnoses.len() {
            0 => layout.paragraph(&self.without_failures()),
            count => layout.footnote(&self.tally(count - in_full)),
        });
        join(parts)
    }

    /// The table, which is empty for few workloads, and the diagnoses to tell of.
    fn overview(&self) -> (Table, Vec<&PodFailureDiagnosis>) {
        let workloads: HashSet<_> = self.diagnoses.iter().map(PodFailureDiagnosis::workload_key).collect();
        if workloads.len() < MANY_WORKLOADS {
            return (Table::default(), self.diagnoses.iter().collect());
        }
        let rows = table::rows(&self.diagnoses, self.lists_all);
        (Table::of(&rows, self.now), rows.iter().filter_map(Row::diagnosis).collect())
    }

    fn without_failures(&self) -> String {
        let scope = text::sanitize(&self.scope);
        if self.coverage == Coverage::Partial {
            format!("Some pods could not be read, so a failure can be missed. Looked at {scope}.")
        } else if self.coverage == Coverage::Empty {
            format!("There is no pod to explain. Looked at {scope}.")
        } else if !self.unready.is_empty() {
            format!("None of that counts as a failure yet. Looked at {scope}.")
        } else if !self.observations.is_empty() {
            format!("No pod has failed. Looked at {scope}.")
        } else {
            format!("No failures found. Looked at {scope}: container statuses, Events and owners.")
        }
    }

    fn tally(&self, left_out: usize) -> String {
        let active = self.diagnoses.iter().filter(|diagnosis| diagnosis.is_active()).count();
        let (resolved, moment) = (self.diagnoses.len() - active, api::stamp(self.now).unwrap_or_default());
        let hint = if left_out > 0 {
            format!(" To see the other {left_out}, run poddiag explain with --all.")
        } else {
            "".into()
        };
        format!(
            "{active} active, {resolved} resolved, as of {moment}. Looked at {}.{hint}",
            text::sanitize(&self.scope)
        )
    }
}
