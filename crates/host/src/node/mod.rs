//! A plugin's Node workers. The manifest cannot say what one needs, so its reach is the user's grants alone.

mod connections;
mod delegate;
mod downloads;
mod folders;
mod installation;
mod offers;
mod request;

use std::{collections::VecDeque, sync::Arc};

use alcove_contract::{Launch, PluginId};
use alcove_worker::{Limits, Mode, NodeBinary, Spec, Withheld, Workers};
use parking_lot::Mutex;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

pub(crate) use self::{
    connections::LOOPBACK, downloads::download, folders::path_permission, installation::NodeInstallation,
    request::request,
};
use crate::{
    Host,
    gate::{RUN, Subject},
    plugin::Plugin,
};

pub(crate) const EXECUTE: &str = "node:execute";
pub(crate) const FULL_ACCESS: &str = "node:full-access";
const KEPT_LOG_LINES: usize = 40;
/// Many are probes for files that do not exist outside either.
const KEPT_WITHHELD: usize = 64;

#[derive(Default)]
pub(crate) struct WorkerState {
    running: Mutex<Option<Running>>,
    /// Parallel first requests share one check of the plugin's files.
    starting: tokio::sync::Mutex<()>,
    /// Parallel requests that lack a secret ask for it once.
    entering_secret: tokio::sync::Mutex<()>,
    /// Earlier workers that have yet to end. They share their home with the next.
    closing: TaskTracker,
    loans: folders::Loans,
    questions: connections::Questions,
    /// What the worker has lately gone without, and its last lines of standard error with why it ended. Oldest first.
    withheld: Mutex<VecDeque<Withheld>>,
    log: Mutex<VecDeque<String>>,
    downloads: downloads::Downloads,
}

struct Running {
    revision: String,
    node: NodeBinary,
    workers: Arc<Workers>,
    _closing_revoked_connections: AbortOnDropHandle<()>,
}

impl WorkerState {
    fn workers(&self) -> Option<Arc<Workers>> {
        self.running.lock().as_ref().map(|running| running.workers.clone())
    }

    fn note_line(&self, line: String) {
        keep_latest(&mut self.log.lock(), line, KEPT_LOG_LINES);
    }

    fn note_withheld(&self, withheld: Withheld) {
        let mut kept = self.withheld.lock();
        kept.retain(|earlier| *earlier != withheld);
        keep_latest(&mut kept, withheld, KEPT_WITHHELD);
    }

    pub fn is_running(&self) -> bool {
        self.workers().is_some_and(|workers| workers.is_running())
    }

    pub fn is_breaker_open(&self) -> bool {
        self.workers().is_some_and(|workers| workers.is_breaker_open())
    }

    /// Stops the workers, and forgets their crashes and what they were lent or denied. The future resolves once
    /// no process is left.
    pub fn reset(&self, host: &Host) -> impl Future<Output = ()> + use<> {
        self.withheld.lock().clear();
        self.loans.clear();
        self.questions.reset();
        self.close(host, &mut self.running.lock());
        self.closed()
    }

    fn close(&self, host: &Host, running: &mut Option<Running>) {
        if let Some(Running { workers, .. }) = running.take() {
            self.closing.spawn_on(async move { workers.close().await }, &host.runtime);
        }
    }

    fn closed(&self) -> impl Future<Output = ()> + use<> {
        let closing = self.closing.clone();
        closing.close();
        async move { closing.wait().await }
    }
}

fn keep_latest<T>(kept: &mut VecDeque<T>, item: T, limit: usize) {
    if kept.len() == limit {
        kept.pop_front();
    }
    kept.push_back(item);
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
        let state = &seen.live.node;
        let _turn = state.starting.lock().await;
        if let Some(workers) = state.workers().filter(|workers| workers.is_running()) {
            return Ok(workers);
        }
        let (runtime, node) = self.node.ready(self).await?;
        // Node reads the plugin's files by itself, so all are checked before it starts.
        self.check_content(seen.id()).await.map_err(|failure| failure.message)?;
        state.closed().await;
        let mut running = state.running.lock();
        // Under the lock that settling takes, so that no worker starts behind a revocation's back.
        let plugin =
            self.permit(Subject::revision_of(seen), EXECUTE).map_err(|refusal| refusal.to_string())?;
        let spec = self.worker_spec(&plugin, node.clone());
        if let Some(running) = running.as_mut().filter(|running| running.revision == plugin.revision()) {
            running.node = node;
            running.workers.reconfigure(spec);
            return Ok(running.workers.clone());
        }
        state.close(self, &mut running);
        let workers =
            Arc::new(Workers::new(runtime, spec, Arc::new(delegate::ForPlugin::new(self, &plugin))));
        let watching = tokio::spawn(self.close_revoked_connections(plugin.clone(), workers.clone()));
        *running = Some(Running {
            revision: plugin.revision().to_owned(),
            node,
            workers: workers.clone(),
            _closing_revoked_connections: AbortOnDropHandle::new(watching),
        });
        Ok(workers)
    }

    /// Lets every worker end by itself before the host does.
    pub async fn stop_workers(&self) {
        let stopping: Vec<_> = self.plugins.all().iter().map(|plugin| plugin.live.node.reset(self)).collect();
        for stopped in stopping {
            stopped.await;
        }
    }

    /// Brings the workers into line with the plugin's receipt.
    pub(crate) fn settle_workers(self: &Arc<Self>, id: &PluginId) {
        let Some(live) = self.plugins.get(id.as_str()).map(|plugin| plugin.live.clone()) else { return };
        let _in_runtime = self.runtime.enter();
        let mut running = live.node.running.lock();
        let Some(plugin) = self.plugins.get(id.as_str()) else { return };
        if !plugin.may_run_workers()
            || running.as_ref().is_some_and(|running| running.revision != plugin.revision())
        {
            live.node.close(self, &mut running);
        }
        match &*running {
            Some(Running { node, workers, .. }) => {
                workers.reconfigure(self.worker_spec(&plugin, node.clone()))
            }
            None if plugin.has_resident_worker() => {
                let host = self.clone();
                self.runtime.spawn(async move {
                    if let Err(cause) = host.workers_of(&plugin).await {
                        plugin.live.node.note_line(cause);
                        host.plugin_changed(plugin.id());
                    }
                });
            }
            None => {}
        }
    }

    fn worker_spec(&self, plugin: &Plugin, node: NodeBinary) -> Spec {
        let mut declared =
            plugin.manifest().node.clone().expect("only a plugin with a worker holds its permission");
        declared.child_spawn &= plugin.may("node:child-spawn");
        // A worker may have kept a secret, so taking one back stops it.
        declared.secret_bindings.retain(|binding| plugin.may(&binding.permission_key()));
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
            downloads: downloads::folder(self, plugin),
            mode: if plugin.may(FULL_ACCESS) {
                Mode::Trusted
            } else {
                Mode::Isolated(folders::mounts(plugin))
            },
            limits: Limits::default(),
        }
    }
}
