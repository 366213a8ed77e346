//! The command line's grammar. Doc comments here are its help.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use alcove_api::AgentMode;
use alcove_contract::PluginId;
use clap::{
    Args, Parser, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
    error::ErrorKind,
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
    Install(Install),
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
    /// Run one of a plugin's tools, and print the result as JSON
    Call(Call),
    /// Store, list or remove a plugin's credentials
    #[command(subcommand)]
    Secret(Secret),
    /// Create or unlock the passphrase vault, for a machine with no keychain
    Vault,
    /// Give a plugin a permission
    Grant(Permission),
    /// Take a permission back
    Revoke(Permission),
    /// Show the audit log
    Log(Log),
    /// Make a package from a plugin's folder
    Pack {
        /// The folder that holds ghost.json
        folder: PathBuf,
        /// Where to write it [default: <id>-<version>.cindy in the folder]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Register an agent, and print the entry for its MCP configuration
    Connect {
        /// What to call the agent in prompts and in the log
        name: String,
        /// How far its calls may go without asking
        #[arg(long, default_value = "ask", value_parser = agent_mode())]
        mode: AgentMode,
    },
    /// Serve MCP on stdin and stdout
    Mcp {
        /// The agent's working directory [default: the current one]
        #[arg(long, value_name = "FOLDER")]
        workdir: Option<PathBuf>,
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

#[derive(Args)]
pub struct Install {
    /// A package or a folder
    pub plugin: PathBuf,
    /// Skip the question. Taken only by a running host that was started with --unattended
    #[arg(short, long)]
    pub yes: bool,
    /// Refuse a permission, by its key from `alcove inspect`. May be repeated
    #[arg(long, value_name = "KEY")]
    pub deny: Vec<String>,
    /// Accept an unverified plugin whose id starts with cindy-, filo- or xd-
    #[arg(long)]
    pub allow_reserved_id: bool,
}

#[derive(Args)]
pub struct Call {
    /// The plugin's id
    pub id: String,
    /// The tool's name, from `alcove info`
    pub tool: String,
    /// The tool's arguments as a JSON object, or - to read them from stdin
    #[arg(value_name = "JSON")]
    pub args: Option<String>,
    /// Hand over an image, video or audio file. May be repeated
    #[arg(long, value_name = "FILE")]
    pub attach: Vec<String>,
    /// Hand over a folder or file to read
    #[arg(long, value_name = "PATH")]
    pub dir: Option<PathBuf>,
    /// Hand over a folder to save files in
    #[arg(long, value_name = "FOLDER")]
    pub save_dir: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Secret {
    /// Store a credential, read from stdin
    Set(Credential),
    /// Show which credentials are stored, never their values
    List(Plugin),
    /// Delete a credential
    Remove(Credential),
}

#[derive(Args)]
pub struct Credential {
    /// The plugin's id
    pub id: PluginId,
    /// The credential's key, from `alcove secret list`
    pub key: String,
}

#[derive(Args)]
pub struct Log {
    /// Only this plugin's events
    #[arg(long, value_name = "ID")]
    pub plugin: Option<PluginId>,
    /// Keep printing events as they happen
    #[arg(short, long)]
    pub follow: bool,
    /// How many past events to show
    #[arg(short = 'n', value_name = "N", default_value_t = 200)]
    pub limit: usize,
}

/// The form with no command.
#[derive(Parser)]
struct Open {
    #[arg(long)]
    json: bool,
    files: Vec<PathBuf>,
}

pub fn parse(words: &[OsString]) -> Result<Arguments, clap::Error> {
    Arguments::try_parse_from(words).or_else(|error| match Open::try_parse_from(words) {
        Ok(Open { json, files })
            if error.kind() == ErrorKind::InvalidSubcommand
                && files.iter().all(|file| names_a_file(file)) =>
        {
            Ok(Arguments { json, command: None, files })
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

fn agent_mode() -> impl TypedValueParser<Value = AgentMode> {
    PossibleValuesParser::new(["ask", "read-only", "full"])
        .try_map(|name| serde_json::from_value(name.into()))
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
