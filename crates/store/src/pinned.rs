//! The user's own files and folders, once one has been approved for a plugin.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cap_fs_ext::MetadataExt;
use cap_std::fs::OpenOptions;

use crate::tree::Tree;

const MAX_NAME_CLASHES: usize = 10_000;

/// A folder, or one file in a folder, as it was resolved at one moment. Every use checks that the path
/// still leads to that same folder, and follows no link below it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PinnedPath {
    path: PathBuf,
    /// Set when `path` is a file.
    file_name: Option<String>,
    /// The folder's device and inode.
    identity: (u64, u64),
}

impl PinnedPath {
    pub fn pin(path: &Path) -> io::Result<Self> {
        let path = path.canonicalize()?;
        let file_name = match path.is_dir() {
            true => None,
            false => {
                let name = path.file_name().and_then(|name| name.to_str());
                Some(name.ok_or_else(|| io::Error::other("its name is not UTF-8"))?.to_owned())
            }
        };
        let unchecked = Self { path, file_name, identity: (0, 0) };
        Ok(Self { identity: identity(&Tree::open(unchecked.folder())?)?, ..unchecked })
    }

    /// With every link resolved.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_folder(&self) -> bool {
        self.file_name.is_none()
    }

    pub fn open_file(&self) -> io::Result<File> {
        let name = self.file_name.as_deref().ok_or(io::ErrorKind::IsADirectory)?;
        open(&self.tree()?, name)
    }

    /// The regular files, by relative path and with their sizes. Links are left out, as is whatever `skip` names.
    pub fn list(&self, skip: fn(&str) -> bool) -> io::Result<Vec<(String, u64)>> {
        if let Some(name) = &self.file_name {
            return Ok(vec![(name.clone(), self.open_file()?.metadata()?.len())]);
        }
        let walk = self.tree()?.walk(skip).map_err(io::Error::other)?;
        Ok(walk.files.into_iter().map(|file| (file.path, file.bytes)).collect())
    }

    /// Opens files that [`PinnedPath::list`] gave.
    pub fn open_listed(&self, paths: &[String]) -> io::Result<Vec<File>> {
        let tree = self.tree()?;
        paths.iter().map(|path| open(&tree, path)).collect()
    }

    /// Creates a file in the folder. Nothing is overwritten: a clash gives `name (1).ext` and so on.
    pub fn create_new(&self, name: &str) -> io::Result<NewFile> {
        let tree = self.tree()?;
        let (stem, extension) = name.split_at(name.rfind('.').filter(|dot| *dot > 0).unwrap_or(name.len()));
        for clashes in 0..MAX_NAME_CLASHES {
            let name = if clashes == 0 { name.to_owned() } else { format!("{stem} ({clashes}){extension}") };
            match tree.dir().open_with(&name, OpenOptions::new().write(true).create_new(true)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                file => return Ok(NewFile { file: file?.into_std(), tree, name: Some(name) }),
            }
        }
        Err(io::ErrorKind::AlreadyExists.into())
    }

    fn folder(&self) -> &Path {
        self.path.parent().filter(|_| !self.is_folder()).unwrap_or(&self.path)
    }

    /// The folder, provided that it is still the one that was pinned.
    pub fn tree(&self) -> io::Result<Tree> {
        let tree = Tree::open(self.folder())?;
        // An inode number can be used again, so the path is checked as well.
        if identity(&tree)? != self.identity || self.folder().canonicalize()? != self.folder() {
            return Err(io::Error::other("the folder has been moved or replaced since it was approved"));
        }
        Ok(tree)
    }
}

fn identity(tree: &Tree) -> io::Result<(u64, u64)> {
    let metadata = tree.dir().dir_metadata()?;
    Ok((metadata.dev(), metadata.ino()))
}

fn open(tree: &Tree, path: &str) -> io::Result<File> {
    Ok(tree.open_file(path).map_err(io::Error::other)?.into_std())
}

/// A file that is removed again unless it is kept.
pub struct NewFile {
    tree: Tree,
    file: File,
    name: Option<String>,
}

impl NewFile {
    /// Makes it durable, and returns the name that it got.
    pub fn keep(mut self) -> io::Result<String> {
        self.file.sync_all()?;
        Ok(self.name.take().expect("only `keep` takes the name"))
    }
}

impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Drop for NewFile {
    fn drop(&mut self) {
        if let Some(name) = &self.name {
            let _ = self.tree.dir().remove_file(name);
        }
    }
}
