//! Private, atomic and durable changes to Alcove's own files.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::NamedTempFile;

use crate::error::{Context, Result};
use crate::parallel;

/// Threads that wait on the disk together, which lets the file system commit their files in one go.
const SYNC_THREADS: usize = 32;

/// How the name of a file starts until it is renamed into place.
pub(crate) const TEMPORARY: &str = ".writing-";

/// Called after each change to the disk, before it is flushed.
#[cfg(feature = "step-hook")]
pub static STEP_HOOK: std::sync::OnceLock<fn()> = std::sync::OnceLock::new();

fn step() {
    #[cfg(feature = "step-hook")]
    STEP_HOOK.get().inspect(|hook| hook());
}

pub(crate) fn random() -> [u8; 32] {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the system has a source of random numbers");
    bytes
}

pub(crate) fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Turns "not found" into `None`, and leaves every other failure a failure.
pub fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub(crate) fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    optional(fs::read(path)).context("read", path)
}

pub(crate) fn exists(path: &Path) -> Result<bool> {
    Ok(optional(path.symlink_metadata()).context("look for", path)?.is_some())
}

/// The sorted names in a folder, if there is one. Alcove writes only UTF-8 names, so others are left out.
pub(crate) fn list(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in optional(fs::read_dir(folder)).context("list", folder)?.into_iter().flatten() {
        names.extend(entry.context("list", folder)?.file_name().into_string());
    }
    names.sort_unstable();
    Ok(names)
}

/// Options under which a new file gets `mode`, where the system has modes.
#[cfg_attr(not(unix), expect(unused))]
pub(crate) fn with_mode(mode: u32) -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
    options
}

/// Creates a file that must not exist yet.
pub(crate) fn create(path: &Path, mode: u32) -> Result<File> {
    with_mode(mode).write(true).create_new(true).open(path).inspect(|_| step()).context("write", path)
}

/// Durably makes sure of an empty file, which takes no room for data.
pub(crate) fn touch(path: &Path) -> Result<()> {
    ensure_folder(parent(path))?;
    with_mode(0o600).write(true).create(true).open(path).context("write", path)?;
    sync(parent(path))
}

/// Creates a whole 0600 file, and never in place of anything.
pub(crate) fn write_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().ok_or(ErrorKind::AlreadyExists)?;
    let mut file = NamedTempFile::with_prefix_in(TEMPORARY, folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist_noclobber(&path)?;
    sync(folder).map_err(io::Error::other)
}

/// Durably creates a folder and its missing parents, each open to the user alone.
pub fn ensure_folder(folder: &Path) -> Result<()> {
    if folder.is_dir() {
        return Ok(());
    }
    ensure_folder(parent(folder))?;
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).context("create", folder)?;
    sync(parent(folder))
}

/// Replaces `path` with a 0600 file. A crash leaves the old bytes or the new.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    ensure_folder(parent(path))?;
    let mut file = NamedTempFile::with_prefix_in(TEMPORARY, parent(path)).context("write", path)?;
    file.write_all(bytes).context("write", path)?;
    persist(file, path)
}

pub(crate) fn persist(file: NamedTempFile, path: &Path) -> Result<()> {
    step();
    file.as_file().sync_all().context("write", path)?;
    file.persist(path).map_err(io::Error::from).context("write", path)?;
    sync(parent(path))
}

/// Durably moves a file or folder, creating the folder that it moves into.
pub(crate) fn rename(from: &Path, to: &Path) -> Result<()> {
    ensure_folder(parent(to))?;
    fs::rename(from, to).context("write", to)?;
    sync(parent(to))
}

/// Durably removes a file, a link or a whole folder, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    let Some(metadata) = optional(path.symlink_metadata()).context("remove", path)? else { return Ok(()) };
    if metadata.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
        .context("remove", path)?;
    sync(parent(path))
}

/// Waits until a file's bytes, or a folder's names, are on the disk.
pub(crate) fn sync(path: &Path) -> Result<()> {
    step();
    // Windows cannot flush a folder, and flushes a file only through a handle that may write.
    if cfg!(windows) && path.is_dir() {
        return Ok(());
    }
    let file = File::options().read(true).write(cfg!(windows)).open(path);
    file.and_then(|file| file.sync_all()).context("flush", path)
}

/// Flushes just these paths. `syncfs` would also wait for whatever other programs have written.
pub(crate) fn sync_all(paths: &[PathBuf]) -> Result<()> {
    parallel::try_map(paths, SYNC_THREADS, |path| sync(path)).map(drop)
}

fn parent(path: &Path) -> &Path {
    path.parent().expect("a path in the state root has a parent")
}
