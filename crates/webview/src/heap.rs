//! When the host's allocator gives memory back to the system.
#![allow(unsafe_code)]

/// A large call passes through several buffers of its size, and faulting them in anew is a fifth of the host's work.
/// Call before the process has threads.
pub fn keep_large_buffers() {
    // SAFETY: these only set limits.
    #[cfg(target_env = "gnu")]
    unsafe {
        // The end of any other arena could never be given back.
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 16 << 20);
    }
}

pub fn give_back() {
    // SAFETY: it touches only what is free.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0);
    }
}
