//! Puts the client together from kube's layers.
//!
//! kube's ready-made client has no place for a SOCKS password, a pinned or X.509 v1 certificate, or a saved OIDC login.

use std::{sync::Arc, time::Duration};

use http::Request;
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder};
use hyper_timeout::TimeoutConnector;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::{
    Client, Config,
    client::{Body, ConfigExt, retry::RetryPolicy},
    config::AuthInfo,
};
use tower::{BoxError, ServiceBuilder, filter::AsyncFilterLayer, retry::RetryLayer};

use super::{
    kubeconfig::{given, given_secret},
    oidc::Login,
    plugin, proxy,
    tls::{self, ClientCertificate},
    token::Bearer,
};
use crate::text;

/// Shorter than `reach` waits, so that the error about a silent proxy is one that names it.
const PROXY_TIMEOUT: Duration = Duration::from_secs(9);
/// A storm opens dozens of connections, and by default each would keep a buffer of up to 400 KiB.
const IDLE_CONNECTIONS: usize = 24;
/// The headers of an answer must fit in it.
const BUFFER_BYTES: usize = 16 << 10;

pub fn build(mut config: Config) -> Result<Client, BoxError> {
    let login = Login::of(&config.auth_info);
    let (bearer, identity) = credentials(&config.auth_info)?;
    // What is left to kube is a password, and the auth-providers other than oidc.
    config.auth_info.exec = None;
    let others = if login.is_none() && bearer.is_none() { config.auth_layer()? } else { None };
    let bearer =
        bearer.map(Arc::new).map(|it| AsyncFilterLayer::new(move |request: Request<Body>| it.clone().sign(request)));
    let login = login.map(|login| AsyncFilterLayer::new(move |request: Request<Body>| login.clone().sign(request)));
    let transport = hyper_util::client::legacy::Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .pool_max_idle_per_host(IDLE_CONNECTIONS)
        .http1_max_buf_size(BUFFER_BYTES)
        .build::<_, Body>(connector(&config, identity)?);
    let proxy_name = config.proxy_url.as_ref().map(proxy::name);

    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.default_retry.then(|| RetryLayer::new(RetryPolicy::server_retry())))
        .option_layer(others)
        .option_layer(bearer)
        .option_layer(login)
        .layer(config.extra_headers_layer()?)
        .map_err(move |error| naming_proxy(error, proxy_name.as_deref()))
        .service(transport);
    Ok(Client::new(service, config.default_namespace))
}

/// As with kubectl, the plugin is run only for a user who has no other credentials.
fn credentials(user: &AuthInfo) -> Result<(Option<Bearer>, Option<ClientCertificate>), BoxError> {
    let (bearer, identity) =
        (Bearer::of(given_secret(&user.token), given(&user.token_file))?, ClientCertificate::of_user(user)?);
    match &user.exec {
        Some(plugin) if bearer.is_none() && identity.is_none() && user.username.is_none() => {
            let credential = plugin::run(plugin)?;
            Ok((Bearer::of_plugin(plugin, &credential), ClientCertificate::of_plugin(&credential)?))
        }
        _ => Ok((bearer, identity)),
    }
}

fn connector(
    config: &Config,
    identity: Option<ClientCertificate>,
) -> Result<TimeoutConnector<HttpsConnector<proxy::Connector>>, BoxError> {
    let tls = tls::client_config(config, identity)?;
    let route = proxy::connector(config.proxy_url.as_ref(), &config.cluster_url, &tls)?;
    let mut https = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
    if let Some(name) = &config.tls_server_name {
        let name = name.clone().try_into().map_err(|_| "tls-server-name is no host name")?;
        https = https.with_server_name_resolver(FixedServerNameResolver::new(name));
    }
    let mut connector = TimeoutConnector::new(https.enable_http1().wrap_connector(route));
    connector.set_connect_timeout(if config.proxy_url.is_some() {
        Some(PROXY_TIMEOUT)
    } else {
        config.connect_timeout
    });
    connector.set_read_timeout(config.read_timeout);
    connector.set_write_timeout(config.write_timeout);
    Ok(connector)
}

fn naming_proxy(error: hyper_util::client::legacy::Error, proxy: Option<&str>) -> BoxError {
    match proxy {
        Some(proxy) => format!("through the proxy {proxy}: {}", text::error_chain(&error)).into(),
        None => error.into(),
    }
}
