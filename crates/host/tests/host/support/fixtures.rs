use std::path::{Path, PathBuf};

use super::*;

pub const CANARY: &str = "sk-canary-0123456789";
pub const GIF: &str = "GIF89a-0123456789";

pub fn merged(mut base: Value, fields: Value) -> Value {
    base.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    base
}

pub fn put(path: &Path, text: &str) -> PathBuf {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
    path.into()
}

/// Packs the plugin `demo`, with `fields` laid over its manifest.
pub fn package(into: &Path, fields: Value) -> PathBuf {
    let manifest = json!({
        "schemaVersion": 3, "minCindyVersion": "0.1.0", "id": "demo", "name": "Demo", "version": "1",
        "entry": "main.js", "settingsHtml": "page.html",
        "tools": [{"name": "echo", "description": "Returns its arguments"}, {"name": "hold", "description": "Waits"}],
    });
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("ghost.json", &*merged(manifest, fields).to_string()),
        ("main.js", "// main"),
        ("page.html", "<p>page"),
        ("notes/SKILL.md", "---\nname: notes\ndescription: Takes notes\n---\nBody\n"),
    ] {
        put(&folder.path().join(name), text);
    }
    let path = into.join(format!("{}.cindy", uuid::Uuid::new_v4()));
    fs::write(&path, alcove_store::pack(folder.path()).unwrap()).unwrap();
    path
}

pub fn tools(names: &[&str]) -> Value {
    json!({"tools": Vec::from_iter(names.iter().map(|name| json!({"name": name, "description": "A tool"})))})
}

pub fn hosts(hosts: &[&str]) -> Value {
    json!({"network": {"hosts": hosts}})
}

/// Declares `api.example` and `cdn.example`, and a typed secret for `recipients`.
pub fn keyed(recipients: &[&str]) -> Value {
    let inject = json!({"header": "Authorization", "format": "Bearer {value}", "hosts": recipients});
    let secret =
        json!({"key": "key", "label": "API key", "url": "https://api.example/keys", "inject": inject});
    json!({"network": {"hosts": ["api.example", "cdn.example"], "secrets": [secret]}})
}

pub fn with_connections() -> Value {
    let inject = json!({"header": "Authorization", "format": "Token {value}"});
    json!({"network": {"connections": [{"key": "server", "label": "Server", "inject": inject}]}})
}

pub fn with_oauth() -> Value {
    json!({"network": {"hosts": ["api.example", "auth.example"], "secrets": [{
        "key": "account", "label": "Account", "source": "oauth",
        "inject": {"header": "Authorization", "format": "Bearer {value}", "hosts": ["api.example"]},
        "oauth": {
            "authorizeUrl": "https://auth.example/authorize", "tokenUrl": "https://auth.example/token",
            "clientId": "built-in", "scopes": ["read", "write"],
            "identity": {"url": "https://api.example/me", "labelPath": "name", "avatarPath": "picture"},
        },
    }]}})
}

pub fn with_panel() -> Value {
    json!({"panel": {"html": "page.html"}})
}

pub fn with_deposits() -> Value {
    json!({"cindy": {"media": ["deposit"]}})
}
