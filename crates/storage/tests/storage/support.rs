use std::path::{Path, PathBuf};

use alcove_storage::{Error, FsRequest, LibraryRequest, Limits, Storage};
use serde::Serialize;
use serde_json::{Value, json};
use tempfile::TempDir;

pub const MIB: usize = 1 << 20;

/// The tests must pass on a nearly full disk too.
pub fn limits() -> Limits {
    Limits { disk_reserve_bytes: 0, ..Limits::default() }
}

pub fn storage_in(home: &Path, limits: Limits) -> Storage {
    Storage::new(home.join("data"), home.join("library"), limits)
}

pub struct Plugin {
    pub storage: Storage,
    pub home: TempDir,
}

impl Plugin {
    pub fn new() -> Self {
        Self::with(limits())
    }

    pub fn with(limits: Limits) -> Self {
        let home = TempDir::new().unwrap();
        Self { storage: storage_in(home.path(), limits), home }
    }

    /// With `app.db` open, and these statements run.
    pub fn with_database(statements: &[&str]) -> Self {
        let plugin = Self::new();
        plugin.check(json!([[{"op": "db.open", "dbPath": "app.db"}, {"opened": true}]]));
        for sql in statements {
            plugin.check_sql(json!([[sql, {}]]));
        }
        plugin
    }

    pub fn restart(&mut self, limits: Limits) {
        self.storage = storage_in(self.home.path(), limits);
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.home.path().join(relative)
    }

    pub fn names(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn send(&self, request: &Value) -> Value {
        let reply = send(&self.storage, request);
        let home = self.home.path().file_name().unwrap().to_str().unwrap();
        assert!(!reply["message"].as_str().unwrap_or_default().contains(home), "{reply}");
        reply
    }

    /// Each case is a request, then an error code or members of a successful reply.
    #[track_caller]
    pub fn check(&self, cases: Value) {
        for case in cases.as_array().unwrap() {
            let (request, expected, reply) = (&case[0], &case[1], self.send(&case[0]));
            let expected = match expected {
                Value::String(_) => json!({"ok": false, "errorCode": expected}),
                members => merged(json!({"ok": true, "op": request["op"]}), members),
            };
            assert!(
                includes(&reply, &expected),
                "{:.600}\n gave {:.900}\n not  {expected}",
                request.to_string(),
                reply.to_string()
            );
        }
    }

    /// Each case is SQL for `app.db`, perhaps its params, and what [`Plugin::check`] expects.
    #[track_caller]
    pub fn check_sql(&self, cases: Value) {
        for case in cases.as_array().unwrap() {
            let (expected, given) = case.as_array().unwrap().split_last().unwrap();
            let request =
                json!({"op": "db.exec", "dbPath": "app.db", "sql": given[0], "params": given.get(1)});
            self.check(json!([[request, expected]]));
        }
    }
}

/// A request with a `root` is for `fs`, and any other for the library.
pub fn send(storage: &Storage, request: &Value) -> Value {
    let json = request.to_string();
    if request.get("root").is_none() {
        return reply(LibraryRequest::parse(&json).and_then(|request| storage.library(request)));
    }
    reply(FsRequest::parse(&json).and_then(|request| match request {
        FsRequest::Data(request) => storage.data(request),
        other => panic!("{other:?} is for the host to authorise"),
    }))
}

/// What the page gets.
pub fn reply(outcome: Result<impl Serialize, Error>) -> Value {
    serde_json::from_str(&alcove_contract::bridge::reply(outcome)).unwrap()
}

pub fn merged(mut object: Value, more: &Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

fn includes(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => {
            expected.iter().all(|(key, value)| actual.get(key).is_some_and(|own| includes(own, value)))
        }
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, b)| includes(a, b))
        }
        _ => actual == expected,
    }
}
