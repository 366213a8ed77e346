use crate::support::*;

#[tokio::test]
async fn each_refusal_of_a_call_has_its_code_and_its_reason() {
    let w = World::with(json!({})).await;
    assert_eq!(code(&w.agent.echo().await), "ok");
    let check = async |call: Pending, expected: [&str; 2]| {
        assert_eq!([code(&call.await), w.last_refusal().await.as_str().unwrap()], expected);
    };
    check(w.agent.call("echo", json!({"ghost_id": "../x"})), ["GHOST_NOT_FOUND", "not-installed"]).await;
    check(w.agent.call("unknown", json!({})), ["TOOL_NOT_FOUND", "not-declared"]).await;
    w.allow("tool:echo", false).await;
    check(w.agent.echo(), ["PERMISSION_DENIED", "not-granted"]).await;
    assert_eq!(
        w.agent.send(json!("catalog")).await[0]["tools"],
        json!([{"name": "hold", "description": "Waits"}])
    );
    w.switch(false).await;
    check(w.agent.echo(), ["GHOST_ASLEEP", "plugin-disabled"]).await;
    assert_eq!(w.agent.send(json!("catalog")).await, json!([]));
}

#[tokio::test]
async fn uninstalling_erases_secrets_settings_and_storage() {
    let w = World::with(keyed(&["api.example"])).await;
    w.set_key().await;
    let page = w.logic().await;
    assert_eq!(page.http("PUT", "/kv", r#"{"note": "private-note"}"#).await.status, 204);
    w.update(merged(keyed(&["api.example"]), json!({"version": "2"}))).await;
    assert!(w.stores("private-note") && w.secrets_in_keychain() == 1);

    let page = w.logic().await;
    w.manage("uninstall", json!({})).await;
    assert!(!w.stores("private-note") && w.secrets_in_keychain() == 0 && !page.is_open());
    assert_eq!(*w.pages.erased.lock(), [page.page.partition()]);
    w.install(keyed(&["api.example"]), &[]).await;
    assert_eq!(w.info().await["state"], "needs-setup");
    assert_eq!(page.http("PUT", "/kv", "{}").await.status, 403);
}

#[tokio::test]
async fn an_uninstall_that_fails_leaves_the_plugin_its_secrets() {
    let w = World::with(keyed(&["api.example"])).await;
    w.set_key().await;
    put(&w.in_profile("state/uninstalling"), "in the way");
    assert_eq!(code(&w.user.demo("uninstall", json!({})).await), "STATE_IO");
    w.logic().await.fetch("https://api.example/", json!({})).await;
    assert_eq!(w.net.requests(), [format!("api.example/ Bearer {CANARY}")]);
}

#[tokio::test]
async fn skill_links_follow_grants_and_the_switch() {
    let skill =
        json!({"skill": {"items": [{"dir": "notes", "name": "notes", "description": "Takes notes"}]}});
    let w = World::new().await;
    let link = w.in_profile("state/agent-skills/demo--notes");
    w.install(skill.clone(), &["skill:notes"]).await;
    assert!(!link.is_symlink());
    for (request, linked) in
        [("grant", true), ("disable", false), ("enable", true), ("revoke", false), ("grant", true)]
    {
        w.manage(request, json!({"key": "skill:notes"})).await;
        assert_eq!(link.is_symlink(), linked, "{request}");
    }
    w.update(merged(skill, json!({"version": "2"}))).await;
    assert!(link.join("SKILL.md").is_file());
    w.manage("uninstall", json!({})).await;
    assert!(!link.is_symlink());
}

#[tokio::test]
async fn an_unreadable_receipt_is_listed_and_left_alone_until_the_plugin_is_installed_again() {
    const RECEIPT: &str = "state/receipts/demo.json";
    let w = World::with(json!({})).await;
    w.logic().await.http("PUT", "/kv", r#"{"kept":1}"#).await;
    put(&w.in_profile(RECEIPT), "{ torn");
    let w = w.restarted(Place::Desktop).await;
    assert_eq!(w.list().await[0]["state"], "unreadable");
    assert_says(&w.agent.echo().await, "alcove repair demo");
    for (request, outcome) in
        [("disable", "ok"), ("enable", "CHANGED_ON_DISK"), ("revoke", "CHANGED_ON_DISK")]
    {
        assert_eq!(code(&w.user.demo(request, json!({"key": "code"})).await), outcome);
    }
    assert_eq!(fs::read_to_string(w.in_profile(RECEIPT)).unwrap(), "{ torn");
    w.install(json!({}), &[]).await;
    assert_eq!(w.logic().await.get("/kv").await.json(), json!({"kept": 1}));
}

#[tokio::test]
async fn disabling_takes_effect_even_if_it_cannot_be_stored() {
    let w = World::with(json!({})).await;
    let call = w.hold().await;
    let marks = w.in_profile("state/withheld/demo");
    fs::remove_dir(&marks).and_then(|()| fs::write(&marks, "")).unwrap();
    assert_says(&w.user.demo("disable", json!({})).await, "Done, but only until Alcove restarts");
    assert_eq!(code(&call.outcome.await), "GHOST_ASLEEP");
    assert_eq!(code(&w.agent.echo().await), "GHOST_ASLEEP");
}
