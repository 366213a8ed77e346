//! From a listing to an installed plugin: fetch, seek consent, look at the source again, and commit.

use std::sync::Arc;

use alcove_api::{
    Event, Failure, FromMarket, InstallState, Installed, MarketInstall, Pick, Review, Trust, code,
    market_code,
};
use alcove_market::{Error, Offer};
use alcove_store::VerifiedPackage;

use super::{failure, listing::Listed};
use crate::{
    Host, Session, blocking,
    gate::Reason,
    install::{Consented, Footing, preview},
    plugin::{Plugin, localize},
};

/// A package, and the copy that was installed when it was chosen.
pub(super) struct Fetched<'a> {
    listed: Listed<'a>,
    package: Arc<VerifiedPackage>,
    over: Option<Arc<Plugin>>,
}

impl Fetched<'_> {
    fn route(&self) -> alcove_store::Route {
        self.listed.route_after(self.over.as_ref().map(|plugin| &plugin.receipt), self.package.sha256())
    }

    pub fn package(&self) -> &VerifiedPackage {
        &self.package
    }
}

impl Host {
    pub(super) async fn preview_listing(self: &Arc<Self>, pick: &Pick) -> Result<Review, Failure> {
        let picked = self.pick_listing(pick).await?;
        let listed @ Listed { market, entry } = picked.listed();
        let manifest = market.live.source.manifest(entry, self.market_token(market).await?.as_ref()).await;
        let manifest = manifest.map_err(failure)?;
        let review = match &entry.offer {
            Offer::Folder { translations, .. } => preview(&localize(&manifest, translations, self.locale())),
            Offer::Download(_) => preview(&manifest),
        };
        let (listing, is_official) = (self.listing(listed), market.record.source.is_official());
        Ok(Review {
            name: listing.name,
            description: listing.description,
            trust: if is_official { Trust::Official } else { review.trust },
            reserved_id: review.reserved_id && !is_official,
            market: Some(FromMarket {
                name: listing.market,
                changes_source: listing.state == InstallState::Conflict,
            }),
            ..review
        })
    }

    pub(super) async fn review_listing(self: &Arc<Self>, pick: &Pick) -> Result<Review, Failure> {
        let picked = self.pick_listing(pick).await?;
        let fetched = self.fetch_release(picked.listed()).await?;
        Ok(self.review_release(fetched.package.clone(), fetched.route()))
    }

    pub(super) async fn install_listing(
        self: &Arc<Self>,
        session: &Session,
        request: MarketInstall,
    ) -> Result<Installed, Failure> {
        let MarketInstall { pick, replace, deny, allow_reserved_id, terminal } = request;
        let picked = self.pick_listing(&pick).await?;
        let footing = Footing::Asked { by: session, terminal, allow_reserved_id };
        let allowed = |state| replace || state != InstallState::Conflict;
        self.install_picked(picked.listed(), footing, deny, allowed).await
    }

    /// `allowed` says over what it may be installed.
    pub(super) async fn install_picked(
        self: &Arc<Self>,
        listed: Listed<'_>,
        footing: Footing<'_>,
        deny: Vec<String>,
        allowed: impl Fn(InstallState) -> bool,
    ) -> Result<Installed, Failure> {
        let Listed { market, entry } = listed;
        let job = self.markets.jobs.begin(entry.plugin.as_str())?;
        let _turn = job.unless_cancelled(async { Ok(self.markets.turns.lock(&entry.plugin).await) }).await?;
        let check_state = || match allowed(self.install_state(listed)) {
            true => Ok(()),
            false => {
                let message = format!(
                    "{} is already installed from somewhere else. This copy would get its secrets and data. If \
                     that is what you want, add --replace.",
                    entry.plugin
                );
                Err(Failure::new(market_code::CONFLICT, message))
            }
        };
        let prepare = async {
            check_state()?;
            let fetched = match self.fetch_release(listed).await {
                // So that trying again is against what is there now.
                Err(failure) if market.is_folder() => {
                    return self.refresh_market(market).await.and(Err(failure));
                }
                fetched => fetched?,
            };
            check_state()?;
            let consented = self.consent_to(&fetched, footing, deny).await?;
            // The package that was reviewed is the one installed, whether or not the market answers.
            self.glance_at(market).await;
            self.check_unchanged(&fetched).await.map(|()| consented)
        };
        self.commit_release(job.unless_cancelled(prepare).await?).await
    }

    pub(super) async fn fetch_release<'a>(&self, listed: Listed<'a>) -> Result<Fetched<'a>, Failure> {
        let Listed { market, entry } = listed;
        let (over, token) = (self.plugins.get(entry.plugin.as_str()), self.market_token(market).await?);
        let mut shown = 0;
        let progress = |received, total| {
            let percent = (received * 100 / total) as u8;
            if std::mem::replace(&mut shown, percent) != percent {
                self.emit(Event::Downloading { id: entry.plugin.clone(), percent });
            }
        };
        let package = market.live.source.package(entry, token.as_ref(), progress).await.map_err(|error| {
            let reason = match error {
                Error::WrongHash | Error::WrongSize { .. } | Error::NotAsListed(_) => {
                    Some(Reason::ChecksumMismatch)
                }
                Error::TooLarge(_) => Some(Reason::OverLimit),
                _ => None,
            };
            let failure = failure(error);
            if let Some(reason) = reason {
                drop(self.refuse(entry.plugin.as_str(), reason, failure.message.clone()).record());
            }
            failure
        })?;
        Ok(Fetched { listed, package: package.into(), over })
    }

    pub(super) async fn consent_to(
        self: &Arc<Self>,
        fetched: &Fetched<'_>,
        footing: Footing<'_>,
        deny: Vec<String>,
    ) -> Result<Consented, Failure> {
        self.consent_to_release(fetched.package.clone(), fetched.route(), footing, deny).await
    }

    /// After consent: the market still offers this package, and the copy that it was chosen over is still there.
    pub(super) async fn check_unchanged(&self, fetched: &Fetched<'_>) -> Result<(), Failure> {
        let Listed { market, entry } = fetched.listed;
        let now =
            market.catalog().await.entries.get(&entry.id).filter(|now| now.release == entry.release).cloned();
        let package = fetched.package.clone();
        let is_offered = blocking(move || now.is_some_and(|now| now.still_offers(&package))).await;
        if !is_offered || market.live.removed.is_cancelled() {
            return Err(self.release_changed(&entry.plugin));
        }
        let revision = |plugin: &Option<Arc<Plugin>>| plugin.as_ref().map(|plugin| plugin.receipt.revision);
        if revision(&self.plugins.get(entry.plugin.as_str())) != revision(&fetched.over) {
            let message = "The plugin was installed, updated or removed in the meantime. Try again.";
            return Err(Failure::new(code::PRECONDITION_FAILED, message));
        }
        Ok(())
    }
}
