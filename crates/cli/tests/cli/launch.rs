use std::{fs, os::unix::fs::PermissionsExt};

use crate::machine::{Machine, run};

#[test]
fn a_host_starts_detached_in_the_desktops_environment_and_its_failure_is_reported() {
    let machine = Machine::new();
    let root = machine.path("root");
    let ran = run(machine.command("list --json").env("ALCOVE_AGENT_TOKEN", "canary"), b"");
    let started = format!("arguments=--background folder=/ session-leader=yes root={}\n", root.display());
    ran.assert_failure(1, "HOST_UNREACHABLE", &format!("{started}lang=fr_FR.UTF-8 proxy= token=."));
    assert_eq!(root.metadata().unwrap().permissions().mode() & 0o777, 0o700);

    let saved = r#"{"version":1,"variables":{"LANG":"de","HTTPS_PROXY":"http://proxy.test"}}"#;
    machine.write("root/desktop-environment.json", saved);
    let ran = machine.run("list --json");
    ran.assert_failure(1, "HOST_UNREACHABLE", "lang=fr_FR.UTF-8 proxy=http://proxy.test ");
    assert_eq!(ran.stdout.matches("arguments=").count(), 1, "only this start's part of the log is shown");
}

#[test]
fn some_commands_never_start_a_host() {
    let machine = Machine::new();
    machine.run("install a.cindy --yes --json").assert_failure(1, "HOST_UNREACHABLE", "serve --unattended");
    assert_eq!(machine.run("quit --json").stdout, "{\"ok\":true}\n");
    machine.run("--json").assert_failure(1, "NO_DISPLAY", "no display");
    machine.run("--json gone.cindy").assert_failure(1, "INVALID_REQUEST", "gone.cindy");
    assert!(!machine.path("root").exists());
}

#[test]
fn the_window_and_serve_become_the_app() {
    let machine = Machine::new();
    machine.write("a.cindy", "");
    let package = machine.path("a.cindy").display().to_string();
    for (line, passed) in [
        ("", ""),
        ("a.cindy", &package),
        ("serve", "--serve"),
        ("serve --unattended", "--serve --unattended"),
    ] {
        let ran = run(machine.command(line).env("WAYLAND_DISPLAY", "unused"), b"");
        assert_eq!(ran.status, 3);
        assert!(ran.stderr.starts_with(&format!("arguments={passed} folder=")), "{}", ran.stderr);
    }
    fs::remove_file(machine.path("bin/alcove-app")).unwrap();
    machine.run("serve --json").assert_failure(1, "HOST_UNREACHABLE", "alcove-app is missing");
}
