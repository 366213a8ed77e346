//! A file's bytes as text in a message.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, code};
use crate::limits::{MAX_TRANSFER_BYTES, MIB};

pub(crate) const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Encoding {
    #[default]
    Utf8,
    Base64,
}

impl Encoding {
    pub(crate) fn decode(self, content: String) -> Result<Vec<u8>> {
        let bytes = match self {
            Self::Utf8 => content.into_bytes(),
            Self::Base64 => BASE64.decode(content).map_err(|_| {
                Error::invalid(
                    "content is not base64. Send it bare, with no \"data:\" prefix or line breaks.",
                )
            })?,
        };
        check_size(bytes.len() as u64).map(|()| bytes)
    }

    pub(crate) fn encode(self, bytes: &[u8]) -> String {
        match self {
            Self::Utf8 => String::from_utf8_lossy(bytes).into_owned(),
            Self::Base64 => BASE64.encode(bytes),
        }
    }
}

/// Reads from `offset` to the end of the file, or `length` bytes if that is less.
pub(crate) fn read(mut file: File, offset: u64, length: Option<u64>) -> Result<Vec<u8>> {
    let size = file.metadata()?.len();
    let offset = offset.min(size);
    let length = length.unwrap_or(size).min(size - offset);
    check_size(length)?;
    file.seek(SeekFrom::Start(offset))?;
    let mut bytes = Vec::with_capacity(length as usize);
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn check_size(bytes: u64) -> Result<()> {
    if bytes > MAX_TRANSFER_BYTES {
        let limit = MAX_TRANSFER_BYTES / MIB;
        let why = format!("One request can carry {limit} MiB at most, not {bytes} bytes. Use smaller parts.");
        return Err(Error::new(code::TOO_LARGE, why));
    }
    Ok(())
}
