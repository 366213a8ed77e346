//! Durable changes below an open folder, following no link in any segment.

use std::fs::File;
use std::io::{self, ErrorKind, Write};

use alcove_store::{Tree, optional};
use cap_std::fs::{Dir, Metadata, OpenOptions};
use uuid::Uuid;

use crate::error::{Error, Result, code, found};
use crate::path::StoredPath;

/// A name in the open folder that holds it, or would.
pub(crate) struct Place<'a> {
    pub folder: Dir,
    pub path: &'a StoredPath,
}

impl<'a> Place<'a> {
    /// Nothing if a folder on the way is missing.
    pub fn find(root: &Tree, path: &'a StoredPath) -> Result<Option<Self>> {
        let folder = match path.parent() {
            Some(parent) => found(root.subtree(parent.as_str()))?.map(|tree| tree.dir().try_clone()),
            None => Some(root.dir().try_clone()),
        };
        Ok(folder.transpose()?.map(|folder| Self { folder, path }))
    }

    /// Creates the folders on the way.
    pub fn make(root: &Tree, path: &'a StoredPath) -> Result<Self> {
        let folder = match path.parent() {
            Some(parent) => make_folder(root, &parent)?.dir().try_clone()?,
            None => root.dir().try_clone()?,
        };
        Ok(Self { folder, path })
    }

    /// The file or folder at `path`, if there is one.
    pub fn existing(root: &Tree, path: &'a StoredPath) -> Result<Option<(Self, Metadata)>> {
        let Some(place) = Self::find(root, path)? else { return Ok(None) };
        Ok(place.metadata()?.map(|metadata| (place, metadata)))
    }

    pub fn existing_file(root: &Tree, path: &'a StoredPath) -> Result<Option<(Self, Metadata)>> {
        match Self::existing(root, path)? {
            Some((_, metadata)) if metadata.is_dir() => Err(Error::not_a_file(path.as_str())),
            file => Ok(file),
        }
    }

    pub fn name(&self) -> &str {
        self.path.name()
    }

    fn metadata(&self) -> Result<Option<Metadata>> {
        match optional(self.folder.symlink_metadata(self.name()))? {
            Some(metadata) if !metadata.is_file() && !metadata.is_dir() => {
                Err(Error::irregular(self.path.as_str()))
            }
            metadata => Ok(metadata),
        }
    }
}

pub(crate) fn open_file(root: &Tree, path: &StoredPath) -> Result<File> {
    Place::existing_file(root, path)?.ok_or_else(|| Error::not_found(path.as_str()))?;
    Ok(root.open_file(path.as_str())?.into_std())
}

/// Opens a folder, creating it and its parents where they are missing.
pub(crate) fn make_folder(root: &Tree, path: &StoredPath) -> Result<Tree> {
    if let Some(tree) = found(root.subtree(path.as_str()))? {
        return Ok(tree);
    }
    let place = Place::make(root, path)?;
    match place.folder.create_dir(place.name()) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error.into()),
        _ => sync(&place.folder)?,
    }
    found(root.subtree(path.as_str()))?.ok_or_else(|| {
        Error::new(code::ALREADY_EXISTS, format!("{:?} is a file, so it cannot be a folder.", path.as_str()))
    })
}

/// Waits until a folder's names are on the disk. Windows cannot flush a folder.
pub(crate) fn sync(folder: &Dir) -> io::Result<()> {
    // The folder's own handle may be of a kind that cannot be flushed.
    if cfg!(windows) { Ok(()) } else { folder.open(".")?.sync_all() }
}

/// A file under a name that no plugin path can spell. It is removed again unless it is published.
pub(crate) struct Staged {
    folder: Dir,
    name: String,
    pub file: File,
}

impl Staged {
    #[cfg_attr(not(unix), expect(unused))]
    pub fn create(folder: &Dir, mode: u32) -> io::Result<Self> {
        let (folder, name) = (folder.try_clone()?, format!(".alcove-{}", Uuid::new_v4()));
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::mode(&mut options, mode);
        let file = folder.open_with(&name, options.write(true).create_new(true))?.into_std();
        Ok(Self { folder, name, file })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Appends the last bytes and flushes the file, which is slow and needs no lock.
    pub fn finish(mut self, bytes: &[u8]) -> io::Result<Flushed> {
        self.file.write_all(bytes)?;
        self.file.sync_all()?;
        Ok(Flushed(self))
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let _ = self.folder.remove_file(&self.name);
    }
}

/// A staged file whose bytes are on the disk.
pub(crate) struct Flushed(Staged);

impl Flushed {
    /// A crash leaves the old file or the new. A link at `name` is replaced, never written through.
    pub fn publish(self, folder: &Dir, name: &str) -> io::Result<()> {
        self.0.folder.rename(&self.0.name, folder, name)?;
        sync(folder)
    }
}
