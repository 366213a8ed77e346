//! Long work that the user has asked for and can cancel, and that must not run twice at once.

use std::collections::HashMap;

use alcove_api::{Failure, code, market_code};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

pub(crate) struct Jobs {
    running: Mutex<HashMap<String, CancellationToken>>,
    /// What a cancelled job fails with.
    farewell: &'static str,
}

pub(crate) struct Job<'a> {
    jobs: &'a Jobs,
    name: String,
    cancelled: CancellationToken,
}

impl Jobs {
    pub fn new(farewell: &'static str) -> Self {
        Self { running: Mutex::default(), farewell }
    }

    /// A job may be waiting for an answer, so none queues behind another.
    pub fn begin(&self, name: &str) -> Result<Job<'_>, Failure> {
        let mut running = self.running.lock();
        if running.contains_key(name) {
            return Err(under_way());
        }
        let cancelled = running.entry(name.to_owned()).or_default().clone();
        Ok(Job { jobs: self, name: name.to_owned(), cancelled })
    }

    pub fn require_none(&self, name: &str) -> Result<(), Failure> {
        if self.running.lock().contains_key(name) { Err(under_way()) } else { Ok(()) }
    }

    pub fn cancel(&self, name: &str) {
        self.running.lock().get(name).inspect(|job| job.cancel());
    }
}

impl Job<'_> {
    pub async fn unless_cancelled<T>(
        &self,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let outcome = self.cancelled.run_until_cancelled(Box::pin(work)).await;
        outcome.unwrap_or_else(|| Err(Failure::new(code::CANCELLED, self.jobs.farewell)))
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        self.jobs.running.lock().remove(&self.name);
    }
}

fn under_way() -> Failure {
    let message = "That is already under way. Finish or cancel it in Alcove's window.";
    Failure::new(market_code::IN_PROGRESS, message)
}
