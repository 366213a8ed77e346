//! Writes audit events. They hold names and outcomes: never a secret, an argument or a query string.

use std::fmt;

use alcove_api::Event;
use alcove_contract::AuditEvent;

use crate::Host;

#[must_use]
pub(crate) struct Entry<'a> {
    host: &'a Host,
    event: AuditEvent,
}

impl Entry<'_> {
    pub fn reason(mut self, reason: &str) -> Self {
        self.event.reason = Some(reason.to_owned());
        self
    }

    /// An empty value is left out.
    pub fn field(mut self, name: &str, value: impl fmt::Display) -> Self {
        let value = value.to_string();
        if !value.is_empty() {
            self.event.fields.insert(name.to_owned(), value);
        }
        self
    }

    pub fn record(self) {
        match self.host.profile.audit().append(&self.event) {
            Ok(entry) => self.host.emit(Event::Audit { entry }),
            // A full disk must not stop the user from switching a plugin off.
            Err(error) => crate::warn(error),
        }
    }
}

impl Host {
    /// `plugin` is empty for an event that concerns none.
    pub(crate) fn audit(&self, event: &str, plugin: &str) -> Entry<'_> {
        let event =
            AuditEvent { plugin: (!plugin.is_empty()).then(|| plugin.to_owned()), ..AuditEvent::new(event) };
        Entry { host: self, event }
    }
}
