//! The addresses of the page.

use std::{sync::Arc, time::Duration};

use axum::{
    Extension, Form, Router,
    extract::{DefaultBodyLimit, FromRequest, Path, Query, Request},
    http::{HeaderValue, StatusCode, header},
    middleware,
    response::{IntoResponse, Redirect, Response},
    routing::get,
};
use serde::Deserialize;
use tokio::{sync::Semaphore, time::timeout};

use super::{
    App, PictureOrigin,
    pages::{self, ListFilter, RecentChanges, Tab, WebPage},
    picture::Picture,
    visit::{Visit, admit},
};
use crate::{
    api::{NO_NAMESPACE, ObjectName, PodFailureDiagnosis},
    commands::{
        explain::{self, PASTE_BYTES},
        on_its_own_thread,
        report::{self, ReportSource},
    },
    error::Error,
    model::Seconds,
};

const UPLOAD_TAKES: Duration = Duration::from_secs(30);
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline'; \
                      img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// Pastes and reports take memory, so only a few are worked on at once.
static TURNS: Semaphore = Semaphore::const_new(2);

pub fn all(app: Arc<App>) -> Router {
    let asset = |kind: &'static str, text: String| get(([(header::CONTENT_TYPE, kind)], text));
    Router::new()
        .route("/", get(list))
        .route("/problems/{namespace}", get(find))
        .route("/problems/{namespace}/{name}", get(problem))
        .route("/mistakes/{namespace}/{kind}/{name}/{check}", get(mistake))
        .route("/runbooks/{name}", get(runbook))
        .route("/report", get(report))
        // A form spends up to three bytes on each of the text's.
        .route("/paste", get(paste_box).post(paste).layer(DefaultBodyLimit::max(3 * PASTE_BYTES + 16)))
        .fallback(async |Extension(visit): Extension<Visit>| visit.answer(pages::no_such_page()))
        .layer(middleware::from_fn_with_state(app, admit))
        // These hold nothing of the cluster's, and a refusal needs them too.
        .route("/assets/style.css", asset("text/css", [report::STYLE, include_str!("assets/style.css")].concat()))
        .route("/assets/page.js", asset("text/javascript", include_str!("assets/page.js").into()))
        .route("/assets/icon.svg", asset("image/svg+xml", include_str!("assets/icon.svg").into()))
        .layer(middleware::map_response(with_safeguards))
}

async fn with_safeguards(mut response: Response) -> Response {
    let safeguards = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    response.headers_mut().extend(safeguards.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

async fn list(Extension(visit): Extension<Visit>, Query(filter): Query<ListFilter>) -> Response {
    visit.when_newer(None, |picture| pages::list(picture, &filter)).await
}

#[derive(Deserialize)]
struct AlertLabels {
    workload: String,
    cause: String,
    container: Option<String>,
}

impl AlertLabels {
    fn find<'a>(&self, picture: &'a Picture, namespace: &str) -> Option<&'a PodFailureDiagnosis> {
        picture.diagnoses().find(|it| {
            let container = it.spec.container.as_deref().unwrap_or_default();
            (it.namespace(), &it.spec.workload.name, &it.spec.cause) == (namespace, &self.workload, &self.cause)
                && self.container.as_ref().is_none_or(|wanted| wanted == container)
        })
    }
}

/// For an alert, which has a diagnosis's labels and not its name.
async fn find(
    Extension(visit): Extension<Visit>,
    Path(namespace): Path<String>,
    Query(labels): Query<AlertLabels>,
) -> Response {
    let whole = visit.app.picture.borrow().clone();
    let picture = visit.visible(whole, Some(&namespace)).await.unwrap_or_default();
    if let Some(diagnosis) = labels.find(&picture, &namespace) {
        return Redirect::to(&diagnosis.page_path()).into_response();
    }
    // An alert's link may be opened before its diagnosis has come in.
    let render = |picture: &Picture, changes: RecentChanges| {
        labels.find(picture, &namespace).map_or_else(|| pages::gone(picture), |it| pages::problem(picture, it, changes))
    };
    visit.with_changes(&namespace, render).await
}

fn own_namespace(segment: &str) -> &str {
    if segment == NO_NAMESPACE { "" } else { segment }
}

async fn problem(Extension(visit): Extension<Visit>, Path((namespace, name)): Path<(String, String)>) -> Response {
    let namespace = own_namespace(&namespace);
    let render = |picture: &Picture, changes: RecentChanges| {
        let found = picture.diagnoses().find(|it| (it.namespace(), it.name()) == (namespace, &name));
        found.map_or_else(|| pages::gone(picture), |diagnosis| pages::problem(picture, diagnosis, changes))
    };
    visit.with_changes(namespace, render).await
}

async fn mistake(
    Extension(visit): Extension<Visit>,
    Path([namespace, kind, name, check]): Path<[String; 4]>,
) -> Response {
    let namespace = own_namespace(&namespace);
    let is_it = |it: &ObjectName| it.namespace == namespace && it.name == name && it.kind.eq_ignore_ascii_case(&kind);
    let render = |picture: &Picture, changes: RecentChanges| {
        let found: Vec<_> =
            picture.mistakes.iter().map(|it| &**it).filter(|it| it.check == check && is_it(&it.object)).collect();
        if found.is_empty() { pages::gone(picture) } else { pages::mistake(picture, &found, changes) }
    };
    visit.with_changes(namespace, render).await
}

async fn runbook(Extension(visit): Extension<Visit>, Path(name): Path<String>) -> Response {
    visit.answer(pages::runbook(&name))
}

#[derive(Deserialize)]
struct PeriodQuery {
    days: Option<u8>,
}

async fn report(Extension(visit): Extension<Visit>, Query(period): Query<PeriodQuery>) -> Response {
    let whole = visit.app.picture.borrow().clone();
    let picture = match visit.visible(whole, None).await {
        Ok(picture) => picture,
        Err(page) => return visit.answer(WebPage { tab: Tab::Report, ..page }),
    };
    let (app, days) = (visit.app.clone(), period.days.unwrap_or(7).max(1));
    let turn = TURNS.acquire().await;
    let report = on_its_own_thread(async move || {
        let _turn = turn;
        let (source, namespaces) = match &app.origin {
            PictureOrigin::Cluster { client, namespace, prometheus } => {
                (ReportSource::Cluster(client, prometheus.as_ref()), Vec::from_iter(namespace.clone()))
            }
            PictureOrigin::Stored(_) => (ReportSource::Diagnoses(picture.diagnoses().cloned().collect()), Vec::new()),
            PictureOrigin::Files => {
                return Err(Error::Usage("a report needs a cluster: start poddiag ui without -f".into()));
            }
        };
        report::as_part_of_a_page(source, namespaces, Seconds::from(days) * 86_400).await
    });
    visit.answer(pages::report(report.await, days, visit.person.is_some()))
}

async fn paste_box(Extension(visit): Extension<Visit>) -> Response {
    visit.answer(pages::paste(None))
}

#[derive(Deserialize)]
struct Pasted {
    text: String,
}

async fn paste(Extension(visit): Extension<Visit>, request: Request) -> Response {
    // The body is not read before its turn has come.
    let turn = TURNS.acquire().await;
    let answer = match timeout(UPLOAD_TAKES, Form::<Pasted>::from_request(request, &())).await {
        Ok(Ok(Form(Pasted { text }))) => {
            let home = visit.app.home.clone();
            on_its_own_thread(async move || {
                let _turn = turn;
                let (answer, mut snapshot) = explain::explain_text(&text, &home).await.map_err(|it| it.to_string())?;
                Ok((answer.ending(), Picture::of(answer, &mut snapshot).await))
            })
            .await
        }
        Ok(Err(refusal)) if refusal.status() == StatusCode::PAYLOAD_TOO_LARGE => Err(explain::too_large_a_paste()),
        Ok(Err(refusal)) => Err(refusal.body_text()),
        Err(_) => Err("the text took too long to arrive".into()),
    };
    visit.answer(pages::paste(Some(answer)))
}
