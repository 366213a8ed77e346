//! How many agents may be running that the user did not set to work. The user's own never wait for them.

use std::{future::pending, sync::Arc};

use alcove_api::Sender;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

use crate::Host;

/// For plugins and schedules together.
pub(super) type Unattended = Places<4>;
/// For one plugin, so that a place is left for the others.
pub(super) type Share = Places<3>;

pub(super) struct Places<const COUNT: usize> {
    free: Arc<Semaphore>,
    /// How many tasks wait for one.
    waiting: watch::Sender<usize>,
}

impl<const COUNT: usize> Default for Places<COUNT> {
    fn default() -> Self {
        Self { free: Arc::new(Semaphore::new(COUNT)), waiting: watch::Sender::default() }
    }
}

impl<const COUNT: usize> Places<COUNT> {
    async fn take(&self) -> Taken {
        let permit = match self.free.clone().try_acquire_owned() {
            Ok(permit) => permit,
            Err(_) => {
                self.waiting.send_modify(|waiting| *waiting += 1);
                let _waiting = Waiting(&self.waiting);
                self.free.clone().acquire_owned().await.expect("it is never closed")
            }
        };
        Taken { _permit: permit, waiting: self.waiting.clone() }
    }
}

struct Waiting<'a>(&'a watch::Sender<usize>);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|waiting| *waiting -= 1);
    }
}

struct Taken {
    _permit: OwnedSemaphorePermit,
    waiting: watch::Sender<usize>,
}

/// What one agent holds for as long as it runs.
pub(super) struct Place {
    share: Option<Taken>,
    unattended: Option<Taken>,
}

impl Place {
    /// Resolves when another task waits for it.
    pub async fn wanted(&self) {
        tokio::select! {
            () = wanted(self.share.as_ref()) => {}
            () = wanted(self.unattended.as_ref()) => {}
        }
    }
}

async fn wanted(taken: Option<&Taken>) {
    let Some(taken) = taken else { return pending().await };
    let _ = taken.waiting.subscribe().wait_for(|waiting| *waiting > 0).await;
}

impl Host {
    /// A plugin waits for its own share first, so that its backlog is not ahead of anybody else.
    pub(super) async fn take_place(&self, from: &Sender) -> Place {
        let plugin = match from {
            Sender::User => return Place { share: None, unattended: None },
            Sender::Schedule => None,
            Sender::Plugin { plugin, .. } => self.plugins.get(plugin.id.as_str()),
        };
        let share = match plugin {
            Some(plugin) => Some(plugin.live.tasks.places.take().await),
            None => None,
        };
        Place { share, unattended: Some(self.tasks.places.take().await) }
    }
}
