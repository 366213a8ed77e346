//! All that a command prints goes through here, and so reaches the terminal free of control characters.

use std::{
    fmt::{Display, Write as _},
    io::{self, Write},
    process::ExitCode,
};

use alcove_api::Failure;
use alcove_contract::text::printable;
use alcove_gateway::Outcome;
use serde::Serialize;

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

pub enum Error {
    Usage(Failure),
    Failed(Failure),
    /// Whatever was reading stdout has read enough.
    PipeClosed,
    /// The command's own output has said what is wrong.
    Reported,
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

pub fn usage(message: impl Display) -> Error {
    Error::Usage(Failure::invalid(message))
}

#[derive(Clone, Copy)]
pub enum Format {
    People,
    Json,
}

impl Format {
    /// Prints one of the two, and a newline.
    pub fn print(self, json: &(impl Serialize + ?Sized), text: impl Display) -> Result {
        let line = match self {
            Self::People => printable(&text.to_string()),
            Self::Json => json_line(json),
        };
        writeln!(io::stdout(), "{line}").map_err(|cause| match cause.kind() {
            io::ErrorKind::BrokenPipe => Error::PipeClosed,
            _ => Failure::internal(format!("Cannot write the output: {cause}.")).into(),
        })
    }

    /// For a success that has nothing more to say in JSON.
    pub fn done(self, text: impl Display) -> Result {
        self.print(&Outcome::success(()), text)
    }

    pub fn report(self, error: Error) -> ExitCode {
        let (status, failure) = match error {
            Error::PipeClosed => return ExitCode::SUCCESS,
            Error::Reported => return ExitCode::FAILURE,
            Error::Failed(failure) => (1, failure),
            Error::Usage(failure) => (2, failure),
        };
        let text = format!("error: {}", crate::show::failure(&failure));
        if matches!(self, Self::People)
            || matches!(self.print(&Outcome::failure(failure), ""), Err(Error::Failed(_)))
        {
            note(text);
        }
        ExitCode::from(status)
    }
}

/// A line on stderr.
pub fn note(text: impl Display) {
    prompt(format_args!("{text}\n"));
}

/// Text on stderr, with the cursor left after it.
pub fn prompt(text: impl Display) {
    // There is nowhere left to report a failure of this.
    let _ = io::stderr().write_all(printable(&text.to_string()).as_bytes());
}

/// JSON on one line. What a terminal would act on is escaped, which changes no value.
pub fn json_line(value: &(impl Serialize + ?Sized)) -> String {
    let json = serde_json::to_string(value).expect("output has only text for keys");
    let mut line = String::with_capacity(json.len());
    for character in json.chars() {
        match character {
            ' '..='~' => line.push(character),
            // Layout that raw JSON kept. Inside a string these are already escaped.
            '\t' | '\n' | '\r' => line.push(' '),
            _ if !printable(character.encode_utf8(&mut [0; 4])).is_empty() => line.push(character),
            _ => character.encode_utf16(&mut [0; 2]).iter().for_each(|unit| {
                let _ = write!(line, "\\u{unit:04x}");
            }),
        }
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_keeps_its_value_and_loses_its_power_over_the_terminal() {
        let text = "é界\u{1b}[2J\u{7f}\u{9b}\u{202e}\u{e0041}\n";
        let line = json_line(text);
        assert_eq!(line, r#""é界\u001b[2J\u007f\u009b\u202e\udb40\udc41\n""#);
        assert_eq!(serde_json::from_str::<String>(&line).unwrap(), text);
    }
}
