//! What plugins store themselves: the `fs` and `library` capabilities. Everything here blocks, and
//! nothing here asks whether the plugin may: that is the host's gate.
//!
//! ```text
//! <data folder>/     files/  staging/
//! <library folder>/  files/  staging/  backups/
//! ```
//!
//! A plugin's paths reach only `files/`. Every file is written in `staging/`, flushed and then renamed.

mod area;
mod content;
mod data;
mod error;
mod folder;
mod fs;
mod library;
mod limits;
mod path;
mod sql;
mod storage;
mod walk;

pub use content::Encoding;
pub use error::{Error, code};
pub use fs::{DataRequest, FileWrite, FsEntry, FsReply, FsRequest};
pub use library::{Capabilities, LibraryFile, LibraryReply, LibraryRequest, LibraryState};
pub use limits::Limits;
pub use sql::{MigrationStep, Outcome, Statement};
pub use storage::Storage;
pub use walk::{Entry, Kind, Usage};
