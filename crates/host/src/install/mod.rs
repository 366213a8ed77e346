//! Installing and updating, in two phases: ask with no lock held, then check again and commit.

mod batch;
mod consent;
mod draft;
mod import;
mod market;
mod restore;
mod review;

use std::sync::{Arc, OnceLock};

use alcove_api::{Failure, InstallRequest, Installed, Review, TerminalConsent, code};
use alcove_contract::{Manifest, PluginId, limitations, text};
use alcove_store::{InstallRecord, Source, VerifiedPackage, check_source};

use self::consent::{Approved, Policy};
pub(crate) use self::draft::{Draft, TerminalWord};
pub(crate) use self::market::{Consented, Footing, preview};
pub use self::review::{inspect, pack};
use crate::{Host, Session, blocking, failure::FromStore, gate::Reason, plugin::Plugin};

/// A package, and where it was found.
pub(crate) struct Candidate {
    package: Arc<VerifiedPackage>,
    source: Source,
    /// It is the kept package, and `source` only says where the plugin first came from.
    is_rollback: bool,
}

#[derive(Default)]
pub(crate) struct Examples(OnceLock<Vec<Arc<VerifiedPackage>>>);

impl Host {
    pub(crate) async fn install(
        self: &Arc<Self>,
        session: &Session,
        request: InstallRequest,
    ) -> Result<Installed, Failure> {
        let candidate = self.open_candidate(request.path).await?;
        let policy = self.policy_for(session, request.terminal);
        let approved = self.seek_consent(&candidate, policy, request.deny, request.allow_reserved_id).await?;
        self.commit(candidate, approved).await
    }

    fn policy_for(&self, session: &Session, terminal: Option<TerminalConsent>) -> Policy {
        match terminal {
            Some(consent) if self.takes_word_of(session) => Policy::Terminal(consent),
            _ => Policy::Prompt(self.asker(session)),
        }
    }

    pub(crate) async fn install_example(
        self: &Arc<Self>,
        session: &Session,
        id: &PluginId,
    ) -> Result<Installed, Failure> {
        let candidate = self.examples().find(|example| example.package.manifest().id == *id);
        let candidate = candidate.ok_or_else(|| Failure::invalid(format!("{id} is not an example.")))?;
        let approved =
            self.seek_consent(&candidate, Policy::Prompt(self.asker(session)), Vec::new(), false).await?;
        self.commit(candidate, approved).await
    }

    pub(crate) async fn review_path(&self, path: std::path::PathBuf) -> Result<Review, Failure> {
        let candidate = self.open_candidate(path).await?;
        Ok(self.review(&candidate))
    }

    pub(crate) fn example_reviews(&self) -> Vec<Review> {
        self.examples().map(|example| review::with_icon(self.review(&example), &example.package)).collect()
    }

    fn examples(&self) -> impl Iterator<Item = Candidate> {
        let open =
            |bytes: &&[u8]| VerifiedPackage::from_bytes(bytes.to_vec()).expect("the build packed it").into();
        let packages = self.examples.0.get_or_init(|| self.options.examples.iter().map(open).collect());
        packages.iter().map(|package| Candidate {
            package: package.clone(),
            source: Source::Example,
            is_rollback: false,
        })
    }

    async fn open_candidate(&self, path: std::path::PathBuf) -> Result<Candidate, Failure> {
        if !path.is_absolute() {
            return Err(Failure::invalid("The path of a package must be absolute."));
        }
        let root = self.root.path().to_owned();
        blocking(move || {
            check_source(&path, &root).or_failure()?;
            let package = Arc::new(VerifiedPackage::open(&path).or_failure()?);
            let source = if path.is_dir() { Source::Folder { path } } else { Source::File { path } };
            Ok(Candidate { package, source, is_rollback: false })
        })
        .await
    }

    async fn commit(
        self: &Arc<Self>,
        candidate: Candidate,
        approved: Approved,
    ) -> Result<Installed, Failure> {
        // The first install makes the key, and only once nothing stands in its way.
        let candidate = Arc::new(candidate);
        if !self.root.is_unlocked() {
            let (host, candidate) = (self.clone(), candidate.clone());
            blocking(move || host.check_not_swapped(&candidate)).await?;
        }
        self.unlock().await?;
        let changing = self.plugins.lock(&candidate.package.manifest().id).await;
        let host = self.clone();
        blocking(move || {
            let _changing = changing;
            host.commit_locked(&candidate, &approved)
        })
        .await
    }

    fn commit_locked(
        self: &Arc<Self>,
        candidate: &Candidate,
        approved: &Approved,
    ) -> Result<Installed, Failure> {
        let Candidate { package, source, is_rollback } = candidate;
        let id = &package.manifest().id;
        self.check_not_swapped(candidate)?;
        if approved.is_unasked {
            self.require_idle(id)?;
        }
        let claim = self.claim_command(package.manifest())?;
        let before = self.plugins.get(id.as_str());
        let before = before.as_ref().map(|plugin| &plugin.receipt);
        let record = InstallRecord {
            grants: approved.grants(package, before)?,
            enabled: before.is_none_or(|receipt| receipt.enabled),
            source: source.clone(),
            reserved_id_acknowledged: approved.acknowledged_reserved_id()
                || before.is_some_and(|receipt| receipt.reserved_id_acknowledged),
        };
        let plugin = self.register(self.profile.install(package, record, before).or_failure()?);
        drop(claim);

        let event = if *is_rollback { "rollback" } else { before.map_or("install", |_| "update") };
        self.take_up(&plugin, event, approved.denied());
        Ok(Installed {
            id: id.clone(),
            name: self.name_of(&plugin).name,
            version: text::one_line(&plugin.manifest().version),
            previous_version: before.map(|receipt| text::one_line(&receipt.manifest.version)),
            enabled: plugin.receipt.enabled,
            limitations: limitations(&self.localized(&plugin)),
        })
    }

    /// Logs a revision that has just been committed, and puts it in the place of whatever ran before.
    fn take_up(self: &Arc<Self>, plugin: &Plugin, event: &str, denied: String) {
        let (id, receipt) = (plugin.id(), &plugin.receipt);
        let signer = receipt.signer.as_ref().map(|signer| signer.key_id.as_str()).unwrap_or_default();
        let entry =
            self.audit(event, id.as_str()).field("version", text::one_line(&receipt.manifest.version));
        entry
            .field("sha256", receipt.package_sha256)
            .field("signer", signer)
            .field("denied", denied)
            .record();
        self.restart(id);
        self.settle(id);
        // The install stands either way, and the next start tries again.
        self.profile.prune(receipt).unwrap_or_else(crate::warn);
    }

    /// Hold what this returns until the plugin is registered.
    fn claim_command(&self, manifest: &Manifest) -> Result<Option<parking_lot::MutexGuard<'_, ()>>, Failure> {
        let claim = manifest.command.is_some().then(|| self.plugins.claiming_command.lock());
        self.check_command_is_free(manifest).map(|()| claim)
    }

    fn check_not_swapped(
        &self,
        Candidate { package, source, is_rollback }: &Candidate,
    ) -> Result<(), Failure> {
        match source {
            Source::File { path } | Source::Folder { path }
                if !is_rollback && !package.is_still_at(path).or_failure()? =>
            {
                Err(self.package_changed(&package.manifest().id))
            }
            _ => Ok(()),
        }
    }

    fn package_changed(&self, id: &PluginId) -> Failure {
        let message = "The package changed after it was reviewed, so nothing was installed. Open it again to \
                       see what it asks for now.";
        self.refuse(id.as_str(), Reason::ChecksumMismatch, message).record().into()
    }

    fn check_command_is_free(&self, manifest: &Manifest) -> Result<(), Failure> {
        let word = |manifest: &Manifest| manifest.command.as_deref().map(str::to_lowercase);
        let Some(wanted) = word(manifest) else { return Ok(()) };
        let mut others = self.plugins.all().into_iter().filter(|other| *other.id() != manifest.id);
        match others.find(|other| word(other.manifest()).as_ref() == Some(&wanted)) {
            Some(other) => {
                let (command, other) = (text::one_line(&wanted), other.id());
                let message =
                    format!("The command \"{command}\" belongs to {other}. Uninstall {other} first.");
                Err(Failure::new(code::COMMAND_TAKEN, message))
            }
            None => Ok(()),
        }
    }
}
