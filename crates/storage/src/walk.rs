//! Lists a plugin's files in a fixed order, from any point in that order.

use std::ops::ControlFlow;
use std::time::UNIX_EPOCH;

use alcove_store::{Tree, optional};
use cap_std::fs::Metadata;
use serde::Serialize;

use crate::error::{Error, Result, found};
use crate::path::{LIBRARY_DEPTH, StoredPath};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    File,
    Dir,
}

#[derive(Debug, Serialize)]
pub struct Entry {
    pub path: String,
    pub kind: Kind,
    pub bytes: u64,
    /// In Unix milliseconds.
    pub mtime: u64,
}

impl Entry {
    pub(crate) fn new(path: String, metadata: &Metadata) -> Self {
        let (kind, bytes) = if metadata.is_dir() { (Kind::Dir, 0) } else { (Kind::File, metadata.len()) };
        let age = metadata.modified().ok().and_then(|time| time.into_std().duration_since(UNIX_EPOCH).ok());
        Self { path, kind, bytes, mtime: age.unwrap_or_default().as_millis() as u64 }
    }
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Usage {
    pub bytes: u64,
    pub files: u64,
}

impl Usage {
    /// Every file takes room, but only those that `counts` accepts are counted.
    pub(crate) fn measure(root: &Tree, counts: fn(&Entry) -> bool) -> Result<Self> {
        let mut usage = Self::default();
        Walk::all_below(None).run(root, |entry| {
            usage.bytes += entry.bytes;
            usage.files += u64::from(entry.kind == Kind::File && counts(&entry));
            ControlFlow::Continue(())
        })?;
        Ok(usage)
    }
}

/// Leaves out what a plugin could not open: links, special files and names that break the path rules.
/// Those rules also bound its depth.
pub(crate) struct Walk<'a> {
    /// The root if there is none. A missing folder is empty.
    pub folder: Option<&'a StoredPath>,
    pub recursive: bool,
    /// The last path that an earlier walk gave, which need not exist any more.
    pub after: Option<&'a str>,
}

type Visit<'a> = &'a mut dyn FnMut(Entry) -> ControlFlow<()>;

impl<'a> Walk<'a> {
    pub fn all_below(folder: Option<&'a StoredPath>) -> Self {
        Self { folder, recursive: true, after: None }
    }

    pub fn run(&self, root: &Tree, mut visit: impl FnMut(Entry) -> ControlFlow<()>) -> Result<()> {
        let prefix = self.folder.map(|folder| format!("{}/", folder.as_str())).unwrap_or_default();
        let after = match self.after.map(|after| after.strip_prefix(&prefix)) {
            Some(Some(after)) => after.splitn(LIBRARY_DEPTH, '/').collect(),
            Some(None) => return Err(Error::invalid("cursor is not the nextCursor of a list of this path.")),
            None => Vec::new(),
        };
        match self.folder.map(|folder| found(root.subtree(folder.as_str()))).transpose()? {
            Some(None) => Ok(()),
            Some(Some(tree)) => self.descend(&tree, &prefix, &after, &mut visit).map(drop),
            None => self.descend(root, &prefix, &after, &mut visit).map(drop),
        }
    }

    /// The first `limit` entries that `wanted` accepts, and whether there are more.
    pub fn take(&self, root: &Tree, limit: usize, wanted: fn(&Entry) -> bool) -> Result<(Vec<Entry>, bool)> {
        let mut entries = Vec::new();
        self.run(root, |entry| {
            entries.extend(Some(entry).filter(wanted));
            if entries.len() > limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        let has_more = entries.len() > limit;
        entries.truncate(limit);
        Ok((entries, has_more))
    }

    fn descend(&self, tree: &Tree, prefix: &str, after: &[&str], visit: Visit) -> Result<ControlFlow<()>> {
        let mut names = Vec::new();
        for entry in tree.dir().entries()? {
            names.extend(entry?.file_name().into_string());
        }
        names.retain(|name| after.first().is_none_or(|first| name.as_str() >= *first));
        names.sort_unstable();
        for name in names {
            let path = format!("{prefix}{name}");
            let Some(metadata) = optional(tree.dir().symlink_metadata(&name))? else { continue };
            if !(metadata.is_file() || metadata.is_dir()) || StoredPath::parse(&path, LIBRARY_DEPTH).is_err()
            {
                continue;
            }
            let resumed = after.split_first().filter(|(first, _)| **first == name).map(|(_, rest)| rest);
            if resumed.is_none() && visit(Entry::new(path.clone(), &metadata)).is_break() {
                return Ok(ControlFlow::Break(()));
            }
            if self.recursive
                && metadata.is_dir()
                && let Some(child) = found(tree.subtree(&name))?
                && self.descend(&child, &format!("{path}/"), resumed.unwrap_or_default(), visit)?.is_break()
            {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}
