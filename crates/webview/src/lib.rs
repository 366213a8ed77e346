//! Sandboxed plugin views on WebKitGTK. It holds no policy: each decision is the [`Page`]'s.
//!
//! These are not Tauri webviews, which would hand a plugin Tauri's IPC.
#![cfg(target_os = "linux")]

mod detached;
mod develop;
mod engine;
mod ffi;
mod forker;
mod heap;
mod leftovers;
mod libraries;
mod line;
mod lockdown;
mod menus;
mod partition;
mod processes;
mod sandbox;
mod scheme;
mod scripts;
mod spawn;
mod stage;
mod standby;
mod view;
mod watchdog;
mod webkit;

use std::{
    collections::HashMap,
    path::PathBuf,
    rc::Rc,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use alcove_api::Rect;
use alcove_host::{Death, Delivery, Page, PageId, Pages};
use gtk::{glib, prelude::*};
use tokio::sync::{mpsc, oneshot};

use crate::{engine::Engine, line::Lines};
pub use crate::{
    forker::start as start_forker,
    heap::keep_large_buffers,
    partition::keep_apart,
    sandbox::{end_sandboxes, prepare_environment},
};

type Command = Box<dyn FnOnce(&Rc<Engine>) + Send>;

/// The handle by which any thread reaches the views, which all live on GTK's.
#[derive(Clone)]
pub struct WebKitPages {
    commands: mpsc::UnboundedSender<Command>,
    lines: Arc<Lines>,
    sandbox_fault: Option<String>,
    keeps_spare: Arc<AtomicBool>,
}

impl WebKitPages {
    /// Call on GTK's thread. The compiled content filter is kept in `cache`.
    pub fn start(cache: PathBuf) -> Self {
        leftovers::remove_orphaned();
        let (commands, mut queue) = mpsc::unbounded_channel::<Command>();
        let sandbox_fault = sandbox::probe().err();
        let fault = sandbox_fault.clone();
        glib::spawn_future_local(async move {
            // A host that only answers commands never starts WebKit.
            let Some(first) = queue.recv().await else { return };
            keep_apart();
            // Commands wait, so that no view ever exists without the filter.
            let filter = match fault {
                Some(fault) => Err(fault),
                None => lockdown::compile_filter(&cache).await,
            };
            let engine = Rc::new(Engine::new(filter));
            first(&engine);
            while let Some(command) = queue.recv().await {
                command(&engine);
            }
        });
        Self { commands, lines: Arc::default(), sandbox_fault, keeps_spare: Arc::default() }
    }

    /// Lets visible pages be laid over the shell. Files dropped on one of them go to `on_drop`.
    pub fn attach(&self, shell: &webkit2gtk::WebView, on_drop: impl Fn(Vec<PathBuf>) + 'static) {
        stage::attach(shell.upcast_ref(), Rc::new(on_drop));
    }

    fn run(&self, command: impl FnOnce(&Rc<Engine>) + Send + 'static) {
        // The queue closes only as the app exits.
        let _ = self.commands.send(Box::new(command));
    }

    fn with_view(&self, id: PageId, action: impl FnOnce(&view::View) + Send + 'static) {
        self.run(move |engine| {
            if let Some(view) = engine.view(id) {
                action(&view);
            }
        });
    }
}

impl Pages for WebKitPages {
    fn sandbox_fault(&self) -> Option<String> {
        self.sandbox_fault.clone()
    }

    fn code_folder(&self) -> Option<PathBuf> {
        libraries::cache_folder().canonicalize().ok()
    }

    fn open(&self, page: Arc<Page>) {
        let line = page.bridge().map(|_| self.lines.open(&page)).transpose();
        self.run(move |engine| match line {
            Ok(line) => engine.open(page, line),
            Err(error) => page.died(Death::NotOpened(format!("It got no socket: {error}."))),
        });
    }

    fn deliver(&self, id: PageId, delivery: Delivery) {
        self.lines.deliver(id, delivery);
    }

    fn place(&self, id: PageId, rect: Option<Rect>, window_title: Option<String>) {
        self.with_view(id, move |view| view.place(rect, window_title.as_deref()));
    }

    fn set_style(&self, id: PageId, css: String) {
        self.with_view(id, move |view| view.set_style(&css));
    }

    fn reload(&self, id: PageId) {
        self.with_view(id, view::View::reload);
    }

    fn close(&self, id: PageId) {
        self.lines.close(id);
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

    fn keep_spare(&self, keep: bool) {
        if self.keeps_spare.swap(keep, Relaxed) || keep {
            self.run(move |engine| engine.keep_spare(keep));
        }
    }
}
