use std::fs;
use std::path::{Path, PathBuf};

use alcove_store::{Hint, InstallRecord, Profile, Receipt, ReceiptKey, Source, StateRoot};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::fixtures::*;

fn stored(profile: &Profile) -> PathBuf {
    profile.path().join("state/receipts/demo.json")
}

fn load(profile: &Profile) -> Receipt {
    profile.receipt(&id("demo")).unwrap().unwrap()
}

fn refusal(profile: &Profile) -> &'static str {
    profile.receipt(&id("demo")).unwrap_err().code()
}

fn locked(home: &Path) -> (StateRoot, Profile) {
    let root = StateRoot::open(home, false).unwrap();
    let profile = root.profile("default").unwrap();
    (root, profile)
}

fn granted(keys: &[&str]) -> InstallRecord {
    InstallRecord { grants: keys.iter().map(|key| key.to_string()).collect(), ..record() }
}

/// Rewrites the stored receipt as a later build with the same key would.
fn reseal(root: &StateRoot, profile: &Profile, edit: impl Fn(&mut Value)) {
    let mut json: Value = serde_json::from_slice(&fs::read(stored(profile)).unwrap()).unwrap();
    let [key, _] = ["key", "mac"].map(|name| json.as_object_mut().unwrap().shift_remove(name).unwrap());
    edit(&mut json);
    let rest = &json.to_string()[1..];
    let mut hmac = Hmac::<sha2::Sha256>::new_from_slice(&KEY).unwrap();
    for part in [&b"alcove-receipt"[..], root.id().as_bytes(), b"default", b"demo", rest.as_bytes()] {
        hmac.update(&(part.len() as u64).to_be_bytes());
        hmac.update(part);
    }
    let mac = hex::encode(hmac.finalize().into_bytes());
    put(&stored(profile), format!(r#"{{"key":{key},"mac":"{mac}",{rest}"#));
}

#[test]
fn one_changed_byte_anywhere_is_refused() {
    let (_home, profile) = profile();
    let receipt = install(&profile, &plugin(json!({}), &[]), None);
    let genuine = fs::read(stored(&profile)).unwrap();
    // One bit turns a digit into another, and the other a letter into its capital.
    for (at, bit) in (0..genuine.len()).flat_map(|at| [(at, 0x01), (at, 0x20)]) {
        let file = fs::File::options().write(true).open(stored(&profile)).unwrap();
        let write = |byte| std::os::unix::fs::FileExt::write_all_at(&file, &[byte], at as u64).unwrap();
        write(genuine[at] ^ bit);
        assert_eq!(refusal(&profile), "RECEIPT_ALTERED", "{at}");
        write(genuine[at]);
    }
    assert_eq!(load(&profile), receipt);
    put(&stored(&profile), [&genuine[..], b" "].concat());
    assert_eq!(refusal(&profile), "RECEIPT_ALTERED");
}

#[test]
fn a_receipt_holds_only_where_it_was_written() {
    let homes = [(); 2].map(|()| TempDir::new().unwrap());
    let (root, other_root) = (open_root(&homes[0]), open_root(&homes[1]));
    let profile = root.profile("default").unwrap();
    install(&profile, &version("1"), None);
    assert!(load(&profile).is_verified());
    for elsewhere in [root.profile("work").unwrap(), other_root.profile("default").unwrap()] {
        put(&stored(&elsewhere), fs::read(stored(&profile)).unwrap());
        assert_eq!(refusal(&elsewhere), "RECEIPT_ALTERED");
    }
    fs::copy(stored(&profile), stored(&profile).with_file_name("other.json")).unwrap();
    assert_eq!(profile.receipt(&id("other")).unwrap_err().code(), "RECEIPT_ALTERED");
}

#[test]
fn unknown_fields_survive_and_a_newer_format_is_left_alone() {
    let home = TempDir::new().unwrap();
    let root = open_root(&home);
    let profile = root.profile("default").unwrap();
    install(&profile, &version("1"), None);
    reseal(&root, &profile, |json| {
        json["later"] = json!([1]);
        json["manifest"]["later"] = json!(2);
    });
    let mut receipt = load(&profile);
    receipt.grants.clear();
    profile.write_receipt(&receipt).unwrap();
    profile.disable(&receipt.id).unwrap();
    profile.repair(&load(&profile)).unwrap();
    let json: Value = serde_json::from_slice(&fs::read(stored(&profile)).unwrap()).unwrap();
    let kept = ["/later", "/manifest/later", "/grants", "/enabled"].map(|place| json.pointer(place));
    assert_eq!(json!(kept), json!([[1], 2, [], false]));
    assert!(load(&profile).is_verified());

    reseal(&root, &profile, |json| json["format"] = json!(2));
    assert_eq!(refusal(&profile), "STATE_TOO_NEW");
    assert!(profile.recoverable().unwrap().is_empty());
    assert_eq!(profile.install(&package(&version("2")), record(), None).unwrap_err().code(), "STATE_TOO_NEW");
}

#[test]
fn without_the_key_receipts_load_unverified_and_nothing_is_rewritten() {
    let (home, profile) = profile();
    let first = install(&profile, &version("1"), None);
    let second = install(&profile, &version("2"), Some(&first));
    drop(profile);
    let before = contents(home.path());

    let (root, profile) = locked(home.path());
    profile.recover().unwrap();
    let early = load(&profile);
    assert!(!early.is_verified() && early.enabled && early.grants == second.grants);
    assert_eq!(profile.verify(&early).unwrap(), []);
    assert_eq!(profile.recoverable().unwrap_err().code(), "KEYCHAIN_UNAVAILABLE");
    // What was read without the key stays unfit to build on once it has come.
    for _ in 0..2 {
        let update = profile.install(&package(&version("3")), record(), Some(&early));
        for outcome in [
            profile.write_receipt(&early),
            profile.prune(&early),
            profile.repair(&early).map(drop),
            update.map(drop),
        ] {
            assert_eq!(outcome.unwrap_err().code(), "KEYCHAIN_UNAVAILABLE");
        }
        assert_eq!(contents(home.path()), before);
        root.unlock(ReceiptKey::from_bytes(KEY));
    }
    profile.catch_up().unwrap();
    check_only(&profile, &second);
}

#[test]
fn switching_off_and_revoking_need_no_key() {
    let (home, profile) = profile();
    let demo = profile.install(&package(&version("1")), granted(&["code", "a/../b"]), None).unwrap().id;
    let before = fs::read(stored(&profile)).unwrap();
    drop(profile);

    let (root, profile) = locked(home.path());
    profile.disable(&demo).unwrap();
    profile.revoke(&demo, "a/../b").unwrap();
    assert_eq!(profile.disable(&id("other")).unwrap_err().code(), "GHOST_NOT_FOUND");
    assert_eq!(fs::read(stored(&profile)).unwrap(), before);
    let state = || (load(&profile).enabled, load(&profile).grants);
    assert_eq!(state(), (false, granted(&["code"]).grants));

    root.unlock(ReceiptKey::from_bytes(KEY));
    profile.catch_up().unwrap();
    assert_eq!(state(), (false, granted(&["code"]).grants));
    let mut receipt = load(&profile);
    check_only(&profile, &receipt);
    receipt.enabled = true;
    profile.write_receipt(&receipt).unwrap();
    assert!(state().0);
}

#[test]
fn a_receipt_forged_while_the_key_was_away_never_gets_a_mac() {
    let (home, profile) = profile();
    install(&profile, &version("1"), None);
    put(
        &stored(&profile),
        fs::read_to_string(stored(&profile)).unwrap().replacen("\"skill\"", "\"network:any\"", 1),
    );
    drop(profile);

    let (root, profile) = locked(home.path());
    assert!(load(&profile).grants.contains("network:any"));
    profile.disable(&id("demo")).unwrap();
    root.unlock(ReceiptKey::from_bytes(KEY));
    profile.catch_up().unwrap();
    assert_eq!(refusal(&profile), "RECEIPT_ALTERED");
    assert!(!profile.recoverable().unwrap()[0].hint.enabled);
}

#[test]
fn a_lost_receipt_is_rebuilt_from_the_package_and_costs_no_data() {
    let hint =
        || Hint { enabled: true, grants: Some(granted(&["code"]).grants), source: Some(Source::Example) };
    type Loss = fn(&StateRoot, &Path);
    let cases: [(Loss, &str, Hint); 4] = [
        (|root, _| root.unlock(ReceiptKey::generate()), "RECEIPT_KEY_LOST", hint()),
        (
            |_, path| put(path, fs::read_to_string(path).unwrap().replace("\"Demo\"", "\"Demi\"")),
            "RECEIPT_ALTERED",
            hint(),
        ),
        (|_, path| put(path, "{ torn"), "RECEIPT_ALTERED", Hint::default()),
        (|_, path| fs::remove_file(path).unwrap(), "RECEIPT_MISSING", Hint::default()),
    ];
    for (lose, cause, hint) in cases {
        let home = TempDir::new().unwrap();
        let root = open_root(&home);
        let profile = root.profile("default").unwrap();
        let first = install(&profile, &version("1"), None);
        let older = profile.path().join(format!("packages/demo/{}.cindy", first.package_sha256));
        fs::File::open(older).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        let second =
            profile.install(&package(&version("2")), granted(&["code", "made-up"]), Some(&first)).unwrap();
        profile.write_kv(&first.id, b"{}").unwrap();
        assert!(profile.recoverable().unwrap().is_empty());

        lose(&root, &stored(&profile));
        profile.recover().unwrap();
        let [plugin] = &profile.recoverable().unwrap()[..] else { panic!("{cause}") };
        assert_eq!((plugin.cause.code(), &plugin.hint), (cause, &hint));
        let rebuilt = profile.rebuild_receipt(plugin, granted(&[])).unwrap();
        assert_eq!(load(&profile), rebuilt);
        assert!(
            rebuilt.grants.is_empty() && rebuilt.manifest == second.manifest && rebuilt.files == second.files
        );
        assert_eq!(profile.previous_package(&rebuilt).unwrap().sha256(), first.package_sha256);
        assert_eq!(profile.read_kv(&first.id).unwrap().unwrap(), b"{}");

        profile.uninstall(&first.id).unwrap();
        assert_eq!(profile.rebuild_receipt(plugin, record()).unwrap_err().code(), "INSTALL_CONFLICT");
    }
}

#[test]
fn a_changed_package_is_not_recovered_from() {
    let (_home, profile) = profile();
    let first = install(&profile, &version("1"), None);
    let second = install(&profile, &version("2"), Some(&first));
    flip(&stored(&profile), 40);
    put(&profile.path().join(format!("packages/demo/{}.cindy", second.package_sha256)), zip(&version("3")));
    let plugin = &profile.recoverable().unwrap()[0];
    assert_eq!(profile.rebuild_receipt(plugin, record()).unwrap_err().code(), "BEYOND_REPAIR");
}

#[test]
fn the_key_file_is_private_and_made_once() {
    let home = TempDir::new().unwrap();
    let (root, path) = (open_root(&home), home.path().join("receipt.key"));
    let key = root.key_from_file().unwrap().to_hex();
    assert_eq!((root.key_from_file().unwrap().to_hex(), mode(&path)), (key.clone(), 0o600));
    assert_eq!(ReceiptKey::from_hex(&key).unwrap().to_hex(), key);
    fs::remove_file(&path).and_then(|()| fs::create_dir(&path)).unwrap();
    assert_eq!(root.key_from_file().err().unwrap().code(), "STATE_IO");
}
