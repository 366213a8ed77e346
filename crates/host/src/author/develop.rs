//! `alcove dev`: each save becomes a draft, and one that cannot start gives way to the last that could.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use alcove_api::{
    Event, Failure, LoadRequest, Loaded, Surface,
    author_code::{ALREADY_INSTALLED, START_FAILED},
    code,
};
use alcove_contract::{PluginId, text::one_line};
use alcove_store::{VerifiedPackage, check_source};
use parking_lot::Mutex;
use tokio::sync::watch;
use uuid::Uuid;

use super::console::Console;
use crate::{
    Host, Session, blocking,
    failure::FromStore,
    gate::RUN,
    install::{Draft, TerminalWord},
    plugin::Plugin,
};

/// By conversation.
#[derive(Default)]
pub(crate) struct Desks(Mutex<HashMap<Uuid, Arc<Desk>>>);

/// What the host keeps for one `alcove dev`, until its connection ends.
#[derive(Default)]
pub(super) struct Desk {
    /// Fixed by the first save that names a plugin.
    subject: OnceLock<(PluginId, PathBuf)>,
    last_good: Mutex<Option<Draft>>,
    pub console: Console,
    /// The revision whose entry script has thrown, and what.
    pub failed_start: Mutex<Option<(String, String)>>,
    /// The pages that are to have an inspector. Dropping it closes them all.
    pub inspected: watch::Sender<HashSet<Surface>>,
}

impl Desk {
    pub fn id(&self) -> Option<&PluginId> {
        self.subject.get().map(|(id, _)| id)
    }

    fn start_error_of(&self, plugin: &Plugin) -> Option<String> {
        self.failed_start
            .lock()
            .clone()
            .filter(|(revision, _)| revision == plugin.revision())
            .map(|(_, text)| text)
    }

    /// A copy that came from anywhere else is not the author's to look into, even under the same id.
    fn develops(&self, plugin: &Plugin) -> bool {
        let is_own =
            |(id, folder): &(_, PathBuf)| id == plugin.id() && plugin.receipt.source.is_draft_from(folder);
        self.subject.get().is_some_and(is_own)
    }
}

/// Takes a desk away again, however the request that needed it ends.
struct Lent<'a>(&'a Desks, Uuid);

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        self.0.0.lock().remove(&self.1);
    }
}

impl Host {
    pub(super) fn desk_of(self: &Arc<Self>, session: &Session) -> Arc<Desk> {
        let mut desks = self.desks.0.lock();
        let open = || {
            let (host, conversation, desk) =
                (self.clone(), session.conversation.clone(), Arc::<Desk>::default());
            let (own, events) = (desk.clone(), self.events());
            self.runtime.spawn(async move {
                let mut presence = host.presence.subscribe();
                tokio::select! {
                    () = own.report_from_host(&host, events) => {}
                    _ = presence.wait_for(|_| !conversation.is_open()) => {}
                }
                host.desks.0.lock().remove(&conversation.id);
            });
            desk
        };
        desks.entry(session.conversation.id).or_insert_with(open).clone()
    }

    pub(super) fn desk_for(&self, plugin: &Plugin) -> Option<Arc<Desk>> {
        self.desks.0.lock().values().find(|desk| desk.develops(plugin)).cloned()
    }

    /// Until something has run, a refusal is an error. After that it is one more save that did not work.
    pub(super) async fn load_draft(
        self: &Arc<Self>,
        session: &Session,
        request: LoadRequest,
    ) -> Result<Loaded, Failure> {
        let desk = self.desk_of(session);
        self.try_draft(session, &desk, request).await.or_else(|mut failure| {
            if failure.error_code == code::NOBODY_TO_ASK && self.takes_word_of(session) {
                failure.message =
                    "This needs consent. Read what `alcove inspect` says of the plugin, then add --yes."
                        .into();
            }
            if desk.last_good.lock().is_none() {
                return Err(failure);
            }
            Ok(Loaded::Broken { failure, last_good_runs: self.runs_last_good(&desk) })
        })
    }

    async fn try_draft(
        self: &Arc<Self>,
        session: &Session,
        desk: &Arc<Desk>,
        LoadRequest { dir, replace, yes, allow_reserved_id }: LoadRequest,
    ) -> Result<Loaded, Failure> {
        if !dir.is_absolute() {
            return Err(Failure::invalid("The path of a plugin's folder must be absolute."));
        }
        let word = TerminalWord { yes, allow_reserved_id };
        let folder = dir.canonicalize().unwrap_or(dir);
        check_source(&folder, self.root.path()).or_failure()?;
        let packing = blocking({
            let folder = folder.clone();
            move || alcove_store::pack(&folder).and_then(VerifiedPackage::from_bytes)
        });
        let draft = match packing.await.or_failure() {
            Ok(package) => Draft { folder, package: Arc::new(package) },
            Err(failure) => {
                return Ok(Loaded::Broken { failure, last_good_runs: self.runs_last_good(desk) });
            }
        };
        self.claim(desk, &draft, replace)?;
        let last_good = desk.last_good.lock().clone();
        let is_same = last_good.as_ref().is_some_and(|last| last.package.sha256() == draft.package.sha256());
        if is_same && self.runs_last_good(desk) {
            return Ok(Loaded::Unchanged);
        }

        let loaded = self.install_and_start(session, desk, &draft, word).await?;
        if matches!(loaded, Loaded::Running(_)) && desk.last_good.lock().replace(draft.clone()).is_none() {
            self.show_to_author(&*self.installed(draft.id().as_str())?);
        }
        Ok(loaded)
    }

    /// For an agent, which has no console: a desk lasts just long enough to hear whether the draft starts.
    pub(super) async fn load_once(
        self: &Arc<Self>,
        session: &Session,
        draft: &Draft,
    ) -> Result<Loaded, Failure> {
        let (subject, lent) = ((draft.id().clone(), draft.folder.clone()), Lent(&self.desks, Uuid::new_v4()));
        let desk = {
            let mut desks = self.desks.0.lock();
            let own = desks.values().find(|desk| desk.subject.get() == Some(&subject)).cloned();
            let desk = own.unwrap_or_else(|| Arc::new(Desk { subject: subject.into(), ..Desk::default() }));
            desks.insert(lent.1, desk.clone());
            desk
        };
        self.install_and_start(session, &desk, draft, TerminalWord::default()).await
    }

    async fn install_and_start(
        self: &Arc<Self>,
        session: &Session,
        desk: &Desk,
        draft: &Draft,
        word: TerminalWord,
    ) -> Result<Loaded, Failure> {
        let failed_before = desk.failed_start.lock().as_ref().map(|(revision, _)| revision.clone());
        let (running, displaced) = self.install_draft(session, draft, word).await?;
        let plugin = self.installed(draft.id().as_str())?;
        let Err(failure) = self.start_draft(desk, &plugin).await else { return Ok(Loaded::Running(running)) };
        let last_good = displaced.filter(|copy| failed_before.as_deref() != Some(copy.plugin.revision()));
        let last_good_runs = last_good.is_some();
        if let Some(last_good) = last_good {
            self.put_back(last_good, plugin).await?;
        }
        Ok(Loaded::Broken { failure, last_good_runs })
    }

    fn claim(&self, desk: &Arc<Desk>, draft: &Draft, replace: bool) -> Result<(), Failure> {
        let id = draft.id();
        if let Some(first) = desk.id().filter(|first| *first != id) {
            let message = format!(
                "The id has changed from {first} to {id}, which makes it another plugin. Change it back, or \
                 start `alcove dev` again."
            );
            return Err(Failure::new(code::PRECONDITION_FAILED, message));
        }
        let other_copy = match self.plugins.get(id.as_str()) {
            Some(plugin) if plugin.receipt.source.is_draft_from(&draft.folder) => None,
            Some(plugin) => Some(format!("{id} {}", one_line(&plugin.manifest().version))),
            None => self.plugins.unreadable(id.as_str()).map(|_| id.to_string()),
        };
        let desks = self.desks.0.lock();
        if desks.values().any(|other| !Arc::ptr_eq(other, desk) && other.id() == Some(id)) {
            return Err(Failure::new(
                code::BUSY,
                format!("Another `alcove dev` has {id}. Stop that one first."),
            ));
        }
        if let Some(copy) = other_copy.filter(|_| !replace) {
            let message = format!(
                "{copy} was installed from somewhere else, and your code would run on its settings, data and \
                 credentials. Give yours another id while you work on it, or add --replace to go on."
            );
            return Err(Failure::new(ALREADY_INSTALLED, message));
        }
        desk.subject.get_or_init(|| (id.clone(), draft.folder.clone()));
        Ok(())
    }

    fn runs_last_good(&self, desk: &Desk) -> bool {
        desk.last_good.lock().as_ref().is_some_and(|last| {
            self.plugins.get(last.id().as_str()).is_some_and(|plugin| {
                desk.develops(&plugin) && plugin.receipt.package_sha256 == last.package.sha256()
            })
        })
    }

    /// Starts the logic page at once, so that its errors show without a call, and the first call is quick.
    async fn start_draft(self: &Arc<Self>, desk: &Desk, plugin: &Plugin) -> Result<(), Failure> {
        if plugin.may(RUN) {
            drop(self.wake(plugin.id()).await?);
        }
        let entry = &plugin.manifest().entry;
        let failure = |error: String| {
            Failure::new(START_FAILED, format!("{entry} did not run to its end. {}", one_line(&error)))
        };
        desk.start_error_of(plugin).map(failure).map_or(Ok(()), Err)
    }

    fn show_to_author(&self, plugin: &Plugin) {
        let manifest = plugin.manifest();
        if self.can_ask() && (manifest.panel.is_some() || manifest.main_view.is_some()) {
            self.prompter.show_window(Vec::new());
            self.emit(Event::DraftLoaded { id: plugin.id().clone(), is_first: true });
        }
    }

    pub(super) async fn open_inspector(
        self: &Arc<Self>,
        session: &Session,
        surface: Surface,
    ) -> Result<(), Failure> {
        let desk = self.desk_of(session);
        let plugin = desk.id().and_then(|id| self.plugins.get(id.as_str())).filter(|it| desk.develops(it));
        let Some(plugin) = plugin else {
            let message = "Only a plugin that this `alcove dev` has loaded can be inspected.";
            return Err(Failure::new(code::PERMISSION_DENIED, message));
        };
        if !self.options.on_desktop {
            return Err(Failure::new(
                code::NOBODY_TO_ASK,
                "This host has no display to show an inspector on.",
            ));
        }
        if surface == Surface::Logic {
            drop(self.wake(plugin.id()).await?);
        } else if plugin.page_for(surface).is_none() {
            return Err(Failure::invalid(format!("{} has no such page.", plugin.id())));
        }
        desk.inspected.send_modify(|inspected| _ = inspected.insert(surface));
        Ok(())
    }
}
