//! The fixed tools. Each turns its arguments into one request to the host, and the reply into one block of text.

use alcove_api::{Failure, Request};
use rmcp::model::{self, CallToolResult, ContentBlock, ToolAnnotations, object};
use serde_json::{Value, json, value::RawValue};

use super::{
    forge, market, media,
    parameters::{Arguments, Parameters},
    plugins,
};
use crate::Outcome;

const GROUPS: [&[Tool]; 4] = [plugins::TOOLS, market::TOOLS, forge::TOOLS, media::TOOLS];

pub(super) type Reply = Result<Box<RawValue>, Failure>;

pub(super) struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub read_only: bool,
    /// The JSON Schema of each parameter, by name.
    pub properties: fn() -> Value,
    pub required: &'static [&'static str],
    pub request: fn(&mut Parameters) -> Result<Request, Failure>,
    /// Also given the failure of `request`.
    pub result: fn(Reply) -> Text,
}

impl Tool {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        GROUPS.into_iter().flatten()
    }

    pub fn definition(&self) -> model::Tool {
        let mut schema = object(json!({ "type": "object", "properties": (self.properties)() }));
        if !self.required.is_empty() {
            schema.insert("required".into(), json!(self.required));
        }
        model::Tool::new(self.name, self.description, schema)
            .with_annotations(ToolAnnotations::new().read_only(self.read_only))
    }

    pub fn read(&self, arguments: &Arguments) -> Result<Request, Failure> {
        let mut given = Parameters::new(arguments);
        // It tells apart plugins with the same id, and a state root never has two.
        given.optional::<String>("namespace", "text or null")?;
        let request = (self.request)(&mut given)?;
        // Most likely a misplaced argument, without which the tool should not run.
        let Some(unknown) = given.left_over() else { return Ok(request) };
        let names: Vec<_> = object((self.properties)()).into_iter().map(|(name, _)| name).collect();
        let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        Err(Failure::invalid(format!("There is no parameter `{unknown:.60}`. {} takes: {known}.", self.name)))
    }
}

/// The schema of a parameter that is text.
pub(super) fn text(description: &str) -> Value {
    json!({ "type": "string", "description": description })
}

/// What a tool answers.
pub(super) struct Text {
    pub ok: bool,
    pub text: String,
}

impl Text {
    /// `word` turns the JSON of a success into the text. A failure is `{ok:false, errorCode, message}`.
    pub fn of(reply: Reply, word: impl FnOnce(String) -> String) -> Self {
        match reply {
            Ok(json) => Self { ok: true, text: word(Box::<str>::from(json).into_string()) },
            Err(failure) => failure.into(),
        }
    }

    /// For a reply that is an object: its fields, behind `ok:true`.
    pub fn fields(reply: Reply) -> Self {
        Self::of(reply, |fields| {
            let fields: Value = serde_json::from_str(&fields).unwrap_or_default();
            json!(Outcome::success(fields)).to_string()
        })
    }
}

impl From<Failure> for Text {
    fn from(failure: Failure) -> Self {
        Self { ok: false, text: json!(Outcome::failure(failure)).to_string() }
    }
}

impl From<Text> for CallToolResult {
    fn from(Text { ok, text }: Text) -> Self {
        let content = vec![ContentBlock::text(text)];
        if ok { Self::success(content) } else { Self::error(content) }
    }
}

pub(super) fn failed(failure: Failure) -> CallToolResult {
    Text::from(failure).into()
}
