//! Takes a task's turns one after another, on an agent that is started when needed and ended when idle.

use std::{fs, path::PathBuf, sync::Arc, time::Duration};

use alcove_api::{
    AgentProblem, ProblemKind, ReplyRewrite, RunStatus, Sender, TaskAgent, TaskEntry, TaskMessage,
};
use alcove_conversation::{Agent, Recording, TurnOutcome, Update};
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use super::{Shared, Task, permissions::withdraw_requests, places::Place, queue::Turn};
use crate::{
    Host,
    agents::LentIdentity,
    subscriptions::{self, TurnEnd},
};

const IDLE_LIMIT: Duration = Duration::from_secs(5 * 60);
/// An agent that has not stopped by then is ended.
const STOP_LIMIT: Duration = Duration::from_secs(5);
/// The name that plugins' manuals use for the server.
const SERVER_NAME: &str = "cindy";

/// A running agent.
struct Live {
    agent: Agent,
    started_as: TaskAgent,
    model: Option<String>,
    session: String,
    remembers: bool,
    place: Place,
    _identity: Arc<LentIdentity>,
    _folder: Option<OwnFolder>,
}

/// A task's own folder, which is kept only if something was put there.
struct OwnFolder(PathBuf);

impl Drop for OwnFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}

struct Runner<'a> {
    host: &'a Arc<Host>,
    task: &'a Arc<Task>,
    transcript: &'a Shared,
    live: Option<Live>,
}

impl Host {
    pub(super) async fn run_task(self: &Arc<Self>, task: &Arc<Task>, transcript: &Shared) {
        let mut runner = Runner { host: self, task, transcript, live: None };
        loop {
            if let Some((turn, message)) = task.next_turn(transcript) {
                runner.take_turn(turn, message).await;
            } else if !runner.linger().await {
                runner.live = None;
                if task.retire_runner() {
                    return;
                }
            }
        }
    }

    /// What an agent is told beside a message that begins with a plugin's `$command`.
    fn command_note(&self, text: &str) -> Option<String> {
        let word =
            text.trim_start().strip_prefix(['$', '＄', '¥', '￥'])?.split(char::is_whitespace).next()?;
        let commands = self.plugin_commands();
        let named = commands.iter().find(|known| known.command.to_lowercase() == word.to_lowercase())?;
        let plugin = self.plugins.get(named.plugin.id.as_str())?;
        let tools = plugin.manifest().tools.iter().map(|tool| tool.name.as_str());
        let tools: Vec<_> = tools.filter(|tool| plugin.may(&format!("tool:{tool}"))).collect();
        Some(format!(
            "[Alcove] This message begins with the command of the plugin {id}, so use that plugin for it: call \
             the tool ghost_call of the MCP server {SERVER_NAME} with the ghost_id {id}. The plugin's tools are \
             {tools:?}, and ghost_info describes them.",
            id = plugin.id()
        ))
    }
}

impl Runner<'_> {
    /// Keeps an idle agent for the next message. False when it is time to end it.
    async fn linger(&mut self) -> bool {
        let mut recording = Recording::default();
        let Some(live) = self.live.as_mut().filter(|live| is_wanted(self.host, self.task, live)) else {
            return false;
        };
        let stays = loop {
            if recording.is_too_long() {
                break false;
            }
            tokio::select! {
                () = self.task.stirred.notified() => break true,
                () = sleep(IDLE_LIMIT) => break false,
                () = live.place.wanted() => break false,
                update = live.agent.next() => match update {
                    Update::Progress(progress) => {
                        recording.record(&mut self.transcript.lock(), progress);
                        self.host.transcript_changed(self.task);
                    }
                    Update::Permission(request) => request.answer(None),
                    Update::TurnEnded(_) => {}
                    Update::Gone(_) => break false,
                },
            }
        };
        recording.finish(&mut self.transcript.lock());
        stays
    }

    async fn take_turn(&mut self, turn: Turn, message: TaskMessage) {
        let (host, task, setup) = (self.host, self.task, self.task.record().setup);
        task.apply_mode();
        host.transcript_changed(task);
        // An automatic update of the plugin waits for its turn to end.
        let _busy = match &message.from {
            Sender::Plugin { plugin, .. } => {
                host.plugins.get(plugin.id.as_str()).map(|from| from.live.activity.begin())
            }
            _ => None,
        };
        let by_user = matches!(message.from, Sender::User);
        let agent = setup.agent.as_deref().unwrap_or_default();
        let published = host.begin_turn(task.id, agent, setup.model.as_deref(), by_user);
        let mut recording = Recording::default();
        let prepared = turn.stop.run_until_cancelled(self.prepare(&message.from)).await;
        let outcome = match prepared {
            None => TurnOutcome::Cancelled,
            Some(Err(problem)) => TurnOutcome::Failed(problem),
            Some(Ok(live)) => self.converse(live, &message, &turn.stop, &published, &mut recording).await,
        };
        withdraw_requests(task, self.transcript);
        let answer = recording.finish(&mut self.transcript.lock());
        let unsaved =
            self.transcript.lock().take_fault().map(|fault| AgentProblem::new(ProblemKind::NotSaved, fault));
        let (ending, end) = match (outcome, unsaved) {
            (_, Some(problem)) | (TurnOutcome::Failed(problem), _) => {
                ((RunStatus::Failed, Some(problem)), TurnEnd::Error)
            }
            (TurnOutcome::Cancelled, _) => ((RunStatus::Cancelled, None), TurnEnd::Interrupted),
            (TurnOutcome::Completed, _) => ((RunStatus::Completed, None), TurnEnd::Completed),
        };
        let reply = answer.filter(|_| by_user && ending.0 == RunStatus::Completed);
        published.end(end);
        host.finish_turn(task, self.transcript, turn.index, ending, answer).await;
        if let Some(index) = reply {
            tokio::spawn(offer_to_hooks(
                host.clone(),
                task.clone(),
                self.transcript.clone(),
                index,
                setup.model,
            ));
        }
    }

    /// The agent that is to take the turn: the running one, if it is still the right one.
    async fn prepare(&mut self, from: &Sender) -> Result<Live, AgentProblem> {
        let (host, task) = (self.host, self.task);
        // From here on, losing the permission stops the turn.
        if let Sender::Plugin { plugin, permission } = from {
            let permit = host.permit(&plugin.id, permission);
            drop(permit.map_err(|refusal| AgentProblem::new(ProblemKind::NotAllowed, refusal))?);
        }
        if let Some(live) = self.live.take().filter(|live| is_wanted(host, task, live)) {
            return Ok(live);
        }
        let place = host.take_place(from).await;
        let (record, folder) = (task.record(), task.folder());
        let started_as = host.tasks.agents.resolve(record.setup.agent.as_deref());
        let started_as = started_as.map_err(|_| AgentProblem::new(ProblemKind::NoAgent, ""))?;
        let own_folder = record.setup.workdir.is_none().then(|| OwnFolder(folder.clone()));
        let usable =
            if own_folder.is_some() { fs::create_dir_all(&folder) } else { folder.read_dir().map(drop) };
        usable.map_err(|error| {
            AgentProblem::new(ProblemKind::NotStarted, format!("{}: {error}", folder.display()))
        })?;

        let identity = Arc::new(host.lend_identity(&started_as.name, task.id, task.mode()));
        task.work.lock().identity = Arc::downgrade(&identity);
        let mut server = identity.server();
        server.args.extend(["--workdir".to_owned(), folder.display().to_string()]);
        let mut agent = Agent::start(&started_as.command, &folder, &host.options.environment).await?;
        let (earlier, model) = (record.agent_session.as_deref(), record.setup.model);
        let opened = agent.open(&folder, Some((SERVER_NAME, &server)), earlier, model.as_deref()).await?;
        host.note_models(&started_as, opened.models);
        let (session, remembers) = (opened.session, opened.resumed);
        Ok(Live {
            agent,
            started_as,
            model,
            session,
            remembers,
            place,
            _identity: identity,
            _folder: own_folder,
        })
    }

    /// Sends the message and follows the turn. The agent is kept only if it ends the turn itself.
    async fn converse(
        &mut self,
        mut live: Live,
        message: &TaskMessage,
        stop: &CancellationToken,
        published: &subscriptions::Turn,
        recording: &mut Recording,
    ) -> TurnOutcome {
        let (host, task, transcript) = (self.host, self.task, self.transcript);
        let recap = if live.remembers { None } else { transcript.lock().recap() };
        let note = host.command_note(&message.text);
        live.agent.prompt(recap.into_iter().chain([message.text.clone()]).chain(note));
        live.remembers = true;
        let noted = host.change_task(task, |record| {
            if record.setup.agent.as_ref() == Some(&live.started_as.name) && record.setup.model == live.model
            {
                record.agent_session = Some(live.session.clone());
            }
            Ok(())
        });
        noted.await.unwrap_or_else(crate::warn);
        let mut deadline = None;
        let outcome = loop {
            tokio::select! {
                biased;
                () = stop.cancelled(), if deadline.is_none() => {
                    live.agent.cancel();
                    withdraw_requests(task, transcript);
                    deadline = Some(Instant::now() + STOP_LIMIT);
                }
                () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => {
                    return TurnOutcome::Cancelled;
                }
                update = live.agent.next() => match update {
                    Update::Progress(progress) => {
                        published.set_thinking(progress.is_thought());
                        recording.record(&mut transcript.lock(), progress);
                    }
                    Update::Permission(request) if deadline.is_some() => request.answer(None),
                    Update::Permission(request) => host.take_request(task, transcript, recording, published, request),
                    Update::TurnEnded(outcome) => break outcome,
                    Update::Gone(_) if deadline.is_some() => return TurnOutcome::Cancelled,
                    Update::Gone(problem) => return TurnOutcome::Failed(problem),
                },
            }
            host.transcript_changed(task);
            if recording.is_too_long() {
                return TurnOutcome::Failed(AgentProblem::new(ProblemKind::TooLong, ""));
            }
        };
        // An agent may read its credentials only when it starts.
        if !matches!(&outcome, TurnOutcome::Failed(problem) if problem.kind == ProblemKind::SignIn) {
            self.live = Some(live);
        }
        match outcome {
            TurnOutcome::Failed(_) if deadline.is_some() => TurnOutcome::Cancelled,
            outcome => outcome,
        }
    }
}

/// Whether the task still exists, with the agent and model that this one was started as.
fn is_wanted(host: &Host, task: &Task, live: &Live) -> bool {
    let record = task.record();
    let agent = host.tasks.agents.resolve(record.setup.agent.as_deref());
    let (name, command) = (&live.started_as.name, &live.started_as.command);
    !record.deleted
        && record.setup.model == live.model
        && agent.is_ok_and(|agent| agent.name == *name && agent.command == *command)
}

async fn offer_to_hooks(
    host: Arc<Host>,
    task: Arc<Task>,
    transcript: Shared,
    index: u32,
    model: Option<String>,
) {
    let Some(TaskEntry::Reply { text, .. }) = transcript.lock().get(index).cloned() else { return };
    let verdict = host.hook_reply(task.id, text, model.as_deref()).await;
    if task.is_deleted() {
        host.forget_cards(task.id);
    } else if !verdict.by.is_empty() {
        transcript.lock().change(index, |entry| {
            if let TaskEntry::Reply { rewrite, .. } = entry {
                *rewrite = Some(ReplyRewrite { by: verdict.by, text: verdict.text, card: verdict.card });
            }
        });
        host.transcript_changed(&task);
    }
}
