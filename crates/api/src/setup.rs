use alcove_contract::PluginId;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Whether a plugin has what it needs to take calls, in the shape that agents are given.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Assessment {
    pub state: SetupState,
    /// Changes whenever any item does.
    pub revision: String,
    pub groups: Vec<SetupGroup>,
    #[serde(rename = "reauthSuggest", default, skip_serializing_if = "Option::is_none")]
    pub reauth_suggest: Option<ReauthSuggestion>,
}

/// The default account works, but the plugin has found that it lacks scopes. It blocks no call.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ReauthSuggestion {
    pub ghost_id: PluginId,
    pub secret_key: String,
    pub missing_scopes: Vec<String>,
    pub missing_scope_count: usize,
    pub requirement: ReauthRequirement,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct ReauthRequirement {
    #[serde(rename = "ref")]
    pub reference: String,
    pub kind: SetupKind,
    pub label: String,
    pub action: SetupAction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum SetupState {
    Ready,
    Required,
}

/// Met when any one of its items is satisfied.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct SetupGroup {
    pub id: String,
    pub mode: GroupMode,
    pub items: Vec<SetupItem>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum GroupMode {
    AnyOf,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct SetupItem {
    /// `secret:<key>`, `connection:<key>` or `kv:<key>`.
    #[serde(rename = "ref")]
    pub reference: String,
    pub kind: SetupKind,
    pub label: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub state: ItemState,
    pub actions: Vec<SetupAction>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum SetupKind {
    Secret,
    Oauth,
    Connection,
    PluginConfig,
}

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ItemState {
    Missing,
    Expired,
    Satisfied,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct SetupAction {
    pub id: String,
    pub kind: ActionKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub form: Option<serde_json::Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ActionKind {
    InlineForm,
    OauthConnect,
    ManageConnection,
    OpenPluginSettings,
}

/// An agent's wording for the setup form. Only its introduction is shown: the steps are always the host's own.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct SetupPlan {
    pub intro: Option<String>,
}
