//! Asks a server that has Prometheus's query API, directly or through the API server.

mod address;
mod answer;

use std::{path::PathBuf, sync::Arc, time::Duration};

pub use address::Address;
use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header::AUTHORIZATION};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use reqwest::Certificate;

use crate::{
    diagnose::usage::{Matchers, PromQuery, Span},
    model::Series,
    outbound,
    pipeline::{Request, Response},
    text,
};

pub struct PrometheusSettings {
    pub address: Address,
    pub credentials: Option<Credentials>,
    pub ca_file: Option<PathBuf>,
    pub tenant: Option<(HeaderName, HeaderValue)>,
    /// What every query must also match, such as one cluster's label.
    pub matchers: Matchers,
    pub limits: Limits,
}

/// The file is read for each query, so that a rotated token takes effect.
pub enum Credentials {
    Token(PathBuf),
    /// It holds `user:password`.
    Basic(PathBuf),
}

/// For one query.
#[derive(Clone, Copy)]
pub struct Limits {
    time: Duration,
    mebibytes: usize,
}

impl Limits {
    pub const FOR_A_DIAGNOSIS: Self = Self { time: Duration::from_secs(10), mebibytes: 2 };
    pub const FOR_A_REPORT: Self = Self { time: Duration::from_secs(30), mebibytes: 64 };
}

#[derive(Clone)]
pub struct Prometheus {
    settings: Arc<PrometheusSettings>,
    route: Transport,
}

#[derive(Clone)]
enum Transport {
    Direct(reqwest::Client),
    /// With the path of the Service's proxy.
    ApiServer(kube::Client, String),
}

impl Prometheus {
    /// Sends nothing yet. A Service needs the cluster's client.
    pub fn new(settings: PrometheusSettings, cluster: Option<&kube::Client>) -> Result<Self, String> {
        let route = match &settings.address {
            Address::Url(url) => {
                let mut builder = outbound::client_for(url, 2 * settings.limits.time);
                if let Some(file) = &settings.ca_file {
                    let pem = outbound::read_credential("--prometheus-ca-file", file)?;
                    let authorities = Certificate::from_pem_bundle(pem.as_bytes()).ok().filter(|all| !all.is_empty());
                    let unreadable = || format!("--prometheus-ca-file {} holds no certificate in PEM", file.display());
                    builder = builder.tls_certs_only(authorities.ok_or_else(unreadable)?);
                }
                Transport::Direct(outbound::build(builder)?)
            }
            Address::Service { .. } if settings.credentials.is_some() || settings.ca_file.is_some() => {
                return Err(
                    "the API server passes no credentials or CA on to a Service: give --prometheus a URL".into()
                );
            }
            Address::Service { namespace, name, path } => {
                let client =
                    cluster.ok_or("a Service can be reached only through a cluster: give --prometheus a URL")?;
                Transport::ApiServer(
                    client.clone(),
                    format!("/api/v1/namespaces/{namespace}/services/{name}/proxy{path}"),
                )
            }
        };
        let prometheus = Self { settings: settings.into(), route };
        // Better to hear of a wrong path now than at the first failure.
        prometheus.headers()?;
        Ok(prometheus)
    }

    pub fn settings(&self) -> &PrometheusSettings {
        &self.settings
    }

    /// Answers one of the pipeline's requests in this time. Its queries go one by one, and stop at the first that fails.
    pub async fn answer(&self, request: Request, time: Duration) -> Response {
        let Request::Series(purpose, queries) = request else { return request.refused("Prometheus has only series") };
        let all = async {
            let mut answers = crate::diagnose::usage::Answers::new();
            for (measure, query) in &queries {
                answers.insert(*measure, self.query(query).await?);
            }
            Ok(answers)
        };
        let too_slow = |_| Err(format!("gave up on Prometheus at {}, which answers too slowly", self.settings.address));
        Response::Series(purpose, tokio::time::timeout(time, all).await.unwrap_or_else(too_slow))
    }

    /// The error is a whole message.
    pub async fn query(&self, query: &PromQuery) -> Result<Vec<Series>, String> {
        let PrometheusSettings { address, limits, .. } = &*self.settings;
        let answer = tokio::time::timeout(limits.time, self.get(&self.path_of(query))).await;
        let answer = answer.unwrap_or_else(|_| Err(format!("no answer in {}s", limits.time.as_secs())));
        answer.map_err(|why| format!("cannot ask Prometheus at {address}: {why}"))
    }

    fn path_of(&self, query: &PromQuery) -> String {
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.append_pair("query", &query.expression);
        form.append_pair("timeout", &self.settings.limits.time.as_secs().to_string());
        let (endpoint, times) = match query.span {
            Span::At(time) => ("query", vec![("time", time)]),
            Span::Range { start, end, step } => ("query_range", vec![("start", start), ("end", end), ("step", step)]),
        };
        form.extend_pairs(times.into_iter().map(|(name, seconds)| (name, seconds.to_string())));
        format!("/api/v1/{endpoint}?{}", form.finish())
    }

    async fn get(&self, path: &str) -> Result<Vec<Series>, String> {
        let headers = self.headers()?;
        match &self.route {
            Transport::Direct(client) => {
                let sent = client.get(format!("{}{path}", self.settings.address)).headers(headers).send().await;
                let response = http::Response::from(sent.map_err(|error| text::error_chain(&error.without_url()))?);
                self.read(response.status(), response.into_body()).await
            }
            Transport::ApiServer(client, proxy) => {
                let request = http::Request::get(format!("{proxy}{path}")).body(kube::client::Body::empty());
                let mut request = request.map_err(|error| error.to_string())?;
                *request.headers_mut() = headers;
                let response = client.send(request).await.map_err(|error| text::error_chain(&error))?;
                self.read(response.status(), response.into_body()).await
            }
        }
    }

    async fn read<B>(&self, status: StatusCode, body: B) -> Result<Vec<Series>, String>
    where
        B: BodyExt<Error: std::error::Error + Send + Sync + 'static>,
    {
        let limit = self.settings.limits.mebibytes;
        match Limited::new(body, limit << 20).collect().await {
            Ok(body) => answer::read(status, &body.to_bytes()),
            Err(error) if error.is::<LengthLimitError>() => {
                Err(format!("its answer is over {limit} MiB. Narrow it with -n or --prometheus-label"))
            }
            Err(error) => Err(text::error_chain(&*error)),
        }
    }

    fn headers(&self) -> Result<HeaderMap, String> {
        let mut headers = HeaderMap::from_iter(self.settings.tenant.clone());
        if let Some(credentials) = &self.settings.credentials {
            headers.insert(AUTHORIZATION, credentials.header()?);
        }
        Ok(headers)
    }
}

impl Credentials {
    fn header(&self) -> Result<HeaderValue, String> {
        let (flag, file, form) = match self {
            Self::Token(file) => ("--prometheus-token-file", file, "the token alone"),
            Self::Basic(file) => ("--prometheus-basic-auth-file", file, "USER:PASSWORD"),
        };
        let secret = outbound::read_credential(flag, file)?;
        let value = match self {
            _ if secret.contains('\n') => None,
            Self::Token(_) => Some(format!("Bearer {}", secret.strip_prefix("Bearer ").unwrap_or(&secret))),
            Self::Basic(_) => secret.contains(':').then(|| format!("Basic {}", BASE64_STANDARD.encode(&secret))),
        };
        let header = value.and_then(|value| HeaderValue::try_from(value).ok());
        let mut header = header.ok_or_else(|| format!("{flag} {} must hold {form}, on one line", file.display()))?;
        header.set_sensitive(true);
        Ok(header)
    }
}
