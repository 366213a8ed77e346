//! OAuth clients and accounts: `/oauth`.

mod callback;
mod client;
mod identity;
mod sign_in;
mod tokens;

use alcove_contract::{Network, Oauth, SecretSource};
use serde::Serialize;
pub(super) use sign_in::SignIns;
pub use sign_in::{ConnectError, ConnectFailure, ConnectOptions};

use super::index::StoredAccount;
use super::{CredentialIndex, PluginCredentials, SettingsError};

/// A row of `GET /oauth`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OauthRow {
    pub key: String,
    pub client_configured: bool,
    pub client_custom: bool,
    pub accounts: Vec<Account>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Account {
    pub id: String,
    pub label: Option<String>,
    pub status: AccountStatus,
    pub is_default: bool,
    /// Milliseconds since 1970.
    pub created_at: u64,
    pub avatar_data_url: Option<String>,
    pub scope_stale: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum AccountStatus {
    Connected,
    Expired,
}

impl CredentialIndex {
    /// Whether the OAuth secret `key` has a client, and an account that is connected through it.
    pub fn has_account(&self, network: &Network, key: &str) -> bool {
        declared(network, key)
            .is_ok_and(|oauth| self.accounts_of(key).any(|(_, stored)| self.is_connected(key, oauth, stored)))
    }

    /// A change of client or of token host ends a sign-in as surely as the provider does.
    fn is_connected(&self, key: &str, oauth: &Oauth, stored: &StoredAccount) -> bool {
        !stored.expired && self.issuer(key, oauth).as_ref() == Some(&stored.issuer)
    }

    fn default_account(&self, key: &str) -> Option<&str> {
        self.accounts.get(key)?.default_id()
    }

    fn account(&self, key: &str, id: &str) -> Option<&StoredAccount> {
        self.accounts.get(key)?.get(id)
    }

    fn change_account(&mut self, key: &str, id: &str, change: impl FnOnce(&mut StoredAccount)) {
        if let Some(stored) = self.accounts.get_mut(key).and_then(|roster| roster.get_mut(id)) {
            change(stored);
        }
    }

    fn describe_account(&self, key: &str, oauth: &Oauth, id: &str, stored: &StoredAccount) -> Account {
        Account {
            id: id.to_owned(),
            label: stored.label.clone(),
            status: if self.is_connected(key, oauth, stored) {
                AccountStatus::Connected
            } else {
                AccountStatus::Expired
            },
            is_default: self.default_account(key) == Some(id),
            created_at: stored.created_at,
            avatar_data_url: stored.avatar_data_url.clone(),
            scope_stale: stored.scope_stale,
        }
    }
}

impl PluginCredentials {
    pub fn oauth(&self, network: &Network) -> Vec<OauthRow> {
        let index = self.index();
        let row = |key: &str| {
            let oauth = declared(network, key).ok()?;
            Some(OauthRow {
                key: key.to_owned(),
                client_configured: index.issuer(key, oauth).is_some(),
                client_custom: index.own_client(key, oauth).is_some(),
                accounts: index
                    .accounts_of(key)
                    .map(|(id, stored)| index.describe_account(key, oauth, id, stored))
                    .collect(),
            })
        };
        network.secrets.iter().filter_map(|secret| row(&secret.key)).collect()
    }

    pub async fn remove_account(&self, network: &Network, key: &str, id: &str) -> Result<(), SettingsError> {
        declared(network, key)?;
        Ok(self
            .writer()
            .await
            .remove(|index| index.accounts.entry(key.to_owned()).or_default().remove(id))
            .await?)
    }

    pub async fn set_default_account(
        &self,
        network: &Network,
        key: &str,
        id: &str,
    ) -> Result<(), SettingsError> {
        declared(network, key)?;
        let writer = self.writer().await;
        self.index().account(key, id).ok_or(SettingsError::NotFound("account"))?;
        Ok(writer.edit(|index| index.accounts.entry(key.to_owned()).or_default().choose(id))?)
    }

    /// Marks the default account as `scopeStale`, until it is connected again.
    pub async fn flag_insufficient_scopes(
        &self,
        network: &Network,
        key: &str,
        scopes: &[String],
    ) -> Result<(), SettingsError> {
        require_declared_scopes(declared(network, key)?, scopes)?;
        let writer = self.writer().await;
        let index = self.index();
        let Some(id) = index.default_account(key) else { return Ok(()) };
        Ok(writer.edit(|index| index.change_account(key, id, |stored| stored.scope_stale = true))?)
    }
}

fn declared<'a>(network: &'a Network, key: &str) -> Result<&'a Oauth, SettingsError> {
    match network.secret(key).map(|secret| &secret.source) {
        Some(SecretSource::Oauth(oauth)) => Ok(oauth),
        _ => Err(SettingsError::NotFound("OAuth secret")),
    }
}

fn require_declared_scopes(oauth: &Oauth, scopes: &[String]) -> Result<(), SettingsError> {
    let valid = (1..=320).contains(&scopes.len()) && scopes.iter().all(|scope| oauth.scopes.contains(scope));
    valid.then_some(()).ok_or(SettingsError::Invalid("scopes must be one or more of the declared scopes"))
}
