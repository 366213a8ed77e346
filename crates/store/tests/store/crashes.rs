//! Real child processes, killed or starved of disk in the middle of a change. Each is this binary again.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use alcove_store::{Profile, STEP_HOOK, StoreError};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use rustix::process::{Signal, getpid, kill_process};
use tempfile::TempDir;

use crate::cindy::{cindy_with, read};
use crate::fixtures::*;

/// Each action, and the state that it leaves, as [`state`] puts it. The last leaves what the first starts from.
const LIFE: [(&str, &str); 8] = [
    ("install", "version 1"),
    ("write", "version 1, with data"),
    ("update", "version 2, after 1, with data"),
    ("rollback", "version 1, after 2, with data"),
    ("repair", "version 1, after 2, with data"),
    ("uninstall", "absent"),
    ("import", "version 3, with data"),
    ("uninstall", "absent"),
];

fn before(step: usize) -> &'static str {
    LIFE[(step + LIFE.len() - 1) % LIFE.len()].1
}

fn act(profile: &Profile, step: usize, cindy: &Path) -> Result<(), StoreError> {
    let old = profile.receipt(&id("demo"))?;
    let new = match LIFE[step].0 {
        "install" => profile.install(&package(&version("1")), record(), None)?,
        "write" => return profile.write_kv(&id("demo"), b"{}"),
        "update" => profile.install(&package(&version("2")), record(), old.as_ref())?,
        "rollback" => {
            profile.install(&profile.previous_package(old.as_ref().unwrap())?, record(), old.as_ref())?
        }
        "repair" => profile.repair(old.as_ref().unwrap())?,
        "import" => profile.import(&read(cindy)?, record())?,
        _ => return profile.uninstall(&id("demo")),
    };
    profile.reconcile_skill_links([(&new, "notes")])?;
    profile.prune(&new)
}

/// Starts as the host does, asserts that what is there is whole and is all that is there, and names it.
fn state(profile: &Profile) -> String {
    profile.recover().unwrap();
    profile.reconcile_skill_links([]).unwrap();
    assert!(profile.recoverable().unwrap().is_empty());
    let mut files = files_under(profile.path());
    files.retain(|path| !path.starts_with("library/"));
    let Some(receipt) = profile.receipt(&id("demo")).unwrap() else {
        assert_eq!(files, [""; 0]);
        return "absent".into();
    };
    assert_eq!(profile.verify_afresh(&receipt).unwrap(), []);
    files.retain(|path| !path.starts_with("data/"));
    assert_eq!(files, files_of(&receipt));

    let number = |files: &std::collections::BTreeMap<String, alcove_store::FileDigest>| {
        let is = |text: &&str| files["skills/n/version"].sha256 == alcove_store::Sha256::of(text.as_bytes());
        ["1", "2", "3"].into_iter().find(is).unwrap()
    };
    let mut state = format!("version {}", number(&receipt.files));
    if receipt.previous_package_sha256.is_some() {
        state += &format!(", after {}", number(profile.previous_package(&receipt).unwrap().files()));
    }
    if profile.read_kv(&receipt.id).unwrap().is_some() {
        state += ", with data";
    }
    if state.starts_with("version 3") {
        assert_eq!(fs::read(profile.path().join("data/demo/fs/files/cache/a.txt")).unwrap(), b"a");
        assert_eq!(fs::read(profile.path().join("library/demo/files/essay.txt")).unwrap(), b"mine");
    }
    state
}

/// A folder with a state root and Cindy's data in it.
struct Place<P>(P);

impl<P: AsRef<Path>> Place<P> {
    fn new(folder: P) -> Self {
        cindy_with(&folder.as_ref().join("cindy"), &version("3"));
        Self(folder)
    }

    fn open(&self) -> Profile {
        open_root(self.0.as_ref().join("root")).profile("default").unwrap()
    }

    fn act(&self, profile: &Profile, step: usize) -> Result<(), StoreError> {
        act(profile, step, &self.0.as_ref().join("cindy"))
    }

    /// Starts afresh, and goes through the steps before this one.
    fn go_to(&self, step: usize) {
        let _ = fs::remove_dir_all(self.0.as_ref().join("root"));
        let profile = self.open();
        let from = (0..=step).rfind(|&step| before(step) == "absent").unwrap();
        (from..step).for_each(|step| self.act(&profile, step).unwrap());
    }
}

/// In memory where there is such a folder: a killed process loses nothing by that, and flushing costs nothing.
fn scratch() -> TempDir {
    TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap()
}

/// The arguments that run one test of this module.
fn again(test: &str) -> Vec<std::ffi::OsString> {
    vec![
        env::current_exe().unwrap().into(),
        "--exact".into(),
        format!("crashes::{test}").into(),
        "--nocapture".into(),
    ]
}

fn child(test: &str, place: &Path) -> Command {
    let words = again(test);
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).env("CRASH_PLACE", place).stdout(Stdio::piped());
    command
}

fn number(name: &str) -> usize {
    env::var(name).unwrap().parse().unwrap()
}

#[test]
fn a_kill_at_any_step_leaves_the_old_state_or_the_new() {
    static LEFT: AtomicUsize = AtomicUsize::new(0);
    if let Some(place) = env::var_os("CRASH_PLACE").map(Place) {
        let profile = place.open();
        LEFT.store(number("CRASH_AFTER"), SeqCst);
        STEP_HOOK.get_or_init(|| {
            || {
                if LEFT.fetch_sub(1, SeqCst) == 0 {
                    kill_process(getpid(), Signal::KILL).unwrap();
                }
            }
        });
        return place.act(&profile, number("CRASH_STEP")).unwrap();
    }
    let place = Place::new(scratch());
    for (step, (action, after)) in LIFE.into_iter().enumerate() {
        let mut seen = Vec::new();
        for kill_after in 0.. {
            place.go_to(step);
            let mut child = child("a_kill_at_any_step_leaves_the_old_state_or_the_new", place.0.path());
            let status =
                child.env("CRASH_STEP", step.to_string()).env("CRASH_AFTER", kill_after.to_string()).output();
            if status.as_ref().unwrap().status.success() {
                break;
            }
            assert_eq!(status.unwrap().status.signal(), Some(9), "{action}");
            seen.push(state(&place.open()));
        }
        assert_eq!(state(&place.open()), after);
        let mut expected = vec![before(step), after];
        seen.dedup();
        expected.dedup();
        assert_eq!(seen, expected, "{action}");
    }
}

#[test]
fn two_hundred_kills_at_random_each_leave_the_old_state_or_the_new() {
    if let Some(place) = env::var_os("CRASH_PLACE").map(Place) {
        let profile = place.open();
        for step in (0..LIFE.len()).cycle().skip(number("CRASH_STEP")).take(1000) {
            println!("\nstep {step}");
            place.act(&profile, step).unwrap();
        }
        return;
    }
    let place = Place::new(scratch());
    let began = Instant::now();
    (0..LIFE.len()).for_each(|step| place.act(&place.open(), step).unwrap());
    let spread = 0..=began.elapsed().as_micros() as u64 / 2;

    let (mut runner, mut step) = (TestRunner::deterministic(), 0);
    for _ in 0..200 {
        let mut command =
            child("two_hundred_kills_at_random_each_leave_the_old_state_or_the_new", place.0.path());
        let mut child = command.env("CRASH_STEP", step.to_string()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        let mut begun = lines.filter_map(|line| line.strip_prefix("step ")?.parse().ok());
        step = begun.next().unwrap();
        thread::sleep(Duration::from_micros(spread.new_tree(&mut runner).unwrap().current()));
        child.kill().unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(9));

        step = begun.last().unwrap_or(step);
        let found = state(&place.open());
        if found == LIFE[step].1 {
            step = (step + 1) % LIFE.len();
        } else {
            assert_eq!(found, before(step), "{}", LIFE[step].0);
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_disk_that_fills_at_any_point_leaves_the_old_state_or_the_new() {
    const PAGE: u64 = 4096;
    let Some(folder) = env::var_os("CRASH_PLACE") else {
        let folder = TempDir::new().unwrap();
        let mut bwrap = Command::new("bwrap");
        bwrap.args(["--dev-bind", "/", "/", "--size", "1048576", "--tmpfs"]).arg(folder.path());
        bwrap.args(again("a_disk_that_fills_at_any_point_leaves_the_old_state_or_the_new"));
        let output = bwrap.env("CRASH_PLACE", folder.path()).output().expect("bubblewrap is installed");
        let (stdout, stderr) =
            (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        return assert!(output.status.success() && stdout.contains("1 passed"), "{stdout}{stderr}");
    };
    let (place, filler) = (Place::new(&folder), Path::new(&folder).join("filler"));
    let leave_free = |pages: u64| {
        assert_eq!(fs::write(&filler, vec![1; 2 << 20]).unwrap_err().kind(), std::io::ErrorKind::StorageFull);
        let file = fs::File::options().write(true).open(&filler).unwrap();
        file.set_len(file.metadata().unwrap().len() - pages * PAGE).unwrap();
    };
    for (step, (action, after)) in LIFE.into_iter().enumerate() {
        for pages in 0.. {
            place.go_to(step);
            let profile = place.open();
            leave_free(pages);
            let outcome = place.act(&profile, step);
            assert_eq!(state(&profile), if outcome.is_ok() { after } else { before(step) }, "{action}");
            fs::remove_file(&filler).unwrap();
            match outcome {
                Err(StoreError::Io { source, .. }) => {
                    assert_eq!(source.kind(), std::io::ErrorKind::StorageFull)
                }
                outcome => {
                    outcome.unwrap();
                    assert_eq!(pages == 0, action == "uninstall");
                    break;
                }
            }
        }
    }

    place.go_to(1);
    let profile = place.open();
    leave_free(0);
    profile.disable(&id("demo")).unwrap();
    assert!(!profile.receipt(&id("demo")).unwrap().unwrap().enabled);
}
