//! Which of the user's folders a worker sees: those granted, and the working directories that agents lend.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Weak},
};

use alcove_api::{AgentMode, Answer, Failure, Question};
use alcove_contract::Permission;
use alcove_worker::{Access, Mount};
use parking_lot::Mutex;
use tokio::sync::{RwLock, RwLockReadGuard};

use crate::{Host, Page, plugin::Plugin, sessions::Conversation};

const READ: &str = "node:path:read:";
const WRITE: &str = "node:path:write:";

const SESSION_CONTEXT: &str = "session-context";

#[derive(Default)]
pub(super) struct Loans {
    all: Mutex<Vec<Loan>>,
    /// Parallel requests share one question.
    asking: tokio::sync::Mutex<()>,
    /// Taking a folder away stops the worker. So when a conversation ends, the requests that are running
    /// finish first, and later ones wait: a worker cannot keep the folder by keeping busy.
    in_use: RwLock<()>,
}

struct Loan {
    lender: Weak<Conversation>,
    mode: AgentMode,
    /// None where the user was asked, so that they are not asked again in that conversation.
    mount: Option<Mount>,
}

impl Loan {
    fn has_ended(&self) -> bool {
        !self.lender.upgrade().is_some_and(|lender| lender.is_open())
    }
}

impl Loans {
    pub async fn in_use(&self) -> RwLockReadGuard<'_, ()> {
        self.in_use.read().await
    }

    pub fn clear(&self) {
        self.all.lock().clear();
    }

    fn any(&self, test: impl Fn(&Loan) -> bool) -> bool {
        self.all.lock().iter().any(test)
    }

    /// Returns whether there was any to remove.
    fn remove(&self, test: impl Fn(&Loan) -> bool) -> bool {
        self.all.lock().extract_if(.., |loan| test(loan)).count() > 0
    }
}

pub(crate) fn path_permission(path: &Path, access: Access) -> Option<String> {
    let key = format!("{}{}", if access == Access::Write { WRITE } else { READ }, path.to_str()?);
    Permission::extra(&key).map(|permission| permission.key)
}

fn granted_mount(key: &str) -> Option<Mount> {
    let mount = |prefix, access| Some(Mount { path: PathBuf::from(key.strip_prefix(prefix)?), access });
    mount(READ, Access::Read).or_else(|| mount(WRITE, Access::Write))
}

pub(super) fn mounts(plugin: &Plugin) -> Vec<Mount> {
    let loans = plugin.live.node.loans.all.lock();
    let lent = loans.iter().filter(|_| plugin.may(SESSION_CONTEXT)).filter_map(|loan| loan.mount.clone());
    let mut mounts: Vec<_> = plugin.granted_mounts().chain(lent).collect();
    // Two conversations in one folder come and go without a restart.
    mounts.sort_by(|a, b| (&a.path, a.access).cmp(&(&b.path, b.access)));
    mounts.dedup();
    mounts
}

impl Plugin {
    fn granted_mounts(&self) -> impl Iterator<Item = Mount> {
        self.receipt.grants.iter().filter_map(|key| granted_mount(key))
    }

    pub(super) fn is_granted(&self, path: &Path, access: Access) -> bool {
        self.granted_mounts().any(|mount| path.starts_with(&mount.path) && access <= mount.access)
    }
}

impl Host {
    /// Shows the worker the working directory of each call in flight, as far as that agent's mode allows.
    pub(super) async fn lend_workdirs(self: &Arc<Self>, page: &Page, plugin: &Plugin) {
        if !plugin.may(SESSION_CONTEXT) || plugin.may(super::FULL_ACCESS) {
            return;
        }
        self.take_back_ended_loans(plugin).await;
        let loans = &plugin.live.node.loans;
        for call in self.live_calls(page) {
            let conversation = &call.conversation;
            let Some(path) = &conversation.workdir else { continue };
            let is_settled = || {
                loans.any(|loan| loan.lender.as_ptr() == Arc::as_ptr(conversation))
                    || self
                        .plugins
                        .get(plugin.id().as_str())
                        .is_none_or(|now| now.is_granted(path, Access::Write))
            };
            if is_settled() {
                continue;
            }
            let mode = self.mode_in(conversation);
            let access = match mode {
                AgentMode::Full => Some(Access::Write),
                AgentMode::ReadOnly => Some(Access::Read),
                AgentMode::Ask => None,
            };
            let lend = async {
                let _turn = if access.is_none() { Some(loans.asking.lock().await) } else { None };
                if is_settled() {
                    return;
                }
                match access {
                    None => self.ask_for_workdir(plugin, conversation, path).await,
                    Some(access) => {
                        let lent = path_permission(path, access).unwrap_or_default();
                        self.audit("lend", plugin.id().as_str()).field("uses", lent).record();
                    }
                }
                let mount = access.map(|access| Mount { path: path.clone(), access });
                loans.all.lock().push(Loan { lender: Arc::downgrade(conversation), mode, mount });
                self.settle_workers(plugin.id());
            };
            tokio::select! {
                biased;
                () = call.ended() => {}
                () = lend => {}
            }
        }
    }

    async fn ask_for_workdir(self: &Arc<Self>, plugin: &Plugin, conversation: &Conversation, path: &Path) {
        let Some(permission) = path_permission(path, Access::Write).and_then(|key| Permission::extra(&key))
        else {
            return;
        };
        let key = permission.key.clone();
        match self.ask(Some(plugin), self.asker_in(conversation), Question::Grant { permission }).await {
            Ok(Answer::Confirm) => self.add_grant(plugin, key).await.unwrap_or_else(crate::warn),
            _ => drop(self.refuse_ungranted(plugin, &key).record()),
        }
    }

    /// A loan lasts while its conversation does, in the mode that it was made in.
    pub(crate) fn end_all_lapsed_loans(self: &Arc<Self>) {
        let is_outdated =
            |loan: &Loan| loan.lender.upgrade().is_some_and(|lender| self.mode_in(&lender) != loan.mode);
        for plugin in self.plugins.all() {
            // The user changed the mode, which waits for no request.
            if plugin.live.node.loans.remove(is_outdated) {
                self.settle_workers(plugin.id());
            }
            if plugin.live.node.loans.any(Loan::has_ended) {
                let host = self.clone();
                self.runtime.spawn(async move { host.take_back_ended_loans(&plugin).await });
            }
        }
    }

    async fn take_back_ended_loans(self: &Arc<Self>, plugin: &Plugin) {
        let loans = &plugin.live.node.loans;
        loans.remove(|loan| loan.has_ended() && loan.mount.is_none());
        if loans.any(Loan::has_ended) {
            let _no_request_running = loans.in_use.write().await;
            loans.remove(Loan::has_ended);
            self.settle_workers(plugin.id());
        }
    }

    /// The key under which a permission is granted. For a folder, it names the real path.
    pub(crate) fn resolve_permission(&self, plugin: &Plugin, key: String) -> Result<String, Failure> {
        let Some(Mount { path, access }) = granted_mount(&key) else { return Ok(key) };
        let invalid = |cause| Failure::invalid(format!("{path:?} cannot be granted: {cause}"));
        let pinned = self.pin(plugin.id(), &path).map_err(invalid)?;
        path_permission(pinned.path(), access)
            .ok_or_else(|| invalid("its name holds a control character.".to_owned()))
    }
}
