//! Stands in for Flite's large voices in each web process, and loads one when a page first asks for speech.
//!
//! Distributions link WebKit with them all, and relocating them is a fifth of a page's private memory.
//! `src/libraries.rs` puts this under their names.
#![allow(unsafe_code)]

use std::{
    ffi::{CStr, CString, c_char, c_int, c_void},
    mem::transmute,
    ptr::null_mut,
};

type Pointer = *mut c_void;

const RTLD_DEFAULT: Pointer = null_mut();
const RTLD_NOW: c_int = 2;

unsafe extern "C" {
    /// The first of `place`'s four members is the library's path.
    fn dladdr(address: Pointer, place: *mut [*const c_char; 4]) -> c_int;
    fn dlopen(path: *const c_char, mode: c_int) -> Pointer;
    fn dlsym(library: Pointer, name: *const c_char) -> Pointer;
}

/// The function in the real voice, which lies beside Flite itself. By its name alone that would be this library.
fn find(voice: &str, function: &str) -> Option<extern "C" fn(Pointer) -> Pointer> {
    let mut place = [c"".as_ptr(); 4];
    // SAFETY: each string ends in NUL. Each function takes a pointer or nothing, and gives one or nothing.
    unsafe {
        dladdr(dlsym(RTLD_DEFAULT, c"flite_init".as_ptr()), &mut place);
        let (folder, _) = CStr::from_ptr(place[0]).to_str().ok()?.rsplit_once('/')?;
        let path = CString::new(format!("{folder}/libflite_{voice}.so.1")).ok()?;
        let library = dlopen(path.as_ptr(), RTLD_NOW).as_mut()?;
        transmute(dlsym(library, CString::new(function).ok()?.as_ptr()))
    }
}

macro_rules! stand_in {
    ($($voice:literal: $($function:ident)*;)*) => {$($(
        #[unsafe(no_mangle)]
        extern "C" fn $function(argument: Pointer) -> Pointer {
            find($voice, stringify!($function)).map_or(null_mut(), |function| function(argument))
        }
    )*)*};
}

stand_in! {
    "cmu_grapheme_lex": cmu_grapheme_lex_init;
    "cmu_time_awb": register_cmu_time_awb unregister_cmu_time_awb;
    "cmu_us_awb": register_cmu_us_awb unregister_cmu_us_awb;
    "cmu_us_rms": register_cmu_us_rms unregister_cmu_us_rms;
    "cmu_us_slt": register_cmu_us_slt unregister_cmu_us_slt;
}
