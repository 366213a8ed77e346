//! A folder that Alcove keeps for one plugin.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Once;

use alcove_store::{Tree, ensure_folder, optional, remove};

use crate::error::{Result, found};
use crate::folder::{Staged, make_folder};
use crate::path::StoredPath;

pub(crate) const FILES: &str = "files";
pub(crate) const STAGING: &str = "staging";

pub(crate) struct Area {
    path: PathBuf,
    recovered: Once,
}

impl Area {
    pub fn new(path: PathBuf) -> Self {
        Self { path, recovered: Once::new() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Opens one of its folders, creating what is missing. Nothing is held between requests, so the
    /// user may move or delete the folder meanwhile.
    pub fn open(&self, name: &str) -> Result<Tree> {
        ensure_folder(&self.path)?;
        // What a crash left behind is only litter, and must not keep a read-only disk from being read.
        self.recovered.call_once(|| _ = remove(&self.path.join(STAGING)));
        make_folder(&Tree::open(&self.path)?, &StoredPath::parse(name, 1)?)
    }

    /// The plugin's files, if it has ever had any. Creates nothing.
    pub fn existing_files(&self) -> Result<Option<Tree>> {
        optional(Tree::open(&self.path))?.map_or(Ok(None), |tree| found(tree.subtree(FILES)))
    }

    pub fn stage(&self) -> Result<Staged> {
        Ok(Staged::create(self.open(STAGING)?.dir(), 0o600)?)
    }

    /// For SQLite, which takes no folder handle. Links are resolved only above the area.
    pub fn absolute(&self, folder: &str, path: &str) -> io::Result<PathBuf> {
        let mut absolute = self.path.canonicalize()?.join(folder);
        absolute.extend(path.split('/'));
        Ok(absolute)
    }

    /// Nothing where the system does not say.
    pub fn disk(&self) -> Option<Disk> {
        #[cfg(unix)]
        return rustix::fs::statvfs(&self.path).ok().map(|disk| Disk {
            free_bytes: disk.f_bavail.saturating_mul(disk.f_frsize),
            read_only: disk.f_flag.contains(rustix::fs::StatVfsMountFlags::RDONLY),
        });
        #[cfg(not(unix))]
        None
    }
}

pub(crate) struct Disk {
    pub free_bytes: u64,
    pub read_only: bool,
}
