//! The rules: consent, lifecycle, calls and the permission gate. No GTK.
//!
//! The window, the command line and MCP all come in through [`Host::handle`], and pages through [`Page`].

mod agents;
mod audit;
mod author;
mod bridge;
mod calls;
mod cards;
mod credentials;
mod doctor;
mod failure;
mod gate;
mod host;
mod install;
mod interactions;
mod jobs;
mod keychain;
mod listener;
mod manage;
mod markets;
mod media;
mod models;
mod network;
mod node;
mod origin;
mod pages;
mod plugin;
mod preferences;
mod profiles;
mod progress;
mod prompts;
mod requests;
mod sessions;
mod skills;
mod storage;
mod subscriptions;
mod summary;
mod tasks;
mod tickets;
mod tools;
mod trust;
pub mod watch;

pub use agents::{HttpFailure, RouteCall};
pub use author::PageUnderDevelopment;
pub use bridge::Bridge;
pub use host::{Host, Options, Outside};
pub use install::{inspect, pack};
pub use listener::Unwelcome;
pub use origin::MAX_REQUEST_BODY;
pub use pages::{Death, Delivery, PAGE_HANG_LIMIT, PAGE_MEMORY_LIMIT, Page, PageBody, PageId, Pages, SCHEME};
pub use progress::with_progress;
pub use prompts::Prompter;
pub use sessions::Session;
pub use subscriptions::{Approval, ReplyVerdict, SessionEvent, Turn, TurnEnd, UserVerdict};

/// For a fault that has nobody to be returned to and must not stop the host.
fn warn(fault: impl std::fmt::Display) {
    use std::io::Write;
    let _ = writeln!(std::io::stderr(), "alcove: {fault}");
}

/// Runs disk work off the threads that carry calls.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    joined(tokio::task::spawn_blocking(work)).await
}

/// Runs a change to its end even if whoever asked for it stops waiting.
async fn uninterrupted<T: Send + 'static>(change: impl Future<Output = T> + Send + 'static) -> T {
    joined(tokio::spawn(change)).await
}

async fn joined<T>(task: tokio::task::JoinHandle<T>) -> T {
    task.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
