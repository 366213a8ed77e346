//! `library-request` and its replies.

use std::iter::once;

use alcove_store::Sha256;
use serde::de::value::{MapAccessDeserializer, MapDeserializer};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::error::{Error, Result, code};
use crate::limits::MIB;
use crate::{Encoding, Entry, MigrationStep, Outcome, Statement};

/// Room for the largest value as base64.
const MAX_SQL_REQUEST_BYTES: u64 = 32 * MIB;

pub(super) const OPERATIONS: &[&str] = &[
    "open",
    "status",
    "capabilities",
    "read",
    "write",
    "writeBegin",
    "writeChunk",
    "writeCommit",
    "writeAbort",
    "list",
    "stat",
    "mkdir",
    "delete",
    "rename",
    "db.open",
    "db.exec",
    "db.batch",
    "db.migrate",
    "db.backup",
    "db.check",
    "db.userVersion",
];

/// Made by [`LibraryRequest::parse`]. Paths are checked when it is handled.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum LibraryRequest {
    Open {},
    Status {},
    Capabilities {},
    Read {
        path: String,
        encoding: Option<Encoding>,
        offset: Option<u64>,
        length: Option<u64>,
    },
    Write {
        path: String,
        content: String,
        encoding: Option<Encoding>,
        if_not_exists: Option<bool>,
    },
    WriteBegin {
        path: String,
        total_bytes: u64,
        sha256: Option<String>,
    },
    WriteChunk {
        stream_id: String,
        seq: u64,
        content: String,
        encoding: Option<Encoding>,
    },
    WriteCommit {
        stream_id: String,
    },
    WriteAbort {
        stream_id: String,
    },
    List {
        path: Option<String>,
        recursive: Option<bool>,
        cursor: Option<String>,
        limit: Option<usize>,
    },
    Stat {
        path: String,
    },
    Mkdir {
        path: String,
    },
    Delete {
        path: String,
        recursive_delete: Option<bool>,
        recursive: Option<bool>,
    },
    Rename {
        from: String,
        to: String,
        overwrite: Option<bool>,
    },
    #[serde(rename = "db.open")]
    DbOpen {
        db_path: String,
    },
    #[serde(rename = "db.exec")]
    DbExec {
        db_path: String,
        sql: String,
        params: Option<Box<RawValue>>,
    },
    #[serde(rename = "db.batch")]
    DbBatch {
        db_path: String,
        statements: Vec<Statement>,
    },
    #[serde(rename = "db.migrate")]
    DbMigrate {
        db_path: String,
        target_version: i32,
        steps: Vec<MigrationStep>,
    },
    #[serde(rename = "db.backup")]
    DbBackup {
        db_path: String,
        label: Option<String>,
    },
    #[serde(rename = "db.check")]
    DbCheck {
        db_path: String,
    },
    #[serde(rename = "db.userVersion")]
    DbUserVersion {
        db_path: String,
    },
}

impl LibraryRequest {
    /// Takes the whole message. Members that it does not know are ignored.
    pub fn parse(json: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            op: String,
        }
        let Head { op } = serde_json::from_str(json)?;
        if matches!(op.as_str(), "reveal" | "saveAs" | "clipboardWrite") || op.starts_with("staging.") {
            let why = format!("Alcove has no {op:.32}. The op capabilities lists those that it has.");
            return Err(Error::new(code::UNSUPPORTED, why));
        }
        if op.starts_with("db.") && json.len() as u64 > MAX_SQL_REQUEST_BYTES {
            let why = format!("A database request can hold {} MiB at most.", MAX_SQL_REQUEST_BYTES / MIB);
            return Err(Error::new(code::TOO_LARGE, why));
        }
        // Read as `{op: message}`. With `tag = "op"`, serde would first copy every member into a tree.
        let message: &RawValue = serde_json::from_str(json)?;
        let tagged = MapDeserializer::<_, serde_json::Error>::new(once((op, message)));
        Ok(Self::deserialize(MapAccessDeserializer::new(tagged))?)
    }
}

/// The members of a reply that follow `ok: true`.
#[derive(Debug, Serialize)]
#[serde(tag = "op", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum LibraryReply {
    Open(LibraryState),
    Status {
        #[serde(flatten)]
        state: LibraryState,
        disk_free_bytes: Option<u64>,
        soft_limit_bytes: u64,
        soft_limit_exceeded: bool,
    },
    Capabilities {
        capabilities: Capabilities,
    },
    Read {
        path: String,
        content: String,
        encoding: Encoding,
        bytes: u64,
        sha256: Sha256,
    },
    Write {
        path: String,
        bytes: u64,
        sha256: Sha256,
    },
    WriteBegin {
        stream_id: String,
    },
    WriteChunk {
        accepted: u64,
    },
    WriteCommit {
        path: String,
        bytes: u64,
        sha256: Sha256,
    },
    WriteAbort {
        aborted: bool,
    },
    List {
        entries: Vec<Entry>,
        has_more: bool,
        next_cursor: Option<String>,
    },
    Stat(Entry),
    Mkdir {
        path: String,
        existed: bool,
    },
    Delete {
        path: String,
        existed: bool,
    },
    Rename {
        from: String,
        to: String,
    },
    #[serde(rename = "db.open")]
    DbOpen {
        opened: bool,
    },
    #[serde(rename = "db.exec")]
    DbExec(Outcome),
    #[serde(rename = "db.batch")]
    DbBatch {
        applied: usize,
    },
    #[serde(rename = "db.migrate")]
    DbMigrate {
        from_version: i32,
        to_version: i32,
    },
    #[serde(rename = "db.backup")]
    DbBackup {
        backed_up: bool,
    },
    #[serde(rename = "db.check")]
    DbCheck {
        healthy: bool,
        detail: String,
    },
    #[serde(rename = "db.userVersion")]
    DbUserVersion {
        version: i32,
    },
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LibraryState {
    /// `ready`, `readonly` or `unavailable`.
    pub state: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'static str>,
    pub used_bytes: u64,
    pub file_count: u64,
    pub location: &'static str,
}

#[derive(Debug, Serialize)]
pub struct Capabilities {
    pub version: u32,
    pub operations: &'static [&'static str],
}
