//! A report as one HTML file. It has no script and fetches nothing, and `maud` escapes all that is put into it.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{
    charts,
    page::{ReportPage, change, hours},
    tally::Open,
};
use crate::{
    commands::output::Table,
    sections::{Form, Section, Sections},
};

pub const STYLE: &str = include_str!("style.css");

pub fn render(page: &ReportPage) -> String {
    let markup = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (page.title()) }
                style { (PreEscaped(STYLE)) }
            }
            body { (body(page)) }
        }
    };
    markup.into_string() + "\n"
}

pub fn body(page: &ReportPage) -> Markup {
    let (tally, period) = (page.tally, page.tally.period());
    let most = page.shown_groups().iter().map(|group| group.row.own.seconds_failing).max().unwrap_or(0);
    let bars = page.shown_groups().iter().map(|group| charts::bar(group.row.own.seconds_failing, most));
    html! {
        h1 { (page.title()) }
        p.quiet { (page.dates()) }
        (headline_figures(page))
        p { (page.summary()) }
        @if tally.course.iter().any(|part| part.figures.streaks > 0) {
            h2 { "Time spent failing" }
            (charts::course(tally))
        }
        (table(page.groups(), Some(("Share", bars.collect()))))
        (table(page.worst(), Some(("When", tally.worst.iter().map(|it| charts::strip(it, period)).collect()))))
        (table(page.flakiest(), Some(("When", tally.flakiest.iter().map(|it| charts::strip(it, period)).collect()))))
        (table(page.timeline(), None))
        (table(page.open(), None))
        @for open in page.shown_open() { (fix(open)) }
        footer.quiet { @for note in page.footnotes() { (note) " " } }
    }
}

fn headline_figures(page: &ReportPage) -> Markup {
    let total = &page.tally.total;
    let figure = |name: &str, value: String, difference: Option<(i64, String)>| {
        html! {
            div {
                span.quiet { (name) }
                strong { (value) }
                @if let Some((difference, words)) = difference {
                    span.worse[difference > 0].better[difference < 0] { (words) }
                }
            }
        }
    };
    let compared = |difference: i64, unit: fn(i64) -> String| (difference, change(difference, unit));
    let streaks =
        total.before.map(|it| compared(total.own.streaks as i64 - it.streaks as i64, |count| count.to_string()));
    let time = total.before.map(|it| compared(total.own.seconds_failing - it.seconds_failing, hours));
    html! {
        div.figures {
            (figure("Failure streaks", total.own.streaks.to_string(), streaks))
            (figure("Time failing", hours(total.own.seconds_failing), time))
            (figure("Still open", page.tally.open.len().to_string(), None))
        }
    }
}

/// With a column of charts, one for each row. A cell carries its heading, which a narrow screen shows beside it.
fn table((title, Table(rows)): (String, Table), charts: Option<(&str, Vec<Markup>)>) -> Markup {
    html! {
        @if let Some((heading, body)) = rows.split_first() {
            h2 { (title) }
            table.prose[heading.len() == 2] {
                thead { tr { @for name in heading { th { (name) } } @if let Some((name, _)) = &charts { th { (name) } } } }
                tbody {
                    @for (number, row) in body.iter().enumerate() {
                        tr {
                            @for (name, cell) in heading.iter().zip(row) { td data-label=(name) { (cell) } }
                            @if let Some((_, charts)) = &charts { td.chart { @if let Some(chart) = charts.get(number) { (chart) } } }
                        }
                    }
                }
            }
        }
    }
}

fn fix(open: &Open) -> Markup {
    html! {
        @if let Some(diagnosis) = &open.diagnosis {
            article {
                h3 { (open.cause) " in " (diagnosis.workload_in_namespace()) }
                @for Section { label, lines, form } in Sections::of_fix(diagnosis, true).0 {
                    @if let ("Memory", Some(memory)) = (label, &diagnosis.status.memory) {
                        (charts::memory(memory))
                    } @else if form != Form::Prose {
                        pre { (lines.join("\n")) }
                    } @else {
                        p { b { (label) } " " (lines.join(" ")) }
                    }
                }
            }
        }
    }
}
