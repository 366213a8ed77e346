//! Where the control socket is, and who may use it.

use std::{
    fs::{self, File, Permissions},
    io,
    os::{
        fd::AsRawFd,
        unix::{fs::PermissionsExt, net::SocketAddr},
    },
    path::{Path, PathBuf},
};

use tokio::net::{UnixListener, UnixStream};

const NAME: &str = "control.sock";

/// The caller holds the root's lock, so a socket that is already there is a dead host's.
pub(crate) fn bind(root: &Path) -> io::Result<UnixListener> {
    let address = Address::of(root)?;
    match fs::remove_file(&address.path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let listener = UnixListener::bind(&address.path)?;
    fs::set_permissions(&address.path, Permissions::from_mode(0o600))?;
    Ok(listener)
}

pub(crate) async fn connect(root: &Path) -> io::Result<UnixStream> {
    let address = Address::of(root)?;
    let stream = UnixStream::connect(&address.path).await?;
    check_peer(&stream)?;
    Ok(stream)
}

/// Both ends check: a client sends secrets, and a host takes orders.
pub(crate) fn check_peer(stream: &UnixStream) -> io::Result<()> {
    if stream.peer_cred()?.uid() == rustix::process::geteuid().as_raw() {
        Ok(())
    } else {
        Err(io::Error::new(io::ErrorKind::PermissionDenied, "the socket belongs to another user"))
    }
}

/// A socket's address holds about a hundred bytes, so a longer path is reached through an open folder.
struct Address {
    path: PathBuf,
    _folder: Option<File>,
}

impl Address {
    fn of(root: &Path) -> io::Result<Self> {
        let path = root.join(NAME);
        if SocketAddr::from_pathname(&path).is_ok() {
            return Ok(Self { path, _folder: None });
        }
        let folder = File::open(root)?;
        Ok(Self {
            path: format!("/proc/self/fd/{}/{NAME}", folder.as_raw_fd()).into(),
            _folder: Some(folder),
        })
    }
}
