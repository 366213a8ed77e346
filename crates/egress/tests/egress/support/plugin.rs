use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use alcove_contract::*;
use alcove_egress::*;
use parking_lot::Mutex;

use super::{Outcome, Rules, World, get, read};

pub const KEY: &str = "key";
pub const CANARY: &str = "sk-canary-0123456789";

/// One secret, sent as a bearer token to `api.example`, and one kind of connection.
pub fn network(source: SecretSource) -> Network {
    let hosts = |hosts: &[&str]| hosts.iter().map(|host| host.parse().unwrap()).collect();
    let inject = |format: &str| Inject { header: "Authorization".into(), format: format.into() };
    Network {
        hosts: hosts(&["api.example", "auth.example", "cdn.example"]),
        secrets: vec![NetworkSecret {
            key: KEY.into(),
            label: "API key".into(),
            hint: None,
            url: None,
            source,
            inject: inject("Bearer {value}"),
            hosts: hosts(&["api.example"]),
        }],
        connections: vec![Connection {
            key: "server".into(),
            label: "Server".into(),
            hint: None,
            inject: inject("Token {value}"),
            max_connections: 2,
        }],
    }
}

pub fn typed_secret() -> SecretSource {
    SecretSource::User { exchange: None }
}

pub struct Plugin {
    pub network: Network,
    pub keychain: Arc<MemoryKeychain>,
    pub credentials: PluginCredentials,
    pub saved_index: Arc<Mutex<String>>,
    pub disk_is_full: Arc<AtomicBool>,
}

impl Plugin {
    pub fn new(world: &World, source: SecretSource) -> Self {
        Self::open(world, network(source), Arc::default(), "{}")
    }

    pub async fn with_key(world: &World, source: SecretSource, value: &str) -> Self {
        let plugin = Self::new(world, source);
        plugin.set(value).await.unwrap();
        plugin
    }

    /// The same plugin with only what reached the keychain and the saved index.
    pub fn restarted(&self, world: &World) -> Self {
        Self::open(world, self.network.clone(), self.keychain.clone(), &self.saved_index.lock())
    }

    pub fn open(world: &World, network: Network, keychain: Arc<MemoryKeychain>, index: &str) -> Self {
        let (saved_index, disk_is_full) =
            (Arc::new(Mutex::new(index.to_owned())), Arc::<AtomicBool>::default());
        let (saved, full) = (saved_index.clone(), disk_is_full.clone());
        let save: SaveIndex = Box::new(move |index| {
            if full.load(Ordering::Relaxed) {
                return Err(std::io::Error::other("disk full"));
            }
            *saved.lock() = serde_json::to_string(index)?;
            Ok(())
        });
        let shared = Credentials::new(world.egress.clone(), keychain.clone(), "root");
        let index = serde_json::from_str(index).unwrap();
        let credentials = shared.for_plugin("default", &"demo".parse().unwrap(), index, save);
        Self { network, keychain, credentials, saved_index, disk_is_full }
    }

    pub async fn set(&self, value: &str) -> Result<(), SettingsError> {
        self.credentials.set_secret(&self.network, &[], KEY, value).await
    }

    pub fn signing(&self) -> Signing<'_> {
        Signing { network: &self.network, account: None, vendor_copy: false }
    }

    pub async fn get(&self, url: &str) -> Outcome {
        self.send(get(url), &Rules::default()).await
    }

    pub async fn send(&self, request: Request, rules: &Rules) -> Outcome {
        read(self.credentials.send(request, self.signing(), rules).await).await
    }
}

impl World {
    /// The `Authorization` of every request so far.
    pub fn authorizations(&self) -> Vec<String> {
        self.server.seen().iter().map(|seen| seen.header("authorization").into()).collect()
    }

    pub fn last_authorization(&self) -> String {
        self.authorizations().pop().unwrap()
    }
}
