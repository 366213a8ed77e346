//! A reply as the window draws it.

use serde::Serialize;
use ts_rs::TS;

/// Parsed Markdown. HTML in it is text, and an image is a link unless it is in the media store.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(untagged)]
pub enum Markdown {
    Text(String),
    Element { tag: MarkdownTag, children: Vec<Markdown> },
    Link { url: String, children: Vec<Markdown> },
    Picture { file: String },
    Numbered { start: u64, children: Vec<Markdown> },
}

/// Named as in HTML.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum MarkdownTag {
    P,
    H3,
    H4,
    Blockquote,
    Pre,
    Code,
    Ul,
    Li,
    Table,
    Tr,
    Th,
    Td,
    Em,
    Strong,
    Del,
    Span,
    Br,
    Hr,
}
