//! One web view, bound for life to one page: what macOS and Windows have in common.

use std::{
    cell::{Cell, OnceCell, RefCell},
    rc::Rc,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
};

use alcove_host::{Death, Delivery, Page};
use serde_json::json;
use wry::{DragDropEvent, PageLoadEvent, PermissionResponse, WebViewBuilder};

use crate::{
    Result,
    platform::{Native, Partition},
    stage::{OnDrop, Stage},
};

/// The names by which the host's own scripts post to it.
pub const HANDLERS: [&str; 4] = ["bridge", "console", "height", "style"];

pub struct View {
    pub page: Arc<Page>,
    /// Empty only while the view is being made.
    native: OnceCell<Native>,
    pub is_shown: Cell<bool>,
    alive: Cell<bool>,
    style: RefCell<String>,
    unanswered_pings: Arc<AtomicU32>,
}

impl View {
    /// Loads the page, out of sight.
    pub fn open(page: Arc<Page>, partition: &Partition, stage: &Stage) -> Result<Rc<Self>> {
        let view = Rc::new(Self {
            page,
            native: OnceCell::new(),
            is_shown: Cell::new(false),
            alive: Cell::new(true),
            style: RefCell::default(),
            unanswered_pings: Arc::default(),
        });
        let mut builder = view.builder();
        if view.page.bridge().is_none() {
            builder = builder.with_drag_drop_handler(divert_file_drops(stage.on_drop()?));
        }
        let native = Native::build(builder, partition, &stage.backstage()?, &view)?;
        view.native.get_or_init(|| native).webview.load_url(view.page.url())?;
        Ok(view)
    }

    /// With no handler for new windows, wry refuses them.
    fn builder(self: &Rc<Self>) -> WebViewBuilder<'static> {
        let (navigating, loading) = (Rc::downgrade(self), Rc::downgrade(self));
        WebViewBuilder::new()
            .with_visible(false)
            .with_focused(false)
            .with_devtools(false)
            // The shell shows through until the page paints, so there is no white flash in the dark theme.
            .with_transparent(true)
            .with_autoplay(true)
            .with_general_autofill_enabled(false)
            .with_permission_handler(|_| PermissionResponse::Deny)
            .with_download_started_handler(|_, _| false)
            .with_navigation_handler(move |url| {
                navigating.upgrade().is_some_and(|view| view.may_navigate(&url))
            })
            .with_on_page_load_handler(move |event, url| {
                let Some(view) = loading.upgrade().filter(|view| view.alive.get()) else { return };
                match event {
                    PageLoadEvent::Started => view.page.committed(),
                    PageLoadEvent::Finished if url == "about:blank" => {}
                    PageLoadEvent::Finished => view.page.loaded(),
                }
            })
    }

    /// Nothing once the page has ended.
    pub fn native(&self) -> Option<&Native> {
        self.native.get().filter(|_| self.alive.get())
    }

    /// The page's own idea of a user gesture proves nothing: a delivery from the host may count as one.
    pub fn is_in_use(&self) -> bool {
        self.is_shown.get() && self.native().is_some_and(Native::has_focus)
    }

    pub fn may_navigate(&self, url: &str) -> bool {
        self.alive.get() && self.page.may_navigate(url, self.is_in_use())
    }

    /// Takes what the host's own scripts posted to one of the [`HANDLERS`].
    pub fn receive(&self, handler: &str, text: &str) {
        match (handler, self.page.bridge()) {
            _ if !self.alive.get() => {}
            ("bridge", Some(bridge)) => {
                // The bridge may count on the runtime, in which it is called on Linux.
                let runtime = tauri::async_runtime::handle();
                let _entered = runtime.inner().enter();
                bridge.receive(text);
            }
            ("console", _) => {
                if let Some((page, (kind, text))) = self.page.under_development().zip(text.split_once(' ')) {
                    page.print(kind, text);
                }
            }
            ("height", None) => text.parse().into_iter().for_each(|pixels| self.page.set_height(pixels)),
            ("style", None) => self.apply_style(),
            _ => {}
        }
    }

    pub fn deliver(&self, delivery: &Delivery) {
        let (kind, id, json) = match delivery {
            Delivery::Message(json) => ("message", String::new(), json),
            Delivery::Resolve(id, json) => ("resolve", id.to_string(), json),
            Delivery::Reject(id, json) => ("reject", id.to_string(), json),
        };
        self.call("receive", &[kind, &id, json]);
    }

    pub fn set_style(&self, css: String) {
        self.style.replace(css);
        self.apply_style();
    }

    fn apply_style(&self) {
        self.call("setStyle", &[&self.style.borrow()]);
    }

    /// Calls a function of the host's own scripts. The arguments go as JSON, and so stay text.
    pub fn call(&self, function: &str, arguments: &[&str]) {
        if let Some(native) = self.native() {
            native.run_in_relay_world(&format!("window.{function}?.(...{})", json!(arguments)));
        }
    }

    pub fn reload(&self) {
        // A view that cannot do this has crashed, which is reported.
        let _ = self.native().map(|native| native.webview.reload());
    }

    /// Pings the page's main thread, and returns how many earlier pings are still unanswered.
    pub fn ping(&self) -> u32 {
        let unanswered = self.unanswered_pings.clone();
        let missed = unanswered.fetch_add(1, Ordering::Relaxed);
        let answered = move |_| unanswered.store(0, Ordering::Relaxed);
        let _ = self.native().map(|native| native.webview.evaluate_script_with_callback("0", answered));
        missed
    }

    /// The processes that may be running the page.
    pub fn processes(&self) -> Vec<u32> {
        self.native().map(Native::processes).unwrap_or_default()
    }

    /// Stops the page at once and tells the host why.
    pub fn kill(&self, death: Death) {
        if self.terminate() {
            self.page.died(death);
        }
    }

    /// For a process that has ended by itself.
    pub fn crashed(&self) {
        if self.alive.replace(false) {
            self.page.died(Death::Crashed);
        }
    }

    /// Returns whether the page was alive. Merely dropping a view may let a spinning page live on.
    pub fn terminate(&self) -> bool {
        let native = self.native();
        self.alive.set(false);
        native.map(Native::terminate).is_some()
    }
}

/// Files dragged in from another program are for the shell. The page must not even learn their paths.
fn divert_file_drops(on_drop: OnDrop) -> impl Fn(DragDropEvent) -> bool {
    let carries_files = Cell::new(false);
    move |event| {
        match event {
            DragDropEvent::Enter { paths, .. } => carries_files.set(!paths.is_empty()),
            DragDropEvent::Drop { paths, .. } if !paths.is_empty() => {
                on_drop(paths);
                return true;
            }
            _ => {}
        }
        carries_files.get()
    }
}
