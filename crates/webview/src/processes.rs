//! Finds and measures the processes behind views and partitions, which WebKit has no API for.

use std::{
    cell::OnceCell,
    fs::{self, File},
    os::unix::fs::FileExt,
};

use rustix::process::{Pid, Signal, kill_process};

use crate::forker;

// The kernel keeps the first 15 bytes of a program's name.
const SANDBOX: &str = "bwrap";
const NETWORK: &str = "WebKitNetworkPr";
const RENDERER: &str = "WebKitWebProces";

/// Runs `action`, within which WebKit starts processes from this thread, and finds the last of one program.
fn spawned_by<T>(program: &str, action: impl FnOnce() -> T) -> (T, Option<u32>) {
    let started = || {
        let forked = forker::pid().map(children_of).unwrap_or_default();
        children("thread-self").into_iter().chain(forked)
    };
    let before: Vec<_> = started().collect();
    let done = action();
    (done, started().rfind(|&child| !before.contains(&child) && name(child) == program))
}

/// One process's memory. The open file never comes to mean a later process with the same pid.
pub struct Gauge(File);

impl Gauge {
    pub fn of_network_process<T>(start: impl FnOnce() -> T) -> (T, Option<Self>) {
        let (started, pid) = spawned_by(NETWORK, start);
        (started, pid.and_then(Self::of))
    }

    fn of(pid: u32) -> Option<Self> {
        File::open(format!("/proc/{pid}/statm")).ok().map(Self)
    }

    /// Resident bytes that are not mapped files, so that shared libraries count against nobody.
    /// Nothing once the process has ended.
    pub fn private_memory(&self) -> Option<u64> {
        let mut statm = [0; 128];
        let length = self.0.read_at(&mut statm, 0).ok()?;
        let mut pages = str::from_utf8(&statm[..length]).ok()?.split(' ').skip(1).map(str::parse::<u64>);
        let (resident, shared) = (pages.next()?.ok()?, pages.next()?.ok()?);
        Some(resident.saturating_sub(shared) * rustix::param::page_size() as u64)
    }
}

/// The web process at the bottom of one view's sandbox, which appears a moment after its launcher.
pub struct Renderer {
    launcher: u32,
    gauge: OnceCell<Gauge>,
}

impl Renderer {
    pub fn started_by(first_load: impl FnOnce()) -> Option<Self> {
        // The view's bus proxy has a sandbox too, and starts first.
        Some(Self { launcher: spawned_by(SANDBOX, first_load).1?, gauge: OnceCell::new() })
    }

    pub fn private_memory(&self) -> Option<u64> {
        if self.gauge.get().is_none() {
            _ = self.gauge.set(Gauge::of(descendant_named(self.launcher, RENDERER)?)?);
        }
        self.gauge.get()?.private_memory()
    }
}

/// A spinning page would outlive the host by ten seconds, and killing its launcher does not end it.
pub fn kill_renderers() {
    let renderers = children("thread-self").into_iter().filter_map(|child| descendant_named(child, RENDERER));
    for pid in renderers.filter_map(|pid| Pid::from_raw(pid as i32)) {
        let _ = kill_process(pid, Signal::KILL);
    }
}

fn descendant_named(pid: u32, wanted: &str) -> Option<u32> {
    if name(pid) == wanted {
        return Some(pid);
    }
    children_of(pid).into_iter().find_map(|child| descendant_named(child, wanted))
}

fn children_of(pid: u32) -> Vec<u32> {
    children(&format!("{pid}/task/{pid}"))
}

/// Oldest first.
fn children(task: &str) -> Vec<u32> {
    let list = fs::read_to_string(format!("/proc/{task}/children")).unwrap_or_default();
    list.split_whitespace().filter_map(|pid| pid.parse().ok()).collect()
}

fn name(pid: u32) -> String {
    fs::read_to_string(format!("/proc/{pid}/comm")).unwrap_or_default().trim_end().to_owned()
}
