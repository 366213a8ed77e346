//! `cindy.node.request`: the gate, the bound secrets, and the call that a request may be tied to.

use std::sync::Arc;

use alcove_api::{Answer, Question};
use alcove_contract::SecretBinding;
use alcove_egress::{CredentialError, Error, Secret};
use alcove_worker::{Code, Failure, Reply, Request, Supplies};

use super::EXECUTE;
use crate::{
    Host, Page,
    calls::LiveCall,
    gate::Refusal,
    network::{Occasion, PluginPolicy},
    plugin::Plugin,
};

pub(crate) async fn request(page: Arc<Page>, json: String) -> Result<Reply, Failure> {
    let host = &page.host;
    let plugin = host.permit(page.caller(), EXECUTE).map_err(denied)?;
    let declared = plugin.manifest().node.as_ref().expect("only a plugin with a worker holds its permission");
    let request = Request::parse(&json, declared)?;
    let call = request.bound_call.as_deref().map(|id| host.require_live_call(&page, id)).transpose();
    let call = call.map_err(|_| Failure::call_ended())?;

    host.lend_workdirs(&page, &plugin).await;
    let mut supplies = Supplies::default();
    for binding in &request.bindings {
        let secret = bound_secret(host, &plugin, binding, &request, call.as_ref(), &mut supplies).await?;
        supplies.secrets.insert(binding.key.clone(), secret.expose_to_node_binding().into());
    }
    for (name, token) in &request.download_tokens {
        supplies.downloads.extend(plugin.live.node.downloads.file(token).map(|file| (name.clone(), file)));
    }
    supplies.call_ended = call.map(|call| Box::pin(async move { call.ended().await }) as _);

    let _using_loans = plugin.live.node.loans.in_use().await;
    let workers =
        host.workers_of(&plugin).await.map_err(|cause| Failure::new(Code::ProcessStartFailed, cause))?;
    // After every wait, and just before the secrets leave.
    drop(host.permit(page.caller(), EXECUTE).map_err(denied)?);
    for binding in &request.bindings {
        drop(host.permit(page.caller(), &binding.permission_key()).map_err(denied)?);
        let entry = host.audit("node-secret", plugin.id().as_str()).field("secret", &binding.key);
        entry.field("method", request.method()).field("uses", binding.permission_key()).record();
    }
    workers.request(request, supplies).await.map_err(|failure| host.with_advice(&plugin, failure))
}

fn denied(refusal: Refusal) -> Failure {
    Failure::new(Code::PermissionDenied, refusal.to_string())
}

async fn bound_secret(
    host: &Arc<Host>,
    plugin: &Plugin,
    binding: &SecretBinding,
    request: &Request,
    call: Option<&LiveCall>,
    supplies: &mut Supplies,
) -> Result<Secret, Failure> {
    drop(host.permit(plugin.id(), &binding.permission_key()).map_err(denied)?);
    let (credentials, key) = (&plugin.live.credentials, &binding.key);
    let must_ask = || request.prompt_secrets || !credentials.index().has_secret(key);
    let _turn = match call {
        Some(call) if binding.oauth_secret.is_none() && must_ask() => tokio::select! {
            turn = plugin.live.node.entering_secret.lock() => Some(turn),
            () = call.ended() => return Err(Failure::call_ended()),
        },
        _ => None,
    };
    let secret = match (&binding.oauth_secret, call) {
        (Some(oauth), _) => {
            drop(
                host.permit(plugin.id(), &plugin.credential_permission(oauth).unwrap_or_default())
                    .map_err(denied)?,
            );
            let policy = PluginPolicy::new(host, plugin, Occasion::Autonomous);
            credentials
                .access_token(&plugin.manifest().network, oauth, request.auth_account.as_deref(), &policy)
                .await
        }
        (None, Some(call)) if must_ask() => {
            let question = Question::EnterSecret { key: key.clone() };
            let answer = tokio::select! {
                answer = host.ask(Some(plugin), host.asker_in(&call.conversation), question) => answer.map_err(denied)?,
                () = call.ended() => return Err(Failure::call_ended()),
            };
            if answer != Answer::Confirm {
                return Err(Failure::new(Code::Cancelled, format!("The user did not enter {key}.")));
            }
            supplies.secret_input_completed = true;
            credentials.secret(key).await.map_err(Error::from)
        }
        (None, _) => credentials.secret(key).await.map_err(Error::from),
    };
    secret.map_err(|error| {
        let message = match error {
            Error::Credential(CredentialError::Keychain(error)) => host.keychain_needed(plugin, &error),
            error => format!("The worker was not asked: {error}."),
        };
        Failure::new(Code::PermissionDenied, message)
    })
}
