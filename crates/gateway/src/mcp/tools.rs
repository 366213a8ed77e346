//! The fixed tools through which an agent reaches every plugin. Plugins quote their names and parameters.

use alcove_api::{Failure, ManualPage, Request, ToolCall};
use rmcp::model::{CallToolResult, ContentBlock, JsonObject, Tool, ToolAnnotations, object};
use serde::Serialize;
use serde_json::{
    json,
    value::{RawValue, to_raw_value},
};

use super::parameters::Parameters;
use crate::Outcome;

const PLUGIN_ID: &str = "a plugin's id from ghost_list";
const LIST_HINT: &str = "Run a tool with ghost_call({ghost_id, tool, args}). If a plugin has a manual, read it \
    first with ghost_manual. If the plugin you need is not here, the user can install or enable it in Alcove.";

#[derive(Clone, Copy)]
pub(super) enum GatewayTool {
    List,
    Info,
    Manual,
    Call,
}

impl GatewayTool {
    pub const ALL: [Self; 4] = [Self::List, Self::Info, Self::Manual, Self::Call];

    pub fn name(self) -> &'static str {
        match self {
            Self::List => "ghost_list",
            Self::Info => "ghost_info",
            Self::Manual => "ghost_manual",
            Self::Call => "ghost_call",
        }
    }

    pub fn definition(self) -> Tool {
        let text = |description: &str| json!({ "type": "string", "description": description });
        let id = text("The plugin's id, from ghost_list.");
        let (description, properties) = match self {
            Self::List => (
                "Lists the user's plugins: what each is for, its tools with their parameters, its manual, and \
                 whether it needs setup. Look here before deciding that a task cannot be done.",
                json!({}),
            ),
            Self::Info => ("Describes one plugin, as ghost_list does.", json!({ "ghost_id": id })),
            Self::Manual => (
                "Reads a plugin's manual. With no path it gives the index.",
                json!({
                    "ghost_id": id,
                    "path": text("An item's name from the index, or <name>/<file>.md for a file under it."),
                }),
            ),
            Self::Call => (
                "Runs one of a plugin's tools. Gives {ok:true, result} or {ok:false, errorCode, message}. The call \
                 may wait while the user approves something or finishes the plugin's setup in Alcove's window. \
                 Never ask the user for a plugin's credentials: they are typed there.",
                json!({
                    "ghost_id": id,
                    "tool": text("The tool's name, from ghost_list. Required unless grant_only is true."),
                    "args": {
                        "type": "object",
                        "additionalProperties": true,
                        "description": "The tool's own arguments.",
                    },
                    "attachments": {
                        "type": "array",
                        "items": { "type": "string" },
                        "description": "Up to 4 images, videos or audio files to hand to the plugin, each an \
                            absolute path or a cindy-media:// URL. Other files go through dir.",
                    },
                    "dir": text("The absolute path of a folder or file for the plugin to read."),
                    "save_dir": text("The absolute path of an existing folder for the plugin to save files in."),
                    "grant_only": {
                        "type": "boolean",
                        "description": "Hand over 1 to 32 attachments under one approval, and run nothing.",
                    },
                    "setup_plan": {
                        "type": "object",
                        "properties": { "intro": text("Why the setup is needed, in up to 500 characters.") },
                        "additionalProperties": true,
                        "description": "Wording for the form that the user sees if the plugin needs setup.",
                    },
                }),
            ),
        };
        let mut schema = object(json!({ "type": "object", "properties": properties }));
        if !matches!(self, Self::List) {
            schema.insert("required".into(), json!(["ghost_id"]));
        }
        Tool::new(self.name(), description, schema)
            .with_annotations(ToolAnnotations::new().read_only(!matches!(self, Self::Call)))
    }

    pub fn request(self, arguments: JsonObject) -> Result<Request, Failure> {
        let mut given = Parameters(arguments);
        // It tells apart plugins with the same id, and a state root never has two.
        given.optional::<String>("namespace", "text or null")?;
        let (request, advice) = match self {
            Self::List => (Request::Catalog, "ghost_list takes none."),
            Self::Info => (
                Request::Describe { id: given.required("ghost_id", PLUGIN_ID)? },
                "ghost_info takes ghost_id.",
            ),
            Self::Manual => (
                Request::Manual {
                    id: given.required("ghost_id", PLUGIN_ID)?,
                    path: given.optional("path", "text")?,
                },
                "ghost_manual takes ghost_id and path.",
            ),
            Self::Call => {
                (Request::Call(tool_call(&mut given)?), "The tool's own arguments go inside `args`.")
            }
        };
        given.finish(advice)?;
        Ok(request)
    }

    pub fn result(self, reply: Result<Box<RawValue>, Failure>) -> CallToolResult {
        let (ok, text) = match (self, reply) {
            (Self::Manual, reply) => {
                let page = manual_page(reply);
                (page.ok, to_json(&page))
            }
            (_, Err(failure)) => (false, to_json(&Outcome::failure(failure))),
            (Self::List, Ok(ghosts)) => {
                (true, format!(r#"{{"ok":true,"ghosts":{ghosts},"hint":{}}}"#, to_json(&LIST_HINT)))
            }
            (Self::Info, Ok(ghost)) => (true, format!(r#"{{"ok":true,"ghost":{ghost}}}"#)),
            (Self::Call, Ok(success)) => (true, Box::<str>::from(success).into_string()),
        };
        let content = vec![ContentBlock::text(text)];
        if ok { CallToolResult::success(content) } else { CallToolResult::error(content) }
    }
}

fn tool_call(given: &mut Parameters) -> Result<ToolCall, Failure> {
    const TOOL: &str = "the name of one of the plugin's tools";
    let ghost_id = given.required("ghost_id", PLUGIN_ID)?;
    let grant_only = given.optional("grant_only", "true or false")?;
    let tool = match grant_only {
        Some(true) => given.optional("tool", TOOL)?.unwrap_or_default(),
        _ => given.required("tool", TOOL)?,
    };
    Ok(ToolCall {
        ghost_id,
        tool,
        grant_only,
        args: given.object("args")?.map(|args| to_raw_value(&args)).transpose().map_err(Failure::internal)?,
        attachments: given.optional("attachments", "a list of absolute paths or media URLs")?,
        dir: given.optional("dir", "an absolute path")?,
        save_dir: given.optional("save_dir", "an absolute path")?,
        setup_plan: given.optional("setup_plan", "an object whose `intro` is text")?,
    })
}

/// `ghost_manual` keeps its shape when it fails.
fn manual_page(reply: Result<Box<RawValue>, Failure>) -> ManualPage {
    let page = reply.and_then(|page| serde_json::from_str(page.get()).map_err(Failure::internal));
    page.unwrap_or_else(|failure| ManualPage {
        ok: false,
        manual: Vec::new(),
        content: String::new(),
        error_code: Some(failure.error_code),
        message: Some(failure.message),
    })
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("results have only text for keys")
}

#[cfg(test)]
mod tests;
