//! One of Cindy's installed plugins, as a package again.

use std::collections::{BTreeMap, BTreeSet};

use alcove_contract::limits::{MANIFEST_BYTES, NODE_PACKAGE, SIGNATURE_BYTES};
use alcove_contract::{MANIFEST_FILE, Manifest, PluginId, SafePath, SecretSource, permissions, text};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{CindyData, CindyError, Place, Result};
use crate::package::Totals;
use crate::signature::{SIGNATURE_FILE, Signatures};
use crate::tree::Tree;
use crate::{InstallRecord, PackageError, Sha256, Source, VerifiedPackage};

const STATE: &str = "ghost-install-state";
const DISABLED: &str = ".disabled";
const TRUST: &str = ".cindy-trust.json";
/// Cindy asks for this permission by itself, when it is first used.
const TASKS: &str = "agent:tasks";

/// What says that Cindy let the plugin do what its manifest declares.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    Receipt,
    /// It was installed before Cindy had receipts.
    Folder,
    /// Its receipt is lost, so Cindy does not run it. It comes over switched off, with no permission.
    Nothing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CredentialKind {
    /// To type again.
    Secret,
    /// To sign in to again.
    Account,
    /// To add again.
    Connection,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Credential {
    pub kind: CredentialKind,
    pub key: String,
    /// Printable and on one line.
    pub label: String,
}

#[derive(Debug)]
pub struct CindyPlugin {
    pub package: VerifiedPackage,
    pub basis: Basis,
    /// The plugin's state in Cindy, with no permission that it lacked there.
    pub record: InstallRecord,
    pub data: CindyData,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CindyReceipt {
    schema_version: u8,
    id: PluginId,
    manifest: Value,
    enabled: bool,
    skill_content_sha256: BTreeMap<SafePath, Sha256>,
    #[serde(default)]
    task_capability_approved: bool,
}

impl CindyPlugin {
    pub(super) fn read(owner: &Place, install_root: &str, id: &PluginId) -> Result<Self> {
        let (folder, state) = (owner.join(install_root).join(id), owner.join(STATE));
        if state.join(format!(".pending-{id}.json")).exists()? {
            return Err(CindyError::Unfinished);
        }
        let stored = state.join(format!("{id}.json")).read_json()?;
        let receipt = stored.as_ref().and_then(|bytes| serde_json::from_slice::<CindyReceipt>(bytes).ok());
        let receipt = receipt.filter(|receipt| receipt.schema_version == 2 && receipt.id == *id);
        let needs_receipt = stored.is_some()
            || state.join(".legacy-migration.json").exists()?
            || state.join(format!(".migrated-{id}")).exists()?;
        let basis = match (&receipt, needs_receipt) {
            (Some(_), _) => Basis::Receipt,
            (None, false) => Basis::Folder,
            (None, true) => Basis::Nothing,
        };

        let tree = folder.tree()?.ok_or(CindyError::InUse)?;
        let package = pack(&tree, receipt.as_ref().map(|receipt| &receipt.manifest))?;
        if package.manifest().id != *id {
            return Err(CindyError::Mismatch("its manifest is another plugin's"));
        }
        if receipt.as_ref().is_some_and(|receipt| receipt.skill_content_sha256 != package.skill_digests()) {
            return Err(CindyError::Mismatch("a skill has changed"));
        }

        let mut grants =
            BTreeSet::from_iter(permissions(package.manifest()).into_iter().map(|asked| asked.key));
        let has_tasks = receipt.as_ref().is_some_and(|receipt| receipt.task_capability_approved);
        grants.retain(|key| basis != Basis::Nothing && (key != TASKS || has_tasks));
        let enabled = receipt.map_or(basis == Basis::Folder, |receipt| receipt.enabled);
        let record = InstallRecord {
            grants,
            enabled: enabled && !folder.join(DISABLED).exists()?,
            source: Source::Cindy { path: folder.full_path() },
            reserved_id_acknowledged: false,
        };
        Ok(Self { package, basis, record, data: CindyData::find(owner, id)? })
    }

    /// Every credential that the plugin can hold. Cindy's own are sealed under its key, so none comes over.
    pub fn credentials(&self) -> Vec<Credential> {
        let manifest = self.package.manifest();
        let secrets = manifest.network.secrets.iter().filter_map(|secret| {
            let kind = match secret.source {
                SecretSource::User { .. } | SecretSource::GhCli => CredentialKind::Secret,
                SecretSource::Oauth(_) => CredentialKind::Account,
                SecretSource::LoginEmail | SecretSource::OidcToken => return None,
            };
            Some((kind, &secret.key, &secret.label))
        });
        let bindings = manifest.secret_bindings().iter().filter(|binding| binding.oauth_secret.is_none());
        let connections = manifest.network.connections.iter();
        secrets
            .chain(bindings.map(|binding| (CredentialKind::Secret, &binding.key, &binding.label)))
            .chain(
                connections
                    .map(|connection| (CredentialKind::Connection, &connection.key, &connection.label)),
            )
            .map(|(kind, key, label)| Credential { kind, key: key.clone(), label: text::one_line(label) })
            .collect()
    }
}

/// The folder's files under the `approved` manifest, if there is one. Links are left out.
fn pack(tree: &Tree, approved: Option<&Value>) -> Result<VerifiedPackage, PackageError> {
    let mut files = tree.walk(|_| false)?.files;
    files.retain(|file| ![DISABLED, TRUST].contains(&&*file.path));
    let unpacked_bytes = files.iter().fold(0, |sum, file| file.bytes.saturating_add(sum));
    Totals { archive_bytes: 0, unpacked_bytes, entries: files.len() }.check(NODE_PACKAGE)?;
    let sizes: BTreeMap<_, _> = files.iter().map(|file| (&*file.path, file.bytes)).collect();

    let on_disk = match sizes.contains_key(MANIFEST_FILE) {
        true => tree.read(MANIFEST_FILE, MANIFEST_BYTES)?,
        false => approved.map(|_| Vec::new()).ok_or(PackageError::NoManifest)?,
    };
    let approved = approved.map(|json| json.to_string().into_bytes());
    let (manifest, restated) = Manifest::parse_installed(approved.as_ref().unwrap_or(&on_disk))?;
    // Unknown members grant nothing, and a receipt need not hold them.
    let known = |manifest: &Manifest| Manifest { unknown: BTreeMap::new(), ..manifest.clone() };
    let is_same = Manifest::parse(&on_disk).is_ok_and(|found| known(&found) == known(&manifest));

    let mut modes: BTreeMap<_, _> = files.iter().map(|file| (&*file.path, file.mode)).collect();
    modes.entry(MANIFEST_FILE).or_insert(0o644);
    // A signature cannot cover a restated manifest. It is checked before it is dropped, so that a
    // changed file does not come over as merely unsigned.
    if !is_same && modes.remove(SIGNATURE_FILE).is_some() {
        let digests = sizes.keys().map(|&path| Ok((path.to_owned(), tree.file_digest(path)?)));
        let digests = digests.collect::<Result<_, PackageError>>()?;
        Signatures::verify(&tree.read(SIGNATURE_FILE, SIGNATURE_BYTES)?, &manifest, &digests)?;
    }
    VerifiedPackage::from_files(&Vec::from_iter(modes), |path| match path {
        MANIFEST_FILE => Ok(if is_same { &on_disk } else { &restated }.clone()),
        _ => crate::package::read_listed(tree, path, sizes[path]),
    })
}
