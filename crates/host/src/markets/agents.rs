//! Markets as an agent sees them. It can install what is missing, if the user agrees, and nothing else.

use std::sync::Arc;

use alcove_api::{Failure, InstallState, Listing, Pick, code, market_code};
use alcove_contract::text;
use alcove_market::Origin;
use serde_json::{Value, json};

use super::listing::Listed;
use crate::{Host, Session, install::Footing};

const RESULTS: usize = 20;
const QUERY_LENGTH: usize = 200;

impl Host {
    pub(super) async fn search_for_agent(
        self: &Arc<Self>,
        session: &Session,
        query: &str,
    ) -> Result<Value, Failure> {
        if !(1..=QUERY_LENGTH).contains(&text::length(query.trim())) {
            let message = format!("`query` needs 1 to {QUERY_LENGTH} characters.");
            return Err(Failure::invalid(message));
        }
        let known = self.markets_as_known(session).await;
        let infos: Vec<_> = known.iter().map(|(market, _)| market.info()).collect();
        if infos.iter().all(|info| info.checked_at.is_none()) {
            let message =
                "There is no market to search. Ask the user to open Discover in Alcove and add one.";
            return Err(Failure::new(market_code::UNAVAILABLE, message));
        }
        let unavailable = infos.iter().filter(|info| info.failure.is_some() || info.checked_at.is_none());
        let unavailable: Vec<_> = unavailable.map(|info| &info.name).collect();
        let found = self.matching_entries(&known, query);
        let items: Vec<_> =
            found.iter().take(RESULTS).map(|listed| self.listing_for_agent(session, *listed)).collect();
        Ok(json!({
            "items": items,
            "has_more": found.len() > RESULTS,
            "complete": unavailable.is_empty(),
            "unavailable_sources": unavailable,
        }))
    }

    pub(super) async fn install_listing_for_agent(
        self: &Arc<Self>,
        session: &Session,
        plugin: String,
        release: String,
    ) -> Result<Value, Failure> {
        let picked = self
            .pick_listing(&Pick { plugin, market: None, release: Some(release) })
            .await
            .map_err(|failure| match &*failure.error_code {
                market_code::NOT_LISTED => Failure::new(market_code::INSTALL_UNAVAILABLE, failure),
                _ => failure,
            })?;
        let listed = picked.listed();
        // Whether or not it is installed, so that the answer tells nothing of a hidden plugin.
        if !self.sees(&session.conversation, listed.entry.plugin.as_str()) {
            let message =
                "This agent may not use that plugin. The user can change that under Agents in Alcove.";
            return Err(Failure::new(market_code::INSTALL_UNAVAILABLE, message));
        }
        let footing = Footing::Asked { by: session, terminal: None, allow_reserved_id: false };
        match self
            .install_picked(listed, footing, Vec::new(), |state| state == InstallState::NotInstalled)
            .await
        {
            Ok(installed) => Ok(json!({
                "status": "installed",
                "ghost_id": installed.id,
                "name": installed.name,
                "version": installed.version,
                "enabled": installed.enabled,
                "next": "Call ghost_info with this ghost_id to see its tools and whether it needs setup.",
            })),
            Err(failure) if failure.error_code == market_code::CONFLICT => Ok(json!({
                "status": "already-installed",
                "ghost_id": listed.entry.plugin,
                "plugin": self.listing_for_agent(session, listed),
            })),
            Err(failure) => Err(failure),
        }
    }

    fn listing_for_agent(&self, session: &Session, listed: Listed) -> Value {
        let Listing { key, release, market, id, name, version, description, author, state, .. } =
            self.listing(listed);
        let state =
            if self.sees(&session.conversation, id.as_str()) { state } else { InstallState::NotInstalled };
        let availability = match self.plugins.get(id.as_str()) {
            _ if state == InstallState::NotInstalled => "not-installed",
            Some(plugin) if plugin.receipt.enabled => "available",
            _ => code::ASLEEP,
        };
        json!({
            "plugin_id": key,
            "ghost_id": id,
            "release_id": release,
            "name": name,
            "description": description,
            "author": author,
            "version": version,
            "scope": listed.entry.published().map_or(json!("public"), |plugin| json!(plugin.scope)),
            "source": match listed.market.record.source {
                Origin::Folder { .. } => "local-market",
                Origin::Git { .. } => "git-market",
                Origin::Server { .. } => "market",
            },
            "marketplace": market,
            "install_state": state,
            "installed": state != InstallState::NotInstalled,
            "availability": availability,
        })
    }
}
