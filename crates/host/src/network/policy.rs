//! Which hosts a plugin's request may reach, and with which credentials. Asked afresh for every hop.

use std::sync::Arc;

use alcove_api::{AgentMode, Answer, Asker, Question};
use alcove_contract::Permission;
use alcove_egress::{AddressClass, Credential, Error, Hop, Policy, Reach, Stream, classify, classify_name};
use parking_lot::Mutex;

use crate::{
    Host, Page,
    calls::LiveCall,
    gate::{Permit, RUN, Reason, Refusal, Subject},
    node::LOOPBACK,
    plugin::Plugin,
};

const ANY_HOST: &str = "network:any";

pub(crate) struct PluginPolicy<'a> {
    host: &'a Arc<Host>,
    plugin: &'a Plugin,
    occasion: Occasion<'a>,
    /// Each host that was dialed, with the keys of the credentials that it got.
    hops: Mutex<Vec<(String, Vec<String>)>>,
    outcome: Mutex<(String, Option<u16>)>,
}

/// What decides about a host that the plugin does not declare.
#[derive(Clone, Copy)]
pub(crate) enum Occasion<'a> {
    Autonomous,
    /// The page that asks, and the `callId` that it offers.
    Call(&'a Page, &'a str),
    /// The host's own requests. The provider names where the account's picture is, on any public host.
    SignIn,
    /// A Node worker's raw connection.
    Worker {
        port: u16,
    },
}

/// On what footing a host stands with a plugin, before anybody is asked.
enum Standing {
    Allowed(Reach),
    /// An undeclared host under a live call, about which the user has yet to be asked.
    Open(LiveCall),
}

impl<'a> PluginPolicy<'a> {
    pub fn new(host: &'a Arc<Host>, plugin: &'a Plugin, occasion: Occasion<'a>) -> Self {
        Self { host, plugin, occasion, hops: Mutex::default(), outcome: Mutex::default() }
    }

    /// For the audit log.
    pub fn note(&self, method: &str, status: Option<u16>) {
        *self.outcome.lock() = (method.to_owned(), status);
    }

    /// The plugin as it stands now, provided that it is still the revision whose manifest is being used.
    fn current(&self) -> Result<Permit, Refusal> {
        let plugin = self.host.permit(Subject::revision_of(self.plugin), RUN)?;
        self.host.require_verified(&plugin).map(|()| plugin)
    }

    fn standing(&self, name: &str) -> Result<Standing, Refusal> {
        let plugin = self.current()?;
        if let Occasion::Worker { port } = self.occasion {
            let reach = plugin.worker_reach(name, port);
            return reach.map(Standing::Allowed).ok_or_else(|| self.refuse_ungranted(name));
        }
        // A declared host that the user refused stays refused, whatever else is granted.
        if let Some(key) = plugin.declared_permission_for(name) {
            return self
                .host
                .permit(Subject::revision_of(self.plugin), &key)
                .map(|_| Standing::Allowed(Reach::Named));
        }
        match self.occasion {
            Occasion::SignIn => return Ok(Standing::Allowed(Reach::Unnamed)),
            Occasion::Autonomous => {
                let message = format!(
                    "{name} is not in network.hosts. Any other host needs the callId of a call in flight."
                );
                return Err(self.refuse(name, Reason::NotGranted, message));
            }
            Occasion::Call(..) | Occasion::Worker { .. } => {}
        }
        let call = self.live_call().ok_or_else(|| {
            let message =
                format!("{name} is not in network.hosts, and the callId is not of a call in flight.");
            self.refuse(name, Reason::CallNotLive, message)
        })?;
        Ok(if is_never_public(name) {
            Standing::Allowed(Reach::Unnamed)
        } else if plugin.may(&call_permission(name)) {
            Standing::Allowed(Reach::Named)
        } else if plugin.may(ANY_HOST) || self.host.mode_in(&call.conversation) == AgentMode::Full {
            Standing::Allowed(Reach::Unnamed)
        } else {
            Standing::Open(call)
        })
    }

    fn live_call(&self) -> Option<LiveCall> {
        let Occasion::Call(page, call_id) = self.occasion else { return None };
        self.host.live_call(page, call_id)
    }

    async fn ask_to_reach(&self, name: &str, call: &LiveCall) {
        if call.notes.lock().declined_host {
            return;
        }
        let question = Question::ReachHost { host: name.to_owned() };
        let answer = tokio::select! {
            answer = self.host.ask(Some(self.plugin), self.host.asker_in(&call.conversation), question) => answer,
            () = call.ended() => return,
        };
        match answer {
            Ok(Answer::Confirm) => self.grant(call_permission(name)).await,
            Ok(Answer::AnyHost) => self.grant(ANY_HOST.to_owned()).await,
            _ => call.notes.lock().declined_host = true,
        }
    }

    /// Resolves once the plugin may no longer reach a host that was dialed.
    pub async fn revoked(&self) -> Refusal {
        let mut changes = self.plugin.live.network.grant_changes();
        loop {
            if let Some(refusal) = self.hops.lock().iter().find_map(|(name, _)| self.allowed(name).err()) {
                return refusal;
            }
            changes.changed().await.expect("the plugin holds the sender");
        }
    }

    /// Opens a worker's connection. `name` may be a bare IPv6 address.
    pub async fn tunnel(&self, name: &str, port: u16) -> Result<Stream, Error<Refusal>> {
        if name != LOOPBACK {
            return self.host.egress.tunnel(name, port, self).await;
        }
        let reach = self.reach(name).await.map_err(Error::Refused)?;
        let stream = self.host.egress.tunnel_to_granted_loopback(port).await?;
        self.confirm(Hop { host: name, reach, credentials: &[] }).map_err(Error::Refused)?;
        Ok(stream)
    }

    /// A grant that cannot be stored is no grant, and the check that follows refuses.
    async fn grant(&self, key: String) {
        if Permission::extra(&key).is_some() {
            self.host.add_grant(self.plugin, key).await.unwrap_or_else(crate::warn);
        }
    }

    fn allowed(&self, name: &str) -> Result<Reach, Refusal> {
        match self.standing(name)? {
            Standing::Allowed(reach) => Ok(reach),
            Standing::Open(_) => Err(self.refuse_ungranted(name)),
        }
    }

    fn refuse_ungranted(&self, name: &str) -> Refusal {
        let key = match self.occasion {
            Occasion::Worker { port } => self.plugin.permission_to_connect(name, port),
            _ => call_permission(name),
        };
        self.host.refuse_ungranted(self.plugin, &key).field("host", name).record()
    }

    fn refuse(&self, name: &str, reason: Reason, message: String) -> Refusal {
        self.host.refuse(self.plugin.id().as_str(), reason, message).field("host", name).record()
    }
}

impl Policy for PluginPolicy<'_> {
    type Refusal = Refusal;

    async fn reach(&self, name: &str) -> Result<Reach, Refusal> {
        if let Standing::Allowed(reach) = self.standing(name)? {
            return Ok(reach);
        }
        let _turn = self.plugin.live.network.asking.lock().await;
        if let Standing::Open(call) = self.standing(name)? {
            self.ask_to_reach(name, &call).await;
        }
        self.allowed(name)
    }

    async fn allow_private(&self, name: &str) -> Result<(), Refusal> {
        let (state, key) = (&self.plugin.live.network, private_permission(name));
        let plugin = self.current()?;
        if plugin.declared_permission_for(name).is_none() {
            let message = format!("{name} is on a private network, which only a declared host may be.");
            return Err(self.refuse(name, Reason::PrivateAddress, message));
        } else if plugin.may_be_private(name) {
            return Ok(());
        }
        let _turn = state.asking.lock().await;
        if !self.current()?.may_be_private(name) && !state.declined_private.lock().contains(name) {
            let asker = self.live_call().map_or(Asker::Plugin, |call| self.host.asker_in(&call.conversation));
            match self
                .host
                .ask(Some(self.plugin), asker, Question::PrivateAddress { host: name.to_owned() })
                .await
            {
                Ok(Answer::Confirm) => self.grant(key.clone()).await,
                Ok(_) => _ = state.declined_private.lock().insert(name.to_owned()),
                Err(_) => {}
            }
        }
        if self.current()?.may_be_private(name) {
            return Ok(());
        }
        let id = self.plugin.id();
        let message = format!(
            "{name} is on a private network. The user can allow that with `alcove grant {id} {key}`."
        );
        Err(self
            .host
            .refuse(id.as_str(), Reason::PrivateAddress, message)
            .field("host", name)
            .field("permission", key)
            .record())
    }

    fn may_send(&self, credential: &Credential, _host: &str) -> Result<bool, Refusal> {
        let key = self.plugin.credential_permission(key_of(credential)).unwrap_or_default();
        self.host.permit(Subject::revision_of(self.plugin), &key).map(|_| true)
    }

    fn confirm(&self, Hop { host: name, reach, credentials }: Hop<'_>) -> Result<(), Refusal> {
        // A hop that was vetted as named has had no check of its address that "any host" would need.
        if (self.allowed(name)?, reach) == (Reach::Unnamed, Reach::Named) {
            return Err(self.refuse_ungranted(name));
        }
        credentials.iter().try_for_each(|credential| self.may_send(credential, name).map(drop))?;
        let mut hops = self.hops.lock();
        let index = hops.iter().position(|(host, _)| host == name).unwrap_or_else(|| {
            hops.push((name.to_owned(), Vec::new()));
            hops.len() - 1
        });
        let keys = &mut hops[index].1;
        keys.extend(credentials.iter().map(|credential| key_of(credential).to_owned()));
        keys.sort();
        keys.dedup();
        Ok(())
    }
}

/// Logs every host that was dialed, also when the request was abandoned halfway.
impl Drop for PluginPolicy<'_> {
    fn drop(&mut self) {
        let (method, status) = self.outcome.get_mut();
        let status = status.map(|status| status.to_string()).unwrap_or_default();
        for (name, keys) in self.hops.get_mut() {
            if let Occasion::Worker { port } = self.occasion {
                self.host
                    .audit("connect", self.plugin.id().as_str())
                    .field("host", name)
                    .field("port", port)
                    .record();
                continue;
            }
            let entry = self.host.audit("fetch", self.plugin.id().as_str()).field("host", name);
            entry.field("method", &method).field("secrets", keys.join(",")).field("status", &status).record();
        }
    }
}

impl Plugin {
    /// The permission through which the manifest or a connection names this host: a granted one if there is one.
    pub fn declared_permission_for(&self, name: &str) -> Option<String> {
        let patterns = self.manifest().network.hosts.iter().filter(|pattern| pattern.matches(name));
        let mut keys: Vec<_> = patterns.map(|pattern| format!("network:host:{pattern}")).collect();
        keys.extend(self.connections_to(name));
        keys.into_iter().min_by_key(|key| !self.may(key))
    }

    /// Adding a connection allows its host on a private network too.
    pub fn may_be_private(&self, name: &str) -> bool {
        self.may(&private_permission(name)) || self.connections_to(name).iter().any(|key| self.may(key))
    }

    fn connections_to(&self, name: &str) -> Vec<String> {
        let index = self.live.credentials.index();
        let own = index.connection_hosts(&self.manifest().network).filter(|(_, host)| *host == name);
        own.filter_map(|(key, _)| self.credential_permission(key)).collect()
    }
}

/// Whether the name alone shows that an undeclared host is out of bounds. It goes to the guard as unnamed, to
/// be refused there: nobody is asked about it, and no grant lets a proxy look it up.
pub(crate) fn is_never_public(name: &str) -> bool {
    let address = name.trim_matches(['[', ']']).parse();
    address.map_or_else(|_| classify_name(name), classify) != AddressClass::Public
}

fn call_permission(name: &str) -> String {
    format!("network:call:{name}")
}

fn private_permission(name: &str) -> String {
    format!("network:private:{name}")
}

fn key_of(credential: &Credential) -> &str {
    let (Credential::Secret(key) | Credential::Connection(key) | Credential::TokenService(key)) = credential;
    key
}
