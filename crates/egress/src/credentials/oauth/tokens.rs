//! An account's tokens: getting, keeping and refreshing them.

use std::sync::Arc;

use alcove_contract::{Network, Oauth, now_ms};
use serde_json::{Value, json};
use tokio::sync::OwnedMutexGuard;

use super::client::Client;
use super::declared;
use crate::credentials::token::{FORM, Token, TokenPost, TokenReply};
use crate::credentials::{CredentialError, Entry, PluginCredentials, Writer};
use crate::{Error, Policy, Secret};

const EARLY_EXPIRY_MS: u64 = 60_000;

/// An account whose token slot is locked.
struct Held {
    plugin: PluginCredentials,
    key: String,
    id: String,
    slot: OwnedMutexGuard<Option<Token>>,
}

impl PluginCredentials {
    /// A current access token, for a Node binding with `oauthSecret`.
    pub async fn access_token<P: Policy>(
        &self,
        network: &Network,
        key: &str,
        account: Option<&str>,
        policy: &P,
    ) -> Result<Secret, Error<P::Refusal>> {
        let oauth =
            declared(network, key).map_err(|_| CredentialError::NotConnected { key: key.to_owned() })?;
        Ok(self.oauth_token(key, oauth, account, policy).await?.value)
    }

    pub(in crate::credentials) async fn oauth_token<P: Policy>(
        &self,
        key: &str,
        oauth: &Oauth,
        account: Option<&str>,
        policy: &P,
    ) -> Result<Token, Error<P::Refusal>> {
        let (mut held, token) = self.hold_account(key, oauth, account).await?;
        if token.is_good() {
            return Ok(token);
        }
        let client = self.client(key, oauth).await?.filter(|client| client.issuer == token.issuer);
        let client = client.ok_or_else(|| CredentialError::Expired { key: key.to_owned() })?;
        let Some(refresh) = token.source else { return Err(held.expire().await.into()) };

        let post = token_post(
            key,
            oauth,
            &client,
            &[("grant_type", "refresh_token")],
            &[("refresh_token", &refresh)],
        );
        let sending = self.prepare_post(post, policy).await?;
        // A provider may void the old refresh token as it answers, so the answer has to be kept even if
        // the request that wanted it has timed out.
        let refreshing = tokio::spawn(async move {
            let reply = sending.await?;
            if reply.json["error"] == "invalid_grant" {
                return Err(held.expire().await.into());
            }
            let mut token = issued_token(&reply, client.issuer)?;
            token.source.get_or_insert(refresh);
            held.keep(token.clone()).await;
            Ok(token)
        });
        refreshing.await.expect("a refresh does not panic")
    }

    async fn hold_account(
        &self,
        key: &str,
        oauth: &Oauth,
        account: Option<&str>,
    ) -> Result<(Held, Token), CredentialError> {
        let named = |error: fn(String) -> CredentialError| error(key.to_owned());
        if oauth.token_broker.is_some() {
            return Err(named(|key| CredentialError::NeedsCindyAccount { key }));
        }
        let index = self.index();
        let id = account.or_else(|| index.default_account(key));
        let id = id.ok_or_else(|| named(|key| CredentialError::NotConnected { key }))?;
        index.account(key, id).ok_or_else(|| named(|key| CredentialError::UnknownAccount { key }))?;
        let entry = Entry::account(key, id);
        let mut slot = self.token_slot(&entry).lock_owned().await;

        // Whoever held the slot before may have found the account expired.
        let index = self.index();
        let stored = index.account(key, id).filter(|stored| index.is_connected(key, oauth, stored));
        let stored = stored.ok_or_else(|| named(|key| CredentialError::Expired { key }))?;
        if slot.is_none() {
            *slot = unpack(&self.read(key, &entry).await?);
        }
        let token = slot.clone().filter(|token| token.issuer == stored.issuer);
        let token = token.ok_or_else(|| named(|key| CredentialError::Expired { key }))?;
        Ok((Held { plugin: self.clone(), key: key.to_owned(), id: id.to_owned(), slot }, token))
    }
}

impl Held {
    /// None if the account was removed or connected again meanwhile, which gives it a new slot.
    async fn writer(&self) -> Option<Writer<'_>> {
        let writer = self.plugin.writer().await;
        let tokens = self.plugin.0.tokens.lock();
        let current = tokens.get(&Entry::account(&self.key, &self.id))?;
        Arc::ptr_eq(current, OwnedMutexGuard::mutex(&self.slot)).then_some(writer)
    }

    async fn keep(&mut self, token: Token) {
        let packed = pack(&token);
        *self.slot = Some(token);
        if let Some(_writer) = self.writer().await {
            // If the keychain is away, the token serves from memory and the next refresh tries again.
            let name = self.plugin.name(&Entry::account(&self.key, &self.id));
            let _ = self.plugin.keychain().set(&name, &packed).await;
        }
    }

    async fn expire(&self) -> CredentialError {
        if let Some(writer) = self.writer().await {
            // If this cannot be saved, the next request finds out the same way.
            let _ = writer
                .edit(|index| index.change_account(&self.key, &self.id, |stored| stored.expired = true));
        }
        CredentialError::Expired { key: self.key.clone() }
    }
}

pub(super) fn token_post<'a>(
    key: &'a str,
    oauth: &'a Oauth,
    client: &'a Client,
    plain: &[(&str, &str)],
    secret: &[(&'a str, &'a Secret)],
) -> TokenPost<'a> {
    let client_secret = client.secret.as_ref().map(|secret| ("client_secret", secret));
    let secret = || secret.iter().copied().chain(client_secret);
    let body = url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs(plain)
        .append_pair("client_id", &client.id)
        .extend_pairs(secret().map(|(name, value)| (name, value.expose())))
        .finish();
    TokenPost {
        key,
        url: &oauth.token_url,
        content_type: FORM,
        body,
        secrets: secret().map(|(_, value)| value).collect(),
    }
}

pub(super) fn issued_token(reply: &TokenReply, issuer: String) -> Result<Token, CredentialError> {
    let value = reply.token_at("access_token").ok_or_else(|| {
        let said: Vec<_> =
            ["error", "error_description"].iter().filter_map(|name| reply.json[name].as_str()).collect();
        reply.failure(
            if said.is_empty() { "the reply has no access_token".into() } else { said.join(": ") }.as_bytes(),
        )
    })?;
    let lifetime_ms = reply.json["expires_in"]
        .as_f64()
        .filter(|seconds| *seconds > 0.0)
        .map(|seconds| (seconds * 1000.0) as u64);
    let good_until =
        lifetime_ms.map(|lifetime| now_ms().saturating_add(lifetime).saturating_sub(EARLY_EXPIRY_MS));
    Ok(Token { value, source: reply.token_at("refresh_token"), good_until, issuer, rejected: Arc::default() })
}

/// The keychain's form of a token.
pub(super) fn pack(token: &Token) -> Secret {
    let Token { value, source, good_until, issuer, .. } = token;
    let refresh = source.as_ref().map(Secret::expose);
    Secret::new(
        json!({ "access": value.expose(), "refresh": refresh, "goodUntil": good_until, "issuer": issuer })
            .to_string(),
    )
}

fn unpack(packed: &Secret) -> Option<Token> {
    let packed: Value = serde_json::from_str(packed.expose()).ok()?;
    Some(Token {
        value: Secret::new(packed["access"].as_str()?),
        source: packed["refresh"].as_str().map(Secret::new),
        good_until: packed["goodUntil"].as_u64(),
        issuer: packed["issuer"].as_str()?.to_owned(),
        rejected: Arc::default(),
    })
}
