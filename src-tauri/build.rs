//! Builds the window and packs the examples, so that a plain `cargo build` gives a whole app.

use std::{env, fs, path::Path, process::Command};

const COMMANDS: &[&str] =
    &["request", "window_request", "place_pages", "set_theme", "choose_files", "choose_folder", "take_files"];
const EXAMPLES: &[&str] = &["checklist", "web-search"];
const WINDOW_SOURCES: &[&str] = &[
    "package-lock.json",
    "ui/src",
    "ui/index.html",
    "ui/vite.config.ts",
    "crates/api/words",
    "crates/contract/words",
    "icons/icon.svg",
];

fn main() {
    let repository = Path::new("..");
    build_window(repository);
    pack_examples(repository);
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        // So that WebKit calls the one in `alcove-webview`.
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol=g_subprocess_launcher_spawnv");
    }
    // With a manifest, each command has to be granted, and only the shell is granted any.
    let attributes =
        tauri_build::Attributes::new().app_manifest(tauri_build::AppManifest::new().commands(COMMANDS));
    tauri_build::try_build(attributes).expect("Tauri's build step");
}

fn build_window(repository: &Path) {
    WINDOW_SOURCES.iter().for_each(|source| watch(&repository.join(source)));
    let npm = |arguments: &[&str]| {
        let status = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" })
            .args(arguments)
            .current_dir(repository)
            .status();
        let status = status.expect("Building Alcove's window needs Node.js 20.19 or later, with npm on PATH");
        assert!(status.success(), "`npm {}` failed", arguments.join(" "));
    };
    let modified = |file: &str| fs::metadata(repository.join(file)).and_then(|file| file.modified()).ok();
    if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
        npm(&["ci", "--no-audit", "--no-fund"]);
    }
    npm(&["run", "build"]);
}

fn pack_examples(repository: &Path) {
    let out = env::var("OUT_DIR").expect("Cargo sets it");
    let mut list = String::new();
    for name in EXAMPLES {
        let (folder, package) = (repository.join("examples").join(name), format!("{out}/{name}.cindy"));
        watch(&folder);
        let bytes = alcove_store::pack(&folder).unwrap_or_else(|error| panic!("examples/{name}: {error}"));
        fs::write(&package, bytes).expect("OUT_DIR is writable");
        list += &format!("include_bytes!({package:?}),");
    }
    fs::write(format!("{out}/examples.rs"), format!("&[{list}]")).expect("OUT_DIR is writable");
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}
