//! The media store. Each blob is kept once, under its hash, for as long as some plugin has a claim on it.
//!
//! ```text
//! media/blobs/<hash>
//! media/claims/<id>/<origin>/<hash>.json
//! ```

mod generated;
mod types;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use alcove_contract::PluginId;
pub use generated::picture_type;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use types::TYPES;
pub use types::{SNIFFED_BYTES, is_media, is_media_type};

use crate::digest::Hasher;
use crate::error::{Context, Result, StoreError};
use crate::profile::STAGING;
use crate::{Document, Profile, Sha256, disk};

pub const MAX_BLOB_BYTES: u64 = 256 << 20;
/// The most that one plugin may have deposited at a time.
pub const DEPOSIT_QUOTA_BYTES: u64 = 1 << 30;
/// The most that one plugin's gallery may hold.
const GALLERY_QUOTA_BYTES: u64 = 8 << 30;

const BLOBS: &str = "media/blobs";
const CLAIMS: &str = "media/claims";

/// Bytes held, for the plugins that have been counted. Every change to the store holds this lock.
pub(crate) type MediaTotals = Mutex<HashMap<(PluginId, Origin), u64>>;

/// How a plugin came by a blob.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Origin {
    /// Shown in the gallery.
    Fetched,
    /// Counts against the quota until it is released.
    Deposited,
    Attached,
}

impl Origin {
    const ALL: [Self; 3] = [Self::Fetched, Self::Deposited, Self::Attached];

    /// Attachments come from the user, and have none.
    fn quota(self) -> Option<u64> {
        match self {
            Self::Fetched => Some(GALLERY_QUOTA_BYTES),
            Self::Deposited => Some(DEPOSIT_QUOTA_BYTES),
            Self::Attached => None,
        }
    }

    fn folder(self) -> &'static str {
        match self {
            Self::Fetched => "fetched",
            Self::Deposited => "deposited",
            Self::Attached => "attached",
        }
    }
}

/// A blob, as one plugin knows it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blob {
    pub hash: Sha256,
    /// With its dot.
    pub ext: String,
    pub mime: String,
    pub bytes: u64,
    pub caption: String,
    /// Microseconds since the Unix epoch.
    time: u64,
}

#[derive(Debug)]
pub struct StoredBlob {
    pub blob: Blob,
    /// This plugin already had these bytes from this origin. What other plugins have does not show.
    pub deduplicated: bool,
}

#[derive(Clone)]
pub struct Media(Profile);

/// A blob on its way in. Dropping it leaves nothing behind.
pub struct MediaWriter {
    media: Media,
    file: NamedTempFile,
    hasher: Hasher,
    head: Vec<u8>,
}

impl Profile {
    pub fn media(&self) -> Media {
        Media(self.clone())
    }
}

impl Media {
    pub fn begin(&self) -> Result<MediaWriter> {
        let staging = self.0.join(STAGING);
        disk::ensure_folder(&staging)?;
        let file = NamedTempFile::new_in(&staging).context("write to", &staging)?;
        Ok(MediaWriter { media: self.clone(), file, hasher: Hasher::default(), head: Vec::new() })
    }

    /// `None` alike for a blob that does not exist and for one that is not this plugin's.
    pub fn open(&self, id: &PluginId, hash: Sha256) -> Result<Option<(Blob, File)>> {
        for origin in Origin::ALL {
            if let Some(blob) = self.claim(id, origin, hash).read()? {
                let path = self.blob_path(hash);
                return Ok(disk::optional(File::open(&path))
                    .context("read", &path)?
                    .map(|file| (blob, file)));
            }
        }
        Ok(None)
    }

    /// What the plugin fetched, newest first.
    pub fn gallery(&self, id: &PluginId) -> Result<Vec<Blob>> {
        let mut blobs = self.blobs(id, Origin::Fetched)?;
        blobs.sort_by_key(|blob| Reverse(blob.time));
        Ok(blobs)
    }

    /// How much of [`DEPOSIT_QUOTA_BYTES`] the plugin uses.
    pub fn deposited_bytes(&self, id: &PluginId) -> Result<u64> {
        self.total(&mut self.0.media_totals().lock(), id, Origin::Deposited)
    }

    /// Gives up a deposit. Returns whether there was one.
    pub fn release(&self, id: &PluginId, hash: Sha256) -> Result<bool> {
        let mut totals = self.0.media_totals().lock();
        let Some(blob) = self.claim(id, Origin::Deposited, hash).read()? else { return Ok(false) };
        self.disown(id, Origin::Deposited, hash)?;
        totals
            .entry((id.clone(), Origin::Deposited))
            .and_modify(|used| *used = used.saturating_sub(blob.bytes));
        Ok(true)
    }

    pub(crate) fn disown_all(&self, id: &PluginId) -> Result<()> {
        let mut totals = self.0.media_totals().lock();
        totals.retain(|(owner, _), _| owner != id);
        for origin in Origin::ALL {
            self.hashes(id, origin)?.into_iter().try_for_each(|hash| self.disown(id, origin, hash))?;
        }
        disk::remove(&self.0.folder_of(CLAIMS, id))
    }

    /// The blob goes before its last claim, so that doing this again after a crash leaves no orphan.
    fn disown(&self, id: &PluginId, origin: Origin, hash: Sha256) -> Result<()> {
        let own = self.claim(id, origin, hash);
        let mut shared = false;
        for owner in disk::list(&self.0.join(CLAIMS))?.iter().filter_map(|name| name.parse().ok()) {
            for claim in Origin::ALL.map(|origin| self.claim(&owner, origin, hash)) {
                shared = shared || (claim.path() != own.path() && disk::exists(claim.path())?);
            }
        }
        if !shared {
            disk::remove(&self.blob_path(hash))?;
        }
        disk::remove(own.path())
    }

    fn total(
        &self,
        totals: &mut HashMap<(PluginId, Origin), u64>,
        id: &PluginId,
        origin: Origin,
    ) -> Result<u64> {
        let key = (id.clone(), origin);
        if !totals.contains_key(&key) {
            totals.insert(key.clone(), self.blobs(id, origin)?.iter().map(|blob| blob.bytes).sum());
        }
        Ok(totals[&key])
    }

    fn blobs(&self, id: &PluginId, origin: Origin) -> Result<Vec<Blob>> {
        let read = |hash| match self.claim(id, origin, hash).read() {
            // One damaged claim should not cost a plugin its whole gallery, or every later deposit.
            Err(StoreError::Damaged { .. }) => None,
            claim => claim.transpose(),
        };
        self.hashes(id, origin)?.into_iter().filter_map(read).collect()
    }

    fn hashes(&self, id: &PluginId, origin: Origin) -> Result<Vec<Sha256>> {
        let names = disk::list(&self.claims_folder(id, origin))?;
        Ok(names.iter().filter_map(|name| name.strip_suffix(".json")?.parse().ok()).collect())
    }

    fn claim(&self, id: &PluginId, origin: Origin, hash: Sha256) -> Document<Blob> {
        Document::new(&self.claims_folder(id, origin), &hash.to_string())
    }

    fn claims_folder(&self, id: &PluginId, origin: Origin) -> PathBuf {
        self.0.folder_of(CLAIMS, id).join(origin.folder())
    }

    fn blob_path(&self, hash: Sha256) -> PathBuf {
        self.0.join(BLOBS).join(hash.to_string())
    }
}

impl MediaWriter {
    /// Of what has been written so far.
    pub fn hash(&self) -> Sha256 {
        self.hasher.clone().finish().sha256
    }

    pub fn is_media(&self) -> bool {
        is_media(&self.head)
    }

    /// Stores what was written as the plugin's. Its type comes from the bytes alone.
    pub fn finish(self, id: &PluginId, origin: Origin, caption: &str) -> Result<StoredBlob> {
        let Self { media, file, hasher, head } = self;
        let &(_, ext, mime) =
            TYPES.iter().find(|(matches, ..)| matches(&head)).ok_or(StoreError::NotMedia)?;
        let digest = hasher.finish();
        // The slow part, done before any lock is taken.
        disk::sync(file.path())?;

        let _installed = media.0.while_installed(id)?;
        let mut totals = media.0.media_totals().lock();
        let claim = media.claim(id, origin, digest.sha256);
        let deduplicated = claim.read()?.is_some();
        let quota = origin.quota().filter(|_| !deduplicated);
        if let Some(limit) = quota {
            let used = media.total(&mut totals, id, origin)?;
            if used + digest.bytes > limit {
                return Err(StoreError::MediaQuota { used, limit });
            }
        }

        disk::ensure_folder(&media.0.join(BLOBS))?;
        disk::persist(file, &media.blob_path(digest.sha256))?;
        let blob = Blob {
            hash: digest.sha256,
            ext: ext.into(),
            mime: mime.into(),
            bytes: digest.bytes,
            caption: caption.into(),
            time: disk::since_epoch().as_micros() as u64,
        };
        if let Err(error) = claim.write(&blob) {
            if !deduplicated {
                media.disown(id, origin, blob.hash)?;
            }
            return Err(error);
        }
        if quota.is_some() {
            totals.entry((id.clone(), origin)).and_modify(|used| *used += blob.bytes);
        }
        Ok(StoredBlob { blob, deduplicated })
    }
}

/// Writing past [`MAX_BLOB_BYTES`] fails with [`io::ErrorKind::FileTooLarge`].
impl Write for MediaWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.hasher.bytes() + bytes.len() as u64 > MAX_BLOB_BYTES {
            let message = format!("media may be at most {} MiB", MAX_BLOB_BYTES >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        let written = &bytes[..self.file.write(bytes)?];
        self.head.extend(written.iter().take(SNIFFED_BYTES - self.head.len()));
        self.hasher.write(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
