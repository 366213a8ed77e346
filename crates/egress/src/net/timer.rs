use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use crate::NetError;

/// The one deadline of a request: its lookups, redirects, retry and body.
#[derive(Clone, Copy)]
pub(crate) struct Timer {
    allowed: Duration,
    deadline: Instant,
}

impl Timer {
    pub(crate) fn start(allowed: Duration) -> Self {
        Self { allowed, deadline: Instant::now() + allowed }
    }

    pub(crate) async fn limit<T>(self, work: impl Future<Output = T>) -> Result<T, NetError> {
        timeout_at(self.deadline, work).await.map_err(|_| NetError::Timeout(self.allowed))
    }

    /// The time that a person takes to answer is not the server's.
    pub(crate) async fn pause_for<T>(&mut self, question: impl Future<Output = T>) -> T {
        let asked = Instant::now();
        let answer = question.await;
        self.deadline += asked.elapsed();
        answer
    }
}
