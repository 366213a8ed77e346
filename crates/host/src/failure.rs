//! The store's errors, as clients get them.

use alcove_api::Failure;
use alcove_store::{PackageError, StoreError};

pub(crate) trait FromStore<T> {
    fn or_failure(self) -> Result<T, Failure>;
}

impl<T> FromStore<T> for Result<T, PackageError> {
    fn or_failure(self) -> Result<T, Failure> {
        self.map_err(|error| Failure {
            faults: error.faults().to_vec(),
            ..Failure::new(error.code(), &error)
        })
    }
}

impl<T> FromStore<T> for Result<T, StoreError> {
    fn or_failure(self) -> Result<T, Failure> {
        self.map_err(|error| Failure::new(error.code(), error))
    }
}
