//! Lays visible pages over the shell, each at the place that the shell left for it.

use std::{cell::RefCell, collections::HashMap, path::PathBuf, rc::Rc};

use alcove_api::Rect;
use gtk::{gdk, gio, prelude::*};
use webkit2gtk::{WebView, WebViewExt};

use crate::{detached, menus};

const URI_LIST: &str = "text/uri-list";

type OnDrop = Rc<dyn Fn(Vec<PathBuf>)>;

struct Stage {
    overlay: gtk::Overlay,
    shell: gtk::Widget,
    on_drop: OnDrop,
}

thread_local! {
    static STAGE: RefCell<Option<Rc<Stage>>> = const { RefCell::new(None) };
    static PLACES: RefCell<HashMap<gtk::Widget, gdk::Rectangle>> = RefCell::default();
}

// One overlay child for each page: a full-size `GtkFixed` would swallow the shell's file drops.
pub fn attach(shell: &gtk::Widget, on_drop: OnDrop) {
    let parent: gtk::Box = shell.parent().and_downcast().expect("Tauri puts its webview in a box");
    let overlay = gtk::Overlay::new();
    parent.remove(shell);
    overlay.add(shell);
    parent.pack_start(&overlay, true, true, 0);
    overlay.connect_get_child_position(|_, page| PLACES.with_borrow(|places| places.get(page).copied()));
    overlay.connect_destroy(|overlay| {
        STAGE.with_borrow_mut(|stage| stage.take_if(|stage| &stage.overlay == overlay));
    });
    overlay.show();
    shell.grab_focus();
    STAGE.set(Some(Rc::new(Stage { overlay, shell: shell.clone(), on_drop })));
}

/// Adds a view, out of sight. Returns false when there is no window.
pub fn add(view: &WebView) -> bool {
    let Some(stage) = STAGE.with_borrow(Clone::clone) else { return false };
    view.set_no_show_all(true);
    // The shell shows through until the page paints, so there is no white flash in the dark theme.
    view.set_background_color(&gdk::RGBA::new(0.0, 0.0, 0.0, 0.0));
    divert_file_drops(view, stage.on_drop.clone());
    stage.overlay.add_overlay(view);
    true
}

pub fn place(view: &WebView, rect: Option<Rect>) {
    let Some(stage) = STAGE.with_borrow(Clone::clone) else { return hide(view) };
    if detached::window_of(view).is_some() {
        hide(view);
        detached::close(view);
        stage.overlay.add_overlay(view);
    }
    let Some(Rect { x, y, width, height }) = rect else { return hide(view) };
    let place = gdk::Rectangle::new(x, y, width.max(1), height.max(1));
    PLACES.with_borrow_mut(|places| places.insert(view.clone().upcast(), place));
    view.show();
    view.queue_resize();
}

/// Moves the view to a window of its own, with its page still running.
pub fn place_in_window(view: &WebView, rect: Option<Rect>, title: &str, on_close: impl Fn() + 'static) {
    let Some(stage) = STAGE.with_borrow(Clone::clone) else { return hide(view) };
    let window = detached::window_of(view).unwrap_or_else(|| {
        hide(view);
        stage.overlay.remove(view);
        let window = detached::open(view, on_close);
        let main: Option<gtk::Window> = stage.overlay.toplevel().and_downcast();
        window.set_icon(main.and_then(|main| main.icon()).as_ref());
        window
    });
    window.set_title(title);
    match rect {
        Some(rect) => detached::show(&window, view, rect),
        None => hide(view),
    }
}

pub fn remove(view: &WebView) {
    hide(view);
    detached::close(view);
    PLACES.with_borrow_mut(|places| places.remove(view.upcast_ref::<gtk::Widget>()));
}

fn hide(view: &WebView) {
    menus::close_for(view);
    if let Some(window) = detached::window_of(view) {
        detached::hide(&window);
    } else if view.is_focus()
        && let Some(stage) = STAGE.with_borrow(Clone::clone)
    {
        // Keys must not go on reaching a page that a prompt has replaced.
        stage.shell.grab_focus();
    }
    view.hide();
}

/// Files dragged in from another program are for the shell. The page must not even learn their paths.
fn divert_file_drops(view: &WebView, on_drop: OnDrop) {
    fn carries_files(drag: &gdk::DragContext) -> bool {
        drag.drag_get_source_widget().is_none() && drag.list_targets().contains(&gdk::Atom::intern(URI_LIST))
    }
    view.connect_drag_motion(|_, drag, _, _, time| {
        let ours = carries_files(drag);
        if ours {
            drag.drag_status(gdk::DragAction::COPY, time);
        }
        ours
    });
    view.connect_drag_drop(|view, drag, _, _, time| {
        let ours = carries_files(drag);
        if ours {
            view.drag_get_data(drag, &gdk::Atom::intern(URI_LIST), time);
        }
        ours
    });
    view.connect_drag_data_received(move |view, drag, _, _, data, _, time| {
        if carries_files(drag) {
            view.stop_signal_emission_by_name("drag-data-received");
            on_drop(data.uris().iter().filter_map(|uri| gio::File::for_uri(uri).path()).collect());
            drag.drag_finish(true, false, time);
        }
    });
}
