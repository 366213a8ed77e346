//! The second layer: the worker's view once more, as rules that hold whatever is mounted.
#![expect(unsafe_code, reason = "Landlock has no wrapper in the C library")]

use std::{
    ffi::{OsString, c_long},
    fs::File,
    io,
    os::{
        fd::{AsRawFd, FromRawFd, OwnedFd},
        unix::{fs::OpenOptionsExt, process::CommandExt},
    },
    process::Command,
};

use crate::sys::{checked, syscall};

const CREATE_RULESET: c_long = 444;
const ADD_RULE: c_long = 445;
const RESTRICT_SELF: c_long = 446;
const O_PATH: i32 = 0o10000000;

const READ: u64 = 0b1101;
const CONNECT_TO_SOCKETS: u64 = 1 << 16;
/// The rights that apply to something other than a folder.
const OF_FILES: u64 = 0b111 | 0b111 << 14;
const SCOPE_SIGNALS_AND_ABSTRACT_SOCKETS: u64 = 0b11;

#[repr(C, packed)]
struct PathBeneath {
    rights: u64,
    descriptor: i32,
}

/// 0 where there is none. Version 1 counts as none, because it forbids moving a file between folders.
pub fn version() -> u8 {
    // SAFETY: with this flag the call reads nothing.
    let version = unsafe { syscall(CREATE_RULESET, 0_usize, 0_usize, 1_usize) };
    if version < 2 { 0 } else { version as u8 }
}

/// Any failure stops the program from starting: a kernel that has Landlock never runs a worker without it.
pub fn confine(command: &mut Command, version: u8, rules: &[OsString]) -> io::Result<()> {
    let known_rights = match version {
        ..=2 => 14,
        3..=4 => 15,
        5..=8 => 16,
        9.. => 17,
    };
    let all = (1_u64 << known_rights) - 1;
    let handled = [all, 0, if version >= 6 { SCOPE_SIGNALS_AND_ABSTRACT_SOCKETS } else { 0 }];
    // SAFETY: the pointer and size are those of `handled`, and the result is a descriptor that nothing owns.
    let ruleset = unsafe {
        let created = syscall(CREATE_RULESET, &handled, size_of_val(&handled), 0_usize);
        OwnedFd::from_raw_fd(checked(created)? as i32)
    };
    for [kind, path] in rules.as_chunks().0 {
        let file = File::options().read(true).custom_flags(O_PATH).open(path)?;
        let wanted = match kind.to_str() {
            Some("--sockets") => all,
            Some("--write") => all & !CONNECT_TO_SOCKETS,
            _ => READ,
        };
        let rights = if file.metadata()?.is_dir() { wanted } else { wanted & OF_FILES };
        let rule = PathBeneath { rights, descriptor: file.as_raw_fd() };
        // SAFETY: `rule` has the layout that rule type 1 requires.
        checked(unsafe { syscall(ADD_RULE, ruleset.as_raw_fd() as c_long, 1_usize, &rule, 0_usize) })?;
    }
    // SAFETY: the closure makes one system call and allocates nothing.
    unsafe {
        command.pre_exec(move || {
            checked(syscall(RESTRICT_SELF, ruleset.as_raw_fd() as c_long, 0_usize)).map(drop)
        });
    }
    Ok(())
}
