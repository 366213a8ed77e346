//! What a plugin asks for, as items that a user can grant or refuse one by one.

mod declared;
mod diff;
mod extra;
mod kind;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::{
    declared::permissions,
    diff::{PermissionDiff, diff},
    kind::{PermissionGroup, PermissionKind},
};
use crate::words::{self, ENGLISH};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ts_rs::TS)]
pub struct Permission {
    /// What is granted, revoked and checked, such as `network:host:api.example.com`.
    pub key: String,
    pub kind: PermissionKind,
    pub group: PermissionGroup,
    /// The values for the placeholders in the kind's sentence, each printable and on one line.
    pub facts: BTreeMap<String, String>,
}

impl Permission {
    fn new(key: impl Into<String>, kind: PermissionKind, facts: &[(&str, &str)]) -> Self {
        Self { key: key.into(), kind, group: kind.group(), facts: words::facts(facts) }
    }

    /// The sentence in English.
    pub fn describe(&self) -> String {
        words::fill(&ENGLISH.kinds[&self.kind], &self.facts)
    }
}

impl PermissionGroup {
    /// The heading in English.
    pub fn title(self) -> &'static str {
        &ENGLISH.groups[&self]
    }
}
