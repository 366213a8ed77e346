use crate::support::*;

#[tokio::test]
async fn a_page_stores_a_secret_and_never_reads_it() {
    let w = World::with(keyed(&["api.example"])).await;
    let (page, value) = (w.show("settings"), |value: &str| json!({"value": value}).to_string());
    page.check_statuses(&[
        ("PUT", "/secrets/key", &value(&format!(" {CANARY} ")), 204),
        ("PUT", "/secrets/key", &value(" "), 400),
        ("PUT", "/secrets/key", r#"{"value":7}"#, 400),
        ("PUT", "/secrets/key", &value(&"x".repeat(4097)), 413),
        ("PUT", "/secrets/other", &value("x"), 404),
        ("GET", "/secrets/key", "", 405),
    ])
    .await;
    assert_eq!(page.get("/secrets").await.json(), json!([{"key": "key", "saved": true, "tail": "6789"}]));
    assert_eq!(w.events("credential-saved").len(), 1);

    let mirrored = w.logic().await.fetch("https://api.example/mirror", json!({})).await;
    assert_eq!(w.net.requests(), [format!("api.example/mirror Bearer {CANARY}")]);
    assert_eq!(mirrored["status"], 200);
    assert!(!format!("{mirrored}{}", w.info().await).contains(CANARY) && !w.stores(CANARY));

    w.allow("network:secret:key", false).await;
    page.check_statuses(&[("PUT", "/secrets/key", &value("x"), 403), ("DELETE", "/secrets/key", "", 204)])
        .await;
    assert_eq!(w.last_refusal().await, "not-granted");
    assert_eq!(w.secrets_in_keychain(), 0);
}

#[tokio::test]
async fn a_connection_needs_confirming_and_lasts_until_it_is_removed() {
    let w = World::with(with_connections()).await;
    let (page, new) = (w.show("settings"), json!({"host": "Git.example", "token": CANARY}).to_string());
    page.check_statuses(&[
        ("POST", "/connections/other", &new, 404),
        ("POST", "/connections/server", r#"{"host":"*.example","token":"t"}"#, 400),
        ("POST", "/connections/server/default", r#"{"connectionId":"x"}"#, 404),
        ("DELETE", "/connections/server/unknown", "", 204),
        ("PUT", "/connections", "{}", 405),
    ])
    .await;
    let add = async |answer| tokio::join!(page.http("POST", "/connections/server", &new), w.answer(answer));
    let (denied, question) = add("cancel").await;
    assert_eq!(question, json!({"kind": "add-connection", "label": "Server", "host": "git.example"}));
    assert_eq!((denied.status, denied.json()), (200, json!({"ok": false, "error": "CONFIRM_DENIED"})));
    let added = add("confirm").await.0.json()["connection"].take();
    assert_eq!(page.get("/connections").await.json()[0]["connections"], json!([added]));

    // Adding it allowed its private address too.
    w.net.resolves("git.example", "10.0.0.7");
    let logic = w.logic().await;
    assert_eq!(logic.fetch("https://git.example/", json!({})).await["body"], "hello");
    assert_eq!(
        w.info().await["credentials"][0]["entries"],
        json!([{"id": added["id"], "label": "git.example"}])
    );
    let remove =
        |key| w.window(json!({"removeCredentialEntry": {"id": "demo", "key": key, "entry": added["id"]}}));
    assert_eq!(code(&remove("other").await), "INVALID_REQUEST");
    assert_eq!(code(&remove("server").await), "ok");
    assert_says(&logic.fetch("https://git.example/", json!({})).await, "not in network.hosts");
    assert_eq!(w.net.requests(), [format!("git.example/ Token {CANARY}")]);
    assert_eq!(w.secrets_in_keychain(), 0);
}

#[tokio::test]
async fn oauth_endpoints_answer_with_their_statuses() {
    let w = World::with(with_oauth()).await;
    let page = w.show("settings");
    page.check_statuses(&[
        ("PUT", "/oauth/account/client", r#"{"clientId":"own"}"#, 204),
        ("PUT", "/oauth/account/client", r#"{"clientId":" "}"#, 400),
        ("PUT", "/oauth/other/client", r#"{"clientId":"own"}"#, 404),
        ("POST", "/oauth/account/connect", r#"{"scopes":["admin"]}"#, 400),
        ("GET", "/oauth/account/connect", "", 405),
        ("POST", "/oauth/account/default", r#"{"accountId":"x"}"#, 404),
        ("POST", "/oauth/account/insufficient-scopes", r#"{"scopes":[]}"#, 400),
        ("DELETE", "/oauth/account/accounts/unknown", "", 204),
        ("POST", "/oauth/account/unknown", "", 404),
    ])
    .await;
    let row = json!({"key": "account", "clientConfigured": true, "clientCustom": true, "accounts": []});
    assert_eq!(page.get("/oauth").await.json(), json!([row]));
    w.allow("network:secret:account", false).await;
    assert_eq!(page.http("POST", "/oauth/account/connect", "").await.status, 403);
    assert!(w.desktop.browser.lock().is_empty());
}

#[tokio::test]
async fn a_sign_in_loads_the_avatar_only_from_a_public_address_and_with_no_credential() {
    for (address, loads) in [(PUBLIC, true), ("10.0.0.7", false)] {
        let w = World::with(with_oauth()).await;
        w.net.resolves("public.test", address);
        let page = w.show("settings");
        let (connected, ()) =
            tokio::join!(page.http("POST", "/oauth/account/connect", ""), w.sign_in_at_provider());
        let account = connected.json()["account"].take();
        assert_eq!((&account["label"], account["avatarDataUrl"].is_string()), (&json!("Ada"), loads));
        assert_eq!(w.net.requests()[2..], vec!["public.test/picture -"; loads.into()]);
        assert!(w.prompts().is_empty() && !w.stores(CANARY));
        assert_says(&w.logic().await.fetch("https://public.test/", json!({})).await, "not in network.hosts");
    }
}

#[tokio::test]
async fn the_window_signs_an_account_out() {
    let w = World::with(with_oauth()).await;
    w.sign_in().await;
    let info = w.info().await;
    let entry = &info["credentials"][0]["entries"][0];
    assert_eq!([&info["state"], &entry["label"]], ["ready", "Ada"]);
    w.window(json!({"removeCredentialEntry": {"id": "demo", "key": "account", "entry": entry["id"]}})).await;
    assert_eq!(w.info().await["state"], "needs-setup");
    assert!(w.secrets_in_keychain() == 0 && w.log("signed-out").await.len() == 1);
}

#[tokio::test]
async fn a_sign_in_that_cannot_be_saved_names_no_path() {
    let w = World::with(with_oauth()).await;
    put(&w.in_profile("data/demo/credentials.json"), "{ torn");
    let page = w.show("settings");
    let (failed, ()) = tokio::join!(page.http("POST", "/oauth/account/connect", ""), w.sign_in_at_provider());
    assert_eq!(failed.json()["error"], "VAULT_WRITE_FAILED");
    assert!(!failed.text.contains(w.root.to_str().unwrap()), "{}", failed.text);
}
