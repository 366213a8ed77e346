use crate::support::*;

fn file_name(blob: &Value) -> String {
    format!("{}.gif", blob["hash"].as_str().unwrap())
}

#[tokio::test]
async fn fetched_media_is_stored_shown_and_reported_with_the_call() {
    let w = World::with(hosts(&["api.example"])).await;
    let call = w.hold().await;
    let page = call.view.clone();
    let fetch = |path: &str| {
        page.fetch(
            &format!("https://api.example{path}"),
            json!({"as": "media", "label": "Cat", "callId": call.id}),
        )
    };
    let blob = fetch("/picture").await["media"].take();
    assert_says(&fetch("/fake-picture").await, "not media");
    assert_eq!([&fetch("/").await["body"], &fetch("/missing").await["body"]], ["hello", "gone"]);
    assert_eq!(call.finish().await["xdt_media_produced"], json!([blob["url"]]));
    let src = format!("cindy-ghost://demo/media/{}", file_name(&blob));
    assert_eq!(page.get("/gallery").await.json(), json!([{"src": src, "caption": "Cat"}]));
}

#[tokio::test]
async fn media_is_served_in_ranges() {
    let w = World::with(with_deposits()).await;
    let page = w.logic().await;
    let path = format!("/media/{}", file_name(&page.deposit(GIF).await));
    for (range, status, text, covered) in [
        ("", 200, GIF, None),
        ("bytes=0-2", 206, "GIF", Some("bytes 0-2/17")),
        ("bytes=14-", 206, "789", Some("bytes 14-16/17")),
        ("bytes=-2", 206, "89", Some("bytes 15-16/17")),
        ("bytes=16-99", 206, "9", Some("bytes 16-16/17")),
        ("bytes=17-", 416, "", None),
    ] {
        let served = page.serve(page.request(&path).header("range", range).body(Vec::new()).unwrap()).await;
        let content_range = served.headers.get("content-range").map(|value| value.to_str().unwrap());
        assert_eq!((served.status, &*served.text, content_range), (status, text, covered));
    }
    for other in [path.replace(".gif", ".png"), path.replace("media", "preview")] {
        assert_eq!(page.get(&other).await.status, 404);
    }
}

#[tokio::test]
async fn only_its_owner_reads_uploads_or_previews_a_blob() {
    let w = World::with(merged(with_deposits(), hosts(&["api.example"]))).await;
    w.install(merged(json!({"id": "rival"}), hosts(&["api.example"])), &[]).await;
    let (own, rival) = (w.logic().await, w.logic_of("rival").await);
    let blob = own.deposit(GIF).await;
    let upload = json!({"method": "POST", "upload": {"hashes": [blob["hash"]]}});
    for (page, owns) in [(own, true), (rival, false)] {
        assert_eq!(
            page.get(&format!("/media/{}", file_name(&blob))).await.status,
            if owns { 200 } else { 404 }
        );
        assert_eq!(page.fetch("https://api.example/", upload.clone()).await["ok"], owns);
    }
    assert_eq!(w.last_refusal().await, "bad-ticket");
    assert!(matches!(&w.net.server.seen()[..], [only] if only.body.contains(GIF)));

    let preview = format!("cindy-ghost://demo/preview/{}", file_name(&blob));
    assert!(!w.show("settings").page.may_navigate(&preview, true));
    assert_eq!(until(|| w.events("preview").pop()).await["file"], file_name(&blob));
    assert!(w.host.open_previewable(&"rival".parse().unwrap(), &file_name(&blob)).is_none());
}

#[tokio::test]
async fn deposits_count_against_the_quota_until_released() {
    let w = World::with(with_deposits()).await;
    let page = w.logic().await;
    let (first, again) = (page.deposit(GIF).await, page.deposit(GIF).await);
    assert_eq!(
        json!([first["deduplicated"], again["deduplicated"], again["quotaUsedBytes"]]),
        json!([false, true, 17])
    );
    assert_eq!(code(&page.deposit("plain text").await), "INVALID_PARAMS");
    assert_eq!(page.get("/gallery").await.json(), json!([]));
    let released =
        page.send(json!({"type": "cindy-request", "kind": "release_media", "hash": first["hash"]})).await;
    assert_eq!(json!([released["released"], released["quotaUsedBytes"]]), json!([true, 0]));
    w.allow("cindy:media.deposit", false).await;
    assert_eq!(code(&page.deposit(GIF).await), "PERMISSION_DENIED");
    assert_eq!(w.last_refusal().await, "not-granted");
}

#[tokio::test(start_paused = true)]
async fn deposits_past_the_burst_queue() {
    let w = World::with(with_deposits()).await;
    let (page, started) = (w.logic().await, tokio::time::Instant::now());
    for (count, seconds) in [(8, 0), (2, 2)] {
        for _ in 0..count {
            assert_eq!(page.deposit(GIF).await["ok"], true);
        }
        assert_eq!(started.elapsed().as_secs(), seconds);
    }
}
