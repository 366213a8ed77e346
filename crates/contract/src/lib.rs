//! The .cindy format as data: ids, paths, manifests and permissions.

mod audit;
pub mod bridge;
mod fault;
mod limitation;
pub mod limits;
mod locale;
mod manifest;
mod names;
mod parse;
mod permission;
mod reader;
pub mod text;
mod translation;
mod trust;
mod words;

pub use audit::{AuditEvent, now_ms};
pub use fault::{Fault, ManifestError, quote};
pub use limitation::{Limitation, LimitationKind, limitations};
pub use locale::Locale;
pub use manifest::*;
pub use names::{HostPattern, InvalidName, PluginId, PreviewHost, SafePath, is_special_on_windows};
pub use permission::{Permission, PermissionDiff, PermissionGroup, PermissionKind, diff, permissions};
pub use translation::Translation;
pub use trust::{Signer, TrustLevel, TrustRecord};
