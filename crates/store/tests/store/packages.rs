use std::fs::{self, File};

use alcove_store::{PackageError, Sha256, VerifiedPackage, content_digest};
use serde_json::{Value, json};
use zip::CompressionMethod;
use zip::write::SimpleFileOptions;

use crate::fixtures::*;

#[track_caller]
fn check(bytes: Vec<u8>, code: &str, mention: &str) -> PackageError {
    let error = VerifiedPackage::from_bytes(bytes).unwrap_err();
    assert_eq!(error.code(), code, "{error}");
    assert!(error.to_string().contains(mention), "{error}");
    error
}

fn plain(extra: Extra) -> Files {
    plugin(json!({}), extra)
}

fn node() -> Value {
    json!({"node": {"entry": "worker.js", "protocol": "json-rpc-stdio"}})
}

/// Overwrites a field of the last entry in both of its headers. `offset` is the one in the local header.
fn patch_last(mut bytes: Vec<u8>, offset: usize, value: &[u8]) -> Vec<u8> {
    for (magic, offset) in [(b"PK\x03\x04", offset), (b"PK\x01\x02", offset + 2)] {
        let at = bytes.windows(4).rposition(|window| window == magic).unwrap() + offset;
        bytes[at..at + value.len()].copy_from_slice(value);
    }
    bytes
}

#[test]
fn accepts_the_forms_that_people_make() {
    let base = plain(&[("lib/a.js", "a")]);
    let forms: [(&str, &str, &[&str]); 6] = [
        ("", "/", &["lib/"]),
        ("./", "/", &["./"]),
        ("", "\\", &[]),
        ("My Plugin/", "/", &["My Plugin/"]),
        ("./demo\\", "\\", &[]),
        ("demo/", "/", &[".DS_Store", "__MACOSX/", "__MACOSX/demo/._main.js"]),
    ];
    for (prefix, separator, beside) in forms {
        let renamed = base
            .iter()
            .map(|(name, bytes)| (format!("{prefix}{}", name.replace('/', separator)), bytes.clone()));
        let files = beside.iter().map(|name| (name.to_string(), Vec::new())).chain(renamed).collect();
        assert_eq!(package(&files).files(), package(&base).files(), "{prefix:?} {separator:?}");
    }
}

#[test]
fn exposes_what_was_checked() {
    let mut fields = with_skill();
    fields["icon"] = json!("icon.JPG");
    fields["locales"] = json!({"en": "en.json"});
    let extra = [
        ("icon.JPG", "picture"),
        ("en.json", r#"{"name": "English"}"#),
        ("skills/n/SKILL.md", SKILL),
        ("skills/n/.hidden", "h"),
        ("skills/next", "not in the skill"),
    ];
    let bytes = zip(&plugin(fields, &extra));
    let opened = VerifiedPackage::from_bytes(bytes.clone()).unwrap();

    assert_eq!((opened.bytes(), opened.sha256()), (&bytes[..], Sha256::of(&bytes)));
    assert_eq!(opened.icon().map(|icon| (icon.mime, &icon.bytes[..])), Some(("image/jpeg", &b"picture"[..])));
    assert_eq!(opened.translations().len(), 1);
    assert_eq!(
        (opened.files()["main.js"].sha256, opened.files()["main.js"].bytes),
        (Sha256::of(b"// main"), 7)
    );
    let skill = content_digest([("SKILL.md", Sha256::of(SKILL.as_bytes())), (".hidden", Sha256::of(b"h"))]);
    assert_eq!(opened.skill_digests(), [("skills/n".parse().unwrap(), skill)].into());
    assert_eq!(opened.signer(), None);
}

#[test]
fn content_digest_matches_the_formats_vectors() {
    let manifest = r#"{"schemaVersion":2,"id":"t","name":"T","version":"1","entry":"main.js","slots":[]}"#;
    let files = [("main.js", ""), ("README.md", "hi\n"), ("ghost.json", manifest)];
    let digest = content_digest(files.map(|(path, text)| (path, Sha256::of(text.as_bytes()))));
    assert_eq!(digest.to_string(), "b76571e1f18c3825993083cbdd280142889b7d0dcb0dd8f00f19c3592230068c");
    assert_eq!(
        content_digest([]).to_string(),
        "92ad66123ea44419460a4207e1276084e9b6d785f20df2f5f910eef03b5a3e8e"
    );
}

#[test]
fn content_digest_orders_paths_by_utf16() {
    let hash = Sha256::of(b"");
    let mut stream = b"cindy-ghost-content-v2\0".to_vec();
    for path in ["\u{1f600}", "\u{ff5e}"] {
        stream.extend((path.len() as u64).to_be_bytes());
        stream.extend(path.bytes().chain(hex::decode(hash.to_string()).unwrap()));
    }
    assert_eq!(content_digest([("\u{ff5e}", hash), ("\u{1f600}", hash)]), Sha256::of(&stream));
}

#[test]
fn refuses_unsafe_names() {
    let (long, deep) = ("x".repeat(256), "d/".repeat(64) + "x");
    let cases: &[(&[&str], &str, &str)] = &[
        (&["../evil"], "PATH_TRAVERSAL", "../evil"),
        (&["a/../b"], "PATH_TRAVERSAL", "a/../b"),
        (&["a\\..\\..\\b"], "PATH_TRAVERSAL", "outside"),
        (&["__MACOSX/../b"], "PATH_TRAVERSAL", "outside"),
        (&["/etc/evil"], "PATH_TRAVERSAL", "/etc/evil"),
        (&["C:evil"], "PATH_TRAVERSAL", "C:evil"),
        (&["../\u{1b}[2J"], "PATH_TRAVERSAL", "\\u{1b}"),
        (&["./main.js"], "DUPLICATE_NAME", "same name"),
        (&["MAIN.js"], "NAME_COLLISION", "MAIN.js"),
        (&["É", "é"], "NAME_COLLISION", "é"),
        (&["main.js/"], "NAME_COLLISION", "main.js/"),
        (&["Lib", "lib/a.js"], "NAME_COLLISION", "lib/"),
        (&["lib/x/a.js", "lib"], "NAME_COLLISION", "lib/"),
        (&["Lib/a.js", "lib/b.js"], "NAME_COLLISION", "Lib/"),
        (&[".Disabled"], "RESERVED_FILE", ".Disabled"),
        (&[".cindy-trust.json"], "RESERVED_FILE", ".cindy-trust.json"),
        (&["a\0b"], "NAME_INVALID", "NUL"),
        (&[&long], "NAME_INVALID", "too long"),
        (&[&deep], "NAME_INVALID", "too deeply"),
    ];
    for (names, code, mention) in cases {
        let extra: Vec<_> = names.iter().map(|name| (*name, "")).collect();
        check(zip(&plain(&extra)), code, mention);
    }
    assert_eq!(package(&plain(&[("lib/.disabled", ""), ("a..b", ""), ("说明 1.txt", "")])).files().len(), 5);
}

#[test]
fn refuses_damaged_and_odd_archives() {
    let files = plain(&[("main.jx", &"data ".repeat(100))]);
    let good = zip(&files);
    assert!(VerifiedPackage::from_bytes(good.clone()).is_ok());

    let mut tar = vec![0; 1024];
    tar[257..262].copy_from_slice(b"ustar");
    check(tar, "NOT_A_ZIP", "a tar archive");
    check(vec![0x1f, 0x8b, 8, 0], "NOT_A_ZIP", ".tar.gz");
    check(b"<html>".to_vec(), "NOT_A_ZIP", "alcove pack");
    check(Vec::new(), "NOT_A_ZIP", "empty");
    for length in 4..good.len() {
        check(good[..length].to_vec(), "PACKAGE_TRUNCATED", "cut short");
    }
    check(patch_last(good.clone(), 6, &[1]), "PACKAGE_ENCRYPTED", "main.jx");
    check(patch_last(good.clone(), 8, &[12]), "UNSUPPORTED_COMPRESSION", "main.jx");
    check(patch_last(good.clone(), 14, &[0; 4]), "PACKAGE_CORRUPT", "main.jx");
    check(patch_last(good.clone(), 22, &[0, 4]), "PACKAGE_CORRUPT", "main.jx");

    let mut twice = good.clone();
    for at in 0..good.len() - 7 {
        if good[at..].starts_with(b"main.jx") {
            twice[at + 6] = b's';
        }
    }
    check(twice, "DUPLICATE_NAME", "same name");

    for file_type in [0o120_000, 0o010_000] {
        let special = SimpleFileOptions::default().external_attributes((file_type | 0o644) << 16);
        check(
            zip_with(&files, |name| if name == "main.jx" { special } else { Default::default() }),
            "LINK_IN_PACKAGE",
            "main.jx",
        );
    }
}

#[test]
fn no_changed_byte_alters_the_files_unnoticed() {
    let files = plain(&[("a.txt", "some text")]);
    let (good, expected) = (zip(&files), package(&files));
    for at in 0..good.len() {
        let mut bytes = good.clone();
        bytes[at] ^= 0xff;
        if let Ok(opened) = VerifiedPackage::from_bytes(bytes) {
            assert_eq!(opened.files(), expected.files(), "byte {at}");
        }
    }
}

#[test]
fn limits_are_inclusive_and_depend_on_node() {
    let counted = |fields, entries: usize| {
        let mut files = plugin(fields, &[("worker.js", "")]);
        files.extend((3..entries).map(|n| (format!("f{n}"), Vec::new())));
        zip_with(&files, |_| SimpleFileOptions::default().compression_method(CompressionMethod::Stored))
    };
    assert!(VerifiedPackage::from_bytes(counted(json!({}), 256)).is_ok());
    check(counted(json!({}), 257), "TOO_MANY_ENTRIES", "256");
    assert!(VerifiedPackage::from_bytes(counted(node(), 2048)).is_ok());
    check(counted(node(), 2049), "TOO_MANY_ENTRIES", "2048");
    check(counted(node(), 45_000), "TOO_MANY_ENTRIES", "2048");

    let filled = |fields, total: usize| {
        let mut files = plugin(fields, &[("worker.js", "")]);
        let used: usize = files.iter().map(|(_, bytes)| bytes.len()).sum();
        files.push(("zeros".into(), vec![0; total - used]));
        files
    };
    assert!(VerifiedPackage::from_bytes(zip(&filled(json!({}), 32 << 20))).is_ok());
    check(zip(&filled(json!({}), (32 << 20) + 1)), "PACKAGE_TOO_LARGE", "32 MiB");
    let big = zip(&filled(node(), 33 << 20));
    assert!(VerifiedPackage::from_bytes(big.clone()).is_ok());
    check(patch_last(big.clone(), 22, &(1_u32 << 30).to_le_bytes()), "PACKAGE_TOO_LARGE", "256 MiB");
    check(patch_last(big, 22, &100_u32.to_le_bytes()), "PACKAGE_TOO_LARGE", "unpacks to more");
    let stored = |_: &str| SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    check(zip_with(&filled(json!({}), 8 << 20), stored), "PACKAGE_TOO_LARGE", "8 MiB");
}

#[test]
fn checks_what_the_manifest_declares() {
    let (huge, icon, locale) =
        ("x".repeat((512 << 10) + 1), json!({"icon": "i.png"}), json!({"locales": {"en": "en.json"}}));
    let cases: &[(Value, Extra, &str, &str)] = &[
        (json!({"schemaVersion": 99}), &[], "GHOST_HOST_UNSUPPORTED", "newer version"),
        (json!({"id": "ios-simulator"}), &[], "GHOST_HOST_UNSUPPORTED", "retired"),
        (json!({"entry": "other.js"}), &[], "DECLARED_FILE_MISSING", "other.js"),
        (json!({"entry": "Main.js"}), &[], "DECLARED_FILE_MISSING", "Main.js"),
        (node(), &[], "DECLARED_FILE_MISSING", "node.entry"),
        (icon, &[("i.png", &huge)], "FILE_TOO_LARGE", "512 KiB"),
        (json!({}), &[("cindy-signatures.json", &huge)], "FILE_TOO_LARGE", "64 KiB"),
        (locale.clone(), &[], "DECLARED_FILE_MISSING", "en.json"),
        (with_skill(), &[], "DECLARED_FILE_MISSING", "skills/n/SKILL.md"),
        (with_manual(), &[("docs/manual.md", "")], "DECLARED_FILE_MISSING", "docs/MANUAL.md"),
        (with_manual(), &[("docs/MANUAL.md", &huge)], "FILE_TOO_LARGE", "64 KiB"),
        (with_manual(), &[("docs/MANUAL.md", "\u{1b}[2J")], "MANUAL_INVALID", "control"),
        (with_manual(), &[("docs/MANUAL.md", ""), ("docs/a/b.png", "")], "MANUAL_INVALID", "b.png"),
        (with_manual(), &[("docs/MANUAL.md", ""), ("docs/a\nb.md", "")], "MANUAL_INVALID", "Rename"),
    ];
    for (fields, extra, code, mention) in cases {
        check(zip(&plugin(fields.clone(), extra)), code, mention);
    }
    check(zip(&plain(&[])[1..].to_vec()), "MANIFEST_MISSING", "ghost.json");
    let invalid = check(zip(&plugin(json!({"id": "No", "name": 1}), &[])), "MANIFEST_INVALID", "name");
    assert_eq!(invalid.faults().len(), 2);
    let invalid = check(zip(&plugin(locale, &[("en.json", r#"{"name": 1}"#)])), "LOCALE_INVALID", "en.json");
    assert_eq!(invalid.faults().len(), 1);
}

#[test]
fn checks_skill_front_matter() {
    let cases = [
        ("\u{feff}---\r\nname: notes\r\ndescription: Takes notes\r\n---", None),
        ("---\nname: ' notes '\ndescription: >\n  Takes\n  notes\nversion: 1.2\nother: [1]\n---\n", None),
        ("\n---\nname: notes\ndescription: Takes notes\n---\n", Some("does not open")),
        ("---\nname: notes\ndescription: Takes notes\n", Some("does not open")),
        ("---\nname: notes\nname: notes\ndescription: Takes notes\n---\n", Some("not valid YAML")),
        ("---\nname: other\ndescription: Takes notes\n---\n", Some("the name")),
        ("---\nname: notes\ndescription: Takes secrets\n---\n", Some("the description")),
        ("---\nname: notes\ndescription: Takes notes\nversion: [1]\n---\n", Some("the version")),
    ];
    for (text, refusal) in cases {
        let files = plugin(with_skill(), &[("skills/n/SKILL.md", text)]);
        match refusal {
            Some(mention) => drop(check(zip(&files), "SKILL_INVALID", mention)),
            None => assert_eq!(package(&files).skill_digests().len(), 1),
        }
    }
}

#[test]
fn opens_only_files_of_a_sane_size_and_notices_a_swap() {
    let folder = folder(&Vec::new());
    let path = folder.path().join("demo.cindy");
    let refusal = || VerifiedPackage::open(&path).unwrap_err().code();
    fs::write(&path, zip(&plain(&[]))).unwrap();
    let opened = VerifiedPackage::open(&path).unwrap();
    assert!(opened.is_still_at(&path).unwrap());

    fs::write(&path, zip(&plain(&[("more.js", "")]))).unwrap();
    assert!(!opened.is_still_at(&path).unwrap());
    File::create(&path).unwrap().set_len(1 << 36).unwrap();
    assert_eq!(refusal(), "PACKAGE_TOO_LARGE");
    fs::remove_file(&path).unwrap();
    assert_eq!(refusal(), "PACKAGE_NOT_FOUND");
    assert!(!opened.is_still_at(&path).unwrap());
    fifo(&path);
    assert_eq!(refusal(), "NOT_A_FILE");
    assert!(!opened.is_still_at(&path).unwrap());
}
