//! The messages that a logic page sends over the bridge, and their limits.

use std::borrow::Cow;

use memchr::{memchr2_iter, memmem};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// In UTF-16 units. The largest that the format needs is 50 MiB of media as base64.
pub const MAX_MESSAGE_LENGTH: usize = 72 << 20;
pub const MAX_MESSAGE_DEPTH: usize = 100;
/// Further messages wait in the page's own memory.
pub const MAX_MESSAGES_IN_FLIGHT: usize = 512;

/// Codes that only the host may give, so that a plugin cannot pass its failure off as the host's.
const HOST_CODES: &[&str] = &[
    "GHOST_NOT_FOUND",
    "GHOST_ASLEEP",
    "GHOST_DISABLED_IN_WORKDIR",
    "TOOL_NOT_FOUND",
    "GHOST_CRASHED",
    "TIMEOUT",
    "ATTACHMENT_INVALID",
    "DIR_INVALID",
    "INTERNAL",
];

/// What the host needs to route a message. Any member may be of any type, so each is left unparsed.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Message<'a> {
    #[serde(borrow, rename = "type")]
    type_: Option<&'a RawValue>,
    kind: Option<&'a RawValue>,
    call_id: Option<&'a RawValue>,
    ok: Option<&'a RawValue>,
    result: Option<&'a RawValue>,
    message: Option<&'a RawValue>,
    error_code: Option<&'a RawValue>,
}

/// How a plugin ended a tool call.
#[derive(Debug)]
pub enum ToolResult {
    Success(Box<RawValue>),
    Failure { code: Option<String>, message: Option<String> },
}

impl<'a> Message<'a> {
    /// Anything but an object is a message with no type.
    pub fn parse(json: &'a str) -> Self {
        json.starts_with('{').then(|| serde_json::from_str(json).ok()).flatten().unwrap_or_default()
    }

    pub fn type_(&self) -> String {
        read(self.type_).unwrap_or_default()
    }

    pub fn kind(&self) -> String {
        read(self.kind).unwrap_or_default()
    }

    pub fn call_id(&self) -> String {
        read(self.call_id).unwrap_or_default()
    }

    /// Nothing unless `ok` is a boolean.
    pub fn tool_result(&self) -> Option<ToolResult> {
        Some(if read(self.ok)? {
            ToolResult::Success(self.result.unwrap_or(RawValue::NULL).to_owned())
        } else {
            let code = read::<String>(self.error_code).filter(|code| is_plugin_code(code));
            ToolResult::Failure { code, message: read(self.message) }
        })
    }
}

fn read<'a, T: Deserialize<'a>>(member: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(member?.get()).ok()
}

fn is_plugin_code(code: &str) -> bool {
    let rest = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
    crate::names::spelled(code, 64, |c| c.is_ascii_uppercase(), rest) && !HOST_CODES.contains(&code)
}

/// Whether a JSON text nests more deeply than a message may.
pub fn is_too_deep(json: &str) -> bool {
    // Counting is many times faster than following strings, and settles nearly every message.
    if memchr2_iter(b'[', b'{', json.as_bytes()).nth(MAX_MESSAGE_DEPTH).is_none() {
        return false;
    }
    let (mut depth, mut in_string, mut bytes) = (0usize, false, json.bytes());
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'[' | b'{', false) if depth == MAX_MESSAGE_DEPTH => return true,
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}

/// Text cut in the middle of an emoji leaves half a surrogate pair, which is not Unicode. A page's JSON escapes
/// only such halves, and each becomes U+FFFD.
pub fn well_formed(json: &str) -> Cow<'_, str> {
    let (bytes, mut mended) = (json.as_bytes(), Cow::Borrowed(json));
    for at in memmem::find_iter(bytes, br"\ud") {
        let is_escape = bytes[..at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 0;
        let rest = json.get(at + 3..at + 6).and_then(|digits| u16::from_str_radix(digits, 16).ok());
        if is_escape && rest >= Some(0x800) {
            mended.to_mut().replace_range(at + 2..at + 6, "fffd");
        }
    }
    mended
}

/// Whether a JSON text may hold these lowercase ASCII words, plainly or in escapes. It is far quicker than parsing.
pub fn may_name(json: &str, words: &str) -> bool {
    let json = json.as_bytes();
    let is_letter = |escape: usize| matches!(json.get(escape + 4), Some(b'5'..=b'7'));
    memmem::find(json, words.as_bytes()).is_some() || memmem::find_iter(json, br"\u00").any(is_letter)
}

/// The JSON that a page gets: `ok`, beside the members of either outcome.
pub fn reply(outcome: Result<impl Serialize, impl Serialize>) -> String {
    #[derive(Serialize)]
    struct Reply<T> {
        ok: bool,
        #[serde(flatten)]
        members: T,
    }
    let json = match outcome {
        Ok(members) => serde_json::to_string(&Reply { ok: true, members }),
        Err(members) => serde_json::to_string(&Reply { ok: false, members }),
    };
    json.expect("replies are plain data")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_counts_nesting_and_not_text() {
        let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        assert!(!is_too_deep(&nested(MAX_MESSAGE_DEPTH)));
        assert!(is_too_deep(&nested(MAX_MESSAGE_DEPTH + 1)));
        assert!(!is_too_deep(&format!("[{}0]", "[],".repeat(500))));
        assert!(!is_too_deep(&format!(r#"["\"{}"]"#, "[".repeat(500))));
    }

    #[test]
    fn only_half_a_pair_is_replaced() {
        assert_eq!(well_formed(r#""\ud83d \\\udc00""#), r#""\ufffd \\\ufffd""#);
        for whole in [r#""\\ud83d""#, r#""\ud7ff 😀""#, r"\ud8", r"\ud8é"] {
            assert_eq!(well_formed(whole), whole);
        }
    }

    #[test]
    fn a_name_cannot_be_hidden_in_escapes() {
        for json in [r#"{"a_b":1}"#, r#"{"\u0061_b":1}"#, r#"{"a\u005Fb":1}"#] {
            assert!(may_name(json, "a_b"), "{json}");
        }
        assert!(!may_name(r#"{"ab":"\u001b\u00e9"}"#, "a_b"));
    }

    #[test]
    fn a_plugin_cannot_give_a_host_code() {
        let code = |code: &str| match Message::parse(&format!(r#"{{"ok":false,"errorCode":{code}}}"#))
            .tool_result()
        {
            Some(ToolResult::Failure { code, .. }) => code,
            other => panic!("{other:?}"),
        };
        assert_eq!(code(r#""RATE_LIMITED""#).as_deref(), Some("RATE_LIMITED"));
        for refused in [r#""GHOST_CRASHED""#, r#""lower""#, r#""""#, "7"] {
            assert_eq!(code(refused), None);
        }
    }

    #[test]
    fn a_result_needs_a_boolean_ok() {
        for json in [r#"{"ok":"true"}"#, "{}", "[1,2,3,true]", "null"] {
            assert!(Message::parse(json).tool_result().is_none());
        }
        let result = Message::parse(r#"{"ok":true}"#).tool_result();
        assert!(matches!(result, Some(ToolResult::Success(value)) if value.get() == "null"));
    }
}
