//! The control protocol: one JSON value on each line, in both directions.

use std::{collections::VecDeque, io, mem};

use alcove_api::{Event, Failure, Hello, Request};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

use crate::socket::{self, OwnedReadHalf, OwnedWriteHalf, Stream};

/// Newline included. Leaves room around the largest tool result, which is 64 MiB.
pub(crate) const LINE_BYTES: usize = 80 << 20;

/// The client chooses the id, and every reply to a message repeats it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Frame<T> {
    pub id: u64,
    pub body: T,
}

// Externally tagged, like `Request`: any other form makes serde buffer the content, which `RawValue` forbids.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Ask {
    /// First, and only once.
    Hello(Hello),
    Request(Request),
    /// Answered once the subscription is in place, and then with notices.
    Watch,
    /// Withdraws the request with this id, which then gets no reply.
    Cancel,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Reply {
    Done(Box<RawValue>),
    Failed(Failure),
    Notice(Notice),
}

impl From<Result<Box<RawValue>, Failure>> for Reply {
    fn from(result: Result<Box<RawValue>, Failure>) -> Self {
        result.map_or_else(Self::Failed, Self::Done)
    }
}

/// What a watcher is told.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Notice {
    Event(Event),
    /// The watcher read too slowly, and this many events were dropped.
    Missed(u64),
}

pub(crate) fn encode(id: u64, body: impl Serialize) -> Result<Vec<u8>, Failure> {
    let mut line = serde_json::to_vec(&Frame { id, body })
        .map_err(|cause| Failure::invalid(format!("This cannot be sent: {cause}.")))?;
    if line.len() >= LINE_BYTES {
        let limit = LINE_BYTES >> 20;
        return Err(Failure::invalid(format!(
            "The message is over {limit} MiB. Pass large data as a file, or in parts."
        )));
    }
    // Raw JSON keeps its layout. A line break in it can only be white space, since strings escape theirs.
    if line.contains(&b'\n') {
        line.iter_mut().filter(|byte| **byte == b'\n').for_each(|byte| *byte = b' ');
    }
    line.push(b'\n');
    Ok(line)
}

pub(crate) fn split(stream: Stream) -> (Inbox, Outbox) {
    let (input, output) = socket::split(stream);
    (Inbox::new(input, LINE_BYTES), Outbox::new(output))
}

pub(crate) struct Inbox<R = OwnedReadHalf> {
    input: BufReader<R>,
    line: Vec<u8>,
    limit: usize,
    /// The line that is being read has been refused already.
    skipping: bool,
}

impl<R: AsyncRead + Unpin> Inbox<R> {
    pub fn new(input: R, limit: usize) -> Self {
        Self { input: BufReader::with_capacity(256 << 10, input), line: Vec::new(), limit, skipping: false }
    }

    /// Fails once the peer has gone, and once for each line that is too long. Safe to cancel.
    pub async fn next(&mut self) -> io::Result<Vec<u8>> {
        loop {
            let room = self.limit - self.line.len();
            (&mut self.input).take(room as u64).read_until(b'\n', &mut self.line).await?;
            let line = mem::take(&mut self.line);
            let is_whole = line.ends_with(b"\n");
            if !is_whole && line.len() < self.limit {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            if !mem::replace(&mut self.skipping, !is_whole) {
                return if is_whole { Ok(line) } else { Err(io::ErrorKind::FileTooLarge.into()) };
            }
        }
    }

    /// Bytes that are not a line.
    pub async fn bytes(&mut self, count: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        (&mut self.input).take(count as u64).read_to_end(&mut bytes).await?;
        Ok(bytes)
    }

    /// What has been read from the peer, but not yet given out as a line.
    pub fn into_unread(self) -> Vec<u8> {
        [&self.line, self.input.buffer()].concat()
    }
}

/// Lines that wait to be written, so that a slow reader holds up nothing else.
pub(crate) struct Outbox<W = OwnedWriteHalf> {
    output: W,
    lines: VecDeque<Vec<u8>>,
    /// How much of the first line is out.
    sent: usize,
}

impl<W: AsyncWrite + Unpin> Outbox<W> {
    pub fn new(output: W) -> Self {
        Self { output, lines: VecDeque::new(), sent: 0 }
    }

    pub fn push(&mut self, line: Vec<u8>) {
        self.lines.push_back(line);
    }

    pub fn waiting(&self) -> usize {
        self.lines.len()
    }

    /// Safe to cancel: the next call carries on from the same byte.
    pub async fn flush(&mut self) -> io::Result<()> {
        while let Some(line) = self.lines.front() {
            self.sent += self.output.write(&line[self.sent..]).await?;
            if self.sent == line.len() {
                self.lines.pop_front();
                self.sent = 0;
            }
        }
        Ok(())
    }
}
