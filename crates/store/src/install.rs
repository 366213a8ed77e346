//! The install transaction: build everything aside, move it in, then rename the receipt into place.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use uuid::Uuid;

use crate::document::FORMAT;
use crate::error::{Context, Result};
use crate::package::inside;
use crate::profile::{CONTENT, PACKAGES, SNAPSHOTS, STAGING};
use crate::{Profile, Receipt, Sha256, Source, VerifiedPackage, disk, document, parallel, skills};

/// While a staging folder holds this file, its install has not been committed.
const STAGED_RECEIPT: &str = "receipt.json";
const STAGED_CONTENT: &str = "content";
const STAGED_SKILLS: &str = "skills";
const STAGED_PACKAGE: &str = "package";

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
        let receipt = new_receipt(package, record, previous);
        let staging = self.join(STAGING).join(receipt.revision.to_string());
        let committed =
            stage(package, &receipt, &staging).and_then(|()| self.commit(&receipt, previous, &staging));
        // The outcome is settled either way, and recovery discards whatever this fails to.
        let _ = self.discard(&staging);
        committed.map(|()| receipt)
    }

    fn commit(&self, receipt: &Receipt, previous: Option<&Receipt>, staging: &Path) -> Result<()> {
        let _receipts = self.lock_receipts();
        self.finish_uninstall(&receipt.id)?;
        self.expect_installed(&receipt.id, previous)?;
        document::write(&staging.join(STAGED_RECEIPT), receipt)?;
        disk::rename(&staging.join(STAGED_CONTENT), &self.revision_path(CONTENT, receipt))?;
        if !receipt.manifest.skills.is_empty() {
            disk::rename(&staging.join(STAGED_SKILLS), &self.revision_path(SNAPSHOTS, receipt))?;
        }
        disk::rename(&staging.join(STAGED_PACKAGE), &self.package_path(receipt))?;
        disk::rename(&staging.join(STAGED_RECEIPT), &self.receipt_path(&receipt.id))
    }

    /// Removes a staging folder and, if its install was never committed, all that it had moved in.
    pub(crate) fn discard(&self, staging: &Path) -> Result<()> {
        if let Ok(Some(staged)) = document::read::<Receipt>(&staging.join(STAGED_RECEIPT)) {
            let _receipts = self.lock_receipts();
            // If the receipt cannot be read, it may name these files, so they stay.
            if let Ok(installed) = self.receipt(&staged.id)
                && installed.as_ref().is_none_or(|installed| installed.revision != staged.revision)
            {
                let unused = installed.is_none_or(|installed| !installed.keeps(staged.package_sha256));
                let revisions = [CONTENT, SNAPSHOTS].map(|area| self.revision_path(area, &staged));
                for path in revisions.into_iter().chain(unused.then(|| self.package_path(&staged))) {
                    disk::remove(&path)?;
                }
                for area in [CONTENT, SNAPSHOTS, PACKAGES] {
                    // Succeeds only for a folder that is now empty.
                    let _ = fs::remove_dir(self.folder_of(area, &staged.id));
                }
            }
        }
        disk::remove(staging)
    }

    pub(crate) fn revision_path(&self, area: &str, receipt: &Receipt) -> PathBuf {
        self.folder_of(area, &receipt.id).join(receipt.revision.to_string())
    }

    fn package_path(&self, receipt: &Receipt) -> PathBuf {
        self.folder_of(PACKAGES, &receipt.id).join(format!("{}.cindy", receipt.package_sha256))
    }
}

/// The hash in the name of a kept package.
pub(crate) fn package_hash(file_name: &str) -> Option<Sha256> {
    file_name.strip_suffix(".cindy")?.parse().ok()
}

fn new_receipt(package: &VerifiedPackage, record: InstallRecord, previous: Option<&Receipt>) -> Receipt {
    let InstallRecord { grants, enabled, source, reserved_id_acknowledged } = record;
    Receipt {
        format: FORMAT,
        id: package.manifest().id.clone(),
        revision: Uuid::new_v4(),
        enabled,
        grants,
        source,
        reserved_id_acknowledged,
        installed_at: disk::since_epoch().as_millis() as u64,
        package_sha256: package.sha256(),
        previous_package_sha256: previous.and_then(|old| {
            if old.package_sha256 == package.sha256() {
                old.previous_package_sha256
            } else {
                Some(old.package_sha256)
            }
        }),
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
