//! `/media/`, `/gallery` and `/library/`: what the plugin has stored, streamed and with ranges.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
};

use alcove_storage::LibraryFile;
use http::{
    Response, StatusCode,
    header::{
        ACCEPT_RANGES, CACHE_CONTROL, CONTENT_LENGTH, CONTENT_RANGE, CONTENT_SECURITY_POLICY, CONTENT_TYPE,
        RANGE, X_CONTENT_TYPE_OPTIONS,
    },
};
use serde_json::json;

use super::{Answer, Exchange, json_reply, storage_failure};
use crate::{PageBody, SCHEME, blocking, storage::LIBRARY};

/// Anything else under `media/` may be one of the package's own files.
pub(super) fn is_blob_name(name: &str) -> bool {
    name.split_once('.').is_some_and(|(hash, _)| hash.parse::<alcove_store::Sha256>().is_ok())
}

impl Exchange<'_> {
    pub(super) async fn gallery(&self) -> Response<PageBody> {
        let (media, owner, id) = (self.host.profile.media(), self.plugin.id().clone(), self.plugin.id());
        let blobs = blocking(move || media.gallery(&owner)).await.unwrap_or_default();
        let entries = blobs.iter().map(|blob| {
            json!({"src": format!("{SCHEME}://{id}/media/{}{}", blob.hash, blob.ext), "caption": blob.caption})
        });
        json_reply(entries.collect::<Vec<_>>())
    }

    pub(super) fn media(&self, name: &str) -> Answer {
        let (blob, file) = self.host.open_media(self.plugin.id(), name).ok_or(StatusCode::NOT_FOUND)?;
        self.stream(file, blob.bytes, &blob.mime, "public, max-age=31536000, immutable")
    }

    pub(super) async fn library(&self, path: &str) -> Answer {
        let plugin = self.host.permit(self.page.caller(), LIBRARY).map_err(|_| StatusCode::NOT_FOUND)?;
        let path = path.to_owned();
        let found = blocking(move || plugin.live.storage.files.library_file(&path)).await;
        let LibraryFile { file, bytes, content_type } = found.map_err(|_| StatusCode::NOT_FOUND)?;
        self.stream(file, bytes, content_type, "no-cache")
    }

    fn stream(&self, mut file: File, size: u64, content_type: &str, caching: &str) -> Answer {
        let mut response = Response::builder()
            .header(CONTENT_TYPE, content_type)
            // A stored SVG that is opened as a page must not become the plugin's code.
            .header(
                CONTENT_SECURITY_POLICY,
                "default-src 'none'; style-src 'unsafe-inline'; img-src 'self' data:",
            )
            .header(X_CONTENT_TYPE_OPTIONS, "nosniff")
            .header(ACCEPT_RANGES, "bytes")
            .header(CACHE_CONTROL, caching);
        let mut length = size;
        let asked = self.request.headers().get(RANGE).and_then(|value| value.to_str().ok());
        if let Some((first, end)) = asked.and_then(|range| byte_range(range, size)) {
            if first >= end {
                return Err(StatusCode::RANGE_NOT_SATISFIABLE);
            }
            file.seek(SeekFrom::Start(first)).map_err(storage_failure)?;
            length = end - first;
            let range = format!("bytes {first}-{}/{size}", end - 1);
            response = response.status(StatusCode::PARTIAL_CONTENT).header(CONTENT_RANGE, range);
        }
        let body = PageBody::Stream { length, reader: Box::new(file.take(length)) };
        response.header(CONTENT_LENGTH, length).body(body).map_err(storage_failure)
    }
}

/// The start and the exclusive end of a single range. A header that says anything else is ignored.
fn byte_range(header: &str, size: u64) -> Option<(u64, u64)> {
    match header.strip_prefix("bytes=")?.split_once('-')? {
        ("", suffix) => Some((size.saturating_sub(suffix.parse().ok()?), size)),
        (first, "") => Some((first.parse().ok()?, size)),
        (first, last) => Some((first.parse().ok()?, last.parse::<u64>().ok()?.saturating_add(1).min(size))),
    }
}
