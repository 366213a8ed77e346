//! The credentials that a plugin declares, and which of them the user has supplied.

use alcove_api::{CredentialEntry, CredentialInfo, CredentialKind};
use alcove_contract::{Manifest, SecretSource, text};
use alcove_egress::{Account, ConnectionInfo};

use crate::plugin::Plugin;

impl Plugin {
    /// The keys of the Node bindings that hold a value of their own.
    pub fn binding_keys(&self) -> Vec<&str> {
        let own = self.manifest().secret_bindings().iter().filter(|binding| binding.oauth_secret.is_none());
        own.map(|binding| binding.key.as_str()).collect()
    }

    /// The permission that covers the credential with this key.
    pub fn credential_permission(&self, key: &str) -> Option<String> {
        let (network, bindings) = (&self.manifest().network, self.manifest().secret_bindings());
        let connection =
            || network.connections.iter().find(|kind| kind.key == key).map(|kind| kind.permission_key());
        let binding =
            || bindings.iter().find(|binding| binding.key == key).map(|binding| binding.permission_key());
        network.secret(key).map(|secret| secret.permission_key()).or_else(connection).or_else(binding)
    }

    /// Every credential that the user can supply, worded as in `manifest`. It never waits for the keychain.
    pub fn credentials(&self, manifest: &Manifest) -> Vec<CredentialInfo> {
        let (network, index) = (&manifest.network, self.live.credentials.index());
        let typed = |key: &str, label: &str, hint: &Option<String>| CredentialInfo {
            key: key.to_owned(),
            kind: CredentialKind::Secret,
            label: text::one_line(label),
            hint: hint.as_deref().map(text::printable),
            help_url: self.help_urls().find(|(own, _)| *own == key).map(|(_, url)| url.to_string()),
            hosts: Vec::new(),
            saved: index.has_secret(key),
            entries: Vec::new(),
        };
        let secrets = network.secrets.iter().filter_map(|secret| {
            let hosts = secret.hosts.iter().map(ToString::to_string).collect();
            let info = CredentialInfo { hosts, ..typed(&secret.key, &secret.label, &secret.hint) };
            match &secret.source {
                SecretSource::User { .. } | SecretSource::GhCli => Some(info),
                SecretSource::Oauth(_) => {
                    let row =
                        self.live.credentials.oauth(network).into_iter().find(|row| row.key == secret.key)?;
                    let entry = |Account { id, label, .. }| CredentialEntry {
                        label: text::one_line(label.as_ref().unwrap_or(&id)),
                        id,
                    };
                    let entries = row.accounts.into_iter().map(entry).collect();
                    let saved = index.has_account(network, &secret.key);
                    Some(CredentialInfo { kind: CredentialKind::Oauth, saved, entries, ..info })
                }
                SecretSource::LoginEmail | SecretSource::OidcToken => None,
            }
        });
        let rows = self.live.credentials.connections(network);
        let connections = network.connections.iter().zip(rows).map(|(kind, row)| {
            let entry = |ConnectionInfo { id, host, .. }| CredentialEntry { id, label: host };
            let entries: Vec<_> = row.connections.into_iter().map(entry).collect();
            let info = typed(&kind.key, &kind.label, &kind.hint);
            CredentialInfo {
                kind: CredentialKind::Connection,
                saved: !entries.is_empty(),
                hosts: entries.iter().map(|entry| entry.label.clone()).collect(),
                entries,
                ..info
            }
        });
        let bindings = manifest.secret_bindings().iter().filter(|binding| binding.oauth_secret.is_none());
        let bindings = bindings.map(|binding| typed(&binding.key, &binding.label, &binding.hint));
        secrets.chain(connections).chain(bindings).collect()
    }
}
