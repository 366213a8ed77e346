//! What the user's click on a card does. Only the host's own window can report one.

use std::{sync::Arc, time::Duration};

use alcove_api::{Answer, Asker, Failure, Question};
use alcove_contract::{PluginId, now_ms, text};
use serde_json::json;
use tokio::time::Instant;
use uuid::Uuid;

use super::{CARD, SPAWN_MARK};
use crate::{
    Delivery, Host, blocking,
    gate::{Reason, Subject},
    plugin::Plugin,
};

const LINKS: &str = "card:external-link";
const START_TURN: &str = "agent:user-action";
const TOKEN_LIFE: Duration = Duration::from_secs(2 * 60);
const MAX_PROMPT: usize = 2000;

pub(super) struct Click {
    session: Uuid,
    at: Instant,
}

impl Host {
    /// Spends a click's token, and gives the session of the card that was clicked.
    pub fn redeem_click(&self, plugin: &PluginId, token: &str) -> Option<Uuid> {
        let click =
            self.plugins.get(plugin.as_str()).and_then(|it| it.live.cards.clicks.lock().remove(token));
        let session = click.filter(|click| click.at.elapsed() < TOKEN_LIFE).map(|click| click.session);
        if session.is_none() {
            self.refuse(plugin.as_str(), Reason::NoClick, "").record();
        }
        session
    }

    /// Whether the user has pressed an action on one of the plugin's cards in this session.
    pub fn is_associated(&self, plugin: &PluginId, session: Uuid) -> bool {
        let plugin = self.plugins.get(plugin.as_str());
        plugin.is_some_and(|plugin| self.shelf_of(&plugin).clicked_sessions.contains(&session))
    }

    pub(super) async fn act_on_card(
        self: &Arc<Self>,
        plugin: &PluginId,
        id: String,
        action: &str,
        prompt: Option<&str>,
    ) -> Result<(), Failure> {
        let prompt = prompt.map(text::trim).filter(|prompt| !prompt.is_empty());
        if !alcove_cards::is_action(action) || prompt.is_some_and(|prompt| text::length(prompt) > MAX_PROMPT)
        {
            let message =
                format!("An action needs a valid id, and a text of {MAX_PROMPT} characters at most.");
            return Err(Failure::invalid(message));
        }
        let clicked = self.permit(plugin, CARD)?;
        let (host, owner) = (self.clone(), Arc::clone(&clicked));
        let card = blocking(move || host.stored_card(&owner, &id)).await?;
        let page = self.wake(plugin).await?;
        let plugin = self.permit(Subject::revision_of(&clicked), CARD)?;

        let (session, now) = (card.home.session, now_ms());
        let root = card.id.split(SPAWN_MARK).next().unwrap_or_default();
        let spawned = format!("{root}{SPAWN_MARK}{}", base36(now));
        for id in [&card.id, &spawned] {
            plugin.live.cards.slots.lock().open_by_click(id, card.home.clone());
        }
        if self.shelf_of(&plugin).note_click(session) {
            self.store_soon(&plugin);
        }
        let mut event = json!({
            "type": "event", "name": "card-action", "callId": card.id, "actionId": action,
            "spawnCallId": spawned, "ts": now, "sessionId": session,
        });
        if plugin.may(START_TURN) {
            event["userActionToken"] = mint(&plugin, session).into();
        }
        if let Some(prompt) = prompt {
            event["prompt"] = prompt.into();
        }
        self.audit("card-action", plugin.id().as_str()).field("action", action).record();
        page.deliver(Delivery::Message(event.to_string()));
        Ok(())
    }

    pub(super) async fn open_card_link(&self, id: &PluginId, url: &str) -> Result<(), Failure> {
        let plugin = self.permit(id, LINKS)?;
        let url = alcove_cards::link(url)
            .ok_or_else(|| Failure::invalid("A card can link only to a web address."))?;
        let Ok(_turn) = plugin.live.link_turn.try_lock() else { return Ok(()) };
        let question = Question::OpenLink { url: url.to_string() };
        if matches!(self.ask(Some(&plugin), Asker::Plugin, question).await?, Answer::Confirm) {
            drop(self.permit(id, LINKS)?);
            self.prompter.open_browser(&url).map_err(Failure::internal)?;
        }
        Ok(())
    }
}

fn mint(plugin: &Plugin, session: Uuid) -> String {
    let (token, mut clicks) = (Uuid::new_v4().to_string(), plugin.live.cards.clicks.lock());
    clicks.retain(|_, click| click.at.elapsed() < TOKEN_LIFE);
    clicks.insert(token.clone(), Click { session, at: Instant::now() });
    token
}

fn base36(number: u64) -> String {
    let digits = (0..=number.max(1).ilog(36)).rev().map(|place| (number / 36u64.pow(place) % 36) as u32);
    digits.filter_map(|digit| char::from_digit(digit, 36)).collect()
}
