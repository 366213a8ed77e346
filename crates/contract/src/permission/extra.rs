//! Grants that no manifest declares. The user adds them when a plugin turns out to need more.

use std::path::{Component, Path, PathBuf};

use url::Host;

use super::{Permission, PermissionKind as Kind};
use crate::{names::is_lower_or_digit, text::one_line};

impl Permission {
    /// Describes such a grant, or gives `None` for any other key. Only the canonical spelling is
    /// accepted, since the gate compares keys as text and any other would grant nothing.
    pub fn extra(key: &str) -> Option<Self> {
        let plain = |kind| Some(Self::new(key, kind, &[]));
        let for_host = |kind, host| is_host(host).then(|| Self::new(key, kind, &[("host", host)]));
        let for_path = |kind, path| is_path(path).then(|| Self::new(key, kind, &[("path", path)]));
        match key.split_once(':')? {
            ("network", "any") => plain(Kind::CallAnyHost),
            ("images", "any") => plain(Kind::ImagesAnyHost),
            ("node", "full-access") => plain(Kind::NodeFullAccess),
            ("node", "net:any") => plain(Kind::NodeAnyHost),
            ("images", host) => for_host(Kind::ImagesHost, host),
            (family, rest) => match (family, rest.split_once(':')?) {
                ("network", ("call", host)) => for_host(Kind::CallHost, host),
                ("network", ("private", host)) => for_host(Kind::PrivateHost, host),
                ("node", ("net", address)) => {
                    let (host, port) = address.rsplit_once(':')?;
                    let is_port =
                        port.parse::<u16>().is_ok_and(|number| number != 0 && number.to_string() == port);
                    (is_host(host) && is_port)
                        .then(|| Self::new(key, Kind::NodeHost, &[("host", host), ("port", port)]))
                }
                ("node", ("path", access)) => match access.split_once(':')? {
                    ("read", path) => for_path(Kind::NodeReadPath, path),
                    ("write", path) => for_path(Kind::NodeWritePath, path),
                    _ => None,
                },
                _ => None,
            },
        }
    }
}

/// A name or address as a URL spells it. URLs also allow `*`, `;` and quotes in a name, which would
/// change the meaning of a content security policy.
fn is_host(text: &str) -> bool {
    let is_label =
        |label: &str| !label.is_empty() && label.chars().all(|c| is_lower_or_digit(c) || "_-".contains(c));
    text.len() <= 253
        && text != "any"
        && (text.starts_with('[') || text.split('.').all(is_label))
        && Host::parse(text).is_ok_and(|host| host.to_string() == text)
}

/// Absolute, tidy, and shown in its sentence exactly as it is.
fn is_path(text: &str) -> bool {
    let path = Path::new(text);
    text.len() <= 4096
        && path.is_absolute()
        && path.components().all(|part| part != Component::ParentDir)
        && path.components().collect::<PathBuf>().as_os_str() == text
        && one_line(text) == text
}
