use std::path::PathBuf;

use alcove_contract::{Locale, PluginId};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use ts_rs::TS;

use crate::{AccessRequest, Answer, MarketRequest, NewAgent, Preferences, SetupPlan, SkillReader};

/// The first message on a control connection, answered with [`HostInfo`]. Each connection is one session.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hello {
    /// True for `alcove mcp`, false for any other command.
    pub agent: bool,
    /// What `alcove connect` issued. It is all that identifies an agent.
    pub token: Option<String>,
    pub workdir: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HostInfo {
    pub version: String,
    pub pid: u32,
    pub profile: String,
    /// Started with `--unattended`, so it takes a terminal's answer to an install.
    pub unattended: bool,
    /// False for a host on a private display, which gives way to a desktop launch.
    pub on_desktop: bool,
}

/// What any client may ask. Each variant names its reply; those that name none reply `null`.
// No `Debug`: some variants hold secrets.
#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Request {
    /// Replies, then stops the host.
    Quit,
    /// Shows the window, and an install dialog for each absolute path.
    OpenWindow {
        files: Vec<PathBuf>,
    },

    /// `Vec<PluginSummary>`, sorted by id.
    List,
    /// `PluginDetail`.
    Info {
        id: PluginId,
    },
    /// `Review` of the package or folder at an absolute path, against what is installed.
    Review {
        path: PathBuf,
    },
    /// `Installed`. Waits for the user.
    Install(InstallRequest),
    #[ts(skip)]
    Author(crate::AuthorRequest),
    Enable {
        id: PluginId,
    },
    Disable {
        id: PluginId,
    },
    /// The plugin's library is kept for a later install, unless it is to be deleted.
    Uninstall {
        id: PluginId,
        #[serde(default)]
        delete_library: bool,
    },
    /// Restarts the plugin's pages and resets its crash fuse.
    Reload {
        id: PluginId,
    },
    Grant {
        id: PluginId,
        key: String,
    },
    Revoke {
        id: PluginId,
        key: String,
    },

    SetSecret {
        id: PluginId,
        key: String,
        value: String,
    },
    RemoveSecret {
        id: PluginId,
        key: String,
    },
    /// `KeychainState`. With `retry`, a keychain that was locked or denied is asked again.
    Keychain {
        retry: bool,
    },
    /// `KeychainState`. Creates the passphrase vault where there is no keychain, or unlocks it.
    OpenVault {
        passphrase: String,
    },

    /// `Vec<AgentPlugin>`: what `ghost_list` shows.
    Catalog,
    /// `AgentPlugin`. Ids from agents are plain text: one that is malformed is simply not installed.
    Describe {
        id: String,
    },
    /// `ManualPage`.
    Manual {
        id: String,
        path: Option<String>,
    },
    /// `CallSuccess`.
    Call(ToolCall),
    /// `Assessment`, once the plugin is ready. Waits for the user if it is not.
    SetUp {
        id: String,
    },

    /// `Vec<AuditEvent>`: the latest `limit`, oldest first.
    Log {
        plugin: Option<PluginId>,
        limit: usize,
    },

    /// `Vec<FileChange>`, after hashing every file anew.
    Verify {
        id: PluginId,
    },
    /// `Batch`. Waits for the user if receipts have to be made anew.
    Repair {
        id: PluginId,
    },
    /// `Installed`. Waits for the user if the version before could do more.
    Rollback {
        id: PluginId,
    },
    Market(MarketRequest),
    /// `Vec<CindyAccount>`.
    CindyAccounts,
    /// `Batch`. Waits for the user. With no folder or owner there must be only one; an empty owner is none.
    ImportCindy {
        folder: Option<PathBuf>,
        owner: Option<String>,
        yes: bool,
    },

    /// `TrustedKeys`.
    TrustedKeys,
    /// `Signer`.
    TrustKey {
        name: String,
        public_key: String,
        reviewer: bool,
    },
    DistrustKey {
        key_id: String,
    },
    /// `Profiles`.
    Profiles,
    /// Replies, then restarts the host on that profile, which is created if it is new.
    SwitchProfile {
        name: String,
    },
    /// `Vec<SkillFolder>`.
    SkillFolders,
    /// `Vec<PathBuf>`: the user's own files that stand in the way of a link.
    LinkSkills {
        agent: SkillReader,
        linked: bool,
    },

    /// `ListenerStatus`.
    Listener,
    /// `ListenerStatus`. Opening a port waits for the user. With none given, it is the last one used.
    SetListener {
        on: bool,
        port: Option<u16>,
    },

    TaskAgents(crate::TaskAgentRequest),

    /// `Vec<Check>`.
    Doctor,
    /// `NodeStatus`.
    Node,
    Model(crate::ModelRequest),
    Media(crate::MediaRequest),

    /// `Vec<Agent>`.
    Agents,
    /// `AgentRegistration`. Naming an agent again replaces its token.
    AddAgent(NewAgent),
    /// `Disconnected`. Withdraws its token, and takes it out of the client's configuration.
    RemoveAgent {
        name: String,
    },
    Access(AccessRequest),
}

impl Request {
    /// All that an agent's connection may ask. The rest is the user's.
    pub fn is_for_agents(&self) -> bool {
        match self {
            Self::Catalog | Self::Describe { .. } | Self::Manual { .. } | Self::Call(_) => true,
            Self::Market(MarketRequest::AgentSearch { .. } | MarketRequest::AgentInstall { .. }) => true,
            Self::Media(_) => true,
            Self::SetUp { .. } => true,
            // The user confirms it in the window.
            Self::Install(_) => true,
            Self::Author(request) => request.is_for_agents(),
            _ => false,
        }
    }
}

/// What only the host's own window may ask.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum WindowRequest {
    /// `WindowState`.
    State,
    /// `PluginMemory` for each running plugin, largest first.
    Memory,
    Card(crate::CardRequest),
    Answer {
        prompt: u32,
        answer: Answer,
    },
    Tasks(crate::TaskRequest),
    /// As [`Request::Call`], under a name that the window makes up and can cancel it by.
    TryTool {
        run: String,
        call: ToolCall,
    },
    CancelTool {
        run: String,
    },
    /// `Installed`. Waits for the user.
    InstallExample {
        id: PluginId,
    },
    /// `locale` is the language in effect: the chosen one, or the system's.
    SetPreferences {
        preferences: Preferences,
        locale: Locale,
    },
    /// `NodeStatus`. With no path, the newest Node is used.
    SetNode {
        path: Option<PathBuf>,
    },
    /// Runs the browser sign-in for an OAuth secret, and replies when it ends.
    SignIn {
        id: PluginId,
        key: String,
    },
    AddConnection {
        id: PluginId,
        key: String,
        host: String,
        token: String,
    },
    /// Signs an account out, or removes a connection. `entry` is the id of a `CredentialEntry`.
    RemoveCredentialEntry {
        id: PluginId,
        key: String,
        entry: String,
    },
    /// Opens the help page that the manifest gives for a secret.
    OpenHelp {
        id: PluginId,
        key: String,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct InstallRequest {
    /// Absolute.
    pub path: PathBuf,
    /// Permission keys to refuse. A dialog starts with these switched off.
    pub deny: Vec<String>,
    pub allow_reserved_id: bool,
    /// Taken only by an unattended host. Any other asks in its window.
    pub terminal: Option<TerminalConsent>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum TerminalConsent {
    /// `--yes`.
    Unseen,
    /// The person read the `Review` with these values and said yes.
    Reviewed { sha256: String, installed_revision: Option<String> },
}

/// The parameters of `ghost_call`, under the protocol's names.
#[derive(Debug, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct ToolCall {
    pub ghost_id: String,
    #[serde(default)]
    pub tool: String,
    #[ts(type = "Record<string, unknown>", optional)]
    pub args: Option<Box<RawValue>>,
    pub attachments: Option<Vec<String>>,
    pub dir: Option<PathBuf>,
    pub save_dir: Option<PathBuf>,
    pub grant_only: Option<bool>,
    pub setup_plan: Option<SetupPlan>,
}

/// A successful `ghost_call` result: the JSON text of `{ok: true, result, …}`, which no layer needs to parse.
pub type CallSuccess = Box<RawValue>;
