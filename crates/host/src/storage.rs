//! `cindy.fs` and `cindy.library`: who may write where. The files themselves are `alcove_storage`'s.

use std::{io::Write, path::Path, sync::Arc};

use alcove_api::{AgentMode, Answer, HandOver, LibraryUsage, Question};
use alcove_contract::PluginId;
use alcove_egress::clean_file_name;
use alcove_storage::{Error, FileWrite, FsReply, FsRequest, LibraryReply, LibraryRequest, Limits, Storage};
use alcove_store::{PinnedPath, Profile};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::{
    Page, blocking,
    bridge::Denial,
    gate::{Permit, RUN, Reason},
    network::{bad_ticket, unwritten},
    plugin::Plugin,
};

const FS: &str = "fs";
pub(crate) const LIBRARY: &str = "library";

pub(crate) struct PluginStorage {
    pub files: Arc<Storage>,
    /// Resolves when the latest request has ended.
    last: Mutex<Option<oneshot::Receiver<()>>>,
}

impl PluginStorage {
    pub fn of(profile: &Profile, id: &PluginId) -> Self {
        let files =
            Storage::new(profile.data_folder(id).join("fs"), profile.library_folder(id), Limits::default());
        Self { files: Arc::new(files), last: Mutex::default() }
    }

    /// Takes a place in line at once, so that requests which the page does not await still run in its order.
    fn queue(&self) -> impl Future<Output = oneshot::Sender<()>> + use<> {
        let (turn, ended) = oneshot::channel();
        let before = self.last.lock().replace(ended);
        async {
            if let Some(before) = before {
                let _ = before.await;
            }
            turn
        }
    }

    /// Stops what is running now. The next page's requests wait for that.
    pub async fn release(&self) {
        let (files, turn) = (self.files.clone(), self.queue());
        blocking(move || files.release()).await;
        drop(turn.await);
    }

    pub async fn library_usage(&self) -> Option<LibraryUsage> {
        let files = self.files.clone();
        let usage = blocking(move || files.library_usage()).await.ok().filter(|usage| usage.files > 0)?;
        Some(LibraryUsage { files: usage.files, bytes: usage.bytes })
    }
}

pub(crate) fn library(page: Arc<Page>, json: String) -> impl Future<Output = Result<LibraryReply, Denial>> {
    let turn = page.live.storage.queue();
    async move {
        let turn = turn.await;
        let plugin = page
            .host
            .permit(page.caller(), LIBRARY)
            .map_err(|refusal| Denial::new("NOT_DECLARED", refusal))?;
        page.note_use(LIBRARY);
        let reply = blocking(move || {
            let _turn = turn;
            plugin.live.storage.files.library(LibraryRequest::parse(&json)?)
        });
        reply.await.map_err(|error| denial(&page, error))
    }
}

pub(crate) fn fs(page: Arc<Page>, json: String) -> impl Future<Output = Result<FsReply, Denial>> {
    let turn = page.live.storage.queue();
    async move {
        let turn = turn.await;
        let request =
            blocking(move || FsRequest::parse(&json)).await.map_err(|error| denial(&page, error))?;
        // The other roots rest on a ticket or on the agent's mode, and need no declaration.
        let needed = if matches!(request, FsRequest::Data(_)) { FS } else { RUN };
        let plugin = page.host.permit(page.caller(), needed).map_err(Denial::plain)?;
        let reply = match request {
            FsRequest::Data(request) => {
                page.note_use(FS);
                blocking(move || (plugin.live.storage.files.data(request), turn).0).await
            }
            FsRequest::Save { token, write } => return save(&page, plugin, &token, write).await,
            FsRequest::Workdir { call_id, write } => {
                let folder = approve_workdir(&page, &plugin, &call_id, &write).await?;
                page.host
                    .audit("write", plugin.id().as_str())
                    .field("path", folder.path().join(write.path()).display())
                    .record();
                blocking(move || (write.write_in(&folder), turn).0).await
            }
        };
        reply.map_err(|error| denial(&page, error))
    }
}

async fn save(page: &Page, plugin: Permit, token: &str, write: FileWrite) -> Result<FsReply, Denial> {
    page.host.require_verified(&plugin).map_err(Denial::plain)?;
    let ticket = plugin.live.tickets.find_for_saving(token).ok_or_else(|| bad_ticket(page, "token"))?;
    let saved = blocking(move || {
        let mut file = ticket.create(&clean_file_name(write.file_name()))?;
        file.write_all(write.bytes())?;
        file.finish()
    });
    let (path, bytes) = saved.await.map_err(|error| unwritten(page, error))?;
    Ok(FsReply::Write { path, bytes })
}

/// The working directory of the call, if the agent's mode or the user lets the plugin write this file there.
async fn approve_workdir(
    page: &Page,
    plugin: &Plugin,
    call_id: &str,
    write: &FileWrite,
) -> Result<PinnedPath, Denial> {
    let (host, id) = (&page.host, plugin.id());
    let refuse = |reason, message: &str| Denial::plain(host.refuse(id.as_str(), reason, message).record());
    host.require_verified(plugin).map_err(Denial::plain)?;
    let call = host.require_live_call(page, call_id).map_err(Denial::plain)?;
    let conversation = &call.conversation;
    let pinned = conversation
        .workdir
        .as_deref()
        .and_then(|path| PinnedPath::pin(path).ok().filter(|now| now.path() == path));
    let pinned = pinned
        .ok_or_else(|| refuse(Reason::NotGranted, "This call has no working directory to write in."))?;
    let target = pinned.path().join(write.path());
    let approval = (id.clone(), target.parent().unwrap_or(Path::new("")).to_owned());
    let read_only =
        || refuse(Reason::ReadOnly, "This agent is read-only, so nothing can be written in its folder.");
    match host.mode_in(conversation) {
        AgentMode::ReadOnly => return Err(read_only()),
        AgentMode::Ask if !conversation.approved_writes.lock().contains(&approval) => {
            if !call.notes.lock().declined_write {
                let paths = vec![alcove_contract::text::one_line(&approval.1.to_string_lossy())];
                let question = Question::HandOver { what: HandOver::Workdir, paths };
                let answer = tokio::select! {
                    answer = host.ask(Some(plugin), host.asker_in(conversation), question) => answer.map_err(Denial::plain)?,
                    () = call.ended() => Answer::Cancel,
                };
                call.notes.lock().declined_write = answer != Answer::Confirm;
            }
            if call.notes.lock().declined_write {
                return Err(refuse(
                    Reason::Declined,
                    "The user did not allow writing in the working directory.",
                ));
            }
            // The mode may have changed while the question was open.
            if host.mode_in(conversation) == AgentMode::ReadOnly {
                return Err(read_only());
            }
            conversation.approved_writes.lock().insert(approval);
        }
        AgentMode::Ask | AgentMode::Full => {}
    }
    host.require_live_call(page, call_id).map_err(Denial::plain)?;
    Ok(pinned)
}

fn denial(page: &Page, error: Error) -> Denial {
    if error.traversal {
        page.host.refuse(page.caller().plugin().as_str(), Reason::Traversal, "").record();
    }
    Denial { reason: error.reason, ..Denial::new(error.code, error.message) }
}
