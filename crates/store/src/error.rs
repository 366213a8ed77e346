use std::io;
use std::path::{Path, PathBuf};

use alcove_contract::PluginId;

use crate::{CindyError, PackageError};

/// Why the state root could not do what was asked.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("There is no home folder to keep Alcove's data in. Set HOME or ALCOVE_HOME.")]
    NoHome,
    #[error("Another Alcove is using {0}. Stop it with `alcove quit`, or set ALCOVE_HOME to another folder.")]
    Locked(PathBuf),
    #[error("{0} was not created for unattended use. Drop --unattended, or set ALCOVE_HOME to a new folder.")]
    NotUnattended(PathBuf),
    #[error("{0:?} is not a profile name. Use up to 64 lower-case letters, digits and dashes.")]
    BadProfileName(String),
    #[error("Could not {action} {path}: {source}.")]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("{path} is damaged ({reason}). Restore it from a backup, or delete it to start afresh.")]
    Damaged { path: PathBuf, reason: String },
    #[error("{path} was written by a newer Alcove (format {found}). Upgrade Alcove to use it.")]
    NewerFormat { path: PathBuf, found: u64 },
    #[error(
        "The key that protects Alcove's records is out of reach, so nothing was changed. Unlock the keychain and try again."
    )]
    NoReceiptKey,
    #[error(
        "The record of {0} is damaged, or was changed or copied from elsewhere. Restore it with `alcove repair {0}`."
    )]
    ReceiptAltered(PluginId),
    #[error(
        "The record of {0} was made under a key that Alcove no longer has. Restore it with `alcove repair {0}`."
    )]
    ReceiptKeyLost(PluginId),
    #[error("The record of {0} is missing. Restore it with `alcove repair {0}`.")]
    ReceiptMissing(PluginId),
    #[error("There is no intact copy of {0} to restore it from. Install it again, which keeps its data.")]
    BeyondRepair(PluginId),
    #[error("{0} has no earlier version to go back to.")]
    NoPrevious(PluginId),
    #[error(
        "The kept copy of {0}'s earlier version is gone or has changed. Install that version from its package."
    )]
    PreviousChanged(PluginId),
    #[error("{0} is already here. To take Cindy's copy and its data instead, uninstall it first.")]
    AlreadyHere(PluginId),
    #[error("{0} is not installed.")]
    NotInstalled(PluginId),
    #[error("{0} was installed, updated or removed in the meantime. Try again.")]
    Conflict(PluginId),
    #[error("The copy of the skill {skill:?} failed its check ({reason}). Check the disk and try again.")]
    BadSnapshot { skill: String, reason: String },
    #[error(
        "The data is not media that can be stored: png, jpg, webp, gif, mp4, webm, mov, mp3, wav, m4a, ogg or glb."
    )]
    NotMedia,
    #[error(
        "The plugin holds {used} of the {limit} bytes of such media that it may keep, so this does not fit."
    )]
    MediaQuota { used: u64, limit: u64 },
    #[error(transparent)]
    Package(#[from] PackageError),
    #[error(transparent)]
    Cindy(#[from] CindyError),
}

impl StoreError {
    pub fn code(&self) -> &'static str {
        match self {
            Self::NoHome => "NO_HOME",
            Self::Locked(_) => "STATE_LOCKED",
            Self::NotUnattended(_) => "NOT_UNATTENDED",
            Self::BadProfileName(_) => "PROFILE_NAME_INVALID",
            Self::Io { .. } => "STATE_IO",
            Self::Damaged { .. } => "STATE_DAMAGED",
            Self::NewerFormat { .. } => "STATE_TOO_NEW",
            Self::NotInstalled(_) => "GHOST_NOT_FOUND",
            Self::Conflict(_) => "INSTALL_CONFLICT",
            Self::BadSnapshot { .. } => "SKILL_SNAPSHOT_INVALID",
            Self::NotMedia => "MEDIA_UNSUPPORTED",
            Self::MediaQuota { .. } => "MEDIA_QUOTA_EXCEEDED",
            Self::NoReceiptKey => "KEYCHAIN_UNAVAILABLE",
            Self::ReceiptAltered(_) => "RECEIPT_ALTERED",
            Self::ReceiptKeyLost(_) => "RECEIPT_KEY_LOST",
            Self::ReceiptMissing(_) => "RECEIPT_MISSING",
            Self::BeyondRepair(_) => "BEYOND_REPAIR",
            Self::NoPrevious(_) => "NO_PREVIOUS_VERSION",
            Self::PreviousChanged(_) => "PREVIOUS_VERSION_CHANGED",
            Self::AlreadyHere(_) => "ALREADY_INSTALLED",
            Self::Package(error) => error.code(),
            Self::Cindy(error) => error.code(),
        }
    }

    /// Whether a file was read and cannot be believed, as against being out of reach or too new.
    pub fn is_damage(&self) -> bool {
        matches!(self, Self::Damaged { .. } | Self::ReceiptAltered(_) | Self::ReceiptKeyLost(_))
    }
}

pub(crate) type Result<T, E = StoreError> = std::result::Result<T, E>;

/// Adds the action and the path to an I/O error.
pub(crate) trait Context<T> {
    fn context(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> Context<T> for io::Result<T> {
    fn context(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|source| StoreError::Io { action, path: path.to_owned(), source })
    }
}
