//! An `Egress` on the loopback internet, with a policy to match.

mod plugin;
mod proxy;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use alcove_egress::test_support::*;
use alcove_egress::*;
pub use plugin::*;
pub use proxy::*;

pub const PROXY_PORT: u16 = 3128;

/// Hosts under `.example` are named, `denied.test` is refused, and the rest are unnamed.
#[derive(Default)]
pub struct Rules {
    pub allows_private: bool,
    pub withheld: Vec<Credential>,
    pub call_ended: Arc<AtomicBool>,
}

impl Policy for Rules {
    type Refusal = &'static str;

    async fn reach(&self, host: &str) -> Result<Reach, &'static str> {
        match host {
            "denied.test" => Err("not-granted"),
            host if host.ends_with(".example") => Ok(Reach::Named),
            _ => Ok(Reach::Unnamed),
        }
    }

    async fn allow_private(&self, _host: &str) -> Result<(), &'static str> {
        self.allows_private.then_some(()).ok_or("private-address")
    }

    fn may_send(&self, credential: &Credential, _host: &str) -> Result<bool, &'static str> {
        Ok(!self.withheld.contains(credential))
    }

    fn confirm(&self, hop: Hop<'_>) -> Result<(), &'static str> {
        let lapsed = hop.reach == Reach::Unnamed && self.call_ended.load(Ordering::Relaxed);
        if lapsed { Err("call-not-live") } else { Ok(()) }
    }
}

pub struct World {
    pub server: Server,
    pub dialer: Arc<TestDialer>,
    pub egress: Egress,
}

impl World {
    pub async fn new(handler: impl Fn(&Seen) -> Reply + Send + Sync + 'static) -> Self {
        Self::around(Server::start(HTTP1, handler).await)
    }

    pub fn around(server: Server) -> Self {
        let dialer = Arc::new(TestDialer::default());
        dialer.route(443, server.address);
        let egress = Egress::new(config(&server, &dialer));
        Self { server, dialer, egress }
    }

    pub fn reconfigure(&mut self, change: impl FnOnce(&mut EgressConfig)) {
        let mut config = config(&self.server, &self.dialer);
        change(&mut config);
        self.egress = Egress::new(config);
    }

    pub async fn get(&self, url: &str) -> Outcome {
        self.send(get(url), &Rules::default()).await
    }

    pub async fn send(&self, request: Request, rules: &Rules) -> Outcome {
        read(self.egress.send(request, rules).await).await
    }

    pub fn dialed(&self) -> Vec<String> {
        self.dialer.dialed.lock().clone()
    }
}

fn config(server: &Server, dialer: &Arc<TestDialer>) -> EgressConfig {
    EgressConfig {
        dialer: dialer.clone(),
        proxy: String::new(),
        no_proxy: String::new(),
        ca_file: Some(server.ca_file.path().into()),
    }
}

/// The body as text.
pub type Outcome = Result<String, Failure>;

#[derive(Debug, PartialEq)]
pub enum Failure {
    Refused(&'static str),
    Net(NetError),
    Credential(CredentialError),
}

impl From<Error<&'static str>> for Failure {
    fn from(error: Error<&'static str>) -> Self {
        match error {
            Error::Refused(reason) => Self::Refused(reason),
            Error::Net(error) => Self::Net(error),
            Error::Credential(error) => Self::Credential(error),
        }
    }
}

pub async fn read(sent: Result<Response, Error<&'static str>>) -> Outcome {
    Ok(sent?.into_text().await.map_err(Failure::Net)?.body)
}

pub fn get(url: &str) -> Request {
    Request::new(Method::GET, HttpsUrl::parse(url).unwrap())
}

pub fn blocked(host: &str, why: Blocked) -> Outcome {
    Err(Failure::Net(NetError::Blocked { host: host.into(), why }))
}

pub fn ok(body: &str) -> Outcome {
    Ok(body.into())
}
