//! The handle that the host keeps for each plugin that has workers.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

use alcove_contract::{Launch, SafePath};
use parking_lot::Mutex;
use tokio::{sync::Semaphore, time::timeout};

use crate::{
    Cause, Code, Delegate, Event, Failure, Reply, Request, Runtime, Spec, Supplies,
    process::{Lease, Process, Sent},
};

pub(crate) const CHILDREN: usize = 4;
const CRASHES: u32 = 3;
/// Added to a request's own time while it waits for a process to start.
const START_ALLOWANCE: Duration = Duration::from_secs(15);

/// Dropping it stops every process, without waiting. All methods need a Tokio runtime.
pub struct Workers {
    shared: Arc<Shared>,
    state: Mutex<State>,
}

struct State {
    spec: Arc<Spec>,
    /// Oldest first. An entry has several while one ends and the next waits.
    processes: Vec<Arc<Process>>,
    closed: bool,
}

/// What a plugin's processes have in common.
pub(crate) struct Shared {
    pub runtime: Arc<Runtime>,
    pub delegate: Arc<dyn Delegate>,
    pub children: Arc<Semaphore>,
    crashes: AtomicU32,
}

impl Shared {
    pub fn count_crash(&self) {
        if self.crashes.fetch_add(1, Ordering::Relaxed) + 1 == CRASHES {
            self.delegate.event(Event::BreakerOpened);
        }
    }

    pub fn is_broken(&self) -> bool {
        self.crashes.load(Ordering::Relaxed) >= CRASHES
    }
}

impl Workers {
    /// Starts the main entry of a resident plugin. Any other starts at its first request.
    pub fn new(runtime: Arc<Runtime>, spec: Spec, delegate: Arc<dyn Delegate>) -> Self {
        let children = Arc::new(Semaphore::new(CHILDREN));
        let workers = Self {
            shared: Arc::new(Shared { runtime, delegate, children, crashes: AtomicU32::new(0) }),
            state: Mutex::new(State { spec: Arc::new(spec), processes: Vec::new(), closed: false }),
        };
        workers.start_resident();
        workers
    }

    /// Sends the request once, and never again. Dropping the future cancels it.
    pub async fn request(&self, mut request: Request, mut supplies: Supplies) -> Result<Reply, Failure> {
        request.clamps.drain(..).for_each(|clamp| self.shared.delegate.event(clamp));
        request.accept(&mut supplies)?;
        if request.bound_call.is_none() {
            return self.exchange(&request, supplies, &mut None).await;
        }
        let mut call_ended = supplies.call_ended.take().ok_or_else(Failure::call_ended)?;
        let mut sent = None;
        let reply = tokio::select! {
            biased;
            () = &mut call_ended => Err(Failure::call_ended()),
            reply = self.exchange(&request, supplies, &mut sent) => reply,
        }?;
        // The children of a request that succeeded last as long as its call.
        tokio::spawn(async move {
            call_ended.await;
            drop(sent);
        });
        Ok(reply)
    }

    async fn exchange(
        &self,
        request: &Request,
        supplies: Supplies,
        sent: &mut Option<Sent>,
    ) -> Result<Reply, Failure> {
        let Lease(process) = &self.lease(&request.entry)?;
        let still_busy =
            "The worker must restart to gain a folder, and is still busy with an earlier request.";
        let running = timeout(request.patience.total + START_ALLOWANCE, process.until_running()).await;
        running.map_err(|_| Failure::new(Code::Timeout, still_busy))??;
        process.shake_hands().await?;
        let sent = sent.insert(process.send(
            &request.method,
            &request.params,
            &supplies,
            request.bound_call.as_deref(),
        )?);
        drop(supplies);
        Ok(Reply { result: sent.outcome(request.patience).await? })
    }

    /// Takes effect before it returns; an equal spec changes nothing. Where the spec only adds access, running
    /// requests finish first and later ones wait for the restart. Any other change stops the workers now.
    pub fn reconfigure(&self, spec: Spec) {
        let mut state = self.state.lock();
        if *state.spec == spec {
            return;
        }
        for process in &state.processes {
            if process.spec.only_gains_from(&spec) { process.retire() } else { process.stop() }
        }
        state.spec = Arc::new(spec);
        drop(state);
        self.start_resident();
    }

    /// Closes each connection to the outside, open or being dialed, for which `keep` says no.
    pub fn retain_connections(&self, keep: impl Fn(&str, u16) -> bool) {
        self.processes().iter().for_each(|process| process.connections.close_unless(&keep));
    }

    /// Returns once no process is left. The next request starts one again.
    pub async fn stop(&self) {
        let processes = self.processes();
        processes.iter().for_each(|process| process.stop());
        for process in processes {
            process.ended.cancelled().await;
        }
    }

    /// Stops for good, so that a request that was already on its way starts nothing.
    pub async fn close(&self) {
        self.state.lock().closed = true;
        self.stop().await;
    }

    pub fn is_running(&self) -> bool {
        !self.processes().is_empty()
    }

    pub fn is_breaker_open(&self) -> bool {
        self.shared.is_broken()
    }

    fn processes(&self) -> Vec<Arc<Process>> {
        self.state.lock().processes.iter().filter(|process| !process.ended.is_cancelled()).cloned().collect()
    }

    fn start_resident(&self) {
        let spec = self.state.lock().spec.clone();
        if spec.declared.lifecycle == Launch::Resident
            && let Ok(lease) = self.lease(&spec.declared.entry)
        {
            // A failure shows in the status, or at the next request.
            tokio::spawn(async move {
                lease.0.until_running().await?;
                lease.0.shake_hands().await
            });
        }
    }

    fn lease(&self, entry: &SafePath) -> Result<Lease, Failure> {
        let mut state = self.state.lock();
        if state.closed {
            return Err(Failure::new(Code::PermissionDenied, "The plugin's workers have been turned off."));
        }
        state.processes.retain(|process| !process.ended.is_cancelled());
        let earlier: Vec<_> = state.processes.iter().filter(|process| process.entry == *entry).collect();
        if let Some(lease) = earlier.last().and_then(|process| process.lease()) {
            return lease;
        } else if self.shared.is_broken() {
            return Err(Cause::BreakerOpen.into());
        }
        let predecessors = earlier.iter().map(|process| process.ended.clone()).collect();
        let lease = Process::start(self.shared.clone(), state.spec.clone(), entry.clone(), predecessors);
        state.processes.push(lease.0.clone());
        Ok(lease)
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.state.get_mut().processes.iter().for_each(|process| process.stop());
    }
}
