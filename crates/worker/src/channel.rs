//! The messages between the host and the bootstrap script: a line of JSON each, on a socket of their own.

use std::{collections::BTreeMap, path::PathBuf};

use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};

use crate::Supplies;

const VERSION: u32 = 1;
/// In either direction, on this channel and on standard output.
pub(crate) const MESSAGE_BYTES: usize = 1 << 20;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub(crate) enum Incoming {
    Ready,
    Spawn { question: u64, entry: String },
    ChildEnded { question: u64 },
    SignIn { question: u64, request: String, card: Value },
    PathFailed { path: PathBuf, write: bool },
    ProgramMissing { name: String },
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub(crate) enum Outgoing<'a> {
    /// For the worker's `process.stdin`.
    Message {
        message: Rpc<'a>,
        bound: bool,
    },
    Answer {
        question: u64,
        refusal: Option<&'a str>,
    },
    /// A call-bound request is over, and so are its children.
    Release {
        request: &'a str,
    },
}

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Rpc<'a> {
    Request {
        jsonrpc: &'static str,
        id: &'a str,
        method: &'a str,
        params: &'a RawValue,
        #[serde(skip_serializing_if = "Option::is_none")]
        cindy: Option<Value>,
    },
    Other(Value),
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    v: u32,
    #[serde(flatten)]
    body: T,
}

impl Incoming {
    pub fn parse(line: &[u8]) -> Option<Self> {
        serde_json::from_slice(line).ok().and_then(|Versioned { v, body }| (v == VERSION).then_some(body))
    }
}

impl<'a> Outgoing<'a> {
    pub fn request(
        id: &'a str,
        method: &'a str,
        params: &'a RawValue,
        supplies: &Supplies,
        bound: bool,
    ) -> Self {
        let secrets: BTreeMap<_, _> =
            supplies.secrets.iter().map(|(key, value)| (key, value.expose_secret())).collect();
        let cindy = (!secrets.is_empty()).then(|| match supplies.secret_input_completed {
            true => json!({"secrets": secrets, "secretInputCompleted": true}),
            false => json!({"secrets": secrets}),
        });
        Self::Message { message: Rpc::Request { jsonrpc: "2.0", id, method, params, cindy }, bound }
    }

    pub fn notification(method: &str, params: Value) -> Self {
        let message = Rpc::Other(json!({"jsonrpc": "2.0", "method": method, "params": params}));
        Self::Message { message, bound: false }
    }

    pub fn no_such_method(id: Value) -> Self {
        let error = json!({"code": -32601, "message": "The host offers no methods."});
        Self::Message {
            message: Rpc::Other(json!({"jsonrpc": "2.0", "id": id, "error": error})),
            bound: false,
        }
    }

    pub fn to_line(&self) -> String {
        let json =
            serde_json::to_string(&Versioned { v: VERSION, body: self }).expect("messages are plain data");
        // Raw params keep their layout, in which a line break can only be white space.
        json.replace('\n', " ") + "\n"
    }
}
