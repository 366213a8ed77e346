//! Tells plugins what agents do, never what is said, and runs the hooks that may change a message.
//!
//! Publishing only queues. Each subscriber has a bounded queue and a task of its own, so it holds up nobody.

mod hooks;
mod sources;
mod turn;

use std::{
    collections::{HashMap, HashSet, VecDeque},
    sync::{
        Arc,
        atomic::{AtomicU8, Ordering::Relaxed},
    },
    time::Duration,
};

use alcove_contract::{PluginId, Topic, now_ms};
use parking_lot::{Mutex, RwLock};
use serde_json::{Value, json};
use tokio::time::sleep;
use uuid::Uuid;

pub(crate) use self::hooks::{Hooks, verdict};
pub use self::{
    hooks::{ReplyVerdict, UserVerdict},
    sources::SessionEvent,
    turn::{Approval, Turn, TurnEnd},
};
use crate::{Delivery, Host, gate::RUN, plugin::Plugin};

const MAX_QUEUED: usize = 100;
/// The least time between two deliveries to one plugin, which bounds what a burst of calls costs the host.
const DELIVERY_GAP: Duration = Duration::from_millis(100);
const RETRY_GAP: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct Subscribers {
    /// A bit for each topic that any plugin hears. With none set, publishing is one load.
    heard: AtomicU8,
    by_id: RwLock<HashMap<PluginId, (u8, Arc<Plugin>)>>,
    /// The sessions in a turn that a plugin or a schedule started. Nothing that happens in one is published, so
    /// an event can never lead to another.
    muted: Mutex<HashSet<Uuid>>,
}

fn bit(topic: Topic) -> u8 {
    1 << topic as u8
}

/// One plugin's events, on their way.
#[derive(Default)]
pub(crate) struct Mailbox(Mutex<Queue>);

#[derive(Default)]
struct Queue {
    waiting: VecDeque<(u64, Arc<Happening>)>,
    last_seq: u64,
    dropped: u64,
    is_being_delivered: bool,
}

struct Happening {
    topic: Topic,
    name: &'static str,
    ts: u64,
    data: Value,
}

impl Host {
    /// Brings what a plugin hears into line with its receipt.
    pub(crate) fn settle_subscriptions(&self, id: &PluginId) {
        let mut subscribers = self.subscribers.by_id.write();
        subscribers.remove(id);
        if let Some(plugin) = self.plugins.get(id.as_str()).filter(|plugin| plugin.may(RUN)) {
            let granted = plugin.manifest().subscribe.topics.iter().filter(|it| plugin.may(it.permission()));
            let topics = granted.fold(0, |topics, topic| topics | bit(*topic));
            if topics != 0 {
                subscribers.insert(id.clone(), (topics, plugin));
            }
        }
        self.subscribers.heard.store(subscribers.values().fold(0, |all, (topics, _)| all | topics), Relaxed);
    }

    fn is_heard(&self, topic: Topic) -> bool {
        self.subscribers.heard.load(Relaxed) & bit(topic) != 0
    }

    /// A member of `data` that is null is left out.
    fn publish_event(self: &Arc<Self>, topic: Topic, name: &'static str, data: impl FnOnce() -> Value) {
        if !self.is_heard(topic) {
            return;
        }
        let happening = Arc::new(Happening { topic, name, ts: now_ms(), data: without_nulls(data()) });
        let subscribers = self.subscribers.by_id.read();
        for (_, plugin) in subscribers.values().filter(|(topics, _)| topics & bit(topic) != 0) {
            let queue = &mut *plugin.live.mailbox.0.lock();
            if queue.waiting.len() == MAX_QUEUED {
                queue.waiting.pop_front();
                queue.dropped += 1;
            }
            queue.last_seq += 1;
            queue.waiting.push_back((queue.last_seq, happening.clone()));
            if !std::mem::replace(&mut queue.is_being_delivered, true) {
                self.runtime.spawn(self.clone().deliver_events(plugin.clone()));
            }
        }
    }

    async fn deliver_events(self: Arc<Self>, subscriber: Arc<Plugin>) {
        let mailbox = &subscriber.live.mailbox.0;
        loop {
            let seq_before = mailbox.lock().last_seq;
            let delivered = self.deliver_queued(&subscriber).await;
            sleep(if delivered { DELIVERY_GAP } else { RETRY_GAP }).await;
            // A plugin that cannot start is tried again only for a newer event.
            let mut queue = mailbox.lock();
            if queue.waiting.is_empty() || queue.last_seq == seq_before {
                queue.is_being_delivered = false;
                return;
            }
        }
    }

    async fn deliver_queued(self: &Arc<Self>, subscriber: &Plugin) -> bool {
        let Ok(page) = self.wake(subscriber.id()).await else { return false };
        let Ok(plugin) = self.admit(page.caller()) else { return false };
        let (waiting, mut dropped) = {
            let mut queue = subscriber.live.mailbox.0.lock();
            (std::mem::take(&mut queue.waiting), std::mem::take(&mut queue.dropped))
        };
        for (seq, happening) in waiting {
            let Happening { topic, name, ts, data } = &*happening;
            // It may have lost the permission since the event was queued.
            if !plugin.may(topic.permission()) || !plugin.manifest().subscribe.topics.contains(topic) {
                continue;
            }
            let lost = Some(std::mem::take(&mut dropped)).filter(|count| *count > 0);
            let event = json!({
                "type": "event", "name": name, "topic": topic, "seq": seq, "ts": ts, "dropped": lost, "data": data,
            });
            page.note_use(topic.permission());
            page.deliver(Delivery::Message(without_nulls(event).to_string()));
        }
        true
    }
}

fn without_nulls(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    object
}
