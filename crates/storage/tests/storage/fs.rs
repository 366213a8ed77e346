use alcove_storage::{FileWrite, FsRequest, Limits};
use alcove_store::PinnedPath;
use serde_json::{Value, json};

use crate::support::{MIB, Plugin, limits, reply};

fn write(path: &str, content: &str) -> Value {
    json!({"op": "write", "root": "data", "path": path, "content": content})
}

fn on(op: &str, path: &str) -> Value {
    json!({"op": op, "root": "data", "path": path})
}

pub fn workdir_write(path: &str, content: &str) -> FileWrite {
    let request = json!({"op": "write", "root": "workdir", "path": path, "content": content, "callId": "c1"});
    let Ok(FsRequest::Workdir { call_id, write }) = FsRequest::parse(&request.to_string()) else { panic!() };
    assert_eq!(call_id, "c1");
    write
}

#[test]
fn data_is_written_read_listed_and_deleted() {
    let plugin = Plugin::new();
    plugin.check(json!([
        [on("read", "a/b/c.txt"), "NOT_FOUND"],
        [on("list", "a"), {"entries": []}],
        [write("a/b/c.txt", "old"), {}],
        [write("a/b/c.txt", "你好"), {"path": "a/b/c.txt", "bytes": 6}],
        [on("read", "a/b/c.txt"), {"content": "你好", "encoding": "utf8", "bytes": 6}],
        [{"op": "write", "root": "data", "path": "z.bin", "content": "AP8", "encoding": "base64"}, {"bytes": 2}],
        [{"op": "read", "root": "data", "path": "z.bin", "encoding": "base64"}, {"content": "AP8="}],
        [{"op": "list", "root": "data"}, {"entries": [{"path": "a/b/c.txt", "bytes": 6}, {"path": "z.bin"}]}],
        [on("list", "a"), {"entries": [{"path": "a/b/c.txt"}]}],
        [on("read", "a"), "PATH_INVALID"],
        [on("delete", "a"), "PATH_INVALID"],
        [write("a", ""), "PATH_INVALID"],
        [write("z.bin/x", ""), "ALREADY_EXISTS"],
        [on("read", "z.bin/x"), "NOT_FOUND"],
        [on("delete", "a/b/c.txt"), {"existed": true}],
        [on("delete", "a/b/c.txt"), {"existed": false}],
        [on("write", "no-content"), "PATH_INVALID"],
        [on("append", "x"), "PATH_INVALID"],
        [{"op": "list", "root": "home"}, "PATH_INVALID"],
        [{"op": "read", "root": "workdir", "path": "x"}, "PATH_INVALID"],
        [{"op": "read", "root": "data", "path": "z.bin", "encoding": "hex"}, "PATH_INVALID"],
        [{"op": "write", "root": "data", "path": "x", "content": "!", "encoding": "base64"}, "PATH_INVALID"],
    ]));
    assert_eq!(plugin.names("data/files"), ["z.bin"]);
    assert!(plugin.names("data/staging").is_empty());
}

#[test]
fn path_rules() {
    let (plugin, deep) = (Plugin::new(), |parts| vec!["d"; parts].join("/"));
    let long = |last| format!("{0}/{0}/{0}/{1}", "l".repeat(64), "x".repeat(last));
    for path in ["_a-1.b", "console.txt", "com0", "a.con", &deep(16), &long(61)] {
        plugin.check(json!([[write(path, ""), {"path": path}]]));
    }
    let refused =
        ["", "a//b", "a/", ".env", "-a", "a b", "é", "a.", "NUL", "a/Con.tar.gz", "lpt9.txt", "c:x"];
    let too_large = [deep(17), long(62), "x".repeat(65)];
    let leaving = ["..", "../x", "a/../../x", "/x", "a\\..\\x"];
    for path in refused.into_iter().chain(too_large.iter().map(String::as_str)).chain(leaving) {
        let error = FsRequest::parse(&write(path, "").to_string()).unwrap_err();
        assert_eq!((error.code, error.traversal), ("PATH_INVALID", leaving.contains(&path)), "{path}");
    }
    plugin.check(
        json!([[{"op": "mkdir", "path": deep(32)}, {}], [{"op": "mkdir", "path": deep(33)}, "PATH_INVALID"]]),
    );
}

#[test]
fn the_quota_follows_changes_and_holds_after_a_restart() {
    let small = Limits { data_bytes: 10, data_files: 2, ..limits() };
    let mut plugin = Plugin::with(small);
    plugin.check(json!([
        [write("a", "123456"), {}],
        [write("b", "12345"), "TOO_LARGE"],
        [write("b", "1234"), {}],
        [write("new/c", ""), "TOO_LARGE"],
        [write("a", "654321"), {}],
        [write("a", "1234567"), "TOO_LARGE"],
        [on("read", "a"), {"content": "654321"}],
        [on("delete", "b"), {}],
        [write("c", "1234"), {}],
    ]));
    plugin.restart(small);
    plugin.check(json!([
        [write("c", "12345"), "TOO_LARGE"],
        [write("d", ""), "TOO_LARGE"],
        [write("c", "1"), {}]
    ]));
    assert_eq!(plugin.names("data/files"), ["a", "c"]);
}

#[test]
fn one_request_carries_16_mib() {
    let parse = |bytes| {
        let content = "x".repeat(bytes);
        FsRequest::parse(&format!(r#"{{"op":"write","root":"data","path":"a","content":"{content}"}}"#))
    };
    assert!(parse(16 * MIB).is_ok());
    assert_eq!(parse(16 * MIB + 1).map(drop).unwrap_err().code, "TOO_LARGE");
}

#[test]
fn a_closed_handle_brings_back_no_folder() {
    let plugin = Plugin::new();
    plugin.check(json!([[write("a", "1"), {}]]));
    plugin.storage.close();
    std::fs::remove_dir_all(plugin.path("data")).unwrap();
    plugin.check(json!([[write("a", "1"), "LIBRARY_UNAVAILABLE"], [{"op": "open"}, "LIBRARY_UNAVAILABLE"]]));
    assert!(plugin.names("").is_empty());
}

#[test]
fn a_workdir_write_lands_only_in_the_pinned_folder() {
    let plugin = Plugin::new();
    std::fs::create_dir(plugin.path("work")).unwrap();
    let folder = PinnedPath::pin(&plugin.path("work")).unwrap();
    for content in ["first", "second"] {
        let expected = json!({"ok": true, "op": "write", "path": "out/a.md", "bytes": content.len()});
        assert_eq!(reply(workdir_write("out/a.md", content).write_in(&folder)), expected);
        assert_eq!(std::fs::read_to_string(plugin.path("work/out/a.md")).unwrap(), content);
    }
    assert_eq!(plugin.names("work/out"), ["a.md"]);

    std::fs::rename(plugin.path("work"), plugin.path("moved")).unwrap();
    std::fs::create_dir(plugin.path("work")).unwrap();
    assert!(workdir_write("b.md", "").write_in(&folder).unwrap_err().message.contains("moved or replaced"));
    assert!(plugin.names("work").is_empty());
}

#[cfg(unix)]
#[test]
fn a_workdir_write_respects_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let plugin = Plugin::new();
    let (folder, file) = (PinnedPath::pin(plugin.home.path()).unwrap(), plugin.path("run.sh"));
    std::fs::write(&file, "").unwrap();
    for (mode, refusal) in [(0o770, None), (0o444, Some("ALREADY_EXISTS"))] {
        std::fs::set_permissions(&file, PermissionsExt::from_mode(mode)).unwrap();
        assert_eq!(workdir_write("run.sh", "x").write_in(&folder).err().map(|error| error.code), refusal);
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, mode);
    }
}

#[test]
fn a_save_is_decoded_for_the_ticket() {
    let json =
        r#"{"op":"write","root":"save","token":"t","path":"a/b.bin","content":"AP8=","encoding":"base64"}"#;
    let Ok(FsRequest::Save { token, write }) = FsRequest::parse(json) else { panic!() };
    assert_eq!((token.as_str(), write.file_name(), write.bytes()), ("t", "b.bin", &[0, 255][..]));
}
