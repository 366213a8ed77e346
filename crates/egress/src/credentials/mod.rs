//! A plugin's credentials, above the keychain.
//!
//! The manifest's network section is passed in at each use, since an update changes it.

mod connections;
mod error;
mod gh_cli;
mod index;
mod oauth;
mod secrets;
mod signing;
mod token;
mod token_exchange;

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use alcove_contract::PluginId;
pub use connections::{AddConnectionError, ConnectionInfo, ConnectionsRow, NewConnection};
pub use error::{CredentialError, SettingsError, StoreError};
pub use index::CredentialIndex;
use index::Entry;
pub use oauth::{Account, AccountStatus, ConnectError, ConnectFailure, ConnectOptions, OauthRow};
use parking_lot::Mutex;
pub use secrets::SecretRow;
pub use signing::Signing;
use token::TokenSlot;

use crate::{Egress, EntryName, Keychain, KeychainError, Secret};

/// Persists the index. A change takes effect only if this succeeds.
pub type SaveIndex = Box<dyn Fn(&CredentialIndex) -> io::Result<()> + Send + Sync>;

/// What all plugins of one state root share.
#[derive(Clone)]
pub struct Credentials(Arc<Shared>);

struct Shared {
    egress: Egress,
    keychain: Mutex<Arc<dyn Keychain>>,
    root_id: String,
    gh_cli: gh_cli::GhCli,
    sign_ins: oauth::SignIns,
}

impl Credentials {
    pub fn new(egress: Egress, keychain: Arc<dyn Keychain>, root_id: &str) -> Self {
        Self::with_gh_program(egress, keychain, root_id, "gh".into())
    }

    pub fn with_gh_program(egress: Egress, keychain: Arc<dyn Keychain>, root_id: &str, gh: PathBuf) -> Self {
        Self(Arc::new(Shared {
            egress,
            keychain: Mutex::new(keychain),
            root_id: root_id.to_owned(),
            gh_cli: gh_cli::GhCli::new(gh),
            sign_ins: oauth::SignIns::default(),
        }))
    }

    pub fn keychain(&self) -> Arc<dyn Keychain> {
        self.0.keychain.lock().clone()
    }

    /// For when a state root with no keychain gets a vault. Nothing is copied over.
    pub fn use_keychain(&self, keychain: Arc<dyn Keychain>) {
        *self.0.keychain.lock() = keychain;
    }

    /// Make one for each owner and plugin, and keep it: it holds the tokens, and orders the writes.
    pub fn for_plugin(
        &self,
        owner: &str,
        plugin: &PluginId,
        index: CredentialIndex,
        save: SaveIndex,
    ) -> PluginCredentials {
        PluginCredentials(Arc::new(Plugin {
            shared: self.clone(),
            owner: owner.to_owned(),
            id: plugin.clone(),
            index: Mutex::new(Arc::new(index)),
            save,
            writing: tokio::sync::Mutex::default(),
            tokens: Mutex::default(),
            times_forgotten: AtomicU64::new(0),
        }))
    }
}

#[derive(Clone)]
pub struct PluginCredentials(Arc<Plugin>);

struct Plugin {
    shared: Credentials,
    owner: String,
    id: PluginId,
    index: Mutex<Arc<CredentialIndex>>,
    save: SaveIndex,
    writing: tokio::sync::Mutex<()>,
    tokens: Mutex<HashMap<Entry, TokenSlot>>,
    /// Lets what waited for the user notice that the plugin was uninstalled meanwhile.
    times_forgotten: AtomicU64,
}

impl PluginCredentials {
    pub fn index(&self) -> Arc<CredentialIndex> {
        self.0.index.lock().clone()
    }

    /// Reads the stored secrets and connection tokens into memory, so that listings show their tails.
    /// A locked OS keychain shows its prompt.
    pub async fn load_tails(&self) -> Result<(), KeychainError> {
        for entry in self.index().entries_with_tails() {
            self.keychain().get(&self.name(&entry)).await?;
        }
        Ok(())
    }

    /// Empties the index, then the keychain. On a keychain error nothing is usable any more, and the saved
    /// index remembers what the next removal has to delete.
    pub async fn forget_all(&self) -> Result<(), StoreError> {
        let writer = self.writer().await;
        self.0.times_forgotten.fetch_add(1, Ordering::Relaxed);
        writer.edit(CredentialIndex::clear)?;
        writer.sweep().await
    }

    fn shared(&self) -> &Shared {
        &self.0.shared.0
    }

    fn keychain(&self) -> Arc<dyn Keychain> {
        self.0.shared.keychain()
    }

    fn times_forgotten(&self) -> u64 {
        self.0.times_forgotten.load(Ordering::Relaxed)
    }

    fn name(&self, entry: &Entry) -> EntryName {
        EntryName::new(&self.shared().root_id, &self.0.owner, self.0.id.as_str(), entry.as_str())
    }

    /// `entry` is one that the index lists, for the credential `key`.
    async fn read(&self, key: &str, entry: &Entry) -> Result<Secret, CredentialError> {
        self.keychain()
            .get(&self.name(entry))
            .await?
            .ok_or_else(|| CredentialError::Lost { key: key.to_owned() })
    }

    fn tail(&self, entry: &Entry) -> Option<String> {
        self.keychain().peek(&self.name(entry))?.tail()
    }

    fn token_slot(&self, entry: &Entry) -> TokenSlot {
        self.0.tokens.lock().entry(entry.clone()).or_default().clone()
    }

    async fn writer(&self) -> Writer<'_> {
        Writer { plugin: self, _turn: self.0.writing.lock().await }
    }
}

/// The sole right to change one plugin's index and keychain entries.
struct Writer<'a> {
    plugin: &'a PluginCredentials,
    _turn: tokio::sync::MutexGuard<'a, ()>,
}

impl Writer<'_> {
    fn edit(&self, change: impl FnOnce(&mut CredentialIndex)) -> Result<(), StoreError> {
        let before = self.plugin.index();
        let after = before.edited(change);
        if after != *before {
            (self.plugin.0.save)(&after).map_err(|error| StoreError::Index(error.to_string()))?;
            *self.plugin.0.index.lock() = Arc::new(after);
        }
        Ok(())
    }

    /// The value goes first, so that the index never lists what the keychain lacks.
    async fn store(
        &self,
        entry: &Entry,
        value: &Secret,
        list: impl FnOnce(&mut CredentialIndex),
    ) -> Result<(), StoreError> {
        self.plugin.keychain().set(&self.plugin.name(entry), value).await?;
        self.plugin.0.tokens.lock().remove(entry);
        self.edit(list)
    }

    /// Once unlisted a value is never used, so a keychain that is away only delays its deletion.
    async fn remove(&self, unlist: impl FnOnce(&mut CredentialIndex)) -> Result<(), StoreError> {
        self.edit(unlist)?;
        let _ = self.sweep().await;
        Ok(())
    }

    async fn sweep(&self) -> Result<(), StoreError> {
        let index = self.plugin.index();
        self.plugin.0.tokens.lock().retain(|entry, _| !index.discarded.contains(entry));
        for entry in &index.discarded {
            self.plugin.keychain().remove(&self.plugin.name(entry)).await?;
        }
        self.edit(|index| index.discarded.clear())
    }
}

fn new_id() -> String {
    hex::encode(crate::random::<8>())
}
