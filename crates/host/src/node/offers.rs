//! What a worker went without, and the grants that would change that.

use std::path::Path;

use alcove_api::{NodeNeed, WorkerInfo};
use alcove_contract::{Permission, PluginId};
use alcove_worker::{Access, Cause, Failure, Withheld};

use super::{FULL_ACCESS, path_permission};
use crate::{Host, plugin::Plugin};

const MAX_OFFERS: usize = 8;

impl Host {
    /// For the plugin's page.
    pub(crate) async fn worker_info(&self, plugin: &Plugin) -> Option<WorkerInfo> {
        plugin.manifest().node.as_ref()?;
        let (node, state) = (self.node.status(self).await, &plugin.live.node);
        let mut info = WorkerInfo {
            node,
            running: state.is_running(),
            full_access: plugin.receipt.grants.contains(FULL_ACCESS),
            withheld: Vec::new(),
            missing_programs: Vec::new(),
            needs: None,
            log: state.log.lock().iter().cloned().collect(),
        };
        let lacked = state.withheld.lock().clone();
        for withheld in lacked.into_iter().rev() {
            let key = match withheld {
                Withheld::NewerNode { module, needs, .. } => {
                    info.needs = Some(NodeNeed { module: module.to_owned(), version: needs.to_string() });
                    None
                }
                _ if info.full_access => None,
                Withheld::Program(name) => {
                    info.missing_programs.push(name);
                    None
                }
                Withheld::Path { path, access } => self.offer_for_path(plugin, &path, access),
                Withheld::Connection { host, port } => plugin
                    .worker_reach(&host, port)
                    .is_none()
                    .then(|| plugin.permission_to_connect(&host, port)),
            };
            let offer = key.and_then(|key| plugin.permission(&key));
            info.withheld.extend(offer.filter(|offer| !info.withheld.contains(offer)));
        }
        info.withheld.truncate(MAX_OFFERS);
        Some(info)
    }

    /// A file that the worker meant to create needs its folder.
    fn offer_for_path(&self, plugin: &Plugin, path: &Path, access: Access) -> Option<String> {
        let mut nearest = path.ancestors().take(if access == Access::Write { 2 } else { 1 });
        let real = nearest.find_map(|path| path.canonicalize().ok())?;
        path_permission(&real, access)
            .filter(|_| !self.overlaps_state(&real) && !plugin.is_granted(&real, access))
    }

    /// Adds what the user can do. It follows the worker's own words, since plugins match on those.
    pub(super) fn with_advice(&self, plugin: &Plugin, mut failure: Failure) -> Failure {
        let id = plugin.id();
        let advice = match (&failure.cause, failure.withheld.last()) {
            (Some(Cause::NoSandbox(_)), _) => {
                format!(
                    "Until then it runs only with all of the user's rights: {}.",
                    command(id, FULL_ACCESS)
                )
            }
            (Some(Cause::BreakerOpen), _) => format!("Press Reload in Alcove, or run `alcove enable {id}`."),
            (None, Some(withheld)) if !failure.message.contains(&withheld.to_string()) => {
                match self.permission_as_named(plugin, withheld).map(|offer| command(id, &offer.key)) {
                    Some(command) if failure.message.contains(&command) => return failure,
                    Some(command) => {
                        format!("{withheld} The user can allow that in Alcove, or with {command}.")
                    }
                    None => withheld.to_string(),
                }
            }
            _ => return failure,
        };
        failure.message = format!("{} {advice}", failure.message);
        failure
    }

    /// The plugin reads this offer, so the disk is not consulted: that would tell it what exists outside.
    fn permission_as_named(&self, plugin: &Plugin, withheld: &Withheld) -> Option<Permission> {
        let key = match withheld {
            Withheld::Connection { host, port } => plugin.permission_to_connect(host, *port),
            Withheld::Path { path, access } => {
                let path = if *access == Access::Write { path.parent()? } else { path };
                path_permission(path, *access).filter(|_| !self.overlaps_state(path))?
            }
            Withheld::Program(_) | Withheld::NewerNode { .. } => return None,
        };
        plugin.permission(&key)
    }
}

/// The worker chose the path in the key, and somebody may paste this into a shell.
fn command(id: &PluginId, key: &str) -> String {
    format!("`alcove grant {id} {}`", shlex::try_quote(key).unwrap_or_default())
}
