//! The one value that holds everything, and its start and end.

use std::sync::Arc;

use alcove_api::{Event, Failure, HostInfo, McpServerEntry};
use alcove_contract::PluginId;
use alcove_egress::{Egress, Keychain};
use alcove_store::{Profile, StateRoot};
use tokio::{
    runtime::Handle,
    sync::{broadcast, watch},
};
use tokio_util::sync::CancellationToken;

use crate::{
    Pages, Prompter,
    agents::Agents,
    calls::Calls,
    failure::FromStore,
    install::Examples,
    keychain::SecretStore,
    node::NodeInstallation,
    pages::{LogicPages, VisiblePages},
    plugin::Registry,
    preferences::Settings,
    prompts::Prompts,
    sessions::Presence,
};

const PROFILE: &str = "default";
const EVENT_BACKLOG: usize = 1024;

pub struct Options {
    /// Takes a terminal's word where it would otherwise ask in its window.
    pub unattended: bool,
    /// False on a private display, where nobody would see a question.
    pub on_desktop: bool,
    pub mcp_server: McpServerEntry,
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

    pub(crate) plugins: Registry,
    pub(crate) examples: Examples,
    pub(crate) agents: Agents,
    pub(crate) settings: Settings,
    pub(crate) logic_pages: LogicPages,
    pub(crate) visible_pages: VisiblePages,
    pub(crate) node: NodeInstallation,
    pub(crate) calls: Calls,
    pub(crate) prompts: Prompts,
    pub(crate) presence: watch::Sender<Presence>,
    pub(crate) quit: CancellationToken,
    events: broadcast::Sender<Event>,
}

impl Host {
    /// Loads the installed plugins and starts the resident ones. Call within a Tokio runtime.
    pub fn open(root: StateRoot, options: Options, outside: Outside) -> Result<Arc<Self>, Failure> {
        let profile = root.profile(PROFILE).or_failure()?;
        profile.recover().unwrap_or_else(crate::warn);
        let receipts = profile.receipts().or_failure()?;
        let host = Arc::new(Self {
            runtime: Handle::current(),
            pages: outside.pages,
            prompter: outside.prompter,
            secrets: SecretStore::open(&root, outside.egress.clone(), outside.keychain),
            egress: outside.egress,
            plugins: Registry::default(),
            examples: Examples::default(),
            agents: Agents::load(&profile),
            settings: Settings::load(&root),
            logic_pages: LogicPages::default(),
            visible_pages: VisiblePages::default(),
            node: NodeInstallation::default(),
            calls: Calls::default(),
            prompts: Prompts::default(),
            presence: watch::Sender::default(),
            quit: CancellationToken::new(),
            events: broadcast::Sender::new(EVENT_BACKLOG),
            options,
            root,
            profile,
        });
        for (id, error) in receipts.unreadable {
            host.plugins.put_unreadable(id, error.to_string());
        }
        for receipt in receipts.readable {
            let plugin = host.register(receipt);
            host.settle_logic_page(plugin.id());
            host.settle_workers(plugin.id());
        }
        host.reconcile_skills();
        Ok(host)
    }

    pub fn info(&self) -> HostInfo {
        HostInfo {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            pid: std::process::id(),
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
