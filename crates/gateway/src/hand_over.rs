//! What a desktop launch does when another process holds its state root.

use std::{
    path::{Path, PathBuf, absolute},
    time::Duration,
};

use alcove_api::{Failure, Hello, Request};
use tokio::time::{Instant, sleep};

use crate::{Client, launch::POLL};

/// How long the holder of the lock has to open its socket.
const ANSWER_TIME: Duration = Duration::from_secs(2);

#[derive(Debug, PartialEq, Eq)]
pub enum HandOver {
    /// The running host has opened its window, so this process has nothing left to do.
    Done,
    /// No host answers any more. Try the lock again, and come back here if it is still held.
    GaveWay,
}

/// Blocks, so call it outside any async runtime.
pub fn hand_over(root: &Path, files: &[PathBuf]) -> Result<HandOver, Failure> {
    let files = files.iter().map(absolute).collect::<Result<_, _>>().map_err(Failure::internal)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(Failure::internal)?.block_on(async {
        let deadline = Instant::now() + ANSWER_TIME;
        let hello = Hello { agent: false, token: None, workdir: None };
        let client = loop {
            match Client::connect(root, &hello).await? {
                Some(client) => break client,
                None if Instant::now() < deadline => sleep(POLL).await,
                None => return Ok(HandOver::GaveWay),
            }
        };
        if client.info().on_desktop || client.info().unattended {
            client.send(Request::OpenWindow { files }).await.map(|_| HandOver::Done)
        } else {
            client.quit().await.map(|()| HandOver::GaveWay)
        }
    })
}
