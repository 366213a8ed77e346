//! A plugin's ways out: `cindy.fetch`, and the images of its pages.

mod fetch;
mod images;
mod policy;
mod transfer;

use std::collections::HashSet;

use parking_lot::Mutex;
use tokio::sync::{Semaphore, watch};

pub(crate) use self::{
    fetch::fetch,
    policy::{Occasion, PluginPolicy, is_never_public},
    transfer::{bad_ticket, drain, explain, unwritten},
};

/// Further fetches wait their turn.
const CONCURRENT_FETCHES: usize = 6;

pub(crate) struct NetworkState {
    fetches: Semaphore,
    /// Held while the user is asked about a host, so that parallel requests share one question.
    asking: tokio::sync::Mutex<()>,
    /// Hosts that the user would not allow on a private network. They are not asked about again in this run.
    declined_private: Mutex<HashSet<String>>,
    image_proxy: Mutex<Option<images::ImageProxy>>,
    grants: watch::Sender<()>,
}

impl Default for NetworkState {
    fn default() -> Self {
        Self {
            fetches: Semaphore::new(CONCURRENT_FETCHES),
            asking: Default::default(),
            declined_private: Default::default(),
            image_proxy: Default::default(),
            grants: Default::default(),
        }
    }
}

impl NetworkState {
    /// Has open connections and downloads ask the gate again.
    pub fn grants_changed(&self) {
        self.grants.send_replace(());
    }

    pub fn grant_changes(&self) -> watch::Receiver<()> {
        self.grants.subscribe()
    }
}
