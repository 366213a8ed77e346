//! The library's files and folders.

use std::fs::File;
use std::io::ErrorKind;
use std::ops::ControlFlow;

use alcove_store::Tree;
use cap_std::fs::Metadata;

use super::databases::{is_side_file, refuse_open, refuse_side_file};
use super::{Library, parse};
use crate::content;
use crate::error::{Error, Result, code};
use crate::folder::{Flushed, Place, make_folder, open_file, sync};
use crate::path::StoredPath;
use crate::walk::{Entry, Kind, Walk};

const MAX_LISTED: usize = 500;

/// A regular file, open for reading.
#[derive(Debug)]
pub struct LibraryFile {
    pub file: File,
    pub bytes: u64,
    pub content_type: &'static str,
}

impl Library {
    pub fn serve(&self, path: &str) -> Result<LibraryFile> {
        let path = parse(path)?;
        refuse_side_file(&path)?;
        let root = self.area.existing_files()?.ok_or_else(|| Error::not_found(path.as_str()))?;
        let opened = self.opened.lock();
        // Closing any handle on a file drops the locks that SQLite holds on it, and this one is closed later.
        refuse_open(&opened, &path)?;
        let file = open_file(&root, &path)?;
        Ok(LibraryFile { bytes: file.metadata()?.len(), file, content_type: content_type(&path) })
    }

    pub(super) fn read(&self, path: &StoredPath, offset: u64, length: Option<u64>) -> Result<Vec<u8>> {
        refuse_side_file(path)?;
        let root = self.root()?;
        let _names = self.disconnect_within(path);
        self.fold_in_log(&root, path)?;
        content::read(open_file(&root, path)?, offset, length)
    }

    pub(super) fn write(&self, path: &StoredPath, bytes: &[u8], overwrite: bool) -> Result<()> {
        let root = self.root()?;
        self.need_room(bytes.len() as u64)?;
        self.publish(&root, self.area.stage()?.finish(bytes)?, path, overwrite)
    }

    pub(super) fn publish(
        &self,
        root: &Tree,
        file: Flushed,
        path: &StoredPath,
        overwrite: bool,
    ) -> Result<()> {
        refuse_side_file(path)?;
        let opened = self.opened.lock();
        refuse_open(&opened, path)?;
        if Place::existing_file(root, path)?.is_some() && !overwrite {
            return Err(already_exists(path));
        }
        let place = Place::make(root, path)?;
        self.discard_log(root, &place)?;
        Ok(file.publish(&place.folder, place.name())?)
    }

    pub(super) fn list(
        &self,
        folder: Option<&StoredPath>,
        recursive: bool,
        cursor: Option<&str>,
        limit: Option<usize>,
    ) -> Result<(Vec<Entry>, bool)> {
        let walk = Walk { folder, recursive, after: cursor.filter(|cursor| !cursor.is_empty()) };
        walk.take(&self.root()?, limit.unwrap_or(MAX_LISTED).clamp(1, MAX_LISTED), is_visible)
    }

    pub(super) fn stat(&self, path: &StoredPath) -> Result<Entry> {
        let (_, metadata) = existing(&self.root()?, path)?.ok_or_else(|| Error::not_found(path.as_str()))?;
        Ok(Entry::new(path.as_str().into(), &metadata))
    }

    /// Returns whether it existed.
    pub(super) fn mkdir(&self, path: &StoredPath) -> Result<bool> {
        let (root, _names) = (self.root()?, self.opened.lock());
        let existed = existing(&root, path)?.is_some();
        if !existed {
            self.need_room(0)?;
        }
        make_folder(&root, path).map(|_| existed)
    }

    /// Returns whether it existed. No request closes a database, so deleting one does.
    pub(super) fn delete(&self, path: &StoredPath, recursive: bool) -> Result<bool> {
        let root = self.root()?;
        let mut opened = self.disconnect_within(path);
        let Some((place, metadata)) = existing(&root, path)? else { return Ok(false) };
        let removed = match (metadata.is_dir(), recursive) {
            (true, true) => place.folder.remove_dir_all(place.name()),
            (true, false) => place.folder.remove_dir(place.name()),
            (false, _) => self.discard_log(&root, &place).map(|()| place.folder.remove_file(place.name()))?,
        };
        if removed.as_ref().is_err_and(|error| error.kind() == ErrorKind::DirectoryNotEmpty) {
            let why = format!("{:?} is not empty. Set recursiveDelete to delete it all.", path.as_str());
            return Err(Error::new(code::ALREADY_EXISTS, why));
        }
        removed?;
        opened.retain(|database| !database.is_within(path));
        sync(&place.folder)?;
        Ok(true)
    }

    /// Only a file can be overwritten, and only by a file. A database that moves has to be opened again.
    pub(super) fn rename(&self, from: &StoredPath, to: &StoredPath, overwrite: bool) -> Result<()> {
        let root = self.root()?;
        let mut opened = self.disconnect_within(from);
        let (source, metadata) = existing(&root, from)?.ok_or_else(|| Error::not_found(from.as_str()))?;
        if from == to {
            return Ok(());
        } else if to.is_within(from) {
            return Err(Error::invalid("Nothing can be moved into itself."));
        }
        if existing(&root, to)?.is_some_and(|(_, old)| !(overwrite && old.is_file() && metadata.is_file())) {
            return Err(already_exists(to));
        }
        let target = if metadata.is_dir() {
            check_moved_paths(&root, from, to)?;
            Place::make(&root, to)?
        } else {
            refuse_side_file(to)?;
            refuse_open(&opened, to)?;
            self.fold_in_log(&root, from)?;
            let target = Place::make(&root, to)?;
            self.discard_log(&root, &target)?;
            target
        };
        source.folder.rename(source.name(), &target.folder, target.name())?;
        opened.retain(|database| !database.is_within(from));
        sync(&target.folder)?;
        Ok(sync(&source.folder)?)
    }
}

pub(super) fn is_visible(entry: &Entry) -> bool {
    entry.kind == Kind::Dir || !is_side_file(&entry.path)
}

/// A folder may have any name, such as `travel-journal`.
fn existing<'a>(root: &Tree, path: &'a StoredPath) -> Result<Option<(Place<'a>, Metadata)>> {
    let existing = Place::existing(root, path)?;
    if existing.as_ref().is_some_and(|(_, metadata)| metadata.is_file()) {
        refuse_side_file(path)?;
    }
    Ok(existing)
}

/// Otherwise moving folders could put files out of reach, and nest them without end.
fn check_moved_paths(root: &Tree, from: &StoredPath, to: &StoredPath) -> Result<()> {
    let mut fits = true;
    Walk::all_below(Some(from)).run(root, |entry| {
        let moved = format!("{}{}", to.as_str(), &entry.path[from.as_str().len()..]);
        fits = !is_visible(&entry) || parse(&moved).is_ok();
        if fits { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    match fits {
        true => Ok(()),
        false => {
            Err(Error::invalid("A path in the folder would become too long. Choose a shorter one for it."))
        }
    }
}

fn already_exists(path: &StoredPath) -> Error {
    Error::new(code::ALREADY_EXISTS, format!("{:?} already exists.", path.as_str()))
}

fn content_type(path: &StoredPath) -> &'static str {
    match path.extension().as_deref().unwrap_or_default() {
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webp" => "image/webp",
        "svg" => "image/svg+xml",
        "json" => "application/json; charset=utf-8",
        "txt" => "text/plain; charset=utf-8",
        "mp4" => "video/mp4",
        "webm" => "video/webm",
        "mov" => "video/quicktime",
        "mp3" => "audio/mpeg",
        "wav" => "audio/wav",
        "ogg" => "audio/ogg",
        "m4a" => "audio/mp4",
        "pdf" => "application/pdf",
        _ => "application/octet-stream",
    }
}
