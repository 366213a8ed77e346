use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::Duration;

use alcove_store::ChangeKind::{self, *};
use alcove_store::{ContentError, Part, Profile, Receipt};

use crate::fixtures::*;
use crate::signatures::key;

fn folder_of(profile: &Profile, receipt: &Receipt, part: Part) -> PathBuf {
    profile.path().join(match part {
        Part::Content => format!("plugins/demo/{}", receipt.revision),
        Part::Skills => format!("state/skill-snapshots/demo/{}", receipt.revision),
        Part::Package => "packages/demo".into(),
    })
}

fn kept(profile: &Profile, receipt: &Receipt) -> PathBuf {
    folder_of(profile, receipt, Part::Package).join(format!("{}.cindy", receipt.package_sha256))
}

/// Verifies a plugin once its files are old enough for their hashes to be remembered.
fn remember(profile: &Profile, receipt: &Receipt) {
    std::thread::sleep(Duration::from_millis(30));
    assert_eq!(profile.verify(receipt).unwrap(), []);
}

fn rewrite_keeping_the_time(path: &Path) {
    let modified = path.metadata().unwrap().modified().unwrap();
    flip(path, 0);
    fs::File::open(path).unwrap().set_modified(modified).unwrap();
}

fn replace_by_link(path: &Path) {
    let moved = path.ancestors().find(|path| path.ends_with("default")).unwrap().with_file_name("moved");
    fs::rename(path, &moved).and_then(|()| symlink(moved, path)).unwrap();
}

#[test]
fn every_change_is_listed_and_repaired_in_one_step() {
    type Listed = &'static [(&'static str, ChangeKind)];
    let cases: [(Part, Change, Listed); 10] = [
        (Part::Content, |at| flip(&at.join("ghost.json"), 9), &[("ghost.json", Modified)]),
        (Part::Content, |at| rewrite_keeping_the_time(&at.join("main.js")), &[("main.js", Modified)]),
        (Part::Content, |at| put(&at.join("main.js"), ""), &[("main.js", Modified)]),
        (Part::Content, |at| put(&at.join("node_modules/.a"), ""), &[("node_modules/.a", Added)]),
        (
            Part::Content,
            |at| fs::rename(at.join("main.js"), at.join("b")).unwrap(),
            &[("b", Added), ("main.js", Missing)],
        ),
        (Part::Content, |at| replace_by_link(&at.join("main.js")), &[("main.js", Link)]),
        (Part::Content, replace_by_link, &[("", Link)]),
        (Part::Content, |at| fifo(&at.join("pipe")), &[("pipe", Link)]),
        (Part::Skills, |at| flip(&at.join("notes/version"), 0), &[("notes/version", Modified)]),
        (
            Part::Skills,
            |at| fs::remove_dir_all(at).unwrap(),
            &[("notes/SKILL.md", Missing), ("notes/version", Missing)],
        ),
    ];
    for (part, change, listed) in cases {
        let (_home, profile) = profile();
        let first = install(&profile, &version("1"), None);
        let receipt = install(&profile, &version("2"), Some(&first));
        remember(&profile, &receipt);
        change(&folder_of(&profile, &receipt, part));
        let expected =
            listed.iter().map(|&(path, kind)| alcove_store::Change { part, path: path.into(), kind });
        assert_eq!(profile.verify(&receipt).unwrap(), Vec::from_iter(expected));
        assert_eq!(profile.verify_afresh(&receipt).unwrap().len(), listed.len());

        let mut repaired = profile.repair(&receipt).unwrap();
        profile.prune(&repaired).unwrap();
        assert_eq!(profile.verify(&repaired).unwrap(), []);
        check_only(&profile, &repaired);
        repaired.revision = receipt.revision;
        assert_eq!(repaired, receipt);
    }
}

#[test]
fn a_changed_package_is_rebuilt_from_intact_content_alone() {
    let (_home, profile) = profile();
    let receipt =
        profile.install(&key(1).sign(&package(&version("1")), "Ada").unwrap(), record(), None).unwrap();
    remember(&profile, &receipt);
    flip(&kept(&profile, &receipt), 10);
    assert_eq!(
        Vec::from_iter(profile.verify(&receipt).unwrap().iter().map(|it| (it.part, it.kind))),
        [(Part::Package, Modified)]
    );

    let main = folder_of(&profile, &receipt, Part::Content).join("main.js");
    flip(&main, 0);
    assert_eq!(profile.repair(&receipt).unwrap_err().code(), "BEYOND_REPAIR");
    flip(&main, 0);
    profile.write_kv(&receipt.id, b"{}").unwrap();
    let repaired = profile.repair(&receipt).unwrap();
    assert_eq!((profile.verify(&repaired).unwrap(), &repaired.signer), (vec![], &receipt.signer));
    assert_eq!(profile.read_kv(&receipt.id).unwrap().unwrap(), b"{}");
}

#[test]
fn the_previous_package_is_verified_before_a_rollback() {
    let (_home, profile) = profile();
    let first = install(&profile, &version("1"), None);
    assert_eq!(profile.previous_package(&first).unwrap_err().code(), "NO_PREVIOUS_VERSION");
    let second = install(&profile, &version("2"), Some(&first));
    let back = profile.install(&profile.previous_package(&second).unwrap(), record(), Some(&second)).unwrap();
    assert_eq!((&back.files, back.previous_package_sha256), (&first.files, Some(second.package_sha256)));
    put(&kept(&profile, &second), zip(&version("3")));
    assert_eq!(profile.previous_package(&back).unwrap_err().code(), "PREVIOUS_VERSION_CHANGED");
}

#[test]
fn a_skill_is_read_from_its_snapshot_only_as_installed() {
    let (_home, profile) = profile();
    let receipt = install(&profile, &version("1"), None);
    let content = profile.content(&receipt);
    assert_eq!(content.skill_paths("notes"), ["SKILL.md", "version"]);
    assert_eq!(content.skill_file("notes", "SKILL.md").unwrap(), SKILL.as_bytes());
    for (name, file) in [("notes", "../../main.js"), ("n", "SKILL.md")] {
        assert!(matches!(content.skill_file(name, file), Err(ContentError::NotFound(_))));
    }
    flip(&folder_of(&profile, &receipt, Part::Skills).join("notes/SKILL.md"), 9);
    assert!(matches!(content.skill_file("notes", "SKILL.md"), Err(ContentError::Changed(_))));
}

#[test]
fn every_watched_file_belongs_to_its_plugin() {
    let (_home, profile) = profile();
    let folders = profile.watched_folders().unwrap();
    assert!(folders.iter().all(|folder| folder.is_dir() && profile.plugin_at(folder).is_none()));
    install(&profile, &version("1"), None);
    for path in files_under(profile.path()).iter().map(|path| profile.path().join(path)) {
        assert!(folders.iter().any(|folder| path.starts_with(folder)));
        assert_eq!(profile.plugin_at(&path), Some(id("demo")));
    }
    for path in ["state/receipts/.writing-demo", "data/demo/kv.json"] {
        assert_eq!(profile.plugin_at(&profile.path().join(path)), None);
    }
}

#[test]
fn a_folder_that_is_unreadable_for_one_start_comes_back_intact() {
    for area in ["plugins", "packages", "state/receipts", "state/skill-snapshots"] {
        let (home, profile) = profile();
        let first = install(&profile, &version("1"), None);
        let receipt = install(&profile, &version("2"), Some(&first));
        // A file in its place stops the superuser too, which a mode would not.
        let (folder, away) = (profile.path().join(area), home.path().join("away"));
        fs::rename(&folder, &away).unwrap();
        put(&folder, "");
        drop(profile);

        let profile = open_root(&home).profile("default").unwrap();
        let _ = profile.recover();
        let checked = profile.receipts().and_then(|receipts| profile.verify(&receipts.readable[0]));
        assert_eq!(checked.unwrap_err().code(), "STATE_IO", "{area}");
        assert!(profile.recoverable().unwrap_or_default().is_empty());

        fs::remove_file(&folder).and_then(|()| fs::rename(&away, &folder)).unwrap();
        profile.recover().unwrap();
        check_only(&profile, &receipt);
    }
}
