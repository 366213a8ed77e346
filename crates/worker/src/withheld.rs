//! What a worker failed for want of.

use std::{
    fmt,
    path::{Component, PathBuf},
};

use alcove_contract::text;
use semver::Version;

use crate::{Access, NodeBinary, view::View};

const LONGEST_NAME: usize = 1024;
const LINES_READ: usize = 50;
/// Built-in modules that came after the oldest Node that is accepted.
const NEWER_MODULES: &[(&str, Version)] = &[("node:sqlite", Version::new(22, 13, 0))];

#[derive(Debug, Clone, PartialEq)]
pub enum Withheld {
    /// As the worker named it. Whether it exists outside is not checked, lest the answer tell the plugin.
    Path {
        path: PathBuf,
        access: Access,
    },
    Program(String),
    Connection {
        host: String,
        port: u16,
    },
    NewerNode {
        module: &'static str,
        needs: Version,
        found: Version,
    },
}

impl Withheld {
    /// Finds the failures that Node and other programs word in their usual ways.
    pub(crate) fn named_in(words: &str, node: &NodeBinary) -> Vec<Self> {
        let lines = words.lines().take(LINES_READ);
        lines
            .filter_map(|line| newer_node(line, node).or_else(|| program(line)).or_else(|| path(line)))
            .collect()
    }

    /// A failed write to a hidden path is worded like a failed read, which must not take its place.
    pub(crate) fn says_more_than(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Path { path, access }, Self::Path { path: same, access: less })
            if path == same && access > less)
    }

    /// Whether this is fit to show, and not simply missing. A trusted worker has no view.
    pub(crate) fn is_credible(&self, view: Option<&View>) -> bool {
        let is_fit = |name: &str| name.len() <= LONGEST_NAME && text::one_line(name) == name;
        match self {
            Self::Path { path, access } => {
                let is_plain =
                    path.is_absolute() && !path.components().any(|part| part == Component::ParentDir);
                is_plain
                    && path.to_str().is_some_and(is_fit)
                    && view.is_some_and(|view| view.withholds(path, *access))
            }
            Self::Program(name) => view.is_some() && is_fit(name),
            Self::Connection { .. } | Self::NewerNode { .. } => true,
        }
    }
}

fn newer_node(line: &str, node: &NodeBinary) -> Option<Withheld> {
    let (_, name) = line.split_once("No such built-in module: ")?;
    let (module, needs) =
        NEWER_MODULES.iter().find(|(module, needs)| name.starts_with(module) && node.version() < needs)?;
    Some(Withheld::NewerNode { module, needs: needs.clone(), found: node.version().clone() })
}

fn program(line: &str) -> Option<Withheld> {
    let from_node = line.strip_suffix(" ENOENT").filter(|start| start.contains("spawn"));
    let start = from_node
        .or_else(|| line.strip_suffix(": not found"))
        .or_else(|| line.strip_suffix(": command not found"))?;
    Some(Withheld::Program(start.rsplit(' ').next()?.to_owned()))
}

fn path(line: &str) -> Option<Withheld> {
    let lower = line.to_lowercase();
    let access = match ["read-only file system", "no such file or directory", "permission denied"]
        .map(|sign| lower.contains(sign))
    {
        [true, ..] => Access::Write,
        [_, false, false] => return None,
        _ => Access::Read,
    };
    // A path at the very start of the line is the program that complains.
    let (start, _) = line.match_indices('/').find(|&(at, _)| line[..at].ends_with([' ', '\'', '"', '‘']))?;
    let rest = &line[start..];
    // A mark with a letter after it, as in "Ada's", is part of the name.
    let mut marks = rest.match_indices(['\'', '"', ':', '’']);
    let end = marks.find(|(at, mark)| !rest[at + mark.len()..].starts_with(char::is_alphanumeric));
    Some(Withheld::Path { path: rest[..end.map_or(rest.len(), |(at, _)| at)].into(), access })
}

impl fmt::Display for Withheld {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Path { path, access: Access::Read } => {
                write!(f, "The sandbox does not show {}.", path.display())
            }
            Self::Path { path, access: Access::Write } => {
                write!(f, "The sandbox does not allow writing to {}.", path.display())
            }
            Self::Program(name) => {
                write!(f, "The program {name} is not installed, or is outside the sandbox.")
            }
            Self::Connection { host, port } => {
                write!(f, "A connection to {host}, port {port}, was not allowed.")
            }
            Self::NewerNode { module, needs, found } => write!(
                f,
                "The worker uses {module}, which needs Node.js {needs} or later, and the one in use is {found}. \
                 Install a newer one, or set its path."
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_wordings_are_understood() {
        let at = |path: &str, access| Some(Withheld::Path { path: path.into(), access });
        for (line, expected) in [
            ("Error: ENOENT: no such file or directory, open '/a/b c'", at("/a/b c", Access::Read)),
            ("ENOENT: no such file or directory, open '/Ada's/10:30'", at("/Ada's/10:30", Access::Read)),
            ("/usr/bin/cat: /a/b: Permission denied", at("/a/b", Access::Read)),
            ("/bin/sh: 1: cannot create /a/b: Read-only file system", at("/a/b", Access::Write)),
            ("/bin/sh: 1: gh: not found", Some(Withheld::Program("gh".into()))),
            ("spawnSync gh ENOENT", Some(Withheld::Program("gh".into()))),
            ("saved '/a/b'", None),
        ] {
            assert_eq!(program(line).or_else(|| path(line)), expected, "{line}");
        }
    }
}
