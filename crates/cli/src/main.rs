//! The `alcove` command: a client of the host's control socket.

mod arguments;
mod commands;
mod input;
mod output;
mod show;

use std::{env, process::ExitCode};

use alcove_api::Failure;

use crate::{arguments::Command, output::Format};

fn main() -> ExitCode {
    let words: Vec<_> = env::args_os().collect();
    let arguments = match arguments::parse(&words) {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() && arguments::asks_for_json(&words) => {
            let message = error.to_string();
            return Format::Json.report(output::usage(message.trim_start_matches("error: ").trim_end()));
        }
        Err(error) => error.exit(),
    };
    let format = match arguments.command {
        Some(Command::Call(_)) => Format::Json,
        // Its stdout belongs to the protocol.
        Some(Command::Mcp { .. }) => Format::People,
        _ if arguments.json => Format::Json,
        _ => Format::People,
    };
    let outcome = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => {
            let outcome = runtime.block_on(commands::run(arguments, format));
            // A read of stdin may still be blocked in a thread.
            runtime.shutdown_background();
            outcome
        }
        Err(cause) => Err(Failure::internal(cause).into()),
    };
    outcome.map_or_else(|error| format.report(error), |()| ExitCode::SUCCESS)
}
