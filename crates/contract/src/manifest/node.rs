use serde::{Deserialize, Serialize};
use url::Url;

use crate::{Launch, SafePath};

/// A bundled Node.js worker.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    pub entry: SafePath,
    pub protocol: NodeProtocol,
    pub lifecycle: Launch,
    /// Applies on demand only.
    pub idle_timeout_seconds: u32,
    /// Further workers.
    #[serde(default)]
    pub entries: Vec<SafePath>,
    #[serde(default)]
    pub child_spawn: bool,
    #[serde(default)]
    pub secret_bindings: Vec<SecretBinding>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NodeProtocol {
    JsonRpcStdio,
    McpStdio,
}

/// A secret that a worker receives in clear along with calls to `methods`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SecretBinding {
    pub key: String,
    pub label: String,
    pub methods: Vec<String>,
    pub entry: SafePath,
    pub hint: Option<String>,
    /// Where the user gets the secret.
    pub url: Option<Url>,
    /// The key of an OAuth secret whose access token is passed instead. It may name nothing.
    pub oauth_secret: Option<String>,
}

impl SecretBinding {
    pub fn permission_key(&self) -> String {
        let mut methods = self.methods.clone();
        methods.sort();
        let oauth = self.oauth_secret.as_ref().map(|key| format!(":oauth:{key}")).unwrap_or_default();
        format!("node:secret:{}:{}:{}{oauth}", self.key, self.entry, methods.join(","))
    }
}
