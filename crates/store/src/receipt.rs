//! The record of an installed plugin. A plugin is installed exactly when it has one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use alcove_contract::{Locale, Manifest, PluginId, SafePath, Translation};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::error::{Result, StoreError};
use crate::profile::RECEIPTS;
use crate::{FileDigest, Profile, Sha256, disk, document};

/// Stored fields that this build does not know survive [`Profile::write_receipt`]. An update starts
/// afresh, since they may describe the old package.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    pub(crate) format: u64,
    pub id: PluginId,
    /// New at each install or update.
    pub revision: Uuid,
    pub enabled: bool,
    pub grants: BTreeSet<String>,
    pub source: Source,
    /// The user accepted that nothing vouches for this plugin's reserved id.
    pub reserved_id_acknowledged: bool,
    /// When this revision was installed, in milliseconds since the Unix epoch.
    pub installed_at: u64,
    pub package_sha256: Sha256,
    /// The last package before this one that was a different one.
    pub previous_package_sha256: Option<Sha256>,
    pub manifest: Manifest,
    pub translations: BTreeMap<Locale, Translation>,
    /// The content digest of each skill, by its folder.
    pub skill_digests: BTreeMap<SafePath, Sha256>,
    pub files: Arc<BTreeMap<String, FileDigest>>,
}

/// Where a plugin was installed from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Source {
    File {
        #[serde(serialize_with = "lossy")]
        path: PathBuf,
    },
    Folder {
        #[serde(serialize_with = "lossy")]
        path: PathBuf,
    },
    Example,
}

/// A download folder whose name is not UTF-8 is no reason to fail an install.
fn lossy<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

/// Each list is sorted by id.
#[derive(Debug, Default)]
pub struct Receipts {
    pub readable: Vec<Receipt>,
    pub unreadable: Vec<(PluginId, StoreError)>,
}

impl Receipt {
    /// Whether the package is the current or the previous one.
    pub(crate) fn keeps(&self, package: Sha256) -> bool {
        package == self.package_sha256 || Some(package) == self.previous_package_sha256
    }
}

impl Profile {
    /// Fails if the receipts cannot be listed, which is never reported as there being none.
    pub fn receipts(&self) -> Result<Receipts> {
        let names = disk::list(&self.join(RECEIPTS))?;
        let ids: BTreeSet<PluginId> =
            names.iter().filter_map(|name| name.strip_suffix(".json")?.parse().ok()).collect();
        let mut receipts = Receipts::default();
        for id in ids {
            match self.receipt(&id) {
                Ok(receipt) => receipts.readable.extend(receipt),
                Err(error) => receipts.unreadable.push((id, error)),
            }
        }
        Ok(receipts)
    }

    pub fn receipt(&self, id: &PluginId) -> Result<Option<Receipt>> {
        let path = self.receipt_path(id);
        match document::read::<Receipt>(&path)? {
            Some(receipt) if receipt.id != *id || receipt.manifest.id != *id => {
                Err(document::damaged(&path, "it belongs to another plugin"))
            }
            receipt => Ok(receipt),
        }
    }

    /// Stores a change to the installed revision, such as its grants or whether it is enabled. It cannot
    /// bring back a revision that has been replaced or uninstalled.
    pub fn write_receipt(&self, receipt: &Receipt) -> Result<()> {
        let _receipts = self.lock_receipts();
        let path = self.receipt_path(&receipt.id);
        match self.expect_installed(&receipt.id, Some(receipt))? {
            Some(_) => document::rewrite::<Receipt>(&path, receipt),
            None => document::write(&path, receipt),
        }
    }

    /// The stored receipt, provided that it is of the same revision as `expected`. A damaged one passes
    /// as `None`: it grants nothing, and must not stand in the way of disabling or reinstalling.
    pub(crate) fn expect_installed(
        &self,
        id: &PluginId,
        expected: Option<&Receipt>,
    ) -> Result<Option<Receipt>> {
        let revision = |receipt: &Receipt| receipt.revision;
        match self.receipt(id) {
            Err(StoreError::Damaged { .. }) => Ok(None),
            Ok(stored) if stored.as_ref().map(revision) != expected.map(revision) => {
                Err(StoreError::Conflict(id.clone()))
            }
            stored => stored,
        }
    }
}
