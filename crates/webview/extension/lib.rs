//! Runs in a plugin's web process, and joins a logic page's relay to the socket that the host gave that page.
//!
//! It is inside the sandbox, so the host trusts nothing that it sends. `src/line.rs` is the other end.
#![allow(unsafe_code)]

mod graphics;
mod sys;

use std::{
    cell::{Cell, OnceCell, RefCell},
    ffi::{CStr, c_char, c_int, c_uint},
    io::{BufRead, BufReader, Write},
    os::{fd::FromRawFd, unix::net::UnixStream},
    ptr::{null, null_mut},
};

use sys::*;

/// That of WebKit's own messages and timers, so that neither side starves the other.
const PRIORITY: c_int = 100;

struct Line {
    page: Object,
    socket: &'static UnixStream,
    input: RefCell<BufReader<&'static UnixStream>>,
    /// The relay's context in the page's current document.
    context: Cell<Object>,
}

thread_local! {
    static LINE: OnceCell<&'static Line> = const { OnceCell::new() };
}

/// # Safety
/// `handler` must have the signature of the object's signal.
unsafe fn connect(object: Object, signal: &CStr, handler: Callback) {
    // SAFETY: the caller's promise.
    unsafe { g_signal_connect_data(object, signal.as_ptr(), handler, null_mut(), null(), 0) };
}

#[unsafe(no_mangle)]
extern "C" fn webkit_web_extension_initialize(extension: Object) {
    graphics::postpone();
    // SAFETY: each handler is written for its signal. The world is never freed, and the host's scripts for a
    // world of the same name run in it.
    unsafe {
        let world = webkit_script_world_new_with_name(c"alcove".as_ptr());
        connect(world, c"window-object-cleared", document_started as Callback);
        connect(extension, c"page-created", page_created as Callback);
    }
}

extern "C" fn page_created(_: Object, page: Object) {
    // SAFETY: the handler is written for this signal.
    unsafe { connect(page, c"user-message-received", socket_arrived as Callback) }
}

/// The host sends one message, to a logic page alone and before its first document.
extern "C" fn socket_arrived(page: Object, message: Object) -> c_int {
    // SAFETY: the message is alive for the call, and its list gives a new descriptor that is ours.
    unsafe {
        let descriptor = g_unix_fd_list_get(webkit_user_message_get_fd_list(message), 0, null_mut());
        if descriptor < 0 {
            return 0;
        }
        let socket = &*Box::leak(Box::new(UnixStream::from_raw_fd(descriptor)));
        let input = BufReader::with_capacity(64 << 10, socket).into();
        let line = Box::leak(Box::new(Line { page, socket, input, context: Cell::default() }));
        _ = LINE.with(|own| own.set(line));
        g_unix_fd_add_full(PRIORITY, descriptor, READABLE, readable as Callback, null_mut(), null());
        webkit_user_message_send_reply(message, webkit_user_message_new(c"taken".as_ptr(), null_mut()));
    }
    1
}

fn line() -> Option<&'static Line> {
    LINE.with(|line| line.get().copied())
}

extern "C" fn document_started(world: Object, page: Object, frame: Object) {
    let Some(line) = line().filter(|line| line.page == page) else { return };
    // SAFETY: the arguments are alive for the call, `post` takes one string, and each reference is released once.
    unsafe {
        if webkit_frame_is_main_frame(frame) == 0 {
            return;
        }
        let context = webkit_frame_get_js_context_for_script_world(frame, world);
        let body = post as Callback;
        let post =
            jsc_value_new_function(context, null(), body, null_mut(), null(), TYPE_NONE, 1, TYPE_STRING);
        jsc_context_set_value(context, c"postToHost".as_ptr(), post);
        g_object_unref(post);
        let earlier = line.context.replace(context);
        if !earlier.is_null() {
            g_object_unref(earlier);
        }
    }
}

/// Waits while the host is behind, which is what holds back a page that floods it.
extern "C" fn post(frame: *const c_char) {
    if let Some(Line { socket, .. }) = line().filter(|_| !frame.is_null()) {
        // SAFETY: JavaScriptCore keeps the string for the call.
        let frame = unsafe { CStr::from_ptr(frame) };
        // It fails only once the host has ended this page.
        _ = (&**socket).write_all(frame.to_bytes_with_nul());
    }
}

/// Returns whether to keep listening.
extern "C" fn readable(_: c_int, _: c_uint) -> c_int {
    let Some(line) = line() else { return 0 };
    loop {
        let Some([kind, id, json]) = line.next_delivery() else { return 0 };
        if !line.context.get().is_null() {
            // SAFETY: the context is ours, each argument is a string that ends in NUL, and both values are new.
            unsafe {
                let receive = jsc_context_get_value(line.context.get(), c"receive".as_ptr());
                if jsc_value_is_function(receive) != 0 {
                    let (text, [kind, id, json]) =
                        (TYPE_STRING, [&kind, &id, &json].map(|part| part.as_ptr()));
                    g_object_unref(jsc_value_function_call(
                        receive, text, kind, text, id, text, json, TYPE_NONE,
                    ));
                }
                g_object_unref(receive);
            }
        }
        if line.input.borrow().buffer().is_empty() {
            return 1;
        }
    }
}

impl Line {
    /// Once a delivery has begun to arrive, the rest is on its way, so this waits for it.
    fn next_delivery(&self) -> Option<[Vec<u8>; 3]> {
        let mut input = self.input.borrow_mut();
        let mut part = || {
            let mut part = Vec::new();
            input.read_until(0, &mut part).ok().filter(|_| part.last() == Some(&0)).map(|_| part)
        };
        Some([part()?, part()?, part()?])
    }
}
