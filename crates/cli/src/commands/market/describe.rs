//! Markets, their listings and their updates, worded for people.

use alcove_api::{InstallState, Listings, MarketInfo, Update, UpdateOutcome};

use crate::show;

const NO_MARKETS: &str = "There are no markets. `alcove market add official` adds Cindy's own plugins.";

pub fn markets(markets: &[MarketInfo]) -> String {
    if markets.is_empty() {
        return NO_MARKETS.into();
    }
    let rows = markets.iter().map(|MarketInfo { name, kind, managed, plugins, source, .. }| {
        let kind = format!("{}{}", if *managed { "managed " } else { "" }, show::name_of(kind));
        [name.clone(), kind, plugins.to_string(), source.clone()]
    });
    let mut text = show::headed_table(["NAME", "KIND", "PLUGINS", "SOURCE"], rows);
    text.extend(markets.iter().filter_map(trouble).map(|line| format!("\n{line}")));
    text.extend(markets.iter().map(skipped));
    text
}

pub fn trouble(market: &MarketInfo) -> Option<String> {
    market.failure.as_ref().map(|failure| format!("The market {} was not refreshed. {failure}", market.name))
}

pub fn skipped(market: &MarketInfo) -> String {
    market
        .skipped
        .iter()
        .map(|it| format!("\nLeft out of {}: {}. {}", market.name, it.entry, it.cause))
        .collect()
}

pub fn listings(Listings { markets, listings }: &Listings) -> String {
    if listings.is_empty() {
        let no_match = "Nothing matches. `alcove market refresh` reads the catalogues anew.";
        return if markets.is_empty() { NO_MARKETS } else { no_match }.into();
    }
    let rows = listings.iter().map(|listing| {
        let state = match listing.state {
            InstallState::NotInstalled => "-",
            InstallState::Installed => "installed",
            InstallState::UpdateAvailable if listing.needs_consent => "update needs your OK",
            InstallState::UpdateAvailable => "update available",
            InstallState::Conflict => "installed from elsewhere",
        };
        [listing.id.as_str(), &listing.version, &listing.market, state, &listing.name]
    });
    show::headed_table(["ID", "VERSION", "MARKET", "STATE", "NAME"], rows)
}

pub fn update(Update { id, version, outcome, failure }: &Update) -> String {
    match outcome {
        UpdateOutcome::Installed => format!("Installed {id} {version}."),
        UpdateOutcome::Updated => format!("Updated {id} to {version}."),
        UpdateOutcome::Removed => format!("Uninstalled {id}, which its market has withdrawn."),
        UpdateOutcome::NeedsConsent => format!("{id} {version} needs your OK: `alcove market install {id}`."),
        UpdateOutcome::RolledBack => {
            format!("{id} {version} was rolled back. `alcove update {id}` brings it back.")
        }
        UpdateOutcome::Busy => format!("{id} is busy, so {version} waits for the next round."),
        UpdateOutcome::Failed => {
            format!(
                "{id} {version} was not installed. {}",
                failure.as_ref().map(show::failure).unwrap_or_default()
            )
        }
    }
}
