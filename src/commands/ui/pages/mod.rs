//! The pages. `maud` escapes all that is put into them, and the script only swaps the parts marked `data-part`.

mod list;
mod parts;
mod paste;
mod problem;
mod runbook;
mod states;
mod timeline;

use axum::{
    http::StatusCode,
    response::{Html, IntoResponse, Response},
};
use maud::{DOCTYPE, Markup, html};

pub use self::{
    list::{ListFilter, list},
    paste::paste,
    problem::{mistake, problem},
    runbook::runbook,
    states::{failure, forbidden, gone, loading, no_such_page, refusal},
    timeline::RecentChanges,
};
use crate::{commands::output::sentence, error::Error, model::Digest};

pub struct WebPage {
    pub title: String,
    pub tab: Tab,
    pub status: StatusCode,
    pub body: Markup,
    /// Only a page that is kept fresh has one.
    pub version: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tab {
    Problems,
    Report,
    Paste,
}

/// What stands around a page.
#[derive(Default)]
pub struct Frame<'a> {
    pub title: &'a str,
    pub user: Option<&'a str>,
    /// Whether the visitor has been let in.
    pub is_open: bool,
}

impl WebPage {
    fn new(title: impl Into<String>, body: Markup) -> Self {
        Self { title: title.into(), tab: Tab::Problems, status: StatusCode::OK, body, version: None }
    }

    pub fn kept_fresh(self) -> Self {
        Self { version: Some(Digest::of(&[&self.body.0]).to_string()), ..self }
    }

    pub fn is_found(&self) -> bool {
        self.status == StatusCode::OK
    }

    pub fn within(self, frame: &Frame) -> Response {
        let tabs =
            [(Tab::Problems, "/", "Problems"), (Tab::Report, "/report", "Report"), (Tab::Paste, "/paste", "Paste")];
        let markup = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) " · poddiag" }
                    link rel="icon" href="/assets/icon.svg";
                    link rel="stylesheet" href="/assets/style.css";
                    script type="module" src="/assets/page.js" {}
                }
                body {
                    a.skip href="#main" { "Skip to the content" }
                    header.bar {
                        a.brand href="/" { img src="/assets/icon.svg" alt="" width="22" height="22"; "poddiag" }
                        @if frame.is_open {
                            nav aria-label="Sections" {
                                @for (tab, address, name) in tabs {
                                    a href=(address) aria-current=[(tab == self.tab).then_some("page")] { (name) }
                                }
                            }
                            span.where { (frame.title) @if let Some(user) = frame.user { span { (user) } } }
                        }
                    }
                    div #offline role="alert" {}
                    main #main tabindex="-1" data-version=[&self.version] { (self.body) }
                    div #said .unseen role="status" {}
                }
            }
        };
        (self.status, Html(markup.into_string())).into_response()
    }
}

pub fn report(report: Result<Markup, Error>, days: u8, is_of_a_part: bool) -> WebPage {
    let body = html! {
        nav.periods aria-label="Period" {
            @for (choice, name) in [(1, "Day"), (7, "Week"), (30, "Month")] {
                a href={ "/report?days=" (choice) } aria-current=[(choice == days).then_some("true")] { (name) }
            }
        }
        @match report {
            Ok(report) => {
                @if is_of_a_part { p.quiet { "This counts only the namespaces whose diagnoses you may list." } }
                div.report.card { (report) }
            },
            Err(error) => (states::notice("quiet", "There is no report", &sentence(&error.to_string()))),
        }
    };
    WebPage { tab: Tab::Report, ..WebPage::new("Report", body) }
}
