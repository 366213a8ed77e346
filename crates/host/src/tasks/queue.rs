//! A task's messages, from being accepted to the end of their turn. Locks go: work, then record or transcript.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Weak, atomic::Ordering},
};

use alcove_api::{
    AgentMode, AgentProblem, Event, Failure, ProblemKind, RunStatus, Sender, TaskEntry, TaskMessage,
    TaskState, code,
};
use alcove_contract::{PluginId, now_ms};
use tokio_util::sync::CancellationToken;

use super::{Shared, Task, no_such_task, permissions::Asking};
use crate::{Host, agents::LentIdentity, blocking, uninterrupted};

const MAX_QUEUED: usize = 32;

#[derive(Default)]
pub(super) struct Work {
    queue: VecDeque<u32>,
    current: Option<Turn>,
    /// Held for as long as the task has a runner.
    transcript: Option<Shared>,
    /// The agent's open requests, by the index of their entry.
    pub asking: HashMap<u32, Asking>,
    pub identity: Weak<LentIdentity>,
    /// Whether a plugin wrote or rewrote the last turn's message. It lasts past the turn, since what an agent has
    /// started may too.
    last_from_plugin: bool,
}

impl Work {
    /// The indexes of the messages that are running or waiting, and are wanted.
    fn unfinished(&self, wanted: impl Fn(u32, &TaskMessage) -> bool) -> Vec<u32> {
        let Some(transcript) = self.transcript.as_ref().map(|transcript| transcript.lock()) else {
            return Vec::new();
        };
        let indexes = self.current.iter().map(|turn| turn.index).chain(self.queue.iter().copied());
        indexes.filter(|index| transcript.message(*index).is_some_and(|it| wanted(*index, it))).collect()
    }
}

/// The permission that a message was sent under, if this plugin sent it.
fn sent_under<'a>(message: &'a TaskMessage, id: &PluginId) -> Option<&'a str> {
    match &message.from {
        Sender::Plugin { plugin, permission } if plugin.id == *id => Some(permission),
        _ => None,
    }
}

#[derive(Clone)]
pub(super) struct Turn {
    pub index: u32,
    pub stop: CancellationToken,
}

impl Task {
    pub(super) fn state(&self) -> TaskState {
        let work = self.work.lock();
        if !work.asking.is_empty() {
            TaskState::Waiting
        } else if work.current.is_some() || !work.queue.is_empty() {
            TaskState::Working
        } else {
            TaskState::Idle
        }
    }

    pub(super) fn mode(&self) -> AgentMode {
        self.mode_during(&self.work.lock())
    }

    /// A plugin's words never have full access, whatever the task has.
    fn mode_during(&self, work: &Work) -> AgentMode {
        match self.record.lock().setup.mode {
            AgentMode::Full if work.last_from_plugin => AgentMode::Ask,
            mode => mode,
        }
    }

    /// Under the lock, or a mode that was read before a plugin's turn began could be set during it.
    pub(super) fn apply_mode(&self) {
        let work = self.work.lock();
        work.identity.upgrade().inspect(|identity| identity.set_mode(self.mode_during(&work)));
    }

    pub(super) fn next_turn(&self, transcript: &Shared) -> Option<(Turn, TaskMessage)> {
        let (mut work, mut transcript) = (self.work.lock(), transcript.lock());
        let turn = Turn { index: work.queue.pop_front()?, stop: CancellationToken::new() };
        transcript.begin(turn.index);
        let message = transcript.message(turn.index)?.clone();
        work.last_from_plugin =
            matches!(message.from, Sender::Plugin { .. }) || !message.rewritten_by.is_empty();
        work.current = Some(turn.clone());
        Some((turn, message))
    }

    /// False if a message has come in the meantime.
    pub(super) fn retire_runner(&self) -> bool {
        let mut work = self.work.lock();
        let is_done = work.queue.is_empty();
        work.transcript.take_if(|_| is_done);
        is_done
    }

    pub(super) fn unfinished_from(&self, id: &PluginId) -> usize {
        self.work.lock().unfinished(|_, message| sent_under(message, id).is_some()).len()
    }

    /// Resolves with the message once its turn is over.
    pub(super) async fn outcome_of(&self, transcript: &Shared, index: u32) -> TaskMessage {
        loop {
            let over = self.turn_over.notified();
            let message =
                transcript.lock().message(index).filter(|message| message.status.is_over()).cloned();
            match message {
                Some(message) => return message,
                None => over.await,
            }
        }
    }
}

impl Host {
    /// Stores a message durably, queues it, and gives its index.
    pub(super) async fn enqueue(
        self: &Arc<Self>,
        task: &Arc<Task>,
        message: TaskMessage,
    ) -> Result<u32, Failure> {
        let (host, task) = (self.clone(), task.clone());
        uninterrupted(async move {
            let transcript = host.transcript_of(&task).await?;
            let index = host.accept(&task, &transcript, message)?;
            host.transcript_changed(&task);
            host.emit(Event::TasksChanged);
            sync(&transcript).await;
            let touched = host.change_task(&task, |record| {
                record.updated_at = now_ms();
                Ok(())
            });
            touched.await.unwrap_or_else(crate::warn);
            Ok(index)
        })
        .await
    }

    fn accept(
        self: &Arc<Self>,
        task: &Arc<Task>,
        transcript: &Shared,
        message: TaskMessage,
    ) -> Result<u32, Failure> {
        let (mut work, record) = (task.work.lock(), task.record());
        if record.deleted {
            return Err(no_such_task());
        } else if work.queue.len() >= MAX_QUEUED {
            let why = format!("{MAX_QUEUED} messages are waiting in this task. Let some finish first.");
            return Err(Failure::new(code::BUSY, why));
        }
        let (agent, model) = (record.setup.agent.unwrap_or_default(), record.setup.model);
        let message = TaskMessage { agent, model, accepted_at: now_ms(), ..message };
        let index = transcript.lock().accept(TaskEntry::Message(message)).map_err(|error| {
            Failure::internal(format!("The message was not sent, because it could not be saved: {error}."))
        })?;
        work.queue.push_back(index);
        task.stirred.notify_one();
        if work.transcript.replace(transcript.clone()).is_none() {
            self.tasks.runners.fetch_add(1, Ordering::Relaxed);
            let (host, task, transcript) = (self.clone(), task.clone(), transcript.clone());
            self.runtime.spawn(async move {
                host.need_of_host_changed();
                host.run_task(&task, &transcript).await;
                host.tasks.runners.fetch_sub(1, Ordering::Relaxed);
                host.need_of_host_changed();
            });
        }
        Ok(index)
    }

    pub(super) fn stop_task(self: &Arc<Self>, task: &Arc<Task>) {
        self.cancel_messages(task, None, |_, _| true);
    }

    /// Stops the turns, running or waiting, that a plugin may no longer ask for.
    pub(crate) fn settle_tasks(self: &Arc<Self>, id: &PluginId) {
        let Some(all) = self.tasks.all.get() else { return };
        let (tasks, plugin) = (Vec::from_iter(all.lock().values().cloned()), self.plugins.get(id.as_str()));
        let is_lost = |permission: &str| !plugin.as_ref().is_some_and(|plugin| plugin.may(permission));
        for task in tasks {
            self.cancel_messages(&task, Some(ProblemKind::NotAllowed), |_, message| {
                sent_under(message, id).is_some_and(is_lost)
            });
        }
    }

    pub(super) fn cancel_messages(
        self: &Arc<Self>,
        task: &Arc<Task>,
        cause: Option<ProblemKind>,
        doomed: impl Fn(u32, &TaskMessage) -> bool,
    ) {
        let mut work = task.work.lock();
        let doomed = work.unfinished(doomed);
        let Some(shared) = work.transcript.clone().filter(|_| !doomed.is_empty()) else { return };
        let mut transcript = shared.lock();
        work.queue.retain(|index| !doomed.contains(index));
        for index in doomed {
            let running = work.current.as_ref().filter(|turn| turn.index == index);
            transcript.change_message(index, |message| {
                message.problem = cause.map(|kind| AgentProblem::new(kind, ""));
                (message.status, message.completed_at) = match running {
                    Some(_) => (RunStatus::Stopping, None),
                    None => (RunStatus::Cancelled, Some(now_ms())),
                };
            });
            running.inspect(|turn| turn.stop.cancel());
        }
        task.turn_over.notify_waiters();
        self.transcript_changed(task);
        self.emit(Event::TasksChanged);
    }

    pub(super) async fn finish_turn(
        self: &Arc<Self>,
        task: &Arc<Task>,
        shared: &Shared,
        index: u32,
        (status, problem): (RunStatus, Option<AgentProblem>),
        answer: Option<u32>,
    ) {
        {
            let (mut work, mut transcript) = (task.work.lock(), shared.lock());
            // A turn that the host stopped has been given its cause already.
            let problem = problem.or_else(|| transcript.message(index)?.problem.clone());
            let problem = problem.filter(|_| status != RunStatus::Completed);
            if status != RunStatus::Completed {
                transcript.add(TaskEntry::Ending { message: index, problem: problem.clone() });
            }
            transcript.change_message(index, |message| {
                (message.status, message.problem) = (status, problem);
                (message.answer, message.completed_at) = (answer, Some(now_ms()));
            });
            work.current = None;
        }
        task.turn_over.notify_waiters();
        self.transcript_changed(task);
        self.emit(Event::TasksChanged);
        sync(shared).await;
    }
}

async fn sync(transcript: &Shared) {
    let file = transcript.lock().file();
    if let Some(file) = file {
        blocking(move || file.sync_data()).await.unwrap_or_else(crate::warn);
    }
}
