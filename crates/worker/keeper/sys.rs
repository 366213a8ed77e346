//! The system calls that the standard library lacks, for 64-bit Linux. The keeper is built without crates.
#![expect(unsafe_code, reason = "these are calls into the C library")]

use std::{
    ffi::{c_int, c_long},
    io,
    os::{
        fd::{AsRawFd, BorrowedFd},
        unix::process::ExitStatusExt,
    },
    process::ExitStatus,
    ptr,
};

pub const KILL: c_int = 9;
pub const TERMINATE: c_int = 15;

#[repr(C)]
struct Slice(*const u8, usize);

#[repr(C)]
struct Rights {
    length: usize,
    level: c_int,
    kind: c_int,
    descriptor: c_int,
}

#[repr(C)]
struct Message<'a> {
    name: Slice,
    parts: &'a Slice,
    part_count: usize,
    control: Option<&'a Rights>,
    control_length: usize,
    flags: c_int,
}

unsafe extern "C" {
    pub fn syscall(number: c_long, ...) -> c_long;
    fn prctl(option: c_int, ...) -> c_int;
    fn sendmsg(socket: c_int, message: &Message, flags: c_int) -> isize;
    safe fn kill(pid: c_int, signal: c_int) -> c_int;
    safe fn wait(status: &mut c_int) -> c_int;
    safe fn setrlimit(resource: c_int, limits: &[u64; 2]) -> c_int;
}

pub fn checked(result: c_long) -> io::Result<c_long> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

pub fn signal(pid: i32, signal: c_int) {
    kill(pid, signal);
}

/// Waits for any child, and gives its id and its exit code as a shell would.
pub fn reap() -> Option<(i32, i32)> {
    let mut raw = 0;
    let pid = wait(&mut raw);
    let status = ExitStatus::from_raw(raw);
    (pid > 0).then(|| (pid, status.code().unwrap_or(128 + status.signal().unwrap_or(0))))
}

pub fn adopt_orphans() -> io::Result<()> {
    const SET_CHILD_SUBREAPER: c_int = 36;
    // SAFETY: this option takes one integer.
    checked(unsafe { prctl(SET_CHILD_SUBREAPER, 1_u64) }.into()).map(drop)
}

/// Closes this process's memory and descriptors in /proc to the worker.
pub fn forbid_inspection() -> io::Result<()> {
    const SET_DUMPABLE: c_int = 4;
    // SAFETY: this option takes one integer.
    checked(unsafe { prctl(SET_DUMPABLE, 0_u64) }.into()).map(drop)
}

/// Has no effect where the limit is lower already.
pub fn limit_threads(count: u64) {
    const NPROC: c_int = 6;
    setrlimit(NPROC, &[count; 2]);
}

pub fn send_to_host(byte: u8, descriptor: Option<BorrowedFd>) -> io::Result<()> {
    const SOL_SOCKET: c_int = 1;
    const SCM_RIGHTS: c_int = 1;
    let rights = descriptor.map(|descriptor| Rights {
        length: std::mem::offset_of!(Rights, descriptor) + size_of::<c_int>(),
        level: SOL_SOCKET,
        kind: SCM_RIGHTS,
        descriptor: descriptor.as_raw_fd(),
    });
    let message = Message {
        name: Slice(ptr::null(), 0),
        parts: &Slice(&byte, 1),
        part_count: 1,
        control: rights.as_ref(),
        control_length: rights.as_ref().map_or(0, size_of_val),
        flags: 0,
    };
    // SAFETY: `Message` has the layout of `msghdr`, and all that it points to outlives the call.
    checked(unsafe { sendmsg(0, &message, 0) } as c_long).map(drop)
}
