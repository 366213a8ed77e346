//! The .cindy format as data: ids, paths, manifests and permissions.

mod fault;
mod limitation;
pub mod limits;
mod locale;
mod manifest;
mod names;
mod permission;
pub mod text;

pub use fault::{Fault, ManifestError};
pub use limitation::*;
pub use locale::Locale;
pub use manifest::*;
pub use names::{HostPattern, InvalidName, PluginId, PreviewHost, SafePath};
pub use permission::*;
