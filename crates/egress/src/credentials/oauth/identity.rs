//! Who signed in. A failure here only leaves the account without a name or a picture.

use alcove_contract::OauthIdentity;
use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{ACCEPT, AUTHORIZATION};
use http::{HeaderValue, Method};
use serde_json::Value;

use crate::credentials::token::{JSON, at_path, permit_token_service, service_request};
use crate::exchange::Signature;
use crate::{Egress, Policy, Secret};

const MAX_TEXT_CHARS: usize = 200;
const AVATAR_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/webp", "image/gif"];

#[derive(Default)]
pub(super) struct Person {
    pub identity: Option<String>,
    pub label: Option<String>,
    pub avatar_data_url: Option<String>,
}

pub(super) async fn look_up<P: Policy>(
    egress: &Egress,
    key: &str,
    declared: &OauthIdentity,
    token: &Secret,
    policy: &P,
) -> Option<Person> {
    let credential = permit_token_service(key, &declared.url, policy).ok();
    let bearer = Signature::new(AUTHORIZATION, "Bearer {value}", token).ok()?;
    let mut request =
        service_request(Method::GET, declared.url.as_str()).ok()?.with_signature(bearer.used_as(credential?));
    request.headers.insert(ACCEPT, HeaderValue::from_static(JSON));
    let mut response =
        egress.send(request, policy).await.ok().filter(|response| response.status().is_success())?;
    let json: Value = serde_json::from_slice(&response.bytes().await.ok()?).ok()?;

    let identity = text_at(&json, &declared.label_path);
    let label = declared
        .display_template
        .as_ref()
        .and_then(|template| fill(template, &json))
        .or_else(|| identity.clone());
    let avatar_data_url = match declared.avatar_path.as_ref().and_then(|path| at_path(&json, path)?.as_str())
    {
        Some(url) => avatar(egress, url, policy).await,
        None => None,
    };
    Some(Person { identity, label, avatar_data_url })
}

fn text_at(json: &Value, path: &str) -> Option<String> {
    match at_path(json, path)? {
        Value::String(text) if !text.is_empty() => Some(text.chars().take(MAX_TEXT_CHARS).collect()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// None if a placeholder has no value.
fn fill(template: &str, json: &Value) -> Option<String> {
    let (mut filled, mut rest) = (String::new(), template);
    while let Some((before, after)) = rest.split_once('}') {
        match before.rsplit_once('{') {
            Some((text, path)) => filled.extend([text, &text_at(json, path)?]),
            None => filled.extend([before, "}"]),
        }
        rest = after;
    }
    Some(filled + rest)
}

async fn avatar<P: Policy>(egress: &Egress, url: &str, policy: &P) -> Option<String> {
    let request = service_request(Method::GET, url).ok()?;
    let mut response =
        egress.send(request, policy).await.ok().filter(|response| response.status().is_success())?;
    let media_type = response.media_type().filter(|declared| AVATAR_TYPES.contains(&declared.as_str()))?;
    Some(format!("data:{media_type};base64,{}", BASE64_STANDARD.encode(response.bytes().await.ok()?)))
}
