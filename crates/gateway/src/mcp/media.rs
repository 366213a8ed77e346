//! The tool with which an agent generates media.

use alcove_api::{Failure, MediaRequest, Request};
use serde_json::json;

use super::{
    parameters::Parameters,
    tools::{Text, Tool, text},
};

const ACTIONS: &str = "list_models, prepare, request or poll";

pub(super) const TOOLS: &[Tool] = &[Tool {
    name: "media",
    description: "Makes or edits a picture with the user's own image model, which may cost money. Call prepare, \
        then request with its invocation_id and a body that fits its body_schema. The result's xdt_image_urls can \
        be passed to a plugin as attachments. Video is unavailable. Plugins may call this tool mcp__cindy__media.",
    read_only: false,
    properties: || {
        json!({
            "action": { "type": "string", "enum": ["list_models", "prepare", "request", "poll"] },
            "capability": text("For list_models and prepare: image.generate or image.edit."),
            "model_id": text("For prepare. Left out, it is the user's model."),
            "provider_id": text("For prepare, if a plugin gave one."),
            "invocation_id": text("For request and poll, from prepare."),
            "body": { "type": "object", "additionalProperties": true, "description": "For request." },
        })
    },
    required: &["action"],
    request: |given| action(given).map(Request::Media),
    result: Text::fields,
}];

fn action(given: &mut Parameters) -> Result<MediaRequest, Failure> {
    let action: String = given.required("action", ACTIONS)?;
    // Agents repeat what they gave to an earlier action, so every action takes every parameter.
    let capability = given.optional("capability", "text")?;
    let model_id = given.optional("model_id", "text")?;
    given.optional::<String>("provider_id", "text")?;
    let invocation_id: Option<String> = given.optional("invocation_id", "text")?;
    let body = given.object("body")?;
    let missing = |name: &str| Failure::invalid(format!("`{name}` is missing, and {action} needs it."));
    let invocation_id = invocation_id.ok_or_else(|| missing("invocation_id"));
    Ok(match action.as_str() {
        "list_models" => MediaRequest::ListModels { capability },
        "prepare" => {
            MediaRequest::Prepare { capability: capability.ok_or_else(|| missing("capability"))?, model_id }
        }
        "request" => MediaRequest::Request {
            invocation_id: invocation_id?,
            body: serde_json::from_str(body.ok_or_else(|| missing("body"))?.get()).map_err(|cause| {
                Failure::invalid(format!("`body` does not fit the body_schema: {:.200}.", cause.to_string()))
            })?,
        },
        "poll" => MediaRequest::Poll { invocation_id: invocation_id? },
        _ => return Err(Failure::invalid(format!("`action` must be {ACTIONS}."))),
    })
}
