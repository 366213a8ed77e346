//! One owner's part of the state root, and where everything in it lives.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use alcove_contract::PluginId;
use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Result, StoreError};
use crate::integrity::Remembered;
use crate::media::MediaTotals;
use crate::root::RootLock;
use crate::seal::Sealer;
use crate::{AuditLog, Document, disk};

pub(crate) const CONTENT: &str = "plugins";
pub(crate) const PACKAGES: &str = "packages";
pub(crate) const DATA: &str = "data";
/// In a plugin's data folder.
pub(crate) const KV_FILE: &str = "kv.json";
/// In a plugin's data folder: what `cindy.fs` keeps there.
pub(crate) const OWN_FILES: &str = "fs/files";
/// The plugin's own files in its library.
pub(crate) const FILES: &str = "files";
pub(crate) const LIBRARY: &str = "library";
pub(crate) const SNAPSHOTS: &str = "state/skill-snapshots";
pub(crate) const SKILL_LINKS: &str = "state/agent-skills";
pub(crate) const RECEIPTS: &str = "state/receipts";
pub(crate) const WITHHELD: &str = "state/withheld";
/// Receipts of plugins whose removal has begun and not ended.
pub(crate) const UNINSTALLING: &str = "state/uninstalling";
/// Work in progress. Nothing here outlives recovery.
pub(crate) const STAGING: &str = "staging";

/// A handle on one owner's plugins and data. Clones share their locks.
#[derive(Clone)]
pub struct Profile(Arc<Shared>);

struct Shared {
    name: String,
    path: PathBuf,
    audit: AuditLog,
    media_totals: MediaTotals,
    remembered: Remembered,
    sealer: Arc<Sealer>,
    /// Held for writing while a receipt changes, and for reading while a plugin's data does.
    receipts: RwLock<()>,
    _root_lock: Arc<RootLock>,
}

impl Profile {
    pub(crate) fn new(name: &str, path: PathBuf, root_lock: Arc<RootLock>, sealer: Arc<Sealer>) -> Self {
        Self(Arc::new(Shared {
            name: name.into(),
            audit: AuditLog::new(path.join("audit"), path.join(RECEIPTS)),
            path,
            media_totals: MediaTotals::default(),
            remembered: Remembered::default(),
            sealer,
            receipts: RwLock::default(),
            _root_lock: root_lock,
        }))
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub fn path(&self) -> &Path {
        &self.0.path
    }

    pub fn audit(&self) -> &AuditLog {
        &self.0.audit
    }

    /// The document `state/<name>.json`.
    pub fn document<T: Serialize + DeserializeOwned>(&self, name: &'static str) -> Document<T> {
        Document::new(&self.join("state"), name)
    }

    /// The document `data/<id>/<name>.json`. It can be written only while the plugin is installed.
    pub fn plugin_document<T: Serialize + DeserializeOwned>(
        &self,
        id: &PluginId,
        name: &'static str,
    ) -> Document<T> {
        Document::new(&self.folder_of(DATA, id), name).owned_by(self, id)
    }

    /// Erased when the plugin is uninstalled.
    pub fn data_folder(&self, id: &PluginId) -> PathBuf {
        self.folder_of(DATA, id)
    }

    /// Kept when the plugin is uninstalled.
    pub fn library_folder(&self, id: &PluginId) -> PathBuf {
        self.folder_of(LIBRARY, id)
    }

    /// The plugin's settings store, byte for byte as it was written.
    pub fn read_kv(&self, id: &PluginId) -> Result<Option<Vec<u8>>> {
        disk::read(&self.kv_path(id))
    }

    pub fn write_kv(&self, id: &PluginId, bytes: &[u8]) -> Result<()> {
        let _installed = self.while_installed(id)?;
        disk::write(&self.kv_path(id), bytes)
    }

    /// Keeps the plugin from being uninstalled while the guard lives, so that a late write cannot leave
    /// data behind for the next plugin of that id.
    pub(crate) fn while_installed(&self, id: &PluginId) -> Result<RwLockReadGuard<'_, ()>> {
        let guard = self.0.receipts.read();
        self.expect_receipt_file(id).map(|()| guard)
    }

    pub(crate) fn expect_receipt_file(&self, id: &PluginId) -> Result<()> {
        disk::exists(&self.receipt_path(id))?
            .then_some(())
            .ok_or_else(|| StoreError::NotInstalled(id.clone()))
    }

    pub(crate) fn sealer(&self) -> &Sealer {
        &self.0.sealer
    }

    pub(crate) fn remembered(&self) -> &Remembered {
        &self.0.remembered
    }

    pub(crate) fn lock_receipts(&self) -> RwLockWriteGuard<'_, ()> {
        self.0.receipts.write()
    }

    pub(crate) fn media_totals(&self) -> &MediaTotals {
        &self.0.media_totals
    }

    pub(crate) fn join(&self, area: &str) -> PathBuf {
        self.0.path.join(area)
    }

    pub(crate) fn folder_of(&self, area: &str, id: &PluginId) -> PathBuf {
        self.join(area).join(id.as_str())
    }

    pub(crate) fn receipt_path(&self, id: &PluginId) -> PathBuf {
        self.join(RECEIPTS).join(format!("{id}.json"))
    }

    fn kv_path(&self, id: &PluginId) -> PathBuf {
        self.folder_of(DATA, id).join(KV_FILE)
    }
}
