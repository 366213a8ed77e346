//! A zip archive whose structure and names have been checked.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;

use alcove_contract::limits::NODE_PACKAGE;
use flate2::Crc;
use flate2::bufread::DeflateDecoder;
use zip::read::{ArchiveOffset, Config};
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::names::{self, Name};
use super::{PackageError, Totals};

/// Several times what the most entries allowed take up. It keeps a directory of a million entries
/// from being parsed before it is refused.
const MAX_HEADER_BYTES: usize = 2 << 20;
const END_RECORD_BYTES: usize = 22;
const FILE_TYPE: u32 = 0o170_000;
const REGULAR: u32 = 0o100_000;
const FOLDER: u32 = 0o040_000;

pub(crate) struct Archive {
    pub bytes: Vec<u8>,
    pub files: BTreeMap<String, Entry>,
    /// Parents sort before their children.
    pub folders: BTreeSet<String>,
    pub(super) totals: Totals,
}

pub(crate) struct Entry {
    /// The unpacked size. Inflating holds the data to it.
    pub bytes: u64,
    pub mode: u32,
    data: Range<usize>,
    deflated: bool,
    crc: u32,
}

/// Execute bits survive; set-id, sticky and write by others do not.
pub(super) fn safe_mode(mode: u32) -> u32 {
    mode & 0o755 | 0o600
}

impl Archive {
    pub(super) fn parse(bytes: Vec<u8>) -> Result<Self, PackageError> {
        let mut totals = Totals { archive_bytes: bytes.len() as u64, ..Totals::default() };
        totals.check(NODE_PACKAGE)?;
        check_magic(&bytes)?;
        let mut entries = read_entries(&bytes)?;
        totals.entries = entries.len();
        totals.unpacked_bytes = entries.iter().fold(0, |sum, (_, entry)| entry.bytes.saturating_add(sum));
        totals.check(NODE_PACKAGE)?;

        names::strip_wrapper(&mut entries);
        let folders = names::check(entries.iter().map(|(name, _)| name))?;
        let files =
            entries.into_iter().filter(|(name, _)| !name.is_folder).map(|(name, entry)| (name.path, entry));
        Ok(Self { bytes, files: files.collect(), folders, totals })
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>, PackageError> {
        let mut bytes = Vec::new();
        self.inflate(path, |piece| {
            bytes.extend(piece);
            Ok::<_, PackageError>(())
        })?;
        Ok(bytes)
    }

    /// Hands a file to `sink` piece by piece, and never more of it than its entry declares.
    pub fn inflate<E: From<PackageError>>(
        &self,
        path: &str,
        mut sink: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let entry = &self.files[path];
        let data = &self.bytes[entry.data.clone()];
        let mut reader: Box<dyn Read> =
            if entry.deflated { Box::new(DeflateDecoder::new(data)) } else { Box::new(data) };
        let corrupt = || PackageError::Corrupt(format!("{path:?} does not match its checksum"));
        let mut buffer = vec![0; entry.bytes.min(256 << 10) as usize + 1];
        let (mut crc, mut left) = (Crc::new(), entry.bytes);
        loop {
            let count = reader.read(&mut buffer).map_err(|_| corrupt())?;
            if count == 0 {
                return if left == 0 && crc.sum() == entry.crc { Ok(()) } else { Err(corrupt().into()) };
            }
            left = left.checked_sub(count as u64).ok_or_else(|| PackageError::Bomb(path.into()))?;
            crc.update(&buffer[..count]);
            sink(&buffer[..count])?;
        }
    }
}

fn check_magic(bytes: &[u8]) -> Result<(), PackageError> {
    Err(PackageError::NotAZip(match bytes {
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => return Ok(()),
        [] => "an empty file",
        [0x1f, 0x8b, ..] => "a gzip file, probably a .tar.gz",
        _ if infer::archive::is_tar(bytes) => "a tar archive",
        _ => "not one",
    }))
}

fn read_entries(bytes: &[u8]) -> Result<Vec<(Name, Entry)>, PackageError> {
    let corrupt = |error: ZipError| PackageError::Corrupt(error.to_string());
    let budget = Cell::new(MAX_HEADER_BYTES);
    let reader = Metered { cursor: Cursor::new(bytes), budget: &budget };
    let mut zip = match ZipArchive::with_config(Config { archive_offset: ArchiveOffset::Known(0) }, reader) {
        Ok(zip) => zip,
        Err(_) if !has_end_record(bytes) => return Err(PackageError::Truncated),
        Err(_) if budget.get() == 0 => return Err(PackageError::TooManyEntries(NODE_PACKAGE.entries)),
        Err(error) => return Err(corrupt(error)),
    };
    if zip.has_duplicate_names() {
        return Err(PackageError::Duplicate);
    }

    // Each local header is read a few times from here on.
    budget.set(4 * MAX_HEADER_BYTES);
    let mut entries = Vec::new();
    for index in 0..zip.len() {
        let file = zip.by_index_raw(index).map_err(corrupt)?;
        let Some(name) = Name::parse(&file.name().map_err(corrupt)?)? else { continue };
        let mode = file.unix_mode().filter(|&mode| mode != 0).unwrap_or(0o644);
        if ![0, REGULAR, FOLDER].contains(&(mode & FILE_TYPE)) {
            return Err(PackageError::Link(name.path));
        }
        if file.encrypted() {
            return Err(PackageError::Encrypted(name.path));
        }
        let deflated = match file.compression() {
            CompressionMethod::Deflated => true,
            CompressionMethod::Stored => false,
            _ => return Err(PackageError::Compression(name.path)),
        };
        let data = file
            .data_start()
            .map(|start| start as usize..start.saturating_add(file.compressed_size()) as usize);
        let data = data.filter(|data| data.end <= bytes.len()).ok_or(PackageError::Truncated)?;
        entries.push((
            name,
            Entry { bytes: file.size(), mode: safe_mode(mode), data, deflated, crc: file.crc32() },
        ));
        Totals { entries: entries.len(), ..Totals::default() }.check(NODE_PACKAGE)?;
    }
    // Overlapping or hidden entries would show another tool other files than the ones installed.
    zip.validate_header_consistency().map_err(corrupt)?;
    Ok(entries)
}

/// The end record comes last, but for a comment of at most 65,535 bytes.
fn has_end_record(bytes: &[u8]) -> bool {
    bytes.windows(END_RECORD_BYTES).rev().take(1 << 16).any(|record| record.starts_with(b"PK\x05\x06"))
}

/// Ends early once its budget of bytes has been read.
struct Metered<'a> {
    cursor: Cursor<&'a [u8]>,
    budget: &'a Cell<usize>,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let allowed = buffer.len().min(self.budget.get());
        let count = self.cursor.read(&mut buffer[..allowed])?;
        self.budget.update(|budget| budget - count);
        Ok(count)
    }
}

impl Seek for Metered<'_> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.cursor.seek(position)
    }
}
