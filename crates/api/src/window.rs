use std::collections::BTreeMap;

use alcove_contract::{Locale, PluginId};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{McpServerEntry, Prompt, Review};

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct WindowState {
    pub version: String,
    pub preferences: Preferences,
    /// Oldest first. The window shows one at a time.
    pub prompts: Vec<Prompt>,
    pub examples: Vec<Review>,
    /// How an MCP client starts this host's server, with no token.
    pub mcp_server: McpServerEntry,
    /// Why no plugin can run on this machine, and the fix.
    pub sandbox_fault: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Preferences {
    /// The system's when absent.
    pub language: Option<Locale>,
    pub appearance: Appearance,
    pub layout: Layout,
}

/// How the user has arranged plugins' pages in the window.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct Layout {
    /// The open docked panels, in the order of their tabs.
    pub panels: Vec<PluginId>,
    /// Those of `panels` that wait in the sidebar.
    pub minimized: Vec<PluginId>,
    /// Those of `panels` that have a window of their own.
    pub detached: Vec<PluginId>,
    pub front: Option<PluginId>,
    /// The dock's width in CSS pixels, once the user has chosen one.
    pub width: Option<u32>,
    /// The main views that have no sidebar entry.
    pub hidden_views: Vec<PluginId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Appearance {
    #[default]
    System,
    Light,
    Dark,
}

/// The shell's colours, which visible pages receive as CSS variables.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, TS)]
pub struct Theme {
    pub dark: bool,
    /// By name, such as `--surface`.
    pub variables: BTreeMap<String, String>,
}

/// One of a plugin's pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Surface {
    /// The hidden page that runs the plugin's entry script.
    Logic,
    Panel,
    Settings,
    MainView,
}

/// A page that the window wants open, and where.
#[derive(Clone, Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Placement {
    pub id: PluginId,
    pub surface: Surface,
    /// Absent while the page is alive but out of sight.
    pub rect: Option<Rect>,
    /// Gives a panel a window of its own, of which `rect` is only the first size.
    #[ts(optional)]
    pub window_title: Option<String>,
}

/// What a running plugin's pages and browser storage hold.
#[derive(Debug, Serialize, TS)]
pub struct PluginMemory {
    pub id: PluginId,
    pub bytes: u64,
}

/// In the shell's CSS pixels, from its top left corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, TS)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}
