//! Tasks: conversations that Alcove holds with the user's own agent.

use std::path::PathBuf;

use alcove_contract::PluginId;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{AgentMode, PluginName, Schedule, SchedulePlan, TaskAgent};

/// What only the window may ask about tasks.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum TaskRequest {
    /// `TaskOverview`.
    Overview,
    /// `line` is split as a shell would, and nothing in it is expanded.
    AddAgent {
        name: String,
        line: String,
    },
    /// `Sent`. Starts a task with its first message.
    Start {
        setup: TaskSetup,
        text: String,
    },
    /// `Sent`.
    Send {
        id: String,
        text: String,
    },
    /// Sends again a message whose turn did not finish.
    Retry {
        id: String,
        index: u32,
    },
    /// Ends the turn under way, and those that wait.
    Stop {
        id: String,
    },
    /// Answers the agent's request in the entry `index`.
    Choose {
        id: String,
        index: u32,
        option: String,
    },
    /// A task keeps its folder.
    Configure {
        id: String,
        title: String,
        setup: TaskSetup,
    },
    Delete {
        id: String,
    },
    /// The user has turned to this task.
    Visit {
        id: String,
    },
    /// `TranscriptPage`: the latest entries, or those before an index.
    Entries {
        id: String,
        before: Option<u32>,
    },
    /// `TranscriptPage`: what has changed since a version.
    Changes {
        id: String,
        since: u64,
    },
    /// Waits for the user.
    OpenLink {
        url: String,
    },
    /// `Option<TaskSetup>`: nothing for a plugin that can start no task.
    PluginSetup {
        id: PluginId,
    },
    SetPluginSetup {
        id: PluginId,
        setup: TaskSetup,
    },
    /// With no id, it is a new one.
    SaveSchedule {
        id: Option<String>,
        plan: SchedulePlan,
    },
    RunSchedule {
        id: String,
    },
    DeleteSchedule {
        id: String,
    },
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum TaskQuestion {
    AddAgent {
        name: String,
        command: String,
    },
    /// A plugin wants a task in this folder. With none, it is confirmed with `Answer::Folder`.
    Workspace {
        folder: Option<String>,
    },
    /// A form that a plugin has filled in. The answer only closes it: the window saves the schedule itself.
    Schedule {
        plan: Box<SchedulePlan>,
    },
    OpenLink {
        url: String,
    },
}

/// Who does a task, where, and how freely. Whatever is absent is the default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct TaskSetup {
    pub agent: Option<String>,
    pub model: Option<String>,
    pub mode: AgentMode,
    pub workdir: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct TaskOverview {
    /// The most recently used first.
    pub tasks: Vec<TaskSummary>,
    pub agents: Vec<TaskAgent>,
    pub schedules: Vec<Schedule>,
    pub commands: Vec<PluginCommand>,
    /// A task that the window is to turn to. It is given once.
    pub show: Option<String>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TaskSummary {
    pub id: String,
    pub title: String,
    pub state: TaskState,
    pub updated_at: u64,
    /// The plugin that it came from. Such a task never has full access.
    pub plugin: Option<PluginName>,
    pub setup: TaskSetup,
    /// Where the agent works: `setup.workdir`, or a folder of the task's own.
    pub folder: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum TaskState {
    Idle,
    Working,
    /// For the user's answer.
    Waiting,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct PluginCommand {
    pub command: String,
    pub plugin: PluginName,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Sent {
    Accepted { id: String },
    Blocked { by: PluginName, reason: String },
}
