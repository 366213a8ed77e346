use std::fs;

use serde_json::json;

use crate::machine::Machine;

fn with_plugin() -> Machine {
    let manifest = json!({
        "schemaVersion": 3, "minCindyVersion": "0.1.64", "id": "echo", "name": "Echo", "version": "../1 b",
        "entry": "main.js", "description": "Loud\u{1b}[31m\u{9b}\u{202e}",
        "network": { "hosts": ["api.example.com"] },
        "tools": [{ "name": "say", "description": "Says it." }],
    });
    let machine = Machine::new();
    machine.write("echo/ghost.json", &manifest.to_string());
    machine.write("echo/main.js", "");
    machine
}

#[test]
fn inspect_shows_what_is_asked_for_as_plain_text() {
    let machine = with_plugin();
    for plugin in ["echo", "echo/ghost.json"] {
        let ran = machine.run(&format!("inspect {plugin}"));
        assert_eq!(ran.status, 0, "{}", ran.stderr);
        assert!(ran.stdout.contains("[network:host:api.example.com]"), "{}", ran.stdout);
        assert!(!ran.stdout.contains(['\u{1b}', '\u{9b}', '\u{202e}']));
    }
    assert!(!machine.path("root").exists());
}

#[test]
fn inspect_names_each_fault_once() {
    let machine = Machine::new();
    machine.write("ghost.json", r#"{"schemaVersion":3,"id":"No Good"}"#);
    let ran = machine.run("inspect ghost.json");
    assert_eq!((ran.status, ran.stderr.matches("No Good").count()), (1, 1), "{}", ran.stderr);
    let faults = machine.run("inspect ghost.json --json").json()["faults"].take();
    assert!(faults.as_array().unwrap().iter().any(|fault| fault["path"] == "id"), "{faults}");
}

#[test]
fn pack_writes_the_same_package_wherever_it_is_told() {
    let machine = with_plugin();
    let packed = machine.run("pack echo --json").json();
    assert_eq!(packed["cindyPath"], json!(machine.path("echo/echo-.._1_b.cindy")));
    assert_eq!(fs::read_dir(machine.path("echo")).unwrap().count(), 3);

    assert_eq!(
        machine.run("pack echo -o out.cindy").stdout.trim_end(),
        machine.path("out.cindy").to_str().unwrap()
    );
    let review = machine.run("inspect out.cindy --json").json();
    assert_eq!((&review["id"], &review["sha256"]), (&json!("echo"), &packed["sha256"]));

    machine.run("pack echo -o gone/out.cindy --json").assert_failure(1, "WRITE_FAILED", "gone/out.cindy");
}
