//! Makes sense of what a worker writes, and bounds it.

use std::{
    collections::{HashMap, VecDeque},
    mem,
    sync::Arc,
    time::{Duration, Instant},
};

use alcove_contract::text;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, value::RawValue};
use tokio::sync::OwnedSemaphorePermit;

use crate::{
    Access, Cause, Code, Event, Failure, Withheld,
    channel::{Incoming, MESSAGE_BYTES, Outgoing},
    keeper::Inside,
    process::Process,
    sign_in,
    workers::CHILDREN,
};

const WINDOW: Duration = Duration::from_secs(10);
/// Each line makes work for the host, however short it is.
const LEAST_LINE_COST: usize = 512;
const RECENT_LINES: usize = 30;
const LOG_CHARS: usize = 2000;
const EXCERPT_CHARS: usize = 240;

#[derive(Clone, Copy)]
pub(crate) enum Source {
    Channel,
    Stdout,
    Stderr,
}

pub(crate) struct Output {
    process: Arc<Process>,
    pub inside: Option<Inside>,
    pub is_ready: bool,
    /// The unfinished line of each source.
    partial: [Vec<u8>; 3],
    window: (Instant, usize),
    recent: VecDeque<String>,
    children: HashMap<u64, OwnedSemaphorePermit>,
}

#[derive(Deserialize)]
struct Rpc {
    jsonrpc: String,
    id: Option<Value>,
    method: Option<String>,
    params: Option<Box<RawValue>>,
    #[serde(default, deserialize_with = "even_if_null")]
    result: Option<Box<RawValue>>,
    error: Option<Box<RawValue>>,
}

fn even_if_null<'de, D: Deserializer<'de>>(json: D) -> Result<Option<Box<RawValue>>, D::Error> {
    Deserialize::deserialize(json).map(Some)
}

fn protocol_error(message: impl Into<String>) -> Failure {
    Failure::new(Code::ProtocolError, message)
}

impl Output {
    pub fn new(process: Arc<Process>) -> Self {
        Self {
            process,
            inside: None,
            is_ready: false,
            partial: <_>::default(),
            window: (Instant::now(), 0),
            recent: VecDeque::new(),
            children: HashMap::new(),
        }
    }

    pub fn has_children(&self) -> bool {
        !self.children.is_empty()
    }

    /// A failure means that the worker must be killed.
    pub fn take(&mut self, source: Source, bytes: &[u8]) -> Result<(), Failure> {
        if !matches!(source, Source::Channel) {
            self.process.heard();
        }
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            let partial = &mut self.partial[source as usize];
            partial.extend(piece);
            let is_complete = partial.pop_if(|last| *last == b'\n').is_some();
            if let Source::Stderr = source {
                // Only the start is logged, but enough is kept to recognise a secret that begins there.
                partial.truncate(MESSAGE_BYTES);
                self.charge(piece.len())?;
            } else if partial.len() > MESSAGE_BYTES {
                return Err(protocol_error("The worker wrote a message of more than 1 MiB."));
            }
            if is_complete {
                let line = mem::take(&mut self.partial[source as usize]);
                let cost = match source {
                    Source::Channel => self.on_channel(&line).map(|()| line.len().max(LEAST_LINE_COST))?,
                    Source::Stdout if self.on_stdout(&line)? => 0,
                    Source::Stdout => line.len().max(LEAST_LINE_COST),
                    Source::Stderr => {
                        self.on_stderr(&line);
                        LEAST_LINE_COST.saturating_sub(line.len())
                    }
                };
                self.charge(cost)?;
            }
        }
        Ok(())
    }

    fn charge(&mut self, cost: usize) -> Result<(), Failure> {
        if self.window.0.elapsed() > WINDOW {
            self.window = (Instant::now(), 0);
        }
        self.window.1 += cost;
        let limit = self.process.spec.limits.output_bytes;
        if self.window.1 > limit { Err(Cause::Output(limit).into()) } else { Ok(()) }
    }

    fn on_channel(&mut self, line: &[u8]) -> Result<(), Failure> {
        let process = &self.process;
        match Incoming::parse(line)
            .ok_or_else(|| protocol_error("The worker garbled its channel to the host."))?
        {
            Incoming::Ready => self.is_ready = true,
            Incoming::Spawn { question, entry } => {
                let refusal = self.admit_child(question, &entry).err();
                self.process.tell(&Outgoing::Answer { question, refusal: refusal.as_deref() });
            }
            Incoming::ChildEnded { question } => {
                self.children.remove(&question).inspect(|_| process.touch());
            }
            Incoming::SignIn { question, request, card } => {
                tokio::spawn(sign_in::show(process.clone(), self.inside.clone(), question, request, card));
            }
            Incoming::PathFailed { path, write } => {
                process
                    .note(Withheld::Path { path, access: if write { Access::Write } else { Access::Read } });
            }
            Incoming::ProgramMissing { name } => process.note(Withheld::Program(name)),
        }
        Ok(())
    }

    fn admit_child(&mut self, question: u64, name: &str) -> Result<(), String> {
        let declared = &self.process.spec.declared;
        if !declared.child_spawn
            || !declared.entries.iter().chain([&declared.entry]).any(|entry| entry.as_str() == name)
        {
            return Err("A child must be node.entry or an item of node.entries.".into());
        }
        let place = self.process.shared.children.clone().try_acquire_owned();
        self.children
            .insert(question, place.map_err(|_| format!("A plugin can have {CHILDREN} children at once."))?);
        Ok(())
    }

    /// Returns whether the line answered a request.
    fn on_stdout(&mut self, line: &[u8]) -> Result<bool, Failure> {
        let line = String::from_utf8_lossy(line);
        let (line, process) = (text::trim(&line), &self.process);
        if line.is_empty() {
            return Ok(false);
        }
        let rpc = serde_json::from_str::<Rpc>(line)
            .ok()
            .filter(|rpc| line.starts_with('{') && rpc.jsonrpc == "2.0");
        let Some(Rpc { id, method, params, result, error, .. }) = rpc else {
            let line = excerpt(&process.mask.lock().text(line));
            return Err(protocol_error(format!(
                "The worker wrote something other than JSON-RPC 2.0 to stdout: {line}"
            )));
        };
        match (id, method) {
            (None, Some(method)) => process.shared.delegate.event(Event::Notification { method, params }),
            (Some(id), Some(_)) => process.tell(&Outgoing::no_such_method(id)),
            (Some(id), None) => {
                let outcome = match (error.filter(|error| error.get().starts_with('{')), result) {
                    (Some(error), _) => Err(self.worker_error(&error)),
                    (None, Some(result)) => Ok(result),
                    (None, None) => {
                        Err(protocol_error("The worker's reply has neither a result nor an error."))
                    }
                };
                return Ok(
                    process.settle(&id.as_str().map_or_else(|| id.to_string(), str::to_owned), outcome)
                );
            }
            (None, None) => {}
        }
        Ok(false)
    }

    fn worker_error(&self, error: &RawValue) -> Failure {
        let mut error: serde_json::Map<_, _> = serde_json::from_str(error.get()).unwrap_or_default();
        let mask = self.process.mask.lock();
        let message = error.get("message").and_then(Value::as_str).unwrap_or("The worker reported an error.");
        let message = mask.text(message);
        let data = error.remove("data").map(|data| Box::new(mask.json(data)));
        drop(mask);
        self.note_named_in(&message);
        Failure { data, ..protocol_error(message) }
    }

    fn on_stderr(&mut self, line: &[u8]) {
        let line = self.process.mask.lock().text(&String::from_utf8_lossy(line));
        let line: String = text::one_line(line.trim()).chars().take(LOG_CHARS).collect();
        if line.is_empty() {
            return;
        }
        self.note_named_in(&line);
        self.recent.truncate(RECENT_LINES);
        self.recent.push_front(line.clone());
        self.process.shared.delegate.event(Event::Log(line));
    }

    fn note_named_in(&self, words: &str) {
        Withheld::named_in(words, &self.process.spec.node)
            .into_iter()
            .for_each(|named| self.process.note(named));
    }

    /// The line of standard error most likely to say why the worker ended. Node's own last lines never do.
    pub fn last_words(&mut self) -> Option<String> {
        let unfinished = mem::take(&mut self.partial[Source::Stderr as usize]);
        self.on_stderr(&unfinished);
        let mut named = self.recent.iter().flat_map(|line| Withheld::named_in(line, &self.process.spec.node));
        if let Some(newer) = named.find(|named| matches!(named, Withheld::NewerNode { .. })) {
            return Some(newer.to_string());
        }
        let is_headline =
            |line: &&String| line.split([':', ' ']).next().is_some_and(|word| word.ends_with("Error"));
        self.recent.iter().find(is_headline).or(self.recent.front()).map(|line| excerpt(line))
    }
}

/// Short, and with each path cut to its last part.
fn excerpt(line: &str) -> String {
    let shorten = |word: &str| match (word.find('/'), word.rfind('/')) {
        (Some(first), Some(last)) if !word[..first].ends_with(char::is_alphanumeric) => {
            [&word[..first], &word[last + 1..]].concat()
        }
        _ => word.to_owned(),
    };
    let words: Vec<_> = text::one_line(line).split(' ').take(EXCERPT_CHARS).map(shorten).collect();
    words.join(" ").chars().take(EXCERPT_CHARS).collect()
}
