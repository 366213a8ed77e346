//! Cards: what a plugin draws in a conversation, and what the user's clicks on them do.

mod clicks;
mod shelf;
mod slots;
mod updates;

use std::{
    collections::HashMap,
    fs::File,
    sync::{Arc, OnceLock},
};

use alcove_api::{Card, CardPiece, CardRequest, Event, Failure};
use alcove_cards::{Allowed, sanitize};
use alcove_contract::{Hook, PluginId};
use alcove_store::Blob;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use serde_json::value::{RawValue, to_raw_value};
use uuid::Uuid;

pub(crate) use self::updates::{Drawn, update};
use self::{
    clicks::Click,
    shelf::{Contents, Shelf, StoredCard},
    slots::Slots,
    updates::Backlog,
};
use crate::{Host, blocking, plugin::Plugin};

const CARD: &str = "card";
/// Follows the id of a card in the ids of those that its actions made.
const SPAWN_MARK: &str = "::sp";
const LATEST_OUTSIDE_TASKS: usize = 100;

/// One plugin's part.
#[derive(Default)]
pub(crate) struct Cards {
    /// Read when it is first needed.
    shelf: OnceLock<Mutex<Shelf>>,
    slots: Mutex<Slots>,
    backlog: Mutex<Backlog>,
    /// Held while the backlog goes to the shelf, and the shelf to the disk.
    storing: Mutex<()>,
    /// By token.
    clicks: Mutex<HashMap<String, Click>>,
}

impl Host {
    pub(crate) async fn handle_card(
        self: &Arc<Self>,
        request: CardRequest,
    ) -> Result<Box<RawValue>, Failure> {
        let host = self.clone();
        match request {
            CardRequest::List { session_id } => {
                to_raw_value(&blocking(move || host.list_cards(session_id.as_deref())).await)
            }
            CardRequest::Drawing { plugin, id } => {
                to_raw_value(&blocking(move || host.drawing(&plugin, &id)).await?)
            }
            CardRequest::Act { plugin, id, action, prompt } => {
                to_raw_value(&self.act_on_card(&plugin, id, &action, prompt.as_deref()).await?)
            }
            CardRequest::OpenLink { plugin, url } => to_raw_value(&self.open_card_link(&plugin, &url).await?),
        }
        .map_err(Failure::internal)
    }

    /// Erases the cards of a conversation that is deleted.
    pub fn forget_cards(self: &Arc<Self>, session: Uuid) {
        for plugin in self.plugins_with_cards() {
            let cards = &plugin.live.cards;
            cards.slots.lock().forget(session);
            cards.backlog.lock().forget(session);
            if self.shelf_of(&plugin).forget(session) {
                self.store_soon(&plugin);
            }
        }
    }

    /// Opens a plugin's media file, if it is one that the viewer or a card can show or play.
    pub fn open_for_window(&self, id: &PluginId, name: &str) -> Option<(Blob, File)> {
        let sound = || self.open_media(id, name).filter(|(blob, _)| blob.mime.starts_with("audio/"));
        self.open_previewable(id, name).or_else(sound)
    }

    fn plugins_with_cards(&self) -> impl Iterator<Item = Arc<Plugin>> {
        self.plugins.all().into_iter().filter(|plugin| {
            let manifest = plugin.manifest();
            manifest.card.is_some() || manifest.subscribe.hooks.contains(&Hook::WillAssistantMessage)
        })
    }

    fn shelf<'a>(&self, plugin: &'a Plugin) -> MutexGuard<'a, Shelf> {
        plugin.live.cards.shelf.get_or_init(|| Shelf::read(&self.profile, plugin.id()).into()).lock()
    }

    fn shelf_of<'a>(&self, plugin: &'a Plugin) -> MappedMutexGuard<'a, Contents> {
        MutexGuard::map(self.shelf(plugin), |shelf| &mut shelf.contents)
    }

    fn stored_card(&self, plugin: &Plugin, id: &str) -> Result<StoredCard, Failure> {
        let gone = || Failure::invalid("This card is no longer stored.");
        self.shelf_of(plugin).card(id).cloned().ok_or_else(gone)
    }

    fn list_cards(&self, session: Option<&str>) -> Vec<Card> {
        let task = session.map(Uuid::try_parse);
        let is_wanted = |card: &&StoredCard| match &task {
            Some(task) => task.as_ref() == Ok(&card.home.session),
            None => !card.home.in_task,
        };
        let mut cards = Vec::new();
        for plugin in self.plugins_with_cards() {
            let name = self.name_of(&plugin);
            cards.extend(self.shelf_of(&plugin).cards.iter().filter(is_wanted).map(|card| Card {
                id: card.id.clone(),
                session_id: card.home.session.to_string(),
                plugin: name.clone(),
                tool: card.home.tool.clone(),
                created_at: card.home.created_at,
                is_reply: card.home.tool.is_none() && !card.id.contains(SPAWN_MARK),
                height: card.height,
                is_working: plugin.live.cards.slots.lock().is_working(&card.id),
                revision: card.revision,
            }));
        }
        cards.sort_by_key(|card| card.created_at);
        if task.is_none() {
            cards.drain(..cards.len().saturating_sub(LATEST_OUTSIDE_TASKS));
        }
        cards
    }

    fn drawing(&self, plugin: &PluginId, id: &str) -> Result<Vec<CardPiece>, Failure> {
        let plugin = self.installed(plugin.as_str())?;
        // A link that is declared and not granted stays, so that pressing it says how to allow it.
        let links = plugin.manifest().card.is_some_and(|card| card.external_links);
        let animation = plugin.live.cards.slots.lock().is_working(id);
        sanitize(&self.stored_card(&plugin, id)?.html, Allowed { links, animation })
            .map_err(Failure::internal)
    }

    fn card_changed(&self, session: Uuid, id: &str) {
        self.emit(Event::CardChanged { session_id: session.to_string(), id: id.to_owned() });
    }
}
