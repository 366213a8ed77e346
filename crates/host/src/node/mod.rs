//! A plugin's Node workers. The manifest cannot say what one needs, so its reach is the user's grants alone.

mod delegate;
mod downloads;
mod folders;
mod installation;
mod request;

use std::{collections::VecDeque, sync::Arc};

use alcove_api::{NodeNeed, WorkerInfo};
use alcove_contract::{Launch, Permission, PluginId};
use alcove_worker::{Limits, Mode, NodeBinary, Spec, Withheld, Workers};
use parking_lot::Mutex;

pub(crate) use self::{
    downloads::download, folders::path_permission, installation::NodeInstallation, request::request,
};
use crate::{
    Host,
    gate::{RUN, Subject},
    network::worker_permission,
    plugin::Plugin,
};

pub(crate) const EXECUTE: &str = "node:execute";
pub(crate) const FULL_ACCESS: &str = "node:full-access";

#[derive(Default)]
pub(crate) struct WorkerState {
    running: Mutex<Option<Running>>,
    loans: Mutex<folders::Loans>,
    /// What the worker has lately gone without, and its last lines of standard error. Oldest first.
    withheld: Mutex<VecDeque<Withheld>>,
    log: Mutex<VecDeque<String>>,
    downloads: downloads::Downloads,
}

struct Running {
    revision: String,
    node: NodeBinary,
    workers: Arc<Workers>,
}

impl WorkerState {
    fn workers(&self) -> Option<Arc<Workers>> {
        self.running.lock().as_ref().map(|running| running.workers.clone())
    }

    pub fn is_running(&self) -> bool {
        self.workers().is_some_and(|workers| workers.is_running())
    }

    pub fn is_breaker_open(&self) -> bool {
        self.workers().is_some_and(|workers| workers.is_breaker_open())
    }

    /// Stops the workers and forgets their crashes. The future resolves once no process is left.
    pub fn reset(&self, host: &Host) -> impl Future<Output = ()> + use<> {
        self.withheld.lock().clear();
        let closing = self.running.lock().take().map(|running| host.close_workers(running));
        async {
            if let Some(closing) = closing {
                crate::joined(closing).await;
            }
        }
    }
}

impl Plugin {
    fn may_run_workers(&self) -> bool {
        self.manifest().node.is_some() && self.may(RUN) && self.may(EXECUTE)
    }

    pub fn has_resident_worker(&self) -> bool {
        self.may_run_workers() && self.may("node:resident")
    }
}

impl Host {
    /// The plugin's workers, configured as its receipt stands now. No process starts until one is asked.
    async fn workers_of(self: &Arc<Self>, seen: &Plugin) -> Result<Arc<Workers>, String> {
        if seen.live.node.workers().is_none() {
            let (runtime, node) = self.node.ready(self).await?;
            let mut running = seen.live.node.running.lock();
            // Under the lock that settling takes, so that no worker starts behind a revocation's back.
            let plugin =
                self.permit(Subject::revision_of(seen), EXECUTE).map_err(|refusal| refusal.to_string())?;
            running.get_or_insert_with(|| {
                let delegate = Arc::new(delegate::ForPlugin::new(self, plugin.id()));
                let workers =
                    Arc::new(Workers::new(runtime, self.worker_spec(&plugin, node.clone()), delegate));
                Running { revision: plugin.revision().to_owned(), node, workers }
            });
        }
        seen.live.node.workers().ok_or_else(|| "The worker was stopped.".to_owned())
    }

    /// Brings the workers into line with the plugin's receipt.
    pub(crate) fn settle_workers(self: &Arc<Self>, id: &PluginId) {
        let Some(live) = self.plugins.get(id.as_str()).map(|plugin| plugin.live.clone()) else { return };
        let _in_runtime = self.runtime.enter();
        let mut running = live.node.running.lock();
        let Some(plugin) = self.plugins.get(id.as_str()) else { return };
        if let Some(outdated) =
            running.take_if(|running| !plugin.may_run_workers() || running.revision != plugin.revision())
        {
            self.close_workers(outdated);
        }
        match &*running {
            Some(Running { node, workers, .. }) => {
                workers.reconfigure(self.worker_spec(&plugin, node.clone()));
                workers.retain_connections(|name, port| plugin.worker_may_reach(name, port));
            }
            None if plugin.has_resident_worker() => {
                let host = self.clone();
                // The plugin's page shows why one could not start.
                self.runtime.spawn(async move { host.workers_of(&plugin).await.map(drop) });
            }
            None => {}
        }
    }

    fn close_workers(&self, running: Running) -> tokio::task::JoinHandle<()> {
        self.runtime.spawn(async move { running.workers.close().await })
    }

    fn worker_spec(&self, plugin: &Plugin, node: NodeBinary) -> Spec {
        let mut declared =
            plugin.manifest().node.clone().expect("only a plugin with a worker holds its permission");
        declared.child_spawn &= plugin.may("node:child-spawn");
        if !plugin.has_resident_worker() {
            declared.lifecycle = Launch::OnDemand;
        }
        let data = self.profile.data_folder(plugin.id());
        Spec {
            plugin: plugin.id().clone(),
            declared,
            node,
            content: plugin.content.folder().to_owned(),
            home: data.join("home"),
            downloads: (!plugin.manifest().network.hosts.is_empty()).then(|| downloads::folder(self, plugin)),
            mode: if plugin.may(FULL_ACCESS) {
                Mode::Trusted
            } else {
                Mode::Isolated(folders::mounts(plugin))
            },
            limits: Limits::default(),
        }
    }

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
        for withheld in state.withheld.lock().iter() {
            let key = match withheld {
                Withheld::Path { path, access } => self.offer_for_path(path, *access),
                Withheld::Connection { host, port } => Some(worker_permission(host, *port)),
                Withheld::Program(name) => {
                    info.missing_programs.push(name.clone());
                    None
                }
                Withheld::NewerNode { module, needs, .. } => {
                    info.needs = Some(NodeNeed { module: (*module).to_owned(), version: needs.to_string() });
                    None
                }
            };
            let offer = key
                .filter(|key| !plugin.may(key) && !info.full_access)
                .and_then(|key| Permission::extra(&key));
            info.withheld.extend(offer.filter(|offer| !info.withheld.contains(offer)));
        }
        Some(info)
    }
}
