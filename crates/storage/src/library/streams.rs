//! Chunked writes, for files too large for one message.

use std::collections::HashMap;
use std::io::Write;
use std::time::{Duration, Instant};

use alcove_store::{FileDigest, Hasher, Sha256};
use parking_lot::Mutex;
use uuid::Uuid;

use super::Library;
use super::databases::refuse_side_file;
use crate::error::{Error, Result, code};
use crate::folder::{Place, Staged};
use crate::limits::{GIB, MAX_FILE_BYTES};
use crate::path::StoredPath;

const MAX_STREAMS: usize = 16;

#[derive(Default)]
pub(super) struct Streams(Mutex<HashMap<String, Stream>>);

struct Stream {
    path: StoredPath,
    total_bytes: u64,
    sha256: Option<Sha256>,
    staged: Staged,
    received: Hasher,
    next_seq: u64,
    last_used: Instant,
}

impl Streams {
    pub fn expire(&self, idle: Duration) {
        self.0.lock().retain(|_, stream| stream.last_used.elapsed() < idle);
    }

    pub fn abort(&self, id: &str) -> bool {
        self.0.lock().remove(id).is_some()
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }
}

impl Library {
    pub(super) fn begin_stream(
        &self,
        path: StoredPath,
        total_bytes: u64,
        sha256: Option<String>,
    ) -> Result<String> {
        let sha256 = sha256.map(|hex| hex.to_ascii_lowercase().parse()).transpose();
        let sha256 = sha256.map_err(|_| Error::invalid("sha256 must be 64 hex digits."))?;
        if total_bytes > MAX_FILE_BYTES {
            let why = format!("A file can hold {} GiB at most.", MAX_FILE_BYTES / GIB);
            return Err(Error::new(code::TOO_LARGE, why));
        }
        // The commit checks again. This spares the plugin sending gigabytes first.
        refuse_side_file(&path)?;
        Place::existing_file(&self.root()?, &path)?;
        self.need_room(total_bytes)?;
        let mut streams = self.streams.0.lock();
        if streams.len() == MAX_STREAMS {
            let why = format!("{MAX_STREAMS} chunked writes are unfinished. Commit or abort one first.");
            return Err(Error::new(code::BUSY, why));
        }
        let (id, staged, received) = (Uuid::new_v4().to_string(), self.area.stage()?, Hasher::default());
        let last_used = Instant::now();
        streams.insert(
            id.clone(),
            Stream { path, total_bytes, sha256, staged, received, next_seq: 1, last_used },
        );
        Ok(id)
    }

    /// A chunk that is refused leaves the stream as it was.
    pub(super) fn append_to_stream(&self, id: &str, seq: u64, bytes: &[u8]) -> Result<()> {
        let mut streams = self.streams.0.lock();
        let stream = streams.get_mut(id).ok_or_else(unknown)?;
        if seq != stream.next_seq {
            return Err(invalid(format!("The next chunk has seq {}, not {seq}.", stream.next_seq)));
        } else if stream.received.bytes() + bytes.len() as u64 > stream.total_bytes {
            return Err(invalid(format!("This chunk goes past totalBytes, {}.", stream.total_bytes)));
        }
        self.need_room(bytes.len() as u64)?;
        if let Err(error) =
            stream.staged.file.write_all(bytes).and_then(|()| stream.received.write_all(bytes))
        {
            // Part of the chunk may be in the file.
            streams.remove(id);
            return Err(error.into());
        }
        (stream.next_seq, stream.last_used) = (seq + 1, Instant::now());
        Ok(())
    }

    /// Ends the stream, whether or not it succeeds.
    pub(super) fn commit_stream(&self, id: &str) -> Result<(StoredPath, FileDigest)> {
        let stream = self.streams.0.lock().remove(id).ok_or_else(unknown)?;
        let (digest, total) = (stream.received.finish(), stream.total_bytes);
        if digest.bytes != total {
            return Err(invalid(format!("Only {} of {total} bytes arrived. Start again.", digest.bytes)));
        } else if stream.sha256.is_some_and(|expected| expected != digest.sha256) {
            return Err(invalid("The bytes that arrived do not match sha256. Start again."));
        }
        self.publish(&self.root()?, stream.staged.finish(&[])?, &stream.path, true)?;
        Ok((stream.path, digest))
    }
}

fn invalid(why: impl Into<String>) -> Error {
    Error::new(code::STREAM_INVALID, why)
}

fn unknown() -> Error {
    invalid("There is no such stream: it has ended, or was idle for too long. Start again with writeBegin.")
}
