//! The market that a plugin came from. Its receipt holds this, and nothing else says where updates come from.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Receipt, Sha256, Source};

/// A rollback keeps the route as it is, so `release` and `sha256` are then of the release that was left.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Route {
    /// Identifies the folder, repository or server.
    pub key: String,
    /// The market's name at the time, for showing only.
    pub market: String,
    pub entry: String,
    pub release: String,
    pub sha256: Sha256,
    pub organization: Option<String>,
    /// The package from elsewhere whose place was taken, to which a rollback may return.
    pub displaced: Option<Sha256>,
    /// Which of the current and the previous package came from the repository of Cindy's makers.
    pub official: Vec<Sha256>,
}

/// One release of one market's entry.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Release {
    key: String,
    entry: String,
    release: String,
}

impl Route {
    fn release(&self) -> Release {
        Release { key: self.key.clone(), entry: self.entry.clone(), release: self.release.clone() }
    }
}

impl Source {
    pub fn route(&self) -> Option<&Route> {
        match self {
            Self::Market(route) => Some(route),
            _ => None,
        }
    }

    pub fn is_official(&self, package: Sha256) -> bool {
        self.route().is_some_and(|route| route.official.contains(&package))
    }
}

impl Receipt {
    /// Where its updates come from. A copy from elsewhere that the user has gone back to has no such place.
    pub fn route(&self) -> Option<&Route> {
        self.source.route().filter(|route| route.displaced != Some(self.package_sha256))
    }

    pub fn is_official(&self) -> bool {
        self.source.is_official(self.package_sha256)
    }

    pub fn is_rolled_back(&self) -> bool {
        self.source.route().is_some_and(|route| route.sha256 != self.package_sha256)
    }

    /// Whether this release of a market's entry must not return unasked.
    pub fn has_rolled_back(&self, key: &str, entry: &str, release: &str) -> bool {
        self.rolled_back_releases().any(|it| (&*it.key, &*it.entry, &*it.release) == (key, entry, release))
    }

    /// For the receipt of `package`, from `source`. A release that is installed again is no longer among them.
    pub(crate) fn rolled_back_after(&self, package: Sha256, source: &Source) -> BTreeSet<Release> {
        let route = source.route().filter(|route| route.sha256 == package);
        let installed = route.map(Route::release);
        self.rolled_back_releases().filter(|release| Some(release) != installed.as_ref()).collect()
    }

    fn rolled_back_releases(&self) -> impl Iterator<Item = Release> {
        let left = self.source.route().filter(|_| self.is_rolled_back()).map(Route::release);
        self.rolled_back.iter().cloned().chain(left)
    }
}
