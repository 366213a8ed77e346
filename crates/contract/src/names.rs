//! Strings that exist only once checked, whether they come from a manifest, a receipt or a command line.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::fault::quote;

/// A string that is not the kind of name it was offered as.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{shown} is not a valid {what}. {fix}")]
pub struct InvalidName {
    pub(crate) shown: String,
    pub(crate) what: &'static str,
    pub(crate) fix: &'static str,
}

macro_rules! checked_string {
    ($(#[$doc:meta])* $name:ident, $is_valid:expr, $what:literal, $fix:literal) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ts_rs::TS)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl FromStr for $name {
            type Err = InvalidName;

            fn from_str(text: &str) -> Result<Self, InvalidName> {
                if $is_valid(text) {
                    Ok(Self(text.to_owned()))
                } else {
                    Err(InvalidName { shown: quote(text), what: $what, fix: $fix })
                }
            }
        }

        impl TryFrom<String> for $name {
            type Error = InvalidName;

            fn try_from(text: String) -> Result<Self, InvalidName> {
                text.parse()
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

checked_string!(
    /// A plugin's id. Safe as a folder name and as the host of a URL.
    PluginId,
    is_plugin_id,
    "plugin id",
    "Use up to 32 lower-case letters, digits and hyphens, starting with a letter or digit."
);

checked_string!(
    /// A `/`-separated relative path that cannot leave its folder or name a hidden file.
    SafePath,
    is_safe_path,
    "path",
    "Use a relative path such as \"ui/panel.html\", up to 256 characters. Each part has up to 64 ASCII \
     letters, digits, \"_\", \".\" or \"-\", and does not start with \".\" or \"-\"."
);

checked_string!(
    /// A domain name, or `*.` and a domain name for everything below it.
    HostPattern,
    is_host_pattern,
    "host",
    "Use a lower-case domain such as \"api.example.com\" or \"*.example.com\", with no scheme, port or path. \
     IP addresses and \"localhost\" cannot be declared."
);

checked_string!(
    /// A site that a plugin may open in the preview: a [`HostPattern`] or this computer.
    PreviewHost,
    |text| is_host_pattern(text) || ["localhost", "127.0.0.1", "[::1]"].contains(&text),
    "preview host",
    "Use a lower-case domain such as \"*.example.com\", or \"localhost\", \"127.0.0.1\" or \"[::1]\", \
     with no scheme, port or path."
);

impl PluginId {
    /// Whether the id claims to come from Cindy's makers.
    pub fn is_reserved(&self) -> bool {
        ["cindy-", "filo-", "xd-"].iter().any(|prefix| self.0.starts_with(prefix))
    }
}

impl SafePath {
    /// What follows the last dot of the file name, in lower case.
    pub fn extension(&self) -> Option<String> {
        let (_, extension) = self.0.rsplit('/').next()?.rsplit_once('.')?;
        Some(extension.to_ascii_lowercase())
    }
}

impl HostPattern {
    /// `*.a.com` matches sub-domains at any depth, but not `a.com`.
    pub fn matches(&self, host: &str) -> bool {
        matches(&self.0, host)
    }

    /// Whether `other` matches every host that this pattern does.
    pub fn within(&self, other: &Self) -> bool {
        covers(&other.0, &self.0)
    }

    pub fn is_wildcard(&self) -> bool {
        self.0.starts_with('*')
    }
}

impl PreviewHost {
    pub fn matches(&self, host: &str) -> bool {
        matches(&self.0, host)
    }

    /// Whether `other` matches every host that this pattern does.
    pub fn within(&self, other: &Self) -> bool {
        covers(&other.0, &self.0)
    }
}

/// Whether Windows would take a file's name for a device, a stream or another name.
pub fn is_special_on_windows(name: &str) -> bool {
    let stem = name.split_once('.').map_or(name, |(stem, _)| stem).trim_end().to_ascii_lowercase();
    let is_device = matches!(
        stem.as_bytes(),
        b"con" | b"prn" | b"aux" | b"nul" | [b'c', b'o', b'm', b'1'..=b'9'] | [b'l', b'p', b't', b'1'..=b'9']
    );
    is_device || name.contains(':') || name.ends_with(['.', ' '])
}

fn matches(pattern: &str, host: &str) -> bool {
    !host.contains('*') && covers(pattern, &host.to_ascii_lowercase())
}

/// `inner` may be a pattern too: its `*` then counts as one more label.
fn covers(pattern: &str, inner: &str) -> bool {
    match pattern.strip_prefix('*') {
        Some(suffix) => inner.strip_suffix(suffix).is_some_and(|labels| !labels.is_empty()),
        None => pattern == inner,
    }
}

/// Whether `text` has 1 to `max` characters, each accepted by `rest` and the first also by `first`.
pub(crate) fn spelled(text: &str, max: usize, first: fn(char) -> bool, rest: fn(char) -> bool) -> bool {
    text.len() <= max && text.starts_with(first) && text.chars().all(rest)
}

pub(crate) fn is_lower_or_digit(c: char) -> bool {
    c.is_ascii_lowercase() || c.is_ascii_digit()
}

pub(crate) fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn is_label(text: &str, max: usize) -> bool {
    spelled(text, max, is_lower_or_digit, |c| is_lower_or_digit(c) || c == '-')
}

fn is_plugin_id(text: &str) -> bool {
    is_label(text, 32)
}

fn is_safe_path(text: &str) -> bool {
    text.len() <= 256
        && text.split('/').all(|part| spelled(part, 64, is_word, |c| is_word(c) || ".-".contains(c)))
}

fn is_host_pattern(text: &str) -> bool {
    let domain = text.strip_prefix("*.").unwrap_or(text);
    text.len() <= 253
        && domain.contains('.')
        && domain.split('.').all(|label| is_label(label, 63) && !label.ends_with('-'))
        && !domain.chars().all(|c| c.is_ascii_digit() || c == '.')
}
