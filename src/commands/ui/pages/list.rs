//! What is broken now, worst first.

use std::collections::BTreeSet;

use maud::{Markup, html};
use serde::Deserialize;

use super::{WebPage, parts};
use crate::{
    api::{MistakeRecord, PodFailureDiagnosis, Severity},
    commands::{
        output::{
            Coverage,
            table::{self, Root},
        },
        ui::picture::Picture,
    },
    text,
};

/// Of each kind of row. More would only slow the browser down, since nobody reads on: the filters find the rest.
const MOST_ROWS: usize = 100;
const MOST_VICTIMS: usize = 5;
const MOST_THAT_ARE_OVER: usize = 20;
const MOST_UNREADY: usize = 50;

/// An empty field lets all pass.
#[derive(Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct ListFilter {
    q: String,
    namespace: String,
    team: String,
    cause: String,
}

impl ListFilter {
    fn has(&self, [namespace, team, cause]: [&str; 3], texts: [&str; 4]) -> bool {
        let fits = |(wanted, own): (&String, &str)| wanted.is_empty() || wanted.eq_ignore_ascii_case(own);
        let is_found = || {
            let all = [&[namespace, team, cause][..], &texts].concat().join(" ").to_lowercase();
            self.q.to_lowercase().split_whitespace().all(|word| all.contains(word))
        };
        [(&self.namespace, namespace), (&self.team, team), (&self.cause, cause)].into_iter().all(fits)
            && (self.q.is_empty() || is_found())
    }

    fn has_diagnosis(&self, diagnosis: &PodFailureDiagnosis) -> bool {
        let PodFailureDiagnosis { spec, status, .. } = diagnosis;
        let pod = status.latest.as_ref().map_or("", |run| &run.pod);
        let texts = [&status.workload, spec.container.as_deref().unwrap_or_default(), pod, &status.summary];
        self.has([diagnosis.namespace(), status.team.as_deref().unwrap_or_default(), &spec.cause], texts)
    }

    fn has_mistake(&self, MistakeRecord { object, check, field, message, .. }: &MistakeRecord) -> bool {
        self.has([&object.namespace, "", check], [&object.as_target(), field, message, ""])
    }
}

pub fn list(picture: &Picture, filter: &ListFilter) -> WebPage {
    let (failing, over): (Vec<_>, Vec<_>) =
        picture.diagnoses().filter(|it| filter.has_diagnosis(it)).partition(|it| it.is_failing());
    let mistakes: Vec<_> = picture.mistakes.iter().map(|it| &**it).filter(|it| filter.has_mistake(it)).collect();
    let roots = table::roots(failing.iter().copied());
    let shown = &roots[..roots.len().min(MOST_ROWS)];
    let (first, others) = shown.split_at(table::before_the_mistakes(shown));
    let (count, left_out) =
        (roots.len() + mistakes.len(), roots.len() - shown.len() + mistakes.len().saturating_sub(MOST_ROWS));
    let critical = failing.iter().filter(|it| it.status.severity == Severity::Critical).count();
    let heading = if count == 0 { "Problems".into() } else { text::count(count as u64, "problem") };

    let body = html! {
        div #summary data-part {
            (parts::lost(picture))
            div.heading {
                h1 { (heading) }
                ul.counts {
                    @for (number, name, tone) in [
                        (critical, "critical", "critical"),
                        (failing.len() - critical, "less severe", "warning"),
                        (mistakes.len(), "without a failing pod", "mistake"),
                        (over.len(), "over", "resolved"),
                    ] {
                        @if number > 0 { li.(tone) { strong { (number) } " " (name) } }
                    }
                }
            }
        }
        (filters(picture, filter))
        div #rows data-part {
            @if count == 0 {
                (nothing(picture, filter))
            } @else {
                ul.rows.card {
                    @for root in first { (root_row(root)) }
                    @for mistake in mistakes.iter().take(MOST_ROWS) { (mistake_row(mistake)) }
                    @for root in others { (root_row(root)) }
                }
                @if left_out > 0 { p.quiet { "And " (left_out) " more. Search or filter to find them." } }
            }
            (unready(picture, filter, count == 0))
            @if !over.is_empty() {
                h2 { "Over" }
                ul.rows.card { @for &diagnosis in over.iter().take(MOST_THAT_ARE_OVER) { (root_row(&Root { diagnosis, victims: Vec::new() })) } }
                @if over.len() > MOST_THAT_ARE_OVER { p.quiet { "And " (over.len() - MOST_THAT_ARE_OVER) " more. Search or filter to find them." } }
            }
            (parts::unknown(picture))
            p.quiet.small { "Looked at " (picture.scope) "." }
        }
    };
    WebPage::new(heading, body)
}

fn filters(picture: &Picture, filter: &ListFilter) -> Markup {
    let mistakes = || picture.mistakes.iter();
    let namespaces =
        picture.diagnoses().map(|it| it.namespace()).chain(mistakes().map(|it| &*it.object.namespace)).collect();
    let teams = picture.diagnoses().filter_map(|it| it.status.team.as_deref()).collect();
    let causes = picture.diagnoses().map(|it| &*it.spec.cause).chain(mistakes().map(|it| &*it.check)).collect();
    html! {
        form.filters #filters action="/" role="search" {
            input #q type="search" name="q" value=(filter.q) placeholder="Search workloads, pods and errors" aria-label="Search" aria-keyshortcuts="/" autocomplete="off";
            (choice("namespace", "Namespace", namespaces, &filter.namespace))
            (choice("team", "Team", teams, &filter.team))
            (choice("cause", "Cause", causes, &filter.cause))
            noscript { button { "Filter" } }
        }
    }
}

fn choice<'a>(name: &str, label: &str, mut options: BTreeSet<&'a str>, chosen: &'a str) -> Markup {
    options.insert(chosen);
    html! {
        select id=(name) name=(name) aria-label=(label) data-part {
            option value="" { "Any " (name) }
            @for option in options.into_iter().filter(|it| !it.is_empty()) { option selected[option == chosen] { (option) } }
        }
    }
}

fn nothing(picture: &Picture, filter: &ListFilter) -> Markup {
    let (tone, heading, words) = if *filter != ListFilter::default() {
        ("quiet", "Nothing that fails now matches", "Clear the search and the filters to see all.")
    } else if picture.lost.is_some() {
        ("quiet", "Nothing failed when the cluster was last seen", "Something may have failed since.")
    } else if picture.is_stored {
        (
            "quiet",
            "No stored failure that you may see",
            "If you expected one, check the name and the groups below against your role bindings.",
        )
    } else if picture.coverage == Coverage::Partial {
        ("quiet", "No failure was found", "Some pods could not be read, so one can be missed.")
    } else if picture.coverage == Coverage::Empty {
        ("quiet", "There is no pod to explain", "If you expected some, check the cluster and the namespace.")
    } else if !picture.unready.is_empty() {
        ("quiet", "Nothing counts as a failure yet", "Some pods are not ready, as is usual while they start.")
    } else {
        ("good", "No failures found", "That goes for what was looked at, which is named below.")
    };
    html! { div.notice.card.(tone) { div.sign aria-hidden="true" {} h2 { (heading) } p { (words) } } }
}

fn root_row(Root { diagnosis, victims }: &Root) -> Markup {
    let PodFailureDiagnosis { spec, status, .. } = diagnosis;
    html! {
        li {
            div.row {
                (parts::state(diagnosis))
                div.about {
                    a.main href=(diagnosis.page_path()) { strong { (spec.cause) } " " span { (status.workload) } }
                    p.summary { (status.summary) }
                    p.facts {
                        @if !diagnosis.namespace().is_empty() { span { (diagnosis.namespace()) } }
                        @if let Some(team) = &status.team { span { "team " (team) } }
                        @if let Some(last) = status.last_seen {
                            span { (text::count(status.occurrences.unsigned_abs(), "failure")) ", last " (parts::ago(last)) }
                        }
                        @if let Some(root) = &status.caused_by { span { "follows from a failure in " (root.namespace) } }
                        @if let Some(why) = diagnosis.closed_unhealed() { span { (why) } }
                        @if status.fix.is_some() && diagnosis.is_failing() { span.fixable { "has a fix" } }
                    }
                }
            }
            @if !victims.is_empty() { (victim_rows(victims, MOST_VICTIMS)) }
        }
    }
}

pub(super) fn victim_rows(victims: &[&PodFailureDiagnosis], most: usize) -> Markup {
    html! {
        ul.victims aria-label="Victims" {
            @for victim in victims.iter().take(most) {
                li { a href=(victim.page_path()) { (victim.status.workload) } " " span.quiet { (victim.namespace()) ", " (victim.spec.cause) } }
            }
            @if victims.len() > most { li.quiet { "and " (victims.len() - most) " more" } }
        }
    }
}

fn mistake_row(mistake: &MistakeRecord) -> Markup {
    html! {
        li { div.row {
            (parts::certainty(mistake))
            div.about {
                a.main href=(mistake.page_path()) { strong { (mistake.check) } " " span { (mistake.object.reference()) } }
                p.summary { (mistake.message) }
                p.facts {
                    @if !mistake.object.namespace.is_empty() { span { (mistake.object.namespace) } }
                    span { "no pod has failed" }
                    @if mistake.fix.is_some() { span.fixable { "has a fix" } }
                }
            }
        } }
    }
}

fn unready(picture: &Picture, filter: &ListFilter, is_open: bool) -> Markup {
    let unready = picture.unready.without(|namespace, pod, _| !filter.has([namespace, "", ""], [pod, "", "", ""]));
    html! {
        @if let Some(heading) = unready.heading() {
            details #unready .card open[is_open] {
                summary #unready-toggle { (heading.trim_end_matches(':')) }
                ul { @for line in unready.lines().take(MOST_UNREADY) { li { (line) } } }
            }
        }
    }
}
