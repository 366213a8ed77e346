//! Choosing what the oldest file keeps, so that a busy plugin pushes out its own history and nobody else's.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::Deserialize;

#[derive(Deserialize, PartialEq, Eq, Hash)]
struct Kind<'a> {
    plugin: Option<String>,
    #[serde(borrow)]
    event: Cow<'a, str>,
    reason: Option<String>,
}

/// The lines of `log` that fit in `limit` bytes, in their order. Each plugin's events of each kind have an
/// equal claim to the room, and the oldest of those that take the most go first.
pub(super) fn thin(log: &[u8], limit: u64, is_installed: impl Fn(&str) -> bool) -> Vec<u8> {
    let lines: Vec<_> = log.split_inclusive(|byte| *byte == b'\n').collect();
    let (mut installed, mut taken) = (HashMap::new(), HashMap::new());
    let mut ranked = Vec::new();
    for (index, line) in lines.iter().enumerate().rev() {
        let Ok(mut kind) = serde_json::from_slice::<Kind>(line) else { continue };
        // Made-up ids and a plugin's own error codes must not multiply its share.
        kind.plugin.take_if(|id| !*installed.entry(id.clone()).or_insert_with(|| is_installed(id)));
        kind.reason.take_if(|_| kind.event != "refused");
        let bytes: &mut usize = taken.entry(kind).or_default();
        *bytes += line.len();
        ranked.push((*bytes, index));
    }
    ranked.sort_unstable();
    let mut total = 0;
    let fitting = ranked.into_iter().map(|(_, index)| index).take_while(|&index| {
        total += lines[index].len() as u64;
        total <= limit
    });
    let mut kept: Vec<_> = fitting.collect();
    kept.sort_unstable();
    kept.into_iter().map(|index| lines[index]).collect::<Vec<_>>().concat()
}
