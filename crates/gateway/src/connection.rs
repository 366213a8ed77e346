//! The host's end of one control connection.
//!
//! Its requests all run in the connection's own task, so none outlives it and none costs a hop between threads.

use std::{collections::HashMap, future::pending, io, panic::AssertUnwindSafe};

use alcove_api::{Event, Failure, Hello, HostInfo, Request, code};
use futures_util::{
    FutureExt, StreamExt,
    future::{AbortHandle, abortable},
    stream::FuturesUnordered,
};
use serde::de::IgnoredAny;
use serde_json::value::{RawValue, to_raw_value};
use tokio::sync::broadcast::{self, error::RecvError};

use crate::{
    socket::Stream,
    wire::{self, Ask, Frame, Inbox, Notice, Outbox, Reply},
};

pub(crate) const REQUESTS_IN_FLIGHT: usize = 256;
/// A client that leaves this many lines unread is not read from until it catches up.
pub(crate) const UNREAD_LINES: usize = 64;

pub(crate) struct Connection {
    inbox: Inbox,
    outbox: Outbox,
}

impl Connection {
    pub fn new(stream: Stream) -> Self {
        let (inbox, outbox) = wire::split(stream);
        Self { inbox, outbox }
    }

    /// Answers the first message. Gives the session that `connect` opened, if it did.
    pub async fn greet<S>(
        &mut self,
        connect: impl FnOnce(Hello) -> Result<(S, HostInfo), Failure>,
    ) -> io::Result<Option<S>> {
        let Frame { id, body } = self.next().await?;
        let opened = match body {
            Some(Ask::Hello(hello)) => connect(hello),
            _ => Err(not_understood()),
        };
        let (session, reply) = match opened {
            Ok((session, info)) => (Some(session), Reply::Done(to_raw_value(&info)?)),
            Err(failure) => (None, Reply::Failed(failure)),
        };
        reply_to(&mut self.outbox, id, reply);
        self.outbox.flush().await?;
        Ok(session)
    }

    /// Returns when the connection ends, and drops the requests that are still running.
    pub async fn run<F: Future<Output = Result<Box<RawValue>, Failure>>>(
        mut self,
        handle: impl Fn(Request) -> F,
        subscribe: impl Fn() -> broadcast::Receiver<Event>,
        may_hear: impl Fn(&Event) -> bool,
    ) -> io::Result<()> {
        let mut running = FuturesUnordered::new();
        let mut in_flight = HashMap::<u64, AbortHandle>::new();
        let mut watch = None;
        loop {
            let unread = self.outbox.waiting();
            let (id, reply) = tokio::select! {
                biased;
                flushed = self.outbox.flush(), if unread > 0 => {
                    flushed?;
                    continue;
                }
                Some((id, ended)) = running.next() => {
                    let Ok(reply) = ended else { continue };
                    in_flight.remove(&id);
                    (id, reply)
                }
                line = self.inbox.next(), if unread < UNREAD_LINES => {
                    let Frame { id, body } = decode(&line?)?;
                    match body {
                        Some(Ask::Request(_)) if in_flight.len() >= REQUESTS_IN_FLIGHT => (id, Reply::Failed(busy())),
                        Some(Ask::Request(request)) if !in_flight.contains_key(&id) => {
                            let (work, abort) = abortable(contain(handle(request)).map(Reply::from));
                            in_flight.insert(id, abort);
                            running.push(work.map(move |ended| (id, ended)));
                            continue;
                        }
                        Some(Ask::Cancel) => {
                            in_flight.remove(&id).inspect(|work| work.abort());
                            continue;
                        }
                        Some(Ask::Watch) => {
                            watch = Some((id, subscribe()));
                            (id, Reply::Done(RawValue::NULL.to_owned()))
                        }
                        _ => (id, Reply::Failed(not_understood())),
                    }
                }
                (id, notice) = next_notice(&mut watch), if unread < UNREAD_LINES => match notice {
                    Notice::Event(event) if !may_hear(&event) => continue,
                    notice => (id, Reply::Notice(notice)),
                },
            };
            reply_to(&mut self.outbox, id, reply);
        }
    }

    async fn next(&mut self) -> io::Result<Frame<Option<Ask>>> {
        decode(&self.inbox.next().await?)
    }
}

/// A line with an id can be refused on its own. One without ends the connection.
fn decode(line: &[u8]) -> io::Result<Frame<Option<Ask>>> {
    serde_json::from_slice(line).or_else(|_| {
        let Frame { id, body: IgnoredAny } = serde_json::from_slice(line)?;
        Ok(Frame { id, body: None })
    })
}

fn reply_to(outbox: &mut Outbox, id: u64, reply: Reply) {
    let line = wire::encode(id, reply).or_else(|failure| wire::encode(id, Reply::Failed(failure)));
    outbox.push(line.expect("a failure to encode is short, and plain text"));
}

/// Keeps a panic in one request from ending the others.
pub(crate) async fn contain<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let ended = AssertUnwindSafe(work).catch_unwind().await;
    ended.unwrap_or_else(|_| Err(Failure::internal("A fault in Alcove stopped this request.")))
}

async fn next_notice(watch: &mut Option<(u64, broadcast::Receiver<Event>)>) -> (u64, Notice) {
    let Some((id, events)) = watch else { return pending().await };
    match events.recv().await {
        Ok(event) => (*id, Notice::Event(event)),
        Err(RecvError::Lagged(count)) => (*id, Notice::Missed(count)),
        Err(RecvError::Closed) => pending().await,
    }
}

pub(crate) fn busy() -> Failure {
    Failure::new(
        code::BUSY,
        format!("{REQUESTS_IN_FLIGHT} requests are running on this connection. Wait for one to end."),
    )
}

// The parser's own message is left out, because it can quote a secret.
fn not_understood() -> Failure {
    Failure::invalid(
        "The running Alcove does not understand this request. If Alcove was updated, quit it and try again.",
    )
}

#[cfg(test)]
mod tests;
