//! A conversation's entries, kept in a file that only grows: a line for each new entry, change or piece of text.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use alcove_api::{
    PermissionOutcome, ProblemKind, RunStatus, ShownEntry, StepStatus, TaskEntry, TaskMessage, TranscriptPage,
};
use alcove_contract::now_ms;
use serde::{Deserialize, Serialize};

use crate::{cut, parse_markdown};

const FORMAT: u64 = 1;
const PAGE: usize = 60;
/// How much of a conversation is retold to an agent that does not remember it, in characters.
const RECAP_LENGTH: usize = 48_000;

pub struct Transcript {
    path: PathBuf,
    file: Option<File>,
    entries: BTreeMap<u32, Slot>,
    /// The messages that no agent got: those that wait, ended while waiting, or were refused.
    unsent: BTreeSet<u32>,
    /// Past every index in the file, also those of entries that this build does not understand.
    next_index: u32,
    /// The number of lines, which therefore stays the same when the file is read again.
    version: u64,
    latest: u64,
    ends_mid_line: bool,
    fault: Option<io::Error>,
}

struct Slot {
    at: u64,
    version: u64,
    entry: TaskEntry,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Line<'a, Entry> {
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<u64>,
    index: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    entry: Option<Entry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    append: Option<Cow<'a, str>>,
}

impl Transcript {
    /// Reads the file, which need not exist. What was under way in it has been interrupted.
    pub fn open(path: &Path) -> io::Result<Self> {
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            bytes => bytes?,
        };
        let mut transcript = Self {
            path: path.to_owned(),
            file: None,
            entries: BTreeMap::new(),
            unsent: BTreeSet::new(),
            next_index: 0,
            version: 0,
            latest: 0,
            ends_mid_line: bytes.last().is_some_and(|last| *last != b'\n'),
            fault: None,
        };
        // A line that a crash cut short is passed over.
        let lines = bytes.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
        for Line::<serde_json::Value> { format, index, at, entry, append } in lines {
            if format.is_some_and(|format| format > FORMAT) {
                return Err(io::Error::other("it was written by a newer version of Alcove"));
            }
            transcript.version += 1;
            transcript.next_index = transcript.next_index.max(index.saturating_add(1));
            if let Some(entry) = entry.and_then(|entry| serde_json::from_value(entry).ok()) {
                transcript.keep(index, at.unwrap_or_default(), entry);
            } else if let Some(text) = append {
                transcript.keep_text(index, &text);
            }
        }
        transcript.entries.values_mut().for_each(|slot| interrupt(&mut slot.entry));
        Ok(transcript)
    }

    /// Adds an entry only if it can be written.
    pub fn accept(&mut self, entry: TaskEntry) -> io::Result<u32> {
        let (index, at) = (self.next_index, now_ms().max(self.latest));
        self.write(index, Some((at, &entry)), None)?;
        self.keep(index, at, entry);
        Ok(index)
    }

    /// Adds an entry. If it cannot be written it is still shown, and [`Transcript::take_fault`] says so.
    pub fn add(&mut self, entry: TaskEntry) -> u32 {
        let index = self.next_index;
        self.put(index, now_ms().max(self.latest), entry);
        index
    }

    pub fn change(&mut self, index: u32, change: impl FnOnce(&mut TaskEntry)) {
        if let Some(Slot { at, mut entry, .. }) = self.entries.remove(&index) {
            change(&mut entry);
            self.put(index, at, entry);
        }
    }

    pub fn change_message(&mut self, index: u32, change: impl FnOnce(&mut TaskMessage)) {
        self.change(index, |entry| {
            if let TaskEntry::Message(message) = entry {
                change(message);
            }
        });
    }

    /// Marks a message as running. One that had to wait now follows all that came in the meantime.
    pub fn begin(&mut self, index: u32) {
        if let Some(slot) = self.entries.get_mut(&index).filter(|_| index + 1 != self.next_index) {
            slot.at = now_ms().max(self.latest + 1);
        }
        self.change_message(index, |message| message.status = RunStatus::Running);
    }

    pub(crate) fn append(&mut self, index: u32, text: &str) {
        if let Err(fault) = self.write(index, None, Some(text)) {
            self.fault = Some(fault);
        }
        self.keep_text(index, text);
    }

    pub fn take_fault(&mut self) -> Option<io::Error> {
        self.fault.take()
    }

    /// The open file, for syncing it with no lock held.
    pub fn file(&self) -> Option<File> {
        self.file.as_ref()?.try_clone().ok()
    }

    pub fn get(&self, index: u32) -> Option<&TaskEntry> {
        self.entries.get(&index).map(|slot| &slot.entry)
    }

    pub fn message(&self, index: u32) -> Option<&TaskMessage> {
        match self.get(index)? {
            TaskEntry::Message(message) => Some(message),
            _ => None,
        }
    }

    /// Each entry's index, time and content, from an index on.
    pub fn from(&self, index: u32) -> impl DoubleEndedIterator<Item = (u32, u64, &TaskEntry)> {
        self.entries.range(index..).map(|(index, slot)| (*index, slot.at, &slot.entry))
    }

    pub fn page(&self, before: Option<u32>) -> TranscriptPage {
        let latest = self.entries.range(..before.unwrap_or(u32::MAX)).rev().take(PAGE);
        self.shown(latest.collect::<Vec<_>>().into_iter().rev())
    }

    pub fn changes(&self, since: u64) -> TranscriptPage {
        self.shown(self.entries.iter().filter(|(_, slot)| slot.version > since))
    }

    /// The messages and replies of the turns that are over, in the order that they were said.
    pub fn said(&self) -> Vec<&TaskEntry> {
        let sent = self.entries.iter().filter(|(index, _)| !self.unsent.contains(index));
        let mut slots: Vec<_> = sent.map(|(_, slot)| slot).collect();
        slots.sort_by_key(|slot| slot.at);
        let is_open =
            |entry: &TaskEntry| matches!(entry, TaskEntry::Message(message) if !message.status.is_over());
        let over = slots.into_iter().map(|slot| &slot.entry).take_while(|entry| !is_open(entry));
        over.filter(|entry| matches!(entry, TaskEntry::Message(_) | TaskEntry::Reply { .. })).collect()
    }

    /// The latest part of the conversation, for an agent that does not remember it. Nothing if it never replied.
    pub fn recap(&self) -> Option<String> {
        let said = self.said();
        let last_reply = said.iter().rposition(|entry| matches!(entry, TaskEntry::Reply { .. }))?;
        let mut room = RECAP_LENGTH;
        let parts = said[..=last_reply].iter().rev().map_while(|entry| {
            let (role, text) = match entry {
                TaskEntry::Message(message) => ("user", &message.text),
                TaskEntry::Reply { text, .. } => ("assistant", text),
                _ => return None,
            };
            let part = format!("<{role}>\n{}\n</{role}>\n", cut(text, RECAP_LENGTH / 4));
            room = room.checked_sub(part.chars().count())?;
            Some(part)
        });
        let parts: String = parts.collect::<Vec<_>>().into_iter().rev().collect();
        Some(format!(
            "This conversation began earlier. The latest of it follows, and then the new message.\n\n{parts}"
        ))
    }

    fn shown<'a>(&self, slots: impl Iterator<Item = (&'a u32, &'a Slot)>) -> TranscriptPage {
        let entries = slots.map(|(index, Slot { at, entry, .. })| {
            let (markdown, rewritten) = match entry {
                TaskEntry::Reply { text, rewrite } => {
                    let rewritten = rewrite.as_ref().and_then(|rewrite| rewrite.text.as_deref());
                    (parse_markdown(text), rewritten.map(parse_markdown))
                }
                _ => (Vec::new(), None),
            };
            ShownEntry { index: *index, at: *at, entry: entry.clone(), markdown, rewritten }
        });
        TranscriptPage { entries: entries.collect(), version: self.version }
    }

    fn put(&mut self, index: u32, at: u64, entry: TaskEntry) {
        if let Err(fault) = self.write(index, Some((at, &entry)), None) {
            self.fault = Some(fault);
        }
        self.keep(index, at, entry);
    }

    fn keep(&mut self, index: u32, at: u64, entry: TaskEntry) {
        self.next_index = self.next_index.max(index.saturating_add(1));
        self.latest = self.latest.max(at);
        if let TaskEntry::Message(TaskMessage { status, problem, answer, .. }) = &entry {
            let is_refused = problem.as_ref().is_some_and(|problem| problem.kind == ProblemKind::NotAllowed);
            if *status == RunStatus::Queued || (is_refused && answer.is_none()) {
                self.unsent.insert(index);
            } else if *status == RunStatus::Running {
                self.unsent.remove(&index);
            }
        }
        self.entries.insert(index, Slot { at, version: self.version, entry });
    }

    fn keep_text(&mut self, index: u32, more: &str) {
        if let Some(Slot {
            entry: TaskEntry::Reply { text, .. } | TaskEntry::Thought { text },
            version,
            ..
        }) = self.entries.get_mut(&index)
        {
            text.push_str(more);
            *version = self.version;
        }
    }

    fn write(
        &mut self,
        index: u32,
        entry: Option<(u64, &TaskEntry)>,
        append: Option<&str>,
    ) -> io::Result<()> {
        self.version += 1;
        let (at, entry) = entry.unzip();
        let line =
            Line { format: entry.map(|_| FORMAT), index, at, entry, append: append.map(Cow::Borrowed) };
        let line =
            format!("{}{}\n", if self.ends_mid_line { "\n" } else { "" }, serde_json::to_string(&line)?);
        let file = match &mut self.file {
            Some(file) => file,
            closed => closed.insert(File::options().append(true).create(true).open(&self.path)?),
        };
        let written = file.write_all(line.as_bytes());
        self.ends_mid_line = written.is_err();
        written
    }
}

fn interrupt(entry: &mut TaskEntry) {
    match entry {
        TaskEntry::Message(message) if !message.status.is_over() => message.status = RunStatus::Interrupted,
        TaskEntry::Tool(tool) if tool.status != StepStatus::Done => tool.status = StepStatus::Failed,
        TaskEntry::Permission { outcome: outcome @ PermissionOutcome::Waiting, .. } => {
            *outcome = PermissionOutcome::Withdrawn;
        }
        _ => {}
    }
}
