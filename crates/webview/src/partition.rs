//! One plugin's browser storage, in memory, and the sandboxed processes that may use it.

use std::rc::Weak;

use alcove_host::{PAGE_MEMORY_LIMIT, SCHEME};
use webkit2gtk::{
    CacheModel, DownloadExt, MemoryPressureSettings, NetworkProxyMode, NetworkProxySettings,
    SecurityManagerExt, URISchemeRequestExt, WebContext, WebContextExt, WebsiteDataManager,
    WebsiteDataManagerExt,
};

use crate::{engine::Engine, scheme};

pub struct Partition {
    context: WebContext,
    data: WebsiteDataManager,
}

impl Partition {
    pub fn new(engine: Weak<Engine>) -> Self {
        let data = WebsiteDataManager::new_ephemeral();
        // Has WebKit shed its caches as a page nears the limit that the watchdog enforces.
        let mut pressure = MemoryPressureSettings::new();
        pressure.set_memory_limit((PAGE_MEMORY_LIMIT >> 20) as u32);
        let context =
            WebContext::builder().website_data_manager(&data).memory_pressure_settings(&pressure).build();
        // Doing this once a view exists aborts the process.
        context.set_sandbox_enabled(true);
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
        Self { context, data }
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
