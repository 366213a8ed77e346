//! The YAML block at the top of a skill file. Agents read it, so it must say what the user approved.

use alcove_contract::{Document, text};
use serde_json::{Map, Value};

/// The error says what is wrong and how to put it right.
pub(crate) fn check(file: &[u8], skill: &Document) -> Result<(), String> {
    let file = String::from_utf8_lossy(file);
    let yaml = block(&file)
        .ok_or("it does not open with a YAML block between --- lines. Add one, with name and description")?;
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        budget: serde_saphyr::budget! { max_aliases: 64, max_anchors: 64, max_depth: 32, max_nodes: 10_000 },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: 10_000 },
    };
    let fields: Map<String, Value> = serde_saphyr::from_str_with_options(yaml, options).map_err(|error| {
        format!("its front matter is not valid YAML ({})", text::one_line(&error.to_string()))
    })?;

    for (key, declared) in [("name", &skill.name), ("description", &skill.description)] {
        if fields.get(key).and_then(Value::as_str).map(text::trim) != Some(declared) {
            return Err(format!(
                "the {key} in its front matter is not the one in ghost.json. Make the two the same"
            ));
        }
    }
    match fields.get("version") {
        None | Some(Value::Null | Value::String(_) | Value::Number(_)) => Ok(()),
        Some(_) => Err("the version in its front matter is neither text nor a number. Quote it".into()),
    }
}

fn block(file: &str) -> Option<&str> {
    let is_fence = |line: &str| line.trim_end() == "---";
    let (first, rest) = file.trim_start_matches('\u{feff}').split_once('\n')?;
    let length = rest.split_inclusive('\n').take_while(|line| !is_fence(line)).map(str::len).sum();
    (is_fence(first) && length < rest.len()).then(|| &rest[..length])
}
