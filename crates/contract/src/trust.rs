//! Who vouches for a package. It is a label, and grants nothing.

use serde::{Deserialize, Serialize};

/// The key that signed a package, or one that the user has registered.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ts_rs::TS)]
#[serde(rename_all = "camelCase")]
pub struct Signer {
    /// `ed25519:` and the first half of the key's SHA-256.
    pub key_id: String,
    /// Anybody can claim any name. Only the key tells one signer from another.
    pub name: String,
    /// Base64 of the SubjectPublicKeyInfo.
    pub public_key: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ts_rs::TS)]
#[serde(rename_all = "kebab-case")]
pub enum TrustLevel {
    /// Unsigned, or signed by a key that the user has not registered.
    #[default]
    Unverified,
    VerifiedPublisher,
    Reviewed,
}

/// The default is that of an unsigned package. Names are printable and on one line.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ts_rs::TS)]
#[serde(rename_all = "camelCase")]
pub struct TrustRecord {
    pub level: TrustLevel,
    pub publisher_signed: bool,
    pub publisher_verified: bool,
    pub reviewed: bool,
    /// The registered name, or else the one that the package claims.
    pub publisher_name: Option<String>,
    pub publisher_key_id: Option<String>,
    pub reviewer_name: Option<String>,
    pub unknown_reviewer: bool,
}
