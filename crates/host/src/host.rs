//! The one value that holds everything, and its start and end.

use std::{
    ffi::OsString,
    sync::{Arc, atomic::AtomicBool},
};

use alcove_api::{Event, Failure, HostInfo, McpServerEntry};
use alcove_contract::PluginId;
use alcove_egress::{Egress, Keychain};
use alcove_store::{Profile, StateRoot, StoreError};
use tokio::{
    runtime::Handle,
    sync::{broadcast, watch},
};
use tokio_util::sync::CancellationToken;

use crate::{
    Pages, Prompter,
    agents::Agents,
    blocking,
    calls::Calls,
    failure::FromStore,
    install::Examples,
    jobs::Jobs,
    keychain::SecretStore,
    listener::Listener,
    markets::Markets,
    node::NodeInstallation,
    pages::{LogicPages, VisiblePages},
    plugin::Registry,
    preferences::Settings,
    prompts::Prompts,
    sessions::Presence,
    subscriptions::Subscribers,
    tasks::Tasks,
    trust::{ReceiptKeySource, Watcher},
};

const EVENT_BACKLOG: usize = 1024;

pub struct Options {
    /// Takes a terminal's word where it would otherwise ask in its window.
    pub unattended: bool,
    /// False on a private display, where nobody would see a question.
    pub on_desktop: bool,
    pub mcp_server: McpServerEntry,
    /// What the host was started with, before it changed any of it for its own views. The user's programs get this.
    pub environment: Vec<(OsString, OsString)>,
    /// The packages that are offered on first run.
    pub examples: &'static [&'static [u8]],
}

/// The outside world.
pub struct Outside {
    pub pages: Arc<dyn Pages>,
    pub prompter: Arc<dyn Prompter>,
    pub keychain: Arc<dyn Keychain>,
    pub egress: Egress,
}

pub struct Host {
    pub(crate) options: Options,
    pub(crate) runtime: Handle,
    pub(crate) root: StateRoot,
    pub(crate) profile: Profile,
    pub(crate) pages: Arc<dyn Pages>,
    pub(crate) prompter: Arc<dyn Prompter>,
    pub(crate) egress: Egress,
    pub(crate) secrets: Arc<SecretStore>,
    pub(crate) receipt_key: ReceiptKeySource,
    pub(crate) watcher: Watcher,

    pub(crate) plugins: Registry,
    pub(crate) examples: Examples,
    pub(crate) markets: Markets,
    pub(crate) desks: crate::author::Desks,
    pub(crate) agents: Agents,
    pub(crate) settings: Settings,
    pub(crate) listener: Listener,
    pub(crate) logic_pages: LogicPages,
    pub(crate) visible_pages: VisiblePages,
    pub(crate) models: crate::models::Models,
    pub(crate) node: NodeInstallation,
    pub(crate) tasks: Tasks,
    pub(crate) calls: Calls,
    /// The tools that are being tried in the window.
    pub(crate) trials: Jobs,
    pub(crate) subscribers: Subscribers,
    pub(crate) prompts: Prompts,
    pub(crate) presence: watch::Sender<Presence>,
    pub(crate) quit: CancellationToken,
    pub(crate) restarting: AtomicBool,
    events: broadcast::Sender<Event>,
}

impl Host {
    /// Loads the installed plugins and starts the resident ones.
    pub async fn open(root: StateRoot, options: Options, outside: Outside) -> Result<Arc<Self>, Failure> {
        let profile = root.current_profile().and_then(|name| root.profile(&name)).or_failure()?;
        profile.recover().unwrap_or_else(crate::warn);
        let host = Arc::new(Self {
            runtime: Handle::current(),
            pages: outside.pages,
            prompter: outside.prompter,
            receipt_key: ReceiptKeySource::new(&root, outside.keychain.clone()),
            watcher: Watcher::default(),
            secrets: SecretStore::open(&root, outside.egress.clone(), outside.keychain),
            markets: Markets::load(&profile, &outside.egress),
            egress: outside.egress,
            plugins: Registry::default(),
            examples: Examples::default(),
            desks: Default::default(),
            agents: Agents::load(&profile),
            settings: Settings::load(&root),
            listener: Listener::load(&profile),
            logic_pages: LogicPages::default(),
            visible_pages: VisiblePages::default(),
            models: Default::default(),
            node: NodeInstallation::default(),
            tasks: Tasks::load(&profile),
            calls: Calls::default(),
            trials: Jobs::new("Cancelled. The work may still have been done."),
            subscribers: Subscribers::default(),
            prompts: Prompts::default(),
            presence: watch::Sender::default(),
            quit: CancellationToken::new(),
            restarting: false.into(),
            events: broadcast::Sender::new(EVENT_BACKLOG),
            options,
            root,
            profile,
        });
        host.try_unlock().await;
        if !host.receipt_key.is_applied() {
            let loading = host.clone();
            blocking(move || loading.load_receipts()).await?;
            // There are receipts, but nothing says where their key is.
            if host.receipt_key.place().is_none() {
                host.try_unlock().await;
            }
        }
        host.watch();
        host.start_scheduler();
        host.start_updates();
        Ok(host)
    }

    /// Reads every receipt: at the start, and again when their key arrives later. It blocks.
    pub(crate) fn load_receipts(self: &Arc<Self>) -> Result<(), Failure> {
        self.profile.catch_up().unwrap_or_else(crate::warn);
        let is_start = self.plugins.is_empty();
        let receipts = self.profile.receipts().or_failure()?;
        let readable = receipts.readable.into_iter().map(|receipt| (receipt.id.clone(), Ok(Some(receipt))));
        for (id, mut receipt) in
            readable.chain(receipts.unreadable.into_iter().map(|(id, error)| (id, Err(error))))
        {
            let _changing = self.runtime.block_on(self.plugins.lock(&id));
            let before = self.plugins.get(id.as_str());
            // It may have been changed or removed since the list was read.
            if !is_start || before.is_some() {
                receipt = self.profile.receipt(&id);
            }
            match receipt {
                Ok(Some(receipt)) => {
                    // Pages that began under a forged receipt must not inherit the real one's grants.
                    if before.is_some_and(|before| !before.runs_the_code_of(&receipt)) {
                        self.distrust(id.clone(), &StoreError::ReceiptAltered(id.clone()));
                    }
                    self.register(receipt);
                    self.settle_processes(&id);
                }
                Ok(None) => {}
                Err(error) => self.distrust(id, &error),
            }
        }
        if self.root.is_unlocked() {
            for lost in self.profile.recoverable().inspect_err(|error| crate::warn(error)).unwrap_or_default()
            {
                if self.plugins.unreadable(lost.id.as_str()).is_none() {
                    self.distrust(lost.id, &lost.cause);
                }
            }
        }
        self.reconcile_skills();
        Ok(())
    }

    pub fn info(&self) -> HostInfo {
        HostInfo {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            pid: std::process::id(),
            profile: self.profile.name().to_owned(),
            unattended: self.options.unattended,
            on_desktop: self.options.on_desktop,
        }
    }

    pub fn events(&self) -> broadcast::Receiver<Event> {
        self.events.subscribe()
    }

    /// Resolves once a client has asked the host to quit.
    pub async fn asked_to_quit(&self) {
        self.quit.cancelled().await;
    }

    pub(crate) fn emit(&self, event: Event) {
        // An error means that nobody is watching.
        let _ = self.events.send(event);
    }

    pub(crate) fn plugin_changed(&self, id: &PluginId) {
        self.emit(Event::PluginChanged { id: id.clone() });
    }
}
