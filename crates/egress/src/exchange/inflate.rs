//! Decompression a bounded step at a time, so that a small reply cannot swell in memory.

use bytes::{Buf, Bytes};
use flate2::{Decompress, FlushDecompress, Status};
use http::HeaderMap;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH};

use crate::NetError;

const STEP_BYTES: usize = 64 * 1024;
const WINDOW_BITS: u8 = 15;

pub(super) struct Inflater {
    start: fn() -> Decompress,
    /// None between the members of a gzip stream.
    member: Option<Decompress>,
    input: Bytes,
}

impl Inflater {
    /// Takes out the headers that describe the compressed form.
    pub(super) fn for_reply(headers: &mut HeaderMap) -> Result<Option<Self>, NetError> {
        let Some(encoding) = headers.remove(CONTENT_ENCODING) else { return Ok(None) };
        let start: fn() -> Decompress = match encoding.as_bytes().to_ascii_lowercase().as_slice() {
            b"gzip" | b"x-gzip" => || Decompress::new_gzip(WINDOW_BITS),
            b"deflate" => || Decompress::new(true),
            b"br" | b"zstd" | b"compress" => {
                return Err(NetError::Encoding("the server used an encoding that was not offered".into()));
            }
            // `identity`, or a charset in the wrong header.
            _ => return Ok(None),
        };
        headers.remove(CONTENT_LENGTH);
        Ok(Some(Self { start, member: None, input: Bytes::new() }))
    }

    /// Only once `step` has asked for more.
    pub(super) fn feed(&mut self, input: Bytes) {
        self.input = input;
    }

    /// The next decoded bytes, or None when more input is needed.
    pub(super) fn step(&mut self) -> Result<Option<Bytes>, NetError> {
        if self.member.is_none() && self.input.is_empty() {
            return Ok(None);
        }
        let member = self.member.get_or_insert_with(self.start);
        let (mut output, before) = (Vec::with_capacity(STEP_BYTES), member.total_in());
        let status = member.decompress_vec(&self.input, &mut output, FlushDecompress::None);
        self.input.advance((member.total_in() - before) as usize);
        if status.map_err(|error| NetError::Encoding(error.to_string()))? == Status::StreamEnd {
            self.member = None;
        }
        Ok((!output.is_empty() || !self.input.is_empty()).then(|| output.into()))
    }

    pub(super) fn finish(&self) -> Result<(), NetError> {
        match self.member {
            Some(_) => Err(NetError::Encoding("it ends too early".into())),
            None => Ok(()),
        }
    }
}
