//! The tools through which an agent reaches every plugin. Plugins quote their names and parameters.

use alcove_api::{Failure, ManualPage, Request, ToolCall};
use serde_json::{Value, json};

use super::{
    parameters::Parameters,
    tools::{Reply, Text, Tool, text},
};

const ID: &str = "The plugin's id, from ghost_list.";
const LIST_HINT: &str = "Run a tool with ghost_call({ghost_id, tool, args}). If a plugin has a manual, read it \
    first with ghost_manual. If the plugin you need is not here, the user can install or enable it in Alcove.";

pub(super) const TOOLS: &[Tool] = &[LIST, INFO, MANUAL, CALL, CONNECT_ACCOUNT];

pub(super) const LIST: Tool = Tool {
    name: "ghost_list",
    description: "Lists the user's plugins: what each is for, its tools with their parameters, its manual, and \
        whether it needs setup. Look here before deciding that a task cannot be done.",
    read_only: true,
    properties: || json!({}),
    required: &[],
    request: |_| Ok(Request::Catalog),
    result: |reply| {
        Text::of(reply, |ghosts| format!(r#"{{"ok":true,"ghosts":{ghosts},"hint":{}}}"#, json!(LIST_HINT)))
    },
};

const INFO: Tool = Tool {
    name: "ghost_info",
    description: "Describes one plugin, as ghost_list does.",
    read_only: true,
    properties: || json!({ "ghost_id": text(ID) }),
    required: &["ghost_id"],
    request: |given| Ok(Request::Describe { id: plugin_id(given)? }),
    result: |reply| Text::of(reply, |ghost| format!(r#"{{"ok":true,"ghost":{ghost}}}"#)),
};

const MANUAL: Tool = Tool {
    name: "ghost_manual",
    description: "Reads a plugin's manual. With no path it gives the index.",
    read_only: true,
    properties: || {
        json!({
            "ghost_id": text(ID),
            "path": text("An item's name from the index, or <name>/<file>.md for a file under it."),
        })
    },
    required: &["ghost_id"],
    request: |given| Ok(Request::Manual { id: plugin_id(given)?, path: given.optional("path", "text")? }),
    result: manual_page,
};

pub(super) const CALL: Tool = Tool {
    name: "ghost_call",
    description: "Runs one of a plugin's tools. Gives {ok:true, result} or {ok:false, errorCode, message}. The call \
        may wait while the user approves something or finishes the plugin's setup in Alcove's window. \
        Never ask the user for a plugin's credentials: they are typed there.",
    read_only: false,
    properties: call_properties,
    required: &["ghost_id"],
    request: |given| tool_call(given).map(Request::Call),
    result: |reply| Text::of(reply, |success| success),
};

const CONNECT_ACCOUNT: Tool = Tool {
    name: "connect_account",
    description: "Opens a plugin's setup form in Alcove's window if it lacks an account, key or setting, and waits \
        for the user to finish. Runs none of its tools.",
    read_only: false,
    properties: || json!({ "kind": { "type": "string", "enum": ["plugin"] }, "id": text(ID) }),
    required: &["id"],
    request: |given| {
        if given.optional::<String>("kind", "\"plugin\"")?.is_some_and(|kind| kind != "plugin") {
            return Err(Failure::invalid("`kind` must be \"plugin\".".to_owned()));
        }
        if given.optional("reauthorize", "true or false")? == Some(true) {
            let advice = "Only the user can sign in again, on the plugin's page in Alcove. Ask them to.";
            return Err(Failure::invalid(advice.to_owned()));
        }
        Ok(Request::SetUp { id: given.required("id", "a plugin's id from ghost_list")? })
    },
    result: |reply| Text::of(reply, |setup| format!(r#"{{"ok":true,"setup":{setup}}}"#)),
};

fn call_properties() -> Value {
    json!({
        "ghost_id": text(ID),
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
    })
}

fn plugin_id(given: &mut Parameters) -> Result<String, Failure> {
    given.required("ghost_id", "a plugin's id from ghost_list")
}

fn tool_call(given: &mut Parameters) -> Result<ToolCall, Failure> {
    const TOOL: &str = "the name of one of the plugin's tools";
    let ghost_id = plugin_id(given)?;
    let grant_only = given.optional("grant_only", "true or false")?;
    let tool = match grant_only {
        Some(true) => given.optional("tool", TOOL)?.unwrap_or_default(),
        _ => given.required("tool", TOOL)?,
    };
    Ok(ToolCall {
        ghost_id,
        tool,
        grant_only,
        args: given.object("args")?,
        attachments: given.optional("attachments", "a list of absolute paths or media URLs")?,
        dir: given.optional("dir", "an absolute path")?,
        save_dir: given.optional("save_dir", "an absolute path")?,
        setup_plan: given.optional("setup_plan", "an object whose `intro` is text")?,
    })
}

/// `ghost_manual` keeps its shape when it fails.
fn manual_page(reply: Reply) -> Text {
    let page = reply.and_then(|page| serde_json::from_str(page.get()).map_err(Failure::internal));
    let page = page.unwrap_or_else(|failure| ManualPage {
        ok: false,
        manual: Vec::new(),
        content: String::new(),
        error_code: Some(failure.error_code),
        message: Some(failure.message),
    });
    Text { ok: page.ok, text: json!(page).to_string() }
}

#[cfg(test)]
mod tests;
