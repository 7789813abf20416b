//! Trades a refresh token for new tokens.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{Request, StatusCode, Uri, header};
use kube::Config;
use serde::Deserialize;
use serde_json::Value;
use tower::BoxError;

use super::{
    super::{client, kubeconfig::data_or_file, proxy, tls},
    ProviderConfig, REFRESH_TOKEN,
};
use crate::text;

const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Deserialize)]
pub struct Tokens {
    pub id_token: Option<String>,
    pub refresh_token: Option<String>,
}

pub async fn refresh(settings: &ProviderConfig) -> Result<Tokens, BoxError> {
    let url = settings.require("idp-issuer-url")?.trim_end_matches('/');
    let data = settings.get("idp-certificate-authority-data");
    let pem = data_or_file("idp-certificate-authority", data, settings.get("idp-certificate-authority"))?;
    let issuer = Issuer { authorities: pem.as_deref().map(tls::authorities).transpose()? };

    let discovery = Request::get(format!("{url}/.well-known/openid-configuration")).body(Vec::new())?;
    let (status, metadata) = issuer.ask(discovery).await?;
    let endpoint = metadata["token_endpoint"].as_str();
    let endpoint = endpoint.ok_or_else(|| format!("{url} answered {status} and named no token_endpoint"))?;

    // Issuers differ in where they want the client's secret, and kubectl tries both places in this order.
    let (mut status, mut answer) = issuer.ask(token_request(endpoint, settings, CredentialsPlace::Header)?).await?;
    if !status.is_success() {
        (status, answer) = issuer.ask(token_request(endpoint, settings, CredentialsPlace::Form)?).await?;
    }
    if !status.is_success() {
        // The description that comes with the code may quote the token.
        let code = answer["error"].as_str().map(|code| format!(" ({})", text::one_line(code, 64))).unwrap_or_default();
        let advice = if status.is_client_error() { "Log in again" } else { "Try again later" };
        return Err(format!("{url} answered {status}{code}. {advice}").into());
    }
    serde_json::from_value(answer).map_err(|_| format!("{url} answered with no tokens").into())
}

enum CredentialsPlace {
    Header,
    Form,
}

fn token_request(
    endpoint: &str,
    settings: &ProviderConfig,
    place: CredentialsPlace,
) -> Result<Request<Vec<u8>>, BoxError> {
    let (id, secret) = (settings.require("client-id")?, settings.get("client-secret"));
    let mut request = Request::post(endpoint).header(header::CONTENT_TYPE, "application/x-www-form-urlencoded");
    let mut form = vec![("grant_type", "refresh_token"), ("refresh_token", settings.require(REFRESH_TOKEN)?)];
    match place {
        CredentialsPlace::Header => {
            let encode = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
            let pair = format!("{}:{}", encode(id), encode(secret.unwrap_or_default()));
            request = request.header(header::AUTHORIZATION, format!("Basic {}", BASE64_STANDARD.encode(pair)));
        }
        CredentialsPlace::Form => {
            form.push(("client_id", id));
            form.extend(secret.map(|secret| ("client_secret", secret)));
        }
    }
    Ok(request.body(form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish().into_bytes())?)
}

struct Issuer {
    /// The system's, if none.
    authorities: Option<Vec<Vec<u8>>>,
}

impl Issuer {
    /// An answer that is not JSON comes back as null.
    async fn ask(&self, request: Request<Vec<u8>>) -> Result<(StatusCode, Value), BoxError> {
        let url = request.uri().clone();
        let mut origin = url.clone().into_parts();
        origin.path_and_query = Some("/".parse()?);
        let mut config = Config::new(Uri::from_parts(origin)?);
        config.root_cert = self.authorities.clone();
        config.proxy_url = proxy::from_environment(&url)?;
        config.default_retry = false;
        let client = client::build(config)?;

        let exchange = async {
            let response = client.send(request.map(Into::into)).await?;
            Ok::<_, kube::Error>((response.status(), response.into_body().collect_bytes().await?))
        };
        match tokio::time::timeout(TIMEOUT, exchange).await {
            Ok(Ok((status, body))) => Ok((status, serde_json::from_slice(&body).unwrap_or_default())),
            Ok(Err(error)) => Err(format!("cannot reach {url}: {}", text::error_chain(&error)).into()),
            Err(_) => Err(format!("{url} gave no answer within {}s", TIMEOUT.as_secs()).into()),
        }
    }
}
