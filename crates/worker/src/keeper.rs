//! The host's end of the socket to a worker's keeper.

use std::{
    io::{self, IoSliceMut},
    mem::MaybeUninit,
    os::fd::OwnedFd,
    sync::Arc,
};

use rustix::net::{self, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendFlags, Shutdown};
use tokio::{
    io::Interest,
    net::{TcpListener, TcpStream, UnixStream},
    sync::Mutex,
};

/// Dropping it kills the worker and all that it started.
pub(crate) struct Keeper(Inside);

/// A way into the network of a sandbox.
#[derive(Clone)]
pub(crate) struct Inside {
    socket: Arc<UnixStream>,
    turn: Arc<Mutex<()>>,
}

impl Keeper {
    pub fn new(socket: UnixStream) -> Self {
        Self(Inside { socket: Arc::new(socket), turn: Arc::default() })
    }

    /// From a keeper in a sandbox: the version of Landlock in force, and the broker's listener in there.
    pub async fn greeting(&self) -> io::Result<(u8, TcpListener)> {
        let (landlock, listener) = self.0.receive().await?;
        Ok((landlock, TcpListener::from_std(listener.ok_or(io::ErrorKind::UnexpectedEof)?.into())?))
    }

    pub fn inside(&self) -> Inside {
        self.0.clone()
    }

    pub fn terminate(&self) {
        let _ = self.0.order(0);
    }

    pub fn kill(&self) {
        let _ = net::shutdown(&self.0.socket, Shutdown::Write);
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.kill();
    }
}

impl Inside {
    /// Connects to a server that the worker runs on its own loopback, if there is one.
    pub async fn connect(&self, port: u16) -> Option<TcpStream> {
        let (inside, turn) = (self.clone(), self.turn.clone().lock_owned().await);
        // A task of its own, so that an abandoned answer is not taken for the next one.
        let exchange = tokio::spawn(async move {
            let _turn = turn;
            inside.order(port).ok()?;
            TcpStream::from_std(inside.receive().await.ok()?.1?.into()).ok()
        });
        exchange.await.ok()?
    }

    fn order(&self, order: u16) -> io::Result<usize> {
        Ok(net::send(&self.socket, &order.to_be_bytes(), SendFlags::NOSIGNAL)?)
    }

    async fn receive(&self) -> io::Result<(u8, Option<OwnedFd>)> {
        let receive = || {
            let (mut byte, mut space) = ([0], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))]);
            let mut control = RecvAncillaryBuffer::new(&mut space);
            net::recvmsg(
                &self.socket,
                &mut [IoSliceMut::new(&mut byte)],
                &mut control,
                RecvFlags::CMSG_CLOEXEC,
            )?;
            let socket = control.drain().find_map(|message| match message {
                RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
                _ => None,
            });
            socket.iter().try_for_each(|socket| rustix::io::ioctl_fionbio(socket, true))?;
            Ok((byte[0], socket))
        };
        self.socket.async_io(Interest::READABLE, receive).await
    }
}
