//! The host's side of a plugin's pages: who each one is, and when it lives.

mod logic;
mod navigation;
mod theme;
mod visible;

use std::{
    collections::HashMap,
    fmt,
    io::Read,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use alcove_api::{PluginMemory, Rect, Surface};
use alcove_contract::PluginId;
use bytes::Bytes;
use http::{Request, Response};
use parking_lot::Mutex;
use tokio::{
    sync::{Semaphore, oneshot, watch},
    time::Instant,
};

pub(crate) use self::{
    logic::{Activity, Awake, LogicPages},
    visible::VisiblePages,
};
use crate::{
    Bridge, Host,
    gate::{Permit, Reason},
    origin,
    plugin::Live,
};

pub const SCHEME: &str = "cindy-ghost";
pub const PAGE_MEMORY_LIMIT: u64 = 512 << 20;
/// How long a page's script may keep its thread busy.
pub const PAGE_HANG_LIMIT: Duration = Duration::from_secs(15);
/// Bridge requests that one page may have the host working on. Well below the bridge's own window, so that
/// slow requests never hold up a tool's result. A large one counts once more for each MiB that it holds.
const MAX_PENDING_REQUESTS: usize = 256;
const MAX_PENDING_LOADS: usize = 1024;
const MAX_FILES_IN_MEMORY: usize = 8;
const USE_LOG_GAP: Duration = Duration::from_secs(60);

/// What draws pages. No method may call back into a [`Page`] before it returns.
pub trait Pages: Send + Sync {
    /// Why no page can be sandboxed on this machine, and the fix.
    fn sandbox_fault(&self) -> Option<String>;
    /// The real path of a folder outside the state root from which every page's process loads code.
    fn code_folder(&self) -> Option<std::path::PathBuf> {
        None
    }
    /// Loads the page, out of sight.
    fn open(&self, page: Arc<Page>);
    fn deliver(&self, id: PageId, delivery: Delivery);
    /// With a title, the page has a window of its own, and `rect` gives only that window's first size.
    fn place(&self, id: PageId, rect: Option<Rect>, window_title: Option<String>);
    fn set_style(&self, id: PageId, css: String);
    fn reload(&self, id: PageId);
    fn close(&self, id: PageId);
    fn erase_partition(&self, partition: String);
    /// The bytes that each partition with an open page holds: its pages' and its storage's.
    fn memory(&self) -> oneshot::Receiver<HashMap<String, u64>>;
    /// Whether to keep a process warm for the next logic page.
    fn keep_spare(&self, keep: bool);
}

/// JSON on its way to a logic page.
#[derive(Debug)]
pub enum Delivery {
    Message(String),
    /// Settles the promise of the page's message with this id.
    Resolve(u64, String),
    Reject(u64, String),
}

pub enum PageBody {
    Bytes(Bytes),
    Stream { length: u64, reader: Box<dyn Read + Send> },
}

impl Default for PageBody {
    fn default() -> Self {
        Self::Bytes(Bytes::new())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Death {
    Crashed,
    Hung,
    OutOfMemory,
    OutOfStorage,
    NeverLoaded,
    Navigated,
    NotOpened(String),
}

impl Death {
    fn reason(&self) -> &'static str {
        match self {
            Self::Crashed => "crashed",
            Self::Hung => "hung",
            Self::OutOfMemory => "out-of-memory",
            Self::OutOfStorage => "out-of-storage",
            Self::NeverLoaded => "never-loaded",
            Self::Navigated => "navigated",
            Self::NotOpened(_) => "not-opened",
        }
    }
}

impl fmt::Display for Death {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Crashed => write!(f, "Its page crashed."),
            Self::Hung => write!(f, "Its page did not respond for {} s.", PAGE_HANG_LIMIT.as_secs()),
            Self::OutOfMemory => write!(f, "Its page used more than {} MiB.", PAGE_MEMORY_LIMIT >> 20),
            Self::OutOfStorage => {
                write!(f, "Its browser storage grew past {} MiB, and was cleared.", PAGE_MEMORY_LIMIT >> 20)
            }
            Self::NeverLoaded => write!(f, "Its page did not finish loading."),
            Self::Navigated => write!(f, "Its page reloaded or left."),
            Self::NotOpened(cause) => f.write_str(cause),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PageId(u64);

/// Who is asking. It is fixed when a page is opened, and no message can carry or change it.
#[derive(Debug)]
pub(crate) struct Caller {
    plugin: PluginId,
    revision: String,
    surface: Surface,
}

impl Caller {
    pub fn plugin(&self) -> &PluginId {
        &self.plugin
    }

    pub fn revision(&self) -> &str {
        &self.revision
    }

    pub fn surface(&self) -> Surface {
        self.surface
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Phase {
    Loading,
    Loaded,
    Stopped,
    Dead(Death),
}

impl Phase {
    fn has_ended(&self) -> bool {
        matches!(self, Self::Stopped | Self::Dead(_))
    }
}

/// One page of one revision of a plugin. Its view holds it, and asks everything through it.
pub struct Page {
    id: PageId,
    caller: Caller,
    url: String,
    proxy: String,
    phase: watch::Sender<Phase>,
    pub(crate) host: Arc<Host>,
    pub(crate) live: Arc<Live>,
    /// When each capability's use was last logged.
    uses: Mutex<HashMap<&'static str, Instant>>,
    pub(crate) pending_requests: Arc<Semaphore>,
    pub(crate) files_in_memory: Arc<Semaphore>,
    pending_loads: Arc<Semaphore>,
}

impl Page {
    fn open(host: &Arc<Host>, plugin: &Permit, surface: Surface, path: &str) -> std::io::Result<Arc<Self>> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let page = Arc::new(Self {
            id: PageId(NEXT_ID.fetch_add(1, Ordering::Relaxed)),
            caller: Caller { plugin: plugin.id().clone(), revision: plugin.revision().to_owned(), surface },
            url: format!("{SCHEME}://{}/{path}", plugin.id()),
            proxy: host.image_proxy(plugin)?,
            phase: watch::Sender::new(Phase::Loading),
            host: host.clone(),
            live: plugin.live.clone(),
            uses: Mutex::default(),
            pending_requests: Arc::new(Semaphore::new(MAX_PENDING_REQUESTS)),
            files_in_memory: Arc::new(Semaphore::new(MAX_FILES_IN_MEMORY)),
            pending_loads: Arc::new(Semaphore::new(MAX_PENDING_LOADS)),
        });
        host.pages.open(page.clone());
        Ok(page)
    }

    pub fn id(&self) -> PageId {
        self.id
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Pages share browser storage exactly when this is equal.
    pub fn partition(&self) -> String {
        self.host.partition_of(&self.caller.plugin)
    }

    /// The host's own proxy for this plugin, through which every connection of the page must go.
    pub fn proxy(&self) -> &str {
        &self.proxy
    }

    /// Only a logic page has one.
    pub fn bridge(self: &Arc<Self>) -> Option<Bridge<'_>> {
        (self.caller.surface == Surface::Logic).then(|| Bridge::of_logic_page(self))
    }

    /// Answers a request for the plugin's own origin. The future may be awaited on any thread.
    pub async fn serve(self: Arc<Self>, request: Request<Vec<u8>>) -> Response<PageBody> {
        let Ok(slot) = self.pending_loads.clone().try_acquire_owned() else {
            self.refuse_over_limit("loads", "");
            return origin::status(http::StatusCode::SERVICE_UNAVAILABLE);
        };
        let page = self.clone();
        let answer = self.spawn(async move {
            let _slot = slot;
            origin::serve(&page, request).await
        });
        answer.await.ok().flatten().unwrap_or_else(|| origin::status(http::StatusCode::FORBIDDEN))
    }

    pub fn loaded(&self) {
        self.phase.send_if_modified(|phase| {
            let first_load = *phase == Phase::Loading;
            if first_load {
                *phase = Phase::Loaded;
            }
            first_load
        });
    }

    /// A new document took the view. In a logic page it knows nothing of the calls that the last one held.
    pub fn committed(&self) {
        if self.caller.surface == Surface::Logic && *self.phase.borrow() == Phase::Loaded {
            self.died(Death::Navigated);
        }
    }

    pub fn died(&self, death: Death) {
        // Recorded first, so that whoever is waiting on the page finds the crash already counted.
        if !self.has_ended() {
            self.host.audit("crash", self.caller.plugin.as_str()).reason(death.reason()).record();
            match self.caller.surface {
                Surface::Logic => self.host.logic_page_died(self),
                _ => self.host.visible_page_died(self, &death),
            }
            self.end(Phase::Dead(death));
        }
    }

    pub(crate) fn caller(&self) -> &Caller {
        &self.caller
    }

    pub(crate) fn refuse_over_limit(&self, limit: &str, message: &str) {
        self.host
            .refuse(self.caller.plugin.as_str(), Reason::OverLimit, message)
            .field("limit", limit)
            .record();
    }

    /// Logs that a permission is in use. A plugin may use one constantly, so once a minute is enough.
    pub(crate) fn note_use(&self, key: &'static str) {
        let mut uses = self.uses.lock();
        if uses.get(key).is_none_or(|logged| logged.elapsed() >= USE_LOG_GAP) {
            uses.insert(key, Instant::now());
            self.host.audit("use", self.caller.plugin.as_str()).field("uses", key).record();
        }
    }

    pub(crate) fn deliver(&self, delivery: Delivery) {
        self.host.pages.deliver(self.id, delivery);
    }

    /// Runs work on the page's behalf, and drops it when the page ends.
    pub fn spawn<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl Future<Output = T> + Send + 'static,
    ) -> tokio::task::JoinHandle<Option<T>> {
        let page = self.clone();
        self.host.runtime.spawn(async move {
            tokio::select! {
                biased;
                _ = page.ended() => None,
                done = work => Some(done),
            }
        })
    }

    /// Resolves with how the page died, or with nothing if the host stopped it.
    pub(crate) async fn ended(&self) -> Option<Death> {
        match self.reach(Phase::has_ended).await {
            Phase::Dead(death) => Some(death),
            _ => None,
        }
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.phase.borrow().has_ended()
    }

    async fn reach(&self, reached: impl Fn(&Phase) -> bool) -> Phase {
        self.phase.subscribe().wait_for(reached).await.expect("the page holds the sender").clone()
    }

    fn stop(&self) {
        self.end(Phase::Stopped);
    }

    fn end(&self, last: Phase) {
        let ending = self.phase.send_if_modified(|phase| {
            let ending = !phase.has_ended();
            if ending {
                *phase = last;
            }
            ending
        });
        if ending {
            self.host.pages.close(self.id);
        }
    }
}

impl Host {
    /// Largest first.
    pub(crate) async fn memory(&self) -> Vec<PluginMemory> {
        let measured = self.pages.memory().await.unwrap_or_default();
        let of = |id: &PluginId| {
            Some(PluginMemory { id: id.clone(), bytes: *measured.get(&self.partition_of(id))? })
        };
        let mut running: Vec<_> = self.plugins.all().iter().filter_map(|plugin| of(plugin.id())).collect();
        running.sort_by_key(|plugin| std::cmp::Reverse(plugin.bytes));
        running
    }

    pub(crate) fn partition_of(&self, id: &PluginId) -> String {
        format!("{}/{id}", self.profile.name())
    }
}
