//! The page of one diagnosis, or of one mistake that belongs to none.

use maud::{Markup, html};

use super::{RecentChanges, WebPage, list::victim_rows, parts, runbook, timeline};
use crate::{
    api::{MistakeRecord, ObjectName, PodFailureDiagnosis, Status},
    cause::catalogue,
    commands::{
        output::{order, table},
        report,
        ui::picture::Picture,
    },
    outbound::web_address,
    sections::{self, Sections},
    text,
};

const MOST_VICTIMS: usize = 100;

pub fn problem(picture: &Picture, diagnosis: &PodFailureDiagnosis, edits: RecentChanges) -> WebPage {
    let body =
        html! { div #problem data-part { (parts::lost(picture)) (of_diagnosis(picture, diagnosis, edits, true)) } };
    WebPage::new(format!("{} in {}", diagnosis.spec.cause, diagnosis.status.workload), body)
}

/// They are those of one check in one object.
pub fn mistake(picture: &Picture, mistakes: &[&MistakeRecord], edits: RecentChanges) -> WebPage {
    let body = html! {
        div #problem data-part { (parts::lost(picture)) @for mistake in mistakes { (of_mistake(picture, mistake, edits, true)) } }
    };
    WebPage::new(format!("{} in {}", mistakes[0].check, mistakes[0].object.reference()), body)
}

/// What was pasted has no page of its own to link to, and `has_pages` is then false.
pub fn of_diagnosis(
    picture: &Picture,
    diagnosis: &PodFailureDiagnosis,
    edits: RecentChanges,
    has_pages: bool,
) -> Markup {
    let PodFailureDiagnosis { spec, status, .. } = diagnosis;
    let chain = order::chain(diagnosis, &order::by_key(picture.diagnoses()));
    let roots = table::roots(picture.diagnoses());
    let victims =
        roots.iter().find(|root| std::ptr::eq(root.diagnosis, diagnosis)).map_or(&[][..], |root| &root.victims);
    let is_failing = diagnosis.is_failing();
    let causes: Vec<_> = status.mistakes.iter().filter(|it| it.explains_failure && is_failing).collect();
    let related = |object: &ObjectName| {
        object.key() == diagnosis.workload_key()
            || status.mistakes.iter().any(|it| it.object == *object)
            || object.kind == "Service" && status.impact.iter().any(|it| it.service == object.name)
    };
    html! {
        div.heading {
            h1 { (spec.cause) " " span { (sections::subject(diagnosis)) } }
            p.facts {
                (parts::state(diagnosis))
                span { (status.confidence) " confidence" }
                @if let Some(last) = status.last_seen {
                    span { (text::count(status.occurrences.unsigned_abs(), "failure")) ", last " (parts::ago(last)) }
                }
                @if let Some(team) = &status.team { span { "team " (team) } }
            }
        }
        @if let Some(why) = diagnosis.closed_unhealed() {
            p.banner.plain { strong { "This is closed, and not known to be repaired. " } (why) }
        } @else if !is_failing { p.banner.good { strong { "This is over. " } (ending(diagnosis)) } }
        div.split {
            div {
                (card("What happened", parts::sections(&Sections::of_the_failure(status), picture)))
                @if has_pages && (chain.len() > 1 || !victims.is_empty()) { (card("The chain", chain_picture(&chain, victims))) }
                @for mistake in &causes { (way(picture, mistake)) (wrong_line(picture, mistake)) }
                (card(if is_failing { "The fix" } else { "The advice was" }, html! {
                    div.fix { (parts::sections(&Sections::of_the_advice(diagnosis, &chain), picture)) }
                    @if has_pages && is_failing && !spec.workload.name.is_empty() {
                        (commands(&diagnosis.workload_name(), status.fix.is_some(), picture))
                    }
                }))
                @if !status.log_tail.trim().is_empty() { (card("The log", log(status))) }
            }
            div {
                @if let Some(memory) = status.memory.as_ref().filter(|it| it.curve_mebibytes.len() > 1) { (card("Memory", report::memory_chart(memory))) }
                (timeline::card(Some(diagnosis), edits, related))
                @if let Some(change) = status.change.as_ref().filter(|_| is_failing) {
                    (card("What changed", parts::sections(&Sections::of_the_rollout(change), picture)))
                }
                @if !status.evidence.is_empty() {
                    (card("Evidence", html! { dl { @for item in &status.evidence { dt { (item.source) } dd { (item.detail) } } } }))
                }
                (runbook::card(catalogue::page(&diagnosis.cause()).map(|it| (it.cause, it.text)), status.runbook_url.as_deref().and_then(web_address)))
            }
        }
    }
}

pub fn of_mistake(picture: &Picture, mistake: &MistakeRecord, edits: RecentChanges, has_pages: bool) -> Markup {
    let object = &mistake.object;
    let page = catalogue::check_pages().find(|page| page.check == mistake.check);
    html! {
        div.heading {
            h1 { (mistake.check) " " span { (object.reference()) @if !object.namespace.is_empty() { ", namespace " (object.namespace) } } }
            p.facts { (parts::certainty(mistake)) span { "no pod has failed" } }
        }
        div.split {
            div {
                (card("What is wrong", html! { p { (mistake.message) } }))
                (way(picture, mistake))
                (wrong_line(picture, mistake))
                (card("The fix", html! {
                    div.fix { (parts::sections(&Sections::of_the_remedy(&mistake.remedy, mistake.fix.as_ref(), None), picture)) }
                    @if has_pages { (commands(object, mistake.fix.is_some(), picture)) }
                }))
            }
            div {
                (timeline::card(None, edits, |it| it.key() == object.key()))
                (runbook::card(page.map(|it| (it.check, it.text)), None))
            }
        }
    }
}

pub fn card(heading: &str, body: Markup) -> Markup {
    html! { section.card { h2 { (heading) } (body) } }
}

fn ending(diagnosis: &PodFailureDiagnosis) -> &str {
    match diagnosis.resolution() {
        _ if diagnosis.is_recovering() => "Its pods are ready again, and it stays open a while to see that this lasts.",
        Some(condition) => &condition.message,
        None => "No pod shows this failure any more: the pods were repaired, replaced or deleted.",
    }
}

fn commands(object: &ObjectName, has_a_fix: bool, picture: &Picture) -> Markup {
    html! {
        @if has_a_fix {
            h3 { "Make it in Git" }
            (parts::snippet(&format!("poddiag fix {} --source .", object.as_arguments()), picture))
        }
        h3 { "See it in a terminal" }
        (parts::snippet(&format!("poddiag explain {}", object.as_arguments()), picture))
        @if picture.cluster_flags.is_empty() { p.quiet.small { "Commands go to your terminal's current context, so check that it is this cluster." } }
    }
}

fn wrong_line(picture: &Picture, mistake: &MistakeRecord) -> Markup {
    if mistake.written_field().is_none() {
        return Markup::default();
    }
    let excerpt = picture.excerpts.get(&(mistake.object.clone(), mistake.field.clone()));
    let body = html! {
        p { (parts::certainty(mistake)) " " (mistake.object.reference()) ", at " code { (mistake.field) } }
        @if let Some(excerpt) = excerpt {
            pre.lines { @for line in &excerpt.lines { @if line.is_wrong { mark { (line.text) "\n" } } @else { span { (line.text) "\n" } } } }
            p.quiet.small { "Values, and the other fields, are left out." }
        }
    };
    card("The wrong line", body)
}

fn way(picture: &Picture, mistake: &MistakeRecord) -> Markup {
    let Some(ways) = picture.ways.get(&mistake.object).filter(|ways| !ways.is_empty()) else {
        return Markup::default();
    };
    let body = html! {
        @for way in ways {
            ol.steps { @for step in &way.0 { li { div.broken[step.breaks] { (step.words) @if step.breaks { small { "breaks here" } } } } } }
        }
    };
    card("The way of a request", body)
}

fn chain_picture(chain: &[&PodFailureDiagnosis], victims: &[&PodFailureDiagnosis]) -> Markup {
    html! {
        ol.steps {
            @for (number, link) in chain.iter().enumerate() {
                li { div.broken[number == 0 && link.is_failing()] {
                    a href=(link.page_path()) { (link.status.workload) }
                    small { (link.spec.cause) @if number == 0 { ", the root" } }
                } }
            }
            @if !victims.is_empty() { li { div { (text::count(victims.len() as u64, "victim")) small { "listed below" } } } }
        }
        @if !victims.is_empty() { (victim_rows(victims, MOST_VICTIMS)) }
    }
}

fn log(status: &Status) -> Markup {
    let lines: Vec<_> = status.log_tail.lines().collect();
    let decisive = sections::decisive_lines(status);
    html! {
        pre.lines.log tabindex="0" role="group" aria-label="The end of the log" {
            @for (number, line) in lines.into_iter().enumerate() {
                @if decisive.contains(&number) { mark { (line) "\n" } } @else { span { (line) "\n" } }
            }
        }
    }
}
