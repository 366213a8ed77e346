//! The markets that the user has added, installing from them, and the updates that follow.

mod agents;
mod attempts;
mod catalog;
mod install;
mod listing;
mod manage;
mod updates;

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Once},
};

use alcove_api::{Failure, MarketRequest};
use alcove_contract::{PluginId, quote, text};
use alcove_egress::Egress;
use alcove_market::{Origin, Source};
use alcove_store::{Document, Profile, Sha256};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::OwnedMutexGuard;
use tokio_util::sync::CancellationToken;

use self::{attempts::Attempt, catalog::Known};
use crate::{
    Host, Session,
    failure::FromStore,
    jobs::Jobs,
    plugin::PluginLocks,
    requests::{Reply, reply},
};

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Stored {
    markets: Vec<Record>,
    /// Plugins that the user uninstalled, and that no market may bring back unasked.
    opted_out: BTreeSet<PluginId>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    name: String,
    source: Origin,
    managed: bool,
    has_token: bool,
}

/// A market under one record. Any change to the record makes a new value.
#[derive(Clone)]
struct Market {
    record: Record,
    live: Arc<Live>,
}

/// What lasts from a market's being added to its removal.
struct Live {
    key: String,
    /// The key's digest, for file names and URLs.
    slug: String,
    source: Source,
    known: Mutex<Known>,
    read_cache: tokio::sync::OnceCell<()>,
    refreshing: tokio::sync::Mutex<()>,
    /// Automatic updates that did not land, by entry.
    attempts: Mutex<HashMap<String, Attempt>>,
    removed: CancellationToken,
}

#[derive(Clone, Default)]
struct Added {
    markets: Vec<Market>,
    opted_out: BTreeSet<PluginId>,
}

pub(crate) struct Markets {
    document: Document<Stored>,
    /// Why the list of markets could not be read, which is never shown as there being none.
    unreadable: Option<Failure>,
    added: Mutex<Added>,
    /// Held while a change is stored, so that readers of `added` never wait for the disk.
    storing: Mutex<()>,
    /// Installs by their plugin's id, and additions by their source.
    jobs: Jobs,
    /// Held by whatever installs or removes a plugin for a market, asked or not.
    turns: PluginLocks,
    scheduled: Once,
}

impl Market {
    fn new(record: Record, profile: &Profile, egress: &Egress) -> Self {
        let key = record.source.key();
        let slug = Sha256::of(key.as_bytes()).to_string();
        let cache = profile.path().join("markets").join(&slug);
        let live = Live {
            source: Source { origin: record.source.clone(), cache, egress: egress.clone() },
            key,
            slug,
            known: Mutex::default(),
            read_cache: Default::default(),
            refreshing: Default::default(),
            attempts: Mutex::default(),
            removed: CancellationToken::new(),
        };
        Self { record, live: live.into() }
    }

    fn is_folder(&self) -> bool {
        matches!(self.record.source, Origin::Folder { .. })
    }
}

impl Markets {
    /// Reads no catalogue.
    pub fn load(profile: &Profile, egress: &Egress) -> Self {
        let document = profile.document::<Stored>("markets");
        let stored = document.read().or_failure();
        let unreadable = stored.as_ref().err().cloned();
        let stored = stored.ok().flatten().unwrap_or_default();
        let markets = stored.markets.into_iter().map(|record| Market::new(record, profile, egress)).collect();
        let added = Mutex::new(Added { markets, opted_out: stored.opted_out });
        Self {
            document,
            unreadable,
            added,
            storing: Mutex::default(),
            jobs: Jobs::new("Cancelled. Nothing was changed."),
            turns: PluginLocks::default(),
            scheduled: Once::new(),
        }
    }

    fn all(&self) -> Vec<Market> {
        self.added.lock().markets.clone()
    }

    fn find(&self, is_it: impl Fn(&Market) -> bool) -> Option<Market> {
        self.added.lock().markets.iter().find(|market| is_it(market)).cloned()
    }

    fn with_key(&self, key: &str) -> Option<Market> {
        self.find(|market| market.live.key == key)
    }

    fn named(&self, name: &str) -> Result<Market, Failure> {
        self.find(|market| market.record.name == name).ok_or_else(|| {
            let message =
                format!("There is no market named {}. `alcove market list` shows them.", quote(name));
            Failure::invalid(message)
        })
    }

    fn named_or_all(&self, name: Option<&str>) -> Result<Vec<Market>, Failure> {
        name.map_or_else(|| Ok(self.all()), |name| Ok(vec![self.named(name)?]))
    }

    /// The turn of something automatic, which gives way to an install that the user has asked for.
    async fn unasked_turn(&self, id: &PluginId) -> Result<OwnedMutexGuard<()>, Failure> {
        self.jobs.require_none(id.as_str())?;
        Ok(self.turns.lock(id).await)
    }

    /// Takes effect only once stored.
    fn change(&self, change: impl FnOnce(&mut Added) -> Result<(), Failure>) -> Result<(), Failure> {
        let _turn = self.storing.lock();
        let mut added = self.added.lock().clone();
        change(&mut added)?;
        let markets = added.markets.iter().map(|market| market.record.clone()).collect();
        self.document.write(&Stored { markets, opted_out: added.opted_out.clone() }).or_failure()?;
        *self.added.lock() = added;
        Ok(())
    }
}

impl Host {
    pub(crate) async fn handle_market(self: &Arc<Self>, session: &Session, request: MarketRequest) -> Reply {
        self.markets.unreadable.clone().map_or(Ok(()), Err)?;
        match request {
            MarketRequest::List => reply(self.list_markets(session).await),
            MarketRequest::Add(new) => reply(self.add_market(session, new).await?),
            MarketRequest::Remove { name } => reply(self.remove_market(&name).await?),
            MarketRequest::Manage { name, managed } => {
                reply(self.manage_market(session, &name, managed).await?)
            }
            MarketRequest::Refresh { name, if_stale } => {
                reply(self.refresh_markets(name.as_deref(), if_stale).await?)
            }
            MarketRequest::Search { query } => reply(self.search_markets(session, &query).await),
            MarketRequest::Preview(pick) => reply(self.preview_listing(&pick).await?),
            MarketRequest::Review(pick) => reply(self.review_listing(&pick).await?),
            MarketRequest::Install(request) => reply(self.install_listing(session, request).await?),
            MarketRequest::Cancel { job } => {
                self.markets.jobs.cancel(&job);
                reply(())
            }
            MarketRequest::Update { id } => reply(self.update_now(id).await?),
            MarketRequest::AgentSearch { query } => reply(self.search_for_agent(session, &query).await?),
            MarketRequest::AgentInstall { plugin_id, release_id } => {
                reply(self.install_listing_for_agent(session, plugin_id, release_id).await?)
            }
        }
    }
}

fn failure(error: alcove_market::Error) -> Failure {
    let faults = match &error {
        alcove_market::Error::Package(error) => error.faults().to_vec(),
        _ => Vec::new(),
    };
    Failure { faults, ..Failure::new(error.code(), text::printable(&error.to_string())) }
}

/// Runs a job for every market at once, so that none waits for another. Dropping it stops them all.
async fn for_each<T: Send + 'static, F: Future<Output = T> + Send + 'static>(
    markets: Vec<Market>,
    job: impl Fn(Market) -> F,
) -> Vec<T> {
    markets.into_iter().map(job).collect::<tokio::task::JoinSet<_>>().join_all().await
}
