//! Carries a page's requests for its own origin to the host, and the answers back.

use std::sync::Arc;

use alcove_host::{MAX_REQUEST_BODY, Page, PageBody};
use base64::prelude::*;
use gtk::{gio, glib, prelude::*};
use http::{Request, Response, StatusCode, header::CONTENT_TYPE};
use webkit2gtk::{URISchemeRequest, URISchemeRequestExt, URISchemeResponse, URISchemeResponseExt};

/// Where `scripts/bodies.js` puts a request's body, as base64.
pub const BODY_HEADER: &str = "x-alcove-body";

/// Room for the largest body, as base64, and for ordinary headers.
const MAX_HEADER_BYTES: usize = 2 * MAX_REQUEST_BODY;

pub fn answer(request: &URISchemeRequest, page: Option<Arc<Page>>) {
    let refuse = |status| {
        let mut refusal = Response::new(PageBody::default());
        *refusal.status_mut() = status;
        finish(request, refusal);
    };
    // A request stays in the host's memory until it is answered.
    if header_bytes(request) > MAX_HEADER_BYTES {
        return refuse(StatusCode::PAYLOAD_TOO_LARGE);
    }
    let (Some(page), Some(translated)) = (page, translate(request)) else {
        return refuse(StatusCode::FORBIDDEN);
    };
    let request = request.clone();
    glib::spawn_future_local(async move { finish(&request, page.serve(translated).await) });
}

fn header_bytes(request: &URISchemeRequest) -> usize {
    let mut bytes = 0;
    if let Some(headers) = request.http_headers() {
        headers.foreach(|name, value| bytes += name.len() + value.len());
    }
    bytes
}

// Never `request.http_body()`: it segfaults on a Blob, File or FormData.
fn translate(request: &URISchemeRequest) -> Option<Request<Vec<u8>>> {
    let header = |name| request.http_headers()?.one(name);
    let body = header(BODY_HEADER).and_then(|encoded| BASE64_STANDARD.decode(encoded).ok());
    let mut builder = Request::builder().method(request.http_method()?.as_str()).uri(request.uri()?.as_str());
    if let Some(range) = header("range") {
        builder = builder.header(http::header::RANGE, range.as_str());
    }
    builder.body(body.unwrap_or_default()).ok()
}

fn finish(request: &URISchemeRequest, response: Response<PageBody>) {
    let (head, body) = response.into_parts();
    let (length, stream): (u64, gio::InputStream) = match body {
        PageBody::Bytes(bytes) => {
            (bytes.len() as u64, gio::MemoryInputStream::from_bytes(&glib::Bytes::from_owned(bytes)).upcast())
        }
        PageBody::Stream { length, reader } => (length, gio::ReadInputStream::new(reader).upcast()),
    };
    let response = URISchemeResponse::new(&stream, length as i64);
    response.set_status(head.status.as_u16().into(), head.status.canonical_reason());
    let headers = soup::MessageHeaders::new(soup::MessageHeadersType::Response);
    for (name, value) in &head.headers {
        let value = value.to_str().expect("the host writes ASCII headers");
        headers.append(name.as_str(), value);
        if name == CONTENT_TYPE {
            response.set_content_type(value);
        }
    }
    response.set_http_headers(headers);
    request.finish_with_response(&response);
}
