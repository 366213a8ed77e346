//! Reads a tool's parameters one by one, so that each failure can name its parameter.

use alcove_api::Failure;
use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

/// The arguments of a call, each as the client wrote it.
pub(super) type Arguments = IndexMap<String, Box<RawValue>>;

/// `null` counts as absent. In each method, `kind` completes the sentence "`name` must be …".
pub(super) struct Parameters<'a>(IndexMap<&'a str, &'a RawValue>);

impl<'a> Parameters<'a> {
    pub fn new(arguments: &'a Arguments) -> Self {
        let given = arguments.iter().filter(|(_, value)| value.get() != "null");
        Self(given.map(|(name, value)| (name.as_str(), &**value)).collect())
    }

    pub fn optional<T: DeserializeOwned>(&mut self, name: &str, kind: &str) -> Result<Option<T>, Failure> {
        let read = self.0.shift_remove(name).map(|value| serde_json::from_str(value.get()));
        read.transpose().map_err(|_| Failure::invalid(format!("`{name}` must be {kind}.")))
    }

    pub fn required<T: DeserializeOwned>(&mut self, name: &str, kind: &str) -> Result<T, Failure> {
        self.optional(name, kind)?
            .ok_or_else(|| Failure::invalid(format!("`{name}` is missing. It must be {kind}.")))
    }

    /// Like [`optional`](Self::optional), without reading what may be a large value.
    pub fn object(&mut self, name: &str) -> Result<Option<Box<RawValue>>, Failure> {
        match self.0.shift_remove(name) {
            Some(value) if !value.get().starts_with('{') => {
                Err(Failure::invalid(format!("`{name}` must be a JSON object, not text or a list.")))
            }
            value => Ok(value.map(RawValue::to_owned)),
        }
    }

    /// The first parameter that nothing took.
    pub fn left_over(&self) -> Option<&str> {
        self.0.keys().next().copied()
    }
}
