use std::fs;

use alcove_contract::{TrustLevel, TrustRecord};
use alcove_store::{Publishers, Role, SigningKey, VerifiedPackage};
use base64::prelude::*;
use ed25519_dalek::Signer as _;
use serde_json::{Value, json};
use tempfile::TempDir;
use zip::write::SimpleFileOptions;

use crate::fixtures::*;

const FILE: &str = "cindy-signatures.json";

fn pem(seed: u8) -> String {
    let der = [hex::decode("302e020100300506032b657004220420").unwrap(), vec![seed; 32]].concat();
    format!("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\n", BASE64_STANDARD.encode(der))
}

pub fn key(seed: u8) -> SigningKey {
    SigningKey::read(&folder(&vec![("key".into(), pem(seed).into())]).path().join("key")).unwrap()
}

pub fn unpacked(package: &VerifiedPackage) -> Files {
    let folder = TempDir::new().unwrap();
    zip::ZipArchive::new(std::io::Cursor::new(package.bytes())).unwrap().extract(&folder).unwrap();
    contents(folder.path())
}

fn file_of(package: &VerifiedPackage) -> Value {
    serde_json::from_slice(&unpacked(package).into_iter().find(|(name, _)| name == FILE).unwrap().1).unwrap()
}

fn with_file(package: &VerifiedPackage, name: &str, bytes: Option<Vec<u8>>) -> Vec<u8> {
    let others = unpacked(package).into_iter().filter(|(other, _)| other != name);
    zip(&others.chain(bytes.map(|bytes| (name.into(), bytes))).collect())
}

fn edited(package: &VerifiedPackage, edit: impl Fn(&mut Value)) -> Vec<u8> {
    let mut file = file_of(package);
    edit(&mut file);
    with_file(package, FILE, Some(format!("{file:#}").into()))
}

fn signed() -> VerifiedPackage {
    key(1).sign(&package(&plugin(json!({}), &[("a.txt", "a")])), "Ada").unwrap()
}

#[test]
fn signing_matches_the_formats_vector() {
    let manifest = r#"{"schemaVersion":2,"id":"t","name":"T","version":"1","entry":"main.js","slots":[]}"#;
    let files = [("main.js", ""), ("README.md", "hi\n"), ("ghost.json", manifest)];
    let signed =
        key(1).sign(&package(&files.map(|(name, text)| (name.into(), text.into())).into()), "Test").unwrap();
    let mut file = file_of(&signed);
    let publisher = json!({
        "algorithm": "ed25519",
        "keyId": "ed25519:fd110d301d2f077de1414b8f99f441b1",
        "name": "Test",
        "publicKey": "MCowBQYDK2VwAyEAiojj3XQJ8ZX9UtstPLpdcspnCb8dlBIb83SIAbQPb1w=",
        "signature": "gt2BGeZHwCdGkAMFFVa0FZeOwVEmMg6GVW3KR8rANX31gZQtP3WvbGPXhe3B2JJ/H0UhGlVOlQzMowhBB2lVAQ==",
    });
    assert_eq!(file["publisher"], publisher);

    file["statement"].sort_all_objects();
    let text = json!({"publisher": publisher, "statement": file["statement"]}).to_string();
    let review = ed25519_dalek::SigningKey::from([2; 32]).sign(text.as_bytes()).to_bytes();
    assert_eq!(
        file_of(&key(2).review(&signed).unwrap())["review"]["signature"],
        BASE64_STANDARD.encode(review)
    );
}

#[test]
fn files_are_listed_in_icu_order_and_keep_their_modes() {
    let order = [
        "a b",
        "a_b.js",
        "a-b.js",
        "a.js",
        "a/b.js",
        "a$",
        "a1",
        "ghost.json",
        "LICENSE",
        "main.js",
        "README.md",
        "文",
    ];
    let extra = Vec::from_iter(
        order.iter().filter(|name| !["ghost.json", "main.js"].contains(name)).map(|name| (*name, "")),
    );
    let bytes =
        zip_with(&plugin(json!({}), &extra), |_| SimpleFileOptions::default().unix_permissions(0o755));
    let signed = key(1).sign(&VerifiedPackage::from_bytes(bytes).unwrap(), "名 \"\u{1}").unwrap();
    assert_eq!(
        Vec::from_iter(
            file_of(&signed)["statement"]["files"].as_array().unwrap().iter().map(|file| &file["path"])
        ),
        order
    );
    let (_home, profile) = profile();
    let receipt = profile.install(&signed, record(), None).unwrap();
    assert_eq!(mode(&profile.content(&receipt).folder().join("a.js")) & 0o700, 0o700);
}

#[test]
fn any_change_is_invalid_and_never_unsigned() {
    let signed = signed();
    let unknown_members = edited(&signed, |file| {
        for place in ["", "/publisher", "/statement", "/statement/files/0"] {
            file.pointer_mut(place).unwrap()["later"] = json!(1);
        }
    });
    assert_eq!(VerifiedPackage::from_bytes(unknown_members).unwrap().signer(), signed.signer());

    let repeat = |file: &mut Value| {
        let files = file["statement"]["files"].as_array_mut().unwrap();
        files.push(files[0].clone());
    };
    let cases = [
        (with_file(&signed, "a.txt", Some(b"b".into())), "\"a.txt\" has changed"),
        (with_file(&signed, "a.txt", None), "\"a.txt\" is missing"),
        (with_file(&signed, ".b", Some(b"".into())), "\".b\" was added"),
        (with_file(&signed, FILE, Some(b"".into())), "malformed"),
        (edited(&signed, repeat), "listed twice"),
        (
            edited(&signed, |file| file["statement"]["files"].as_array_mut().unwrap().reverse()),
            "did not sign",
        ),
        (edited(&signed, |file| file["statement"]["ghostVersion"] = json!("2")), "another plugin or version"),
        (edited(&signed, |file| file["publisher"]["name"] = json!("Bob")), "did not sign"),
        (edited(&signed, |file| file["publisher"]["keyId"] = json!(key(2).id())), "does not fit"),
        (edited(&signed, |file| file["review"] = json!({})), "malformed"),
    ];
    for (bytes, mention) in cases {
        let error = VerifiedPackage::from_bytes(bytes).unwrap_err();
        assert!(error.code() == "SIGNATURE_INVALID" && error.to_string().contains(mention), "{error}");
    }

    let mut files = unpacked(&signed);
    let index = files.iter().position(|(name, _)| name == FILE).unwrap();
    for at in 0..files[index].1.len() {
        files[index].1[at] ^= 1;
        assert_eq!(VerifiedPackage::from_bytes(zip(&files)).unwrap_err().code(), "SIGNATURE_INVALID", "{at}");
        files[index].1[at] ^= 1;
    }
}

#[test]
fn trust_follows_the_users_list() {
    let (_home, profile) = profile();
    let mut known = Publishers::default();
    assert_eq!(package(&version("1")).trust(&known).unwrap(), TrustRecord::default());
    let reviewed = key(2).review(&signed()).unwrap();
    let receipt = profile.install(&reviewed, record(), None).unwrap();
    assert_eq!(profile.receipt(&receipt.id).unwrap().unwrap().signer.unwrap().key_id, key(1).id());
    let check = |known: &Publishers, level, name: &str, reviewer: Option<&str>| {
        let expected = TrustRecord {
            level,
            publisher_signed: true,
            publisher_verified: level != TrustLevel::Unverified,
            reviewed: reviewer.is_some(),
            publisher_name: Some(name.into()),
            publisher_key_id: Some(key(1).id()),
            reviewer_name: reviewer.map(Into::into),
            unknown_reviewer: reviewer.is_none(),
        };
        assert_eq!(reviewed.trust(known).unwrap(), expected);
        assert_eq!(profile.trust(&receipt, known).unwrap(), expected);
    };

    known.add(Role::Publisher, "Wrong role", &key(2).public_key()).unwrap();
    check(&known, TrustLevel::Unverified, "Ada", None);
    known.add(Role::Publisher, "Ada Ltd", &key(1).public_key()).unwrap();
    check(&known, TrustLevel::VerifiedPublisher, "Ada Ltd", None);
    known.add(Role::Reviewer, "Rae", &key(2).public_key()).unwrap();
    assert!(known.remove(Role::Publisher, &key(1).id()));
    check(&known, TrustLevel::Reviewed, "Ada", Some("Rae"));
    assert_eq!(known.add(Role::Reviewer, "Rae", "AAAA").unwrap_err().code(), "KEY_INVALID");

    let claimed =
        edited(&key(3).review(&signed()).unwrap(), |file| file["review"]["keyId"] = json!(key(2).id()));
    profile.publishers().write(&known).unwrap();
    let refused = profile.install(&VerifiedPackage::from_bytes(claimed).unwrap(), record(), Some(&receipt));
    assert!(refused.unwrap_err().to_string().contains("a review that Rae did not sign"));
}

#[test]
fn a_key_is_private_and_never_overwritten() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("key.pem");
    let made = SigningKey::generate(&path).unwrap();
    let text = fs::read_to_string(&path).unwrap();
    assert_eq!((mode(&path), &text[..49], text.len()), (0o600, &pem(0)[..49], pem(0).len()));
    assert_eq!(SigningKey::generate(&path).err().unwrap().code(), "KEY_EXISTS");
    assert_eq!(SigningKey::read(&path).unwrap().public_key(), made.public_key());
    assert_eq!(files_under(folder.path()), ["key.pem"]);

    let unsigned = package(&version("1"));
    assert_eq!(made.review(&unsigned).unwrap_err().code(), "PACKAGE_UNSIGNED");
    assert_eq!(made.sign(&unsigned, " ").unwrap_err().code(), "SIGNER_NAME_INVALID");
    put(&path, made.public_key());
    assert_eq!(SigningKey::read(&path).err().unwrap().code(), "KEY_INVALID");
}
