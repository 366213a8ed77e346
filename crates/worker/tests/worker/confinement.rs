use std::{fs, os::unix::fs::symlink};

use alcove_worker::{Access::*, *};
use serde_json::json;
use tokio::net::UnixListener;

use crate::support::*;

#[tokio::test]
async fn files_outside_need_a_grant() {
    let world = World::new().await;
    let (canary, new) = (world.real_home.join("canary"), world.real_home.join("new"));
    fs::write(&canary, "tweet").unwrap();
    for (mode, read, write) in [
        (Mode::Isolated(vec![]), "ENOENT", "EROFS"),
        (granted(&world.real_home, Read), "tweet", "EROFS"),
        (granted(&world.real_home, Write), "tweet", "written"),
        (Mode::Trusted, "tweet", "written"),
    ] {
        let plugin = world.start_in(mode);
        plugin.check("read", json!(canary), read).await;
        plugin.check("write", json!(new), write).await;
        assert_eq!(fs::remove_file(&new).is_ok(), write == "written");
    }
}

#[tokio::test]
async fn no_grant_shows_the_state_root_or_reaches_a_socket() {
    // The second is under /tmp, where a worker may otherwise use sockets.
    for folder in [folder(), tempfile::tempdir_in("/tmp").unwrap()] {
        let world = World::within(folder).await;
        let (receipt, socket) = (world.state.join("receipt"), world.real_home.join("bus"));
        fs::write(&receipt, "grants").unwrap();
        let listener = UnixListener::bind(&socket).unwrap();
        tokio::spawn(async move {
            loop {
                answer(listener.accept().await.unwrap().0).await.unwrap();
            }
        });
        let trusted = world.start_in(Mode::Trusted);
        trusted.check("read", json!(receipt), "grants").await;
        trusted.check("unix", json!(socket), "/hello").await;
        world.start().check("unix", json!(socket), "ENOENT").await;

        let plugin = world.start_in(granted(&world.real_home, Write));
        let by_landlock = world.runtime.sandbox().await.unwrap().landlock >= Some(9);
        plugin.check("unix", json!(socket), if by_landlock { "EACCES" } else { "EPERM" }).await;
        plugin.check("read", json!(receipt), "ENOENT").await;
        plugin.check("write", json!(receipt), "EROFS").await;
        plugin
            .check("rename", json!([world.real_home.join("data"), world.real_home.join("aside")]), "EBUSY")
            .await;
    }
}

#[tokio::test]
async fn a_grant_that_cannot_be_honoured_is_skipped() {
    let world = World::new().await;
    let [private, link, gone] = ["private", "link", "gone"].map(|name| world.real_home.join(name));
    fs::create_dir(&private).unwrap();
    fs::write(private.join("key"), "key").unwrap();
    symlink(&private, &link).unwrap();
    let mounts = [&link, &gone, &world.state].map(|path| Mount { path: path.clone(), access: Read });
    world.start_in(Mode::Isolated(mounts.into())).check("read", json!(link.join("key")), "ENOENT").await;
    assert_eq!(world.host.count(|event| matches!(event, Event::MountSkipped { .. })), 3);
}

#[tokio::test]
async fn home_lasts_temp_does_not_and_content_is_read_only() {
    let mut world = World::new().await;
    world.spec.limits.temp_bytes = 1 << 20;
    let (plugin, note) = (world.start(), json!(world.spec.home.join("note")));
    plugin.check("write", note.clone(), "written").await;
    plugin.check("write", json!(world.spec.content.join("worker.cjs")), "EROFS").await;
    plugin.check("write", json!("/dev/file"), "EROFS").await;
    plugin.check("fill", json!(["/tmp/file", 1000]), "written").await;
    plugin.check("fill", json!(["/tmp/file", 2 << 20]), "ENOSPC").await;
    assert_eq!(plugin.call("ownUnix", json!(world.spec.home.join("s"))).await.unwrap(), "own");
    plugin.workers.stop().await;
    plugin.check("read", note, "written").await;
    plugin.check("list", json!("/tmp"), json!([])).await;
}

#[tokio::test]
async fn every_layer_is_in_force() {
    let world = World::new().await;
    let plugin = world.start();
    let status = json!("grep -E '^(CapEff|NoNewPrivs|Seccomp):' /proc/self/status");
    plugin.check("shell", status, "CapEff:\t0000000000000000\nNoNewPrivs:\t1\nSeccomp:\t2\n").await;
    let unshare = json!("unshare --user true 2>&1 || true");
    world.start_in(Mode::Trusted).check("shell", unshare.clone(), "").await;
    plugin.check("shell", unshare, "unshare: unshare failed: Operation not permitted\n").await;
    plugin.check("read", json!(format!("/proc/{}/cmdline", std::process::id())), "ENOENT").await;
    // The root folder is mounted, so only Landlock can refuse to list it.
    if world.runtime.sandbox().await.unwrap().landlock.is_some() {
        plugin.check("list", json!("/"), "EACCES").await;
    }
}

#[tokio::test]
async fn a_failure_says_what_was_withheld() {
    let world = World::new().await;
    let (plugin, path) = (world.start(), world.real_home.join("notes"));
    let at = |access| vec![Withheld::Path { path: path.clone(), access }];
    let program = vec![Withheld::Program("absent-tool".into())];
    for (method, params, expected) in [
        ("reworded", json!(["read", path]), at(Read)),
        ("reworded", json!(["list", path]), at(Read)),
        ("reworded", json!(["write", path]), at(Write)),
        ("reworded", json!(["run", "absent-tool"]), program.clone()),
        (
            "reworded",
            json!(["fetch", "https://a.test"]),
            vec![Withheld::Connection { host: "a.test".into(), port: 443 }],
        ),
        ("shell", json!(format!("cat {}", path.display())), at(Read)),
        ("shell", json!("absent-tool"), program),
        ("read", json!(world.spec.home.join("simply-missing")), vec![]),
    ] {
        assert_eq!(plugin.call(method, params.clone()).await.unwrap_err().withheld, expected, "{params}");
    }
    assert_eq!(world.host.count(|event| matches!(event, Event::Withheld(_))), 4);
}

#[tokio::test]
async fn without_a_sandbox_only_trusted_workers_run() {
    let mut world = World::new().await;
    let mut setup = setup(&world.real_home);
    setup.environment.insert("PATH".into(), world.real_home.to_str().unwrap().into());
    world.runtime = Runtime::new(setup).unwrap().into();
    let failure = world.start().call("instance", json!(null)).await.unwrap_err();
    assert_eq!(failure.cause, Some(Cause::NoSandbox(NoSandbox::NotInstalled)));
    assert!(world.start_in(Mode::Trusted).get("instance").await.is_string());

    symlink("/bin/false", world.real_home.join("bwrap")).unwrap();
    assert!(matches!(world.runtime.sandbox().await, Err(NoSandbox::Failed(_))));
}
