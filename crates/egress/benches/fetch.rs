//! What a warm plugin fetch adds to the HTTP client underneath it: `cargo bench -p alcove-egress`.
//!
//! The plugin's side runs from the page's JSON to the reply's JSON, with the guard, a secret and masking.

use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

use alcove_contract::{Inject, Network, NetworkSecret, SecretSource};
use alcove_egress::test_support::{HTTP1, Server, TestDialer, reply};
use alcove_egress::*;
use bytes::Bytes;
use http_body_util::{BodyExt, Empty};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper_util::rt::TokioIo;
use rustls::pki_types::{CertificateDer, pem::PemObject};
use tokio::net::TcpStream;

const HOST: &str = "api.example";
const KEY: &str = "sk-bench-0123456789";
const BODY: &str = "a reply of a kilobyte or so, made of this text many times over. ";
const ROUNDS: usize = 2000;

struct Declared;

impl Policy for Declared {
    type Refusal = &'static str;

    async fn reach(&self, _host: &str) -> Result<Reach, &'static str> {
        Ok(Reach::Named)
    }

    async fn allow_private(&self, _host: &str) -> Result<(), &'static str> {
        Err("private-address")
    }

    fn may_send(&self, _credential: &Credential, _host: &str) -> Result<bool, &'static str> {
        Ok(true)
    }

    fn confirm(&self, _hop: Hop<'_>) -> Result<(), &'static str> {
        Ok(())
    }
}

async fn plugin_with_key(server: &Server) -> (PluginCredentials, Network) {
    let dialer = Arc::new(TestDialer::default());
    dialer.route(443, server.address);
    let ca_file = Some(server.ca_file.path().into());
    let egress = Egress::new(EgressConfig { dialer, proxy: String::new(), no_proxy: String::new(), ca_file });
    let hosts = vec![HOST.parse().unwrap()];
    let secret = NetworkSecret {
        key: "key".into(),
        label: "API key".into(),
        hint: None,
        url: None,
        source: SecretSource::User { exchange: None },
        inject: Inject { header: "Authorization".into(), format: "Bearer {value}".into() },
        hosts: hosts.clone(),
    };
    let network = Network { hosts, secrets: vec![secret], connections: Vec::new() };
    let credentials = Credentials::new(egress, Arc::new(MemoryKeychain::default()), "root").for_plugin(
        "default",
        &"bench".parse().unwrap(),
        CredentialIndex::default(),
        Box::new(|_| Ok(())),
    );
    credentials.set_secret(&network, &[], "key", KEY).await.unwrap();
    (credentials, network)
}

async fn bare_client(server: &Server) -> SendRequest<Empty<Bytes>> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add(CertificateDer::from_pem_file(server.ca_file.path()).unwrap()).unwrap();
    #[allow(deprecated, reason = "ring is the only provider in the build")]
    let config = rustls::ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    let stream = TcpStream::connect(server.address).await.unwrap();
    stream.set_nodelay(true).unwrap();
    let stream = tokio_rustls::TlsConnector::from(Arc::new(config)).connect(HOST.try_into().unwrap(), stream);
    let (sender, connection) = handshake(TokioIo::new(stream.await.unwrap())).await.unwrap();
    tokio::spawn(connection);
    sender
}

async fn time(fetch: impl Future<Output = usize>) -> Duration {
    let started = Instant::now();
    assert_eq!(fetch.await, BODY.len() * 16);
    started.elapsed()
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

#[tokio::main]
async fn main() {
    let server = Server::start(HTTP1, |_| reply(200, BODY.repeat(16))).await;
    let (credentials, network) = plugin_with_key(&server).await;
    let mut client = bare_client(&server).await;
    let (json, bearer) = (format!(r#"{{"url": "https://{HOST}/"}}"#), format!("Bearer {KEY}"));

    let (mut direct, mut guarded) = (Vec::new(), Vec::new());
    // In turns, so that a busy machine slows both alike.
    for _ in 0..ROUNDS {
        let bare_fetch = async {
            let request = http::Request::get("/").header("host", HOST).header("authorization", &bearer);
            client.ready().await.unwrap();
            let response = client.send_request(request.body(Empty::new()).unwrap()).await.unwrap();
            response.collect().await.unwrap().to_bytes().len()
        };
        direct.push(time(bare_fetch).await);

        let plugin_fetch = async {
            let checked = serde_json::from_str::<FetchRequest>(&json).unwrap().check().unwrap();
            let signing = Signing { network: &network, account: None, vendor_copy: false };
            let response = credentials.send(checked.request, signing, &Declared).await.unwrap();
            let reply = response.into_text().await.unwrap();
            black_box(serde_json::to_string(&reply).unwrap());
            reply.body.len()
        };
        guarded.push(time(plugin_fetch).await);
    }
    assert!(server.seen().iter().all(|seen| seen.header("authorization") == bearer));

    let (direct, guarded) = (median(direct), median(guarded));
    println!("Median of {ROUNDS} warm fetches over TLS on loopback");
    println!("hyper used directly: {direct:.0?}");
    println!("as a plugin's fetch: {guarded:.0?}");
    println!("added:               {:.0?}", guarded.saturating_sub(direct));
}
