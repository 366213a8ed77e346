//! `alcove-app`: the one process that owns a state root. It wires the host to the desktop, and holds no rule.

mod app;
mod commands;
#[cfg(target_os = "linux")]
mod display;
mod platform;
mod protocols;
mod window;

use std::{
    env,
    path::PathBuf,
    process::{Command, ExitCode},
};

use alcove_api::Failure;
use alcove_gateway::{HandOver, desktop, hand_over, launch::become_program};
use alcove_store::{StateRoot, StoreError};
use clap::Parser;

/// How often a desktop launch tries the lock while the host that held it is leaving.
const LOCK_ATTEMPTS: usize = 5;

/// Alcove's window and host. Use the `alcove` command, which starts this when it is needed.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Run in the foreground with no window, and print `ready` once commands are taken
    #[arg(long, conflicts_with_all = ["background", "files"])]
    serve: bool,
    /// Take a terminal's answer to an install
    #[arg(long, requires = "serve")]
    unattended: bool,
    /// Run with no window until nothing needs the host
    #[arg(long, conflicts_with = "files")]
    background: bool,
    /// The profile to open, which is created if it is new
    #[arg(long)]
    profile: Option<String>,
    /// Packages to install
    files: Vec<PathBuf>,
}

impl Arguments {
    fn wants_window(&self) -> bool {
        !self.serve && !self.background
    }
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("alcove: {failure}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Arguments) -> Result<(), Failure> {
    let on_desktop = desktop::has_display();
    if arguments.wants_window() && !on_desktop {
        return Err(Failure::internal("There is no display to open a window on. Try `alcove serve`."));
    }
    let Some(root) = take_root(&arguments)? else { return Ok(()) };
    if arguments.wants_window()
        && let Err(cause) = desktop::save_environment(root.path())
    {
        eprintln!("alcove: {cause}");
    }
    if let Some(name) = &arguments.profile {
        root.profile(name)
            .and_then(|profile| root.set_current_profile(&profile))
            .map_err(Failure::internal)?;
    }
    // Before the display changes the environment, and while the program is still where it was started from.
    let mut successor = Command::new(env::current_exe().map_err(Failure::internal)?);
    let environment = Vec::from_iter(env::vars_os());
    successor.env_clear().envs(environment.clone());
    #[cfg(target_os = "linux")]
    let private_display = display::prepare(on_desktop, arguments.wants_window())?;
    let Some(mode) = app::run(root, arguments, on_desktop, environment)? else { return Ok(()) };
    #[cfg(target_os = "linux")]
    drop(private_display);
    Err(Failure::internal(format!("Alcove could not restart: {}.", become_program(successor.args(mode)))))
}

/// Nothing when a running host has the root and will do this launch's job.
fn take_root(arguments: &Arguments) -> Result<Option<StateRoot>, Failure> {
    let path = StateRoot::locate().map_err(Failure::internal)?;
    let mut attempts = 0;
    loop {
        attempts += 1;
        match StateRoot::open(&path, arguments.unattended) {
            Err(StoreError::Locked(_)) if arguments.background => return Ok(None),
            Err(StoreError::Locked(_)) if arguments.wants_window() && attempts < LOCK_ATTEMPTS => {
                if hand_over(&path, &arguments.files)? == HandOver::Done {
                    return Ok(None);
                }
            }
            opened => return opened.map(Some).map_err(Failure::internal),
        }
    }
}
