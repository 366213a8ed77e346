//! Small JSON files that carry a format version and keep what this build does not know.

use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use alcove_contract::PluginId;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{Result, StoreError};
use crate::{Profile, disk};

/// The newest format of stored JSON that this build reads, and the one it writes.
pub(crate) const FORMAT: u64 = 1;

/// A value stored as `{"format": 1, "value": …}`.
pub struct Document<T> {
    path: PathBuf,
    owner: Option<(Profile, PluginId)>,
    value: PhantomData<fn() -> T>,
}

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    format: u64,
    value: T,
}

impl<T: Serialize + DeserializeOwned> Document<T> {
    pub(crate) fn new(folder: &Path, name: &str) -> Self {
        Self { path: folder.join(format!("{name}.json")), owner: None, value: PhantomData }
    }

    /// Makes writing fail unless this plugin is installed.
    pub(crate) fn owned_by(self, profile: &Profile, id: &PluginId) -> Self {
        Self { owner: Some((profile.clone(), id.clone())), ..self }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// `None` means that there is no such file. One that cannot be read or understood is an error.
    pub fn read(&self) -> Result<Option<T>> {
        Ok(read::<Envelope<T>>(&self.path)?.map(|envelope| envelope.value))
    }

    /// Replaces the value atomically and durably, keeping stored fields that `T` does not have.
    /// A file that `read` would fail on is left as it is.
    pub fn write(&self, value: &T) -> Result<()> {
        let _installed = self.owner.as_ref().map(|(profile, id)| profile.while_installed(id)).transpose()?;
        let stored = disk::read(&self.path)?;
        let json = render::<Envelope<T>>(&self.path, stored.as_deref(), &Envelope { format: FORMAT, value })?;
        disk::write(&self.path, json.as_bytes())
    }
}

/// The text of `value`, with the fields of `stored` that reading it as a `T` loses.
pub(crate) fn render<T: Serialize + DeserializeOwned>(
    path: &Path,
    stored: Option<&[u8]>,
    value: &impl Serialize,
) -> Result<String> {
    let mut new = to_value(path, value)?;
    if let Some(bytes) = stored {
        let understood = to_value(path, &parse::<T>(path, bytes)?)?;
        carry_unknown(&parse(path, bytes)?, &understood, &mut new);
    }
    Ok(format!("{new:#}\n"))
}

/// Reads a JSON file that has a top-level `format`.
pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    disk::read(path)?.map(|bytes| parse(path, &bytes)).transpose()
}

pub(crate) fn parse<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<T> {
    #[derive(Deserialize)]
    struct Version {
        format: u64,
    }
    let Version { format } = serde_json::from_slice(bytes).map_err(|error| damaged(path, error))?;
    if format > FORMAT {
        return Err(StoreError::NewerFormat { path: path.to_owned(), found: format });
    }
    serde_json::from_slice(bytes).map_err(|error| damaged(path, error))
}

fn to_value(path: &Path, value: &impl Serialize) -> Result<Value> {
    serde_json::to_value(value).map_err(|error| StoreError::Io {
        action: "write",
        path: path.to_owned(),
        source: error.into(),
    })
}

pub(crate) fn damaged(path: &Path, reason: impl ToString) -> StoreError {
    StoreError::Damaged { path: path.to_owned(), reason: reason.to_string() }
}

/// Copies into `new` the fields of `stored` that did not survive being read as `understood`.
fn carry_unknown(stored: &Value, understood: &Value, new: &mut Value) {
    match (stored, understood, new) {
        (Value::Object(stored), Value::Object(understood), Value::Object(new)) => {
            for (key, value) in stored {
                match (understood.get(key), new.get_mut(key)) {
                    (Some(understood), Some(new)) => carry_unknown(value, understood, new),
                    (None, None) => drop(new.insert(key.clone(), value.clone())),
                    _ => {}
                }
            }
        }
        // Items have no names, so only one that is unchanged can be matched with its stored form.
        (Value::Array(stored), Value::Array(understood), Value::Array(new))
            if stored != understood && stored.len() == understood.len() =>
        {
            for item in new {
                if let Some(index) = understood.iter().position(|old| old == item) {
                    carry_unknown(&stored[index], &understood[index], item);
                }
            }
        }
        _ => {}
    }
}
