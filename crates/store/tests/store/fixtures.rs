use std::fs;
use std::io::{Cursor, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use alcove_contract::PluginId;
use alcove_store::{InstallRecord, Profile, Receipt, ReceiptKey, Source, StateRoot, VerifiedPackage};
use serde_json::{Value, json};
use tempfile::TempDir;
use zip::write::SimpleFileOptions;

pub type Files = Vec<(String, Vec<u8>)>;
pub type Extra<'a> = &'a [(&'a str, &'a str)];
pub type Change = fn(&Path);

pub const SKILL: &str = "---\nname: notes\ndescription: Takes notes\n---\nBody\n";

/// A minimal plugin, with `fields` added to its manifest and `extra` files beside it.
pub fn plugin(fields: Value, extra: Extra) -> Files {
    let mut manifest = json!({
        "schemaVersion": 3, "minCindyVersion": "0.1.0", "id": "demo", "name": "Demo", "version": "1.0.0", "entry": "main.js",
    });
    manifest.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let manifest = manifest.to_string();
    let files = [("ghost.json", &*manifest), ("main.js", "// main")].into_iter().chain(extra.iter().copied());
    files.map(|(name, text)| (name.to_owned(), text.into())).collect()
}

pub fn with_skill() -> Value {
    json!({"skill": {"items": [{"dir": "skills/n", "name": "notes", "description": "Takes notes"}]}})
}

pub fn with_manual() -> Value {
    json!({"manual": {"items": [{"dir": "docs", "name": "guide", "description": "How to"}]}})
}

pub fn zip(files: &Files) -> Vec<u8> {
    zip_with(files, |_| SimpleFileOptions::default())
}

pub fn zip_with(files: &Files, options: impl Fn(&str) -> SimpleFileOptions) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        if name.ends_with('/') {
            zip.add_directory(name, options(name)).unwrap();
        } else {
            zip.start_file(name, options(name)).unwrap();
            zip.write_all(bytes).unwrap();
        }
    }
    zip.finish().unwrap().into_inner()
}

pub fn package(files: &Files) -> VerifiedPackage {
    VerifiedPackage::from_bytes(zip(files)).unwrap()
}

pub fn folder(files: &Files) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, bytes) in files {
        put(&folder.path().join(name), bytes);
    }
    folder
}

pub fn put(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

pub fn fifo(path: &Path) {
    assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
}

pub fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o7777
}

/// Every file and link under `folder`, sorted.
pub fn files_under(folder: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.file_type().unwrap().is_dir() {
            found.extend(files_under(&entry.path()).iter().map(|path| format!("{name}/{path}")));
        } else {
            found.push(name);
        }
    }
    found.sort();
    found
}

pub fn id(text: &str) -> PluginId {
    text.parse().unwrap()
}

pub const KEY: [u8; 32] = [7; 32];

pub fn open_root(home: impl AsRef<Path>) -> StateRoot {
    let root = StateRoot::open(home, false).unwrap();
    root.unlock(ReceiptKey::from_bytes(KEY));
    root
}

pub fn profile() -> (TempDir, Profile) {
    let home = TempDir::new().unwrap();
    let profile = open_root(&home).profile("default").unwrap();
    (home, profile)
}

/// Changes one bit of a file in place.
pub fn flip(path: &Path, at: usize) {
    let mut bytes = fs::read(path).unwrap();
    bytes[at] ^= 1;
    fs::write(path, bytes).unwrap();
}

/// Every file under `folder` with its bytes.
pub fn contents(folder: &Path) -> Files {
    let read = |path: &str| fs::read(folder.join(path)).unwrap_or_default();
    files_under(folder).into_iter().map(|path| (path.clone(), read(&path))).collect()
}

pub fn record() -> InstallRecord {
    let grants = ["skill".to_owned()].into();
    InstallRecord { grants, enabled: true, source: Source::Example, reserved_id_acknowledged: false }
}

pub fn install(profile: &Profile, files: &Files, previous: Option<&Receipt>) -> Receipt {
    profile.install(&package(files), record(), previous).unwrap()
}

pub fn version(text: &str) -> Files {
    plugin(with_skill(), &[("skills/n/SKILL.md", SKILL), ("skills/n/version", text)])
}

/// Asserts that `receipt` is installed and whole, and that nothing else is on disk.
#[track_caller]
pub fn check_only(profile: &Profile, receipt: &Receipt) {
    assert_eq!(profile.receipts().unwrap().readable, std::slice::from_ref(receipt));
    assert_eq!(profile.verify_afresh(receipt).unwrap(), []);
    assert_eq!(files_under(profile.path()), files_of(receipt));
}

/// What a profile holds for one receipt of a [`version`], sorted.
pub fn files_of(receipt: &Receipt) -> Vec<String> {
    let revision = receipt.revision;
    let mut files = vec!["state/receipts/demo.json".to_owned()];
    files.extend(receipt.files.keys().map(|path| format!("plugins/demo/{revision}/{path}")));
    files.extend(
        ["SKILL.md", "version"].map(|name| format!("state/skill-snapshots/demo/{revision}/notes/{name}")),
    );
    let packages = [receipt.package_sha256].into_iter().chain(receipt.previous_package_sha256);
    files.extend(packages.map(|hash| format!("packages/demo/{hash}.cindy")));
    files.sort();
    files
}
