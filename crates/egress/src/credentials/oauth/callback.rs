//! The loopback listener to which the browser brings the authorization code.

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use alcove_contract::HostPattern;
use http::{HeaderValue, Method, Request, Response, StatusCode, header};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use crate::credentials::token::digest;
use crate::{HttpsUrl, Secret};

const PATH: &str = "/callback";
/// Browsers open spare connections and leave them silent.
const MAX_CONNECTIONS: usize = 64;
const CONNECTION_LIFETIME: Duration = Duration::from_secs(20);

/// The code, or why the provider gave none.
type Outcome = Result<Secret, String>;

pub(super) struct Callback {
    listener: TcpListener,
    pub redirect_uri: String,
}

struct Expected {
    state: String,
    /// Pages on these hosts may deliver the code by script.
    origins: Vec<HostPattern>,
}

impl Callback {
    pub(super) async fn listen(port: Option<u16>) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port.unwrap_or(0))).await?;
        Ok(Self { redirect_uri: format!("http://{}{PATH}", listener.local_addr()?), listener })
    }

    pub(super) async fn wait(&self, state: String, origins: Vec<HostPattern>) -> io::Result<Outcome> {
        let expected = Arc::new(Expected { state, origins });
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                accepted = self.listener.accept(), if connections.len() < MAX_CONNECTIONS => {
                    connections.spawn(serve(accepted?.0, expected.clone()));
                }
                Some(served) = connections.join_next() => {
                    if let Ok(Some(outcome)) = served {
                        return Ok(outcome);
                    }
                }
            }
        }
    }
}

/// Reports only once the browser has its page, since the listener then goes away.
async fn serve(stream: TcpStream, expected: Arc<Expected>) -> Option<Outcome> {
    let outcome = OnceLock::new();
    let service =
        service_fn(|request| std::future::ready(Ok::<_, Infallible>(expected.answer(&request, &outcome))));
    let serving = http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service);
    let _ = tokio::time::timeout(CONNECTION_LIFETIME, serving).await;
    outcome.into_inner()
}

impl Expected {
    fn answer(&self, request: &Request<Incoming>, outcome: &OnceLock<Outcome>) -> Response<String> {
        let query = url::form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
        let parameter = |name| {
            query
                .into_iter()
                .find(|(found, value)| found == name && !value.is_empty())
                .map(|(_, value)| value)
        };
        // Digests are compared, so that timing tells nothing about the state.
        let is_ours = parameter("state").is_some_and(|state| digest(&[&state]) == digest(&[&self.state]));
        let (status, text) = match (request.uri().path(), request.method()) {
            (PATH, &Method::OPTIONS) => (StatusCode::NO_CONTENT, ""),
            (PATH, &Method::GET) if is_ours => {
                let delivered = match (parameter("error"), parameter("code")) {
                    (None, Some(code)) => Ok(Secret::new(code)),
                    (None, None) => Err("the provider sent no code".to_owned()),
                    (Some(error), _) => Err(format!("the provider answered {error:.100}")),
                };
                match outcome.get_or_init(|| delivered) {
                    Ok(_) => (StatusCode::OK, "You can close this tab and return to Alcove."),
                    Err(_) => (
                        StatusCode::BAD_REQUEST,
                        "The sign-in did not finish. Return to Alcove to try again.",
                    ),
                }
            }
            (PATH, &Method::GET) => {
                (StatusCode::BAD_REQUEST, "This is not the sign-in that Alcove is waiting for.")
            }
            (PATH, _) => (StatusCode::METHOD_NOT_ALLOWED, ""),
            _ => (StatusCode::NOT_FOUND, ""),
        };

        let mut response = Response::new(text.to_owned());
        *response.status_mut() = status;
        let headers = response.headers_mut();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
        headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        if let Some(origin) = request.headers().get(header::ORIGIN).filter(|origin| self.allows(origin)) {
            headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin.clone());
            headers.insert(header::ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static("GET"));
            headers.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, HeaderValue::from_static("*"));
            headers.insert("access-control-allow-private-network", HeaderValue::from_static("true"));
        }
        response
    }

    fn allows(&self, origin: &HeaderValue) -> bool {
        let origin = origin.to_str().ok().and_then(|origin| HttpsUrl::parse(origin).ok());
        origin.is_some_and(|origin| self.origins.iter().any(|pattern| pattern.matches(origin.host())))
    }
}
