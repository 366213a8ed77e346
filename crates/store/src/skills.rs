//! Skill snapshots, and the links through which agents find them.

use std::collections::BTreeMap;
use std::fs;
#[cfg(unix)]
use std::os::unix::fs::symlink as link_folder;
#[cfg(windows)]
use std::os::windows::fs::symlink_dir as link_folder;
use std::path::{Path, PathBuf};

use alcove_contract::{Document, PluginId, limits};

use crate::error::{Context, Result, StoreError};
use crate::package::front_matter;
use crate::profile::SKILL_LINKS;
use crate::tree::Tree;
use crate::{Profile, Receipt, disk};

pub(crate) const SKILL_FILE: &str = "SKILL.md";

/// Checks the copy that agents will read, rather than trusting that it was written as meant.
pub(crate) fn verify_snapshot(snapshot: &Path, skill: &Document, receipt: &Receipt) -> Result<()> {
    let bad = |reason: String| StoreError::BadSnapshot { skill: skill.name.clone(), reason };
    let tree = Tree::open(snapshot).context("read", snapshot)?;
    let file = tree.read(SKILL_FILE, limits::SKILL_BYTES).map_err(|error| bad(error.to_string()))?;
    if file.len() as u64 > limits::SKILL_BYTES {
        return Err(bad(format!("{SKILL_FILE} is too large")));
    }
    if receipt.skill_digests.get(&skill.dir) != Some(&tree.digest().map_err(|error| bad(error.to_string()))?)
    {
        return Err(bad("its digest differs from the package's".into()));
    }
    front_matter::check(&file, skill).map_err(bad)
}

impl Profile {
    /// Makes Alcove's links in `state/agent-skills` exactly those for `skills`, each a receipt and the name
    /// of one of its skills. Files, folders and links that Alcove did not make are left alone.
    ///
    /// Returns the places where such a thing stands in the way of a link.
    pub fn reconcile_skill_links<'a>(
        &self,
        skills: impl IntoIterator<Item = (&'a Receipt, &'a str)>,
    ) -> Result<Vec<PathBuf>> {
        let wanted: BTreeMap<_, _> = skills
            .into_iter()
            .filter(|(receipt, name)| receipt.manifest.skills.iter().any(|skill| skill.name == *name))
            .map(|(receipt, name)| self.skill_link(receipt, name))
            .collect();

        let _receipts = self.lock_receipts();
        settle_links(&self.join(SKILL_LINKS), self.own_skill_links()?, wanted)
    }

    /// Whether the skill is linked to this very revision.
    pub fn has_skill_link(&self, receipt: &Receipt, name: &str) -> bool {
        let (link, target) = self.skill_link(receipt, name);
        fs::read_link(link).is_ok_and(|found| found == target)
    }

    /// Where the link goes, and its target.
    fn skill_link(&self, Receipt { id, revision, .. }: &Receipt, name: &str) -> (PathBuf, PathBuf) {
        let target = snapshots().join(id.as_str()).join(revision.to_string()).join(name);
        (self.join(SKILL_LINKS).join(format!("{id}--{name}")), target)
    }

    pub(crate) fn remove_skill_links(&self, id: &PluginId) -> Result<()> {
        let own = snapshots().join(id.as_str());
        let links = self.own_skill_links()?;
        links
            .iter()
            .filter(|(_, target)| target.starts_with(&own))
            .try_for_each(|(link, _)| disk::remove(link))
    }

    /// The links that Alcove made, with their targets. One is known by being named after its target.
    pub(crate) fn own_skill_links(&self) -> Result<Vec<(PathBuf, PathBuf)>> {
        let folder = self.join(SKILL_LINKS);
        let own = |name: String| {
            let link = folder.join(&name);
            let target = fs::read_link(&link).ok()?;
            let parts: Vec<_> = target.strip_prefix(snapshots()).ok()?.iter().collect();
            let [id, _revision, skill] = parts[..] else { return None };
            (name == format!("{}--{}", id.display(), skill.display())).then_some((link, target))
        };
        Ok(disk::list(&folder)?.into_iter().filter_map(own).collect())
    }
}

/// Turns Alcove's `own` links in `folder` into the `wanted` ones, each given with its target. Returns the
/// places that something else has taken.
pub(crate) fn settle_links(
    folder: &Path,
    own: Vec<(PathBuf, PathBuf)>,
    mut wanted: BTreeMap<PathBuf, PathBuf>,
) -> Result<Vec<PathBuf>> {
    for (link, target) in own {
        if wanted.get(&link) == Some(&target) {
            wanted.remove(&link);
        } else {
            disk::remove(&link)?;
        }
    }
    let mut blocked = Vec::new();
    for (link, target) in wanted {
        disk::ensure_folder(folder)?;
        if disk::exists(&link)? {
            blocked.push(link);
        } else {
            link_folder(target, &link).context("link", &link)?;
        }
    }
    Ok(blocked)
}

/// The snapshots as seen from the links. It is relative so that the state root can be moved.
fn snapshots() -> PathBuf {
    Path::new("..").join("skill-snapshots")
}
