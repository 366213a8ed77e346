use std::io::read_to_string;
use std::time::Duration;

use alcove_storage::{LibraryRequest, Limits, Usage};
use alcove_store::Sha256;
use serde_json::{Value, json};

use crate::support::{MIB, Plugin, limits, merged};

pub fn write(path: &str, content: &str) -> Value {
    json!({"op": "write", "path": path, "content": content})
}

pub fn on(op: &str, path: &str) -> Value {
    json!({"op": op, "path": path})
}

pub fn rename(from: &str, to: &str, overwrite: bool) -> Value {
    json!({"op": "rename", "from": from, "to": to, "overwrite": overwrite})
}

pub fn begin(plugin: &Plugin, fields: Value) -> Value {
    let reply = plugin.send(&merged(json!({"op": "writeBegin", "path": "big.bin"}), &fields));
    assert!(reply["streamId"].is_string(), "{reply}");
    reply["streamId"].clone()
}

pub fn chunk(id: &Value, seq: u64, content: &str) -> Value {
    json!({"op": "writeChunk", "streamId": id, "seq": seq, "content": content})
}

#[test]
fn files_and_folders() {
    let sha = |text: &str| Sha256::of(text.as_bytes());
    Plugin::new().check(json!([
        [{"op": "open"}, {"state": "ready", "usedBytes": 0, "fileCount": 0, "location": "default"}],
        [write("a/b.txt", "hello"), {"path": "a/b.txt", "bytes": 5, "sha256": sha("hello")}],
        [{"op": "write", "path": "a/b.txt", "content": "x", "ifNotExists": true}, "ALREADY_EXISTS"],
        [{"op": "write", "path": "c.txt", "content": "x", "ifNotExists": true}, {}],
        [{"op": "read", "path": "a/b.txt", "offset": 1, "length": 3}, {"content": "ell", "sha256": sha("ell")}],
        [{"op": "read", "path": "a/b.txt", "offset": 3, "length": u64::MAX}, {"content": "lo", "bytes": 2}],
        [{"op": "read", "path": "a/b.txt", "offset": u64::MAX}, {"content": ""}],
        [{"op": "read", "path": "a/b.txt", "offset": -1}, "PATH_INVALID"],
        [on("read", "missing"), "NOT_FOUND"],
        [on("stat", "missing/x"), "NOT_FOUND"],
        [on("stat", "a/b.txt"), {"kind": "file", "bytes": 5}],
        [on("stat", "a"), {"kind": "dir"}],
        [{"op": "status"}, {"usedBytes": 6, "fileCount": 2, "softLimitBytes": 8u64 << 30, "softLimitExceeded": false}],
        [on("mkdir", "d/e"), {"existed": false}],
        [on("mkdir", "d/e"), {"existed": true}],
        [on("mkdir", "c.txt"), "ALREADY_EXISTS"],
        [rename("missing", "x", false), "NOT_FOUND"],
        [rename("c.txt", "a/b.txt", false), "ALREADY_EXISTS"],
        [rename("c.txt", "d", true), "ALREADY_EXISTS"],
        [rename("a", "a/inner", false), "PATH_INVALID"],
        [rename("a", &vec!["n"; 32].join("/"), false), "PATH_INVALID"],
        [rename("c.txt", "a/b.txt", true), {"from": "c.txt", "to": "a/b.txt"}],
        [rename("a", "new/a", false), {}],
        [on("read", "new/a/b.txt"), {"content": "x"}],
        [on("delete", "new"), "ALREADY_EXISTS"],
        [{"op": "delete", "path": "new", "recursiveDelete": true}, {"existed": true}],
        [{"op": "delete", "path": "d", "recursive": true}, {"existed": true}],
        [on("delete", "d"), {"existed": false}],
        [{"op": "delete", "path": "", "recursive": true}, "PATH_INVALID"],
        [{"op": "list"}, {"entries": [], "hasMore": false, "nextCursor": null}],
        [on("read", "../backups/x"), "PATH_INVALID"],
        [{"op": "read"}, "PATH_INVALID"],
        [{"op": "format"}, "PATH_INVALID"],
        [on("saveAs", "x"), "UNSUPPORTED"],
    ]));
}

#[test]
fn capabilities_are_exactly_the_ops_that_parse() {
    let reply = Plugin::new().send(&json!({"op": "capabilities"}));
    let listed = reply["capabilities"]["operations"].as_array().unwrap();
    let unknown = LibraryRequest::parse(r#"{"op":"?"}"#).unwrap_err().message;
    let known: Vec<_> = unknown.split('`').skip(3).step_by(2).map(Value::from).collect();
    assert_eq!(listed, &known);
}

#[test]
fn paging_gives_every_entry_once() {
    let plugin = Plugin::new();
    for path in ["p/a/x", "p/a/y/z", "p/a-b", "p/a.c", "p/b", "q"] {
        plugin.check(json!([[write(path, ""), {}]]));
    }
    let all = ["p/a", "p/a/x", "p/a/y", "p/a/y/z", "p/a-b", "p/a.c", "p/b"];
    for (recursive, expected) in [(true, &all[..]), (false, &["p/a", "p/a-b", "p/a.c", "p/b"])] {
        for limit in 1..=8 {
            let (mut paths, mut request) =
                (Vec::new(), json!({"op": "list", "path": "p", "recursive": recursive, "limit": limit}));
            loop {
                let page = plugin.send(&request);
                let entries = page["entries"].as_array().unwrap();
                assert!((1..=limit).contains(&entries.len()));
                paths.extend(entries.iter().map(|entry| entry["path"].clone()));
                request["cursor"] = page["nextCursor"].clone();
                if page["hasMore"] == false {
                    break;
                }
            }
            assert_eq!(paths, expected);
        }
    }
    plugin.check(json!([
        [{"op": "list", "path": "p", "cursor": "p/az"}, {"entries": [{"path": "p/b", "kind": "file"}]}],
        [{"op": "list", "path": "p", "cursor": "q"}, "PATH_INVALID"],
    ]));
}

#[test]
fn a_large_file_is_read_in_parts() {
    let plugin = Plugin::new();
    plugin.check(json!([[{"op": "open"}, {}]]));
    std::fs::File::create(plugin.path("library/files/big")).unwrap().set_len(16 * MIB as u64 + 1).unwrap();
    plugin.check(json!([
        [{"op": "read", "path": "big", "offset": 16 * MIB}, {"bytes": 1}],
        [on("read", "big"), "TOO_LARGE"],
    ]));
}

#[test]
fn a_chunked_write_appears_whole_or_not_at_all() {
    let (plugin, sha256) = (Plugin::new(), Sha256::of(b"abcde"));
    let [good, short, wrong, dropped] =
        [(); 4].map(|()| begin(&plugin, json!({"totalBytes": 5, "sha256": sha256})));
    let end = |op, id| json!({"op": op, "streamId": id});
    plugin.check(json!([
        [chunk(&good, 2, "abc"), "STREAM_INVALID"],
        [chunk(&good, 1, "abc"), {"accepted": 3}],
        [chunk(&good, 1, "abc"), "STREAM_INVALID"],
        [chunk(&good, 2, "def"), "STREAM_INVALID"],
        [chunk(&good, 2, "de"), {"accepted": 2}],
        [{"op": "list"}, {"entries": []}],
        [end("writeCommit", &good), {"path": "big.bin", "bytes": 5, "sha256": sha256}],
        [end("writeCommit", &good), "STREAM_INVALID"],
        [chunk(&short, 1, "abc"), {}],
        [end("writeCommit", &short), "STREAM_INVALID"],
        [chunk(&wrong, 1, "edcba"), {}],
        [end("writeCommit", &wrong), "STREAM_INVALID"],
        [end("writeAbort", &dropped), {"aborted": true}],
        [end("writeAbort", &dropped), {"aborted": false}],
        [on("read", "big.bin"), {"content": "abcde"}],
        [{"op": "writeBegin", "path": "x", "totalBytes": (8u64 << 30) + 1}, "TOO_LARGE"],
        [{"op": "writeBegin", "path": "x", "totalBytes": 1, "sha256": "abc"}, "PATH_INVALID"],
    ]));
    assert!(plugin.names("library/staging").is_empty());
}

#[test]
fn streams_are_few_and_do_not_linger() {
    let mut plugin = Plugin::new();
    let ids = [(); 16].map(|()| begin(&plugin, json!({"totalBytes": 1})));
    plugin.check(
        json!([[{"op": "writeBegin", "path": "x", "totalBytes": 1}, "BUSY"], [chunk(&ids[0], 1, "x"), {}]]),
    );
    plugin.storage.release();
    assert!(plugin.names("library/staging").is_empty());

    plugin.restart(Limits { stream_idle: Duration::ZERO, ..limits() });
    let id = begin(&plugin, json!({"totalBytes": 1}));
    plugin.check(json!([[chunk(&id, 1, "x"), "STREAM_INVALID"]]));
    assert!(plugin.names("library/staging").is_empty());
}

#[cfg(unix)]
#[test]
fn a_nearly_full_disk_stops_growth_but_not_reading_or_deleting() {
    let mut plugin = Plugin::with_database(&["CREATE TABLE t (x)", "INSERT INTO t VALUES (zeroblob(50000))"]);
    plugin.check(json!([[write("a", "1"), {}]]));
    plugin.restart(Limits { disk_reserve_bytes: u64::MAX, ..limits() });
    plugin.check(json!([
        [write("b", ""), "DISK_FULL"],
        [on("mkdir", "b"), "DISK_FULL"],
        [{"op": "writeBegin", "path": "b", "totalBytes": 1}, "DISK_FULL"],
        [{"op": "db.open", "dbPath": "new.db"}, "DISK_FULL"],
        [{"op": "db.open", "dbPath": "app.db"}, {}],
        [{"op": "db.backup", "dbPath": "app.db"}, "DISK_FULL"],
        [on("read", "a"), {"content": "1"}],
        [on("delete", "a"), {"existed": true}],
    ]));
    plugin.check_sql(
        json!([["INSERT INTO t VALUES (zeroblob(50000))", "DISK_FULL"], ["DELETE FROM t", {"changes": 1}]]),
    );
}

#[test]
fn files_are_served_with_a_type() {
    let plugin = Plugin::new();
    assert_eq!(plugin.storage.library_file("a.png").unwrap_err().code, "NOT_FOUND");
    for (path, content_type) in [
        ("v/a.MP4", "video/mp4"),
        ("a.txt", "text/plain; charset=utf-8"),
        ("a.html", "application/octet-stream"),
    ] {
        plugin.check(json!([[write(path, "abc"), {}]]));
        let served = plugin.storage.library_file(path).unwrap();
        assert_eq!((served.content_type, served.bytes), (content_type, 3));
        assert_eq!(read_to_string(served.file).unwrap(), "abc");
    }
    for path in ["v", "../files/a.txt"] {
        assert_eq!(plugin.storage.library_file(path).unwrap_err().code, "PATH_INVALID");
    }
}

#[test]
fn erasing_leaves_nothing_and_the_library_starts_afresh() {
    let plugin = Plugin::with_database(&["CREATE TABLE t (x)"]);
    plugin.check(json!([[{"op": "db.backup", "dbPath": "app.db"}, {}]]));
    assert_eq!(plugin.storage.library_usage().unwrap().files, 1);
    plugin.storage.erase_library().unwrap();
    assert_eq!(plugin.storage.library_usage().unwrap(), Usage::default());
    assert!(plugin.names("").is_empty());
    plugin.check_sql(json!([["SELECT 1", "DB_NOT_OPEN"]]));
    plugin.check(json!([[write("a", "1"), {}]]));
}

#[test]
fn a_library_that_cannot_be_opened_says_so() {
    let plugin = Plugin::new();
    std::fs::write(plugin.path("library"), "").unwrap();
    plugin.check(json!([
        [{"op": "open"}, {"state": "unavailable", "reason": "disk-missing"}],
        [write("a", "1"), "LIBRARY_UNAVAILABLE"],
    ]));
}
