//! The parent of a worker: `keeper [--broker PORT [--read|--write|--sockets PATH]...] -- PROGRAM [ARG]...`
//!
//! Standard input is a socket to the host. When it closes, for whatever reason, or when the program ends,
//! every descendant is killed. Unlike a parent-death signal, this does not depend on which of the host's
//! threads started the worker, and it reaches processes that left their group.
//!
//! With `--broker` it is process 1 of a sandbox, and does what can only be done from within: it applies
//! Landlock, which would forbid bubblewrap's own mounts, and hands the host sockets of the sandbox's network.
//!
//! The host sends big-endian 16-bit orders: 0 to terminate the program, else a loopback port to connect to.

mod landlock;
mod sys;

use std::{
    env, fs,
    io::{self, Read},
    net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener, TcpStream},
    os::{fd::AsFd, unix::process::CommandExt},
    process::{self, Command, Stdio},
    thread,
    time::Duration,
};

const CONNECT_TIMEOUT: Duration = Duration::from_millis(500);
/// A ceiling for the moments between the host's own counts. The kernel does not apply it to root.
const MAX_THREADS: u64 = 2048;

fn main() {
    process::exit(run().unwrap_or_else(|error| {
        eprintln!("{error}");
        127
    }));
}

fn run() -> io::Result<i32> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let split = arguments.iter().position(|argument| argument == "--").ok_or(io::ErrorKind::InvalidInput)?;
    let (options, program) = (&arguments[..split], &arguments[split + 1..]);
    let mut command = Command::new(&program[0]);
    command.args(&program[1..]).stdin(Stdio::null()).process_group(0);

    // If memory runs out before the host notices, the kernel should pick the worker.
    let _ = fs::write("/proc/self/oom_score_adj", "1000");
    sys::adopt_orphans()?;
    if let [_, port, rules @ ..] = options {
        sys::forbid_inspection()?;
        let version = landlock::version();
        if version > 0 {
            landlock::confine(&mut command, version, rules)?;
            // Kernels this recent count threads per sandbox, where older ones count all of the user's.
            sys::limit_threads(MAX_THREADS);
        }
        let port = port.to_string_lossy().parse().map_err(io::Error::other)?;
        sys::send_to_host(version, Some(TcpListener::bind((Ipv4Addr::UNSPECIFIED, port))?.as_fd()))?;
    }

    let cannot_run = |error| io::Error::other(format!("{} cannot be run: {error}", program[0].display()));
    let worker = command.spawn().map_err(cannot_run)?.id() as i32;
    thread::spawn(move || {
        let _ = obey_host(worker);
        sys::signal(worker, sys::KILL);
    });
    let code = std::iter::from_fn(sys::reap).find(|&(pid, _)| pid == worker).map_or(127, |(_, code)| code);
    // The kernel empties a sandbox when its process 1 ends.
    if process::id() != 1 {
        kill_descendants()?;
    }
    Ok(code)
}

fn obey_host(worker: i32) -> io::Result<()> {
    loop {
        let mut order = [0; 2];
        io::stdin().read_exact(&mut order)?;
        match u16::from_be_bytes(order) {
            0 => sys::signal(-worker, sys::TERMINATE),
            port => {
                let stream =
                    [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()].into_iter().find_map(
                        |address| TcpStream::connect_timeout(&(address, port).into(), CONNECT_TIMEOUT).ok(),
                    );
                sys::send_to_host(0, stream.as_ref().map(AsFd::as_fd))?;
            }
        }
    }
}

/// The children of each one killed become ours, so this works its way down the tree.
fn kill_descendants() -> io::Result<()> {
    loop {
        let children = fs::read_to_string("/proc/thread-self/children")?;
        children.split_whitespace().flat_map(str::parse).for_each(|child| sys::signal(child, sys::KILL));
        if sys::reap().is_none() {
            return Ok(());
        }
    }
}
