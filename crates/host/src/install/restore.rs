//! Going back to a kept package: repair, rollback, and new receipts for those that are lost.

use std::{collections::BTreeSet, sync::Arc};

use alcove_api::{Batch, Failure, Installed, Question, Skipped, TerminalConsent};
use alcove_contract::{PluginId, permissions};
use alcove_store::{InstallRecord, Recoverable, Source, StoreError};

use super::Candidate;
use crate::{Host, Session, blocking, failure::FromStore};

impl Host {
    /// Restores the plugin's files. If it is the receipt that is lost, all such plugins share one dialog.
    pub(crate) async fn repair(self: &Arc<Self>, session: &Session, id: PluginId) -> Result<Batch, Failure> {
        self.require_unlocked().await?;
        if self.plugins.unreadable(id.as_str()).is_some() {
            let profile = self.profile.clone();
            let lost = blocking(move || profile.recoverable()).await.or_failure()?;
            match lost.iter().find(|plugin| plugin.id == id) {
                Some(Recoverable { package: Some(_), .. }) => return self.recover(session, lost).await,
                Some(_) => return Err(StoreError::BeyondRepair(id)).or_failure(),
                None => {}
            }
        }
        let (host, changing) = (self.clone(), self.plugins.lock(&id).await);
        blocking(move || {
            let _changing = changing;
            // A receipt that was out of reach or too new is left as it is, unless it can be read again.
            let stored = host.plugins.unreadable(id.as_str()).map(|_| host.profile.receipt(&id));
            let receipt = match stored.transpose().or_failure()?.flatten() {
                Some(receipt) => receipt,
                None => host.installed(id.as_str())?.receipt.clone(),
            };
            let plugin = host.register(host.profile.repair(&receipt).or_failure()?);
            host.take_up(&plugin, "repair", String::new());
            Ok(Batch { done: vec![host.arrived(&plugin, Vec::new())], skipped: Vec::new() })
        })
        .await
    }

    /// An update like any other, to the version before: it asks if that version could do more.
    pub(crate) async fn roll_back(
        self: &Arc<Self>,
        session: &Session,
        id: &PluginId,
    ) -> Result<Installed, Failure> {
        self.require_unlocked().await?;
        let (profile, plugin) = (self.profile.clone(), self.installed(id.as_str())?);
        let source = plugin.receipt.source.before_drafts().clone();
        let deny = plugin.receipt.source.replaced().map(|copy| copy.refused.clone()).unwrap_or_default();
        let package = blocking(move || profile.previous_package(&plugin.receipt)).await.or_failure()?;
        let candidate = Candidate { package: Arc::new(package), source, is_rollback: true };
        let policy = self.policy_for(session, Some(TerminalConsent::Unseen));
        let approved = self.seek_consent(&candidate, policy, deny, false).await?;
        self.commit(candidate, approved).await
    }

    async fn recover(self: &Arc<Self>, session: &Session, lost: Vec<Recoverable>) -> Result<Batch, Failure> {
        let (mut offers, mut reviews, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
        for plugin in lost {
            let Some(package) = &plugin.package else {
                skipped.push(Skipped {
                    message: StoreError::BeyondRepair(plugin.id.clone()).to_string(),
                    id: plugin.id,
                });
                continue;
            };
            // Anybody could have written the old receipt, so it can take a permission away but add none.
            let declared = permissions(package.manifest()).into_iter().map(|permission| permission.key);
            let grants: BTreeSet<_> = declared
                .filter(|key| plugin.hint.grants.as_ref().is_none_or(|old| old.contains(key)))
                .collect();
            // One too damaged to say is switched on by the user.
            let (enabled, reserved_id_acknowledged) = (plugin.hint.enabled, plugin.id.is_reserved());
            let record =
                InstallRecord { grants, enabled, source: Source::Recovered, reserved_id_acknowledged };
            let record = self.less_withheld(&plugin.id, record)?;
            reviews.push(self.review_for_batch(package, &record));
            offers.push((plugin.id.clone(), (plugin, record)));
        }
        let question = Question::Recover { plugins: reviews, skipped: skipped.clone() };
        let chosen = self.choose(session, question, self.takes_word_of(session), offers).await?;
        let rebuild = |host: &Arc<Host>, (plugin, record): (Recoverable, InstallRecord)| {
            // Again, since the dialog may have been open for minutes.
            let record = host.less_withheld(&plugin.id, record)?;
            let plugin = host.register(host.profile.rebuild_receipt(&plugin, record).or_failure()?);
            host.take_up(&plugin, "recover", String::new());
            Ok(host.arrived(&plugin, Vec::new()))
        };
        Ok(self.commit_each(chosen, skipped, rebuild).await)
    }

    fn less_withheld(&self, id: &PluginId, mut record: InstallRecord) -> Result<InstallRecord, Failure> {
        self.profile.apply_withheld(id, &mut record.enabled, &mut record.grants).or_failure()?;
        Ok(record)
    }
}
