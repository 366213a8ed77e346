use alcove_contract::{Manifest, permissions};
use serde_json::{Value, json};

use crate::{ABSENT, edit, everything, minimal, minimal_v2, parse, try_parse};

/// A new package is refused for these edits, and an installed one is read.
#[track_caller]
fn allowed(base: Value, edits: Value) -> Manifest {
    let json = edit(base, &edits);
    assert!(try_parse(&json).is_err());
    let (manifest, restated) = Manifest::parse_installed(json.to_string().as_bytes()).unwrap();
    assert_eq!(Manifest::parse(&restated).unwrap(), manifest);
    manifest
}

#[test]
fn an_invalid_manual_is_dropped() {
    assert_eq!(allowed(minimal(), json!({"manual": {"items": 3}})), parse(minimal(), json!({})));
}

#[test]
fn tasks_that_are_no_boolean_grant_nothing_and_spare_a_valid_manual() {
    let manifest = allowed(everything(), json!({"agent": {"tasks": {"max": 3}}}));
    assert_eq!(permissions(&manifest), permissions(&parse(everything(), json!({"agent": {}}))));
    assert!(manifest.unknown.values().any(|value| *value == json!({"max": 3})));
    assert!(!manifest.manuals.is_empty());
}

#[test]
fn the_forms_in_receipts_mean_what_the_package_did() {
    let direct = json!({"slots": ABSENT, "fs": true, "pick": false, "notify": {}, "card": {}, "agent": {}});
    assert_eq!(allowed(minimal_v2(), direct), parse(minimal_v2(), json!({"slots": ["fs", "card", "agent"]})));

    let setup = |items: Value| json!({"setup": {"requires": [{"anyOf": items}]}});
    let stored =
        json!([{"kind": "secret", "key": "api_key"}, {"kind": "kv", "key": "city", "label": "City"}]);
    let written = json!(["secret:api_key", {"kv": "city", "label": "City"}]);
    assert_eq!(allowed(everything(), setup(stored)), parse(everything(), setup(written)));
}

#[test]
fn nothing_else_is_allowed() {
    let json = edit(minimal(), &json!({"entry": "../a.js", "manual": 3}));
    let error = Manifest::parse_installed(json.to_string().as_bytes()).unwrap_err().to_string();
    assert!(error.contains("entry") && !error.contains("manual"), "{error}");
}
