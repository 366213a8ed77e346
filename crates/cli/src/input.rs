//! What a command reads from stdin.

use std::io::{self, BufRead, IsTerminal, Read};

use alcove_api::{Failure, code};
use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, tcgetattr, tcsetattr};

use crate::output::{Error, Result, note, prompt, usage};

const SECRET_BYTES: u64 = 64 << 10;

pub fn is_terminal() -> bool {
    io::stdin().is_terminal()
}

/// All of stdin, as UTF-8 unless a byte order mark says otherwise.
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
    let value = if is_terminal() { decode(&unseen_line(label)?)? } else { text(SECRET_BYTES)? };
    match value.trim_end_matches(['\r', '\n']) {
        "" => Err(usage("Nothing was entered. Type the value when asked, or pipe it to stdin.")),
        value => Ok(value.to_owned()),
    }
}

fn unseen_line(label: &str) -> Result<Vec<u8>> {
    let stdin = io::stdin();
    let usual = tcgetattr(&stdin).map_err(unreadable)?;
    // The interrupt key ends the line instead of the process, which would leave the echo off.
    let interrupt = usual.special_codes[SpecialCodeIndex::VINTR];
    let mut unseen = usual.clone();
    unseen.local_modes.remove(LocalModes::ECHO | LocalModes::ISIG);
    unseen.special_codes[SpecialCodeIndex::VEOL] = interrupt;
    tcsetattr(&stdin, OptionalActions::Now, &unseen).map_err(unreadable)?;

    prompt(format!("{label}: "));
    let line = stdin.lock().fill_buf().map(<[u8]>::to_vec);
    // Flushing keeps the rest of a pasted secret from reaching the shell.
    tcsetattr(&stdin, OptionalActions::Flush, &usual).map_err(unreadable)?;
    note("");

    let line = line.map_err(unreadable)?;
    stdin.lock().consume(line.len());
    if line.last() == Some(&interrupt) {
        return Err(Failure::new(code::CANCELLED, "Cancelled.").into());
    }
    Ok(line)
}

fn decode(bytes: &[u8]) -> Result<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => Err(usage("The input is not UTF-8 text.")),
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    usage(format!("Cannot read stdin: {cause}."))
}
