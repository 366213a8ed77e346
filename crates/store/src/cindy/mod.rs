//! Reading a Cindy data folder, to bring its plugins over. Nothing there is written, and no link is followed.

mod data;
mod plugin;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use alcove_contract::PluginId;

pub use self::data::{Amount, CindyData};
pub use self::plugin::{Basis, CindyPlugin, Credential, CredentialKind};
use crate::PackageError;
use crate::tree::{Tree, TreeError};

const PARENT: &str = if cfg!(target_os = "macos") {
    "Library/Application Support"
} else if cfg!(windows) {
    "AppData/Roaming"
} else {
    ".config"
};
const BUILDS: [&str; 3] = ["Cindy", "CindyGlobal", "CindyDev"];
/// The newer name comes last, and wins.
const INSTALL_ROOTS: [&str; 2] = ["brain", "cindy-brain"];
const LOCAL_OWNER: &str = "8abfb6a6ce34715bea84";
const MAX_JSON_BYTES: u64 = 2 << 20;

/// Why a plugin, or a whole folder, cannot be brought over.
#[derive(Debug, thiserror::Error)]
pub enum CindyError {
    #[error("Could not read Cindy's data in {folder:?}: {why}.")]
    Unreadable { folder: PathBuf, why: String },
    #[error("Cindy has not finished installing or removing it. Start Cindy, quit it, and try again.")]
    Unfinished,
    #[error("Its files are not the ones that Cindy installed: {0}. Install it from its package instead.")]
    Mismatch(&'static str),
    #[error("Its library is kept in {0:?}, which is missing or has moved. Connect that disk and try again.")]
    LibraryAway(PathBuf),
    #[error("Its data changed while it was being copied. Quit Cindy and try again.")]
    InUse,
    #[error(transparent)]
    Package(#[from] PackageError),
}

impl CindyError {
    pub fn code(&self) -> &'static str {
        match self {
            Self::Unreadable { .. } => "CINDY_UNREADABLE",
            Self::Unfinished => "CINDY_INSTALL_UNFINISHED",
            Self::Mismatch(_) => "CINDY_INSTALL_CHANGED",
            Self::LibraryAway(_) => "CINDY_LIBRARY_UNAVAILABLE",
            Self::InUse => "CINDY_IN_USE",
            Self::Package(error) => error.code(),
        }
    }
}

type Result<T, E = CindyError> = std::result::Result<T, E>;

/// The data folders of the Cindy builds that have run under this home folder.
pub fn find_cindy_folders(home: &Path) -> Vec<PathBuf> {
    BUILDS.iter().map(|build| home.join(PARENT).join(build)).filter(|folder| folder.is_dir()).collect()
}

/// One account's part of a data folder.
#[derive(Debug, Clone)]
pub struct CindyOwner {
    key: Option<String>,
    place: Place,
    /// Each plugin's install root.
    plugins: BTreeMap<PluginId, &'static str>,
}

impl CindyOwner {
    /// The owners that have plugins. This reads names only.
    pub fn all_in(folder: &Path) -> Result<Vec<Self>> {
        let top = Place { root: folder.into(), path: String::new() };
        let keys = top.join("owners").folders()?;
        let mut owners = Vec::new();
        for key in keys.into_iter().map(Some).chain([None]) {
            let place = key.as_ref().map_or(top.clone(), |key| top.join("owners").join(key));
            let mut plugins = BTreeMap::new();
            for root in INSTALL_ROOTS {
                let ids = place.join(root).folders()?.into_iter().filter_map(|name| name.parse().ok());
                plugins.extend(ids.map(|id| (id, root)));
            }
            if !plugins.is_empty() {
                owners.push(Self { key, place, plugins });
            }
        }
        Ok(owners)
    }

    /// A hash of the account's id. `None` for the oldest layout, which has no accounts.
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// Whether this is the profile that Cindy uses while nobody is signed in.
    pub fn is_local(&self) -> bool {
        self.key() == Some(LOCAL_OWNER)
    }

    pub fn plugin_ids(&self) -> impl Iterator<Item = &PluginId> {
        self.plugins.keys()
    }

    /// Builds a package of each plugin in turn. One that fails does not stop the others.
    pub fn plugins(&self) -> impl Iterator<Item = (&PluginId, Result<CindyPlugin>)> {
        self.plugins.iter().map(|(id, root)| (id, CindyPlugin::read(&self.place, root, id)))
    }
}

/// A path below a folder that the user chose. Only that folder may be reached through links.
#[derive(Debug, Clone)]
struct Place {
    root: PathBuf,
    path: String,
}

impl Place {
    fn join(&self, name: impl std::fmt::Display) -> Self {
        let path = if self.path.is_empty() { name.to_string() } else { format!("{}/{name}", self.path) };
        Self { root: self.root.clone(), path }
    }

    fn full_path(&self) -> PathBuf {
        self.root.join(&self.path)
    }

    fn unreadable(&self, why: impl ToString) -> CindyError {
        CindyError::Unreadable { folder: self.root.clone(), why: why.to_string() }
    }

    /// `None` if there is nothing here.
    fn with<T>(&self, open: impl FnOnce(&Tree, &str) -> Result<T, TreeError>) -> Result<Option<T>> {
        match open(&Tree::open(&self.root).map_err(|error| self.unreadable(error))?, &self.path) {
            Err(TreeError::NotFound(_)) => Ok(None),
            found => found.map(Some).map_err(|error| self.unreadable(error)),
        }
    }

    fn tree(&self) -> Result<Option<Tree>> {
        self.with(Tree::subtree)
    }

    fn exists(&self) -> Result<bool> {
        Ok(self.with(Tree::open_file)?.is_some())
    }

    fn read_json(&self) -> Result<Option<Vec<u8>>> {
        match self.with(|tree, path| tree.read(path, MAX_JSON_BYTES))? {
            Some(bytes) if bytes.len() as u64 > MAX_JSON_BYTES => {
                Err(self.unreadable(format!("{:?} is too large", self.path)))
            }
            bytes => Ok(bytes),
        }
    }

    /// The real folders in this one. A link in its place holds none.
    fn folders(&self) -> Result<Vec<String>> {
        let list = |tree: &Tree, path: &str| match tree.subtree(path) {
            Err(TreeError::Irregular(_)) => Ok(Vec::new()),
            tree => tree?.folders().map_err(|error| TreeError::Io(path.into(), error)),
        };
        Ok(self.with(list)?.unwrap_or_default())
    }
}
