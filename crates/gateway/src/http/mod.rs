//! The loopback listener: MCP, plugins' routes and the permission check. The host opens and closes its port.

mod callers;
mod connections;
mod shares;

use std::{convert::Infallible, future::pending, sync::Arc, time::Duration};

use alcove_host::{Host, HttpFailure, RouteCall, Unwelcome};
use bytes::Bytes;
use http::{
    HeaderMap, HeaderValue, Method, Request, StatusCode,
    header::{
        AUTHORIZATION, CACHE_CONTROL, CONNECTION, CONTENT_TYPE, HOST, ORIGIN, WWW_AUTHENTICATE,
        X_CONTENT_TYPE_OPTIONS,
    },
};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited, combinators::BoxBody};
use hyper::{
    body::{Body, Incoming},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::{TokioIo, TokioTimer};
use serde_json::json;
use tokio::{
    net::{TcpListener, TcpStream},
    time::{sleep, timeout},
};

use self::{
    callers::Callers,
    connections::{Connections, Standing},
    shares::Shares,
};
use crate::{
    Outcome,
    mcp::{Hub, MESSAGE_BYTES},
    server::ACCEPT_PAUSE,
};

/// A route's body is read before the caller is known, so it may be less than a message of MCP.
const ROUTE_BODY_BYTES: usize = 1 << 20;
const BODY_TIME: Duration = Duration::from_secs(30);

type Response = http::Response<BoxBody<Bytes, Infallible>>;

/// Serves whichever port the host has open. Closing it ends every connection.
pub(crate) async fn serve(hub: Arc<Hub>) {
    let mut port = hub.host.open_listener();
    loop {
        let listener = port.borrow_and_update().clone();
        let accepting = async {
            match listener {
                Some(listener) => accept(&hub, &listener).await,
                None => pending().await,
            }
        };
        tokio::select! {
            _ = accepting => return,
            _ = port.changed() => {}
        }
    }
}

async fn accept(hub: &Arc<Hub>, listener: &TcpListener) -> std::io::Result<()> {
    let port = listener.local_addr()?.port();
    let site = Arc::new(Site {
        host: hub.host.clone(),
        port,
        callers: Callers::new(hub.clone()),
        shares: Shares::default(),
    });
    let mut connections = Connections::default();
    let mut sweeping = std::pin::pin!(site.callers.sweep());
    loop {
        tokio::select! {
            accepted = listener.accept(), if connections.has_room() => match accepted {
                Ok((stream, _)) => connections.admit(|standing| converse(site.clone(), stream, standing)).await,
                Err(_) => sleep(ACCEPT_PAUSE).await,
            },
            Some(()) = connections.one_ended() => {}
            () = &mut sweeping => {}
        }
    }
}

async fn converse(site: Arc<Site>, stream: TcpStream, standing: Arc<Standing>) {
    let _ = stream.set_nodelay(true);
    let service = service_fn(|request| async {
        Ok::<_, Infallible>(site.answer(request, &standing).await.unwrap_or_else(refusal))
    });
    // The timer is what ends a connection that sends no headers. Any error here is the caller's to see.
    let _ =
        http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service).await;
}

struct Site {
    host: Arc<Host>,
    port: u16,
    callers: Callers,
    shares: Shares,
}

impl Site {
    async fn answer(&self, request: Request<Incoming>, standing: &Standing) -> Result<Response, HttpFailure> {
        let refuse = |why| self.host.refuse_http(why, request.uri().path());
        self.check_source(request.headers()).map_err(refuse)?;
        let caller = bearer_token(request.headers()).filter(|token| self.host.knows_token(token));
        let share = self.shares.take(caller).map_err(refuse)?;
        caller.inspect(|_| standing.recognize());
        let response = self.dispatch(request).await?;
        // A stream keeps its share until it ends.
        let keep = move |frame| {
            let _ = &share;
            frame
        };
        Ok(response.map(|body| body.map_frame(keep).boxed()))
    }

    async fn dispatch(&self, request: Request<Incoming>) -> Result<Response, HttpFailure> {
        let (head, body) = request.into_parts();
        let (path, query) = (head.uri.path(), head.uri.query().unwrap_or_default());
        let refuse = |why| self.host.refuse_http(why, path);
        let token = bearer_token(&head.headers);

        if let "/mcp" | "/mcp/direct" = path {
            self.host.authenticate(token)?;
            let (service, sessions) = self.callers.service(token.unwrap_or_default(), path != "/mcp")?;
            let body = read(body, MESSAGE_BYTES).await.map_err(refuse)?;
            callers::check_room(&sessions, &body).await.map_err(refuse)?;
            Ok(service.handle(Request::from_parts(head, Full::new(body))).await)
        } else if path == "/permissions/check" && head.method == Method::GET {
            let allowed = self.host.check_permission(token, query)?;
            Ok(respond(StatusCode::OK, json!({ "allowed": allowed }).to_string()))
        } else if let Some((plugin, path)) = route(path) {
            let body = read(body, ROUTE_BODY_BYTES).await.map_err(refuse)?;
            let call = RouteCall { plugin, method: head.method.as_str(), path, query, body: &body, token };
            Ok(respond(StatusCode::OK, Box::<str>::from(self.host.run_route(call).await?).into_string()))
        } else {
            Err(refuse(Unwelcome::NoSuchPath))
        }
    }

    /// Keeps web pages out: those that rebind a name of theirs to this address, and those that simply ask.
    fn check_source(&self, headers: &HeaderMap) -> Result<(), Unwelcome> {
        let is_ours = |value: &HeaderValue, scheme: &str| {
            let own = ["127.0.0.1", "localhost"].map(|name| format!("{scheme}{name}:{}", self.port));
            own.iter().any(|own| value.as_bytes().eq_ignore_ascii_case(own.as_bytes()))
        };
        if !headers.contains_key(HOST) || !headers.get_all(HOST).iter().all(|host| is_ours(host, "")) {
            return Err(Unwelcome::ForeignHost);
        }
        // A browser sends no Origin for an image or a link.
        let is_from_a_site =
            headers.get("sec-fetch-site").is_some_and(|site| site != "none" && site != "same-origin");
        if is_from_a_site || !headers.get_all(ORIGIN).iter().all(|origin| is_ours(origin, "http://")) {
            return Err(Unwelcome::ForeignOrigin);
        }
        Ok(())
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

/// The plugin and the rest of `/plugins/<id>/api/…`.
fn route(path: &str) -> Option<(&str, &str)> {
    let (plugin, rest) = path.strip_prefix("/plugins/")?.split_once('/')?;
    Some((plugin, rest.strip_prefix("api").filter(|rest| rest.starts_with('/'))?))
}

async fn read(body: Incoming, limit: usize) -> Result<Bytes, Unwelcome> {
    if body.size_hint().lower() > limit as u64 {
        return Err(Unwelcome::TooLarge { limit });
    }
    match timeout(BODY_TIME, Limited::new(body, limit).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(cause)) if cause.is::<LengthLimitError>() => Err(Unwelcome::TooLarge { limit }),
        _ => Err(Unwelcome::Incomplete),
    }
}

fn respond(status: StatusCode, json: String) -> Response {
    let mut response = Response::new(Full::new(Bytes::from(json)).boxed());
    *response.status_mut() = status;
    let headers = [
        (CONTENT_TYPE, "application/json"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (CACHE_CONTROL, "no-store"),
    ];
    let challenge = (status == StatusCode::UNAUTHORIZED).then_some((WWW_AUTHENTICATE, "Bearer"));
    let farewell = (status == StatusCode::TOO_MANY_REQUESTS).then_some((CONNECTION, "close"));
    for (name, value) in headers.into_iter().chain(challenge).chain(farewell) {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn refusal(HttpFailure { status, failure }: HttpFailure) -> Response {
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    respond(status, json!(Outcome::failure(failure)).to_string())
}
