//! What the extension uses of GLib, JavaScriptCore, libepoxy and WebKit. The web process has loaded them all.

use std::ffi::{c_char, c_int, c_uint, c_ulong, c_void};

pub type Object = *mut c_void;
pub type Callback = *const ();
pub type Initialize = unsafe extern "C" fn(Object, *mut c_int, *mut c_int) -> c_uint;
pub type BindApi = unsafe extern "C" fn(c_uint) -> c_uint;
type Type = usize;

pub const TYPE_NONE: Type = 1 << 2;
pub const TYPE_STRING: Type = 16 << 2;
pub const READABLE: c_uint = 1;

unsafe extern "C" {
    pub static mut epoxy_eglBindAPI: BindApi;
    pub static mut epoxy_eglInitialize: Initialize;

    pub fn g_object_unref(object: Object);
    pub fn g_signal_connect_data(
        object: Object,
        signal: *const c_char,
        handler: Callback,
        data: Object,
        destroy: Callback,
        flags: c_uint,
    ) -> c_ulong;
    pub fn g_unix_fd_add_full(
        priority: c_int,
        descriptor: c_int,
        condition: c_uint,
        handler: Callback,
        data: Object,
        destroy: Callback,
    ) -> c_uint;
    pub fn g_unix_fd_list_get(list: Object, index: c_int, error: Object) -> c_int;

    pub fn jsc_context_get_value(context: Object, name: *const c_char) -> Object;
    pub fn jsc_context_set_value(context: Object, name: *const c_char, value: Object);
    pub fn jsc_value_function_call(function: Object, first: Type, ...) -> Object;
    pub fn jsc_value_is_function(value: Object) -> c_int;
    pub fn jsc_value_new_function(
        context: Object,
        name: *const c_char,
        body: Callback,
        data: Object,
        destroy: Callback,
        result: Type,
        parameters: c_uint,
        ...
    ) -> Object;

    pub fn webkit_frame_get_js_context_for_script_world(frame: Object, world: Object) -> Object;
    pub fn webkit_frame_is_main_frame(frame: Object) -> c_int;
    pub fn webkit_script_world_new_with_name(name: *const c_char) -> Object;
    pub fn webkit_user_message_get_fd_list(message: Object) -> Object;
    pub fn webkit_user_message_new(name: *const c_char, parameters: Object) -> Object;
    pub fn webkit_user_message_send_reply(message: Object, reply: Object);
}
