//! Plugins that are switched off for a working directory, whoever works there.

use std::{collections::BTreeSet, sync::Arc};

use alcove_api::{Event, Failure, FolderSwitch, Question};
use alcove_contract::PluginId;
use alcove_store::{Document, Profile};
use parking_lot::RwLock;

use crate::{Host, Session, failure::FromStore, sessions::Conversation};

type Switches = BTreeSet<FolderSwitch>;

pub(super) struct Folders {
    document: Document<Switches>,
    off: RwLock<Result<Switches, Failure>>,
}

impl Folders {
    pub fn load(profile: &Profile) -> Self {
        let document = profile.document("off-in-folders");
        let off = document.read().or_failure().map(Option::unwrap_or_default);
        Self { document, off: RwLock::new(off) }
    }

    pub fn list(&self) -> Result<Switches, Failure> {
        self.off.read().clone()
    }

    pub fn is_off_anywhere(&self, id: &PluginId) -> bool {
        self.off.read().as_ref().map_or(true, |off| off.iter().any(|switch| switch.id == *id))
    }

    fn set(&self, switch: &FolderSwitch, on: bool) -> Result<(), Failure> {
        let mut off = self.off.write();
        let mut changed = self.document.read().or_failure()?.unwrap_or_default();
        _ = if on { changed.remove(switch) } else { changed.insert(switch.clone()) };
        self.document.write(&changed).or_failure()?;
        *off = Ok(changed);
        Ok(())
    }
}

impl Host {
    /// The error says why the plugin is off there. With an unreadable list, every plugin is.
    pub(crate) fn check_workdir(&self, conversation: &Conversation, id: &PluginId) -> Result<(), String> {
        let Some(workdir) = &conversation.workdir else { return Ok(()) };
        let off = self.agents.folders.off.read();
        let off = off
            .as_ref()
            .map_err(|cause| format!("Alcove cannot tell where {id} is switched off. {cause}"))?;
        match off.iter().find(|switch| switch.id == *id && workdir.starts_with(&switch.folder)) {
            Some(FolderSwitch { folder, .. }) => Err(format!(
                "{id} is switched off for work in {}. The user can switch it on in Alcove, under Agents.",
                folder.display()
            )),
            None => Ok(()),
        }
    }

    pub(super) async fn switch_in_folder(
        self: &Arc<Self>,
        session: &Session,
        FolderSwitch { folder, id }: FolderSwitch,
        on: bool,
    ) -> Result<(), Failure> {
        let invalid = |message: String| Failure::invalid(message);
        let listed = self.agents.folders.list()?;
        let mut switch = FolderSwitch { folder, id };
        // A folder that is gone can still be taken off the list.
        if !(on && listed.contains(&switch)) {
            let real =
                switch.folder.canonicalize().ok().filter(|real| switch.folder.is_absolute() && real.is_dir());
            switch.folder = real.ok_or_else(|| invalid(format!("{:?} is not a folder.", switch.folder)))?;
        }
        let FolderSwitch { folder, id } = &switch;
        if !on {
            self.installed(id.as_str())?;
            if self.working_directory(folder).is_none() {
                return Err(invalid(format!(
                    "{folder:?} never counts as a working directory. Choose a project's folder, or switch {id} off everywhere."
                )));
            }
        } else if listed.contains(&switch) {
            let question = Question::EnableInFolder { folder: folder.clone() };
            self.confirm(session, self.plugins.get(id.as_str()).as_deref(), question).await?;
        } else {
            let message =
                format!("{id} has no switch for {folder:?}. `alcove access` lists where it is off.");
            return Err(invalid(message));
        }
        self.agents.folders.set(&switch, on)?;
        let event = if on { "on-in-folder" } else { "off-in-folder" };
        self.audit(event, id.as_str()).field("path", folder.display()).record();
        self.emit(Event::AccessChanged);
        Ok(())
    }
}
