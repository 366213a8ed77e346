//! What was said and done in a task.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{AgentProblem, Markdown, PluginName};

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TranscriptPage {
    pub entries: Vec<ShownEntry>,
    pub version: u64,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct ShownEntry {
    /// Counts from 0.
    pub index: u32,
    /// Milliseconds since the epoch. Entries are read in this order.
    pub at: u64,
    pub entry: TaskEntry,
    /// A reply's text, parsed.
    pub markdown: Vec<Markdown>,
    /// What a plugin made of that text, parsed.
    pub rewritten: Option<Vec<Markdown>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum TaskEntry {
    Message(TaskMessage),
    Reply {
        text: String,
        rewrite: Option<ReplyRewrite>,
    },
    Thought {
        text: String,
    },
    Tool(ToolUse),
    Plan {
        steps: Vec<PlanStep>,
    },
    /// The agent asks leave to use a tool.
    Permission {
        title: String,
        input: String,
        options: Vec<AgentOption>,
        outcome: PermissionOutcome,
    },
    /// How the turn of the message with this index ended, if not well. With no problem, it was stopped.
    Ending {
        message: u32,
        problem: Option<AgentProblem>,
    },
}

/// A message to the agent, and what came of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
pub struct TaskMessage {
    pub text: String,
    pub from: Sender,
    /// What the user typed, if a plugin changed it.
    pub original: Option<String>,
    pub rewritten_by: Vec<PluginName>,
    pub status: RunStatus,
    pub request_key: Option<String>,
    pub agent: String,
    pub model: Option<String>,
    pub accepted_at: u64,
    pub completed_at: Option<u64>,
    /// The index of the turn's last reply.
    pub answer: Option<u32>,
    pub problem: Option<AgentProblem>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Sender {
    #[default]
    User,
    Schedule,
    /// `permission` is what the plugin must still hold when the turn starts.
    Plugin {
        plugin: PluginName,
        permission: String,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum RunStatus {
    #[default]
    Queued,
    Running,
    Stopping,
    Completed,
    Failed,
    Cancelled,
    /// Alcove ended first.
    Interrupted,
}

impl RunStatus {
    pub fn is_over(self) -> bool {
        !matches!(self, Self::Queued | Self::Running | Self::Stopping)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct ReplyRewrite {
    pub by: Vec<PluginName>,
    pub text: Option<String>,
    /// The id of a card that stands in for the reply.
    pub card: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct ToolUse {
    pub title: String,
    pub status: StepStatus,
    /// Whether the agent says that it edits, moves or deletes files, or runs a command.
    pub writes: bool,
    pub input: String,
    pub output: String,
    /// The files of the media store that its result asks to have shown.
    pub pictures: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct PlanStep {
    pub text: String,
    pub status: StepStatus,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum StepStatus {
    #[default]
    Pending,
    Running,
    Done,
    Failed,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct AgentOption {
    pub id: String,
    pub name: String,
    pub allows: bool,
    /// The agent will remember the answer.
    pub lasting: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum PermissionOutcome {
    Waiting,
    Chosen { option: String },
    FullAccess,
    ReadOnly,
    NobodyToAsk,
    Withdrawn,
}
