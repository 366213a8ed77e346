//! The library's open databases, and keeping file operations from harming them.

use std::collections::BTreeSet;
use std::time::Duration;

use alcove_store::{Tree, optional};
use parking_lot::MutexGuard;

use super::Library;
use crate::area::FILES;
use crate::error::{Error, Result, code};
use crate::folder::{Place, sync};
use crate::path::StoredPath;
use crate::sql::Database;

/// Beyond this the least recently used is closed, and connected again when it is next needed.
const MAX_CONNECTIONS: usize = 8;

/// What SQLite appends to a database's name for its own files. It trusts them: a journal can even name
/// another file to delete. So a plugin never gets to write one, whether or not the database exists yet.
const SIDE_FILES: [&str; 3] = ["-wal", "-shm", "-journal"];

impl Library {
    pub(super) fn open_database(&self, path: &StoredPath) -> Result<()> {
        refuse_side_file(path)?;
        let root = self.root()?;
        let (mut connections, mut opened) = (self.connections.lock(), self.opened.lock());
        if Place::existing_file(&root, path)?.is_none() {
            connections.retain(|(own, _)| own != path);
            self.need_room(0)?;
            let place = Place::make(&root, path)?;
            self.discard_log(&root, &place)?;
            self.area.stage()?.finish(&[])?.publish(&place.folder, place.name())?;
        }
        self.connected(&mut connections, path)?;
        opened.insert(path.clone());
        Ok(())
    }

    pub(super) fn with_database<T>(
        &self,
        path: &StoredPath,
        time: Duration,
        work: impl FnOnce(&Database) -> Result<T>,
    ) -> Result<T> {
        let (mut connections, opened) = (self.connections.lock(), self.opened.lock());
        if !opened.contains(path) {
            let why = format!("{:?} is not open. Send db.open first.", path.as_str());
            return Err(Error::new(code::DB_NOT_OPEN, why));
        }
        let database = self.connected(&mut connections, path)?;
        drop(opened);
        database.allow(time, self.room())?;
        work(database)
    }

    /// Locks the library's names, with no connection left at or below `path`. It waits for running SQL
    /// only if there is a database there.
    pub(super) fn disconnect_within(&self, path: &StoredPath) -> MutexGuard<'_, BTreeSet<StoredPath>> {
        let opened = self.opened.lock();
        if !opened.iter().any(|database| database.may_be_within(path)) {
            return opened;
        }
        drop(opened);
        let mut connections = self.connections.lock();
        connections.retain(|(database, _)| !database.may_be_within(path));
        self.opened.lock()
    }

    /// After a crash a database's last changes are only in its log. This moves them into the file itself,
    /// as closing its last connection does.
    pub(super) fn fold_in_log(&self, root: &Tree, path: &StoredPath) -> Result<()> {
        match Place::existing_file(root, path)? {
            Some((place, _)) if !side_files(&place).is_empty() => self.connect(root, path).map(drop),
            _ => Ok(()),
        }
    }

    /// Before a file is replaced or deleted, lest its log be applied to the next database of that name.
    pub(super) fn discard_log(&self, root: &Tree, place: &Place) -> Result<()> {
        // Folding it in first means that a crash in between loses nothing. A damaged database can still go.
        let _ = self.fold_in_log(root, place.path);
        for name in side_files(place) {
            place.folder.remove_file(name)?;
            sync(&place.folder)?;
        }
        Ok(())
    }

    fn connected<'a>(
        &self,
        connections: &'a mut Vec<(StoredPath, Database)>,
        path: &StoredPath,
    ) -> Result<&'a Database> {
        let connection = match connections.iter().position(|(own, _)| own == path) {
            Some(index) => connections.remove(index),
            None => (path.clone(), self.connect(&self.root()?, path)?),
        };
        if connections.len() == MAX_CONNECTIONS {
            connections.remove(0);
        }
        Ok(&connections.push_mut(connection).1)
    }

    fn connect(&self, root: &Tree, path: &StoredPath) -> Result<Database> {
        let (place, _) = Place::existing_file(root, path)?.ok_or_else(|| Error::not_found(path.as_str()))?;
        // SQLite follows no link there, but would wait for ever on a FIFO.
        for suffix in SIDE_FILES {
            let metadata = optional(place.folder.symlink_metadata(format!("{}{suffix}", place.name())))?;
            if metadata.is_some_and(|metadata| !metadata.is_file()) {
                let why = format!("SQLite needs the name \"{}{suffix}\", which is taken.", path.as_str());
                return Err(Error::invalid(why));
            }
        }
        Database::connect(&self.area.absolute(FILES, path.as_str())?, self.stop.clone())
    }
}

fn side_files(place: &Place) -> Vec<String> {
    let names = SIDE_FILES.iter().map(|suffix| format!("{}{suffix}", place.name()));
    names
        .filter(|name| place.folder.symlink_metadata(name).is_ok_and(|metadata| metadata.is_file()))
        .collect()
}

pub(super) fn is_side_file(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    SIDE_FILES.iter().any(|suffix| path.ends_with(suffix))
}

pub(super) fn refuse_side_file(path: &StoredPath) -> Result<()> {
    if is_side_file(path.as_str()) {
        let why = "File names that end in -wal, -shm or -journal are kept for SQLite. Add an extension.";
        return Err(Error::invalid(why));
    }
    Ok(())
}

pub(super) fn refuse_open(opened: &BTreeSet<StoredPath>, path: &StoredPath) -> Result<()> {
    if opened.iter().any(|database| database.as_str().eq_ignore_ascii_case(path.as_str())) {
        let why = format!("{:?} is an open database. Delete or rename it first.", path.as_str());
        return Err(Error::new(code::ALREADY_EXISTS, why));
    }
    Ok(())
}
