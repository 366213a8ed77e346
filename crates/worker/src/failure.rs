//! Why a request got no result.

use serde::Serialize;
use serde_json::Value;

use crate::{NoSandbox, Withheld};

/// Serialises to the members that follow `ok: false` in the page's reply.
#[derive(Debug, Clone, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    #[serde(rename = "errorCode")]
    pub code: Code,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Box<Value>>,
    #[serde(skip)]
    pub cause: Option<Cause>,
    /// What the worker missed while the request was pending, latest last. It is the worker's own word: grounds
    /// for offering a grant, never for making one.
    #[serde(skip)]
    pub withheld: Vec<Withheld>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    InvalidRequest,
    PermissionDenied,
    ProcessStartFailed,
    ProcessExited,
    ProtocolError,
    Timeout,
    RateLimited,
    Cancelled,
}

/// The failures that the host has more to do about than pass on.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Cause {
    #[error("The worker was stopped for using more than {} MiB of memory.", .0 >> 20)]
    Memory(u64),
    #[error("The worker was stopped for running more than {0} processes, or too many threads.")]
    Processes(usize),
    #[error("The worker was stopped for writing more than {} KiB of output in ten seconds.", .0 >> 10)]
    Output(usize),
    #[error("The worker has crashed three times. It stays off until the user retries or updates the plugin.")]
    BreakerOpen,
    #[error(transparent)]
    NoSandbox(NoSandbox),
}

impl Failure {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: None, cause: None, withheld: Vec::new() }
    }

    pub fn call_ended() -> Self {
        Self::new(Code::Cancelled, "The tool call that this request is bound to is not in flight.")
    }

    pub(crate) fn stopped() -> Self {
        Self::new(Code::ProcessExited, "The worker was stopped.")
    }
}

impl From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        let code = match cause {
            Cause::BreakerOpen | Cause::NoSandbox(_) => Code::ProcessStartFailed,
            _ => Code::ProcessExited,
        };
        let message = cause.to_string();
        Self { cause: Some(cause), ..Self::new(code, message) }
    }
}
