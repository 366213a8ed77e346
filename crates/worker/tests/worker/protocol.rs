use std::time::Duration;

use alcove_contract::NodeProtocol;
use alcove_worker::*;
use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_util::sync::CancellationToken;

use crate::support::*;

fn with_secrets() -> Supplies {
    let secrets = [("token", "hunter2-hunter2"), ("unbound", "other")];
    Supplies { secrets: secrets.map(|(key, value)| (key.into(), value.into())).into(), ..<_>::default() }
}

async fn bound(
    plugin: &Plugin,
    call: &CancellationToken,
    method: &str,
    params: Value,
) -> Result<Value, Failure> {
    let supplies = Supplies { call_ended: Some(Box::pin(call.clone().cancelled_owned())), ..<_>::default() };
    plugin
        .send(json!({"method": method, "params": params, "callId": "c1", "cancelWithCall": true}), supplies)
        .await
}

#[tokio::test]
async fn a_worker_and_its_child_are_loaded_as_the_format_says() {
    let world = World::new().await;
    let plugin = world.start();
    let worker = plugin.get("describe").await;
    let entry = world.spec.content.join("worker.cjs");
    assert_eq!(
        worker["argv"],
        json!([world.spec.node.path(), world.state.join("runtime/bootstrap.cjs"), entry])
    );
    assert_eq!(worker["main"], false);
    let variables = ["CINDY_GHOST_ID", "HOME", "LANG", "DISPLAY", "API_KEY", "HTTPS_PROXY"]
        .map(|name| &worker["env"][name]);
    assert_eq!(json!(variables), json!(["fixture", world.spec.home, "C", null, null, null]));

    let argv = json!([world.spec.content.join("child.cjs"), "describe", "1"]);
    let child = plugin.call("inChild", json!(["describe", 1])).await.unwrap();
    assert_eq!(child, json!({"argv": argv, "main": false, "api": false}));
    assert_eq!(plugin.call("inChild", json!(["stdin"])).await.unwrap(), "from the worker");
}

#[tokio::test]
async fn bad_requests_start_nothing() {
    let mut world = World::new().await;
    world.spec.declared.protocol = NodeProtocol::McpStdio;
    let plugin = world.start();
    for (message, code, words) in [
        (json!({}), Code::InvalidRequest, "missing field `method`"),
        (json!({"method": "a b"}), Code::InvalidRequest, "method must be"),
        (json!({"method": "initialize"}), Code::InvalidRequest, "sends initialize itself"),
        (json!({"method": "a", "entry": "worker.cjs"}), Code::InvalidRequest, "node.entries"),
        (json!({"method": "a", "params": "x".repeat(256 << 10)}), Code::InvalidRequest, "256 KiB"),
        (json!({"method": "a", "timeoutMs": "soon"}), Code::InvalidRequest, "invalid type"),
        (json!({"method": "a", "cancelWithCall": true}), Code::InvalidRequest, "needs a callId"),
        (json!({"method": "a", "promptSecrets": true}), Code::InvalidRequest, "needs cancelWithCall"),
        (json!({"method": "a", "downloadTokens": {"f": "t"}}), Code::InvalidRequest, "must be an object"),
        (
            json!({"method": "a", "params": {}, "downloadTokens": {"f": "t"}}),
            Code::InvalidRequest,
            "not valid",
        ),
        (json!({"method": "a", "cancelWithCall": true, "callId": "old"}), Code::Cancelled, "not in flight"),
        (json!({"method": "echo"}), Code::PermissionDenied, "token has no value"),
    ] {
        let failure = plugin.send(message, Supplies::default()).await.unwrap_err();
        assert!(failure.code == code && failure.message.contains(words), "{failure:?}");
    }
    assert_eq!(world.host.states(), []);
}

#[tokio::test]
async fn mcp_shakes_hands_once_and_offers_no_methods() {
    let mut world = World::new().await;
    world.spec.declared.protocol = NodeProtocol::McpStdio;
    let plugin = world.start();
    tokio::join!(plugin.get("askHost"), plugin.get("askHost"));
    let received = plugin.get("received").await;
    let received = received.as_array().unwrap();
    let methods: Vec<_> = received.iter().filter_map(|message| message["method"].as_str()).collect();
    assert_eq!(methods, ["initialize", "notifications/initialized", "askHost", "askHost", "received"]);
    assert_eq!(received[0]["params"]["protocolVersion"], "2025-06-18");
    assert_eq!(
        received.iter().filter(|message| message["id"] == 7 && message["error"]["code"] == -32601).count(),
        2
    );
}

#[tokio::test]
async fn secrets_and_downloads_reach_only_their_request_and_secrets_never_come_back() {
    let world = World::new().await;
    let plugin = world.start();
    let file = world.state.join("downloads/a");
    let message =
        json!({"method": "echo", "params": {}, "downloadTokens": {"f": "t"}, "cindy": {"secrets": 1}});
    let supplies = Supplies { downloads: [("f".into(), file.clone())].into(), ..with_secrets() };
    assert_eq!(
        plugin.send(message, supplies).await.unwrap(),
        json!({"jsonrpc": "2.0", "id": "1", "method": "echo", "params": {"downloads": {"f": file}},
            "cindy": {"secrets": {"token": "hunter2-hunter2"}}})
    );
    std::fs::write(&file, "downloaded").unwrap();
    plugin.check("read", json!(file), "downloaded").await;
    let received = plugin.send(json!({"method": "received"}), with_secrets()).await.unwrap();
    assert_eq!(received[3], json!({"jsonrpc": "2.0", "id": "4", "method": "received", "params": null}));

    let error = plugin.send(json!({"method": "leak"}), with_secrets()).await.unwrap_err();
    assert_eq!(
        json!(error),
        json!({"errorCode": "PROTOCOL_ERROR", "message": "bad ***", "data": {"tried": ["***"]}})
    );
    let crash = plugin.send(json!({"method": "leakAndCrash"}), with_secrets()).await.unwrap_err();
    assert_eq!(crash.message, "The worker exited with code 1: Error: bad *** in file.js");
    assert!(world.host.logged("bad ***") && !format!("{:?}", world.host.events).contains("hunter2"));
}

#[tokio::test]
async fn bad_output_kills_the_worker() {
    let world = World::new().await;
    for (method, params, words, survives) in [
        ("print", json!(r#"{"jsonrpc":"2.0","id":2}"#), "neither a result nor an error", true),
        ("print", json!("hello"), "JSON-RPC 2.0 to stdout: hello", false),
        ("print", json!(r#"["2.0"]"#), "other than JSON-RPC", false),
        ("print", json!(r#"{"id":"2","result":1}"#), "other than JSON-RPC", false),
        ("printLong", json!((1 << 20) + 1), "more than 1 MiB", false),
    ] {
        let plugin = world.start();
        let first = plugin.get("instance").await;
        let failure = plugin.call(method, params).await.unwrap_err();
        assert!(failure.code == Code::ProtocolError && failure.message.contains(words), "{failure:?}");
        assert_eq!(plugin.get("instance").await == first, survives);
    }
}

#[tokio::test]
async fn the_page_is_told_of_status_and_notifications() {
    let world = World::new().await;
    let plugin = world.start();
    plugin.call("notify", json!({"n": 1})).await.unwrap();
    plugin.workers.stop().await;
    let events: Vec<Value> =
        world.host.events.lock().iter().filter_map(|event| event.for_page(5)?.parse().ok()).collect();
    let status = |state| json!({"type": "event", "name": "node-status", "ts": 5, "state": state});
    let note =
        json!({"type": "event", "name": "node-notification", "ts": 5, "method": "note", "params": {"n": 1}});
    assert_eq!(events, [status("starting"), status("running"), note, status("stopped")]);
}

#[tokio::test]
async fn timeouts_are_clamped_and_like_dropped_requests_send_a_cancellation() {
    let world = World::new().await;
    let plugin = world.start();
    plugin.send(json!({"method": "instance", "timeoutMs": 180_000}), Supplies::default()).await.unwrap();
    let is_clamp = |event: &Event| matches!(event, Event::TimeoutClamped { used, .. } if *used == Duration::from_secs(120));
    assert_eq!(world.host.count(is_clamp), 1);

    let late = plugin.send(json!({"method": "hang", "timeoutMs": 1}), Supplies::default()).await.unwrap_err();
    assert_eq!((late.code, &*late.message), (Code::Timeout, "The worker did not answer within 1000 ms."));
    tokio::select! {
        _ = plugin.get("hang") => unreachable!(),
        () = until(|| world.host.notified("hanging") == 2) => {}
    }
    let received = plugin.get("received").await;
    let cancellations =
        received.as_array().unwrap().iter().filter(|message| message["method"] == "notifications/cancelled");
    assert_eq!(cancellations.map(|message| &message["params"]["requestId"]).collect::<Vec<_>>(), ["2", "3"]);
}

#[tokio::test]
async fn output_extends_a_request_that_has_a_total() {
    let world = World::new().await;
    let plugin = world.start();
    let message = json!({"method": "chatter", "timeoutMs": 100_000, "maxTotalMs": 150_000});
    let skip_ahead = async {
        for _ in 0..3 {
            world.host.events.lock().clear();
            until(|| world.host.logged("working")).await;
            tokio::time::pause();
            tokio::time::advance(Duration::from_secs(55)).await;
            tokio::time::resume();
        }
    };
    let (late, ()) = tokio::join!(plugin.send(message, Supplies::default()), skip_ahead);
    assert_eq!(late.unwrap_err().message, "The worker did not answer within 150000 ms.");
}

#[tokio::test]
async fn requests_in_flight_are_bounded_and_all_fail_on_a_crash() {
    let world = World::new().await;
    let plugin = world.start();
    let hanging = join_all((0..31).map(|_| plugin.call("hang", json!(null))));
    let rest = async {
        until(|| world.host.notified("hanging") == 31).await;
        let (_, excess) = tokio::join!(biased; plugin.get("instance"), plugin.call("instance", json!(null)));
        assert_eq!(excess.unwrap_err().code, Code::RateLimited);
        plugin.call("exit", json!(3)).await
    };
    let (hanging, last) = tokio::join!(hanging, rest);
    for failure in hanging.into_iter().chain([last]).map(Result::unwrap_err) {
        assert_eq!(
            (failure.code, &*failure.message),
            (Code::ProcessExited, "The worker exited with code 3.")
        );
    }
}

#[tokio::test]
async fn children_are_declared_and_few() {
    let mut world = World::new().await;
    let plugin = world.start();
    let refusal = async |entry: &str, args: Value| {
        plugin.call("spawnEntry", json!([entry, args])).await.unwrap_err().message
    };
    assert!(refusal("actions.cjs", json!([])).await.contains("node.entries"));
    assert!(refusal("child.cjs", json!(vec![""; 17])).await.contains("up to 16 strings"));
    join_all((0..4).map(|_| plugin.get("keepChild"))).await;
    assert_eq!(refusal("child.cjs", json!([])).await, "A plugin can have 4 children at once.");

    world.spec.declared.child_spawn = false;
    assert_eq!(
        world.start().get("describe").await["api"],
        json!(["bindAuthorization", "bindDeviceAuthorization"])
    );
}

#[tokio::test]
async fn a_call_takes_its_requests_and_their_children_with_it() {
    let world = World::new().await;
    let (plugin, call) = (world.start(), CancellationToken::new());
    bound(&plugin, &call, "keepChild", json!(false)).await.unwrap();
    plugin.get("keepChild").await;
    let end_call = async {
        until(|| world.host.notified("hanging") == 1).await;
        assert_eq!(world.host.notified("child-exited"), 0);
        call.cancel();
    };
    let (pending, ()) = tokio::join!(bound(&plugin, &call, "keepChild", json!(true)), end_call);
    assert_eq!(pending.unwrap_err().code, Code::Cancelled);
    until(|| world.host.notified("child-exited") == 2).await;
    assert_eq!(processes_in(&world.spec.content.join("child.cjs")), 1);
    assert_eq!(world.host.states(), [State::Starting, State::Running]);
}

#[tokio::test]
async fn sign_in_cards_need_a_bound_request() {
    let world = World::new().await;
    let (plugin, call) = (world.start(), CancellationToken::new());
    let card =
        |path: &str| json!({"kind": "device", "url": format!("https://id.test{path}"), "userCode": "AB-12"});
    assert_eq!(plugin.call("signIn", card("/")).await.unwrap(), "unbound");
    assert_eq!(bound(&plugin, &call, "signIn", card("/")).await.unwrap(), Value::Null);
    let shown = SignIn::Device { url: "https://id.test/".parse().unwrap(), user_code: Some("AB-12".into()) };
    assert_eq!(*world.host.cards.lock(), [("c1".into(), shown)]);
    for (card, code, message) in [
        (card("/refuse"), Code::ProtocolError, "Not declared."),
        (card("/cancel"), Code::Cancelled, "The sign-in was not completed."),
        (json!({"kind": "browser", "url": "file:///a"}), Code::ProtocolError, "A sign-in URL must be https."),
    ] {
        let failure = bound(&plugin, &call, "signIn", card).await.unwrap_err();
        assert_eq!((failure.code, &*failure.message), (code, message));
    }
}

#[tokio::test]
async fn a_loopback_sign_in_leads_the_browser_into_the_sandbox() {
    let world = World::new().await;
    let (plugin, call) = (world.start(), CancellationToken::new());
    // Bound but not listening, this keeps the port from anybody who asks for a free one.
    let reserved = tokio::net::TcpSocket::new_v4().unwrap();
    reserved.set_reuseaddr(true).unwrap();
    reserved.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = reserved.local_addr().unwrap();
    plugin.call("listen", json!(address.port())).await.unwrap();
    assert!(tokio::net::TcpStream::connect(address).await.is_err());

    let url = "https://id.test/?code_challenge_method=S256&state=s";
    let card =
        json!({"kind": "loopback", "url": url, "callbackUrl": format!("http://{address}/"), "state": "s"});
    assert_eq!(bound(&plugin, &call, "signIn", card).await.unwrap(), json!({"kind": "opened"}));
    let (mut browser, mut page) = (tokio::net::TcpStream::connect(address).await.unwrap(), String::new());
    browser.write_all(b"GET /?code=1 HTTP/1.0\r\n\r\n").await.unwrap();
    browser.read_to_string(&mut page).await.unwrap();
    assert!(page.ends_with("own"), "{page}");
}
