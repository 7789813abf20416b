//! The pieces that several pages have.

use jiff::Timestamp;
use maud::{Markup, html};

use crate::{
    api::{self, Certainty, MistakeRecord, PodFailureDiagnosis},
    commands::{
        output::{sentence, with_flags},
        ui::picture::Picture,
    },
    diagnose::subject::names,
    sections::{self, Form, Section, Sections},
};

/// The script shows how long ago that was.
pub fn ago(time: Timestamp) -> Markup {
    let in_full = time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string();
    html! { time datetime=(time) title=(in_full) { (in_full) } }
}

pub fn state(diagnosis: &PodFailureDiagnosis) -> Markup {
    let state = sections::state(diagnosis);
    // A log alone does not show how bad it is.
    let is_known = diagnosis.status.last_seen.is_some() || !diagnosis.spec.workload.name.is_empty();
    let tone = match () {
        _ if !is_known || diagnosis.closed_unhealed().is_some() => String::new(),
        _ if diagnosis.is_active() => state.to_lowercase(),
        _ => "resolved".into(),
    };
    html! { span.badge.(tone) { @if is_known { (state) } @else { "From a log" } } }
}

pub fn certainty(mistake: &MistakeRecord) -> Markup {
    let tone = if mistake.certainty == Certainty::Proven { "critical" } else { "warning" };
    html! { span.badge.(tone) { (mistake.certainty) } }
}

pub fn lost(picture: &Picture) -> Markup {
    html! {
        @if let Some((since, why)) = &picture.lost {
            p.banner role="alert" {
                strong { "Lost the cluster " (ago(api::stamp(*since).unwrap_or_default())) ". " }
                "What you see may be out of date. " (sentence(why))
            }
        }
    }
}

pub fn unknown(picture: &Picture) -> Markup {
    html! {
        @if !picture.unknown.is_empty() || !picture.unwatched.is_empty() {
            section.unknown aria-label="What was not seen" {
                h2 { "Not seen" }
                ul {
                    @for note in &picture.unknown { li { (sentence(note)) } }
                    @if !picture.unwatched.is_empty() { li { "These cannot be watched, so they may be out of date: " (names::list(&picture.unwatched)) "." } }
                }
            }
        }
    }
}

/// Text to copy. Its commands go to the cluster that the page shows, whatever the terminal's context is by then.
pub fn snippet(text: &str, picture: &Picture) -> Markup {
    html! { div.snippet { pre { code { (with_flags(text, &picture.cluster_flags)) } } button.copy type="button" { "Copy" } } }
}

pub fn sections(Sections(sections): &Sections, picture: &Picture) -> Markup {
    let tone = |line: &str| {
        [("+", "added"), ("-", "removed")].into_iter().find(|(sign, _)| line.starts_with(sign)).map(|(_, tone)| tone)
    };
    html! {
        @for Section { label, lines, form } in sections {
            // The card's own heading says these.
            @if !matches!(*label, "" | "Fix" | "Changed") { h3 { (label) } }
            @match form {
                Form::Prose => @for line in lines {
                    @if let Some(item) = line.strip_prefix("- ") { p.item { (item) } } @else { p { (line) } }
                },
                Form::Verbatim | Form::Commands => (snippet(&lines.join("\n"), picture)),
                Form::Diff => pre.lines { @for line in lines { span class=[tone(line)] { (line) "\n" } } },
            }
        }
    }
}
