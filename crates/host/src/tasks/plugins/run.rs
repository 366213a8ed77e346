//! `cindy.agent.run`: a message in a task where the user has clicked one of the plugin's cards.

use std::{sync::Arc, time::Duration};

use alcove_api::{Failure, TaskEntry, TaskSetup, TaskState, code};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uuid::Uuid;

use super::{check_length, denial, json_text};
use crate::{
    Host, Page, blocking,
    bridge::Denial,
    gate::Reason,
    interactions::{begin, invalid, line, parse},
    plugin::Plugin,
    tasks::{Record, Task},
};

const USER_ACTION: &str = "agent:user-action";
const BACKGROUND: &str = "agent:background";
const BACKGROUND_GAP: Duration = Duration::from_secs(10);
const MESSAGE: &str = "{{user_message}}";
const EVENT: &str = "{{event_json}}";
const MAX_PROMPT: usize = 65_536;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    mode: Mode,
    prompt_template: String,
    user_message: String,
    #[serde(default)]
    event: Value,
    user_action_token: Option<String>,
    session_id: Option<String>,
    title: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Mode {
    Continue,
    Fork,
    New,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Trigger {
    UserAction,
    Background,
}

pub(crate) async fn run(page: Arc<Page>, json: String) -> Result<Value, Denial> {
    #[derive(Deserialize)]
    struct Triggered {
        trigger: Option<Trigger>,
    }
    let host = &page.host;
    let in_background = parse::<Triggered>(&json)?.trigger == Some(Trigger::Background);
    let permission = if in_background { BACKGROUND } else { USER_ACTION };
    let (plugin, request): (_, Run) = begin(&page, permission, &json)?;
    let (text, title) = (fill(&request)?, line("title", request.title, 100)?);
    let _one_at_a_time = (plugin.live.tasks.running.try_lock())
        .map_err(|_| Denial::new("RATE_LIMITED", "The plugin's last agent.run has not been answered yet."))?;

    let session = if in_background {
        let session = request.session_id.ok_or_else(|| invalid("A background run needs a sessionId."))?;
        let session = session.parse().ok().filter(|session| host.is_associated(plugin.id(), *session));
        let session = session.ok_or_else(|| {
            let why = "The user has not clicked one of this plugin's cards in that session.";
            Denial::new(
                code::PERMISSION_DENIED,
                host.refuse(plugin.id().as_str(), Reason::ForeignTask, why).record(),
            )
        })?;
        plugin.live.interactions.leave_gap(BACKGROUND, BACKGROUND_GAP);
        session
    } else {
        let token = request.user_action_token.ok_or_else(|| invalid("userActionToken is missing."))?;
        host.redeem_click(plugin.id(), &token).ok_or_else(|| {
            Denial::new(
                "TOKEN_EXPIRED",
                "A click's token works once, for two minutes, for the plugin that got it.",
            )
        })?
    };

    let (task, disposition) = match (request.mode, host.task(&Uuid::to_string(&session)).await.ok()) {
        (Mode::New, source) => {
            (host.start_from(&plugin, source.as_deref(), title).await.map_err(denial)?, "created")
        }
        (_, None) => {
            let why = "That session is not one of Alcove's tasks. The mode \"new\" starts one.";
            return Err(Denial::new("SESSION_NOT_FOUND", why));
        }
        (Mode::Fork, Some(source)) => (host.fork(&plugin, &source, title).await?, "forked"),
        (Mode::Continue, Some(task)) => {
            let is_running = task.work.lock().identity.strong_count() > 0;
            let idle = if is_running { "active" } else { "resumed" };
            let disposition = if task.state() == TaskState::Idle { idle } else { "queued" };
            (task, disposition)
        }
    };
    host.send_for(&plugin, permission, &task, (text, None)).await.map_err(denial)?;
    if !in_background && request.mode != Mode::Continue {
        host.show_task(&task);
    }
    Ok(json!({"sessionId": task.id, "mode": request.mode, "disposition": disposition}))
}

/// In one pass, so that neither value can bring a placeholder of its own.
fn fill(Run { prompt_template, user_message, event, .. }: &Run) -> Result<String, Denial> {
    check_length("promptTemplate", prompt_template, 1, 32_768).map_err(invalid)?;
    check_length("userMessage", user_message, 0, 16_384).map_err(invalid)?;
    let event = json_text("event", event)?;
    let [before, after] = *prompt_template.split(MESSAGE).collect::<Vec<_>>() else {
        return Err(invalid(format!("promptTemplate must hold {MESSAGE} exactly once.")));
    };
    // No character takes more than three bytes for each UTF-16 unit.
    if prompt_template.matches(EVENT).count() * event.len() > 3 * MAX_PROMPT {
        return Err(invalid(format!("The filled promptTemplate must have 1 to {MAX_PROMPT} characters.")));
    }
    let text =
        [&before.replace(EVENT, &event), user_message.as_str(), &after.replace(EVENT, &event)].concat();
    check_length("The filled promptTemplate", &text, 1, MAX_PROMPT).map_err(invalid).map(|()| text)
}

impl Host {
    /// A task with the source's agent, model and folder, and the mode that the user has set for the plugin.
    async fn start_from(
        self: &Arc<Self>,
        plugin: &Plugin,
        source: Option<&Task>,
        title: Option<String>,
    ) -> Result<Arc<Task>, Failure> {
        let mut setup = self.task_setting(plugin)?.setup;
        if let Some(source) = source {
            let TaskSetup { agent, model, mode, workdir } = source.record().setup;
            let mode = if mode == alcove_api::AgentMode::ReadOnly { mode } else { setup.mode };
            let workdir = workdir.or_else(|| Some(source.folder()).filter(|own| has_files(own)));
            setup = TaskSetup { agent, model, mode, workdir };
        }
        self.create_task_for(plugin, Record { title: title.unwrap_or_default(), setup, ..Record::default() })
            .await
    }

    /// Copies what was said up to the last reply. The agent is told of it with the first message.
    async fn fork(
        self: &Arc<Self>,
        plugin: &Plugin,
        source: &Task,
        title: Option<String>,
    ) -> Result<Arc<Task>, Denial> {
        let transcript = self.transcript_of(source).await.map_err(denial)?;
        let mut said: Vec<_> = transcript.lock().said().into_iter().cloned().collect();
        let last_reply = said.iter().rposition(|entry| matches!(entry, TaskEntry::Reply { .. }));
        said.truncate(
            1 + last_reply.ok_or_else(|| Denial::new("FORK_FAILED", "That task has no finished reply."))?,
        );
        let title = title.or_else(|| Some(source.record().title));
        let task = self.start_from(plugin, Some(source), title).await.map_err(denial)?;
        let copy = self.transcript_of(&task).await.map_err(denial)?;
        let copied = blocking(move || {
            said.into_iter().try_for_each(|mut entry| {
                // These point into the source.
                match &mut entry {
                    TaskEntry::Message(message) => message.answer = None,
                    TaskEntry::Reply { rewrite: Some(rewrite), .. } => rewrite.card = None,
                    _ => {}
                }
                copy.lock().accept(entry).map(drop)
            })
        });
        copied.await.map(|()| task).map_err(|error| Denial::new("FORK_FAILED", error))
    }
}

fn has_files(folder: &std::path::Path) -> bool {
    folder.read_dir().is_ok_and(|mut files| files.next().is_some())
}
