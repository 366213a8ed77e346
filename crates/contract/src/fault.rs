use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::printable;

/// One broken rule in a manifest or locale file. All three parts are safe to print.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ts_rs::TS)]
pub struct Fault {
    /// Where, such as `network.secrets[0].inject.header`. Empty for the file as a whole.
    pub path: String,
    pub problem: String,
    pub fix: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        write!(f, "{} {}", self.problem, self.fix)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ManifestError {
    #[error(
        "This plugin needs a newer version of Alcove: its ghost.json has schemaVersion {schema_version}."
    )]
    HostTooOld { schema_version: u64 },
    #[error("ghost.json is not valid:{}", .0.iter().map(|fault| format!("\n  {fault}")).collect::<String>())]
    Invalid(Vec<Fault>),
}

/// A rejected value, short and harmless enough to show in an error.
pub fn quote(text: &str) -> String {
    const SHOWN: usize = 60;
    let mut chars = text.chars();
    let start: String = chars.by_ref().take(SHOWN).collect();
    printable(&format!("{start:?}{}", if chars.next().is_some() { "…" } else { "" }))
}
