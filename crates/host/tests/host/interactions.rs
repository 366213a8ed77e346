//! What a plugin can put before the user, and how often.

use crate::support::*;

fn declaring(capability: &str) -> Value {
    json!({"panel": {"html": "page.html"}, capability: true})
}

#[tokio::test(start_paused = true)]
async fn a_notice_is_plain_text_and_comes_once_in_five_seconds() {
    let w = World::with(declaring("notify")).await;
    let page = w.logic().await;
    let notify = |text: &str| page.send(json!({"type": "notify", "text": text}));
    assert_eq!(code(&notify(&"x".repeat(201)).await), "INVALID_REQUEST");
    assert_eq!(notify("one\n\u{202e}two").await["ok"], true);
    assert_eq!(code(&notify("early").await), "RATE_LIMITED");
    sleep(Duration::from_secs(5)).await;
    w.allow("notify", false).await;
    assert_eq!(code(&notify("refused").await), "PERMISSION_DENIED");
    let shown: Vec<_> = w.events("notice").iter().map(|event| event["text"].clone()).collect();
    assert_eq!(shown, ["one\ntwo"]);
}

#[tokio::test(start_paused = true)]
async fn a_badge_outlasts_a_restart_and_hides_while_the_plugin_is_off() {
    let w = World::with(declaring("badge")).await;
    let set = json!({"type": "badge", "unread": true, "summary": "two\nnew"});
    assert_eq!(w.logic().await.send(set).await["ok"], true);
    until(|| w.in_profile("data/demo/badge.json").exists().then_some(())).await;

    let w = w.restarted(Place::Desktop).await;
    for (on, badge) in [(false, Value::Null), (true, json!({"summary": "two new"}))] {
        w.switch(on).await;
        assert_eq!(w.info().await["badge"], badge);
    }
    w.show("panel");
    assert_eq!(w.info().await["badge"], Value::Null);
}

#[tokio::test(start_paused = true)]
async fn a_plugin_has_one_question_open_and_silence_means_no() {
    let w = World::with(declaring("confirm")).await;
    let page = w.logic().await;
    let confirm = || page.send(json!({"type": "confirm-request", "body": "Delete it?"}));
    let first = confirm();
    w.prompt().await;
    assert_eq!(code(&confirm().await), "BUSY");
    assert_eq!(w.answer("confirm").await["body"], "Delete it?");
    assert_eq!(first.await["confirmed"], true);
    assert_eq!(code(&confirm().await), "RATE_LIMITED");

    sleep(Duration::from_secs(3)).await;
    let unanswered = confirm();
    sleep(Duration::from_secs(90)).await;
    assert_eq!(unanswered.await["confirmed"], false);
    assert_eq!(w.prompts(), [] as [Value; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_picked_folder_is_a_ticket_and_never_the_state_root() {
    let w = World::with(declaring("pick")).await;
    let page = w.logic().await;
    let pick = |deposit| page.send(json!({"type": "pick-request", "mode": "directory", "deposit": deposit}));
    assert_eq!(code(&pick(false).await), "INVALID_REQUEST");

    put(&w.work.join("a.txt"), "a");
    let picking = pick(true);
    w.answer(json!({"folder": {"path": w.work, "writable": false}})).await;
    let picked = picking.await;
    assert_eq!((&picked["name"], &picked["path"]), (&json!("work"), &Value::Null));
    assert_eq!(picked["dir_deposit"]["rel_paths"], json!(["a.txt"]));

    sleep(Duration::from_secs(3)).await;
    let picking = pick(true);
    w.answer(json!({"folder": {"path": w.root, "writable": false}})).await;
    assert_says(&picking.await, "Alcove's own data folder");
}

#[tokio::test(start_paused = true)]
async fn a_preview_opens_only_declared_sites() {
    let w = World::with(json!({"preview": {"hosts": ["*.site.test", "localhost"]}})).await;
    let page = w.logic().await;
    for (url, expected) in [
        ("https://a.site.test/x", "ok"),
        ("http://localhost:3000/", "ok"),
        ("http://a.site.test/", "URL_NOT_ALLOWED"),
        ("https://other.test/", "URL_NOT_ALLOWED"),
        ("https://me@a.site.test/", "URL_NOT_ALLOWED"),
    ] {
        assert_eq!(code(&page.send(json!({"type": "preview-request", "url": url})).await), expected, "{url}");
        sleep(Duration::from_secs(5)).await;
    }
    let opened: Vec<_> = w.desktop.browser.lock().iter().map(ToString::to_string).collect();
    assert_eq!(opened, ["https://a.site.test/x", "http://localhost:3000/"]);
}
