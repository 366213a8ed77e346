//! The windows of detached panels. The title bar is the desktop's, and the page cannot move, size or raise it.

use std::{cell::RefCell, collections::HashMap};

use alcove_api::Rect;
use gtk::{glib::Propagation, prelude::*};
use webkit2gtk::WebView;

const MIN_SIZE: (i32, i32) = (260, 160);

thread_local! {
    static WINDOWS: RefCell<HashMap<WebView, gtk::Window>> = RefCell::default();
}

pub fn window_of(view: &WebView) -> Option<gtk::Window> {
    WINDOWS.with_borrow(|windows| windows.get(view).cloned())
}

/// Puts a view that has no parent into a window, out of sight. Closing the window only calls `on_close`.
pub fn open(view: &WebView, on_close: impl Fn() + 'static) -> gtk::Window {
    let window = gtk::Window::new(gtk::WindowType::Toplevel);
    window.set_size_request(MIN_SIZE.0, MIN_SIZE.1);
    window.add(view);
    window.connect_delete_event(move |_, _| {
        on_close();
        Propagation::Stop
    });
    WINDOWS.with_borrow_mut(|windows| windows.insert(view.clone(), window.clone()));
    window
}

/// `first` gives the size until the user has seen the window, and can choose one.
pub fn show(window: &gtk::Window, view: &WebView, first: Rect) {
    if window.is_visible() {
        return;
    }
    if !window.is_realized() {
        window.set_default_size(first.width, first.height);
    }
    view.show();
    window.show();
    // Having the focus lets a page open links and file choosers, so only the user may give it.
    GtkWindowExt::set_focus(window, gtk::Widget::NONE);
}

/// The whole window goes: a desktop may refuse to raise a prompt above it.
pub fn hide(window: &gtk::Window) {
    if window.is_visible() {
        let ((x, y), (width, height)) = (window.position(), window.size());
        window.hide();
        window.move_(x, y);
        window.resize(width, height);
    }
}

/// Leaves the view with no parent.
pub fn close(view: &WebView) {
    if let Some(window) = WINDOWS.with_borrow_mut(|windows| windows.remove(view)) {
        window.remove(view);
        crate::ffi::destroy(&window);
    }
}
