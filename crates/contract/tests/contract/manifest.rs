use alcove_contract::*;
use serde_json::{Value, json};

use crate::{ABSENT, edit, everything, minimal, minimal_v2, only_secret, parse, try_parse};

fn faults(result: Result<Manifest, ManifestError>) -> Vec<Fault> {
    match result {
        Ok(_) => Vec::new(),
        Err(ManifestError::Invalid(faults)) => faults,
        Err(other) => panic!("{other}"),
    }
}

/// Each case is edits to a valid manifest, and the paths of exactly the faults that they cause.
#[track_caller]
fn check(base: Value, cases: Value) {
    try_parse(&base).unwrap();
    for case in cases.as_array().unwrap() {
        let faults = faults(try_parse(&edit(base.clone(), &case[0])));
        let paths: Vec<_> = faults.iter().map(|fault| fault.path.as_str()).collect();
        assert_eq!(paths.join(" "), case[1], "{}: {faults:#?}", case[0]);
    }
}

#[test]
fn general_rules() {
    let tools =
        |count| Value::from_iter((0..count).map(|n| json!({"name": format!("t{n}"), "description": "d"})));
    check(
        minimal(),
        json!([
            [{"schemaVersion": 3.0, "kind": "chip", "resolvedLocale": 1, "card": {}, "agent": {}}, ""],
            [{"schemaVersion": 1}, "schemaVersion"],
            [{"schemaVersion": "3"}, "schemaVersion"],
            [{"id": "A", "entry": "../a.js", "name": " \u{feff}", "version": ABSENT}, "id entry name version"],
            [{"name": "🌊".repeat(32)}, ""],
            [{"name": "🌊".repeat(33)}, "name"],
            [{"author": null}, "author"],
            [{"minCindyVersion": ABSENT}, "minCindyVersion"],
            [{"minCindyVersion": "v1.0.0"}, "minCindyVersion"],
            [{"slots": []}, "slots"],
            [{"icon": "a.svg"}, "icon"],
            [{"fs": false}, "fs"],
            [{"badge": true}, "badge"],
            [{"settingsHeight": 200, "command": "a", "keywords": ["ab"]}, "settingsHeight command keywords"],
            [{"cindy": {}, "subscribe": {}, "network": {}, "skill": {}}, "cindy subscribe network.hosts skill.items"],
            [{"cindy": {"oneshotModel": "m"}}, "cindy.oneshotModel"],
            [{"cindy": {"search": ["web"]}}, "cindy.search"],
            [{"agent": {"background": false}}, "agent"],
            [{"subscribe": {"hooks": ["will-user-message"]}}, "subscribe.hooks"],
            [{"execution": "isolated"}, ""],
            [{"execution": "trusted"}, "execution"],
            [{"tools": tools(48)}, ""],
            [{"tools": tools(49)}, "tools"],
            [{"tools": []}, "tools"],
        ]),
    );
}

#[test]
fn capability_rules() {
    check(
        everything(),
        json!([
            [{"tools/1": {"name": "tide", "description": "Again."}}, "tools[1].name"],
            [{"tools/0/name": "constructor"}, "tools[0].name"],
            [{"tools/0/parameters": {"a": "x".repeat(16_376)}}, ""],
            [{"tools/0/parameters": {"a": "x".repeat(16_377)}}, "tools[0].parameters"],
            [{"command": "a/b"}, "command"],
            [{"panel/position": "top"}, "panel.position"],
            [{"panel/position": "tab", "panel/minWidth": 300}, "panel.minWidth"],
            [{"mainView/html": "ui/COM1.html", "mainView/icon": "boat"}, "mainView.html mainView.icon"],
            [{"preview/hosts": ["localhost", "localhost", "10.0.0.1"]}, "preview.hosts[1] preview.hosts[2]"],
            [{"cindy/image": ["edit", "edit", "Edit"]}, "cindy.image[1] cindy.image[2]"],
            [{"node/entry": "main.js"}, "node.entry"],
            [{"node/entry": "worker.mjs", "node/protocol": ABSENT}, "node.entry node.protocol"],
            [{"node/entries/1": "worker.cjs"}, "node.entries[1]"],
            [{"node/idleTimeoutSeconds": 60}, "node.idleTimeoutSeconds"],
            [{"node/lifecycle": ABSENT, "node/idleTimeoutSeconds": 30.0}, ""],
            [{"node/execution": "trusted"}, "node.execution"],
            [{"node/secretBindings/0/key": "marina"}, "node.secretBindings[0].key"],
            [{"node/secretBindings/0/methods/0": "initialize"}, "node.secretBindings[0].methods[0]"],
            [{"node/secretBindings/0/entry": "other.js"}, "node.secretBindings[0].entry"],
            [{"skill/items/1": {"dir": "Skills/Mooring", "name": "a--b", "description": "d"}}, "skill.items[1].dir skill.items[1].name"],
            [{"manual/items/0/dir": "Locales"}, "manual.items[0].dir"],
            [{"manual/items/0/dir": "main.js/docs"}, "manual.items[0].dir"],
            [{"locales": {"ja": "Ghost.json", "fr": "fr.json"}}, "locales.en locales.ja locales.fr"],
            [{"locales/ko": "locales/EN.json"}, "locales.ko"],
            [{"setup/requires/0/anyOf": ["secret:radio", "secret:account"]}, ""],
            [{"setup/requires/0/anyOf": ["secret:pass", "secret:marina", "secret:none"]},
                "setup.requires[0].anyOf[0] setup.requires[0].anyOf[1] setup.requires[0].anyOf[2]"],
            [{"setup/requires/0/anyOf/3": {"kv": "home", "label": "Again"}}, "setup.requires[0].anyOf[3]"],
            [{"settingsHtml": ABSENT}, "network.secrets[0] network.secrets[1] network.secrets[2] network.connections \
                node.secretBindings setup.requires[0].anyOf[2]"],
        ]),
    );
}

#[test]
fn network_rules() {
    check(
        everything(),
        json!([
            [{"network/hosts/0": " API.sea.example "}, ""],
            [{"network/hosts/2": "API.sea.example"}, "network.hosts[2]"],
            [{"network/hosts": [], "network/secrets": ABSENT, "setup": ABSENT}, ""],
            // `setup` names this secret, and is not blamed for it.
            [{"network/secrets/0/label": ABSENT}, "network.secrets[0].label"],
            [{"network/secrets/0/url": "http://a.example"}, "network.secrets[0].url"],
            [{"network/secrets/0/inject/header": "COOKIE"}, "network.secrets[0].inject.header"],
            [{"network/secrets/0/inject/format": "{value}{value}"}, "network.secrets[0].inject.format"],
            [{"network/secrets/0/inject/format": "{value}\r\nHost: a"}, "network.secrets[0].inject.format"],
            [{"network/secrets/0/inject/hosts/0": "a.port.example"}, "network.secrets[0].inject.hosts[0]"],
            [{"network/secrets/0/source": "oauth"}, "network.secrets[0].oauth"],
            [{"network/secrets/1/exchange/url": "https://port.example/"}, "network.secrets[1].exchange.url"],
            [{"network/secrets/1/exchange/url": "https://a.port.example:444/"}, "network.secrets[1].exchange.url"],
            [{"network/secrets/1/exchange/url": "https://me@a.port.example/"}, "network.secrets[1].exchange.url"],
            [{"network/secrets/1/source": "login-email"}, "network.secrets[1].exchange"],
            [{"network/secrets/2/source": "user"}, "network.secrets[2].oauth"],
            [{"network/secrets/2/oauth/scopeDelimiter": " "}, "network.secrets[2].oauth.scopeDelimiter"],
            [{"network/secrets/2/oauth/extraAuthorizeParams": {"prompt": "consent", "redirect_uri": "x"}},
                "network.secrets[2].oauth.extraAuthorizeParams.redirect_uri"],
            [{"network/secrets/2/oauth/tokenBroker": "b", "network/secrets/2/oauth/clientSecret": "s"},
                "network.secrets[2].oauth.clientSecret"],
            [{"network/secrets/2/oauth/identity/displayTemplate": "{team.name} ({user})"}, ""],
            [{"network/secrets/2/oauth/identity/displayTemplate": "{a b}"}, "network.secrets[2].oauth.identity.displayTemplate"],
            [{"network/connections/0/inject/hosts": ["api.sea.example"]}, "network.connections[0].inject.hosts"],
        ]),
    );
    check(
        edit(everything(), &only_secret("gh-cli")),
        json!([
            [{"id": "other"}, "network.secrets[0].source"],
            [{"network/secrets/0/inject/header": "X-Key"}, "network.secrets[0].inject.header"],
            [{"network/hosts/1": "a.example", "network/secrets/0/inject/hosts/1": "a.example"}, "network.secrets[0].inject.hosts"],
        ]),
    );
    check(
        edit(everything(), &only_secret("oidc-token")),
        json!([
            [{"network/secrets/0/inject/hosts": ABSENT}, "network.secrets[0].inject.hosts"],
            [{"network/hosts/0": "*.a.example", "network/secrets/0/inject/hosts/0": "*.a.example"}, "network.secrets[0].inject.hosts"],
        ]),
    );
}

#[test]
fn version_2_rules() {
    check(
        minimal_v2(),
        json!([
            [{"slots": ["panel", "panel", "tool", "later"], "notify": 7}, ""],
            [{"slots": ABSENT}, "slots"],
            [{"slots": ["fs", "fs", "Fs"]}, "slots[1] slots[2]"],
            [{"slots": ["main-view"]}, "slots[0]"],
            [{"slots": ["badge", "panel"]}, "badge"],
            [{"panel": {"html": "p.html"}, "card": {}}, "panel card"],
            [{"slots": ["agent"], "agent": {}}, "agent"],
            [{"slots": ["model", "cindy"], "cindy": {"text": ["oneshot"]}}, "slots[1]"],
        ]),
    );
}

#[test]
fn both_versions_give_one_shape() {
    let slots = "tool panel model subscribe node network preview skill main-view card agent notify badge confirm \
                 fs library pick workspace session-context";
    let v2 = parse(
        everything(),
        json!({
            "schemaVersion": 2, "slots": Vec::from_iter(slots.split(' ')),
            "model": everything()["cindy"], "cindy": ABSENT, "fs": ABSENT, "later": {},
        }),
    );
    assert_eq!(Manifest { schema_version: 3, ..v2 }, parse(everything(), json!({})));

    let bare = parse(minimal_v2(), json!({"slots": ["card", "agent", "network"], "fs": true}));
    assert_eq!(permissions(&bare), permissions(&parse(minimal(), json!({"card": {}, "agent": {}}))));
}

#[test]
fn defaults_are_applied_and_survive_storage() {
    let manifest = parse(everything(), json!({"panel/position": "right", "later": {"a": 1}}));
    let panel = manifest.panel.as_ref().unwrap();
    assert_eq!(
        (panel.position, panel.default_fraction, panel.system_buttons.detach),
        (PanelPosition::Left, 0.2, true)
    );
    assert_eq!(manifest.network.secret("licence").unwrap().hosts, manifest.network.hosts);
    assert_eq!(manifest.secret_bindings()[0].entry.as_str(), "worker.cjs");
    assert_eq!(manifest.recall(), Some("Tides and berths."));
    assert_eq!(manifest.locale_for(Locale::Ja), Some(Locale::En));
    assert_eq!(manifest.package_limits(), limits::NODE_PACKAGE);
    let files: Vec<_> = manifest.declared_files().iter().map(|(_, path)| path.as_str()).collect();
    assert_eq!(files.join(" "), "main.js icon.PNG settings.html panel.html view.html worker.cjs radio.js");
    assert_eq!(serde_json::from_str::<Manifest>(&json!(manifest).to_string()).unwrap(), manifest);

    let stored = json!({"schemaVersion": 2, "id": "a", "name": "A", "version": "1", "entry": "a.js"});
    assert_eq!(serde_json::from_value::<Manifest>(stored).unwrap(), parse(minimal_v2(), json!({})));
}

#[test]
fn setup_is_implied_by_credentials() {
    let groups = |base, edits| json!(parse(base, edits).setup_groups());
    let secret = |key| json!({"kind": "secret", "key": key});
    let implied = [
        secret("api_key"),
        secret("licence"),
        secret("account"),
        secret("radio"),
        json!({"kind": "connection", "key": "marina"}),
    ];
    assert_eq!(groups(everything(), json!({"setup": ABSENT})), json!([{"anyOf": implied}]));
    assert_eq!(groups(everything(), json!({"setup/requires": []})), json!([]));
    assert_eq!(groups(minimal(), json!({})), json!([]));
}

#[test]
fn unknown_content_is_kept_and_grants_nothing() {
    let manifest = parse(
        everything(),
        json!({
            "later": true, "agent.later": 1, "agent/later": 2, "node/shell": "sh", "cindy/image/2": "upscale",
            "network/secrets/0/inject/query": "k",
        }),
    );
    assert_eq!(
        json!(manifest.unknown),
        json!({
            "later": true, "[\"agent.later\"]": 1, "agent.later": 2, "node.shell": "sh", "cindy.image[2]": "upscale",
            "network.secrets[0].inject.query": "k",
        })
    );
    assert_eq!(Manifest { unknown: Default::default(), ..manifest }, parse(everything(), json!({})));
}

#[test]
fn a_later_version_is_not_called_invalid() {
    assert_eq!(try_parse(&json!({"schemaVersion": 4})), Err(ManifestError::HostTooOld { schema_version: 4 }));
}

#[test]
fn byte_order_marks_and_utf16_are_read() {
    let json = edit(minimal(), &json!({"name": "潮"}));
    let text = format!("\u{feff}{json}");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    for bytes in [text.as_bytes().to_vec(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_eq!(Manifest::parse(&bytes).unwrap().name, "潮");
    }
}

#[test]
fn unusable_files_are_refused_whole() {
    let padded = |size: usize| minimal().to_string() + &" ".repeat(size - minimal().to_string().len());
    let nested = |depth| {
        edit(minimal(), &json!({"a": (1..depth).fold(json!(0), |inner, _| json!([inner]))})).to_string()
    };
    for text in [padded(262_144), nested(64)] {
        Manifest::parse(text.as_bytes()).unwrap();
    }
    for (text, problem) in [
        (padded(262_145), "The file is over 256 KiB."),
        (nested(65), "The file nests over 64 levels deep."),
        ("[".repeat(100_000), "The file is not JSON: recursion limit exceeded at line 1 column 128."),
        ("{\n\"a\": 1,}".into(), "The file is not JSON: trailing comma at line 2 column 8."),
        ("[]".into(), "Found an array."),
    ] {
        let problems: Vec<_> =
            faults(Manifest::parse(text.as_bytes())).into_iter().map(|fault| fault.problem).collect();
        assert_eq!(problems, [problem]);
    }
}

#[test]
fn an_error_names_each_place_cause_and_fix() {
    let json = edit(
        everything(),
        &json!({"launch": ABSENT, "panel/position": "\u{1b}[2J", "network/secrets/1/key": "api_key"}),
    );
    assert_eq!(
        try_parse(&json).unwrap_err().to_string(),
        r#"ghost.json is not valid:
  panel.position: Found "\u{1b}[2J". Use "left" or "right" or "tab".
  subscribe.hooks: This needs launch: "resident". Add launch: "resident", or remove this.
  network.secrets[1].key: This repeats network.secrets[0].key. Change or remove one of them."#
    );
}

#[test]
fn the_list_of_faults_is_bounded() {
    let faults = faults(try_parse(&edit(minimal_v2(), &json!({"slots": vec![0; 1000]}))));
    assert_eq!(faults.len(), limits::FAULTS + 1);
    assert_eq!(faults[limits::FAULTS].problem, "Faults not listed: 950.");
}

/// The reader gives up on a value by returning nothing, which must never happen without a fault.
#[test]
fn null_is_refused_at_its_own_path_everywhere() {
    fn visit(value: &Value, pointer: &str, path: &str) {
        let children: Vec<_> = match value {
            _ if path.ends_with(".parameters") => return,
            Value::Object(members) => {
                members.iter().map(|(key, value)| (key.clone(), format!(".{key}"), value)).collect()
            }
            Value::Array(items) => {
                items.iter().enumerate().map(|(n, value)| (n.to_string(), format!("[{n}]"), value)).collect()
            }
            _ => return,
        };
        for (key, step, value) in children {
            let (pointer, path) = (format!("{pointer}/{key}"), format!("{path}{step}"));
            let faults = faults(try_parse(&edit(everything(), &json!({&pointer[1..]: null}))));
            assert!(faults.iter().any(|fault| fault.path == path[1..]), "{path}: {faults:#?}");
            visit(value, &pointer, &path);
        }
    }
    visit(&everything(), "", "");
}
