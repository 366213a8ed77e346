//! `/secrets`, `/oauth` and `/connections`. A page can store a credential here, and never read one.

use alcove_api::{Asker, Surface};
use alcove_contract::Network;
use alcove_egress::{
    AddConnectionError, ConnectError, ConnectFailure, PluginCredentials, SettingsError, StoreError,
};
use http::StatusCode;
use serde::Deserialize;
use serde_json::json;

use super::{Answer, Exchange, json_reply, status};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Client {
    client_id: String,
    client_secret: Option<String>,
}

impl Exchange<'_> {
    pub(super) async fn secrets(&self, path: &[&str]) -> Answer {
        match (self.request.method().as_str(), path) {
            ("GET", []) => {
                self.load_tails().await;
                Ok(json_reply(
                    self.credentials()
                        .secrets(
                            self.network(),
                            &self.plugin.binding_keys(),
                            self.host.may_borrow_gh_login(&self.plugin),
                        )
                        .await,
                ))
            }
            ("PUT" | "POST", [key]) => {
                self.permit(key)?;
                self.changed(self.host.set_secret(&self.plugin, key, &self.text_member("value")?).await)
                    .inspect(|_| self.host.announce_saved(&self.plugin, key))
            }
            ("DELETE", [key]) => self.changed(self.host.remove_secret(&self.plugin, key).await),
            (_, [] | [_]) => Err(StatusCode::METHOD_NOT_ALLOWED),
            _ => Err(StatusCode::NOT_FOUND),
        }
    }

    pub(super) async fn oauth(&self, path: &[&str]) -> Answer {
        let (credentials, network) = (self.credentials(), self.network());
        let outcome = match (self.request.method().as_str(), path) {
            ("GET", []) => return Ok(json_reply(credentials.oauth(network))),
            ("POST", [key, "connect"]) => return self.connect(key).await,
            ("PUT" | "POST", [key, "client"]) => {
                self.permit(key)?;
                let Client { client_id, client_secret } = self.body()?;
                credentials.set_client(network, key, &client_id, client_secret.as_deref()).await
            }
            ("DELETE", [key, "client"]) => credentials.remove_client(network, key).await,
            ("DELETE", [key, "accounts", account]) => self.host.sign_out(&self.plugin, key, account).await,
            ("POST", [key, "default"]) => {
                credentials.set_default_account(network, key, &self.text_member("accountId")?).await
            }
            ("POST", [key, "insufficient-scopes"]) => {
                #[derive(Deserialize)]
                struct Missing {
                    scopes: Vec<String>,
                }
                self.host.flag_missing_scopes(&self.plugin, key, self.body::<Missing>()?.scopes).await
            }
            (_, [] | [_, "connect" | "client" | "default" | "insufficient-scopes"] | [_, "accounts", _]) => {
                return Err(StatusCode::METHOD_NOT_ALLOWED);
            }
            _ => return Err(StatusCode::NOT_FOUND),
        };
        self.changed(outcome)
    }

    pub(super) async fn connections(&self, path: &[&str]) -> Answer {
        let (credentials, network) = (self.credentials(), self.network());
        let outcome = match (self.request.method().as_str(), path) {
            ("GET", []) => {
                self.load_tails().await;
                return Ok(json_reply(credentials.connections(network)));
            }
            ("POST", [key]) => return self.add_connection(key).await,
            ("POST", [key, "default"]) => {
                credentials.set_default_connection(network, key, &self.text_member("connectionId")?).await
            }
            ("DELETE", [key, connection]) => self.host.remove_connection(&self.plugin, key, connection).await,
            (_, [] | [_] | [_, _]) => return Err(StatusCode::METHOD_NOT_ALLOWED),
            _ => return Err(StatusCode::NOT_FOUND),
        };
        self.changed(outcome)
    }

    async fn connect(&self, key: &str) -> Answer {
        self.permit(key)?;
        let options = if self.request.body().is_empty() { Default::default() } else { self.body()? };
        let (error, detail) = match self.host.sign_in(self.plugin.clone(), key.to_owned(), options).await {
            Ok(account) => return Ok(json_reply(json!({"ok": true, "account": account}))),
            Err(ConnectError::Request(error)) => return self.changed(Err(error)),
            Err(ConnectError::Keychain(error)) => {
                (ConnectFailure::VaultWriteFailed, self.host.keychain_needed(&self.plugin, &error))
            }
            // This detail names a file in the state root.
            Err(ConnectError::Failed { error: error @ ConnectFailure::VaultWriteFailed, detail }) => {
                crate::warn(detail);
                (error, "The account could not be saved. The disk may be full.".to_owned())
            }
            Err(ConnectError::Failed { error, detail }) => (error, detail),
        };
        Ok(json_reply(json!({"ok": false, "error": error, "detail": detail})))
    }

    async fn add_connection(&self, key: &str) -> Answer {
        self.permit(key)?;
        // One question at a time, however many requests a page makes.
        let _turn = self.plugin.live.link_turn.lock().await;
        let error = match self.host.add_connection(&self.plugin, Asker::Plugin, key, self.body()?).await {
            Ok(connection) => return Ok(json_reply(json!({"ok": true, "connection": connection}))),
            Err(error) => error,
        };
        if let AddConnectionError::Store(StoreError::Keychain(error)) = &error {
            self.host.keychain_needed(&self.plugin, error);
        }
        let (status, code) = error.status_and_code();
        let status = StatusCode::from_u16(status).expect("a valid status");
        let mut response = json_reply(json!({"ok": false, "error": code.ok_or(status)?}));
        *response.status_mut() = status;
        Ok(response)
    }

    fn changed(&self, outcome: Result<(), SettingsError>) -> Answer {
        if let Err(SettingsError::Store(StoreError::Keychain(error))) = &outcome {
            self.host.keychain_needed(&self.plugin, error);
        }
        outcome.map_err(|error| StatusCode::from_u16(error.status()).expect("a valid status"))?;
        self.host.plugin_changed(self.plugin.id());
        Ok(status(StatusCode::NO_CONTENT))
    }

    /// A plugin may not collect a credential that the user has refused it.
    fn permit(&self, key: &str) -> Result<(), StatusCode> {
        let permission = self.plugin.credential_permission(key).ok_or(StatusCode::NOT_FOUND)?;
        self.host.permit(self.page.caller(), &permission).map(drop).map_err(|_| StatusCode::FORBIDDEN)
    }

    /// Tails are for a person to recognise a key by, so a hidden page never makes a locked keychain prompt.
    async fn load_tails(&self) {
        if self.page.caller().surface() != Surface::Logic {
            let _ = self.credentials().load_tails().await;
        }
    }

    fn text_member(&self, name: &str) -> Result<String, StatusCode> {
        Ok(self.body::<serde_json::Value>()?[name].as_str().ok_or(StatusCode::BAD_REQUEST)?.to_owned())
    }

    fn credentials(&self) -> &PluginCredentials {
        &self.plugin.live.credentials
    }

    fn network(&self) -> &Network {
        &self.plugin.manifest().network
    }
}
