//! Maps each request to the method that answers it. The window, the command line and MCP all come through here.

use std::sync::Arc;

use alcove_api::{Asker, Failure, Request, WindowRequest, WindowState, code};
use alcove_contract::PluginId;
use alcove_egress::{AddConnectionError, ConnectError, NewConnection, Secret, SettingsError};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::{Host, Session, blocking, failure::FromStore};

pub(crate) type Reply = Result<Box<RawValue>, Failure>;

pub(crate) fn reply(value: impl Serialize) -> Reply {
    to_raw_value(&value).map_err(Failure::internal)
}

impl Host {
    /// Dropping the future withdraws its prompt or call. A change that has begun is completed.
    pub async fn handle(self: &Arc<Self>, session: &Session, request: Request) -> Reply {
        self.admit_request(session, &request)?;
        match request {
            Request::Call(call) => self.call_tool(session, call).await,
            Request::Quit => {
                self.quit.cancel();
                reply(())
            }
            Request::OpenWindow { files } if self.options.on_desktop => {
                self.prompter.show_window(files);
                reply(())
            }
            Request::OpenWindow { .. } => {
                let message =
                    "The running Alcove has no display. Stop it with `alcove quit`, then try again.";
                Err(Failure::new(code::NOBODY_TO_ASK, message))
            }

            Request::List => reply(self.list()),
            Request::Info { id } => reply(self.detail(&id).await?),
            Request::Review { path } => reply(self.review_path(path).await?),
            Request::Install(request) => reply(self.install(session, request).await?),
            Request::Author(request) => Box::pin(self.handle_author(session, request)).await,
            Request::Enable { id } => reply(self.enable(session, &id).await?),
            Request::Disable { id } => reply(self.disable(&id).await?),
            Request::Uninstall { id, delete_library } => {
                self.opt_out(&id);
                reply(self.uninstall(id, delete_library).await?)
            }
            Request::Reload { id } => reply(self.reload(&id)?),
            Request::Grant { id, key } => reply(self.grant(session, &id, key).await?),
            Request::Revoke { id, key } => reply(self.revoke(&id, key).await?),

            Request::SetSecret { id, key, value } => {
                let plugin = self.installed(id.as_str())?;
                reply(
                    self.set_secret(&plugin, &key, &value)
                        .await
                        .map_err(|e| self.settings_failure(&plugin, e))?,
                )
            }
            Request::RemoveSecret { id, key } => {
                let plugin = self.installed(id.as_str())?;
                reply(self.remove_secret(&plugin, &key).await.map_err(|e| self.settings_failure(&plugin, e))?)
            }
            Request::Keychain { retry } => reply(self.keychain_state(retry).await),
            Request::OpenVault { passphrase } => {
                reply(self.secrets.open_vault(Secret::new(passphrase)).await?)
            }

            Request::Catalog => reply(self.catalog(&session.conversation)),
            Request::SetUp { id } => reply(self.set_up(&session.conversation, &id).await?),
            Request::Describe { id } => reply(self.describe(&session.conversation, &id)?),
            Request::Manual { id, path } => {
                reply(self.manual(&session.conversation, &id, path.as_deref())?)
            }

            Request::Log { plugin, limit } => {
                let profile = self.profile.clone();
                reply(
                    blocking(move || profile.audit().recent(plugin.as_ref().map(PluginId::as_str), limit))
                        .await
                        .or_failure()?,
                )
            }

            Request::Verify { id } => reply(self.verify(&id).await?),
            Request::Repair { id } => reply(self.repair(session, id).await?),
            Request::Rollback { id } => reply(self.roll_back(session, &id).await?),
            Request::Market(request) => Box::pin(self.handle_market(session, request)).await,
            Request::CindyAccounts => reply(self.cindy_accounts().await?),
            Request::ImportCindy { folder, owner, yes } => {
                reply(self.import_cindy(session, folder, owner, yes).await?)
            }

            Request::TrustedKeys => reply(self.trusted_keys()?),
            Request::TrustKey { name, public_key, reviewer } => {
                reply(self.trust_key(session, &name, &public_key, reviewer).await?)
            }
            Request::DistrustKey { key_id } => reply(self.distrust_key(&key_id)?),
            Request::Profiles => reply(self.profiles()?),
            Request::SwitchProfile { name } => reply(self.switch_profile(session, name).await?),
            Request::SkillFolders => reply(self.skill_folders()?),
            Request::LinkSkills { agent, linked } => reply(self.link_skills(session, agent, linked).await?),

            Request::Model(request) => reply(self.handle_model(session, request).await?),
            Request::Media(request) => reply(self.handle_media(session, request).await?),
            Request::Listener => reply(self.listener.status()),
            Request::SetListener { on, port } => reply(self.set_listener(session, on, port).await?),

            Request::TaskAgents(request) => self.task_agent_request(session, request).await,

            Request::Doctor => reply(self.doctor().await),
            Request::Node => reply(self.node.status(self).await),

            Request::Agents => reply(self.list_agents()),
            Request::AddAgent(agent) => reply(self.add_agent(session, agent).await?),
            Request::RemoveAgent { name } => reply(self.remove_agent(name).await?),
            Request::Access(request) => self.handle_access(session, request).await,
        }
    }

    /// For the host's own window alone: the control socket has no way to carry these.
    pub async fn handle_window(self: &Arc<Self>, session: &Session, request: WindowRequest) -> Reply {
        match request {
            WindowRequest::State => reply(WindowState {
                version: self.info().version,
                preferences: self.preferences(),
                prompts: self.prompts.list(),
                examples: self.example_reviews(),
                mcp_server: self.server_entry(None),
                sandbox_fault: self.pages.sandbox_fault(),
            }),
            WindowRequest::Memory => reply(self.memory().await),
            WindowRequest::Card(request) => self.handle_card(request).await,
            WindowRequest::Answer { prompt, answer } => {
                self.answer(prompt, answer);
                reply(())
            }
            WindowRequest::Tasks(request) => self.task_request(session, request).await,
            WindowRequest::TryTool { run, call } => {
                self.trials.begin(&run)?.unless_cancelled(self.call_tool(session, call)).await
            }
            WindowRequest::CancelTool { run } => {
                self.trials.cancel(&run);
                reply(())
            }
            WindowRequest::InstallExample { id } => reply(self.install_example(session, &id).await?),
            WindowRequest::SetPreferences { preferences, locale } => {
                reply(self.set_preferences(preferences, locale)?)
            }
            WindowRequest::SetNode { path } => reply(self.set_node(path.as_deref()).await?),
            WindowRequest::SignIn { id, key } => {
                let plugin = self.installed(id.as_str())?;
                match self.sign_in(plugin.clone(), key, Default::default()).await {
                    Ok(_) => reply(()),
                    Err(ConnectError::Keychain(error)) => {
                        Err(self.settings_failure(&plugin, SettingsError::Store(error.into())))
                    }
                    Err(error) => Err(Failure::new(
                        code::SIGN_IN_FAILED,
                        format!("The sign-in did not finish: {error}."),
                    )),
                }
            }
            WindowRequest::AddConnection { id, key, host, token } => {
                let plugin = self.installed(id.as_str())?;
                match self
                    .add_connection(&plugin, Asker::Window, &key, NewConnection { host, token, label: None })
                    .await
                {
                    Ok(_) => reply(()),
                    Err(AddConnectionError::Store(error)) => {
                        Err(self.settings_failure(&plugin, error.into()))
                    }
                    Err(error) => Err(Failure::invalid(format!("Nothing was added: {error}."))),
                }
            }
            WindowRequest::RemoveCredentialEntry { id, key, entry } => {
                let plugin = self.installed(id.as_str())?;
                let removed = match plugin.manifest().network.secret(&key) {
                    Some(_) => self.sign_out(&plugin, &key, &entry).await,
                    None => self.remove_connection(&plugin, &key, &entry).await,
                };
                reply(removed.map_err(|error| match error {
                    SettingsError::NotFound(_) => Failure::invalid(format!("Nothing was removed: {error}.")),
                    error => self.settings_failure(&plugin, error),
                })?)
            }
            WindowRequest::OpenHelp { id, key } => {
                let plugin = self.installed(id.as_str())?;
                let (_, url) = plugin
                    .help_urls()
                    .find(|(own, _)| *own == key)
                    .ok_or_else(|| Failure::invalid(format!("{id} names no help page for that secret.")))?;
                reply(self.prompter.open_browser(url).map_err(Failure::internal)?)
            }
        }
    }
}
