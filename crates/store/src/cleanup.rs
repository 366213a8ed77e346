//! Removing things: superseded revisions, whole plugins, and what a crash left behind.

use alcove_contract::PluginId;
use uuid::Uuid;

use crate::error::Result;
use crate::install::package_hash;
use crate::profile::{CONTENT, DATA, PACKAGES, RECEIPTS, SNAPSHOTS, STAGING, UNINSTALLING, WITHHELD};
use crate::{Profile, Receipt, disk};

impl Profile {
    /// Removes the revisions, snapshots and packages that the installed `receipt` has superseded.
    /// Call it once nothing uses the old revision, and after the skill links have moved to the new one.
    pub fn prune(&self, receipt: &Receipt) -> Result<()> {
        let _receipts = self.lock_receipts();
        self.expect_installed(&receipt.id, Some(receipt))?
            .map_or(Ok(()), |installed| self.remove_superseded(&installed))
    }

    /// Removes a plugin with its packages, data, skills and claims on media, but not its library.
    /// The receipt need not be readable.
    ///
    /// The receipt goes first. If the rest fails or is cut short, the plugin is uninstalled all the same,
    /// and recovery or the next install of that id erases what is left.
    pub fn uninstall(&self, id: &PluginId) -> Result<()> {
        let _receipts = self.lock_receipts();
        let (receipt, mark) = (self.receipt_path(id), self.folder_of(UNINSTALLING, id));
        if disk::exists(&receipt)? {
            disk::rename(&receipt, &mark)?;
            disk::sync(&self.join(RECEIPTS))?;
        } else {
            disk::touch(&mark)?;
        }
        self.finish_uninstall(id)
    }

    /// Undoes unfinished installs, completes unfinished removals and then calls [`Profile::catch_up`].
    /// Content is never removed for want of a receipt. Call it at start, before other work.
    ///
    /// One failure does not stop the rest, and none harms an installed plugin; the first is returned.
    pub fn recover(&self) -> Result<()> {
        let staged = self.for_each_in(STAGING, |name| self.discard(&self.join(STAGING).join(name)));
        let receipts = self.lock_receipts();
        let removed = self
            .for_each_in(UNINSTALLING, |name| name.parse().map_or(Ok(()), |id| self.finish_uninstall(&id)));
        drop(receipts);
        staged.and(removed).and(self.catch_up())
    }

    /// The part of recovery that needs verified receipts: prunes their plugins, and writes into them what was
    /// switched off or revoked while there was no key. Call it when the key arrives.
    pub fn catch_up(&self) -> Result<()> {
        let _receipts = self.lock_receipts();
        let pruned = self.for_each_in(RECEIPTS, |name| {
            if name.starts_with(disk::TEMPORARY) {
                return disk::remove(&self.join(RECEIPTS).join(name));
            }
            let id = name.strip_suffix(".json").and_then(|id| id.parse().ok());
            match id.filter(|id| self.has_leftovers(id)).map(|id| self.receipt(&id)) {
                Some(Ok(Some(receipt))) if receipt.is_verified() => self.remove_superseded(&receipt),
                _ => Ok(()),
            }
        });
        pruned.and(
            self.for_each_in(WITHHELD, |name| name.parse().map_or(Ok(()), |id| self.absorb_withheld(&id))),
        )
    }

    pub(crate) fn finish_uninstall(&self, id: &PluginId) -> Result<()> {
        let mark = self.folder_of(UNINSTALLING, id);
        if !disk::exists(&mark)? {
            return Ok(());
        }
        self.remove_skill_links(id)?;
        self.media().disown_all(id)?;
        self.forget_hashes(id);
        for area in [DATA, WITHHELD, SNAPSHOTS, CONTENT, PACKAGES] {
            disk::remove(&self.folder_of(area, id))?;
        }
        disk::remove(&mark)
    }

    /// Spares a start the reading of each receipt twice. Pruning removes old content last, so one
    /// revision of it means that there is nothing else either.
    fn has_leftovers(&self, id: &PluginId) -> bool {
        disk::list(&self.folder_of(CONTENT, id)).is_ok_and(|revisions| revisions.len() > 1)
    }

    fn remove_superseded(&self, receipt: &Receipt) -> Result<()> {
        for area in [PACKAGES, SNAPSHOTS, CONTENT] {
            let folder = self.folder_of(area, &receipt.id);
            for name in disk::list(&folder)? {
                let old_revision = Uuid::try_parse(&name).is_ok_and(|revision| revision != receipt.revision);
                if old_revision || package_hash(&name).is_some_and(|package| !receipt.keeps(package)) {
                    disk::remove(&folder.join(name))?;
                }
            }
        }
        Ok(())
    }

    /// Tries every name, even after a failure.
    fn for_each_in(&self, area: &str, job: impl Fn(&str) -> Result<()>) -> Result<()> {
        let outcomes: Vec<_> = disk::list(&self.join(area))?.iter().map(|name| job(name)).collect();
        outcomes.into_iter().collect()
    }
}
