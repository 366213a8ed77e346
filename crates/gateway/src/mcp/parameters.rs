//! Reads a tool's parameters one by one, so that each failure can name its parameter.

use alcove_api::{Failure, code};
use rmcp::model::JsonObject;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// `null` counts as absent.
pub(super) struct Parameters(pub JsonObject);

impl Parameters {
    /// `kind` completes the sentence "`name` must be …".
    pub fn optional<T: DeserializeOwned>(&mut self, name: &str, kind: &str) -> Result<Option<T>, Failure> {
        serde_json::from_value(self.0.remove(name).unwrap_or_default())
            .map_err(|_| invalid(format!("`{name}` must be {kind}.")))
    }

    pub fn required(&mut self, name: &str, kind: &str) -> Result<String, Failure> {
        self.optional(name, kind)?.ok_or_else(|| invalid(format!("`{name}` is missing. It must be {kind}.")))
    }

    /// Like [`optional`](Self::optional), without rebuilding what may be a large value.
    pub fn object(&mut self, name: &str) -> Result<Option<JsonObject>, Failure> {
        match self.0.remove(name).unwrap_or_default() {
            Value::Null => Ok(None),
            Value::Object(object) => Ok(Some(object)),
            _ => Err(invalid(format!("`{name}` must be a JSON object, not text or a list."))),
        }
    }

    /// A parameter that nothing took is most likely a misplaced argument, without which the tool should not run.
    pub fn finish(self, advice: &str) -> Result<(), Failure> {
        match self.0.iter().find(|(_, value)| !value.is_null()) {
            Some((name, _)) => Err(invalid(format!("There is no parameter `{name:.60}`. {advice}"))),
            None => Ok(()),
        }
    }
}

fn invalid(message: String) -> Failure {
    Failure::new(code::INVALID_REQUEST, message)
}
