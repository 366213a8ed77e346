//! The `media` tool. An agent prepares an invocation and then spends it, so a repeated request pays only once.

use std::{
    io::{Read, Write},
    path::Path,
    sync::Arc,
};

use alcove_api::{AgentMode, Failure, MediaBody, MediaRequest, ModelKind};
use alcove_contract::quote;
use alcove_models::{ASPECT_RATIOS, ImageAsk, MAX_IMAGE_PROMPT, MAX_SOURCES, Source};
use alcove_store::{PinnedPath, SNIFFED_BYTES, picture_type};
use indexmap::IndexMap;
use parking_lot::Mutex;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{NO_VIDEO, PROVIDER, Spender, Spent, Trouble, denied, source_of};
use crate::{Host, Session, blocking, gate::Reason, media, sessions::Conversation};

const GENERATE: &str = "image.generate";
const EDIT: &str = "image.edit";
const KEPT_INVOCATIONS: usize = 64;

/// The latest, by id. An id cannot be guessed, and outlasts its connection, as an agent on HTTP needs.
#[derive(Default)]
pub(super) struct Invocations(Mutex<IndexMap<String, Arc<Invocation>>>);

struct Invocation {
    is_edit: bool,
    model: String,
    /// Locked while the request runs. A failure leaves it empty, to be tried again.
    result: tokio::sync::Mutex<Option<Value>>,
}

impl Invocations {
    fn add(&self, invocation: Invocation) -> String {
        let (id, mut kept) = (Uuid::new_v4().to_string(), self.0.lock());
        if kept.len() == KEPT_INVOCATIONS {
            kept.shift_remove_index(0);
        }
        kept.insert(id.clone(), invocation.into());
        id
    }

    fn find(&self, id: &str) -> Result<Arc<Invocation>, Trouble> {
        let unknown = || Trouble::invalid("That invocation_id is unknown or too old. Call prepare again.");
        self.0.lock().get(id).cloned().ok_or_else(unknown)
    }
}

impl Host {
    pub(crate) async fn handle_media(
        &self,
        session: &Session,
        request: MediaRequest,
    ) -> Result<Value, Failure> {
        match request {
            MediaRequest::ListModels { capability } => {
                capability.as_deref().map(is_edit).transpose()?;
                let model = self.model_name(ModelKind::Image)?;
                let capabilities = [GENERATE, EDIT];
                Ok(json!({"models": [
                    {"id": model, "name": model, "provider_id": PROVIDER, "capabilities": capabilities},
                ]}))
            }
            MediaRequest::Prepare { capability, model_id } => {
                let (is_edit, model) = (is_edit(&capability)?, self.model_name(ModelKind::Image)?);
                if let Some(wanted) = model_id.filter(|wanted| *wanted != model) {
                    let message =
                        format!("There is no model {}. The user's is {}.", quote(&wanted), quote(&model));
                    return Err(Trouble::invalid(message).into());
                }
                let invocation = Invocation { is_edit, model: model.clone(), result: Default::default() };
                Ok(json!({
                    "invocation_id": self.models.invocations.add(invocation),
                    "status": "prepared",
                    "model_id": model,
                    "capability": capability,
                    "body_schema": body_schema(is_edit),
                }))
            }
            MediaRequest::Request { invocation_id, body } => {
                let invocation = self.models.invocations.find(&invocation_id)?;
                let mut result = invocation.result.lock().await;
                if result.is_none() {
                    *result = Some(self.invoke(&session.conversation, &invocation, body).await?);
                }
                Ok(json!(*result))
            }
            MediaRequest::Poll { invocation_id } => {
                let invocation = self.models.invocations.find(&invocation_id)?;
                let Ok(result) = invocation.result.try_lock() else {
                    return Ok(json!({"status": "running"}));
                };
                Ok(result.clone().unwrap_or_else(|| json!({"status": "prepared"})))
            }
        }
    }

    async fn invoke(
        &self,
        conversation: &Conversation,
        invocation: &Invocation,
        body: MediaBody,
    ) -> Result<Value, Failure> {
        if self.mode_in(conversation) == AgentMode::ReadOnly {
            let message = "This agent is read-only, so it cannot have pictures made.";
            return Err(self.refuse("", Reason::ReadOnly, message).field("tool", "media").record().into());
        }
        if self.model_name(ModelKind::Image)? != invocation.model {
            return Err(Trouble::invalid("The user has changed the image model. Call prepare again.").into());
        }
        let mut ask = ImageAsk::new(body.prompt, body.aspect_ratio.as_deref()).map_err(Trouble::from)?;
        if invocation.is_edit {
            ask = ask.editing(&body.images, |reference| self.open_source(conversation, reference))?;
        } else if !body.images.is_empty() {
            return Err(
                Trouble::invalid("images are for image.edit. Prepare that capability instead.").into()
            );
        }
        let folder = body.save_dir.map(|path| self.within_reach(conversation, &path)).transpose()?;
        if folder.as_ref().is_some_and(|folder| !folder.is_folder()) {
            return Err(Trouble::invalid("save_dir must be an existing folder.").into());
        }

        let Spent { value: picture, model } =
            self.draw(Spender::Client(self.asker_in(conversation)), ask).await?;
        let store = self.profile.media();
        blocking(move || {
            let blob =
                store.keep_generated(&picture.0).map_err(|error| Trouble::Denied(media::denial(error)))?;
            let mut result =
                json!({"status": "succeeded", "model_id": model, "xdt_image_urls": [media::url_of(&blob)]});
            // The picture is paid for, so a copy that fails does not fail the request.
            match folder.map(|folder| {
                save(&folder, &format!("{:.12}{}", blob.hash.to_string(), blob.ext), &picture.0)
            }) {
                Some(Ok(path)) => result["saved"] = path.into(),
                Some(Err(error)) => result["save_error"] = error.to_string().into(),
                None => {}
            }
            Ok(result)
        })
        .await
    }

    fn open_source(&self, conversation: &Conversation, reference: &str) -> Result<Source, Trouble> {
        let unusable = |cause: &str| Trouble::invalid(format!("The image {} {cause}.", quote(reference)));
        if let Some(name) = reference.strip_prefix(media::URL_PREFIX) {
            return self
                .find_media_for(conversation, name)
                .map(source_of)
                .ok_or_else(|| unusable("is not in the media store"));
        }
        let pinned = self.within_reach(conversation, Path::new(reference))?;
        let read = || {
            let (file, mut head) = (pinned.open_file()?, Vec::new());
            (&file).take(SNIFFED_BYTES as u64).read_to_end(&mut head)?;
            std::io::Result::Ok((file.metadata()?.len(), file, head))
        };
        let (bytes, file, head) = read().map_err(|error| unusable(&format!("cannot be read ({error})")))?;
        let (ext, mime) =
            picture_type(&head).ok_or_else(|| unusable("is not a PNG, JPEG, WebP or GIF picture"))?;
        Ok(Source { file, bytes, ext: ext.into(), mime: mime.into() })
    }

    /// Only an agent in `full` mode reaches past its working directory, and none reaches the state root.
    fn within_reach(&self, conversation: &Conversation, path: &Path) -> Result<PinnedPath, Trouble> {
        let pinned = path.is_absolute().then(|| PinnedPath::pin(path).ok()).flatten();
        let is_allowed = |pinned: &PinnedPath| {
            let in_workdir = conversation.workdir.as_ref().is_some_and(|own| pinned.path().starts_with(own));
            (in_workdir || self.mode_in(conversation) == AgentMode::Full)
                && !self.overlaps_state(pinned.path())
        };
        pinned.filter(is_allowed).ok_or_else(|| {
            let message =
                format!("{path:?} is not the absolute path of something in the agent's working directory.");
            let refusal = self.refuse("", Reason::Traversal, message).field("tool", "media").record();
            Trouble::Denied(denied(refusal))
        })
    }
}

fn is_edit(capability: &str) -> Result<bool, Failure> {
    match capability {
        GENERATE => Ok(false),
        EDIT => Ok(true),
        "video.generate" | "video.image_to_video" => Err(Failure::new("MEDIA_NOT_SUPPORTED", NO_VIDEO)),
        _ => Err(Trouble::invalid(format!("capability must be {GENERATE} or {EDIT}.")).into()),
    }
}

fn save(folder: &PinnedPath, name: &str, bytes: &[u8]) -> std::io::Result<String> {
    let mut file = folder.create_new(name)?;
    file.write_all(bytes)?;
    Ok(folder.path().join(file.keep()?).to_string_lossy().into_owned())
}

fn body_schema(is_edit: bool) -> Value {
    let mut schema = json!({
        "type": "object",
        "required": if is_edit { &["prompt", "images"][..] } else { &["prompt"] },
        "additionalProperties": false,
        "properties": {
            "prompt": {"type": "string", "maxLength": MAX_IMAGE_PROMPT},
            "aspect_ratio": {"enum": ASPECT_RATIOS.map(|(ratio, _)| ratio)},
            "save_dir": {"type": "string", "description": "The absolute path of a folder in the working directory, for a copy."},
        },
    });
    if is_edit {
        schema["properties"]["images"] = json!({
            "type": "array",
            "items": {"type": "string"},
            "maxItems": MAX_SOURCES,
            "description": "Each a cindy-media:// URL, or the absolute path of a file in the working directory.",
        });
    }
    schema
}
