//! Passes a message through the plugins that may change it. One that fails counts as having allowed it.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use alcove_api::{Event, PluginName};
use alcove_contract::{Hook, now_ms, text};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{sync::oneshot, time::timeout};
use uuid::Uuid;

use super::without_nulls;
use crate::{Delivery, Host, Page, blocking, cards::Drawn, gate::Subject, plugin::Plugin};

const USER_MESSAGE_LIMIT: Duration = Duration::from_secs(3);
const REPLY_LIMIT: Duration = Duration::from_secs(5 * 60);
const FAILURES_TO_FUSE: u32 = 3;
const MAX_REASON: usize = 200;
const MAX_REWRITE: usize = 16_000;

#[derive(Debug)]
pub enum UserVerdict {
    Send { text: String, rewritten_by: Vec<PluginName> },
    Blocked { by: PluginName, reason: String },
}

/// What to show in place of a reply. With `by` empty, the reply stands.
#[derive(Debug, Default)]
pub struct ReplyVerdict {
    pub text: Option<String>,
    /// The id of a stored card.
    pub card: Option<String>,
    pub by: Vec<PluginName>,
}

/// One plugin's part.
#[derive(Default)]
pub(crate) struct Hooks {
    awaited: Mutex<HashMap<Uuid, oneshot::Sender<Verdict>>>,
    failures_in_a_row: AtomicU32,
}

impl Hooks {
    pub fn reset_fuse(&self) {
        self.failures_in_a_row.store(0, Relaxed);
    }

    fn is_fused(&self) -> bool {
        self.failures_in_a_row.load(Relaxed) >= FAILURES_TO_FUSE
    }
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum Verdict {
    Allow,
    Block { reason: Option<String> },
    Rewrite { text: String },
    Render { html: String, height: Option<f64> },
}

/// Takes an `event-verdict`. One that cannot be understood allows the message, and a late one is dropped.
pub(crate) fn verdict(page: &Page, json: &str) {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Answered {
        hook_id: Uuid,
    }
    if let Ok(Answered { hook_id }) = serde_json::from_str(json)
        && let Some(waiting) = page.live.hooks.awaited.lock().remove(&hook_id)
    {
        let _ = waiting.send(serde_json::from_str(json).unwrap_or(Verdict::Allow));
    }
}

/// Stops waiting for a verdict however its asker leaves.
struct Awaited<'a>(&'a Hooks, Uuid);

impl Drop for Awaited<'_> {
    fn drop(&mut self) {
        self.0.awaited.lock().remove(&self.1);
    }
}

impl Host {
    /// For what the user typed, before it is stored or sent.
    pub async fn hook_user_message(
        self: &Arc<Self>,
        session: Uuid,
        mut text: String,
        model: Option<&str>,
    ) -> UserVerdict {
        let (hook, mut rewritten_by) = (Hook::WillUserMessage, Vec::new());
        for plugin in self.plugins_hooking(hook) {
            match self.ask_hook(&plugin, hook, session, &text, model).await {
                Verdict::Block { reason } => {
                    self.log_hook(&plugin, hook, "blocked");
                    let reason =
                        text::one_line(&reason.unwrap_or_default()).chars().take(MAX_REASON).collect();
                    return UserVerdict::Blocked { by: self.name_of(&plugin), reason };
                }
                Verdict::Rewrite { text: new } if self.takes_rewrite(&plugin, hook, &text, &new) => {
                    text = new;
                    rewritten_by.push(self.name_of(&plugin));
                }
                _ => {}
            }
        }
        UserVerdict::Send { text, rewritten_by }
    }

    /// For the reply to what the user typed, once it is stored and shown.
    pub async fn hook_reply(
        self: &Arc<Self>,
        session: Uuid,
        text: String,
        model: Option<&str>,
    ) -> ReplyVerdict {
        let (hook, mut outcome, mut rendered) = (Hook::WillAssistantMessage, ReplyVerdict::default(), None);
        for plugin in self.plugins_hooking(hook) {
            let current = outcome.text.as_deref().unwrap_or(&text);
            match self.ask_hook(&plugin, hook, session, current, model).await {
                Verdict::Rewrite { text: new } if self.takes_rewrite(&plugin, hook, current, &new) => {
                    outcome.text = Some(new);
                }
                Verdict::Render { html, height } => {
                    let drawn = Drawn { html, height };
                    match blocking(move || drawn.check().map(|()| drawn)).await {
                        Ok(drawn) => rendered = Some((plugin.clone(), drawn)),
                        Err(error) => {
                            self.drop_card(&plugin, error);
                            continue;
                        }
                    }
                    self.log_hook(&plugin, hook, "rendered");
                }
                _ => continue,
            }
            outcome.by.push(self.name_of(&plugin));
        }
        if let Some((plugin, drawn)) = rendered {
            let host = self.clone();
            outcome.card = Some(blocking(move || host.put_reply_card(&plugin, session, drawn)).await);
        }
        outcome
    }

    /// In the order of their installation.
    fn plugins_hooking(&self, hook: Hook) -> Vec<Arc<Plugin>> {
        let mut plugins = self.plugins.all();
        plugins.retain(|plugin| plugin.may(hook.permission()));
        plugins.sort_by_key(|plugin| plugin.receipt.installed_at);
        plugins
    }

    async fn ask_hook(
        self: &Arc<Self>,
        plugin: &Plugin,
        hook: Hook,
        session: Uuid,
        text: &str,
        model: Option<&str>,
    ) -> Verdict {
        let hooks = &plugin.live.hooks;
        if hooks.is_fused() {
            return Verdict::Allow;
        }
        let limit = if hook == Hook::WillUserMessage { USER_MESSAGE_LIMIT } else { REPLY_LIMIT };
        let data = without_nulls(json!({"sessionId": session, "text": text, "model": model}));
        let answer = timeout(limit, self.exchange(plugin, hook, data)).await;
        // A plugin that the user switched off in the meantime has neither failed nor any say.
        if self.permit(Subject::revision_of(plugin), hook.permission()).is_err() {
            return Verdict::Allow;
        }
        if let Ok(Some(verdict)) = answer {
            hooks.reset_fuse();
            return verdict;
        }
        self.log_hook(plugin, hook, if answer.is_err() { "timeout" } else { "crashed" });
        if hooks.failures_in_a_row.fetch_add(1, Relaxed) + 1 == FAILURES_TO_FUSE {
            self.log_hook(plugin, hook, "fused");
            self.emit(Event::HooksFused { plugin: self.name_of(plugin) });
        }
        Verdict::Allow
    }

    async fn exchange(self: &Arc<Self>, plugin: &Plugin, hook: Hook, data: Value) -> Option<Verdict> {
        let page = self.wake(plugin.id()).await.ok()?;
        drop(self.permit(page.caller(), hook.permission()).ok()?);
        let (awaited, (sender, verdict)) = (Awaited(&page.live.hooks, Uuid::new_v4()), oneshot::channel());
        awaited.0.awaited.lock().insert(awaited.1, sender);
        let event = json!({"type": "event", "name": hook, "hookId": awaited.1, "ts": now_ms(), "data": data});
        page.note_use(hook.permission());
        page.deliver(Delivery::Message(event.to_string()));
        tokio::select! {
            biased;
            verdict = verdict => verdict.ok(),
            _ = page.ended() => None,
        }
    }

    /// One that is too long is ignored and not cut, since the end of a message may matter most.
    fn takes_rewrite(&self, plugin: &Plugin, hook: Hook, old: &str, new: &str) -> bool {
        if text::trim(new).is_empty() || new == old {
            return false;
        }
        let fits = text::length(new) <= MAX_REWRITE;
        self.log_hook(plugin, hook, if fits { "rewritten" } else { "too-long" });
        fits
    }

    fn log_hook(&self, plugin: &Plugin, hook: Hook, outcome: &str) {
        self.audit("hook", plugin.id().as_str())
            .field("uses", hook.permission())
            .field("outcome", outcome)
            .record();
    }
}
