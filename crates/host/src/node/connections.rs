//! Where a worker may connect, and asking the user about the rest.

use std::{collections::HashSet, net::Ipv6Addr, sync::Arc};

use alcove_api::{Answer, Asker, Question};
use alcove_contract::Permission;
use alcove_egress::Reach;
use alcove_worker::Workers;
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::{Host, network::is_never_public, plugin::Plugin, uninterrupted};

const ANY_HOST: &str = "node:net:any";
/// The only name under which a worker can be granted this machine, one port at a time.
pub(crate) const LOOPBACK: &str = "127.0.0.1";
/// After this many noes, a worker raises no more questions. Its page still offers each grant.
const MAX_DECLINED: usize = 3;

#[derive(Default)]
pub(super) struct Questions {
    /// Parallel connections share one question.
    turn: Arc<tokio::sync::Mutex<()>>,
    declined: Mutex<HashSet<String>>,
    withdrawn: Notify,
}

impl Questions {
    pub fn reset(&self) {
        self.declined.lock().clear();
        self.withdrawn.notify_waiters();
    }
}

impl Plugin {
    /// The permission that names this destination. `name` may be a bare IPv6 address.
    pub fn permission_to_connect(&self, name: &str, port: u16) -> String {
        self.declared_for_worker(name).unwrap_or_else(|| match name.parse::<Ipv6Addr>() {
            Ok(address) => format!("node:net:[{address}]:{port}"),
            Err(_) => format!("node:net:{name}:{port}"),
        })
    }

    /// `None` if a grant is lacking. A declared host that the user refused stays refused, whatever else is granted.
    pub fn worker_reach(&self, name: &str, port: u16) -> Option<Reach> {
        let is_named = self.may(&self.permission_to_connect(name, port));
        if name == LOOPBACK || self.declared_for_worker(name).is_some() {
            is_named.then_some(Reach::Named)
        } else if is_never_public(name) {
            Some(Reach::Unnamed)
        } else if is_named {
            Some(Reach::Named)
        } else {
            self.may(ANY_HOST).then_some(Reach::Unnamed)
        }
    }

    fn declared_for_worker(&self, name: &str) -> Option<String> {
        self.declared_permission_for(name).filter(|_| name != LOOPBACK)
    }

    /// Whether a connection that was open under `before` may stay so. What remains of its grants might not
    /// have let it past the address guard, so losing any of them closes it.
    fn keeps_connection(&self, before: &Self, name: &str, port: u16) -> bool {
        let is_as_wide = match self.worker_reach(name, port) {
            Some(Reach::Unnamed) => before.worker_reach(name, port) != Some(Reach::Named),
            reach => reach.is_some(),
        };
        is_as_wide && (self.may_be_private(name) || !before.may_be_private(name))
    }
}

impl Host {
    /// Asks about a destination that the worker lacks a grant for. The question outlasts the attempt, since a
    /// worker may give up sooner than a person answers.
    pub(super) async fn ask_to_connect(self: &Arc<Self>, seen: &Plugin, name: &str, port: u16) {
        let key = seen.permission_to_connect(name, port);
        if seen.worker_reach(name, port).is_some() || Permission::extra(&key).is_none() {
            return;
        }
        let turn = seen.live.node.questions.turn.clone().lock_owned().await;
        let Some(plugin) = self.plugins.get(seen.id().as_str()) else { return };
        let declined = plugin.live.node.questions.declined.lock().clone();
        if plugin.worker_reach(name, port).is_some()
            || declined.contains(&key)
            || declined.len() >= MAX_DECLINED
        {
            return;
        }
        let (host, question) = (self.clone(), Question::WorkerHost { host: name.to_owned(), port });
        uninterrupted(async move {
            let (_turn, questions) = (turn, &plugin.live.node.questions);
            let answer = tokio::select! {
                biased;
                () = questions.withdrawn.notified() => return,
                answer = host.ask(Some(&plugin), Asker::Plugin, question) => answer,
            };
            let granted = match answer {
                Ok(Answer::Confirm) => key,
                Ok(Answer::AnyHost) => ANY_HOST.to_owned(),
                Ok(_) => {
                    questions.declined.lock().insert(key);
                    return;
                }
                Err(_) => return,
            };
            host.add_grant(&plugin, granted).await.unwrap_or_else(crate::warn);
        })
        .await;
    }

    /// Runs for as long as the workers do.
    pub(super) fn close_revoked_connections(
        self: &Arc<Self>,
        mut before: Arc<Plugin>,
        workers: Arc<Workers>,
    ) -> impl Future<Output = ()> + use<> {
        let (host, mut changes) = (self.clone(), before.live.network.grant_changes());
        async move {
            while changes.changed().await.is_ok()
                && let Some(now) = host.plugins.get(before.id().as_str())
            {
                workers.retain_connections(|name, port| now.keeps_connection(&before, name, port));
                before = now;
            }
        }
    }
}
