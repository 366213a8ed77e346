//! A plugin's settings, private files and library in Cindy, and copying them over.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};

use alcove_contract::PluginId;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{CindyError, CindyPlugin, Place, Result};
use crate::error::{Context, StoreError};
use crate::install::{Transaction, new_receipt};
use crate::profile::{DATA, FILES, KV_FILE, LIBRARY, OWN_FILES};
use crate::tree::{Tree, WalkedFile};
use crate::{InstallRecord, Profile, Receipt, disk};

/// Cindy's own records inside a library, which a plugin cannot reach.
const LIBRARY_RECORDS: &str = ".cindy-library";
const MAX_NAMES: usize = 1_000_000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Amount {
    pub files: usize,
    pub bytes: u64,
}

#[derive(Debug)]
pub struct CindyData {
    pub has_settings: bool,
    pub private_files: Amount,
    pub library: Amount,
    /// Links and special files, which do not come over.
    pub left_out: usize,
    settings_place: Place,
    files_place: Place,
    library_place: Place,
}

#[derive(Deserialize)]
struct Bindings {
    bindings: HashMap<String, Binding>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Binding {
    real_path_at_grant: PathBuf,
}

impl CindyData {
    pub(super) fn find(owner: &Place, id: &PluginId) -> Result<Self> {
        let settings_place = owner.join("ghost-kv").join(format!("{id}.json"));
        let (files_place, library_place) = (owner.join("ghost-fs").join(id), library_of(owner, id)?);
        let (files, library) = (list(&files_place)?, list(&library_place)?);
        Ok(Self {
            has_settings: settings(&settings_place)?.is_some(),
            private_files: files.amount(),
            library: library.amount(),
            left_out: files.left_out + library.left_out,
            settings_place,
            files_place,
            library_place,
        })
    }

    /// The library's folder in Cindy, which the user may have moved anywhere.
    pub fn library_folder(&self) -> PathBuf {
        self.library_place.full_path()
    }

    pub(crate) fn stage(&self, staging: &Path, with_library: bool) -> Result<(), StoreError> {
        let data = staging.join(DATA);
        if let Some(settings) = settings(&self.settings_place)? {
            disk::write(&data.join(KV_FILE), &settings)?;
        }
        copy(&self.files_place, &data.join(OWN_FILES))?;
        if with_library { copy(&self.library_place, &staging.join(LIBRARY)) } else { Ok(()) }
    }
}

impl Profile {
    /// Installs a plugin of Cindy's with a copy of its data, all or nothing. It refuses a plugin that is
    /// installed here. A library that an earlier install left here stays, and Cindy's is then not copied.
    pub fn import(&self, plugin: &CindyPlugin, record: InstallRecord) -> Result<Receipt, StoreError> {
        let receipt = new_receipt(&plugin.package, record, None);
        self.expect_no_trace(&receipt.id)?;
        self.transact(&plugin.package, receipt, None, Transaction::Import(&plugin.data))
    }

    pub fn has_library(&self, id: &PluginId) -> Result<bool, StoreError> {
        Ok(!disk::list(&self.library_folder(id).join(FILES))?.is_empty())
    }
}

fn library_of(owner: &Place, id: &PluginId) -> Result<Place> {
    let file = owner.join("libraries-binding.json");
    let bindings = file.read_json()?.map(|bytes| serde_json::from_slice::<Bindings>(&bytes)).transpose();
    let bindings = bindings.map_err(|_| file.unreadable(format!("{:?} is damaged", file.path)))?;
    match bindings.and_then(|mut file| file.bindings.remove(id.as_str())) {
        None => Ok(owner.join("libraries").join(id)),
        Some(Binding { real_path_at_grant: root }) if is_real(&root) => {
            Ok(Place { root, path: id.to_string() })
        }
        Some(Binding { real_path_at_grant }) => Err(CindyError::LibraryAway(real_path_at_grant)),
    }
}

fn is_real(folder: &Path) -> bool {
    folder.is_absolute()
        && folder.ancestors().all(|folder| folder.symlink_metadata().is_ok_and(|it| it.is_dir()))
}

/// The settings store is a JSON object, and a plugin could not read anything else.
fn settings(place: &Place) -> Result<Option<Vec<u8>>> {
    Ok(place.read_json()?.filter(|bytes| serde_json::from_slice::<Map<String, Value>>(bytes).is_ok()))
}

#[derive(Default)]
struct Listing {
    tree: Option<Tree>,
    files: Vec<WalkedFile>,
    folders: BTreeSet<String>,
    left_out: usize,
}

impl Listing {
    fn amount(&self) -> Amount {
        Amount { files: self.files.len(), bytes: self.files.iter().map(|file| file.bytes).sum() }
    }
}

fn list(place: &Place) -> Result<Listing> {
    let Some(tree) = place.tree()? else { return Ok(Listing::default()) };
    let walk = tree
        .walk_up_to(MAX_NAMES, |name| name == LIBRARY_RECORDS)
        .map_err(|error| place.unreadable(error))?;
    Ok(Listing { tree: Some(tree), files: walk.files, folders: walk.folders, left_out: walk.irregular.len() })
}

fn copy(place: &Place, target: &Path) -> Result<(), StoreError> {
    let Listing { tree: Some(tree), files, folders, .. } = list(place)? else { return Ok(()) };
    let mut written = vec![target.to_owned()];
    written.extend(folders.iter().map(|folder| target.join(folder)));
    written.iter().try_for_each(|folder| disk::ensure_folder(folder))?;
    for file in &files {
        let mut source = tree.open_file(&file.path).map_err(|error| place.unreadable(error))?.into_std();
        let copy = target.join(&file.path);
        let mut sink = disk::create(&copy, 0o600)?;
        // Plugins are shown modification times, and some sort by them.
        let copied =
            io::copy(&mut source, &mut sink).and_then(|_| sink.set_modified(source.metadata()?.modified()?));
        copied.context("write", &copy)?;
        written.push(copy);
    }
    // A database that was written to meanwhile would arrive torn.
    if list(place)?.files != files {
        return Err(CindyError::InUse.into());
    }
    disk::sync_all(&written)
}
