use serde::{Deserialize, Serialize};

use crate::{Manifest, SecretSource};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    pub requires: Vec<SetupGroup>,
}

/// Satisfied when any one of its items is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SetupGroup {
    pub any_of: Vec<SetupItem>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum SetupItem {
    /// A `user` or `oauth` network secret, or a Node binding with a value of its own.
    Secret {
        key: String,
    },
    Connection {
        key: String,
    },
    /// A top-level key of the plugin's settings store.
    Kv {
        key: String,
        label: String,
    },
}

impl Manifest {
    /// The plugin is ready when every group is satisfied. With no `setup`, any one credential will do.
    pub fn setup_groups(&self) -> Vec<SetupGroup> {
        if let Some(setup) = &self.setup {
            return setup.requires.clone();
        }
        let any_of = self.credential_items();
        if any_of.is_empty() { Vec::new() } else { vec![SetupGroup { any_of }] }
    }

    /// Every credential that the user can supply and that setup can wait for.
    pub(crate) fn credential_items(&self) -> Vec<SetupItem> {
        let secrets = self
            .network
            .secrets
            .iter()
            .filter(|secret| matches!(secret.source, SecretSource::User { .. } | SecretSource::Oauth(_)))
            .map(|secret| &secret.key);
        let bindings = self.secret_bindings().iter().filter(|binding| binding.oauth_secret.is_none());
        let connections = self.network.connections.iter();
        secrets
            .chain(bindings.map(|binding| &binding.key))
            .map(|key| SetupItem::Secret { key: key.clone() })
            .chain(connections.map(|connection| SetupItem::Connection { key: connection.key.clone() }))
            .collect()
    }
}
