use std::collections::HashMap;
use std::future::ready;

use parking_lot::Mutex;

use super::{EntryName, Keychain, KeychainError};
use crate::{BoxFuture, Secret};

/// A keychain for tests.
#[derive(Default)]
pub struct MemoryKeychain {
    values: Mutex<HashMap<EntryName, Secret>>,
    failure: Mutex<Option<KeychainError>>,
}

impl MemoryKeychain {
    /// Makes every call fail this way, or with None work again.
    pub fn fail_with(&self, failure: Option<KeychainError>) {
        *self.failure.lock() = failure;
    }

    pub fn names(&self) -> Vec<EntryName> {
        self.values.lock().keys().cloned().collect()
    }

    fn attempt<T: Send + 'static>(
        &self,
        action: impl FnOnce(&mut HashMap<EntryName, Secret>) -> T,
    ) -> BoxFuture<'_, Result<T, KeychainError>> {
        let failure = self.failure.lock().clone();
        Box::pin(ready(failure.map_or_else(|| Ok(action(&mut self.values.lock())), Err)))
    }
}

impl Keychain for MemoryKeychain {
    fn get<'a>(&'a self, name: &'a EntryName) -> BoxFuture<'a, Result<Option<Secret>, KeychainError>> {
        self.attempt(|values| values.get(name).cloned())
    }

    fn peek(&self, name: &EntryName) -> Option<Secret> {
        let works = self.failure.lock().is_none();
        self.values.lock().get(name).cloned().filter(|_| works)
    }

    fn set<'a>(&'a self, name: &'a EntryName, value: &'a Secret) -> BoxFuture<'a, Result<(), KeychainError>> {
        self.attempt(|values| drop(values.insert(name.clone(), value.clone())))
    }

    fn remove<'a>(&'a self, name: &'a EntryName) -> BoxFuture<'a, Result<(), KeychainError>> {
        self.attempt(|values| drop(values.remove(name)))
    }

    fn status(&self) -> BoxFuture<'_, Result<(), KeychainError>> {
        self.attempt(|_| ())
    }
}
