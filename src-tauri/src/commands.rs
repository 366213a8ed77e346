//! What the shell can call: decode, ask the host, encode.

use std::path::PathBuf;

use alcove_api::{Failure, Placement, Request, Theme, WindowRequest};
use serde_json::value::RawValue;
use tauri::{State, WebviewWindow, ipc::Invoke};
use tauri_plugin_dialog::DialogExt;
use tokio::sync::oneshot;

use crate::app::App;

pub fn handler() -> impl Fn(Invoke) -> bool + Send + Sync + 'static {
    tauri::generate_handler![
        request,
        window_request,
        place_pages,
        set_theme,
        choose_files,
        choose_folder,
        take_files
    ]
}

#[tauri::command]
async fn request(app: State<'_, App>, request: Request) -> Result<Box<RawValue>, Failure> {
    app.host.handle(&app.session, request).await
}

#[tauri::command]
async fn window_request(app: State<'_, App>, request: WindowRequest) -> Result<Box<RawValue>, Failure> {
    app.host.handle_window(&app.session, request).await
}

// Not async, so that placements apply in the order that they were sent.
#[tauri::command]
fn place_pages(app: State<'_, App>, pages: Vec<Placement>) {
    app.host.place_pages(pages);
}

#[tauri::command]
fn set_theme(app: State<'_, App>, theme: Theme) {
    app.host.set_theme(theme);
}

#[tauri::command]
async fn choose_files(window: WebviewWindow) -> Vec<PathBuf> {
    let (sender, chosen) = oneshot::channel();
    let dialog =
        window.dialog().file().set_parent(&window).add_filter("*.cindy", &["cindy"]).add_filter("*", &["*"]);
    dialog.pick_files(|files| drop(sender.send(files)));
    let files = chosen.await.ok().flatten().unwrap_or_default();
    files.into_iter().filter_map(|file| file.into_path().ok()).collect()
}

#[tauri::command]
async fn choose_folder(window: WebviewWindow) -> Option<PathBuf> {
    let (sender, chosen) = oneshot::channel();
    window.dialog().file().set_parent(&window).pick_folder(|folder| drop(sender.send(folder)));
    chosen.await.ok()??.into_path().ok()
}

#[tauri::command]
fn take_files(app: State<'_, App>) -> Vec<String> {
    // A name that is not UTF-8 then fails by itself, as not found, and takes no other file with it.
    app.window.take_files().iter().map(|path| path.display().to_string()).collect()
}
