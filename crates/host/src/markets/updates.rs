//! Rounds of automatic updates, and a managed market's defaults and removals. Nothing here ever asks.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use alcove_api::{Failure, InstallState, Update, UpdateOutcome, UpdateReport, code, market_code};
use alcove_contract::{Permission, PluginId, text::one_line};
use alcove_market::{Catalog, Removal, schedule};
use alcove_store::Source;
use tokio::time::Instant;

use super::{Market, for_each, listing::Listed};
use crate::{
    Host,
    install::Footing,
    plugin::{Plugin, permission_in},
};

/// Switching between windows must not become a stream of requests.
const FOCUS_PAUSE: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub(super) enum Round {
    Background,
    /// For every plugin or one. It does not wait out earlier failures.
    ByHand(Option<PluginId>),
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Update,
    /// Installs or updates a managed market's default.
    Default,
    /// A default takes the place of a copy that has no market.
    TakeOver,
}

impl Host {
    /// At the host's start.
    pub(crate) fn start_updates(self: &Arc<Self>) {
        if !self.markets.all().is_empty() {
            self.start_rounds(Duration::ZERO);
            self.schedule_updates();
        }
    }

    /// For when the window gets the focus.
    pub fn look_for_updates(self: &Arc<Self>) {
        self.start_rounds(FOCUS_PAUSE);
    }

    pub(super) fn schedule_updates(self: &Arc<Self>) {
        let host = Arc::downgrade(self);
        let rounds = async move {
            loop {
                schedule::next_round(SystemTime::now).await;
                let Some(host) = host.upgrade() else { return };
                host.start_rounds(Duration::ZERO);
            }
        };
        self.markets.scheduled.call_once(|| drop(self.runtime.spawn(rounds)));
    }

    /// Each market has a round of its own, which nothing waits for.
    fn start_rounds(self: &Arc<Self>, pause: Duration) {
        // Asking for the key would put the keychain's prompt before a user who asked for nothing.
        if self.is_locked() {
            return;
        }
        for market in self.markets_in_use() {
            let last = market.live.known.lock().last_round;
            if !market.is_refreshing() && (market.is_folder() || last.is_none_or(|at| at.elapsed() >= pause))
            {
                market.live.known.lock().last_round = Some(Instant::now());
                let round = self.clone().run_round(market, Round::Background);
                self.runtime.spawn(self.quit.clone().run_until_cancelled_owned(round));
            }
        }
    }

    /// No other market is contacted unasked.
    fn markets_in_use(&self) -> Vec<Market> {
        let plugins = self.plugins.all();
        let routes: Vec<_> = plugins.iter().filter_map(|plugin| plugin.receipt.route()).collect();
        let is_in_use = |market: &Market| {
            market.record.managed || routes.iter().any(|route| route.key == market.live.key)
        };
        self.markets.all().into_iter().filter(is_in_use).collect()
    }

    pub(super) async fn update_now(self: &Arc<Self>, id: Option<PluginId>) -> Result<UpdateReport, Failure> {
        self.require_unlocked().await?;
        let markets = match &id {
            Some(id) => vec![self.market_of(&*self.installed(id.as_str())?)?],
            None => self.markets_in_use(),
        };
        let mut all = UpdateReport::default();
        for report in
            for_each(markets, |market| self.clone().run_round(market, Round::ByHand(id.clone()))).await
        {
            all.plugins.extend(report.plugins);
            all.unavailable.extend(report.unavailable);
        }
        all.plugins.sort_by(|a, b| a.id.cmp(&b.id));
        all.unavailable.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(all)
    }

    fn market_of(&self, plugin: &Plugin) -> Result<Market, Failure> {
        let (id, route) = (plugin.id(), plugin.receipt.route());
        route.and_then(|route| self.markets.with_key(&route.key)).ok_or_else(|| {
            let message = match route {
                Some(route) => {
                    format!("{id} came from the market {}, which was removed. Add it again.", route.market)
                }
                None => format!("{id} did not come from a market. Install its new package to update it."),
            };
            Failure::invalid(message)
        })
    }

    /// Acts only on a catalogue that it has just read, never on a cached one.
    pub(super) async fn run_round(self: Arc<Self>, market: Market, round: Round) -> UpdateReport {
        let Ok(catalog) = self.refresh_market(&market).await else {
            return UpdateReport { plugins: Vec::new(), unavailable: vec![market.info()] };
        };
        let is_meant = |id: &PluginId| !matches!(&round, Round::ByHand(Some(only)) if only != id);
        let mut plugins = Vec::new();
        for removal in catalog.removals.iter().filter(|removal| is_meant(&removal.ghost_id)) {
            plugins.extend(self.purge(&market, &catalog, removal).await);
        }
        for entry in catalog.entries.values().filter(|entry| is_meant(&entry.plugin)) {
            let listed = Listed { market: &market, entry };
            if self.step_for(listed, &catalog).is_some()
                && let Some(outcome) = self.take_step(listed, &catalog, &round).await.transpose()
            {
                plugins.push(update(&entry.plugin, &entry.version, outcome));
            }
        }
        UpdateReport { plugins, unavailable: Vec::new() }
    }

    /// As it stands now, which a round that is under way must heed.
    fn is_managed(&self, market: &Market) -> bool {
        self.markets.with_key(&market.live.key).is_some_and(|market| market.record.managed)
    }

    fn step_for(&self, listed: Listed, catalog: &Catalog) -> Option<Step> {
        let entry = listed.entry;
        let is_default = entry.is_default()
            && self.is_managed(listed.market)
            && !self.markets.added.lock().opted_out.contains(&entry.plugin);
        match self.install_state(listed) {
            InstallState::Installed => None,
            InstallState::NotInstalled | InstallState::UpdateAvailable if is_default => Some(Step::Default),
            InstallState::NotInstalled => None,
            InstallState::UpdateAvailable => Some(Step::Update),
            InstallState::Conflict => {
                let receipt = &self.plugins.get(entry.plugin.as_str())?.receipt;
                // Never a folder or an authoring tool's install, which are an author's own, nor another market's.
                let is_displaceable = match receipt.source {
                    Source::File { .. } | Source::Example | Source::Cindy { .. } => true,
                    // It may have been anything, so only the market's very package is taken back.
                    Source::Recovered => entry.published()?.current_release.sha256 == receipt.package_sha256,
                    _ => false,
                };
                (is_default && is_displaceable && catalog.vouches_for_id_of(entry)).then_some(Step::TakeOver)
            }
        }
    }

    async fn take_step(
        self: &Arc<Self>,
        listed: Listed<'_>,
        catalog: &Catalog,
        round: &Round,
    ) -> Result<Option<UpdateOutcome>, Failure> {
        let entry = listed.entry;
        let _turn = self.markets.unasked_turn(&entry.plugin).await?;
        let Some(step) = self.step_for(listed, catalog) else { return Ok(None) };
        let before = self.plugins.get(entry.plugin.as_str());
        if before.as_ref().is_some_and(|plugin| {
            plugin.receipt.has_rolled_back(&listed.market.live.key, &entry.id, &entry.release)
        }) {
            return Ok(Some(UpdateOutcome::RolledBack));
        }
        if let Some(attempt) = self.last_attempt(listed) {
            let is_waiting = match attempt.is_held() {
                // A folder's content may have changed under the same version, so it is judged again.
                true => entry.published().is_some(),
                false => matches!(round, Round::Background) && attempt.is_too_recent_to_retry(),
            };
            if is_waiting {
                return Err(attempt.failure);
            }
        }
        let prepare = async {
            self.require_idle(&entry.plugin)?;
            let fetched = self.fetch_release(listed).await?;
            // What the user gave the displaced copy beyond its manifest does not pass to other code.
            let extras =
                before.iter().filter(|_| step == Step::TakeOver).flat_map(|plugin| &plugin.receipt.grants);
            let manifest = fetched.package().manifest();
            let extras = extras
                .filter(|key| Permission::extra(key).is_some() && permission_in(manifest, key).is_some());
            let deny = extras.cloned().collect();
            let footing = if step == Step::Update { Footing::Automatic } else { Footing::Managed };
            let consented = self.consent_to(&fetched, footing, deny).await?;
            self.check_unchanged(&fetched).await?;
            Ok((self.step_for(listed, catalog) == Some(step)).then_some(consented))
        };
        let landed = match Box::pin(prepare).await {
            Ok(Some(consented)) => self.commit_release(consented).await,
            Ok(None) => return Ok(None),
            Err(failure) => Err(failure),
        };
        landed.inspect_err(|failure| self.note_attempt(listed, before.as_deref(), failure))?;
        Ok(Some(if before.is_some() { UpdateOutcome::Updated } else { UpdateOutcome::Installed }))
    }

    /// Uninstalls what the organisation that supplied it has withdrawn. That is no opt-out.
    async fn purge(
        self: &Arc<Self>,
        market: &Market,
        catalog: &Catalog,
        removal: &Removal,
    ) -> Option<Update> {
        let (organization, id) = (removal.purged_by()?, &removal.ghost_id);
        let plugin = self.plugins.get(id.as_str())?;
        let route = plugin.receipt.route()?;
        let applies = self.is_managed(market)
            && (&route.key, &route.entry) == (&market.live.key, &removal.plugin_id)
            && route.organization.as_deref() == Some(organization)
            && !plugin.receipt.is_rolled_back()
            && !catalog.entries.contains_key(&removal.plugin_id);
        if !applies {
            return None;
        }
        let removed = async {
            let _turn = self.markets.unasked_turn(id).await?;
            let changing = self.plugins.lock(id).await;
            // Another copy may have taken its place, and is for the next round to judge.
            if self.plugins.get(id.as_str()).is_none_or(|now| now.receipt.revision != plugin.receipt.revision)
            {
                return Ok(None);
            }
            self.require_idle(id)?;
            self.uninstall_locked(changing, id.clone(), false).await?;
            self.audit("withdrawn", id.as_str()).field("market", &route.market).record();
            Ok(Some(UpdateOutcome::Removed))
        };
        Some(update(id, &plugin.manifest().version, removed.await.transpose()?))
    }
}

fn update(id: &PluginId, version: &str, outcome: Result<UpdateOutcome, Failure>) -> Update {
    let (outcome, failure) = match outcome {
        Ok(outcome) => (outcome, None),
        Err(failure) => match &*failure.error_code {
            market_code::NEEDS_CONSENT => (UpdateOutcome::NeedsConsent, None),
            code::BUSY | market_code::IN_PROGRESS => (UpdateOutcome::Busy, None),
            _ => (UpdateOutcome::Failed, Some(failure)),
        },
    };
    Update { id: id.clone(), version: one_line(version), outcome, failure }
}
