//! The agents that the user has named. One is known by its token, never by the name it reports.

mod changes;
mod clients;
mod folders;
mod lent;
mod routes;
mod standing;

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use alcove_api::{
    AGENT_TOKEN_VARIABLE, AccessRequest, Agent, AgentMode, AgentRegistration, Event, Failure, McpServerEntry,
    NewAgent, Question, Role, Visibility,
};
use alcove_clients::Registration;
use alcove_contract::text;
use alcove_store::{Document, Profile};
use parking_lot::{Mutex, RwLock};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};
use uuid::Uuid;

pub use self::routes::{HttpFailure, RouteCall};
pub(crate) use self::{lent::LentIdentity, standing::Standing};
use crate::{
    Host, Session,
    failure::FromStore,
    requests::{Reply, reply},
};

const MAX_NAME_LENGTH: usize = 64;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TokenDigest(String);

impl TokenDigest {
    pub fn of(token: &str) -> Self {
        Self(hex::encode(Sha256::digest(token)))
    }
}

fn new_token() -> String {
    Uuid::new_v4().simple().to_string()
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Known {
    token_sha256: TokenDigest,
    mode: AgentMode,
    #[serde(default)]
    role: Role,
    /// Shared, since it can name every plugin and each call looks at it several times.
    #[serde(default)]
    visibility: Arc<Visibility>,
    /// The entry that Alcove wrote for it in a client's configuration.
    registration: Option<Registration>,
}

type ByName = BTreeMap<String, Known>;

pub(crate) struct Agents {
    document: Document<ByName>,
    known: RwLock<ByName>,
    lent: RwLock<Vec<lent::Lent>>,
    folders: folders::Folders,
    /// Held while a client's configuration is rewritten.
    editing: Mutex<()>,
}

impl Agents {
    /// With an unreadable list no token works, and the list is not overwritten.
    pub fn load(profile: &Profile) -> Self {
        let document = profile.document("agents");
        let known =
            document.read().inspect_err(|error| crate::warn(error)).ok().flatten().unwrap_or_default();
        Self {
            document,
            known: RwLock::new(known),
            lent: RwLock::default(),
            folders: folders::Folders::load(profile),
            editing: Mutex::default(),
        }
    }

    pub fn hides(&self, name: &str, id: &str) -> bool {
        self.known.read().get(name).is_some_and(|agent| !agent.visibility.shows(id))
    }

    fn named(&self, name: &str) -> Option<Known> {
        self.known.read().get(name).cloned()
    }
}

/// What the user has agreed to give a token to.
struct Admitted {
    name: String,
    mode: AgentMode,
    role: Role,
}

impl Host {
    pub(crate) async fn handle_access(self: &Arc<Self>, session: &Session, request: AccessRequest) -> Reply {
        match request {
            AccessRequest::Change { name, changes } => {
                reply(self.change_agent(session, name, changes).await?)
            }
            AccessRequest::Folders => reply(self.agents.folders.list()?),
            AccessRequest::SwitchInFolder { switch, on } => {
                reply(self.switch_in_folder(session, switch, on).await?)
            }
            AccessRequest::Clients => reply(self.list_clients().await?),
            AccessRequest::Preview(connection) => reply(self.preview_connection(&connection).await?),
            AccessRequest::Connect(connection) => reply(self.connect_client(session, connection).await?),
        }
    }

    pub(crate) fn list_agents(&self) -> Vec<Agent> {
        let open = self.presence.borrow().agents.clone();
        let describe = |(name, known): (&String, &Known)| Agent {
            name: name.clone(),
            mode: known.mode,
            role: known.role,
            visibility: Visibility::clone(&known.visibility),
            client: known.registration.as_ref().map(|registration| registration.config.client),
            sessions: open.iter().flatten().filter(|token| **token == known.token_sha256).count(),
        };
        self.agents.known.read().iter().map(describe).collect()
    }

    pub(crate) async fn add_agent(
        self: &Arc<Self>,
        session: &Session,
        agent: NewAgent,
    ) -> Result<AgentRegistration, Failure> {
        let agent = self.confirm_agent(session, agent, None).await?;
        let token = new_token();
        self.store_agent(&agent, &token, None)?;
        Ok(AgentRegistration { name: agent.name, server: self.server_entry(Some(&token)) })
    }

    /// How a client starts `alcove mcp`.
    pub(crate) fn server_entry(&self, token: Option<&str>) -> McpServerEntry {
        let mut server = self.options.mcp_server.clone();
        server.command =
            alcove_clients::lasting_command(&server.command, &std::env::var_os("PATH").unwrap_or_default());
        server.env.extend(token.map(|token| (AGENT_TOKEN_VARIABLE.to_owned(), token.to_owned())));
        server
    }

    async fn confirm_agent(
        &self,
        session: &Session,
        agent: NewAgent,
        file: Option<PathBuf>,
    ) -> Result<Admitted, Failure> {
        let name = text::one_line(&agent.name);
        if !(1..=MAX_NAME_LENGTH).contains(&text::length(&name)) {
            let message = format!("An agent's name has 1 to {MAX_NAME_LENGTH} characters.");
            return Err(Failure::invalid(message));
        }
        let before = self.agents.named(&name);
        let mode = agent.mode.or(before.as_ref().map(|known| known.mode)).unwrap_or_default();
        let role = agent.role.or(before.as_ref().map(|known| known.role)).unwrap_or_default();
        self.confirm(session, None, Question::AddAgent { name: name.clone(), mode, role, file }).await?;
        Ok(Admitted { name, mode, role })
    }

    /// An agent that gets a new token keeps what was hidden from it.
    fn store_agent(
        self: &Arc<Self>,
        Admitted { name, mode, role }: &Admitted,
        token: &str,
        registration: Option<Registration>,
    ) -> Result<(), Failure> {
        self.update_agents(|agents| {
            let (visibility, earlier) =
                agents.remove(name).map(|known| (known.visibility, known.registration)).unwrap_or_default();
            let (token_sha256, registration) = (TokenDigest::of(token), registration.or(earlier));
            agents.insert(
                name.clone(),
                Known { token_sha256, mode: *mode, role: *role, visibility, registration },
            );
            Ok(())
        })?;
        self.audit("agent-added", "")
            .field("agent", name)
            .field("mode", word(mode))
            .field("role", word(role))
            .record();
        Ok(())
    }

    /// Stores a change, and applies it to the connections that are open.
    fn update_agents<T>(
        self: &Arc<Self>,
        change: impl FnOnce(&mut ByName) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut known = self.agents.known.write();
        let mut changed = self.agents.document.read().or_failure()?.unwrap_or_default();
        let outcome = change(&mut changed)?;
        self.agents.document.write(&changed).or_failure()?;
        *known = changed;
        drop(known);
        self.end_all_lapsed_loans();
        self.reconcile_skills();
        self.emit(Event::AgentsChanged);
        self.emit(Event::AccessChanged);
        Ok(outcome)
    }
}

fn no_such_agent(name: &str) -> Failure {
    Failure::invalid(format!("No agent is named {name:?}. `alcove access` lists them."))
}

/// A mode or a role as it is spelled in JSON.
fn word(value: impl Serialize) -> String {
    json!(value).as_str().unwrap_or_default().to_owned()
}
