//! The command line's grammar. Each command's own options are beside its code, and doc comments are the help.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use alcove_contract::PluginId;
use clap::{
    Args, Parser, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
    error::ErrorKind,
};

use crate::commands::{
    access, agent, call, dev, install, log, market, mcp, model, new, secret, signing, upkeep,
};

/// Runs .cindy plugins in a sandbox, and offers their tools to AI agents.
///
/// With no command, opens the window, and an install dialog for each file.
#[derive(Parser)]
#[command(
    name = "alcove",
    version,
    override_usage = "alcove [FILE.cindy]...\n       alcove [--json] <COMMAND>"
)]
pub struct Arguments {
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Switch to this profile first, creating it if it is new
    #[arg(long, global = true, value_name = "NAME")]
    pub profile: Option<String>,
    #[command(subcommand)]
    pub command: Option<Command>,
    #[arg(skip)]
    pub files: Vec<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the host in the foreground, with no window
    Serve {
        /// Take a terminal's answers instead of the window's. Only for a state root created this way
        #[arg(long)]
        unattended: bool,
    },
    /// Stop the host
    Quit,
    /// Install or update a plugin
    Install(install::Install),
    /// Check a plugin and show what it asks for, without installing it
    Inspect {
        /// A package, a folder or a ghost.json
        plugin: PathBuf,
    },
    /// List the installed plugins
    List,
    /// Show a plugin's permissions, credentials and tools
    Info(Plugin),
    /// Switch a plugin on
    Enable(Plugin),
    /// Switch a plugin off
    Disable(Plugin),
    /// Remove a plugin, with its data and credentials
    Uninstall {
        #[command(flatten)]
        plugin: Plugin,
        /// Delete its library too, which is otherwise kept for a later install
        #[arg(long)]
        delete_library: bool,
    },
    /// Check a plugin's files against what was installed
    Verify(Plugin),
    /// Restore a plugin's files or its record from the kept package. Nothing is lost
    Repair(Plugin),
    /// Go back to the version before the last update
    Rollback(Plugin),
    /// Add markets, and find and install their plugins
    #[command(subcommand)]
    Market(market::Market),
    /// Update the plugins that came from markets, now
    Update(market::Update),
    /// Run one of a plugin's tools, and print the result as JSON
    Call(call::Call),
    /// Store, list or remove a plugin's credentials
    #[command(subcommand)]
    Secret(secret::Secret),
    /// Create or unlock the passphrase vault, for a machine with no keychain
    Vault,
    /// Give a plugin a permission
    Grant(Permission),
    /// Take a permission back
    Revoke(Permission),
    /// Show the audit log
    Log(log::Log),
    /// Start a plugin from a template
    New(new::New),
    /// Run a plugin from its folder, reload it at each save, and show its console
    Dev(dev::Dev),
    /// Read the guide for plugin authors
    Guide {
        /// A chapter's number, a word of its title, or `all` [default: the contents]
        section: Vec<String>,
    },
    /// Make a package from a plugin's folder
    Pack {
        /// The folder that holds ghost.json
        #[arg(default_value = ".")]
        folder: PathBuf,
        /// Where to write it [default: <id>-<version>.cindy in the folder]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Make a key to sign packages with, and print its public half
    Keygen {
        /// The file to create
        key: PathBuf,
    },
    /// Sign a package, as its publisher or as a reviewer
    Sign(signing::Sign),
    /// Choose whose signatures to trust
    #[command(subcommand)]
    Publisher(signing::Publisher),
    /// List the profiles. --profile switches
    Profile,
    /// Show or change which agents have plugins' skills linked into their own folders
    Skills {
        #[command(subcommand)]
        command: Option<upkeep::Skills>,
    },
    /// Bring plugins over from Cindy, with their settings and files
    ImportCindy(upkeep::ImportCindy),
    /// Set the models that plugins call
    #[command(subcommand)]
    Model(model::Model),
    /// Check the display, sandbox, keychain, proxy, certificates and Node
    Doctor,
    /// Manage the agents that run tasks
    #[command(subcommand)]
    Agent(agent::AgentCommand),
    /// Register Alcove with an MCP client, under a token of its own
    Connect(access::Connect),
    /// Withdraw an agent's token, and undo what connect did to its configuration
    Disconnect {
        /// The agent's name, from `alcove access`
        name: String,
    },
    /// Show or change what each connected agent may see and do
    Access {
        #[command(subcommand)]
        command: Option<access::Access>,
    },
    /// Print a script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Serve MCP on stdin and stdout
    Mcp(mcp::Mcp),
    /// Show or switch the HTTP listener, for programs on this computer
    Listen {
        #[command(subcommand)]
        command: Option<mcp::Listen>,
    },
}

#[derive(Args)]
pub struct Plugin {
    /// The plugin's id, from `alcove list`
    pub id: PluginId,
}

#[derive(Args)]
pub struct Permission {
    /// The plugin's id
    pub id: PluginId,
    /// The permission's key, from `alcove info`
    pub key: String,
}

/// The form with no command.
#[derive(Parser)]
struct Open {
    #[arg(long)]
    json: bool,
    #[arg(long)]
    profile: Option<String>,
    files: Vec<PathBuf>,
}

pub fn parse(words: &[OsString]) -> Result<Arguments, clap::Error> {
    Arguments::try_parse_from(words).or_else(|error| match Open::try_parse_from(words) {
        Ok(Open { json, profile, files })
            if error.kind() == ErrorKind::InvalidSubcommand
                && files.iter().all(|file| names_a_file(file)) =>
        {
            Ok(Arguments { json, profile, command: None, files })
        }
        _ => Err(error),
    })
}

/// For a command line that could not be parsed.
pub fn asks_for_json(words: &[OsString]) -> bool {
    words.iter().take_while(|word| *word != "--").any(|word| word == "--json")
}

/// By its spelling alone, so that a mistyped command is an error even beside a file of that name.
fn names_a_file(word: &Path) -> bool {
    word.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cindy"))
        || word.to_string_lossy().contains('/')
}

pub fn one_of<T: serde::de::DeserializeOwned + Clone + Send + Sync + 'static>(
    names: &'static [&'static str],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value(name.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_spelled_like_a_file_opens_the_window() {
        for (line, files) in [
            ("alcove", Some(0)),
            ("alcove a.cindy B.CINDY ./folder", Some(3)),
            ("alcove --json a.cindy", Some(1)),
            ("alcove lsit", None),
            ("alcove instal a.cindy", None),
            ("alcove a.cindy list", None),
            ("alcove a.cindy --yes", None),
        ] {
            let parsed = parse(&line.split(' ').map(Into::into).collect::<Vec<_>>());
            assert_eq!(parsed.ok().map(|arguments| arguments.files.len()), files, "{line}");
        }
    }
}
