use std::collections::BTreeMap;
use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue, Method};
use serde::Deserialize;

use super::upload::{BlobUpload, DirectoryUpload};
use super::{InvalidFetch, Upload, is_line, is_name, require, require_length};
use crate::{HttpsUrl, Request};

const MAX_HEADERS: usize = 16;
const MAX_BODY_BYTES: usize = 256 * 1024;
const DROPPED_HEADERS: &[&str] = &[
    "authorization",
    "connection",
    "content-length",
    "cookie",
    "host",
    "origin",
    "referer",
    "set-cookie",
    "transfer-encoding",
    "upgrade",
];

/// The argument of `cindy.fetch`, as the plugin wrote it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FetchRequest {
    url: String,
    method: Option<String>,
    headers: Option<BTreeMap<String, String>>,
    body: Option<String>,
    #[serde(rename = "as")]
    mode: Option<String>,
    timeout_ms: Option<f64>,
    call_id: Option<String>,
    auth_account: Option<String>,
    label: Option<String>,
    save_to: Option<SaveTo>,
    upload: Option<BlobUpload>,
    upload_dir: Option<DirectoryUpload>,
}

#[derive(Deserialize)]
struct SaveTo {
    token: String,
    filename: Option<String>,
}

/// What becomes of a 2xx body. Any other is read as text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FetchMode {
    Text,
    Media { label: Option<String> },
    File { token: String, filename: Option<String> },
}

pub struct CheckedFetch {
    pub request: Request,
    pub mode: FetchMode,
    /// If present, open the files that it names and [`Upload::attach`] them to the request.
    pub upload: Option<Upload>,
    pub call_id: Option<String>,
    pub auth_account: Option<String>,
}

impl FetchRequest {
    pub fn check(self) -> Result<CheckedFetch, InvalidFetch> {
        let url = HttpsUrl::parse(&self.url).map_err(|error| InvalidFetch(error.to_string()))?;
        let name = self.method.as_deref().unwrap_or("GET");
        let methods = [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE];
        let method = methods.into_iter().find(|method| method == name).ok_or_else(|| {
            InvalidFetch("method must be GET, POST, PUT, PATCH or DELETE, in upper case".into())
        })?;
        require_length("callId", self.call_id.as_deref(), 128)?;
        require_length("authAccount", self.auth_account.as_deref(), 64)?;
        require_length("label", self.label.as_deref(), 200)?;
        let mode = check_mode(self.mode.as_deref(), self.label, self.save_to)?;

        let upload = match (self.upload, self.upload_dir) {
            (None, None) => None,
            (Some(blobs), None) => Some(blobs.check()?),
            (None, Some(directory)) => Some(directory.check()?),
            (Some(_), Some(_)) => return Err(InvalidFetch("give upload or uploadDir, not both".into())),
        };
        if upload.is_some() {
            require(method == Method::POST, "an upload needs method POST")?;
            require(self.body.is_none(), "an upload cannot have a body; put text in its fields")?;
            require(!matches!(mode, FetchMode::Media { .. }), "an upload cannot use as:\"media\"")?;
        }

        let mut request = Request::new(method, url);
        request.headers = check_headers(self.headers.unwrap_or_default())?;
        if let Some(body) = self.body {
            require(request.method != Method::GET, "a GET request cannot have a body")?;
            require(
                body.len() <= MAX_BODY_BYTES,
                "body is over 256 KiB; send files with upload or uploadDir",
            )?;
            request.body = body.into();
        }
        let is_transfer = mode != FetchMode::Text || upload.is_some();
        let (default_ms, max_ms) = if is_transfer { (120_000.0, 300_000.0) } else { (30_000.0, 60_000.0) };
        request.timeout =
            Duration::from_millis(self.timeout_ms.unwrap_or(default_ms).clamp(1000.0, max_ms) as u64);
        Ok(CheckedFetch { request, mode, upload, call_id: self.call_id, auth_account: self.auth_account })
    }
}

fn check_mode(
    mode: Option<&str>,
    label: Option<String>,
    save_to: Option<SaveTo>,
) -> Result<FetchMode, InvalidFetch> {
    let rule = match (mode.unwrap_or("text"), save_to) {
        ("text", None) => return Ok(FetchMode::Text),
        ("media", None) => return Ok(FetchMode::Media { label }),
        ("file", Some(SaveTo { token, filename })) => {
            require_length("saveTo.filename", filename.as_deref(), 128)?;
            return Ok(FetchMode::File { token, filename });
        }
        ("file", None) => "as:\"file\" needs saveTo with the token of a save ticket",
        ("text" | "media", Some(_)) => "saveTo needs as:\"file\"",
        _ => "as must be \"text\", \"media\" or \"file\"",
    };
    Err(InvalidFetch(rule.into()))
}

fn check_headers(given: BTreeMap<String, String>) -> Result<HeaderMap, InvalidFetch> {
    require(given.len() <= MAX_HEADERS, "headers has more than 16 entries")?;
    let mut headers = HeaderMap::new();
    for (name, value) in given {
        let name = HeaderName::try_from(&name).ok().filter(|_| is_name(&name, b"-"));
        let name =
            name.ok_or_else(|| InvalidFetch("a header name must be 1 to 64 letters, digits or -".into()))?;
        let value = HeaderValue::from_bytes(value.trim().as_bytes()).ok().filter(|_| is_line(&value, 2048));
        let value = value.ok_or_else(|| {
            InvalidFetch(format!("header {name} must be one line of text of up to 2,048 characters"))
        })?;
        let text = name.as_str();
        if !DROPPED_HEADERS.contains(&text) && !text.starts_with("sec-") && !text.starts_with("proxy-") {
            headers.insert(name, value);
        }
    }
    Ok(headers)
}
