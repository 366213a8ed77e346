//! What takes minutes of clock, or a call in flight. The rest is tested on the real programs.

use std::process::Command;

use alcove_market::serve;
use futures_util::future::select;
use tokio::{
    io::{AsyncReadExt, copy},
    net::{TcpListener, TcpStream},
};

use crate::support::*;

fn publish(w: &World, version: &str, fields: Value) {
    let manifest = json!({
        "schemaVersion": 3, "minCindyVersion": "0.1.0", "id": "demo", "name": "Demo", "version": version,
        "entry": "main.js", "panel": {"html": "main.html"}, "tools": [{"name": "hold", "description": "Waits"}],
    });
    put(&w.elsewhere.join("demo/ghost.json"), &merged(manifest, fields).to_string());
    put(&w.elsewhere.join("demo/main.js"), "// main");
    put(&w.elsewhere.join("demo/main.html"), "<p>");
}

fn market(w: &World, request: Value) -> Pending {
    w.user.send(json!({"market": request}))
}

fn install(w: &World) -> Pending {
    let request = json!({"pick": {"plugin": "demo"}, "replace": false, "deny": [], "allowReservedId": false});
    market(w, json!({"install": request}))
}

/// With version 1 installed from a folder market.
async fn world() -> World {
    let w = World::new().await;
    publish(&w, "1", json!({}));
    assert_eq!(market(&w, json!({"add": {"source": w.elsewhere}})).await["plugins"], 1);
    let installing = install(&w);
    w.answer(consent(&[])).await;
    assert_eq!(code(&installing.await), "ok");
    w
}

async fn version(w: &World) -> Value {
    w.info().await["version"].take()
}

/// Paused time moves on only when nothing else can, so the round has ended by then.
async fn focus(w: &World) {
    w.host.look_for_updates();
    sleep(Duration::from_millis(1)).await;
}

#[tokio::test(start_paused = true)]
async fn updates_come_every_half_hour_and_wait_for_a_call_but_not_for_an_open_panel() {
    let w = world().await;
    publish(&w, "2", json!({}));
    sleep(29 * MINUTE).await;
    assert_eq!(version(&w).await, "1");
    sleep(2 * MINUTE).await;
    assert_eq!(version(&w).await, "2");

    publish(&w, "3", json!({}));
    w.show("panel");
    let call = w.hold().await;
    focus(&w).await;
    assert_eq!(market(&w, json!({"update": {}})).await["plugins"][0]["outcome"], "busy");
    assert_eq!((code(&call.finish().await), version(&w).await), ("ok", json!("2")));
    focus(&w).await;
    assert_eq!(version(&w).await, "3");
    assert!(w.log("update-failed").await.is_empty() && w.prompts().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_release_that_fails_is_left_alone_for_longer_each_time() {
    let w = world().await;
    publish(&w, "2", json!({"entry": "missing.js"}));
    for (minutes, failures) in [(0, 1), (4, 1), (1, 2), (9, 2), (1, 3)] {
        sleep(minutes * MINUTE).await;
        focus(&w).await;
        assert_eq!(w.log("update-failed").await.len(), failures);
    }
    let by_hand = market(&w, json!({"update": {}})).await;
    assert_eq!(by_hand["plugins"][0]["failure"]["errorCode"], "DECLARED_FILE_MISSING");
    let last = w.log("update-failed").await.pop().unwrap();
    assert_eq!((&last["failures"], &last["retry_minutes"]), (&json!("4"), &json!("40")));

    publish(&w, "3", json!({}));
    focus(&w).await;
    assert_eq!(version(&w).await, "3");
}

#[tokio::test(start_paused = true)]
async fn a_held_update_is_no_failure_and_lands_once_its_folder_asks_for_no_more() {
    let w = world().await;
    publish(&w, "2", hosts(&["api.example"]));
    for _ in 0..2 {
        focus(&w).await;
        assert_eq!(
            (w.info().await["state"].take(), version(&w).await),
            (json!("update-needs-ok"), json!("1"))
        );
    }
    assert_eq!((w.log("update-held").await.len(), w.log("update-failed").await.len()), (1, 0));
    publish(&w, "2", json!({}));
    focus(&w).await;
    assert_eq!((w.info().await["state"].take(), version(&w).await), (json!("ready"), json!("2")));
}

#[tokio::test(start_paused = true)]
async fn a_refused_tool_stays_refused_through_a_release_without_it() {
    let w = world().await;
    w.allow("tool:hold", false).await;
    for (number, names) in [("2", &["other"][..]), ("3", &["hold", "echo"])] {
        publish(&w, number, tools(names));
        focus(&w).await;
        assert_eq!(version(&w).await, number);
    }
    assert_eq!(code(&w.agent.echo().await), "ok");
    assert_eq!(code(&w.agent.call("hold", json!({})).await), "PERMISSION_DENIED");
    assert_eq!(w.last_refusal().await, "not-granted");
}

#[tokio::test]
async fn an_install_that_waits_for_an_answer_blocks_a_second_and_can_be_cancelled() {
    let w = world().await;
    publish(&w, "2", hosts(&["api.example"]));
    let installing = install(&w);
    w.prompt().await;
    assert_eq!(code(&install(&w).await), "INSTALL_IN_PROGRESS");
    market(&w, json!({"cancel": {"job": "demo"}})).await;
    assert_eq!(code(&installing.await), "MUTATION_CANCELLED");
    assert!(w.prompts().is_empty());

    let installing = install(&w);
    w.prompt().await;
    market(&w, json!({"remove": {"name": "elsewhere"}})).await;
    w.answer(consent(&[])).await;
    assert_eq!((code(&installing.await), version(&w).await), ("PACKAGE_CHANGED", json!("1")));
}

/// Adds the real server, behind a relay that passes on only the first 100 kB of each connection.
async fn add_server(w: &World) {
    let (certificate, key) = (w.work.join("cert.pem"), w.work.join("key.pem"));
    let request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=market \
                   -addext subjectAltName=DNS:market.example -addext basicConstraints=CA:FALSE \
                   -keyout key.pem -out cert.pem";
    let made = Command::new("openssl").args(request.split(' ')).current_dir(&w.work).output();
    assert!(made.unwrap().status.success());
    fs::copy(&certificate, &w.net.server.ca_file).unwrap();
    let (folder, address) = (w.elsewhere.clone(), "127.0.0.1:0".parse().unwrap());
    let settings = serve::Settings { folder, address, certificate, key, token: CANARY.into(), warn: |_| {} };
    let server = serve::Server::bind(settings).await.unwrap();
    let (address, relay) = (server.address(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    w.net.dns.dialer.route(8443, relay.local_addr().unwrap());
    tokio::spawn(server.run());
    tokio::spawn(async move {
        while let Ok((mut near, _)) = relay.accept().await {
            tokio::spawn(async move {
                let mut far = TcpStream::connect(address).await.unwrap();
                let ((mut asks, mut to_client), (answers, mut to_server)) = (near.split(), far.split());
                let mut start = answers.take(100_000);
                let _ = tokio::join!(copy(&mut asks, &mut to_server), copy(&mut start, &mut to_client));
            });
        }
    });
    let added = market(w, json!({"add": {"source": "https://market.example:8443", "token": CANARY}})).await;
    assert_eq!(added["plugins"], 1, "{added}");
}

fn publish_too_large_for_the_relay(w: &World) {
    publish(w, "3.0.0", json!({}));
    put(
        &w.elsewhere.join("demo/noise"),
        &(0..20_000).map(|_| uuid::Uuid::new_v4().to_string()).collect::<String>(),
    );
    fs::write(w.elsewhere.join("large.cindy"), alcove_store::pack(w.elsewhere.join("demo")).unwrap())
        .unwrap();
}

/// With version 1.0.0 installed from the server.
async fn served_world() -> World {
    let w = World::new().await;
    w.package(json!({"version": "1.0.0"}));
    add_server(&w).await;
    let installing = install(&w);
    w.answer(consent(&[])).await;
    assert_eq!(code(&installing.await), "ok");
    w
}

#[tokio::test]
async fn a_servers_release_that_changes_during_the_dialog_or_stalls_leaves_the_installed_copy() {
    let w = served_world().await;
    let untouched = w.info().await;

    let reviewed = w.package(merged(hosts(&["api.example"]), json!({"version": "2.0.0"})));
    let installing = install(&w);
    w.prompt().await;
    fs::rename(w.package(merged(hosts(&["cdn.example"]), json!({"version": "2.0.0"}))), reviewed).unwrap();
    w.answer(consent(&[])).await;
    assert_eq!((code(&installing.await), &w.info().await), ("PACKAGE_CHANGED", &untouched));

    publish_too_large_for_the_relay(&w);
    w.events("downloading");
    let installing = install(&w);
    until(|| w.events("downloading").pop()).await;
    tokio::time::pause();
    let stalled = installing.await;
    assert_says(&stalled, "The download stalled: nothing arrived for 60 s.");
    assert_eq!((code(&stalled), &w.info().await), ("DOWNLOAD_TIMEOUT", &untouched));

    assert_eq!(w.secrets_in_keychain(), 1);
    market(&w, json!({"remove": {"name": "market.example:8443"}})).await;
    assert_eq!((w.secrets_in_keychain(), w.stores(CANARY)), (0, false));
}

#[tokio::test]
async fn cancelling_an_install_leaves_the_automatic_download_that_it_waits_for() {
    let w = served_world().await;
    publish_too_large_for_the_relay(&w);
    w.events("downloading");
    let automatic = market(&w, json!({"update": {}}));
    until(|| w.events("downloading").pop()).await;
    // One is refused only once the other has its place in the queue.
    let (refused, queued) = select(install(&w), install(&w)).await.factor_first();
    assert_eq!(code(&refused), "INSTALL_IN_PROGRESS");
    market(&w, json!({"cancel": {"job": "demo"}})).await;
    assert_eq!(code(&queued.await), "MUTATION_CANCELLED");
    tokio::time::pause();
    assert_eq!(automatic.await["plugins"][0]["failure"]["errorCode"], "DOWNLOAD_TIMEOUT");
}

#[tokio::test]
async fn a_withdrawn_plugin_is_removed_unless_the_user_is_replacing_it() {
    for (answer, left) in [(json!("cancel"), Value::Null), (consent(&[]), json!("9"))] {
        let w = served_world().await;
        let outcome = async || market(&w, json!({"update": {}})).await["plugins"][0]["outcome"].clone();
        let managed = market(&w, json!({"manage": {"name": "market.example:8443", "managed": true}}));
        assert_eq!((code(&managed.await), outcome().await), ("ok", Value::Null));
        publish(&w, "9", json!({}));
        let rival = w.work.join("rival");
        fs::create_dir(&rival).unwrap();
        fs::rename(w.elsewhere.join("demo"), rival.join("demo")).unwrap();
        market(&w, json!({"add": {"source": rival}})).await;

        let pick = json!({"plugin": "demo", "market": "rival"});
        let request = json!({"pick": pick, "replace": true, "deny": [], "allowReservedId": false});
        let replacing = market(&w, json!({"install": request}));
        w.prompt().await;
        put(&w.elsewhere.join("market.json"), r#"{"removed": ["demo"]}"#);
        assert_eq!(outcome().await, "busy");
        w.answer(answer).await;
        replacing.await;
        assert_eq!(outcome().await == "removed", left.is_null());
        assert_eq!(w.list().await[0]["version"], left);
    }
}
