//! Removes what WebKit puts in `XDG_RUNTIME_DIR` for each sandbox and never takes away.

use std::{
    fs,
    path::{Path, PathBuf},
    process,
};

use gtk::glib;

/// The folders that were made for some sandboxes. Dropping this removes them.
pub struct Leftovers(Vec<PathBuf>);

impl Leftovers {
    pub fn of<T>(launch: impl FnOnce() -> T) -> (T, Self) {
        let before = own_folders();
        let launched = launch();
        (launched, Self(own_folders().into_iter().filter(|folder| !before.contains(folder)).collect()))
    }
}

impl Drop for Leftovers {
    fn drop(&mut self) {
        for folder in &self.0 {
            let _ = fs::remove_dir_all(folder);
        }
    }
}

/// Removes what a host that was killed left behind.
pub fn remove_orphaned() {
    drop(Leftovers(folders(|owner| !Path::new(&format!("/proc/{owner}")).exists())));
}

pub fn remove_own() {
    drop(Leftovers(own_folders()));
}

fn own_folders() -> Vec<PathBuf> {
    folders(|owner| owner == process::id())
}

/// Each is named `webkit-<pid of its owner>-<number>`.
fn folders(is_wanted: impl Fn(u32) -> bool) -> Vec<PathBuf> {
    let owner = |folder: &Path| {
        folder.file_name()?.to_str()?.strip_prefix("webkit-")?.split_once('-')?.0.parse().ok()
    };
    let entries = fs::read_dir(glib::user_runtime_dir().join(".flatpak")).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|folder| owner(folder).is_some_and(&is_wanted)).collect()
}
