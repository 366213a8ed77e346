//! An entry of a market, and how it stands to what is installed.

use std::sync::Arc;

use alcove_api::{Failure, InstallState, Listing, Listings, Pick, code, market_code};
use alcove_contract::{limitations, quote, text::one_line};
use alcove_market::{Catalog, Entry, Offer, Origin};
use alcove_store::{Receipt, Route, Sha256};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Market, for_each};
use crate::{Host, Session};

/// As `encodeURIComponent`.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'!')
    .remove(b'~')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');

#[derive(Clone, Copy)]
pub(super) struct Listed<'a> {
    pub market: &'a Market,
    pub entry: &'a Entry,
}

/// A [`Listed`] that outlives a refresh.
pub(super) struct Picked(Market, Entry);

impl Picked {
    pub fn listed(&self) -> Listed<'_> {
        Listed { market: &self.0, entry: &self.1 }
    }
}

impl Listed<'_> {
    /// Two servers may use the same ids, so each key holds its market's name.
    fn key(self) -> String {
        let kind = if matches!(self.entry.offer, Offer::Download(_)) { "server" } else { "custom" };
        format!("{kind}:{}/{}", utf8_percent_encode(&self.market.record.name, ESCAPED), self.entry.id)
    }

    fn release_key(self) -> String {
        format!("{}:{}", self.key().replace('/', ":"), utf8_percent_encode(&self.entry.release, ESCAPED))
    }

    /// The receipt's route, if it leads here.
    pub fn route_in(self, receipt: &Receipt) -> Option<&Route> {
        receipt.route().filter(|route| route.key == self.market.live.key && route.entry == self.entry.id)
    }

    /// For the receipt that is to follow `installed`.
    pub fn route_after(self, installed: Option<&Receipt>, sha256: Sha256) -> Route {
        let Self { market, entry } = self;
        let own = installed.filter(|receipt| self.route_in(receipt).is_some());
        let displaced = match own.and_then(Receipt::route) {
            Some(route) => [route.displaced, None],
            None => [
                installed.map(|old| old.package_sha256),
                installed.and_then(|old| old.previous_package_sha256),
            ],
        };
        let kept = installed.into_iter().flat_map(|receipt| {
            let kept = [Some(receipt.package_sha256), receipt.previous_package_sha256];
            kept.into_iter().flatten().filter(|package| receipt.source.is_official(*package))
        });
        Route {
            key: market.live.key.clone(),
            market: one_line(&market.record.name),
            entry: entry.id.clone(),
            release: entry.release.clone(),
            sha256,
            organization: entry.organization().map(Into::into),
            displaced: displaced.into_iter().flatten().find(|package| *package != sha256),
            official: kept.chain(market.record.source.is_official().then_some(sha256)).collect(),
        }
    }
}

impl Host {
    pub(super) fn install_state(&self, listed: Listed) -> InstallState {
        let id = listed.entry.plugin.as_str();
        let Some(plugin) = self.plugins.get(id) else {
            return self
                .plugins
                .unreadable(id)
                .map_or(InstallState::NotInstalled, |_| InstallState::Conflict);
        };
        match listed.route_in(&plugin.receipt) {
            None => InstallState::Conflict,
            Some(route) if route.release == listed.entry.release && !plugin.receipt.is_rolled_back() => {
                InstallState::Installed
            }
            Some(_) => InstallState::UpdateAvailable,
        }
    }

    pub(super) fn listing(&self, listed: Listed) -> Listing {
        let Listed { market, entry } = listed;
        let (wording, state) = (entry.wording_in(self.locale()), self.install_state(listed));
        let attempt = self.last_attempt(listed).filter(|_| state != InstallState::Installed);
        let icon = || format!("{}/{}/{}", market.live.slug, entry.id, Sha256::of(entry.release.as_bytes()));
        Listing {
            key: listed.key(),
            release: listed.release_key(),
            market: one_line(&market.record.name),
            id: entry.plugin.clone(),
            name: one_line(&wording.name),
            version: one_line(&entry.version),
            description: wording.description.as_deref().map(one_line),
            author: entry.author.as_deref().map(one_line),
            icon: entry.has_icon().then(icon),
            state,
            needs_consent: state == InstallState::UpdateAvailable
                && attempt.as_ref().is_some_and(|it| it.is_held()),
            failure: attempt.filter(|it| !it.is_held()).map(|it| it.failure),
            limitations: entry.manifest().map(limitations).unwrap_or_default(),
        }
    }

    pub(super) async fn search_markets(self: &Arc<Self>, session: &Session, query: &str) -> Listings {
        let known = self.markets_as_known(session).await;
        let markets = known.iter().map(|(market, _)| market.info()).collect();
        let listings =
            self.matching_entries(&known, query).into_iter().map(|listed| self.listing(listed)).collect();
        Listings { markets, listings }
    }

    /// Those that are called so come first.
    pub(super) fn matching_entries<'a>(
        &self,
        known: &'a [(Market, Arc<Catalog>)],
        query: &str,
    ) -> Vec<Listed<'a>> {
        let (query, locale) = (query.trim().to_lowercase(), self.locale());
        let words: Vec<_> = query.split_whitespace().collect();
        let all = known.iter().flat_map(|(market, catalog)| {
            catalog.entries.values().map(move |entry| Listed { market, entry })
        });
        let mut found: Vec<_> = all.filter(|listed| listed.entry.matches(&words)).collect();
        found.sort_by_cached_key(|Listed { entry, .. }| {
            let names = [entry.plugin.to_string(), entry.wording_in(locale).name.to_lowercase()];
            (!names.contains(&query), !names.iter().any(|name| name.contains(&query)), entry.plugin.clone())
        });
        found
    }

    /// The entry that is meant. One whose release was not shown is looked up as it is now.
    pub(super) async fn pick_listing(self: &Arc<Self>, pick: &Pick) -> Result<Picked, Failure> {
        let markets = self.markets.named_or_all(pick.market.as_deref())?;
        let is_unread = |market: &&Market| market.is_folder() && market.info().checked_at.is_none();
        self.refresh_each(markets.iter().filter(is_unread).cloned().collect()).await;
        let mut found = self.entries_meant(&markets, pick).await;
        // Folders first, so that nothing on this machine waits for the network.
        for folders in [true, false] {
            if found.is_empty() {
                let kind = markets.iter().filter(|market| market.is_folder() == folders).cloned().collect();
                for_each(kind, |market| {
                    let host = self.clone();
                    async move { host.glance_at(&market).await }
                })
                .await;
                found = self.entries_meant(&markets, pick).await;
            }
        }
        let picked = only(found, &markets, pick)?;
        match &pick.release {
            Some(shown) if *shown == picked.listed().release_key() => Ok(picked),
            Some(_) => {
                let message = "The market now offers another release of that plugin. Look it up again.";
                Err(Failure::new(code::PRECONDITION_FAILED, message))
            }
            None => match self.catalog_to_install_from(&picked.0).await?.entries.get(&picked.1.id) {
                // The manifest that a live folder was listed with stays its ceiling.
                Some(now) if picked.0.is_folder() && now.release == picked.1.release => Ok(picked),
                Some(now) => Ok(Picked(picked.0, now.clone())),
                None => Err(not_listed(&markets, pick)),
            },
        }
    }

    async fn catalog_to_install_from(self: &Arc<Self>, market: &Market) -> Result<Arc<Catalog>, Failure> {
        if !matches!(market.record.source, Origin::Git { .. }) {
            return self.refresh_market(market).await;
        }
        // A checkout installs offline.
        self.glance_at(market).await;
        Ok(market.catalog().await)
    }

    /// If the plugin is installed from one of these markets, only that one's.
    async fn entries_meant(&self, markets: &[Market], pick: &Pick) -> Vec<Picked> {
        let mut found = Vec::new();
        for market in markets {
            let catalog = market.catalog().await;
            let is_meant = |entry: &&Entry| {
                entry.plugin.as_str() == pick.plugin || Listed { market, entry }.key() == pick.plugin
            };
            found.extend(
                catalog.entries.values().filter(is_meant).map(|entry| Picked(market.clone(), entry.clone())),
            );
        }
        let is_own = |picked: &Picked| {
            matches!(
                self.install_state(picked.listed()),
                InstallState::Installed | InstallState::UpdateAvailable
            )
        };
        match found.iter().position(is_own) {
            Some(own) => vec![found.swap_remove(own)],
            None => found,
        }
    }
}

fn only(mut found: Vec<Picked>, markets: &[Market], pick: &Pick) -> Result<Picked, Failure> {
    if found.len() > 1 {
        let keys: Vec<_> = found.iter().take(10).map(|picked| picked.listed().key()).collect();
        let message = format!("{} is offered more than once. Name one of: {}.", pick.plugin, keys.join(", "));
        return Err(Failure::new(market_code::CONFLICT, message));
    }
    found.pop().ok_or_else(|| not_listed(markets, pick))
}

fn not_listed(markets: &[Market], pick: &Pick) -> Failure {
    let failed = markets.iter().map(Market::info).filter(|info| info.failure.is_some());
    let unread: String =
        failed.map(|info| format!(" The market {} could not be read.", quote(&info.name))).collect();
    let next = if markets.is_empty() { "Add one with `alcove market add`" } else { "Search for its id" };
    Failure::new(
        market_code::NOT_LISTED,
        format!("No market offers {}.{unread} {next}.", quote(&pick.plugin)),
    )
}
