//! Hands a notice over, and tries again while that may help.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use backon::{BackoffBuilder, ExponentialBuilder};
use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use reqwest::{Client, Response, StatusCode, Url, header};
use ring::hmac;
use tokio::{
    sync::watch,
    time::{Instant, sleep},
};

use super::{
    formats,
    receiver::{PayloadFormat, Receiver},
};
use crate::{outbound, text};

const TIMEOUT: Duration = Duration::from_secs(10);
/// Shorter than the operator's drain, so that a waiting notice gets one more try after SIGTERM.
const LONGEST_PAUSE: Duration = Duration::from_secs(8);
const LONGEST_RETRY_AFTER: u64 = 900;

/// Why an attempt failed, in words that hold no part of the URL.
struct PostError {
    why: String,
    /// Whether the same notice would fail again, so that it must not hold up the others.
    is_final: bool,
    retry_after: Duration,
}

impl From<String> for PostError {
    fn from(why: String) -> Self {
        Self { why, is_final: false, retry_after: Duration::ZERO }
    }
}

/// Each is built at its first use.
#[derive(Default)]
pub struct Clients {
    http: OnceLock<Client>,
    https: OnceLock<Client>,
}

impl Clients {
    /// Returns whether it has arrived. Even an expired notice gets one try, since it may only have been stuck behind
    /// one that the receiver chokes on.
    pub async fn deliver(&self, current: watch::Receiver<Arc<Receiver>>, body: &str, expires: Instant) -> bool {
        let mut pauses = ExponentialBuilder::new().with_max_delay(LONGEST_PAUSE).without_max_times().build();
        let mut last_fault = None;
        loop {
            let receiver = current.borrow().clone();
            let Err(error) = self.post(&receiver, body).await else {
                if last_fault.is_some() {
                    tracing::info!(receiver = receiver.name, "the webhook receiver takes notices again");
                }
                return true;
            };
            if error.is_final || Instant::now() >= expires {
                tracing::warn!(
                    receiver = receiver.name,
                    "a webhook notice failed, and is told again later if it still holds: {}",
                    error.why
                );
                sleep(error.retry_after).await;
                return false;
            }
            if last_fault.as_ref() != Some(&error.why) {
                tracing::warn!(receiver = receiver.name, "will retry a webhook notice: {}", error.why);
            }
            sleep(pauses.next().unwrap_or(LONGEST_PAUSE).max(error.retry_after)).await;
            last_fault = Some(error.why);
        }
    }

    /// Reads the credentials anew each time, so that a rotated Secret takes effect.
    async fn post(&self, receiver: &Receiver, body: &str) -> Result<(), PostError> {
        let url = receiver.url()?;
        let content_type = match receiver.format {
            PayloadFormat::CloudEvents => "application/cloudevents+json; charset=utf-8",
            PayloadFormat::Slack | PayloadFormat::Teams | PayloadFormat::PagerDuty => "application/json",
        };
        let body = match receiver.routing_key()? {
            Some(key) => formats::with_routing_key(body, &key)?,
            None => body.to_owned(),
        };
        let mut request = self.client(&url)?.post(url.clone()).header(header::CONTENT_TYPE, content_type);
        if let Some(key) = receiver.signing_key()? {
            let signature = hex::encode(hmac::sign(&key, body.as_bytes()));
            request = request.header("x-poddiag-signature-256", format!("sha256={signature}"));
        }
        let response = request.body(body).send().await.map_err(|error| describe(error, &url))?;
        check_status(&response)
    }

    fn client(&self, url: &Url) -> Result<&Client, String> {
        let cell = if url.scheme() == "https" { &self.https } else { &self.http };
        if let Some(client) = cell.get() {
            return Ok(client);
        }
        let client = outbound::build(outbound::client_for(url, TIMEOUT))?;
        Ok(cell.get_or_init(|| client))
    }
}

fn describe(error: reqwest::Error, url: &Url) -> String {
    if error.is_timeout() {
        return format!("no answer in {}s", TIMEOUT.as_secs());
    }
    let why = text::error_chain(&error.without_url());
    // That error goes on to quote the host, and the names in the certificate.
    match why.split_once("not valid for name") {
        Some((start, _)) => format!("{start}not valid for the receiver's host"),
        None => url.host_str().map(|host| why.replace(host, "(host)")).unwrap_or(why),
    }
}

/// The body of the answer is never read: it may be endless, or quote the URL.
fn check_status(response: &Response) -> Result<(), PostError> {
    let status = response.status();
    if status.is_success() {
        return Ok(());
    }
    // A 401 passes when both sides have the rotated credential.
    let may_pass = [StatusCode::UNAUTHORIZED, StatusCode::REQUEST_TIMEOUT, StatusCode::TOO_MANY_REQUESTS];
    let asked = response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok());
    let advice = if status.is_redirection() { ", and redirects are not followed" } else { "" };
    Err(PostError {
        why: format!("it answered {status}{advice}"),
        is_final: !status.is_server_error() && !may_pass.contains(&status),
        retry_after: asked.and_then(|value| retry_after(value, Timestamp::now())).unwrap_or_default(),
    })
}

/// The header holds a number of seconds or a date.
pub fn retry_after(value: &str, now: Timestamp) -> Option<Duration> {
    let seconds = value.parse().ok().or_else(|| {
        let date = DateTimeParser::new().parse_timestamp(value).ok()?;
        u64::try_from(date.as_second() - now.as_second()).ok()
    })?;
    Some(Duration::from_secs(seconds.min(LONGEST_RETRY_AFTER)))
}
