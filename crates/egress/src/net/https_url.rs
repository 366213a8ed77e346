use url::{Host, Url};

use crate::NetError;

const MAX_CHARS: usize = 2048;
/// Signed download links run far past what a plugin may ask for.
const MAX_REDIRECT_BYTES: usize = 16 * 1024;

/// An absolute `https` URL on the default port, with no user name or password.
#[derive(Clone, PartialEq, Eq)]
pub struct HttpsUrl(Url);

impl HttpsUrl {
    pub fn parse(text: &str) -> Result<Self, NetError> {
        if text.chars().count() > MAX_CHARS {
            return Err(NetError::InvalidUrl("is longer than 2,048 characters"));
        }
        Self::check(Url::parse(text)).map_err(NetError::InvalidUrl)
    }

    pub(crate) fn redirect(&self, location: &str) -> Result<Self, NetError> {
        if location.len() > MAX_REDIRECT_BYTES {
            return Err(NetError::InvalidRedirect("is longer than 16 KiB"));
        }
        Self::check(self.0.join(location)).map_err(NetError::InvalidRedirect)
    }

    fn check(parsed: Result<Url, url::ParseError>) -> Result<Self, &'static str> {
        let mut url = parsed.map_err(|_| "is not a valid absolute URL")?;
        if url.scheme() != "https" {
            return Err("does not start with https://");
        }
        if url.port().is_some() {
            return Err("names a port other than 443");
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err("holds a user name or password");
        }
        url.set_fragment(None);
        Ok(Self(url))
    }

    pub fn host(&self) -> &str {
        self.0.host_str().expect("an https URL has a host")
    }

    pub(crate) fn parsed_host(&self) -> Host {
        self.0.host().expect("an https URL has a host").to_owned()
    }
}

impl AsRef<Url> for HttpsUrl {
    fn as_ref(&self) -> &Url {
        &self.0
    }
}

/// Paths and queries can hold tokens, so they stay out of logs.
impl std::fmt::Debug for HttpsUrl {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "https://{}/..", self.host())
    }
}
