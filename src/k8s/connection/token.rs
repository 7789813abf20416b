//! The bearer token of each request, and its renewal from a file or a plugin.

use std::{fs, sync::Arc};

use http::{HeaderValue, Request, header::AUTHORIZATION};
use kube::{client::Body, config::ExecConfig};
use tokio::sync::Mutex;
use tower::BoxError;

use super::{
    kubeconfig::given,
    plugin::{self, Credential},
};
use crate::model::{self, Seconds, Time};

const REREAD_EVERY: Seconds = 60;
/// A token this close to its end may have run out when it arrives.
const MARGIN: Seconds = 10;

pub struct Bearer {
    source: TokenSource,
    token: Mutex<Token>,
}

enum TokenSource {
    Kubeconfig,
    File(String),
    Plugin(Box<ExecConfig>),
}

struct Token {
    value: String,
    renew_at: Time,
}

impl Bearer {
    /// From a user's `token` and `tokenFile`. The file wins while it can be read.
    pub fn of(token: Option<&str>, file: Option<&str>) -> Result<Option<Self>, String> {
        let (source, token) = match (token, file) {
            (None, None) => return Ok(None),
            (Some(token), None) => (TokenSource::Kubeconfig, Token { value: token.into(), renew_at: Time::MAX }),
            (_, Some(path)) => {
                let value = read(path).or_else(|why| token.map(String::from).ok_or(why))?;
                (TokenSource::File(path.into()), Token { value, renew_at: model::now() + REREAD_EVERY })
            }
        };
        Ok(Some(Self { source, token: token.into() }))
    }

    /// Nothing if the plugin gave only a certificate.
    pub fn of_plugin(plugin: &ExecConfig, credential: &Credential) -> Option<Self> {
        Some(Self { source: TokenSource::Plugin(plugin.clone().into()), token: Token::of(credential)?.into() })
    }

    pub async fn sign(self: Arc<Self>, request: Request<Body>) -> Result<Request<Body>, BoxError> {
        // A task of its own keeps the new token when the request is given up, so that a person logs in only once.
        let token = tokio::spawn(async move { self.current().await }).await??;
        signed(request, &token)
    }

    async fn current(&self) -> Result<String, BoxError> {
        let mut token = self.token.lock().await;
        if model::now() < token.renew_at {
            return Ok(token.value.clone());
        }
        match &self.source {
            TokenSource::Kubeconfig => {}
            TokenSource::File(path) => {
                // Some remove the file once the program has started.
                let value = read(path).unwrap_or_else(|_| token.value.clone());
                *token = Token { value, renew_at: model::now() + REREAD_EVERY };
            }
            TokenSource::Plugin(plugin) => {
                let plugin = plugin.clone();
                let credential = tokio::task::spawn_blocking(move || plugin::run(&plugin)).await??;
                *token = Token::of(&credential).ok_or("the kubeconfig's exec plugin returns no token any more")?;
            }
        }
        Ok(token.value.clone())
    }
}

impl Token {
    fn of(credential: &Credential) -> Option<Self> {
        let renew_at = credential.expiration_timestamp.map_or(Time::MAX, |end| end.as_second() - MARGIN);
        Some(Self { value: given(&credential.token)?.into(), renew_at })
    }
}

fn read(path: &str) -> Result<String, String> {
    match fs::read_to_string(path) {
        Ok(token) if token.trim().is_empty() => Err(format!("the tokenFile {path} is empty")),
        outcome => outcome.map_err(|error| format!("cannot read the tokenFile {path}: {error}")),
    }
}

pub fn signed(mut request: Request<Body>, token: &str) -> Result<Request<Body>, BoxError> {
    let header = HeaderValue::try_from(format!("Bearer {}", token.trim()));
    let mut header = header.map_err(|_| "the token holds a line break or a control character")?;
    header.set_sensitive(true);
    request.headers_mut().insert(AUTHORIZATION, header);
    Ok(request)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_file_is_read_again_and_its_last_token_outlasts_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "first\n").unwrap();
        let bearer = Arc::new(Bearer::of(None, file.path().to_str()).unwrap().unwrap());
        let header_after = async |seconds| {
            bearer.token.lock().await.renew_at -= seconds;
            bearer.clone().sign(Request::new(Body::empty())).await.unwrap().headers()[AUTHORIZATION].clone()
        };
        fs::write(&file, "second\n").unwrap();
        assert_eq!(header_after(0).await, "Bearer first");
        assert_eq!(header_after(REREAD_EVERY).await, "Bearer second");
        drop(file);
        assert_eq!(header_after(REREAD_EVERY).await, "Bearer second");
    }
}
