//! From the names in an archive to the paths of a plugin.

use std::collections::{BTreeSet, HashMap};

use alcove_contract::{is_special_on_windows, limits::NODE_PACKAGE};

use super::PackageError;
use crate::tree::MAX_DEPTH;

const MAX_PATH_BYTES: usize = 2048;
const MAX_SEGMENT_BYTES: usize = 255;
const RESERVED: [&str; 2] = [".disabled", ".cindy-trust.json"];

/// A relative, `/`-separated path that stays inside its folder.
pub(super) struct Name {
    pub path: String,
    pub is_folder: bool,
}

impl Name {
    /// `None` for an entry that is no part of the plugin: the top folder itself, or what Finder adds.
    pub fn parse(raw: &str) -> Result<Option<Self>, PackageError> {
        let shown = || raw.chars().take(200).collect();
        let bad = |why| Err(PackageError::BadName { name: shown(), why });
        if raw.len() > MAX_PATH_BYTES {
            return bad("it is too long");
        }
        let segments: Vec<_> =
            raw.split(['/', '\\']).filter(|segment| !matches!(*segment, "" | ".")).collect();
        let Some(&top) = segments.first() else { return Ok(None) };
        let has_drive = matches!(top.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
        if raw.starts_with(['/', '\\']) || has_drive || segments.contains(&"..") {
            return Err(PackageError::Traversal(shown()));
        }
        if top == "__MACOSX" {
            Ok(None)
        } else if segments.len() > MAX_DEPTH {
            bad("it is nested too deeply")
        } else if segments.iter().any(|segment| segment.len() > MAX_SEGMENT_BYTES) {
            bad("a part of it is too long")
        } else if raw.contains('\0') {
            bad("it holds a NUL character")
        } else if cfg!(windows) && segments.iter().any(|segment| is_special_on_windows(segment)) {
            bad("Windows gives that name another meaning")
        } else {
            Ok(Some(Self { path: segments.join("/"), is_folder: raw.ends_with(['/', '\\']) }))
        }
    }
}

/// Removes the one folder that everything lies under, if there is one, and a `.DS_Store` beside it.
pub(super) fn strip_wrapper<T>(entries: &mut Vec<(Name, T)>) {
    let mut names = entries.iter().map(|(name, _)| name).filter(|name| name.path != ".DS_Store");
    let Some((wrapper, _)) = names.clone().find_map(|name| name.path.split_once('/')) else { return };
    let prefix = format!("{wrapper}/");
    if names.all(|name| name.path.starts_with(&prefix) || (name.is_folder && name.path == wrapper)) {
        entries.retain(|(name, _)| name.path.starts_with(&prefix));
        for (name, _) in entries {
            name.path.drain(..prefix.len());
        }
    }
}

/// Refuses repeated, colliding and reserved names. Returns every folder, listed or only implied.
pub(super) fn check<'a>(names: impl Iterator<Item = &'a Name>) -> Result<BTreeSet<String>, PackageError> {
    let mut listed = BTreeSet::new();
    let mut folders = BTreeSet::new();
    let mut by_lower_case = HashMap::new();
    for Name { path, is_folder } in names {
        if !listed.insert((path, is_folder)) {
            return Err(PackageError::Duplicate);
        }
        if RESERVED.contains(&&*path.to_lowercase()) {
            return Err(PackageError::Reserved(path.clone()));
        }
        let parents = path.rmatch_indices('/').map(|(end, _)| (&path[..end], true));
        for name in [(path.as_str(), *is_folder)].into_iter().chain(parents) {
            match by_lower_case.insert(name.0.to_lowercase(), name) {
                // Its own parents were checked when it was first seen.
                Some(other) if other == name => break,
                Some(other) => return Err(PackageError::Collision(shown(other), shown(name))),
                None => folders.extend(name.1.then(|| name.0.to_owned())),
            }
        }
        // An implied folder costs the archive nothing, but the disk as much as a listed one.
        if folders.len() > NODE_PACKAGE.entries {
            return Err(PackageError::TooManyEntries(NODE_PACKAGE.entries));
        }
    }
    Ok(folders)
}

fn shown((path, is_folder): (&str, bool)) -> String {
    if is_folder { format!("{path}/") } else { path.into() }
}
