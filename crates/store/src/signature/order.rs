//! The order in which Cindy expects a signature to list files: ICU's root collation, not that of bytes.

/// Lowest first. Digits and then letters follow.
const PUNCTUATION: &str = r#" _-,;:!?.'"()[]{}@*/\&#%`^+<=>|~$"#;

/// Exact for printable ASCII. Other characters go last, by code point. Case never has to break a tie, as a
/// package cannot hold two paths that differ only in case.
pub(super) fn key(path: &str) -> Vec<usize> {
    path.to_lowercase()
        .chars()
        .map(|c| PUNCTUATION.find(c).unwrap_or(PUNCTUATION.len() + c as usize))
        .collect()
}
