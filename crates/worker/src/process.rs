//! One run of one entry, as requests see it. Its supervisor does the reading and the stopping.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
    time::Duration,
};

use alcove_contract::{NodeProtocol, SafePath};
use parking_lot::Mutex;
use serde_json::{json, value::RawValue};
use tokio::{
    sync::{Notify, OnceCell, mpsc, oneshot},
    time::{Instant, sleep_until},
};
use tokio_util::sync::CancellationToken;

use crate::{
    Code, Event, Failure, Spec, Supplies, Withheld,
    broker::Connections,
    channel::{MESSAGE_BYTES, Outgoing},
    mask::Mask,
    request::{INITIALIZE, INITIALIZED, Patience},
    supervisor,
    view::View,
    workers::Shared,
};

const IN_FLIGHT: usize = 32;
/// Lines that the worker has yet to take. Requests may fill half, which leaves room for their cancellations.
const OUTBOX: usize = 256;
const HANDSHAKE: Duration = Duration::from_secs(10);
const WITHHELD_PER_REQUEST: usize = 8;
const WITHHELD_PER_PROCESS: usize = 64;

type Outcome = Result<Box<RawValue>, Failure>;

pub(crate) struct Process {
    pub shared: Arc<Shared>,
    pub spec: Arc<Spec>,
    pub entry: SafePath,
    pub connections: Connections,
    pub view: OnceLock<View>,
    pub mask: Mutex<Mask>,
    /// Wakes the supervisor to look at the leases again.
    pub changed: Notify,
    pub running: CancellationToken,
    pub stop_wanted: CancellationToken,
    pub ended: CancellationToken,
    outbox: mpsc::Sender<String>,
    handshake: OnceCell<()>,
    state: Mutex<State>,
}

struct State {
    leases: usize,
    /// It takes no new lease, and stops after the last.
    retired: bool,
    last_used: Instant,
    last_heard: Instant,
    last_id: u64,
    pending: HashMap<String, Pending>,
    calls: HashMap<String, Arc<BoundCall>>,
    told: Vec<Withheld>,
    end: Option<Failure>,
}

impl State {
    /// This counts towards the first request.
    fn missed_while_loading(&self) -> Vec<Withheld> {
        let latest = &self.told[self.told.len().saturating_sub(WITHHELD_PER_REQUEST)..];
        if self.last_id == 0 { latest.to_vec() } else { Vec::new() }
    }
}

struct Pending {
    reply: oneshot::Sender<Outcome>,
    withheld: Vec<Withheld>,
}

pub(crate) struct BoundCall {
    pub id: String,
    pub released: CancellationToken,
    pub card_turn: tokio::sync::Mutex<()>,
}

/// While one is held, the process is not idle.
pub(crate) struct Lease(pub Arc<Process>);

/// A request that was sent. Dropping it unanswered cancels it, and dropping it at all ends a bound one's children.
pub(crate) struct Sent {
    process: Arc<Process>,
    id: String,
    reply: oneshot::Receiver<Outcome>,
    cancellable: bool,
}

impl Process {
    /// It starts once `predecessors` have ended, so that an entry never runs twice at once.
    pub fn start(
        shared: Arc<Shared>,
        spec: Arc<Spec>,
        entry: SafePath,
        predecessors: Vec<CancellationToken>,
    ) -> Lease {
        let ((outbox, lines), now) = (mpsc::channel(OUTBOX), Instant::now());
        let state = State {
            leases: 1,
            retired: false,
            last_used: now,
            last_heard: now,
            last_id: 0,
            pending: HashMap::new(),
            calls: HashMap::new(),
            told: Vec::new(),
            end: None,
        };
        let process = Arc::new(Self {
            shared,
            spec,
            entry,
            connections: Connections::default(),
            view: OnceLock::new(),
            mask: Mutex::default(),
            changed: Notify::new(),
            running: CancellationToken::new(),
            stop_wanted: CancellationToken::new(),
            ended: CancellationToken::new(),
            outbox,
            handshake: OnceCell::new(),
            state: Mutex::new(state),
        });
        tokio::spawn(supervisor::run(process.clone(), lines, predecessors));
        Lease(process)
    }

    /// `None` once the process is on its way out.
    pub fn lease(self: &Arc<Self>) -> Option<Result<Lease, Failure>> {
        let mut state = self.state.lock();
        if state.retired {
            return None;
        } else if state.leases >= IN_FLIGHT {
            return Some(Err(Failure::new(
                Code::RateLimited,
                format!("{IN_FLIGHT} requests are already pending."),
            )));
        }
        state.leases += 1;
        Some(Ok(Lease(self.clone())))
    }

    pub fn retire(&self) {
        self.state.lock().retired = true;
        self.changed.notify_one();
    }

    pub fn stop(&self) {
        self.retire();
        self.stop_wanted.cancel();
    }

    /// Stops the process if nothing holds it and it is retired or has been idle so long. Deciding and retiring
    /// under one lock means that a request either holds this process or starts the next.
    pub fn stop_if_unused(&self, idle_limit: Option<Duration>) {
        let mut state = self.state.lock();
        if state.leases == 0
            && (state.retired || idle_limit.is_some_and(|limit| state.last_used.elapsed() >= limit))
        {
            state.retired = true;
            self.stop_wanted.cancel();
        }
    }

    pub fn is_awaited(&self) -> bool {
        !self.state.lock().pending.is_empty()
    }

    pub fn touch(&self) {
        self.state.lock().last_used = Instant::now();
    }

    pub fn heard(&self) {
        self.state.lock().last_heard = Instant::now();
    }

    /// Fails all that is pending, and all that follows.
    pub fn finish(&self, end: Failure) {
        let mut state = self.state.lock();
        for (_, Pending { reply, withheld }) in state.pending.drain() {
            let _ = reply.send(Err(Failure { withheld, ..end.clone() }));
        }
        state.end = Some(Failure { withheld: state.missed_while_loading(), ..end });
        self.ended.cancel();
    }

    pub async fn until_running(&self) -> Result<(), Failure> {
        self.ended.run_until_cancelled(self.running.cancelled()).await;
        self.state.lock().end.clone().map_or(Ok(()), Err)
    }

    pub async fn shake_hands(self: &Arc<Self>) -> Result<(), Failure> {
        let shake = || async {
            if self.spec.declared.protocol == NodeProtocol::McpStdio {
                let client = json!({"name": "Cindy", "version": "1"});
                let params =
                    json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
                let params = serde_json::value::to_raw_value(&params).expect("params are plain data");
                let mut sent = self.send(INITIALIZE, &params, &Supplies::default(), None)?;
                sent.outcome(Patience { silence: HANDSHAKE, total: HANDSHAKE }).await?;
                self.tell(&Outgoing::notification(INITIALIZED, json!({})));
            }
            Ok(())
        };
        self.handshake.get_or_try_init(shake).await.copied()
    }

    pub fn send(
        self: &Arc<Self>,
        method: &str,
        params: &RawValue,
        supplies: &Supplies,
        call: Option<&str>,
    ) -> Result<Sent, Failure> {
        supplies.secrets.values().for_each(|secret| self.mask.lock().add(secret));
        let mut state = self.state.lock();
        state.end.clone().map_or(Ok(()), Err)?;
        let id = (state.last_id + 1).to_string();
        let line = Outgoing::request(&id, method, params, supplies, call.is_some()).to_line();
        if self.stop_wanted.is_cancelled() {
            return Err(Failure::stopped());
        } else if line.len() > MESSAGE_BYTES {
            return Err(Failure::new(Code::InvalidRequest, "A message to a worker can be 1 MiB at most."));
        } else if self.outbox.capacity() < OUTBOX / 2 {
            return Err(Failure::new(Code::RateLimited, "The worker is not reading its requests."));
        }
        let _ = self.outbox.try_send(line);
        let (sender, reply) = oneshot::channel();
        let withheld = state.missed_while_loading();
        state.last_id += 1;
        state.pending.insert(id.clone(), Pending { reply: sender, withheld });
        if let Some(call) = call {
            let call = BoundCall {
                id: call.to_owned(),
                released: self.ended.child_token(),
                card_turn: <_>::default(),
            };
            state.calls.insert(id.clone(), Arc::new(call));
        }
        Ok(Sent { process: self.clone(), id, reply, cancellable: method != INITIALIZE })
    }

    /// A worker that has stopped reading loses the message.
    pub fn tell(&self, message: &Outgoing) {
        let _ = self.outbox.try_send(message.to_line());
    }

    pub fn bound_call(&self, request: &str) -> Option<Arc<BoundCall>> {
        self.state.lock().calls.get(request).cloned()
    }

    /// Returns whether such a request was pending.
    pub fn settle(&self, id: &str, outcome: Outcome) -> bool {
        let Some(Pending { reply, withheld }) = self.state.lock().pending.remove(id) else { return false };
        let _ = reply.send(outcome.map_err(|failure| Failure { withheld, ..failure }));
        true
    }

    /// Ends a request from the host's side, and tells the worker.
    pub fn fail(&self, id: &str, failure: Failure) {
        let params = json!({"requestId": id, "reason": failure.message});
        if self.settle(id, Err(failure)) {
            self.tell(&Outgoing::notification("notifications/cancelled", params));
        }
    }

    pub fn note(&self, withheld: Withheld) {
        let words = withheld.to_string();
        if !withheld.is_credible(self.view.get()) || self.mask.lock().text(&words) != words {
            return;
        }
        let mut state = self.state.lock();
        for Pending { withheld: noted, .. } in state.pending.values_mut() {
            if noted.iter().any(|earlier| earlier.says_more_than(&withheld)) {
                continue;
            }
            noted.retain(|earlier| *earlier != withheld);
            noted.push(withheld.clone());
            noted.drain(..noted.len().saturating_sub(WITHHELD_PER_REQUEST));
        }
        if state.told.len() < WITHHELD_PER_PROCESS && !state.told.contains(&withheld) {
            state.told.push(withheld.clone());
            drop(state);
            self.shared.delegate.event(Event::Withheld(withheld));
        }
    }
}

impl Sent {
    pub async fn outcome(&mut self, patience: Patience) -> Outcome {
        let sent = Instant::now();
        loop {
            let heard = self.process.state.lock().last_heard.max(sent);
            let deadline = (heard + patience.silence).min(sent + patience.total);
            if deadline <= Instant::now() {
                let message =
                    format!("The worker did not answer within {} ms.", (deadline - sent).as_millis());
                self.end(Failure::new(Code::Timeout, message));
            }
            tokio::select! {
                biased;
                outcome = &mut self.reply => return outcome.unwrap_or_else(|_| Err(Failure::stopped())),
                () = sleep_until(deadline) => {}
            }
        }
    }

    fn end(&self, failure: Failure) {
        if self.cancellable {
            self.process.fail(&self.id, failure);
        } else {
            self.process.settle(&self.id, Err(failure));
        }
    }
}

impl Drop for Sent {
    fn drop(&mut self) {
        self.end(Failure::new(Code::Cancelled, "The request was cancelled."));
        let call = self.process.state.lock().calls.remove(&self.id);
        if let Some(call) = call {
            call.released.cancel();
            self.process.tell(&Outgoing::Release { request: &self.id });
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.touch();
        self.0.state.lock().leases -= 1;
        self.0.changed.notify_one();
    }
}
