use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{CertificateError, ClientConfig, RootCertStore};
use rustls_platform_verifier::Verifier;
use tokio::sync::OnceCell;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use url::Host;

use super::Stream;
use crate::NetError;

pub(crate) const HTTP2: &[u8] = b"h2";
pub(crate) const HTTP1: &[u8] = b"http/1.1";

/// Reading the roots takes a while, so it waits for the first connection.
pub(crate) struct Tls {
    ca_file: Option<PathBuf>,
    connector: OnceCell<TlsConnector>,
}

impl Tls {
    pub(super) fn new(ca_file: Option<PathBuf>) -> Self {
        Self { ca_file, connector: OnceCell::new() }
    }

    pub(crate) async fn secure(
        &self,
        stream: Stream,
        host: &Host,
        protocols: &[&[u8]],
    ) -> Result<TlsStream<Stream>, NetError> {
        let failed = |cause: String| NetError::Tls { host: host.to_string(), cause };
        let name = match host {
            Host::Domain(name) => ServerName::try_from(name.clone()).map_err(|e| failed(e.to_string()))?,
            Host::Ipv4(address) => (*address).into(),
            Host::Ipv6(address) => (*address).into(),
        };
        let connector = self.connector.get_or_try_init(|| self.load()).await?;
        let protocols = protocols.iter().map(|protocol| protocol.to_vec()).collect();
        connector.with_alpn(protocols).connect(name, stream).await.map_err(|error| {
            match error.get_ref().and_then(|inner| inner.downcast_ref()) {
                Some(rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer)) => {
                    NetError::UntrustedCertificate { host: host.to_string() }
                }
                _ => failed(error.to_string()),
            }
        })
    }

    pub(super) async fn check(&self) -> Result<Option<PathBuf>, NetError> {
        self.connector.get_or_try_init(|| self.load()).await.map(|_| self.ca_file.clone())
    }

    async fn load(&self) -> Result<TlsConnector, NetError> {
        let ca_file = self.ca_file.clone();
        let loading = tokio::task::spawn_blocking(move || configure(ca_file.as_deref()));
        let config = loading.await.expect("loading roots does not panic");
        Ok(Arc::new(config.map_err(|error| NetError::Roots(error.to_string()))?).into())
    }
}

fn configure(ca_file: Option<&Path>) -> Result<ClientConfig, Box<dyn std::error::Error + Send + Sync>> {
    let mut roots = Vec::new();
    if let Some(ca_file) = ca_file {
        roots = CertificateDer::pem_file_iter(ca_file)?.collect::<Result<_, _>>()?;
        if roots.is_empty() {
            return Err("the file holds no PEM certificate".into());
        }
        // With SSL_CERT_FILE set, the verifier reads that file in place of the system's store.
        #[cfg(target_os = "linux")]
        roots.extend(rustls_native_certs::load_certs_from_paths(None, Some("/etc/ssl/certs".as_ref())).certs);
        // One odd certificate in a bundle must not cost all the others.
        roots.retain(|root| RootCertStore::empty().add(root.clone()).is_ok());
    }
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but needs no large C build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let verifier = Verifier::new_with_extra_roots(roots, provider.clone())?;
    Ok(ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth())
}
