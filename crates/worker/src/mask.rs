//! Keeps the secrets that a worker was given out of what the host repeats of its words.

use std::{cmp::Reverse, collections::VecDeque};

use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};

/// Access tokens change, so a resident worker is given ever more.
const REMEMBERED: usize = 256;
const SHORTEST_LINE: usize = 8;

#[derive(Default)]
pub(crate) struct Mask(VecDeque<SecretString>);

impl Mask {
    pub fn add(&mut self, secret: &SecretString) {
        let (whole, quoted) = (secret.expose_secret(), json!(secret.expose_secret()).to_string());
        // Standard error is masked a line at a time.
        let lines = whole.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_LINE);
        for form in lines.chain([whole, &quoted[1..quoted.len() - 1]]).filter(|form| !form.is_empty()) {
            self.0.retain(|known| known.expose_secret() != form);
            self.0.push_front(form.into());
        }
        self.0.truncate(REMEMBERED);
    }

    pub fn text(&self, text: &str) -> String {
        let mut found: Vec<_> =
            self.0.iter().map(|form| form.expose_secret()).filter(|form| text.contains(form)).collect();
        found.sort_by_key(|form| Reverse(form.len()));
        found.into_iter().fold(text.to_owned(), |text, form| text.replace(form, "***"))
    }

    pub fn json(&self, value: Value) -> Value {
        match value {
            Value::String(text) => self.text(&text).into(),
            Value::Array(items) => items.into_iter().map(|item| self.json(item)).collect(),
            Value::Object(members) => {
                members.into_iter().map(|(key, item)| (self.text(&key), self.json(item))).collect()
            }
            other => other,
        }
    }
}
