//! Gets GTK a display: the desktop's, or a private one where there is none, as over SSH and in CI.

use std::{
    env,
    ffi::OsString,
    io::{self, BufRead, BufReader, Write},
    path::Path,
    process::{Child, Command, Stdio},
};

use alcove_api::Failure;
use tempfile::NamedTempFile;

/// An Xvfb that no window is ever shown on. It ends by itself when the host's connection does, and must not
/// end sooner: Xlib would turn the host's exit into a failure.
pub struct PrivateDisplay {
    /// Until GTK has connected to it.
    unused_server: Option<Child>,
    _authority: NamedTempFile,
}

type Changes = Vec<(&'static str, Option<OsString>)>;

/// Must run before any other thread exists.
pub fn prepare(on_desktop: bool, with_window: bool) -> Result<Option<PrivateDisplay>, Failure> {
    let mut changes: Changes = alcove_webview::prepare_environment();
    let mut private = (!on_desktop).then(|| start_private(&mut changes)).transpose().map_err(|error| {
        Failure::internal(format!(
            "There is no display, and Xvfb did not start ({error}). Plugins need one even with no window: \
             install the xvfb package."
        ))
    })?;
    if !with_window {
        changes.extend(without_gl());
    }
    prepare_process(changes);
    gtk::init()
        .map_err(|_| Failure::internal("The display does not answer. Check DISPLAY or WAYLAND_DISPLAY."))?;
    if let Some(display) = &mut private {
        display.unused_server = None;
    }
    Ok(private)
}

#[expect(unsafe_code, reason = "GTK and WebKit read their settings from the environment alone")]
fn prepare_process(changes: Changes) {
    // SAFETY: the process has no other thread yet.
    unsafe {
        for (name, value) in changes {
            match value {
                Some(value) => env::set_var(name, value),
                None => env::remove_var(name),
            }
        }
        // Without it, network processes only take more memory.
        _ = alcove_webview::start_forker();
    }
    alcove_webview::keep_large_buffers();
}

/// Keeps the GL driver out of a host that may never draw, where it would double the memory. Each of these would
/// have it loaded: to choose an X visual, to see whether buffers can be shared, and to name the GPU.
fn without_gl() -> impl Iterator<Item = (&'static str, Option<OsString>)> {
    [
        ("GDK_GL", "disable"),
        ("WEBKIT_DISABLE_DMABUF_RENDERER", "1"),
        ("WEBKIT_WEB_RENDER_DEVICE_FILE", "/dev/dri/renderD128"),
    ]
    .into_iter()
    .filter(|(name, _)| env::var_os(name).is_none())
    .map(|(name, value)| (name, Some(value.into())))
}

fn start_private(changes: &mut Changes) -> io::Result<PrivateDisplay> {
    let authority = authority_file()?;
    let mut server = Command::new("Xvfb")
        .args(["-displayfd", "1", "-screen", "0", "640x480x24", "-nolisten", "tcp", "-terminate", "1"])
        .args(["-extension", "GLX", "-auth"])
        .arg(authority.path())
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let mut number = String::new();
    BufReader::new(server.stdout.take().expect("piped")).read_line(&mut number)?;
    changes.extend([
        ("DISPLAY", Some(format!(":{}", number.trim()).into())),
        ("XAUTHORITY", Some(authority.path().into())),
        ("GDK_BACKEND", Some("x11".into())),
        ("NO_AT_BRIDGE", Some("1".into())),
    ]);
    // Given an X display and no bus, GLib would launch a bus of its own that outlives the host.
    let has_user_bus =
        env::var_os("XDG_RUNTIME_DIR").is_some_and(|folder| Path::new(&folder).join("bus").exists());
    if env::var_os("DBUS_SESSION_BUS_ADDRESS").is_none() && !has_user_bus {
        changes.push(("DBUS_SESSION_BUS_ADDRESS", Some("disabled:".into())));
    }
    let display = PrivateDisplay { unused_server: Some(server), _authority: authority };
    if number.is_empty() { Err(io::Error::other("it exited at once")) } else { Ok(display) }
}

/// Keeps other users off the display: one Xauthority record with a random cookie, for any address and number.
fn authority_file() -> io::Result<NamedTempFile> {
    const ANY_ADDRESS: u16 = 0xffff;
    let mut file = NamedTempFile::new()?;
    file.write_all(&ANY_ADDRESS.to_be_bytes())?;
    for field in [&b""[..], b"", b"MIT-MAGIC-COOKIE-1", uuid::Uuid::new_v4().as_bytes()] {
        file.write_all(&(field.len() as u16).to_be_bytes())?;
        file.write_all(field)?;
    }
    Ok(file)
}

impl Drop for PrivateDisplay {
    fn drop(&mut self) {
        // Asked to end rather than killed, so that it removes its socket.
        if let Some(server) = &mut self.unused_server
            && let Some(pid) = rustix::process::Pid::from_raw(server.id() as i32)
        {
            let _ = rustix::process::kill_process(pid, rustix::process::Signal::TERM);
            let _ = server.wait();
        }
    }
}
