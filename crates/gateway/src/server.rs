//! The host's control socket.

use std::{io, path::Path, sync::Arc, time::Duration};

use alcove_host::Host;
use tokio::{net::UnixStream, time::sleep};

use crate::{connection::Connection, socket};

/// Returns once the socket takes connections, and serves them for as long as the runtime lives.
/// The caller holds the state root's lock.
pub async fn serve(host: Arc<Host>, root: &Path) -> io::Result<()> {
    let listener = socket::bind(root)?;
    tokio::spawn(async move {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => drop(tokio::spawn(converse(host.clone(), stream))),
                // Out of descriptors, most likely, until another connection ends.
                Err(_) => sleep(Duration::from_millis(100)).await,
            }
        }
    });
    Ok(())
}

async fn converse(host: Arc<Host>, stream: UnixStream) -> io::Result<()> {
    socket::check_peer(&stream)?;
    let mut connection = Connection::new(stream);
    match connection.greet(|hello| Ok((host.connect(hello)?, host.info()))).await? {
        Some(session) => connection.run(|request| host.handle(&session, request), || host.events()).await,
        None => Ok(()),
    }
}
