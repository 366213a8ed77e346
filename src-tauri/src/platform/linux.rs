use std::path::{Path, PathBuf};

pub use alcove_webview::{WebKitPages as Views, end_sandboxes as end_views, keep_apart as before_shell};
use tauri::{AppHandle, WebviewWindow};

pub fn start_views(_: &AppHandle, root: &Path) -> Views {
    Views::start(root.join("cache/filter"))
}

pub fn attach(
    views: Views,
    shell: WebviewWindow,
    on_drop: impl Fn(Vec<PathBuf>) + Send + Sync + 'static,
) -> tauri::Result<()> {
    shell.with_webview(move |webview| views.attach(&webview.inner(), on_drop))
}

/// Never at once, even from that thread.
pub fn on_main_thread(_: &AppHandle, action: impl FnOnce() + Send + 'static) {
    gtk::glib::idle_add_once(action);
}
