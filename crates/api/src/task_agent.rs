//! The programs that run tasks, and what can go wrong with one.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// What any client may ask about the agents that run tasks.
#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum TaskAgentRequest {
    /// `TaskAgents`. A terminal gives its own `PATH`, which the host may not share.
    List {
        search_path: Option<String>,
    },
    /// Waits for the user. With no command, `name` is a preset's. Naming an agent again replaces its command.
    Add {
        name: String,
        command: Vec<String>,
        search_path: Option<String>,
    },
    Remove {
        name: String,
    },
    MakeDefault {
        name: String,
    },
    /// `AgentCheck`, after starting the agent and opening a conversation in which nothing is said.
    Check {
        name: String,
    },
}

/// A program that speaks the Agent Client Protocol.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct TaskAgent {
    pub name: String,
    pub command: Vec<String>,
    /// What it offered when it last ran.
    #[serde(default)]
    pub models: Vec<AgentModel>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct AgentModel {
    pub id: String,
    pub name: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct TaskAgents {
    /// The first is the default.
    pub added: Vec<TaskAgent>,
    /// Presets that are installed on this machine, and not added.
    pub found: Vec<TaskAgent>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct AgentCheck {
    /// How the agent named itself in the handshake; nothing if it did not get that far.
    pub greeting: Option<String>,
    pub problem: Option<AgentProblem>,
}

/// Why an agent did not do its work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct AgentProblem {
    pub kind: ProblemKind,
    /// The agent's or the system's own words.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum ProblemKind {
    NoAgent,
    NotStarted,
    Silent,
    SignIn,
    Exited,
    NoModel,
    Failed,
    Refused,
    TooLong,
    NotSaved,
    NotAllowed,
}

impl AgentProblem {
    pub fn new(kind: ProblemKind, detail: impl ToString) -> Self {
        Self { kind, detail: detail.to_string() }
    }
}

impl std::fmt::Display for AgentProblem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let summary = match self.kind {
            ProblemKind::NoAgent => "The task's agent has been removed from Alcove.",
            ProblemKind::NotStarted => "The agent's program did not start.",
            ProblemKind::Silent => "The agent did not answer. Check that its command starts it in ACP mode.",
            ProblemKind::SignIn => {
                "The agent is not signed in. Sign in with its own program, then try again."
            }
            ProblemKind::Exited => "The agent's program ended unexpectedly.",
            ProblemKind::NoModel => "The agent does not offer the chosen model.",
            ProblemKind::Failed => "The agent reported an error.",
            ProblemKind::Refused => "The agent declined to go on.",
            ProblemKind::TooLong => "The reply reached a limit and was cut short.",
            ProblemKind::NotSaved => "The conversation could not be saved.",
            ProblemKind::NotAllowed => "The plugin may no longer set an agent to work.",
        };
        write!(f, "{summary}{}{}", if self.detail.is_empty() { "" } else { "\n" }, self.detail)
    }
}
