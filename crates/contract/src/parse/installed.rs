//! Manifests that Cindy has already installed, which it holds to looser rules than a new package's.

use serde_json::{Map, Value, json};

use super::slots;
use crate::{Manifest, ManifestError, limits, reader};

/// The capabilities whose field holds details. Any other is declared by `true` alone.
const DETAILED: [&str; 11] = [
    "tools",
    "panel",
    "cindy",
    "subscribe",
    "node",
    "network",
    "preview",
    "skill",
    "mainView",
    "card",
    "agent",
];

impl Manifest {
    /// Reads an installed folder's `ghost.json`, or the manifest in one of Cindy's receipts. Also returns
    /// a `ghost.json` that [`Manifest::parse`] reads as the same manifest.
    ///
    /// An invalid `manual` is dropped, and an `agent.tasks` that is no boolean becomes an unknown member.
    pub fn parse_installed(bytes: &[u8]) -> Result<(Self, Vec<u8>), ManifestError> {
        if let Ok(manifest) = Self::parse(bytes) {
            return Ok((manifest, bytes.to_vec()));
        }
        let mut json = reader::decode(bytes, limits::MANIFEST_BYTES).map_err(ManifestError::Invalid)?;
        if let Some(Value::Object(agent)) = json.get_mut("agent")
            && let Some(tasks) = agent.get("tasks").filter(|tasks| !tasks.is_boolean()).cloned()
        {
            agent.shift_remove("tasks");
            agent.insert("inertTasks".into(), tasks);
        }
        let groups = json.pointer_mut("/setup/requires").and_then(Value::as_array_mut).into_iter().flatten();
        groups
            .filter_map(|group| group.get_mut("anyOf")?.as_array_mut())
            .flatten()
            .for_each(respell_setup_item);
        if json["schemaVersion"] == 2
            && let Some(root) = json.as_object_mut().filter(|root| !root.contains_key("slots"))
        {
            add_slots(root);
        }

        let parse = |json: &Value| {
            let bytes = json.to_string().into_bytes();
            Self::parse(&bytes).map(|manifest| (manifest, bytes))
        };
        parse(&json).or_else(|_| {
            json.as_object_mut().map(|root| root.shift_remove("manual"));
            parse(&json)
        })
    }
}

/// Some receipts hold an item as `{kind, key, label?}`.
fn respell_setup_item(item: &mut Value) {
    match (item["kind"].as_str(), item["key"].as_str()) {
        (Some("kv"), Some(key)) => *item = json!({"kv": key, "label": item["label"].as_str().unwrap_or(key)}),
        (Some(kind), Some(key)) => *item = json!(format!("{kind}:{key}")),
        _ => {}
    }
}

/// Some receipts hold version 2 with its slots already turned into fields.
fn add_slots(root: &mut Map<String, Value>) {
    let declared = |field: &str| match root.get(field) {
        Some(Value::Object(_) | Value::Array(_)) => DETAILED.contains(&field),
        value => value == Some(&Value::Bool(true)),
    };
    let slots = slots::with_fields().filter(|(_, field)| declared(field)).map(|(slot, _)| slot).collect();
    root.retain(|field, value| !(matches!(&**field, "card" | "agent") && *value == json!({})));
    root.insert("slots".into(), slots);
}
