//! Going back to a kept package: to repair files, to roll back, and to replace a receipt that is lost.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs;

use alcove_contract::{Permission, PluginId, permissions};
use serde::de::DeserializeOwned;
use serde_json::Value;
use uuid::Uuid;

use crate::error::{Result, StoreError};
use crate::install::{Transaction, new_receipt, package_hash};
use crate::profile::{CONTENT, PACKAGES, RECEIPTS, UNINSTALLING};
use crate::tree::Tree;
use crate::{InstallRecord, PackageError, Profile, Receipt, Sha256, Source, VerifiedPackage, disk};

/// A plugin whose receipt is missing or cannot be believed. It can do nothing until it has a new one.
#[derive(Debug)]
pub struct Recoverable {
    pub id: PluginId,
    pub cause: StoreError,
    /// What would be installed. With none, the user has to install the plugin again, which keeps its data too.
    pub package: Option<VerifiedPackage>,
    pub hint: Hint,
    previous: Option<Sha256>,
}

/// What the damaged receipt claims. Anybody could have written it, so it may only preset a question.
#[derive(Debug, Default, PartialEq)]
pub struct Hint {
    pub enabled: bool,
    /// Only keys that mean something for the package. `None` if the receipt is too damaged to say.
    pub grants: Option<BTreeSet<String>>,
    pub source: Option<Source>,
}

impl Profile {
    /// Rebuilds the plugin's files as a new revision. Grants, data and the previous package stay as they are.
    /// If it is the kept package that has changed, that is rebuilt from the content instead.
    ///
    /// The damaged revision stays on disk until [`Profile::prune`].
    pub fn repair(&self, receipt: &Receipt) -> Result<Receipt> {
        let package = match self.kept_package(&receipt.id, receipt.package_sha256)? {
            Some(package) => package,
            None => self.repack(receipt).ok_or_else(|| StoreError::BeyondRepair(receipt.id.clone()))?,
        };
        let mut repaired =
            Receipt { revision: Uuid::new_v4(), package_sha256: package.sha256(), ..receipt.clone() };
        self.apply_withheld(&receipt.id, &mut repaired.enabled, &mut repaired.grants)?;
        self.transact(&package, repaired, Some(receipt), Transaction::Repair)
    }

    /// The version before the installed one. To roll back, install it as any other update.
    pub fn previous_package(&self, receipt: &Receipt) -> Result<VerifiedPackage> {
        let id = &receipt.id;
        let hash = receipt.previous_package_sha256.ok_or_else(|| StoreError::NoPrevious(id.clone()))?;
        self.kept_package(id, hash)?.ok_or_else(|| StoreError::PreviousChanged(id.clone()))
    }

    /// Every plugin that needs a new receipt, sorted by id. It needs the key, and writes nothing. A receipt
    /// that is only out of reach, or is of a newer format, is not among them.
    pub fn recoverable(&self) -> Result<Vec<Recoverable>> {
        self.sealer().key()?;
        let receipts = disk::list(&self.join(RECEIPTS))?;
        let kept = disk::list(&self.join(PACKAGES))?;
        let names = receipts
            .iter()
            .filter_map(|name| name.strip_suffix(".json"))
            .chain(kept.iter().map(|name| &**name));
        let mut found = Vec::new();
        for id in names.filter_map(|name| name.parse().ok()).collect::<BTreeSet<PluginId>>() {
            let receipts = self.lock_receipts();
            let cause = match self.receipt(&id) {
                Err(error) if error.is_damage() => error,
                Ok(None) if self.was_installed(&id)? => StoreError::ReceiptMissing(id.clone()),
                _ => continue,
            };
            drop(receipts);
            found.push(self.examine(id, cause)?);
        }
        Ok(found)
    }

    /// Gives the plugin a new receipt with what the user has just decided. Its data, settings and index of
    /// secrets are not touched.
    pub fn rebuild_receipt(&self, plugin: &Recoverable, record: InstallRecord) -> Result<Receipt> {
        let package = plugin.package.as_ref().ok_or_else(|| StoreError::BeyondRepair(plugin.id.clone()))?;
        let receipt =
            Receipt { previous_package_sha256: plugin.previous, ..new_receipt(package, record, None) };
        self.transact(package, receipt, None, Transaction::Rebuild)
    }

    pub(crate) fn was_installed(&self, id: &PluginId) -> Result<bool> {
        let is_kept = !disk::list(&self.folder_of(PACKAGES, id))?.is_empty();
        Ok(is_kept && !disk::exists(&self.folder_of(UNINSTALLING, id))?)
    }

    fn examine(&self, id: PluginId, cause: StoreError) -> Result<Recoverable> {
        fn claimed<T: DeserializeOwned>(claims: &Value, member: &str) -> Option<T> {
            T::deserialize(&claims[member]).ok()
        }
        let file = disk::read(&self.receipt_path(&id))?.unwrap_or_default();
        let claims = serde_json::from_str(&String::from_utf8_lossy(&file)).unwrap_or_default();

        // Each install writes its package anew, so the newest one was installed last.
        let folder = self.folder_of(PACKAGES, &id);
        let mut kept: Vec<_> = disk::list(&folder)?.iter().filter_map(|name| package_hash(name)).collect();
        let named = claimed(&claims, "packageSha256");
        kept.sort_by_cached_key(|&hash| {
            let written = fs::symlink_metadata(self.package_path(&id, hash)).and_then(|file| file.modified());
            Reverse((Some(hash) == named, written.ok()))
        });
        // An older package never stands in for a damaged one: that would be a rollback nobody asked for.
        let package = kept.first().map(|&hash| self.kept_package(&id, hash)).transpose()?.flatten();

        let mut hint = Hint {
            enabled: claimed(&claims, "enabled").unwrap_or(false),
            grants: claimed(&claims, "grants"),
            source: claimed(&claims, "source"),
        };
        let declared = package.iter().flat_map(|package| permissions(package.manifest()));
        let declared: BTreeSet<_> = declared.map(|permission| permission.key).collect();
        let mut none = BTreeSet::new();
        let grants = hint.grants.as_mut().unwrap_or(&mut none);
        grants.retain(|key| declared.contains(key) || Permission::extra(key).is_some());
        self.apply_withheld(&id, &mut hint.enabled, grants)?;
        Ok(Recoverable { id, cause, package, hint, previous: kept.get(1).copied() })
    }

    /// `None` if it is gone, or is no longer that package of that plugin.
    fn kept_package(&self, id: &PluginId, hash: Sha256) -> Result<Option<VerifiedPackage>> {
        match VerifiedPackage::open_file(&self.package_path(id, hash)) {
            Err(error @ PackageError::Unreadable { .. }) => Err(error.into()),
            package => {
                Ok(package.ok().filter(|package| package.sha256() == hash && package.manifest().id == *id))
            }
        }
    }

    /// A package of the installed files, if every one of them is intact.
    fn repack(&self, receipt: &Receipt) -> Option<VerifiedPackage> {
        let content = self.content(receipt);
        let walk =
            Tree::open(&self.revision_path(CONTENT, receipt)).ok().and_then(|tree| tree.walk(|_| false).ok());
        let found =
            walk.iter().flat_map(|walk| &walk.files).filter(|file| receipt.files.contains_key(&file.path));
        let files: Vec<_> = found.map(|file| (&*file.path, file.mode)).collect();
        let read = |path: &str| content.read(path).map_err(|_| PackageError::Changed(path.into()));
        VerifiedPackage::from_files(&files, read).ok().filter(|package| *package.files() == receipt.files)
    }
}
