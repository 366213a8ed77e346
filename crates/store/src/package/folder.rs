//! Packs a plugin's folder.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use alcove_contract::MANIFEST_FILE;
use alcove_contract::limits::NODE_PACKAGE;
use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, PreparedZipFile, System, ZipWriter};

use super::archive::safe_mode;
use super::declared::Listing;
use super::names::{self, Name};
use super::{PackageError, Totals, VerifiedPackage, unreadable};
use crate::parallel;
use crate::tree::{Tree, TreeError, Walk, WalkedFile};

/// Checks a plugin's folder and zips it. The bytes depend only on the files' paths, contents and modes.
///
/// Hidden names, `node_modules`, `*.cindy`, links and special files are left out.
pub fn pack(folder: impl AsRef<Path>) -> Result<Vec<u8>, PackageError> {
    let folder = folder.as_ref();
    let (tree, walk) = list(folder)?;
    let totals = Totals {
        archive_bytes: 0,
        unpacked_bytes: walk.files.iter().fold(0, |sum, file| file.bytes.saturating_add(sum)),
        entries: walk.files.len(),
    };
    totals.check(NODE_PACKAGE)?;
    let names: Vec<_> = walk.files.iter().map(name).collect::<Result<_, _>>()?;
    names::check(names.iter())?;

    let sizes: BTreeMap<_, _> = walk.files.iter().map(|file| (&*file.path, file.bytes)).collect();
    let read = |path: &str| match tree.read(path, sizes[path])? {
        bytes if bytes.len() as u64 == sizes[path] => Ok(bytes),
        _ => Err(PackageError::Changed(path.into())),
    };
    let declared = Listing { totals, sizes: sizes.clone(), links: &walk.irregular, read: &read }.check()?;
    let check_size =
        |archive_bytes| Totals { archive_bytes, ..totals }.check(declared.manifest.package_limits());

    let failed = |error: ZipError| unreadable(folder, error.into());
    let packed_bytes = AtomicU64::new(0);
    let files = parallel::try_map(&walk.files, parallel::cores(), |file| {
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .last_modified_time(DateTime::default())
            .system(System::Unix)
            .unix_permissions(safe_mode(file.mode));
        let packed = PreparedZipFile::from_data(&file.path, options, &read(&file.path)?).map_err(failed)?;
        check_size(packed_bytes.fetch_add(packed.compressed_size(), Relaxed) + packed.compressed_size())?;
        Ok::<_, PackageError>(packed)
    })?;
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    files.into_iter().try_for_each(|file| zip.add_prepared_file(file)).map_err(failed)?;
    let bytes = zip.finish().map_err(failed)?.into_inner();
    check_size(bytes.len() as u64)?;
    Ok(bytes)
}

/// Whether `folder` holds just the files of `package`, which is far quicker than packing it again.
pub(super) fn holds(folder: &Path, package: &VerifiedPackage) -> Result<bool, PackageError> {
    let (tree, walk) = list(folder)?;
    let found = walk.files.iter().map(|file| (&file.path, file.bytes, safe_mode(file.mode)));
    if !found.eq(package.archive.files.iter().map(|(path, entry)| (path, entry.bytes, entry.mode))) {
        return Ok(false);
    }
    let digests = parallel::try_map(&walk.files, parallel::cores(), |file| tree.file_digest(&file.path))?;
    Ok(digests.iter().eq(package.files.values()))
}

fn list(folder: &Path) -> Result<(Tree, Walk), PackageError> {
    let tree = Tree::open(folder).map_err(|error| unreadable(folder, error))?;
    // The likeliest fault in a huge folder is that it is no plugin at all, so look before walking.
    if let Err(TreeError::NotFound(_)) = tree.open_file(MANIFEST_FILE) {
        return Err(PackageError::NoManifest);
    }
    let walk = tree.walk(|name| {
        let lower = name.to_ascii_lowercase();
        name.starts_with('.') || name == "__MACOSX" || lower == "node_modules" || lower.ends_with(".cindy")
    })?;
    Ok((tree, walk))
}

fn name(file: &WalkedFile) -> Result<Name, PackageError> {
    let name = Name::parse(&file.path)?.filter(|name| name.path == file.path);
    name.ok_or_else(|| PackageError::BadName {
        name: file.path.clone(),
        why: "a backslash separates folders in a package",
    })
}
