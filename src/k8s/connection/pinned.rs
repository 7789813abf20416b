//! Trusts a server whose own certificate is among the kubeconfig's authorities, as Go does.
//!
//! rustls trusts only what an authority has issued, and refuses a self-signed certificate that is marked as a CA.

use std::sync::Arc;

use rustls::{
    CertificateError, DigitallySignedStruct, Error, OtherError, RootCertStore, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_name,
    },
    crypto::CryptoProvider,
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::ParsedCertificate,
};
use tower::BoxError;

#[derive(Debug)]
pub struct Verifier {
    authorities: Vec<Vec<u8>>,
    by_issuer: Arc<WebPkiServerVerifier>,
}

impl Verifier {
    pub fn new(authorities: &[Vec<u8>], provider: Arc<CryptoProvider>) -> Result<Self, BoxError> {
        let mut roots = RootCertStore::empty();
        for authority in authorities {
            roots.add(authority.as_slice().into())?;
        }
        let by_issuer = WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build()?;
        Ok(Self { authorities: authorities.to_vec(), by_issuer })
    }
}

/// The dates are checked before either of these is found, so an expired certificate has another error.
fn lacks_only_an_issuer(error: &CertificateError) -> bool {
    match error {
        CertificateError::UnknownIssuer => true,
        CertificateError::Other(OtherError(other)) => other.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity),
        _ => false,
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if !self.authorities.iter().any(|authority| **authority == **certificate) {
            return self.by_issuer.verify_server_cert(certificate, intermediates, name, ocsp, now);
        }
        match self.by_issuer.verify_server_cert(certificate, &[], name, ocsp, now) {
            Err(Error::InvalidCertificate(error)) if lacks_only_an_issuer(&error) => {
                verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            outcome => outcome,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.by_issuer.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.by_issuer.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.by_issuer.supported_verify_schemes()
    }
}
