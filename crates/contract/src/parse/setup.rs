use super::spelling::{KEY, KV_KEY};
use crate::{
    Manifest, Setup, SetupGroup, SetupItem,
    reader::{Field, Seen},
};

pub fn read(field: &Field, manifest: &Manifest, has_settings: bool, keys: &Seen) -> Option<Setup> {
    let group = |field: &Field| {
        let mut seen = Seen::default();
        let item = |field: &Field| {
            let is_kv = field.value()?.is_object();
            let (identity, item) =
                if is_kv { kv(field, has_settings) } else { credential(field, manifest, keys) }?;
            seen.first(field, identity).then_some(item)
        };
        field.object(|group| Some(SetupGroup { any_of: group.get("anyOf").required().list(1..=8, item) }))
    };
    field.object(|setup| Some(Setup { requires: setup.get("requires").required().list(0..=8, group) }))
}

fn kv(field: &Field, has_settings: bool) -> Option<(String, SetupItem)> {
    field.needs("settingsHtml", has_settings).object(|item| {
        let key = item.get("kv").required().spelled(&KV_KEY);
        let label = item.get("label").required().text(64);
        let key = key?;
        Some((format!("kv:{key}"), SetupItem::Kv { key, label: label? }))
    })
}

fn credential(field: &Field, manifest: &Manifest, keys: &Seen) -> Option<(String, SetupItem)> {
    let wanted = "\"secret:<key>\", \"connection:<key>\" or {\"kv\": <key>, \"label\": <text>}";
    let (kind, key) = field.expect(wanted, |value| {
        let (kind, key) = value.as_str()?.split_once(':')?;
        (["secret", "connection"].contains(&kind) && (KEY.accepts)(key)).then_some((kind, key))
    })?;
    let item = match kind {
        "secret" => SetupItem::Secret { key: key.to_owned() },
        _ => SetupItem::Connection { key: key.to_owned() },
    };
    // A credential that was declared but could not be read has a fault of its own already.
    let was_read = manifest.network.secret(key).is_some()
        || manifest.network.connections.iter().any(|connection| connection.key == key)
        || manifest.secret_bindings().iter().any(|binding| binding.key == key);
    if (was_read || !keys.contains(key)) && !manifest.credential_items().contains(&item) {
        field.fault(
            format!("There is no {kind} \"{key}\" for the user to supply."),
            "Declare it, or remove this.",
        );
    }
    Some((format!("{kind}:{key}"), item))
}
