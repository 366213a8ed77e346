//! The `node-request` message of a logic page.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use alcove_contract::{Node, NodeProtocol, SafePath, SecretBinding, quote};
use futures_util::future::BoxFuture;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json, value::RawValue};

use crate::{Code, Event, Failure};

pub(crate) const INITIALIZE: &str = "initialize";
pub(crate) const INITIALIZED: &str = "notifications/initialized";
const PARAMS_BYTES: usize = 256 << 10;
const SHORTEST: Duration = Duration::from_secs(1);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(120);
const LONGEST_TOTAL: Duration = Duration::from_secs(900);

#[derive(Debug)]
pub struct Request {
    pub(crate) method: String,
    pub(crate) params: Box<RawValue>,
    pub(crate) entry: SafePath,
    pub(crate) patience: Patience,
    pub(crate) clamps: Vec<Event>,
    /// The secrets that go with this request.
    pub bindings: Vec<SecretBinding>,
    /// The `callId`, if `cancelWithCall` binds the request to it.
    pub bound_call: Option<String>,
    pub auth_account: Option<String>,
    pub prompt_secrets: bool,
    /// By the name under which the worker expects each file.
    pub download_tokens: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Patience {
    pub silence: Duration,
    pub total: Duration,
}

/// What the host adds to a request.
#[derive(Default)]
pub struct Supplies {
    /// A value for each of [`Request::bindings`], by its key. Any other is ignored.
    pub secrets: BTreeMap<String, SecretString>,
    pub secret_input_completed: bool,
    /// A file within [`Spec::downloads`](crate::Spec) for each of [`Request::download_tokens`].
    pub downloads: BTreeMap<String, PathBuf>,
    /// Completes when [`Request::bound_call`] ends. A bound request without it is cancelled at once.
    pub call_ended: Option<BoxFuture<'static, ()>>,
}

/// Serialises to the members that follow `ok: true` in the page's reply.
#[derive(Debug, Serialize)]
pub struct Reply {
    pub result: Box<RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fields {
    method: String,
    params: Option<Box<RawValue>>,
    timeout_ms: Option<f64>,
    max_total_ms: Option<f64>,
    entry: Option<String>,
    call_id: Option<String>,
    cancel_with_call: Option<bool>,
    auth_account: Option<String>,
    prompt_secrets: Option<bool>,
    download_tokens: Option<BTreeMap<String, String>>,
}

fn invalid(message: impl Into<String>) -> Failure {
    Failure::new(Code::InvalidRequest, message)
}

impl Request {
    pub fn parse(json: &str, declared: &Node) -> Result<Self, Failure> {
        let fields: Fields = serde_json::from_str(json)
            .map_err(|error| invalid(format!("The node request is malformed: {:.200}", error.to_string())))?;
        let method = fields.method;
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_./:-".contains(&byte);
        if !(1..=128).contains(&method.len()) || !method.bytes().all(is_allowed) {
            return Err(invalid("method must be 1 to 128 letters, digits or any of _ . / : -"));
        } else if declared.protocol == NodeProtocol::McpStdio && [INITIALIZE, INITIALIZED].contains(&&*method)
        {
            return Err(invalid(format!("The host sends {method} itself.")));
        }
        let params = fields.params.unwrap_or_default();
        if params.get().len() > PARAMS_BYTES {
            return Err(invalid("params can be 256 KiB at most."));
        }
        let entry = match fields.entry {
            None => &declared.entry,
            Some(name) => {
                (declared.entries.iter().find(|entry| entry.as_str() == name)).ok_or_else(|| {
                    invalid("entry must be an item of node.entries. Omit it for the main entry.")
                })?
            }
        };
        let bound_call = match fields.cancel_with_call {
            Some(true) => Some(fields.call_id.ok_or_else(|| invalid("cancelWithCall needs a callId."))?),
            _ => None,
        };
        let prompt_secrets = fields.prompt_secrets.unwrap_or_default();
        if prompt_secrets && bound_call.is_none() {
            return Err(invalid("promptSecrets needs cancelWithCall and a callId."));
        }

        let mut clamps = Vec::new();
        let mut clamp = |field, asked_ms: f64, least: Duration, most: Duration| {
            let ms = asked_ms.clamp(least.as_millis() as f64, most.as_millis() as f64);
            let used = Duration::from_millis(ms as u64);
            clamps.extend((ms != asked_ms).then_some(Event::TimeoutClamped { field, asked_ms, used }));
            used
        };
        let silence =
            fields.timeout_ms.map_or(DEFAULT_TIMEOUT, |ms| clamp("timeoutMs", ms, SHORTEST, LONGEST_TIMEOUT));
        let total = fields.max_total_ms.map_or(silence, |ms| clamp("maxTotalMs", ms, silence, LONGEST_TOTAL));

        let applies = |binding: &&SecretBinding| binding.entry == *entry && binding.methods.contains(&method);
        let request = Self {
            bindings: declared.secret_bindings.iter().filter(applies).cloned().collect(),
            method,
            params,
            entry: entry.clone(),
            patience: Patience { silence, total },
            clamps,
            bound_call,
            auth_account: fields.auth_account,
            prompt_secrets,
            download_tokens: fields.download_tokens.unwrap_or_default(),
        };
        if !request.download_tokens.is_empty() {
            request.params_without_downloads()?;
        }
        Ok(request)
    }

    pub fn method(&self) -> &str {
        &self.method
    }

    /// Drops the secrets that are not bound to this request, and puts the downloads into its `params`.
    pub(crate) fn accept(&mut self, supplies: &mut Supplies) -> Result<(), Failure> {
        if let Some(missing) =
            self.bindings.iter().find(|binding| !supplies.secrets.contains_key(&binding.key))
        {
            let message =
                format!("The secret {} has no value. Enter it in the plugin's settings.", missing.key);
            return Err(Failure::new(Code::PermissionDenied, message));
        }
        supplies.secrets.retain(|key, _| self.bindings.iter().any(|binding| binding.key == *key));
        if let Some(name) = self.download_tokens.keys().find(|name| !supplies.downloads.contains_key(*name)) {
            return Err(invalid(format!("The token for the download {} is not valid.", quote(name))));
        } else if !self.download_tokens.is_empty() {
            let mut params = self.params_without_downloads()?;
            let paths =
                supplies.downloads.iter().map(|(name, path)| (name.clone(), json!(path.to_string_lossy())));
            params.insert("downloads".into(), paths.collect());
            self.params = serde_json::value::to_raw_value(&params).expect("params are plain data");
        }
        Ok(())
    }

    fn params_without_downloads(&self) -> Result<Map<String, Value>, Failure> {
        (serde_json::from_str::<Map<_, _>>(self.params.get()).ok())
            .filter(|params| !params.contains_key("downloads"))
            .ok_or_else(|| invalid("With downloadTokens, params must be an object that has no `downloads`."))
    }
}
