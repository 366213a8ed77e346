//! What the window, the command line and MCP ask of the host, and its answers.
//!
//! Data only. The window's TypeScript types are generated from these.

mod access;
mod agent;
mod author;
mod card;
mod event;
mod failure;
mod listener;
mod markdown;
mod market;
mod model;
mod plugin;
mod prompt;
mod request;
mod review;
mod schedule;
mod setup;
mod task;
mod task_agent;
mod transcript;
mod upkeep;
mod window;
mod worker;

pub use access::*;
pub use agent::*;
pub use author::*;
pub use card::*;
pub use event::*;
pub use failure::*;
pub use listener::*;
pub use markdown::*;
pub use market::*;
pub use model::*;
pub use plugin::*;
pub use prompt::*;
pub use request::*;
pub use review::*;
pub use schedule::*;
pub use setup::*;
pub use task::*;
pub use task_agent::*;
pub use transcript::*;
pub use upkeep::*;
pub use window::*;
pub use worker::*;
