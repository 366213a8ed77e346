//! The key that receipts are authenticated with. Until it arrives, plugins run but nothing leaves their sandboxes.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use alcove_api::{Failure, KeychainState, code};
use alcove_egress::{EntryName, Keychain, KeychainError, Secret};
use alcove_store::{Document, ReceiptKey, StateRoot};
use serde::{Deserialize, Serialize};

use crate::{Host, blocking, failure::FromStore, uninterrupted};

/// A keychain answers in milliseconds unless it is asking the user, who is not waited for.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum KeyPlace {
    Keychain,
    File,
}

pub(crate) struct ReceiptKeySource {
    keychain: Arc<dyn Keychain>,
    entry: EntryName,
    /// Recorded once, so that a keychain that is out of reach is never taken for a missing one.
    recorded: Document<KeyPlace>,
    fetching: Arc<tokio::sync::Mutex<()>>,
    /// Set once the receipts in memory have been checked, which is later than the key's arrival.
    applied: OnceLock<()>,
}

impl ReceiptKeySource {
    pub fn new(root: &StateRoot, keychain: Arc<dyn Keychain>) -> Self {
        // No profile has an empty name, so no plugin's secret can have this entry.
        let entry = EntryName::new(&root.id().to_string(), "", "", "receipt-key");
        let recorded = root.document("receipt-key");
        Self { keychain, entry, recorded, fetching: Arc::default(), applied: OnceLock::new() }
    }

    pub fn is_applied(&self) -> bool {
        self.applied.get().is_some()
    }

    pub fn place(&self) -> Option<KeyPlace> {
        self.recorded.read().unwrap_or(Some(KeyPlace::Keychain))
    }

    /// A key in the keychain always wins: whoever can write to the state root can also change the record.
    async fn fetch(&self, root: &StateRoot) -> Result<ReceiptKey, Failure> {
        let recorded = self.place();
        let read = async || {
            let stored = self.keychain.get(&self.entry).await;
            stored.map(|secret| ReceiptKey::from_hex(secret?.expose_as_receipt_key()))
        };
        let mut stored = read().await;
        // Some keychains list nothing while locked, and a new key would then overwrite the real one.
        if matches!(stored, Ok(None)) && recorded == Some(KeyPlace::Keychain) {
            self.keychain.status().await.map_err(|error| out_of_reach(&error))?;
            stored = read().await;
        }
        let (key, place) = match (stored, recorded) {
            (Ok(Some(key)), _) => (key, KeyPlace::Keychain),
            (Err(error @ (KeychainError::Locked | KeychainError::Denied)), _) => {
                return Err(out_of_reach(&error));
            }
            (_, Some(KeyPlace::File)) | (Err(KeychainError::NoService(_)), None) => {
                (root.key_from_file().or_failure()?, KeyPlace::File)
            }
            // Receipts that were made under a lost key lead to the recovery dialog.
            (Ok(None), _) => {
                let key = ReceiptKey::generate();
                match self.keychain.set(&self.entry, &Secret::new(key.to_hex())).await {
                    Ok(()) => (key, KeyPlace::Keychain),
                    Err(KeychainError::NoService(_)) if recorded.is_none() => {
                        (root.key_from_file().or_failure()?, KeyPlace::File)
                    }
                    Err(error) => return Err(out_of_reach(&error)),
                }
            }
            (Err(error), _) => return Err(out_of_reach(&error)),
        };
        if recorded != Some(place) {
            self.recorded.write(&place).unwrap_or_else(crate::warn);
        }
        Ok(key)
    }
}

fn out_of_reach(error: &KeychainError) -> Failure {
    let cause = match error {
        KeychainError::NoService(cause) => {
            format!(
                "the keychain does not answer ({cause}); start it, or run Alcove from your desktop session"
            )
        }
        error => error.to_string(),
    };
    let message = format!(
        "Nothing was changed. The key that protects Alcove's records is in the keychain, and {cause}."
    );
    Failure::new(code::KEYCHAIN_UNAVAILABLE, message)
}

impl Host {
    /// Whether there are receipts, or have been, and their key is still to come.
    pub(crate) fn is_locked(&self) -> bool {
        !self.receipt_key.is_applied() && (self.receipt_key.place().is_some() || !self.plugins.is_empty())
    }

    /// Gets the key, making it if there is none yet, and checks every receipt with it.
    pub(crate) async fn unlock(self: &Arc<Self>) -> Result<(), Failure> {
        // Taken out here, so that those who give up do not queue behind an unanswered prompt.
        let (host, fetching) = (self.clone(), self.receipt_key.fetching.clone().lock_owned().await);
        uninterrupted(async move {
            let _fetching = fetching;
            if !host.receipt_key.is_applied() {
                host.root.unlock(host.receipt_key.fetch(&host.root).await?);
                blocking({
                    let host = host.clone();
                    move || host.load_receipts()
                })
                .await?;
                host.receipt_key.applied.get_or_init(|| ());
            }
            Ok(())
        })
        .await
    }

    /// Before asking the user about a change that could then not be stored.
    pub(crate) async fn require_unlocked(self: &Arc<Self>) -> Result<(), Failure> {
        if self.is_locked() { self.unlock().await } else { Ok(()) }
    }

    /// Goes on without the key if it does not come soon.
    pub(crate) async fn try_unlock(self: &Arc<Self>) {
        let _ = tokio::time::timeout(PATIENCE, self.require_unlocked()).await;
    }

    /// With `retry`, a keychain that was locked or denied is asked again, for the receipts' key too.
    pub(crate) async fn keychain_state(self: &Arc<Self>, retry: bool) -> KeychainState {
        if retry {
            self.receipt_key.keychain.retry();
        }
        let state = self.secrets.state(retry).await;
        self.try_unlock().await;
        match state {
            // A vault would not bring the key back.
            KeychainState::Absent if self.receipt_key.place() == Some(KeyPlace::Keychain) => {
                KeychainState::Unreachable
            }
            state => state,
        }
    }
}
