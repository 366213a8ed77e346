//! Adding and removing markets, and how far each is trusted.

use std::sync::Arc;

use alcove_api::{Event, Failure, MarketInfo, NewMarket, Question, code};
use alcove_contract::{PluginId, quote, text::one_line};
use alcove_egress::Secret;
use alcove_market::{Origin, check_name};
use alcove_store::check_source;

use super::{Market, Record, failure, updates::Round};
use crate::{Host, Session, blocking, failure::FromStore, uninterrupted};

/// Deletes what was fetched for a market that turns out not to be added.
struct Tentative<'a>(&'a Host, &'a Market);

impl Drop for Tentative<'_> {
    fn drop(&mut self) {
        if self.0.markets.with_key(&self.1.live.key).is_none() {
            alcove_store::remove(&self.1.live.source.cache).unwrap_or_else(crate::warn);
        }
    }
}

impl Host {
    /// Nothing is fetched until the user has agreed, and nothing is stored unless the market can be read.
    pub(super) async fn add_market(
        self: &Arc<Self>,
        session: &Session,
        new: NewMarket,
    ) -> Result<MarketInfo, Failure> {
        let is_server = new.server || new.managed || new.token.is_some();
        let source = Origin::parse(&new.source, new.reference.as_deref(), &new.sparse_paths, is_server);
        let source = source.map_err(failure)?;
        if let Origin::Folder { path } = &source {
            check_source(path, self.root.path()).or_failure()?;
        }
        let no_name = || Failure::invalid("A market's name has 1 to 128 characters, none of them hidden.");
        let name = new.name.map(|name| check_name(&name).ok_or_else(no_name)).transpose()?;
        let job = self.markets.jobs.begin(&new.source)?;
        self.confirm(
            session,
            None,
            Question::AddMarket { source: one_line(&source.to_string()), managed: new.managed },
        )
        .await?;

        let token = new.token.map(|token| Secret::new(token.trim()));
        let mut market = self.markets.with_key(&source.key()).unwrap_or_else(|| {
            let record = Record { name: String::new(), source, managed: false, has_token: false };
            Market::new(record, &self.profile, &self.egress)
        });
        let fetched = market.clone();
        let _tentative = Tentative(self, &fetched);
        let read = async {
            let _turn = market.live.refreshing.lock().await;
            let kept = if token.is_none() { self.market_token(&market).await? } else { None };
            self.read_market(&market, token.as_ref().or(kept.as_ref())).await
        };
        let catalog = job.unless_cancelled(read).await?;

        let record = &mut market.record;
        let kept_name = Some(record.name.clone()).filter(|name| !name.is_empty());
        record.name =
            name.or(kept_name).or(catalog.name.clone()).unwrap_or_else(|| record.source.default_name());
        record.managed |= new.managed;
        record.has_token |= token.is_some();
        check_name_is_free(&self.markets.all(), &market)?;
        if let Some(token) = &token {
            self.secrets.set_own(&self.profile, &market.token_name(), Some(token)).await?;
        }
        self.store_market(&market, "market-added")?;
        self.schedule_updates();
        self.take_up_defaults(session, &market).await;
        Ok(market.info())
    }

    pub(super) async fn manage_market(
        self: &Arc<Self>,
        session: &Session,
        name: &str,
        managed: bool,
    ) -> Result<(), Failure> {
        let source = self.markets.named(name)?.record.source;
        if managed {
            if !matches!(source, Origin::Server { .. }) {
                return Err(Failure::invalid("Only a market server can be managed."));
            }
            self.confirm(
                session,
                None,
                Question::AddMarket { source: one_line(&source.to_string()), managed },
            )
            .await?;
        }
        // It may have been removed while the user was deciding.
        let market = self.markets.with_key(&source.key());
        let mut market =
            market.ok_or_else(|| Failure::new(code::PRECONDITION_FAILED, "The market was removed."))?;
        market.record.managed = managed;
        self.store_market(&market, if managed { "market-managed" } else { "market-unmanaged" })?;
        self.take_up_defaults(session, &market).await;
        Ok(())
    }

    pub(super) async fn remove_market(self: &Arc<Self>, name: &str) -> Result<(), Failure> {
        let (host, market) = (self.clone(), self.markets.named(name)?);
        self.markets.change(|added| {
            added.markets.retain(|other| other.live.key != market.live.key);
            Ok(())
        })?;
        market.live.removed.cancel();
        self.market_changed(&market, "market-removed");
        uninterrupted(async move {
            let (_turn, cache) = (market.live.refreshing.lock().await, market.live.source.cache.clone());
            blocking(move || alcove_store::remove(&cache)).await.unwrap_or_else(crate::warn);
            if market.record.has_token {
                host.secrets.set_own(&host.profile, &market.token_name(), None).await.map_err(|failure| {
                    let message = format!("The market was removed, but its token was not. {failure}");
                    Failure { message, ..failure }
                })?;
            }
            Ok(())
        })
        .await
    }

    /// Before the user's own uninstall: no market is to bring this plugin back unasked.
    pub(crate) fn opt_out(&self, id: &PluginId) {
        let plugin = self.plugins.get(id.as_str());
        let is_from_market = plugin.as_ref().is_some_and(|plugin| plugin.receipt.source.route().is_some());
        let is_here = plugin.is_some() || self.plugins.unreadable(id.as_str()).is_some();
        if is_from_market || (is_here && self.markets.find(|market| market.record.managed).is_some()) {
            // A full disk must not stop an uninstall, so this holds even if it cannot be stored.
            self.markets.added.lock().opted_out.insert(id.clone());
            let stored = self.markets.change(|added| {
                added.opted_out.insert(id.clone());
                Ok(())
            });
            stored.unwrap_or_else(crate::warn);
        }
    }

    fn store_market(&self, market: &Market, event: &str) -> Result<(), Failure> {
        self.markets.change(|added| {
            check_name_is_free(&added.markets, market)?;
            match added.markets.iter_mut().find(|other| other.live.key == market.live.key) {
                Some(other) => other.record = market.record.clone(),
                None => added.markets.push(market.clone()),
            }
            Ok(())
        })?;
        self.market_changed(market, event);
        Ok(())
    }

    fn market_changed(&self, market: &Market, event: &str) {
        let MarketInfo { name, source, managed, .. } = market.info();
        let entry = self.audit(event, "").field("market", name).field("source", source);
        entry.field("managed", if managed { "yes" } else { "" }).record();
        self.forget_attempts(market, |_, _| true);
        self.emit(Event::MarketsChanged);
    }

    /// A script that provisions a machine goes on with the defaults in place. The window need not wait.
    async fn take_up_defaults(self: &Arc<Self>, session: &Session, market: &Market) {
        if market.record.managed {
            let round = tokio::spawn(self.clone().run_round(market.clone(), Round::Background));
            if !session.is_window() {
                crate::joined(round).await;
            }
        }
    }
}

fn check_name_is_free(markets: &[Market], market: &Market) -> Result<(), Failure> {
    let name = &market.record.name;
    match markets.iter().any(|other| other.record.name == *name && other.live.key != market.live.key) {
        true => Err(Failure::invalid(format!(
            "Another market is named {}. Remove it, or give this one another name.",
            quote(name)
        ))),
        false => Ok(()),
    }
}
