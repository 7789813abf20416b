//! The kubeconfig as the home of OIDC tokens. Only the tokens change: comments, format, mode and links stay.

use std::{
    fs::{self, File, TryLockError},
    io::{Seek, Write},
    path::Path,
    time::Duration,
};

use kube::config::Kubeconfig;
use regex::bytes::{Captures, Regex};
use tower::BoxError;

use super::{super::kubeconfig::why_unreadable, ProviderConfig};

const LOCK_RETRY: Duration = Duration::from_millis(50);

/// While this lives, no other poddiag spends the same refresh token.
pub struct Store<'a> {
    path: &'a Path,
    file: File,
}

impl<'a> Store<'a> {
    pub async fn lock(path: &'a Path) -> Result<Self, BoxError> {
        let unwritable = |error| format!("new tokens could not be saved in {}: {error}", path.display());
        let file = File::options().write(true).open(path).map_err(unwritable)?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self { path, file }),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_RETRY).await,
                Err(TryLockError::Error(error)) => return Err(unwritable(error).into()),
            }
        }
    }

    /// The user's auth-provider as it is in the file now.
    pub fn settings(&self, user: &str) -> Result<ProviderConfig, String> {
        let kubeconfig = Kubeconfig::read_from(self.path).map_err(|error| why_unreadable(self.path, &error))?;
        let named = kubeconfig.auth_infos.into_iter().find(|named| named.name == user);
        let provider = named.and_then(|named| named.auth_info?.auth_provider);
        Ok(ProviderConfig(provider.ok_or_else(|| format!("it is no longer in {}", self.path.display()))?.config))
    }

    /// Asked before a token is spent, since its successor must not get lost.
    pub fn check_replaceable(&self, key: &str, value: &str) -> Result<(), BoxError> {
        if entry(key, value)?.is_match(&fs::read(self.path)?) {
            return Ok(());
        }
        let path = self.path.display();
        Err(format!("the {key} in {path} is not written as plain text. Run `kubectl version` to refresh it").into())
    }

    pub fn replace(&self, key: &str, old: &str, new: &str) -> Result<(), BoxError> {
        let content = replaced(&fs::read(self.path)?, key, old, new)?;
        // Cutting the file to length last means that a reader never finds it empty.
        let mut file = &self.file;
        file.rewind()?;
        file.write_all(&content)?;
        Ok(file.set_len(content.len() as u64)?)
    }
}

/// Matches `key: value` in YAML or JSON, and captures what comes before and after the value with its quotes.
fn entry(key: &str, value: &str) -> Result<Regex, regex::Error> {
    Regex::new(&format!(r#"({key}["']?\s*:\s*)["']?{}["']?([\s,}}]|$)"#, regex::escape(value)))
}

fn replaced(content: &[u8], key: &str, old: &str, new: &str) -> Result<Vec<u8>, BoxError> {
    // A JSON string is a YAML string too.
    let quoted = serde_json::to_vec(new)?;
    Ok(entry(key, old)?.replace_all(content, |found: &Captures| [&found[1], &quoted, &found[2]].concat()).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_token_is_replaced() {
        let cases = [
            ("name: a.b\r\nid-token: a.b # mine\r\n", "name: a.b\r\nid-token: \"$1: \\\"\" # mine\r\n"),
            ("id-token: 'a.b'", r#"id-token: "$1: \"""#),
            (r#"{"id-token":"a.b"}"#, r#"{"id-token":"$1: \""}"#),
            ("id-token: a.bc\nid-token: axb\n", "id-token: a.bc\nid-token: axb\n"),
        ];
        for (before, after) in cases {
            let content = replaced(before.as_bytes(), "id-token", "a.b", "$1: \"").unwrap();
            assert_eq!(String::from_utf8(content).unwrap(), after);
        }
    }
}
