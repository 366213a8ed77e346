//! The MCP server. It runs in the host, for clients on stdio and on HTTP alike.

mod announce;
mod call;
mod direct;
mod forge;
mod handler;
mod images;
mod jobs;
mod market;
mod media;
mod parameters;
mod plugins;
mod resources;
mod roster;
pub(crate) mod stdio;
mod tools;

use std::{path::PathBuf, sync::Arc, time::Duration};

use alcove_api::{AgentPlugin, Event, Failure, Hello, Request};
use alcove_host::{Host, Session};
use futures_util::future::BoxFuture;
use rmcp::model::RequestMetaObject;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::sync::{Semaphore, broadcast::error::RecvError, watch};

pub(crate) use self::handler::Handler;
pub use self::stdio::serve_stdio;
use self::{jobs::Jobs, tools::Reply};
use crate::connection::{REQUESTS_IN_FLIGHT, contain};

/// Many clients give up on a call at 60 s.
pub const DEFAULT_WAIT: Duration = Duration::from_secs(50);
/// The most that a client may send at once.
pub(crate) const MESSAGE_BYTES: usize = 16 << 20;

/// Of the protocol, as far as it matters here.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Revision {
    /// One that begins with `initialize`.
    Older,
    Current,
}

impl Revision {
    fn of(request: &RequestMetaObject) -> Self {
        let is_older = request.protocol_version().is_none_or(|version| version.has_initialize());
        if is_older { Self::Older } else { Self::Current }
    }
}

/// How one client wants to be served.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Options {
    /// Lists each of the plugins' tools as a tool of its own.
    pub direct: bool,
    /// A call that is still running after this long returns a handle.
    pub wait: Duration,
}

/// What all of a host's MCP clients share.
pub(crate) struct Hub {
    pub host: Arc<Host>,
    /// [`Host::handle`]. Naming it only where a hub starts keeps the host's code out of the `alcove` program.
    handle: for<'a> fn(&'a Arc<Host>, &'a Session, Request) -> BoxFuture<'a, Reply>,
    jobs: Arc<Jobs>,
    /// Marked when what some agent sees may have changed.
    pub changes: watch::Sender<()>,
}

impl Hub {
    pub fn start(host: Arc<Host>) -> Arc<Self> {
        let (mut events, changes) = (host.events(), watch::Sender::new(()));
        let hub = Arc::new(Self {
            host,
            handle: |host, session, request| Box::pin(host.handle(session, request)),
            jobs: Arc::default(),
            changes: changes.clone(),
        });
        // Every call is an event, and must not wake a task for each client.
        tokio::spawn(async move {
            loop {
                match events.recv().await {
                    Ok(Event::PluginChanged { .. } | Event::AccessChanged) | Err(RecvError::Lagged(_)) => {
                        changes.send_replace(());
                    }
                    Ok(_) => {}
                    Err(RecvError::Closed) => return,
                }
            }
        });
        hub
    }

    pub fn link(
        self: &Arc<Self>,
        token: Option<String>,
        workdir: Option<PathBuf>,
    ) -> Result<Arc<Link>, Failure> {
        let session =
            self.host.connect(Hello { agent: true, token: token.clone(), workdir: workdir.clone() })?;
        Ok(Arc::new(Link {
            hub: self.clone(),
            session,
            token,
            workdir,
            calls: Semaphore::new(REQUESTS_IN_FLIGHT),
        }))
    }
}

/// One agent's conversation with the host.
pub(crate) struct Link {
    hub: Arc<Hub>,
    session: Session,
    token: Option<String>,
    workdir: Option<PathBuf>,
    calls: Semaphore,
}

impl Link {
    async fn send(&self, request: Request) -> Reply {
        contain((self.hub.handle)(&self.hub.host, &self.session, request)).await
    }
}

#[derive(Clone)]
pub(crate) struct Server {
    /// With no host there is still a handshake and the fixed tools, which fail with the cause.
    link: Result<Arc<Link>, Failure>,
    options: Options,
    /// The client has had its lists from another host, or from none.
    is_resumed: bool,
}

impl Server {
    pub fn new(link: Result<Arc<Link>, Failure>, options: Options) -> Self {
        Self { link, options, is_resumed: false }
    }

    fn link(&self) -> Result<&Arc<Link>, Failure> {
        self.link.as_ref().map_err(Failure::clone)
    }

    /// Empty when there is no host or the token is refused: the first call says so.
    fn outline(&self, with_schemas: bool) -> Vec<AgentPlugin> {
        self.link.as_ref().map(|link| link.hub.host.outline(&link.session, with_schemas)).unwrap_or_default()
    }

    async fn ask<T: DeserializeOwned>(&self, request: Request) -> Result<T, Failure> {
        serde_json::from_str(self.link()?.send(request).await?.get()).map_err(Failure::internal)
    }
}
