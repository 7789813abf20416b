//! Finds the cluster and connects to it as kubectl does.

mod client;
mod kubeconfig;
mod oidc;
mod pinned;
mod plugin;
mod proxy;
mod tls;
mod token;

use std::path::Path;

use kube::{Client, Config};

use self::kubeconfig::KubeconfigFiles;
pub use self::kubeconfig::paths as kubeconfig_paths;
use crate::{error::Error, text};

/// From this kubeconfig or the usual ones, or else from the pod's service account.
pub async fn load_config(kubeconfig: Option<&Path>, context: Option<&str>) -> Result<Config, Error> {
    let files = KubeconfigFiles::read(kubeconfig)?;
    let chosen = context.filter(|name| !name.is_empty());
    let Some(context) = chosen.or(files.current_context()) else {
        if kubeconfig.is_some() || std::env::var_os("KUBERNETES_SERVICE_HOST").is_none() {
            return Err(Error::NoConfig(files.why_no_context()));
        }
        // This never uses a proxy: a pod's HTTPS_PROXY is the way out of the cluster, for webhooks.
        return Config::incluster().map_err(|error| Error::NoConfig(text::error_chain(&error)));
    };
    let config = files.config(context)?;
    // A login that has run out is found here, so that it is not taken for an API server that is down.
    if let Some(login) = oidc::Login::of(&config.auth_info) {
        login.id_token().await?;
    }
    Ok(config)
}

pub fn current_context(kubeconfig: Option<&Path>) -> Option<String> {
    KubeconfigFiles::read(kubeconfig).ok()?.current_context().map(Into::into)
}

pub fn client_for(config: Config) -> Result<Client, Error> {
    client::build(config)
        .map_err(|error| Error::Api { action: "set up the client".into(), why: text::error_chain(&*error) })
}

/// The API server's address for a person to read, with the proxy on the way to it.
pub fn describe_server(config: &Config) -> String {
    let server = text::sanitize(&config.cluster_url.to_string());
    match &config.proxy_url {
        Some(url) => format!("{server} through the proxy {}", proxy::name(url)),
        None => server,
    }
}

/// Makes sure that the API server answers and accepts our credentials.
pub async fn reach(client: &Client, server: &str) -> Result<(), Error> {
    let Err(error) = super::server_version(client, super::TIMEOUT).await else { return Ok(()) };
    let why = match error.code {
        Some(400) if error.message.contains("HTTP request to an HTTPS server") => {
            "it speaks HTTPS, so the server in the kubeconfig must start with https://".into()
        }
        Some(code) => format!("it answered {code} {error}"),
        None => error.message,
    };
    Err(Error::Unreachable { server: text::sanitize(server), why })
}
