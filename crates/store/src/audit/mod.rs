//! The audit log: a line of JSON for each event, in a few files of bounded size.

mod budget;
mod thinning;

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use alcove_contract::{AuditEvent, PluginId};
use memchr::memmem;
use parking_lot::Mutex;

use self::budget::Budgets;
use crate::disk;
use crate::error::{Context, Result};

const FILES: usize = 4;
const MAX_FILE_BYTES: u64 = 4 << 20;
const MAX_FIELDS: usize = 16;
const MAX_KEY_BYTES: usize = 64;
const MAX_VALUE_BYTES: usize = 512;
const BLOCK_BYTES: u64 = 32 << 10;

pub struct AuditLog {
    folder: PathBuf,
    receipts: PathBuf,
    writer: Mutex<Writer>,
}

#[derive(Default)]
struct Writer {
    /// Opened by the first append, and again after a failed one.
    current: Option<Current>,
    budgets: Budgets,
}

struct Current {
    file: File,
    bytes: u64,
}

impl AuditLog {
    pub(crate) fn new(folder: PathBuf, receipts: PathBuf) -> Self {
        Self { folder, receipts, writer: Mutex::default() }
    }

    /// Adds an event with one write and no flush, and returns it with long values cut short.
    ///
    /// Past a plugin's budget for events of that name, it is only counted in a later `suppressed` event,
    /// unless it is the first since then with its reason.
    pub fn append(&self, event: &AuditEvent) -> Result<AuditEvent> {
        let event = bounded(event);
        let line = line_of(&event);
        let account = (event.plugin.clone().filter(|id| self.is_installed(id)), event.event.clone());

        let mut writer = self.writer.lock();
        for summary in writer.budgets.resume(event.time) {
            self.write(&mut writer, &line_of(&summary))?;
        }
        if writer.budgets.admit(account, &event, line.len() as u64) {
            self.write(&mut writer, &line)?;
        }
        Ok(event)
    }

    fn is_installed(&self, id: &str) -> bool {
        id.parse::<PluginId>().is_ok_and(|id| self.receipts.join(format!("{id}.json")).exists())
    }

    fn write(&self, writer: &mut Writer, line: &[u8]) -> Result<()> {
        let mut current = writer.current.take().map_or_else(|| self.open(), Ok)?;
        if current.bytes + line.len() as u64 > MAX_FILE_BYTES {
            drop(current);
            self.rotate()?;
            current = self.open()?;
        }
        current.file.write_all(line).context("write to", &self.folder)?;
        current.bytes += line.len() as u64;
        writer.current = Some(current);
        Ok(())
    }

    /// Writes down the counts so far. A failure must not keep the log from being read or closed.
    fn report_suppressed(&self, writer: &mut Writer) {
        for summary in writer.budgets.report() {
            let _ = self.write(writer, &line_of(&summary));
        }
    }

    /// The last `limit` events, of one plugin or of all, oldest first. It reads backwards, and no further
    /// than the oldest of them.
    pub fn recent(&self, plugin: Option<&str>, limit: usize) -> Result<Vec<AuditEvent>> {
        // Opened together, so that a rotation cannot repeat or skip a file.
        let files = {
            let mut writer = self.writer.lock();
            self.report_suppressed(&mut writer);
            (0..FILES).map(|age| disk::optional(File::open(self.path(age)))).collect::<io::Result<Vec<_>>>()
        };
        // Quotes inside values are escaped, so only the event's own member can match.
        let member =
            plugin.map_or(String::new(), |id| format!(r#""plugin":{}"#, serde_json::Value::from(id)));
        let finder = memmem::Finder::new(&member);
        let mut events = Vec::new();
        for file in files.context("read", &self.folder)?.into_iter().flatten() {
            let mut blocks = BlocksFromEnd::new(file).context("read", &self.folder)?;
            while events.len() < limit
                && let Some(block) = blocks.next().context("read", &self.folder)?
            {
                if finder.find(&block).is_none() {
                    continue;
                }
                let text = String::from_utf8_lossy(&block);
                let lines = text.lines().rev().filter(|line| finder.find(line.as_bytes()).is_some());
                let found = lines.filter_map(|line| serde_json::from_str::<AuditEvent>(line).ok());
                let wanted = found.filter(|event| plugin.is_none() || event.plugin.as_deref() == plugin);
                events.extend(wanted.take(limit - events.len()));
            }
        }
        events.reverse();
        Ok(events)
    }

    fn path(&self, age: usize) -> PathBuf {
        self.folder.join(format!("events.{age}.jsonl"))
    }

    fn open(&self) -> Result<Current> {
        disk::ensure_folder(&self.folder)?;
        let path = self.path(0);
        let open = || {
            let mut file = disk::with_mode(0o600).read(true).append(true).create(true).open(&path)?;
            // End a line that a crash or a full disk tore, or it would take the next event with it.
            if file.metadata()?.len() > 0 {
                let mut last = [0];
                file.seek(SeekFrom::End(-1))?;
                file.read_exact(&mut last)?;
                if last != *b"\n" {
                    file.write_all(b"\n")?;
                }
            }
            Ok(Current { bytes: file.metadata()?.len(), file })
        };
        open().context("open", &path)
    }

    /// The oldest file is not dropped, but merged with the one that takes its place.
    fn rotate(&self) -> Result<()> {
        let (oldest, next) = (self.path(FILES - 1), self.path(FILES - 2));
        if let (Some(older), Some(newer)) = (disk::read(&oldest)?, disk::read(&next)?) {
            let log = [&older[..], b"\n", &newer].concat();
            disk::write(&oldest, &thinning::thin(&log, MAX_FILE_BYTES, |id| self.is_installed(id)))?;
            disk::remove(&next)?;
        }
        for age in (1..FILES).rev() {
            disk::optional(fs::rename(self.path(age - 1), self.path(age))).context("rotate", &self.folder)?;
        }
        Ok(())
    }
}

impl Drop for AuditLog {
    fn drop(&mut self) {
        self.report_suppressed(&mut self.writer.lock());
    }
}

fn line_of(event: &AuditEvent) -> Vec<u8> {
    let mut line = serde_json::to_vec(event).expect("an event is strings and a number");
    line.push(b'\n');
    line
}

/// Reads a file backwards, in blocks of whole lines.
struct BlocksFromEnd {
    file: File,
    unread: u64,
    /// The end of a line that begins in the unread part.
    partial: Vec<u8>,
}

impl BlocksFromEnd {
    fn new(file: File) -> io::Result<Self> {
        Ok(Self { unread: file.metadata()?.len(), file, partial: Vec::new() })
    }

    fn next(&mut self) -> io::Result<Option<Vec<u8>>> {
        if self.unread == 0 {
            return Ok(None);
        }
        let mut block = vec![0; self.unread.min(BLOCK_BYTES) as usize];
        self.unread -= block.len() as u64;
        self.file.seek(SeekFrom::Start(self.unread))?;
        self.file.read_exact(&mut block)?;
        block.append(&mut self.partial);
        if self.unread > 0 {
            let first_break = block.iter().position(|&byte| byte == b'\n').unwrap_or(block.len());
            self.partial = block.drain(..first_break).collect();
        }
        Ok(Some(block))
    }
}

fn bounded(event: &AuditEvent) -> AuditEvent {
    let field = |(key, value): (&String, &String)| {
        // Fields are flattened into the event, where a repeated name would make the line unreadable.
        let taken = ["time", "event", "plugin", "reason"].contains(&key.as_str());
        (if taken { format!("_{key}") } else { clip(key, MAX_KEY_BYTES) }, clip(value, MAX_VALUE_BYTES))
    };
    AuditEvent {
        time: event.time,
        event: clip(&event.event, MAX_KEY_BYTES),
        plugin: event.plugin.as_deref().map(|id| clip(id, MAX_VALUE_BYTES)),
        reason: event.reason.as_deref().map(|reason| clip(reason, MAX_VALUE_BYTES)),
        fields: event.fields.iter().take(MAX_FIELDS).map(field).collect(),
    }
}

fn clip(text: &str, limit: usize) -> String {
    if text.len() <= limit { text.into() } else { format!("{}…", &text[..text.floor_char_boundary(limit)]) }
}
