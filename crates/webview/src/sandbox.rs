//! What WebKit's bubblewrap sandbox needs from the machine.

use std::{env, ffi::OsString, fs, path::Path, process::Command};

use crate::{leftovers, libraries, processes};

/// The environment changes that WebKit needs before it starts: a value to set, or `None` to remove.
pub fn prepare_environment() -> Vec<(&'static str, Option<OsString>)> {
    // This one would override the API and run plugins with no sandbox.
    let mut changes =
        vec![("WEBKIT_DISABLE_SANDBOX_THIS_IS_DANGEROUS", None), ("WEBKIT_FORCE_SANDBOX", None)];
    // NVIDIA's driver leaves the window blank otherwise.
    if Path::new("/sys/module/nvidia").exists() && env::var_os("WEBKIT_DISABLE_DMABUF_RENDERER").is_none() {
        changes.push(("WEBKIT_DISABLE_DMABUF_RENDERER", Some("1".into())));
    }
    // Each sandbox may write to the folder that holds this path, by default the user's whole cache.
    let codecs = libraries::cache_folder().join("codecs");
    // Without the folder, GStreamer only has to list its codecs anew each time.
    let _ = fs::create_dir_all(&codecs);
    changes.push(("GST_REGISTRY", Some(codecs.join("registry.bin").into())));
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
         an AppArmor profile allows it: see docs/install.md. Elsewhere, enable unprivileged user namespaces.",
        String::from_utf8_lossy(&output.stderr).trim()
    ))
}

/// Ends every page's process and removes what its sandbox left. Call on GTK's thread just before exiting.
pub fn end_sandboxes() {
    processes::kill_renderers();
    leftovers::remove_own();
}
