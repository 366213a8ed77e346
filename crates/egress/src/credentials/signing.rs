//! Which credentials go on a hop.

use alcove_contract::{Inject, Network, NetworkSecret, SecretSource};
use http::HeaderName;

use super::token::Token;
use super::{CredentialError, Entry, PluginCredentials};
use crate::exchange::{Signature, Signer};
use crate::{Credential, Error, NetError, Policy, Request, Response, Secret};

/// What the choice of credentials depends on, beside the policy.
#[derive(Clone, Copy)]
pub struct Signing<'a> {
    pub network: &'a Network,
    /// The OAuth account to use in place of the default.
    pub account: Option<&'a str>,
    /// Only the vendor's own copy of a plugin may borrow the local `gh` login.
    pub vendor_copy: bool,
}

impl PluginCredentials {
    /// Sends a plugin's request. Each hop gets the credentials whose scope covers its host and that
    /// [`Policy::may_send`] allows.
    pub async fn send<P: Policy>(
        &self,
        mut request: Request,
        signing: Signing<'_>,
        policy: &P,
    ) -> Result<Response, Error<P::Refusal>> {
        let Network { secrets, connections, .. } = signing.network;
        for inject in secrets.iter().map(|s| &s.inject).chain(connections.iter().map(|c| &c.inject)) {
            request.headers.remove(&inject.header);
        }
        self.shared().egress.send_signed(request, policy, &PluginSigner { plugin: self, signing }).await
    }
}

struct PluginSigner<'a> {
    plugin: &'a PluginCredentials,
    signing: Signing<'a>,
}

impl<P: Policy> Signer<P> for PluginSigner<'_> {
    async fn sign(&self, host: &str, policy: &P) -> Result<Vec<Signature>, Error<P::Refusal>> {
        let index = self.plugin.index();
        let mut signatures = Vec::new();
        for declared in &self.signing.network.connections {
            let Some((id, _)) = index.connection_to(&declared.key, host) else { continue };
            let credential = Credential::Connection(declared.key.clone());
            if policy.may_send(&credential, host).map_err(Error::Refused)? {
                let token = self.plugin.read(&declared.key, &Entry::connection(&declared.key, id)).await?;
                signatures.push(header(&declared.inject, &token)?.used_as(credential));
            }
        }
        let connections = signatures.len();
        for secret in &self.signing.network.secrets {
            let uses_header = |signature: &Signature| signature.header == secret.inject.header.as_str();
            if !secret.hosts.iter().any(|scope| scope.matches(host))
                || signatures[..connections].iter().any(uses_header)
            {
                continue;
            }
            let credential = Credential::Secret(secret.key.clone());
            if policy.may_send(&credential, host).map_err(Error::Refused)? {
                signatures.push(self.sign_with(secret, policy).await?.used_as(credential));
            }
        }
        Ok(signatures)
    }
}

impl PluginSigner<'_> {
    async fn sign_with<P: Policy>(
        &self,
        secret: &NetworkSecret,
        policy: &P,
    ) -> Result<Signature, Error<P::Refusal>> {
        let (plugin, NetworkSecret { key, inject, .. }) = (self.plugin, secret);
        if secret.source == SecretSource::GhCli
            && self.signing.vendor_copy
            && let Some(token) = plugin.shared().gh_cli.token().await
        {
            return Ok(header(inject, &token)?);
        }
        let Token { value, source, rejected, .. } = match &secret.source {
            SecretSource::User { exchange: None } | SecretSource::GhCli => {
                return Ok(header(inject, &plugin.secret(key).await?)?);
            }
            SecretSource::User { exchange: Some(exchange) } => {
                plugin.exchanged_token(key, exchange, policy).await?
            }
            SecretSource::Oauth(oauth) => {
                plugin.oauth_token(key, oauth, self.signing.account, policy).await?
            }
            SecretSource::LoginEmail | SecretSource::OidcToken => {
                return Err(CredentialError::NeedsCindyAccount { key: key.clone() }.into());
            }
        };
        Ok(header(inject, &value)?.renewable(source, rejected))
    }
}

fn header(inject: &Inject, value: &Secret) -> Result<Signature, NetError> {
    let name = HeaderName::try_from(&inject.header).map_err(|_| NetError::UnsendableSecret)?;
    Signature::new(name, &inject.format, value)
}
