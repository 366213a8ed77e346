//! Tickets: a plugin's short-lived right to read or to save in one folder whose path it never learns.

use std::{collections::VecDeque, fmt, fs::File, io, sync::Arc, time::Duration};

use alcove_store::{NewFile, PinnedPath};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::Instant;
use uuid::Uuid;

const LIFETIME: Duration = Duration::from_secs(10 * 60);
const MAX_TICKETS: usize = 256;
const MIB: u64 = 1 << 20;
const MAX_READ_FILES: usize = 500;
const MAX_READ_FILE_BYTES: u64 = 50 * MIB;
const MAX_READ_BYTES: u64 = 500 * MIB;
const MAX_SAVED_FILES: usize = 16;
const MAX_SAVED_BYTES: u64 = 512 * MIB;

/// One plugin's tickets, oldest first. Another plugin's token is simply not here.
#[derive(Default)]
pub(crate) struct Tickets(Mutex<VecDeque<(String, Instant, Ticket)>>);

enum Ticket {
    Read(ReadTicket),
    Save(Arc<SaveTicket>),
}

pub(crate) struct ReadTicket {
    pinned: PinnedPath,
    files: Vec<String>,
}

pub(crate) struct SaveTicket {
    folder: PinnedPath,
    /// Files and bytes.
    used: Mutex<(usize, u64)>,
}

impl Tickets {
    /// Lists the folder or single file, and returns the ticket as the plugin sees it.
    pub fn for_reading(&self, pinned: PinnedPath) -> Result<Value, String> {
        let files =
            pinned.list(is_left_out).map_err(|error| format!("The folder cannot be listed: {error}."))?;
        let total: u64 = files.iter().map(|(_, bytes)| bytes).sum();
        if !(1..=MAX_READ_FILES).contains(&files.len()) {
            return Err(format!("dir must hold 1 to {MAX_READ_FILES} files, and holds {}.", files.len()));
        } else if let Some((name, _)) = files.iter().find(|(_, bytes)| *bytes > MAX_READ_FILE_BYTES) {
            return Err(format!(
                "{name:?} is over the limit of {} MiB for one file.",
                MAX_READ_FILE_BYTES / MIB
            ));
        } else if total > MAX_READ_BYTES {
            return Err(format!("The files are over the limit of {} MiB in all.", MAX_READ_BYTES / MIB));
        }
        let files: Vec<_> = files.into_iter().map(|(name, _)| name).collect();
        let mut shown = json!({"file_count": files.len(), "total_bytes": total, "rel_paths": files});
        shown["token"] = self.issue(Ticket::Read(ReadTicket { pinned, files })).into();
        Ok(shown)
    }

    pub fn for_saving(&self, folder: PinnedPath) -> Value {
        let name = folder.path().file_name().unwrap_or_default().to_string_lossy().into_owned();
        let token = self.issue(Ticket::Save(Arc::new(SaveTicket { folder, used: Mutex::default() })));
        json!({"token": token, "dir_name": name})
    }

    /// A ticket to read is good for one use.
    pub fn take_for_reading(&self, token: &str) -> Option<ReadTicket> {
        let mut tickets = self.valid();
        let index =
            tickets.iter().position(|(own, _, ticket)| own == token && matches!(ticket, Ticket::Read(_)))?;
        let (_, _, Ticket::Read(ticket)) = tickets.remove(index)? else { return None };
        Some(ticket)
    }

    pub fn find_for_saving(&self, token: &str) -> Option<Arc<SaveTicket>> {
        self.valid().iter().find_map(|(own, _, ticket)| match ticket {
            Ticket::Save(ticket) if own == token => Some(ticket.clone()),
            _ => None,
        })
    }

    /// What was handed to one revision, or to a plugin that was on, does not pass to the next.
    pub fn clear(&self) {
        self.0.lock().clear();
    }

    fn issue(&self, ticket: Ticket) -> String {
        let (token, mut tickets) = (Uuid::new_v4().to_string(), self.valid());
        if tickets.len() == MAX_TICKETS {
            tickets.pop_front();
        }
        tickets.push_back((token.clone(), Instant::now(), ticket));
        token
    }

    fn valid(&self) -> parking_lot::MutexGuard<'_, VecDeque<(String, Instant, Ticket)>> {
        let mut tickets = self.0.lock();
        tickets.retain(|(_, issued, _)| issued.elapsed() < LIFETIME);
        tickets
    }
}

impl ReadTicket {
    /// Opens each listed file, provided that it is still a regular file inside the approved folder.
    pub fn open(self) -> io::Result<Vec<(String, File)>> {
        let opened = self.pinned.open_listed(&self.files)?;
        Ok(self.files.into_iter().zip(opened).collect())
    }
}

impl SaveTicket {
    /// Creates a file that did not exist, under `name` or the first free variant of it.
    pub fn create(self: &Arc<Self>, name: &str) -> io::Result<SavedFile> {
        self.spend(1, 0)?;
        let share = Share { ticket: self.clone(), files: 1, bytes: 0 };
        Ok(SavedFile { file: self.folder.create_new(name)?, share })
    }

    fn spend(&self, files: usize, bytes: u64) -> io::Result<()> {
        let mut used = self.used.lock();
        if used.0 + files > MAX_SAVED_FILES || used.1 + bytes > MAX_SAVED_BYTES {
            return Err(io::Error::other(OverBudget));
        }
        *used = (used.0 + files, used.1 + bytes);
        Ok(())
    }
}

#[derive(Debug)]
pub(crate) struct OverBudget;

impl fmt::Display for OverBudget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a save ticket covers {MAX_SAVED_FILES} files and {} MiB at most", MAX_SAVED_BYTES / MIB)
    }
}

impl std::error::Error for OverBudget {}

/// A file being saved. Dropping it unfinished removes it.
pub(crate) struct SavedFile {
    file: NewFile,
    share: Share,
}

/// What a file has used of its ticket, which goes back unless the file is kept.
struct Share {
    ticket: Arc<SaveTicket>,
    files: usize,
    bytes: u64,
}

impl SavedFile {
    /// Returns its name and size.
    pub fn finish(mut self) -> io::Result<(String, u64)> {
        let name = self.file.keep()?;
        self.share.files = 0;
        Ok((name, std::mem::take(&mut self.share.bytes)))
    }
}

impl io::Write for SavedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.share.ticket.spend(0, bytes.len() as u64)?;
        self.share.bytes += bytes.len() as u64;
        self.file.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let mut used = self.ticket.used.lock();
        *used = (used.0 - self.files, used.1 - self.bytes);
    }
}

/// Version control, build output, and the files where projects keep their secrets.
fn is_left_out(name: &str) -> bool {
    const NAMES: &[&str] = &[
        "node_modules",
        ".git",
        ".svn",
        ".hg",
        ".idea",
        ".vscode",
        "__pycache__",
        ".next",
        ".turbo",
        ".cache",
        ".DS_Store",
        "Thumbs.db",
        ".gitignore",
        ".gitattributes",
        ".npmrc",
        ".env",
    ];
    NAMES.contains(&name) || name.starts_with(".env.")
}
