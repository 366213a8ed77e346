//! The commands that need no host.

use std::{
    fs::Permissions,
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use alcove_api::Failure;
use alcove_gateway::Outcome;
use serde_json::json;

use super::absolute;
use crate::{
    output::{Format, Result},
    show,
};

pub fn inspect(plugin: &Path, format: Format) -> Result {
    let review = alcove_host::inspect(&absolute(plugin)?)?;
    format.print(&Outcome::success(&review), show::review(&review))
}

pub fn pack(folder: &Path, output: Option<PathBuf>, format: Format) -> Result {
    let (review, bytes) = alcove_host::pack(&absolute(folder)?)?;
    let name = format!("{}-{}.cindy", review.id, for_file_name(&review.version));
    let path = write(&output.unwrap_or_else(|| folder.join(name)), &bytes)?;
    let packed = json!({
        "cindyPath": path.to_string_lossy(),
        "id": review.id,
        "name": review.name,
        "version": review.version,
        "sha256": review.sha256,
    });
    format.print(&Outcome::success(packed), path.display())
}

/// A plugin's version is any text.
fn for_file_name(version: &str) -> String {
    version.replace(|c: char| !c.is_ascii_alphanumeric() && !".-+".contains(c), "_")
}

/// Gives the absolute path.
pub fn write(path: &Path, bytes: &[u8]) -> Result<PathBuf> {
    let path = absolute(path)?;
    write_atomically(&path, bytes).map_err(|cause| {
        Failure::new("WRITE_FAILED", format!("Cannot write {}: {cause}.", path.display()))
    })?;
    Ok(path)
}

fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
