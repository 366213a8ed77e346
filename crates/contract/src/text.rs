//! Text that a plugin wrote.

/// Drops the characters that could drive a terminal, hide text or reorder it on screen.
/// Newlines stay, and a tab becomes a space.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c == '\t' { ' ' } else { c }).filter(|&c| c == '\n' || !is_hidden(c)).collect()
}

/// [`printable`] on one line, for text set inside a sentence of ours, where a line break could
/// pass for the start of another sentence.
pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', " ")
}

// The joiners U+200C and U+200D are absent on purpose: emoji and several scripts need them.
fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c,
            '\u{061c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
            | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}')
}

/// Length as the format counts it: in UTF-16 units.
pub fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

/// Trims as JavaScript does, which is what the format means by white space.
pub fn trim(text: &str) -> &str {
    text.trim_matches(is_space)
}

pub(crate) fn is_space(c: char) -> bool {
    c == '\u{feff}' || (c.is_whitespace() && c != '\u{85}')
}
