//! The pages that have no problem to show.

use axum::http::StatusCode;
use maud::{Markup, html};

use super::{WebPage, parts};
use crate::commands::{output::sentence, ui::picture::Picture};

/// `tone` is a class: good, bad, busy or quiet.
pub fn notice(tone: &str, heading: &str, words: &str) -> Markup {
    html! { div.notice.card.(tone) { div.sign aria-hidden="true" {} h1 { (heading) } p { (words) } } }
}

fn page(status: StatusCode, tone: &str, heading: &str, words: &str, picture: Option<&Picture>) -> WebPage {
    let body = html! { div #state data-part { @if let Some(picture) = picture { (parts::lost(picture)) } (notice(tone, heading, words)) } };
    WebPage { status, ..WebPage::new(heading, body) }
}

pub fn loading(picture: &Picture) -> WebPage {
    let words = "The first look at a large cluster takes a few seconds. The answer appears here by itself.";
    page(StatusCode::OK, "busy", "Reading the cluster", words, Some(picture))
}

pub fn failure(why: &str) -> WebPage {
    let words = format!("{} poddiag keeps trying.", sentence(why));
    page(StatusCode::SERVICE_UNAVAILABLE, "bad", "Cannot tell what is broken", &words, None)
}

pub fn forbidden(namespace: &str) -> WebPage {
    let words = format!("You may not list poddiagnoses in namespace {namespace}. Its view role would allow that.");
    page(StatusCode::FORBIDDEN, "quiet", "Not yours to see", &crate::text::sanitize(&words), None)
}

pub fn refusal(why: &str) -> WebPage {
    page(StatusCode::FORBIDDEN, "quiet", "Not let in", why, None)
}

pub fn gone(picture: &Picture) -> WebPage {
    let words = "It was repaired, its objects were deleted or replaced, or the address is wrong. If it comes back, it shows here.";
    page(StatusCode::NOT_FOUND, "quiet", "This problem is not found now", words, Some(picture))
}

pub fn no_such_page() -> WebPage {
    page(StatusCode::NOT_FOUND, "quiet", "No such page", "Problems, at the top, lists what is broken now.", None)
}
