//! What each command asks, and what it prints.

mod app;
mod call;
mod host;
mod install;
mod log;
mod package;
mod secret;

use std::path::{self, Path, PathBuf};

use alcove_api::{AgentRegistration, PluginDetail, PluginSummary, Request};
use alcove_gateway::{Outcome, mcp::SERVER_NAME};
use serde_json::json;

use crate::{
    arguments::{Arguments, Command, Permission, Plugin},
    output::{Format, Result, note, usage},
    show,
};

pub async fn run(arguments: Arguments, format: Format) -> Result {
    let Some(command) = arguments.command else { return app::open_window(&arguments.files) };
    let change = async |request, done: String| {
        let client = host::connect().await?;
        match request {
            Request::Enable { .. } | Request::Grant { .. } => host::ask_user::<()>(&client, request).await?,
            _ => client.ask(request).await?,
        }
        format.done(done)
    };
    match command {
        Command::Serve { unattended } => app::serve(unattended),
        Command::Quit => app::quit(format).await,
        Command::Mcp { workdir } => app::mcp(workdir).await,
        Command::Inspect { plugin } => package::inspect(&plugin, format),
        Command::Pack { folder, output } => package::pack(&folder, output, format),
        Command::Install(install) => install::run(install, format).await,
        Command::Call(call) => call::run(call).await,
        Command::Secret(secret) => secret::run(secret, format).await,
        Command::Vault => secret::vault(format).await,
        Command::Log(log) => log::run(log, format).await,
        Command::List => {
            let plugins: Vec<PluginSummary> = host::connect().await?.ask(Request::List).await?;
            let rows = plugins.iter().map(|PluginSummary { id, name, version, enabled, state, .. }| {
                json!({ "id": id, "name": name, "version": version, "enabled": enabled, "state": state })
            });
            format.print(&rows.collect::<Vec<_>>(), show::list(&plugins))
        }
        Command::Info(Plugin { id }) => {
            let plugin: PluginDetail = host::connect().await?.ask(Request::Info { id }).await?;
            format.print(&Outcome::success(&plugin), show::detail(&plugin))
        }
        Command::Enable(Plugin { id }) => {
            change(Request::Enable { id: id.clone() }, format!("Enabled {id}.")).await
        }
        Command::Disable(Plugin { id }) => {
            change(Request::Disable { id: id.clone() }, format!("Disabled {id}.")).await
        }
        Command::Uninstall { plugin: Plugin { id }, delete_library } => {
            change(Request::Uninstall { id: id.clone(), delete_library }, format!("Uninstalled {id}.")).await
        }
        Command::Grant(Permission { id, key }) => {
            let done = format!("Granted {key} to {id}.");
            change(Request::Grant { id, key }, done).await
        }
        Command::Revoke(Permission { id, key }) => {
            let done = format!("Revoked {key} from {id}.");
            change(Request::Revoke { id, key }, done).await
        }
        Command::Connect { name, mode } => {
            let agent: AgentRegistration =
                host::ask_user(&host::connect().await?, Request::AddAgent { name, mode }).await?;
            note(format!(
                "Add this to the MCP configuration of {}. Its token is shown only once.",
                agent.name
            ));
            let configuration = json!({ "mcpServers": { SERVER_NAME: agent.server } });
            format.print(&configuration, format!("{configuration:#}"))
        }
    }
}

/// The host has a working directory of its own.
fn absolute(path: &Path) -> Result<PathBuf> {
    path::absolute(path).map_err(|cause| usage(format!("Cannot use the path {path:?}: {cause}.")))
}
