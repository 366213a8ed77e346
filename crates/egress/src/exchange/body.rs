//! Request bodies. Each can be sent again, after a redirect or a 401, without being held in memory.

use std::fs::File;
use std::io;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Empty, StreamBody};
use hyper::body::Frame;

const READ_BYTES: u64 = 128 * 1024;

pub(super) type WireBody = UnsyncBoxBody<Bytes, io::Error>;

#[derive(Clone, Default)]
pub struct Body(Vec<Piece>);

#[derive(Clone)]
enum Piece {
    Bytes(Bytes),
    File { file: Arc<File>, offset: u64, length: u64 },
}

impl<T: Into<Bytes>> From<T> for Body {
    fn from(bytes: T) -> Self {
        Self(vec![Piece::Bytes(bytes.into())])
    }
}

impl Body {
    pub(crate) fn push_text(&mut self, text: String) {
        self.0.push(Piece::Bytes(text.into()));
    }

    pub(crate) fn push_file(&mut self, file: File, length: u64) {
        let file = Arc::new(file);
        self.0.extend((0..length).step_by(READ_BYTES as usize).map(|offset| Piece::File {
            file: file.clone(),
            offset,
            length: READ_BYTES.min(length - offset),
        }));
    }

    pub(super) fn length(&self) -> u64 {
        let length = |piece: &Piece| match piece {
            Piece::Bytes(bytes) => bytes.len() as u64,
            Piece::File { length, .. } => *length,
        };
        self.0.iter().map(length).sum()
    }

    pub(super) fn to_wire(&self) -> WireBody {
        if self.length() == 0 {
            return Empty::new().map_err(io::Error::other).boxed_unsync();
        }
        let frames = stream::iter(self.0.clone()).then(|piece| async { piece.read().await.map(Frame::data) });
        StreamBody::new(frames).boxed_unsync()
    }
}

impl Piece {
    async fn read(self) -> io::Result<Bytes> {
        match self {
            Self::Bytes(bytes) => Ok(bytes),
            Self::File { file, offset, length } => {
                tokio::task::spawn_blocking(move || read_range(&file, offset, length)).await?
            }
        }
    }
}

/// Reads by position, since an abandoned attempt may still be reading the same handle.
fn read_range(file: &File, offset: u64, length: u64) -> io::Result<Bytes> {
    let mut bytes = vec![0; length as usize];
    let mut filled = 0;
    while filled < bytes.len() {
        #[cfg(unix)]
        let read_at = std::os::unix::fs::FileExt::read_at;
        #[cfg(windows)]
        let read_at = std::os::windows::fs::FileExt::seek_read;
        match read_at(file, &mut bytes[filled..], offset + filled as u64)? {
            0 => return Err(io::Error::other("a file became shorter while it was being uploaded")),
            count => filled += count,
        }
    }
    Ok(bytes.into())
}
