//! A tool call from start to end: the gate, setup, hand-overs, the page, and the result.

mod catalog;
mod handover;
mod setup;

use std::{borrow::Cow, sync::Arc};

use alcove_api::{AgentMode, Asker, CallSuccess, Failure, ToolCall};
use alcove_contract::bridge::may_name;
use indexmap::IndexMap;
use serde_json::{Map, Value, json, value::RawValue};
use tokio::time::Instant;

pub(crate) use self::handover::ApprovedFolders;
use crate::{
    Host, Session,
    calls::Answered,
    gate::{Permit, Subject},
    media,
    sessions::{Client, Conversation},
};

const SESSION_CONTEXT: &str = "session_context";

impl Host {
    pub(crate) async fn call_tool(
        self: &Arc<Self>,
        session: &Session,
        call: ToolCall,
    ) -> Result<CallSuccess, Failure> {
        let (started, conversation) = (Instant::now(), &session.conversation);
        if !self.receipt_key.is_applied() {
            self.try_unlock().await;
        }
        if call.grant_only == Some(true) {
            drop(self.admit_for(conversation, &call.ghost_id)?);
            return success(&Box::pin(self.grant_attachments(conversation, &call)).await?, Map::new());
        }
        let plugin = self.permit_tool(conversation, &call)?;
        let mut record =
            CallRecord { host: self, call: &call, conversation, started, outcome: "cancelled".to_owned() };
        let observed = self.observe_call(conversation, &call);
        let result = self.run_tool(conversation, plugin, &call).await;
        if let Some(mut observed) = observed {
            observed.succeeded = result.is_ok();
        }
        record.outcome =
            result.as_ref().map_or_else(|failure| failure.error_code.clone(), |_| "ok".to_owned());
        result
    }

    async fn run_tool(
        self: &Arc<Self>,
        conversation: &Arc<Conversation>,
        plugin: Permit,
        call: &ToolCall,
    ) -> Result<CallSuccess, Failure> {
        let given = call.args.as_deref().map_or("{}", RawValue::get);
        if !given.starts_with('{') {
            return Err(not_an_object());
        }
        self.wait_for_setup(conversation, &plugin, call).await?;
        // Each of these steps may wait for minutes.
        let recipient = self.permit_tool(conversation, call)?;
        let mut added = self.hand_over(conversation, &recipient, call).await?;
        if !added.is_empty() {
            self.wait_for_setup(conversation, &*self.permit_tool(conversation, call)?, call).await?;
        }
        let page = self.wake(plugin.id()).await?;
        // What was approved for one revision does not go to the next.
        drop(self.admit(Subject::revision_of(&recipient))?);
        let plugin = self.permit_tool(conversation, call)?;

        if plugin.may("session-context") {
            added.insert(SESSION_CONTEXT.to_owned(), self.session_context(conversation));
        }
        let args = with_members(given, &added)?;
        let Answered { result, media } =
            self.dispatch(&page, conversation.clone(), &call.tool, &args).await?;
        let mut beside = media::keys_for_agent(&result, media);
        if self.reauth_suggestion(&plugin).is_some() {
            beside.insert("setup".to_owned(), json!(self.assess(&plugin)));
        }
        success(&result, beside)
    }

    fn session_context(&self, conversation: &Conversation) -> Value {
        let workdir = conversation.workdir.as_deref().and_then(|folder| folder.to_str());
        json!({
            "session_id": conversation.id,
            "workdir": workdir,
            "workdir_is_local": workdir.is_some(),
            "workdir_is_read_only": self.mode_in(conversation) == AgentMode::ReadOnly,
        })
    }
}

fn not_an_object() -> Failure {
    Failure::invalid("args must be a JSON object.")
}

/// The caller's members as they were written, and the host's. Only the host may give a session's context.
fn with_members<'a>(given: &'a str, added: &Map<String, Value>) -> Result<Cow<'a, str>, Failure> {
    if added.is_empty() && !may_name(given, SESSION_CONTEXT) {
        return Ok(given.into());
    }
    let members: IndexMap<String, &RawValue> = serde_json::from_str(given).map_err(|_| not_an_object())?;
    let kept = members.iter().filter(|(name, _)| *name != SESSION_CONTEXT && !added.contains_key(*name));
    let kept = kept.map(|(name, value)| format!("{}:{value}", json!(name)));
    let added = added.iter().map(|(name, value)| format!("{}:{value}", json!(name)));
    Ok(format!("{{{}}}", kept.chain(added).collect::<Vec<_>>().join(",")).into())
}

/// Logs a call however it ends, since an agent may leave while the plugin is still at work.
struct CallRecord<'a> {
    host: &'a Host,
    call: &'a ToolCall,
    conversation: &'a Conversation,
    started: Instant,
    outcome: String,
}

impl Drop for CallRecord<'_> {
    fn drop(&mut self) {
        let (via, agent) = match self.host.asker_in(self.conversation) {
            Asker::Agent { name } if matches!(self.conversation.client, Client::Route(_)) => ("route", name),
            Asker::Agent { name } => ("mcp", name),
            Asker::Terminal => ("terminal", None),
            Asker::Window | Asker::Plugin => ("window", None),
        };
        let entry = self.host.audit("call", &self.call.ghost_id).field("tool", &self.call.tool);
        let entry = entry.field("via", via).field("agent", agent.unwrap_or_default());
        entry.field("outcome", &self.outcome).field("ms", self.started.elapsed().as_millis()).record();
    }
}

fn success(result: &RawValue, beside: Map<String, Value>) -> Result<CallSuccess, Failure> {
    #[derive(serde::Serialize)]
    struct Success<'a> {
        ok: bool,
        result: &'a RawValue,
        #[serde(flatten)]
        beside: Map<String, Value>,
    }
    serde_json::value::to_raw_value(&Success { ok: true, result, beside }).map_err(Failure::internal)
}
