//! Files that an agent hands to a plugin with a call. The plugin gets hashes and tickets, never a path.

use std::{collections::HashSet, io, path::Path, sync::Arc};

use alcove_api::{AgentMode, Answer, Failure, HandOver, Question, ToolCall, code};
use alcove_contract::{PluginId, quote, text};
use alcove_store::{MediaWriter, Origin, PinnedPath};
use serde_json::{Map, Value, json, value::RawValue};

use crate::{
    Host, blocking,
    gate::{RUN, Reason, Subject},
    media,
    plugin::Plugin,
    sessions::Conversation,
};

const MAX_ATTACHMENTS: usize = 4;
const MAX_GRANTED_ATTACHMENTS: usize = 32;

/// What the user has let a conversation hand over. It lasts as long as the conversation.
pub(crate) type ApprovedFolders = HashSet<(PluginId, HandOver, PinnedPath)>;

/// An attachment that has been copied aside, so that what is approved is what is handed over.
struct Staged {
    copy: MediaWriter,
    shown: String,
    in_workdir: bool,
}

impl Host {
    /// The members to add to the call's arguments.
    pub(super) async fn hand_over(
        self: &Arc<Self>,
        conversation: &Arc<Conversation>,
        plugin: &Plugin,
        call: &ToolCall,
    ) -> Result<Map<String, Value>, Failure> {
        let mut added = Map::new();
        if let Some(references) = call.attachments.as_deref().filter(|references| !references.is_empty()) {
            let hashes = self.attach(conversation, plugin, references, MAX_ATTACHMENTS).await?;
            added.insert("attachments".to_owned(), hashes.into());
        }
        let invalid = |cause| Failure::new(code::DIR_INVALID, cause);
        if let Some(path) = &call.dir {
            let pinned =
                self.approve_folder(conversation, plugin, HandOver::Dir, path).await.map_err(invalid)?;
            let live = plugin.live.clone();
            let ticket = blocking(move || live.tickets.for_reading(pinned)).await.map_err(invalid)?;
            added.insert("dir_deposit".to_owned(), ticket);
        }
        if let Some(path) = &call.save_dir {
            let pinned =
                self.approve_folder(conversation, plugin, HandOver::SaveDir, path).await.map_err(invalid)?;
            added.insert("save_deposit".to_owned(), plugin.live.tickets.for_saving(pinned));
        }
        Ok(added)
    }

    /// Hands over many attachments under one approval, and runs nothing.
    pub(super) async fn grant_attachments(
        self: &Arc<Self>,
        conversation: &Arc<Conversation>,
        call: &ToolCall,
    ) -> Result<Box<RawValue>, Failure> {
        let plugin = self.permit(call.ghost_id.as_str(), RUN)?;
        let references = call.attachments.as_deref().unwrap_or_default();
        let hashes = self.attach(conversation, &plugin, references, MAX_GRANTED_ATTACHMENTS).await?;
        let guidance =
            "The plugin may now use these. Passing them as attachments again asks no further question.";
        let result =
            json!({"ok": true, "granted_count": hashes.len(), "attachments": hashes, "guidance": guidance});
        serde_json::value::to_raw_value(&result).map_err(Failure::internal)
    }

    async fn attach(
        self: &Arc<Self>,
        conversation: &Arc<Conversation>,
        plugin: &Plugin,
        references: &[String],
        limit: usize,
    ) -> Result<Vec<String>, Failure> {
        let invalid = |cause| Failure::new(code::ATTACHMENT_INVALID, cause);
        let references: indexmap::IndexSet<_> = references.iter().cloned().collect();
        if !(1..=limit).contains(&references.len()) {
            return Err(invalid(format!("attachments must name 1 to {limit} files.")));
        }
        let (host, id, caller) = (self.clone(), plugin.id().clone(), conversation.clone());
        let stage = move || references.iter().map(|reference| host.stage(&caller, &id, reference)).collect();
        let staged: Result<Vec<Staged>, String> = blocking(stage).await;
        let staged = staged.map_err(invalid)?;

        // Content that the plugin has already is not asked about again.
        let is_new = |staged: &&Staged| {
            !matches!(self.profile.media().open(plugin.id(), staged.copy.hash()), Ok(Some(_)))
        };
        let outside = staged.iter().filter(|staged| !staged.in_workdir).filter(is_new);
        let paths: Vec<_> = outside.map(|staged| staged.shown.clone()).collect();
        if !paths.is_empty() {
            self.approve(conversation, plugin, HandOver::Attachments, paths).await.map_err(invalid)?;
        }
        let id = self.permit(Subject::revision_of(plugin), RUN)?.id().clone();
        let store =
            move || staged.into_iter().map(|staged| staged.copy.finish(&id, Origin::Attached, "")).collect();
        let stored: Result<Vec<_>, _> = blocking(store).await;
        let hashes = stored
            .map_err(|error| invalid(error.to_string()))?
            .into_iter()
            .map(|stored| stored.blob.hash.to_string());
        let hashes: Vec<_> = hashes.collect::<indexmap::IndexSet<_>>().into_iter().collect();
        self.audit("hand-over", plugin.id().as_str()).field("attachments", hashes.len()).record();
        Ok(hashes)
    }

    fn stage(
        &self,
        conversation: &Conversation,
        plugin: &PluginId,
        reference: &str,
    ) -> Result<Staged, String> {
        let failed = |cause: &dyn std::fmt::Display| {
            format!("The attachment {} cannot be used: {cause}", quote(reference))
        };
        let (mut file, shown, in_workdir) = match reference.strip_prefix(media::URL_PREFIX) {
            Some(name) => {
                let found = self.find_media_for(conversation, name);
                (found.ok_or_else(|| failed(&"no plugin has that media."))?.1, reference.to_owned(), false)
            }
            None => {
                let pinned = self.pin(plugin, Path::new(reference)).map_err(|cause| failed(&cause))?;
                (
                    pinned.open_file().map_err(|error| failed(&error))?,
                    shown(&pinned),
                    is_within(&pinned, conversation.workdir.as_deref()),
                )
            }
        };
        let mut copy = self.profile.media().begin().map_err(|error| failed(&error))?;
        io::copy(&mut file, &mut copy).map_err(|error| failed(&error))?;
        if !copy.is_media() {
            return Err(failed(
                &"it is not a picture, video, sound or 3D model. Hand other files over with dir.",
            ));
        }
        Ok(Staged { copy, shown, in_workdir })
    }

    async fn approve_folder(
        &self,
        conversation: &Conversation,
        plugin: &Plugin,
        what: HandOver,
        path: &Path,
    ) -> Result<PinnedPath, String> {
        let id = plugin.id();
        let pinned =
            self.pin(id, path).map_err(|cause| format!("{path:?} cannot be handed over: {cause}"))?;
        if what == HandOver::SaveDir && !pinned.is_folder() {
            return Err(format!("save_dir must be an existing folder, and {path:?} is not."));
        }
        if what == HandOver::SaveDir && self.mode_in(conversation) == AgentMode::ReadOnly {
            let message = "This agent is read-only, so it cannot give a plugin a folder to save in.";
            return Err(self.refuse(id.as_str(), Reason::ReadOnly, message).record().to_string());
        }
        let approval = (id.clone(), what, pinned.clone());
        if !is_within(&pinned, conversation.workdir.as_deref())
            && !conversation.approved_folders.lock().contains(&approval)
            && self.approve(conversation, plugin, what, vec![shown(&pinned)]).await?
        {
            conversation.approved_folders.lock().insert(approval);
        }
        let field = if what == HandOver::SaveDir { "save_dir" } else { "dir" };
        self.audit("hand-over", id.as_str()).field(field, shown(&pinned)).record();
        Ok(pinned)
    }

    /// For what lies outside the working directory. Returns whether it was the user who said yes.
    async fn approve(
        &self,
        conversation: &Conversation,
        plugin: &Plugin,
        what: HandOver,
        paths: Vec<String>,
    ) -> Result<bool, String> {
        if self.mode_in(conversation) == AgentMode::Full {
            return Ok(false);
        }
        match self.ask(Some(plugin), self.asker_in(conversation), Question::HandOver { what, paths }).await {
            Ok(Answer::Confirm) => Ok(true),
            Ok(_) => {
                let message = "The user did not allow this hand-over.";
                Err(self.refuse(plugin.id().as_str(), Reason::Declined, message).record().to_string())
            }
            Err(refusal) => Err(format!("It lies outside the agent's working directory. {refusal}")),
        }
    }

    /// Resolves one of the user's paths, unless it would reach the state root.
    pub(crate) fn pin(&self, plugin: &PluginId, path: &Path) -> Result<PinnedPath, String> {
        if !path.is_absolute() {
            return Err("give an absolute path.".to_owned());
        }
        let pinned = PinnedPath::pin(path).map_err(|error| format!("{error}."))?;
        if self.overlaps_state(pinned.path()) {
            let message = "it is inside or above Alcove's own data folder. Name a folder further in.";
            return Err(self.refuse(plugin.as_str(), Reason::Traversal, message).record().to_string());
        }
        Ok(pinned)
    }
}

fn is_within(pinned: &PinnedPath, workdir: Option<&Path>) -> bool {
    workdir.is_some_and(|workdir| pinned.path().starts_with(workdir))
}

fn shown(pinned: &PinnedPath) -> String {
    text::one_line(&pinned.path().to_string_lossy())
}
