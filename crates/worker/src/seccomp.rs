//! The system calls that a sandboxed worker may not make.

use std::collections::BTreeMap;

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen::Dword, SeccompCmpOp as Op, SeccompCondition,
    SeccompFilter, SeccompRule, sock_filter,
};

const FORBIDDEN: &[i64] = &[
    // Other processes.
    libc::SYS_ptrace,
    libc::SYS_process_vm_readv,
    libc::SYS_process_vm_writev,
    libc::SYS_pidfd_getfd,
    // Namespaces and mounts.
    libc::SYS_unshare,
    libc::SYS_setns,
    libc::SYS_chroot,
    libc::SYS_pivot_root,
    libc::SYS_mount,
    libc::SYS_umount2,
    libc::SYS_mount_setattr,
    libc::SYS_move_mount,
    libc::SYS_open_tree,
    libc::SYS_fsopen,
    libc::SYS_fspick,
    libc::SYS_open_by_handle_at,
    // The kernel's keyring, which no namespace separates.
    libc::SYS_keyctl,
    libc::SYS_add_key,
    libc::SYS_request_key,
    // Large parts of the kernel that a worker has no use for.
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    libc::SYS_io_uring_setup,
    libc::SYS_io_uring_enter,
    libc::SYS_io_uring_register,
    libc::SYS_syslog,
    // Memory that would count against no process.
    libc::SYS_shmget,
    libc::SYS_msgget,
];

/// Answered as if the kernel lacked them, so that programs fall back. A filter cannot read the flags of
/// `clone3`, and a memory file would count against no process.
const ABSENT: &[i64] = &[libc::SYS_clone3, libc::SYS_memfd_create];
/// From here on, the numbers are a second set for the same calls.
const X32_CALLS: u32 = 0x4000_0000;

/// The filter as bubblewrap reads it.
pub(crate) fn filter(unix_sockets: bool) -> Result<Vec<u8>, BackendError> {
    let bytes = |step: sock_filter| {
        [&step.code.to_ne_bytes()[..], &[step.jt, step.jf], &step.k.to_ne_bytes()].concat()
    };
    Ok(program(unix_sockets)?.into_iter().flat_map(bytes).collect())
}

fn program(unix_sockets: bool) -> Result<BpfProgram, BackendError> {
    let when = |argument, op: Op, values: &[i32]| {
        let conditions =
            values.iter().map(|&value| SeccompCondition::new(argument, Dword, op.clone(), value as u64));
        SeccompRule::new(conditions.collect::<Result<_, _>>()?)
    };
    let mut rules: BTreeMap<_, _> = FORBIDDEN.iter().map(|&call| (call, Vec::new())).collect();
    // Every other kind of namespace needs a capability, which only a new user namespace would give.
    let new_user = libc::CLONE_NEWUSER;
    rules.insert(libc::SYS_clone, vec![when(0, Op::MaskedEq(new_user as u64), &[new_user])?]);
    let typing = [libc::TIOCSTI, libc::TIOCLINUX].map(|request| when(1, Op::Eq, &[request as i32]));
    rules.insert(libc::SYS_ioctl, typing.into_iter().collect::<Result<_, _>>()?);
    let mut families = vec![libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
    if unix_sockets {
        families.push(libc::AF_UNIX);
    } else {
        // One of a pair of datagram sockets can still send to any path. `SOCK_RAW` makes the same kind.
        let datagrams = [libc::SOCK_DGRAM, libc::SOCK_RAW].map(|kind| when(1, Op::MaskedEq(0xf), &[kind]));
        rules.insert(libc::SYS_socketpair, datagrams.into_iter().collect::<Result<_, _>>()?);
    }
    rules.insert(libc::SYS_socket, vec![when(0, Op::Ne, &families)?]);

    let (refuse, architecture) =
        (SeccompAction::Errno(libc::EPERM as u32), std::env::consts::ARCH.try_into()?);
    let refusals: BpfProgram =
        SeccompFilter::new(rules, SeccompAction::Allow, refuse, architecture)?.try_into()?;
    Ok([absences(), refusals].concat())
}

/// Written by hand, because a compiled filter has one answer for all its rules and matches no ranges.
fn absences() -> BpfProgram {
    let step = |code: u32, jf, k| sock_filter { code: code as u16, jt: 0, jf, k };
    let tests = ABSENT.iter().map(|&call| (libc::BPF_JEQ, call as u32)).chain([(libc::BPF_JGE, X32_CALLS)]);
    let absent = step(libc::BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32);
    let load_call_number = step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0);
    let answers = tests.flat_map(|(test, call)| [step(libc::BPF_JMP | test, 1, call), absent.clone()]);
    [load_call_number].into_iter().chain(answers).collect()
}

#[cfg(test)]
mod tests {
    use std::{
        io,
        os::unix::net::{UnixDatagram, UnixListener, UnixStream},
        thread,
    };

    use rustix::fs::{MemfdFlags, memfd_create};

    use super::*;

    #[test]
    fn a_filtered_thread_loses_only_what_is_listed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("socket");
        let _listener = UnixListener::bind(&path).unwrap();
        let errors = |unix_sockets: Option<bool>| {
            let attempts = || {
                unix_sockets
                    .inspect(|&allowed| seccompiler::apply_filter(&program(allowed).unwrap()).unwrap());
                let memory_file = memfd_create("test", MemfdFlags::CLOEXEC).map_err(io::Error::from);
                [
                    UnixStream::connect(&path).err(),
                    UnixDatagram::pair().err(),
                    UnixStream::pair().err(),
                    memory_file.err(),
                ]
                .map(|error| error.and_then(|error| error.raw_os_error()))
            };
            thread::scope(|scope| scope.spawn(attempts).join().unwrap())
        };
        assert_eq!(errors(None), [None; 4]);
        assert_eq!(errors(Some(true)), [None, None, None, Some(libc::ENOSYS)]);
        assert_eq!(errors(Some(false)), [Some(libc::EPERM), Some(libc::EPERM), None, Some(libc::ENOSYS)]);
    }
}
