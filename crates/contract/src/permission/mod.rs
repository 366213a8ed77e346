//! What a plugin asks for, as items that a user can grant or refuse one by one.

mod kind;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::kind::{PermissionGroup, PermissionKind};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ts_rs::TS)]
pub struct Permission {
    /// What is granted, revoked and checked, such as `network:host:api.example.com`.
    pub key: String,
    pub kind: PermissionKind,
    pub group: PermissionGroup,
    /// The values for the placeholders in the kind's sentence, each printable and on one line.
    pub facts: BTreeMap<String, String>,
}
