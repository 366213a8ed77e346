//! A file of secrets sealed under a passphrase, with Argon2id and XChaCha20-Poly1305.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use argon2::{Algorithm, Argon2, Params, Version};
use base64::prelude::{BASE64_STANDARD, Engine};
use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use parking_lot::Mutex;
use secrecy::zeroize::Zeroizing;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::{EntryName, Keychain, KeychainError};
use crate::{BoxFuture, Secret, random};

const VERSION: u32 = 1;
/// Version 1 takes the second setting that RFC 9106 recommends.
const MEMORY_KIB: u32 = 64 * 1024;
const PASSES: u32 = 3;
const LANES: u32 = 4;
/// No entry has this name, since each has slashes.
const CHECK_NAME: &str = "passphrase check";

#[derive(Debug, thiserror::Error)]
pub enum VaultError {
    #[error("the passphrase is wrong")]
    WrongPassphrase,
    #[error("the passphrase is empty")]
    EmptyPassphrase,
    #[error("a vault exists already; unlock it instead")]
    Exists,
    #[error("there is no vault yet; create one first")]
    Missing,
    #[error("the vault was written by a newer Alcove; update Alcove to open it")]
    TooNew,
    #[error("the vault file is damaged; restore it from a backup, or remove it and enter the secrets again")]
    Damaged,
    #[error("could not read or write the vault ({0})")]
    Io(#[from] io::Error),
}

#[derive(Clone, Serialize, Deserialize)]
struct VaultFile {
    version: u32,
    salt: String,
    /// Sealed like a value, so that a passphrase can be verified while the vault is empty.
    check: String,
    entries: BTreeMap<String, String>,
    #[serde(flatten)]
    unknown: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone)]
struct Unlocked {
    cipher: XChaCha20Poly1305,
    file: VaultFile,
}

#[derive(Clone)]
pub struct Vault(Arc<Shared>);

struct Shared {
    path: PathBuf,
    unlocked: Mutex<Option<Unlocked>>,
    /// Held across disk access, which readers need not wait for.
    writing: Mutex<()>,
}

impl Vault {
    /// A locked vault, whether or not the file exists. Does no I/O.
    pub fn at(path: PathBuf) -> Self {
        Self(Arc::new(Shared { path, unlocked: Mutex::default(), writing: Mutex::default() }))
    }

    pub fn exists(&self) -> io::Result<bool> {
        self.0.path.try_exists()
    }

    pub fn is_locked(&self) -> bool {
        self.0.unlocked.lock().is_none()
    }

    /// Makes an empty vault and leaves it unlocked. Never replaces a file.
    pub async fn create(&self, passphrase: Secret) -> Result<(), VaultError> {
        if passphrase.expose().is_empty() {
            return Err(VaultError::EmptyPassphrase);
        }
        self.blocking(move |vault| {
            let salt = random::<16>();
            let cipher = derive(&passphrase, &salt)?;
            let file = VaultFile {
                version: VERSION,
                salt: BASE64_STANDARD.encode(salt),
                check: seal(&cipher, CHECK_NAME, ""),
                entries: BTreeMap::new(),
                unknown: serde_json::Map::new(),
            };
            stage(&vault.path, &file)?.persist_noclobber(&vault.path).map_err(|failed| {
                match failed.error.kind() {
                    io::ErrorKind::AlreadyExists => VaultError::Exists,
                    _ => failed.error.into(),
                }
            })?;
            sync_folder(&vault.path)?;
            *vault.unlocked.lock() = Some(Unlocked { cipher, file });
            Ok(())
        })
        .await
    }

    /// A wrong passphrase changes nothing.
    pub async fn unlock(&self, passphrase: Secret) -> Result<(), VaultError> {
        self.blocking(move |vault| {
            let file = read(&vault.path)?;
            let cipher =
                derive(&passphrase, &BASE64_STANDARD.decode(&file.salt).map_err(|_| VaultError::Damaged)?)?;
            open(&cipher, CHECK_NAME, &file.check).ok_or(VaultError::WrongPassphrase)?;
            *vault.unlocked.lock() = Some(Unlocked { cipher, file });
            Ok(())
        })
        .await
    }

    async fn blocking<T: Send + 'static>(&self, work: impl FnOnce(&Shared) -> T + Send + 'static) -> T {
        let shared = self.0.clone();
        let work = move || {
            let _writing = shared.writing.lock();
            work(&shared)
        };
        tokio::task::spawn_blocking(work).await.expect("vault work does not panic")
    }

    fn write(&self, name: &EntryName, value: Option<Secret>) -> BoxFuture<'_, Result<(), KeychainError>> {
        let name = name.as_str().to_owned();
        Box::pin(self.blocking(move |vault| {
            let mut next = vault.unlocked.lock().clone().ok_or(KeychainError::Locked)?;
            match value {
                Some(value) => {
                    next.file.entries.insert(name.clone(), seal(&next.cipher, &name, value.expose()))
                }
                None => next.file.entries.remove(&name),
            };
            let replace = || {
                stage(&vault.path, &next.file)?.persist(&vault.path)?;
                sync_folder(&vault.path)
            };
            replace().map_err(|error| KeychainError::Failed(error.to_string()))?;
            *vault.unlocked.lock() = Some(next);
            Ok(())
        }))
    }

    fn value(&self, name: &EntryName) -> Result<Option<Secret>, KeychainError> {
        let unlocked = self.0.unlocked.lock();
        let Unlocked { cipher, file } = unlocked.as_ref().ok_or(KeychainError::Locked)?;
        let damaged = || KeychainError::Failed("the entry is damaged or belongs under another name".into());
        let sealed = file.entries.get(name.as_str());
        sealed.map(|sealed| open(cipher, name.as_str(), sealed).ok_or_else(damaged)).transpose()
    }
}

impl Keychain for Vault {
    fn get<'a>(&'a self, name: &'a EntryName) -> BoxFuture<'a, Result<Option<Secret>, KeychainError>> {
        Box::pin(async { self.value(name) })
    }

    fn peek(&self, name: &EntryName) -> Option<Secret> {
        self.value(name).ok().flatten()
    }

    fn set<'a>(&'a self, name: &'a EntryName, value: &'a Secret) -> BoxFuture<'a, Result<(), KeychainError>> {
        self.write(name, Some(value.clone()))
    }

    fn remove<'a>(&'a self, name: &'a EntryName) -> BoxFuture<'a, Result<(), KeychainError>> {
        self.write(name, None)
    }

    fn status(&self) -> BoxFuture<'_, Result<(), KeychainError>> {
        Box::pin(async { if self.is_locked() { Err(KeychainError::Locked) } else { Ok(()) } })
    }
}

fn derive(passphrase: &Secret, salt: &[u8]) -> Result<XChaCha20Poly1305, VaultError> {
    let params = Params::new(MEMORY_KIB, PASSES, LANES, None).expect("the parameters are in range");
    let mut key = Zeroizing::new([0; 32]);
    Argon2::new(Algorithm::Argon2id, Version::V0x13, params)
        .hash_password_into(passphrase.expose().as_bytes(), salt, &mut *key)
        .map_err(|_| VaultError::Damaged)?;
    Ok(XChaCha20Poly1305::new((&*key).into()))
}

fn seal(cipher: &XChaCha20Poly1305, name: &str, value: &str) -> String {
    let nonce = random::<24>();
    let sealed = cipher.encrypt(&nonce.into(), Payload { msg: value.as_bytes(), aad: name.as_bytes() });
    BASE64_STANDARD.encode([&nonce[..], &sealed.expect("a secret is short enough to seal")].concat())
}

fn open(cipher: &XChaCha20Poly1305, name: &str, sealed: &str) -> Option<Secret> {
    let sealed = BASE64_STANDARD.decode(sealed).ok()?;
    let (nonce, sealed) = sealed.split_first_chunk::<24>()?;
    let value = cipher.decrypt(nonce.into(), Payload { msg: sealed, aad: name.as_bytes() }).ok()?;
    String::from_utf8(value).ok().map(Secret::new)
}

fn read(path: &Path) -> Result<VaultFile, VaultError> {
    let bytes = std::fs::read(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => VaultError::Missing,
        _ => error.into(),
    })?;
    let json: serde_json::Value = serde_json::from_slice(&bytes).map_err(|_| VaultError::Damaged)?;
    if json["version"].as_u64() > Some(VERSION.into()) {
        return Err(VaultError::TooNew);
    }
    serde_json::from_value(json).map_err(|_| VaultError::Damaged)
}

/// A synced copy beside `path`, with mode 0600.
fn stage(path: &Path, file: &VaultFile) -> io::Result<NamedTempFile> {
    let mut staged = NamedTempFile::new_in(folder(path))?;
    staged.write_all(&serde_json::to_vec_pretty(file)?)?;
    staged.as_file().sync_all()?;
    Ok(staged)
}

fn sync_folder(path: &Path) -> io::Result<()> {
    if cfg!(unix) { std::fs::File::open(folder(path))?.sync_all() } else { Ok(()) }
}

fn folder(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
