//! Packages and the state root. Everything here blocks, and nothing touches the network.
//!
//! ```text
//! lock  root.json  profiles/<owner>/
//!     plugins/<id>/<revision>/                        unpacked content, never changed in place
//!     packages/<id>/<sha256>.cindy                    the current and the previous package
//!     state/receipts/<id>.json                        renaming it into place commits an install
//!     state/uninstalling/<id>                         renaming the receipt here commits a removal
//!     state/skill-snapshots/<id>/<revision>/<name>/
//!     state/agent-skills/<id>--<name>                 links to snapshots
//!     data/<id>/  media/  audit/  staging/
//! ```

mod audit;
mod cleanup;
mod content;
mod digest;
mod disk;
mod document;
mod error;
mod install;
mod media;
mod package;
mod parallel;
mod pinned;
mod profile;
mod receipt;
mod root;
mod skills;
mod tree;

pub use audit::AuditLog;
pub use content::{Content, ContentError};
pub use digest::{FileDigest, Hasher, NotSha256, Sha256, content_digest};
pub use disk::{ensure_folder, optional, remove};
pub use document::Document;
pub use error::StoreError;
pub use install::InstallRecord;
pub use media::{
    Blob, DEPOSIT_QUOTA_BYTES, MAX_BLOB_BYTES, Media, MediaWriter, Origin, SNIFFED_BYTES, StoredBlob,
    is_media, is_media_type,
};
pub use package::{Icon, PackageError, VerifiedPackage, pack};
pub use pinned::{NewFile, PinnedPath};
pub use profile::Profile;
pub use receipt::{Receipt, Receipts, Source};
pub use root::{StateRoot, check_source};
pub use tree::{Tree, TreeError};
