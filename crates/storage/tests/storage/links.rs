use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use alcove_store::PinnedPath;
use serde_json::json;

use crate::fs::workdir_write;
use crate::library::{on, rename, write};
use crate::support::{Plugin, merged};

const IRREGULAR: [&str; 5] = ["out/secret", "out/new/x", "secret", "inner/a", "fifo"];

/// Fills `folder` with a real file and with what must not be followed.
fn furnish(plugin: &Plugin, folder: &str) {
    let folder = plugin.path(folder);
    fs::create_dir_all(folder.join("real")).unwrap();
    fs::write(folder.join("real/a"), "a").unwrap();
    fs::create_dir(plugin.path("outside")).unwrap();
    fs::write(plugin.path("outside/secret"), "secret").unwrap();
    symlink(plugin.path("outside"), folder.join("out")).unwrap();
    symlink(plugin.path("outside"), folder.join("real/out")).unwrap();
    symlink(plugin.path("outside/secret"), folder.join("secret")).unwrap();
    symlink("real", folder.join("inner")).unwrap();
    assert!(Command::new("mkfifo").arg(folder.join("fifo")).status().unwrap().success());
}

fn assert_untouched(plugin: &Plugin) {
    assert_eq!(plugin.names("outside"), ["secret"]);
    assert_eq!(fs::read_to_string(plugin.path("outside/secret")).unwrap(), "secret");
}

#[test]
fn data_follows_no_link() {
    let (plugin, data) = (Plugin::new(), |request| merged(request, &json!({"root": "data"})));
    furnish(&plugin, "data/files");
    plugin.check(json!([
        [data(on("read", "real/a")), {"content": "a"}],
        [data(on("list", "")), {"entries": [{"path": "real/a"}]}],
    ]));
    for path in IRREGULAR {
        for request in [on("read", path), write(path, "x"), on("delete", path), on("list", path)] {
            plugin.check(json!([[data(request), "PATH_INVALID"]]));
        }
    }
    assert_untouched(&plugin);
}

#[test]
fn the_library_follows_no_link() {
    let plugin = Plugin::new();
    furnish(&plugin, "library/files");
    plugin.check(json!([
        [on("read", "real/a"), {"content": "a"}],
        [{"op": "list", "recursive": true}, {"entries": [{"path": "real"}, {"path": "real/a"}]}],
    ]));
    for path in IRREGULAR {
        let simple = ["read", "stat", "mkdir", "delete", "list"].map(|op| on(op, path));
        let others = [
            write(path, "x"),
            rename(path, "x", true),
            rename("real/a", path, true),
            json!({"op": "writeBegin", "path": path, "totalBytes": 1}),
            json!({"op": "db.open", "dbPath": path}),
        ];
        for request in simple.into_iter().chain(others) {
            plugin.check(json!([[request, "PATH_INVALID"]]));
        }
        assert!(plugin.storage.library_file(path).unwrap_err().traversal);
    }
    symlink(plugin.path("outside/secret"), plugin.path("library/files/a.db-wal")).unwrap();
    plugin.check(json!([
        [{"op": "db.open", "dbPath": "b.db"}, {}],
        [{"op": "db.open", "dbPath": "a.db"}, "PATH_INVALID"],
        [{"op": "delete", "path": "real", "recursive": true}, {"existed": true}],
    ]));
    plugin.storage.erase_library().unwrap();
    assert_untouched(&plugin);
}

#[test]
fn a_workdir_write_follows_no_link() {
    let plugin = Plugin::new();
    furnish(&plugin, "work");
    fs::hard_link(plugin.path("outside/secret"), plugin.path("work/hard")).unwrap();
    let folder = PinnedPath::pin(&plugin.path("work")).unwrap();
    workdir_write("hard", "x").write_in(&folder).unwrap();
    for path in IRREGULAR {
        assert!(workdir_write(path, "x").write_in(&folder).unwrap_err().traversal, "{path}");
    }
    assert_untouched(&plugin);
}
