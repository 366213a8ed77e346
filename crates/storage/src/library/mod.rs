//! The library: a plugin's large store of files and databases, which outlives the plugin.

mod backups;
mod databases;
mod files;
mod messages;
mod streams;

use std::collections::BTreeSet;
use std::path::PathBuf;

use alcove_store::{Sha256, Tree};
use parking_lot::Mutex;

pub use files::LibraryFile;
pub use messages::{Capabilities, LibraryReply, LibraryRequest, LibraryState};

use crate::area::{Area, FILES};
use crate::error::{Error, Result, code};
use crate::limits::{GIB, Limits};
use crate::path::{LIBRARY_DEPTH, StoredPath};
use crate::sql::{Database, Statement, Stop};
use crate::walk::Usage;
use streams::Streams;

const SOFT_LIMIT_BYTES: u64 = 8 * GIB;

pub(crate) struct Library {
    area: Area,
    limits: Limits,
    stop: Stop,
    streams: Streams,
    /// Least recently used first. Held while SQL runs, so a plugin runs one statement at a time.
    /// Taken before `opened`.
    connections: Mutex<Vec<(StoredPath, Database)>>,
    /// The databases that the plugin has opened, connected or not. Held while any name in the library changes.
    opened: Mutex<BTreeSet<StoredPath>>,
}

impl Library {
    pub fn new(folder: PathBuf, limits: Limits, stop: Stop) -> Self {
        let (streams, connections, opened) = Default::default();
        Self { area: Area::new(folder), limits, stop, streams, connections, opened }
    }

    pub fn handle(&self, request: LibraryRequest) -> Result<LibraryReply> {
        use {LibraryReply as Reply, LibraryRequest as Request};
        self.streams.expire(self.limits.stream_idle);
        let Limits { query_time, maintenance_time, .. } = self.limits;
        Ok(match request {
            Request::Open {} => Reply::Open(self.state()),
            Request::Status {} => {
                let state = self.state();
                Reply::Status {
                    disk_free_bytes: self.area.disk().map(|disk| disk.free_bytes),
                    soft_limit_bytes: SOFT_LIMIT_BYTES,
                    soft_limit_exceeded: state.used_bytes > SOFT_LIMIT_BYTES,
                    state,
                }
            }
            Request::Capabilities {} => Reply::Capabilities {
                capabilities: Capabilities { version: 1, operations: messages::OPERATIONS },
            },
            Request::Read { path, encoding, offset, length } => {
                let read = self.read(&parse(&path)?, offset.unwrap_or(0), length)?;
                let (encoding, sha256) = (encoding.unwrap_or_default(), Sha256::of(&read));
                Reply::Read {
                    path,
                    content: encoding.encode(&read),
                    encoding,
                    bytes: read.len() as u64,
                    sha256,
                }
            }
            Request::Write { path, content, encoding, if_not_exists } => {
                let (file, bytes) = (parse(&path)?, encoding.unwrap_or_default().decode(content)?);
                self.write(&file, &bytes, if_not_exists != Some(true))?;
                Reply::Write { path, bytes: bytes.len() as u64, sha256: Sha256::of(&bytes) }
            }
            Request::WriteBegin { path, total_bytes, sha256 } => {
                Reply::WriteBegin { stream_id: self.begin_stream(parse(&path)?, total_bytes, sha256)? }
            }
            Request::WriteChunk { stream_id, seq, content, encoding } => {
                let bytes = encoding.unwrap_or_default().decode(content)?;
                self.append_to_stream(&stream_id, seq, &bytes)?;
                Reply::WriteChunk { accepted: bytes.len() as u64 }
            }
            Request::WriteCommit { stream_id } => {
                let (path, digest) = self.commit_stream(&stream_id)?;
                Reply::WriteCommit { path: path.as_str().into(), bytes: digest.bytes, sha256: digest.sha256 }
            }
            Request::WriteAbort { stream_id } => {
                Reply::WriteAbort { aborted: self.streams.abort(&stream_id) }
            }
            Request::List { path, recursive, cursor, limit } => {
                let folder = StoredPath::parse_folder(path.as_deref(), LIBRARY_DEPTH)?;
                let (entries, has_more) =
                    self.list(folder.as_ref(), recursive == Some(true), cursor.as_deref(), limit)?;
                let next_cursor = entries.last().filter(|_| has_more).map(|entry| entry.path.clone());
                Reply::List { entries, has_more, next_cursor }
            }
            Request::Stat { path } => Reply::Stat(self.stat(&parse(&path)?)?),
            Request::Mkdir { path } => Reply::Mkdir { existed: self.mkdir(&parse(&path)?)?, path },
            Request::Delete { path, recursive_delete, recursive } => {
                let recursive = recursive_delete.or(recursive) == Some(true);
                Reply::Delete { existed: self.delete(&parse(&path)?, recursive)?, path }
            }
            Request::Rename { from, to, overwrite } => {
                self.rename(&parse(&from)?, &parse(&to)?, overwrite == Some(true))?;
                Reply::Rename { from, to }
            }
            Request::DbOpen { db_path } => {
                self.open_database(&parse(&db_path)?)?;
                Reply::DbOpen { opened: true }
            }
            Request::DbExec { db_path, sql, params } => {
                let statement = Statement { sql, params };
                Reply::DbExec(self.with_database(&parse(&db_path)?, query_time, |db| db.exec(&statement))?)
            }
            Request::DbBatch { db_path, statements } => {
                self.with_database(&parse(&db_path)?, query_time, |db| db.batch(&statements))?;
                Reply::DbBatch { applied: statements.len() }
            }
            Request::DbMigrate { db_path, target_version, steps } => {
                let path = parse(&db_path)?;
                let (from_version, to_version) = self.with_database(&path, maintenance_time, |db| {
                    db.migrate(target_version, &steps, || self.back_up(db, &path, "before-migration"))
                })?;
                Reply::DbMigrate { from_version, to_version }
            }
            Request::DbBackup { db_path, label } => {
                let (path, label) = (parse(&db_path)?, label.as_deref().unwrap_or("backup"));
                self.with_database(&path, maintenance_time, |db| self.back_up(db, &path, label))?;
                Reply::DbBackup { backed_up: true }
            }
            Request::DbCheck { db_path } => {
                let detail = self.with_database(&parse(&db_path)?, maintenance_time, Database::check)?;
                Reply::DbCheck { healthy: detail == "ok", detail }
            }
            Request::DbUserVersion { db_path } => Reply::DbUserVersion {
                version: self.with_database(&parse(&db_path)?, query_time, Database::user_version)?,
            },
        })
    }

    pub fn usage(&self) -> Result<Usage> {
        let root = self.area.existing_files()?;
        root.map_or(Ok(Usage::default()), |root| Usage::measure(&root, files::is_visible))
    }

    pub fn release(&self) {
        self.streams.clear();
        self.connections.lock().clear();
        self.opened.lock().clear();
    }

    pub fn erase(&self) -> Result<()> {
        Ok(alcove_store::remove(self.area.path())?)
    }

    fn root(&self) -> Result<Tree> {
        self.area.open(FILES).map_err(|error| {
            Error::new(code::LIBRARY_UNAVAILABLE, format!("The library's folder cannot be opened. {error}"))
        })
    }

    fn state(&self) -> LibraryState {
        let (state, reason, usage) = match self.root().map(|root| Usage::measure(&root, files::is_visible)) {
            Err(_) => ("unavailable", Some("disk-missing"), Usage::default()),
            Ok(Err(_)) => ("unavailable", Some("corrupt"), Usage::default()),
            Ok(Ok(usage)) if self.area.disk().is_some_and(|disk| disk.read_only) => ("readonly", None, usage),
            Ok(Ok(usage)) => ("ready", None, usage),
        };
        LibraryState { state, reason, used_bytes: usage.bytes, file_count: usage.files, location: "default" }
    }

    /// How many more bytes the library may take.
    fn room(&self) -> u64 {
        let reserve = self.limits.disk_reserve_bytes;
        self.area.disk().map_or(u64::MAX, |disk| disk.free_bytes.saturating_sub(reserve))
    }

    /// Even an empty file or a folder takes some.
    fn need_room(&self, bytes: u64) -> Result<()> {
        match bytes < self.room() {
            true => Ok(()),
            false => Err(Error::new(code::DISK_FULL, "The disk is nearly full. Free some space first.")),
        }
    }
}

fn parse(path: &str) -> Result<StoredPath> {
    StoredPath::parse(path, LIBRARY_DEPTH)
}
