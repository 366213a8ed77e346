use std::time::Duration;

use alcove_egress::NetError;
use alcove_store::PackageError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Source(String),
    #[error(
        "There is no index such as .agents/plugins/marketplace.json, and no ghost.json at the top or in a folder there. Give the folder or repository that holds the plugins."
    )]
    NoPlugins,
    #[error("The market's index, {path}, {problem}.")]
    Index { path: &'static str, problem: String },
    #[error("Git did not start ({0}). Install Git 2.25 or later.")]
    NoGit(std::io::Error),
    #[error(
        "Git could not sign in, or there is no such repository. Check the address, and that `git clone` works for it without asking anything. Git said: {0}"
    )]
    GitAuth(String),
    #[error("The repository has no branch, tag or commit named {0}.")]
    NoRef(String),
    #[error("Git could not fetch the repository: {0}")]
    Git(String),
    #[error(
        "The repository takes more than {} MiB, so the fetch was stopped. Give the plugins' folders as sparse paths.",
        crate::git::CHECKOUT_BYTES >> 20
    )]
    CheckoutTooLarge,
    #[error("The market could not be reached: {0}.")]
    Unreachable(NetError),
    #[error(
        "The server wants a token, or refused the one it was given. Add the market again with its token."
    )]
    Unauthorized,
    #[error("The server's answer is not a market's: {0}.")]
    Protocol(String),
    #[error("The download stalled: nothing arrived for {} s. Try again later.", .0.as_secs())]
    Stalled(Duration),
    #[error("The download did not finish within {} s. Try again on a faster connection.", .0.as_secs())]
    TooSlow(Duration),
    #[error("The download failed: {0}.")]
    Download(String),
    #[error(
        "The download is larger than the {0} bytes that it may have, so it was stopped. Tell whoever runs the market."
    )]
    TooLarge(u64),
    #[error("The download has {found} bytes where the market lists {listed}. Tell whoever runs the market.")]
    WrongSize { listed: u64, found: u64 },
    #[error("The download's SHA-256 is not the one that the market lists. Tell whoever runs the market.")]
    WrongHash,
    #[error("The package is not what the market lists: its {0} differs. Refresh the market and try again.")]
    NotAsListed(String),
    #[error("The market no longer offers that release. Refresh the market and try again.")]
    Withdrawn,
    #[error(transparent)]
    Package(#[from] PackageError),
    #[error("Could not keep a copy of the market: {0}.")]
    Cache(String),
}

impl Error {
    pub fn code(&self) -> &'static str {
        match self {
            Self::Source(_) | Self::Index { .. } => "MARKET_SOURCE_INVALID",
            Self::NoPlugins => "MARKET_MANIFEST_MISSING",
            Self::NoGit(_) => "MARKET_GIT_UNAVAILABLE",
            Self::GitAuth(_) => "MARKET_CLONE_AUTH_FAILED",
            Self::NoRef(_) => "MARKET_REF_NOT_FOUND",
            Self::Git(_) => "MARKET_CLONE_FAILED",
            Self::Unreachable(_) | Self::Protocol(_) => "MARKET_UNAVAILABLE",
            Self::Unauthorized => "MARKET_AUTH_FAILED",
            Self::Stalled(_) | Self::TooSlow(_) => "DOWNLOAD_TIMEOUT",
            Self::Download(_) => "DOWNLOAD_FAILED",
            Self::TooLarge(_) | Self::CheckoutTooLarge => "DOWNLOAD_TOO_LARGE",
            Self::WrongSize { .. } | Self::WrongHash => "DOWNLOAD_CORRUPT",
            Self::NotAsListed(_) => "GHOST_FILE_INVALID",
            Self::Withdrawn => "PRECONDITION_FAILED",
            Self::Package(error) => error.code(),
            Self::Cache(_) => "INTERNAL",
        }
    }

    pub(crate) fn cache(cause: impl ToString) -> Self {
        Self::Cache(cause.to_string())
    }
}
