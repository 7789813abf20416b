//! The pages of causes and checks, which are built into the binary.

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use reqwest::Url;

use super::{WebPage, problem, states};
use crate::cause::catalogue::{self, PageText};

pub fn runbook(name: &str) -> WebPage {
    let of_causes = catalogue::causes().filter_map(|cause| catalogue::page(&cause)).map(|it| (it.cause, it.text));
    let mut all = of_causes.chain(catalogue::check_pages().map(|it| (it.check, it.text)));
    let (title, markdown) = match all.find(|(title, _)| title.eq_ignore_ascii_case(name)) {
        Some((title, text)) => (title, text.as_markdown(title)),
        None if name == "alerts" => ("Alerts", catalogue::ALERTS_PAGE.into()),
        None => return states::no_such_page(),
    };
    WebPage::new(title, html! { div.card.manual { (rendered(&markdown)) } })
}

/// `own` is the runbook that a policy or annotation names.
pub fn card(built_in: Option<(&str, PageText)>, own: Option<Url>) -> Markup {
    let body = html! {
        @if let Some(url) = &own { p { a href=(url) rel="noreferrer" { "Your runbook, at " (url.host_str().unwrap_or_default()) } } }
        @if let Some((title, text)) = &built_in {
            (rendered(text.meaning))
            @for (number, (heading, markdown)) in text.sections().enumerate() {
                details id={ "runbook-" (title) "-" (number) } { summary { (heading) } div.manual { (rendered(markdown)) } }
            }
        }
    };
    if body.0.is_empty() { body } else { problem::card("Runbook", body) }
}

/// Only for poddiag's own pages. Their links lead to files of the repository, so only the words of those stay.
fn rendered(markdown: &str) -> Markup {
    let is_left_out =
        |event: &Event| matches!(event, Event::Start(Tag::Link { .. }) | Event::End(TagEnd::Link) | Event::Html(_));
    let as_text = |event| if let Event::InlineHtml(text) = event { Event::Text(text) } else { event };
    let mut html = String::new();
    pulldown_cmark::html::push_html(
        &mut html,
        Parser::new_ext(markdown, Options::ENABLE_TABLES).filter(|it| !is_left_out(it)).map(as_text),
    );
    PreEscaped(html)
}
