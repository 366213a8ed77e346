//! Which store a state root keeps its secrets in. It is recorded once: a keychain that is merely out of
//! reach must never be taken for a missing one and replaced.

use std::{io, sync::Arc};

use alcove_api::{Failure, KeychainState, code};
use alcove_contract::PluginId;
use alcove_egress::{
    CredentialIndex, Credentials, Egress, EntryName, Keychain, KeychainError, PluginCredentials, Secret,
    Vault, VaultError,
};
use alcove_store::{Document, Profile, StateRoot, StoreError};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    System,
    Vault,
}

pub(crate) struct SecretStore {
    credentials: Credentials,
    root_id: String,
    vault: Vault,
    document: Document<Kind>,
    recorded: Mutex<Option<Kind>>,
}

impl SecretStore {
    pub fn open(root: &StateRoot, egress: Egress, system: Arc<dyn Keychain>) -> Arc<Self> {
        let (document, vault) = (root.document("keychain"), Vault::at(root.path().join("vault.json")));
        let recorded = document.read().inspect_err(|error| crate::warn(error)).unwrap_or(Some(Kind::System));
        let keychain = if recorded == Some(Kind::Vault) { Arc::new(vault.clone()) } else { system };
        let root_id = root.id().to_string();
        let credentials = Credentials::new(egress, keychain, &root_id);
        Arc::new(Self { credentials, root_id, vault, document, recorded: Mutex::new(recorded) })
    }

    pub fn credentials_of(self: &Arc<Self>, profile: &Profile, id: &PluginId) -> PluginCredentials {
        let document = profile.plugin_document::<CredentialIndex>(id, "credentials");
        let (index, unreadable) = match document.read() {
            Ok(index) => (index.unwrap_or_default(), None),
            Err(error) => (CredentialIndex::default(), Some(error.to_string())),
        };
        let store = self.clone();
        let save = move |index: &CredentialIndex| match &unreadable {
            // Saving would replace what could not be read.
            Some(cause) => Err(io::Error::other(cause.clone())),
            None => match store.record(Kind::System).and_then(|()| document.write(index)) {
                // An uninstall empties the keychain last, when the stored index has already gone.
                Err(StoreError::NotInstalled(_)) => Ok(()),
                saved => saved.map_err(io::Error::other),
            },
        };
        self.credentials.for_plugin(profile.name(), id, index, Box::new(save))
    }

    /// A secret of the profile's own, which no plugin can name.
    pub async fn get_own(&self, profile: &Profile, key: &str) -> Result<Option<Secret>, Failure> {
        let found = self.credentials.keychain().get(&self.own_entry(profile, key)).await;
        found.map_err(|error| self.failure(&error))
    }

    /// With no value, removes it.
    pub async fn set_own(&self, profile: &Profile, key: &str, value: Option<&Secret>) -> Result<(), Failure> {
        let (keychain, entry) = (self.credentials.keychain(), self.own_entry(profile, key));
        let Some(value) = value else {
            return keychain.remove(&entry).await.map_err(|error| self.failure(&error));
        };
        keychain.set(&entry, value).await.map_err(|error| self.failure(&error))?;
        self.record(Kind::System).map_err(Failure::internal)
    }

    fn own_entry(&self, profile: &Profile, key: &str) -> EntryName {
        EntryName::new(&self.root_id, profile.name(), "", key)
    }

    fn failure(&self, error: &KeychainError) -> Failure {
        Failure::new(code::KEYCHAIN_UNAVAILABLE, self.explain(error))
    }

    /// A locked system keychain shows its prompt.
    pub async fn state(&self, retry: bool) -> KeychainState {
        let recorded = *self.recorded.lock();
        if recorded == Some(Kind::Vault) {
            return if self.vault.is_locked() {
                KeychainState::VaultLocked
            } else {
                KeychainState::VaultReady
            };
        }
        let keychain = self.credentials.keychain();
        if retry {
            keychain.retry();
        }
        match keychain.status().await {
            Ok(()) => KeychainState::Ready,
            Err(KeychainError::NoService(_)) if recorded.is_none() => KeychainState::Absent,
            Err(KeychainError::NoService(_) | KeychainError::Failed(_)) => KeychainState::Unreachable,
            Err(KeychainError::Locked | KeychainError::Denied) => KeychainState::Locked,
        }
    }

    /// Unlocks the vault, or creates it where there has never been a keychain.
    pub async fn open_vault(&self, passphrase: Secret) -> Result<KeychainState, Failure> {
        if !matches!(
            self.state(false).await,
            KeychainState::Absent | KeychainState::VaultLocked | KeychainState::VaultReady
        ) {
            let message = "Secrets are kept in the system keychain here, so there is no vault.";
            return Err(Failure::invalid(message));
        }
        let opened = match self.vault.exists().map_err(Failure::internal)? {
            true => self.vault.unlock(passphrase).await,
            false => self.vault.create(passphrase).await,
        };
        opened.map_err(|error| {
            let code = match error {
                VaultError::WrongPassphrase => code::WRONG_PASSPHRASE,
                VaultError::EmptyPassphrase => code::INVALID_REQUEST,
                _ => code::KEYCHAIN_UNAVAILABLE,
            };
            Failure::new(code, format!("The vault did not open: {error}."))
        })?;
        self.record(Kind::Vault).map_err(Failure::internal)?;
        self.credentials.use_keychain(Arc::new(self.vault.clone()));
        Ok(KeychainState::VaultReady)
    }

    /// What went wrong with the store in use, and the way out.
    pub fn explain(&self, error: &KeychainError) -> String {
        match (*self.recorded.lock(), error) {
            (Some(Kind::Vault), KeychainError::Locked) => {
                "The vault is locked. Unlock it in Alcove's Settings, or with `alcove vault`.".to_owned()
            }
            (None, KeychainError::NoService(_)) => {
                "This machine has no keychain. Create a passphrase vault in \
                                                    Alcove's Settings, or with `alcove vault`."
                    .to_owned()
            }
            (_, KeychainError::NoService(cause)) => format!(
                "Secrets are kept in the system keychain, which does not answer ({cause}). Start it, or run \
                 Alcove from your desktop session."
            ),
            (_, error) => format!("Secrets are out of reach: {error}."),
        }
    }

    /// Only the first call has any effect.
    fn record(&self, kind: Kind) -> Result<(), StoreError> {
        let mut recorded = self.recorded.lock();
        if recorded.is_none() {
            self.document.write(&kind)?;
            *recorded = Some(kind);
        }
        Ok(())
    }
}
