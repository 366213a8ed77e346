//! A stored key traded for a short-lived token.

use alcove_contract::{Exchange, ExchangeContentType, now_ms};

use super::token::{FORM, JSON, Token, TokenPost, digest};
use super::{Entry, PluginCredentials};
use crate::{Error, Policy};

impl PluginCredentials {
    pub(super) async fn exchanged_token<P: Policy>(
        &self,
        key: &str,
        exchange: &Exchange,
        policy: &P,
    ) -> Result<Token, Error<P::Refusal>> {
        let stored = self.secret(key).await?;
        let issuer =
            digest(&[stored.expose(), exchange.url.as_str(), &exchange.body_format, &exchange.token_path]);
        let mut slot = self.token_slot(&Entry::secret(key)).lock_owned().await;
        if let Some(token) = slot.as_ref().filter(|token| token.issuer == issuer && token.is_good()) {
            return Ok(token.clone());
        }

        let (content_type, escaped) = match exchange.content_type {
            ExchangeContentType::Json => {
                let quoted = serde_json::Value::from(stored.expose()).to_string();
                (JSON, quoted[1..quoted.len() - 1].to_owned())
            }
            ExchangeContentType::Form => {
                (FORM, url::form_urlencoded::byte_serialize(stored.expose().as_bytes()).collect())
            }
        };
        let body = exchange.body_format.replacen("{value}", &escaped, 1);
        let post = TokenPost { key, url: &exchange.url, content_type, body, secrets: vec![&stored] };
        let sending = self.prepare_post(post, policy).await?;
        let reply = sending.await?;
        let value = reply.token_at(&exchange.token_path).ok_or_else(|| match reply.status.as_u16() {
            // This body is not shown: it may hold the token under another name.
            200..300 => reply.failure(format!("the reply has no text at {}", exchange.token_path).as_bytes()),
            300..400 => reply.failure(b"a redirect, which a key does not follow"),
            _ => reply.failure(&reply.body),
        })?;
        let good_until = Some(now_ms() + u64::from(exchange.ttl_seconds) * 1000);
        Ok(slot
            .insert(Token { value, source: Some(stored), good_until, issuer, rejected: Default::default() })
            .clone())
    }
}
