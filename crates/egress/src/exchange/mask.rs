//! Hides the secrets that a server echoes, raw or under any mixture of JSON or percent escapes.
//!
//! A match is overwritten with as many asterisks, so lengths and offsets stay true. This stops accidents,
//! such as an error that quotes the key; a server that means to reveal a secret can encode it otherwise.

use bytes::Bytes;
use http::{HeaderMap, HeaderValue};

use crate::Secret;

/// Anything shorter turns up in ordinary text by chance.
const MIN_BYTES: usize = 8;
/// `\u0041` for `A`.
const MAX_ESCAPE_GROWTH: usize = 6;

#[derive(Clone, Default)]
pub(crate) struct Mask {
    secrets: Vec<Secret>,
    /// The end of the stream so far, untouched, where a secret may have begun.
    held: Vec<u8>,
    /// How much of `held` belongs to a match that began before it.
    held_masked: usize,
}

impl Mask {
    pub(crate) fn add(&mut self, secret: &Secret) {
        let known = self.secrets.iter().any(|known| known.expose() == secret.expose());
        if !known && secret.expose().len() >= MIN_BYTES {
            self.secrets.push(secret.clone());
        }
    }

    /// A secret too short to hide by itself is still hidden where the whole header is quoted.
    pub(super) fn add_header(&mut self, secret: &Secret, header: &HeaderValue) {
        if secret.expose().len() < MIN_BYTES {
            self.add(&Secret::new(String::from_utf8_lossy(header.as_bytes())));
        }
        self.add(secret);
    }

    pub(super) fn finds(&self, text: &[u8]) -> bool {
        self.matches(text).next().is_some()
    }

    pub(crate) fn apply(&self, text: &[u8]) -> Vec<u8> {
        let mut masked = text.to_vec();
        self.matches(text).for_each(|(start, end)| masked[start..end].fill(b'*'));
        masked
    }

    pub(super) fn apply_to_headers(&self, headers: &mut HeaderMap) {
        for value in headers.values_mut().filter(|value| self.finds(value.as_bytes())) {
            *value = HeaderValue::from_bytes(&self.apply(value.as_bytes()))
                .expect("asterisks are valid in a header");
        }
    }

    /// Takes the next part of a stream and gives back as much as is now safe to show.
    pub(super) fn push(&mut self, chunk: Bytes) -> Bytes {
        let Some(longest) = self.secrets.iter().map(|secret| secret.expose().len()).max() else {
            return chunk;
        };
        let window = longest * MAX_ESCAPE_GROWTH;
        self.held.extend_from_slice(&chunk);
        // Waiting for two windows keeps a trickle of tiny chunks from rescanning the same bytes.
        if self.held.len() < 2 * window { Bytes::new() } else { self.release(self.held.len() - window) }
    }

    pub(super) fn finish(&mut self) -> Bytes {
        self.release(self.held.len())
    }

    fn release(&mut self, count: usize) -> Bytes {
        let mut shown = self.held[..count].to_vec();
        let mut masked_until = 0;
        for (start, end) in self.matches(&self.held).chain([(0, self.held_masked)]) {
            if start < count {
                shown[start..end.min(count)].fill(b'*');
                masked_until = masked_until.max(end);
            }
        }
        self.held.drain(..count);
        self.held_masked = masked_until.saturating_sub(count);
        shown.into()
    }

    fn matches<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = (usize, usize)> + 'a {
        self.secrets.iter().map(Secret::expose).flat_map(move |secret| {
            memchr::memchr3_iter(secret.as_bytes()[0], b'\\', b'%', text).filter_map(move |start| {
                let rest = &text[start..];
                let raw = || rest.starts_with(secret.as_bytes()).then_some(secret.len());
                let length = json_match(secret, rest).or_else(|| percent_match(secret, rest)).or_else(raw)?;
                Some((start, start + length))
            })
        })
    }
}

/// The length of the start of `text` that reads as `secret` inside a JSON string.
fn json_match(secret: &str, text: &[u8]) -> Option<usize> {
    let mut rest = text;
    for character in secret.chars() {
        rest = match rest {
            [b'\\', b'u', ..] => {
                character.encode_utf16(&mut [0; 2]).iter().try_fold(rest, |rest, unit| {
                    let (digits, rest) = rest.strip_prefix(b"\\u")?.split_at_checked(4)?;
                    (hex_value(digits)? == u32::from(*unit)).then_some(rest)
                })?
            }
            [b'\\', escaped, rest @ ..] => match (character, escaped) {
                ('"', b'"') | ('\\', b'\\') | ('/', b'/') | ('\t', b't') | ('\n', b'n') | ('\r', b'r') => {
                    rest
                }
                _ => return None,
            },
            _ => rest.strip_prefix(character.encode_utf8(&mut [0; 4]).as_bytes())?,
        };
    }
    Some(text.len() - rest.len())
}

/// The length of the start of `text` that reads as `secret` inside a URL or a form.
fn percent_match(secret: &str, text: &[u8]) -> Option<usize> {
    let mut rest = text;
    for byte in secret.bytes() {
        rest = match rest {
            [b'%', high, low, rest @ ..] if hex_value(&[*high, *low]) == Some(byte.into()) => rest,
            [first, rest @ ..] if *first == byte || (*first, byte) == (b'+', b' ') => rest,
            _ => return None,
        };
    }
    Some(text.len() - rest.len())
}

fn hex_value(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |value, digit| Some(value * 16 + char::from(*digit).to_digit(16)?))
}
