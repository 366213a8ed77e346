use std::collections::BTreeMap;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

/// One line of the audit log. It names things, and never holds a secret, arguments or a query string.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ts_rs::TS)]
pub struct AuditEvent {
    /// Milliseconds since the Unix epoch.
    #[ts(type = "number")]
    pub time: u64,
    pub event: String,
    /// As it was asked for, so not always a valid id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub plugin: Option<String>,
    /// Why, if this is a refusal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub reason: Option<String>,
    #[serde(flatten)]
    pub fields: BTreeMap<String, String>,
}

impl AuditEvent {
    /// An event that happens now.
    pub fn new(event: impl Into<String>) -> Self {
        Self { time: now_ms(), event: event.into(), plugin: None, reason: None, fields: BTreeMap::new() }
    }

    pub fn plugin(self, id: impl ToString) -> Self {
        Self { plugin: Some(id.to_string()), ..self }
    }

    pub fn reason(self, reason: impl ToString) -> Self {
        Self { reason: Some(reason.to_string()), ..self }
    }

    pub fn field(mut self, key: &str, value: impl ToString) -> Self {
        self.fields.insert(key.into(), value.to_string());
        self
    }
}

/// The time as every record and message holds it: in Unix milliseconds.
pub fn now_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}
