use serde::{Deserialize, Serialize};

use crate::{PreviewHost, SafePath};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Panel {
    pub html: SafePath,
    /// With none, the plugin's name stands in, in whatever language is shown.
    pub title: Option<String>,
    pub position: PanelPosition,
    pub min_width: Option<f64>,
    /// The share of the window that a docked panel starts with.
    pub default_fraction: f64,
    pub system_buttons: SystemButtons,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PanelPosition {
    /// Docked. The host picks the side, so `"right"` means this too.
    #[default]
    #[serde(alias = "right")]
    Left,
    Tab,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct SystemButtons {
    pub maximize: bool,
    pub detach: bool,
    pub minimize: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct MainView {
    pub html: SafePath,
    /// With none, the plugin's name stands in, in whatever language is shown.
    pub title: Option<String>,
    pub icon: ViewIcon,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ts_rs::TS)]
#[serde(rename_all = "kebab-case")]
pub enum ViewIcon {
    #[default]
    Puzzle,
    Globe,
    Code,
    Folder,
    Database,
    ChartColumn,
    Image,
    MessageCircle,
    CalendarDays,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Card {
    pub external_links: bool,
}

/// Undeclared when it has no hosts.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preview {
    pub hosts: Vec<PreviewHost>,
}
