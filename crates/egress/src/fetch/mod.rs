//! The rules of `cindy.fetch`: what a plugin may ask for, and what it is shown.

mod reply;
mod request;
mod upload;

pub use reply::{TextReply, clean_file_name};
pub use request::{CheckedFetch, FetchMode, FetchRequest};
pub use upload::{Upload, UploadFile, UploadSource};

/// Names the field at fault and what it must be.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidFetch(String);

fn require(holds: bool, rule: &str) -> Result<(), InvalidFetch> {
    if holds { Ok(()) } else { Err(InvalidFetch(rule.to_owned())) }
}

fn require_length(field: &str, text: Option<&str>, max: usize) -> Result<(), InvalidFetch> {
    match text {
        Some(text) if text.trim().is_empty() || text.chars().count() > max => {
            Err(InvalidFetch(format!("{field} must be 1 to {max} characters, not all blank")))
        }
        _ => Ok(()),
    }
}

/// 1 to 64 letters, digits and `punctuation`.
fn is_name(text: &str, punctuation: &[u8]) -> bool {
    (1..=64).contains(&text.len())
        && text.bytes().all(|b| b.is_ascii_alphanumeric() || punctuation.contains(&b))
}

fn is_line(text: &str, max: usize) -> bool {
    text.chars().count() <= max && !text.contains(['\r', '\n'])
}
