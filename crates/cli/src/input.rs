//! The text that a command is given, on stdin above all.

#[cfg_attr(unix, path = "input/unix.rs")]
#[cfg_attr(windows, path = "input/windows.rs")]
mod terminal;

use std::io::{self, IsTerminal, Read};

use crate::output::{Error, Result, prompt, usage};

const SECRET_BYTES: u64 = 64 << 10;

pub fn is_terminal() -> bool {
    io::stdin().is_terminal()
}

/// All of stdin.
pub fn text(limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    io::stdin().take(limit + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() as u64 > limit {
        return Err(usage(format!("The input is over the limit of {} KiB.", limit >> 10)));
    }
    decode(&bytes)
}

pub fn confirm(question: &str) -> Result<bool> {
    prompt(format!("{question} [y/N] "));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).map_err(unreadable)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

/// A line typed unseen on a terminal, or else all of stdin, without its final line break.
pub fn secret(label: &str) -> Result<String> {
    let value = if is_terminal() { decode(&terminal::unseen_line(label)?)? } else { text(SECRET_BYTES)? };
    match value.trim_end_matches(['\r', '\n']) {
        "" => Err(usage("Nothing was entered. Type the value when asked, or pipe it to stdin.")),
        value => Ok(value.to_owned()),
    }
}

/// As UTF-8, unless a byte order mark says otherwise.
pub fn decode(bytes: &[u8]) -> Result<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => Err(usage("The input is not UTF-8 text.")),
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    usage(format!("Cannot read stdin: {cause}."))
}
