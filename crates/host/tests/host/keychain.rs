use alcove_egress::KeychainError;

use crate::support::*;

const SOCKET: &str = "/run/user/7/bus";

async fn state(w: &World) -> Value {
    w.user.send(json!({"keychain": {"retry": true}})).await
}

async fn open_vault(w: &World, passphrase: &str) -> Value {
    w.user.send(json!({"openVault": {"passphrase": passphrase}})).await
}

async fn fetch(w: &World) -> Value {
    w.logic().await.fetch("https://api.example/", json!({})).await
}

#[tokio::test]
async fn a_keychain_out_of_reach_is_never_taken_for_an_empty_or_absent_one() {
    let w = World::with(keyed(&["api.example"])).await;
    w.set_key().await;
    let w = w.restarted(Place::Desktop).await;
    for (failure, shown, words) in [
        (KeychainError::Locked, "locked", "is locked"),
        (KeychainError::Denied, "locked", "was not unlocked"),
        (KeychainError::NoService(SOCKET.into()), "unreachable", "does not answer"),
        (KeychainError::Failed(SOCKET.into()), "unreachable", "failed"),
    ] {
        w.keychain.fail_with(Some(failure));
        assert_eq!([state(&w).await, w.info().await["state"].take()], [shown, "ready"]);
        assert_eq!(code(&open_vault(&w, "passphrase").await), "INVALID_REQUEST");
        let refused = fetch(&w).await;
        assert_says(&refused, words);
        assert!(!refused.to_string().contains(SOCKET), "{refused}");
        assert_eq!(w.events("keychain-needed").len(), 1);
    }
    w.keychain.fail_with(None);
    assert_eq!(fetch(&w).await["body"], "hello");
    assert_eq!(w.net.requests(), [format!("api.example/ Bearer {CANARY}")]);
}

#[tokio::test]
async fn with_no_keychain_secrets_go_to_a_vault_for_good() {
    let w = World::new().await;
    w.keychain.fail_with(Some(KeychainError::NoService(SOCKET.into())));
    w.install(keyed(&["api.example"]), &[]).await;
    assert_eq!(state(&w).await, "absent");
    let refused = w.user.demo("setSecret", json!({"key": "key", "value": CANARY})).await;
    assert_eq!(code(&refused), "KEYCHAIN_UNAVAILABLE");
    assert_says(&refused, "alcove vault");
    assert_eq!(open_vault(&w, "right horse").await, "vault-ready");
    w.set_key().await;
    assert!(!w.stores(CANARY));

    w.keychain.fail_with(None);
    let w = w.restarted(Place::Desktop).await;
    assert_eq!(code(&open_vault(&w, "wrong horse").await), "WRONG_PASSPHRASE");
    assert_eq!(state(&w).await, "vault-locked");
    assert_says(&fetch(&w).await, "The vault is locked");
    assert_eq!(open_vault(&w, "right horse").await, "vault-ready");
    fetch(&w).await;
    assert_eq!(w.net.requests(), [format!("api.example/ Bearer {CANARY}")]);
    assert!(w.keychain.names().is_empty());
}

#[tokio::test]
async fn a_missing_keychain_is_found_out_before_the_browser_opens() {
    let w = World::with(with_oauth()).await;
    w.keychain.fail_with(Some(KeychainError::NoService(SOCKET.into())));
    let refused = w.window(json!({"signIn": {"id": "demo", "key": "account"}})).await;
    assert_eq!(code(&refused), "KEYCHAIN_UNAVAILABLE");
    assert!(w.desktop.browser.lock().is_empty());
}

#[tokio::test]
async fn a_locked_keychain_does_not_stop_an_uninstall_or_pass_the_secret_on() {
    let w = World::with(keyed(&["api.example"])).await;
    w.set_key().await;
    w.keychain.fail_with(Some(KeychainError::Locked));
    w.manage("uninstall", json!({})).await;
    assert_eq!(w.log("secrets-left-in-keychain").await.len(), 1);
    w.keychain.fail_with(None);
    w.install(keyed(&["api.example"]), &[]).await;
    assert_eq!(w.info().await["credentials"][0]["saved"], false);
}
