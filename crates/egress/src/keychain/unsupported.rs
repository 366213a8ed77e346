//! Platforms whose own store Alcove does not use. They keep secrets in the vault.

use super::KeychainError;
use super::os::Backend;

pub(super) fn connect() -> Result<Box<dyn Backend>, KeychainError> {
    Err(KeychainError::NoService("only the Secret Service on Linux is supported".into()))
}
