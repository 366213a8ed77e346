use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::support::*;

/// The tunnel, if the page's proxy opens one.
async fn ask_proxy(view: &View, request: &str) -> Option<TcpStream> {
    let mut stream = TcpStream::connect(view.page.proxy().strip_prefix("http://").unwrap()).await.unwrap();
    stream.write_all(format!("{request} HTTP/1.1\r\n\r\n").as_bytes()).await.unwrap();
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        head.push(stream.read_u8().await.unwrap().into());
    }
    head.starts_with("HTTP/1.1 200").then_some(stream)
}

async fn connect(view: &View, name: &str) -> Option<TcpStream> {
    ask_proxy(view, &format!("CONNECT {name}:443")).await
}

#[tokio::test]
async fn an_undeclared_host_is_blocked_and_offered_to_the_user() {
    let w = World::with(hosts(&["cdn.example"])).await;
    let page = w.show("settings");
    assert!(connect(&page, "cdn.example").await.is_some());
    assert_eq!(w.log("image").await[0]["host"], "cdn.example");
    assert!(connect(&page, "public.test").await.is_none());
    assert_eq!(
        w.events("image-blocked"),
        [json!({"kind": "image-blocked", "id": "demo", "host": "public.test"})]
    );
    assert_eq!(w.log("refused").await[0]["permission"], "images:public.test");
    assert!(connect(&page, "localhost").await.is_none());
    assert!(w.events("image-blocked").is_empty());
    assert_eq!(*w.net.dns.dialer.looked_up.lock(), ["cdn.example"]);
}

#[tokio::test]
async fn revoking_what_a_tunnel_stands_on_closes_it() {
    for (key, name, address) in [
        ("images:public.test", "public.test", PUBLIC),
        ("images:any", "public.test", PUBLIC),
        ("network:host:cdn.example", "cdn.example", PUBLIC),
        ("network:private:cdn.example", "cdn.example", "10.0.0.7"),
    ] {
        let w = World::with(hosts(&["cdn.example"])).await;
        let page = w.show("settings");
        w.net.resolves(name, address);
        w.allow(key, true).await;
        let mut tunnel = connect(&page, name).await.expect(key);
        w.allow(key, false).await;
        let closed = tokio::time::timeout(MINUTE, tunnel.read(&mut [0])).await;
        assert_eq!(closed.expect(key).unwrap(), 0);
        assert!(connect(&page, name).await.is_none(), "{key}");
    }
}

#[tokio::test]
async fn any_host_means_public_https_only() {
    let w = World::with(json!({})).await;
    w.allow("images:any", true).await;
    w.net.resolves("other.example", "10.0.0.7");
    let page = w.show("settings");
    for (request, reason) in [
        ("CONNECT other.example:443", "private-address"),
        ("CONNECT public.test:22", "foreign-origin"),
        ("CONNECT [::1]:443", "private-address"),
        ("GET http://public.test/", "foreign-origin"),
    ] {
        assert!(ask_proxy(&page, request).await.is_none(), "{request}");
        assert_eq!(w.last_refusal().await, reason, "{request}");
    }
    assert!(w.net.dialed().is_empty());
}
