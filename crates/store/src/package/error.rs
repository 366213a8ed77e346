use std::io;
use std::path::PathBuf;

use alcove_contract::{Fault, ManifestError, SafePath};

use crate::tree::TreeError;

const HOW_TO_PACK: &str = "Pack the plugin's folder with `alcove pack FOLDER`.";
const GET_IT_AGAIN: &str = "Download or pack it again.";

/// Why a package or a plugin folder was refused. Names from the package are quoted and escaped.
#[derive(Debug, thiserror::Error)]
pub enum PackageError {
    #[error("{0:?} does not exist. Give the path of a .cindy file or a plugin folder.")]
    NotFound(PathBuf),
    #[error("Could not read {path:?}: {source}. Check that it is yours to read.")]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("{0:?} is neither a file nor a folder. Give the path of a .cindy file or a plugin folder.")]
    NotAFile(PathBuf),
    #[error(
        "{folder:?} holds, or is part of, Alcove's own data in {root:?}. Move the plugin to a folder of its own."
    )]
    OverlapsState { folder: PathBuf, root: PathBuf },
    #[error("{0:?} changed while it was being read. Try again.")]
    Changed(String),
    #[error("A .cindy package is a zip archive, and this is {0}. {HOW_TO_PACK}")]
    NotAZip(&'static str),
    #[error("The package is cut short: the end of its zip archive is missing. {GET_IT_AGAIN}")]
    Truncated,
    #[error("The package is damaged: {0}. {GET_IT_AGAIN}")]
    Corrupt(String),
    #[error("{what} is over the limit of {}. Leave out what the plugin does not need.", size(*.limit))]
    TooLarge { what: &'static str, limit: u64 },
    #[error("{0:?} unpacks to more than the size that the archive gives for it. {GET_IT_AGAIN}")]
    Bomb(String),
    #[error(
        "The plugin has more than {0} files and folders. Bundle them, or leave out what it does not need."
    )]
    TooManyEntries(usize),
    #[error("{path:?} is over its limit of {}. Make it smaller.", size(*.limit))]
    FileTooLarge { path: String, limit: u64 },
    #[error("{0:?} is encrypted. Pack the plugin without a password.")]
    Encrypted(String),
    #[error("{0:?} is neither stored nor deflated, the two methods that a package may use. {HOW_TO_PACK}")]
    Compression(String),
    #[error(
        "{0:?} is an absolute path or contains \"..\", so it could land outside the plugin. {HOW_TO_PACK}"
    )]
    Traversal(String),
    #[error("{name:?} cannot be a path in a plugin: {why}. Rename it.")]
    BadName { name: String, why: &'static str },
    #[error("{0:?} is a link or a special file. Replace it with a real file.")]
    Link(String),
    #[error("The archive holds two entries with the same name. {HOW_TO_PACK}")]
    Duplicate,
    #[error("{0:?} and {1:?} would be the same name on some systems. Rename or remove one.")]
    Collision(String, String),
    #[error("{0:?} is a name that hosts keep for themselves. Remove that file.")]
    Reserved(String),
    #[error("There is no ghost.json at the top of the plugin. Choose or pack the folder that holds it.")]
    NoManifest,
    #[error(transparent)]
    Manifest(#[from] ManifestError),
    #[error(
        "This plugin is built on Cindy's iOS simulator, which has been retired, so it cannot run. Look for a version that does not need it."
    )]
    Retired,
    #[error(
        "ghost.json needs {path:?} for {field}, but the plugin has no such file. Add it or correct the path; packing leaves out node_modules and *.cindy."
    )]
    MissingFile { field: &'static str, path: String },
    #[error("{path} is not valid:{}", .faults.iter().map(|fault| format!("\n  {fault}")).collect::<String>())]
    Locale { path: SafePath, faults: Vec<Fault> },
    #[error("{path:?} is not a valid skill file: {why}.")]
    Skill { path: String, why: String },
    #[error("{path:?} cannot be part of a manual: {why}.")]
    Manual { path: String, why: &'static str },
    #[error(
        "The package's signature is not valid: {0}. Get it from its publisher again. If it is yours, remove cindy-signatures.json and sign it anew."
    )]
    Signature(String),
}

impl PackageError {
    pub fn code(&self) -> &'static str {
        match self {
            Self::NotFound(_) => "PACKAGE_NOT_FOUND",
            Self::Unreadable { .. } => "PACKAGE_UNREADABLE",
            Self::NotAFile(_) => "NOT_A_FILE",
            Self::OverlapsState { .. } => "SOURCE_OVERLAPS_STATE",
            Self::Changed(_) => "PACKAGE_CHANGED",
            Self::NotAZip(_) => "NOT_A_ZIP",
            Self::Truncated => "PACKAGE_TRUNCATED",
            Self::Corrupt(_) => "PACKAGE_CORRUPT",
            Self::TooLarge { .. } | Self::Bomb(_) => "PACKAGE_TOO_LARGE",
            Self::TooManyEntries(_) => "TOO_MANY_ENTRIES",
            Self::FileTooLarge { .. } => "FILE_TOO_LARGE",
            Self::Encrypted(_) => "PACKAGE_ENCRYPTED",
            Self::Compression(_) => "UNSUPPORTED_COMPRESSION",
            Self::Traversal(_) => "PATH_TRAVERSAL",
            Self::BadName { .. } => "NAME_INVALID",
            Self::Link(_) => "LINK_IN_PACKAGE",
            Self::Duplicate => "DUPLICATE_NAME",
            Self::Collision(..) => "NAME_COLLISION",
            Self::Reserved(_) => "RESERVED_FILE",
            Self::NoManifest => "MANIFEST_MISSING",
            Self::Manifest(ManifestError::Invalid(_)) => "MANIFEST_INVALID",
            Self::Manifest(ManifestError::HostTooOld { .. }) | Self::Retired => "GHOST_HOST_UNSUPPORTED",
            Self::MissingFile { .. } => "DECLARED_FILE_MISSING",
            Self::Locale { .. } => "LOCALE_INVALID",
            Self::Skill { .. } => "SKILL_INVALID",
            Self::Manual { .. } => "MANUAL_INVALID",
            Self::Signature(_) => "SIGNATURE_INVALID",
        }
    }

    /// What is wrong with the manifest or a locale file. Empty for every other error.
    pub fn faults(&self) -> &[Fault] {
        match self {
            Self::Manifest(ManifestError::Invalid(faults)) | Self::Locale { faults, .. } => faults,
            _ => &[],
        }
    }
}

impl From<TreeError> for PackageError {
    fn from(error: TreeError) -> Self {
        match error {
            TreeError::NotFound(path) => Self::Changed(path),
            TreeError::Irregular(path) => Self::Link(path),
            TreeError::NotUtf8(name) => Self::BadName { name, why: "it is not UTF-8" },
            TreeError::TooDeep(name) => Self::BadName { name, why: "it is nested too deeply" },
            TreeError::TooMany => Self::TooManyEntries(alcove_contract::limits::NODE_PACKAGE.entries),
            TreeError::Io(path, source) => Self::Unreadable { path: path.into(), source },
        }
    }
}

fn size(bytes: u64) -> String {
    if bytes >= 1 << 20 { format!("{} MiB", bytes >> 20) } else { format!("{} KiB", bytes >> 10) }
}
