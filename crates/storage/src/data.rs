//! The `data` root: a plugin's private folder, with a quota.

use std::iter::successors;
use std::path::PathBuf;

use alcove_store::Tree;
use parking_lot::Mutex;

use crate::area::{Area, FILES};
use crate::content;
use crate::error::{Error, Result, code};
use crate::folder::{Place, open_file, sync};
use crate::fs::{FileWrite, FsEntry, FsReply, Operation};
use crate::limits::Limits;
use crate::path::StoredPath;
use crate::walk::{Entry, Kind, Usage, Walk};

const MAX_LISTED: usize = 2000;

pub(crate) struct Data {
    area: Area,
    limits: Limits,
    /// Held during every change. Measured at the first write, and again only after a change failed halfway.
    usage: Mutex<Option<Usage>>,
}

impl Data {
    pub fn new(folder: PathBuf, limits: Limits) -> Self {
        Self { area: Area::new(folder), limits, usage: Mutex::default() }
    }

    pub fn handle(&self, operation: Operation) -> Result<FsReply> {
        let root = self.area.open(FILES)?;
        Ok(match operation {
            Operation::Write(write) => self.write(&root, &write).map(|()| write.reply())?,
            Operation::Read(path, encoding) => {
                let read = content::read(open_file(&root, &path)?, 0, None)?;
                let (content, bytes) = (encoding.encode(&read), read.len() as u64);
                FsReply::Read { path: path.as_str().into(), content, encoding, bytes }
            }
            Operation::List(folder) => {
                let walk = Walk::all_below(folder.as_ref());
                let (files, truncated) = walk.take(&root, MAX_LISTED, |entry| entry.kind == Kind::File)?;
                let entry = |Entry { path, bytes, mtime, .. }| FsEntry { path, bytes, mtime };
                FsReply::List { entries: files.into_iter().map(entry).collect(), truncated }
            }
            Operation::Delete(path) => {
                FsReply::Delete { existed: self.delete(&root, &path)?, path: path.as_str().into() }
            }
        })
    }

    fn write(&self, root: &Tree, write: &FileWrite) -> Result<()> {
        let mut usage = self.usage.lock();
        let before = usage.map_or_else(|| Usage::measure(root, |_| true), Ok)?;
        *usage = Some(before);
        let old = Place::existing_file(root, &write.path)?.map(|(_, metadata)| metadata.len());
        let after = Usage {
            bytes: before.bytes.saturating_sub(old.unwrap_or(0)) + write.bytes().len() as u64,
            files: before.files + u64::from(old.is_none()),
        };
        let Limits { data_bytes, data_files, .. } = self.limits;
        // A folder that is somehow over its quota may still shrink.
        if after.bytes > data_bytes.max(before.bytes) || after.files > data_files.max(before.files) {
            let why = format!(
                "The data folder can hold {data_bytes} bytes in {data_files} files, and has {} bytes in {}. \
                 Delete some first.",
                before.bytes, before.files
            );
            return Err(Error::new(code::TOO_LARGE, why));
        }
        let flushed = self.area.stage()?.finish(write.bytes())?;
        let place = Place::make(root, &write.path)?;
        *usage = None;
        flushed.publish(&place.folder, place.name())?;
        *usage = Some(after);
        Ok(())
    }

    fn delete(&self, root: &Tree, path: &StoredPath) -> Result<bool> {
        let mut usage = self.usage.lock();
        let Some((place, metadata)) = Place::existing_file(root, path)? else { return Ok(false) };
        place.folder.remove_file(place.name())?;
        if let Some(usage) = &mut *usage {
            usage.bytes = usage.bytes.saturating_sub(metadata.len());
            usage.files = usage.files.saturating_sub(1);
        }
        sync(&place.folder)?;
        // The quota counts no folders and a plugin cannot delete them, so empty ones must not pile up.
        for folder in successors(path.parent(), StoredPath::parent) {
            if Place::find(root, &folder)?.is_none_or(|place| place.folder.remove_dir(place.name()).is_err())
            {
                break;
            }
        }
        Ok(true)
    }
}
