use std::{
    fs,
    io::Write,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::Value;

/// A home folder, with only `alcove` and the mocks on its `PATH`.
pub struct Machine(tempfile::TempDir);

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Machine {
    pub fn new() -> Self {
        let machine = Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        fs::create_dir(machine.path("bin")).unwrap();
        // Links, because a program that was just written cannot run while another test is forking.
        fs::hard_link(env!("CARGO_BIN_EXE_alcove"), machine.path("bin/alcove")).unwrap();
        for mock in ["alcove-app", "systemctl"] {
            let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/mocks").join(mock);
            symlink(source, machine.path("bin").join(mock)).unwrap();
        }
        machine
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&self, name: &str, content: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(self.path("bin/alcove"));
        command.args(line.split_whitespace()).current_dir(self.0.path()).env_clear();
        command.env("HOME", self.0.path()).env("PATH", self.path("bin")).env("ALCOVE_HOME", "root");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        run(&mut self.command(line), b"")
    }
}

pub fn run(command: &mut Command, stdin: &[u8]) -> Ran {
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(stdin).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{}{}", self.stdout, self.stderr))
    }

    #[track_caller]
    pub fn assert_failure(&self, status: i32, code: &str, words: &str) {
        let json = self.json();
        assert_eq!(
            (self.status, &json["ok"], &json["errorCode"]),
            (status, &false.into(), &code.into()),
            "{json}"
        );
        assert!(json["message"].as_str().unwrap().contains(words), "{json}");
    }
}
