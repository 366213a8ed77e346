use std::fs::File;
use std::io::Write;

use alcove_egress::*;
use serde_json::{Value, json};

use crate::support::*;

fn check(mut fields: Value) -> Result<CheckedFetch, String> {
    fields.as_object_mut().unwrap().entry("url").or_insert("https://api.example/".into());
    serde_json::from_value::<FetchRequest>(fields).unwrap().check().map_err(|error| error.to_string())
}

fn file(content: &str) -> File {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(content.as_bytes()).unwrap();
    file
}

fn sparse_file(length: u64) -> File {
    let file = file("");
    file.set_len(length).unwrap();
    file
}

#[test]
fn a_bad_request_is_told_which_rule_it_broke() {
    let (hash, long) = ("a".repeat(64), |count| "x".repeat(count));
    let many = |count| Value::Object((0..count).map(|n| (format!("h{n}"), "v".into())).collect());
    let post = |name: &str, value| json!({"method": "POST", name: value});
    let cases = [
        (json!({"url": "/relative"}), "not a valid absolute URL"),
        (json!({"url": "http://api.example/"}), "https://"),
        (json!({"url": "https://api.example:444/"}), "port"),
        (json!({"url": "https://me@api.example/"}), "user name"),
        (json!({"url": format!("https://api.example/{}", long(2029))}), "2,048"),
        (json!({"method": "get"}), "upper case"),
        (json!({"method": "HEAD"}), "method must be"),
        (json!({"headers": many(17)}), "more than 16"),
        (json!({"headers": {"x_y": "v"}}), "header name"),
        (json!({"headers": {"x": "a\r\nb: c"}}), "header x must be one line"),
        (json!({"headers": {"x": long(2049)}}), "header x must be one line"),
        (json!({"body": "x"}), "GET request cannot have a body"),
        (post("body", long(256 * 1024 + 1).into()), "256 KiB"),
        (json!({"as": "stream"}), "as must be"),
        (json!({"as": "file"}), "needs saveTo"),
        (json!({"saveTo": {"token": "t"}}), "saveTo needs"),
        (json!({"as": "file", "saveTo": {"token": "t", "filename": long(129)}}), "saveTo.filename"),
        (json!({"callId": ""}), "callId"),
        (json!({"authAccount": long(65)}), "authAccount"),
        (json!({"label": " "}), "label"),
        (json!({"upload": {"hashes": [hash]}}), "needs method POST"),
        (json!({"method": "POST", "body": "", "upload": {"hashes": [hash]}}), "cannot have a body"),
        (json!({"method": "POST", "as": "media", "upload": {"hashes": [hash]}}), "cannot use as"),
        (json!({"upload": {"hashes": [hash]}, "uploadDir": {"token": "t"}}), "not both"),
        (post("upload", json!({"hashes": []})), "1 to 4"),
        (post("upload", json!({"hashes": ["../x"]})), "SHA-256"),
        (post("upload", json!({"hashes": [hash, hash]})), "twice"),
        (post("upload", json!({"hashes": [hash], "field": "a\"b"})), "field name"),
        (post("uploadDir", json!({"token": "t", "fields": many(9)})), "more than 8"),
        (post("uploadDir", json!({"token": "t", "fields": {"a": "b\nc"}})), "field a must be one line"),
    ];
    for (fields, expected) in cases {
        let message = check(fields).err().unwrap_or_default();
        assert!(message.contains(expected), "{expected}: {message}");
    }
    let url = format!("https://api.example/{}", long(2028));
    assert!(
        check(json!({"url": url, "method": "PUT", "headers": many(16), "body": long(256 * 1024)})).is_ok()
    );
}

#[test]
fn the_timeout_is_clamped_by_mode() {
    let cases = [
        (json!({}), 30),
        (json!({"timeoutMs": -5}), 1),
        (json!({"timeoutMs": 1e12}), 60),
        (json!({"as": "media"}), 120),
        (json!({"method": "POST", "uploadDir": {"token": "t"}, "timeoutMs": 1e12}), 300),
    ];
    for (fields, seconds) in cases {
        assert_eq!(check(fields).unwrap().request.timeout.as_secs(), seconds);
    }
}

#[test]
fn headers_that_belong_to_the_host_are_dropped() {
    let names = ["Authorization", "COOKIE", "Host", "Sec-Fetch-Mode", "Proxy-Authorization", "User-Agent"];
    let headers: Value = names.into_iter().map(|name| (name, "vé")).collect();
    let kept = check(json!({"headers": headers})).unwrap().request.headers;
    assert_eq!(kept.keys().collect::<Vec<_>>(), ["user-agent"]);
}

#[tokio::test]
async fn a_reply_shows_listed_headers_and_text_types_only() {
    let world = World::new(|seen| {
        reply(404, &b"caf\xe9"[..])
            .header("content-type", &seen.path[1..])
            .header("set-cookie", "a=b")
            .header("etag", "7")
    })
    .await;
    for media_type in
        ["text/html;charset=latin1", "Application/JSON", "application/problem+json", "image/svg+xml", ""]
    {
        let response =
            world.egress.send(get(&format!("https://api.example/{media_type}")), &Rules::default()).await;
        let headers = json!({"content-length": "4", "content-type": media_type, "etag": "7"});
        let shown = json!(response.unwrap().into_text().await.unwrap());
        assert_eq!(shown, json!({"status": 404, "headers": headers, "body": "caf\u{fffd}"}));
    }
    let not_text = Failure::Net(NetError::NotText("image/png".into()));
    assert_eq!(world.get("https://api.example/image/png").await, Err(not_text));
}

#[test]
fn file_names_are_cleaned() {
    let cases = [
        ("../../etc/passwd", "passwd".into()),
        (r"C:\Users\me\a<b>:c|?*.txt", "abc.txt".into()),
        ("..hidden. . ", "hidden".into()),
        ("a\u{0}\n\u{202e}b", "ab".into()),
        ("nul.tar.gz", "_nul.tar.gz".into()),
        ("COM1", "_COM1".into()),
        ("console", "console".into()),
        ("...", "download".into()),
        ("dir/", "download".into()),
        (&format!("{}.pdf", "x".repeat(300)), format!("{}.pdf", "x".repeat(124))),
        (&format!("a.{}", "x".repeat(127)), "x".repeat(127)),
        (&format!("{}.pdf", "文".repeat(300)), format!("{}.pdf", "文".repeat(78))),
    ];
    for (name, expected) in cases {
        assert_eq!(clean_file_name(name), expected);
    }
}

#[tokio::test]
async fn a_download_is_named_by_the_plugin_the_server_or_the_url() {
    let world = World::new(|seen| reply(200, "").header("content-disposition", seen.header("x-offer"))).await;
    let cases = [
        (Some("mine.txt"), "attachment; filename=theirs.txt", "mine.txt"),
        (None, r#"attachment; FileName="a;b \"c\".txt"; size=1"#, "a;b c.txt"),
        (None, "attachment; filename=plain.txt; filename*=UTF-8''..%2F%E6%96%87.txt", "文.txt"),
        (None, "inline", "my report.pdf"),
    ];
    for (wanted, offer, expected) in cases {
        let mut request = get("https://api.example/files/my%20report.pdf?v=1");
        request.headers.insert("x-offer", offer.parse().unwrap());
        assert_eq!(
            world.egress.send(request, &Rules::default()).await.unwrap().download_name(wanted),
            expected
        );
    }
}

#[tokio::test]
async fn an_upload_is_multipart_and_survives_a_redirect() {
    let hash = "0123456789abcdef".repeat(4);
    let part =
        |name: &str, rest: &str| format!("--B\r\nContent-Disposition: form-data; name=\"{name}\"{rest}\r\n");
    let plain = |name, value| part(name, &format!("\r\n\r\n{value}"));
    let typed = |name, file, kind, content| {
        part(name, &format!("; filename=\"{file}\"\r\nContent-Type: {kind}\r\n\r\n{content}"))
    };
    let binary = "application/octet-stream";
    let large = "0123456789".repeat(30_000);
    let cases = [
        (
            json!({"upload": {"hashes": [hash], "fields": {"z": "{bytes} {bytes}", "a": ""}}}),
            vec![UploadFile::blob(&hash, ".png", "image/png", file("pixels"))],
            [
                plain("z", "6 {bytes}"),
                plain("a", ""),
                typed("file", "0123456789abcdef.png", "image/png", "pixels"),
            ]
            .concat(),
        ),
        (
            json!({"uploadDir": {"token": "t"}}),
            vec![
                UploadFile::in_directory("a/\"b\"\r\n", file(&large)),
                UploadFile::in_directory("empty", file("")),
            ],
            typed("file-0", "a/%22b%22%0D%0A", binary, &large) + &typed("file-1", "empty", binary, ""),
        ),
        (
            json!({"uploadDir": {"token": "t", "fileField": "doc"}}),
            vec![UploadFile::in_directory("a/b.txt", file("text"))],
            typed("doc", "b.txt", binary, "text"),
        ),
    ];
    let world =
        World::new(|seen| if seen.path == "/" { redirect(307, "/moved") } else { reply(200, "stored") })
            .await;
    for (mut fields, files, expected) in cases {
        fields["method"] = "POST".into();
        let CheckedFetch { mut request, upload, .. } = check(fields).unwrap();
        upload.unwrap().attach(&mut request, files).unwrap();
        assert_eq!(world.send(request, &Rules::default()).await, ok("stored"));
        let seen = world.server.seen().pop().unwrap();
        let boundary = seen.header("content-type").strip_prefix("multipart/form-data; boundary=").unwrap();
        assert_eq!(seen.body.replace(boundary, "B"), expected + "--B--\r\n");
        assert_eq!(seen.header("content-length"), seen.body_length.to_string());
    }
}

#[test]
fn uploads_are_held_to_their_limits() {
    let blobs = json!({"method": "POST", "upload": {"hashes": ["a".repeat(64)]}});
    let single = json!({"method": "POST", "uploadDir": {"token": "t", "fileField": "doc"}});
    let cases = [
        (&blobs, &[64 << 20, 64 << 20][..], ""),
        (&blobs, &[(64 << 20) + 1], "f is over the limit of 64 MiB a file"),
        (&blobs, &[64 << 20, 64 << 20, 1], "the files are over the limit of 128 MiB in all"),
        (&single, &[1, 1], "fileField needs a ticket for exactly one file; use fileFieldPrefix"),
    ];
    for (fields, sizes, expected) in cases {
        let CheckedFetch { mut request, upload, .. } = check(fields.clone()).unwrap();
        let files = sizes.iter().map(|size| UploadFile::in_directory("f", sparse_file(*size))).collect();
        let refusal = upload.unwrap().attach(&mut request, files).err();
        assert_eq!(refusal.map(|error| error.to_string()).unwrap_or_default(), expected);
    }
}

#[tokio::test]
async fn a_file_that_shrinks_fails_the_upload() {
    let world = World::new(|_| reply(200, "stored")).await;
    let CheckedFetch { mut request, upload, .. } =
        check(json!({"method": "POST", "uploadDir": {"token": "t"}})).unwrap();
    let shrinking = file("content");
    upload
        .unwrap()
        .attach(&mut request, vec![UploadFile::in_directory("f", shrinking.try_clone().unwrap())])
        .unwrap();
    shrinking.set_len(2).unwrap();
    let cause = "a file became shorter while it was being uploaded".into();
    let interrupted = Failure::Net(NetError::Interrupted { host: "api.example".into(), cause });
    assert_eq!(world.send(request, &Rules::default()).await, Err(interrupted));
}
