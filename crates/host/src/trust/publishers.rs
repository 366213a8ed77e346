//! The keys whose signatures the user trusts, and what follows from a signature.

use std::sync::Arc;

use alcove_api::{Failure, Question, Trust, TrustedKeys};
use alcove_contract::{SecretSource, Signer, TrustLevel, TrustRecord, quote};
use alcove_store::{Publishers, Role, Sha256, Source};

use crate::{Host, Session, failure::FromStore, plugin::Plugin};

pub(crate) fn trust_in(source: &Source, package: Sha256, signature: &TrustRecord) -> Trust {
    match signature.level {
        TrustLevel::Reviewed => Trust::Reviewed,
        TrustLevel::VerifiedPublisher => Trust::VerifiedPublisher,
        TrustLevel::Unverified if *source == Source::Example => Trust::Bundled,
        TrustLevel::Unverified if source.is_official(package) => Trust::Official,
        TrustLevel::Unverified => Trust::Unverified,
    }
}

impl Host {
    pub(crate) fn publishers(&self) -> Result<Publishers, Failure> {
        Ok(self.profile.publishers().read().or_failure()?.unwrap_or_default())
    }

    /// Under today's list. What cannot be checked counts as unsigned.
    pub(crate) fn signature_of(&self, plugin: &Plugin) -> TrustRecord {
        let checked = || self.profile.trust(&plugin.receipt, &self.publishers().ok()?).ok();
        plugin.receipt.signer.as_ref().and_then(|_| checked()).unwrap_or_default()
    }

    /// Only the vendor's own plugin may borrow the `gh` login, as its repository or a trusted signature shows.
    pub(crate) fn may_borrow_gh_login(&self, plugin: &Plugin) -> bool {
        plugin.manifest().network.secrets.iter().any(|secret| secret.source == SecretSource::GhCli)
            && plugin.receipt.is_verified()
            && (plugin.receipt.is_official() || self.signature_of(plugin).level != TrustLevel::Unverified)
    }

    pub(crate) fn trusted_keys(&self) -> Result<TrustedKeys, Failure> {
        let known = self.publishers()?;
        Ok(TrustedKeys {
            publishers: known.list(Role::Publisher).collect(),
            reviewers: known.list(Role::Reviewer).collect(),
        })
    }

    pub(crate) async fn trust_key(
        self: &Arc<Self>,
        session: &Session,
        name: &str,
        public_key: &str,
        reviewer: bool,
    ) -> Result<Signer, Failure> {
        let role = if reviewer { Role::Reviewer } else { Role::Publisher };
        let add = |known: &mut Publishers| {
            known.add(role, name, public_key).map_err(|error| Failure::new(error.code(), error))
        };
        let signer = add(&mut Publishers::default())?;
        self.confirm(session, None, Question::TrustKey { signer: signer.clone(), reviewer }).await?;
        self.change_publishers("key-trusted", &signer.key_id, |known| add(known).map(drop))?;
        Ok(signer)
    }

    pub(crate) fn distrust_key(&self, key_id: &str) -> Result<(), Failure> {
        self.change_publishers("key-distrusted", key_id, |known| {
            match known.remove(Role::Publisher, key_id) | known.remove(Role::Reviewer, key_id) {
                true => Ok(()),
                false => Err(Failure::invalid(format!("No trusted key has the id {}.", quote(key_id)))),
            }
        })
    }

    fn change_publishers(
        &self,
        event: &str,
        key_id: &str,
        change: impl FnOnce(&mut Publishers) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let _turn = self.plugins.changing_publishers.lock();
        let mut known = self.publishers()?;
        change(&mut known)?;
        self.profile.publishers().write(&known).or_failure()?;
        self.audit(event, "").field("key", key_id).record();
        let signed = self.plugins.all().into_iter().filter(|plugin| plugin.receipt.signer.is_some());
        signed.for_each(|plugin| self.plugin_changed(plugin.id()));
        Ok(())
    }
}
