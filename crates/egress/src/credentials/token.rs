//! What exchanged and OAuth tokens have in common: their cache, and the POST that gets one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use alcove_contract::now_ms;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderValue, Method, StatusCode};
use serde_json::Value;
use sha2::{Digest, Sha256};
use url::Url;

use super::{CredentialError, PluginCredentials};
use crate::exchange::Mask;
use crate::{BoxFuture, Credential, Error, HttpsUrl, NetError, Policy, Request, Secret};

pub(super) const FORM: &str = "application/x-www-form-urlencoded";
pub(super) const JSON: &str = "application/json";

/// Whoever holds the lock gets the token; the others wait, and then find it there.
pub(super) type TokenSlot = Arc<tokio::sync::Mutex<Option<Token>>>;

#[derive(Clone)]
pub(super) struct Token {
    pub value: Secret,
    /// What gets the next one: the user's key, or a refresh token.
    pub source: Option<Secret>,
    /// By the wall clock, which keeps running while the machine sleeps.
    pub good_until: Option<u64>,
    /// A digest of who issued it, and for what.
    pub issuer: String,
    pub rejected: Arc<AtomicBool>,
}

impl Token {
    pub(super) fn is_good(&self) -> bool {
        !self.rejected.load(Ordering::Relaxed) && self.good_until.is_none_or(|until| now_ms() < until)
    }
}

pub(super) fn digest(parts: &[&str]) -> String {
    let add =
        |hash: Sha256, part: &&str| hash.chain_update((part.len() as u64).to_be_bytes()).chain_update(part);
    hex::encode(parts.iter().fold(Sha256::new(), add).finalize())
}

/// The value at a dotted path through objects.
pub(super) fn at_path<'a>(json: &'a Value, path: &str) -> Option<&'a Value> {
    path.split('.').try_fold(json, |json, step| json.get(step))
}

/// A small request to a token, identity or avatar service.
pub(super) fn service_request(method: Method, url: &str) -> Result<Request, NetError> {
    let mut request = Request::new(method, HttpsUrl::parse(url)?);
    request.timeout = Duration::from_secs(15);
    request.max_bytes = 256 * 1024;
    Ok(request)
}

pub(super) fn permit_token_service<P: Policy>(
    key: &str,
    url: &Url,
    policy: &P,
) -> Result<Credential, Error<P::Refusal>> {
    let (credential, host) = (Credential::TokenService(key.to_owned()), url.host_str().unwrap_or_default());
    match policy.may_send(&credential, host).map_err(Error::Refused)? {
        true => Ok(credential),
        false => Err(CredentialError::Withheld { key: key.to_owned(), host: host.to_owned() }.into()),
    }
}

pub(super) struct TokenPost<'a> {
    pub key: &'a str,
    pub url: &'a Url,
    pub content_type: &'static str,
    pub body: String,
    /// The secrets in the body, to be kept out of errors.
    pub secrets: Vec<&'a Secret>,
}

pub(super) struct TokenReply {
    pub status: StatusCode,
    pub body: Vec<u8>,
    /// Null unless the body is JSON.
    pub json: Value,
    key: String,
    host: String,
    mask: Mask,
}

impl TokenReply {
    /// The non-empty string at `path` of a successful reply.
    pub(super) fn token_at(&self, path: &str) -> Option<Secret> {
        let text = at_path(&self.json, path)?.as_str()?;
        (self.status.is_success() && !text.is_empty()).then(|| Secret::new(text))
    }

    /// Masks before it cuts, as half a secret would not be recognised.
    pub(super) fn failure(&self, detail: &[u8]) -> CredentialError {
        let detail = String::from_utf8_lossy(&self.mask.apply(detail)).chars().take(200).collect();
        CredentialError::NoToken {
            key: self.key.clone(),
            host: self.host.clone(),
            status: self.status.as_u16(),
            detail,
        }
    }
}

impl PluginCredentials {
    /// Clears the request with the policy. The future that comes back sends it.
    pub(super) async fn prepare_post<P: Policy>(
        &self,
        post: TokenPost<'_>,
        policy: &P,
    ) -> Result<BoxFuture<'static, Result<TokenReply, NetError>>, Error<P::Refusal>> {
        let credential = permit_token_service(post.key, post.url, policy)?;
        let mut request = service_request(Method::POST, post.url.as_str())?;
        request.headers.insert(CONTENT_TYPE, HeaderValue::from_static(post.content_type));
        request.headers.insert(ACCEPT, HeaderValue::from_static(JSON));
        request.body = post.body.into();
        let (key, host, mut mask) = (post.key.to_owned(), request.url.host().to_owned(), Mask::default());
        post.secrets.into_iter().for_each(|secret| mask.add(secret));
        let sending = self.shared().egress.prepare_token_request(request, credential, policy).await?;
        Ok(Box::pin(async move {
            let mut response = sending.await?;
            let body = response.bytes().await?;
            let json = serde_json::from_slice(&body).unwrap_or_default();
            Ok(TokenReply { status: response.status(), body, json, key, host, mask })
        }))
    }
}
