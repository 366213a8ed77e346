//! A page's pop-up menus. They float above every window, so they must be ours to close before a prompt.

use std::cell::RefCell;

use gtk::{gdk, prelude::*};
use webkit2gtk::{
    ContextMenu, ContextMenuAction, ContextMenuExt, ContextMenuItemExt, OptionMenu, OptionMenuExt, WebView,
};

const MAX_LABEL_CHARS: i32 = 60;

thread_local! {
    static OPEN: RefCell<Option<(WebView, gtk::Menu)>> = const { RefCell::new(None) };
}

/// Draws the list of a `<select>`.
pub fn show_options(view: &WebView, options: &OptionMenu, event: &gdk::Event, at: &gdk::Rectangle) {
    let Some(window) = view.window().filter(|_| view.is_visible()) else { return options.close() };
    let menu = gtk::Menu::new();
    let mut selected = None;
    for index in 0..options.n_items() {
        let Some(mut option) = options.item(index) else { continue };
        let label = gtk::Label::builder()
            .label(option.label().unwrap_or_default())
            .xalign(0.0)
            .max_width_chars(MAX_LABEL_CHARS)
            .ellipsize(gtk::pango::EllipsizeMode::End)
            .build();
        let item = gtk::MenuItem::builder().child(&label).build();
        item.set_sensitive(option.is_enabled() && !option.is_group_label());
        let options = options.clone();
        item.connect_activate(move |_| options.activate_item(index));
        menu.append(&item);
        if option.is_selected() {
            selected = Some(item);
        }
    }
    let options = options.clone();
    menu.connect_selection_done(move |_| {
        options.close();
        OPEN.take();
    });
    menu.show_all();
    menu.popup_at_rect(&window, at, gdk::Gravity::SouthWest, gdk::Gravity::NorthWest, Some(event));
    if let Some(item) = selected {
        menu.select_item(&item);
    }
    OPEN.set(Some((view.clone(), menu)));
}

pub fn close_for(view: &WebView) {
    if let Some((_, menu)) = OPEN.with_borrow_mut(|open| open.take_if(|(owner, _)| owner == view)) {
        menu.cancel();
    }
}

/// Drops the items that navigate, download or open windows. Returns whether nothing is left to show.
pub fn keep_editing_items(menu: &ContextMenu) -> bool {
    use ContextMenuAction::{Copy, CopyLinkToClipboard, Cut, Paste, SelectAll};
    for item in menu.items() {
        if !matches!(item.stock_action(), Copy | CopyLinkToClipboard | Cut | Paste | SelectAll) {
            menu.remove(&item);
        }
    }
    menu.n_items() == 0
}
