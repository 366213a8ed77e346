use crate::support::*;

#[tokio::test]
async fn a_call_waits_until_every_group_is_met_and_then_goes_on() {
    let requires = json!([{"anyOf": ["secret:key"]}, {"anyOf": [{"kv": "region", "label": "Region"}]}]);
    let w = World::with(merged(keyed(&["api.example"]), json!({"setup": {"requires": requires}}))).await;
    let call =
        w.agent.call("echo", json!({"args": {"n": 1}, "setup_plan": {"intro": "One step.", "steps": []}}));
    assert_eq!(w.prompt().await["question"], json!({"kind": "setup", "intro": "One step."}));
    w.set_key().await;
    let settings = w.show("settings");
    settings.http("PUT", "/kv", r#"{"region":" "}"#).await;
    assert_eq!([&w.info().await["state"], &w.info().await["runtime"]], ["needs-setup", "off"]);
    settings.http("PUT", "/kv", r#"{"region":"eu"}"#).await;
    assert_eq!(call.await, json!({"ok": true, "result": {"n": 1}}));
    assert!(w.prompts().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_wait_for_setup_ends_with_the_reason_and_runs_nothing() {
    let w = World::with(keyed(&["api.example"])).await;
    // Only stored state counts, so confirming the form is no better than cancelling it.
    for (end, outcome) in [
        ("cancel", "SETUP_CANCELLED"),
        ("confirm", "SETUP_CANCELLED"),
        ("wait", "TIMEOUT"),
        ("disable", "GHOST_ASLEEP"),
    ] {
        let call = w.agent.echo();
        let prompt = w.prompt().await;
        match end {
            "wait" => {}
            "disable" => w.switch(false).await,
            answer => w.reply_to(&prompt, answer),
        }
        assert_eq!(code(&call.await), outcome);
        assert!(w.prompts().is_empty() && w.pages.all().is_empty());
    }
}

#[tokio::test]
async fn with_nobody_to_ask_the_failure_says_what_to_do() {
    let w = World::with(keyed(&["api.example"])).await.restarted(Place::NoDisplay).await;
    let refused = w.agent.echo().await;
    assert_eq!(code(&refused), "SETUP_REQUIRED");
    assert_says(&refused, "`alcove secret set demo key`");
    let item = &refused["setup"]["groups"][0]["items"][0];
    assert_eq!(
        [&item["ref"], &item["state"], &item["actions"][0]["kind"]],
        ["secret:key", "missing", "inline_form"]
    );
    let wordy = w.agent.call("echo", json!({"setup_plan": {"intro": "x".repeat(501)}})).await;
    assert_says(&wordy, "setup_plan.intro");
    w.allow("network:secret:key", false).await;
    assert_eq!(code(&w.agent.echo().await), "ok", "a refused credential is not asked for");
}

#[tokio::test]
async fn setup_is_judged_again_after_a_hand_over_has_waited() {
    let w = World::with(keyed(&["api.example"])).await;
    w.set_key().await;
    let call = w.agent.call("echo", json!({"save_dir": w.elsewhere}));
    w.prompt().await;
    w.manage("removeSecret", json!({"key": "key"})).await;
    w.answer("confirm").await;
    assert_eq!(w.answer("cancel").await["kind"], "setup");
    assert_eq!(code(&call.await), "SETUP_CANCELLED");
}

#[tokio::test]
async fn stale_scopes_advise_reconnecting_and_block_nothing() {
    let w = World::with(with_oauth()).await;
    w.sign_in().await;
    let plain = json!({"ok": true, "result": {}});
    assert_eq!(w.agent.echo().await, plain);
    w.logic().await.http("POST", "/oauth/account/insufficient-scopes", r#"{"scopes":["write"]}"#).await;

    let w = w.restarted(Place::Desktop).await;
    let setup = w.agent.echo().await["setup"].take();
    let action = json!({"id": "secret:account:oauth_connect", "kind": "oauth_connect"});
    let advice = json!({
        "ghostId": "demo", "secretKey": "account", "missingScopes": ["write"], "missingScopeCount": 1,
        "requirement": {"ref": "secret:account", "kind": "oauth", "label": "Account", "action": action},
    });
    assert_eq!([&setup["state"], &setup["reauthSuggest"]], [&json!("ready"), &advice]);
    assert_eq!(w.agent.demo("describe", json!({})).await["setup"], setup);
    w.sign_in().await;
    assert_eq!(w.agent.echo().await, plain);
}
