use std::path::{Path, PathBuf};

use alcove_egress::{Keychain, KeychainError};
use alcove_store::{SigningKey, VerifiedPackage};

use crate::support::*;

const RECEIPT: &str = "state/receipts/demo.json";
const LINK: &str = "state/agent-skills/demo--notes";
const API: &str = "network:host:api.example";

fn with_skill() -> Value {
    let skill = json!({"items": [{"dir": "notes", "name": "notes", "description": "Takes notes"}]});
    merged(hosts(&["api.example"]), json!({"skill": skill}))
}

/// Returns the genuine text.
fn forge(w: &World, old: &str, new: &str) -> String {
    let genuine = fs::read_to_string(w.in_profile(RECEIPT)).unwrap();
    assert!(genuine.contains(old), "{genuine}");
    put(&w.in_profile(RECEIPT), &genuine.replace(old, new));
    genuine
}

fn forge_grants(w: &World, keys: &[&str]) {
    let added: String = keys.iter().map(|key| format!("{key:?},")).collect();
    forge(w, r#""grants": ["#, &format!(r#""grants": [{added}"#));
}

async fn restarted_locked(w: &World) -> World {
    w.keychain.fail_with(Some(KeychainError::Locked));
    w.restarted(Place::Desktop).await
}

async fn unlock(w: &World) {
    w.keychain.fail_with(None);
    assert_eq!(w.user.send(json!({"keychain": {"retry": true}})).await, "ready");
}

async fn restarted_with_the_key_lost(w: &World) -> World {
    let name = w.keychain.names().into_iter().find(|name| name.as_str().ends_with("receipt-key"));
    w.keychain.remove(&name.unwrap()).await.unwrap();
    w.restarted(Place::Desktop).await
}

async fn fetch(w: &World) -> Value {
    w.logic().await.fetch("https://api.example/", json!({})).await
}

fn signed(package: PathBuf, key: &SigningKey) -> PathBuf {
    fs::write(&package, key.sign(&VerifiedPackage::open(&package).unwrap(), "Ada").unwrap().bytes()).unwrap();
    package
}

#[tokio::test]
async fn a_receipt_forged_while_the_keychain_is_locked_gains_nothing() {
    let w = World::new().await;
    w.install(with_skill(), &[API, "skill:notes"]).await;
    forge_grants(&w, &[API, "skill:notes"]);
    let w = restarted_locked(&w).await;
    assert_eq!(w.list().await[0]["state"], "locked");
    assert_eq!(code(&w.agent.echo().await), "ok");
    assert_says(&fetch(&w).await, "while the keychain is locked");
    assert_eq!(w.last_refusal().await, "keychain-locked");
    assert!(w.net.requests().is_empty() && !w.in_profile(LINK).is_symlink());

    let page = w.logic().await;
    unlock(&w).await;
    assert_eq!(w.list().await[0]["state"], "unreadable");
    assert!(!page.is_open());
}

#[tokio::test]
async fn a_page_from_a_forged_receipt_does_not_outlive_the_real_one_s_return() {
    for (name, lives_on) in [("Demo", true), ("Forged", false)] {
        let w = World::with(hosts(&["api.example"])).await;
        let genuine = forge(&w, r#""Demo""#, &format!("{name:?}"));
        let w = restarted_locked(&w).await;
        let page = w.logic().await;
        fs::rename(put(&w.elsewhere.join("receipt"), &genuine), w.in_profile(RECEIPT)).unwrap();
        unlock(&w).await;
        assert_eq!(page.is_open(), lives_on, "{name}");
        assert_eq!(fetch(&w).await["body"], "hello");
    }
}

#[tokio::test]
async fn a_key_file_does_not_stand_in_for_a_locked_keychain() {
    let w = World::with(json!({})).await;
    put(&w.root.join("receipt-key.json"), r#"{"format": 1, "value": "file"}"#);
    let w = restarted_locked(&w).await;
    assert_eq!(w.list().await[0]["state"], "locked");
    assert!(!w.root.join("receipt.key").exists());
    unlock(&w).await;
    assert_eq!(w.list().await[0]["state"], "ready");
}

#[tokio::test]
async fn a_locked_keychain_leaves_skill_links_until_they_are_revoked() {
    let w = restarted_locked(&World::with(with_skill()).await).await;
    w.allow(API, false).await;
    assert!(w.in_profile(LINK).is_symlink());
    w.allow("skill:notes", false).await;
    assert!(!w.in_profile(LINK).is_symlink());
    unlock(&w).await;
    assert!(!w.is_granted(API).await && !w.in_profile(LINK).is_symlink());
}

#[tokio::test]
async fn a_lost_key_is_one_question_that_adds_nothing() {
    let w = World::new().await;
    w.install(with_skill(), &[API]).await;
    w.install(json!({"id": "other"}), &[]).await;
    forge_grants(&w, &["network:any"]);
    let w = restarted_with_the_key_lost(&w).await;

    let repairing = w.user.demo("repair", json!({}));
    assert_eq!(w.answer("cancel").await["plugins"].as_array().unwrap().len(), 2);
    assert_eq!(code(&repairing.await), "MUTATION_CANCELLED");

    let repairing = w.user.demo("repair", json!({}));
    let prompt = w.prompt().await;
    assert_eq!(prompt["question"]["plugins"][0]["denied"], json!([API]));
    w.switch(false).await;
    w.reply_to(&prompt, json!({"plugins": {"chosen": ["demo"]}}));
    assert_eq!(code(&repairing.await), "ok");
    let list = w.list().await;
    assert_eq!([&list[0]["state"], &list[1]["state"]], ["disabled", "unreadable"]);
    for (key, granted) in [("skill:notes", true), (API, false), ("network:any", false)] {
        assert_eq!(w.is_granted(key).await, granted, "{key}");
    }
}

#[tokio::test]
async fn a_revocation_outlasts_a_receipt_too_damaged_to_read() {
    let w = restarted_locked(&World::with(with_skill()).await).await;
    w.allow(API, false).await;
    put(&w.in_profile(RECEIPT), "{ torn");
    unlock(&w).await;
    let repairing = w.user.demo("repair", json!({}));
    w.answer(json!({"plugins": {"chosen": ["demo"]}})).await;
    assert_eq!(repairing.await["done"][0]["enabled"], false);
    assert!(w.is_granted("skill:notes").await && !w.is_granted(API).await);
}

#[tokio::test]
async fn updates_are_never_taken_for_changes_on_disk() {
    let w = World::with(with_skill()).await;
    for version in 2..10 {
        let (call, check) = (w.agent.echo(), w.user.demo("verify", json!({})));
        w.update(merged(with_skill(), json!({"version": version.to_string()}))).await;
        assert_ne!(code(&call.await), "CHANGED_ON_DISK");
        assert_eq!(check.await, json!([]));
    }
    let is_alarm = |entry: &Value| entry["reason"] == "checksum-mismatch" || entry["reason"] == "bad-receipt";
    assert!(!w.log("refused").await.iter().any(is_alarm));
}

#[tokio::test]
async fn a_changed_or_lost_signer_is_asked_about() {
    let w = World::new().await;
    let [ada, eve] = ["ada", "eve"].map(|name| SigningKey::generate(&w.elsewhere.join(name)).unwrap());
    let version = |number: &str| w.package(json!({"version": number}));
    let install = |path: &Path| w.user.install(path, json!({}));
    let installing = install(&signed(version("1"), &ada));
    w.answer(consent(&[])).await;
    assert_eq!(code(&installing.await), "ok");
    assert_eq!(code(&install(&signed(version("2"), &ada)).await), "ok");
    for package in [signed(version("3"), &eve), version("3")] {
        let installing = install(&package);
        assert_eq!(w.answer("cancel").await["review"]["signerChanged"], true);
        assert_eq!(code(&installing.await), "MUTATION_CANCELLED");
    }
    assert_eq!(w.list().await[0]["version"], "2");

    forge_grants(&w, &[API]);
    let w = w.restarted(Place::Desktop).await;
    let installing = w.user.install(&signed(version("3"), &eve), json!({}));
    assert_eq!(w.answer("cancel").await["review"]["signerChanged"], true);
    assert_eq!(code(&installing.await), "MUTATION_CANCELLED");
}

#[tokio::test]
async fn a_rollback_asks_for_what_the_older_version_could_do() {
    let w = World::with(hosts(&["api.example"])).await;
    w.update(json!({"version": "2"})).await;
    let rolling_back = w.user.demo("rollback", json!({}));
    assert_eq!(w.answer(consent(&[API])).await["review"]["permissions"][0]["key"], API);
    assert_eq!(rolling_back.await["version"], "1");
    assert!(!w.is_granted(API).await);
}

#[tokio::test]
async fn a_terminal_trusts_imports_and_switches_only_through_the_window() {
    let w = World::new().await;
    let key = SigningKey::generate(&w.elsewhere.join("key")).unwrap().public_key();
    let manifest = json!({
        "schemaVersion": 3, "minCindyVersion": "0.1.0", "id": "old", "name": "Old", "version": "1", "entry": "main.js",
        "tools": [{"name": "echo", "description": "Returns its arguments"}],
    });
    put(&w.work.join("cindy-brain/old/ghost.json"), &manifest.to_string());
    put(&w.work.join("cindy-brain/old/main.js"), "// main");
    let import = json!({"importCindy": {"folder": w.work, "yes": true}});
    let trust = json!({"trustKey": {"name": "Ada", "publicKey": key, "reviewer": false}});
    for (request, yes, look) in [
        (trust, json!("confirm"), "trustedKeys"),
        (import, json!({"plugins": {"chosen": ["old"]}}), "list"),
        (json!({"switchProfile": {"name": "work"}}), json!("confirm"), "profiles"),
    ] {
        let before = w.user.send(json!(look)).await;
        for (answer, outcome) in [(json!("cancel"), "MUTATION_CANCELLED"), (yes, "ok")] {
            assert_eq!(w.user.send(json!(look)).await, before);
            let asking = w.terminal().send(request.clone());
            w.answer(answer).await;
            assert_eq!(code(&asking.await), outcome, "{request}");
        }
        assert_ne!(w.user.send(json!(look)).await, before);
    }
    assert!(w.host.wants_restart());
}
