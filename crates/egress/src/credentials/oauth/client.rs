//! Which client signs in: the user's own, else the manifest's.

use alcove_contract::{Network, Oauth};

use super::declared;
use crate::Secret;
use crate::credentials::error::typed;
use crate::credentials::index::StoredClient;
use crate::credentials::token::digest;
use crate::credentials::{CredentialError, CredentialIndex, Entry, PluginCredentials, SettingsError};

pub(super) struct Client {
    pub id: String,
    pub secret: Option<Secret>,
    pub issuer: String,
}

fn token_host(oauth: &Oauth) -> &str {
    oauth.token_url.host_str().unwrap_or_default()
}

fn issuer(oauth: &Oauth, client_id: &str) -> String {
    digest(&[token_host(oauth), client_id])
}

impl CredentialIndex {
    /// A client that was entered for another token host does not count.
    pub(super) fn own_client(&self, key: &str, oauth: &Oauth) -> Option<&StoredClient> {
        self.clients
            .get(key)
            .filter(|client| client.token_host == token_host(oauth) && oauth.token_broker.is_none())
    }

    /// Who would issue a token now. None with no client.
    pub(super) fn issuer(&self, key: &str, oauth: &Oauth) -> Option<String> {
        match self.own_client(key, oauth) {
            Some(client) => Some(client.issuer.clone()),
            None => Some(issuer(oauth, oauth.client_id.as_ref()?)),
        }
    }
}

impl PluginCredentials {
    pub async fn set_client(
        &self,
        network: &Network,
        key: &str,
        id: &str,
        secret: Option<&str>,
    ) -> Result<(), SettingsError> {
        let oauth = own_client_allowed(network, key)?;
        let id = typed(id)?;
        let secret = secret.filter(|secret| !secret.trim().is_empty()).map(typed).transpose()?;
        let stored = StoredClient {
            token_host: token_host(oauth).to_owned(),
            issuer: issuer(oauth, id),
            unknown: Default::default(),
        };
        let value = Secret::new(serde_json::json!({ "id": id, "secret": secret }).to_string());
        let list = |index: &mut CredentialIndex| _ = index.clients.insert(key.to_owned(), stored);
        Ok(self.writer().await.store(&Entry::client(key), &value, list).await?)
    }

    pub async fn remove_client(&self, network: &Network, key: &str) -> Result<(), SettingsError> {
        own_client_allowed(network, key)?;
        Ok(self.writer().await.remove(|index| _ = index.clients.remove(key)).await?)
    }

    pub(super) async fn client(&self, key: &str, oauth: &Oauth) -> Result<Option<Client>, CredentialError> {
        let client = |id: &str, secret: Option<&str>| Client {
            id: id.to_owned(),
            secret: secret.map(Secret::new),
            issuer: issuer(oauth, id),
        };
        let index = self.index();
        let Some(listed) = index.own_client(key, oauth) else {
            return Ok(oauth.client_id.as_deref().map(|id| client(id, oauth.client_secret.as_deref())));
        };
        let stored = self.read(key, &Entry::client(key)).await?;
        let stored: serde_json::Value = serde_json::from_str(stored.expose()).unwrap_or_default();
        let own = stored["id"].as_str().map(|id| client(id, stored["secret"].as_str()));
        own.filter(|own| own.issuer == listed.issuer)
            .map(Some)
            .ok_or_else(|| CredentialError::Lost { key: key.to_owned() })
    }
}

fn own_client_allowed<'a>(network: &'a Network, key: &str) -> Result<&'a Oauth, SettingsError> {
    let oauth = declared(network, key)?;
    if oauth.token_broker.is_some() { Err(SettingsError::ReadOnly) } else { Ok(oauth) }
}
