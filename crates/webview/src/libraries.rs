//! The two libraries that Alcove has web processes load. Each sandbox sees them, so they are not in the state root.

use std::{
    env,
    ffi::CString,
    fs,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    io::{self, Write},
    os::unix::{ffi::OsStringExt, fs::symlink},
    path::{Path, PathBuf},
};

const EXTENSION: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/extension.so"));
const VOICES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/voices.so"));
/// Those that `voices/lib.rs` stands in for.
const VOICE_NAMES: [&str; 5] = ["cmu_grapheme_lex", "cmu_time_awb", "cmu_us_awb", "cmu_us_rms", "cmu_us_slt"];

pub fn cache_folder() -> PathBuf {
    gtk::glib::user_cache_dir().join("alcove")
}

/// Another version of Alcove may be running too.
fn folder_for(name: &str, library: &[u8]) -> PathBuf {
    let version = BuildHasherDefault::<DefaultHasher>::default().hash_one(library);
    cache_folder().join(format!("{name}-{version:x}"))
}

pub fn extension_folder() -> PathBuf {
    folder_for("extension", EXTENSION)
}

/// Call for each partition, since a cache may be emptied at any time.
pub fn install_extension(folder: &Path) -> io::Result<()> {
    install(folder, "relay.so", EXTENSION)
}

/// Gives the stand-in's folder, and the `LD_LIBRARY_PATH` under which it is found before the voices.
pub fn install_voices() -> Option<(CString, CString)> {
    let folder = folder_for("voices", VOICES);
    install(&folder, "voices.so", VOICES).ok()?;
    for name in VOICE_NAMES {
        // A link that is missing costs only memory.
        _ = symlink("voices.so", folder.join(format!("libflite_{name}.so.1")));
    }
    // A library that the loader finds but may not run would keep every page from starting.
    let may_run = !rustix::fs::statvfs(&folder).ok()?.f_flag.contains(rustix::fs::StatVfsMountFlags::NOEXEC);
    let users = env::var_os("LD_LIBRARY_PATH").filter(|path| !path.is_empty());
    let path = env::join_paths(users.iter().flat_map(env::split_paths).chain([folder.clone()])).ok()?;
    let [folder, path] = [folder.into_os_string(), path].map(|text| CString::new(text.into_vec()).ok());
    folder.zip(path).filter(|_| may_run)
}

fn install(folder: &Path, name: &str, library: &[u8]) -> io::Result<()> {
    let path = folder.join(name);
    if fs::read(&path).is_ok_and(|present| present == library) {
        return Ok(());
    }
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(library)?;
    Ok(file.persist(path).map(drop)?)
}
