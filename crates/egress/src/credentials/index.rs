//! What is stored for a plugin, without the values.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

/// Fields from a newer version, kept through a save.
type Unknown = serde_json::Map<String, serde_json::Value>;

/// The authority on whether something is stored: a keychain entry that it does not list is never used.
/// It holds no secret and no part of one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CredentialIndex {
    version: u32,
    pub(super) secrets: BTreeSet<String>,
    pub(super) connections: BTreeMap<String, Roster<StoredConnection>>,
    pub(super) clients: BTreeMap<String, StoredClient>,
    pub(super) accounts: BTreeMap<String, Roster<StoredAccount>>,
    /// Unlisted, but perhaps still in the keychain.
    pub(super) discarded: BTreeSet<Entry>,
    #[serde(flatten)]
    unknown: Unknown,
}

impl Default for CredentialIndex {
    fn default() -> Self {
        Self {
            version: VERSION,
            secrets: BTreeSet::new(),
            connections: BTreeMap::new(),
            clients: BTreeMap::new(),
            accounts: BTreeMap::new(),
            discarded: BTreeSet::new(),
            unknown: Unknown::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct StoredConnection {
    pub host: String,
    pub label: Option<String>,
}

/// The user's own OAuth client.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct StoredClient {
    /// The only host that may have its secret.
    pub token_host: String,
    pub issuer: String,
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct StoredAccount {
    /// A digest of the token host and the client that its tokens belong to.
    pub issuer: String,
    pub identity: Option<String>,
    pub label: Option<String>,
    pub avatar_data_url: Option<String>,
    pub created_at: u64,
    pub expired: bool,
    pub scope_stale: bool,
}

/// Connections or accounts in the order that they were added, one of them the default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Roster<T> {
    members: Vec<Member<T>>,
    chosen: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Member<T> {
    id: String,
    #[serde(flatten)]
    details: T,
    #[serde(flatten)]
    unknown: Unknown,
}

impl<T> Default for Roster<T> {
    fn default() -> Self {
        Self { members: Vec::new(), chosen: None }
    }
}

impl<T> Roster<T> {
    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        self.members.iter().map(|member| (member.id.as_str(), &member.details))
    }

    pub(super) fn get(&self, id: &str) -> Option<&T> {
        self.iter().find(|(other, _)| *other == id).map(|(_, details)| details)
    }

    pub(super) fn get_mut(&mut self, id: &str) -> Option<&mut T> {
        self.members.iter_mut().find(|member| member.id == id).map(|member| &mut member.details)
    }

    /// The chosen one while it remains, else the first.
    pub(super) fn default_id(&self) -> Option<&str> {
        let chosen = self.chosen.as_deref().filter(|id| self.get(id).is_some());
        chosen.or_else(|| Some(&self.members.first()?.id))
    }

    pub(super) fn choose(&mut self, id: &str) {
        self.chosen = Some(id.to_owned());
    }

    pub(super) fn put(&mut self, id: &str, details: T) {
        match self.get_mut(id) {
            Some(known) => *known = details,
            None => self.members.push(Member { id: id.to_owned(), details, unknown: Unknown::new() }),
        }
    }

    pub(super) fn remove(&mut self, id: &str) {
        self.members.retain(|member| member.id != id);
    }
}

/// The part of a keychain entry's name that follows the plugin.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Entry(String);

impl Entry {
    pub(super) fn secret(key: &str) -> Self {
        Self(format!("secret/{key}"))
    }

    pub(super) fn connection(key: &str, id: &str) -> Self {
        Self(format!("connection/{key}/{id}"))
    }

    pub(super) fn client(key: &str) -> Self {
        Self(format!("client/{key}"))
    }

    pub(super) fn account(key: &str, id: &str) -> Self {
        Self(format!("account/{key}/{id}"))
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }
}

impl CredentialIndex {
    /// Whether the keychain holds nothing for the plugin, not even a value that awaits deletion.
    pub fn is_empty(&self) -> bool {
        self.entries().is_empty() && self.discarded.is_empty()
    }

    /// For a `user` or `gh-cli` secret, or a Node binding.
    pub fn has_secret(&self, key: &str) -> bool {
        self.secrets.contains(key)
    }

    pub(super) fn connections_of(&self, key: &str) -> impl Iterator<Item = (&str, &StoredConnection)> {
        self.connections.get(key).into_iter().flat_map(Roster::iter)
    }

    pub(super) fn accounts_of(&self, key: &str) -> impl Iterator<Item = (&str, &StoredAccount)> {
        self.accounts.get(key).into_iter().flat_map(Roster::iter)
    }

    pub(super) fn clear(&mut self) {
        *self = Self { discarded: std::mem::take(&mut self.discarded), ..Self::default() };
    }

    /// A changed copy, in which whatever is no longer listed is marked for deletion.
    pub(super) fn edited(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut next = self.clone();
        change(&mut next);
        next.discarded = &(&next.discarded | &self.entries()) - &next.entries();
        next
    }

    pub(super) fn entries_with_tails(&self) -> Vec<Entry> {
        let connections = |key| self.connections_of(key).map(move |(id, _)| Entry::connection(key, id));
        let secrets = self.secrets.iter().map(|key| Entry::secret(key));
        secrets.chain(self.connections.keys().map(String::as_str).flat_map(connections)).collect()
    }

    fn entries(&self) -> BTreeSet<Entry> {
        let accounts = |key| self.accounts_of(key).map(move |(id, _)| Entry::account(key, id));
        let clients = self.clients.keys().map(|key| Entry::client(key));
        clients
            .chain(self.accounts.keys().map(String::as_str).flat_map(accounts))
            .chain(self.entries_with_tails())
            .collect()
    }
}
