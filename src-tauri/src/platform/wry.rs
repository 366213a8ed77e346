use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

pub use alcove_wry_views::{WryPages as Views, end_views};
use tauri::{AppHandle, DragDropEvent, WebviewEvent, WebviewWindow};

pub fn start_views(app: &AppHandle, root: &Path) -> Views {
    Views::start(app.clone(), root.join("cache/views"))
}

/// Here each plugin's storage is apart from the shell's with no help.
pub fn before_shell() {}

pub fn attach(
    views: Views,
    shell: WebviewWindow,
    on_drop: impl Fn(Vec<PathBuf>) + Send + Sync + 'static,
) -> tauri::Result<()> {
    let on_drop = Arc::new(on_drop);
    let on_shell = on_drop.clone();
    // Here the shell is one child of its window among others, and has its own drops.
    shell.as_ref().on_webview_event(move |event| {
        if let WebviewEvent::DragDrop(DragDropEvent::Drop { paths, .. }) = event {
            on_shell(paths.clone());
        }
    });
    views.attach(shell, move |files| on_drop(files));
    Ok(())
}

/// Never at once, even from that thread: WebView2 cannot make a view from within one of its own events.
pub fn on_main_thread(app: &AppHandle, action: impl FnOnce() + Send + 'static) {
    let app = app.clone();
    tauri::async_runtime::spawn(async move { app.run_on_main_thread(action) });
}
