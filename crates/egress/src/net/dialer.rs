//! The only code that looks up a name or opens a socket to the outside.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::time::{Duration, Instant};

use futures_util::future::select_ok;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::Notify;

use crate::BoxFuture;

/// Spares a burst of requests the lookup. The guard still judges the answer each time.
const LOOKUP_LIFETIME: Duration = Duration::from_secs(20);
const HEAD_START: Duration = Duration::from_millis(250);

pub trait Io: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

pub type Stream = Box<dyn Io>;

pub trait Dialer: Send + Sync {
    fn resolve<'a>(&'a self, name: &'a str) -> BoxFuture<'a, io::Result<Vec<IpAddr>>>;
    fn connect(&self, address: SocketAddr) -> BoxFuture<'_, io::Result<Stream>>;
}

#[derive(Default)]
pub struct SystemDialer {
    lookups: Mutex<HashMap<String, (Instant, Vec<IpAddr>)>>,
}

impl Dialer for SystemDialer {
    fn resolve<'a>(&'a self, name: &'a str) -> BoxFuture<'a, io::Result<Vec<IpAddr>>> {
        Box::pin(async move {
            if let Some((at, addresses)) = self.lookups.lock().get(name)
                && at.elapsed() < LOOKUP_LIFETIME
            {
                return Ok(addresses.clone());
            }
            let found = tokio::net::lookup_host((name, 0)).await?;
            let addresses: Vec<_> = found.map(|address| address.ip()).collect();
            let mut lookups = self.lookups.lock();
            lookups.retain(|_, (at, _)| at.elapsed() < LOOKUP_LIFETIME);
            lookups.insert(name.to_owned(), (Instant::now(), addresses.clone()));
            Ok(addresses)
        })
    }

    fn connect(&self, address: SocketAddr) -> BoxFuture<'_, io::Result<Stream>> {
        Box::pin(async move {
            let stream = TcpStream::connect(address).await?;
            stream.set_nodelay(true)?;
            Ok(Box::new(stream) as Stream)
        })
    }
}

/// The first address to answer. Each starts when another fails or has had its head start, so that a
/// dead IPv6 route costs a moment and not the whole timeout. `addresses` is not empty.
pub(super) async fn first_to_answer<E, F>(
    addresses: &[IpAddr],
    connect: impl Fn(IpAddr) -> F,
) -> Result<(IpAddr, Stream), E>
where
    F: Future<Output = Result<Stream, E>>,
{
    let (failed, connect) = (&Notify::new(), &connect);
    let attempts: Vec<_> = (0u32..)
        .zip(addresses.iter().copied())
        .map(|(place, address)| {
            Box::pin(async move {
                if place > 0 {
                    let _ = tokio::time::timeout(HEAD_START * place, failed.notified()).await;
                }
                connect(address).await.map(|stream| (address, stream)).inspect_err(|_| failed.notify_one())
            })
        })
        .collect();
    select_ok(attempts).await.map(|(winner, _)| winner)
}
