//! Reading an installed plugin's files.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use alcove_contract::{Document, SafePath};

use crate::package::inside;
use crate::profile::{CONTENT, SNAPSHOTS};
use crate::tree::{Tree, TreeError};
use crate::{FileDigest, Icon, Profile, Receipt, Sha256};

pub(crate) const MANUAL_FILE: &str = "MANUAL.md";

/// One revision of a plugin. Every read is checked against the receipt.
#[derive(Debug, Clone)]
pub struct Content {
    profile: PathBuf,
    /// From an area of the profile to this revision.
    relative: String,
    folder: PathBuf,
    files: Arc<BTreeMap<String, FileDigest>>,
    icon: Option<SafePath>,
    manuals: Vec<Document>,
    skills: Vec<Document>,
}

#[derive(Debug, thiserror::Error)]
pub enum ContentError {
    /// The package had no such file, whatever is on disk now.
    #[error("The plugin has no file {0:?}.")]
    NotFound(String),
    /// The file is gone, or its bytes are not the ones that were installed.
    #[error("The plugin's file {0:?} has changed on disk since it was installed. Install the plugin again.")]
    Changed(String),
    #[error("The plugin's file {0:?} now lies behind a link or is a special file. Install the plugin again.")]
    Link(String),
    #[error("Could not read the plugin's file {0:?}: {1}.")]
    Io(String, io::Error),
}

impl Profile {
    /// Opens nothing until a file is read.
    pub fn content(&self, receipt: &Receipt) -> Content {
        Content {
            profile: self.path().to_owned(),
            relative: format!("{}/{}", receipt.id, receipt.revision),
            folder: self.revision_path(CONTENT, receipt),
            files: receipt.files.clone(),
            icon: receipt.manifest.icon.clone(),
            manuals: receipt.manifest.manuals.clone(),
            skills: receipt.manifest.skills.clone(),
        }
    }
}

impl Content {
    /// The real folder, for mounting in a worker's sandbox.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Reads a file by its exact path in the package. Any other text is simply not found.
    pub fn read(&self, path: impl AsRef<str>) -> Result<Vec<u8>, ContentError> {
        self.read_copy(path.as_ref(), CONTENT, path.as_ref())
    }

    /// Reads a file from a skill's snapshot, by its path in the skill's folder, such as `SKILL.md`.
    pub fn skill_file(&self, name: &str, file: &str) -> Result<Vec<u8>, ContentError> {
        let copy = format!("{name}/{file}");
        let skill = self.skill(name).ok_or_else(|| ContentError::NotFound(copy.clone()))?;
        self.read_copy(&format!("{}/{file}", skill.dir), SNAPSHOTS, &copy)
    }

    /// The paths that [`Content::skill_file`] takes for a skill, sorted.
    pub fn skill_paths(&self, name: &str) -> Vec<&str> {
        let Some(skill) = self.skill(name) else { return Vec::new() };
        self.files.keys().filter_map(|path| inside(path, skill.dir.as_str())).collect()
    }

    fn skill(&self, name: &str) -> Option<&Document> {
        self.skills.iter().find(|skill| skill.name == name)
    }

    /// Reads the package's file `path` from its `copy` in an area of the profile.
    fn read_copy(&self, path: &str, area: &str, copy: &str) -> Result<Vec<u8>, ContentError> {
        let digest = self.files.get(path).ok_or_else(|| ContentError::NotFound(path.into()))?;
        let profile = Tree::open(&self.profile).map_err(|error| ContentError::Io(path.into(), error))?;
        match profile.read(&format!("{area}/{}/{copy}", self.relative), digest.bytes) {
            Ok(bytes) if Sha256::of(&bytes) == digest.sha256 => Ok(bytes),
            Err(TreeError::Irregular(_)) => Err(ContentError::Link(path.into())),
            Err(TreeError::Io(_, error)) => Err(ContentError::Io(path.into(), error)),
            _ => Err(ContentError::Changed(path.into())),
        }
    }

    pub fn icon(&self) -> Result<Option<Icon>, ContentError> {
        self.icon.as_ref().map(|path| Ok(Icon::new(path, self.read(path)?))).transpose()
    }

    /// Reads a manual page by its logical path: `<name>` for the entry file, else `<name>/<file>.md`.
    pub fn manual(&self, logical: &str) -> Result<String, ContentError> {
        let (name, file) = logical.split_once('/').unwrap_or((logical, MANUAL_FILE));
        let manual = self.manuals.iter().find(|manual| manual.name == name);
        let path = format!("{}/{file}", manual.ok_or_else(|| ContentError::NotFound(logical.into()))?.dir);
        String::from_utf8(self.read(&path)?).map_err(|_| ContentError::Changed(path))
    }

    /// The logical path of every manual page, sorted.
    pub fn manual_paths(&self) -> Vec<String> {
        let pages = |manual| self.files.keys().filter_map(move |path| logical_path(manual, path));
        let mut paths: Vec<_> = self.manuals.iter().flat_map(pages).collect();
        paths.sort_unstable();
        paths
    }
}

/// What an agent calls the file at `path`, if it is part of `manual`.
pub(crate) fn logical_path(manual: &Document, path: &str) -> Option<String> {
    Some(match inside(path, manual.dir.as_str())? {
        MANUAL_FILE => manual.name.clone(),
        file => format!("{}/{file}", manual.name),
    })
}
