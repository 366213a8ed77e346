//! Reaching the host.

use std::{env, path::PathBuf, pin::pin, time::Duration};

use alcove_api::{Failure, Hello, Request};
use alcove_gateway::{Client, launch};
use alcove_store::StateRoot;
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use crate::output::note;

/// A request that is refused, or needs no question, is answered sooner than this.
const QUESTION_DELAY: Duration = Duration::from_millis(300);

pub fn root() -> Result<PathBuf, Failure> {
    StateRoot::locate().map_err(Failure::internal)
}

/// A folder that was deleted, or whose name JSON cannot carry, counts as none.
pub fn current_folder() -> Option<PathBuf> {
    env::current_dir().ok().filter(|folder| folder.to_str().is_some())
}

/// Starts the host if it is not running.
pub async fn connect() -> Result<Client, Failure> {
    launch::connect_or_start(&root()?, &hello()).await
}

pub async fn connect_if_running() -> Result<Option<Client>, Failure> {
    Client::connect(&root()?, &hello()).await
}

/// For a request that may wait for the user's answer in the window.
pub async fn ask_user<T: DeserializeOwned>(client: &Client, request: Request) -> Result<T, Failure> {
    let mut reply = pin!(client.ask(request));
    if client.info().on_desktop && !client.info().unattended {
        match timeout(QUESTION_DELAY, &mut reply).await {
            Ok(reply) => return reply,
            Err(_) => note("Waiting for your answer in Alcove's window."),
        }
    }
    reply.await
}

fn hello() -> Hello {
    Hello { agent: false, token: None, workdir: current_folder() }
}
