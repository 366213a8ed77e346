use alcove_worker::*;
use serde_json::json;
use tokio::net::TcpListener;

use crate::support::*;

#[tokio::test]
async fn every_kind_of_connection_is_put_to_the_host_by_name() {
    let world = World::new().await;
    let plugin = world.start();
    let (plain, secure) = ("plain.test:80", "secure.test:443");
    for (action, argument, target) in [
        ("tcp", json!(["Plain.Test", 80]), plain),
        ("tcp", json!(["2001:db8::1", 25]), "2001:db8::1:25"),
        ("http", json!("http://plain.test/hello"), plain),
        ("http", json!("https://secure.test/hello"), secure),
        ("fetch", json!("https://secure.test/hello"), secure),
        ("tls", json!("secure.test"), secure),
        ("upgrade", json!("secure.test"), secure),
        ("resolveFirst", json!("secure.test"), secure),
    ] {
        world.host.allowed.lock().clear();
        plugin.check(action, argument.clone(), "ECONNREFUSED").await;
        world.host.allow(target);
        plugin.check(action, argument, "/hello").await;
        assert_eq!(std::mem::take(&mut *world.host.dialed.lock()), [target; 4]);
    }
    world.host.allow("other.test:443");
    plugin.check("tls", json!("other.test"), "ERR_TLS_CERT_ALTNAME_INVALID").await;
    let refusal = plugin.call("tls", json!("a.test")).await.unwrap_err();
    assert_eq!(refusal.message, "connect ECONNREFUSED a.test:443: Not granted.");
}

#[tokio::test]
async fn other_programs_get_there_by_proxy_even_while_node_is_blocked() {
    let world = World::new().await;
    let plugin = world.start();
    for (url, target, refusal) in [
        ("http://plain.test/hello", "plain.test:80", "Not granted. 000"),
        ("https://secure.test/hello", "secure.test:443", " 403"),
    ] {
        plugin.check("shell", json!(format!("curl -s -w ' %{{http_connect}}' {url} || true")), refusal).await;
        world.host.allow(target);
        plugin.check("shell", json!(format!("curl -sS {url}")), "/hello").await;
    }
}

#[tokio::test]
async fn loopback_is_the_workers_own_and_then_the_hosts_to_decide() {
    let world = World::new().await;
    let plugin = world.start();
    plugin.check("ownServer", json!("127.0.0.1"), "own").await;
    plugin.check("ownServer", json!("localhost"), "own").await;
    plugin.check("ownServerByCurl", json!(null), "own").await;
    assert!(world.host.dialed.lock().is_empty());

    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        loop {
            answer(listener.accept().await.unwrap().0).await.unwrap();
        }
    });
    let direct = json!(format!("curl -s --noproxy '*' http://127.0.0.1:{port}/hello || echo $?"));
    world.start_in(Mode::Trusted).check("shell", direct.clone(), "/hello").await;
    plugin.check("tcp", json!(["localhost", port]), "ECONNREFUSED").await;
    world.host.allow(&format!("127.0.0.1:{port}"));
    plugin.check("tcp", json!(["localhost", port]), "/hello").await;
    plugin.check("shell", direct, "7\n").await;
}

#[tokio::test]
async fn connections_are_bounded_and_can_be_revoked() {
    let mut world = World::new().await;
    world.spec.limits.connections = 2;
    let plugin = world.start();
    for host in ["a.test", "b.test"] {
        world.host.allow(&format!("{host}:80"));
        assert_eq!(plugin.call("hold", json!(host)).await.unwrap(), "open");
    }
    let third = plugin.call("hold", json!("a.test")).await.unwrap_err();
    assert!(third.message.ends_with("A worker can have 2 connections open at once."), "{third}");

    plugin.workers.retain_connections(|host, _| host == "a.test");
    until(|| world.host.logged("closed b.test")).await;
    assert_eq!(plugin.call("hold", json!("a.test")).await.unwrap(), "open");
    assert!(!world.host.logged("closed a.test"));
}
