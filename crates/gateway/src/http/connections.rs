//! The listener's places. A connection that has shown no token keeps its place only until another needs it.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use tokio::task::{AbortHandle, JoinSet};

const MAX_CONNECTIONS: usize = 256;

/// Dropping it ends them all.
#[derive(Default)]
pub(super) struct Connections {
    open: JoinSet<()>,
    /// Oldest first.
    strangers: VecDeque<(AbortHandle, Arc<Standing>)>,
}

/// Whether a connection has shown a token that works.
#[derive(Default)]
pub(super) struct Standing(AtomicBool);

impl Standing {
    pub fn recognize(&self) {
        self.0.store(true, Relaxed);
    }
}

impl Connections {
    pub fn has_room(&mut self) -> bool {
        self.tidy();
        self.open.len() < MAX_CONNECTIONS || !self.strangers.is_empty()
    }

    pub async fn admit<F>(&mut self, converse: impl FnOnce(Arc<Standing>) -> F)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        self.tidy();
        if self.open.len() >= MAX_CONNECTIONS
            && let Some((oldest, _)) = self.strangers.pop_front()
        {
            oldest.abort();
            self.one_ended().await;
        }
        let standing = Arc::<Standing>::default();
        self.strangers.push_back((self.open.spawn(converse(standing.clone())), standing));
    }

    /// Nothing if none is open.
    pub async fn one_ended(&mut self) -> Option<()> {
        self.open.join_next().await.map(drop)
    }

    fn tidy(&mut self) {
        while self.open.try_join_next().is_some() {}
        self.strangers.retain(|(task, standing)| !task.is_finished() && !standing.0.load(Relaxed));
    }
}
