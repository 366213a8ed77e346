//! What a plugin can only put before the user: a task for a folder, and a schedule. Neither starts a turn.

use std::{
    path::{Component, Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use alcove_api::{AgentMode, Answer, Cadence, Question, SchedulePlan, TaskQuestion, TaskSetup, code};
use alcove_contract::text;
use alcove_conversation::cut;
use serde::Deserialize;
use serde_json::{Value, json};

use super::denial;
use crate::{
    Page,
    bridge::Denial,
    gate::Reason,
    interactions::{DIALOG_GAP, begin, denied, dialog, invalid, line},
    plugin::Plugin,
    tasks::{Record, agents::HOST_NOT_READY},
};

const WORKSPACE: &str = "workspace";
const MAX_PATH_BYTES: usize = 4096;
const SCHEDULE: &str = "agent:schedule";
const SCHEDULE_GAP: Duration = Duration::from_secs(15);
const SHORTEST_INTERVAL: f64 = 30.0;
const LONGEST_INTERVAL: f64 = 365.0 * 24.0 * 60.0;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Workspace {
    kind: String,
    mode: String,
    title: Option<String>,
    focus: Option<bool>,
    dir: Option<PathBuf>,
    call_id: Option<String>,
}

async fn ask(
    page: &Page,
    plugin: &Plugin,
    capability: &'static str,
    question: TaskQuestion,
) -> Result<Answer, Denial> {
    dialog(page, plugin, capability, Question::Task { question }).await.map_err(|denial| {
        match denial.error_code {
            Some(code::BUSY) => denial,
            _ => Denial::new(HOST_NOT_READY, denial.message),
        }
    })
}

pub(crate) async fn workspace(page: Arc<Page>, json: String) -> Result<Value, Denial> {
    let host = &page.host;
    let (plugin, request): (_, Workspace) = begin(&page, WORKSPACE, &json)?;
    let title = line("title", request.title, 100)?;
    let setup = host.task_setting(&plugin).map_err(denial)?.setup;
    host.tasks.agents.resolve(setup.agent.as_deref()).map_err(denial)?;
    let folder = match (request.kind.as_str(), request.mode.as_str(), request.dir.zip(request.call_id)) {
        ("ensure-session", "pick", _) => {
            match ask(&page, &plugin, WORKSPACE, TaskQuestion::Workspace { folder: None }).await? {
                Answer::Folder { path, .. } => usable(&page, path.as_ref())?,
                _ => return Err(Denial::new("CANCELLED", "The user chose no folder.")),
            }
        }
        ("ensure-session", "dir", Some((dir, call_id))) => {
            named_in_call(&page, &plugin, dir, &call_id).await?
        }
        _ => {
            return Err(invalid(
                "kind must be \"ensure-session\", and mode \"pick\", or \"dir\" with dir and callId.",
            ));
        }
    };
    let plugin = host.permit(page.caller(), WORKSPACE).map_err(denied)?;
    plugin.live.interactions.leave_gap(WORKSPACE, DIALOG_GAP);
    let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let _claiming = plugin.live.tasks.claiming.lock().await;
    let there = host
        .tasks_where(|record| record.setup.workdir.as_ref() == Some(&folder) && record.claim.is_none())
        .await;
    let found = there.into_iter().max_by_key(|task| task.record.lock().updated_at);
    let created = found.is_none();
    let task = match found {
        Some(task) => task,
        None => {
            let (title, setup) =
                (title.unwrap_or(name.clone()), TaskSetup { workdir: Some(folder), ..setup });
            host.create_task_for(&plugin, Record { title, setup, ..Record::default() })
                .await
                .map_err(denial)?
        }
    };
    if request.focus == Some(true) {
        host.show_task(&task);
    }
    Ok(json!({"sessionId": task.id, "created": created, "name": name}))
}

async fn named_in_call(page: &Page, plugin: &Plugin, dir: PathBuf, call_id: &str) -> Result<PathBuf, Denial> {
    let host = &page.host;
    let conversation = host.require_live_call(page, call_id).map_err(denied)?.conversation.clone();
    let mode = host.mode_in(&conversation);
    if !dir.is_absolute() || dir.as_os_str().len() > MAX_PATH_BYTES {
        return Err(invalid(format!("dir must be an absolute path of up to {MAX_PATH_BYTES} bytes.")));
    } else if mode == AgentMode::ReadOnly {
        let why = "The agent that made this call is read-only.";
        return Err(denied(host.refuse(plugin.id().as_str(), Reason::ReadOnly, why).record()));
    }
    // What is there, if anything, is not told before the user has agreed.
    let found = usable(page, &dir);
    let is_within = conversation.workdir.as_ref().is_some_and(|workdir| stays_within(&dir, workdir));
    if !is_within && mode != AgentMode::Full {
        let shown = text::one_line(&found.as_ref().unwrap_or(&dir).to_string_lossy());
        let question = TaskQuestion::Workspace { folder: Some(shown) };
        if ask(page, plugin, WORKSPACE, question).await? != Answer::Confirm {
            return Err(Denial::new("CANCELLED", "The user did not allow that folder."));
        }
        host.require_live_call(page, call_id).map_err(denied)?;
    }
    found
}

/// Whether a path, which need not exist, is in a real folder. With `..`, the answer would tell what lies outside.
fn stays_within(path: &Path, folder: &Path) -> bool {
    let nearest = path.ancestors().find(|step| step.symlink_metadata().is_ok());
    !path.components().any(|part| part == Component::ParentDir)
        && nearest.and_then(|step| step.canonicalize().ok()).is_some_and(|real| real.starts_with(folder))
}

fn usable(page: &Page, folder: &Path) -> Result<PathBuf, Denial> {
    if !folder.exists() {
        Err(Denial::new("DIR_NOT_FOUND", "There is no such folder."))
    } else if !folder.is_dir() {
        Err(Denial::new("NOT_DIRECTORY", "That is not a folder."))
    } else {
        let why = "A task cannot work in a folder that holds the whole home folder, or Alcove's data.";
        page.host.working_directory(folder).ok_or_else(|| invalid(why))
    }
}

/// Answers once the form is up. The plugin never learns whether it was saved.
pub(crate) async fn schedule(page: Arc<Page>, json: String) -> Result<(), Denial> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Suggestion {
        name: String,
        prompt: String,
        interval_ms: Option<f64>,
    }
    let (plugin, Suggestion { name, prompt, interval_ms }) = begin(&page, SCHEDULE, &json)?;
    let (name, prompt) = (cut(text::one_line(&name).trim(), 60), cut(text::printable(&prompt).trim(), 2000));
    if name.is_empty() || prompt.is_empty() {
        return Err(invalid("name and prompt must not be empty."));
    }
    let every = |ms: f64| Cadence::Every {
        minutes: (ms / 60_000.0).ceil().clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL) as u32,
    };
    let plan = Box::new(SchedulePlan {
        name,
        prompt,
        cadence: interval_ms.map_or(Cadence::Daily { hour: 9, minute: 0, weekdays_only: false }, every),
        setup: page.host.task_setting(&plugin).map_err(denial)?.setup,
        enabled: true,
        suggested_by: Some(page.host.name_of(&plugin)),
    });
    plugin.live.interactions.leave_gap(SCHEDULE, SCHEDULE_GAP);
    let mut asking = Box::pin(async move {
        let answer = ask(&page, &plugin, SCHEDULE, TaskQuestion::Schedule { plan }).await;
        plugin.live.interactions.leave_gap(SCHEDULE, SCHEDULE_GAP);
        answer.map(drop)
    });
    // A question that cannot be put fails at once.
    tokio::select! {
        biased;
        refused = &mut asking => return refused.map_err(|denial| Denial::new(HOST_NOT_READY, denial.message)),
        () = std::future::ready(()) => {}
    }
    tokio::spawn(asking);
    Ok(())
}
