//! Compiles the libraries for web processes, which this one embeds so that there is no file to ship or to find.

use std::{env, path::Path, process::Command};

fn main() {
    let variable = |name| env::var(name).expect("cargo sets this for build scripts");
    for library in ["extension", "voices"] {
        println!("cargo::rerun-if-changed={library}");
        if variable("CARGO_CFG_TARGET_OS") != "linux" {
            continue;
        }
        let status = Command::new(variable("RUSTC"))
            .arg(format!("{library}/lib.rs"))
            .args(["--crate-type=cdylib", "--edition=2024", "--target", &variable("TARGET")])
            .args(["-Copt-level=2", "-Clto", "-Cpanic=abort", "-Cstrip=symbols"])
            .args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")))
            .arg("-o")
            .arg(Path::new(&variable("OUT_DIR")).join(format!("{library}.so")))
            .status()
            .expect("rustc runs");
        assert!(status.success(), "{library} did not compile");
    }
}
