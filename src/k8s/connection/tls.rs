//! The certificates of a connection.

use std::sync::Arc;

use kube::{Config, client::ConfigExt, config::AuthInfo};
use rustls::{
    ClientConfig, InconsistentKeys,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    sign::{CertifiedKey, SingleCertAndKey},
};
use tower::BoxError;

use super::{
    kubeconfig::{data_or_file, given, given_secret},
    pinned,
    plugin::Credential,
};

/// The certificates of a CA bundle, as `Config::root_cert` takes them.
pub fn authorities(pem: &[u8]) -> Result<Vec<Vec<u8>>, String> {
    Ok(certificates(pem, "certificate authority")?.iter().map(|certificate| certificate.to_vec()).collect())
}

fn certificates(pem: &[u8], what: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>() {
        Ok(certificates) if !certificates.is_empty() => Ok(certificates),
        _ => Err(format!("the {what} is not a PEM certificate")),
    }
}

/// kube's settings, but for a pinned server, and for a client certificate in X.509 v1, such as MicroK8s issues.
pub fn client_config(config: &Config, identity: Option<ClientCertificate>) -> Result<ClientConfig, BoxError> {
    let mut without_user = config.clone();
    without_user.auth_info = AuthInfo::default();
    let mut tls = without_user.rustls_client_config()?;

    // In a pod the authority is a file, which kube's verifier reads again when it is rotated.
    let is_verified_by_kubeconfig = !config.accept_invalid_certs && config.root_cert_file.is_none();
    if let Some(authorities) = config.root_cert.as_ref().filter(|_| is_verified_by_kubeconfig) {
        let verifier = pinned::Verifier::new(authorities, tls.crypto_provider().clone())?;
        tls.dangerous().set_certificate_verifier(Arc::new(verifier));
    }
    if let Some(ClientCertificate { chain, key }) = identity {
        let identity = CertifiedKey::new(chain, tls.crypto_provider().key_provider.load_private_key(key)?);
        // Any other error says that rustls cannot read the certificate. Only the API server has to.
        if identity.keys_match() == Err(InconsistentKeys::KeyMismatch.into()) {
            return Err("the client-key does not belong to the client-certificate".into());
        }
        tls.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(identity));
    }
    Ok(tls)
}

/// A client certificate and its key.
pub struct ClientCertificate {
    chain: Vec<CertificateDer<'static>>,
    key: PrivateKeyDer<'static>,
}

impl ClientCertificate {
    pub fn of_user(user: &AuthInfo) -> Result<Option<Self>, String> {
        let chain =
            data_or_file("client-certificate", given(&user.client_certificate_data), given(&user.client_certificate))?;
        let Some(chain) = chain else { return Ok(None) };
        let key = data_or_file("client-key", given_secret(&user.client_key_data), given(&user.client_key))?;
        Self::from_pem(&chain, &key.ok_or("the client-certificate has no client-key")?).map(Some)
    }

    pub fn of_plugin(credential: &Credential) -> Result<Option<Self>, String> {
        let pair = given(&credential.client_certificate_data).zip(given(&credential.client_key_data));
        let identity = pair.map(|(chain, key)| Self::from_pem(chain.as_bytes(), key.as_bytes())).transpose();
        identity.map_err(|why| format!("in the answer of the kubeconfig's exec plugin, {why}"))
    }

    fn from_pem(chain: &[u8], key: &[u8]) -> Result<Self, String> {
        let key = PrivateKeyDer::from_pem_slice(key).map_err(|_| "the client-key is not an unencrypted PEM key")?;
        Ok(Self { chain: certificates(chain, "client-certificate")?, key })
    }
}
