use std::io::Write;
use std::time::Duration;

use alcove_egress::*;
use bytes::Bytes;
use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use futures_util::{StreamExt, stream};

use crate::support::*;

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[tokio::test]
async fn a_redirect_keeps_or_drops_the_body_by_its_status() {
    let world = World::new(|seen| match seen.path[1..].parse() {
        Ok(status) => redirect(status, "https://cdn.example/end"),
        Err(_) => reply(200, format!("{} {} {}", seen.method, seen.header("content-type"), seen.body)),
    })
    .await;
    let cases = [
        (Method::POST, 301, "GET - "),
        (Method::POST, 302, "GET - "),
        (Method::PUT, 302, "PUT text/plain data"),
        (Method::PUT, 303, "GET - "),
        (Method::POST, 307, "POST text/plain data"),
        (Method::POST, 308, "POST text/plain data"),
    ];
    for (method, status, expected) in cases {
        let mut request = get(&format!("https://api.example/{status}"));
        (request.method, request.body) = (method, "data".into());
        request.headers.insert("content-type", "text/plain".parse().unwrap());
        assert_eq!(world.send(request, &Rules::default()).await, ok(expected), "{status}");
    }
}

#[tokio::test]
async fn every_hop_is_judged_and_the_fourth_redirect_fails() {
    let world = World::new(|seen| match (&seen.path[1..], seen.path[1..].parse::<u8>()) {
        (_, Ok(0)) => reply(200, "arrived"),
        (_, Ok(left)) => redirect(302, &(left - 1).to_string()),
        ("nowhere", _) => reply(302, "no location"),
        (target, _) => redirect(302, target),
    })
    .await;
    let invalid = |why| Err(Failure::Net(NetError::InvalidRedirect(why)));
    let cases = [
        ("3", ok("arrived")),
        ("4", Err(Failure::Net(NetError::TooManyRedirects))),
        ("nowhere", ok("no location")),
        ("http://api.example/0", invalid("does not start with https://")),
        ("https://api.example:8443/0", invalid("names a port other than 443")),
        ("https://me:pw@api.example/0", invalid("holds a user name or password")),
        ("https://denied.test/0", Err(Failure::Refused("not-granted"))),
        ("https://169.254.169.254/0", blocked("169.254.169.254", Blocked::Special)),
    ];
    for (path, expected) in cases {
        assert_eq!(world.get(&format!("https://api.example/{path}")).await, expected, "{path}");
    }
    assert!(world.server.seen().iter().all(|seen| seen.host == "api.example"));
}

#[tokio::test]
async fn connections_are_reused_and_http2_is_taken_where_offered() {
    for (protocol, version) in [(HTTP1, http::Version::HTTP_11), (HTTP2, http::Version::HTTP_2)] {
        let world = World::around(Server::start(protocol, |seen| reply(200, seen.host.clone())).await);
        for host in ["api.example", "api.example", "cdn.example", "api.example"] {
            assert_eq!(world.get(&format!("https://{host}")).await, ok(host));
        }
        assert_eq!(world.dialed().len(), 2);
        assert_eq!(world.server.seen()[0].version, version);
    }
}

#[tokio::test]
async fn a_connection_that_the_server_closed_is_replaced() {
    let world = World::new(|_| reply(200, "hello").header("connection", "close")).await;
    for _ in 0..3 {
        let request = Request::new(Method::POST, HttpsUrl::parse("https://api.example/").unwrap());
        assert_eq!(world.send(request, &Rules::default()).await, ok("hello"));
    }
    assert_eq!(
        world.server.seen().iter().map(|seen| seen.header("content-length")).collect::<Vec<_>>(),
        ["0"; 3]
    );
}

#[tokio::test]
async fn compressed_bodies_are_decoded_or_refused() {
    let text = "long enough to need several steps ".repeat(10_000);
    let mut deflate = ZlibEncoder::new(Vec::new(), Compression::fast());
    deflate.write_all(text.as_bytes()).unwrap();
    let failed = |why: &str| Err(Failure::Net(NetError::Encoding(why.into())));
    let cases = [
        ("gzip", gzip(text.as_bytes()), ok(&text)),
        ("deflate", deflate.finish().unwrap(), ok(&text)),
        ("GZIP", [gzip(b"one "), gzip(b""), gzip(b"two")].concat(), ok("one two")),
        ("gzip", Vec::new(), ok("")),
        ("identity", b"plain".to_vec(), ok("plain")),
        ("gzip", gzip(text.as_bytes())[..500].to_vec(), failed("it ends too early")),
        ("br", b"?".to_vec(), failed("the server used an encoding that was not offered")),
    ];
    for (encoding, body, expected) in cases {
        let world = World::new(move |seen| {
            in_chunks(&body, seen.path[1..].parse().unwrap()).header("content-encoding", encoding)
        })
        .await;
        for chunk_size in [7, 1 << 20] {
            assert!(world.get(&format!("https://api.example/{chunk_size}")).await == expected, "{encoding}");
        }
    }
}

#[tokio::test]
async fn the_size_limit_counts_decoded_bytes() {
    let world = World::new(|seen| {
        let zeros = vec![0; seen.path[1..].parse().unwrap()];
        match seen.host.as_str() {
            "api.example" => reply(200, gzip(&zeros)).header("content-encoding", "gzip"),
            _ => reply(200, zeros),
        }
    })
    .await;
    for host in ["api.example", "cdn.example"] {
        for (size, expected) in [(100_000, Ok(100_000)), (100_001, Err(NetError::TooLarge(100_000)))] {
            let mut request = get(&format!("https://{host}/{size}"));
            request.max_bytes = 100_000;
            let mut response = world.egress.send(request, &Rules::default()).await.unwrap();
            assert_eq!(response.bytes().await.map(|bytes| bytes.len()), expected);
        }
    }
}

#[tokio::test]
async fn endless_text_is_cut_at_50_mib() {
    let megabyte = Bytes::from(gzip(&[b'a'; 1 << 20]));
    let world =
        World::new(move |_| streamed(stream::repeat(megabyte.clone())).header("content-encoding", "gzip"))
            .await;
    let response = world.egress.send(get("https://api.example/"), &Rules::default()).await.unwrap();
    let text = response.into_text().await.unwrap();
    assert_eq!((text.body.len(), text.truncated), (50 << 20, true));
}

#[tokio::test]
async fn the_timer_covers_a_body_that_stalls() {
    let world = World::new(|_| streamed(stream::iter(["begun".into()]).chain(stream::pending()))).await;
    let mut request = get("https://api.example/");
    request.timeout = Duration::from_millis(500);
    let timed_out = Failure::Net(NetError::Timeout(request.timeout));
    assert_eq!(world.send(request, &Rules::default()).await, Err(timed_out));
}

#[tokio::test]
async fn the_timer_stands_still_while_the_user_is_asked() {
    struct SlowUser;
    impl Policy for SlowUser {
        type Refusal = &'static str;
        async fn reach(&self, _: &str) -> Result<Reach, &'static str> {
            tokio::time::pause();
            tokio::time::advance(Duration::from_secs(3600)).await;
            tokio::time::resume();
            Ok(Reach::Named)
        }
        async fn allow_private(&self, _: &str) -> Result<(), &'static str> {
            Err("private-address")
        }
        fn confirm(&self, _: Hop<'_>) -> Result<(), &'static str> {
            Ok(())
        }
    }
    let world = World::new(|_| reply(200, "hello")).await;
    assert_eq!(read(world.egress.send(get("https://api.example/"), &SlowUser).await).await, ok("hello"));
}

#[tokio::test]
async fn a_secret_of_the_hosts_own_stays_with_its_url() {
    let world = World::new(|seen| match seen.host.as_str() {
        "api.example" => redirect(307, "https://cdn.example/"),
        _ => reply(200, "hello"),
    })
    .await;
    let request = get("https://api.example/").with_secret(
        http::header::AUTHORIZATION,
        "Key {value}",
        &Secret::new(CANARY),
    );
    assert_eq!(world.send(request.unwrap(), &Rules::default()).await, ok("hello"));
    assert_eq!(world.authorizations(), [&format!("Key {CANARY}"), "-"]);
}
