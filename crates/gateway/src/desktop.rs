//! The desktop's environment, for a host that is started from outside it.
//!
//! MCP clients pass on little more than `HOME` and `PATH`. Without the rest, a host has no window to ask in,
//! no keychain and no proxy.

use std::{
    collections::BTreeMap, env, fs, io, os::unix::fs::FileTypeExt, path::Path, process::Stdio, time::Duration,
};

use serde::{Deserialize, Serialize};
use tokio::{process::Command, time::timeout};

pub(crate) type Variables = BTreeMap<String, String>;

const FILE_NAME: &str = "desktop-environment.json";
const MANAGER_TIME: Duration = Duration::from_secs(1);
const X11_SOCKETS: &str = "/tmp/.X11-unix";

const DISPLAYS: [&str; 2] = ["DISPLAY", "WAYLAND_DISPLAY"];
const X_AUTHORITY: &str = "XAUTHORITY";
const BUS: &str = "DBUS_SESSION_BUS_ADDRESS";
const RUNTIME_DIR: &str = "XDG_RUNTIME_DIR";
const PROXIES: [&str; 6] =
    ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"];
const PROXY_EXCEPTIONS: [&str; 2] = ["NO_PROXY", "no_proxy"];

#[derive(Serialize, Deserialize)]
struct Saved {
    version: u32,
    variables: Variables,
}

/// Whether this process was given a display.
pub fn has_display() -> bool {
    has_any(&own(), &DISPLAYS)
}

/// Records this process's desktop for later background starts. For desktop launches only.
pub fn save_environment(root: &Path) -> io::Result<()> {
    save(root, own())
}

/// The variables that this process lacks and a host needs.
pub(crate) async fn missing_environment(root: &Path) -> Variables {
    let own = own();
    let sources = [from_service_manager(&own).await.unwrap_or_default(), load(root).unwrap_or_default()];
    fill(&own, sources.map(|source| drop_stale(source, &own, Path::new(X11_SOCKETS))))
}

fn own() -> Variables {
    wanted(env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())))
}

fn wanted(variables: impl IntoIterator<Item = (String, String)>) -> Variables {
    let is_wanted = |name: &str| {
        let others = [X_AUTHORITY, BUS, "SSL_CERT_FILE", "SSL_CERT_DIR", "LANG", "LANGUAGE"];
        [&DISPLAYS[..], &PROXIES, &PROXY_EXCEPTIONS, &others].iter().any(|names| names.contains(&name))
            || name.starts_with("LC_")
            // An activation token is good for one launch.
            || (name.starts_with("XDG_") && name != "XDG_ACTIVATION_TOKEN")
    };
    variables.into_iter().filter(|(name, value)| is_wanted(name) && !value.is_empty()).collect()
}

fn has_any(variables: &Variables, names: &[&str]) -> bool {
    names.iter().any(|name| variables.contains_key(*name))
}

/// Takes each missing variable from the first source that has it. A display and a proxy come whole from one place.
fn fill(own: &Variables, sources: impl IntoIterator<Item = Variables>) -> Variables {
    let mut all = own.clone();
    for source in sources {
        let mut settled = Vec::new();
        if has_any(&all, &DISPLAYS) {
            settled.extend(DISPLAYS);
            if all.get("DISPLAY") != source.get("DISPLAY") {
                settled.push(X_AUTHORITY);
            }
        }
        if has_any(&all, &PROXIES) || !has_any(&source, &PROXIES) {
            settled.extend(PROXIES.iter().chain(&PROXY_EXCEPTIONS));
        }
        for (name, value) in source.into_iter().filter(|(name, _)| !settled.contains(&name.as_str())) {
            all.entry(name).or_insert(value);
        }
    }
    all.retain(|name, _| !own.contains_key(name));
    all
}

fn save(root: &Path, mut variables: Variables) -> io::Result<()> {
    for (_, url) in variables.iter_mut().filter(|(name, _)| PROXIES.contains(&name.as_str())) {
        *url = without_credentials(url);
    }
    // A temporary file starts as 0600.
    let mut file = tempfile::NamedTempFile::new_in(root)?;
    io::Write::write_all(&mut file, &serde_json::to_vec_pretty(&Saved { version: 1, variables })?)?;
    file.persist(root.join(FILE_NAME))?;
    Ok(())
}

fn load(root: &Path) -> Option<Variables> {
    let saved: Saved = serde_json::from_slice(&fs::read(root.join(FILE_NAME)).ok()?).ok()?;
    Some(wanted(saved.variables))
}

/// The proxy's address stays, so that requests are refused by it rather than sent around it.
fn without_credentials(url: &str) -> String {
    let scheme_end = url.find("://").filter(|&end| url[..end].chars().all(|c| c.is_ascii_alphanumeric()));
    let (scheme, rest) = url.split_at(scheme_end.map_or(0, |end| end + "://".len()));
    let address = rest.rsplit_once('@').map_or(rest, |(_, address)| address);
    format!("{scheme}{}", address.split(['/', '?', '#']).next().unwrap_or(address))
}

async fn from_service_manager(own: &Variables) -> Option<Variables> {
    let usual = format!("/run/user/{}", rustix::process::geteuid().as_raw());
    let output = Command::new("systemctl")
        .args(["--user", "show-environment"])
        .env(RUNTIME_DIR, own.get(RUNTIME_DIR).unwrap_or(&usual))
        .stdin(Stdio::null())
        .kill_on_drop(true)
        .output();
    let output = timeout(MANAGER_TIME, output).await.ok()?.ok()?;
    output.status.success().then(|| parse_listing(&String::from_utf8_lossy(&output.stdout)))
}

/// Reads `NAME=value` lines. A value with special characters comes as `$'…'`, with `\` before `'` and `\`.
fn parse_listing(listing: &str) -> Variables {
    let unquote = |value: &str| match value.strip_prefix("$'").and_then(|rest| rest.strip_suffix('\'')) {
        Some(quoted) => {
            quoted.split(r"\\").map(|part| part.replace(r"\'", "'")).collect::<Vec<_>>().join(r"\")
        }
        None => value.to_owned(),
    };
    let pairs = listing.lines().filter_map(|line| line.split_once('='));
    wanted(pairs.map(|(name, value)| (name.to_owned(), unquote(value))))
}

/// Leaves out whatever belonged to a session that has ended. What cannot be checked counts as ended.
fn drop_stale(mut source: Variables, own: &Variables, x11_sockets: &Path) -> Variables {
    let runtime_dir = own.get(RUNTIME_DIR).or(source.get(RUNTIME_DIR)).cloned().unwrap_or_default();
    source.retain(|name, value| match name.as_str() {
        "DISPLAY" => value
            .strip_prefix(':')
            .and_then(|display| display.split('.').next())
            .is_some_and(|number| is_socket(&x11_sockets.join(format!("X{number}")))),
        "WAYLAND_DISPLAY" => is_socket(&Path::new(&runtime_dir).join(value)),
        BUS => value.split(';').any(bus_is_there),
        X_AUTHORITY | RUNTIME_DIR => Path::new(value).exists(),
        _ => true,
    });
    if !source.contains_key("DISPLAY") {
        source.remove(X_AUTHORITY);
    }
    source
}

fn bus_is_there(address: &str) -> bool {
    let mut fields = address.strip_prefix("unix:").unwrap_or_default().split(',');
    fields.any(|field| match field.split_once('=') {
        Some(("path", path)) => is_socket(Path::new(path)),
        Some(("abstract", name)) => fs::read_to_string("/proc/net/unix")
            .is_ok_and(|sockets| sockets.lines().any(|line| line.ends_with(&format!(" @{name}")))),
        _ => false,
    })
}

fn is_socket(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| metadata.file_type().is_socket())
}

#[cfg(test)]
mod tests;
