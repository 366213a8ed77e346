//! Keys and signatures: making them, and choosing whose to trust.

use std::path::{Path, PathBuf};

use alcove_api::{Failure, Request, TrustedKeys};
use alcove_contract::{Signer, text::one_line};
use alcove_gateway::Outcome;
use alcove_store::{KeyError, SigningKey, VerifiedPackage};
use clap::{Args, Subcommand};
use serde_json::json;

use super::{host, package};
use crate::output::{Format, Result, note, usage};

#[derive(Args)]
pub struct Sign {
    /// The package to sign
    package: PathBuf,
    /// The file from `alcove keygen`
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// The publisher's name
    #[arg(long, required_unless_present = "review")]
    name: Option<String>,
    /// Vouch for a package that its publisher has signed
    #[arg(long, conflicts_with = "name")]
    review: bool,
    /// Where to write it [default: in its place]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Publisher {
    /// Trust a key
    Add {
        /// What to call its owner
        name: String,
        /// What `alcove keygen` printed for them
        public_key: String,
        /// Trust its reviews of others' packages
        #[arg(long)]
        reviewer: bool,
    },
    /// List the trusted keys
    List,
    /// Stop trusting a key
    Remove {
        /// From `alcove publisher list`
        key_id: String,
    },
}

fn failure(error: impl Into<KeyError>) -> Failure {
    let error = error.into();
    Failure::new(error.code(), error)
}

pub fn keygen(path: &Path, format: Format) -> Result {
    let key = SigningKey::generate(path).map_err(failure)?;
    note(format!("Keep {} secret. Give others this public key, for `alcove publisher add`:", path.display()));
    format
        .print(&Outcome::success(json!({"keyId": key.id(), "publicKey": key.public_key()})), key.public_key())
}

pub fn sign(Sign { package: path, key, name, output, .. }: Sign, format: Format) -> Result {
    if path.is_dir() {
        return Err(usage("Only a package can be signed. Make one with `alcove pack`."));
    }
    let (key, unsigned) =
        (SigningKey::read(&key).map_err(failure)?, VerifiedPackage::open(&path).map_err(failure)?);
    let signed = match name {
        Some(name) => alcove_forge::check_shareable(&unsigned).map(|()| key.sign(&unsigned, &name))?,
        None => key.review(&unsigned),
    };
    let signed = signed.map_err(failure)?;
    let path = package::write(&output.unwrap_or(path), signed.bytes())?;
    let reply = json!({"cindyPath": path.to_string_lossy(), "keyId": key.id(), "sha256": signed.sha256()});
    format.print(&Outcome::success(reply), path.display())
}

pub async fn publisher(command: Publisher, format: Format) -> Result {
    let client = host::connect().await?;
    match command {
        Publisher::Add { name, public_key, reviewer } => {
            let signer: Signer =
                host::ask_user(&client, Request::TrustKey { name, public_key, reviewer }).await?;
            format.print(
                &Outcome::success(&signer),
                one_line(&format!("Trusting {} ({}).", signer.name, signer.key_id)),
            )
        }
        Publisher::Remove { key_id } => {
            client.ask::<()>(Request::DistrustKey { key_id }).await?;
            format.done("That key is no longer trusted.")
        }
        Publisher::List => {
            let keys: TrustedKeys = client.ask(Request::TrustedKeys).await?;
            let roles = [("publisher", &keys.publishers), ("reviewer ", &keys.reviewers)];
            let lines = roles.iter().flat_map(|(role, signers)| {
                signers
                    .iter()
                    .map(move |signer| format!("{}  {role}  {}", signer.key_id, one_line(&signer.name)))
            });
            let text = lines.collect::<Vec<_>>().join("\n");
            format.print(&Outcome::success(&keys), if text.is_empty() { "No key is trusted." } else { &text })
        }
    }
}
