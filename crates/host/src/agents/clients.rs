//! Registers Alcove in an MCP client's configuration, and takes it out again. The token goes to that file alone.

use std::{path::PathBuf, sync::Arc};

use alcove_api::{
    AgentChange, ClientConnection, ClientStatus, ConfigChange, ConnectPreview, Disconnected, Failure,
    McpClient, NewAgent, code,
};
use alcove_clients::{Config, Places};

use super::{Admitted, TokenDigest, new_token, no_such_agent};
use crate::{Host, Session, blocking};

impl Host {
    pub(super) async fn list_clients(self: &Arc<Self>) -> Result<Vec<ClientStatus>, Failure> {
        let host = self.clone();
        let status = move |client| {
            let config = host.config_of(client, None)?;
            let connected = host.preview(&config).is_ok_and(|preview| preview.change == ConfigChange::None);
            let found = config.file.exists() || Places::from_env()?.has(client);
            Ok(ClientStatus { client, found, connected, file: config.file })
        };
        blocking(move || McpClient::ALL.into_iter().map(status).collect()).await
    }

    pub(super) async fn preview_connection(
        self: &Arc<Self>,
        connection: &ClientConnection,
    ) -> Result<ConnectPreview, Failure> {
        let (host, config) = (self.clone(), self.config_of(connection.client, connection.file.clone())?);
        blocking(move || host.preview(&config)).await
    }

    pub(super) async fn connect_client(
        self: &Arc<Self>,
        session: &Session,
        connection: ClientConnection,
    ) -> Result<ConnectPreview, Failure> {
        // A file that would be refused is refused before the user is asked.
        let preview = self.preview_connection(&connection).await?;
        let ClientConnection { client, mode, role, .. } = connection;
        let name = client.id().to_owned();
        if preview.change == ConfigChange::None {
            let changes = mode.map(AgentChange::Mode).into_iter().chain(role.map(AgentChange::Role));
            self.change_agent(session, name, changes.collect()).await?;
        } else {
            let file = preview.file.clone();
            let agent =
                self.confirm_agent(session, NewAgent { name, mode, role }, Some(file.clone())).await?;
            let host = self.clone();
            blocking(move || host.write_entry(&agent, &Config { client, file })).await?;
        }
        Ok(preview)
    }

    pub(crate) async fn remove_agent(self: &Arc<Self>, name: String) -> Result<Disconnected, Failure> {
        let host = self.clone();
        blocking(move || {
            let _turn = host.agents.editing.lock();
            let agent =
                host.update_agents(|agents| agents.remove(&name).ok_or_else(|| no_such_agent(&name)))?;
            host.audit("agent-removed", "").field("agent", &name).record();
            let Some(registration) = agent.registration else { return Ok(Disconnected::default()) };
            Ok(match registration.undo(&host.server_entry(None)) {
                Ok(removed) => {
                    Disconnected { file: removed.then_some(registration.config.file), problem: None }
                }
                Err(error) => Disconnected { file: None, problem: Some(error.to_string()) },
            })
        })
        .await
    }

    fn config_of(&self, client: McpClient, file: Option<PathBuf>) -> Result<Config, Failure> {
        let registered = self.agents.named(client.id()).and_then(|agent| agent.registration);
        let file = match (file, registered.map(|registration| registration.config.file)) {
            (Some(file), _) if !file.is_absolute() => {
                return Err(Failure::invalid("The path of a configuration must be absolute."));
            }
            (Some(file), Some(earlier)) if file != earlier => {
                let id = client.id();
                let message = format!(
                    "{id} is connected through {}. Run `alcove disconnect {id}` first.",
                    earlier.display()
                );
                return Err(Failure::new(code::PRECONDITION_FAILED, message));
            }
            (Some(file), _) | (None, Some(file)) => file,
            (None, None) => Places::from_env()?.file_of(client),
        };
        Ok(Config { client, file })
    }

    fn preview(&self, config: &Config) -> Result<ConnectPreview, Failure> {
        let token = self.working_token(config)?;
        Ok(config.preview(&self.server_entry(token.as_deref()))?)
    }

    /// The token in the file, if it is that client's own. Keeping it leaves a running client connected.
    fn working_token(&self, config: &Config) -> Result<Option<String>, Failure> {
        let digest = self.agents.named(config.client.id()).map(|agent| agent.token_sha256);
        Ok(config.token()?.filter(|token| Some(TokenDigest::of(token)) == digest))
    }

    /// The file comes first: a token that is not stored yet opens nothing.
    fn write_entry(self: &Arc<Self>, agent: &Admitted, config: &Config) -> Result<(), Failure> {
        let _turn = self.agents.editing.lock();
        let token = self.working_token(config)?.unwrap_or_else(new_token);
        let server = self.server_entry(Some(&token));
        let earlier = self.agents.named(&agent.name).and_then(|agent| agent.registration);
        let registration = config.register(&server)?;
        // Undoing goes back to how the file was before the first time.
        let stored = self.store_agent(agent, &token, earlier.is_none().then(|| registration.clone()));
        if stored.is_err() && earlier.is_none() {
            registration.undo(&server)?;
        }
        stored
    }
}
