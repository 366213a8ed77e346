//! Switching a plugin off or revoking a grant, which must work with no key and on a full disk.
//!
//! Each is first an empty file in `state/withheld/<id>/`, and moves into the receipt when that can be
//! written. Such a file is not authenticated, and need not be: all that it can do is take something away.

use std::collections::BTreeSet;

use alcove_contract::PluginId;

use crate::error::Result;
use crate::profile::WITHHELD;
use crate::{Profile, Sha256, disk};

const OFF: &str = "off";

impl Profile {
    /// Needs no key, and no readable receipt.
    pub fn disable(&self, id: &PluginId) -> Result<()> {
        self.withhold(id, OFF)
    }

    /// Needs no key, and no readable receipt.
    pub fn revoke(&self, id: &PluginId, grant: &str) -> Result<()> {
        self.withhold(id, &mark_of(grant))
    }

    fn withhold(&self, id: &PluginId, mark: &str) -> Result<()> {
        let _receipts = self.lock_receipts();
        self.expect_receipt_file(id)?;
        disk::touch(&self.folder_of(WITHHELD, id).join(mark))?;
        // The mark holds until this succeeds, now or at a later start.
        let _ = self.absorb_withheld(id);
        Ok(())
    }

    /// Call with the receipts locked.
    pub(crate) fn absorb_withheld(&self, id: &PluginId) -> Result<()> {
        if disk::list(&self.folder_of(WITHHELD, id))?.is_empty() {
            return Ok(());
        }
        match self.receipt(id) {
            Ok(Some(receipt)) if receipt.is_verified() => self.store_receipt(&receipt),
            _ => Ok(()),
        }
    }

    /// The folder stays, since making one takes room that a full disk would not have.
    pub(crate) fn clear_withheld(&self, id: &PluginId) -> Result<()> {
        let folder = self.folder_of(WITHHELD, id);
        disk::list(&folder)?.iter().try_for_each(|mark| disk::remove(&folder.join(mark)))
    }

    /// Takes away what has been switched off or revoked since the receipt was written.
    pub fn apply_withheld(
        &self,
        id: &PluginId,
        enabled: &mut bool,
        grants: &mut BTreeSet<String>,
    ) -> Result<()> {
        for mark in disk::list(&self.folder_of(WITHHELD, id))? {
            *enabled &= mark != OFF;
            grants.retain(|grant| mark_of(grant) != mark);
        }
        Ok(())
    }
}

/// A permission's key is not safe as a file name.
fn mark_of(grant: &str) -> String {
    Sha256::of(grant.as_bytes()).to_string()
}
