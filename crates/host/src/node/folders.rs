//! Which of the user's folders a worker sees: those granted, and the working directories that agents lend.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Weak},
};

use alcove_api::{AgentMode, Answer, Failure, Question, code};
use alcove_contract::Permission;
use alcove_worker::{Access, Mount};

use crate::{Host, Page, plugin::Plugin, sessions::Conversation};

const READ: &str = "node:path:read:";
const WRITE: &str = "node:path:write:";

#[derive(Default)]
pub(super) struct Loans {
    /// No mount where the user said no, so that they are not asked again in that conversation.
    by_conversation: Vec<(Weak<Conversation>, AgentMode, Option<Mount>)>,
    requests_running: usize,
}

/// Taking a folder away stops the worker, so a loan that has lapsed ends only when no request is running.
pub(super) struct RequestRunning<'a>(&'a Arc<Host>, &'a Plugin);

impl<'a> RequestRunning<'a> {
    pub fn begin(host: &'a Arc<Host>, plugin: &'a Plugin) -> Self {
        host.end_lapsed_loans(plugin);
        plugin.live.node.loans.lock().requests_running += 1;
        Self(host, plugin)
    }
}

impl Drop for RequestRunning<'_> {
    fn drop(&mut self) {
        self.1.live.node.loans.lock().requests_running -= 1;
        self.0.end_lapsed_loans(self.1);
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
    let loans = plugin.live.node.loans.lock();
    let lent = loans.by_conversation.iter().filter(|_| plugin.may("session-context"));
    let granted = plugin.receipt.grants.iter().filter_map(|key| granted_mount(key));
    granted.chain(lent.filter_map(|(.., mount)| mount.clone())).collect()
}

impl Host {
    /// Shows the worker the working directory of each call in flight, as far as that agent's mode allows.
    pub(super) async fn lend_workdirs(self: &Arc<Self>, page: &Page, plugin: &Plugin) {
        if !plugin.may("session-context") || plugin.may(super::FULL_ACCESS) {
            return;
        }
        for call in self.live_calls(page) {
            let conversation = &call.conversation;
            let Some(path) = conversation.workdir.clone() else { continue };
            let _turn = plugin.live.network.asking.lock().await;
            let is_own = |lender: &Weak<Conversation>| lender.as_ptr() == Arc::as_ptr(conversation);
            let is_granted = self.plugins.get(plugin.id().as_str()).is_some_and(|current| {
                let mut granted = current.receipt.grants.iter().filter_map(|key| granted_mount(key));
                granted.any(|mount| path.starts_with(&mount.path) && mount.access == Access::Write)
            });
            if is_granted
                || plugin.live.node.loans.lock().by_conversation.iter().any(|(lender, ..)| is_own(lender))
            {
                continue;
            }
            let mode = self.mode_in(conversation);
            let mount = match mode {
                AgentMode::Full => Some(Mount { path, access: Access::Write }),
                AgentMode::ReadOnly => Some(Mount { path, access: Access::Read }),
                AgentMode::Ask => {
                    tokio::select! {
                        () = self.ask_for_workdir(plugin, conversation, &path) => None,
                        () = call.ended() => continue,
                    }
                }
            };
            if let Some(Mount { path, access }) = &mount {
                let lent = path_permission(path, *access).unwrap_or_default();
                self.audit("lend", plugin.id().as_str()).field("uses", lent).record();
            }
            plugin.live.node.loans.lock().by_conversation.push((Arc::downgrade(conversation), mode, mount));
            self.settle_workers(plugin.id());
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
        self.plugins.all().iter().for_each(|plugin| self.end_lapsed_loans(plugin));
    }

    fn end_lapsed_loans(self: &Arc<Self>, plugin: &Plugin) {
        let mut loans = plugin.live.node.loans.lock();
        let before = loans.by_conversation.len();
        if loans.requests_running == 0 {
            loans.by_conversation.retain(|(lender, mode, _)| {
                lender.upgrade().is_some_and(|lender| lender.is_open() && self.mode_in(&lender) == *mode)
            });
        }
        let changed = loans.by_conversation.len() != before;
        drop(loans);
        if changed {
            self.settle_workers(plugin.id());
        }
    }

    /// The key under which a permission is granted. For a folder, it names the real path.
    pub(crate) fn resolve_permission(&self, plugin: &Plugin, key: String) -> Result<String, Failure> {
        let Some(Mount { path, access }) = granted_mount(&key) else { return Ok(key) };
        let invalid =
            |cause| Failure::new(code::INVALID_REQUEST, format!("{path:?} cannot be granted: {cause}"));
        let pinned = self.pin(plugin.id(), &path).map_err(invalid)?;
        path_permission(pinned.path(), access)
            .ok_or_else(|| invalid("its name holds a control character.".to_owned()))
    }

    /// The grant that would let a worker at a path. A file that it meant to create needs its folder.
    pub(super) fn offer_for_path(&self, path: &Path, access: Access) -> Option<String> {
        let nearest = path.ancestors().take(if access == Access::Write { 2 } else { 1 });
        let real = nearest.filter_map(|path| path.canonicalize().ok()).next()?;
        path_permission(&real, access).filter(|_| !self.overlaps_state(&real))
    }
}
