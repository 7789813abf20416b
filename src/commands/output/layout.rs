//! The order of an answer's parts, which is the same for a terminal and in Markdown.

use std::collections::HashSet;

use super::{
    Answer, Coverage, Standalone, Unready, order,
    table::{self, Row, Table},
    with_flags,
};
use crate::{
    api::{self, PodFailureDiagnosis},
    model::Time,
    sections::Sections,
    text,
};

/// From this many workloads on, an answer opens with a table.
const MANY_WORKLOADS: usize = 3;

/// How the parts look. Each part that is not empty ends with a newline.
pub trait Layout {
    /// How many diagnoses are told in full, unless all are asked for.
    const MOST_IN_FULL: usize;

    fn headline(&self, text: &str) -> String;
    /// Over a table.
    fn heading(&self, text: &str) -> String;
    fn paragraph(&self, text: &str) -> String;
    fn cluster_flags(&self) -> &str;
    fn footnote(&self, text: &str) -> String;
    /// What could not be seen.
    fn notes(&self, notes: &[String]) -> String;
    fn table(&self, table: &Table) -> String;
    fn diagnosis(&self, diagnosis: &PodFailureDiagnosis, sections: &Sections, now: Time) -> String;
    /// What is no diagnosis. All of it must have been sanitized.
    fn block(&self, title: &str, subject: &str, sections: &Sections) -> String;
    fn unready(&self, unready: &Unready) -> String;

    /// A paragraph of our own words, which may end in a colon and a command.
    fn advice(&self, text: &str) -> String {
        let parts: Vec<_> = text.split(": ").map(|part| with_flags(part, self.cluster_flags())).collect();
        self.paragraph(&parts.join(": "))
    }
}

/// The parts that are not empty, with a blank line between them.
pub fn join(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

impl Answer {
    pub fn render<L: Layout>(&self, layout: &L) -> String {
        let (table, listed) = self.overview();
        let in_full = if self.lists_all { listed.len() } else { listed.len().min(L::MOST_IN_FULL) };
        let most_mistakes = if self.lists_all { usize::MAX } else { L::MOST_IN_FULL };
        let all = order::by_key(&self.diagnoses);
        let tell = |diagnosis: &&PodFailureDiagnosis| {
            let sections = Sections::of_diagnosis(diagnosis, &order::chain(diagnosis, &all), self.now);
            layout.diagnosis(diagnosis, &sections, self.now)
        };
        let (first, others) = listed[..in_full].split_at(order::before_the_mistakes(listed[..in_full].iter().copied()));
        let (others, over) = others.split_at(others.iter().rposition(|it| it.is_failing()).map_or(0, |last| last + 1));
        // A table of nothing but what is over must not come before what is wrong now.
        let (mut table_first, mut table_later) = (layout.table(&table), String::new());
        if first.is_empty() && others.is_empty() {
            std::mem::swap(&mut table_first, &mut table_later);
        }

        let mut parts = Vec::from_iter(
            self.is_healthy_again().then(|| layout.paragraph("Nothing fails now. What follows is over.")),
        );
        parts.push(self.ways.iter().map(|way| layout.paragraph(&way.to_string())).collect());
        parts.push(table_first);
        parts.extend(first.iter().map(tell));
        parts.extend(self.mistakes.iter().take(most_mistakes).map(|it| it.render(layout)));
        parts.extend(others.iter().map(tell));
        parts.push(self.provenance_in(layout));
        parts.push(layout.unready(&self.unready));
        parts.push(table_later);
        parts.extend(over.iter().map(tell));
        let left_out = self.diagnoses.len() - in_full + self.mistakes.len().saturating_sub(most_mistakes);
        let ending = self.ending() + &hint(left_out);
        let ending = if self.diagnoses.is_empty() { layout.paragraph(&ending) } else { layout.footnote(&ending) };
        parts.push(ending + &self.unchecked().map(|kinds| layout.footnote(&kinds)).unwrap_or_default());
        parts.push(layout.notes(&self.notes));
        join(parts)
    }

    pub fn provenance_in(&self, layout: &impl Layout) -> String {
        let sources: Vec<_> = self.provenance.iter().map(ToString::to_string).collect();
        let hint = "With a checkout of that, --source DIR names the file and line.";
        if sources.is_empty() { String::new() } else { layout.paragraph(&format!("{} {hint}", sources.join(" "))) }
    }

    fn is_healthy_again(&self) -> bool {
        let is_all_well = self.coverage == Coverage::Full && self.unready.is_empty() && self.mistakes.is_empty();
        is_all_well && !self.diagnoses.is_empty() && !self.diagnoses.iter().any(|it| it.is_failing())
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

    /// How much was found, and where it looked.
    pub fn ending(&self) -> String {
        if self.diagnoses.is_empty() { self.without_failures() } else { self.tally() }
    }

    fn without_failures(&self) -> String {
        let scope = text::sanitize(&self.scope);
        if self.coverage == Coverage::Partial {
            format!("Some pods could not be read, so a failure can be missed. Looked at {scope}.")
        } else if self.coverage == Coverage::Empty && self.mistakes.is_empty() {
            format!("There is no pod to explain. Looked at {scope}.")
        } else if !self.unready.is_empty() {
            format!("None of that counts as a failure yet. Looked at {scope}.")
        } else if !self.mistakes.is_empty() {
            format!("No pod has failed. Looked at {scope}.")
        } else if !self.notes.is_empty() {
            format!("No failures found. Looked at {scope}.")
        } else {
            format!("No failures found. Looked at {scope}: container statuses, Events and owners.")
        }
    }

    fn tally(&self) -> String {
        let count = |is_so: fn(&PodFailureDiagnosis) -> bool| self.diagnoses.iter().filter(|it| is_so(it)).count();
        let (active, resolved) = (count(PodFailureDiagnosis::is_failing), count(|it| !it.is_active()));
        let recovering = match count(PodFailureDiagnosis::is_recovering) {
            0 => String::new(),
            count => format!(", {count} recovering"),
        };
        let moment = api::stamp(self.now).unwrap_or_default();
        let as_of = if self.is_timeless { String::new() } else { format!(", as of {moment}") };
        format!("{active} active{recovering}, {resolved} resolved{as_of}. Looked at {}.", text::sanitize(&self.scope))
    }
}

impl Standalone {
    pub fn render(&self, layout: &impl Layout) -> String {
        let (mistake, object) = (&self.mistake, &self.mistake.object);
        let place =
            if object.namespace.is_empty() { String::new() } else { format!(", namespace {}", object.namespace) };
        let subject = format!("{}/{}{place}", object.kind, object.name);
        layout.block(&format!("{} mistake", mistake.certainty), &subject, &Sections::of_mistake(mistake))
    }
}

fn hint(left_out: usize) -> String {
    if left_out > 0 { format!(" To see the other {left_out}, run poddiag explain with --all.") } else { String::new() }
}
