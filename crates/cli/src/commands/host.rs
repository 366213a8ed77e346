//! Reaching the host.

use std::{env, path::PathBuf, pin::pin, time::Duration};

use alcove_api::{Failure, Hello, Request, code};
use alcove_gateway::{Client, launch};
use alcove_store::StateRoot;
use serde::de::DeserializeOwned;
use tokio::time::{sleep, timeout};

use crate::output::note;

/// A request that is refused, or needs no question, is answered sooner than this.
const QUESTION_DELAY: Duration = Duration::from_millis(300);
const RESTART_POLL: Duration = Duration::from_millis(20);
const RESTART_LIMIT: Duration = Duration::from_secs(30);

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

/// A host started for `--yes` would be attended, and would mark a new state root as such for good.
pub async fn connect_for_install(yes: bool) -> Result<Client, Failure> {
    let no_host = "Alcove is not running, and --yes never starts it. Run `alcove serve --unattended` first, or leave out \
                   --yes and confirm in the window.";
    match yes {
        true => connect_if_running().await?.ok_or_else(|| Failure::new(code::HOST_UNREACHABLE, no_host)),
        false => connect().await,
    }
}

/// Returns once the host has restarted itself on that profile.
pub async fn switch_profile(client: Client, name: &str) -> Result<(), Failure> {
    // The old host may drop this connection, or any of the next, as it goes.
    match ask_user::<()>(&client, Request::SwitchProfile { name: name.to_owned() }).await {
        Err(failure) if failure.error_code != code::HOST_UNREACHABLE => return Err(failure),
        _ => {}
    }
    let restarted = async {
        while !matches!(connect_if_running().await, Ok(Some(client)) if client.info().profile == name) {
            sleep(RESTART_POLL).await;
        }
    };
    let gone = |_| Failure::new(code::HOST_UNREACHABLE, "Alcove did not come back after switching profile.");
    timeout(RESTART_LIMIT, restarted).await.map_err(gone)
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
