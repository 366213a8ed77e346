//! The install transaction: build everything aside, move it in, then rename the receipt into place.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use alcove_contract::PluginId;
use uuid::Uuid;

use crate::document::FORMAT;
use crate::error::{Context, Result, StoreError};
use crate::package::inside;
use crate::profile::{CONTENT, DATA, FILES, LIBRARY, PACKAGES, SNAPSHOTS, STAGING, UNINSTALLING, WITHHELD};
use crate::{CindyData, Profile, Receipt, Sha256, Source, VerifiedPackage, disk, document, parallel, skills};

/// While a staging folder holds this file, its install has not been committed.
const STAGED_RECEIPT: &str = "receipt.json";
const STAGED_CONTENT: &str = "content";
const STAGED_SKILLS: &str = "skills";
const STAGED_PACKAGE: &str = "package";
/// Marks that the package was kept before this install, and so is not this install's to remove.
const WAS_KEPT: &str = "was-kept";

#[derive(Clone, Copy)]
pub(crate) enum Transaction<'a> {
    Install,
    /// The receipt keeps its unknown fields.
    Repair,
    /// The plugin must still be there.
    Rebuild,
    /// The plugin must not be there, and comes with data.
    Import(&'a CindyData),
}

/// What the user decided about an install.
#[derive(Debug, Clone)]
pub struct InstallRecord {
    pub grants: BTreeSet<String>,
    pub enabled: bool,
    pub source: Source,
    pub reserved_id_acknowledged: bool,
}

impl Profile {
    /// Installs or updates a plugin, durably. On failure, or a crash, the old state stays whole.
    ///
    /// `previous` is the receipt that consent was judged against; if it is no longer the installed one,
    /// this fails. The previous revision stays on disk until [`Profile::prune`].
    pub fn install(
        &self,
        package: &VerifiedPackage,
        record: InstallRecord,
        previous: Option<&Receipt>,
    ) -> Result<Receipt> {
        self.transact(package, new_receipt(package, record, previous), previous, Transaction::Install)
    }

    pub(crate) fn transact(
        &self,
        package: &VerifiedPackage,
        receipt: Receipt,
        previous: Option<&Receipt>,
        kind: Transaction,
    ) -> Result<Receipt> {
        self.expect_key(previous)?;
        if package.signer().is_some() && matches!(kind, Transaction::Install | Transaction::Import(_)) {
            package.trust(&self.publishers().read()?.unwrap_or_default())?;
        }
        let staging = self.join(STAGING).join(receipt.revision.to_string());
        let committed = stage(package, &receipt, &staging).and_then(|()| {
            if let Transaction::Import(data) = kind {
                data.stage(&staging, !self.has_library(&receipt.id)?)?;
            }
            self.commit(&receipt, previous, kind, &staging)
        });
        // The outcome is settled either way, and recovery discards whatever this fails to.
        let _ = self.discard(&staging);
        committed.map(|()| receipt)
    }

    fn commit(
        &self,
        receipt: &Receipt,
        previous: Option<&Receipt>,
        kind: Transaction,
        staging: &Path,
    ) -> Result<()> {
        let id = &receipt.id;
        let _receipts = self.lock_receipts();
        self.finish_uninstall(id)?;
        self.expect_installed(id, previous)?;
        let sealed = match kind {
            Transaction::Repair => self.seal_over_stored(receipt)?,
            Transaction::Rebuild if !self.was_installed(id)? => return Err(StoreError::Conflict(id.clone())),
            Transaction::Import(_) => self.expect_no_trace(id).and_then(|()| self.seal(receipt, None))?,
            Transaction::Install | Transaction::Rebuild => self.seal(receipt, None)?,
        };
        let package = self.package_path(id, receipt.package_sha256);
        if package.is_file() {
            disk::touch(&staging.join(WAS_KEPT))?;
        }
        disk::write(&staging.join(STAGED_RECEIPT), &sealed)?;
        disk::rename(&staging.join(STAGED_CONTENT), &self.revision_path(CONTENT, receipt))?;
        if !receipt.manifest.skills.is_empty() {
            disk::rename(&staging.join(STAGED_SKILLS), &self.revision_path(SNAPSHOTS, receipt))?;
        }
        disk::rename(&staging.join(STAGED_PACKAGE), &package)?;
        for (area, place) in self.imported(id) {
            if disk::exists(&staging.join(area))? {
                disk::touch(&staging.join(moved_mark(area)))?;
                disk::rename(&staging.join(area), &place)?;
            }
        }
        disk::ensure_folder(&self.folder_of(WITHHELD, id))?;
        disk::rename(&staging.join(STAGED_RECEIPT), &self.receipt_path(id))?;
        // Marks that outlive a failure here can only take something away.
        let _ = self.clear_withheld(id);
        Ok(())
    }

    /// What an import brings along: the name that each is staged under, and where it goes.
    fn imported(&self, id: &PluginId) -> [(&'static str, PathBuf); 2] {
        [(DATA, self.data_folder(id)), (LIBRARY, self.library_folder(id).join(FILES))]
    }

    /// Data with no receipt belongs to a plugin that can still be recovered, so it counts too.
    pub(crate) fn expect_no_trace(&self, id: &PluginId) -> Result<()> {
        let is_here = disk::exists(&self.receipt_path(id))? || disk::exists(&self.folder_of(DATA, id))?;
        if is_here && !disk::exists(&self.folder_of(UNINSTALLING, id))? {
            return Err(StoreError::AlreadyHere(id.clone()));
        }
        Ok(())
    }

    /// Removes a staging folder and, if its install was never committed, all that it had moved in.
    pub(crate) fn discard(&self, staging: &Path) -> Result<()> {
        if let Ok(Some(staged)) = document::read::<Receipt>(&staging.join(STAGED_RECEIPT)) {
            let _receipts = self.lock_receipts();
            // If the receipt cannot be read, it may name these files, so they stay.
            if let Ok(installed) = self.receipt(&staged.id)
                && installed.as_ref().is_none_or(|installed| installed.revision != staged.revision)
            {
                let has = |name: &str| disk::exists(&staging.join(name));
                let mut moved = Vec::from([CONTENT, SNAPSHOTS].map(|area| self.revision_path(area, &staged)));
                if !has(WAS_KEPT)? && !installed.as_ref().is_some_and(|it| it.keeps(staged.package_sha256)) {
                    moved.push(self.package_path(&staged.id, staged.package_sha256));
                }
                for (area, place) in self.imported(&staged.id) {
                    if installed.is_none() && has(&moved_mark(area))? && !has(area)? {
                        moved.push(place);
                    }
                }
                moved.iter().try_for_each(|path| disk::remove(path))?;
                let emptied =
                    [CONTENT, SNAPSHOTS, PACKAGES].into_iter().chain(installed.is_none().then_some(WITHHELD));
                for area in emptied {
                    // Succeeds only for a folder that is now empty.
                    let _ = fs::remove_dir(self.folder_of(area, &staged.id));
                }
            }
            // First, since what lies beside it says what may be undone.
            disk::remove(&staging.join(STAGED_RECEIPT))?;
        }
        disk::remove(staging)
    }

    pub(crate) fn revision_path(&self, area: &str, receipt: &Receipt) -> PathBuf {
        self.folder_of(area, &receipt.id).join(receipt.revision.to_string())
    }

    pub(crate) fn package_path(&self, id: &PluginId, hash: Sha256) -> PathBuf {
        self.folder_of(PACKAGES, id).join(format!("{hash}.cindy"))
    }
}

/// Marks that an import was about to move its copy of the plugin's data or library in.
fn moved_mark(area: &str) -> String {
    format!("moved-{area}")
}

/// The hash in the name of a kept package.
pub(crate) fn package_hash(file_name: &str) -> Option<Sha256> {
    file_name.strip_suffix(".cindy")?.parse().ok()
}

pub(crate) fn new_receipt(
    package: &VerifiedPackage,
    record: InstallRecord,
    previous: Option<&Receipt>,
) -> Receipt {
    let InstallRecord { grants, enabled, source, reserved_id_acknowledged } = record;
    let previous_package_sha256 = previous.and_then(|old| old.previous_after(package.sha256(), &source));
    Receipt {
        format: FORMAT,
        verified: true,
        id: package.manifest().id.clone(),
        revision: Uuid::new_v4(),
        enabled,
        grants,
        refused: previous.map(Receipt::refusals).unwrap_or_default(),
        rolled_back: previous.map(|old| old.rolled_back_after(package.sha256(), &source)).unwrap_or_default(),
        source,
        signer: package.signer().cloned(),
        reserved_id_acknowledged,
        installed_at: disk::since_epoch().as_millis() as u64,
        package_sha256: package.sha256(),
        previous_package_sha256,
        manifest: package.manifest().clone(),
        translations: package.translations().clone(),
        skill_digests: package.skill_digests(),
        files: package.files().clone(),
    }
}

/// Writes the package, its content and its skill snapshots under `staging`, and flushes them.
fn stage(package: &VerifiedPackage, receipt: &Receipt, staging: &Path) -> Result<()> {
    disk::ensure_folder(staging)?;
    let kept = staging.join(STAGED_PACKAGE);
    disk::create(&kept, 0o600)?.write_all(package.bytes()).context("write", &kept)?;

    let mut written = vec![kept];
    written.extend(unpack(package, None, &staging.join(STAGED_CONTENT))?);
    for skill in &receipt.manifest.skills {
        let snapshots = staging.join(STAGED_SKILLS);
        disk::ensure_folder(&snapshots)?;
        let snapshot = snapshots.join(&skill.name);
        written.extend(unpack(package, Some(skill.dir.as_str()), &snapshot)?);
        skills::verify_snapshot(&snapshot, skill, receipt)?;
    }
    disk::sync_all(&written)
}

/// Unpacks the whole package, or one folder of it, as `target`. Returns the paths that need flushing.
fn unpack(package: &VerifiedPackage, folder: Option<&str>, target: &Path) -> Result<Vec<PathBuf>> {
    let archive = package.archive();
    let place = |path: &str| Some(target.join(folder.map_or(Some(path), |folder| inside(path, folder))?));

    disk::ensure_folder(target)?;
    let folders: Vec<_> = archive.folders.iter().filter_map(|path| place(path)).collect();
    folders.iter().try_for_each(|folder| fs::create_dir(folder).context("create", folder))?;

    let files: Vec<_> =
        archive.files.iter().filter_map(|(path, entry)| Some((path, entry.mode, place(path)?))).collect();
    parallel::try_map(&files, parallel::cores(), |(path, mode, place)| {
        let mut file = disk::create(place, *mode)?;
        archive.inflate(path, |piece| file.write_all(piece).context("write", place))
    })?;
    Ok(files.into_iter().map(|(_, _, place)| place).chain(folders).chain([target.to_owned()]).collect())
}
