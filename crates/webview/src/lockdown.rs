//! What a plugin view may not do. No single layer stops every connection; together they do.

use std::path::Path;

use gtk::prelude::*;
use webkit2gtk::{
    AuthenticationRequestExt, ColorChooserRequestExt, FileChooserRequestExt, HardwareAccelerationPolicy,
    PermissionRequestExt, Settings, WebView, WebViewExt,
};

use crate::{
    ffi::{self, ContentFilter},
    menus,
    webkit::{FEATURES_OFF, FILTER},
};

pub async fn compile_filter(cache: &Path) -> Result<ContentFilter, String> {
    ContentFilter::compile(cache, FILTER).await.map_err(|error| {
        format!("The plugins' network filter could not be built in {}: {error}", cache.display())
    })
}

pub fn settings() -> Settings {
    let settings = Settings::builder()
        .hardware_acceleration_policy(HardwareAccelerationPolicy::Never)
        .default_charset("UTF-8")
        .enable_fullscreen(false)
        .enable_media_stream(false)
        .enable_webrtc(false)
        .enable_page_cache(false)
        .build();
    ffi::disable_features(&settings, FEATURES_OFF);
    settings
}

/// Returning `true` from these signals takes the place of WebKit's own dialog.
pub fn refuse_dialogs(view: &WebView) {
    view.connect_script_dialog(|_, _| true);
    view.connect_print(|_, _| true);
    view.connect_show_notification(|_, _| true);
    view.connect_permission_request(|_, request| {
        request.deny();
        true
    });
    view.connect_authenticate(|_, request| {
        request.cancel();
        true
    });
    view.connect_run_file_chooser(|view, request| refuse_unless_in_use(view, || request.cancel()));
    view.connect_run_color_chooser(|view, request| refuse_unless_in_use(view, || request.cancel()));
    view.connect_show_option_menu(|view, options, event, at| {
        menus::show_options(view, options, event, at);
        true
    });
    view.connect_context_menu(|_, menu, _, _| menus::keep_editing_items(menu));
}

/// The page's own idea of a user gesture is not trusted.
fn refuse_unless_in_use(view: &WebView, refuse: impl FnOnce()) -> bool {
    let in_use = view.is_visible() && view.has_focus();
    if !in_use {
        refuse();
    }
    !in_use
}
