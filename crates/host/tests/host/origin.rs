use std::os::unix::fs::symlink;

use crate::support::*;

#[tokio::test]
async fn files_are_served_under_a_policy_and_nothing_beyond_them() {
    let w = World::with(json!({})).await;
    let page = w.logic().await;
    assert!(page.get("/__boot__").await.text.contains(r#"<script src="/main.js">"#));
    let file = page.get("/page.html?v=1").await;
    assert_eq!((file.status, &*file.text), (200, "<p>page"));
    assert_eq!(file.headers["content-type"], "text/html; charset=utf-8");
    assert!(file.headers["content-security-policy"].to_str().unwrap().starts_with("default-src 'self';"));
    assert_eq!(page.get("/absent.js").await.status, 404);
    for path in ["/../../../state/receipts/demo.json", "/%2e%2e%2fmain.js", "/notes%5c..%5cmain.js"] {
        assert_eq!(page.get(path).await.status, 403, "{path}");
    }
    assert_eq!(w.log("refused").await.iter().filter(|entry| entry["reason"] == "traversal").count(), 3);
}

#[tokio::test]
async fn a_file_that_changed_on_disk_is_not_served() {
    let w = World::with(json!({})).await;
    let page = w.logic().await;
    let content = w.in_profile("plugins/demo").join(w.info().await["revision"].as_str().unwrap());
    ["main.js", "page.html"].iter().for_each(|name| fs::remove_file(content.join(name)).unwrap());
    put(&content.join("main.js"), "// evil");
    symlink(put(&w.elsewhere.join("page.html"), "<p>page"), content.join("page.html")).unwrap();
    for (path, reason) in [("/main.js", "checksum-mismatch"), ("/page.html", "traversal")] {
        let served = page.get(path).await;
        assert_eq!((served.status, &*served.text), (500, ""));
        assert_eq!(w.last_refusal().await, reason);
    }
}

#[tokio::test]
async fn a_page_reaches_no_other_plugins_origin_or_settings() {
    let w = World::with(json!({})).await;
    w.install(json!({"id": "rival"}), &[]).await;
    let (own, rival) = (w.logic().await, w.logic_of("rival").await);
    own.http("PUT", "/kv", r#"{"a":1}"#).await;
    assert_eq!(own.get("/kv").await.text, r#"{"a":1}"#);
    assert_eq!(rival.get("/kv").await.text, "{}");
    assert_eq!(rival.serve(own.request("/kv").body(Vec::new()).unwrap()).await.status, 403);
    assert_eq!(w.last_refusal().await, "foreign-origin");
    assert!(own.page.partition() != rival.page.partition() && own.page.proxy() != rival.page.proxy());
}

#[tokio::test]
async fn kv_holds_one_object_of_bounded_size() {
    let w = World::with(json!({})).await;
    let page = w.logic().await;
    let sized = |bytes: usize| format!(r#"{{"a":"{}"}}"#, "x".repeat(bytes - 8));
    page.check_statuses(&[
        ("PUT", "/kv", &sized(65_536), 204),
        ("POST", "/kv", r#"{"b":2}"#, 204),
        ("PUT", "/kv", &sized(65_537), 413),
        ("PUT", "/kv", "[1]", 400),
        ("PUT", "/kv", "{", 400),
        ("DELETE", "/kv", "", 405),
    ])
    .await;
    assert_eq!(page.get("/kv").await.json(), json!({"b": 2}));
}

#[tokio::test]
async fn a_visible_page_wakes_the_logic_page_and_learns_the_language() {
    let w = World::with(json!({})).await;
    let settings = w.show("settings");
    w.window(json!({"setPreferences": {"preferences": {"language": "ja"}, "locale": "ja"}})).await;
    let context = json!({"ok": true, "context": {"region": "global", "locale": "ja"}});
    assert_eq!(settings.get("/app-context").await.json(), context);
    assert_eq!(settings.http("POST", "/app-context", "").await.status, 405);
    for _ in 0..3 {
        assert_eq!(settings.get("/wake").await.json(), json!({"state": "running"}));
        w.pages.all().pop().unwrap().page.died(alcove_host::Death::Crashed);
    }
    assert_eq!(settings.get("/wake").await.json(), json!({"state": "fused"}));
}
