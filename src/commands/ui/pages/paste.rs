//! The box for a log or describe text, and the answer to it.

use axum::http::StatusCode;
use maud::html;

use super::{RecentChanges, Tab, WebPage, parts, problem};
use crate::commands::{
    explain::PASTE_BYTES,
    output::{order, sentence},
    ui::picture::Picture,
};

const MOST_IN_FULL: usize = 20;

/// The answer comes with its last line. The text is not shown again, since nothing in it is masked.
pub fn paste(answer: Option<Result<(String, Picture), String>>) -> WebPage {
    let body = html! {
        @if let Some(Ok((ending, picture))) = &answer {
            @let in_full = Vec::from_iter(picture.diagnoses().take(MOST_IN_FULL));
            @let (first, others) = in_full.split_at(order::before_the_mistakes(in_full.iter().copied()));
            @for diagnosis in first { (problem::of_diagnosis(picture, diagnosis, RecentChanges::Read(&[]), false)) }
            @for mistake in picture.mistakes.iter().take(MOST_IN_FULL) { (problem::of_mistake(picture, mistake, RecentChanges::Read(&[]), false)) }
            @for diagnosis in others { (problem::of_diagnosis(picture, diagnosis, RecentChanges::Read(&[]), false)) }
            @for line in picture.unready.lines().take(MOST_IN_FULL) { p { (line) } }
            p.ending {
                (ending)
                @if picture.diagnoses.len().max(picture.mistakes.len()) > MOST_IN_FULL { " To see all, save the text and run poddiag ui -f FILE." }
            }
            (parts::unknown(picture))
        }
        form.paste.card method="post" action="/paste" {
            h1 { label for="text" { "Paste a log or describe text" } }
            p.quiet #accepted {
                "An error, a log, the output of kubectl describe, a table of Events or YAML, up to " (PASTE_BYTES >> 20) " MiB. "
                "It is not stored, and secrets in the answer are masked."
            }
            @if let Some(Err(why)) = &answer { p.banner role="alert" { (sentence(why)) } }
            textarea #text name="text" rows="14" required spellcheck="false" aria-describedby="accepted" placeholder="kubectl logs web --previous" {}
            button.primary { "Explain" }
        }
    };
    let status = if matches!(answer, Some(Err(_))) { StatusCode::UNPROCESSABLE_ENTITY } else { StatusCode::OK };
    WebPage { tab: Tab::Paste, status, ..WebPage::new("Paste", body) }
}
