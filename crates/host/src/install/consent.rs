//! Consent to one install: who gives it, what it is bound to, and the grants that follow from it.

use std::{collections::BTreeSet, mem::discriminant};

use alcove_api::{Answer, Asker, Failure, PluginName, Question, Review, TerminalConsent, code};
use alcove_contract::{Permission, diff, permissions};
use alcove_store::{Receipt, Sha256, Source, VerifiedPackage};

use super::{Candidate, market, review};
use crate::{Host, manage::unknown_permission, plugin::permission_in, prompts::cancelled};

/// Every install names one.
pub(super) enum Policy {
    /// Ask in the window, unless it is an update that gains nothing.
    Prompt(Asker),
    /// Ask in the window, whatever it gains.
    Insist(Asker),
    /// An unattended host takes a terminal's word.
    Terminal(TerminalConsent),
    /// Nobody is asked, so it must be an update that gains nothing.
    Automatic,
    /// A managed market's default.
    Exempt,
}

/// Consent to this package, over this installed revision.
pub(super) struct Approved {
    sha256: Sha256,
    installed_revision: Option<String>,
    denied: BTreeSet<String>,
    acknowledged_reserved_id: bool,
    /// Nobody is waiting for it, so it must not interrupt the plugin's work.
    pub is_unasked: bool,
}

impl Host {
    pub(super) async fn seek_consent(
        self: &std::sync::Arc<Self>,
        candidate: &Candidate,
        policy: Policy,
        deny: Vec<String>,
        mut allow_reserved_id: bool,
    ) -> Result<Approved, Failure> {
        let (package, id) = (&candidate.package, &candidate.package.manifest().id);
        if let Some(key) = deny.iter().find(|key| permission_in(package.manifest(), key).is_none()) {
            return Err(unknown_permission(id, key));
        }
        self.require_unlocked().await?;
        self.check_command_is_free(package.manifest())?;
        let review = self.review(candidate);
        let installed_revision = review.installed.as_ref().map(|copy| copy.revision.clone());
        let needs_acknowledgement = review.reserved_id;
        let mut denied: BTreeSet<_> = deny.into_iter().chain(review.denied.clone()).collect();
        let is_unasked = matches!(policy, Policy::Automatic | Policy::Exempt);

        match policy {
            Policy::Terminal(TerminalConsent::Unseen) => {}
            Policy::Terminal(TerminalConsent::Reviewed { sha256, installed_revision: seen }) => {
                if Some(sha256) != review.sha256 {
                    return Err(self.package_changed(id));
                } else if seen != installed_revision {
                    return Err(installed_copy_changed());
                }
            }
            Policy::Automatic if self.gains_nothing(candidate, &review) => {}
            Policy::Exempt if self.may_exempt(&review, package.manifest(), &denied) => {}
            Policy::Automatic | Policy::Exempt => return Err(market::needs_consent(id)),
            Policy::Prompt(asker)
                if self.gains_nothing(candidate, &review) && self.may_replace(&asker, id) => {}
            Policy::Prompt(asker) | Policy::Insist(asker) => {
                let is_shown =
                    |key: &String| review.permissions.iter().any(|permission| permission.key == *key);
                let (switched_off, unshown) = denied.into_iter().partition::<Vec<_>, _>(is_shown);
                let name = PluginName { id: id.clone(), name: review.name.clone() };
                let review = Box::new(review::with_icon(Review { denied: switched_off, ..review }, package));
                let answer = self.ask_about(Some(name), asker, Question::Install { review }).await?;
                let Answer::Install { deny, allow_reserved_id: allowed } = answer else {
                    return Err(cancelled());
                };
                denied = deny.into_iter().chain(unshown).collect();
                allow_reserved_id = allowed;
            }
        }
        if needs_acknowledgement && !allow_reserved_id {
            let message = format!(
                "Ids such as {id} belong to Cindy's makers, and nothing shows that this package is theirs. \
                 If you trust where it came from, add --allow-reserved-id."
            );
            return Err(Failure::new(code::ID_RESERVED, message));
        }
        Ok(Approved {
            sha256: package.sha256(),
            installed_revision,
            denied,
            acknowledged_reserved_id: needs_acknowledgement,
            is_unasked,
        })
    }

    /// Code from another kind of source would inherit the plugin's secrets and data, which is a gain too.
    fn gains_nothing(&self, candidate: &Candidate, review: &Review) -> bool {
        let is_local = |source: &Source| matches!(source, Source::File { .. } | Source::Folder { .. });
        let same_source = self.plugins.get(review.id.as_str()).is_some_and(|installed| {
            let (old, new) = (&installed.receipt.source, &candidate.source);
            discriminant(old) == discriminant(new) || (is_local(old) && is_local(new))
        });
        review.installed.is_some()
            && review.permissions.is_empty()
            && !review.reserved_id
            && !review.signer_changed
            && !review.market.as_ref().is_some_and(|market| market.changes_source)
            && same_source
    }
}

impl Approved {
    /// The new receipt's grants. Call it under the plugin's lock, with the receipt then in force.
    pub fn grants(
        &self,
        package: &VerifiedPackage,
        installed: Option<&Receipt>,
    ) -> Result<BTreeSet<String>, Failure> {
        let revision = installed.map(|receipt| receipt.revision.to_string());
        if package.sha256() != self.sha256 || revision != self.installed_revision {
            return Err(installed_copy_changed());
        }
        let mut grants: BTreeSet<_> =
            permissions(package.manifest()).into_iter().map(|asked| asked.key).collect();
        if let Some(old) = installed {
            let (change, refused) = (diff(&old.manifest, package.manifest()), old.refusals());
            let was_shown = |key: &String| change.gained.iter().any(|gained| gained.key == *key);
            grants.retain(|key| match change.carried.get(key) {
                Some(from) => from.iter().any(|key| old.grants.contains(key)),
                // Nobody is asked about a tool or a route that is new, or back after a version without it.
                None => was_shown(key) || !refused.contains(key),
            });
            grants.extend(
                old.grants
                    .iter()
                    .filter(|key| {
                        Permission::extra(key).is_some() && permission_in(package.manifest(), key).is_some()
                    })
                    .cloned(),
            );
        }
        Ok(&grants - &self.denied)
    }

    pub fn acknowledged_reserved_id(&self) -> bool {
        self.acknowledged_reserved_id
    }

    /// For the audit log.
    pub fn denied(&self) -> String {
        self.denied.iter().cloned().collect::<Vec<_>>().join(" ")
    }
}

fn installed_copy_changed() -> Failure {
    let message = "The plugin was installed, updated or removed while you were deciding, so nothing was changed. Try again.";
    Failure::new(code::PRECONDITION_FAILED, message)
}
