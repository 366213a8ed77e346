//! Takes the place of the GIO function by which WebKit starts each of its processes. Other commands pass unchanged.
#![allow(unsafe_code)]

use std::{
    ffi::{CStr, CString, c_char, c_void},
    mem::transmute,
    ptr::null,
};

use gtk::{
    gio::ffi::{GSubprocess, GSubprocessLauncher, g_subprocess_get_type},
    glib::{ffi::GError, gobject_ffi::g_object_new},
};

use crate::{forker, libraries};

type Spawn = unsafe extern "C" fn(*mut GSubprocessLauncher, Arguments, *mut *mut GError) -> *mut GSubprocess;
type Arguments = *const *const c_char;

/// # Safety
/// That of GIO's.
#[unsafe(no_mangle)]
unsafe extern "C" fn g_subprocess_launcher_spawnv(
    launcher: *mut GSubprocessLauncher,
    arguments: Arguments,
    error: *mut *mut GError,
) -> *mut GSubprocess {
    // SAFETY: the arguments are strings up to a null, and GIO is the next library to have this function.
    unsafe {
        let words = (0..).map(|index| *arguments.add(index)).take_while(|word| !word.is_null());
        let command: Vec<_> = words.map(|word| CStr::from_ptr(word)).collect();
        if forker::fork_for(&command).is_some() {
            // WebKit only drops it. It learns the process's id from the second socket.
            return g_object_new(g_subprocess_get_type(), null()).cast();
        }
        let changed = with_voices(&command);
        let words: Vec<_> = changed.iter().flatten().map(|word| word.as_ptr()).chain([null()]).collect();
        let spawn = libc::dlsym(libc::RTLD_NEXT, c"g_subprocess_launcher_spawnv".as_ptr());
        transmute::<*mut c_void, Spawn>(spawn)(
            launcher,
            changed.as_ref().map_or(arguments, |_| words.as_ptr()),
            error,
        )
    }
}

/// For a sandboxed web process alone, so that nothing outside a sandbox looks for libraries in a cache.
fn with_voices(command: &[&CStr]) -> Option<Vec<CString>> {
    let (sandbox, inside) = command.split_at(command.iter().position(|word| *word == c"--")?);
    let runs =
        |word: Option<&&CStr>, program: &[u8]| word.is_some_and(|word| word.to_bytes().ends_with(program));
    if !runs(sandbox.first(), b"bwrap") || !runs(inside.get(1), b"/WebKitWebProcess") {
        return None;
    }
    let (folder, path) = libraries::install_voices()?;
    let added = [c"--ro-bind-try", &folder, &folder, c"--setenv", c"LD_LIBRARY_PATH", &path];
    Some([sandbox, &added, inside].concat().into_iter().map(CStr::to_owned).collect())
}
