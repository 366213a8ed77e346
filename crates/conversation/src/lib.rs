//! Conversations with an agent over the Agent Client Protocol: its process, its transcript and its schedule.
//!
//! It knows nothing of plugins or grants.

mod agent;
mod cadence;
mod markdown;
mod process;
mod programs;
mod recording;
mod transcript;

pub use agent::{Agent, Opened, PermissionRequest, Progress, TurnOutcome, Update};
pub use cadence::next_run;
pub use markdown::parse_markdown;
pub use programs::{locate, presets};
pub use recording::Recording;
pub use transcript::Transcript;

/// The start of a text, and an ellipsis if there was more.
pub fn cut(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some(_) => text.chars().take(characters.saturating_sub(1)).chain(['…']).collect(),
        None => text.to_owned(),
    }
}
