#![no_main]

use alcove_contract::bridge::{MAX_MESSAGE_DEPTH, Message, ToolResult, is_too_deep};
use serde_json::Value;

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

libfuzzer_sys::fuzz_target!(|json: &str| {
    let too_deep = is_too_deep(json);
    let message = Message::parse(json);
    let (type_, _, call_id) = (message.type_(), message.kind(), message.call_id());
    if let Some(ToolResult::Failure { code: Some(code), .. }) = message.tool_result() {
        assert!(code.len() <= 64 && code.is_ascii() && code != "TIMEOUT");
    }

    // What is routed on must be what any other JSON reader sees.
    let Ok(value) = serde_json::from_str::<Value>(json) else { return };
    assert!(too_deep || depth(&value) <= MAX_MESSAGE_DEPTH);
    assert!(type_.is_empty() || value["type"] == type_);
    assert!(call_id.is_empty() || value["callId"] == call_id);
});
