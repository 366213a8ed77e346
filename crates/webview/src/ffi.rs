//! The parts of WebKitGTK that have no safe binding. All of the workspace's view-related `unsafe` is here.
#![allow(unsafe_code)]

use std::{ffi::CStr, path::Path, ptr};

use gtk::{
    gio,
    glib::{self, translate::*},
    prelude::*,
};
use tokio::sync::oneshot;
use webkit2gtk::{Settings, UserContentManager, WebView};
use webkit2gtk_sys as sys;

/// A compiled content-blocking list. It is made once and lives as long as the process.
pub struct ContentFilter(*mut sys::WebKitUserContentFilter);

type Compiled = oneshot::Sender<Result<ContentFilter, glib::Error>>;

impl ContentFilter {
    pub async fn compile(folder: &Path, rules: &'static str) -> Result<Self, glib::Error> {
        unsafe extern "C" fn done(
            store: *mut glib::gobject_ffi::GObject,
            result: *mut gio::ffi::GAsyncResult,
            sender: glib::ffi::gpointer,
        ) {
            let mut error = ptr::null_mut();
            // SAFETY: GIO calls this once, with the store, result and boxed sender of the call below.
            // `save_finish` gives ownership of either the filter or the error.
            unsafe {
                let filter =
                    sys::webkit_user_content_filter_store_save_finish(store.cast(), result, &mut error);
                let outcome =
                    if filter.is_null() { Err(from_glib_full(error)) } else { Ok(ContentFilter(filter)) };
                let _ = Box::from_raw(sender.cast::<Compiled>()).send(outcome);
            }
        }

        let (sender, receiver): (Compiled, _) = oneshot::channel();
        let rules = glib::Bytes::from_static(rules.as_bytes());
        // SAFETY: every pointer is valid for the call, and the pending operation holds the store itself.
        unsafe {
            let store = sys::webkit_user_content_filter_store_new(folder.to_glib_none().0);
            sys::webkit_user_content_filter_store_save(
                store,
                c"plugins".as_ptr(),
                rules.to_glib_none().0,
                ptr::null_mut(),
                Some(done),
                Box::into_raw(Box::new(sender)).cast(),
            );
            glib::gobject_ffi::g_object_unref(store.cast());
        }
        receiver.await.expect("GIO always completes an operation")
    }

    pub fn add_to(&self, content: &UserContentManager) {
        // SAFETY: the filter is never freed, and the manager is a live object.
        unsafe { sys::webkit_user_content_manager_add_filter(content.to_glib_none().0, self.0) }
    }
}

/// A feature that this build of WebKit does not have is already off.
pub fn disable_features(settings: &Settings, identifiers: &[&str]) {
    // SAFETY: the list is ours until the unref, and it owns each feature and its identifier.
    unsafe {
        let features = sys::webkit_settings_get_all_features();
        for index in 0..sys::webkit_feature_list_get_length(features) {
            let feature = sys::webkit_feature_list_get(features, index);
            let identifier = CStr::from_ptr(sys::webkit_feature_get_identifier(feature));
            if identifiers.iter().any(|name| name.as_bytes() == identifier.to_bytes()) {
                sys::webkit_settings_set_feature_enabled(
                    settings.to_glib_none().0,
                    feature,
                    glib::ffi::GFALSE,
                );
            }
        }
        sys::webkit_feature_list_unref(features);
    }
}

pub fn destroy(view: &WebView) {
    // SAFETY: the view has left the engine's table, so nothing uses it again.
    unsafe { view.destroy() }
}
