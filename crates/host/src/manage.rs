//! Changes to an installed plugin: on and off, grants, and removal.

use std::sync::Arc;

use alcove_api::{Failure, Question, code};
use alcove_contract::{PluginId, quote};
use alcove_store::{Receipt, StoreError};
use tokio::sync::OwnedMutexGuard;

use crate::{
    Host, Session, blocking,
    failure::FromStore,
    plugin::{Live, Plugin, permission_in},
    uninterrupted,
};

impl Host {
    pub(crate) async fn enable(self: &Arc<Self>, session: &Session, id: &PluginId) -> Result<(), Failure> {
        if self.installed(id.as_str())?.receipt.enabled {
            return self.reload_if_fused(id);
        }
        self.require_unlocked().await?;
        let plugin = self.installed(id.as_str())?;
        self.confirm(session, Some(&plugin), Question::Enable).await?;
        self.widen(&plugin, "enable", String::new(), |receipt, _| receipt.enabled = true).await
    }

    pub(crate) async fn disable(self: &Arc<Self>, id: &PluginId) -> Result<(), Failure> {
        // One whose receipt cannot be read is off already, and is to stay so once it is recovered.
        if self.plugins.unreadable(id.as_str()).is_some() {
            return match self.profile.disable(id) {
                // With no receipt at all, it is recovered switched off anyway.
                Err(StoreError::NotInstalled(_)) => Ok(()),
                marked => marked.or_failure(),
            };
        }
        self.narrow(id, None).await
    }

    pub(crate) async fn grant(
        self: &Arc<Self>,
        session: &Session,
        id: &PluginId,
        key: String,
    ) -> Result<(), Failure> {
        self.require_unlocked().await?;
        let plugin = self.installed(id.as_str())?;
        let key = self.resolve_permission(&plugin, key)?;
        let permission =
            permission_in(&self.localized(&plugin), &key).ok_or_else(|| unknown_permission(id, &key))?;
        if !plugin.receipt.grants.contains(&key) {
            self.confirm(session, Some(&plugin), Question::Grant { permission }).await?;
            let shows_images = key.starts_with("images:");
            self.add_grant(&plugin, key).await?;
            if shows_images {
                self.reload_visible_pages(id);
            }
        }
        Ok(())
    }

    /// Records a permission that the user has just given to this revision.
    pub(crate) async fn add_grant(self: &Arc<Self>, plugin: &Plugin, key: String) -> Result<(), Failure> {
        self.widen(plugin, "grant", key, |receipt, key| _ = receipt.grants.insert(key.to_owned())).await
    }

    pub(crate) async fn revoke(self: &Arc<Self>, id: &PluginId, key: String) -> Result<(), Failure> {
        let plugin = self.installed(id.as_str())?;
        plugin.permission(&key).ok_or_else(|| unknown_permission(id, &key))?;
        // A folder is granted under its real path, which the user may know by a link.
        let key = if plugin.receipt.grants.contains(&key) {
            key
        } else {
            self.resolve_permission(&plugin, key.clone()).unwrap_or(key)
        };
        self.narrow(id, Some(key)).await
    }

    pub(crate) fn reload(self: &Arc<Self>, id: &PluginId) -> Result<(), Failure> {
        let plugin = self.admit(id)?;
        self.restart(plugin.id());
        self.reload_visible_pages(id);
        self.settle(id);
        Ok(())
    }

    fn reload_if_fused(self: &Arc<Self>, id: &PluginId) -> Result<(), Failure> {
        let worker_fused = self.admit(id)?.live.node.is_breaker_open();
        if worker_fused || self.runtime_state(id) == alcove_api::RuntimeState::Fused {
            self.reload(id)
        } else {
            Ok(())
        }
    }

    /// Stops all that runs for the plugin, and forgets its crashes and what it was handed.
    pub(crate) fn restart(&self, id: &PluginId) {
        self.reset_logic_page(id);
        if let Some(plugin) = self.plugins.get(id.as_str()) {
            plugin.live.tickets.clear();
            plugin.live.hooks.reset_fuse();
            drop(plugin.live.node.reset(self));
        }
    }

    /// Erases the plugin with its secrets, settings and browser storage.
    pub(crate) async fn uninstall(
        self: &Arc<Self>,
        id: PluginId,
        delete_library: bool,
    ) -> Result<(), Failure> {
        let host = self.clone();
        uninterrupted(
            async move { host.uninstall_locked(host.plugins.lock(&id).await, id, delete_library).await },
        )
        .await
    }

    pub(crate) async fn uninstall_locked(
        self: &Arc<Self>,
        changing: OwnedMutexGuard<()>,
        id: PluginId,
        delete_library: bool,
    ) -> Result<(), Failure> {
        let host = self.clone();
        uninterrupted(async move {
            let _changing = changing;
            let live = match host.plugins.unreadable(id.as_str()) {
                Some(_) => host.live_state_of(&id),
                None => host.installed(id.as_str())?.live.clone(),
            };
            host.plugins.remove(&id);
            host.reset_logic_page(&id);
            live.node.reset(&host).await;
            host.settle(&id);
            let (removed, is_gone) = blocking({
                let (host, id, live) = (host.clone(), id.clone(), live.clone());
                move || (host.remove_files(&id, &live, delete_library), host.settle_removal(&id))
            })
            .await;
            // Only now, so that a removal that fails or is cut short leaves the plugin its secrets.
            if is_gone {
                host.pages.erase_partition(host.partition_of(&id));
                // Without the plugin's index they can never be used again.
                if let Err(error) = live.credentials.forget_all().await {
                    host.audit("secrets-left-in-keychain", id.as_str()).field("cause", error).record();
                }
            }
            removed
        })
        .await
    }

    fn remove_files(&self, id: &PluginId, live: &Live, delete_library: bool) -> Result<(), Failure> {
        live.storage.files.close();
        self.profile.uninstall(id).or_failure()?;
        if delete_library {
            live.storage.files.erase_library().map_err(|error| {
                Failure::internal(format!("{id} was uninstalled, but its library was not deleted. {error}"))
            })?;
        }
        Ok(())
    }

    /// Whether the plugin is gone. One whose receipt is still there is listed again.
    fn settle_removal(self: &Arc<Self>, id: &PluginId) -> bool {
        let receipt = self.profile.receipt(id);
        let is_gone = matches!(receipt, Ok(None));
        match receipt {
            Ok(None) => self.audit("uninstall", id.as_str()).record(),
            Ok(Some(receipt)) => drop(self.register(receipt)),
            Err(error) => self.plugins.put_unreadable(id.clone(), error.to_string()),
        }
        self.settle(id);
        is_gone
    }

    /// Takes effect only once stored, and only on the revision that the user was shown.
    async fn widen(
        self: &Arc<Self>,
        seen: &Plugin,
        event: &'static str,
        key: String,
        change: fn(&mut Receipt, &str),
    ) -> Result<(), Failure> {
        let revision = seen.receipt.revision;
        self.change_receipt(seen.id(), move |host, mut receipt| {
            if receipt.revision != revision {
                let message = format!("{} was updated in the meantime. Try again.", receipt.id);
                return Err(Failure::new(code::PRECONDITION_FAILED, message));
            }
            change(&mut receipt, &key);
            host.profile.write_receipt(&receipt).or_failure()?;
            host.put_in_force(receipt, event, &key);
            Ok(())
        })
        .await
    }

    /// Revokes a permission, or with none switches the plugin off. It takes effect even if it cannot be stored.
    async fn narrow(self: &Arc<Self>, id: &PluginId, key: Option<String>) -> Result<(), Failure> {
        self.change_receipt(id, move |host, mut receipt| {
            let id = receipt.id.clone();
            let stored = match &key {
                Some(key) => {
                    receipt.grants.remove(key);
                    host.put_in_force(receipt, "revoke", key);
                    host.profile.revoke(&id, key)
                }
                None => {
                    receipt.enabled = false;
                    host.put_in_force(receipt, "disable", "");
                    host.profile.disable(&id)
                }
            };
            stored.map_err(|error| {
                Failure::new(error.code(), format!("Done, but only until Alcove restarts. {error}"))
            })
        })
        .await
    }

    async fn change_receipt(
        self: &Arc<Self>,
        id: &PluginId,
        change: impl FnOnce(&Arc<Self>, Receipt) -> Result<(), Failure> + Send + 'static,
    ) -> Result<(), Failure> {
        let changing = self.plugins.lock(id).await;
        let (host, receipt) = (self.clone(), self.installed(id.as_str())?.receipt.clone());
        blocking(move || {
            let _changing = changing;
            change(&host, receipt)
        })
        .await
    }

    fn put_in_force(self: &Arc<Self>, receipt: Receipt, event: &str, key: &str) {
        let plugin = self.register(receipt);
        self.audit(event, plugin.id().as_str()).field("permission", key).record();
        if !plugin.receipt.enabled {
            self.restart(plugin.id());
        }
        self.settle(plugin.id());
    }

    /// Brings everything that runs for a plugin into line with its receipt, or with its having none.
    pub(crate) fn settle(self: &Arc<Self>, id: &PluginId) {
        self.settle_processes(id);
        self.reconcile_skills();
    }

    pub(crate) fn settle_processes(self: &Arc<Self>, id: &PluginId) {
        self.settle_logic_page(id);
        self.settle_visible_pages(id);
        self.settle_workers(id);
        self.settle_subscriptions(id);
        self.settle_tasks(id);
        if let Some(plugin) = self.plugins.get(id.as_str()) {
            plugin.live.network.grants_changed();
        }
        // Whether the host is idle depends on its resident plugins.
        self.presence.send_modify(|_| {});
        self.plugin_changed(id);
    }
}

pub(crate) fn unknown_permission(id: &PluginId, key: &str) -> Failure {
    let message = format!(
        "{id} has no permission with the key {}. `alcove inspect` and `alcove info` list the keys.",
        quote(key)
    );
    Failure::invalid(message)
}
