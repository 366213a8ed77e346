//! The handshakes with HTTP and SOCKS5 proxies.
//!
//! Both read not a byte past the proxy's answer: a mail server speaks first, and its greeting may arrive
//! in the same packet.

use std::io;

use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use url::Host;

use super::Stream;
use crate::NetError;

const MAX_ANSWER_BYTES: usize = 16 * 1024;
const BAD_LOGIN: &str = "it wants a user name and password, or did not accept them";

/// A setting that cannot be understood fails every request, which would otherwise go round the proxy.
pub(super) struct ProxyRules(Option<Matcher>);

impl ProxyRules {
    pub(super) fn new(proxy: &str, no_proxy: &str) -> Self {
        Self(Matcher::builder().https(proxy).no(no_proxy).build_strict().ok())
    }

    pub(super) fn for_host(&self, host: &Host) -> Result<Option<Proxy>, NetError> {
        let unusable = || NetError::Proxy("setting is not an http, https or socks5 URL".into());
        let uri =
            format!("https://{host}").parse().map_err(|_| NetError::InvalidUrl("has an invalid host"))?;
        let Some(setting) = self.0.as_ref().ok_or_else(unusable)?.intercept(&uri) else { return Ok(None) };
        let (protocol, default_port) = match setting.uri().scheme_str() {
            Some("http") => (Protocol::Http, 80),
            Some("https") => (Protocol::Https, 443),
            Some("socks5" | "socks5h") => (Protocol::Socks5, 1080),
            _ => return Err(unusable()),
        };
        let host = setting.uri().host().and_then(|host| Host::parse(host).ok()).ok_or_else(unusable)?;
        Ok(Some(Proxy { protocol, host, port: setting.uri().port_u16().unwrap_or(default_port), setting }))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Protocol {
    Http,
    Https,
    Socks5,
}

pub(super) struct Proxy {
    pub protocol: Protocol,
    pub host: Host,
    pub port: u16,
    setting: Intercept,
}

impl Proxy {
    pub(super) fn error(&self, what: std::fmt::Arguments<'_>) -> NetError {
        NetError::Proxy(format!("at {}:{} {what}", self.host, self.port))
    }

    pub(super) async fn open_tunnel(&self, stream: Stream, host: &Host, port: u16) -> io::Result<Stream> {
        let mut stream: Stream = Box::new(BufReader::new(stream));
        match self.protocol {
            Protocol::Http | Protocol::Https => self.http_connect(&mut stream, host, port).await?,
            Protocol::Socks5 => {
                self.socks_log_in(&mut stream).await?;
                socks_connect(&mut stream, host, port).await?;
            }
        }
        Ok(stream)
    }

    async fn http_connect(&self, stream: &mut Stream, host: &Host, port: u16) -> io::Result<()> {
        let mut request = format!("CONNECT {host}:{port} HTTP/1.1\r\nHost: {host}:{port}\r\n").into_bytes();
        if let Some(login) = self.setting.basic_auth() {
            request.extend([b"Proxy-Authorization: ", login.as_bytes(), b"\r\n"].concat());
        }
        request.extend(b"\r\n");
        send(stream, &request).await?;

        let mut answer = Vec::new();
        while !answer.ends_with(b"\r\n\r\n") && !answer.ends_with(b"\n\n") {
            if answer.len() == MAX_ANSWER_BYTES {
                return Err(io::Error::other("its answer is too long"));
            }
            answer.push(stream.read_u8().await?);
        }
        let status = String::from_utf8_lossy(&answer).split_whitespace().nth(1).and_then(|s| s.parse().ok());
        match status {
            Some(200..300u16) => Ok(()),
            Some(407) => Err(io::Error::other(BAD_LOGIN)),
            Some(status) => Err(io::Error::other(format!("HTTP {status}"))),
            None => Err(io::Error::other("it does not speak HTTP")),
        }
    }

    async fn socks_log_in(&self, stream: &mut Stream) -> io::Result<()> {
        const OPEN: u8 = 0;
        const PASSWORD: u8 = 2;
        let login = self.setting.raw_auth();
        send(stream, if login.is_some() { &[5, 2, OPEN, PASSWORD] } else { &[5, 1, OPEN] }).await?;
        let accepted = match (read::<2>(stream).await?, login) {
            ([5, OPEN], _) => true,
            ([5, PASSWORD], Some((user, password))) => {
                send(stream, &[vec![1], counted(user)?, counted(password)?].concat()).await?;
                read::<2>(stream).await?[1] == 0
            }
            ([5, _], _) => false,
            _ => return Err(io::Error::other("it does not speak SOCKS5")),
        };
        if accepted { Ok(()) } else { Err(io::Error::other(BAD_LOGIN)) }
    }
}

async fn socks_connect(stream: &mut Stream, host: &Host, port: u16) -> io::Result<()> {
    const IPV4: u8 = 1;
    const NAME: u8 = 3;
    const IPV6: u8 = 4;
    let (kind, address) = match host {
        Host::Ipv4(address) => (IPV4, address.octets().to_vec()),
        Host::Domain(name) => (NAME, counted(name)?),
        Host::Ipv6(address) => (IPV6, address.octets().to_vec()),
    };
    send(stream, &[&[5, 1, 0, kind], &address[..], &port.to_be_bytes()].concat()).await?;
    let bound_address_length = match read::<4>(stream).await? {
        [5, 0, _, IPV4] => 4,
        [5, 0, _, NAME] => usize::from(stream.read_u8().await?),
        [5, 0, _, IPV6] => 16,
        [_, code, ..] => return Err(io::Error::other(format!("SOCKS reply {code}"))),
    };
    stream.read_exact(&mut vec![0; bound_address_length + 2]).await.map(drop)
}

fn counted(text: &str) -> io::Result<Vec<u8>> {
    let length = u8::try_from(text.len()).map_err(|_| io::Error::other("SOCKS takes 255 bytes a name"))?;
    Ok([&[length], text.as_bytes()].concat())
}

async fn send(stream: &mut Stream, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(bytes).await?;
    stream.flush().await
}

async fn read<const N: usize>(stream: &mut Stream) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    stream.read_exact(&mut bytes).await?;
    Ok(bytes)
}
