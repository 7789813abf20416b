//! The charts of the HTML page. Their labels are HTML, so that they keep their size on a narrow screen.

use maud::{Markup, html};

use super::{
    episode::Period,
    page::hours,
    tally::{Failing, Tally, TimeBucket},
};
use crate::{
    api::{self, Memory},
    model::Time,
    text,
};

fn percent(part: f64, whole: f64) -> String {
    format!("{:.2}%", (100.0 * part / whole.max(1.0)).clamp(0.0, 100.0))
}

fn label(time: Time, length: i64) -> String {
    let format = if length >= 2 * 86_400 { "%b %-d" } else { "%b %-d %H:%M" };
    api::stamp(time).unwrap_or_default().strftime(format).to_string()
}

/// Time spent failing in each part of this period and of the one before.
pub fn course(tally: &Tally) -> Markup {
    let period = tally.period();
    let most = tally.course.iter().map(|part| part.figures.seconds_failing).max().unwrap_or(0);
    let start = |part: &TimeBucket| api::unstamp(part.from);
    let first = tally.course.first().map_or(period.from, start);
    html! {
        figure {
            div.top { (hours(most)) }
            div.columns role="img" aria-label="Time spent failing over the period" {
                @for part in &tally.course {
                    @let figures = part.figures;
                    div.before[start(part) < period.from]
                        style={ "height:" (percent(figures.seconds_failing as f64, most as f64)) }
                        title={ (label(start(part), 0)) ": " (text::count(figures.streaks as u64, "failure streak")) ", " (hours(figures.seconds_failing)) } {}
                }
            }
            div.axis {
                span { (label(first, period.length())) }
                @if first < period.from { span { (label(period.from, period.length())) } }
                span { (label(period.to, period.length())) }
            }
            @if first < period.from { figcaption { "The period before is grey." } }
        }
    }
}

pub fn bar(value: i64, most: i64) -> Markup {
    html! { div.track { div style={ "width:" (percent(value as f64, most as f64)) } {} } }
}

/// When in the period a workload was failing.
pub fn strip(failing: &Failing, period: Period) -> Markup {
    let share = |seconds: i64| percent(seconds as f64, period.length() as f64);
    html! {
        div.track {
            @for &(began, ended) in &failing.spans {
                // The latest may be too short to see, and must not slip over the edge.
                div style={ "left:min(" (share(began - period.from)) ",100% - 2px);width:" (share(period.share(began, ended))) } {}
            }
        }
    }
}

pub fn memory(memory: &Memory) -> Markup {
    let (curve, top) = (&memory.curve_mebibytes, memory.top_mebibytes());
    let last = curve.len().saturating_sub(1);
    let points: String = curve.iter().enumerate().map(|(x, used)| format!("{x},{} ", top - *used as f64)).collect();
    let time = |time: Option<jiff::Timestamp>| label(api::unstamp(time), 0);
    html! {
        @if last > 0 {
            figure {
                div.top { (top) "Mi" @if memory.limit_bytes.is_some() { ", the limit" } }
                svg role="img" aria-label="Its memory until the kill" viewBox={ "0 0 " (last) " " (top) } preserveAspectRatio="none" {
                    polygon points={ "0," (top) " " (points) (last) "," (top) } {}
                }
                div.axis { span { (time(memory.from)) } span { (time(memory.to)) } }
            }
        }
    }
}
