//! The parts of WebKitGTK that have no safe binding.
#![allow(unsafe_code)]

use std::{ffi::CStr, path::Path, ptr, sync::OnceLock};

use gtk::{
    gio,
    glib::{self, translate::*},
    prelude::*,
};
use tokio::sync::oneshot;
use webkit2gtk::{Settings, UserContentManager};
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

/// Makes every data manager that this process creates from now on ephemeral, whatever its creator asks for.
pub fn make_all_storage_ephemeral() {
    use glib::gobject_ffi::{GObject, GObjectClass, GParamSpec, GValue, g_type_class_ref};
    type Setter = unsafe extern "C" fn(*mut GObject, u32, *mut GValue, *mut GParamSpec);
    static ORIGINAL: OnceLock<Setter> = OnceLock::new();

    // Construction sets every property, to its default if no value was given.
    unsafe extern "C" fn set_property(
        object: *mut GObject,
        id: u32,
        value: *mut GValue,
        spec: *mut GParamSpec,
    ) {
        let mut yes = true.to_value();
        // SAFETY: the arguments are GObject's own, and a boolean property gets a boolean that outlives the call.
        unsafe {
            let is_forced = CStr::from_ptr((*spec).name) == c"is-ephemeral";
            ORIGINAL.wait()(object, id, if is_forced { yes.to_glib_none_mut().0 } else { value }, spec);
        }
    }

    // SAFETY: the class is never freed, and only GTK's thread, which this is, uses it.
    ORIGINAL.get_or_init(|| unsafe {
        let class = g_type_class_ref(sys::webkit_website_data_manager_get_type()).cast::<GObjectClass>();
        (*class).set_property.replace(set_property).expect("the class has properties")
    });
}

pub fn destroy(widget: &impl IsA<gtk::Widget>) {
    // SAFETY: the view or window has left its table, so nothing uses it again.
    unsafe { widget.destroy() }
}
