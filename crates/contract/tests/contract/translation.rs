use alcove_contract::Translation;
use serde_json::{Value, json};

use crate::{everything, parse};

fn translate(file: &Value) -> Result<Translation, Vec<String>> {
    Translation::parse(file.to_string().as_bytes(), &parse(everything(), json!({})))
        .map_err(|faults| faults.into_iter().map(|fault| fault.path).collect())
}

#[test]
fn a_translation_rewords_and_changes_nothing_else() {
    let translation = translate(&json!({
        "name": "港",
        "panel": {"title": "潮汐"},
        "tools": {"tide": {"description": "报潮", "parameters": {
            "/properties/port~1name": {"description": "港口"}, "/anyOf/0": {"title": "按港口"},
        }}},
        "network": {"secrets": {"api_key": {"label": "密钥", "hint": "提示"}}, "connections": {"marina": {"label": "码头"}}},
        "node": {"secretBindings": {"radio": {"label": "电台"}}},
        "setup": {"kv": {"home": {"label": "母港"}}},
    }))
    .unwrap();
    let expected = parse(
        everything(),
        json!({
            "name": "港",
            "panel/title": "潮汐",
            "tools/0/description": "报潮",
            "tools/0/parameters/properties/port~1name/description": "港口",
            "tools/0/parameters/anyOf/0/title": "按港口",
            "network/secrets/0/label": "密钥",
            "network/secrets/0/hint": "提示",
            "network/connections/0/label": "码头",
            "node/secretBindings/0/label": "电台",
            "setup/requires/0/anyOf/2/label": "母港",
        }),
    );
    let stored: Translation = serde_json::from_value(json!(translation)).unwrap();
    assert_eq!(parse(everything(), json!({})).localized(&stored), expected);
}

#[test]
fn only_declared_text_can_be_translated() {
    let parameters = |nodes| json!({"tools": {"tide": {"description": "d", "parameters": nodes}}});
    for (file, paths) in [
        (json!({"name": "", "whenToUse": "w", "id": "b"}), "name whenToUse id"),
        (json!({"mainView": {"title": "t"}}), "mainView"),
        (json!({"tools": {"tide": {}, "other": {"description": "d"}}}), "tools.tide.description tools.other"),
        (json!({"network": {"hosts": ["a.example"]}}), "network.hosts"),
        (json!({"network": {"secrets": {"marina": {"label": "l"}}}}), "network.secrets.marina"),
        (
            json!({"network": {"secrets": {"licence": {"label": "l", "hint": "h"}}}}),
            "network.secrets.licence.hint",
        ),
        (parameters(json!({"/default": {"description": "d"}})), r#"tools.tide.parameters["/default"]"#),
        (parameters(json!({"": {"title": "t"}})), r#"tools.tide.parameters[""].title"#),
    ] {
        assert_eq!(translate(&file).unwrap_err().join(" "), paths);
    }
}
