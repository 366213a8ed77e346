//! Standard input and output, with no hop through a blocking thread where the descriptors allow it.

use std::{
    io,
    os::{
        fd::{AsFd, BorrowedFd},
        unix::net,
    },
};

use tokio::{
    io::{AsyncRead, AsyncWrite, BufReader},
    net::UnixStream,
};

type Input = Box<dyn AsyncRead + Send + Unpin>;
type Output = Box<dyn AsyncWrite + Send + Unpin>;

/// Node gives its children sockets, and most other clients give them pipes.
pub(super) fn open() -> io::Result<(BufReader<Input>, Output)> {
    let (input, output): (Input, Output) = match (socket(io::stdin().as_fd()), socket(io::stdout().as_fd())) {
        (Some(input), Some(output)) => (Box::new(register(input)?), Box::new(register(output)?)),
        _ => {
            let (input, output) = rmcp::transport::io::stdio_pipes();
            (Box::new(input), Box::new(output))
        }
    };
    // The transport's own buffer would take a system call for every 8 KiB.
    Ok((BufReader::with_capacity(256 << 10, input), output))
}

fn socket(descriptor: BorrowedFd) -> Option<net::UnixStream> {
    let stream = net::UnixStream::from(descriptor.try_clone_to_owned().ok()?);
    stream.local_addr().is_ok().then_some(stream)
}

fn register(stream: net::UnixStream) -> io::Result<UnixStream> {
    stream.set_nonblocking(true)?;
    UnixStream::from_std(stream)
}
