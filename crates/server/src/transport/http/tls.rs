//! The certificate and key for HTTPS.

use std::path::Path;
use std::sync::Arc;

use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;

#[derive(Clone)]
pub struct Tls(pub(super) TlsAcceptor);

#[derive(Debug)]
pub enum TlsError {
    UnreadableCertificate(pem::Error),
    UnreadableKey(pem::Error),
    /// The cryptography library supports none of the safe protocol versions.
    Unsupported(rustls::Error),
    /// Both files were read, but they are not a certificate and its key.
    Mismatch(rustls::Error),
}

impl Tls {
    /// Reads a certificate chain and its unencrypted private key, both in PEM.
    pub fn load(certificate: &Path, key: &Path) -> Result<Self, TlsError> {
        let chain = CertificateDer::pem_file_iter(certificate)
            .and_then(Iterator::collect)
            .map_err(TlsError::UnreadableCertificate)?;
        let key = PrivateKeyDer::from_pem_file(key).map_err(TlsError::UnreadableKey)?;
        let config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()
            .map_err(TlsError::Unsupported)?
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .map_err(TlsError::Mismatch)?;
        Ok(Self(TlsAcceptor::from(Arc::new(config))))
    }
}
