//! Puts off loading the GL driver until a page asks for a GL context, which most never do.
//!
//! WebKit initialises EGL for each new page, even with acceleration off, and the driver is a third of the memory
//! of a web process. It calls EGL through libepoxy, whose function pointers are there to be replaced.

use std::{
    ffi::{c_int, c_uint},
    ptr::null_mut,
    sync::{
        Once, OnceLock,
        atomic::{AtomicPtr, Ordering::Relaxed},
    },
};

use crate::sys::{BindApi, Initialize, Object, epoxy_eglBindAPI, epoxy_eglInitialize};

static ORIGINALS: OnceLock<(Initialize, BindApi)> = OnceLock::new();
static DISPLAY: AtomicPtr<std::ffi::c_void> = AtomicPtr::new(null_mut());

/// Call before the first page exists.
pub fn postpone() {
    // SAFETY: with no page, no other thread uses EGL.
    unsafe {
        _ = ORIGINALS.set((epoxy_eglInitialize, epoxy_eglBindAPI));
        (epoxy_eglInitialize, epoxy_eglBindAPI) = (note_display, bind_api);
    }
}

/// Reports the oldest version that WebKit works with, as the driver's is not known yet.
unsafe extern "C" fn note_display(display: Object, major: *mut c_int, minor: *mut c_int) -> c_uint {
    DISPLAY.store(display, Relaxed);
    // SAFETY: EGL's callers pass null, or somewhere to write.
    if let Some((major, minor)) = unsafe { major.as_mut().zip(minor.as_mut()) } {
        (*major, *minor) = (1, 4);
    }
    1
}

/// The first step in making any context.
unsafe extern "C" fn bind_api(api: c_uint) -> c_uint {
    static LOADED: Once = Once::new();
    // SAFETY: these are EGL's own functions and display. Each calls through its pointer, so that is put back first.
    unsafe {
        LOADED.call_once(|| {
            (epoxy_eglInitialize, epoxy_eglBindAPI) = *ORIGINALS.wait();
            epoxy_eglInitialize(DISPLAY.load(Relaxed), null_mut(), null_mut());
        });
        epoxy_eglBindAPI(api)
    }
}
