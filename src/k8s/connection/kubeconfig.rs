//! Finds and reads kubeconfig files by kubectl's rules.
//!
//! kube's own loader fails on a missing file in KUBECONFIG and on a NO_PROXY with a comma too many.

use std::{
    env, fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Uri;
use kube::{
    Config,
    config::{AuthInfo, Cluster, Context, Kubeconfig, KubeconfigError},
};
use secrecy::{ExposeSecret, SecretString};
use tower::BoxError;

use super::{oidc, proxy, tls};
use crate::{error::Error, text};

/// The files in the order of their precedence: the first to define a name wins.
#[derive(Default)]
pub struct KubeconfigFiles {
    found: Vec<(PathBuf, Kubeconfig)>,
    missing: Vec<PathBuf>,
}

impl KubeconfigFiles {
    /// The file of `--kubeconfig` must exist. Those of KUBECONFIG need not.
    pub fn read(flag: Option<&Path>) -> Result<Self, Error> {
        let mut files = Self::default();
        for path in paths(flag) {
            match Kubeconfig::read_from(&path) {
                Ok(file) => files.found.push((path, file)),
                Err(KubeconfigError::ReadConfig(error, _)) if flag.is_none() && error.kind() == ErrorKind::NotFound => {
                    files.missing.push(path);
                }
                Err(error) => return Err(Error::NoConfig(why_unreadable(&path, &error))),
            }
        }
        Ok(files)
    }

    pub fn current_context(&self) -> Option<&str> {
        self.found.iter().find_map(|(_, file)| given(&file.current_context))
    }

    pub fn why_no_context(&self) -> String {
        let found = self.found.iter().map(|(path, _)| format!("{} has no current-context", path.display()));
        let reasons: Vec<String> = found.chain(self.missing_files()).collect();
        if reasons.is_empty() { "there is no kubeconfig".into() } else { reasons.join(", ") }
    }

    pub fn config(&self, context: &str) -> Result<Config, Error> {
        let unusable = |error: BoxError| Error::Context { context: context.into(), why: text::error_chain(&*error) };
        self.resolve(context).map_err(unusable)
    }

    fn resolve(&self, context: &str) -> Result<Config, BoxError> {
        let context = self.context(context)?;
        let cluster = self.cluster(&context.cluster)?;
        let server = given(&cluster.server).ok_or("its cluster has no server")?;

        let mut config = Config::new(server_url(server)?);
        if let Some(namespace) = given(&context.namespace) {
            config.default_namespace = namespace.into();
        }
        config.proxy_url = match given(&cluster.proxy_url) {
            Some(url) => Some(proxy::parse(url, "proxy-url")?),
            None => proxy::from_environment(&config.cluster_url)?,
        };
        let authority = (given(&cluster.certificate_authority_data), given_path(&cluster.certificate_authority));
        if let Some(pem) = data_or_file("certificate-authority", authority.0, authority.1)? {
            config.root_cert = Some(tls::authorities(&pem)?);
        }
        config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or(false);
        config.tls_server_name = given(&cluster.tls_server_name).map(Into::into);
        config.auth_info = given(&context.user).and_then(|name| self.user(name)).unwrap_or_default();
        if config.cluster_url.scheme_str() == Some("http") {
            config.auth_info = without_credentials(config.auth_info);
        }
        if let Some(plugin) = config.auth_info.exec.as_mut().filter(|plugin| plugin.provide_cluster_info) {
            plugin.cluster = Some(cluster.try_into()?);
        }
        Ok(config)
    }

    fn context(&self, name: &str) -> Result<&Context, String> {
        let mut contexts = self.found.iter().flat_map(|(_, file)| &file.contexts);
        let context = contexts.find(|named| named.name == name).and_then(|named| named.context.as_ref());
        context.ok_or_else(|| self.not_defined("it"))
    }

    fn cluster(&self, name: &str) -> Result<&Cluster, String> {
        let mut clusters = self.found.iter().flat_map(|(_, file)| &file.clusters);
        let cluster = clusters.find(|named| named.name == name).and_then(|named| named.cluster.as_ref());
        cluster.ok_or_else(|| self.not_defined(&format!("its cluster {name}")))
    }

    fn user(&self, name: &str) -> Option<AuthInfo> {
        self.found.iter().find_map(|(path, file)| {
            let mut user = file.auth_infos.iter().find(|named| named.name == name)?.auth_info.clone()?;
            oidc::note_origin(&mut user, path, name);
            drop_empty_fields(&mut user);
            Some(user)
        })
    }

    fn not_defined(&self, what: &str) -> String {
        let missing: String = self.missing_files().map(|file| format!(", and {file}")).collect();
        format!("no kubeconfig defines {what}{missing}. See `kubectl config get-contexts`")
    }

    fn missing_files(&self) -> impl Iterator<Item = String> {
        self.missing.iter().map(|path| format!("{} does not exist", path.display()))
    }
}

pub fn paths(flag: Option<&Path>) -> Vec<PathBuf> {
    flag.map_or_else(default_paths, |path| vec![path.to_owned()])
}

fn default_paths() -> Vec<PathBuf> {
    match env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
        Some(list) => env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()).collect(),
        None => env::home_dir().map(|home| home.join(".kube/config")).into_iter().collect(),
    }
}

/// kubectl takes a server without a scheme for plain HTTP, whatever else its cluster says.
fn server_url(server: &str) -> Result<Uri, &'static str> {
    let url = if server.contains("://") { server.parse() } else { format!("http://{server}").parse() };
    let is_usable = |url: &Uri| {
        matches!(url.scheme_str(), Some("http" | "https")) && url.host().is_some_and(|host| !host.is_empty())
    };
    url.ok().filter(is_usable).ok_or("its server is no URL such as https://api.example.com:6443")
}

/// Like kubectl, poddiag sends none in the clear.
fn without_credentials(user: AuthInfo) -> AuthInfo {
    let AuthInfo { impersonate, impersonate_uid, impersonate_groups, impersonate_user_extra, .. } = user;
    AuthInfo { impersonate, impersonate_uid, impersonate_groups, impersonate_user_extra, ..AuthInfo::default() }
}

/// kube would take an empty `token` for the user's credentials, and look no further.
fn drop_empty_fields(user: &mut AuthInfo) {
    user.token = given_secret(&user.token).map(Into::into);
    user.username = given(&user.username).map(Into::into);
    user.impersonate = given(&user.impersonate).map(Into::into);
    for path in [&mut user.token_file, &mut user.client_certificate, &mut user.client_key] {
        *path = given_path(path).map(Into::into);
    }
}

pub fn why_unreadable(path: &Path, error: &KubeconfigError) -> String {
    let path = path.display();
    match error {
        KubeconfigError::ReadConfig(error, _) => format!("cannot read {path}: {error}"),
        // The parser would quote the lines around the fault, which hold keys and tokens.
        KubeconfigError::Parse(error) => format!("{path} is no kubeconfig: {}", error.without_snippet()),
        other => format!("{path} is no kubeconfig: {other}"),
    }
}

/// kubectl writes an empty string for a field that is not set.
pub fn given(field: &Option<String>) -> Option<&str> {
    field.as_deref().filter(|value| !value.is_empty())
}

pub fn given_secret(field: &Option<SecretString>) -> Option<&str> {
    field.as_ref().map(ExposeSecret::expose_secret).filter(|value| !value.is_empty())
}

/// kube resolves an empty path to the kubeconfig's folder.
fn given_path(field: &Option<String>) -> Option<&str> {
    given(field).filter(|path| !path.ends_with('/'))
}

/// A certificate or key, which is either in base64 under `FIELD-data` or in the file named under `FIELD`.
pub fn data_or_file(field: &str, data: Option<&str>, path: Option<&str>) -> Result<Option<Vec<u8>>, String> {
    let content = match (data, path) {
        (Some(data), _) => {
            let unwrapped: String = data.split_whitespace().collect();
            BASE64_STANDARD.decode(unwrapped).map_err(|_| format!("{field}-data is not base64"))?
        }
        (None, Some(path)) => fs::read(path).map_err(|error| format!("cannot read the {field} {path}: {error}"))?,
        (None, None) => return Ok(None),
    };
    Ok(Some(content))
}
