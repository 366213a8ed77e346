//! Finds the processes behind views, which WebKit has no API for.

use std::{cell::Cell, fs};

use rustix::process::{Pid, Signal, kill_process};

/// The sandbox that was started for one view.
pub struct PageProcess {
    launcher: u32,
    /// The web process at the bottom of the sandbox, once it has been seen.
    renderer: Cell<Option<u32>>,
}

/// Runs a view's first load, within which WebKit starts the view's process from this thread.
pub fn spawned_by(first_load: impl FnOnce()) -> Option<PageProcess> {
    let before = own_children();
    first_load();
    let launcher = own_children()
        .into_iter()
        .filter(|child| !before.contains(child))
        // The first sandbox also starts a bus proxy, before the web process.
        .rfind(|&child| name(child) == "bwrap")?;
    Some(PageProcess { launcher, renderer: Cell::default() })
}

impl PageProcess {
    pub fn private_memory(&self) -> Option<u64> {
        if self.renderer.get().is_none() {
            self.renderer.set(descendant_named(self.launcher, "WebKitWebProces"));
        }
        private_memory(self.renderer.get()?)
    }
}

/// A spinning page would not notice that the host has gone.
pub fn kill_all() {
    for launcher in own_children().into_iter().filter(|&child| name(child) == "bwrap") {
        if let Some(pid) = Pid::from_raw(launcher as i32) {
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}

/// Resident bytes that are not mapped files, so that shared libraries count against nobody.
fn private_memory(pid: u32) -> Option<u64> {
    let statm = fs::read_to_string(format!("/proc/{pid}/statm")).ok()?;
    let mut pages = statm.split(' ').skip(1).map(str::parse::<u64>);
    let (resident, shared) = (pages.next()?.ok()?, pages.next()?.ok()?);
    Some(resident.saturating_sub(shared) * rustix::param::page_size() as u64)
}

fn descendant_named(pid: u32, wanted: &str) -> Option<u32> {
    if name(pid) == wanted {
        return Some(pid);
    }
    children(&format!("{pid}/task/{pid}")).into_iter().find_map(|child| descendant_named(child, wanted))
}

fn own_children() -> Vec<u32> {
    children("thread-self")
}

/// Oldest first.
fn children(task: &str) -> Vec<u32> {
    let list = fs::read_to_string(format!("/proc/{task}/children")).unwrap_or_default();
    list.split_whitespace().filter_map(|pid| pid.parse().ok()).collect()
}

/// The kernel keeps the first 15 bytes of a program's name.
fn name(pid: u32) -> String {
    fs::read_to_string(format!("/proc/{pid}/comm")).unwrap_or_default().trim_end().to_owned()
}
