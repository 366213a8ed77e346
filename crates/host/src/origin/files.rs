//! The boot page and the package's files, each under a content security policy.

use alcove_contract::SafePath;
use alcove_store::ContentError;
use bytes::Bytes;
use http::{HeaderValue, Response, StatusCode, header::CONTENT_SECURITY_POLICY};
use tokio::sync::OwnedSemaphorePermit;

use super::{Answer, Exchange, JSON, storage_failure, with_body};
use crate::{PageBody, blocking, gate::Reason};

const HTML: &str = "text/html; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";

const DOCUMENT_POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; \
                               img-src 'self' data: blob: https:; media-src 'self' data: blob:; form-action 'self'";
/// A worker takes its policy from its own script. It may compile code, as plugins expect, but reach nothing.
const WORKER_POLICY: &str = "default-src 'self' data: blob: 'unsafe-eval'";

/// Keeps its place among the page's files in memory until the view has read it.
struct Held {
    bytes: Vec<u8>,
    _place: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Exchange<'_> {
    pub(super) fn boot_page(&self) -> Response<PageBody> {
        // A safe path holds nothing that HTML would need escaped.
        let entry = &self.plugin.manifest().entry;
        let page =
            format!(r#"<!doctype html><meta charset="utf-8"><body><script src="/{entry}"></script></body>"#);
        under_policy(HTML, page.into())
    }

    pub(super) async fn file(&self, path: &str) -> Answer {
        let Ok(path) = path.parse::<SafePath>() else {
            if path.split(['/', '\\']).any(|segment| segment == "..") {
                self.host
                    .refuse(self.plugin.id().as_str(), Reason::Traversal, "")
                    .field("path", path)
                    .record();
            }
            return Err(StatusCode::FORBIDDEN);
        };
        let place = self.page.files_in_memory.clone().acquire_owned().await.map_err(storage_failure)?;
        let (plugin, content_type) = (self.plugin.clone(), content_type(&path));
        match blocking(move || plugin.content.read(&path)).await {
            Ok(bytes) => Ok(under_policy(content_type, Bytes::from_owner(Held { bytes, _place: place }))),
            Err(ContentError::NotFound(_)) => Err(StatusCode::NOT_FOUND),
            Err(error) => {
                self.host.note_tampering(&self.plugin, &error);
                Err(storage_failure(error))
            }
        }
    }
}

fn under_policy(content_type: &'static str, body: Bytes) -> Response<PageBody> {
    let policy = if content_type == SCRIPT { WORKER_POLICY } else { DOCUMENT_POLICY };
    let mut response = with_body(content_type, body);
    response.headers_mut().insert(CONTENT_SECURITY_POLICY, HeaderValue::from_static(policy));
    response
}

fn content_type(path: &SafePath) -> &'static str {
    match path.extension().as_deref().unwrap_or_default() {
        "html" => HTML,
        "css" => "text/css; charset=utf-8",
        "txt" => "text/plain; charset=utf-8",
        "js" | "mjs" => SCRIPT,
        "json" => JSON,
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webp" => "image/webp",
        "svg" => "image/svg+xml",
        "ico" => "image/x-icon",
        "woff" => "font/woff",
        "woff2" => "font/woff2",
        _ => "application/octet-stream",
    }
}
