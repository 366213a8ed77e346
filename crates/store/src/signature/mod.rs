//! `cindy-signatures.json`: a publisher's Ed25519 signature over a package's files, and a reviewer's over that.

mod key;
mod order;
mod registry;

use std::collections::BTreeMap;

use alcove_contract::{Manifest, Signer, text};
use base64::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use self::key::{KeyError, SigningKey};
pub use self::registry::{Publishers, Role};
use crate::{FileDigest, PackageError, Sha256};

pub(crate) const SIGNATURE_FILE: &str = "cindy-signatures.json";
const SCHEMA_VERSION: u8 = 1;
const MAX_NAME_LENGTH: usize = 64;

type Files = BTreeMap<String, FileDigest>;

/// A signature file whose publisher's signature has been checked. Reading it discards unknown members.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Signatures {
    schema_version: u8,
    statement: Statement,
    publisher: Publisher,
    #[serde(skip_serializing_if = "Option::is_none")]
    review: Option<Review>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Statement {
    schema_version: u8,
    ghost_id: String,
    ghost_version: String,
    files: Vec<SignedFile>,
}

#[derive(Clone, Serialize, Deserialize)]
struct SignedFile {
    path: String,
    sha256: Sha256,
    bytes: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Algorithm {
    Ed25519,
}

#[derive(Clone, Serialize, Deserialize)]
struct Publisher {
    #[serde(flatten)]
    identity: Identity,
    signature: String,
}

#[derive(Clone, Serialize, Deserialize)]
struct Identity {
    algorithm: Algorithm,
    #[serde(flatten)]
    signer: Signer,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Review {
    algorithm: Algorithm,
    key_id: String,
    signature: String,
}

impl Signatures {
    /// Checks all but the review, for which only the user's list has the key.
    pub fn verify(file: &[u8], manifest: &Manifest, files: &Files) -> Result<Self, PackageError> {
        let signatures: Self = serde_json::from_slice(file)
            .map_err(|error| invalid(format!("{SIGNATURE_FILE} is malformed: {error:.200}")))?;
        let Self { schema_version, statement, publisher, .. } = &signatures;
        let signer = &publisher.identity.signer;
        if [*schema_version, statement.schema_version] != [SCHEMA_VERSION; 2] {
            return Err(invalid(format!("its schemaVersion is not {SCHEMA_VERSION}")));
        }
        if statement.ghost_id != manifest.id.as_str() || statement.ghost_version != manifest.version {
            return Err(invalid("it was made for another plugin or version"));
        }
        statement.check_files(files)?;
        let key =
            key::public_key(signer).ok_or_else(|| invalid("the publisher's key does not fit its id"))?;
        if !is_name(&signer.name) {
            return Err(invalid("the publisher's name is blank or too long"));
        }
        if !key::has_signed(&key, &signed_text(&publisher.identity, statement), &publisher.signature) {
            return Err(invalid("the publisher's key did not sign this"));
        }
        Ok(signatures)
    }

    pub fn signer(&self) -> &Signer {
        &self.publisher.identity.signer
    }

    fn new(key: &SigningKey, signer: Signer, manifest: &Manifest, files: &Files) -> Self {
        let mut files: Vec<_> = signed(files)
            .map(|(path, file)| SignedFile { path: path.clone(), sha256: file.sha256, bytes: file.bytes })
            .collect();
        files.sort_by_cached_key(|file| order::key(&file.path));
        let statement = Statement {
            schema_version: SCHEMA_VERSION,
            ghost_id: manifest.id.to_string(),
            ghost_version: manifest.version.clone(),
            files,
        };
        let identity = Identity { algorithm: Algorithm::Ed25519, signer };
        let signature = BASE64_STANDARD.encode(key.signature(&signed_text(&identity, &statement)));
        Self {
            schema_version: SCHEMA_VERSION,
            statement,
            publisher: Publisher { identity, signature },
            review: None,
        }
    }

    fn reviewed_by(self, key: &SigningKey) -> Self {
        let signature = BASE64_STANDARD.encode(key.signature(&self.reviewed_text()));
        Self { review: Some(Review { algorithm: Algorithm::Ed25519, key_id: key.id(), signature }), ..self }
    }

    fn reviewed_text(&self) -> String {
        signed_text(&self.publisher, &self.statement)
    }
}

impl Statement {
    /// Compares as sets, since the order of the list depends on the signer's locale.
    fn check_files(&self, files: &Files) -> Result<(), PackageError> {
        let mut unlisted: BTreeMap<_, _> = signed(files).collect();
        for SignedFile { path, sha256, bytes } in &self.files {
            match unlisted.remove(path) {
                Some(file) if *file == (FileDigest { sha256: *sha256, bytes: *bytes }) => {}
                Some(_) => return Err(invalid(format!("{path:?} has changed since it was signed"))),
                None => return Err(invalid(format!("{path:?} is missing, or is listed twice"))),
            }
        }
        unlisted
            .keys()
            .next()
            .map_or(Ok(()), |path| Err(invalid(format!("{path:?} was added after signing"))))
    }
}

fn signed(files: &Files) -> impl Iterator<Item = (&String, &FileDigest)> {
    files.iter().filter(|(path, _)| *path != SIGNATURE_FILE)
}

/// Canonical JSON. Every key is an ASCII word, so byte order is also the order that JavaScript sorts in.
fn signed_text(publisher: &impl Serialize, statement: &Statement) -> String {
    let mut object = json!({"publisher": publisher, "statement": statement});
    object.sort_all_objects();
    object.to_string()
}

fn is_name(name: &str) -> bool {
    !text::trim(name).is_empty() && text::length(name) <= MAX_NAME_LENGTH
}

fn invalid(why: impl AsRef<str>) -> PackageError {
    PackageError::Signature(text::one_line(why.as_ref()))
}
