use serde::{Deserialize, Serialize};

/// A heading in the install dialog. Ordered as shown, with the riskiest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ts_rs::TS)]
#[serde(rename_all = "kebab-case")]
pub enum PermissionGroup {
    Computer,
    Agent,
    Network,
    Credentials,
    Files,
    Interface,
    /// Listed for information; never part of consent.
    Tools,
}

macro_rules! kinds {
    ($($kind:ident: $group:ident, $capability:expr;)*) => {
        /// Which sentence describes a permission.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ts_rs::TS)]
        #[serde(rename_all = "kebab-case")]
        pub enum PermissionKind {
            $($kind,)*
        }

        impl PermissionKind {
            pub const ALL: &[Self] = &[$(Self::$kind,)*];

            pub fn group(self) -> PermissionGroup {
                match self {
                    $(Self::$kind => PermissionGroup::$group,)*
                }
            }

            /// The capability that a host must implement for this permission to be of use, as
            /// `Limitation::not_available` takes it. `None` for what every host has, and for what
            /// only Cindy's own services offer.
            pub fn capability(self) -> Option<&'static str> {
                match self {
                    $(Self::$kind => $capability,)*
                }
            }
        }
    };
}

kinds! {
    HookUserMessage: Agent, Some("hooks");
    HookAssistantMessage: Agent, Some("hooks");
    Skill: Agent, Some("skill");
    NodeChildSpawn: Computer, Some("node");
    NodeResident: Computer, Some("node");
    NodeSecret: Credentials, Some("node");
    NodeOauthToken: Credentials, Some("node");
    NodeExecute: Computer, Some("node");
    AgentTasks: Agent, Some("agent");
    AgentErrand: Agent, Some("agent");
    AgentBackground: Agent, Some("agent");
    ImageGenerate: Agent, Some("image");
    ImageEdit: Agent, Some("image");
    VideoGenerate: Agent, None;
    VideoEdit: Agent, None;
    MediaDeposit: Files, Some("media");
    TextOneshot: Agent, Some("text");
    EmbedText: Agent, Some("embed");
    SearchWeb: Network, None;
    NetworkHost: Network, None;
    NetworkSubdomains: Network, None;
    AgentUserAction: Agent, Some("agent");
    AgentSchedule: Agent, Some("schedule");
    Connection: Network, Some("connections");
    Secret: Credentials, None;
    SecretExchange: Credentials, Some("exchange");
    SecretOauth: Credentials, Some("oauth");
    SecretLoginEmail: Credentials, None;
    SecretGhCli: Credentials, Some("gh-cli");
    SecretOidcToken: Credentials, None;
    Fs: Files, Some("fs");
    Library: Files, Some("library");
    Pick: Files, Some("pick");
    Workspace: Agent, Some("workspace");
    SessionContext: Agent, None;
    Preview: Interface, Some("preview");
    Tool: Tools, None;
    Command: Interface, Some("command");
    Panel: Interface, None;
    MainView: Interface, Some("main-view");
    Topics: Agent, Some("topics");
    TopicActivity: Agent, Some("topics");
    Card: Interface, Some("card");
    CardLinks: Interface, Some("card");
    Notify: Interface, Some("notify");
    Badge: Interface, Some("badge");
    Confirm: Interface, Some("confirm");
    Resident: Computer, None;
    Code: Computer, None;

    // No manifest declares the rest: only the user can add them.
    CallHost: Network, None;
    CallAnyHost: Network, None;
    PrivateHost: Network, None;
    ImagesHost: Network, None;
    ImagesAnyHost: Network, None;
    NodeFullAccess: Computer, Some("node");
    NodeHost: Network, Some("node");
    NodeAnyHost: Network, Some("node");
    NodeReadPath: Files, Some("node");
    NodeWritePath: Files, Some("node");
}
