//! From a plugin's `card-update` to the shelf. Fast updates are coalesced: the latest of each card wins.

use std::{sync::Arc, time::Duration};

use alcove_cards::{Allowed, CardError, MAX_BYTES, sanitize};
use alcove_contract::now_ms;
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};
use tokio::time::sleep;
use uuid::Uuid;

use super::{
    CARD,
    shelf::{self, Home, StoredCard},
    slots::State,
};
use crate::{Host, Page, blocking, gate::Reason, plugin::Plugin, sessions::Conversation};

/// The least time between two rounds of storing and redrawing one plugin's cards.
const ROUND_GAP: Duration = Duration::from_millis(250);
const MAX_WAITING_CARDS: usize = 500;
const DEFAULT_HEIGHT: f64 = 240.0;

/// HTML from a plugin, with its estimate of the height.
pub(crate) struct Drawn {
    pub html: String,
    pub height: Option<f64>,
}

impl Drawn {
    pub fn check(&self) -> Result<(), CardError> {
        sanitize(&self.html, Allowed { links: true, animation: true }).map(drop)
    }

    fn into_card(self, id: String, home: Home) -> StoredCard {
        let height = self.height.unwrap_or(DEFAULT_HEIGHT).clamp(120.0, 900.0) as u32;
        StoredCard { id, home, html: self.html, height, revision: 0 }
    }
}

#[derive(Default)]
pub(super) struct Backlog {
    updates: IndexMap<String, (Home, Drawn)>,
    /// Something has changed since the last round began.
    is_due: bool,
    is_being_stored: bool,
}

impl Backlog {
    pub fn forget(&mut self, session: Uuid) {
        self.updates.retain(|_, (home, _)| home.session != session);
    }
}

/// Takes a `card-update`. The plugin is never told of a dropped one, so the log says why.
pub(crate) fn update(page: &Page, json: &str) {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Update {
        call_id: String,
        html: String,
        #[serde(default)]
        height: serde_json::Value,
        v: Option<u8>,
        state: Option<State>,
    }
    let host = &page.host;
    let Ok(plugin) = host.permit(page.caller(), CARD) else { return };
    let parsed = serde_json::from_str(json).ok().filter(|it: &Update| matches!(it.v, None | Some(1 | 2)));
    let Some(Update { call_id, html, height, state, .. }) = parsed else {
        return host.drop_card(&plugin, "callId and html must be text, v 1 or 2, and state working or done");
    };
    if html.len() > MAX_BYTES {
        return host.drop_card(&plugin, CardError::TooLong);
    }
    let Some(home) = plugin.live.cards.slots.lock().admit(&call_id, state) else {
        host.refuse(plugin.id().as_str(), Reason::CallNotLive, "").field("capability", CARD).record();
        return;
    };
    let mut backlog = plugin.live.cards.backlog.lock();
    if backlog.updates.len() >= MAX_WAITING_CARDS && !backlog.updates.contains_key(&call_id) {
        return page.refuse_over_limit("cards", "");
    }
    backlog.updates.insert(call_id, (home, Drawn { html, height: height.as_f64() }));
    drop(backlog);
    page.note_use(CARD);
    host.store_soon(&plugin);
}

/// Keeps a call's id open for cards while the call lasts.
pub(crate) struct CallSlot<'a> {
    host: &'a Host,
    plugin: Arc<Plugin>,
    id: &'a str,
}

impl CallSlot<'_> {
    /// Tells the agent that the user has been shown a card, where the result has room for that.
    pub fn mark(&self, result: Box<RawValue>) -> Box<RawValue> {
        let marked = || {
            let members: Option<IndexMap<String, &RawValue>> = serde_json::from_str(result.get()).ok()?;
            let (mut members, id) = (members.unwrap_or_default(), to_raw_value(self.id).ok()?);
            members.insert("xdt_card_id".to_owned(), &id);
            to_raw_value(&members).ok()
        };
        let has_card = self.plugin.live.cards.slots.lock().has_card(self.id);
        has_card.then(marked).flatten().unwrap_or(result)
    }
}

impl Drop for CallSlot<'_> {
    fn drop(&mut self) {
        let mut slots = self.plugin.live.cards.slots.lock();
        if let Some(slot) = slots.end_call(self.id).filter(|slot| slot.has_card) {
            self.host.card_changed(slot.home.session, self.id);
        }
    }
}

impl Host {
    /// Nothing for a plugin that draws no cards.
    pub(crate) fn card_slot<'a>(
        &'a self,
        page: &Page,
        id: &'a str,
        conversation: &Conversation,
        tool: &str,
    ) -> Option<CallSlot<'a>> {
        let plugin = self.plugins.get(page.caller().plugin().as_str()).filter(|plugin| plugin.may(CARD))?;
        let home = Home {
            session: conversation.id,
            in_task: conversation.is_task(),
            tool: Some(tool.to_owned()),
            created_at: now_ms(),
        };
        plugin.live.cards.slots.lock().begin_call(id, home);
        Some(CallSlot { host: self, plugin, id })
    }

    /// Stores a checked card that stands in for a reply, and gives its id. It blocks.
    pub(crate) fn put_reply_card(&self, plugin: &Plugin, session: Uuid, drawn: Drawn) -> String {
        let id = Uuid::new_v4().to_string();
        let home = Home { session, in_task: true, tool: None, created_at: now_ms() };
        let mut backlog = plugin.live.cards.backlog.lock();
        backlog.updates.insert(id.clone(), (home, drawn));
        backlog.is_due = true;
        drop(backlog);
        self.store_round(plugin);
        id
    }

    /// Stores what is still waiting, before the host stops.
    pub async fn store_cards(self: &Arc<Self>) {
        let host = self.clone();
        blocking(move || host.plugins_with_cards().for_each(|plugin| host.store_round(&plugin))).await;
    }

    pub(super) fn store_soon(self: &Arc<Self>, plugin: &Arc<Plugin>) {
        let mut backlog = plugin.live.cards.backlog.lock();
        backlog.is_due = true;
        if std::mem::replace(&mut backlog.is_being_stored, true) {
            return;
        }
        let (host, plugin) = (self.clone(), plugin.clone());
        self.runtime.spawn(async move {
            loop {
                let (storing, stored) = (host.clone(), plugin.clone());
                blocking(move || storing.store_round(&stored)).await;
                sleep(ROUND_GAP).await;
                let mut backlog = plugin.live.cards.backlog.lock();
                backlog.is_being_stored = backlog.is_due;
                if !backlog.is_due {
                    return;
                }
            }
        });
    }

    fn store_round(&self, plugin: &Plugin) {
        let cards = &plugin.live.cards;
        let _storing = cards.storing.lock();
        let updates = {
            let mut backlog = cards.backlog.lock();
            if !std::mem::take(&mut backlog.is_due) {
                return;
            }
            std::mem::take(&mut backlog.updates)
        };
        for (id, (home, drawn)) in updates {
            if let Err(error) = drawn.check() {
                self.drop_card(plugin, error);
                continue;
            }
            let session = home.session;
            self.shelf_of(plugin).put(drawn.into_card(id.clone(), home));
            self.card_changed(session, &id);
        }
        // A plugin that was removed and installed again is another plugin, with a shelf of its own.
        let is_installed =
            self.plugins.get(plugin.id().as_str()).is_some_and(|now| Arc::ptr_eq(&now.live, &plugin.live));
        let shelf = self.shelf(plugin);
        if is_installed && shelf.is_writable {
            let contents = shelf.contents.clone();
            drop(shelf);
            shelf::document(&self.profile, plugin.id()).write(&contents).unwrap_or_else(crate::warn);
        }
    }

    pub(crate) fn drop_card(&self, plugin: &Plugin, cause: impl std::fmt::Display) {
        self.refuse(plugin.id().as_str(), Reason::BadCard, "").field("cause", cause).record();
    }
}
