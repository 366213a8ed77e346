use alcove_contract::limits::SECRET_LENGTH;

use crate::KeychainError;

/// Why a request could not be given its credentials. It was not sent.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CredentialError {
    #[error("the credential {key} is not set; enter it in the plugin's settings")]
    Missing { key: String },
    #[error("the credential {key} is no longer in the keychain; enter it again in the plugin's settings")]
    Lost { key: String },
    #[error("no account is connected for {key}; sign in from the plugin's settings")]
    NotConnected { key: String },
    #[error("authAccount names no account that is connected for {key}")]
    UnknownAccount { key: String },
    #[error("the sign-in for {key} has expired; connect the account again in the plugin's settings")]
    Expired { key: String },
    #[error("the credential {key} comes from Cindy's account service, which Alcove cannot use")]
    NeedsCindyAccount { key: String },
    #[error("the credential {key} is not allowed to go to {host}; grant it in the plugin's permissions")]
    Withheld { key: String, host: String },
    #[error("{host} gave no token for {key} (HTTP {status}: {detail})")]
    NoToken { key: String, host: String, status: u16, detail: String },
    #[error(transparent)]
    Keychain(#[from] KeychainError),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    #[error(transparent)]
    Keychain(#[from] KeychainError),
    #[error("could not save the list of credentials ({0})")]
    Index(String),
}

/// Why a change through `/secrets`, `/oauth` or `/connections` failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SettingsError {
    #[error("the plugin has no such {0}")]
    NotFound(&'static str),
    #[error("this credential belongs to Cindy's account service and cannot be set")]
    ReadOnly,
    #[error("{0}")]
    Invalid(&'static str),
    #[error("the value is longer than 4,096 characters")]
    TooLong,
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl SettingsError {
    pub fn status(&self) -> u16 {
        match self {
            Self::Invalid(_) => 400,
            Self::NotFound(_) => 404,
            Self::ReadOnly => 405,
            Self::TooLong => 413,
            Self::Store(_) => 500,
        }
    }
}

/// What a person typed or pasted, trimmed.
pub(super) fn typed(value: &str) -> Result<&str, SettingsError> {
    match value.trim() {
        "" => Err(SettingsError::Invalid("the value is blank")),
        value if value.encode_utf16().count() > SECRET_LENGTH => Err(SettingsError::TooLong),
        value => Ok(value),
    }
}
