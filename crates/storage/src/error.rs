use std::io::{self, ErrorKind};

use alcove_store::{StoreError, TreeError};
use serde::Serialize;

/// The values of `errorCode`.
pub mod code {
    pub const ALREADY_EXISTS: &str = "ALREADY_EXISTS";
    pub const BUSY: &str = "BUSY";
    pub const DB_ERROR: &str = "DB_ERROR";
    pub const DB_MIGRATION_CONFLICT: &str = "DB_MIGRATION_CONFLICT";
    pub const DB_NOT_OPEN: &str = "DB_NOT_OPEN";
    pub const DB_PARAMS_INVALID: &str = "DB_PARAMS_INVALID";
    pub const DB_ROW_LIMIT: &str = "DB_ROW_LIMIT";
    pub const DB_STATEMENT_REJECTED: &str = "DB_STATEMENT_REJECTED";
    pub const DISK_FULL: &str = "DISK_FULL";
    pub const INTERNAL: &str = "INTERNAL";
    pub const LIBRARY_READONLY: &str = "LIBRARY_READONLY";
    pub const LIBRARY_UNAVAILABLE: &str = "LIBRARY_UNAVAILABLE";
    pub const NOT_FOUND: &str = "NOT_FOUND";
    /// Also for a bad field or an unknown `op`.
    pub const PATH_INVALID: &str = "PATH_INVALID";
    pub const STREAM_INVALID: &str = "STREAM_INVALID";
    pub const TOO_LARGE: &str = "TOO_LARGE";
    pub const UNSUPPORTED: &str = "UNSUPPORTED";
}

/// The members of a reply that follow `ok: false`. It never says where the plugin's folders are.
#[derive(Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    #[serde(rename = "errorCode")]
    pub code: &'static str,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'static str>,
    /// The path pointed out of the folder, or met a link or a special file. For the audit log.
    #[serde(skip)]
    pub traversal: bool,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(code: &'static str, message: impl Into<String>) -> Self {
        let reason = match code {
            code::PATH_INVALID => Some("INVALID_REQUEST"),
            code::UNSUPPORTED => Some("IMPLEMENTATION_UNSUPPORTED"),
            code::LIBRARY_UNAVAILABLE => Some("LIBRARY_UNAVAILABLE"),
            _ => None,
        };
        Self { code, message: message.into(), reason, traversal: false }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(code::PATH_INVALID, message)
    }

    pub(crate) fn not_found(path: &str) -> Self {
        Self::new(code::NOT_FOUND, format!("{path:?} does not exist."))
    }

    pub(crate) fn irregular(path: &str) -> Self {
        let why = format!("{path:?} is, or lies behind, a link or a special file. Those are never followed.");
        Self { traversal: true, ..Self::invalid(why) }
    }

    pub(crate) fn not_a_file(path: &str) -> Self {
        Self::invalid(format!("{path:?} is a folder. Name a file."))
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        let code = match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => code::DISK_FULL,
            ErrorKind::ReadOnlyFilesystem => code::LIBRARY_READONLY,
            _ => code::INTERNAL,
        };
        Self::new(code, format!("The disk could not do that: {error}."))
    }
}

impl From<TreeError> for Error {
    fn from(error: TreeError) -> Self {
        match error {
            TreeError::NotFound(path) => Self::not_found(&path),
            TreeError::Irregular(path) => Self::irregular(&path),
            TreeError::Io(path, error) if error.kind() == ErrorKind::NotADirectory => Self::not_found(&path),
            TreeError::Io(_, error) => error.into(),
            other => Self::new(code::INTERNAL, other.to_string()),
        }
    }
}

impl From<StoreError> for Error {
    /// Its own message holds an absolute path.
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Io { source, .. } => source.into(),
            other => Self::new(code::INTERNAL, other.code()),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::invalid(format!("The request is malformed: {:.400}.", error.to_string()))
    }
}

/// Turns `NOT_FOUND` into `None`, and leaves every other failure a failure.
pub(crate) fn found<T>(result: Result<T, impl Into<Error>>) -> Result<Option<T>> {
    match result.map_err(Into::into) {
        Err(error) if error.code == code::NOT_FOUND => Ok(None),
        other => other.map(Some),
    }
}
