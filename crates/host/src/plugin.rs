//! The installed plugins, as the running host knows them.

use std::{
    borrow::Cow,
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use alcove_api::{PluginName, Surface};
use alcove_contract::{
    Launch, Locale, Manifest, PanelPosition, Permission, PluginId, SafePath, Translation, permissions, text,
};
use alcove_egress::PluginCredentials;
use alcove_store::{Change, Content, Receipt};
use parking_lot::{Mutex, RwLock};
use tokio::sync::OwnedMutexGuard;
use url::Url;

use crate::{
    Host, gate::RUN, interactions::Interactions, media::DepositRate, network::NetworkState,
    node::WorkerState, pages::Activity, storage::PluginStorage, tickets::Tickets,
};

/// A plugin under one receipt. Any change to the receipt makes a new value.
pub(crate) struct Plugin {
    pub receipt: Receipt,
    pub content: Content,
    pub live: Arc<Live>,
    /// How this revision's files are known to differ from the receipt.
    pub changes: Arc<Mutex<Vec<Change>>>,
    revision: String,
}

/// What lasts from a plugin's install to its removal, through updates.
pub(crate) struct Live {
    pub credentials: PluginCredentials,
    pub activity: Arc<Activity>,
    pub network: NetworkState,
    pub node: WorkerState,
    pub storage: PluginStorage,
    pub interactions: Interactions,
    pub cards: crate::cards::Cards,
    pub mailbox: crate::subscriptions::Mailbox,
    pub hooks: crate::subscriptions::Hooks,
    pub tickets: Tickets,
    pub tasks: crate::tasks::plugins::PluginTasks,
    pub deposits: DepositRate,
    pub kv_turn: Arc<tokio::sync::Mutex<()>>,
    /// Held while the plugin puts a link, a preview or a sign-in before the user.
    pub link_turn: Arc<tokio::sync::Mutex<()>>,
}

impl Plugin {
    pub fn id(&self) -> &PluginId {
        &self.receipt.id
    }

    pub fn revision(&self) -> &str {
        &self.revision
    }

    pub fn manifest(&self) -> &Manifest {
        &self.receipt.manifest
    }

    /// Whether the plugin is on and holds the permission. To act on it, ask the gate, which logs a "no".
    pub fn may(&self, key: &str) -> bool {
        self.claims(key) && (self.receipt.is_verified() || stays_in_sandbox(key))
    }

    /// [`Plugin::may`], on the word of a receipt that may be unverified.
    pub fn claims(&self, key: &str) -> bool {
        self.receipt.enabled && self.receipt.grants.contains(key) && !self.has_changed()
    }

    pub fn runs_the_code_of(&self, receipt: &Receipt) -> bool {
        self.receipt.files == receipt.files && self.receipt.manifest == receipt.manifest
    }

    /// The permission with this key, if the manifest declares it or only the user can add it.
    pub fn permission(&self, key: &str) -> Option<Permission> {
        permission_in(self.manifest(), key)
    }

    pub fn is_resident(&self) -> bool {
        self.manifest().launch == Launch::Resident && self.may("resident") && self.may(RUN)
    }

    /// The permission that a visible page needs, and its file.
    pub fn page_for(&self, surface: Surface) -> Option<(&'static str, &SafePath)> {
        let manifest = self.manifest();
        match surface {
            Surface::Logic => None,
            Surface::Settings => Some((RUN, manifest.settings_html.as_ref()?)),
            Surface::MainView => Some(("main-view", &manifest.main_view.as_ref()?.html)),
            Surface::Panel => manifest.panel.as_ref().map(|panel| match panel.position {
                PanelPosition::Left => ("panel:left", &panel.html),
                PanelPosition::Tab => ("panel:tab", &panel.html),
            }),
        }
    }

    /// Where the manifest says that each secret can be obtained, by the secret's key. These open unasked, so
    /// an unverified receipt has none.
    pub fn help_urls(&self) -> impl Iterator<Item = (&str, &Url)> {
        let secrets = self.manifest().network.secrets.iter().map(|secret| (&secret.key, &secret.url));
        let bindings = self.manifest().secret_bindings().iter().map(|binding| (&binding.key, &binding.url));
        let urls = secrets.chain(bindings).filter_map(|(key, url)| Some((key.as_str(), url.as_ref()?)));
        urls.filter(|_| self.receipt.is_verified())
    }
}

/// What a receipt can be believed about before its key has arrived.
fn stays_in_sandbox(key: &str) -> bool {
    const KEYS: &[&str] = &[
        RUN,
        "resident",
        "main-view",
        "fs",
        "library",
        "notify",
        "badge",
        "confirm",
        "card",
        "cindy:media.deposit",
    ];
    KEYS.contains(&key) || key.starts_with("tool:") || key.starts_with("panel:")
}

pub(crate) fn permission_in(manifest: &Manifest, key: &str) -> Option<Permission> {
    let added = || Permission::extra(key).filter(|_| manifest.node.is_some() || !key.starts_with("node:"));
    permissions(manifest).into_iter().find(|declared| declared.key == key).or_else(added)
}

pub(crate) fn localize<'a>(
    manifest: &'a Manifest,
    translations: &BTreeMap<Locale, Translation>,
    wanted: Locale,
) -> Cow<'a, Manifest> {
    match manifest.locale_for(wanted).and_then(|locale| translations.get(&locale)) {
        Some(translation) => Cow::Owned(manifest.localized(translation)),
        None => Cow::Borrowed(manifest),
    }
}

/// A plugin whose receipt cannot be read is listed with the cause, and can do nothing.
type Listed = Result<Arc<Plugin>, (PluginId, String)>;

/// A lock for each id, whether or not a plugin has it.
#[derive(Default)]
pub(crate) struct PluginLocks(Mutex<HashMap<PluginId, Arc<tokio::sync::Mutex<()>>>>);

impl PluginLocks {
    pub async fn lock(&self, id: &PluginId) -> OwnedMutexGuard<()> {
        let lock = self.0.lock().entry(id.clone()).or_default().clone();
        lock.lock_owned().await
    }
}

#[derive(Default)]
pub(crate) struct Registry {
    entries: RwLock<BTreeMap<String, Listed>>,
    locks: PluginLocks,
    /// Held from finding a command free until the plugin that takes it is registered.
    pub claiming_command: Mutex<()>,
    /// Two plugins changing at once must not each undo the other's links.
    pub linking_skills: Mutex<()>,
    pub changing_publishers: Mutex<()>,
}

impl Registry {
    pub fn get(&self, id: &str) -> Option<Arc<Plugin>> {
        self.entries.read().get(id)?.as_ref().ok().cloned()
    }

    pub fn unreadable(&self, id: &str) -> Option<String> {
        self.entries.read().get(id)?.as_ref().err().map(|(_, cause)| cause.clone())
    }

    pub fn is_empty(&self) -> bool {
        self.entries.read().is_empty()
    }

    /// Sorted by id.
    pub fn all(&self) -> Vec<Arc<Plugin>> {
        self.entries.read().values().flatten().cloned().collect()
    }

    pub fn all_unreadable(&self) -> Vec<(PluginId, String)> {
        self.entries.read().values().filter_map(|entry| entry.as_ref().err().cloned()).collect()
    }

    pub fn put_unreadable(&self, id: PluginId, cause: String) {
        self.entries.write().insert(id.to_string(), Err((id, cause)));
    }

    pub fn remove(&self, id: &PluginId) {
        self.entries.write().remove(id.as_str());
    }

    /// Held for each change to a plugin's receipt, and never while the user is being asked.
    pub async fn lock(&self, id: &PluginId) -> OwnedMutexGuard<()> {
        self.locks.lock(id).await
    }
}

impl Host {
    /// Makes a receipt the one in force.
    pub(crate) fn register(&self, receipt: Receipt) -> Arc<Plugin> {
        let before = self.plugins.get(receipt.id.as_str());
        let live =
            before.as_ref().map_or_else(|| self.live_state_of(&receipt.id), |before| before.live.clone());
        let same_files = before.filter(|before| before.receipt.revision == receipt.revision);
        let changes = same_files.map(|before| before.changes.clone()).unwrap_or_default();
        let (content, revision) = (self.profile.content(&receipt), receipt.revision.to_string());
        let plugin = Arc::new(Plugin { receipt, content, live, changes, revision });
        self.plugins.entries.write().insert(plugin.id().to_string(), Ok(plugin.clone()));
        plugin
    }

    pub(crate) fn live_state_of(&self, id: &PluginId) -> Arc<Live> {
        Arc::new(Live {
            credentials: self.secrets.credentials_of(&self.profile, id),
            activity: Arc::default(),
            network: NetworkState::default(),
            node: WorkerState::default(),
            storage: PluginStorage::of(&self.profile, id),
            interactions: Interactions::load(&self.profile, id),
            cards: Default::default(),
            mailbox: Default::default(),
            hooks: Default::default(),
            tickets: Tickets::default(),
            tasks: Default::default(),
            deposits: DepositRate::default(),
            kv_turn: Arc::default(),
            link_turn: Arc::default(),
        })
    }

    /// The manifest in the host's language.
    pub(crate) fn localized<'a>(&self, plugin: &'a Plugin) -> Cow<'a, Manifest> {
        localize(plugin.manifest(), &plugin.receipt.translations, self.locale())
    }

    pub(crate) fn name_of(&self, plugin: &Plugin) -> PluginName {
        PluginName { id: plugin.id().clone(), name: text::one_line(&self.localized(plugin).name) }
    }
}
