//! `/media/` and `/gallery`: the plugin's own part of the media store.

use std::io::{Read, Seek, SeekFrom};

use http::{
    Response, StatusCode,
    header::{
        ACCEPT_RANGES, CACHE_CONTROL, CONTENT_LENGTH, CONTENT_RANGE, CONTENT_TYPE, RANGE,
        X_CONTENT_TYPE_OPTIONS,
    },
};
use serde_json::json;

use super::{Answer, Exchange, json_reply, storage_failure};
use crate::{PageBody, SCHEME, blocking};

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
        let (blob, mut file) = self.host.open_media(self.plugin.id(), name).ok_or(StatusCode::NOT_FOUND)?;
        let mut response = Response::builder()
            .header(CONTENT_TYPE, &blob.mime)
            .header(X_CONTENT_TYPE_OPTIONS, "nosniff")
            .header(ACCEPT_RANGES, "bytes")
            .header(CACHE_CONTROL, "public, max-age=31536000, immutable");
        let mut length = blob.bytes;
        let asked = self.request.headers().get(RANGE).and_then(|value| value.to_str().ok());
        if let Some((first, end)) = asked.and_then(|range| byte_range(range, blob.bytes)) {
            if first >= end {
                return Err(StatusCode::RANGE_NOT_SATISFIABLE);
            }
            file.seek(SeekFrom::Start(first)).map_err(storage_failure)?;
            length = end - first;
            let range = format!("bytes {first}-{}/{}", end - 1, blob.bytes);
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
