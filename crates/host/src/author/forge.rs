//! An agent as an author: it makes, packs and installs a plugin's folder, as far as its mode allows.

use std::{
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
};

use alcove_api::{
    AgentMode, Answer, Failure, InstalledDraft, Loaded, NewProject, Packed, Question, Scaffolded,
    author_code::*, code,
};
use alcove_contract::{limits::ICON_BYTES, quote, text::one_line};
use alcove_forge::Project;
use alcove_store::{PackageError, PinnedPath, VerifiedPackage};
use uuid::Uuid;

use crate::{Host, Session, blocking, failure::FromStore, gate::Reason, install::Draft, media};

impl Host {
    pub(super) async fn scaffold(
        &self,
        session: &Session,
        dir: &Path,
        project: NewProject,
    ) -> Result<Scaffolded, Failure> {
        self.require_writable(session)?;
        let project = Project::new(project)?;
        let name = dir.file_name().and_then(|name| name.to_str()).map(str::to_owned);
        let Some((parent, name)) = dir.parent().and_then(existing_folder).zip(name) else {
            let message = "dir must be the absolute path of a new folder, inside one that exists.";
            return Err(Failure::new(INVALID_INPUT, message));
        };
        let dir = parent.path().join(&name);
        self.require_apart_from_state(&dir, INVALID_INPUT)?;
        Project::check_is_new(&dir)?;
        self.approve_source(session, &dir, INVALID_INPUT).await?;
        self.require_writable(session)?;

        let (tool, args) = project.template.first_call;
        let next_steps = vec![
            "Edit ghost.json and main.js. ghost_forge_guide explains both, and cindy.d.ts has every type."
                .to_owned(),
            "Install it with ghost_forge_install, and again after each change.".to_owned(),
            format!(
                r#"Try it with ghost_call: {{"ghost_id": "{}", "tool": "{tool}", "args": {args}}}"#,
                project.id
            ),
        ];
        let made = blocking(move || {
            project.create(&parent.tree().map_err(Failure::internal)?, &name, &dir)?;
            Ok::<_, Failure>(project.describe(&dir, next_steps))
        });
        let made = made.await?;
        self.note_write(&made.dir, "ghost_forge_scaffold");
        Ok(made)
    }

    pub(super) async fn pack_for_agent(
        &self,
        session: &Session,
        dir: &Path,
        icon_source: Option<String>,
    ) -> Result<Packed, Failure> {
        self.require_writable(session)?;
        let (folder, package) = self.read_source(session, dir, icon_source).await?;
        self.require_writable(session)?;
        let packed = blocking(move || {
            alcove_forge::check_shareable(&package)?;
            let name = alcove_forge::package_name(&package);
            let path = folder.path().join(&name);
            replace_file(&folder, &name, package.bytes())
                .map(|()| alcove_forge::packed(&package, &path))
                .map_err(|cause| Failure::internal(format!("Cannot write {path:?}: {cause}.")))
        });
        let packed = packed.await?;
        self.note_write(&packed.cindy_path, "ghost_forge_pack");
        Ok(packed)
    }

    /// It writes nothing in the folder, so a read-only agent may ask too.
    pub(super) async fn install_for_agent(
        self: &Arc<Self>,
        session: &Session,
        dir: &Path,
        icon_source: Option<String>,
    ) -> Result<InstalledDraft, Failure> {
        let (folder, package) = self.read_source(session, dir, icon_source).await?;
        let draft = Draft { folder: folder.path().to_owned(), package: Arc::new(package) };
        match self.load_once(session, &draft).await? {
            Loaded::Running(installed) => Ok(installed),
            Loaded::Broken { failure, last_good_runs: true } => Err(Failure::new(
                &failure.error_code,
                format!("{failure}\nThe version before it was put back."),
            )),
            Loaded::Broken { failure, .. } => Err(failure),
            Loaded::Unchanged => unreachable!("only `alcove dev` compares a save with the last"),
        }
    }

    async fn read_source(
        &self,
        session: &Session,
        dir: &Path,
        icon_source: Option<String>,
    ) -> Result<(PinnedPath, VerifiedPackage), Failure> {
        let folder = existing_folder(dir).ok_or_else(|| {
            Failure::new(DIR_NOT_FOUND, format!("{dir:?} is not the absolute path of a folder."))
        })?;
        self.require_apart_from_state(folder.path(), SOURCE_IS_INSTALLED_PLUGIN)?;
        let icon = icon_source.map(|url| self.read_icon(session, &url)).transpose()?;
        self.approve_source(session, folder.path(), SOURCE_OUTSIDE_WORKDIR).await?;
        blocking(move || {
            let tree = folder
                .tree()
                .map_err(|cause| Failure::new(DIR_NOT_FOUND, format!("Not packed: {cause}.")))?;
            let package = VerifiedPackage::from_tree(&tree).and_then(|package| match &icon {
                Some((extension, bytes)) => package.with_icon(extension, bytes),
                None => Ok(package),
            });
            let code = package.as_ref().err().map(code_for_agent).unwrap_or_default().to_owned();
            let package = package.or_failure().map_err(|failure| Failure { error_code: code, ..failure })?;
            Ok((folder, package))
        })
        .await
    }

    /// The extension and the bytes, or one more of them than an icon may have.
    fn read_icon(&self, session: &Session, url: &str) -> Result<(String, Vec<u8>), Failure> {
        let is_image = |name: &&str| [".png", ".jpg", ".webp", ".gif"].iter().any(|end| name.ends_with(end));
        let name = url.strip_prefix(media::URL_PREFIX).filter(is_image);
        let found = name.and_then(|name| self.find_media_for(&session.conversation, name));
        let (blob, file) = found.ok_or_else(|| {
            let message = format!("{} is not the cindy-media:// URL of a stored image.", quote(url));
            Failure::new(INVALID_INPUT, message)
        })?;
        let mut bytes = Vec::new();
        file.take(ICON_BYTES + 1).read_to_end(&mut bytes).map_err(Failure::internal)?;
        Ok((blob.ext.to_string(), bytes))
    }

    fn note_write(&self, path: &str, tool: &str) {
        self.audit("write", "").field("path", one_line(path)).field("tool", tool).record();
    }

    fn require_writable(&self, session: &Session) -> Result<(), Failure> {
        if self.mode_in(&session.conversation) != AgentMode::ReadOnly {
            return Ok(());
        }
        let message = "This agent is read-only, so it cannot write a plugin's files or its package.";
        Err(Failure::new(WORKDIR_READ_ONLY, self.refuse("", Reason::ReadOnly, message).record()))
    }

    fn require_apart_from_state(&self, real_path: &Path, code: &str) -> Result<(), Failure> {
        if !self.overlaps_state(real_path) {
            return Ok(());
        }
        let message = format!(
            "{real_path:?} is inside or above Alcove's own data, where installed plugins are kept. Give the plugin \
             a folder of its own."
        );
        Err(Failure::new(code, self.refuse("", Reason::Traversal, message).record()))
    }

    /// As for a hand-over: the working directory needs no leave, and the user's lasts for the conversation.
    async fn approve_source(&self, session: &Session, real_path: &Path, code: &str) -> Result<(), Failure> {
        let conversation = &session.conversation;
        if conversation.workdir.as_ref().is_some_and(|workdir| real_path.starts_with(workdir))
            || self.mode_in(conversation) == AgentMode::Full
            || conversation.approved_sources.lock().contains(real_path)
        {
            return Ok(());
        }
        let question = Question::PluginFolder { path: one_line(&real_path.to_string_lossy()) };
        let refusal = match self.ask(None, self.asker(session), question).await {
            Ok(Answer::Confirm) => {
                conversation.approved_sources.lock().insert(PathBuf::from(real_path));
                return Ok(());
            }
            Ok(_) => self.refuse("", Reason::Declined, "The user did not allow it.").record(),
            Err(refusal) => refusal,
        };
        Err(Failure::new(code, format!("{real_path:?} is outside the agent's working directory. {refusal}")))
    }
}

fn existing_folder(path: &Path) -> Option<PinnedPath> {
    path.is_absolute().then(|| PinnedPath::pin(path).ok()).flatten().filter(PinnedPath::is_folder)
}

/// By a rename, so that a link of that name is replaced and never followed.
fn replace_file(folder: &PinnedPath, name: &str, bytes: &[u8]) -> std::io::Result<()> {
    let (tree, temporary) = (folder.tree()?, format!(".{}", Uuid::new_v4()));
    let dir = tree.dir();
    let written = dir.write(&temporary, bytes).and_then(|()| dir.rename(&temporary, dir, name));
    written.inspect_err(|_| _ = dir.remove_file(&temporary))
}

fn code_for_agent(error: &PackageError) -> &'static str {
    use PackageError::*;
    match error {
        MissingFile { .. } | Link(_) => ENTRY_MISSING,
        TooLarge { .. } | TooManyEntries(_) | FileTooLarge { .. } => TOO_LARGE,
        Unreadable { .. } | Changed(_) => code::INTERNAL,
        _ => MANIFEST_INVALID,
    }
}
