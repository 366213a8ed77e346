//! What workers ask of the host, and what they tell it.

use std::{path::PathBuf, time::Duration};

use alcove_contract::SafePath;
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde_json::{json, value::RawValue};
use tokio::io::{AsyncRead, AsyncWrite};

use crate::{SignIn, SignInOutcome, Withheld};

pub trait Io: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

pub type Stream = Box<dyn Io>;

/// The host's side, for one plugin. A future is dropped when the worker no longer waits for it.
pub trait Delegate: Send + Sync {
    /// `host` is a lower-case ASCII name or an address without brackets. This machine is always `127.0.0.1`.
    fn dial<'a>(&'a self, host: &'a str, port: u16) -> BoxFuture<'a, Result<Stream, DialError>>;

    /// Shows a sign-in card for a tool call. Whether the plugin may use that URL is for the host to check.
    fn sign_in<'a>(&'a self, call_id: &'a str, card: &'a SignIn) -> BoxFuture<'a, SignInOutcome>;

    /// Must not block.
    fn event(&self, event: Event);
}

/// The worker gets the text in its error.
#[derive(Debug)]
pub enum DialError {
    /// A grant would change this.
    Refused(String),
    Failed(String),
}

#[derive(Debug, Clone)]
pub enum Event {
    Notification {
        method: String,
        params: Option<Box<RawValue>>,
    },
    /// `entry` is absent for the main entry.
    Status {
        state: State,
        message: Option<String>,
        entry: Option<SafePath>,
    },
    /// A printable line of standard error, with secrets masked.
    Log(String),
    /// Told once for each process. The worker may well have coped.
    Withheld(Withheld),
    TimeoutClamped {
        field: &'static str,
        asked_ms: f64,
        used: Duration,
    },
    /// The worker starts without this grant.
    MountSkipped {
        path: PathBuf,
        why: &'static str,
    },
    BreakerOpened,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Starting,
    Running,
    Stopped,
    Crashed,
}

impl Event {
    /// The JSON text for the logic page, if this is one of its events. `ts` is in Unix milliseconds.
    pub fn for_page(&self, ts: i64) -> Option<String> {
        let (name, members) = match self {
            Self::Notification { method, params } => {
                let params =
                    params.as_ref().map(|params| format!(r#","params":{params}"#)).unwrap_or_default();
                ("node-notification", format!(r#""method":{}{params}"#, json!(method)))
            }
            Self::Status { state, message, entry } => {
                let message = message.as_ref().map(|text| format!(r#","message":{}"#, json!(text)));
                let entry = entry.as_ref().map(|entry| format!(r#","entry":{}"#, json!(entry)));
                let (message, entry) = (message.unwrap_or_default(), entry.unwrap_or_default());
                ("node-status", format!(r#""state":{}{message}{entry}"#, json!(state)))
            }
            _ => return None,
        };
        Some(format!(r#"{{"type":"event","name":"{name}","ts":{ts},{members}}}"#))
    }
}
