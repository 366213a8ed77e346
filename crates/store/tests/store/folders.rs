use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::SystemTime;

use alcove_store::{VerifiedPackage, check_source, pack};
use serde_json::json;

use crate::fixtures::*;

fn documented() -> Files {
    plugin(with_manual(), &[("docs/MANUAL.md", "# Guide"), ("lib/a.js", "a")])
}

#[test]
fn packing_is_reproducible_and_leaves_out_clutter() {
    let clean = folder(&documented());
    let cluttered = folder(&documented().into_iter().rev().collect());
    let at = |path| cluttered.path().join(path);
    for path in [".git/config", "lib/.env", "lib/Node_Modules/x.js", "demo-1.0.0.CINDY"] {
        put(&at(path), "clutter");
    }
    symlink(clean.path(), at("linked")).unwrap();
    fifo(&at("pipe"));
    File::open(at("main.js")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();

    assert_eq!(pack(&cluttered).unwrap(), pack(&clean).unwrap());
    let opened = VerifiedPackage::open(&cluttered).unwrap();
    assert_eq!(opened.bytes(), pack(&clean).unwrap());
    assert_eq!(opened.files(), package(&documented()).files());
}

#[test]
fn refuses_folders_that_would_not_install() {
    let cases: [(Change, &str); 7] = [
        (|at| fs::remove_file(at.join("ghost.json")).unwrap(), "MANIFEST_MISSING"),
        (|at| fs::remove_file(at.join("main.js")).unwrap(), "DECLARED_FILE_MISSING"),
        (
            |at| fs::remove_file(at.join("main.js")).and(symlink("lib/a.js", at.join("main.js"))).unwrap(),
            "LINK_IN_PACKAGE",
        ),
        (|at| symlink("MANUAL.md", at.join("docs/more.md")).unwrap(), "LINK_IN_PACKAGE"),
        (|at| put(&at.join("a\\b"), ""), "NAME_INVALID"),
        (|at| File::create(at.join("huge")).unwrap().set_len(1 << 36).unwrap(), "PACKAGE_TOO_LARGE"),
        (|at| (0..256).for_each(|n| put(&at.join(n.to_string()), "")), "TOO_MANY_ENTRIES"),
    ];
    for (change, code) in cases {
        let folder = folder(&documented());
        assert!(pack(&folder).is_ok());
        change(folder.path());
        assert_eq!(pack(&folder).unwrap_err().code(), code);
    }
}

#[test]
fn a_folder_is_unchanged_just_when_it_packs_the_same() {
    let cases: [(Change, bool); 6] = [
        (|at| put(&at.join(".editor-swap"), ""), true),
        (|at| put(&at.join("lib/a.js"), "b"), false),
        (|at| put(&at.join("lib/b.js"), ""), false),
        (|at| fs::rename(at.join("lib/a.js"), at.join("lib/b.js")).unwrap(), false),
        (|at| fs::set_permissions(at.join("main.js"), Permissions::from_mode(0o755)).unwrap(), false),
        (|at| fs::remove_dir_all(at).unwrap(), false),
    ];
    for (change, same) in cases {
        let folder = folder(&documented());
        let opened = VerifiedPackage::open(&folder).unwrap();
        change(folder.path());
        assert_eq!(opened.is_still_at(&folder).unwrap(), same);
        assert_eq!(pack(&folder).is_ok_and(|bytes| bytes == opened.bytes()), same);
    }
}

#[test]
fn a_source_folder_may_not_overlap_the_state_root() {
    let home = folder(&plugin(json!({}), &[("state/inner/demo.cindy", ""), ("state-2/x", "")]));
    let at = |path| home.path().join(path);
    symlink(at("state/inner"), at("alias")).unwrap();
    for allowed in ["state-2", "state/inner/demo.cindy"] {
        assert!(check_source(&at(allowed), &at("state")).is_ok());
    }
    for (source, root) in
        [("", "state"), ("state", "state"), ("state/inner", "state"), ("alias", "state"), ("", "not/yet")]
    {
        assert_eq!(check_source(&at(source), &at(root)).unwrap_err().code(), "SOURCE_OVERLAPS_STATE");
    }
}
