use alcove_contract::{Limitation, PluginId};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Failure, TerminalConsent};

pub mod market_code {
    pub const NOT_LISTED: &str = "MARKET_PLUGIN_NOT_FOUND";
    /// The id is installed from somewhere else, or more than one market offers it.
    pub const CONFLICT: &str = "SOURCE_CONFLICT";
    pub const IN_PROGRESS: &str = "INSTALL_IN_PROGRESS";
    /// An automatic update would widen the plugin's access.
    pub const NEEDS_CONSENT: &str = "UPDATE_NEEDS_CONSENT";
    pub const UNAVAILABLE: &str = "MARKET_UNAVAILABLE";
    pub const INSTALL_UNAVAILABLE: &str = "INSTALL_UNAVAILABLE";
}

// No `Debug`: one variant holds a token.
#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum MarketRequest {
    /// `Vec<MarketInfo>`.
    List,
    /// `MarketInfo`. Waits for the user. Adding a market again replaces its token.
    Add(NewMarket),
    /// Its plugins stay, and get no more updates.
    Remove {
        name: String,
    },
    Manage {
        name: String,
        managed: bool,
    },
    /// `Vec<MarketInfo>`, once each has answered or failed. `if_stale` skips those that were asked lately.
    Refresh {
        name: Option<String>,
        if_stale: bool,
    },
    /// `Listings`, from what is known without the network. An empty query matches everything.
    Search {
        query: String,
    },
    /// `Review` of what the listing says, with no package fetched.
    Preview(Pick),
    /// `Review` of the package itself.
    Review(Pick),
    /// `Installed`. Waits for the user.
    Install(MarketInstall),
    /// Stops an install, by the plugin's id, or the adding of a market, by its source as it was given.
    Cancel {
        job: String,
    },
    /// `UpdateReport`, once everything that needs no question has been updated.
    Update {
        id: Option<PluginId>,
    },
    /// The result of `ghost_market_search`.
    AgentSearch {
        query: String,
    },
    /// The result of `ghost_market_install`. Waits for the user.
    AgentInstall {
        plugin_id: String,
        release_id: String,
    },
}

#[derive(Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(optional_fields)]
pub struct NewMarket {
    pub source: String,
    pub name: Option<String>,
    pub reference: Option<String>,
    pub sparse_paths: Vec<String>,
    pub server: bool,
    pub token: Option<String>,
    pub managed: bool,
}

/// One plugin of one market.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Pick {
    /// A plugin's id, or a `Listing::key`.
    pub plugin: String,
    pub market: Option<String>,
    /// The `Listing::release` that was shown. No other will then do.
    pub release: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct MarketInstall {
    pub pick: Pick,
    /// Whether it may take the place of a copy that came from somewhere else.
    pub replace: bool,
    pub deny: Vec<String>,
    pub allow_reserved_id: bool,
    pub terminal: Option<TerminalConsent>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct MarketInfo {
    pub name: String,
    pub title: String,
    pub kind: MarketKind,
    pub source: String,
    /// It is the repository of Cindy's makers.
    pub official: bool,
    /// It may install, widen and remove plugins without asking.
    pub managed: bool,
    pub plugins: usize,
    pub skipped: Vec<SkippedEntry>,
    /// When its catalogue was last read, in milliseconds since the Unix epoch.
    pub checked_at: Option<u64>,
    pub refreshing: bool,
    /// Why the last refresh failed. Whatever is listed is then the cached catalogue.
    pub failure: Option<Failure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum MarketKind {
    Folder,
    Git,
    Server,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct SkippedEntry {
    pub entry: String,
    pub cause: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Listings {
    pub markets: Vec<MarketInfo>,
    /// Best match first, then by id.
    pub listings: Vec<Listing>,
}

/// A plugin that a market offers. Its text is in the host's language and safe to print.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    /// Unique across markets.
    pub key: String,
    pub release: String,
    pub market: String,
    pub id: PluginId,
    pub name: String,
    pub version: String,
    pub description: Option<String>,
    pub author: Option<String>,
    /// The window loads it from `alcove-icon://localhost/<icon>`.
    pub icon: Option<String>,
    pub state: InstallState,
    /// The update was tried, and would widen the plugin's access.
    pub needs_consent: bool,
    /// Why the last automatic update failed.
    pub failure: Option<Failure>,
    /// A server's catalogue does not show them: see `MarketRequest::Preview`.
    pub limitations: Vec<Limitation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum InstallState {
    NotInstalled,
    Installed,
    UpdateAvailable,
    /// Its id is installed from somewhere else.
    Conflict,
}

/// The market that a reviewed package is from.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FromMarket {
    pub name: String,
    /// The installed copy came from somewhere else, and this would get its secrets and data.
    pub changes_source: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct UpdateReport {
    pub plugins: Vec<Update>,
    pub unavailable: Vec<MarketInfo>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Update {
    pub id: PluginId,
    pub version: String,
    pub outcome: UpdateOutcome,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum UpdateOutcome {
    Installed,
    Updated,
    Removed,
    NeedsConsent,
    /// The user rolled this version back.
    RolledBack,
    Busy,
    Failed,
}
