//! One SQLite connection that runs a plugin's SQL.

mod guard;
mod migrate;
mod values;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rusqlite::backup::{Backup, StepResult};
use rusqlite::config::DbConfig;
use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::limits::Limit;
use rusqlite::types::{FromSql, ValueRef};
use rusqlite::{Batch, Connection, ErrorCode, OpenFlags};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

pub(crate) use guard::Stop;
pub use migrate::MigrationStep;

use crate::error::{Error, Result, code};
use crate::limits::{MAX_FILE_BYTES, MAX_TRANSFER_BYTES, MIB};
use guard::Guard;

const MAX_BATCH: usize = 200;
const MAX_SQL_BYTES: u64 = MIB;
const MAX_LIKE_PATTERN_BYTES: u64 = 1000;
/// SQLite has only one such limit, for all connections in the process.
const MAX_HEAP_BYTES: u64 = 512 * MIB;
/// 16 MiB. Temporary tables outlive a statement, and must not use up the heap that all plugins share.
const MAX_TEMPORARY_PAGES: u64 = 4096;
const PAGES_COPIED_AT_ONCE: i32 = 1024;

#[derive(Debug, Deserialize)]
pub struct Statement {
    pub sql: String,
    /// An array or an object, read when the statement's placeholders are known.
    pub params: Option<Box<RawValue>>,
}

#[derive(Debug, Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Outcome {
    Rows { rows: Box<RawValue> },
    Changes { changes: u64, last_insert_rowid: serde_json::Value },
}

pub(crate) struct Database {
    connection: Connection,
    guard: Arc<Guard>,
}

impl Database {
    /// The file must exist, and no segment of its path may be a link.
    pub fn connect(path: &Path, stop: Stop) -> Result<Self> {
        let mut connection = open(path)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
        for (limit, value) in [
            (Limit::SQLITE_LIMIT_ATTACHED, 0),
            (Limit::SQLITE_LIMIT_LENGTH, MAX_TRANSFER_BYTES),
            (Limit::SQLITE_LIMIT_SQL_LENGTH, MAX_SQL_BYTES),
            (Limit::SQLITE_LIMIT_LIKE_PATTERN_LENGTH, MAX_LIKE_PATTERN_BYTES),
        ] {
            connection.set_limit(limit, value as i32)?;
        }
        // With `synchronous = NORMAL`, a power cut could undo a commit that was acknowledged.
        // Sorting in memory keeps the plugin's data out of the system's temporary folder.
        connection.execute_batch(&format!(
            "PRAGMA hard_heap_limit = {MAX_HEAP_BYTES}; PRAGMA busy_timeout = 5000; PRAGMA cell_size_check = ON;
             PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;
             PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = {MAX_TRANSFER_BYTES};
             PRAGMA temp_store = MEMORY; PRAGMA temp.max_page_count = {MAX_TEMPORARY_PAGES};"
        ))?;
        let guard = Guard::install(&mut connection, stop)?;
        Ok(Self { connection, guard })
    }

    /// Sets how long the next request may run, and by how many bytes it may grow the file.
    pub fn allow(&self, time: Duration, growth: u64) -> Result<()> {
        let bytes = self.bytes()?.saturating_add(growth).min(MAX_FILE_BYTES);
        let pages = bytes / u64::from(self.pragma::<u32>("page_size")?);
        self.connection.pragma_update(None, "max_page_count", pages as i64)?;
        self.guard.allow(time);
        Ok(())
    }

    pub fn bytes(&self) -> Result<u64> {
        Ok(u64::from(self.pragma::<u32>("page_count")?) * u64::from(self.pragma::<u32>("page_size")?))
    }

    pub fn user_version(&self) -> Result<i32> {
        self.pragma("user_version")
    }

    /// In a transaction, so that a write whose `RETURNING` rows are too many is undone.
    pub fn exec(&self, statement: &Statement) -> Result<Outcome> {
        self.atomically(|| self.run(&statement.sql, statement.params.as_deref()))
    }

    pub fn batch(&self, statements: &[Statement]) -> Result<()> {
        if !(1..=MAX_BATCH).contains(&statements.len()) {
            return Err(Error::invalid(format!("A batch has 1 to {MAX_BATCH} statements.")));
        }
        self.atomically(|| self.run_all(statements.iter().map(|one| (&*one.sql, one.params.as_deref()))))
    }

    /// `ok`, or the first faults that SQLite found.
    pub fn check(&self) -> Result<String> {
        // Confined, because it evaluates the plugin's own constraints.
        self.guard.confine(|| {
            let faults = self.connection.prepare("PRAGMA quick_check(20)").and_then(|mut statement| {
                statement.query_map([], |row| row.get(0))?.collect::<Result<Vec<String>, _>>()
            });
            match faults {
                Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseCorrupt) => {
                    Ok(Error::from(error).message)
                }
                faults => Ok(faults?.join("\n")),
            }
        })
    }

    /// `path` is an empty file, which the caller flushes.
    pub fn copy_to(&self, path: &Path) -> Result<()> {
        let mut copy = open(path)?;
        copy.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")?;
        let backup = Backup::new(&self.connection, &mut copy)?;
        while !matches!(backup.step(PAGES_COPIED_AT_ONCE)?, StepResult::Done) {
            self.guard.check_time()?;
        }
        Ok(())
    }

    fn pragma<T: FromSql>(&self, name: &str) -> Result<T> {
        Ok(self.connection.pragma_query_value(None, name, |row| row.get(0))?)
    }

    fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let transaction = self.connection.unchecked_transaction()?;
        let outcome = work()?;
        transaction.commit()?;
        Ok(outcome)
    }

    fn run_all<'a>(&self, statements: impl Iterator<Item = (&'a str, Option<&'a RawValue>)>) -> Result<()> {
        for (number, (sql, params)) in (1..).zip(statements) {
            let ran = self.guard.check_time().and_then(|()| self.run(sql, params));
            ran.map_err(|error| Error { message: format!("Statement {number}: {error}"), ..error })?;
        }
        Ok(())
    }

    fn run(&self, sql: &str, params: Option<&RawValue>) -> Result<Outcome> {
        guard::check_text(sql)?;
        self.guard.confine(|| {
            // `Connection::prepare` would recurse once for each further statement in the text.
            let mut statements = Batch::new(&self.connection, sql);
            let (Some(mut statement), Ok(None)) = (statements.next()?, statements.next()) else {
                return Err(guard::rejected("Send one statement at a time, or use db.batch."));
            };
            values::bind(&mut statement, params)?;
            if statement.column_count() > 0 {
                return Ok(Outcome::Rows { rows: values::rows(&mut statement)? });
            }
            let before = self.connection.total_changes();
            statement.raw_execute()?;
            // A statement that changes no rows leaves the count of the one before it.
            let changes =
                if self.connection.total_changes() == before { 0 } else { self.connection.changes() };
            let last_insert_rowid = values::encode(ValueRef::Integer(self.connection.last_insert_rowid()));
            Ok(Outcome::Changes { changes, last_insert_rowid })
        })
    }
}

fn open(path: &Path) -> Result<Connection> {
    let flags =
        OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NOFOLLOW | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    // The error's own message holds the absolute path.
    Connection::open_with_flags(path, flags)
        .map_err(|_| Error::new(code::DB_ERROR, "SQLite cannot open the file."))
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        let (code, advice) = match error.sqlite_error_code() {
            Some(ErrorCode::OperationInterrupted) => return guard::stopped(),
            Some(ErrorCode::DiskFull) => (code::DISK_FULL, " Delete some data, or free some space."),
            Some(ErrorCode::ReadOnly) => (code::LIBRARY_READONLY, ""),
            Some(ErrorCode::TooBig) => {
                (code::TOO_LARGE, " Keep large values in files and out of the SQL text.")
            }
            Some(ErrorCode::OutOfMemory) => (code::DB_ERROR, " Do less at once."),
            _ => (code::DB_ERROR, ""),
        };
        let message = match error {
            rusqlite::Error::SqlInputError { msg, .. } => msg,
            other => other.to_string(),
        };
        Self::new(code, format!("SQLite: {message:.400}.{advice}"))
    }
}
