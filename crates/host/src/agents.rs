//! The agents that the user has named. One is known by its token, never by the name it reports.

use std::{collections::BTreeMap, sync::Arc};

use alcove_api::{AGENT_TOKEN_VARIABLE, Agent, AgentMode, AgentRegistration, Event, Failure, Question, code};
use alcove_contract::text;
use alcove_store::{Document, Profile};
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::{Host, Session, failure::FromStore};

const MAX_NAME_LENGTH: usize = 64;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TokenDigest(String);

impl TokenDigest {
    pub fn of(token: &str) -> Self {
        Self(hex::encode(Sha256::digest(token)))
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Known {
    token_sha256: TokenDigest,
    mode: AgentMode,
}

type ByName = BTreeMap<String, Known>;

pub(crate) struct Agents {
    document: Document<ByName>,
    known: RwLock<ByName>,
}

impl Agents {
    /// With an unreadable list every agent is unnamed, and the list is not overwritten.
    pub fn load(profile: &Profile) -> Self {
        let document = profile.document("agents");
        let known =
            document.read().inspect_err(|error| crate::warn(error)).ok().flatten().unwrap_or_default();
        Self { document, known: RwLock::new(known) }
    }

    pub fn find(&self, token: Option<&TokenDigest>) -> Option<(String, AgentMode)> {
        let known = self.known.read();
        let (name, agent) = known.iter().find(|(_, agent)| Some(&agent.token_sha256) == token)?;
        Some((name.clone(), agent.mode))
    }
}

impl Host {
    pub(crate) fn list_agents(&self) -> Vec<Agent> {
        let open = self.presence.borrow().agents.clone();
        let describe = |(name, known): (&String, &Known)| Agent {
            name: name.clone(),
            mode: known.mode,
            sessions: open.iter().flatten().filter(|token| **token == known.token_sha256).count(),
        };
        self.agents.known.read().iter().map(describe).collect()
    }

    pub(crate) async fn add_agent(
        self: &Arc<Self>,
        session: &Session,
        name: &str,
        mode: AgentMode,
    ) -> Result<AgentRegistration, Failure> {
        let name = text::one_line(name);
        if !(1..=MAX_NAME_LENGTH).contains(&text::length(&name)) {
            let message = format!("An agent's name has 1 to {MAX_NAME_LENGTH} characters.");
            return Err(Failure::new(code::INVALID_REQUEST, message));
        }
        self.confirm(session, None, Question::AddAgent { name: name.clone(), mode }).await?;
        let token = Uuid::new_v4().simple().to_string();
        self.change_agents("agent-added", &name, |known| {
            known.insert(name.clone(), Known { token_sha256: TokenDigest::of(&token), mode });
            Some(mode)
        })?;
        let mut server = self.options.mcp_server.clone();
        server.env.insert(AGENT_TOKEN_VARIABLE.to_owned(), token);
        Ok(AgentRegistration { name, server })
    }

    pub(crate) fn set_agent_mode(self: &Arc<Self>, name: &str, mode: AgentMode) -> Result<(), Failure> {
        self.change_agents("agent-mode", name, |known| {
            known.get_mut(name).map(|agent| agent.mode = mode).and(Some(mode))
        })
    }

    pub(crate) fn remove_agent(self: &Arc<Self>, name: &str) -> Result<(), Failure> {
        self.change_agents("agent-removed", name, |known| known.remove(name).map(|agent| agent.mode))
    }

    /// `change` gives the agent's mode, or nothing if there is no such agent.
    fn change_agents(
        self: &Arc<Self>,
        event: &str,
        name: &str,
        change: impl FnOnce(&mut ByName) -> Option<AgentMode>,
    ) -> Result<(), Failure> {
        let mut known = self.agents.known.write();
        let mut changed = self.agents.document.read().or_failure()?.unwrap_or_default();
        let mode = change(&mut changed)
            .ok_or_else(|| Failure::new(code::INVALID_REQUEST, format!("No agent is named {name:?}.")))?;
        self.agents.document.write(&changed).or_failure()?;
        *known = changed;
        drop(known);
        self.end_all_lapsed_loans();
        let mode = serde_json::json!(mode);
        self.audit(event, "").field("agent", name).field("mode", mode.as_str().unwrap_or_default()).record();
        self.emit(Event::AgentsChanged);
        Ok(())
    }
}
