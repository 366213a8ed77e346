//! Values that the user types: `/secrets`.

use alcove_contract::{Network, SecretSource};
use serde::Serialize;

use super::error::typed;
use super::{CredentialError, Entry, PluginCredentials, SettingsError};
use crate::Secret;

/// A row of `GET /secrets`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SecretRow {
    pub key: String,
    pub saved: bool,
    /// Known once the value has been set or used, or after [`PluginCredentials::load_tails`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host_source: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host_available: Option<bool>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub managed: bool,
}

/// In these methods `node_keys` are the keys of the Node bindings that have no `oauthSecret`.
impl PluginCredentials {
    /// Runs `gh` for the vendor's own copy of a plugin, and never waits for the keychain.
    pub async fn secrets(&self, network: &Network, node_keys: &[&str], vendor_copy: bool) -> Vec<SecretRow> {
        let mut rows = Vec::new();
        for secret in &network.secrets {
            let row = self.secret_row(&secret.key);
            rows.push(match secret.source {
                SecretSource::Oauth(_) => continue,
                SecretSource::User { .. } => row,
                SecretSource::GhCli => {
                    let available = vendor_copy && self.shared().gh_cli.token().await.is_some();
                    SecretRow { host_source: Some("gh-cli"), host_available: Some(available), ..row }
                }
                SecretSource::LoginEmail => SecretRow { saved: false, tail: None, ..row },
                SecretSource::OidcToken => SecretRow { saved: false, tail: None, managed: true, ..row },
            });
        }
        rows.extend(node_keys.iter().map(|key| self.secret_row(key)));
        rows
    }

    pub async fn set_secret(
        &self,
        network: &Network,
        node_keys: &[&str],
        key: &str,
        value: &str,
    ) -> Result<(), SettingsError> {
        require_writable(network, node_keys, key)?;
        let value = Secret::new(typed(value)?);
        let list = |index: &mut super::CredentialIndex| _ = index.secrets.insert(key.to_owned());
        Ok(self.writer().await.store(&Entry::secret(key), &value, list).await?)
    }

    pub async fn remove_secret(
        &self,
        network: &Network,
        node_keys: &[&str],
        key: &str,
    ) -> Result<(), SettingsError> {
        require_writable(network, node_keys, key)?;
        Ok(self.writer().await.remove(|index| _ = index.secrets.remove(key)).await?)
    }

    /// The value that the user typed for `key`.
    pub async fn secret(&self, key: &str) -> Result<Secret, CredentialError> {
        if !self.index().has_secret(key) {
            return Err(CredentialError::Missing { key: key.to_owned() });
        }
        self.read(key, &Entry::secret(key)).await
    }

    fn secret_row(&self, key: &str) -> SecretRow {
        let saved = self.index().has_secret(key);
        let tail = saved.then(|| self.tail(&Entry::secret(key))).flatten();
        SecretRow {
            key: key.to_owned(),
            saved,
            tail,
            host_source: None,
            host_available: None,
            managed: false,
        }
    }
}

fn require_writable(network: &Network, node_keys: &[&str], key: &str) -> Result<(), SettingsError> {
    match network.secret(key).map(|secret| &secret.source) {
        Some(SecretSource::User { .. } | SecretSource::GhCli) => Ok(()),
        Some(SecretSource::LoginEmail | SecretSource::OidcToken) => Err(SettingsError::ReadOnly),
        None if node_keys.contains(&key) => Ok(()),
        None | Some(SecretSource::Oauth(_)) => Err(SettingsError::NotFound("secret")),
    }
}
