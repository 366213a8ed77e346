//! What the host has decided about one plugin's workers.

use std::path::PathBuf;

use alcove_contract::{Node, PluginId};

use crate::NodeBinary;

#[derive(Debug, Clone, PartialEq)]
pub struct Spec {
    pub plugin: PluginId,
    /// The manifest's `node`, less whatever the user has not granted.
    pub declared: Node,
    pub node: NodeBinary,
    /// The plugin's unpacked files.
    pub content: PathBuf,
    /// An isolated worker's `HOME`, which is created if need be. A trusted worker has the user's.
    pub home: PathBuf,
    /// A folder that an isolated worker can read, for the files that requests name as downloads.
    pub downloads: Option<PathBuf>,
    pub mode: Mode,
    pub limits: Limits,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Mode {
    /// In the sandbox, which also shows these.
    Isolated(Vec<Mount>),
    /// With all of the user's rights, the network included.
    Trusted,
}

/// A granted folder or file, shown at its own path. The path must hold no link: one may have been planted
/// since the grant.
#[derive(Debug, Clone, PartialEq)]
pub struct Mount {
    pub path: PathBuf,
    pub access: Access,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
}

/// For one worker, together with all that it starts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    pub memory_bytes: u64,
    pub processes: usize,
    /// For each of `/tmp` and `/dev/shm`.
    pub temp_bytes: u64,
    /// In any ten seconds, not counting replies to requests.
    pub output_bytes: usize,
    pub connections: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            memory_bytes: 2 << 30,
            processes: 128,
            temp_bytes: 512 << 20,
            output_bytes: 16 << 20,
            connections: 128,
        }
    }
}

impl Mount {
    pub(crate) fn covers(&self, other: &Self) -> bool {
        other.path.starts_with(&self.path) && other.access <= self.access
    }
}

impl Spec {
    /// Whether a worker that runs under `self` holds nothing that `next` takes away.
    pub(crate) fn only_gains_from(&self, next: &Self) -> bool {
        let keeps_access = match (&self.mode, &next.mode) {
            (Mode::Isolated(old), Mode::Isolated(new)) => {
                old.iter().all(|old| new.iter().any(|new| new.covers(old)))
            }
            (_, next) => *next == Mode::Trusted,
        };
        keeps_access && *next == Self { mode: next.mode.clone(), ..self.clone() }
    }
}
