//! The one reader of plugin content on disk. It follows no link in any segment, and opens nothing
//! but folders and regular files.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use alcove_contract::limits::NODE_PACKAGE;
use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, File, Metadata, OpenOptions};

use crate::digest::{FileDigest, Sha256, content_digest};

/// The deepest path, in segments, that plugin content may have.
pub(crate) const MAX_DEPTH: usize = 64;
/// A walk gives up after this many names, so that pointing it at a home folder fails fast.
const MAX_VISITED: usize = 16_384;

/// Why content could not be read. Paths are relative to the tree.
#[derive(Debug, thiserror::Error)]
pub enum TreeError {
    #[error("{0:?} does not exist")]
    NotFound(String),
    #[error("{0:?} is a link or a special file")]
    Irregular(String),
    #[error("the name {0:?} is not UTF-8")]
    NotUtf8(String),
    #[error("{0:?} is more than {MAX_DEPTH} levels deep")]
    TooDeep(String),
    #[error("there are too many names")]
    TooMany,
    #[error("{0:?}: {1}")]
    Io(String, io::Error),
}

/// What a walk found.
#[derive(Default)]
pub(crate) struct Walk {
    /// Regular files, sorted by path.
    pub files: Vec<WalkedFile>,
    /// The paths of links and special files.
    pub irregular: Vec<String>,
    /// Parents sort before their children.
    pub folders: BTreeSet<String>,
    visited: usize,
    limit: usize,
}

#[derive(PartialEq)]
pub(crate) struct WalkedFile {
    pub path: String,
    pub bytes: u64,
    pub mode: u32,
    pub stamp: Option<Stamp>,
}

/// Differs once a file has been written to or replaced. Unlike a modification time, it cannot be set back.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Stamp {
    inode: (u64, u64),
    bytes: u64,
    changed: Duration,
}

impl Stamp {
    /// Whether the file system's clock had moved on by `now`. Until then, a write could leave the stamp as it is.
    pub fn had_settled(&self, now: Duration) -> bool {
        let tick = if self.changed.subsec_nanos() == 0 { 2000 } else { 20 };
        now.saturating_sub(self.changed) > Duration::from_millis(tick)
    }
}

/// A handle on a folder, and the permission to read what is really inside it.
pub struct Tree(Dir);

impl Tree {
    /// `root` itself is the caller's choice, and may be reached through links.
    pub fn open(root: &Path) -> io::Result<Self> {
        Dir::open_ambient_dir(root, cap_std::ambient_authority()).map(Self)
    }

    pub fn dir(&self) -> &Dir {
        &self.0
    }

    /// The sorted names of the real folders at the top.
    pub(crate) fn folders(&self) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in self.0.entries()? {
            let name = entry?.file_name();
            if self.0.symlink_metadata(&name)?.is_dir() {
                names.extend(name.into_string());
            }
        }
        names.sort_unstable();
        Ok(names)
    }

    pub fn subtree(&self, path: &str) -> Result<Self, TreeError> {
        let (first, rest) = path.split_once('/').map_or((path, None), |(first, rest)| (first, Some(rest)));
        let mut tree = self.child(first, path)?;
        for name in rest.into_iter().flat_map(|rest| rest.split('/')) {
            tree = tree.child(name, path)?;
        }
        Ok(tree)
    }

    pub fn open_file(&self, path: &str) -> Result<File, TreeError> {
        match path.rsplit_once('/') {
            Some((folder, name)) => self.subtree(folder)?.file(name, path),
            None => self.file(path, path),
        }
    }

    /// Reads one byte more than `expected` at most, so a file that has grown shows as one.
    pub fn read(&self, path: &str, expected: u64) -> Result<Vec<u8>, TreeError> {
        let mut bytes = Vec::with_capacity(expected.min(NODE_PACKAGE.unpacked_bytes) as usize);
        let read = self.open_file(path)?.take(expected.saturating_add(1)).read_to_end(&mut bytes);
        read.map_err(|error| TreeError::Io(path.into(), error))?;
        Ok(bytes)
    }

    pub fn file_digest(&self, path: &str) -> Result<FileDigest, TreeError> {
        FileDigest::read(self.open_file(path)?).map_err(|error| TreeError::Io(path.into(), error))
    }

    /// The content digest of everything in the tree. A link or a special file is an error.
    pub fn digest(&self) -> Result<Sha256, TreeError> {
        let mut walk = self.walk(|_| false)?;
        if let Some(path) = walk.irregular.pop() {
            return Err(TreeError::Irregular(path));
        }
        let hashes = walk.files.iter().map(|file| Ok((&*file.path, self.file_digest(&file.path)?.sha256)));
        Ok(content_digest(hashes.collect::<Result<Vec<_>, _>>()?))
    }

    /// Lists the tree, leaving out every name for which `skip` holds and all that is below it.
    pub(crate) fn walk(&self, skip: fn(&str) -> bool) -> Result<Walk, TreeError> {
        self.walk_up_to(MAX_VISITED, skip)
    }

    pub(crate) fn walk_up_to(&self, limit: usize, skip: fn(&str) -> bool) -> Result<Walk, TreeError> {
        let mut walk = Walk { limit, ..Walk::default() };
        self.walk_into(&mut walk, "", 1, skip)?;
        walk.files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(walk)
    }

    fn walk_into(
        &self,
        walk: &mut Walk,
        prefix: &str,
        depth: usize,
        skip: fn(&str) -> bool,
    ) -> Result<(), TreeError> {
        let failed = |error| TreeError::Io(format!("./{prefix}"), error);
        for entry in self.0.entries().map_err(failed)? {
            walk.visited += 1;
            if walk.visited > walk.limit {
                return Err(TreeError::TooMany);
            }
            let name = entry.map_err(failed)?.file_name();
            if skip(&name.to_string_lossy()) {
                continue;
            }
            let path = format!("{prefix}{}", name.display());
            let Some(name) = name.to_str() else { return Err(TreeError::NotUtf8(path)) };
            if depth > MAX_DEPTH {
                return Err(TreeError::TooDeep(path));
            }
            let metadata = self.0.symlink_metadata(name).map_err(failed)?;
            if metadata.is_dir() {
                self.child(name, &path)?.walk_into(walk, &format!("{path}/"), depth + 1, skip)?;
                walk.folders.insert(path);
            } else if metadata.is_file() {
                walk.files.push(WalkedFile {
                    path,
                    bytes: metadata.len(),
                    mode: mode(&metadata),
                    stamp: stamp(&metadata),
                });
            } else {
                walk.irregular.push(path);
            }
        }
        Ok(())
    }

    fn child(&self, name: &str, path: &str) -> Result<Self, TreeError> {
        self.0.open_dir_nofollow(name).map(Self).map_err(|error| self.explain(name, path, error))
    }

    fn file(&self, name: &str, path: &str) -> Result<File, TreeError> {
        // Without `nonblock`, opening a FIFO waits for a writer.
        let opened =
            self.0.open_with(name, OpenOptions::new().read(true).follow(FollowSymlinks::No).nonblock(true));
        let file = opened.map_err(|error| self.explain(name, path, error))?;
        match file.metadata() {
            Ok(metadata) if metadata.is_file() => Ok(file),
            Ok(_) => Err(TreeError::Irregular(path.into())),
            Err(error) => Err(TreeError::Io(path.into(), error)),
        }
    }

    /// Systems differ in the error they give for a link that was not followed, so look at the name itself.
    fn explain(&self, name: &str, path: &str, error: io::Error) -> TreeError {
        match self.0.symlink_metadata(name) {
            Ok(metadata) if !metadata.is_file() && !metadata.is_dir() => TreeError::Irregular(path.into()),
            _ if error.kind() == io::ErrorKind::NotFound => TreeError::NotFound(path.into()),
            _ => TreeError::Io(path.into(), error),
        }
    }
}

#[cfg(unix)]
fn mode(metadata: &Metadata) -> u32 {
    cap_std::fs::MetadataExt::mode(metadata) & 0o777
}

#[cfg(not(unix))]
fn mode(_: &Metadata) -> u32 {
    0o644
}

#[cfg(unix)]
fn stamp(metadata: &Metadata) -> Option<Stamp> {
    use cap_std::fs::MetadataExt;
    let changed = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    Some(Stamp { inode: (metadata.dev(), metadata.ino()), bytes: metadata.len(), changed })
}

#[cfg(not(unix))]
fn stamp(_: &Metadata) -> Option<Stamp> {
    None
}
