use std::collections::BTreeMap;
use std::fs;

use alcove_store::StateRoot;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::fixtures::*;

#[test]
fn a_root_is_private_and_has_one_holder_and_one_id() {
    let home = TempDir::new().unwrap();
    let path = home.path().join("share/alcove");
    let root = StateRoot::open(&path, false).unwrap();
    let (id, profile) = (root.id(), root.profile("default").unwrap());
    assert_eq!((mode(&path), mode(&path.join("root.json"))), (0o700, 0o600));
    assert_eq!(files_under(&path), ["lock", "root.json"]);
    assert_eq!(root.profile("../x").err().unwrap().code(), "PROFILE_NAME_INVALID");

    drop(root);
    assert_eq!(StateRoot::open(&path, false).err().unwrap().code(), "STATE_LOCKED");
    drop(profile);
    assert_eq!(StateRoot::open(&path, false).unwrap().id(), id);
    assert_ne!(StateRoot::open(home.path().join("other"), false).unwrap().id(), id);
}

#[test]
fn only_a_root_created_unattended_opens_so() {
    let created = TempDir::new().unwrap();
    for unattended in [true, false, true] {
        assert!(StateRoot::open(&created, unattended).unwrap().unattended());
    }

    let (home, profile) = profile();
    drop(profile);
    assert_eq!(StateRoot::open(&home, true).err().unwrap().code(), "NOT_UNATTENDED");
    fs::remove_file(home.path().join("root.json")).unwrap();
    assert_eq!(StateRoot::open(&home, true).err().unwrap().code(), "NOT_UNATTENDED");
    assert!(!StateRoot::open(&home, false).unwrap().unattended());
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct Settings {
    named: BTreeMap<String, Agent>,
    listed: Vec<Agent>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Agent {
    mode: u8,
}

#[test]
fn a_document_keeps_unknown_fields_but_not_removed_ones() {
    let (_home, profile) = profile();
    let (document, path) =
        (profile.document::<Settings>("settings"), profile.path().join("state/settings.json"));
    assert_eq!(document.read().unwrap(), None);

    let stored = json!({"format": 1, "note": "n", "value": {
        "named": {"a": {"mode": 1, "colour": "red"}, "b": {"mode": 1, "colour": "blue"}},
        "listed": [{"mode": 1}, {"mode": 2, "age": 3}],
        "later": true,
    }});
    put(&path, stored.to_string());
    let mut settings = document.read().unwrap().unwrap();
    settings.named.remove("b");
    settings.named.insert("a".into(), Agent { mode: 9 });
    settings.listed.remove(0);
    document.write(&settings).unwrap();

    let expected = json!({"format": 1, "note": "n", "value": {
        "named": {"a": {"mode": 9, "colour": "red"}}, "listed": [{"mode": 2, "age": 3}], "later": true,
    }});
    assert_eq!(serde_json::from_slice::<Value>(&fs::read(&path).unwrap()).unwrap(), expected);
    assert_eq!(mode(&path), 0o600);
}

#[test]
fn a_document_that_cannot_be_read_is_not_overwritten() {
    let (_home, profile) = profile();
    let (document, path) =
        (profile.document::<Settings>("settings"), profile.path().join("state/settings.json"));
    let cases = [
        ("", "STATE_DAMAGED"),
        (r#"{"format":1,"value":3}"#, "STATE_DAMAGED"),
        (r#"{"format":2}"#, "STATE_TOO_NEW"),
    ];
    for (text, code) in cases {
        put(&path, text);
        assert_eq!(document.read().unwrap_err().code(), code);
        assert_eq!(document.write(&Settings::default()).unwrap_err().code(), code);
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
}

#[test]
fn plugin_data_is_written_only_while_the_plugin_is_installed() {
    let (_home, profile) = profile();
    let (demo, document) = (id("demo"), profile.plugin_document::<u8>(&id("demo"), "count"));
    install(&profile, &plugin(json!({}), &[]), None);
    profile.write_kv(&demo, b"{ }").unwrap();
    document.write(&7).unwrap();
    assert_eq!((profile.read_kv(&demo).unwrap(), document.read().unwrap()), (Some(b"{ }".to_vec()), Some(7)));

    profile.uninstall(&demo).unwrap();
    assert_eq!(profile.write_kv(&demo, b"{}").unwrap_err().code(), "GHOST_NOT_FOUND");
    assert_eq!(document.write(&8).unwrap_err().code(), "GHOST_NOT_FOUND");
    assert_eq!((profile.read_kv(&demo).unwrap(), document.read().unwrap()), (None, None));
}

#[test]
fn profiles_are_listed_and_the_current_one_is_remembered() {
    let home = TempDir::new().unwrap();
    let root = open_root(&home);
    assert_eq!(Vec::from_iter(root.profile_names().unwrap()), ["default"]);
    root.profile("default").unwrap();
    root.set_current_profile(&root.profile("work").unwrap()).unwrap();
    put(&home.path().join("profiles/notes"), "not a folder");
    drop(root);

    let root = open_root(&home);
    assert_eq!(root.current_profile().unwrap(), "work");
    assert_eq!(Vec::from_iter(root.profile_names().unwrap()), ["default", "work"]);
}

/// A root as format 1 wrote it. Never regenerate it: every later build must open it as it is.
#[test]
fn a_root_of_the_first_format_opens_with_nothing_lost() {
    let home = TempDir::new().unwrap();
    let zipped = std::io::Cursor::new(include_bytes!("root-format-1.zip"));
    zip::ZipArchive::new(zipped).unwrap().extract(&home).unwrap();
    let root = StateRoot::open(&home, false).unwrap();
    root.unlock(root.key_from_file().unwrap());
    let profile = root.profile(&root.current_profile().unwrap()).unwrap();
    profile.recover().unwrap();

    let receipt = profile.receipt(&id("demo")).unwrap().unwrap();
    assert!(receipt.is_verified() && receipt.enabled);
    assert_eq!((profile.name(), Vec::from_iter(&receipt.grants)), ("work", vec![&"skill:notes".to_owned()]));
    assert_eq!(profile.verify(&receipt).unwrap(), []);
    assert_eq!(profile.previous_package(&receipt).unwrap().manifest().version, "1.0.0");
    let known = profile.publishers().read().unwrap().unwrap();
    assert!(profile.trust(&receipt, &known).unwrap().publisher_verified);
    assert_eq!(profile.read_kv(&receipt.id).unwrap().unwrap(), br#"{"city":"Oslo"}"#);
    assert_eq!(profile.audit().recent(Some("demo"), 9).unwrap()[0].event, "install");
}
