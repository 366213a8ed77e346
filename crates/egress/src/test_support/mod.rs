//! A small internet on loopback. Whatever address is dialed, the stream ends at the test's own listener.

mod server;

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, SocketAddr};

use parking_lot::Mutex;
pub use server::*;
use tokio::net::TcpStream;

use crate::{BoxFuture, Dialer, Stream};

/// What every name resolves to unless a test says otherwise.
pub const PUBLIC: &str = "93.184.216.34";

#[derive(Default)]
pub struct TestDialer {
    answers: Mutex<HashMap<String, Vec<IpAddr>>>,
    listeners: Mutex<HashMap<u16, SocketAddr>>,
    pub unreachable: Mutex<Vec<IpAddr>>,
    pub looked_up: Mutex<Vec<String>>,
    pub dialed: Mutex<Vec<String>>,
    pub on_dial: Mutex<Option<Box<dyn Fn() + Send>>>,
}

impl TestDialer {
    pub fn answer(&self, name: &str, addresses: &[&str]) {
        self.answers.lock().insert(name.into(), addresses.iter().map(|a| a.parse().unwrap()).collect());
    }

    pub fn route(&self, port: u16, listener: SocketAddr) {
        self.listeners.lock().insert(port, listener);
    }
}

impl Dialer for TestDialer {
    fn resolve<'a>(&'a self, name: &'a str) -> BoxFuture<'a, io::Result<Vec<IpAddr>>> {
        self.looked_up.lock().push(name.into());
        let answer = self.answers.lock().get(name).cloned().unwrap_or(vec![PUBLIC.parse().unwrap()]);
        Box::pin(async { Ok(answer) })
    }

    fn connect(&self, address: SocketAddr) -> BoxFuture<'_, io::Result<Stream>> {
        Box::pin(async move {
            self.dialed.lock().push(address.to_string());
            self.on_dial.lock().iter().for_each(|hook| hook());
            if self.unreachable.lock().contains(&address.ip()) {
                std::future::pending::<()>().await;
            }
            let listener = self.listeners.lock().get(&address.port()).copied();
            let stream = TcpStream::connect(listener.ok_or(io::ErrorKind::ConnectionRefused)?).await?;
            stream.set_nodelay(true)?;
            Ok(Box::new(stream) as Stream)
        })
    }
}
