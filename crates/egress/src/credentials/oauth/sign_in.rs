//! The authorization-code flow, from the browser to a stored account.

use std::fmt::Display;
use std::io;
use std::time::Duration;

use alcove_contract::{Network, Oauth, now_ms};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::sync::{Mutex, watch};
use url::Url;

use super::callback::Callback;
use super::client::Client;
use super::identity::{self, Person};
use super::tokens::{issued_token, pack, token_post};
use super::{Account, declared, require_declared_scopes};
use crate::credentials::index::StoredAccount;
use crate::credentials::token::{Token, permit_token_service};
use crate::credentials::{
    CredentialError, CredentialIndex, Entry, PluginCredentials, SettingsError, StoreError, Writer, new_id,
};
use crate::{Error, KeychainError, Policy, Secret};

const BROWSER_WAIT: Duration = Duration::from_secs(5 * 60);
const MAX_ACCOUNTS: usize = 8;

/// The body of `POST /oauth/<key>/connect`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ConnectOptions {
    pub scopes: Option<Vec<String>>,
    pub client_id: Option<String>,
}

/// Serialises to the `error` of a failed connect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ConnectFailure {
    NoClientConfig,
    AccountLimit,
    VaultWriteFailed,
    ListenFailed,
    Timeout,
    Cancelled,
    CallbackInvalid,
    ExchangeFailed,
    ServiceUnavailable,
    Network,
    BrokerForbidden,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConnectError {
    /// The request itself is wrong: answer with its status.
    #[error(transparent)]
    Request(#[from] SettingsError),
    /// Answer 200 with [`ConnectFailure::VaultWriteFailed`].
    #[error(transparent)]
    Keychain(#[from] KeychainError),
    /// Answer 200 with `{ok:false, error, detail}`.
    #[error("{detail}")]
    Failed { error: ConnectFailure, detail: String },
}

impl ConnectFailure {
    fn because(self, detail: impl Display) -> ConnectError {
        ConnectError::Failed { error: self, detail: detail.to_string() }
    }
}

/// One sign-in waits for the browser at a time, across all plugins.
#[derive(Default)]
pub(in crate::credentials) struct SignIns {
    started: watch::Sender<()>,
    /// Held while listening, so that a fixed port is free again before the next sign-in binds it.
    listening: Mutex<()>,
}

impl SignIns {
    async fn run_alone<T>(
        &self,
        work: impl Future<Output = Result<T, ConnectError>>,
    ) -> Result<T, ConnectError> {
        self.started.send_replace(());
        let mut newer = self.started.subscribe();
        let in_turn = async {
            let _listening = self.listening.lock().await;
            work.await
        };
        tokio::select! {
            _ = newer.changed() => Err(ConnectFailure::Cancelled.because("another sign-in was started")),
            outcome = tokio::time::timeout(BROWSER_WAIT, in_turn) => outcome
                .map_err(|_| ConnectFailure::Timeout.because("the sign-in was not finished within five minutes"))?,
        }
    }
}

impl PluginCredentials {
    /// Signs an account in. Whatever can be found wrong beforehand is reported before `open_browser` is
    /// called, which should return once the browser is launched. Dropping the future ends the sign-in.
    ///
    /// The avatar is usually on a host that the plugin does not declare, and is left out unless `policy`
    /// lets it be reached.
    pub async fn connect<P: Policy<Refusal: Display>, F: Future<Output = io::Result<()>>>(
        &self,
        network: &Network,
        key: &str,
        options: ConnectOptions,
        policy: &P,
        open_browser: impl FnOnce(Url) -> F,
    ) -> Result<Account, ConnectError> {
        let oauth = declared(network, key)?;
        let scopes = options.scopes_to_ask(oauth)?;
        let times_forgotten = self.times_forgotten();
        let client = self.ready_client(key, oauth, policy).await?;

        let (state, verifier) = (random_text(), oauth.pkce.then(|| Secret::new(random_text())));
        let in_browser = async {
            let cannot_listen = |error| {
                ConnectFailure::ListenFailed.because(format!(
                    "could not listen for the browser ({error}); close the program that holds the port"
                ))
            };
            let callback = Callback::listen(oauth.redirect_port).await.map_err(cannot_listen)?;
            let url =
                authorize_url(oauth, &client, &callback.redirect_uri, &state, scopes, verifier.as_ref());
            let opening = async {
                open_browser(url).await.map_err(|error| {
                    ConnectFailure::ServiceUnavailable.because(format!("could not open a browser ({error})"))
                })?;
                std::future::pending().await
            };
            // Some launchers return only when the browser has loaded the page, or closes.
            let delivered = tokio::select! {
                failed = opening => return failed,
                delivered = callback.wait(state.clone(), network.hosts.clone()) => delivered.map_err(cannot_listen)?,
            };
            Ok((
                delivered.map_err(|why| ConnectFailure::CallbackInvalid.because(why))?,
                callback.redirect_uri,
            ))
        };
        let (code, redirect_uri) = self.shared().sign_ins.run_alone(in_browser).await?;

        let proofs: Vec<_> = [("code", &code)]
            .into_iter()
            .chain(verifier.iter().map(|verifier| ("code_verifier", verifier)))
            .collect();
        let post = token_post(
            key,
            oauth,
            &client,
            &[("grant_type", "authorization_code"), ("redirect_uri", &redirect_uri)],
            &proofs,
        );
        let sending = self.prepare_post(post, policy).await.map_err(unreachable_service)?;
        let reply = sending.await.map_err(|error| ConnectFailure::Network.because(error))?;
        let token = issued_token(&reply, client.issuer)
            .map_err(|error| ConnectFailure::ExchangeFailed.because(error))?;
        let person = match &oauth.identity {
            Some(declared) => {
                identity::look_up(&self.shared().egress, key, declared, &token.value, policy).await
            }
            None => None,
        };

        let writer = self.writer().await;
        if times_forgotten != self.times_forgotten() {
            return Err(ConnectFailure::Cancelled.because("the plugin was uninstalled"));
        }
        writer.store_account(key, oauth, token, person.unwrap_or_default()).await
    }

    /// The client to sign in with, once it is known that the tokens can be fetched and kept.
    async fn ready_client<P: Policy<Refusal: Display>>(
        &self,
        key: &str,
        oauth: &Oauth,
        policy: &P,
    ) -> Result<Client, ConnectError> {
        if oauth.token_broker.is_some() {
            return Err(ConnectFailure::BrokerForbidden
                .because(CredentialError::NeedsCindyAccount { key: key.to_owned() }));
        }
        let client = self.client(key, oauth).await.map_err(|error| match error {
            CredentialError::Keychain(error) => error.into(),
            error => ConnectFailure::NoClientConfig.because(error),
        })?;
        let client = client.ok_or_else(|| {
            ConnectFailure::NoClientConfig.because("enter an OAuth client id in the plugin's settings")
        })?;
        permit_token_service(key, &oauth.token_url, policy).map_err(unreachable_service)?;
        self.keychain().status().await?;
        Ok(client)
    }
}

impl Writer<'_> {
    async fn store_account(
        &self,
        key: &str,
        oauth: &Oauth,
        token: Token,
        person: Person,
    ) -> Result<Account, ConnectError> {
        let index = self.plugin.index();
        // With no identity to go by, a sign-in is taken to repair a nameless account that has expired.
        let known = index.accounts_of(key).find(|(_, stored)| {
            stored.identity == person.identity
                && (person.identity.is_some() || !index.is_connected(key, oauth, stored))
        });
        let (id, created_at) = match known {
            Some((id, stored)) => (id.to_owned(), stored.created_at),
            None if index.accounts_of(key).count() < MAX_ACCOUNTS => (new_id(), now_ms()),
            None => {
                return Err(
                    ConnectFailure::AccountLimit.because("eight accounts are connected; remove one first")
                );
            }
        };
        let Person { identity, label, avatar_data_url } = person;
        let issuer = token.issuer.clone();
        let stored = StoredAccount {
            issuer,
            identity,
            label,
            avatar_data_url,
            created_at,
            expired: false,
            scope_stale: false,
        };
        let list = |index: &mut CredentialIndex| {
            index.accounts.entry(key.to_owned()).or_default().put(&id, stored.clone())
        };
        self.store(&Entry::account(key, &id), &pack(&token), list).await.map_err(|error| match error {
            StoreError::Keychain(error) => error.into(),
            error => ConnectFailure::VaultWriteFailed.because(error),
        })?;
        Ok(self.plugin.index().describe_account(key, oauth, &id, &stored))
    }
}

impl ConnectOptions {
    fn scopes_to_ask<'a>(&'a self, oauth: &'a Oauth) -> Result<&'a [String], SettingsError> {
        if self.client_id.is_some() && oauth.token_broker.is_none() {
            return Err(SettingsError::Invalid("clientId can be chosen only with tokenBroker"));
        }
        match &self.scopes {
            Some(scopes) => require_declared_scopes(oauth, scopes).map(|()| scopes.as_slice()),
            None => Ok(&oauth.scopes),
        }
    }
}

fn unreachable_service<R: Display>(error: Error<R>) -> ConnectError {
    ConnectFailure::Network.because(error)
}

fn random_text() -> String {
    BASE64_URL_SAFE_NO_PAD.encode(crate::random::<32>())
}

fn authorize_url(
    oauth: &Oauth,
    client: &Client,
    redirect_uri: &str,
    state: &str,
    scopes: &[String],
    verifier: Option<&Secret>,
) -> Url {
    let scope = scopes.join(&oauth.scope_delimiter.to_string());
    let challenge = verifier.map(|verifier| BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(verifier.expose())));
    let own = [
        ("response_type", Some("code")),
        ("client_id", Some(client.id.as_str())),
        ("redirect_uri", Some(redirect_uri)),
        ("state", Some(state)),
        ("scope", Some(scope.as_str()).filter(|scope| !scope.is_empty())),
        ("code_challenge", challenge.as_deref()),
        ("code_challenge_method", challenge.as_ref().map(|_| "S256")),
    ];
    // The manifest may add parameters, in the URL or beside it, but never one of these.
    let declared = oauth.authorize_url.query_pairs().into_owned().chain(oauth.extra_authorize_params.clone());
    let mut url = oauth.authorize_url.clone();
    url.query_pairs_mut()
        .clear()
        .extend_pairs(declared.filter(|(name, _)| own.iter().all(|(reserved, _)| reserved != name)))
        .extend_pairs(own.iter().filter_map(|(name, value)| Some((name, (*value)?))));
    url
}
