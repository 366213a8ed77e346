use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use super::{PROXY_PORT, World};

pub const GREETING: &str = "* OK mail\r\n";

/// Speaks HTTP and SOCKS5, and notes each destination and login. Port 443 leads to the test's server,
/// port 993 greets in the same packet as the proxy's answer, and `blocked.example` is refused.
pub struct Proxy {
    pub address: SocketAddr,
    asked: Arc<Mutex<Vec<String>>>,
}

impl Proxy {
    pub async fn start(server: SocketAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let proxy = Self { address: listener.local_addr().unwrap(), asked: Arc::default() };
        let asked = proxy.asked.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, server, asked.clone()));
            }
        });
        proxy
    }

    pub fn asked(&self) -> Vec<String> {
        self.asked.lock().clone()
    }
}

impl World {
    /// `prefix` is the proxy URL up to its host.
    pub async fn behind_proxy(&mut self, prefix: &str) -> Proxy {
        let proxy = Proxy::start(self.server.address).await;
        self.dialer.route(PROXY_PORT, proxy.address);
        self.reconfigure(|config| {
            config.proxy = format!("{prefix}127.0.0.1:{PROXY_PORT}");
            config.no_proxy = "git.example".into();
        });
        proxy
    }
}

async fn relay(mut client: TcpStream, server: SocketAddr, asked: Arc<Mutex<Vec<String>>>) -> io::Result<()> {
    let is_socks = client.read_u8().await? == 5;
    let request =
        if is_socks { socks_request(&mut client).await? } else { http_request(&mut client).await? };
    asked.lock().push(request.clone());
    let answer: &[u8] = match (is_socks, request.starts_with("blocked.example")) {
        (true, false) => &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0],
        (true, true) => &[5, 2, 0, 1, 0, 0, 0, 0, 0, 0],
        (false, false) => b"HTTP/1.1 200 OK\r\n\r\n",
        (false, true) => b"HTTP/1.1 403 Forbidden\r\n\r\n",
    };
    if request.contains(":993") {
        return client.write_all(&[answer, GREETING.as_bytes()].concat()).await;
    }
    client.write_all(answer).await?;
    tokio::io::copy_bidirectional(&mut client, &mut TcpStream::connect(server).await?).await.map(drop)
}

async fn http_request(client: &mut TcpStream) -> io::Result<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        head.push(client.read_u8().await?.into());
    }
    let login = head.lines().find_map(|line| line.strip_prefix("Proxy-Authorization:"));
    Ok(format!("{}{}", head.split(' ').nth(1).unwrap(), login.unwrap_or_default()))
}

async fn socks_request(client: &mut TcpStream) -> io::Result<String> {
    let mut login = String::new();
    if counted(client).await?.contains('\u{2}') {
        client.write_all(&[5, 2]).await?;
        client.read_u8().await?;
        login = format!(" {}:{}", counted(client).await?, counted(client).await?);
        client.write_all(&[1, 0]).await?;
    } else {
        client.write_all(&[5, 0]).await?;
    }
    let host = match client.read_u32().await? {
        0x0501_0001 => IpAddr::from(client.read_u32().await?.to_be_bytes()).to_string(),
        0x0501_0004 => format!("[{}]", IpAddr::from(client.read_u128().await?.to_be_bytes())),
        _ => counted(client).await?,
    };
    Ok(format!("{host}:{}{login}", client.read_u16().await?))
}

async fn counted(client: &mut TcpStream) -> io::Result<String> {
    let mut bytes = vec![0; client.read_u8().await?.into()];
    client.read_exact(&mut bytes).await?;
    Ok(String::from_utf8(bytes).unwrap())
}
