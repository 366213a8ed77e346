//! What WebKit's bubblewrap sandbox needs from the machine, and what it leaves behind.

use std::{env, fs, path::Path, process::Command};

/// The environment changes that WebKit needs before it starts: a value to set, or `None` to remove.
pub fn prepare_environment() -> Vec<(&'static str, Option<&'static str>)> {
    // This one would override the API and run plugins with no sandbox.
    let mut changes =
        vec![("WEBKIT_DISABLE_SANDBOX_THIS_IS_DANGEROUS", None), ("WEBKIT_FORCE_SANDBOX", None)];
    // NVIDIA's driver leaves the window blank otherwise.
    if Path::new("/sys/module/nvidia").exists() && env::var_os("WEBKIT_DISABLE_DMABUF_RENDERER").is_none() {
        changes.push(("WEBKIT_DISABLE_DMABUF_RENDERER", Some("1")));
    }
    changes
}

/// Tries the sandbox in a child, because WebKit aborts the whole host when it cannot make one.
pub fn probe() -> Result<(), String> {
    let output = Command::new("bwrap")
        .args(["--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "true"])
        .output()
        .map_err(|error| {
            format!("Plugins need bubblewrap, which did not start ({error}). Install the bubblewrap package.")
        })?;
    if output.status.success() {
        return Ok(());
    }
    Err(format!(
        "Plugins run only in a sandbox, and this system does not let Alcove create one ({}). On Ubuntu, \
         scripts/run installs the AppArmor profile that allows it. Elsewhere, enable unprivileged user namespaces.",
        String::from_utf8_lossy(&output.stderr).trim()
    ))
}

/// Ends every plugin process and removes what its sandbox left. Call on GTK's thread just before exiting.
pub fn end_sandboxes() {
    crate::processes::kill_all();
    let ours = format!("webkit-{}-", std::process::id());
    let Ok(entries) = fs::read_dir(gtk::glib::user_runtime_dir().join(".flatpak")) else { return };
    for entry in entries.flatten().filter(|entry| entry.file_name().to_string_lossy().starts_with(&ours)) {
        let _ = fs::remove_dir_all(entry.path());
    }
}
