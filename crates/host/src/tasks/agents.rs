//! The programs that the user has chosen to run tasks. They run with the user's own rights.

use std::sync::Arc;

use alcove_api::{
    AgentCheck, AgentModel, Event, Failure, Question, TaskAgent, TaskAgentRequest, TaskAgents, TaskQuestion,
};
use alcove_contract::{quote, text};
use alcove_conversation::{Agent, locate, presets};
use alcove_store::{Document, Profile};
use parking_lot::Mutex;

use crate::{
    Host, Session,
    failure::FromStore,
    requests::{Reply, reply},
};

const MAX_NAME: usize = 64;
const MAX_COMMAND: usize = 4096;
/// The code that plugins know for a host that cannot run a task yet.
pub(super) const HOST_NOT_READY: &str = "HOST_NOT_READY";

pub(super) struct TaskAgentList {
    document: Document<Vec<TaskAgent>>,
    /// The first is the default.
    list: Mutex<Vec<TaskAgent>>,
}

impl TaskAgentList {
    pub fn load(profile: &Profile) -> Self {
        let document = profile.document("task-agents");
        let list = document.read().inspect_err(|error| crate::warn(error)).ok().flatten().unwrap_or_default();
        Self { document, list: Mutex::new(list) }
    }

    pub fn all(&self) -> Vec<TaskAgent> {
        self.list.lock().clone()
    }

    /// The agent with this name, or the default one.
    pub fn resolve(&self, name: Option<&str>) -> Result<TaskAgent, Failure> {
        let list = self.list.lock();
        list.iter().find(|agent| name.is_none_or(|name| agent.name == name)).cloned().ok_or_else(|| {
            let what = name.map_or("No agent is set up for tasks".to_owned(), |name| {
                format!("No agent for tasks is named {}", quote(name))
            });
            let advice = "The user can add one on Alcove's Tasks screen, or with `alcove agent add`.";
            Failure::new(HOST_NOT_READY, format!("{what}. {advice}"))
        })
    }
}

impl Host {
    pub(crate) async fn task_agent_request(
        self: &Arc<Self>,
        session: &Session,
        request: TaskAgentRequest,
    ) -> Reply {
        let named = |name: &str| {
            self.tasks.agents.resolve(Some(name)).map_err(|failure| Failure::invalid(failure.message))
        };
        match request {
            TaskAgentRequest::List { search_path } => {
                let (added, mut found) = (self.tasks.agents.all(), presets(search_path.as_deref()));
                found.retain(|preset| {
                    !added.iter().any(|agent| agent.name == preset.name || agent.command == preset.command)
                });
                reply(TaskAgents { added, found })
            }
            TaskAgentRequest::Add { name, command, search_path } => {
                reply(self.add_task_agent(session, &name, command, search_path.as_deref()).await?)
            }
            TaskAgentRequest::Remove { name } => {
                named(&name)?;
                self.change_task_agents(|list| list.retain(|agent| agent.name != name))?;
                self.audit("task-agent-removed", "").field("agent", &name).record();
                for task in self.tasks_where(|record| record.setup.agent.as_ref() == Some(&name)).await {
                    self.stop_task(&task);
                    task.stirred.notify_one();
                }
                reply(())
            }
            TaskAgentRequest::MakeDefault { name } => {
                named(&name)?;
                reply(self.change_task_agents(|list| list.sort_by_key(|agent| agent.name != name))?)
            }
            TaskAgentRequest::Check { name } => reply(self.check_task_agent(named(&name)?).await?),
        }
    }

    pub(super) async fn add_task_agent(
        &self,
        session: &Session,
        name: &str,
        mut command: Vec<String>,
        search_path: Option<&str>,
    ) -> Result<(), Failure> {
        let mut name = text::one_line(name).trim().to_owned();
        if !(1..=MAX_NAME).contains(&text::length(&name)) {
            return Err(Failure::invalid(format!("An agent's name has 1 to {MAX_NAME} characters.")));
        }
        if command.is_empty() {
            let preset =
                presets(search_path).into_iter().find(|preset| preset.name.eq_ignore_ascii_case(&name));
            TaskAgent { name, command, .. } = preset.ok_or_else(|| {
                Failure::invalid(format!(
                    "No preset named {} is installed. Give the agent's command.",
                    quote(&name)
                ))
            })?;
        }
        let program = locate(&command[0], search_path).and_then(|path| path.to_str().map(str::to_owned));
        command[0] = program.ok_or_else(|| {
            Failure::invalid(format!(
                "The program {} was not found. Install it, or give its full path.",
                quote(&command[0])
            ))
        })?;
        let line = shlex::try_join(command.iter().map(String::as_str)).ok();
        let line = line
            .filter(|line| line.len() <= MAX_COMMAND && text::one_line(line) == *line)
            .ok_or_else(|| {
                Failure::invalid(format!(
                    "A command is one line of up to {MAX_COMMAND} bytes, with no control characters."
                ))
            })?;
        let question = TaskQuestion::AddAgent { name: name.clone(), command: line };
        self.confirm(session, None, Question::Task { question }).await?;
        let added = TaskAgent { name: name.clone(), command, models: Vec::new() };
        self.change_task_agents(|list| match list.iter_mut().find(|agent| agent.name == name) {
            Some(agent) => *agent = added,
            None => list.push(added),
        })?;
        self.audit("task-agent-added", "").field("agent", name).record();
        Ok(())
    }

    async fn check_task_agent(&self, agent: TaskAgent) -> Result<AgentCheck, Failure> {
        let folder = tempfile::tempdir().map_err(Failure::internal)?;
        let mut process = match Agent::start(&agent.command, folder.path(), &self.options.environment).await {
            Ok(process) => process,
            Err(problem) => return Ok(AgentCheck { greeting: None, problem: Some(problem) }),
        };
        let opened = process.open(folder.path(), None, None, None).await;
        let problem = opened.map(|opened| self.note_models(&agent, opened.models)).err();
        Ok(AgentCheck { greeting: Some(process.greeting()), problem })
    }

    pub(super) fn note_models(&self, agent: &TaskAgent, models: Vec<AgentModel>) {
        if agent.models != models {
            let noted = self.change_task_agents(|list| {
                if let Some(listed) = list.iter_mut().find(|listed| *listed == agent) {
                    listed.models = models;
                }
            });
            noted.unwrap_or_else(crate::warn);
        }
    }

    fn change_task_agents(&self, change: impl FnOnce(&mut Vec<TaskAgent>)) -> Result<(), Failure> {
        let TaskAgentList { document, list } = &self.tasks.agents;
        let mut list = list.lock();
        let mut changed = document.read().or_failure()?.unwrap_or_default();
        change(&mut changed);
        document.write(&changed).or_failure()?;
        *list = changed;
        self.emit(Event::TasksChanged);
        Ok(())
    }
}
