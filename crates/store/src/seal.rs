//! The MAC on a receipt.
//!
//! A receipt's file is a JSON object that opens with `{"key":"<16 hex digits>","mac":"<64 hex digits>",`.
//! The MAC covers every byte after that, and the root, owner and plugin that the receipt was written for.
//! This opening is the same in every format, so a changed `format` is told from a newer one.

use alcove_contract::PluginId;
use hmac::{Hmac, KeyInit, Mac};
use parking_lot::RwLock;
use uuid::Uuid;

use crate::error::{Result, StoreError};
use crate::{Sha256, disk};

const KEY_ID_DIGITS: usize = 16;

/// The secret that receipts are authenticated with. One serves all the profiles of a root.
#[derive(Clone)]
pub struct ReceiptKey([u8; 32]);

impl ReceiptKey {
    pub fn generate() -> Self {
        Self(disk::random())
    }

    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// Reads what [`ReceiptKey::to_hex`] gave.
    pub fn from_hex(text: &str) -> Option<Self> {
        hex::FromHex::from_hex(text).ok().map(Self)
    }

    /// For a keychain, since some hold only text.
    pub fn to_hex(&self) -> String {
        hex::encode(self.0)
    }

    fn hmac(&self, parts: &[&[u8]]) -> Hmac<sha2::Sha256> {
        let mut hmac = Hmac::new_from_slice(&self.0).expect("HMAC takes a key of any length");
        for part in parts {
            hmac.update(&(part.len() as u64).to_be_bytes());
            hmac.update(part);
        }
        hmac
    }

    /// Tells a lost key from an altered receipt. It decides nothing else.
    fn id(&self) -> String {
        hex::encode(&self.hmac(&[b"alcove-receipt-key"]).finalize().into_bytes()[..KEY_ID_DIGITS / 2])
    }
}

/// A root's key, which may arrive at any time after the root is opened.
pub(crate) struct Sealer {
    pub root: Uuid,
    pub key: RwLock<Option<ReceiptKey>>,
}

/// A receipt's file, taken apart.
pub(crate) struct Sealed<'a> {
    key_id: &'a str,
    mac: Sha256,
    /// The JSON object without its opening brace.
    rest: &'a [u8],
}

impl<'a> Sealed<'a> {
    pub fn parse(file: &'a [u8]) -> Option<Self> {
        let (key_id, rest) = file.strip_prefix(br#"{"key":""#)?.split_at_checked(KEY_ID_DIGITS)?;
        let (mac, rest) = rest.strip_prefix(br#"","mac":""#)?.split_at_checked(64)?;
        let (key_id, mac) = (str::from_utf8(key_id).ok()?, str::from_utf8(mac).ok()?.parse().ok()?);
        Some(Self { key_id, mac, rest: rest.strip_prefix(br#"","#)? })
    }

    /// The receipt without its seal.
    pub fn json(&self) -> Vec<u8> {
        [b"{", self.rest].concat()
    }
}

impl Sealer {
    pub fn key(&self) -> Result<ReceiptKey> {
        self.key.read().clone().ok_or(StoreError::NoReceiptKey)
    }

    /// `json` is an object with at least one member.
    pub fn seal(&self, owner: &str, id: &PluginId, json: &str) -> Result<Vec<u8>> {
        let (key, rest) = (self.key()?, &json[1..]);
        let mac = hex::encode(self.hmac(&key, owner, id, rest.as_bytes()).finalize().into_bytes());
        Ok(format!(r#"{{"key":"{}","mac":"{mac}",{rest}"#, key.id()).into_bytes())
    }

    /// `false` means that there is no key to check with yet.
    pub fn check(&self, owner: &str, id: &PluginId, sealed: &Sealed) -> Result<bool> {
        let Ok(key) = self.key() else { return Ok(false) };
        let is_genuine = self.hmac(&key, owner, id, sealed.rest).verify_slice(sealed.mac.as_bytes()).is_ok();
        match (is_genuine, sealed.key_id == key.id()) {
            (true, true) => Ok(true),
            (false, false) => Err(StoreError::ReceiptKeyLost(id.clone())),
            _ => Err(StoreError::ReceiptAltered(id.clone())),
        }
    }

    fn hmac(&self, key: &ReceiptKey, owner: &str, id: &PluginId, rest: &[u8]) -> Hmac<sha2::Sha256> {
        key.hmac(&[b"alcove-receipt", self.root.as_bytes(), owner.as_bytes(), id.as_str().as_bytes(), rest])
    }
}
