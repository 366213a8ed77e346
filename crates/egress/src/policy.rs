//! The questions that the host answers, hop by hop.

/// On what footing a host is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Declared or granted by name. Behind a proxy it goes by name with no local lookup. Directly, a
    /// private range needs [`Policy::allow_private`], and a fake IP passes.
    Named,
    /// Covered only by "any public host": public addresses alone, pinned even through a proxy, and
    /// with no secret or connection token injected.
    Unnamed,
}

/// A use of one of a plugin's credentials, by its key in the manifest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Credential {
    /// A secret, or the token got for it, in a header to a host within its `inject` scope.
    Secret(String),
    /// A connection's token, in a header to that connection's own host.
    Connection(String),
    /// A secret on its way to its own `exchange.url`, `tokenUrl` or `identity.url`.
    TokenService(String),
}

/// A hop that is about to be dialed or sent.
#[derive(Clone, Copy, Debug)]
pub struct Hop<'a> {
    pub host: &'a str,
    pub reach: Reach,
    pub credentials: &'a [Credential],
}

/// Hosts are in lower-case ASCII, IPv6 literals in brackets. The request's timer stands still during the
/// two asynchronous questions, so they may prompt.
pub trait Policy: Sync {
    type Refusal: Send + 'static;

    /// May this host be reached, and as what? Asked before any lookup.
    fn reach(&self, host: &str) -> impl Future<Output = Result<Reach, Self::Refusal>> + Send;

    /// May this named host be at an address in a private range?
    fn allow_private(&self, host: &str) -> impl Future<Output = Result<(), Self::Refusal>> + Send;

    /// May this credential go to this host? With `Ok(false)` the hop goes without it.
    fn may_send(&self, _credential: &Credential, _host: &str) -> Result<bool, Self::Refusal> {
        Ok(false)
    }

    /// Does the permission still stand? Asked after the lookup, and again with nothing awaited between
    /// the answer and the hand-over of the request.
    fn confirm(&self, hop: Hop<'_>) -> Result<(), Self::Refusal>;
}
