use super::{
    LAUNCHES,
    spelling::{KEY, METHOD},
};
use crate::{
    Launch, Node, NodeProtocol, SafePath, SecretBinding,
    reader::{Field, Object, Seen},
};

const PROTOCOLS: &[(&str, NodeProtocol)] =
    &[("json-rpc-stdio", NodeProtocol::JsonRpcStdio), ("mcp-stdio", NodeProtocol::McpStdio)];

pub fn read(field: &Field, logic_entry: &SafePath, has_settings: bool, keys: &mut Seen) -> Option<Node> {
    field.object(|node| {
        let entry = script(node.get("entry").required(), logic_entry);
        let protocol = node.get("protocol").required().choice(PROTOCOLS);
        let lifecycle = node.get("lifecycle").choice(LAUNCHES).unwrap_or_default();
        let idle_timeout_seconds = node
            .get("idleTimeoutSeconds")
            .excludes("lifecycle \"resident\"", lifecycle == Launch::Resident)
            .integer(30..=3600)
            .unwrap_or(120);
        let entries = node.get("entries").set(1..=4, |item| {
            let path = script(item, logic_entry)?;
            item.ensure(Some(&path) != entry.as_ref(), "This repeats node.entry.", "Remove it.");
            Some(path)
        });
        let child_spawn = node.get("childSpawn").boolean().unwrap_or(false);
        let secret_bindings =
            node.get("secretBindings").needs("settingsHtml", has_settings).list(1..=4, |item| {
                item.object(|binding| secret_binding(binding, entry.as_ref(), &entries, protocol, keys))
            });
        execution(&node.get("execution"));
        Some(Node {
            entry: entry?,
            protocol: protocol?,
            lifecycle,
            idle_timeout_seconds,
            entries,
            child_spawn,
            secret_bindings,
        })
    })
}

/// Only the user can let a worker out of its sandbox.
pub fn execution(field: &Field) {
    match field.value().and_then(|value| value.as_str()) {
        Some("trusted") => field.fault(
            "A plugin cannot ask to run outside the sandbox.",
            "Remove this. A user who trusts the plugin can grant it node:full-access.",
        ),
        Some("isolated") => {}
        _ => field.unknown(),
    }
}

fn script(field: &Field, logic_entry: &SafePath) -> Option<SafePath> {
    let path: SafePath = field.name()?;
    let is_common_js = [".js", ".cjs"].iter().any(|extension| path.as_str().ends_with(extension));
    field.ensure(is_common_js, "A worker must be a CommonJS script.", "Use a file ending in .js or .cjs.");
    field.ensure(
        path != *logic_entry,
        "This is also the plugin's entry.",
        "Give the worker a script of its own.",
    );
    Some(path)
}

fn secret_binding(
    binding: &Object,
    main_entry: Option<&SafePath>,
    entries: &[SafePath],
    protocol: Option<NodeProtocol>,
    keys: &mut Seen,
) -> Option<SecretBinding> {
    let key = keys.unique(&binding.get("key"), &KEY);
    let label = binding.get("label").required().text(64);
    let methods = binding.get("methods").required().set(1..=16, |item| {
        let method = item.spelled(&METHOD)?;
        let is_handshake = protocol == Some(NodeProtocol::McpStdio)
            && ["initialize", "notifications/initialized"].contains(&method.as_str());
        item.ensure(!is_handshake, "The MCP handshake cannot carry a secret.", "Remove this method.");
        Some(method)
    });
    let entry_field = binding.get("entry");
    let entry = entry_field.name().or(main_entry.cloned());
    entry_field.ensure(
        entry.as_ref().is_none_or(|entry| Some(entry) == main_entry || entries.contains(entry)),
        "This is not one of the plugin's workers.",
        "Use node.entry or one of node.entries.",
    );
    let hint = binding.get("hint").text(200);
    let url = binding.get("url").help_url();
    let oauth_secret = binding.get("oauthSecret").spelled(&KEY);
    Some(SecretBinding { key: key?, label: label?, methods, entry: entry?, hint, url, oauth_secret })
}
