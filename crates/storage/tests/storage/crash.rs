use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::databases::{db, exec};
use crate::library::{chunk, on, rename, write};
use crate::support::{Plugin, limits, merged, send, storage_in};

const HOME: &str = "ALCOVE_TEST_WRITER_HOME";
const ROUNDS: usize = 12;

fn in_data(request: Value) -> Value {
    merged(request, &json!({"root": "data"}))
}

fn content(round: usize) -> String {
    format!("{round:08}").repeat(4096)
}

fn write_until_killed(home: &Path) {
    let storage = storage_in(home, limits());
    let send = |request| {
        let reply = send(&storage, &request);
        assert_eq!(reply["ok"], true, "{reply}");
        reply
    };
    let stream = send(json!({"op": "writeBegin", "path": "unfinished", "totalBytes": 2}));
    send(chunk(&stream["streamId"], 1, "x"));
    send(db("open", "app.db"));
    send(exec("app.db", "CREATE TABLE t (round)"));
    for round in 1.. {
        send(in_data(write("latest", &content(round))));
        send(write(&format!("rounds/{round}"), &content(round)));
        send(exec("app.db", &format!("INSERT INTO t VALUES ({round})")));
        println!("acknowledged");
    }
}

/// Runs itself again as the process to kill.
#[test]
fn acknowledged_writes_survive_a_kill() {
    if let Some(home) = std::env::var_os(HOME) {
        return write_until_killed(home.as_ref());
    }
    let plugin = Plugin::new();
    let mut writer = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "crash::acknowledged_writes_survive_a_kill", "--nocapture"])
        .env(HOME, plugin.home.path())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let lines = BufReader::new(writer.stdout.take().unwrap()).lines();
    let mut acknowledged = lines.map(Result::unwrap).filter(|line| line.ends_with("acknowledged"));
    assert_eq!(acknowledged.by_ref().take(ROUNDS).count(), ROUNDS);
    writer.kill().unwrap();
    writer.wait().unwrap();
    let rounds = ROUNDS + acknowledged.count();
    assert!(plugin.path("library/files/app.db-wal").exists() && !plugin.names("library/staging").is_empty());

    let latest = plugin.send(&in_data(on("read", "latest")))["content"].clone();
    assert!(latest == content(rounds) || latest == content(rounds + 1));
    for round in 1..=rounds {
        plugin.check(json!([[on("read", &format!("rounds/{round}")), {"content": content(round)}]]));
    }
    // Moved before it is opened, while its rows are still only in the log.
    plugin.check(json!([
        [rename("app.db", "moved.db", false), {}],
        [db("open", "moved.db"), {}],
        [db("check", "moved.db"), {"healthy": true}],
        [exec("moved.db", &format!("SELECT count(*) AS n FROM t WHERE round <= {rounds}")), {"rows": [{"n": rounds}]}],
        [on("stat", "unfinished"), "NOT_FOUND"],
        [write("after", ""), {}],
    ]));
    assert!(plugin.names("library/staging").is_empty());
}
