//! The figures in words and tables, which are the same in a terminal, in Markdown and in HTML.

use jiff::Timestamp;

use super::{
    episode::{DataSource, ReportScope, WorkloadId},
    tally::{By, Failing, Figures, Group, Open, Tally},
};
use crate::{
    api,
    commands::output::{Layout, Table, join},
    model::Seconds,
    sections::Sections,
    text,
};

/// Past these, only `-o json` lists them all.
const GROUPS: usize = 30;
const OPEN: usize = 10;
const MOMENTS: usize = 200;

pub struct ReportPage<'a> {
    pub tally: &'a Tally,
    pub scope: &'a ReportScope,
}

impl ReportPage<'_> {
    pub fn render(&self, layout: &impl Layout) -> String {
        let mut parts =
            vec![layout.headline(&format!("{}, {}", self.title(), self.dates())), layout.paragraph(&self.summary())];
        for (heading, table) in [self.groups(), self.worst(), self.flakiest(), self.timeline(), self.open()] {
            parts.extend((!table.0.is_empty()).then(|| layout.heading(&heading) + &layout.table(&table)));
        }
        for diagnosis in self.shown_open().iter().filter_map(|open| open.diagnosis.as_ref()) {
            parts.push(layout.diagnosis(diagnosis, &Sections::of_fix(diagnosis, true), self.tally.period().to));
        }
        parts.push(layout.footnote(&self.footnotes().join(" ")));
        join(parts)
    }

    pub fn title(&self) -> String {
        let place = match &self.scope.namespaces[..] {
            [] => "all namespaces".to_owned(),
            [only] => format!("namespace {only}"),
            several => format!("namespaces {}", several.join(", ")),
        };
        let of = self.scope.target.as_ref().map(|target| format!(" of {target}")).unwrap_or_default();
        text::sanitize(&format!("Failures{of} in {place}"))
    }

    pub fn dates(&self) -> String {
        format!("{} to {} UTC", date(self.tally.from), date(self.tally.to))
    }

    pub fn length(&self) -> String {
        text::duration(self.tally.period().length())
    }

    pub fn summary(&self) -> String {
        let Tally { total, caveats, .. } = self.tally;
        let mut summary = match total.own.streaks {
            0 if caveats.is_empty() => "No failures.".to_owned(),
            0 => "Found no failure, but the record is incomplete.".to_owned(),
            _ => format!("{}.", in_words(total.own)),
        };
        summary.extend(caveats.iter().map(|caveat| format!(" {caveat}")));
        if let Some(before) = total.before {
            let before = if before.streaks == 0 { "none".into() } else { in_words(before) };
            summary += &format!(" The {} before had {before}.", self.length());
        }
        if total.as_victim.streaks > 0 {
            let Figures { streaks, seconds_failing } = total.as_victim;
            let times = text::count(streaks as u64, "time");
            summary += &format!(
                " Apart from that, a workload was the victim of another {times}, for {}.",
                hours(seconds_failing)
            );
        }
        summary
    }

    pub fn shown_groups(&self) -> &[Group] {
        &self.tally.groups[..self.tally.groups.len().min(GROUPS)]
    }

    pub fn groups(&self) -> (String, Table) {
        let Tally { by, total, groups, .. } = self.tally;
        let (has_change, has_victims) = (total.before.is_some(), total.as_victim.streaks > 0);
        let kept = [true, true, has_change, true, has_change, has_victims];
        let row = |Group { name, row }: &Group| {
            let before = row.before.unwrap_or_default();
            let cells = [
                if name.is_empty() && *by == By::Team { "(no team)".into() } else { name.clone() },
                row.own.streaks.to_string(),
                change(row.own.streaks as i64 - before.streaks as i64, |count| count.to_string()),
                hours(row.own.seconds_failing),
                change(row.own.seconds_failing - before.seconds_failing, hours),
                row.as_victim.streaks.to_string(),
            ];
            only(cells, kept)
        };
        let first = by.to_string();
        let heading = only([&*first, "Streaks", "Change", "Time failing", "Change", "As a victim"], kept);
        let title = format!("By {}{}", first.to_lowercase(), the_first(GROUPS, groups.len()));
        (title, Table::new(heading, self.shown_groups().iter().map(row)))
    }

    pub fn worst(&self) -> (String, Table) {
        // A report on one workload has nothing to rank.
        let worst = self.tally.worst.iter().filter(|_| self.scope.target.is_none());
        let rows = worst.map(|failing| self.failing_row(failing, hours(failing.figures.seconds_failing)));
        ("Longest failing".into(), Table::new(self.heading(["Streaks", "Time failing", "Causes"]), rows))
    }

    /// A report on one workload shows this only for a CronJob's runs.
    pub fn flakiest(&self) -> (String, Table) {
        let how_often = |failing: &Failing| match failing.runs {
            Some(runs) => format!("{} of {} runs", runs.failed, runs.scheduled),
            None => format!("on {}", text::count(failing.days as u64, "day")),
        };
        let flakiest = self.tally.flakiest.iter().filter(|it| self.scope.target.is_none() || it.runs.is_some());
        let rows = flakiest.map(|failing| self.failing_row(failing, how_often(failing)));
        ("Flakiest".into(), Table::new(self.heading(["Streaks", "Failed", "Causes"]), rows))
    }

    fn failing_row(&self, failing: &Failing, figure: String) -> Vec<String> {
        let causes: Vec<_> = failing.causes.iter().map(String::as_str).collect();
        self.row(&failing.workload, &failing.team, [failing.figures.streaks.to_string(), figure, causes.join(", ")])
    }

    /// A table of workloads opens with the columns that say which and whose each is.
    fn heading<'a>(&self, rest: [&'a str; 3]) -> Vec<&'a str> {
        ["Workload", "Namespace"].into_iter().chain(self.has_teams().then_some("Team")).chain(rest).collect()
    }

    fn row(&self, workload: &WorkloadId, team: &Option<String>, rest: [String; 3]) -> Vec<String> {
        let team = self.has_teams().then(|| team.clone().unwrap_or_default());
        [workload.to_string(), workload.namespace.clone()].into_iter().chain(team).chain(rest).collect()
    }

    fn has_teams(&self) -> bool {
        self.tally.worst.iter().any(|it| it.team.is_some()) || self.tally.open.iter().any(|it| it.team.is_some())
    }

    pub fn timeline(&self) -> (String, Table) {
        let all = &self.tally.timeline;
        let last = &all[all.len().saturating_sub(MOMENTS)..];
        let time = |at: Option<Timestamp>| at.unwrap_or_default().strftime("%Y-%m-%d %H:%M:%S").to_string();
        let cut = if last.len() < all.len() { format!(": the last {MOMENTS} of {}", all.len()) } else { String::new() };
        let rows = last.iter().map(|it| vec![time(it.at), it.what.clone()]);
        (format!("Timeline{cut}"), Table::new(["UTC", "What"], rows))
    }

    pub fn shown_open(&self) -> &[Open] {
        &self.tally.open[..self.tally.open.len().min(OPEN)]
    }

    pub fn open(&self) -> (String, Table) {
        let row = |open: &Open| {
            let Open { workload, cause, severity, team, since, .. } = open;
            let age = hours(self.tally.period().to - api::unstamp(*since));
            let state = if open.recovering_since.is_some() { "Recovering".into() } else { severity.to_string() };
            self.row(workload, team, [cause.clone(), state, age])
        };
        let title = format!("Still open{}", the_first(OPEN, self.tally.open.len()));
        (title, Table::new(self.heading(["Cause", "Severity", "Open for"]), self.shown_open().iter().map(row)))
    }

    pub fn footnotes(&self) -> Vec<String> {
        let Tally { source, seen_from, total, notes, .. } = self.tally;
        let reach = match (source, seen_from) {
            (DataSource::Prometheus, Some(_)) if total.before.is_none() => {
                format!("From Prometheus, which has poddiag's metrics since {} UTC.", date(*seen_from))
            }
            (DataSource::Prometheus, _) => "From Prometheus.".into(),
            (DataSource::Diagnoses, Some(_)) => {
                format!("From the stored diagnoses, which reach back to {} UTC.", date(*seen_from))
            }
            (DataSource::Diagnoses, None) => "From the stored diagnoses, of which there are none.".into(),
        };
        let no_change =
            total.before.is_none().then(|| "Too little is kept of the time before to compare with it.".to_owned());
        let method = "A failure streak is an unbroken time in which a workload has an active diagnosis, however often it restarts. \
                      Its time ends when the failures do. \
                      Routine stops and victims do not count.";
        let notes = notes.iter().map(|note| text::sanitize(note));
        [reach].into_iter().chain(no_change).chain(notes).chain([method.into()]).collect()
    }
}

fn in_words(figures: Figures) -> String {
    let streaks = text::count(figures.streaks as u64, "failure streak");
    format!("{streaks}, with {} spent failing", hours(figures.seconds_failing))
}

/// Never in days, so that two of them compare at a glance.
pub fn hours(seconds: Seconds) -> String {
    let minutes = (seconds + 30) / 60;
    match (minutes / 60, minutes % 60) {
        _ if (1..60).contains(&seconds) => format!("{seconds}s"),
        (0, minutes) => format!("{minutes}m"),
        (hours, 0) => format!("{hours}h"),
        (hours, minutes) => format!("{hours}h{minutes}m"),
    }
}

pub fn change(difference: i64, unit: impl Fn(i64) -> String) -> String {
    match difference {
        0 => "same".into(),
        more @ 1.. => format!("+{}", unit(more)),
        less => format!("-{}", unit(-less)),
    }
}

pub fn date(time: Option<Timestamp>) -> String {
    time.unwrap_or_default().strftime("%Y-%m-%d %H:%M").to_string()
}

fn the_first(shown: usize, count: usize) -> String {
    if count > shown { format!(": the first {shown} of {count}") } else { String::new() }
}

fn only<T, const COLUMNS: usize>(cells: [T; COLUMNS], kept: [bool; COLUMNS]) -> Vec<T> {
    cells.into_iter().zip(kept).filter_map(|(cell, is_kept)| is_kept.then_some(cell)).collect()
}
