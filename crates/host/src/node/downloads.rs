//! `cindy.downloads`: large public files for a worker, verified by hash and kept in a cache that it can read.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use alcove_egress::{HttpsUrl, Method, Request};
use alcove_store::Sha256;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::Digest;
use tempfile::NamedTempFile;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::EXECUTE;
use crate::{
    Delivery, Host, Page, blocking,
    bridge::Denial,
    network::{Occasion, PluginPolicy, drain, explain, unwritten},
    plugin::Plugin,
};

const MAX_FILE_BYTES: u64 = 8 << 30;
const MAX_CACHE_BYTES: u64 = 16 << 30;
const TIME_LIMIT: Duration = Duration::from_secs(2 * 60 * 60);
const PROGRESS_GAP: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Downloads {
    /// By the plugin's own id for each.
    running: Mutex<HashMap<String, CancellationToken>>,
    /// One at a time, so that the cache's size is known when room is made.
    turn: tokio::sync::Mutex<()>,
    tokens: Mutex<HashMap<PathBuf, String>>,
}

impl Downloads {
    pub fn file(&self, token: &str) -> Option<PathBuf> {
        self.tokens
            .lock()
            .iter()
            .find(|(file, own)| *own == token && file.exists())
            .map(|(file, _)| file.clone())
    }
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Order {
    Start(Wanted),
    Cancel { id: String },
}

#[derive(Deserialize)]
struct Wanted {
    id: String,
    url: String,
    sha256: Sha256,
    bytes: Option<u64>,
}

/// Only a plugin that declares hosts can download.
pub(super) fn folder(host: &Host, plugin: &Plugin) -> Option<PathBuf> {
    let declares_hosts = !plugin.manifest().network.hosts.is_empty();
    declares_hosts.then(|| host.profile.data_folder(plugin.id()).join("downloads"))
}

pub(crate) async fn download(page: Arc<Page>, json: String) -> Result<Value, Denial> {
    let plugin = page.host.permit(page.caller(), EXECUTE).map_err(Denial::plain)?;
    let running = &plugin.live.node.downloads.running;
    let order = serde_json::from_str(&json)
        .map_err(|error| Denial::plain(format!("The request is malformed: {error}.")))?;
    let wanted = match order {
        Order::Cancel { id } => {
            return Ok(json!({"cancelled": running.lock().remove(&id).map(|stop| stop.cancel()).is_some()}));
        }
        Order::Start(wanted) => wanted,
    };
    let stop = CancellationToken::new();
    {
        let mut running = running.lock();
        running.retain(|_, stop| !stop.is_cancelled());
        if running.contains_key(&wanted.id) {
            return Err(Denial::plain("A download with that id is running."));
        }
        running.insert(wanted.id.clone(), stop.clone());
    }
    let _ended = stop.clone().drop_guard();
    let progress = Progress { page: page.clone(), id: wanted.id.clone() };
    progress.report("queued", json!({}));
    let Some(outcome) = stop.run_until_cancelled(obtain(&plugin, &wanted, &progress)).await else {
        progress.report("cancelled", json!({}));
        return Err(Denial::plain("The download was cancelled."));
    };
    let (file, bytes, from_cache) = outcome.inspect_err(|_| progress.report("failed", json!({})))?;
    progress.report("completed", json!({"loaded": bytes, "total": bytes, "fromCache": from_cache}));
    let token = plugin
        .live
        .node
        .downloads
        .tokens
        .lock()
        .entry(file)
        .or_insert_with(|| Uuid::new_v4().to_string())
        .clone();
    Ok(json!({"token": token, "bytes": bytes, "sha256": wanted.sha256, "fromCache": from_cache}))
}

/// The verified file, its size, and whether it was there already.
async fn obtain(
    plugin: &Plugin,
    wanted: &Wanted,
    progress: &Progress,
) -> Result<(PathBuf, u64, bool), Denial> {
    let host = &progress.page.host;
    let url = HttpsUrl::parse(&wanted.url).map_err(Denial::plain)?;
    let most = wanted.bytes.unwrap_or(MAX_FILE_BYTES);
    if most > MAX_FILE_BYTES {
        return Err(Denial::plain(format!("A download can be {} GiB at most.", MAX_FILE_BYTES >> 30)));
    }
    let cache = folder(host, plugin).ok_or_else(|| Denial::plain("A download needs network.hosts."))?;
    let file = cache.join(wanted.sha256.to_string());
    let cached = || touch(&file).ok().filter(|&bytes| wanted.bytes.is_none_or(|wanted| wanted == bytes));
    let _turn = match cached() {
        Some(_) => None,
        None => Some(plugin.live.node.downloads.turn.lock().await),
    };
    if let Some(bytes) = cached() {
        return Ok((file, bytes, true));
    }

    let mut request = Request::new(Method::GET, url);
    (request.timeout, request.max_bytes) = (TIME_LIMIT, most);
    let policy = PluginPolicy::new(host, plugin, Occasion::Autonomous);
    let mut response =
        host.egress.send(request, &policy).await.map_err(|error| explain(host, plugin, error))?;
    policy.note("GET", Some(response.status().as_u16()));
    if !response.status().is_success() {
        return Err(Denial::plain(format!("The server answered {}.", response.status().as_u16())));
    }
    let partial = blocking(move || make_room(&cache, most).and_then(|()| NamedTempFile::new_in(&cache)))
        .await
        .map_err(|error| unwritten(&progress.page, error))?;
    let started = Instant::now();
    let sink = Sink {
        partial,
        hasher: Default::default(),
        loaded: 0,
        total: wanted.bytes,
        progress: progress.clone(),
        started,
        reported: started,
    };
    let Sink { partial, hasher, loaded, .. } = tokio::select! {
        sink = drain(&progress.page, &mut response, Vec::new(), sink) => sink?,
        refusal = policy.revoked() => return Err(Denial::plain(refusal)),
    };
    progress.report("verifying", json!({"loaded": loaded}));
    if hex::encode(hasher.finalize()) != wanted.sha256.to_string()
        || wanted.bytes.is_some_and(|bytes| bytes != loaded)
    {
        return Err(Denial::plain("The file does not have the SHA-256 and size that were asked for."));
    }
    let kept = file.clone();
    blocking(move || partial.as_file().sync_all().and_then(|()| Ok(partial.persist(kept)?)))
        .await
        .map_err(|error| unwritten(&progress.page, error))?;
    Ok((file, loaded, false))
}

/// Marks a cached file as just used, and gives its size.
fn touch(path: &Path) -> io::Result<u64> {
    let file = File::open(path)?;
    file.set_modified(SystemTime::now())?;
    Ok(file.metadata()?.len())
}

/// Removes what a crash left half written, and the files used longest ago until `bytes` more will fit.
fn make_room(cache: &Path, bytes: u64) -> io::Result<()> {
    fs::create_dir_all(cache)?;
    let mut files = Vec::new();
    for entry in fs::read_dir(cache)? {
        let (entry, metadata) = entry.and_then(|entry| entry.metadata().map(|metadata| (entry, metadata)))?;
        match entry.file_name().to_string_lossy().parse::<Sha256>() {
            Ok(_) => files.push((metadata.modified()?, metadata.len(), entry.path())),
            Err(_) => fs::remove_file(entry.path())?,
        }
    }
    files.sort();
    let mut used: u64 = files.iter().map(|(_, bytes, _)| bytes).sum();
    for (_, size, path) in files {
        if used + bytes > MAX_CACHE_BYTES {
            fs::remove_file(path)?;
            used -= size;
        }
    }
    Ok(())
}

#[derive(Clone)]
struct Progress {
    page: Arc<Page>,
    id: String,
}

impl Progress {
    fn report(&self, phase: &str, mut data: Value) {
        (data["id"], data["phase"]) = (json!(self.id), json!(phase));
        let event = json!({"type": "event", "name": "download-progress", "data": data});
        self.page.deliver(Delivery::Message(event.to_string()));
    }
}

struct Sink {
    partial: NamedTempFile,
    hasher: sha2::Sha256,
    loaded: u64,
    total: Option<u64>,
    progress: Progress,
    started: Instant,
    reported: Instant,
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.partial.write_all(bytes)?;
        self.hasher.update(bytes);
        let is_first = self.loaded == 0;
        self.loaded += bytes.len() as u64;
        if is_first || self.reported.elapsed() >= PROGRESS_GAP {
            self.reported = Instant::now();
            let speed = (self.loaded as f64 / self.started.elapsed().as_secs_f64()) as u64;
            let mut data = json!({"loaded": self.loaded, "speedBps": speed});
            if let Some(total) = self.total {
                data["total"] = json!(total);
            }
            self.progress.report("downloading", data);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.partial.flush()
    }
}
