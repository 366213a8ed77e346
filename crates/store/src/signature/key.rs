//! Ed25519 keys, and signing with them.

use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use alcove_contract::Signer;
use base64::prelude::*;
use ed25519_dalek::pkcs8::spki::der::pem::LineEnding;
use ed25519_dalek::pkcs8::{
    DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey, KeypairBytes,
};
use ed25519_dalek::{Signature, Signer as _, VerifyingKey};

use super::{MAX_NAME_LENGTH, SIGNATURE_FILE, Signatures, is_name};
use crate::{PackageError, Sha256, VerifiedPackage, disk};

const MAX_KEY_FILE_BYTES: u64 = 16 << 10;

/// A publisher's or a reviewer's private key.
pub struct SigningKey(ed25519_dalek::SigningKey);

#[derive(Debug, thiserror::Error)]
pub enum KeyError {
    #[error("{0:?} already exists, and a key is never overwritten. Choose another file.")]
    Exists(PathBuf),
    #[error("Could not {action} the key file {path:?}: {source}.")]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("{0:?} is not an unencrypted Ed25519 private key in PKCS#8 PEM. Make one with `alcove keygen`.")]
    NotAPrivateKey(PathBuf),
    #[error("That is not an Ed25519 public key. Give the base64 text that `alcove keygen` prints.")]
    NotAPublicKey,
    #[error("A signer's name has 1 to {MAX_NAME_LENGTH} characters and is not blank.")]
    BadName,
    #[error("A review vouches for a publisher's signature, and this package has none. Have it signed first.")]
    Unsigned,
    #[error(transparent)]
    Package(#[from] PackageError),
}

impl KeyError {
    pub fn code(&self) -> &'static str {
        match self {
            Self::Exists(_) => "KEY_EXISTS",
            Self::Io { .. } => "KEY_IO",
            Self::NotAPrivateKey(_) | Self::NotAPublicKey => "KEY_INVALID",
            Self::BadName => "SIGNER_NAME_INVALID",
            Self::Unsigned => "PACKAGE_UNSIGNED",
            Self::Package(error) => error.code(),
        }
    }
}

impl SigningKey {
    /// Makes a key and saves it in a new 0600 file, as PKCS#8 PEM.
    pub fn generate(path: &Path) -> Result<Self, KeyError> {
        let secret_key = disk::random();
        // Without the public half, as OpenSSL and Node write it. Some of their versions read no other form.
        let pem = KeypairBytes { secret_key, public_key: None }.to_pkcs8_pem(LineEnding::LF);
        match disk::write_new(path, pem.expect("32 bytes always encode").as_bytes()) {
            Ok(()) => Ok(Self(secret_key.into())),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(KeyError::Exists(path.into())),
            Err(source) => Err(KeyError::Io { action: "write", path: path.into(), source }),
        }
    }

    pub fn read(path: &Path) -> Result<Self, KeyError> {
        let mut pem = Vec::new();
        let read =
            std::fs::File::open(path).and_then(|file| file.take(MAX_KEY_FILE_BYTES).read_to_end(&mut pem));
        read.map_err(|source| KeyError::Io { action: "read", path: path.into(), source })?;
        let key = ed25519_dalek::SigningKey::from_pkcs8_pem(String::from_utf8_lossy(&pem).trim());
        key.map(Self).map_err(|_| KeyError::NotAPrivateKey(path.into()))
    }

    pub fn id(&self) -> String {
        id_of(&self.0.verifying_key())
    }

    /// What others put on their list of publishers or reviewers.
    pub fn public_key(&self) -> String {
        BASE64_STANDARD.encode(der_of(&self.0.verifying_key()))
    }

    /// A copy of the package, signed as its publisher. It loses any signatures that it had.
    pub fn sign(&self, package: &VerifiedPackage, name: &str) -> Result<VerifiedPackage, KeyError> {
        let signer = signer(name, &self.public_key())?;
        with_signatures(package, &Signatures::new(self, signer, package.manifest(), package.files()))
    }

    /// A copy of a signed package, with this key's review in place of any other.
    pub fn review(&self, package: &VerifiedPackage) -> Result<VerifiedPackage, KeyError> {
        with_signatures(package, &package.signatures().ok_or(KeyError::Unsigned)?.clone().reviewed_by(self))
    }

    pub(super) fn signature(&self, text: &str) -> [u8; 64] {
        self.0.sign(text.as_bytes()).to_bytes()
    }
}

fn with_signatures(package: &VerifiedPackage, signatures: &Signatures) -> Result<VerifiedPackage, KeyError> {
    // Compact, since the file's size limit is what bounds the number of files in a signed package.
    let file = serde_json::to_vec(signatures).expect("signatures are strings and numbers");
    Ok(package.with_file(SIGNATURE_FILE, &file)?)
}

pub(super) fn signer(name: &str, public_key: &str) -> Result<Signer, KeyError> {
    let key = decode(public_key).ok_or(KeyError::NotAPublicKey)?;
    let signer = Signer { key_id: id_of(&key), name: name.into(), public_key: public_key.into() };
    is_name(name).then_some(signer).ok_or(KeyError::BadName)
}

/// The signer's key, provided that its id is the right one.
pub(super) fn public_key(signer: &Signer) -> Option<VerifyingKey> {
    decode(&signer.public_key).filter(|key| id_of(key) == signer.key_id)
}

pub(super) fn has_signed(key: &VerifyingKey, text: &str, signature: &str) -> bool {
    let signature =
        BASE64_STANDARD.decode(signature).ok().and_then(|bytes| Signature::from_slice(&bytes).ok());
    signature.is_some_and(|signature| key.verify_strict(text.as_bytes(), &signature).is_ok())
}

fn decode(public_key: &str) -> Option<VerifyingKey> {
    VerifyingKey::from_public_key_der(&BASE64_STANDARD.decode(public_key).ok()?).ok()
}

fn der_of(key: &VerifyingKey) -> Vec<u8> {
    key.to_public_key_der().expect("32 bytes always encode").into_vec()
}

fn id_of(key: &VerifyingKey) -> String {
    format!("ed25519:{}", &Sha256::of(&der_of(key)).to_string()[..32])
}
