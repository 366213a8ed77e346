//! Who is talking to the host. Each connection is one conversation.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use alcove_api::{AgentMode, Asker, Event, Failure, Hello};
use alcove_contract::PluginId;
use parking_lot::Mutex;
use uuid::Uuid;

use crate::{Host, agents::TokenDigest, tools::ApprovedFolders};

/// An open connection. Dropping it ends the conversation.
pub struct Session {
    host: Arc<Host>,
    pub(crate) conversation: Arc<Conversation>,
}

pub(crate) struct Conversation {
    pub id: Uuid,
    pub client: Client,
    /// Resolved, and only if it is a folder that may count as one.
    pub workdir: Option<PathBuf>,
    pub approved_folders: Mutex<ApprovedFolders>,
    /// The folders of the working directory that the user has let a plugin write in.
    pub approved_writes: Mutex<HashSet<(PluginId, PathBuf)>>,
    /// The real paths of plugins' folders that the user has let the agent work in.
    pub approved_sources: Mutex<HashSet<PathBuf>>,
    is_task: bool,
    ended: AtomicBool,
}

impl Conversation {
    pub fn is_open(&self) -> bool {
        !self.ended.load(Ordering::Relaxed)
    }

    /// Whether it is the connection of a task's agent, which then has the task's id.
    pub fn is_task(&self) -> bool {
        self.is_task
    }
}

pub(crate) enum Client {
    Window,
    Terminal,
    Agent(Option<TokenDigest>),
    /// One request to a plugin's HTTP route.
    Route(Option<TokenDigest>),
}

/// What keeps the host running.
#[derive(Default)]
pub(crate) struct Presence {
    pub window: bool,
    pub terminals: usize,
    /// One entry for each agent connection.
    pub agents: Vec<Option<TokenDigest>>,
}

impl Session {
    pub(crate) fn is_window(&self) -> bool {
        matches!(self.conversation.client, Client::Window)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.conversation.ended.store(true, Ordering::Relaxed);
        self.host.end_all_lapsed_loans();
        self.host.publish_connection(&self.conversation, false);
        self.host.change_presence(|presence| match &self.conversation.client {
            Client::Window | Client::Route(_) => {}
            Client::Terminal => presence.terminals -= 1,
            Client::Agent(token) => {
                let index = presence.agents.iter().position(|open| open == token);
                presence.agents.swap_remove(index.expect("counted when it connected"));
            }
        });
    }
}

impl Host {
    pub fn connect(self: &Arc<Self>, hello: Hello) -> Result<Session, Failure> {
        let token = hello.token.as_deref().map(TokenDigest::of);
        let is_agent = hello.agent || token.is_some();
        self.change_presence(|presence| match is_agent {
            true => presence.agents.push(token.clone()),
            false => presence.terminals += 1,
        });
        let client = if is_agent { Client::Agent(token) } else { Client::Terminal };
        Ok(self.session(client, hello.workdir.and_then(|folder| self.working_directory(&folder))))
    }

    /// The session under which the host's own window asks. What it asks needs no further confirmation.
    pub fn window_session(self: &Arc<Self>) -> Session {
        self.session(Client::Window, None)
    }

    /// Closing the window closes its pages and cancels its questions.
    pub fn set_window_open(self: &Arc<Self>, open: bool) {
        self.change_presence(|presence| presence.window = open);
        if !open {
            self.place_pages(Vec::new());
            self.cancel_prompts();
        }
    }

    /// Whether nothing needs the host: no window, no connection, no open port and no resident plugin.
    pub fn is_idle(&self) -> bool {
        let presence = self.presence.borrow();
        !presence.window
            && presence.terminals == 0
            && !self.tasks.need_the_host()
            && presence.agents.is_empty()
            && !self.listener.is_open()
            && !self.plugins.all().iter().any(|plugin| plugin.is_resident() || plugin.has_resident_worker())
    }

    /// Resolves once the host has been idle for this long without a break.
    pub async fn idle_for(&self, period: std::time::Duration) {
        let mut presence = self.presence.subscribe();
        loop {
            presence.mark_unchanged();
            if !self.is_idle() {
                let _ = presence.changed().await;
            } else if tokio::time::timeout(period, presence.changed()).await.is_err() {
                return;
            }
        }
    }

    pub(crate) fn asker(&self, session: &Session) -> Asker {
        self.asker_in(&session.conversation)
    }

    pub(crate) fn asker_in(&self, conversation: &Conversation) -> Asker {
        match &conversation.client {
            Client::Window => Asker::Window,
            Client::Terminal => Asker::Terminal,
            Client::Agent(_) | Client::Route(_) => Asker::Agent { name: self.standing(conversation).name },
        }
    }

    /// Looked up at each use, so that a change applies to open conversations.
    pub(crate) fn mode_in(&self, conversation: &Conversation) -> AgentMode {
        self.standing(conversation).mode
    }

    pub(crate) fn session(self: &Arc<Self>, client: Client, workdir: Option<PathBuf>) -> Session {
        let task = self.agents.lent_session_id(&client);
        let conversation = Conversation {
            id: task.unwrap_or_else(Uuid::new_v4),
            is_task: task.is_some(),
            client,
            workdir,
            approved_folders: Mutex::default(),
            approved_writes: Mutex::default(),
            approved_sources: Mutex::default(),
            ended: false.into(),
        };
        self.publish_connection(&conversation, true);
        Session { host: self.clone(), conversation: Arc::new(conversation) }
    }

    fn change_presence(&self, change: impl FnOnce(&mut Presence)) {
        self.presence.send_modify(|presence| {
            let agents = presence.agents.len();
            change(presence);
            self.pages.keep_spare(presence.window || !presence.agents.is_empty());
            if presence.agents.len() != agents {
                self.emit(Event::AgentsChanged);
            }
        });
    }

    /// Clients often start in `/` or the home folder, which would put everything within a plugin's reach.
    pub(crate) fn working_directory(&self, folder: &Path) -> Option<PathBuf> {
        let folder = folder.canonicalize().ok().filter(|folder| folder.is_dir())?;
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        let holds_home = home.is_some_and(|home| home.starts_with(&folder));
        (!holds_home && !self.overlaps_state(&folder)).then_some(folder)
    }

    /// Whether a resolved path is inside or above the state root, or the views' own folder.
    pub(crate) fn overlaps_state(&self, path: &Path) -> bool {
        let overlaps = |own: &Path| path.starts_with(own) || own.starts_with(path);
        overlaps(self.root.path()) || self.pages.code_folder().as_deref().is_some_and(overlaps)
    }
}
