//! Credentials, and the vault that holds them where there is no keychain.

use alcove_api::{CredentialKind, Failure, KeychainState, PluginDetail, Request, code};
use alcove_contract::{PluginId, text::one_line};
use alcove_gateway::Client;
use clap::{Args, Subcommand};

use super::host;
use crate::{
    arguments::Plugin,
    input,
    output::{Format, Result},
    show,
};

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
    id: PluginId,
    /// The credential's key, from `alcove secret list`
    key: String,
}

pub async fn run(command: Secret, format: Format) -> Result {
    let client = host::connect().await?;
    match command {
        Secret::Set(credential) => {
            let label =
                if input::is_terminal() { prepare(&client, &credential).await? } else { String::new() };
            let Credential { id, key } = credential;
            let done = format!("Saved {key} for {id}.");
            client.send(Request::SetSecret { id, key, value: input::secret(&label)? }).await?;
            format.done(done)
        }
        Secret::Remove(Credential { id, key }) => {
            let done = format!("Removed {key} from {id}.");
            client.send(Request::RemoveSecret { id, key }).await?;
            format.done(done)
        }
        Secret::List(Plugin { id }) => {
            let PluginDetail { credentials, summary, .. } = client.ask(Request::Info { id }).await?;
            let lines = show::credentials(&credentials);
            let text = if lines.is_empty() {
                format!("{} takes no credentials.", summary.id)
            } else {
                lines.join("\n")
            };
            format.print(&credentials, text)
        }
    }
}

pub async fn vault(format: Format) -> Result {
    let client = host::connect().await?;
    let (passphrase, done) = match client.ask(Request::Keychain { retry: true }).await? {
        KeychainState::VaultReady => return format.done("The vault is already unlocked."),
        KeychainState::VaultLocked => (input::secret("Passphrase")?, "Unlocked the vault."),
        KeychainState::Absent => (new_passphrase()?, "Created the vault."),
        keychain => {
            let message = "Secrets are kept in the system's keychain here, so there is no vault.";
            return Err(obstacle(keychain).unwrap_or_else(|| Failure::invalid(message)).into());
        }
    };
    client.send(Request::OpenVault { passphrase }).await?;
    format.done(done)
}

/// Finds out that a secret can be stored before a person is made to type it. Gives its label.
async fn prepare(client: &Client, Credential { id, key }: &Credential) -> Result<String, Failure> {
    let plugin: PluginDetail = client.ask(Request::Info { id: id.clone() }).await?;
    let found =
        plugin.credentials.iter().find(|item| item.key == *key && item.kind == CredentialKind::Secret);
    let credential = found.ok_or_else(|| {
        let message =
            format!("{id} has no secret {key:?} to type in. `alcove secret list {id}` shows its keys.");
        Failure::invalid(message)
    })?;
    obstacle(client.ask(Request::Keychain { retry: true }).await?)
        .map_or(Ok(one_line(&credential.label)), Err)
}

fn obstacle(state: KeychainState) -> Option<Failure> {
    let message = match state {
        KeychainState::Ready | KeychainState::VaultReady => return None,
        KeychainState::Absent => "There is no keychain. Start one, or create a vault with `alcove vault`.",
        KeychainState::Unreachable => {
            "The keychain that holds Alcove's secrets does not answer. Start it and try again."
        }
        KeychainState::Locked => "The keychain is locked. Unlock it and try again.",
        KeychainState::VaultLocked => "The vault is locked. Unlock it with `alcove vault`.",
    };
    Some(Failure::new(code::KEYCHAIN_UNAVAILABLE, message))
}

fn new_passphrase() -> Result<String> {
    let passphrase = input::secret("New passphrase")?;
    if input::is_terminal() && input::secret("The same again")? != passphrase {
        return Err(Failure::new(
            code::WRONG_PASSPHRASE,
            "The two passphrases differ. No vault was created.",
        )
        .into());
    }
    Ok(passphrase)
}
