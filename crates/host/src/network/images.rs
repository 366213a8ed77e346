//! The proxy behind a plugin's pages. A remote image can carry data out in its URL, so each host needs a grant.
//!
//! Each plugin has its own loopback port, which is how the proxy knows who is asking.

use std::{io, net::Ipv4Addr, sync::Arc, time::Duration};

use alcove_api::Event;
use alcove_contract::{Permission, PluginId};
use alcove_egress::{Error, Hop, NetError, Policy, Reach};
use parking_lot::Mutex;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, copy_bidirectional},
    net::{TcpListener, TcpStream},
    task::JoinSet,
    time::timeout,
};
use tokio_util::task::AbortOnDropHandle;

use super::policy::is_never_public;
use crate::{
    Host,
    gate::{RUN, Reason, Refusal},
    plugin::Plugin,
};

const MAX_CONNECTIONS: usize = 64;
const MAX_HEAD_BYTES: u64 = 8 << 10;
const HEAD_LIMIT: Duration = Duration::from_secs(10);
const ANY_HOST: &str = "images:any";

pub(super) struct ImageProxy {
    uri: String,
    _server: AbortOnDropHandle<()>,
}

impl Host {
    /// The proxy's URI. It starts with the plugin's first page, and lasts until the plugin is removed.
    pub(crate) fn image_proxy(self: &Arc<Self>, plugin: &Plugin) -> io::Result<String> {
        let mut running = plugin.live.network.image_proxy.lock();
        if let Some(proxy) = &*running {
            return Ok(proxy.uri.clone());
        }
        let _in_runtime = self.runtime.enter();
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let uri = format!("http://{}", listener.local_addr()?);
        let server =
            tokio::spawn(accept(self.clone(), plugin.id().clone(), TcpListener::from_std(listener)?));
        *running = Some(ImageProxy { uri: uri.clone(), _server: AbortOnDropHandle::new(server) });
        Ok(uri)
    }
}

async fn accept(host: Arc<Host>, id: PluginId, listener: TcpListener) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                Ok((page, _)) => _ = connections.spawn(relay(host.clone(), id.clone(), page)),
                // Out of descriptors, most likely.
                Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
            },
            Some(_) = connections.join_next() => {}
        }
    }
}

async fn relay(host: Arc<Host>, id: PluginId, page: TcpStream) -> io::Result<()> {
    let mut page = BufReader::new(page);
    let target = timeout(HEAD_LIMIT, read_target(&mut page)).await??;
    let Some(mut grants) = host.plugins.get(id.as_str()).map(|plugin| plugin.live.network.grants.subscribe())
    else {
        return Ok(());
    };
    let policy = ImagePolicy { host: &host, id: &id, vetted: Mutex::new((Reach::Unnamed, false)) };
    let tunnel = match &target {
        Some(name) => host.egress.tunnel(name, 443, &policy).await,
        None => Err(Error::Refused(host.refuse(id.as_str(), Reason::ForeignOrigin, "").record())),
    };
    let name = target.unwrap_or_default();
    let mut server = match tunnel {
        Ok(server) => server,
        Err(error) => {
            if let Error::Net(NetError::Blocked { .. }) = error {
                policy.refuse_private(&name);
            }
            return page
                .write_all(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
                .await;
        }
    };
    host.audit("image", id.as_str()).field("host", &name).record();
    page.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    // WebKit keeps a connection for later images, so a revocation has to close it.
    let revoked = async { while grants.changed().await.is_ok() && policy.still_allows(&name) {} };
    tokio::select! {
        copied = copy_bidirectional(&mut page, &mut server) => copied.map(drop),
        () = revoked => Ok(()),
    }
}

/// The host of `CONNECT host:443`. Any other request has none.
async fn read_target(page: &mut BufReader<TcpStream>) -> io::Result<Option<String>> {
    let mut lines = page.take(MAX_HEAD_BYTES).lines();
    let first = lines.next_line().await?.ok_or(io::ErrorKind::UnexpectedEof)?;
    while !lines.next_line().await?.ok_or(io::ErrorKind::UnexpectedEof)?.is_empty() {}
    let authority = first.strip_prefix("CONNECT ").and_then(|rest| rest.split(' ').next());
    Ok(authority.and_then(|authority| authority.strip_suffix(":443")).map(str::to_ascii_lowercase))
}

struct ImagePolicy<'a> {
    host: &'a Host,
    id: &'a PluginId,
    /// The footing that the tunnel got, and whether it leads into a private network.
    vetted: Mutex<(Reach, bool)>,
}

impl ImagePolicy<'_> {
    fn footing(&self, name: &str) -> Option<Reach> {
        let plugin = self.host.plugins.get(self.id.as_str()).filter(|plugin| plugin.may(RUN))?;
        match plugin.declared_permission_for(name) {
            None if is_never_public(name) => Some(Reach::Unnamed),
            _ if plugin.may(&format!("images:{name}")) => Some(Reach::Named),
            Some(key) => plugin.may(&key).then_some(Reach::Named),
            None => plugin.may(ANY_HOST).then_some(Reach::Unnamed),
        }
    }

    fn may_be_private(&self, name: &str) -> bool {
        let plugin = self.host.plugins.get(self.id.as_str());
        plugin.is_some_and(|plugin| {
            plugin.declared_permission_for(name).is_some() && plugin.may_be_private(name)
        })
    }

    fn still_allows(&self, name: &str) -> bool {
        let (reach, is_private) = *self.vetted.lock();
        self.footing(name) == Some(reach) && (!is_private || self.may_be_private(name))
    }

    fn refuse(&self, name: &str) -> Refusal {
        let key = format!("images:{name}");
        let refusal = self.host.refuse(self.id.as_str(), Reason::NotGranted, "").field("host", name);
        if Permission::extra(&key).is_none() {
            return refusal.record();
        }
        self.host.emit(Event::ImageBlocked { id: self.id.clone(), host: name.to_owned() });
        refusal.field("permission", key).record()
    }

    fn refuse_private(&self, name: &str) -> Refusal {
        self.host.refuse(self.id.as_str(), Reason::PrivateAddress, "").field("host", name).record()
    }
}

impl Policy for ImagePolicy<'_> {
    type Refusal = Refusal;

    async fn reach(&self, name: &str) -> Result<Reach, Refusal> {
        let reach = self.footing(name).ok_or_else(|| self.refuse(name))?;
        self.vetted.lock().0 = reach;
        Ok(reach)
    }

    async fn allow_private(&self, name: &str) -> Result<(), Refusal> {
        self.vetted.lock().1 = true;
        if self.may_be_private(name) { Ok(()) } else { Err(self.refuse_private(name)) }
    }

    fn confirm(&self, hop: Hop<'_>) -> Result<(), Refusal> {
        if self.still_allows(hop.host) { Ok(()) } else { Err(self.refuse(hop.host)) }
    }
}
