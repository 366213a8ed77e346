//! The record of an installed plugin. A plugin is installed exactly when it has one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use alcove_contract::{Locale, Manifest, PluginId, SafePath, Signer, Translation, permissions};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::error::{Result, StoreError};
use crate::profile::RECEIPTS;
use crate::route::Release;
use crate::seal::Sealed;
use crate::{FileDigest, Profile, Route, Sha256, disk, document};

/// Stored fields that this build does not know survive [`Profile::write_receipt`]. An update starts
/// afresh, since they may describe the old package.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    pub(crate) format: u64,
    #[serde(skip)]
    pub(crate) verified: bool,
    pub id: PluginId,
    /// New at each install or update.
    pub revision: Uuid,
    pub enabled: bool,
    pub grants: BTreeSet<String>,
    /// What the user refused to earlier versions, since this one may not declare it.
    #[serde(default)]
    pub(crate) refused: BTreeSet<String>,
    /// The releases that the user rolled back from before this revision, wherever it came from.
    #[serde(default)]
    pub(crate) rolled_back: BTreeSet<Release>,
    pub source: Source,
    /// Whose valid signature the package carried.
    pub signer: Option<Signer>,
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
    /// An author's folder, by its real path, through `alcove dev` or an agent.
    Draft {
        #[serde(serialize_with = "lossy")]
        path: PathBuf,
        replaced: Option<Box<crate::Replaced>>,
    },
    Example,
    /// The plugin's folder in Cindy's data.
    Cindy {
        #[serde(serialize_with = "lossy")]
        path: PathBuf,
    },
    Market(Box<Route>),
    /// The kept package, once the receipt that said where it came from was lost.
    Recovered,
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
    /// Whether its MAC has been checked. One that was read without the key may say anything, so it must
    /// not let anything leave the sandbox, and it can never be written back.
    pub fn is_verified(&self) -> bool {
        self.verified
    }

    /// The keys that this or an earlier version declared, and that the user has not granted.
    pub fn refusals(&self) -> BTreeSet<String> {
        let declared = permissions(&self.manifest).into_iter().map(|permission| permission.key);
        declared.chain(self.refused.iter().cloned()).filter(|key| !self.grants.contains(key)).collect()
    }

    /// Whether the package is the current or the previous one, not counting drafts.
    pub(crate) fn keeps(&self, package: Sha256) -> bool {
        let before_drafts = self.source.replaced().and_then(|copy| copy.previous_package_sha256);
        [Some(self.package_sha256), self.previous_package_sha256, before_drafts].contains(&Some(package))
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

    /// The receipt, less whatever has been switched off or revoked since it was written.
    pub fn receipt(&self, id: &PluginId) -> Result<Option<Receipt>> {
        let Some((json, verified)) = self.unseal(id)? else { return Ok(None) };
        let mut receipt = Receipt { verified, ..document::parse(&self.receipt_path(id), &json)? };
        if receipt.id != *id || receipt.manifest.id != *id {
            return Err(StoreError::ReceiptAltered(id.clone()));
        }
        self.apply_withheld(id, &mut receipt.enabled, &mut receipt.grants)?;
        Ok(Some(receipt))
    }

    /// Stores a change to the installed revision, such as its grants or whether it is enabled. It cannot
    /// bring back a revision that has been replaced or uninstalled.
    pub fn write_receipt(&self, receipt: &Receipt) -> Result<()> {
        let _receipts = self.lock_receipts();
        self.expect_installed(&receipt.id, Some(receipt))?;
        self.store_receipt(receipt)
    }

    pub(crate) fn store_receipt(&self, receipt: &Receipt) -> Result<()> {
        disk::write(&self.receipt_path(&receipt.id), &self.seal_over_stored(receipt)?)?;
        self.clear_withheld(&receipt.id)
    }

    /// The file for `receipt`, with the unknown fields of the stored one if that is genuine.
    pub(crate) fn seal_over_stored(&self, receipt: &Receipt) -> Result<Vec<u8>> {
        match self.unseal(&receipt.id) {
            Err(error) if error.is_damage() => self.seal(receipt, None),
            stored => self.seal(receipt, stored?.as_ref().map(|(json, _)| &json[..])),
        }
    }

    pub(crate) fn seal(&self, receipt: &Receipt, stored: Option<&[u8]>) -> Result<Vec<u8>> {
        let json = document::render::<Receipt>(&self.receipt_path(&receipt.id), stored, receipt)?;
        self.sealer().seal(self.name(), &receipt.id, &json)
    }

    /// The stored JSON, and whether there was a key to check it with.
    fn unseal(&self, id: &PluginId) -> Result<Option<(Vec<u8>, bool)>> {
        let Some(file) = disk::read(&self.receipt_path(id))? else { return Ok(None) };
        let sealed = Sealed::parse(&file).ok_or_else(|| StoreError::ReceiptAltered(id.clone()))?;
        Ok(Some((sealed.json(), self.sealer().check(self.name(), id, &sealed)?)))
    }

    /// The stored receipt, provided that it is of the same revision as `expected`. A damaged one passes
    /// as `None`: it grants nothing, and must not stand in the way of reinstalling.
    pub(crate) fn expect_installed(
        &self,
        id: &PluginId,
        expected: Option<&Receipt>,
    ) -> Result<Option<Receipt>> {
        self.expect_key(expected)?;
        let revision = |receipt: &Receipt| receipt.revision;
        match self.receipt(id) {
            Err(error) if error.is_damage() => Ok(None),
            Ok(stored) if stored.as_ref().map(revision) != expected.map(revision) => {
                Err(StoreError::Conflict(id.clone()))
            }
            stored => stored,
        }
    }

    /// Nothing may be built on a receipt that was read without the key, or a forged one would get a MAC.
    pub(crate) fn expect_key(&self, basis: Option<&Receipt>) -> Result<()> {
        self.sealer().key()?;
        basis.is_none_or(Receipt::is_verified).then_some(()).ok_or(StoreError::NoReceiptKey)
    }
}
