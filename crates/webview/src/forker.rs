//! Starts network processes by forking. One that loads WebKit anew spends nine tenths of its memory on its own
//! copy of the libraries' relocated pages.
//!
//! The forker is a copy of the host from before it had a thread or a secret. Web processes never come from it:
//! they start in WebKit's sandbox, each with an address layout of its own.
#![allow(unsafe_code)]

use std::{
    ffi::{CStr, CString, c_char, c_int, c_void},
    io::{self, IoSlice, IoSliceMut},
    mem::{MaybeUninit, transmute},
    os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd},
    ptr::null,
    sync::OnceLock,
};

use rustix::net::{
    AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, SocketFlags, SocketType, recvmsg, sendmsg, socketpair,
};
use rustix::process::{WaitOptions, wait};

const PROGRAM: &CStr = c"WebKitNetworkProcess";
/// All that the program's `main` calls.
const ENTRY: &CStr = c"_ZN6WebKit18NetworkProcessMainEiPPc";
const SPACE: usize = rustix::cmsg_space!(ScmRights(2));

type Main = unsafe extern "C" fn(c_int, *const *const c_char) -> c_int;

static FORKER: OnceLock<(u32, OwnedFd)> = OnceLock::new();

/// With no forker, WebKit starts the program as usual.
///
/// # Safety
/// The process must have no other thread.
pub unsafe fn start() -> io::Result<()> {
    // A host that restarts in place has its last forker as a dead child.
    while let Ok(Some(_)) = wait(WaitOptions::NOHANG) {}
    let (near, far) = socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?;
    // SAFETY: the symbol's name spells its signature. The child never returns to the owners of what it closes.
    unsafe {
        let main = transmute::<*mut c_void, Option<Main>>(libc::dlsym(libc::RTLD_DEFAULT, ENTRY.as_ptr()));
        let main = main.ok_or(io::ErrorKind::Unsupported)?;
        match libc::fork() {
            -1 => return Err(io::Error::last_os_error()),
            0 => {
                let kept = libc::dup2(far.as_raw_fd(), 3);
                // The state root's lock is among these.
                if libc::syscall(libc::SYS_close_range, kept + 1, u32::MAX, 0) == 0 {
                    serve(BorrowedFd::borrow_raw(kept), main);
                }
                libc::_exit(0)
            }
            pid => _ = FORKER.set((pid as u32, near)),
        }
    }
    Ok(())
}

pub fn pid() -> Option<u32> {
    FORKER.get().map(|(pid, _)| *pid)
}

/// Returns when the host has gone, or no process could be made.
fn serve(host: BorrowedFd, main: Main) -> Option<()> {
    set_name(c"alcove-forker");
    // SAFETY: this sets no handler. It has the kernel reap the children.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
    loop {
        let (mut id, mut space) = ([0; 32], [MaybeUninit::uninit(); SPACE]);
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let got = recvmsg(host, &mut [IoSliceMut::new(&mut id)], &mut control, RecvFlags::empty()).ok()?;
        let RecvAncillaryMessage::ScmRights(sockets) = control.drain().next()? else { return None };
        let sockets: Vec<_> = sockets.collect();
        let numbers = sockets.iter().map(|socket| socket.as_raw_fd().to_string().into_bytes());
        let words = [PROGRAM.to_bytes().to_vec(), id[..got.bytes].to_vec()].into_iter().chain(numbers);
        let words = words.map(CString::new).collect::<Result<Vec<_>, _>>().ok()?;
        // SAFETY: this process has one thread.
        match unsafe { libc::fork() } {
            -1 => return None,
            0 => become_network_process(host, main, &words),
            _ => {}
        }
    }
}

fn become_network_process(host: BorrowedFd, main: Main, words: &[CString]) -> ! {
    set_name(PROGRAM);
    _ = rustix::io::write(host, b"+");
    let arguments: Vec<_> = words.iter().map(|word| word.as_ptr()).chain([null()]).collect();
    // SAFETY: the socket is not used again. These are the program's own arguments, and they outlive it.
    unsafe {
        libc::close(host.as_raw_fd());
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        libc::_exit(main(words.len() as c_int, arguments.as_ptr()))
    }
}

fn set_name(name: &CStr) {
    // SAFETY: the kernel copies the string.
    unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
}

/// Nothing for any other command, and for any other form of this one.
pub fn fork_for(command: &[&CStr]) -> Option<()> {
    let ([program, id, first, second], (_, forker)) = (<[_; 4]>::try_from(command).ok()?, FORKER.get()?);
    program.to_bytes().ends_with(PROGRAM.to_bytes()).then_some(())?;
    let socket = |word: &CStr| {
        let number: u16 = word.to_str().ok()?.parse().ok()?;
        // SAFETY: the launcher holds the descriptors that its command names.
        Some(unsafe { BorrowedFd::borrow_raw(number.into()) })
    };
    let (sockets, mut space) = ([socket(first)?, socket(second)?], [MaybeUninit::uninit(); SPACE]);
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&sockets));
    sendmsg(forker, &[IoSlice::new(id.to_bytes())], &mut control, SendFlags::NOSIGNAL).ok()?;
    let answered = rustix::io::retry_on_intr(|| rustix::io::read(forker.as_fd(), &mut [0])).ok()?;
    (answered == 1).then_some(())
}
