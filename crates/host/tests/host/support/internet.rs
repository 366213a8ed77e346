//! The server that every name leads to, and the browser that signs in there.

use std::{
    collections::HashMap,
    net::{IpAddr, SocketAddr},
};

use alcove_egress::{BoxFuture, Dialer, Egress, EgressConfig, Stream};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    sync::{RwLock, Semaphore},
};

use super::*;

pub struct Internet {
    pub server: Server,
    pub dns: Arc<Resolver>,
    /// `/held` answers once this has a permit.
    pub gate: Arc<Semaphore>,
}

#[derive(Default)]
pub struct Resolver {
    pub dialer: TestDialer,
    /// No lookup ends while this is held for writing.
    pub pause: RwLock<()>,
}

impl Dialer for Resolver {
    fn resolve<'a>(&'a self, name: &'a str) -> BoxFuture<'a, io::Result<Vec<IpAddr>>> {
        let answer = self.dialer.resolve(name);
        Box::pin(async {
            drop(self.pause.read().await);
            answer.await
        })
    }

    fn connect(&self, address: SocketAddr) -> BoxFuture<'_, io::Result<Stream>> {
        self.dialer.connect(address)
    }
}

impl Internet {
    pub(super) async fn start() -> (Self, Egress) {
        let gate = Arc::new(Semaphore::new(0));
        let held = gate.clone();
        let server = Server::start(HTTP1, move |seen| match seen.path.as_str() {
            "/held" => redirect(302, "https://public.test/after").behind(&held),
            "/away" => redirect(302, "https://cdn.example/after"),
            "/picture" => reply(200, GIF).header("content-type", "image/gif"),
            "/fake-picture" => reply(200, "<html>").header("content-type", "image/gif"),
            "/missing" => reply(404, "gone"),
            "/mirror" => reply(200, seen.header("authorization").to_owned()),
            "/token" => reply(200, json!({"access_token": CANARY}).to_string()),
            "/me" => reply(200, r#"{"name": "Ada", "picture": "https://public.test/picture"}"#),
            _ => reply(200, "hello"),
        });
        let (server, dns) = (server.await, Arc::<Resolver>::default());
        dns.dialer.route(443, server.address);
        let ca_file = Some(server.ca_file.path().into());
        let config =
            EgressConfig { dialer: dns.clone(), proxy: String::new(), no_proxy: String::new(), ca_file };
        (Self { server, dns, gate }, Egress::new(config))
    }

    pub fn resolves(&self, name: &str, address: &str) {
        self.dns.dialer.answer(name, &[address]);
    }

    pub fn dialed(&self) -> Vec<String> {
        self.dns.dialer.dialed.lock().clone()
    }

    /// The host, path and `Authorization` of every request so far.
    pub fn requests(&self) -> Vec<String> {
        let line = |seen: &Seen| format!("{}{} {}", seen.host, seen.path, seen.header("authorization"));
        self.server.seen().iter().map(line).collect()
    }
}

impl World {
    /// Agrees to the sign-in that the host opens in the browser.
    pub async fn sign_in_at_provider(&self) {
        let opened = until(|| self.desktop.browser.lock().pop()).await;
        let query: HashMap<_, _> = opened.query_pairs().collect();
        let port = Url::parse(&query["redirect_uri"]).unwrap().port().unwrap();
        let mut browser = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
        let request = format!(
            "GET /callback?code=c0de&state={} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n\r\n",
            query["state"]
        );
        browser.write_all(request.as_bytes()).await.unwrap();
        browser.read_to_end(&mut Vec::new()).await.unwrap();
    }

    pub async fn sign_in(&self) {
        let signing_in = self.window(json!({"signIn": {"id": "demo", "key": "account"}}));
        self.sign_in_at_provider().await;
        assert_eq!(signing_in.await, Value::Null);
    }
}
