//! An answer as text for a terminal.

use std::io::IsTerminal;

use anstyle::{AnsiColor, Style};

use super::{Layout, Table, Unready, cluster_flags::led_to_the_cluster};
use crate::{
    api::{PodFailureDiagnosis, Severity},
    model::Time,
    sections::{self, Form, Section, Sections},
};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const LABEL_WIDTH: usize = 12;

#[derive(Default)]
pub struct Terminal {
    /// The flags that lead a command to the cluster, each after a space.
    pub cluster_flags: String,
}

impl Layout for Terminal {
    const MOST_IN_FULL: usize = usize::MAX;

    fn headline(&self, text: &str) -> String {
        self.paragraph(text)
    }

    fn heading(&self, text: &str) -> String {
        format!("{BOLD}{text}{BOLD:#}\n")
    }

    fn paragraph(&self, text: &str) -> String {
        format!("{text}\n")
    }

    fn cluster_flags(&self) -> &str {
        &self.cluster_flags
    }

    fn footnote(&self, text: &str) -> String {
        format!("{DIM}{text}{DIM:#}\n")
    }

    /// They have gone to standard error, which a terminal shows too.
    fn notes(&self, _: &[String]) -> String {
        String::new()
    }

    fn table(&self, Table(rows): &Table) -> String {
        let Some((heading, body)) = rows.split_first() else { return String::new() };
        let width_of = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<_> = (0..heading.len()).map(width_of).collect();
        let line = |row: &Vec<String>| {
            let cells: Vec<_> = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:<width$}")).collect();
            cells.join("   ").replace('\n', " ").trim_end().to_owned()
        };
        let body: String = body.iter().map(|row| line(row) + "\n").collect();
        format!("{BOLD}{}{BOLD:#}\n{body}", line(heading).to_uppercase())
    }

    fn diagnosis(&self, diagnosis: &PodFailureDiagnosis, sections: &Sections, now: Time) -> String {
        let colour = match diagnosis.status.severity {
            _ if diagnosis.closed_unhealed().is_some() => AnsiColor::Blue,
            _ if !diagnosis.is_failing() => AnsiColor::Green,
            Severity::Critical => AnsiColor::Red,
            Severity::Warning => AnsiColor::Yellow,
            Severity::Info => AnsiColor::Blue,
        };
        let colour = BOLD.fg_color(Some(colour.into()));
        let subject = sections::subject(diagnosis);
        let (workload, place) = subject.split_at(subject.find(',').unwrap_or(subject.len()));
        format!(
            "{colour}{}{colour:#}{}{BOLD}{workload}{BOLD:#}{place}\n  {DIM}{}{DIM:#}\n{}",
            diagnosis.spec.cause,
            if subject.is_empty() { "" } else { "  " },
            sections::standing(diagnosis, now),
            self.labelled(sections),
        )
    }

    fn block(&self, title: &str, subject: &str, sections: &Sections) -> String {
        format!("{BOLD}{title}  {subject}{BOLD:#}\n{}", self.labelled(sections))
    }

    fn unready(&self, unready: &Unready) -> String {
        let lines: String = unready.lines().map(|line| format!("  {line}\n")).collect();
        unready.heading().map(|heading| format!("{heading}\n{lines}")).unwrap_or_default()
    }
}

impl Terminal {
    fn labelled(&self, sections: &Sections) -> String {
        sections.0.iter().map(|it| section(&led_to_the_cluster(it, &self.cluster_flags))).collect()
    }
}

fn section(section: &Section) -> String {
    let wraps = section.form == Form::Prose && std::io::stdout().is_terminal();
    let width = if wraps { textwrap::termwidth().clamp(60, 140) - LABEL_WIDTH } else { usize::MAX };
    let options = textwrap::Options::new(width).break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
    let lines = section.lines.iter().flat_map(|line| textwrap::wrap(line, &options));
    let labels = [section.label].into_iter().chain(std::iter::repeat(""));
    labels.zip(lines).map(|(label, line)| format!("  {BOLD}{label:<0$}{BOLD:#} {line}\n", LABEL_WIDTH - 3)).collect()
}
