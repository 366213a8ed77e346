//! Changes to a plugin's credentials, whether they come from its own page, the window or a terminal.

mod declared;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use alcove_api::{Answer, Asker, CredentialKind, Event, Failure, Question, code};
use alcove_egress::{
    Account, AddConnectionError, ConnectError, ConnectOptions, ConnectionInfo, KeychainError, NewConnection,
    SettingsError, StoreError,
};
use alcove_store::Document;

use crate::{
    Host,
    network::{Occasion, PluginPolicy},
    plugin::Plugin,
    uninterrupted,
};

/// So that a page in a loop cannot bury the user in browser tabs.
const SIGN_IN_GAP: Duration = Duration::from_secs(1);

impl Host {
    pub(crate) async fn set_secret(
        &self,
        plugin: &Plugin,
        key: &str,
        value: &str,
    ) -> Result<(), SettingsError> {
        plugin
            .live
            .credentials
            .set_secret(&plugin.manifest().network, &plugin.binding_keys(), key, value)
            .await?;
        self.credential_changed(plugin, "secret-set", key);
        Ok(())
    }

    pub(crate) async fn remove_secret(&self, plugin: &Plugin, key: &str) -> Result<(), SettingsError> {
        plugin
            .live
            .credentials
            .remove_secret(&plugin.manifest().network, &plugin.binding_keys(), key)
            .await?;
        self.credential_changed(plugin, "secret-removed", key);
        Ok(())
    }

    /// A host that the plugin's own page names is confirmed with the user first.
    pub(crate) async fn add_connection(
        &self,
        plugin: &Plugin,
        asker: Asker,
        key: &str,
        new: NewConnection,
    ) -> Result<ConnectionInfo, AddConnectionError> {
        let confirm = async |host| {
            let question = Question::AddConnection { label: self.credential_label(plugin, key), host };
            asker == Asker::Window
                || matches!(self.ask(Some(plugin), asker, question).await, Ok(Answer::Confirm))
        };
        let added =
            plugin.live.credentials.add_connection(&plugin.manifest().network, key, new, confirm).await?;
        self.audit("connection-added", plugin.id().as_str())
            .field("secret", key)
            .field("host", &added.host)
            .record();
        self.plugin_changed(plugin.id());
        Ok(added)
    }

    /// The sign-in goes on in the browser even if the page that began it closes.
    pub(crate) async fn sign_in(
        self: &Arc<Self>,
        plugin: Arc<Plugin>,
        key: String,
        options: ConnectOptions,
    ) -> Result<Account, ConnectError> {
        let host = self.clone();
        uninterrupted(async move {
            let open_browser = async |url| {
                let turn = plugin.live.link_turn.clone().lock_owned().await;
                tokio::spawn(async move {
                    tokio::time::sleep(SIGN_IN_GAP).await;
                    drop(turn);
                });
                host.prompter.open_browser(&url)
            };
            let policy = PluginPolicy::new(&host, &plugin, Occasion::SignIn);
            let network = &plugin.manifest().network;
            let account =
                plugin.live.credentials.connect(network, &key, options, &policy, open_browser).await?;
            host.credential_changed(&plugin, "signed-in", &key);
            host.announce_saved(&plugin, &key);
            Ok(account)
        })
        .await
    }

    pub(crate) async fn sign_out(
        &self,
        plugin: &Plugin,
        key: &str,
        account: &str,
    ) -> Result<(), SettingsError> {
        plugin.live.credentials.remove_account(&plugin.manifest().network, key, account).await?;
        self.credential_changed(plugin, "signed-out", key);
        Ok(())
    }

    pub(crate) async fn remove_connection(
        &self,
        plugin: &Plugin,
        key: &str,
        connection: &str,
    ) -> Result<(), SettingsError> {
        plugin.live.credentials.remove_connection(&plugin.manifest().network, key, connection).await?;
        plugin.live.network.grants_changed();
        self.credential_changed(plugin, "connection-removed", key);
        Ok(())
    }

    /// Marks the default account as stale, and keeps the scopes to tell agents of.
    pub(crate) async fn flag_missing_scopes(
        &self,
        plugin: &Plugin,
        key: &str,
        scopes: Vec<String>,
    ) -> Result<(), SettingsError> {
        plugin.live.credentials.flag_insufficient_scopes(&plugin.manifest().network, key, &scopes).await?;
        let (document, key) = (self.scopes_document(plugin), key.to_owned());
        let written = crate::blocking(move || {
            let mut by_key = document.read()?.unwrap_or_default();
            by_key.insert(key, scopes);
            document.write(&by_key)
        });
        Ok(written.await.map_err(|error| StoreError::Index(error.to_string()))?)
    }

    /// What the plugin last reported as missing for the OAuth secret `key`.
    pub(crate) fn missing_scopes(&self, plugin: &Plugin, key: &str) -> Vec<String> {
        let by_key = self.scopes_document(plugin).read().ok().flatten();
        by_key.and_then(|mut by_key| by_key.remove(key)).unwrap_or_default()
    }

    fn scopes_document(&self, plugin: &Plugin) -> Document<BTreeMap<String, Vec<String>>> {
        self.profile.plugin_document(plugin.id(), "missing-scopes")
    }

    fn credential_changed(&self, plugin: &Plugin, event: &str, key: &str) {
        self.audit(event, plugin.id().as_str()).field("secret", key).record();
        self.plugin_changed(plugin.id());
    }

    pub(crate) fn announce_saved(&self, plugin: &Plugin, key: &str) {
        self.emit(Event::CredentialSaved {
            plugin: self.name_of(plugin),
            label: self.credential_label(plugin, key),
        });
    }

    /// Has the window offer the fix for a keychain that a plugin needed, and returns it in words for the page.
    pub(crate) fn keychain_needed(&self, plugin: &Plugin, error: &KeychainError) -> String {
        self.emit(Event::KeychainNeeded { plugin: self.name_of(plugin) });
        // A cause can name a socket or a file.
        let withheld = || "Alcove's window has the details".to_owned();
        self.secrets.explain(&match error {
            KeychainError::NoService(_) => KeychainError::NoService(withheld()),
            KeychainError::Failed(_) => KeychainError::Failed(withheld()),
            KeychainError::Locked | KeychainError::Denied => error.clone(),
        })
    }

    pub(crate) fn settings_failure(&self, plugin: &Plugin, error: SettingsError) -> Failure {
        match error {
            SettingsError::Store(StoreError::Keychain(error)) => {
                Failure::new(code::KEYCHAIN_UNAVAILABLE, self.secrets.explain(&error))
            }
            SettingsError::Store(error) => Failure::internal(format!("Nothing was stored: {error}.")),
            SettingsError::NotFound(_) => {
                let typed = plugin
                    .credentials(plugin.manifest())
                    .into_iter()
                    .filter(|info| info.kind == CredentialKind::Secret);
                let message = match typed.map(|info| info.key).collect::<Vec<_>>().join(", ") {
                    keys if keys.is_empty() => format!("{} takes no typed secret.", plugin.id()),
                    keys => format!("{} has no such secret. Its keys are: {keys}.", plugin.id()),
                };
                Failure::invalid(message)
            }
            error => Failure::invalid(format!("Nothing was stored: {error}.")),
        }
    }

    pub(crate) fn credential_label(&self, plugin: &Plugin, key: &str) -> String {
        let info = plugin.credentials(&self.localized(plugin)).into_iter().find(|info| info.key == key);
        info.map_or_else(|| key.to_owned(), |info| info.label)
    }
}
