use std::path::Path;

use alcove_api::{Request, ToolCall};
use serde_json::value::RawValue;

use super::{absolute, host};
use crate::{
    arguments::Call,
    input,
    output::{Format, Result, usage},
};

const ARGUMENT_BYTES: u64 = 64 << 20;

pub async fn run(call: Call) -> Result {
    let request = Request::Call(ToolCall {
        ghost_id: call.id,
        tool: call.tool,
        args: call.args.map(arguments).transpose()?,
        attachments: Some(call.attach.into_iter().map(attachment).collect::<Result<Vec<_>>>()?)
            .filter(|attachments| !attachments.is_empty()),
        dir: call.dir.as_deref().map(absolute).transpose()?,
        save_dir: call.save_dir.as_deref().map(absolute).transpose()?,
        ..Default::default()
    });
    Format::Json.print(&host::connect().await?.send(request).await?, "")
}

fn arguments(given: String) -> Result<Box<RawValue>> {
    const ADVICE: &str = r#"Write them like '{"name": "value"}', or give - and pipe them in."#;
    let text = if given == "-" { input::text(ARGUMENT_BYTES)? } else { given };
    match RawValue::from_string(text) {
        Ok(json) if json.get().starts_with('{') => Ok(json),
        Ok(_) => Err(usage(format!("The arguments must be a JSON object. {ADVICE}"))),
        Err(cause) => Err(usage(format!("The arguments are not valid JSON: {cause}. {ADVICE}"))),
    }
}

/// A media URL from an earlier result, or a file.
fn attachment(given: String) -> Result<String> {
    if given.contains("://") {
        Ok(given)
    } else {
        Ok(absolute(Path::new(&given))?.to_string_lossy().into_owned())
    }
}
