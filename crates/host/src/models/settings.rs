//! The user's endpoints: setting, removing and testing them.

use std::{collections::BTreeMap, sync::Arc};

use alcove_api::{
    Failure, KeyChange, ModelEndpoint, ModelKind, ModelRequest, ModelSample, ModelTest, Question,
};
use alcove_contract::text;
use alcove_egress::{NetError, Secret, ServiceUrl};
use alcove_models::{EmbedAsk, Endpoint, ImageAsk, ModelError, TextAsk, parse_base_url};
use alcove_store::Document;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{Spender, Trouble};
use crate::{Host, Session, failure::FromStore, uninterrupted};

const MAX_MODEL_CHARS: usize = 256;
const MAX_KEY_BYTES: usize = 8192;
const SAMPLE_CHARS: usize = 120;

/// By the name of the kind.
type Settings = BTreeMap<String, Setting>;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Setting {
    url: String,
    model: String,
    has_key: bool,
}

impl Setting {
    fn shown(self, kind: ModelKind) -> ModelEndpoint {
        ModelEndpoint { kind, url: self.url, model: self.model, has_key: self.has_key }
    }

    fn key_entry(&self, kind: ModelKind) -> Option<String> {
        Some(key_entry(kind, &parse_base_url(&self.url).ok()?)).filter(|_| self.has_key)
    }
}

/// The origin is part of the name, so not even an edit of the settings file can send a key elsewhere.
fn key_entry(kind: ModelKind, base: &ServiceUrl) -> String {
    format!("model/{kind}/{}", base.origin())
}

impl Host {
    pub(crate) async fn handle_model(
        self: &Arc<Self>,
        session: &Session,
        request: ModelRequest,
    ) -> Result<Value, Failure> {
        Ok(match request {
            ModelRequest::List => {
                let mut settings = self.model_settings()?;
                let shown = |kind: ModelKind| Some(settings.remove(&kind.to_string())?.shown(kind));
                json!(ModelKind::ALL.into_iter().filter_map(shown).collect::<Vec<_>>())
            }
            ModelRequest::Set { kind, url, model, key } => {
                json!(self.set_model(session, kind, &url, &model, key).await?)
            }
            ModelRequest::Remove { kind } => {
                json!(uninterrupted(self.clone().remove_model(kind)).await?)
            }
            ModelRequest::Test { kind } => json!(self.test_model(session, kind).await.map_err(for_user)?),
        })
    }

    pub(super) fn model_name(&self, kind: ModelKind) -> Result<String, Trouble> {
        Ok(self.model_setting(kind)?.model)
    }

    pub(super) async fn endpoint(&self, kind: ModelKind) -> Result<Endpoint, Trouble> {
        let setting = self.model_setting(kind)?;
        let base = parse_base_url(&setting.url).map_err(|error| Trouble::Host(Failure::invalid(error)))?;
        let key = match setting.key_entry(kind) {
            Some(entry) => self.secrets.get_own(&self.profile, &entry).await.map_err(Trouble::Host)?,
            None => None,
        };
        Ok(Endpoint { egress: self.egress.clone(), base, model: setting.model, key })
    }

    fn model_document(&self) -> Document<Settings> {
        self.profile.document("models")
    }

    fn model_settings(&self) -> Result<Settings, Failure> {
        Ok(self.model_document().read().or_failure()?.unwrap_or_default())
    }

    fn model_setting(&self, kind: ModelKind) -> Result<Setting, Trouble> {
        self.model_settings().map_err(Trouble::Host)?.remove(&kind.to_string()).ok_or(Trouble::NoModel(kind))
    }

    async fn set_model(
        self: &Arc<Self>,
        session: &Session,
        kind: ModelKind,
        url: &str,
        model: &str,
        key: KeyChange,
    ) -> Result<ModelEndpoint, Failure> {
        let (base, model) = (parse_base_url(url).map_err(Failure::invalid)?, model.trim().to_owned());
        if !(1..=MAX_MODEL_CHARS).contains(&model.chars().count()) || text::one_line(&model) != model {
            return Err(Failure::invalid(format!(
                "The model's name must be one line of 1 to {MAX_MODEL_CHARS} characters."
            )));
        }
        let new_key = match &key {
            KeyChange::Set(key) => Some(checked_key(key, &base)?),
            KeyChange::Keep | KeyChange::Remove => None,
        };
        let entry = key_entry(kind, &base);
        let stored_entry = self.model_settings()?.get(&kind.to_string()).and_then(|old| old.key_entry(kind));
        let keeps_key = matches!(key, KeyChange::Keep) && stored_entry.as_ref() == Some(&entry);
        let url = base.as_ref().as_str().trim_end_matches('/').to_owned();
        let setting = Setting { url, model, has_key: keeps_key || new_key.is_some() };
        let endpoint = setting.clone().shown(kind);
        self.confirm(session, None, Question::SetModel { endpoint: endpoint.clone() }).await?;

        let host = self.clone();
        uninterrupted(async move {
            let _changing = host.models.changing.lock().await;
            let mut settings = host.model_settings()?;
            if let Some(key) = &new_key {
                host.secrets.set_own(&host.profile, &entry, Some(key)).await?;
            }
            let old = settings.insert(kind.to_string(), setting.clone());
            host.model_document().write(&settings).or_failure()?;
            let event = host.audit("model-set", "").field("kind", kind).field("model", &setting.model);
            event.field("origin", base.origin()).record();
            let old_entry = old.and_then(|old| old.key_entry(kind));
            host.forget_key(old_entry.filter(|old| !setting.has_key || *old != entry)).await;
            Ok(endpoint)
        })
        .await
    }

    async fn remove_model(self: Arc<Self>, kind: ModelKind) -> Result<(), Failure> {
        let _changing = self.models.changing.lock().await;
        let mut settings = self.model_settings()?;
        let old = settings
            .remove(&kind.to_string())
            .ok_or_else(|| Failure::invalid(format!("No {kind} model is set.")))?;
        self.model_document().write(&settings).or_failure()?;
        self.audit("model-removed", "").field("kind", kind).field("model", &old.model).record();
        self.forget_key(old.key_entry(kind)).await;
        Ok(())
    }

    /// A key that cannot be deleted is no longer used, so the change stands.
    async fn forget_key(&self, entry: Option<String>) {
        if let Some(entry) = entry
            && let Err(failure) = self.secrets.set_own(&self.profile, &entry, None).await
        {
            self.audit("secrets-left-in-keychain", "").field("cause", failure).record();
        }
    }

    async fn test_model(&self, session: &Session, kind: ModelKind) -> Result<ModelTest, Trouble> {
        let (spender, started) = (Spender::Client(self.asker(session)), Instant::now());
        let sample = match kind {
            ModelKind::Text => {
                let ask = TextAsk::parse(r#"{"prompt": "Say hello in one short sentence."}"#)?;
                let spent =
                    self.call_model(spender, kind, |endpoint| async move { endpoint.answer(&ask).await });
                ModelSample::Text {
                    text: text::one_line(&spent.await?.value).chars().take(SAMPLE_CHARS).collect(),
                }
            }
            ModelKind::Embed => {
                let ask = EmbedAsk::parse(r#"{"texts": ["Hello"]}"#)?;
                let spent =
                    self.call_model(spender, kind, |endpoint| async move { endpoint.embed(&ask).await });
                ModelSample::Embed { dimensions: spent.await?.value.dim }
            }
            ModelKind::Image => {
                let ask = ImageAsk::new("A blue circle on a white background".into(), None)?;
                ModelSample::Image { bytes: self.draw(spender, ask).await?.value.0.len() }
            }
        };
        Ok(ModelTest { ms: started.elapsed().as_millis() as u64, sample })
    }
}

fn checked_key(key: &str, base: &ServiceUrl) -> Result<Secret, Failure> {
    let key = key.trim();
    if !(1..=MAX_KEY_BYTES).contains(&key.len()) || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Failure::invalid(
            "That is not a key: a key is ASCII text with no spaces or line breaks.",
        ));
    }
    if !base.may_carry_secret() {
        return Err(Failure::invalid(
            "A key is never sent over plain http to another machine. Use https, or no key.",
        ));
    }
    Ok(Secret::new(key))
}

/// The user is told what plugins are not: which server, and what exactly went wrong.
fn for_user(trouble: Trouble) -> Failure {
    let message = match &trouble {
        Trouble::Host(failure) => return failure.clone(),
        Trouble::Model(ModelError::Unreachable(NetError::Connect { host, cause })) => {
            format!("Could not connect to {host} ({cause}). Check the URL, and that the server is running.")
        }
        Trouble::Model(ModelError::Unreachable(cause)) => {
            format!("The server could not be reached: {cause}.")
        }
        Trouble::Model(ModelError::KeyRefused) => {
            "The server wants a key, or did not accept this one.".into()
        }
        Trouble::Model(ModelError::Redirected) => {
            "The server answered with a redirect, which is never followed. Give its final address.".into()
        }
        Trouble::Model(error @ ModelError::Status { status: 404, .. }) => {
            format!("{error}\nCheck the model's name, and the URL, which usually ends in /v1.")
        }
        other => other.message(),
    };
    Failure::new(trouble.code(), message)
}
