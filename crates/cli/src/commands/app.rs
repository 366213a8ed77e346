//! The commands that are a process's whole life, or end one.

use std::{ffi::OsStr, path::PathBuf, process::Command};

use alcove_api::{Failure, code};
use alcove_gateway::{desktop, launch};

use super::{absolute, host};
use crate::output::{Format, Result};

pub async fn open_window(files: &[PathBuf], profile: Option<&str>) -> Result {
    if let Some(missing) = files.iter().find(|file| !file.exists()) {
        return Err(Failure::invalid(format!("There is no file {missing:?}.")).into());
    }
    if !desktop::has_display() {
        let message = "There is no display to open the window on: neither DISPLAY nor WAYLAND_DISPLAY is set. \
            `alcove --help` lists the commands that work without one.";
        return Err(Failure::new("NO_DISPLAY", message).into());
    }
    if let Some(name) = profile
        && let Some(client) = host::connect_if_running().await?.filter(|client| client.info().on_desktop)
    {
        host::switch_profile(client, name).await?;
    }
    become_app(files.iter().map(|file| absolute(file)).collect::<Result<Vec<_>>>()?, profile)
}

pub fn serve(unattended: bool, profile: Option<&str>) -> Result {
    become_app(["--serve"].into_iter().chain(unattended.then_some("--unattended")), profile)
}

pub async fn quit(format: Format) -> Result {
    let Some(client) = host::connect_if_running().await? else {
        return format.done("Alcove is not running.");
    };
    client.quit().await?;
    format.done("Alcove has stopped.")
}

/// Returns only if it fails.
fn become_app(arguments: impl IntoIterator<Item: AsRef<OsStr>>, profile: Option<&str>) -> Result {
    let app = launch::app_path()?;
    let cause = launch::become_program(
        Command::new(&app).args(profile.map(|name| format!("--profile={name}"))).args(arguments),
    );
    Err(Failure::new(code::HOST_UNREACHABLE, format!("Cannot run {}: {cause}.", app.display())).into())
}
