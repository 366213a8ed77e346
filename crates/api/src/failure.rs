use std::fmt;

use alcove_contract::Fault;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Assessment;

/// Why a request did not succeed. Clients branch on the code; the message is English and says what to do next.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    /// One of [`code`], a package error's code, or a plugin's own.
    pub error_code: String,
    pub message: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<Fault>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setup: Option<Box<Assessment>>,
}

impl Failure {
    pub fn new(code: &str, message: impl fmt::Display) -> Self {
        Self { error_code: code.to_owned(), message: message.to_string(), faults: Vec::new(), setup: None }
    }

    pub fn invalid(message: impl fmt::Display) -> Self {
        Self::new(code::INVALID_REQUEST, message)
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(code::INTERNAL, cause)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

pub mod code {
    pub const NOT_INSTALLED: &str = "GHOST_NOT_FOUND";
    /// The plugin is switched off, or was stopped during the call.
    pub const ASLEEP: &str = "GHOST_ASLEEP";
    pub const DISABLED_IN_WORKDIR: &str = "GHOST_DISABLED_IN_WORKDIR";
    pub const CRASHED: &str = "GHOST_CRASHED";
    pub const TOOL_NOT_FOUND: &str = "TOOL_NOT_FOUND";
    pub const TIMEOUT: &str = "TIMEOUT";
    pub const SETUP_REQUIRED: &str = "SETUP_REQUIRED";
    pub const SETUP_CANCELLED: &str = "SETUP_CANCELLED";
    pub const ATTACHMENT_INVALID: &str = "ATTACHMENT_INVALID";
    pub const DIR_INVALID: &str = "DIR_INVALID";
    pub const MANUAL_PATH_NOT_FOUND: &str = "MANUAL_PATH_NOT_FOUND";
    pub const MANUAL_UNAVAILABLE: &str = "MANUAL_UNAVAILABLE";
    pub const PERMISSION_DENIED: &str = "PERMISSION_DENIED";
    /// The token is missing, withdrawn or unknown.
    pub const UNAUTHENTICATED: &str = "UNAUTHENTICATED";
    /// The user said no.
    pub const CANCELLED: &str = "MUTATION_CANCELLED";
    /// The request needs the user's answer, and this host has no window to ask in.
    pub const NOBODY_TO_ASK: &str = "NOBODY_TO_ASK";
    pub const ID_RESERVED: &str = "GHOST_ID_RESERVED";
    pub const COMMAND_TAKEN: &str = "COMMAND_TAKEN";
    /// The package is no longer the one that the user reviewed.
    pub const PACKAGE_CHANGED: &str = "PACKAGE_CHANGED";
    /// An installed file is no longer what was installed.
    pub const CHANGED_ON_DISK: &str = "CHANGED_ON_DISK";
    /// The installed copy changed while the user was deciding.
    pub const PRECONDITION_FAILED: &str = "PRECONDITION_FAILED";
    pub const KEYCHAIN_UNAVAILABLE: &str = "KEYCHAIN_UNAVAILABLE";
    pub const WRONG_PASSPHRASE: &str = "WRONG_PASSPHRASE";
    pub const SIGN_IN_FAILED: &str = "SIGN_IN_FAILED";
    pub const PORT_UNAVAILABLE: &str = "PORT_UNAVAILABLE";
    pub const HOST_UNREACHABLE: &str = "HOST_UNREACHABLE";
    pub const BUSY: &str = "BUSY";
    pub const INVALID_REQUEST: &str = "INVALID_REQUEST";
    pub const INTERNAL: &str = "INTERNAL";
}
