//! The host's own window. Its webview exists only while it is open.

use std::{
    ffi::OsString,
    io,
    path::PathBuf,
    process::{Command, Stdio},
};

use alcove_api::Event;
use alcove_host::Prompter;
use parking_lot::Mutex;
use tauri::{AppHandle, DragDropEvent, Emitter, Manager, WebviewUrl, WebviewWindowBuilder, WindowEvent};
use tokio::sync::broadcast::{Receiver, error::RecvError};
use url::Url;

use crate::{app::App, platform};

const LABEL: &str = "shell";

pub struct Window {
    app: AppHandle,
    data_folder: PathBuf,
    /// Whether the process ends when the window closes and nothing else needs the host.
    exits_when_idle: bool,
    /// What the host was started with, for the user's browser.
    environment: Vec<(OsString, OsString)>,
    /// Files to install, until the shell comes for them.
    files: Mutex<Vec<PathBuf>>,
}

impl Window {
    pub fn new(
        app: AppHandle,
        data_folder: PathBuf,
        exits_when_idle: bool,
        environment: Vec<(OsString, OsString)>,
    ) -> Self {
        Self { app, data_folder, exits_when_idle, environment, files: Mutex::default() }
    }

    pub fn show(&self, files: Vec<PathBuf>) {
        self.offer(files);
        let app = self.app.clone();
        // On the main thread, where two requests cannot each find no window and open one.
        platform::on_main_thread(&self.app, move || {
            if let Err(error) = open_or_raise(&app) {
                eprintln!("alcove: the window did not open: {error}");
                app.state::<App>().host.set_window_open(false);
            }
        });
    }

    pub fn take_files(&self) -> Vec<PathBuf> {
        std::mem::take(&mut self.files.lock())
    }

    fn offer(&self, files: Vec<PathBuf>) {
        if !files.is_empty() {
            self.files.lock().extend(files);
            let _ = self.app.emit_to(LABEL, "files", ());
        }
    }
}

impl Prompter for Window {
    fn show_window(&self, files: Vec<PathBuf>) {
        self.show(files);
    }

    fn open_browser(&self, url: &Url) -> io::Result<()> {
        let (program, options) = platform::OPENER;
        let opener = Command::new(program)
            .args(options)
            .arg(url.as_str())
            .env_clear()
            .envs(self.environment.clone())
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .spawn();
        let mut opener =
            opener.map_err(|error| io::Error::other(format!("{program} did not start ({error})")))?;
        // It may run for as long as the browser does.
        std::thread::spawn(move || opener.wait());
        Ok(())
    }
}

fn open_or_raise(app: &AppHandle) -> tauri::Result<()> {
    if let Some(window) = app.get_webview_window(LABEL) {
        return window.unminimize().and_then(|()| window.set_focus());
    }
    let state = app.state::<App>();
    platform::before_shell();
    let window = WebviewWindowBuilder::new(app, LABEL, WebviewUrl::default())
        .title("Alcove")
        .inner_size(1100.0, 720.0)
        .min_inner_size(800.0, 560.0)
        .data_directory(state.window.data_folder.clone())
        .on_navigation(platform::is_shell)
        .build()?;
    let (pages, shell) = (state.pages.clone(), state.window.clone());
    platform::attach(pages, window, move |files| shell.offer(files))?;
    state.host.set_window_open(true);
    Ok(())
}

pub fn on_event(window: &tauri::Window, event: &WindowEvent) {
    let app = window.state::<App>();
    match event {
        WindowEvent::DragDrop(DragDropEvent::Drop { paths, .. }) => app.window.offer(paths.clone()),
        WindowEvent::Focused(true) => app.host.look_for_updates(),
        WindowEvent::Destroyed if window.label() == LABEL => {
            app.host.set_window_open(false);
            if app.window.exits_when_idle && app.host.is_idle() {
                window.app_handle().exit(0);
            }
        }
        _ => {}
    }
}

pub async fn forward_events(app: AppHandle, mut events: Receiver<Event>) {
    loop {
        let event = events.recv().await;
        if app.get_webview_window(LABEL).is_none() {
            continue;
        }
        // It fails only as the window closes.
        let _ = match event {
            Ok(event) => app.emit_to(LABEL, "host", event),
            Err(RecvError::Lagged(_)) => app.emit_to(LABEL, "resync", ()),
            Err(RecvError::Closed) => return,
        };
    }
}
