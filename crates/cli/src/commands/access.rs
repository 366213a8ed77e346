//! `connect`, `disconnect` and `access`: the agents that use Alcove over MCP. Doc comments here are their help.

use std::path::PathBuf;

use alcove_api::{
    AccessRequest, Agent, AgentChange, AgentMode, AgentRegistration, ClientConnection, ClientStatus,
    ConfigChange, ConnectPreview, Disconnected, Failure, FolderSwitch, MCP_SERVER_NAME, McpClient, NewAgent,
    Request, Role, Visibility,
};
use alcove_clients::Places;
use alcove_contract::PluginId;
use alcove_gateway::Outcome;
use clap::{Args, Subcommand};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{absolute, host};
use crate::{
    arguments::one_of,
    output::{Format, Result, note, usage},
    show::{headed_table, name_of},
};

#[derive(Args)]
pub struct Connect {
    /// claude-code, codex, cursor, vscode, claude-desktop or gemini. Any other name gets an entry to paste.
    /// With none, lists those clients
    #[arg(value_name = "CLIENT")]
    name: Option<String>,
    #[command(flatten)]
    rights: Rights,
    /// Show the change, and make none
    #[arg(long, requires = "name")]
    dry_run: bool,
    /// The client's configuration [default: its own, for all projects]
    #[arg(long, requires = "name")]
    file: Option<PathBuf>,
    /// Print the entry with a new token, and change no file
    #[arg(long, requires = "name", conflicts_with_all = ["dry_run", "file"])]
    print: bool,
}

#[derive(Args)]
pub struct Rights {
    /// How far its calls may go without asking. A new agent has ask
    #[arg(long, requires = "name", value_parser = one_of::<AgentMode>(&["ask", "read-only", "full"]))]
    mode: Option<AgentMode>,
    /// An admin can call the tools that a plugin keeps from users. A new agent is a user
    #[arg(long, requires = "name", value_parser = one_of::<Role>(&["user", "admin"]))]
    role: Option<Role>,
}

#[derive(Subcommand)]
pub enum Access {
    /// Change an agent's mode or role
    Set {
        /// The agent's name, from `alcove access`
        name: String,
        #[command(flatten)]
        rights: Rights,
    },
    /// Keep a plugin, or one of its tools, from an agent
    Hide(Sight),
    /// Let an agent see it again
    Show(Sight),
    /// Switch a plugin off for work in a folder, and in the folders inside it
    Off(InFolder),
    /// Switch it on there again
    On(InFolder),
}

#[derive(Args)]
pub struct Sight {
    /// The agent's name, from `alcove access`
    name: String,
    /// The plugin's id
    #[arg(required_unless_present_any = ["all", "new"], conflicts_with_all = ["all", "new"])]
    id: Option<PluginId>,
    /// Only this tool
    tool: Option<String>,
    /// Every plugin, and those that are installed later
    #[arg(long, conflicts_with = "new")]
    all: bool,
    /// Only the plugins that are installed later
    #[arg(long)]
    new: bool,
}

#[derive(Args)]
pub struct InFolder {
    /// The plugin's id
    id: PluginId,
    /// The working directory
    #[arg(default_value = ".")]
    folder: PathBuf,
}

async fn ask<T: DeserializeOwned>(request: AccessRequest) -> Result<T, Failure> {
    host::ask_user(&host::connect().await?, Request::Access(request)).await
}

pub async fn connect(connect: Connect, format: Format) -> Result {
    let Connect { name, rights: Rights { mode, role }, dry_run, file, print } = connect;
    let Some(name) = name else { return list_clients(format).await };
    let Some(client) = McpClient::ALL.into_iter().find(|client| client.id() == name && !print) else {
        let known = McpClient::ALL.map(McpClient::id).join(", ");
        if dry_run || file.is_some() {
            return Err(usage(format!("Alcove can edit the configuration of these alone: {known}.")));
        }
        let request = Request::AddAgent(NewAgent { name, mode, role });
        let agent: AgentRegistration = host::ask_user(&host::connect().await?, request).await?;
        note(format!("Add this to the MCP configuration of {}. Its token is shown only once.", agent.name));
        if !print {
            note(format!("Alcove does that itself for: {known}."));
        }
        let configuration = json!({ "mcpServers": { MCP_SERVER_NAME: agent.server } });
        return format.print(&configuration, format!("{configuration:#}"));
    };
    let file = match file {
        Some(file) => Some(absolute(&file)?),
        None if agents().await?.iter().any(|agent| agent.client == Some(client)) => None,
        // This shell's variables say where the client looks. The host may have started without them.
        None => Some(Places::from_env()?.file_of(client)),
    };
    let connection = ClientConnection { client, file, mode, role };
    let request =
        if dry_run { AccessRequest::Preview(connection) } else { AccessRequest::Connect(connection) };
    let preview: ConnectPreview = ask(request).await?;
    format.print(&Outcome::success(&preview), describe(&preview, dry_run))
}

fn describe(
    ConnectPreview { client, file, change, entry, becomes_private }: &ConnectPreview,
    dry_run: bool,
) -> String {
    let (id, file) = (client.id(), file.display());
    let [planned, done] = match change {
        ConfigChange::None => return format!("{id} is connected already, through {file}."),
        ConfigChange::CreateFile => ["Would create", "Created"],
        ConfigChange::AddEntry => ["Would add Alcove to", "Added Alcove to"],
        ConfigChange::UpdateEntry => ["Would update Alcove's entry in", "Updated Alcove's entry in"],
    };
    let mut lines = vec![format!("{} {file}:\n\n{entry}\n", if dry_run { planned } else { done })];
    if *becomes_private {
        lines.push("While the file holds the token, only you can read it.".to_owned());
    }
    lines.push(match dry_run {
        true => "Nothing was changed.".to_owned(),
        false => format!("Restart {id} to use it. `alcove disconnect {id}` undoes this."),
    });
    lines.join("\n")
}

async fn list_clients(format: Format) -> Result {
    let clients: Vec<ClientStatus> = ask(AccessRequest::Clients).await?;
    let rows = clients.iter().map(|ClientStatus { client, file, found, connected }| {
        let state = match (connected, found) {
            (true, _) => "connected",
            (_, true) => "found",
            _ => "not found",
        };
        [client.id().to_owned(), state.to_owned(), file.display().to_string()]
    });
    format.print(&clients, headed_table(["CLIENT", "STATE", "CONFIGURATION"], rows))
}

pub async fn disconnect(name: String, format: Format) -> Result {
    let outcome: Disconnected =
        host::connect().await?.ask(Request::RemoveAgent { name: name.clone() }).await?;
    let rest = match (&outcome.file, &outcome.problem) {
        (Some(file), _) => format!(" Alcove's entry is out of {}.", file.display()),
        (_, Some(problem)) => format!(" Its entry has to be removed by hand. {problem}"),
        _ => String::new(),
    };
    format.print(&Outcome::success(&outcome), format!("The token of {name} no longer works.{rest}"))
}

pub async fn run(command: Option<Access>, format: Format) -> Result {
    let (request, done) = match command {
        None => return list(format).await,
        Some(Access::Set { name, rights: Rights { mode, role } }) => {
            let changes: Vec<_> =
                mode.map(AgentChange::Mode).into_iter().chain(role.map(AgentChange::Role)).collect();
            if changes.is_empty() {
                return Err(usage("Give --mode, --role or both."));
            }
            (AccessRequest::Change { name: name.clone(), changes }, format!("Changed {name}."))
        }
        Some(Access::Hide(sight)) => change_sight(sight, false),
        Some(Access::Show(sight)) => change_sight(sight, true),
        Some(Access::Off(place)) => switch(place, false)?,
        Some(Access::On(place)) => switch(place, true)?,
    };
    ask::<()>(request).await?;
    format.done(done)
}

fn change_sight(Sight { name, id, tool, all, .. }: Sight, visible: bool) -> (AccessRequest, String) {
    let (what, change) = match (id, tool) {
        (Some(id), Some(tool)) => {
            (format!("the tool {tool} of {id}"), AgentChange::Tool { id, tool, visible })
        }
        (Some(id), None) => (id.to_string(), AgentChange::Plugin { id, visible }),
        _ if all => ("every plugin".to_owned(), AgentChange::EveryPlugin(visible)),
        _ => ("new plugins".to_owned(), AgentChange::NewPlugins(visible)),
    };
    let done =
        if visible { format!("Showing {what} to {name}.") } else { format!("Hiding {what} from {name}.") };
    (AccessRequest::Change { name, changes: vec![change] }, done)
}

fn switch(InFolder { id, folder }: InFolder, on: bool) -> Result<(AccessRequest, String)> {
    let folder = absolute(&folder)?;
    let done = format!("Switched {id} {} for {}.", if on { "on" } else { "off" }, folder.display());
    Ok((AccessRequest::SwitchInFolder { switch: FolderSwitch { folder, id }, on }, done))
}

async fn agents() -> Result<Vec<Agent>, Failure> {
    host::connect().await?.ask(Request::Agents).await
}

async fn list(format: Format) -> Result {
    let (agents, off): (_, Vec<FolderSwitch>) = (agents().await?, ask(AccessRequest::Folders).await?);
    let rows = agents.iter().map(|Agent { name, mode, role, visibility, sessions, .. }| {
        [name.clone(), name_of(mode), name_of(role), sessions.to_string(), sight(visibility)]
    });
    let mut text = match agents.is_empty() {
        true => "No agent has a token. Give one with `alcove connect CLIENT`.".to_owned(),
        false => headed_table(["AGENT", "MODE", "ROLE", "CONNECTIONS", "SEES"], rows),
    };
    if !off.is_empty() {
        let rows = off.iter().map(|switch| [switch.id.to_string(), switch.folder.display().to_string()]);
        text = format!("{text}\n\n{}", headed_table(["PLUGIN", "OFF IN"], rows));
    }
    format.print(&Outcome::success(json!({ "agents": agents, "offInFolders": off })), text)
}

fn sight(visibility: &Visibility) -> String {
    let exceptions = visibility.plugins.iter().filter(|(_, shown)| **shown == visibility.hides_others);
    let exceptions = exceptions.map(|(id, _)| id.as_str()).collect::<Vec<_>>().join(", ");
    let plugins = match (visibility.hides_others, exceptions.is_empty()) {
        (false, true) => "every plugin".to_owned(),
        (false, false) => format!("all but {exceptions}"),
        (true, true) => "nothing".to_owned(),
        (true, false) => format!("only {exceptions}"),
    };
    let hidden = visibility.hidden_tools.iter().filter(|(id, _)| visibility.shows(id));
    let tools = hidden.flat_map(|(id, tools)| tools.iter().map(move |tool| format!("; not {tool} of {id}")));
    plugins + &tools.collect::<String>()
}
