use std::{fs, os::unix::fs::symlink, path::Path};

use alcove_worker::*;
use serde_json::json;

use crate::support::*;

/// Not a program at all, so its version can only come from the header.
fn install(prefix: &Path, major: u32) {
    for folder in ["bin", "include/node"] {
        fs::create_dir_all(prefix.join(folder)).unwrap();
    }
    fs::write(prefix.join("bin/node"), b"\x7fELF").unwrap();
    let header = format!(
        "#define NODE_MAJOR_VERSION {major}\n#define NODE_MINOR_VERSION 1\n#define NODE_PATCH_VERSION 2\n"
    );
    fs::write(prefix.join("include/node/node_version.h"), header).unwrap();
}

#[tokio::test]
async fn the_newest_is_found_unless_one_is_set() {
    let folder = folder();
    let (home, mut setup) = (folder.path(), setup(folder.path()));
    setup.environment.insert("PATH".into(), format!("{0}/shims:{0}/system/bin", home.display()));
    fs::create_dir(home.join("shims")).unwrap();
    let shim = home.join("shims/node");
    fs::write(&shim, "#!/bin/sh\necho v99.0.0\n").unwrap();
    assert_eq!(NodeBinary::find(None, &setup).await, Err(NoNode::NotFound));
    assert_eq!(NodeBinary::find(Some(&shim), &setup).await, Err(NoNode::NotNode(shim)));

    install(&home.join("system"), 9);
    let too_old = NodeBinary::find(None, &setup).await.unwrap_err().to_string();
    assert!(too_old.ends_with("is Node.js 9.1.2, and plugins need 20.0.0 or later."), "{too_old}");
    let prefixes = [
        ".nvm/versions/node/v20",
        ".local/share/fnm/node-versions/v22/installation",
        ".volta/tools/image/node/24",
    ];
    for (prefix, major) in prefixes.into_iter().zip([20, 22, 24]) {
        install(&home.join(prefix), major);
        assert_eq!(NodeBinary::find(None, &setup).await.unwrap().version().major, u64::from(major));
    }
    let set = home.join(prefixes[0]).join("bin/node");
    assert_eq!(NodeBinary::find(Some(&set), &setup).await.unwrap().path(), set);
}

#[tokio::test]
async fn a_node_in_the_home_folder_shows_nothing_beside_it() {
    let mut world = World::new().await;
    let (real, bin) = (world.spec.node.clone(), world.real_home.join("bin"));
    fs::create_dir(&bin).unwrap();
    fs::write(bin.join("canary"), "tweet").unwrap();
    let copy = bin.join("node");
    fs::hard_link(real.path(), &copy).or_else(|_| fs::copy(real.path(), &copy).map(drop)).unwrap();
    // For a Node that is linked against libraries of its own.
    let libraries = real.path().parent().unwrap().with_file_name("lib");
    symlink(&libraries, world.real_home.join("lib")).unwrap();
    world.spec.node = NodeBinary::find(Some(&copy), &setup(&world.real_home)).await.unwrap();
    assert_eq!(world.spec.node.version(), real.version());
    if !libraries
        .read_dir()
        .unwrap()
        .flatten()
        .any(|file| file.file_name().to_string_lossy().starts_with("libnode"))
    {
        world.start().check("read", json!(bin.join("canary")), "ENOENT").await;
    }
}

#[tokio::test]
async fn a_worker_that_needs_a_newer_node_is_explained() {
    let world = World::new().await;
    let message = json!({"method": "any", "entry": "needs-module.cjs"});
    let failure = world.start().send(message, Supplies::default()).await.unwrap_err();
    let is_old = *world.spec.node.version() < "22.13.0".parse().unwrap();
    assert_eq!(failure.message.contains("needs Node.js 22.13.0 or later"), is_old, "{failure}");
    assert_eq!(matches!(failure.withheld[..], [Withheld::NewerNode { .. }]), is_old);
}

#[tokio::test]
async fn a_node_that_has_gone_fails_to_start() {
    let mut world = World::new().await;
    install(&world.real_home, 20);
    let path = world.real_home.join("bin/node");
    world.spec.node = NodeBinary::find(Some(&path), &setup(&world.real_home)).await.unwrap();
    fs::remove_file(path).unwrap();
    let failure = world.start().call("instance", json!(null)).await.unwrap_err();
    assert!(
        failure.code == Code::ProcessStartFailed && failure.message.contains("node cannot be run"),
        "{failure:?}"
    );
}
