use std::path::{Path, PathBuf};

use alcove_api::{Request, ToolCall};
use clap::Args;
use serde_json::value::RawValue;

use super::{absolute, host};
use crate::{
    input,
    output::{Format, Result, usage},
};

const ARGUMENT_BYTES: u64 = 64 << 20;

#[derive(Args)]
pub struct Call {
    /// The plugin's id
    id: String,
    /// The tool's name, from `alcove info`
    tool: String,
    /// The tool's arguments as a JSON object, or - to read them from stdin
    #[arg(value_name = "JSON")]
    args: Option<String>,
    /// Hand over an image, video or audio file. May be repeated
    #[arg(long, value_name = "FILE")]
    attach: Vec<String>,
    /// Hand over a folder or file to read
    #[arg(long, value_name = "PATH")]
    dir: Option<PathBuf>,
    /// Hand over a folder to save files in
    #[arg(long, value_name = "FOLDER")]
    save_dir: Option<PathBuf>,
}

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
    let text = if given == "-" { input::text(ARGUMENT_BYTES)? } else { input::decode(given.as_bytes())? };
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
