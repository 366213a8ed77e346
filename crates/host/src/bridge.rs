//! Routes what a logic page sends to the capability that answers it.

use std::sync::Arc;

use alcove_api::code;
use alcove_contract::bridge::{self, MAX_MESSAGE_DEPTH, Message, ToolResult, reply};
use alcove_contract::quote;
use serde::Serialize;
use serde_json::json;

use crate::{Delivery, Page, interactions, media, models, network, node, storage, tasks};

const OK: &str = r#"{"ok":true}"#;
pub(crate) const INVALID_PARAMS: &str = "INVALID_PARAMS";

/// A logic page's way to the host.
pub struct Bridge<'a>(&'a Arc<Page>);

/// A request that is refused or fails. The page's promise still resolves, with `ok: false`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Denial {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_code: Option<&'static str>,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'static str>,
}

impl Denial {
    pub fn new(error_code: &'static str, message: impl ToString) -> Self {
        Self { error_code: Some(error_code), ..Self::plain(message) }
    }

    /// For the capabilities whose failures have no code.
    pub fn plain(message: impl ToString) -> Self {
        Self { error_code: None, message: message.to_string(), reason: None }
    }
}

impl<'a> Bridge<'a> {
    pub(crate) fn of_logic_page(page: &'a Arc<Page>) -> Self {
        Self(page)
    }

    /// Takes one frame: a JSON text, after a decimal id and a space if a reply is wanted. Frames are handled in order.
    pub fn receive(&self, frame: &str) {
        let numbered = frame.split_once(' ').and_then(|(id, json)| Some((Some(id.parse().ok()?), json)));
        let (id, json) = numbered.unwrap_or((None, frame));
        let json = &*bridge::well_formed(json);
        let (page, host) = (self.0, &self.0.host);
        let message = Message::parse(json);
        let kind = message.type_();
        if bridge::is_too_deep(json) {
            let why = format!("A message to the host can nest {MAX_MESSAGE_DEPTH} levels at most.");
            page.refuse_over_limit("depth", &why);
            if kind != "tool-result" {
                return self.reject(id, &why);
            }
            let failure = ToolResult::Failure { code: None, message: Some(why) };
            host.finish_call(page, &message.call_id(), failure);
            return self.resolve(id, OK);
        }
        match kind.as_str() {
            "tool-result" => {
                if let Some(result) = message.tool_result() {
                    host.finish_call(page, &message.call_id(), result);
                }
                self.resolve(id, OK);
            }
            "tool-progress" => {
                host.extend_call(page, &message.call_id());
                self.resolve(id, OK);
            }
            // These always resolve, even when they are dropped.
            "card-update" => {
                crate::cards::update(page, json);
                self.resolve(id, OK);
            }
            "event-verdict" => {
                crate::subscriptions::verdict(page, json);
                self.resolve(id, OK);
            }
            "ping" => self.resolve(id, json!({"ok": true, "id": page.caller().plugin()}).to_string()),
            "host-request" => match message.kind().as_str() {
                "app-context" => self.resolve(id, host.app_context().to_string()),
                "cindy-preference" => self.request(id, json, models::preference),
                other => self.reject(id, &format!("There is no host-request of the kind {}.", quote(other))),
            },
            "fetch-request" => self.request(id, json, network::fetch),
            "cindy-request" | "model-request" => match message.kind().as_str() {
                "deposit_media" => self.request(id, json, media::deposit),
                "release_media" => self.request(id, json, media::release),
                _ => self.request(id, json, models::request),
            },
            "fs-request" => self.request(id, json, storage::fs),
            "library-request" => self.request(id, json, storage::library),
            "node-request" => self.request(id, json, node::request),
            "download-request" => self.request(id, json, node::download),
            "agent-request" => self.request(id, json, tasks::plugins::run),
            "agent-errand-request" => self.request(id, json, tasks::plugins::errand),
            "schedule-request" => self.request(id, json, tasks::plugins::schedule),
            "workspace-request" => self.request(id, json, tasks::plugins::workspace),
            "tasks-request" => self.request(id, json, tasks::plugins::manage),
            "notify" => self.request(id, json, interactions::notify),
            "badge" => self.request(id, json, interactions::badge),
            "confirm-request" => self.request(id, json, interactions::confirm),
            "pick-request" => self.request(id, json, interactions::pick),
            "preview-request" => self.request(id, json, interactions::preview),
            other => self.reject(
                id,
                &format!("This version of Alcove takes no message of the type {}.", quote(other)),
            ),
        }
    }

    /// Answers with the outcome of `work`, whose members follow `ok`.
    fn request<T: Serialize, E: Serialize, F>(
        &self,
        id: Option<u64>,
        json: &str,
        work: fn(Arc<Page>, String) -> F,
    ) where
        F: Future<Output = Result<T, E>> + Send + 'static,
    {
        let (page, weight) = (self.0.clone(), 1 + (json.len() >> 20) as u32);
        let Ok(slot) = page.pending_requests.clone().try_acquire_many_owned(weight) else {
            let why = "Too many requests are waiting for the host. Wait for some to finish.";
            page.refuse_over_limit("requests", why);
            return self.deny(id, Denial::new(code::BUSY, why));
        };
        let (busy, work) = (page.live.activity.begin(), work(page.clone(), json.to_owned()));
        self.0.spawn(async move {
            let reply = reply(work.await);
            drop((slot, busy));
            Bridge(&page).resolve(id, reply);
        });
    }

    fn resolve(&self, id: Option<u64>, json: impl Into<String>) {
        id.inspect(|id| self.0.deliver(Delivery::Resolve(*id, json.into())));
    }

    fn deny(&self, id: Option<u64>, denial: Denial) {
        self.resolve(id, reply(Err::<(), _>(denial)));
    }

    fn reject(&self, id: Option<u64>, message: &str) {
        let error = json!({"code": INVALID_PARAMS, "message": message});
        id.inspect(|id| self.0.deliver(Delivery::Reject(*id, error.to_string())));
    }
}
