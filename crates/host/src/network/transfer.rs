//! What every transfer shares: moving a body to disk, and telling the plugin why one failed.

use std::io::{self, Write};

use alcove_contract::PluginId;
use alcove_egress::{Blocked, CredentialError, Error, NetError, Response};

use crate::{
    Host, Page, blocking,
    bridge::Denial,
    gate::{Reason, Refusal},
    plugin::Plugin,
    tickets::OverBudget,
};

/// How much of a body is gathered for each write.
const WRITE_BYTES: usize = 256 << 10;

/// Reads until `buffer` holds `enough`. Returns false if the body ended first.
pub(super) async fn fill(
    response: &mut Response,
    buffer: &mut Vec<u8>,
    enough: usize,
) -> Result<bool, Denial> {
    while buffer.len() < enough {
        let Some(chunk) = response.chunk().await.map_err(failed)? else { return Ok(false) };
        buffer.extend_from_slice(&chunk);
    }
    Ok(true)
}

/// Writes `buffer` and the rest of the body, holding little of it at a time.
pub(crate) async fn drain<W: Write + Send + 'static>(
    page: &Page,
    response: &mut Response,
    mut buffer: Vec<u8>,
    mut sink: W,
) -> Result<W, Denial> {
    loop {
        let more = fill(response, &mut buffer, WRITE_BYTES).await?;
        let written = blocking(move || sink.write_all(&buffer).map(|()| (sink, buffer))).await;
        (sink, buffer) = written.map_err(|error| unwritten(page, error))?;
        buffer.clear();
        if !more {
            return Ok(sink);
        }
    }
}

/// Only a ticket's budget is spelled out: any other error may name a path.
pub(crate) fn unwritten(page: &Page, error: io::Error) -> Denial {
    if let Some(over) = error.get_ref().and_then(|cause| cause.downcast_ref::<OverBudget>()) {
        let message = format!("The file could not be saved: {over}.");
        page.refuse_over_limit("save", &message);
        return Denial::plain(message);
    }
    let message = format!("The file could not be saved ({}).", error.kind());
    crate::warn(error);
    Denial::plain(message)
}

/// Forged, expired, spent and foreign ones fail alike.
pub(crate) fn bad_ticket(page: &Page, field: &str) -> Denial {
    let message = format!("{field} names nothing that this plugin may use now.");
    let refusal = page.host.refuse(page.caller().plugin().as_str(), Reason::BadTicket, message);
    Denial::plain(refusal.field("field", field).record())
}

pub(crate) fn explain(host: &Host, plugin: &Plugin, error: Error<Refusal>) -> Denial {
    match error {
        Error::Refused(refusal) => Denial::plain(refusal),
        Error::Net(NetError::Blocked { host: name, why }) => {
            Denial::plain(host.refuse_address(plugin.id(), &name, why))
        }
        Error::Credential(CredentialError::Keychain(error)) => {
            Denial::plain(host.keychain_needed(plugin, &error))
        }
        Error::Credential(error) => {
            // A sign-in that has just lapsed changes the plugin's state.
            host.plugin_changed(plugin.id());
            failed(error)
        }
        Error::Net(error) => failed(error),
    }
}

pub(super) fn failed(cause: impl std::fmt::Display) -> Denial {
    Denial::plain(format!("The request failed: {cause}."))
}

impl Host {
    /// Logs what the address guard turned down.
    pub(crate) fn refuse_address(&self, id: &PluginId, name: &str, why: Blocked) -> Refusal {
        self.refuse(id.as_str(), Reason::PrivateAddress, format!("{name} {why}."))
            .field("host", name)
            .record()
    }
}
