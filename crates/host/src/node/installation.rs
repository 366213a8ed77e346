//! Which Node runs workers: the one that the user has set, or else the newest that they have.

use std::{
    env,
    path::{Path, PathBuf},
    sync::Arc,
};

use alcove_api::{Failure, NodeStatus};
use alcove_store::Document;
use alcove_worker::{NodeBinary, Runtime, Setup};
use tokio::sync::{Mutex, OnceCell};

use crate::{Host, blocking, failure::FromStore};

#[derive(Default)]
pub(crate) struct NodeInstallation {
    runtime: OnceCell<Arc<Runtime>>,
    /// Only a find is remembered, so a Node that is installed later is used with no restart.
    found: Mutex<Option<NodeBinary>>,
}

impl NodeInstallation {
    pub(super) async fn ready(&self, host: &Host) -> Result<(Arc<Runtime>, NodeBinary), String> {
        Ok((self.runtime(host).await?, self.binary(host).await?))
    }

    pub async fn status(&self, host: &Host) -> NodeStatus {
        let sandbox = async { self.runtime(host).await?.sandbox().await.map_err(|fault| fault.to_string()) };
        let binary = self.binary(host).await;
        NodeStatus {
            setting: host.node_setting().read().ok().flatten().flatten(),
            path: binary.as_ref().ok().map(|node| node.path().to_owned()),
            version: binary.as_ref().ok().map(|node| node.version().to_string()),
            fault: binary.err(),
            sandbox_fault: sandbox.await.err(),
        }
    }

    async fn runtime(&self, host: &Host) -> Result<Arc<Runtime>, String> {
        let setup = host.worker_setup();
        let runtime = self.runtime.get_or_try_init(|| blocking(|| Runtime::new(setup).map(Arc::new))).await;
        runtime.cloned().map_err(|error| format!("Workers could not be set up: {error}."))
    }

    async fn binary(&self, host: &Host) -> Result<NodeBinary, String> {
        let mut found = self.found.lock().await;
        if let Some(node) = found.as_ref().filter(|node| node.path().exists()) {
            return Ok(node.clone());
        }
        let setting = host.node_setting().read().map_err(|error| error.to_string())?.flatten();
        let node = NodeBinary::find(setting.as_deref(), &host.worker_setup()).await;
        Ok(found.insert(node.map_err(|fault| fault.to_string())?).clone())
    }
}

impl Host {
    /// With no path, the newest is found again. Running workers stop, to start on the new one.
    pub(crate) async fn set_node(self: &Arc<Self>, path: Option<&Path>) -> Result<NodeStatus, Failure> {
        if path.is_some() {
            let node = NodeBinary::find(path, &self.worker_setup()).await;
            node.map_err(Failure::invalid)?;
        }
        self.node_setting().write(&path.map(Path::to_owned)).or_failure()?;
        self.node.found.lock().await.take();
        for plugin in self.plugins.all().iter().filter(|plugin| plugin.manifest().node.is_some()) {
            plugin.live.node.reset(self).await;
            self.settle(plugin.id());
        }
        Ok(self.node.status(self).await)
    }

    fn node_setting(&self) -> Document<Option<PathBuf>> {
        self.root.document("node")
    }

    fn worker_setup(&self) -> Setup {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            name.into_string().ok().zip(value.into_string().ok())
        };
        let session_sockets = env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from);
        let keyrings = env::home_dir().map(|home| home.join(".local/share/keyrings"));
        Setup {
            folder: self.root.path().join("cache/worker"),
            hidden: [Some(self.root.path().to_owned()), session_sockets, keyrings]
                .into_iter()
                .flatten()
                .collect(),
            ca_file: env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty()).map(PathBuf::from),
            environment: self.options.environment.iter().cloned().filter_map(text).collect(),
        }
    }
}
