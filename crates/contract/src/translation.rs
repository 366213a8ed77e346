//! A plugin's locale file. It can reword what the manifest says and add nothing to it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    Fault, Manifest, SetupItem, Tool, limits,
    reader::{self, Field, Object, Unknown},
};

/// Receipts store this shape; it is not the shape of the file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Translation {
    name: Option<String>,
    description: Option<String>,
    when_to_use: Option<String>,
    tools: BTreeMap<String, ToolText>,
    panel_title: Option<String>,
    main_view_title: Option<String>,
    /// Secrets, connections and Node bindings, which share one set of keys.
    credentials: BTreeMap<String, Label>,
    settings: BTreeMap<String, Label>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct ToolText {
    description: String,
    /// By the JSON pointer of the title or description that each replaces.
    parameters: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Label {
    label: String,
    hint: Option<String>,
}

impl Translation {
    /// Reads a locale file against the untranslated manifest.
    pub fn parse(bytes: &[u8], manifest: &Manifest) -> Result<Self, Vec<Fault>> {
        let json = reader::decode(bytes, limits::LOCALE_BYTES)?;
        reader::read(&json, Unknown::Refuse, |root| Some(read(root, manifest)))
            .map(|(translation, _)| translation)
    }
}

fn read(root: &Object, manifest: &Manifest) -> Translation {
    let network = &manifest.network;
    let secrets = network.secrets.iter().map(|secret| (&secret.key, secret.hint.is_some())).collect();
    let connections = network.connections.iter().map(|kind| (&kind.key, kind.hint.is_some())).collect();
    let bindings =
        manifest.secret_bindings().iter().map(|binding| (&binding.key, binding.hint.is_some())).collect();
    let setup_items = manifest.setup.iter().flat_map(|setup| &setup.requires).flat_map(|group| &group.any_of);
    let settings = setup_items
        .filter_map(|item| if let SetupItem::Kv { key, .. } = item { Some((key, false)) } else { None })
        .collect();
    let title = |key, original: Option<&String>| {
        translates(&root.get(key), original.is_some()).object(|view| view.get("title").required().text(64))
    };

    let mut credentials = labels(&root.get("network"), &[("secrets", secrets), ("connections", connections)]);
    credentials.extend(labels(&root.get("node"), &[("secretBindings", bindings)]));
    Translation {
        name: root.get("name").text(64),
        description: translates(&root.get("description"), manifest.description.is_some()).text(300),
        when_to_use: translates(&root.get("whenToUse"), manifest.when_to_use.is_some()).text(300),
        tools: root.get("tools").map(|name, field| {
            translates(field, manifest.tool(name).is_some());
            Some((name.to_owned(), tool_text(field, manifest.tool(name)?)?))
        }),
        panel_title: title("panel", manifest.panel.as_ref().and_then(|panel| panel.title.as_ref())),
        main_view_title: title("mainView", manifest.main_view.as_ref().and_then(|view| view.title.as_ref())),
        credentials,
        settings: labels(&root.get("setup"), &[("kv", settings)]),
    }
}

fn translates<'f, 'a>(field: &'f Field<'a>, has_original: bool) -> &'f Field<'a> {
    field.ensure(has_original, "ghost.json has no such text to translate.", "Remove this, or add it there.")
}

/// Each section comes with the keys that it may hold, and whether each has a hint.
fn labels(field: &Field, sections: &[(&str, BTreeMap<&String, bool>)]) -> BTreeMap<String, Label> {
    let section = |field: Field, originals: &BTreeMap<&String, bool>| {
        field.map(|key, field| {
            let key = key.to_owned();
            translates(field, originals.contains_key(&key));
            let has_hint = *originals.get(&key)?;
            field.object(|text| {
                let label = text.get("label").required().text(64);
                let hint = translates(&text.get("hint"), has_hint).text(200);
                Some((key, Label { label: label?, hint }))
            })
        })
    };
    field
        .object(|object| {
            Some(sections.iter().flat_map(|(name, keys)| section(object.get(name), keys)).collect())
        })
        .unwrap_or_default()
}

fn tool_text(field: &Field, tool: &Tool) -> Option<ToolText> {
    field.object(|text| {
        let description = text.get("description").required().text(1024);
        let nodes = text.get("parameters").map(|pointer, field| {
            let node = tool.parameters.as_ref().and_then(|schema| schema_node(schema, pointer));
            translates(field, node.is_some());
            let node = node?;
            field.object(|text| {
                let texts = [("title", 256), ("description", 1024)].map(|(key, max)| {
                    let has_original = node.get(key).is_some_and(Value::is_string);
                    Some((format!("{pointer}/{key}"), translates(&text.get(key), has_original).text(max)?))
                });
                Some((pointer, texts))
            })
        });
        Some(ToolText {
            description: description?,
            parameters: nodes.into_values().flatten().flatten().collect(),
        })
    })
}

/// Follows a JSON pointer through sub-schemas only, so that data such as a `default` or `const`
/// cannot be rewritten.
fn schema_node<'s>(schema: &'s Map<String, Value>, pointer: &str) -> Option<&'s Map<String, Value>> {
    let mut steps = pointer.split('/');
    steps.next().filter(|before_slash| before_slash.is_empty())?;
    let mut node = schema;
    while let Some(keyword) = steps.next() {
        let value = node.get(keyword)?;
        let next = match keyword {
            "properties" | "patternProperties" | "$defs" | "definitions" | "dependentSchemas" | "allOf"
            | "anyOf" | "oneOf" | "prefixItems" => value.pointer(&format!("/{}", steps.next()?))?,
            "additionalProperties"
            | "unevaluatedProperties"
            | "propertyNames"
            | "items"
            | "contains"
            | "not"
            | "if"
            | "then"
            | "else" => value,
            _ => return None,
        };
        node = next.as_object()?;
    }
    Some(node)
}

impl Manifest {
    /// The manifest in another language, for display. Text that the translation lacks stays as it is.
    pub fn localized(&self, translation: &Translation) -> Self {
        let mut manifest = self.clone();
        manifest.name = translation.name.clone().unwrap_or(manifest.name);
        reword(&mut manifest.description, &translation.description);
        reword(&mut manifest.when_to_use, &translation.when_to_use);
        if let Some(panel) = &mut manifest.panel {
            reword(&mut panel.title, &translation.panel_title);
        }
        if let Some(view) = &mut manifest.main_view {
            reword(&mut view.title, &translation.main_view_title);
        }
        for tool in &mut manifest.tools {
            if let Some(text) = translation.tools.get(&tool.name) {
                text.apply(tool);
            }
        }

        let secrets = manifest.network.secrets.iter_mut().map(|it| (&it.key, &mut it.label, &mut it.hint));
        let connections =
            manifest.network.connections.iter_mut().map(|it| (&it.key, &mut it.label, &mut it.hint));
        let bindings = manifest.node.iter_mut().flat_map(|node| &mut node.secret_bindings);
        let bindings = bindings.map(|it| (&it.key, &mut it.label, &mut it.hint));
        for (key, label, hint) in secrets.chain(connections).chain(bindings) {
            if let Some(text) = translation.credentials.get(key) {
                label.clone_from(&text.label);
                reword(hint, &text.hint);
            }
        }

        let groups = manifest.setup.iter_mut().flat_map(|setup| &mut setup.requires);
        for item in groups.flat_map(|group| &mut group.any_of) {
            if let SetupItem::Kv { key, label } = item
                && let Some(text) = translation.settings.get(key)
            {
                label.clone_from(&text.label);
            }
        }
        manifest
    }
}

impl ToolText {
    fn apply(&self, tool: &mut Tool) {
        tool.description.clone_from(&self.description);
        let mut schema = Value::from(tool.parameters.take());
        for (pointer, text) in &self.parameters {
            if let Some(Value::String(original)) = schema.pointer_mut(pointer) {
                original.clone_from(text);
            }
        }
        if let Value::Object(schema) = schema {
            tool.parameters = Some(schema);
        }
    }
}

fn reword(original: &mut Option<String>, translated: &Option<String>) {
    if let (Some(original), Some(translated)) = (original, translated) {
        original.clone_from(translated);
    }
}
