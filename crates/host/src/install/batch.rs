//! Several plugins under one confirmation, as when they are recovered or imported.

use std::sync::Arc;

use alcove_api::{Answer, Arrived, Batch, Failure, Question, Review, Skipped};
use alcove_contract::PluginId;
use alcove_store::{InstallRecord, VerifiedPackage};

use crate::{Host, Session, blocking, plugin::Plugin, prompts::cancelled, uninterrupted};

impl Host {
    /// Shows as refused whatever the plugin will not be granted.
    pub(super) fn review_for_batch(&self, package: &VerifiedPackage, record: &InstallRecord) -> Review {
        let review = self.review_of(package, &record.source, None);
        let asked = review.permissions.iter().map(|permission| permission.key.clone());
        let denied = asked.filter(|key| !record.grants.contains(key)).collect();
        super::review::with_icon(Review { denied, ..review }, package)
    }

    /// The offers that the user takes, or all of them where a terminal's word stands for the user's.
    pub(super) async fn choose<T>(
        &self,
        session: &Session,
        question: Question,
        is_agreed: bool,
        mut offers: Vec<(PluginId, T)>,
    ) -> Result<Vec<(PluginId, T)>, Failure> {
        if !is_agreed && !offers.is_empty() {
            let Answer::Plugins { chosen } = self.ask(None, self.asker(session), question).await? else {
                return Err(cancelled());
            };
            offers.retain(|(id, _)| chosen.contains(id));
        }
        Ok(offers)
    }

    /// Commits each under its plugin's lock. One that fails does not stop the others.
    pub(super) async fn commit_each<T: Send + 'static>(
        self: &Arc<Self>,
        chosen: Vec<(PluginId, T)>,
        skipped: Vec<Skipped>,
        commit: fn(&Arc<Self>, T) -> Result<Arrived, Failure>,
    ) -> Batch {
        let host = self.clone();
        uninterrupted(async move {
            let mut batch = Batch { done: Vec::new(), skipped };
            for (id, offer) in chosen {
                let (_changing, host) = (host.plugins.lock(&id).await, host.clone());
                match blocking(move || commit(&host, offer)).await {
                    Ok(arrived) => batch.done.push(arrived),
                    Err(failure) => batch.skipped.push(Skipped { id, message: failure.message }),
                }
            }
            batch
        })
        .await
    }

    pub(super) fn arrived(&self, plugin: &Plugin, enter_again: Vec<String>) -> Arrived {
        Arrived {
            id: plugin.id().clone(),
            name: self.name_of(plugin).name,
            enabled: plugin.receipt.enabled,
            enter_again,
        }
    }
}
