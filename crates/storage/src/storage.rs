use std::path::PathBuf;

use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::data::Data;
use crate::error::{Error, Result, code};
use crate::library::Library;
use crate::sql::Stop;
use crate::{DataRequest, FsReply, LibraryFile, LibraryReply, LibraryRequest, Limits, Usage};

/// One plugin's data folder and library. Only one may be in use for the same folders at a time.
pub struct Storage {
    data: Data,
    library: Library,
    stop: Stop,
    /// Held for reading by every request, so holding it for writing means that none is running.
    closed: RwLock<bool>,
}

impl Storage {
    /// Touches nothing on disk until it is used. Nothing else may keep files in either folder.
    pub fn new(data: PathBuf, library: PathBuf, limits: Limits) -> Self {
        let stop = Stop::default();
        Self {
            data: Data::new(data, limits),
            library: Library::new(library, limits, stop.clone()),
            stop,
            closed: RwLock::default(),
        }
    }

    pub fn data(&self, request: DataRequest) -> Result<FsReply> {
        let _running = self.begin()?;
        self.data.handle(request.0)
    }

    pub fn library(&self, request: LibraryRequest) -> Result<LibraryReply> {
        let _running = self.begin()?;
        self.library.handle(request)
    }

    /// Opens a file for `/library/<path>`, given the decoded `<path>`.
    pub fn library_file(&self, path: &str) -> Result<LibraryFile> {
        let _running = self.begin()?;
        self.library.serve(path)
    }

    /// Creates nothing, and works after [`Storage::close`].
    pub fn library_usage(&self) -> Result<Usage> {
        self.library.usage()
    }

    /// For when the logic page has gone: stops running SQL, closes the databases and drops unfinished
    /// chunked writes. Later requests work as on a new handle.
    pub fn release(&self) {
        drop(self.quiet());
    }

    /// Releases, and refuses every later request, so that none can bring back a folder that is removed next.
    pub fn close(&self) {
        *self.quiet() = true;
    }

    /// Releases, and deletes the library with its backups. Works after [`Storage::close`].
    pub fn erase_library(&self) -> Result<()> {
        let _quiet = self.quiet();
        self.library.erase()
    }

    fn begin(&self) -> Result<RwLockReadGuard<'_, bool>> {
        let closed = self.closed.read();
        match *closed {
            true => Err(Error::new(code::LIBRARY_UNAVAILABLE, "The plugin's storage has been closed.")),
            false => Ok(closed),
        }
    }

    fn quiet(&self) -> RwLockWriteGuard<'_, bool> {
        let quiet = self.stop.during(|| self.closed.write());
        self.library.release();
        quiet
    }
}
