//! What the Tasks screen asks for.

use std::{cmp::Reverse, sync::Arc};

use alcove_api::{
    Answer, Asker, Failure, PluginCommand, Question, Sender, Sent, TaskMessage, TaskOverview, TaskQuestion,
    TaskRequest, TaskSetup, TaskSummary,
};
use alcove_contract::text;
use url::Url;
use uuid::Uuid;

use super::{Record, title_from};
use crate::{
    Host, Session, blocking,
    requests::{Reply, reply},
    subscriptions::{SessionEvent, UserVerdict},
};

const MAX_MESSAGE: usize = 200_000;

/// Where the user's message goes.
enum Target {
    New(TaskSetup),
    Task(String),
}

impl Host {
    pub(crate) async fn task_request(self: &Arc<Self>, session: &Session, request: TaskRequest) -> Reply {
        match request {
            TaskRequest::Overview => reply(self.task_overview().await),
            TaskRequest::AddAgent { name, line } => {
                let command = shlex::split(&line)
                    .ok_or_else(|| Failure::invalid("The command has an unclosed quote."))?;
                reply(self.add_task_agent(session, &name, command, None).await?)
            }
            TaskRequest::Start { setup, text } => reply(self.send_typed(Target::New(setup), text).await?),
            TaskRequest::Send { id, text } => reply(self.send_typed(Target::Task(id), text).await?),
            TaskRequest::Retry { id, index } => {
                let task = self.task(&id).await?;
                let before = self.transcript_of(&task).await?.lock().message(index).cloned();
                let TaskMessage { text, from, original, rewritten_by, .. } =
                    before.ok_or_else(|| Failure::invalid("The task has no such message."))?;
                let again = TaskMessage { text, from, original, rewritten_by, ..TaskMessage::default() };
                reply(self.enqueue(&task, again).await.map(drop)?)
            }
            TaskRequest::Stop { id } => {
                self.stop_task(&self.task(&id).await?);
                reply(())
            }
            TaskRequest::Choose { id, index, option } => {
                reply(self.answer_agent(&self.task(&id).await?, index, option).await?)
            }
            TaskRequest::Configure { id, title, setup } => {
                let task = self.task(&id).await?;
                let configured = self.change_task(&task, |record| {
                    let TaskSetup { agent, model, mode, .. } = setup;
                    // The agent that it has may have been removed.
                    let new_agent = agent.filter(|agent| record.setup.agent.as_ref() != Some(agent));
                    let asked = TaskSetup { agent: new_agent, model, mode, workdir: None };
                    let TaskSetup { agent, model, mode, .. } =
                        self.vet_setup(asked, record.plugin.is_some())?;
                    record.setup.agent = agent.or(record.setup.agent.take());
                    (record.setup.model, record.setup.mode) = (model, mode);
                    if let title = title_from(&title)
                        && !title.is_empty()
                    {
                        record.title = title;
                    }
                    Ok(())
                });
                reply(configured.await?)
            }
            TaskRequest::Delete { id } => reply(self.delete_task(&self.task(&id).await?).await?),
            TaskRequest::Visit { id } => {
                let task = self.task(&id).await?;
                if let Record { plugin: None, setup, .. } = task.record() {
                    self.publish_session(task.id, SessionEvent::Switched, setup.workdir.as_deref());
                }
                reply(())
            }
            TaskRequest::Entries { id, before } => {
                let transcript = self.transcript_of(&*self.task(&id).await?).await?;
                blocking(move || reply(transcript.lock().page(before))).await
            }
            TaskRequest::Changes { id, since } => {
                let transcript = self.transcript_of(&*self.task(&id).await?).await?;
                blocking(move || reply(transcript.lock().changes(since))).await
            }
            TaskRequest::OpenLink { url } => reply(self.open_link_in_reply(&url).await?),
            TaskRequest::PluginSetup { id } => reply(self.plugin_setup(&*self.installed(id.as_str())?)?),
            TaskRequest::SetPluginSetup { id, setup } => {
                reply(self.set_plugin_setup(&*self.installed(id.as_str())?, setup)?)
            }
            TaskRequest::SaveSchedule { id, plan } => reply(self.save_schedule(id, plan)?),
            TaskRequest::RunSchedule { id } => reply(self.run_schedule_now(&id).await?),
            TaskRequest::DeleteSchedule { id } => reply(self.delete_schedule(&id)?),
        }
    }

    async fn task_overview(&self) -> TaskOverview {
        let tasks = self.tasks_where(|record| !record.deleted).await.into_iter().map(|task| {
            let Record { title, updated_at, plugin, setup, .. } = task.record();
            let (id, state, folder) = (task.id.to_string(), task.state(), task.folder());
            TaskSummary { id, title, state, updated_at, plugin, setup, folder }
        });
        let mut tasks: Vec<_> = tasks.collect();
        tasks.sort_by(|a, b| (Reverse(a.updated_at), &a.id).cmp(&(Reverse(b.updated_at), &b.id)));
        TaskOverview {
            tasks,
            agents: self.tasks.agents.all(),
            schedules: self.tasks.schedules.all(),
            commands: self.plugin_commands(),
            show: self.tasks.to_show.lock().take().map(|id| id.to_string()),
        }
    }

    pub(super) fn plugin_commands(&self) -> Vec<PluginCommand> {
        let commands = self.plugins.all().into_iter().filter_map(|plugin| {
            let command = text::printable(plugin.manifest().command.as_ref()?);
            plugin
                .may(&format!("command:{command}"))
                .then(|| PluginCommand { command, plugin: self.name_of(&plugin) })
        });
        commands.collect()
    }

    /// A message that a hook blocks is not stored, and starts no task.
    async fn send_typed(self: &Arc<Self>, target: Target, typed: String) -> Result<Sent, Failure> {
        if typed.trim().is_empty() || text::length(&typed) > MAX_MESSAGE {
            return Err(Failure::invalid(format!("A message has 1 to {MAX_MESSAGE} characters.")));
        }
        let (task, setup) = match target {
            Target::New(setup) => (None, setup),
            Target::Task(id) => self.task(&id).await.map(|task| (Some(task.clone()), task.record().setup))?,
        };
        let id = task.as_ref().map_or_else(Uuid::new_v4, |task| task.id);
        let (text, rewritten_by) =
            match self.hook_user_message(id, typed.clone(), setup.model.as_deref()).await {
                UserVerdict::Send { text, rewritten_by } => (text, rewritten_by),
                UserVerdict::Blocked { by, reason } => return Ok(Sent::Blocked { by, reason }),
            };
        let task = match task {
            Some(task) => task,
            None => {
                self.create_task(id, Record { title: title_from(&text), setup, ..Record::default() }).await?
            }
        };
        let original = (text != typed).then_some(typed);
        let message =
            TaskMessage { text, from: Sender::User, original, rewritten_by, ..TaskMessage::default() };
        self.enqueue(&task, message).await?;
        Ok(Sent::Accepted { id: id.to_string() })
    }

    async fn open_link_in_reply(&self, url: &str) -> Result<(), Failure> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| Failure::invalid("That link is not the address of a web page."))?;
        let question = Question::Task { question: TaskQuestion::OpenLink { url: url.to_string() } };
        if self.ask(None, Asker::Window, question).await? == Answer::Confirm {
            self.prompter.open_browser(&url).map_err(Failure::internal)?;
        }
        Ok(())
    }
}
