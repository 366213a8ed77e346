//! Whether a plugin's files are still the ones that its receipt names.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use alcove_contract::PluginId;
use parking_lot::Mutex;
use serde::Serialize;

use crate::error::{Context, Result};
use crate::package::inside;
use crate::profile::{CONTENT, PACKAGES, RECEIPTS, SNAPSHOTS};
use crate::tree::{Stamp, Tree, TreeError, Walk, WalkedFile};
use crate::{Profile, Receipt, Sha256, disk, parallel};

const WATCHED: [&str; 4] = [CONTENT, SNAPSHOTS, PACKAGES, RECEIPTS];
/// Below this, starting threads takes longer than they save.
const PARALLEL_BYTES: u64 = 256 << 10;

/// The hashes that the last check of a plugin's part found, by path. They are never stored.
pub(crate) type Remembered = Mutex<HashMap<(PluginId, Part), Arc<Hashes>>>;
type Hashes = HashMap<String, (Stamp, Sha256)>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    /// What pages and workers run.
    Content,
    /// What agents read. Paths start with the skill's name.
    Skills,
    /// What a repair restores from. Nothing runs from it.
    Package,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeKind {
    Modified,
    Missing,
    Added,
    /// A link or a special file.
    Link,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Change {
    pub part: Part,
    /// Not printable as it is, since anything may have put a file there. Empty for the whole part.
    pub path: String,
    pub kind: ChangeKind,
}

impl Profile {
    /// What has changed in a plugin's content, skills and kept package, sorted. Files that cannot be
    /// read are an error, never a change.
    ///
    /// A file is hashed once, and again only when its inode, size or change time differs.
    pub fn verify(&self, receipt: &Receipt) -> Result<Vec<Change>> {
        let parts = [Part::Content, Part::Skills, Part::Package].map(|part| self.verify_part(receipt, part));
        Ok(parts.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    /// [`Profile::verify`], hashing every file anew. This also finds what a failing disk has changed.
    pub fn verify_afresh(&self, receipt: &Receipt) -> Result<Vec<Change>> {
        self.forget_hashes(&receipt.id);
        self.verify(receipt)
    }

    pub fn verify_part(&self, receipt: &Receipt, part: Part) -> Result<Vec<Change>> {
        let change = |path: &str, kind| Change { part, path: path.into(), kind };
        let (folder, mut expected) = expected(receipt, part);
        if expected.is_empty() {
            return Ok(Vec::new());
        }
        let unreadable = self.join(&folder);
        let began = disk::since_epoch();
        let profile = Tree::open(self.path()).context("read", self.path())?;
        let (tree, mut walk) =
            match profile.subtree(&folder).and_then(|tree| Ok((tree.walk(|_| false)?, tree))) {
                Ok((walk, tree)) => (tree, walk),
                Err(TreeError::NotFound(_)) => (profile, Walk::default()),
                Err(TreeError::Irregular(_)) => return Ok(vec![change("", ChangeKind::Link)]),
                Err(TreeError::Io(_, error)) => return Err(error).context("read", &unreadable),
                // No package has such names, or so many.
                Err(TreeError::NotUtf8(path) | TreeError::TooDeep(path)) => {
                    return Ok(vec![change(&path, ChangeKind::Added)]);
                }
                Err(TreeError::TooMany) => return Ok(vec![change("", ChangeKind::Added)]),
            };
        if part == Part::Package {
            // Earlier packages lie beside it.
            walk.files.retain(|file| expected.contains_key(&file.path));
            walk.irregular.retain(|path| expected.contains_key(path));
        }

        let mut changes = Vec::new();
        for path in &walk.irregular {
            expected.remove(path);
            changes.push(change(path, ChangeKind::Link));
        }
        let key = (receipt.id.clone(), part);
        let before = self.remembered().lock().get(&key).cloned().unwrap_or_default();
        let (mut found, mut unknown) = (Vec::new(), Vec::new());
        for file in &walk.files {
            match (expected.remove(&file.path), before.get(&file.path)) {
                (None, _) => changes.push(change(&file.path, ChangeKind::Added)),
                (Some((_, Some(bytes))), _) if bytes != file.bytes => {
                    changes.push(change(&file.path, ChangeKind::Modified));
                }
                (Some((wanted, _)), Some(&(stamp, hash))) if Some(stamp) == file.stamp => {
                    found.push((file, wanted, hash));
                }
                (Some((wanted, _)), _) => unknown.push((file, wanted)),
            }
        }
        changes.extend(expected.keys().map(|path| change(path, ChangeKind::Missing)));

        let bytes: u64 = unknown.iter().map(|(file, _)| file.bytes).sum();
        let threads = if bytes < PARALLEL_BYTES { 1 } else { parallel::cores() };
        let hash = |&(file, wanted): &(&WalkedFile, _)| Ok((wanted, tree.file_digest(&file.path)?.sha256));
        let hashed = parallel::try_map(&unknown, threads, hash).map_err(io::Error::other::<TreeError>);
        let hashed = unknown.iter().zip(hashed.context("read", &unreadable)?);
        found.extend(hashed.map(|((file, _), (wanted, hash))| (*file, wanted, hash)));

        let differing = found.iter().filter(|(_, wanted, hash)| wanted != hash);
        changes.extend(differing.map(|(file, ..)| change(&file.path, ChangeKind::Modified)));
        if !unknown.is_empty() {
            let settled = found.iter().filter_map(|(file, _, hash)| {
                Some((file.path.clone(), (file.stamp.filter(|stamp| stamp.had_settled(began))?, *hash)))
            });
            self.remembered().lock().insert(key, Arc::new(settled.collect()));
        }
        changes.sort_unstable();
        Ok(changes)
    }

    pub(crate) fn forget_hashes(&self, id: &PluginId) {
        self.remembered().lock().retain(|(plugin, _), _| plugin != id);
    }

    /// The folders to watch, recursively, for changes to plugins. Those that are missing are created.
    pub fn watched_folders(&self) -> Result<Vec<PathBuf>> {
        WATCHED
            .map(|area| self.join(area))
            .into_iter()
            .map(|folder| disk::ensure_folder(&folder).map(|()| folder))
            .collect()
    }

    /// The plugin that a path in a watched folder belongs to.
    pub fn plugin_at(&self, path: &Path) -> Option<PluginId> {
        WATCHED.into_iter().find_map(|area| {
            let name = path.strip_prefix(self.join(area)).ok()?.iter().next()?.to_str()?;
            if area == RECEIPTS { name.strip_suffix(".json")? } else { name }.parse().ok()
        })
    }
}

/// A part's folder, from the profile, and the hash and size of each file in it.
fn expected(receipt: &Receipt, part: Part) -> (String, BTreeMap<String, (Sha256, Option<u64>)>) {
    let Receipt { id, revision, package_sha256, .. } = receipt;
    let files = || receipt.files.iter().map(|(path, file)| (path, (file.sha256, Some(file.bytes))));
    match part {
        Part::Content => {
            (format!("{CONTENT}/{id}/{revision}"), files().map(|(path, file)| (path.clone(), file)).collect())
        }
        Part::Skills => {
            let copies = receipt.manifest.skills.iter().flat_map(|skill| {
                files().filter_map(|(path, file)| {
                    Some((format!("{}/{}", skill.name, inside(path, skill.dir.as_str())?), file))
                })
            });
            (format!("{SNAPSHOTS}/{id}/{revision}"), copies.collect())
        }
        Part::Package => (
            format!("{PACKAGES}/{id}"),
            [(format!("{package_sha256}.cindy"), (*package_sha256, None))].into(),
        ),
    }
}
