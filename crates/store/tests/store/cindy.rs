use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use alcove_store::{Amount, Basis, CindyError, CindyOwner, CindyPlugin, CredentialKind, find_cindy_folders};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::fixtures::*;
use crate::signatures::{key, unpacked};

const OWNER: &str = "owners/8abfb6a6ce34715bea84";
const RECEIPT: &str = "ghost-install-state/demo.json";

fn lay_out(folder: &Path, files: &Files) {
    files.iter().for_each(|(name, bytes)| put(&folder.join(name), bytes));
}

/// Installs `files` as Cindy would, with data, and returns the owner's folder.
pub fn cindy_with(data: &Path, files: &Files) -> PathBuf {
    let owner = data.join(OWNER);
    lay_out(&owner.join("cindy-brain/demo"), files);
    let manifest = &files.iter().find(|(name, _)| name == "ghost.json").unwrap().1;
    let receipt = json!({
        "schemaVersion": 2, "id": "demo", "enabled": true, "skillContentSha256": package(files).skill_digests(),
        "manifest": serde_json::from_slice::<Value>(manifest).unwrap(),
    });
    put(&owner.join(RECEIPT), receipt.to_string());
    for (path, text) in [
        ("cindy-brain/demo/.cindy-trust.json", r#"{"level":"cindy-official"}"#),
        ("ghost-kv/demo.json", r#"{"city":"Oslo"}"#),
        ("ghost-fs/demo/cache/a.txt", "a"),
        ("libraries/demo/essay.txt", "mine"),
        ("libraries/demo/.cindy-library/meta.json", "{}"),
    ] {
        put(&owner.join(path), text);
    }
    owner
}

pub fn read(data: &Path) -> Result<CindyPlugin, CindyError> {
    CindyOwner::all_in(data).unwrap()[0].plugins().next().unwrap().1
}

fn edit(path: &Path, pointer: &str, member: &str, value: Value) {
    let mut json: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    json.pointer_mut(pointer).unwrap()[member] = value;
    put(path, json.to_string());
}

fn remove(path: PathBuf) {
    fs::remove_file(path).unwrap();
}

#[test]
fn a_plugin_comes_over_with_its_data_and_cindy_is_not_changed() {
    let (data, (_home, profile)) = (TempDir::new().unwrap(), profile());
    let owner = cindy_with(data.path(), &version("1"));
    put(&data.path().join("private"), "not the plugin's");
    for link in ["ghost-fs/demo/link", "cindy-brain/demo/link"] {
        symlink(data.path().join("private"), owner.join(link)).unwrap();
    }
    fs::create_dir(owner.join("libraries/demo/empty")).unwrap();
    let before = contents(data.path());

    let plugin = read(data.path()).unwrap();
    let found = &plugin.data;
    assert_eq!(plugin.package.files(), package(&version("1")).files());
    assert_eq!((found.has_settings, found.left_out, found.library), (true, 1, Amount { files: 1, bytes: 4 }));
    let receipt = profile.import(&plugin, plugin.record.clone()).unwrap();
    assert_eq!(profile.verify(&receipt).unwrap(), []);
    assert_eq!(profile.read_kv(&receipt.id).unwrap().unwrap(), br#"{"city":"Oslo"}"#);
    assert_eq!(files_under(&profile.path().join("data")), ["demo/fs/files/cache/a.txt", "demo/kv.json"]);
    assert_eq!(files_under(&profile.path().join("library")), ["demo/files/essay.txt"]);
    assert!(profile.path().join("library/demo/files/empty").is_dir());
    assert_eq!(contents(data.path()), before);

    assert_eq!(profile.import(&plugin, record()).unwrap_err().code(), "ALREADY_INSTALLED");
    let essay = profile.path().join("library/demo/files/essay.txt");
    put(&essay, "newer");
    profile.uninstall(&receipt.id).unwrap();
    assert!(profile.has_library(&receipt.id).unwrap());
    profile.import(&plugin, record()).unwrap();
    assert_eq!(fs::read(essay).unwrap(), b"newer");
}

#[test]
fn no_state_in_cindy_gains_a_permission() {
    const MANIFEST: &str = "cindy-brain/demo/ghost.json";
    let (granted, with_tasks) = ("agent:user-action code", "agent:tasks agent:user-action code");
    let cases: [(Change, Basis, bool, &str); 10] = [
        (|_| {}, Basis::Receipt, true, granted),
        (
            |at| edit(&at.join(RECEIPT), "", "taskCapabilityApproved", json!(true)),
            Basis::Receipt,
            true,
            with_tasks,
        ),
        (|at| edit(&at.join(RECEIPT), "", "enabled", json!(false)), Basis::Receipt, false, granted),
        (|at| put(&at.join("cindy-brain/demo/.disabled"), ""), Basis::Receipt, false, granted),
        (|at| edit(&at.join(MANIFEST), "", "fs", json!(true)), Basis::Receipt, true, granted),
        (|at| remove(at.join(MANIFEST)), Basis::Receipt, true, granted),
        (|at| edit(&at.join(RECEIPT), "/manifest", "manual", json!(3)), Basis::Receipt, true, granted),
        (|at| remove(at.join(RECEIPT)), Basis::Folder, true, granted),
        (|at| put(&at.join(RECEIPT), "{ torn"), Basis::Nothing, false, ""),
        (
            |at| fs::rename(at.join(RECEIPT), at.join("ghost-install-state/.migrated-demo")).unwrap(),
            Basis::Nothing,
            false,
            "",
        ),
    ];
    let files = plugin(json!({"agent": {"tasks": true}}), &[]);
    for (index, (change, basis, enabled, grants)) in cases.into_iter().enumerate() {
        let data = TempDir::new().unwrap();
        change(&cindy_with(data.path(), &files));
        let plugin = read(data.path()).unwrap();
        let keys = Vec::from_iter(plugin.record.grants).join(" ");
        assert_eq!((plugin.basis, plugin.record.enabled, &*keys), (basis, enabled, grants), "{index}");
        assert_eq!(plugin.package.manifest(), package(&files).manifest());
    }
}

#[test]
fn what_cannot_be_vouched_for_is_refused_by_name() {
    fn bind(owner: &Path, folder: &Path) {
        put(
            &owner.join("libraries-binding.json"),
            json!({"version": 1, "bindings": {"demo": {"realPathAtGrant": folder}}}).to_string(),
        );
    }
    fn link(owner: &Path, path: &str) {
        fs::rename(owner.join(path), owner.join("moved"))
            .and_then(|()| symlink(owner.join("moved"), owner.join(path)))
            .unwrap();
    }
    let cases: [(Change, &str); 7] = [
        (|at| put(&at.join("ghost-install-state/.pending-demo.json"), "{}"), "CINDY_INSTALL_UNFINISHED"),
        (|at| put(&at.join("cindy-brain/demo/skills/n/added"), ""), "CINDY_INSTALL_CHANGED"),
        (|at| edit(&at.join(RECEIPT), "/manifest", "id", json!("other")), "CINDY_INSTALL_CHANGED"),
        (|at| link(at, "cindy-brain/demo/main.js"), "DECLARED_FILE_MISSING"),
        (|at| link(at, "ghost-fs"), "CINDY_UNREADABLE"),
        (|at| link(at, RECEIPT), "CINDY_UNREADABLE"),
        (|at| bind(at, &at.join("unplugged")), "CINDY_LIBRARY_UNAVAILABLE"),
    ];
    for (change, code) in cases {
        let data = TempDir::new().unwrap();
        change(&cindy_with(data.path(), &version("1")));
        assert_eq!(read(data.path()).unwrap_err().code(), code);
    }

    let (data, disk) = (TempDir::new().unwrap(), folder(&vec![("demo/moved.txt".into(), b"moved".into())]));
    bind(&cindy_with(data.path(), &version("1")), &disk.path().canonicalize().unwrap());
    assert_eq!(read(data.path()).unwrap().data.library, Amount { files: 1, bytes: 5 });
}

#[test]
fn a_signature_comes_over_only_while_it_holds() {
    let data = TempDir::new().unwrap();
    let signed = key(1).sign(&package(&version("1")), "Ada").unwrap();
    let owner = cindy_with(data.path(), &unpacked(&signed));
    assert_eq!(read(data.path()).unwrap().package.signer(), signed.signer());
    edit(&owner.join(RECEIPT), "/manifest", "name", json!("Restated"));
    assert_eq!(read(data.path()).unwrap().package.signer(), None);
    flip(&owner.join("cindy-brain/demo/main.js"), 0);
    assert_eq!(read(data.path()).unwrap_err().code(), "SIGNATURE_INVALID");
}

#[test]
fn owners_and_older_layouts_are_found() {
    let home = TempDir::new().unwrap();
    assert!(find_cindy_folders(home.path()).is_empty());
    let parent = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
    let data = home.path().join(parent).join("CindyGlobal");
    let owner = cindy_with(&data, &version("1"));
    for (place, id) in [("owners/aa/brain", "a"), ("cindy-brain", "b"), ("brain", "c")] {
        lay_out(&data.join(place).join(id), &plugin(json!({"id": id}), &[]));
    }
    put(&owner.join("brain/demo/ghost.json"), "superseded");
    put(&owner.join("cindy-brain/.cindy-installing-1/ghost.json"), "{}");
    put(&data.join("owners/bb/ghost-kv/gone.json"), "{}");
    symlink(data.join("brain/c"), owner.join("cindy-brain/c")).unwrap();

    assert_eq!(find_cindy_folders(home.path()), std::slice::from_ref(&data));
    let summary = |owner: &CindyOwner| {
        let ids = owner.plugins().map(|(_, plugin)| plugin.unwrap().package.manifest().id.clone());
        json!([owner.key(), owner.is_local(), Vec::from_iter(ids)])
    };
    assert_eq!(
        Value::from_iter(CindyOwner::all_in(&data).unwrap().iter().map(summary)),
        json!([[&OWNER[7..], true, ["demo"]], ["aa", false, ["a"]], [null, false, ["b", "c"]]])
    );
}

#[test]
fn credentials_to_enter_again_are_named() {
    let inject = json!({"header": "Authorization", "format": "Bearer {value}"});
    let network = json!({
        "hosts": ["a.example"],
        "secrets": [{"key": "token", "label": "Token", "inject": inject}],
        "connections": [{"key": "server", "label": "Server", "inject": inject}],
    });
    let data = TempDir::new().unwrap();
    cindy_with(
        data.path(),
        &plugin(json!({"settingsHtml": "s.html", "network": network}), &[("s.html", "")]),
    );
    assert_eq!(
        Vec::from_iter(read(data.path()).unwrap().credentials().iter().map(|it| (it.kind, &*it.label))),
        [(CredentialKind::Secret, "Token"), (CredentialKind::Connection, "Server")]
    );
}
