use std::io::{Seek, SeekFrom, Write};

use serde_json::{Value, json};

use crate::library::{on, rename, write};
use crate::support::{Plugin, merged};

pub fn db(op: &str, path: &str) -> Value {
    json!({"op": format!("db.{op}"), "dbPath": path})
}

pub fn exec(path: &str, sql: &str) -> Value {
    merged(db("exec", path), &json!({"sql": sql}))
}

fn with_one_row() -> Plugin {
    Plugin::with_database(&["CREATE TABLE t (x UNIQUE)", "INSERT INTO t VALUES (1)"])
}

#[test]
fn a_batch_is_one_transaction() {
    let batch = |statements| json!({"op": "db.batch", "dbPath": "app.db", "statements": statements});
    let insert = |x| json!({"sql": "INSERT INTO t VALUES (?)", "params": [x]});
    with_one_row().check(json!([
        [batch(json!([insert(2), insert(1)])), "DB_ERROR"],
        [batch(json!([insert(2), {"sql": "COMMIT"}])), "DB_STATEMENT_REJECTED"],
        [batch(json!([])), "PATH_INVALID"],
        [batch((2..203).map(insert).collect()), "PATH_INVALID"],
        [batch((2..202).map(insert).collect()), {"applied": 200}],
        [exec("app.db", "SELECT count(*) AS n FROM t"), {"rows": [{"n": 201}]}],
        [exec("other.db", "SELECT 1"), "DB_NOT_OPEN"],
    ]));
}

#[test]
fn migration_runs_each_new_step_once() {
    let migrate = |target, steps: &[(i32, &[&str])]| {
        let steps: Vec<_> = steps.iter().map(|(to, sql)| json!({"toVersion": to, "sql": sql})).collect();
        json!({"op": "db.migrate", "dbPath": "app.db", "targetVersion": target, "steps": steps})
    };
    let (one, two) = ((1, &["CREATE TABLE a (x)"][..]), (2, &["CREATE TABLE b (x)"][..]));
    let plugin = Plugin::with_database(&[]);
    plugin.check(json!([
        [migrate(2, &[two]), "DB_MIGRATION_CONFLICT"],
        [migrate(3, &[one, (3, &[])]), "DB_MIGRATION_CONFLICT"],
        [migrate(2, &[one, (2, &["CREATE TABLE b (x)", "DROP TABLE missing"])]), "DB_ERROR"],
        [db("userVersion", "app.db"), {"version": 1}],
        [migrate(1, &[one, two]), {"fromVersion": 1, "toVersion": 2}],
        [migrate(2, &[one, two]), {"fromVersion": 2, "toVersion": 2}],
        [migrate(1, &[one]), "DB_MIGRATION_CONFLICT"],
    ]));
    let version = |name| {
        let backup = rusqlite::Connection::open(plugin.path("library/backups").join(name)).unwrap();
        backup.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap()
    };
    assert_eq!(plugin.names("library/backups").into_iter().map(version).collect::<Vec<i32>>(), [0, 1]);
}

#[test]
fn backups_are_complete_hidden_and_few() {
    let plugin = with_one_row();
    for _ in 0..7 {
        plugin.check(
            json!([[{"op": "db.backup", "dbPath": "app.db", "label": "../files/x"}, {"backedUp": true}]]),
        );
    }
    plugin.check(json!([[{"op": "list", "recursive": true}, {"entries": [{"path": "app.db"}]}]]));
    let names = plugin.names("library/backups");
    assert_eq!(names.iter().map(|name| &name[5..6]).collect::<String>(), "34567");
    assert!(plugin.names("library/staging").is_empty());

    std::fs::copy(plugin.path("library/backups").join(&names[4]), plugin.path("library/files/copy.db"))
        .unwrap();
    plugin.check(
        json!([[db("open", "copy.db"), {}], [exec("copy.db", "SELECT x FROM t"), {"rows": [{"x": 1}]}]]),
    );

    for number in 10..60 {
        std::fs::write(plugin.path(&format!("library/backups/{number}.digest{number}.backup.x.db")), "")
            .unwrap();
    }
    plugin.check(json!([[db("backup", "app.db"), {}]]));
    assert_eq!(plugin.names("library/backups").len(), 40);
}

#[test]
fn file_operations_cannot_harm_an_open_database() {
    let plugin = with_one_row();
    plugin.check(json!([[write("junk", "junk"), {}], [on("mkdir", "travel-journal"), {}]]));
    for path in ["app.db-wal", "app.db-shm"] {
        plugin
            .check(json!([[on("delete", path), "PATH_INVALID"], [rename(path, "x", true), "PATH_INVALID"]]));
    }
    for path in ["app.db-wal", "app.db-SHM", "app.db-journal", "later.db-journal"] {
        for request in [write(path, "x"), rename("junk", path, true), on("read", path), db("open", path)] {
            plugin.check(json!([[request, "PATH_INVALID"]]));
        }
    }
    assert_eq!(plugin.storage.library_file("app.db").unwrap_err().code, "ALREADY_EXISTS");
    plugin.check(json!([
        [write("app.db", "x"), "ALREADY_EXISTS"],
        [rename("junk", "app.db", true), "ALREADY_EXISTS"],
        [db("check", "app.db"), {"healthy": true, "detail": "ok"}],
        [db("open", "junk"), "DB_ERROR"],
        [on("read", "junk"), {"content": "junk"}],
    ]));
}

#[test]
fn a_database_is_copied_moved_and_deleted_whole() {
    let (plugin, rows) = (with_one_row(), json!({"rows": [{"x": 1}]}));
    let copy = plugin.send(&json!({"op": "read", "path": "app.db", "encoding": "base64"}));
    plugin.check(json!([
        [{"op": "write", "path": "copy.db", "content": copy["content"], "encoding": "base64"}, {}],
        [db("open", "copy.db"), {}],
        [exec("copy.db", "SELECT x FROM t"), rows],
        [exec("app.db", "SELECT x FROM t"), rows],
        [rename("app.db", "a/app.db", false), {}],
        [exec("app.db", "SELECT x FROM t"), "DB_NOT_OPEN"],
        [db("open", "a/app.db"), {}],
        [rename("a", "b", false), {}],
        [db("open", "b/app.db"), {}],
        [on("delete", "b"), "ALREADY_EXISTS"],
        [exec("b/app.db", "SELECT x FROM t"), rows],
        [{"op": "delete", "path": "b", "recursive": true}, {}],
        [exec("b/app.db", "SELECT x FROM t"), "DB_NOT_OPEN"],
        [on("delete", "copy.db"), {"existed": true}],
    ]));
    assert!(plugin.names("library/files").is_empty());
}

#[test]
fn many_databases_share_few_connections() {
    let plugin = with_one_row();
    for path in (0..9).map(|number| format!("{number}.db")) {
        plugin.check(json!([[db("open", &path), {}], [exec(&path, "CREATE TABLE t (x)"), {}]]));
    }
    assert_eq!(plugin.names("library/files").iter().filter(|name| name.ends_with("-wal")).count(), 8);
    plugin.check_sql(json!([["SELECT x FROM t", {"rows": [{"x": 1}]}]]));
}

#[test]
fn a_check_finds_damage() {
    let plugin = with_one_row();
    plugin.storage.release();
    let mut file = std::fs::File::options().write(true).open(plugin.path("library/files/app.db")).unwrap();
    file.seek(SeekFrom::Start(4096)).and_then(|_| file.write_all(&[0xff; 64])).unwrap();
    plugin.check(json!([[db("open", "app.db"), {}], [db("check", "app.db"), {"healthy": false}]]));
}
