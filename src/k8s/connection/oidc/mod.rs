//! The `oidc` auth-provider: keeps the id-token fresh.
//!
//! Many issuers take a refresh token only once. kube's `oidc` feature keeps the next one in memory, which logs
//! kubectl out. So the tokens live in the kubeconfig, where each program finds what the other has saved.

mod issuer;
mod store;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use http::Request;
use kube::{client::Body, config::AuthInfo};
use tokio::sync::Mutex;
use tower::BoxError;

use self::store::Store;
use crate::{error::Error, text};

const ID_TOKEN: &str = "id-token";
const REFRESH_TOKEN: &str = "refresh-token";
/// Keys that we add in memory, since `Config` has no other place for where a user came from.
const ORIGIN_FILE: &str = "poddiag-file";
const ORIGIN_USER: &str = "poddiag-user";
/// A token this close to its end may have run out when it arrives.
const MARGIN_SECONDS: f64 = 10.0;

/// The `config` of an auth-provider.
struct ProviderConfig(HashMap<String, String>);

impl ProviderConfig {
    fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    fn require(&self, key: &str) -> Result<&str, String> {
        self.get(key).ok_or_else(|| format!("its auth-provider has no {key}. Log in again"))
    }
}

/// Remembers where an OIDC user is defined, so that new tokens can be saved there.
pub fn note_origin(user: &mut AuthInfo, file: &Path, name: &str) {
    if let Some(provider) = user.auth_provider.as_mut().filter(|provider| provider.name == "oidc") {
        provider.config.insert(ORIGIN_FILE.into(), file.display().to_string());
        provider.config.insert(ORIGIN_USER.into(), name.into());
    }
}

pub struct Login {
    file: PathBuf,
    user: String,
    id_token: Mutex<String>,
}

impl Login {
    /// Nothing for a user who logs in another way.
    pub fn of(user: &AuthInfo) -> Option<Arc<Self>> {
        let settings = &user.auth_provider.as_ref()?.config;
        Some(Arc::new(Self {
            file: settings.get(ORIGIN_FILE)?.into(),
            user: settings.get(ORIGIN_USER)?.clone(),
            id_token: Mutex::new(settings.get(ID_TOKEN).cloned().unwrap_or_default()),
        }))
    }

    pub async fn sign(self: Arc<Self>, request: Request<Body>) -> Result<Request<Body>, BoxError> {
        // A task of its own goes on to save the new tokens when the request is given up.
        let token = tokio::spawn(async move { self.id_token().await }).await??;
        super::token::signed(request, &token)
    }

    pub async fn id_token(&self) -> Result<String, Error> {
        let mut token = self.id_token.lock().await;
        if !is_fresh(&token) {
            let failed = |error: BoxError| Error::Login { user: self.user.clone(), why: text::error_chain(&*error) };
            *token = self.refresh().await.map_err(failed)?;
        }
        Ok(token.clone())
    }

    async fn refresh(&self) -> Result<String, BoxError> {
        let store = Store::lock(&self.file).await?;
        let settings = store.settings(&self.user)?;
        if let Some(saved) = settings.get(ID_TOKEN).filter(|token| is_fresh(token)) {
            return Ok(saved.into());
        }
        let refresh_token = settings.require(REFRESH_TOKEN)?;
        store.check_replaceable(REFRESH_TOKEN, refresh_token)?;

        let tokens = issuer::refresh(&settings).await?;
        for (key, new) in [(REFRESH_TOKEN, &tokens.refresh_token), (ID_TOKEN, &tokens.id_token)] {
            if let (Some(old), Some(new)) = (settings.get(key), super::kubeconfig::given(new)) {
                store.replace(key, old, new)?;
            }
        }
        Ok(tokens.id_token.ok_or("the issuer sent no id_token. Log in again, with the scope openid")?)
    }
}

/// Goes by the `exp` claim. The API server checks the rest.
fn is_fresh(id_token: &str) -> bool {
    let expiry = || {
        let claims = BASE64_URL_SAFE_NO_PAD.decode(id_token.split('.').nth(1)?).ok()?;
        serde_json::from_slice::<serde_json::Value>(&claims).ok()?["exp"].as_f64()
    };
    expiry().is_some_and(|expiry| expiry > crate::model::now() as f64 + MARGIN_SECONDS)
}
