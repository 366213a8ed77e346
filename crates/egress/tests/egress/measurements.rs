//! These measure the whole process, so they run alone:
//! `cargo test -p alcove-egress -- --ignored --nocapture --test-threads 1`

#![cfg(target_os = "linux")]

use std::time::{Duration, Instant};

use alcove_egress::*;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use serde_json::json;

use crate::fetch_rules::{check, sparse_file};
use crate::support::*;

fn peak_memory_mib() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("VmHWM")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() / 1024
}

#[tokio::test]
#[ignore = "a measurement"]
async fn large_transfers_add_little_memory() {
    for protocol in [HTTP1, HTTP2] {
        let piece = Bytes::from_iter((0..64 * 1024u32).map(|n| (n.wrapping_mul(2_654_435_761) >> 24) as u8));
        let handler = move |seen: &Seen| match seen.path.as_str() {
            "/large" => streamed(stream::repeat(piece.clone()).take(4096)),
            _ => reply(200, (seen.body_length >> 20).to_string()),
        };
        let world = World::around(Server::start(protocol, handler).await);
        let (plugin, rules) = (Plugin::with_key(&world, typed_secret(), CANARY).await, Rules::default());
        plugin.get("https://api.example/").await.unwrap();
        let (before, started) = (peak_memory_mib(), Instant::now());

        let mut request = get("https://api.example/large");
        request.timeout = Duration::from_secs(300);
        let mut response = plugin.credentials.send(request, plugin.signing(), &rules).await.unwrap();
        let mut received = 0;
        while let Some(chunk) = response.chunk().await.unwrap() {
            received += chunk.len();
        }
        assert_eq!(received, 256 << 20);

        let CheckedFetch { mut request, upload, .. } =
            check(json!({"method": "POST", "upload": {"hashes": ["a".repeat(64)]}})).unwrap();
        let files = ["a", "b"].map(|hash| UploadFile::blob(hash, "png", "image/png", sparse_file(64 << 20)));
        upload.unwrap().attach(&mut request, files.into()).unwrap();
        assert_eq!(plugin.send(request, &rules).await, ok("128"));
        let growth = peak_memory_mib() - before;
        println!(
            "256 MiB down and 128 MiB up: +{growth} MiB with the server's share, in {:?}",
            started.elapsed()
        );
        assert!(growth < 32);
    }
}

#[tokio::test]
#[ignore = "a measurement"]
async fn time_of_a_warm_fetch() {
    let world = World::new(|_| reply(200, "hello")).await;
    let plugin = Plugin::with_key(&world, typed_secret(), CANARY).await;
    let mut times = Vec::new();
    for _ in 0..1001 {
        let started = Instant::now();
        assert_eq!(plugin.get("https://api.example/").await, ok("hello"));
        times.push(started.elapsed());
    }
    times.sort();
    println!("a warm fetch with a secret, the server's work included: median {:?}", times[500]);
    assert_eq!(world.dialed().len(), 1);
}
