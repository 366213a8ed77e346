//! Version 2 lists its capabilities in `slots`. This module hides that from the rest of the parser.

use super::spelling::IDENT;
use crate::reader::{Field, Object, Seen};

/// Each slot, its version 3 field, and what the slot means without that field.
const SLOTS: &[(&str, &str, Alone)] = &[
    ("tool", "tools", Alone::Dropped),
    ("panel", "panel", Alone::Dropped),
    ("cindy", "cindy", Alone::Dropped),
    ("model", "cindy", Alone::Dropped),
    ("subscribe", "subscribe", Alone::Dropped),
    ("node", "node", Alone::Dropped),
    ("network", "network", Alone::Dropped),
    ("preview", "preview", Alone::Dropped),
    ("skill", "skill", Alone::Dropped),
    ("main-view", "mainView", Alone::Refused),
    ("card", "card", Alone::Declares),
    ("agent", "agent", Alone::Declares),
    ("notify", "notify", Alone::Declares),
    ("badge", "badge", Alone::Declares),
    ("confirm", "confirm", Alone::Declares),
    ("fs", "fs", Alone::Declares),
    ("library", "library", Alone::Declares),
    ("pick", "pick", Alone::Declares),
    ("workspace", "workspace", Alone::Declares),
    ("session-context", "sessionContext", Alone::Declares),
    ("ios-simulator", "iosSimulator", Alone::Declares),
];

/// Each slot under its present name, with its version 3 field.
pub fn with_fields() -> impl Iterator<Item = (&'static str, &'static str)> {
    SLOTS.iter().filter(|(slot, ..)| *slot != "model").map(|(slot, field, _)| (*slot, *field))
}

enum Alone {
    Dropped,
    Refused,
    Declares,
}

/// The capabilities of either version, by their version 3 field names.
pub struct Capabilities<'r, 'a> {
    root: &'r Object<'a>,
    /// The fields that have a slot; `None` in version 3.
    slotted: Option<Vec<&'static str>>,
}

impl<'r, 'a> Capabilities<'r, 'a> {
    pub fn read(root: &'r Object<'a>, schema_version: u8) -> Self {
        let slots = root.get("slots");
        if schema_version == 3 {
            let fix = "Remove it and declare each capability by its own field, or use schemaVersion 2.";
            slots.ensure(false, "Version 3 has no slots.", fix);
            return Self { root, slotted: None };
        }
        let mut seen = Seen::default();
        let slotted = slots.required().list(0..=usize::MAX, |item| {
            let name = item.spelled(&IDENT)?;
            let Some((_, field, alone)) = SLOTS.iter().find(|(slot, ..)| *slot == name) else {
                item.unknown();
                return None;
            };
            let has_field = v2_field(root, field).is_present();
            match alone {
                Alone::Dropped if !has_field => return None,
                Alone::Refused => _ = item.needs(field, has_field),
                _ => {}
            }
            seen.first(item, field.to_string()).then_some(*field)
        });
        Self { root, slotted: Some(slotted) }
    }

    /// A capability that has details.
    pub fn get(&self, name: &str) -> Field<'a> {
        let Some(slotted) = &self.slotted else { return self.root.get(name) };
        let field = v2_field(self.root, name);
        if let Some((slot, ..)) = SLOTS.iter().find(|(_, field, _)| *field == name) {
            field.needs(&format!("\"{slot}\" in slots"), slotted.contains(&name));
        }
        field
    }

    /// The base form of a capability that a slot declares by itself.
    pub fn bare<T: Default>(&self, name: &str) -> Option<T> {
        self.slotted.as_ref()?.contains(&name).then(T::default)
    }

    pub fn flag(&self, name: &str) -> bool {
        match &self.slotted {
            Some(slotted) => slotted.contains(&name),
            None => self
                .root
                .get(name)
                .expect("true, or remove this", |value| value.as_bool().filter(|on| *on))
                .is_some(),
        }
    }
}

/// `model` is the older name of `cindy`.
fn v2_field<'a>(root: &Object<'a>, name: &str) -> Field<'a> {
    root.get(if name == "cindy" && !root.has(name) { "model" } else { name })
}
