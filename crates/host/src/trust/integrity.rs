//! Notices when a plugin's files or receipt change on disk, and stops the plugin until it is repaired.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use alcove_api::{Failure, FileChange};
use alcove_contract::{PluginId, text};
use alcove_store::{Change, Part, StoreError};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::Mutex;
use tokio::sync::mpsc;

use crate::{Host, blocking, failure::FromStore, gate::Reason, plugin::Plugin};

/// Lets a burst of writes end, so that it costs one check.
const SETTLE_TIME: Duration = Duration::from_millis(50);
/// Hashing every kept package would slow each start, and nothing runs from one.
const PACKAGES_DELAY: Duration = Duration::from_secs(2);
const MAX_CHANGES_KEPT: usize = 100;
const ALL_PARTS: &[Part] = &[Part::Content, Part::Skills, Part::Package];

#[derive(Default)]
pub(crate) struct Watcher(Mutex<Option<RecommendedWatcher>>);

impl Plugin {
    /// A damaged copy of the package is worth repairing, but nothing runs from it.
    pub fn has_changed(&self) -> bool {
        self.changes.lock().iter().any(|change| change.part != Part::Package)
    }

    pub fn changes(&self) -> Vec<FileChange> {
        let word = |value: serde_json::Value| value.as_str().unwrap_or_default().to_owned();
        let describe = |change: &Change| FileChange {
            part: word(serde_json::json!(change.part)),
            path: text::one_line(&change.path),
            kind: word(serde_json::json!(change.kind)),
        };
        self.changes.lock().iter().map(describe).collect()
    }
}

impl Host {
    /// Checks every plugin, and then each one that an event names. An event proves nothing by itself.
    pub(crate) fn watch(self: &Arc<Self>) {
        let (suspects, mut queue) = mpsc::unbounded_channel();
        let (host, later) = (Arc::downgrade(self), suspects.clone());
        self.runtime.spawn(async move {
            tokio::time::sleep(PACKAGES_DELAY).await;
            later.send(None)
        });
        let profile = self.profile.clone();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| match event {
            Ok(event) if matches!(event.kind, EventKind::Access(_)) => {}
            Ok(event) if !event.need_rescan() => {
                event
                    .paths
                    .iter()
                    .filter_map(|path| profile.plugin_at(path))
                    .for_each(|id| _ = suspects.send(Some(id)));
            }
            _ => _ = suspects.send(None),
        });
        // Files are checked at each use anyway, so a machine that is out of watches only notices later.
        let watching = watcher.map_err(|error| error.to_string()).and_then(|mut watcher| {
            for folder in self.profile.watched_folders().map_err(|error| error.to_string())? {
                watcher.watch(&folder, RecursiveMode::Recursive).map_err(|error| error.to_string())?;
            }
            Ok(watcher)
        });
        *self.watcher.0.lock() = watching.inspect_err(|error| crate::warn(error)).ok();

        let everybody = |host: &Host| {
            host.plugins.all().iter().map(|plugin| plugin.id().clone()).collect::<BTreeSet<_>>()
        };
        let mut due = everybody(self);
        self.runtime.spawn(async move {
            let mut parts = &ALL_PARTS[..2];
            while let Some(host) = host.upgrade() {
                for id in std::mem::take(&mut due) {
                    host.recheck(id, parts, false).await.unwrap_or_else(crate::warn);
                }
                parts = ALL_PARTS;
                let weak = Arc::downgrade(&host);
                drop(host);
                let Some(first) = queue.recv().await else { return };
                tokio::time::sleep(SETTLE_TIME).await;
                for suspect in std::iter::once(first).chain(std::iter::from_fn(|| queue.try_recv().ok())) {
                    match (suspect, weak.upgrade()) {
                        (Some(id), _) => _ = due.insert(id),
                        (None, Some(host)) => due = everybody(&host),
                        (None, None) => return,
                    }
                }
            }
        });
    }

    /// Hashes all of a plugin's files anew.
    pub(crate) async fn verify(self: &Arc<Self>, id: &PluginId) -> Result<Vec<FileChange>, Failure> {
        self.try_unlock().await;
        self.recheck(id.clone(), ALL_PARTS, true).await?;
        Ok(self.installed(id.as_str())?.changes())
    }

    /// Before a page or a worker starts. An unchanged folder costs a look at each file's size and time.
    pub(crate) async fn check_content(self: &Arc<Self>, id: &PluginId) -> Result<(), Failure> {
        let (host, plugin) = (self.clone(), self.admit(id)?.clone());
        blocking(move || host.check_files(&plugin, &[Part::Content], false)).await?;
        Ok(self.admit(id).map(drop)?)
    }

    async fn recheck(
        self: &Arc<Self>,
        id: PluginId,
        parts: &'static [Part],
        afresh: bool,
    ) -> Result<(), Failure> {
        let (host, changing) = (self.clone(), self.plugins.lock(&id).await);
        blocking(move || {
            let _changing = changing;
            let Some(plugin) = host.plugins.get(id.as_str()) else { return Ok(()) };
            // The receipt in memory stays the authority. One that is merely out of reach is not damaged.
            match host.profile.receipt(&id) {
                Ok(None) => host.distrust(id.clone(), &StoreError::ReceiptMissing(id)),
                Err(error) if error.is_damage() => host.distrust(id, &error),
                _ => host.check_files(&plugin, parts, afresh)?,
            }
            Ok(())
        })
        .await
    }

    pub(crate) fn check_files(
        self: &Arc<Self>,
        plugin: &Plugin,
        parts: &[Part],
        afresh: bool,
    ) -> Result<(), Failure> {
        let found = match afresh {
            true => self.profile.verify_afresh(&plugin.receipt),
            false => parts
                .iter()
                .map(|part| self.profile.verify_part(&plugin.receipt, *part))
                .collect::<Result<Vec<_>, _>>()
                .map(|found| found.concat()),
        };
        if !self.is_current(plugin) {
            return Ok(());
        }
        let mut known = plugin.changes.lock();
        let mut now: Vec<_> = known.iter().filter(|change| !parts.contains(&change.part)).cloned().collect();
        now.extend(found.or_failure()?.into_iter().take(MAX_CHANGES_KEPT));
        now.sort();
        if *known == now {
            return Ok(());
        }
        if let Some(new) = now.iter().find(|change| !known.contains(change)) {
            let refusal = self.refuse(plugin.id().as_str(), Reason::ChangedOnDisk, "");
            refusal.field("path", &new.path).field("changes", now.len()).record();
        }
        *known = now;
        drop(known);
        self.settle(plugin.id());
        Ok(())
    }

    /// An update removes the old revision's files, which is no sign of anything.
    pub(crate) fn is_current(&self, plugin: &Plugin) -> bool {
        self.plugins.get(plugin.id().as_str()).is_some_and(|current| current.revision() == plugin.revision())
    }

    /// Stops a plugin whose receipt cannot be used, and lists it with the cause.
    pub(crate) fn distrust(self: &Arc<Self>, id: PluginId, cause: &StoreError) {
        if cause.is_damage() || matches!(cause, StoreError::ReceiptMissing(_)) {
            self.refuse(id.as_str(), Reason::BadReceipt, "").field("cause", cause.code()).record();
        }
        let live = self.plugins.get(id.as_str()).map(|plugin| plugin.live.clone());
        self.plugins.put_unreadable(id.clone(), cause.to_string());
        self.reset_logic_page(&id);
        live.inspect(|live| drop(live.node.reset(self)));
        self.pages.erase_partition(self.partition_of(&id));
        self.settle(&id);
    }
}
