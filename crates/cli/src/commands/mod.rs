//! What each command asks, and what it prints.

pub mod access;
pub mod agent;
mod app;
pub mod call;
mod completions;
pub mod dev;
mod host;
pub mod install;
pub mod log;
pub mod market;
pub mod mcp;
pub mod model;
pub mod new;
mod package;
pub mod secret;
pub mod signing;
pub mod upkeep;

use std::path::{self, Path, PathBuf};

use alcove_api::{PluginDetail, PluginSummary, Request};
use alcove_gateway::Outcome;
use serde_json::json;

use self::{dev::Dev, install::Install, upkeep::ImportCindy};
use crate::{
    arguments::{Arguments, Command, Permission, Plugin},
    output::{Format, Result, usage},
    show,
};

pub async fn run(arguments: Arguments, format: Format) -> Result {
    let profile = arguments.profile.as_deref();
    let Some(command) = arguments.command else { return app::open_window(&arguments.files, profile).await };
    match (&command, profile) {
        (Command::Serve { .. }, _) | (_, None) => {}
        (
            Command::Mcp { .. }
            | Command::Quit
            | Command::Completions { .. }
            | Command::Inspect { .. }
            | Command::Market(market::Market::Serve(_))
            | Command::New(_)
            | Command::Guide { .. }
            | Command::Pack { .. }
            | Command::Keygen { .. }
            | Command::Sign(_),
            _,
        ) => {
            return Err(usage("This command takes no --profile."));
        }
        (
            Command::Install(Install { yes, .. })
            | Command::Dev(Dev { yes, .. })
            | Command::Market(market::Market::Install { answers: market::Answers { yes, .. }, .. })
            | Command::Update(market::Update { answers: market::Answers { yes, .. }, .. })
            | Command::ImportCindy(ImportCindy { yes, .. }),
            Some(name),
        ) => {
            host::switch_profile(host::connect_for_install(*yes).await?, name).await?;
        }
        (_, Some(name)) => host::switch_profile(host::connect().await?, name).await?,
    }
    let change = async |request, done: String| {
        let client = host::connect().await?;
        match request {
            Request::Enable { .. } | Request::Grant { .. } => host::ask_user::<()>(&client, request).await?,
            _ => client.ask(request).await?,
        }
        format.done(done)
    };
    match command {
        Command::Serve { unattended } => app::serve(unattended, profile),
        Command::Quit => app::quit(format).await,
        Command::Mcp(server) => mcp::serve(server).await,
        Command::Listen { command } => mcp::listen(command, format).await,
        Command::Inspect { plugin } => package::inspect(&plugin, format),
        Command::New(new) => new::run(new, format),
        Command::Dev(dev) => dev::run(dev, format).await,
        Command::Guide { section } => new::guide(&section, format),
        Command::Pack { folder, output } => package::pack(&folder, output, format),
        Command::Install(install) => install::run(install, format).await,
        Command::Call(call) => call::run(call).await,
        Command::Secret(secret) => secret::run(secret, format).await,
        Command::Vault => secret::vault(format).await,
        Command::Log(log) => log::run(log, format).await,
        Command::Verify(Plugin { id }) => upkeep::verify(id, format).await,
        Command::Repair(Plugin { id }) => upkeep::repair(id, format).await,
        Command::Rollback(Plugin { id }) => upkeep::rollback(id, format).await,
        Command::Market(command) => market::run(command, format).await,
        Command::Update(update) => market::update(update, format).await,
        Command::ImportCindy(import) => upkeep::import_cindy(import, format).await,
        Command::Profile => upkeep::profiles(format).await,
        Command::Skills { command } => upkeep::skills(command, format).await,
        Command::Model(command) => model::run(command, format).await,
        Command::Doctor => upkeep::doctor(format).await,
        Command::Agent(command) => agent::run(command, format).await,
        Command::Keygen { key } => signing::keygen(&key, format),
        Command::Sign(sign) => signing::sign(sign, format),
        Command::Publisher(publisher) => signing::publisher(publisher, format).await,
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
        Command::Connect(connect) => access::connect(connect, format).await,
        Command::Disconnect { name } => access::disconnect(name, format).await,
        Command::Access { command } => access::run(command, format).await,
        Command::Completions { shell } => completions::run(shell),
    }
}

/// The host has a working directory of its own.
fn absolute(path: &Path) -> Result<PathBuf> {
    path::absolute(path).map_err(|cause| usage(format!("Cannot use the path {path:?}: {cause}.")))
}
