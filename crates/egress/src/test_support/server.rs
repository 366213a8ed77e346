use std::collections::HashMap;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use http::HeaderMap;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::server::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use parking_lot::Mutex;
use tempfile::NamedTempFile;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

pub const HTTP1: &[u8] = b"http/1.1";
pub const HTTP2: &[u8] = b"h2";
const NAMES: [&str; 6] =
    ["api.example", "auth.example", "cdn.example", "git.example", "other.example", "public.test"];

#[derive(Clone, Debug)]
pub struct Seen {
    pub method: String,
    pub host: String,
    pub path: String,
    pub version: http::Version,
    pub headers: HeaderMap,
    /// The first megabyte.
    pub body: String,
    pub body_length: usize,
}

impl Seen {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("-", |value| value.to_str().unwrap())
    }

    pub fn form(&self) -> HashMap<String, String> {
        url::form_urlencoded::parse(self.body.as_bytes()).into_owned().collect()
    }
}

pub struct Reply {
    response: http::Response<UnsyncBoxBody<Bytes, Infallible>>,
    gate: Option<Arc<Semaphore>>,
}

pub fn reply(status: u16, body: impl Into<Bytes>) -> Reply {
    let response = http::Response::builder().status(status).body(Full::new(body.into()).boxed_unsync());
    Reply { response: response.unwrap(), gate: None }
}

pub fn streamed(chunks: impl Stream<Item = Bytes> + Send + 'static) -> Reply {
    let body = StreamBody::new(chunks.map(|chunk| Ok(Frame::data(chunk))));
    Reply { response: http::Response::new(body.boxed_unsync()), gate: None }
}

pub fn in_chunks(bytes: &[u8], size: usize) -> Reply {
    streamed(stream::iter(bytes.chunks(size).map(Bytes::copy_from_slice).collect::<Vec<_>>()))
}

pub fn redirect(status: u16, location: &str) -> Reply {
    reply(status, "").header("location", location)
}

impl Reply {
    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.response.headers_mut().insert(name, value.parse().unwrap());
        self
    }

    /// Held back until the gate has a permit.
    pub fn behind(self, gate: &Arc<Semaphore>) -> Self {
        Self { gate: Some(gate.clone()), ..self }
    }
}

pub struct Server {
    pub address: SocketAddr,
    pub ca_file: NamedTempFile,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Server {
    pub async fn start(
        protocol: &'static [u8],
        handler: impl Fn(&Seen) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let (acceptor, ca_file) = certify(protocol);
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Self { address: listener.local_addr().unwrap(), ca_file, seen: Arc::default() };
        let (log, handler) = (server.seen.clone(), Arc::new(handler));
        let service = hyper::service::service_fn(move |request| {
            let (log, handler) = (log.clone(), handler.clone());
            async move {
                let seen = receive(request).await?;
                log.lock().push(seen.clone());
                let Reply { response, gate } = handler(&seen);
                if let Some(gate) = gate {
                    drop(gate.acquire().await);
                }
                Ok::<_, hyper::Error>(response)
            }
        });
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                stream.set_nodelay(true).unwrap();
                let (handshake, service) = (acceptor.accept(stream), service.clone());
                tokio::spawn(async move {
                    let stream = TokioIo::new(handshake.await.ok()?);
                    match protocol {
                        HTTP2 => http2::Builder::new(TokioExecutor::new())
                            .serve_connection(stream, service)
                            .await
                            .ok(),
                        _ => http1::Builder::new().serve_connection(stream, service).await.ok(),
                    }
                });
            }
        });
        server
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().clone()
    }

    pub fn seen_at(&self, path: &str) -> Vec<Seen> {
        self.seen().into_iter().filter(|seen| seen.path == path).collect()
    }

    pub async fn until_seen(&self, path: &str, times: usize) {
        while self.seen_at(path).len() < times {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    }
}

async fn receive(request: http::Request<Incoming>) -> hyper::Result<Seen> {
    let (head, mut incoming) = request.into_parts();
    let (mut body, mut body_length) = (Vec::new(), 0);
    while let Some(frame) = incoming.frame().await {
        let data = frame?.into_data().unwrap_or_default();
        body_length += data.len();
        if body_length <= 1 << 20 {
            body.extend_from_slice(&data);
        }
    }
    Ok(Seen {
        method: head.method.to_string(),
        host: head.uri.host().unwrap_or_else(|| head.headers["host"].to_str().unwrap()).into(),
        path: head.uri.path().into(),
        version: head.version,
        headers: head.headers,
        body: String::from_utf8_lossy(&body).into(),
        body_length,
    })
}

fn certify(protocol: &[u8]) -> (tokio_rustls::TlsAcceptor, NamedTempFile) {
    let mut authority = rcgen::CertificateParams::default();
    authority.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    authority.distinguished_name.push(rcgen::DnType::CommonName, "Test CA");
    let authority =
        rcgen::CertifiedIssuer::self_signed(authority, rcgen::KeyPair::generate().unwrap()).unwrap();
    let key = rcgen::KeyPair::generate().unwrap();
    let leaf =
        rcgen::CertificateParams::new(NAMES.map(String::from)).unwrap().signed_by(&key, &authority).unwrap();
    let key = rustls::pki_types::PrivatePkcs8KeyDer::from(key.serialize_der());
    #[allow(deprecated, reason = "ring is the only provider in the build")]
    let config = rustls::ServerConfig::builder().with_no_client_auth();
    let mut config = config.with_single_cert(vec![leaf.der().clone()], key.into()).unwrap();
    config.alpn_protocols = vec![protocol.into()];
    let ca_file = NamedTempFile::new().unwrap();
    std::fs::write(&ca_file, authority.pem()).unwrap();
    (Arc::new(config).into(), ca_file)
}
