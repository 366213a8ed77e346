//! The English sentences for the command line. The window reads the same files, in every language.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::Deserialize;

use crate::{LimitationKind, PermissionGroup, PermissionKind, text::one_line};

#[derive(Deserialize)]
pub struct Words {
    pub groups: BTreeMap<PermissionGroup, String>,
    pub kinds: BTreeMap<PermissionKind, String>,
    pub limitations: BTreeMap<LimitationKind, String>,
}

pub static ENGLISH: LazyLock<Words> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../words/permissions.en.json"))
        .expect("the bundled sentences are valid")
});

pub fn facts(facts: &[(&str, &str)]) -> BTreeMap<String, String> {
    facts.iter().map(|(name, value)| (name.to_string(), one_line(value))).collect()
}

/// A list as one fact, in a form that reads the same in every language.
pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.as_ref().to_owned()).collect();
    if items.is_empty() { "—".to_owned() } else { items.join(", ") }
}

/// One pass, so braces inside a fact stay text.
pub fn fill(template: &str, facts: &BTreeMap<String, String>) -> String {
    let pieces = template.split(['{', '}']).enumerate();
    pieces
        .map(
            |(index, piece)| {
                if index % 2 == 0 { piece } else { facts.get(piece).map_or("?", String::as_str) }
            },
        )
        .collect()
}
