//! How the format's identifiers, addresses and file names are written.

use url::Url;

use crate::{
    HostPattern, SafePath,
    names::{is_lower_or_digit, is_word, spelled},
    reader::{Field, Spelling},
    text::length,
};

pub const IDENT: Spelling = Spelling {
    accepts: |text| lower_name(text, 128, |c| is_lower_or_digit(c) || "._:-".contains(c)),
    wanted: "a lower-case letter, then up to 127 lower-case letters, digits, \".\", \"_\", \":\" or \"-\"",
};

pub const KEY: Spelling = Spelling {
    accepts: |text| lower_name(text, 32, |c| is_lower_or_digit(c) || c == '_') && !is_reserved_word(text),
    wanted: "a lower-case letter, then up to 31 lower-case letters, digits or \"_\" \
             (but not \"constructor\" or \"prototype\")",
};

pub const TOOL_NAME: Spelling = Spelling {
    accepts: |text| lower_name(text, 64, is_slug) && !is_reserved_word(text),
    wanted: "a lower-case letter, then up to 63 lower-case letters, digits, \"_\" or \"-\" \
             (but not \"constructor\" or \"prototype\")",
};

pub const BROKER: Spelling = Spelling {
    accepts: |text| lower_name(text, 32, is_slug),
    wanted: "a lower-case letter, then up to 31 lower-case letters, digits, \"_\" or \"-\"",
};

pub const DOCUMENT_NAME: Spelling = Spelling {
    accepts: |text| joined(text, 64, '-', is_lower_or_digit),
    wanted: "up to 64 characters: words of lower-case letters and digits, joined by single hyphens",
};

pub const DOTTED: Spelling = Spelling {
    accepts: |text| joined(text, 128, '.', |c| is_word(c) || c == '-'),
    wanted: "a dotted path of up to 128 characters, such as \"data.access_token\"",
};

pub const URL_PATH: Spelling = Spelling {
    accepts: |text| {
        text.strip_prefix('/').is_some_and(|rest| joined(rest, 127, '/', |c| is_word(c) || c == '-'))
    },
    wanted: "a path of up to 128 characters, such as \"/oauth/callback\"",
};

pub const METHOD: Spelling = Spelling {
    accepts: |text| made_of(text, 128, |c| is_word(c) || "./:-".contains(c)),
    wanted: "1 to 128 letters, digits, \"_\", \".\", \"/\", \":\" or \"-\"",
};

pub const HEADER: Spelling = Spelling {
    accepts: |text| made_of(text, 64, |c| c.is_ascii_alphanumeric() || c == '-'),
    wanted: "a header name of 1 to 64 letters, digits or \"-\"",
};

pub const KV_KEY: Spelling = Spelling {
    accepts: |text| made_of(text, 64, |c| is_word(c) || ".-".contains(c)) && !is_reserved_word(text),
    wanted: "1 to 64 letters, digits, \"_\", \".\" or \"-\" (but not \"__proto__\", \"constructor\" or \"prototype\")",
};

fn is_slug(c: char) -> bool {
    is_lower_or_digit(c) || "_-".contains(c)
}

fn is_reserved_word(text: &str) -> bool {
    ["__proto__", "constructor", "prototype"].contains(&text)
}

fn lower_name(text: &str, max: usize, rest: fn(char) -> bool) -> bool {
    spelled(text, max, |c| c.is_ascii_lowercase(), rest)
}

fn made_of(text: &str, max: usize, each: fn(char) -> bool) -> bool {
    spelled(text, max, each, each)
}

fn joined(text: &str, max: usize, separator: char, each: fn(char) -> bool) -> bool {
    text.len() <= max && text.split(separator).all(|part| made_of(part, max, each))
}

impl Field<'_> {
    pub fn template(&self, max: usize) -> Option<String> {
        let wanted = format!("text of up to {max} characters that holds {{value}} exactly once");
        self.string(&wanted, |text| length(text) <= max && text.matches("{value}").count() == 1)
    }

    /// A path with one of these extensions, in any case.
    pub fn file(&self, extensions: &[&str]) -> Option<SafePath> {
        let path: SafePath = self.name()?;
        let fits = path.extension().is_some_and(|extension| extensions.contains(&extension.as_str()));
        let fix = format!("Use a file ending in .{}.", extensions.join(" or ."));
        self.ensure(fits, "This is the wrong kind of file.", &fix);
        Some(path)
    }

    /// An address for the user to visit.
    pub fn help_url(&self) -> Option<Url> {
        self.https_url(200)
    }

    /// An address that the host itself contacts for the plugin.
    pub fn bound_url(&self, hosts: &[HostPattern]) -> Option<Url> {
        let url = self.https_url(2048)?;
        let host = url.host_str().unwrap_or_default();
        self.ensure(url.port().is_none(), "This address has a port.", "Use the default HTTPS port.").ensure(
            hosts.iter().any(|pattern| pattern.matches(host)),
            "This address is on a host that the plugin does not declare.",
            "Add its host to network.hosts.",
        );
        Some(url)
    }

    fn https_url(&self, max: usize) -> Option<Url> {
        let wanted = format!("an https:// address of up to {max} characters, with no user name or password");
        self.expect(&wanted, |value| {
            let url = Url::parse(value.as_str().filter(|text| length(text) <= max)?).ok()?;
            (url.scheme() == "https" && url.username().is_empty() && url.password().is_none()).then_some(url)
        })
    }
}
