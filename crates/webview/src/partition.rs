//! One plugin's browser storage, in memory, and the sandboxed processes that may use it.

use std::rc::Weak;

use alcove_host::{Death, PAGE_MEMORY_LIMIT, PageId, SCHEME};
use gtk::glib::{self, LogLevels};
use webkit2gtk::{
    CacheModel, DownloadExt, MemoryPressureSettings, NetworkProxyMode, NetworkProxySettings,
    SecurityManagerExt, URISchemeRequestExt, WebContext, WebContextExt, WebsiteDataManager,
    WebsiteDataManagerExt,
};

use crate::{engine::Engine, ffi, libraries, processes::Gauge, scheme};

const A_DAY_IN_SECONDS: f64 = 86_400.0;

/// Gives each partition a network process of its own, which is where its storage and its blobs live.
///
/// While any persistent storage exists, WebKit puts all ephemeral storage into that one's process, where nothing
/// tells which plugin holds how much. Tauri always makes one for the shell, which has nothing to store.
/// So call this on GTK's thread before the shell has a webview.
pub fn keep_apart() {
    ffi::make_all_storage_ephemeral();
    // Tauri goes on to name a file for the shell's cookies, which WebKit declines loudly. It also remarks
    // on a host that has chosen to do without GL.
    const EXPECTED: [&str; 2] = ["webkit_cookie_manager_set_persistent_storage", "GL support disabled"];
    let levels = LogLevels::LEVEL_CRITICAL | LogLevels::LEVEL_WARNING;
    glib::log_set_handler(None, levels, false, false, |domain, level, message| {
        if !EXPECTED.iter().any(|words| message.contains(words)) {
            glib::log_default_handler(domain, level, Some(message));
        }
    });
}

pub struct Partition {
    context: WebContext,
    data: WebsiteDataManager,
    network_process: Option<Gauge>,
    last_page: Option<PageId>,
}

impl Partition {
    pub fn new(engine: Weak<Engine>) -> Self {
        let ((context, data), network_process) = Gauge::of_network_process(|| Self::start(engine));
        Self { context, data, network_process, last_page: None }
    }

    fn start(engine: Weak<Engine>) -> (WebContext, WebsiteDataManager) {
        let data = WebsiteDataManager::new_ephemeral();
        // WebKit would have each process add up its memory twice a minute, which is most of an idle page's work.
        let mut pressure = MemoryPressureSettings::new();
        pressure.set_poll_interval(A_DAY_IN_SECONDS);
        let context =
            WebContext::builder().website_data_manager(&data).memory_pressure_settings(&pressure).build();
        // Doing this once a view exists aborts the process.
        context.set_sandbox_enabled(true);
        // A logic page that finds no extension says so.
        let extension = libraries::extension_folder();
        _ = libraries::install_extension(&extension);
        context.set_web_extensions_directory(&extension.to_string_lossy());
        context.set_cache_model(CacheModel::DocumentViewer);
        context.connect_download_started(|_, download| download.cancel());
        context.security_manager().expect("a context has one").register_uri_scheme_as_secure(SCHEME);
        context.register_uri_scheme(SCHEME, move |request| {
            // The view that asked is the caller's whole identity.
            let asking = request.web_view();
            let views = engine.upgrade().map(|engine| engine.views()).unwrap_or_default();
            let view = views.iter().find(|view| Some(view.widget()) == asking.as_ref());
            scheme::answer(request, view.and_then(|view| view.page()));
        });
        // WebKit may put off starting the network process until it has something to tell it.
        data.set_network_proxy_settings(NetworkProxyMode::Default, None);
        (context, data)
    }

    /// Whether the plugin has stored more than it may, or its network process has ended and taken all with it.
    pub fn fault(&self) -> Option<Death> {
        match self.network_process.as_ref()?.private_memory() {
            Some(bytes) => (bytes > PAGE_MEMORY_LIMIT).then_some(Death::OutOfStorage),
            None => Some(Death::Crashed),
        }
    }

    pub fn private_memory(&self) -> Option<u64> {
        self.network_process.as_ref()?.private_memory()
    }

    pub fn note_page(&mut self, id: PageId) {
        self.last_page = Some(id);
    }

    /// The page that was opened in it last.
    pub fn last_page(&self) -> Option<PageId> {
        self.last_page
    }

    pub fn context(&self) -> &WebContext {
        &self.context
    }

    /// Sends whatever gets past the other layers to the host's gate. A refusal there is final.
    pub fn use_proxy(&self, uri: &str) {
        let mut proxy = NetworkProxySettings::new(Some(uri), &[]);
        self.data.set_network_proxy_settings(NetworkProxyMode::Custom, Some(&mut proxy));
    }
}
