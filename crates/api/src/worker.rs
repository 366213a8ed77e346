use std::path::PathBuf;

use alcove_contract::Permission;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// The Node that runs workers. Either `path` and `version` are set, or `fault` is.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct NodeStatus {
    /// The path that the user has set, if they have.
    pub setting: Option<PathBuf>,
    pub path: Option<PathBuf>,
    pub version: Option<String>,
    pub fault: Option<String>,
    /// Why no worker can be sandboxed here. One then runs only under `node:full-access`.
    pub sandbox_fault: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct WorkerInfo {
    pub node: NodeStatus,
    pub running: bool,
    pub full_access: bool,
    /// The grants that would give the worker what it lately went without. That is its own word for what it needs.
    pub withheld: Vec<Permission>,
    /// Programs that it tried to start and that the sandbox does not show.
    pub missing_programs: Vec<String>,
    pub needs: Option<NodeNeed>,
    /// Its latest lines of standard error, printable and with secrets masked.
    pub log: Vec<String>,
}

/// A built-in module that the Node in use lacks, and the first version that has it.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct NodeNeed {
    pub module: String,
    pub version: String,
}
