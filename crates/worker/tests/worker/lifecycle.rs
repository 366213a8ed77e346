use std::{collections::HashSet, env, fs, process::Stdio};

use alcove_contract::Launch;
use alcove_worker::{State::*, *};
use serde_json::json;

use crate::support::*;

fn modes() -> [Mode; 2] {
    [Mode::Isolated(vec![]), Mode::Trusted]
}

#[tokio::test]
async fn it_sleeps_and_wakes_fifty_times_with_requests_arriving_during_the_stop() {
    let mut world = World::new().await;
    world.spec.declared.idle_timeout_seconds = 0;
    let (plugin, mut instances) = (world.start(), HashSet::new());
    for cycle in 1..=50 {
        let (_, instance, received) =
            tokio::join!(biased; plugin.get("slowTerm"), plugin.get("instance"), plugin.get("received"));
        assert!(received.as_array().unwrap().len() <= 3, "a request was replayed: {received}");
        assert!(instances.insert(instance.to_string()));
        until(|| world.host.notified("ending") == cycle).await;
    }
    until(|| !plugin.workers.is_running()).await;
    assert_eq!(world.host.states(), [Starting, Running, Stopped].repeat(50));
    assert_eq!(processes_in(&world.state), 0);
}

#[tokio::test]
async fn a_resident_worker_or_one_with_a_child_is_never_idle() {
    let mut world = World::new().await;
    world.spec.declared.idle_timeout_seconds = 0;
    let parent = world.start();
    let (_, first) = tokio::join!(parent.get("keepChild"), parent.get("instance"));
    world.spec.declared.lifecycle = Launch::Resident;
    let resident = world.start();
    until(|| world.host.states() == [Starting, Running].repeat(2)).await;
    assert_eq!(resident.get("instance").await, resident.get("instance").await);
    assert_eq!(parent.get("instance").await, first);
}

#[tokio::test]
async fn three_crashes_open_the_breaker() {
    let world = World::new().await;
    let plugin = world.start();
    for _ in 0..3 {
        assert!(!plugin.workers.is_breaker_open());
        assert_eq!(plugin.call("exit", json!(1)).await.unwrap_err().code, Code::ProcessExited);
    }
    assert_eq!(plugin.call("instance", json!(null)).await.unwrap_err().cause, Some(Cause::BreakerOpen));
    assert_eq!(world.host.states(), [Starting, Running, Crashed].repeat(3));
    assert_eq!(world.host.count(|event| matches!(event, Event::BreakerOpened)), 1);
}

#[tokio::test]
async fn a_new_mount_waits_for_requests_and_a_revoked_one_does_not() {
    let world = World::new().await;
    let (plugin, canary) = (world.start(), world.real_home.join("canary"));
    fs::write(&canary, "tweet").unwrap();
    let first = plugin.get("instance").await;
    plugin.workers.reconfigure(world.spec.clone());
    let grant = async {
        until(|| world.host.notified("hanging") == 1).await;
        plugin.workers.reconfigure(Spec { mode: granted(&canary, Access::Read), ..world.spec.clone() });
        fs::write(world.spec.home.join("go"), "").unwrap();
        plugin.check("read", json!(canary), "tweet").await;
    };
    assert_eq!(tokio::join!(plugin.call("untilFile", json!("go")), grant).0.unwrap(), first);

    let revoke = async {
        until(|| world.host.notified("hanging") == 2).await;
        plugin.workers.reconfigure(world.spec.clone());
        plugin.check("read", json!(canary), "ENOENT").await;
    };
    assert_eq!(
        tokio::join!(plugin.call("hang", json!(null)), revoke).0.unwrap_err().message,
        "The worker was stopped."
    );
}

#[tokio::test]
async fn a_flood_stops_that_worker_only() {
    let mut world = World::new().await;
    world.spec.limits =
        Limits { memory_bytes: 96 << 20, processes: 8, output_bytes: 64 << 10, ..<_>::default() };
    for mode in modes() {
        let bystander = world.start_in(mode.clone());
        let first = bystander.get("instance").await;
        for (method, amount, cause) in [
            ("useMemory", 128, Cause::Memory(96 << 20)),
            ("useMemoryInChild", 128, Cause::Memory(96 << 20)),
            ("useProcesses", 12, Cause::Processes(8)),
            ("useStdout", 1000, Cause::Output(64 << 10)),
            ("useStderr", 1 << 20, Cause::Output(64 << 10)),
        ] {
            let failure = world.start_in(mode.clone()).call(method, json!(amount)).await.unwrap_err();
            assert_eq!(failure.cause, Some(cause), "{method}: {failure}");
        }
        assert_eq!(bystander.get("instance").await, first);
    }
}

/// A child, and an orphan in a session of its own that ignores SIGTERM.
async fn start_family(world: &World, mode: Mode) -> Plugin {
    let plugin = world.start_in(mode);
    tokio::join!(plugin.get("keepChild"), plugin.get("daemon"));
    assert!(processes_in(&world.state) >= 4);
    plugin
}

#[tokio::test]
async fn nothing_survives_a_stop_a_crash_or_a_drop() {
    let world = World::new().await;
    for mode in modes() {
        let plugin = start_family(&world, mode.clone()).await;
        plugin.get("ignoreTerm").await;
        plugin.workers.close().await;
        assert_eq!(processes_in(&world.state), 0);
        assert_eq!(plugin.call("instance", json!(null)).await.unwrap_err().code, Code::PermissionDenied);

        start_family(&world, mode.clone()).await.call("exit", json!(1)).await.unwrap_err();
        assert_eq!(processes_in(&world.state), 0);

        drop(start_family(&world, mode).await);
        until(|| processes_in(&world.state) == 0).await;
    }
}

/// Runs itself again as the host that is killed.
#[tokio::test]
async fn nothing_survives_the_host() {
    const FOLDER: &str = "HOST_TO_KILL";
    if let Some(folder) = env::var_os(FOLDER) {
        let mut plugins = Vec::new();
        for mode in modes() {
            let world = World::within(tempfile::tempdir_in(&folder).unwrap()).await;
            plugins.push((start_family(&world, mode).await, world));
        }
        fs::write(std::path::Path::new(&folder).join("ready"), "").unwrap();
        return until(|| false).await;
    }
    let folder = folder();
    let mut host = tokio::process::Command::new(env::current_exe().unwrap());
    host.arg("nothing_survives_the_host").env(FOLDER, folder.path()).stdout(Stdio::null());
    let mut host = host.kill_on_drop(true).spawn().unwrap();
    until(|| folder.path().join("ready").exists()).await;
    assert!(processes_in(folder.path()) >= 8);
    host.kill().await.unwrap();
    until(|| processes_in(folder.path()) == 0).await;
}
