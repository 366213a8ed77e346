//! Tasks: conversations with the user's own agent, started by the user, a schedule or a plugin.

mod agents;
mod permissions;
mod places;
pub(crate) mod plugins;
mod queue;
mod runner;
mod schedules;
mod window;

use std::{
    collections::{HashMap, VecDeque},
    path::PathBuf,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    time::Duration,
};

use alcove_api::{AgentMode, Event, Failure, PluginName, TaskSetup, code};
use alcove_contract::{now_ms, text};
use alcove_conversation::{Transcript, cut};
use alcove_store::Profile;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::{Notify, OnceCell};
use uuid::Uuid;

use self::{agents::TaskAgentList, places::Unattended, queue::Work, schedules::Schedules};
use crate::{Host, blocking, failure::FromStore, subscriptions::SessionEvent};

const MAX_TITLE: usize = 100;
/// Transcripts that stay in memory although no agent is at work on them.
const KEPT_TRANSCRIPTS: usize = 8;
/// An agent writes faster than a window can draw.
const NEWS_GAP: Duration = Duration::from_millis(40);
/// Under the home folder, since nothing in the state root can be handed to a plugin.
const OWN_FOLDERS: &str = "Alcove";

type Shared = Arc<Mutex<Transcript>>;
type ById = Mutex<HashMap<Uuid, Arc<Task>>>;

pub(crate) struct Tasks {
    agents: TaskAgentList,
    schedules: Schedules,
    /// Read when first needed, so that they cost the host's start nothing.
    all: OnceCell<ById>,
    recent: Mutex<VecDeque<Shared>>,
    places: Unattended,
    runners: AtomicUsize,
    to_show: Mutex<Option<Uuid>>,
}

impl Tasks {
    pub fn load(profile: &Profile) -> Self {
        Self {
            agents: TaskAgentList::load(profile),
            schedules: Schedules::load(profile),
            all: OnceCell::new(),
            recent: Mutex::default(),
            places: Unattended::default(),
            runners: AtomicUsize::new(0),
            to_show: Mutex::default(),
        }
    }

    /// Whether an agent is running or a schedule is on.
    pub fn need_the_host(&self) -> bool {
        self.runners.load(Ordering::Relaxed) > 0 || self.schedules.next_due().is_some()
    }
}

struct Task {
    id: Uuid,
    record: Mutex<Record>,
    saving: tokio::sync::Mutex<()>,
    transcript: tokio::sync::Mutex<Weak<Mutex<Transcript>>>,
    work: Mutex<Work>,
    /// Wakes the runner.
    stirred: Notify,
    turn_over: Notify,
    has_news: AtomicBool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Record {
    title: String,
    /// Its agent is always named.
    setup: TaskSetup,
    /// Rises when the title or the setup changes.
    revision: u64,
    created_at: u64,
    updated_at: u64,
    /// The plugin that it came from.
    plugin: Option<PluginName>,
    claim: Option<Claim>,
    /// The agent's own name for the conversation.
    agent_session: Option<String>,
    /// Only a claimed task leaves a record behind, so that its request key stays spent.
    deleted: bool,
}

/// How a plugin finds a task again.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Claim {
    /// Lasts from an install to the uninstall. Whatever takes the plugin's id later gets none of its tasks.
    owner: Uuid,
    key: String,
    /// A digest of the `cindy.tasks.create` request. An errand's task has none.
    request: Option<String>,
}

impl Task {
    fn new(id: Uuid, record: Record) -> Arc<Self> {
        Arc::new(Self {
            id,
            record: Mutex::new(record),
            saving: Default::default(),
            transcript: Default::default(),
            work: Mutex::default(),
            stirred: Notify::new(),
            turn_over: Notify::new(),
            has_news: false.into(),
        })
    }

    fn record(&self) -> Record {
        self.record.lock().clone()
    }

    fn is_deleted(&self) -> bool {
        self.record.lock().deleted
    }

    fn folder(&self) -> PathBuf {
        let own = || {
            let name = &self.id.simple().to_string()[..12];
            std::env::home_dir().unwrap_or_else(std::env::temp_dir).join(OWN_FOLDERS).join(name)
        };
        self.record.lock().setup.workdir.clone().unwrap_or_else(own)
    }
}

fn no_such_task() -> Failure {
    Failure::invalid("That task no longer exists.")
}

fn title_from(text: &str) -> String {
    cut(text::one_line(text.trim().lines().next().unwrap_or_default()).trim(), MAX_TITLE)
}

impl Host {
    /// Every task, also the records of deleted ones.
    async fn tasks_by_id(&self) -> &ById {
        let profile = self.profile.clone();
        let read = move || {
            let ids = profile.task_ids().inspect_err(|error| crate::warn(error)).unwrap_or_default();
            let tasks = ids.into_iter().filter_map(|id| {
                let record =
                    profile.task_document(id).read().inspect_err(|error| crate::warn(error)).ok()??;
                Some((id, Task::new(id, record)))
            });
            Mutex::new(tasks.collect())
        };
        self.tasks.all.get_or_init(|| blocking(read)).await
    }

    async fn tasks_where(&self, wanted: impl Fn(&Record) -> bool) -> Vec<Arc<Task>> {
        self.tasks_by_id().await.lock().values().filter(|task| wanted(&task.record.lock())).cloned().collect()
    }

    async fn stored_task(&self, id: &str) -> Option<Arc<Task>> {
        self.tasks_by_id().await.lock().get(&id.parse().ok()?).cloned()
    }

    async fn task(&self, id: &str) -> Result<Arc<Task>, Failure> {
        self.stored_task(id).await.filter(|task| !task.is_deleted()).ok_or_else(no_such_task)
    }

    /// Checks a setup and resolves its folder. What comes from a plugin never has full access.
    fn vet_setup(&self, mut setup: TaskSetup, from_plugin: bool) -> Result<TaskSetup, Failure> {
        if from_plugin && setup.mode == AgentMode::Full {
            return Err(Failure::new(code::PERMISSION_DENIED, "A plugin's tasks cannot have full access."));
        }
        if setup.agent.is_some() {
            self.tasks.agents.resolve(setup.agent.as_deref())?;
        }
        if let Some(folder) = &setup.workdir {
            let resolved = self.working_directory(folder).filter(|folder| folder.to_str().is_some());
            setup.workdir = Some(resolved.ok_or_else(|| {
                Failure::invalid(format!(
                    "A task cannot work in {}. Choose a folder that exists, and that holds neither your whole \
                     home folder nor Alcove's data.",
                    folder.display()
                ))
            })?);
        }
        Ok(setup)
    }

    async fn create_task(self: &Arc<Self>, id: Uuid, mut record: Record) -> Result<Arc<Task>, Failure> {
        record.setup = self.vet_setup(record.setup, record.plugin.is_some())?;
        record.setup.agent = Some(self.tasks.agents.resolve(record.setup.agent.as_deref())?.name);
        let record = Record { revision: 1, created_at: now_ms(), updated_at: now_ms(), ..record };
        let (all, task) = (self.tasks_by_id().await, Task::new(id, record.clone()));
        let (document, plugin) = (self.profile.task_document(id), record.plugin.clone());
        blocking(move || document.write(&record)).await.or_failure()?;
        all.lock().insert(id, task.clone());
        match plugin {
            Some(plugin) => self.audit("task-created", plugin.id.as_str()).record(),
            None => self.publish_session(id, SessionEvent::Created, task.record().setup.workdir.as_deref()),
        }
        self.emit(Event::TasksChanged);
        Ok(task)
    }

    async fn change_task(
        &self,
        task: &Task,
        change: impl FnOnce(&mut Record) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let _saving = task.saving.lock().await;
        let (before, mut record) = (task.record(), task.record());
        if before.deleted {
            return Err(no_such_task());
        }
        change(&mut record)?;
        if record == before {
            return Ok(());
        }
        let (old, new) = (&before.setup, &record.setup);
        // A session that is resumed keeps its model, and no other agent knows it.
        if old.agent != new.agent || (old.model.is_some() && new.model.is_none()) {
            record.agent_session = None;
        }
        record.revision += u64::from(old != new || before.title != record.title);
        let (document, stored) = (self.profile.task_document(task.id), record.clone());
        blocking(move || document.write(&stored)).await.or_failure()?;
        *task.record.lock() = record;
        task.apply_mode();
        self.emit(Event::TasksChanged);
        Ok(())
    }

    /// Files that the agent made stay where they are.
    async fn delete_task(self: &Arc<Self>, task: &Arc<Task>) -> Result<(), Failure> {
        let before = task.record();
        self.change_task(task, |record| {
            let (claim, created_at) = (record.claim.take(), record.created_at);
            *record = Record { deleted: true, claim, created_at, ..Record::default() };
            Ok(())
        })
        .await?;
        self.stop_task(task);
        task.stirred.notify_one();
        self.forget_cards(task.id);
        if before.plugin.is_none() {
            self.publish_session(task.id, SessionEvent::Archived, before.setup.workdir.as_deref());
        }
        let mut doomed = self.transcript_path(task);
        if before.claim.is_none_or(|claim| claim.request.is_none()) {
            self.tasks_by_id().await.lock().remove(&task.id);
            doomed = self.profile.task_folder(task.id);
        }
        blocking(move || alcove_store::remove(&doomed)).await.or_failure()
    }

    fn transcript_path(&self, task: &Task) -> PathBuf {
        self.profile.task_folder(task.id).join("transcript.jsonl")
    }

    async fn transcript_of(&self, task: &Task) -> Result<Shared, Failure> {
        let mut open = task.transcript.lock().await;
        if let Some(transcript) = open.upgrade() {
            return Ok(transcript);
        }
        let path = self.transcript_path(task);
        let read = blocking(move || {
            Transcript::open(&path).map_err(|error| format!("{} cannot be read: {error}.", path.display()))
        });
        let transcript = Arc::new(Mutex::new(read.await.map_err(Failure::internal)?));
        *open = Arc::downgrade(&transcript);
        let mut recent = self.tasks.recent.lock();
        recent.push_front(transcript.clone());
        recent.truncate(KEPT_TRANSCRIPTS);
        Ok(transcript)
    }

    fn transcript_changed(self: &Arc<Self>, task: &Arc<Task>) {
        if !task.has_news.swap(true, Ordering::Relaxed) {
            let (host, task) = (self.clone(), task.clone());
            self.runtime.spawn(async move {
                tokio::time::sleep(NEWS_GAP).await;
                task.has_news.store(false, Ordering::Relaxed);
                host.emit(Event::TranscriptChanged { id: task.id.to_string() });
            });
        }
    }

    /// Turns the window to a task, and opens it if need be.
    fn show_task(&self, task: &Task) {
        if self.can_ask() {
            *self.tasks.to_show.lock() = Some(task.id);
            self.emit(Event::TasksChanged);
            self.prompter.show_window(Vec::new());
        }
    }

    /// Also has [`Host::idle_for`] look again.
    fn need_of_host_changed(&self) {
        self.presence.send_modify(|_| {});
        self.emit(Event::TasksChanged);
    }
}
