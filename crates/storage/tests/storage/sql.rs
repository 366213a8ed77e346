use std::time::Duration;

use alcove_storage::Limits;
use serde_json::{Value, json};

use crate::support::{MIB, Plugin, limits};

const ENDLESS: &str = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";

#[test]
fn what_apps_use_works() {
    Plugin::with_database(&[]).check_sql(json!([
        ["CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT UNIQUE, meta TEXT)", {}],
        ["CREATE TABLE tags (note REFERENCES notes ON DELETE CASCADE, tag)", {}],
        ["CREATE VIRTUAL TABLE search USING fts5(title, tokenize = 'trigram')", {}],
        ["CREATE TRIGGER indexed AFTER INSERT ON notes BEGIN INSERT INTO search VALUES (new.title); END;", {}],
        [" -- why\n /* how */ insert into notes (title, meta) values ('first note', '{\"n\":[1,2]}'); -- done",
            {"changes": 1, "lastInsertRowid": 1}],
        ["CREATE INDEX by_n ON notes (json_extract(meta, '$.n'))", {"changes": 0}],
        ["CREATE VIEW titles AS SELECT title FROM notes", {}],
        ["INSERT INTO notes (title) VALUES ('first note') ON CONFLICT DO UPDATE SET title = title RETURNING id",
            {"rows": [{"id": 1}]}],
        ["SELECT sum(value) AS n FROM notes, json_each(meta -> 'n')", {"rows": [{"n": 3}]}],
        ["SELECT highlight(search, 0, '[', ']') AS hit FROM search('note') ORDER BY bm25(search)",
            {"rows": [{"hit": "first [note]"}]}],
        ["INSERT INTO search (search) VALUES ('optimize')", {}],
        [format!("{ENDLESS} SELECT sum(i) OVER () AS n FROM (SELECT i FROM n LIMIT 2)"), {"rows": [{"n": 3}, {"n": 3}]}],
        ["ALTER TABLE notes ADD COLUMN stars INTEGER NOT NULL DEFAULT 0 CHECK (stars >= 0)", {}],
        ["ALTER TABLE notes RENAME COLUMN stars TO score", {}],
        ["SELECT name FROM pragma_table_info('notes') WHERE cid = 3", {"rows": [{"name": "score"}]}],
        ["ALTER TABLE notes DROP COLUMN score", {}],
        ["ALTER TABLE tags RENAME TO labels", {}],
        ["INSERT INTO labels VALUES (9, 'no such note')", "DB_ERROR"],
        ["REPLACE INTO labels VALUES (1, 'a')", {"changes": 1}],
        ["CREATE TEMP TABLE picked AS SELECT * FROM titles", {}],
        ["CREATE VIRTUAL TABLE old USING fts4(body)", {}],
        ["INSERT INTO old VALUES ('text')", {}],
        ["CREATE VIRTUAL TABLE boxes USING rtree(id, x0, x1)", {}],
        ["INSERT INTO boxes VALUES (1, 0, 1)", {}],
        ["ANALYZE", {}],
        ["REINDEX", {}],
        ["DELETE FROM notes", {"changes": 1}],
        ["SELECT * FROM labels", {"rows": []}],
        ["DROP TRIGGER indexed", {}],
        ["DROP TABLE search", {}],
        ["SELECT * FROM missing", "DB_ERROR"],
    ]));
}

#[test]
fn sql_that_reaches_further_is_refused() {
    let plugin = Plugin::with_database(&["CREATE TABLE t (x)", "CREATE VIRTUAL TABLE f USING fts5(x)"]);
    let outside = plugin.path("outside.db").display().to_string();
    for sql in [
        &format!("ATTACH '{outside}' AS other"),
        &format!("SELECT 1; ATTACH '{outside}' AS other"),
        &format!("/* SELECT */ VACUUM INTO '{outside}'"),
        &format!("SELECT 1; VACUUM INTO '{outside}'"),
        &format!("SELECT load_extension('{outside}')"),
        "SELECT fts3_tokenizer('simple')",
        "PRAGMA foreign_keys = OFF",
        "SELECT 1; PRAGMA foreign_keys = OFF",
        "SELECT * FROM pragma_database_list",
        "SELECT * FROM pragma_optimize",
        "CREATE VIRTUAL TABLE pages USING dbstat",
        "BEGIN",
        "COMMIT",
        "SAVEPOINT s",
        "EXPLAIN SELECT 1",
        "INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)",
        "DELETE FROM t\0 WHERE x = 1",
        &"SELECT 1;".repeat(50_000),
        "-- nothing",
        "",
    ] {
        plugin.check_sql(json!([[sql, "DB_STATEMENT_REJECTED"]]));
    }
    plugin.check_sql(json!([
        ["UPDATE sqlite_schema SET sql = ''", "DB_ERROR"],
        ["DELETE FROM f_data", "DB_ERROR"],
        ["SELECT count(*) AS n, foreign_keys FROM pragma_foreign_keys LEFT JOIN t", {"rows": [{"foreign_keys": 1}]}],
        ["SELECT * FROM t", {"rows": []}],
    ]));
    assert_eq!(plugin.names(""), ["library"]);
}

#[test]
fn values_keep_their_type_both_ways() {
    let plugin = Plugin::with_database(&["CREATE TABLE t (x)"]);
    for (value, kind) in [
        (json!(null), "null"),
        (json!(-9007199254740991i64), "integer"),
        (json!(0.1), "real"),
        (json!("[\"bytes\",\"\"] 你\u{0}好"), "text"),
        (json!(["bigint", "9007199254740992"]), "integer"),
        (json!(["bigint", "-9223372036854775808"]), "integer"),
        (json!(["bytes", "AP8="]), "blob"),
        (json!(["bytes", ""]), "blob"),
        (json!(["number", "-Infinity"]), "real"),
    ] {
        plugin.check_sql(
            json!([["SELECT ?1 AS v, typeof(?1) AS kind", [value], {"rows": [{"v": value, "kind": kind}]}]]),
        );
    }
    for value in
        [json!(true), json!({}), json!([1]), json!(["bigint", "9223372036854775808"]), json!(["date", ""])]
    {
        plugin.check_sql(json!([["SELECT ?", [value], "DB_PARAMS_INVALID"]]));
    }
    let big = json!(["bigint", "9007199254740993"]);
    plugin.check_sql(json!([
        ["SELECT :a + @b + $c + :a AS n", {"a": 1, "b": 2, "c": 3, "spare": 4}, {"rows": [{"n": 7}]}],
        ["SELECT :a", {":a": 1}, "DB_PARAMS_INVALID"],
        ["SELECT ?, ?", [1], "DB_PARAMS_INVALID"],
        ["SELECT ?", [1, 2], "DB_PARAMS_INVALID"],
        ["SELECT ?", "DB_PARAMS_INVALID"],
        ["SELECT ?", "text", "DB_PARAMS_INVALID"],
        ["INSERT INTO t (rowid) VALUES (?)", [big], {"lastInsertRowid": big}],
    ]));
}

#[test]
fn results_values_and_temporary_tables_are_bounded() {
    let plugin = Plugin::with_database(&["CREATE TABLE t (x)"]);
    plugin.check_sql(json!([
        [format!("{ENDLESS} SELECT i FROM n LIMIT 2000"), {"rows": vec![json!({}); 2000]}],
        [format!("{ENDLESS} SELECT i FROM n LIMIT 2001"), "DB_ROW_LIMIT"],
        [format!("{ENDLESS} INSERT INTO t SELECT i FROM n LIMIT 2001 RETURNING x"), "DB_ROW_LIMIT"],
        ["SELECT * FROM t", {"rows": []}],
        ["SELECT zeroblob(?)", [13 * MIB], "DB_ROW_LIMIT"],
        ["SELECT length(zeroblob(?)) AS n", [16 * MIB], {"rows": [{"n": 16 * MIB}]}],
        ["SELECT length(zeroblob(?)) AS n", [16 * MIB + 1], "TOO_LARGE"],
        ["CREATE TEMP TABLE scratch AS SELECT zeroblob(10000000)", {}],
        ["INSERT INTO scratch SELECT * FROM scratch", "DISK_FULL"],
    ]));
}

#[test]
fn endless_sql_is_stopped_and_undone() {
    let mut plugin = Plugin::with_database(&["CREATE TABLE t (x)"]);
    plugin.restart(Limits { query_time: Duration::from_millis(20), ..limits() });
    plugin.check(json!([[{"op": "db.open", "dbPath": "app.db"}, {}]]));
    for sql in ["SELECT count(*) FROM n", "INSERT INTO t SELECT i FROM n"] {
        assert_stopped(
            &plugin.send(&json!({"op": "db.exec", "dbPath": "app.db", "sql": format!("{ENDLESS} {sql}")})),
        );
    }
    plugin
        .check_sql(json!([["SELECT * FROM t", {"rows": []}], ["INSERT INTO t VALUES (1)", {"changes": 1}]]));
}

#[test]
fn running_sql_holds_up_no_file_and_ends_on_release() {
    let plugin = Plugin::with(Limits { maintenance_time: Duration::from_secs(3600), ..limits() });
    let steps = json!([{"toVersion": 1, "sql": [format!("{ENDLESS} SELECT count(*) FROM n")]}]);
    plugin.check(json!([[{"op": "db.open", "dbPath": "app.db"}, {}]]));
    std::thread::scope(|scope| {
        let request = json!({"op": "db.migrate", "dbPath": "app.db", "targetVersion": 1, "steps": steps});
        let plugin = &plugin;
        let running = scope.spawn(move || plugin.send(&request));
        // The backup shows that the request has begun.
        while !plugin.path("library/backups").exists() && !running.is_finished() {
            std::thread::yield_now();
        }
        plugin.check(
            json!([[{"op": "write", "path": "a", "content": "1"}, {}], [{"op": "read", "path": "a"}, {}]]),
        );
        plugin.storage.release();
        assert_stopped(&running.join().unwrap());
    });
}

fn assert_stopped(reply: &Value) {
    assert_eq!(reply["errorCode"], "DB_ERROR", "{reply}");
    assert!(reply["message"].as_str().unwrap().contains("was stopped"), "{reply}");
}
