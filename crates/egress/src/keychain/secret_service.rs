//! The freedesktop Secret Service. Every call blocks, for as long as its prompt is open.

use std::collections::HashMap;
use std::sync::Arc;

use keyring_core::api::CredentialStoreApi;
use keyring_core::{Entry, Error};
use secret_service::Error as ServiceError;
use zbus_secret_service_keyring_store::Store;

use super::os::Backend;
use super::{EntryName, KeychainError};
use crate::Secret;

struct SecretService(Arc<Store>);

pub(super) fn connect() -> Result<Box<dyn Backend>, KeychainError> {
    match Store::new() {
        Ok(store) => Ok(Box::new(SecretService(store))),
        Err(Error::PlatformFailure(cause)) => Err(KeychainError::NoService(cause.to_string())),
        Err(error) => Err(explain(error)),
    }
}

impl SecretService {
    fn entry(&self, name: &EntryName) -> Result<Entry, KeychainError> {
        let label = format!("Alcove: {}", name.as_str());
        self.0
            .build("alcove", name.as_str(), Some(&HashMap::from([("label", label.as_str())])))
            .map_err(explain)
    }
}

impl Backend for SecretService {
    fn get(&self, name: &EntryName) -> Result<Option<Secret>, KeychainError> {
        match self.entry(name)?.get_password() {
            Err(Error::NoEntry) => Ok(None),
            found => found.map(|value| Some(Secret::new(value))).map_err(explain),
        }
    }

    fn set(&self, name: &EntryName, value: &Secret) -> Result<(), KeychainError> {
        self.entry(name)?.set_password(value.expose()).map_err(explain)
    }

    fn remove(&self, name: &EntryName) -> Result<(), KeychainError> {
        match self.entry(name)?.delete_credential() {
            Err(Error::NoEntry) => Ok(()),
            outcome => outcome.map_err(explain),
        }
    }
}

fn explain(error: Error) -> KeychainError {
    let cause = match &error {
        Error::NoStorageAccess(cause) | Error::PlatformFailure(cause) => cause.downcast_ref(),
        _ => None,
    };
    match cause {
        Some(ServiceError::Locked) => KeychainError::Locked,
        Some(ServiceError::Prompt | ServiceError::PromptDisconnected) => KeychainError::Denied,
        Some(ServiceError::NoResult) => KeychainError::NoService("it has no default keyring".into()),
        _ => KeychainError::Failed(error.to_string()),
    }
}
