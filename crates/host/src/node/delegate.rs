//! What workers ask of the host: connections and sign-ins. And what they report.

use std::sync::{Arc, Weak};

use alcove_api::{Answer, Question};
use alcove_contract::{PluginId, SecretSource, now_ms};
use alcove_egress::{BoxFuture, Error, NetError};
use alcove_worker::{Delegate, DialError, Event, SignIn, SignInOutcome, State, Stream};
use url::Url;

use crate::{
    Delivery, Host,
    gate::Reason,
    network::{Occasion, PluginPolicy},
    plugin::Plugin,
};

pub(super) struct ForPlugin {
    host: Weak<Host>,
    id: PluginId,
    /// A worker that is still ending does not speak for the update that replaced it.
    revision: String,
}

impl ForPlugin {
    pub fn new(host: &Arc<Host>, plugin: &Plugin) -> Self {
        Self { host: Arc::downgrade(host), id: plugin.id().clone(), revision: plugin.revision().to_owned() }
    }

    fn current(&self) -> Option<(Arc<Host>, Arc<Plugin>)> {
        let host = self.host.upgrade()?;
        let plugin =
            host.plugins.get(self.id.as_str()).filter(|plugin| plugin.revision() == self.revision)?;
        Some((host, plugin))
    }
}

impl Delegate for ForPlugin {
    fn dial<'a>(&'a self, name: &'a str, port: u16) -> BoxFuture<'a, Result<Stream, DialError>> {
        Box::pin(async move {
            let (host, plugin) =
                self.current().ok_or(DialError::Failed("The plugin was updated or removed.".to_owned()))?;
            host.ask_to_connect(&plugin, name, port).await;
            let policy = PluginPolicy::new(&host, &plugin, Occasion::Worker { port });
            match policy.tunnel(name, port).await {
                Ok(stream) => Ok(Box::new(stream) as Stream),
                Err(Error::Refused(refusal)) if refusal.reason() == Reason::NotGranted => {
                    Err(DialError::Refused(refusal.to_string()))
                }
                Err(Error::Net(NetError::Blocked { host: name, why })) => {
                    Err(DialError::Failed(host.refuse_address(plugin.id(), &name, why).to_string()))
                }
                Err(error) => Err(DialError::Failed(error.to_string())),
            }
        })
    }

    fn sign_in<'a>(&'a self, call_id: &'a str, card: &'a SignIn) -> BoxFuture<'a, SignInOutcome> {
        Box::pin(async move {
            let Some((host, plugin)) = self.current() else { return SignInOutcome::Cancelled };
            let call = host.logic_page(&self.id).and_then(|page| host.live_call(&page, call_id));
            let Some(call) = call else { return SignInOutcome::Cancelled };
            let url = card.url();
            if !may_sign_in_at(&plugin, url) {
                let message = "A sign-in URL must be on one of the plugin's OAuth origins or network.hosts.";
                let refusal = host.refuse(self.id.as_str(), Reason::ForeignOrigin, message);
                return SignInOutcome::Refused(
                    refusal.field("host", url.host_str().unwrap_or_default()).record().to_string(),
                );
            }
            let user_code =
                if let SignIn::Device { user_code, .. } = card { user_code.clone() } else { None };
            let question = Question::WorkerSignIn { url: url.to_string(), user_code };
            match host.ask(Some(&plugin), host.asker_in(&call.conversation), question).await {
                Ok(Answer::Confirm) => match host.prompter.open_browser(url) {
                    Ok(()) => SignInOutcome::Opened,
                    Err(error) => SignInOutcome::Refused(error.to_string()),
                },
                Ok(_) => SignInOutcome::Cancelled,
                Err(refusal) => SignInOutcome::Refused(refusal.to_string()),
            }
        })
    }

    fn event(&self, event: Event) {
        let Some((host, plugin)) = self.current() else { return };
        if let Some((page, message)) = host.logic_page(&self.id).zip(event.for_page(now_ms() as i64)) {
            page.deliver(Delivery::Message(message));
        }
        host.show_author_worker_event(&plugin, &event);
        let (id, state) = (self.id.as_str(), &plugin.live.node);
        match event {
            Event::Notification { .. } | Event::Status { state: State::Starting, .. } => return,
            Event::Log(line) => return state.note_line(line),
            Event::TimeoutClamped { field, used, .. } => {
                return host.audit("clamp", id).field("field", field).field("ms", used.as_millis()).record();
            }
            Event::Status { state: State::Running, .. } => {
                host.audit("use", id).field("uses", super::EXECUTE).record()
            }
            Event::Status { state: State::Crashed, message, .. } => {
                message.into_iter().for_each(|cause| state.note_line(cause));
                host.audit("crash", id).reason("worker").record();
            }
            Event::Status { state: State::Stopped, .. } | Event::BreakerOpened => {}
            Event::Withheld(withheld) => state.note_withheld(withheld),
            Event::MountSkipped { path, why } => {
                host.audit("mount-skipped", id).field("path", path.display()).field("cause", why).record();
            }
        }
        host.plugin_changed(&self.id);
    }
}

fn may_sign_in_at(plugin: &Plugin, url: &Url) -> bool {
    let is_provider = plugin.manifest().network.secrets.iter().any(|secret| {
        matches!(&secret.source, SecretSource::Oauth(oauth) if oauth.authorize_url.origin() == url.origin())
    });
    let declared = plugin.declared_permission_for(url.host_str().unwrap_or_default());
    url.username().is_empty() && (is_provider || declared.is_some_and(|key| plugin.may(&key)))
}
