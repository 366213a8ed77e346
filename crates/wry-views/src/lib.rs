//! Plugin views on macOS and Windows, on wry. It holds no policy: each decision is the [`Page`]'s.
//!
//! These are not Tauri webviews, which would hand a plugin Tauri's IPC. Tauri only lends them its windows.
#![cfg(any(target_os = "macos", windows))]

mod engine;
#[cfg_attr(target_os = "macos", path = "macos/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod platform;
mod scheme;
mod scripts;
mod stage;
mod view;
#[cfg(target_os = "macos")]
#[path = "../../webview/src/webkit.rs"]
mod webkit;

use std::{cell::RefCell, collections::HashMap, path::PathBuf, rc::Rc, sync::Arc};

use alcove_api::Rect;
use alcove_host::{Delivery, Page, PageId, Pages};
use tauri::{AppHandle, WebviewWindow};
use tokio::{
    sync::{mpsc, oneshot},
    time::{MissedTickBehavior, interval},
};

use crate::{engine::Engine, platform::Browser, view::View};

type Command = Box<dyn FnOnce(&Engine) + Send>;
type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

thread_local! {
    static ENGINE: RefCell<Option<Rc<Engine>>> = const { RefCell::new(None) };
}

/// The handle by which any thread reaches the views, which all live on the main one.
#[derive(Clone)]
pub struct WryPages {
    commands: mpsc::UnboundedSender<Command>,
}

impl WryPages {
    /// The browser keeps what it must write in `cache`, which is never a plugin's storage.
    pub fn start(app: AppHandle, cache: PathBuf) -> Self {
        let (commands, queue) = mpsc::unbounded_channel();
        let pages = Self { commands };
        tauri::async_runtime::spawn(pages.clone().drive(app, cache, queue));
        pages
    }

    /// Lets visible pages be laid over the shell. Files dropped on one of them go to `on_drop`.
    pub fn attach(&self, shell: WebviewWindow, on_drop: impl Fn(Vec<PathBuf>) + Send + 'static) {
        self.run(move |engine| engine.stage.attach(shell, Rc::new(on_drop)));
    }

    /// Runs commands one at a time, because WebView2 handles further events while it makes a view.
    async fn drive(
        self,
        app: AppHandle,
        cache: PathBuf,
        mut queue: mpsc::UnboundedReceiver<Command>,
    ) -> Option<()> {
        let (ready, is_ready) = oneshot::channel();
        let handle = app.clone();
        let start = move || {
            Browser::prepare(&cache, move |browser| {
                ENGINE.set(Some(Rc::new(Engine::new(handle, self, browser))));
                let _ = ready.send(());
            });
        };
        app.run_on_main_thread(start).ok()?;
        // Commands wait, so that no view ever exists without its filter.
        is_ready.await.ok()?;

        let (mut ticks, mut has_views) = (interval(alcove_host::watch::TICK), false);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let command = tokio::select! {
                command = queue.recv() => command?,
                _ = ticks.tick(), if has_views => Box::new(Engine::watch),
            };
            let (done, is_done) = oneshot::channel();
            let run = move || {
                if let Some(engine) = ENGINE.with_borrow(Clone::clone) {
                    command(&engine);
                    let _ = done.send(!engine.views().is_empty());
                }
            };
            app.run_on_main_thread(run).ok()?;
            has_views = is_done.await.ok()?;
        }
    }

    fn run(&self, command: impl FnOnce(&Engine) + Send + 'static) {
        // The queue closes only as the app exits.
        let _ = self.commands.send(Box::new(command));
    }

    fn with_view(&self, id: PageId, action: impl FnOnce(&Engine, &View) + Send + 'static) {
        self.run(move |engine| {
            if let Some(view) = engine.view(id) {
                action(engine, &view);
            }
        });
    }
}

/// Ends every page's process. Call on the main thread just before exiting.
pub fn end_views() {
    if let Some(engine) = ENGINE.take() {
        engine.views().iter().for_each(|view| _ = view.terminate());
    }
}

impl Pages for WryPages {
    fn sandbox_fault(&self) -> Option<String> {
        platform::fault()
    }

    fn open(&self, page: Arc<Page>) {
        self.run(move |engine| engine.open(page));
    }

    fn deliver(&self, id: PageId, delivery: Delivery) {
        self.with_view(id, move |_, view| view.deliver(&delivery));
    }

    fn place(&self, id: PageId, rect: Option<Rect>, window_title: Option<String>) {
        self.with_view(id, move |engine, view| engine.stage.place(view, rect, window_title.as_deref()));
    }

    fn set_style(&self, id: PageId, css: String) {
        self.with_view(id, move |_, view| view.set_style(css));
    }

    fn reload(&self, id: PageId) {
        self.with_view(id, |_, view| view.reload());
    }

    fn close(&self, id: PageId) {
        self.run(move |engine| engine.close(id));
    }

    fn erase_partition(&self, partition: String) {
        self.run(move |engine| engine.erase_partition(&partition));
    }

    fn memory(&self) -> oneshot::Receiver<HashMap<String, u64>> {
        let (sender, measured) = oneshot::channel();
        self.run(move |engine| drop(sender.send(engine.memory())));
        measured
    }

    /// There is no spare. A view's proxy is fixed as it is made, and each plugin has its own.
    fn keep_spare(&self, _: bool) {}
}
