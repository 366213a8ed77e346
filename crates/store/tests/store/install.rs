use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use alcove_store::{ContentError, VerifiedPackage};
use serde_json::json;
use zip::write::SimpleFileOptions;

use crate::fixtures::*;

#[test]
fn an_update_keeps_the_old_revision_until_pruned() {
    let (_home, profile) = profile();
    let first = install(&profile, &version("1"), None);
    check_only(&profile, &first);

    let second = install(&profile, &version("2"), Some(&first));
    assert_eq!(profile.content(&first).read("skills/n/version").unwrap(), b"1");
    assert_eq!(profile.prune(&first).unwrap_err().code(), "INSTALL_CONFLICT");
    profile.prune(&second).unwrap();
    check_only(&profile, &second);

    let third = install(&profile, &version("3"), Some(&second));
    let again = install(&profile, &version("3"), Some(&third));
    assert_eq!(again.previous_package_sha256, Some(second.package_sha256));
    profile.recover().unwrap();
    check_only(&profile, &again);
}

#[test]
fn a_stale_receipt_changes_nothing() {
    let (_home, profile) = profile();
    let first = install(&profile, &version("1"), None);
    let second = install(&profile, &version("2"), Some(&first));
    profile.prune(&second).unwrap();
    for previous in [None, Some(&first)] {
        let refused = profile.install(&package(&version("3")), record(), previous);
        assert_eq!(refused.unwrap_err().code(), "INSTALL_CONFLICT");
    }
    assert_eq!(profile.write_receipt(&first).unwrap_err().code(), "INSTALL_CONFLICT");
    check_only(&profile, &second);
}

#[test]
fn a_failed_update_leaves_the_old_state_whole() {
    let (_home, profile) = profile();
    let first = install(&profile, &version("1"), None);
    // The package moves in last, so a folder in its place fails the install just before the commit.
    let update = package(&version("2"));
    fs::create_dir(profile.path().join(format!("packages/demo/{}.cindy", update.sha256()))).unwrap();
    assert_eq!(profile.install(&update, record(), Some(&first)).unwrap_err().code(), "STATE_IO");
    check_only(&profile, &first);
    assert!(profile.install(&update, record(), Some(&first)).is_ok());
}

#[test]
fn recovery_undoes_an_install_that_was_not_committed() {
    let (_home, profile) = profile();
    let stored = profile.path().join("state/receipts/demo.json");
    let uncommit = || put(&profile.path().join("staging/crashed/receipt.json"), fs::read(&stored).unwrap());

    install(&profile, &version("1"), None);
    uncommit();
    fs::remove_file(&stored).unwrap();
    profile.recover().unwrap();
    assert_eq!(files_under(profile.path()), [""; 0]);

    let first = install(&profile, &version("1"), None);
    let before = fs::read(&stored).unwrap();
    install(&profile, &version("2"), Some(&first));
    uncommit();
    put(&stored, before);
    profile.recover().unwrap();
    check_only(&profile, &first);
}

#[test]
fn a_bad_receipt_is_reported_and_costs_no_content() {
    let (_home, profile) = profile();
    let other = install(&profile, &plugin(json!({"id": "other"}), &[]), None);
    let first = install(&profile, &version("1"), None);
    install(&profile, &version("2"), Some(&first));
    let stored = profile.path().join("state/receipts/demo.json");
    let others = fs::read_to_string(profile.path().join("state/receipts/other.json")).unwrap();
    let content = files_under(&profile.path().join("plugins"));

    fs::remove_file(&stored).unwrap();
    profile.recover().unwrap();
    for (text, code) in [(&*others, "RECEIPT_ALTERED"), ("{", "RECEIPT_ALTERED")] {
        put(&stored, text);
        profile.recover().unwrap();
        let receipts = profile.receipts().unwrap();
        assert_eq!(receipts.readable, std::slice::from_ref(&other));
        assert_eq!(
            Vec::from_iter(receipts.unreadable.iter().map(|(id, error)| (id.as_str(), error.code()))),
            [("demo", code)]
        );
    }
    assert_eq!(files_under(&profile.path().join("plugins")), content);

    let repaired = install(&profile, &version("2"), None);
    assert_eq!(profile.receipt(&id("demo")).unwrap(), Some(repaired));
}

#[test]
fn uninstalling_keeps_only_the_library() {
    let (_home, profile) = profile();
    let receipt = install(&profile, &version("1"), None);
    profile.write_kv(&receipt.id, b"{}").unwrap();
    profile.reconcile_skill_links([(&receipt, "notes")]).unwrap();
    put(&profile.path().join("library/demo/essay.txt"), "mine");
    profile.uninstall(&receipt.id).unwrap();
    assert_eq!(files_under(profile.path()), ["library/demo/essay.txt"]);
    assert_eq!(profile.write_receipt(&receipt).unwrap_err().code(), "INSTALL_CONFLICT");
}

#[test]
fn an_interrupted_uninstall_hands_no_data_on() {
    for recovered in [true, false] {
        let (_home, profile) = profile();
        install(&profile, &version("1"), None);
        profile.write_kv(&id("demo"), b"{}").unwrap();
        put(&profile.path().join("state/uninstalling/demo"), "");
        fs::remove_file(profile.path().join("state/receipts/demo.json")).unwrap();
        if recovered {
            profile.recover().unwrap();
            assert_eq!(files_under(profile.path()), [""; 0]);
        }
        let receipt = install(&profile, &version("2"), None);
        profile.recover().unwrap();
        check_only(&profile, &receipt);
    }
}

#[test]
fn skill_links_follow_the_plugin_and_spare_what_is_foreign() {
    let (_home, profile) = profile();
    let links = profile.path().join("state/agent-skills");
    let link = links.join("demo--notes");
    put(&links.join("mine/SKILL.md"), "mine");
    symlink("nowhere", links.join("other--notes")).unwrap();

    let mut previous = None;
    for text in ["1", "2", "2"] {
        let receipt = install(&profile, &version(text), previous.as_ref());
        assert!(profile.reconcile_skill_links([(&receipt, "notes")]).unwrap().is_empty());
        profile.prune(&receipt).unwrap();
        assert_eq!(fs::read_to_string(link.join("version")).unwrap(), text);
        previous = Some(receipt);
    }
    profile.reconcile_skill_links([]).unwrap();
    assert_eq!(files_under(&links), ["mine/SKILL.md", "other--notes"]);

    symlink("mine", &link).unwrap();
    assert_eq!(
        profile.reconcile_skill_links([(&previous.unwrap(), "notes")]).unwrap(),
        std::slice::from_ref(&link)
    );
    profile.uninstall(&id("demo")).unwrap();
    assert_eq!(fs::read_link(&link).unwrap(), Path::new("mine"));
}

#[test]
fn execute_bits_survive_and_dangerous_bits_do_not() {
    let (_home, profile) = profile();
    let bytes = zip_with(&plugin(json!({}), &[("run", "")]), |name| {
        SimpleFileOptions::default()
            .external_attributes(if name == "run" { 0o106_777 } else { 0o100_400 } << 16)
    });
    let receipt = profile.install(&VerifiedPackage::from_bytes(bytes).unwrap(), record(), None).unwrap();
    let content = profile.content(&receipt);
    assert_eq!(mode(&content.folder().join("run")) & 0o7722, 0o700);
    assert_eq!(mode(&content.folder().join("main.js")), 0o600);
}

#[test]
fn content_is_served_only_as_installed() {
    let changes: [(Change, bool); 6] = [
        (|at| put(&at.join("lib/a.js"), "b"), false),
        (|at| put(&at.join("lib/a.js"), "a and more"), false),
        (|at| fs::remove_file(at.join("lib/a.js")).unwrap(), false),
        (
            |at| {
                fs::rename(at.join("lib/a.js"), at.join("b.js"))
                    .and(symlink("../b.js", at.join("lib/a.js")))
                    .unwrap()
            },
            true,
        ),
        (
            |at| fs::rename(at.join("lib"), at.join("moved")).and(symlink("moved", at.join("lib"))).unwrap(),
            true,
        ),
        (|at| fs::remove_file(at.join("lib/a.js")).map(|()| fifo(&at.join("lib/a.js"))).unwrap(), true),
    ];
    for (change, is_link) in changes {
        let (_home, profile) = profile();
        let content = profile.content(&install(&profile, &plugin(json!({}), &[("lib/a.js", "a")]), None));
        assert_eq!(content.read("lib/a.js").unwrap(), b"a");
        put(&content.folder().join("added.js"), "");
        for path in ["added.js", "lib", "lib/../main.js"] {
            assert!(matches!(content.read(path), Err(ContentError::NotFound(_))));
        }
        change(content.folder());
        let error = content.read("lib/a.js").unwrap_err();
        assert!(
            matches!((&error, is_link), (ContentError::Link(_), true) | (ContentError::Changed(_), false)),
            "{error}"
        );
    }
}

#[test]
fn manuals_are_read_by_logical_path() {
    let (_home, profile) = profile();
    let files = plugin(with_manual(), &[("docs/MANUAL.md", "start"), ("docs/api/调用.md", "calls")]);
    let content = profile.content(&install(&profile, &files, None));
    assert_eq!(content.manual_paths(), ["guide", "guide/api/调用.md"]);
    assert_eq!(content.manual("guide").unwrap(), "start");
    assert_eq!(content.manual("guide/api/调用.md").unwrap(), "calls");
    for path in ["docs", "guide/", "guide/../main.js"] {
        assert!(matches!(content.manual(path), Err(ContentError::NotFound(_))), "{path}");
    }
}

#[test]
fn of_installs_of_one_id_at_once_exactly_one_wins() {
    let (_home, profile) = profile();
    let first = install(&profile, &version("0"), None);
    let outcomes = std::thread::scope(|scope| {
        let (profile, first) = (&profile, &first);
        let update =
            |text| scope.spawn(move || profile.install(&package(&version(text)), record(), Some(first)));
        ["1", "2", "2", "3"].map(update).map(|thread| thread.join().unwrap())
    });
    let codes = outcomes.iter().filter_map(|outcome| Some(outcome.as_ref().err()?.code()));
    assert_eq!(Vec::from_iter(codes), ["INSTALL_CONFLICT"; 3]);
    profile.recover().unwrap();
    check_only(&profile, outcomes.iter().flatten().next().unwrap());
}
