use std::path::PathBuf;

use alcove_contract::{PluginId, Signer};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// One way in which a plugin's files differ from what was installed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct FileChange {
    /// `content`, `skills` or `package`.
    pub part: String,
    /// Printable. Empty for the whole part.
    pub path: String,
    /// `modified`, `missing`, `added` and so on.
    pub kind: String,
}

/// The keys whose signatures the user trusts.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct TrustedKeys {
    pub publishers: Vec<Signer>,
    pub reviewers: Vec<Signer>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Profiles {
    pub current: String,
    pub all: Vec<String>,
}

/// An agent that reads skills from a folder of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum SkillReader {
    ClaudeCode,
    Codex,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct SkillFolder {
    pub agent: SkillReader,
    pub folder: PathBuf,
    pub linked: bool,
}

/// One account's plugins in a data folder of Cindy's.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct CindyAccount {
    pub folder: PathBuf,
    /// Absent in Cindy's oldest layout, which has no accounts.
    pub owner: Option<String>,
    /// The one that Cindy uses while nobody is signed in.
    pub local: bool,
    pub plugins: Vec<PluginId>,
}

/// What came of restoring or importing several plugins.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
pub struct Batch {
    pub done: Vec<Arrived>,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Arrived {
    pub id: PluginId,
    pub name: String,
    pub enabled: bool,
    /// The labels of the credentials that did not come with it.
    pub enter_again: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Skipped {
    pub id: PluginId,
    pub message: String,
}

/// One of `doctor`'s checks.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Check {
    pub topic: Topic,
    pub health: Health,
    pub finding: Finding,
    /// A path, version or cause, for the finding's sentence.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Topic {
    Display,
    Sandbox,
    Keychain,
    Receipts,
    Proxy,
    Certificates,
    Node,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Health {
    Good,
    /// Some plugins or features will not work.
    Limited,
    Broken,
}

/// Which sentence says what was found and how to fix it. They are in `words/doctor.<language>.json`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Finding {
    Desktop,
    PrivateDisplay,
    HostDown,
    Sandboxed,
    NoPageSandbox,
    NoWorkerSandbox,
    KeychainReady,
    KeychainAbsent,
    KeychainUnreachable,
    KeychainLocked,
    VaultReady,
    VaultLocked,
    KeyInKeychain,
    KeyInFile,
    KeyNotMade,
    KeyOutOfReach,
    NoProxy,
    ProxyAnswers,
    ProxyFails,
    SystemCertificates,
    ExtraCertificates,
    CertificatesFail,
    NodeFound,
    NoNode,
}

impl Check {
    /// In English.
    pub fn describe(&self) -> String {
        let words: std::collections::HashMap<Finding, String> =
            serde_json::from_str(include_str!("../words/doctor.en.json")).expect("the file is ours");
        words[&self.finding].replace("{detail}", &self.detail)
    }
}
