use serde_json::Value;

use super::{GatewayTool::*, *};

#[test]
fn parameters_become_requests() {
    let everything = json!({
        "ghost_id": "p", "tool": "t", "args": { "z": [], "é": { "a": null } }, "attachments": ["/a.png"],
        "dir": "/d", "save_dir": "/s", "grant_only": false, "setup_plan": { "intro": "Why" },
    });
    for (tool, arguments, request) in [
        (List, json!({ "namespace": null }), json!("catalog")),
        (Info, json!({ "ghost_id": "Not An Id" }), json!({ "describe": { "id": "Not An Id" } })),
        (Manual, json!({ "ghost_id": "p", "path": null }), json!({ "manual": { "id": "p", "path": null } })),
        (Call, everything.clone(), json!({ "call": everything })),
    ] {
        assert_eq!(serde_json::to_value(tool.request(object(arguments)).unwrap()).unwrap(), request);
    }
    let grant =
        Call.request(object(json!({ "ghost_id": "p", "grant_only": true, "attachments": ["/a.png"] })));
    assert!(matches!(grant, Ok(Request::Call(ToolCall { grant_only: Some(true), .. }))));
}

#[test]
fn a_bad_parameter_is_named() {
    for (tool, arguments, message) in [
        (Info, json!({}), "`ghost_id` is missing"),
        (Manual, json!({ "ghost_id": "p", "path": 3 }), "`path` must be text"),
        (Call, json!({ "ghost_id": "p" }), "`tool` is missing"),
        (Call, json!({ "ghost_id": "p", "tool": "t", "args": "{}" }), "`args` must be a JSON object"),
        (Call, json!({ "ghost_id": "p", "tool": "t", "attachments": "/a" }), "`attachments` must be a list"),
        (
            Call,
            json!({ "ghost_id": "p", "tool": "t", "query": "q" }),
            "`query`. The tool's own arguments go inside",
        ),
    ] {
        let failure = tool.request(object(arguments)).err().unwrap();
        assert_eq!(failure.error_code, "INVALID_REQUEST");
        assert!(failure.message.contains(message), "{failure}");
    }
}

#[test]
fn a_result_is_one_block_of_json_and_an_error_when_not_ok() {
    let reply = |value: &Value| Ok(to_raw_value(value).unwrap());
    let asleep = || Err(Failure::new("GHOST_ASLEEP", "Off."));
    let called = json!({ "ok": true, "result": { "ok": false } });
    let page = json!({ "ok": true, "manual": [], "content": "# Hi" });
    let no_page =
        json!({ "ok": false, "manual": [], "content": "", "errorCode": "GHOST_ASLEEP", "message": "Off." });
    for (tool, reply, expected) in [
        (List, reply(&json!([])), json!({ "ok": true, "ghosts": [], "hint": LIST_HINT })),
        (Info, reply(&json!({ "id": "p" })), json!({ "ok": true, "ghost": { "id": "p" } })),
        (Call, reply(&called), called),
        (Call, asleep(), json!({ "ok": false, "errorCode": "GHOST_ASLEEP", "message": "Off." })),
        (Manual, reply(&page), page),
        (Manual, reply(&no_page), no_page.clone()),
        (Manual, asleep(), no_page),
    ] {
        let result = serde_json::to_value(tool.result(reply)).unwrap();
        assert_eq!(result["content"], json!([{ "type": "text", "text": expected.to_string() }]));
        assert_eq!(result["isError"], expected["ok"] == false);
    }
}
