//! How plugins set an agent to work. Their tasks are in the user's list, and use the user's setting for them.

mod errand;
mod managed;
mod models;
mod run;
mod suggestions;

use std::sync::Arc;

use alcove_api::{AgentProblem, Failure, Sender, TaskMessage, TaskSetup, code};
use alcove_contract::text;
use alcove_store::Document;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

pub(crate) use self::{
    errand::errand,
    managed::manage,
    run::run,
    suggestions::{schedule, workspace},
};
use super::{Record, Task, agents::HOST_NOT_READY, places::Share, title_from};
use crate::{
    Host, bridge::Denial, failure::FromStore, gate::Reason, interactions::invalid, plugin::Plugin,
    uninterrupted,
};

/// Tasks that one plugin may have in the user's list.
const MAX_TASKS: usize = 1000;
/// Its messages that may be running or waiting, in all tasks. Each such task keeps a file open.
const MAX_UNFINISHED: usize = 64;
const MAX_JSON: usize = 65_536;

/// What lasts from a plugin's install to its removal, while the host runs.
#[derive(Default)]
pub(crate) struct PluginTasks {
    /// Held from finding that a key is new until what it names is stored.
    claiming: tokio::sync::Mutex<()>,
    /// Held during a `cindy.agent.run`.
    running: tokio::sync::Mutex<()>,
    /// Whether the user has been asked to approve `cindy.tasks`.
    asked: tokio::sync::Mutex<bool>,
    pub(super) places: Share,
    jobs: Mutex<errand::Jobs>,
    setting: Mutex<Option<Setting>>,
}

/// Erased when the plugin is uninstalled.
#[derive(Clone, Serialize, Deserialize)]
struct Setting {
    owner: Uuid,
    setup: TaskSetup,
}

impl Host {
    fn setting_document(&self, plugin: &Plugin) -> Document<Setting> {
        self.profile.plugin_document(plugin.id(), "tasks")
    }

    fn task_setting(&self, plugin: &Plugin) -> Result<Setting, Failure> {
        let (mut known, document) = (plugin.live.tasks.setting.lock(), self.setting_document(plugin));
        if known.is_none() {
            *known = document.read().or_failure()?;
        }
        if let Some(setting) = &*known {
            return Ok(setting.clone());
        }
        let first = Setting { owner: Uuid::new_v4(), setup: TaskSetup::default() };
        document.write(&first).or_failure()?;
        Ok(known.insert(first).clone())
    }

    pub(super) fn plugin_setup(&self, plugin: &Plugin) -> Result<Option<TaskSetup>, Failure> {
        let starts_tasks = plugin.manifest().agent.is_some() || plugin.manifest().flags.workspace;
        starts_tasks.then(|| Ok(self.task_setting(plugin)?.setup)).transpose()
    }

    /// Applies to the tasks that the plugin starts from now on.
    pub(super) fn set_plugin_setup(&self, plugin: &Plugin, setup: TaskSetup) -> Result<(), Failure> {
        let setting = Setting { setup: self.vet_setup(setup, true)?, ..self.task_setting(plugin)? };
        let mut known = plugin.live.tasks.setting.lock();
        self.setting_document(plugin).write(&setting).or_failure()?;
        *known = Some(setting);
        Ok(())
    }

    async fn create_task_for(
        self: &Arc<Self>,
        plugin: &Plugin,
        record: Record,
    ) -> Result<Arc<Task>, Failure> {
        let name = self.name_of(plugin);
        let is_its = |record: &Record| record.plugin.as_ref().is_some_and(|from| from.id == name.id);
        if self.tasks_where(is_its).await.len() >= MAX_TASKS {
            let why = format!("The plugin has {MAX_TASKS} tasks. The user must delete some first.");
            return Err(self.refuse(name.id.as_str(), Reason::OverLimit, why).record().into());
        }
        let title =
            Some(title_from(&record.title)).filter(|title| !title.is_empty()).unwrap_or(name.name.clone());
        let (host, record) = (self.clone(), Record { title, plugin: Some(name), ..record });
        uninterrupted(async move { host.create_task(Uuid::new_v4(), record).await }).await
    }

    /// Gives the message's index.
    async fn send_for(
        self: &Arc<Self>,
        plugin: &Plugin,
        permission: &str,
        task: &Arc<Task>,
        (text, request_key): (String, Option<String>),
    ) -> Result<u32, Failure> {
        let tasks = self.tasks_where(|_| true).await;
        if tasks.iter().map(|task| task.unfinished_from(plugin.id())).sum::<usize>() >= MAX_UNFINISHED {
            let why = format!("The plugin has {MAX_UNFINISHED} unfinished messages. Let some finish first.");
            let refusal = self.refuse(plugin.id().as_str(), Reason::OverLimit, why).record();
            return Err(Failure::new(code::BUSY, refusal));
        }
        let from = Sender::Plugin { plugin: self.name_of(plugin), permission: permission.to_owned() };
        let index =
            self.enqueue(task, TaskMessage { text, from, request_key, ..TaskMessage::default() }).await?;
        self.audit("task-turn", plugin.id().as_str()).field("uses", permission).record();
        Ok(index)
    }
}

/// The host's failure, under one of the codes that plugins expect.
fn denial(failure: Failure) -> Denial {
    let known = [HOST_NOT_READY, code::PERMISSION_DENIED, code::INTERNAL];
    let known = known.into_iter().find(|code| *code == failure.error_code);
    Denial::new(known.unwrap_or("SESSION_UNAVAILABLE"), failure)
}

/// The detail is for the user alone: an agent's command line and last words may hold keys and paths.
fn without_detail(problem: &AgentProblem) -> String {
    AgentProblem::new(problem.kind, "").to_string()
}

fn check_length(field: &str, value: &str, min: usize, max: usize) -> Result<(), Failure> {
    let fits = text::length(value) <= max && text::trim(value).len() >= min;
    if fits { Ok(()) } else { Err(Failure::invalid(format!("{field} must have {min} to {max} characters."))) }
}

fn json_text(field: &str, value: &Value) -> Result<String, Denial> {
    let json = value.to_string();
    check_length(&format!("The JSON of {field}"), &json, 1, MAX_JSON).map(|()| json).map_err(invalid)
}
