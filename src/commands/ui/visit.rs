//! One request: whether it is let in, what it may see, and its wait for a newer version of the page.

use std::{collections::HashSet, sync::Arc, time::Duration};

use axum::{
    extract::{Request, State},
    http::{HeaderValue, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use tokio::time::{Instant, timeout, timeout_at};

use super::{
    App, PictureOrigin,
    gate::Admission,
    pages::{self, Frame, RecentChanges, WebPage},
    picture::{Picture, PictureState},
    rights::Person,
};
use crate::{
    commands::{changes, on_its_own_thread},
    model::Seconds,
};

/// The header in which the page's script names the version that it shows, and is told the new one.
const VERSION: &str = "poddiag-version";
/// Proxies give up on a request after 30 s.
const LONGEST_WAIT: Duration = Duration::from_secs(20);
/// A page that is being opened does not wait long for the edits on its timeline. Its script then asks for them again.
const FIRST_WAIT_FOR_CHANGES: Duration = Duration::from_millis(500);
const LATER_WAIT_FOR_CHANGES: Duration = Duration::from_secs(8);
const CHANGES_SINCE: Seconds = 86_400;

/// One request that has been let in.
#[derive(Clone)]
pub struct Visit {
    pub app: Arc<App>,
    pub person: Option<Person>,
    /// The version that the browser shows already.
    known: Option<HeaderValue>,
}

pub async fn admit(State(app): State<Arc<App>>, mut request: Request, next: Next) -> Response {
    let query = form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
    let (tokens, others): (Vec<_>, Vec<_>) = query.into_owned().partition(|(key, _)| key == "token");
    let person = match app.gate.admit(request.headers(), tokens.first().map(|(_, token)| &**token)) {
        Ok(Admission::Owner) => None,
        Ok(Admission::Person(person)) => Some(person),
        Ok(Admission::WithToken { cookie }) => {
            // The token must not stay in the address bar, from where it would be copied along.
            let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(others).finish();
            let address = format!("/{}?{query}", request.uri().path().trim_start_matches(['/', '\\']));
            return ([(header::SET_COOKIE, cookie)], Redirect::to(address.trim_end_matches('?'))).into_response();
        }
        Err(why) => return pages::refusal(why).within(&Frame::default()),
    };
    let known = request.headers().get(VERSION).cloned();
    request.extensions_mut().insert(Visit { app, person, known });
    next.run(request).await
}

impl Visit {
    pub fn answer(&self, page: WebPage) -> Response {
        page.within(&Frame { title: &self.app.title, user: self.person.as_ref().map(|it| &*it.user), is_open: true })
    }

    /// What this person may see, or else the page that says why there is nothing.
    pub async fn visible(&self, whole: Arc<Picture>, namespace: Option<&str>) -> Result<Arc<Picture>, WebPage> {
        match &whole.state {
            PictureState::Loading => return Err(pages::loading(&whole)),
            PictureState::Failed(why) => return Err(pages::failure(why)),
            PictureState::Ready => {}
        }
        let PictureOrigin::Stored(rights) = &self.app.origin else { return Ok(whole) };
        let person = self.person.as_ref().expect("only a proxy lets anyone in to the stored diagnoses");
        let namespaces: HashSet<_> = whole.diagnoses().map(|it| it.namespace()).chain(namespace).collect();
        let readable = rights.readable(person, namespaces.into_iter().map(String::from).collect()).await;
        let readable = readable.map_err(|error| pages::failure(&error.to_string()))?;
        match namespace.filter(|it| !readable.contains(*it)) {
            Some(namespace) => Err(pages::forbidden(namespace)),
            None => {
                let mut visible = Picture::clone(&whole);
                visible.keep_only(|namespace| readable.contains(namespace));
                visible.scope = format!("the operator's diagnoses, in the namespaces where {person} may list them");
                visible.is_stored = true;
                Ok(visible.into())
            }
        }
    }

    /// Waits until the page differs from the one that the browser shows. So a change that this person may not see
    /// wakes no browser of theirs.
    async fn newer(
        &self,
        namespace: Option<&str>,
        render: impl Fn(&Picture) -> WebPage,
    ) -> Option<(WebPage, Option<Arc<Picture>>)> {
        let (mut pictures, deadline) = (self.app.picture.clone(), Instant::now() + LONGEST_WAIT);
        loop {
            let whole = pictures.borrow_and_update().clone();
            let (page, picture) = match self.visible(whole, namespace).await {
                Ok(picture) => (render(&picture), Some(picture)),
                Err(page) => (page, None),
            };
            let page = if matches!(self.app.origin, PictureOrigin::Files) { page } else { page.kept_fresh() };
            if self.known.as_ref().is_none_or(|known| page.version.as_deref() != known.to_str().ok()) {
                return Some((page, picture));
            }
            timeout_at(deadline, pictures.changed()).await.ok()?.ok()?;
        }
    }

    pub async fn when_newer(&self, namespace: Option<&str>, render: impl Fn(&Picture) -> WebPage) -> Response {
        self.newer(namespace, render)
            .await
            .map_or(StatusCode::NO_CONTENT.into_response(), |(page, _)| self.answer(page))
    }

    /// As `when_newer`, for a page that also shows the last edits in its namespace.
    pub async fn with_changes(&self, namespace: &str, render: impl Fn(&Picture, RecentChanges) -> WebPage) -> Response {
        let Some((page, picture)) =
            self.newer(Some(namespace), |picture| render(picture, RecentChanges::Read(&[]))).await
        else {
            return StatusCode::NO_CONTENT.into_response();
        };
        let (PictureOrigin::Cluster { client, .. }, Some(picture), true) =
            (&self.app.origin, picture, page.is_found() && !namespace.is_empty())
        else {
            return self.answer(page);
        };
        let (client, namespace, home) = (client.clone(), Some(namespace.to_owned()), self.app.home.clone());
        let wait = if self.known.is_some() { LATER_WAIT_FOR_CHANGES } else { FIRST_WAIT_FOR_CHANGES };
        let found = on_its_own_thread(async move || {
            timeout(wait, changes::find(&client, namespace, None, CHANGES_SINCE, &home)).await
        })
        .await;
        let (edits, version) = match &found {
            Ok(Ok((changes, unread))) if unread.is_empty() => (RecentChanges::Read(changes), page.version),
            Ok(Ok((changes, _))) => (RecentChanges::Partly(changes), page.version),
            Err(_) if self.known.is_none() => (RecentChanges::Partly(&[]), Some("without-edits".into())),
            _ => (RecentChanges::Partly(&[]), page.version),
        };
        self.answer(WebPage { version, ..render(&picture, edits) })
    }
}
