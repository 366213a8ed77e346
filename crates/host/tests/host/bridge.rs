use crate::support::*;

#[tokio::test]
async fn only_the_first_well_formed_result_of_the_right_plugin_counts() {
    let w = World::with(json!({})).await;
    w.install(json!({"id": "rival"}), &[]).await;
    let (rival, call) = (w.logic_of("rival").await, w.hold().await);
    rival.finish(&call.id, &json!("foreign"));
    let malformed = json!({"type": "tool-result", "callId": call.id, "ok": "yes", "result": "malformed"});
    assert_eq!(call.view.send(malformed).await, json!({"ok": true}));
    call.view.finish(&call.id, &json!("first"));
    call.view.finish(&call.id, &json!("repeated"));
    assert_eq!(call.outcome.await["result"], "first");
    let refusals: Vec<_> = w.log("refused").await.iter().map(|e| json!([e["plugin"], e["reason"]])).collect();
    assert_eq!(refusals, [json!(["rival", "call-not-live"]), json!(["demo", "call-not-live"])]);
}

#[tokio::test]
async fn a_plugin_fails_with_its_own_code_but_not_the_hosts() {
    let w = World::with(json!({})).await;
    for (given, reported) in [("RATE_LIMITED", "RATE_LIMITED"), ("GHOST_ASLEEP", "INTERNAL")] {
        let call = w.hold().await;
        let failure = json!({"type": "tool-result", "callId": call.id, "ok": false, "errorCode": given, "message": "No."});
        call.view.send(failure).await;
        assert_eq!(call.outcome.await, json!({"errorCode": reported, "message": "No."}));
    }
}

#[tokio::test]
async fn identity_comes_from_the_page_and_unknown_messages_reject() {
    let w = World::with(with_panel()).await;
    let page = w.logic().await;
    assert_eq!(page.send(json!({"type": "ping", "id": "rival"})).await, json!({"ok": true, "id": "demo"}));
    for message in [r#"{"type":"nonsense"}"#, r#"{"type":"host-request","kind":"x"}"#, "[]", "{"] {
        assert_eq!(page.send(message).await["rejected"]["code"], "INVALID_PARAMS", "{message}");
    }
    assert!(w.show("panel").page.bridge().is_none());
}

#[tokio::test]
async fn a_result_that_nests_too_deeply_fails_its_call() {
    let w = World::with(json!({})).await;
    for (depth, outcome) in [(99, "ok"), (100, "INTERNAL")] {
        let call = w.hold().await;
        call.view.finish(&call.id, &(0..depth).fold(json!(0), |inner, _| json!([inner])));
        assert_eq!(code(&call.outcome.await), outcome);
    }
    assert_eq!(w.last_refusal().await, "over-limit");
}

#[tokio::test]
async fn waiting_requests_are_bounded_in_number_and_size_and_never_block_a_result() {
    let w = World::with(hosts(&["api.example"])).await;
    let _no_lookup_ends = w.net.dns.pause.write().await;
    let call = w.hold().await;
    let fetch =
        |padding: usize| call.view.fetch("https://api.example/", json!({"padding": "x".repeat(padding)}));
    let _waiting: Vec<_> = (0..255).map(|_| fetch(0)).collect();
    assert!(w.log("refused").await.is_empty());
    assert_eq!(code(&fetch(1 << 20).await), "BUSY");
    let _last = fetch(0);
    assert_eq!(code(&fetch(0).await), "BUSY");
    assert_eq!(w.log("refused").await.len(), 2);
    assert_eq!(w.last_refusal().await, "over-limit");
    assert_eq!(code(&call.finish().await), "ok");
}

#[tokio::test]
async fn session_context_comes_from_the_host_alone() {
    let w = World::with(json!({"sessionContext": true})).await;
    let forged = json!({"args": {"n": 1, "session_context": {"workdir": "/forged"}}});
    let context =
        async |client: Client| client.call("echo", forged.clone()).await["result"]["session_context"].take();
    let own = context(w.agent.clone()).await;
    let expected = json!({"session_id": own["session_id"], "workdir": w.work, "workdir_is_local": true, "workdir_is_read_only": false});
    assert_eq!(own, expected);
    let reader = context(w.agent_with_mode("read-only").await).await;
    assert!(reader["workdir_is_read_only"] == true && reader["session_id"] != own["session_id"]);
    for folder in ["/".as_ref(), w.root.parent().unwrap(), &w.in_profile("state")] {
        let context = context(w.agent_in(folder)).await;
        assert_eq!(json!([context["workdir"], context["workdir_is_local"]]), json!([null, false]));
    }
    w.allow("session-context", false).await;
    assert_eq!(w.agent.call("echo", forged.clone()).await["result"], json!({"n": 1}));
    assert_eq!(code(&w.agent.call("echo", json!({"args": [1]})).await), "INVALID_REQUEST");
}
