//! Servers that the user adds, each with its own token: `/connections`.

use alcove_contract::{Connection, HostPattern, Network};
use serde::{Deserialize, Serialize};

use super::error::typed;
use super::index::StoredConnection;
use super::{CredentialIndex, Entry, PluginCredentials, SettingsError, StoreError, new_id};
use crate::Secret;

/// A row of `GET /connections`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ConnectionsRow {
    pub key: String,
    pub label: String,
    pub max_connections: u32,
    pub connections: Vec<ConnectionInfo>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ConnectionInfo {
    pub id: String,
    pub host: String,
    pub label: Option<String>,
    pub is_default: bool,
    /// Known once the token has been set or used, or after [`PluginCredentials::load_tails`].
    pub tail: Option<String>,
}

/// The body of `POST /connections/<key>`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NewConnection {
    pub host: String,
    pub token: String,
    pub label: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AddConnectionError {
    #[error("the plugin has no such kind of connection")]
    UnknownKey,
    #[error("the host must be a bare domain such as git.example.com, with no scheme, port or wildcard")]
    InvalidHost,
    #[error("the token is blank")]
    InvalidToken,
    #[error("the label must be 1 to 64 characters")]
    InvalidLabel,
    #[error("the token is longer than 4,096 characters")]
    TokenTooLong,
    #[error("the new host was not confirmed")]
    ConfirmDenied,
    #[error("the plugin has as many connections as it may; remove one first")]
    Limit,
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl AddConnectionError {
    /// The HTTP status, and the `error` of the reply's `{ok:false}` if it has a body.
    pub fn status_and_code(&self) -> (u16, Option<&'static str>) {
        match self {
            Self::UnknownKey => (404, None),
            Self::InvalidHost => (400, Some("INVALID_HOST")),
            Self::InvalidToken => (400, Some("INVALID_TOKEN")),
            Self::InvalidLabel => (400, Some("INVALID_LABEL")),
            Self::TokenTooLong => (413, Some("TOKEN_TOO_LONG")),
            Self::ConfirmDenied => (200, Some("CONFIRM_DENIED")),
            Self::Limit => (200, Some("LIMIT")),
            Self::Store(_) => (200, Some("VAULT_WRITE_FAILED")),
        }
    }
}

impl CredentialIndex {
    /// The key and host of each connection that `network` still declares.
    pub fn connection_hosts<'a>(&'a self, network: &'a Network) -> impl Iterator<Item = (&'a str, &'a str)> {
        let keys = network.connections.iter().map(|declared| declared.key.as_str());
        keys.flat_map(|key| self.connections_of(key).map(move |(_, stored)| (key, stored.host.as_str())))
    }

    pub(super) fn connection_to(&self, key: &str, host: &str) -> Option<(&str, &StoredConnection)> {
        self.connections_of(key).find(|(_, stored)| stored.host == host)
    }

    /// The connection that `host` would replace, or None if there is room for a new one.
    fn place_for(
        &self,
        declared: &Connection,
        host: &str,
    ) -> Result<Option<(&str, &StoredConnection)>, AddConnectionError> {
        let known = self.connection_to(&declared.key, host);
        let is_full = self.connections_of(&declared.key).count() >= declared.max_connections as usize;
        if known.is_none() && is_full { Err(AddConnectionError::Limit) } else { Ok(known) }
    }
}

impl PluginCredentials {
    pub fn connections(&self, network: &Network) -> Vec<ConnectionsRow> {
        let index = self.index();
        let row = |Connection { key, label, max_connections, .. }: &Connection| ConnectionsRow {
            key: key.clone(),
            label: label.clone(),
            max_connections: *max_connections,
            connections: index
                .connections_of(key)
                .map(|(id, stored)| self.describe(&index, key, id, stored))
                .collect(),
        };
        network.connections.iter().map(row).collect()
    }

    /// `confirm` asks the user about a new host. It is called only once the keychain is known to work.
    pub async fn add_connection<F: Future<Output = bool>>(
        &self,
        network: &Network,
        key: &str,
        new: NewConnection,
        confirm: impl FnOnce(String) -> F,
    ) -> Result<ConnectionInfo, AddConnectionError> {
        let declared = declared(network, key).map_err(|_| AddConnectionError::UnknownKey)?;
        let (host, token, label) = new.check()?;
        let times_forgotten = self.times_forgotten();
        let is_new = self.index().place_for(declared, &host)?.is_none();
        if is_new {
            self.keychain().status().await.map_err(StoreError::from)?;
            if !confirm(host.clone()).await {
                return Err(AddConnectionError::ConfirmDenied);
            }
        }

        let writer = self.writer().await;
        let index = self.index();
        let (id, label) = match index.place_for(declared, &host)? {
            Some((id, known)) => (id.to_owned(), label.or_else(|| known.label.clone())),
            None if is_new && times_forgotten == self.times_forgotten() => (new_id(), label),
            None => return Err(AddConnectionError::ConfirmDenied),
        };
        let stored = StoredConnection { host, label };
        let list = |index: &mut CredentialIndex| {
            index.connections.entry(key.to_owned()).or_default().put(&id, stored.clone())
        };
        writer.store(&Entry::connection(key, &id), &token, list).await?;
        Ok(self.describe(&self.index(), key, &id, &stored))
    }

    pub async fn remove_connection(
        &self,
        network: &Network,
        key: &str,
        id: &str,
    ) -> Result<(), SettingsError> {
        declared(network, key)?;
        let unlist =
            |index: &mut CredentialIndex| index.connections.entry(key.to_owned()).or_default().remove(id);
        Ok(self.writer().await.remove(unlist).await?)
    }

    pub async fn set_default_connection(
        &self,
        network: &Network,
        key: &str,
        id: &str,
    ) -> Result<(), SettingsError> {
        declared(network, key)?;
        let writer = self.writer().await;
        self.index()
            .connections
            .get(key)
            .and_then(|roster| roster.get(id))
            .ok_or(SettingsError::NotFound("connection"))?;
        Ok(writer.edit(|index| index.connections.entry(key.to_owned()).or_default().choose(id))?)
    }

    fn describe(
        &self,
        index: &CredentialIndex,
        key: &str,
        id: &str,
        stored: &StoredConnection,
    ) -> ConnectionInfo {
        ConnectionInfo {
            id: id.to_owned(),
            host: stored.host.clone(),
            label: stored.label.clone(),
            is_default: index.connections.get(key).and_then(|roster| roster.default_id()) == Some(id),
            tail: self.tail(&Entry::connection(key, id)),
        }
    }
}

impl NewConnection {
    fn check(self) -> Result<(String, Secret, Option<String>), AddConnectionError> {
        let host = self.host.trim().to_ascii_lowercase();
        let is_domain = matches!(url::Host::parse(&host), Ok(url::Host::Domain(_)));
        if !is_domain || !host.parse().is_ok_and(|pattern: HostPattern| !pattern.is_wildcard()) {
            return Err(AddConnectionError::InvalidHost);
        }
        let token = typed(&self.token).map_err(|error| match error {
            SettingsError::TooLong => AddConnectionError::TokenTooLong,
            _ => AddConnectionError::InvalidToken,
        })?;
        let label = self.label.map(|label| label.trim().to_owned());
        if label.as_ref().is_some_and(|label| !(1..=64).contains(&label.chars().count())) {
            return Err(AddConnectionError::InvalidLabel);
        }
        Ok((host, Secret::new(token), label))
    }
}

fn declared<'a>(network: &'a Network, key: &str) -> Result<&'a Connection, SettingsError> {
    network
        .connections
        .iter()
        .find(|declared| declared.key == key)
        .ok_or(SettingsError::NotFound("kind of connection"))
}
