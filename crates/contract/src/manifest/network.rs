use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::HostPattern;

/// Undeclared when it has neither hosts nor connections.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Network {
    pub hosts: Vec<HostPattern>,
    pub secrets: Vec<NetworkSecret>,
    pub connections: Vec<Connection>,
}

impl Network {
    pub fn secret(&self, key: &str) -> Option<&NetworkSecret> {
        self.secrets.iter().find(|secret| secret.key == key)
    }
}

/// A credential that the host adds to the plugin's requests.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct NetworkSecret {
    pub key: String,
    pub label: String,
    pub hint: Option<String>,
    /// Where the user gets the credential.
    pub url: Option<Url>,
    pub source: SecretSource,
    pub inject: Inject,
    /// The hosts that receive it: `inject.hosts`, or else every declared host.
    pub hosts: Vec<HostPattern>,
}

impl NetworkSecret {
    pub fn permission_key(&self) -> String {
        let suffix = if self.source == SecretSource::OidcToken { ":oidc-token" } else { "" };
        format!("network:secret:{}{suffix}", self.key)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum SecretSource {
    /// Typed in by the user, and with an exchange traded for a token before use.
    User {
        exchange: Option<Box<Exchange>>,
    },
    Oauth(Box<Oauth>),
    /// The address of the signed-in Cindy account.
    LoginEmail,
    /// The local `gh` login, or else a typed token.
    GhCli,
    /// An organisation token from Cindy's account service.
    OidcToken,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inject {
    pub header: String,
    /// Holds `{value}` once.
    pub format: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Exchange {
    pub url: Url,
    /// Holds `{value}` once.
    pub body_format: String,
    pub content_type: ExchangeContentType,
    /// The dotted path of the token in the JSON reply.
    pub token_path: String,
    pub ttl_seconds: u32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ExchangeContentType {
    #[default]
    #[serde(rename = "application/json")]
    Json,
    #[serde(rename = "application/x-www-form-urlencoded")]
    Form,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Oauth {
    pub authorize_url: Url,
    pub token_url: Url,
    /// A built-in client. With none, the user supplies one.
    pub client_id: Option<String>,
    /// Ships in the package, so it is no secret of the user's.
    pub client_secret: Option<String>,
    #[serde(default)]
    pub client_id_alternatives: Vec<String>,
    #[serde(default)]
    pub scopes: Vec<String>,
    pub scope_delimiter: char,
    pub pkce: bool,
    #[serde(default)]
    pub extra_authorize_params: BTreeMap<String, String>,
    pub redirect_port: Option<u16>,
    pub identity: Option<OauthIdentity>,
    /// Set when Cindy's own server has to exchange the code.
    pub token_broker: Option<String>,
    pub broker_bounce: Option<BrokerBounce>,
}

/// Where a connected account's label comes from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OauthIdentity {
    pub url: Url,
    pub label_path: String,
    pub display_template: Option<String>,
    pub avatar_path: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BrokerBounce {
    pub path: String,
    pub callback_path: String,
}

/// A kind of server whose addresses and tokens the user adds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Connection {
    pub key: String,
    pub label: String,
    pub hint: Option<String>,
    pub inject: Inject,
    pub max_connections: u32,
}

impl Connection {
    pub fn permission_key(&self) -> String {
        format!("connections:{}", self.key)
    }
}
