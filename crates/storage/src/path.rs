//! The paths that a plugin may name.

use alcove_contract::{SafePath, is_special_on_windows};

use crate::error::{Error, Result};

pub(crate) const FS_DEPTH: usize = 16;
pub(crate) const LIBRARY_DEPTH: usize = 32;

/// A safe path that also means the same on Windows.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct StoredPath(SafePath);

impl StoredPath {
    pub fn parse(text: &str, max_depth: usize) -> Result<Self> {
        let Ok(path) = text.parse() else {
            let why = "That is not a valid path. Use a relative one such as \"notes/today.md\", up to 256 \
                       characters. Each part has up to 64 ASCII letters, digits, \"_\", \".\" or \"-\", and \
                       does not start with \".\" or \"-\".";
            let traversal = text.starts_with(['/', '\\']) || text.split(['/', '\\']).any(|part| part == "..");
            return Err(Error { traversal, ..Error::invalid(why) });
        };
        if text.split('/').count() > max_depth {
            return Err(Error::invalid(format!("A path can have {max_depth} parts at most.")));
        }
        match text.split('/').find(|part| is_special_on_windows(part)) {
            Some(part) => {
                Err(Error::invalid(format!("Windows does not allow the name {part:?}. Choose another.")))
            }
            None => Ok(Self(path)),
        }
    }

    /// A folder to list, where nothing or an empty text means the root.
    pub fn parse_folder(text: Option<&str>, max_depth: usize) -> Result<Option<Self>> {
        text.filter(|text| !text.is_empty()).map(|text| Self::parse(text, max_depth)).transpose()
    }

    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    pub fn name(&self) -> &str {
        self.as_str().rsplit_once('/').map_or(self.as_str(), |(_, name)| name)
    }

    pub fn parent(&self) -> Option<Self> {
        self.as_str().rsplit_once('/').and_then(|(parent, _)| parent.parse().ok()).map(Self)
    }

    pub fn extension(&self) -> Option<String> {
        self.0.extension()
    }

    /// Whether this is `other` or lies below it.
    pub fn is_within(&self, other: &Self) -> bool {
        is_within(self.as_str(), other.as_str())
    }

    /// The same, on a disk that ignores case.
    pub fn may_be_within(&self, other: &Self) -> bool {
        is_within(&self.as_str().to_ascii_lowercase(), &other.as_str().to_ascii_lowercase())
    }
}

fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
